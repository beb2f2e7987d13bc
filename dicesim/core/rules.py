"""One cell's game, with every parameter resolved. This is what travels to the workers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from numpy.typing import NDArray

from dicesim.core.measures.base import Answers, Measure, Span, Totals, add_totals
from dicesim.core.measures.batches import BATCHES, Batches
from dicesim.core.policy import Policy
from dicesim.core.reasons import Reason, TooLarge


class Solution(NamedTuple):
    answers: Answers
    reason: Reason | None = None
    """Why some or all of the answers are missing."""
    policy: Policy | None = None
    is_refusal: bool = False
    """The game asks for the best choices, and they cannot be found."""

    @property
    def why_not(self) -> str:
        return self.reason.text if self.reason else ""

    @property
    def spent_budget(self) -> int:
        """The budget, in positions, if a larger one might give more."""
        return self.reason.budget if isinstance(self.reason, TooLarge) else 0


class Rules(ABC):
    """What every model needs: an identity, measures, trials and an optional solver.

    Rules are immutable, small and quick to build, since a sweep may hold 100,000.
    Import kernels inside `trials` and `totals`, so that only workers load Numba.
    """

    block_size: int = 1
    """Trials that share one seeding. A range that starts inside a block pays for the whole block."""
    chunk_size: int = 65_536
    """The most trials that `totals` asks `trials` for at once, in whole blocks. It bounds memory."""
    paired_together: int = 1
    """How many consecutive trials go in one batch of a paired cell."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Returns all that decides the trials, as JSON values, and no labels or file names.

        Leave a parameter out while it has its default, so that adding one keeps the stored cells.
        """

    @abstractmethod
    def measures(self) -> tuple[Measure, ...]:
        """Returns what a trial yields, the main measure first. Every cell of a model has the same names."""

    @abstractmethod
    def trials(self, key: str, start: int, stop: int) -> dict[str, NDArray]:
        """Plays trials `start` to `stop - 1`. By measure, each gives a number, or a row for a tally.

        Trial i depends only on i, the rules and `key`, the cell's 32 hexadecimal digits.
        """

    def totals(self, key: str, start: int, stop: int) -> Totals:
        """Adds up `trials` in constant memory. Override it only to be faster."""
        counts = (self.count(self.trials(key, first, end), first) for first, end in self.chunks(start, stop))
        return reduce(add_totals, counts, {})

    def chunks(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Cuts a range of trials into those that `trials` may be asked for at once."""
        size = self.chunk_size
        for edge in range(start - start % size, stop, size):
            yield max(edge, start), min(edge + size, stop)

    def solve(self) -> Answers:
        """Finds exact answers without the kernel, under a budget counted in work and not in seconds."""
        return {}

    def spans(self) -> dict[str, Span]:
        """Returns bounds on each outcome that has them."""
        return {}

    def notes(self) -> dict[str, Any]:
        """Returns JSON values to store with the cell, for the model's own use: nothing else may read them."""
        return {}

    def cautions(self) -> list[str]:
        """Returns sentences about input that was accepted, but may not mean what its writer meant."""
        return []

    def story(self, key: str, trial: int) -> list[str]:
        """Tells one trial step by step, for `replay`. The list is empty where there is nothing to tell."""
        return []

    def paired(self, luck: str) -> "Rules":
        """Returns rules whose trials are seeded by `luck`, which all cells share, in place of the key."""
        return PairedRules(self, luck)

    def paired_trials(self, luck: str, key: str, start: int, stop: int) -> dict[str, NDArray]:
        """A trial may share luck only with trials of its own batch. If that cannot be, go by `key`."""
        return self.trials(luck, start, stop)

    def count(self, trials: dict[str, NDArray], start: int) -> Totals:
        return {measure.name: measure.count(trials[measure.name], start) for measure in self.measures()}

    def check_limits(self, totals: Totals) -> None:
        """Raises `DicesimError` if they have grown too large to keep."""
        for name, total in totals.items():
            total.check_limits(name)


@dataclass(frozen=True)
class PairedRules(Rules):
    """A built-in model's cell in a paired sweep."""

    own: Rules
    luck: str

    def __post_init__(self) -> None:
        vars(self).update(block_size=self.own.block_size, chunk_size=self.own.chunk_size)

    def identity(self) -> dict[str, Any]:
        return {"paired": self.own.identity()}

    def trials(self, key: str, start: int, stop: int) -> dict[str, NDArray]:
        return self.own.paired_trials(self.luck, key, start, stop)

    def count(self, trials: dict[str, NDArray], start: int) -> Totals:
        return self.own.count(trials, start) | {
            BATCHES: Batches.count(trials, start, self.own.paired_together)
        }

    def story(self, key: str, trial: int) -> list[str]:
        return self.own.story(self.luck, trial)

    def measures(self) -> tuple[Measure, ...]:
        return self.own.measures()

    def solve(self) -> Answers:
        return self.own.solve()

    def spans(self) -> dict[str, Span]:
        return self.own.spans()

    def notes(self) -> dict[str, Any]:
        return self.own.notes()

    def cautions(self) -> list[str]:
        return self.own.cautions()

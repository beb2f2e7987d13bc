"""A learned cell's totals for each of its learners, from which the luck of learning can be told."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from dicesim.core.measures.base import (
    BY_LEARNER,
    FORMAT_WITH_LEARNERS,
    GetArray,
    PutArray,
    Total,
    Totals,
    add_totals,
)
from dicesim.core.measures.kinds import STORED_CLASSES
from dicesim.core.measures.splits import Splits


@dataclass(frozen=True)
class ByLearner(Total):
    parts: tuple[Totals, ...]
    """Each learner's totals, with their splits. One that has played no trial has none."""

    stored_as = "by learner"

    @classmethod
    def count(
        cls,
        count: Callable[[dict[str, NDArray], int], Totals],
        trials: Mapping[str, NDArray],
        start: int,
        learners: int,
    ) -> Self:
        """Trial i was played by learner i modulo `learners`. `count` adds up one learner's trials."""
        parts = []
        for learner in range(learners):
            first = (learner - start) % learners
            own = {name: values[first::learners] for name, values in trials.items()}
            has_played = any(len(values) for values in own.values())
            parts.append(count(own, (start + first) // learners) if has_played else {})
        return cls(tuple(parts))

    def __add__(self, later: "ByLearner") -> "ByLearner":
        return ByLearner(tuple(add_totals(*pair) for pair in zip(self.parts, later.parts, strict=True)))

    def format_version(self) -> int:
        return FORMAT_WITH_LEARNERS

    def pack(self, put: PutArray) -> list[Any]:
        return [{name: [each.stored_as, each.pack(put)] for name, each in own.items()} for own in self.parts]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        classes: dict[str, Any] = {**STORED_CLASSES, Splits.stored_as: Splits}
        parts = (
            {name: classes[stored_as].unpack(packed, get) for name, (stored_as, packed) in own.items()}
            for own in fields
        )
        return cls(tuple(parts))


def for_every_learner(change: Callable[[Totals], Totals], totals: Totals) -> Totals:
    """Make one change to a cell's totals, and to each learner's if it has any."""
    by_learner: Any = totals.get(BY_LEARNER)
    if not by_learner:
        return change(totals)
    return change(totals) | {BY_LEARNER: ByLearner(tuple(map(change, by_learner.parts)))}

"""The stored strategies that the cells of a deciding game follow."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, cast

from dicesim.analysis.completion import needs_solving
from dicesim.core.measures.record import CHECKED_EDITION, NO_CHOICES, ChoicesMark, LearnerMark, Record
from dicesim.core.policy import Policy
from dicesim.core.reasons import LEARN_INSTEAD, Interrupted
from dicesim.core.rules import Rules
from dicesim.engine.cell import Cell
from dicesim.engine.cell_jobs import Fault, FindStrategy, Practised
from dicesim.store.ledger import Ledger
from dicesim.store.migrations import followed_unchecked_choices, minor_python
from dicesim.store.policies import read_policy, store_policy
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep

if TYPE_CHECKING:
    from dicesim.own_game.rules import FunctionRules

STRATEGIES_HELD = 8


class Strategies:
    """These are the best choices, which the solver finds. `Learners` puts learned play in their place."""

    most_jobs_in_a_batch = 4_000

    def __init__(self, sweep: ResolvedSweep, rules: Mapping[str, Rules], storage: Storage) -> None:
        self._sweep = sweep
        self._rules = cast("Mapping[str, FunctionRules]", rules)
        self._storage = storage
        self._following = lru_cache(STRATEGIES_HELD)(self._read)

    def is_lacking(self, key: str, record: Record) -> bool:
        """Whether the cell's trials must wait for a strategy."""
        if not (self._sweep.holds_code and self._rules[key].may_decide):
            return False
        if needs_solving(self._sweep, record):
            return True
        return not self._followed(key, record) if record.choices.digest else record.has_disagreed

    def searches(self, cell: Cell, job: FindStrategy) -> list[FindStrategy]:
        """Returns the jobs that find the cell's strategy, which may run side by side."""
        return [job]

    def ready_to_send(self, cell: Cell, job: FindStrategy, batch_seconds: float) -> FindStrategy:
        """Adds what is too large to be held while the job waits."""
        return job

    def take_practice(self, cell: Cell, job: FindStrategy, practised: Practised) -> Record:
        raise NotImplementedError

    def why_not_found(self, fault: Fault) -> str:
        return f"its best choices were not found. {why_unsolved(fault)}\n{LEARN_INSTEAD}"

    def delete_superseded(self, ledger: Ledger) -> None:
        """Call it once the ledger is saved, and so no longer names the files that newer ones replace."""

    def rules_to_play(self, key: str, record: Record) -> Rules:
        following = self._followed(key, record) if record.choices.digest else None
        return following or self._rules[key]

    def adopt(self, before: Record, solved: Record, policy: Policy | None) -> Record:
        """Stores the policy, and returns the solved record under it.

        The record keeps its trials only if they are sound, and followed these same choices.
        """
        earlier, mark = before.choices, NO_CHOICES
        is_unsound = followed_unchecked_choices(self._sweep, before)
        if policy:
            mark = policy.mark(earlier.generation + 1)
            store_policy(self._storage, mark, policy)
            self._following.cache_clear()
        elif not is_unsound:
            return solved
        if mark.digest != earlier.digest or is_unsound:
            afresh = Record(choices=mark, edition=CHECKED_EDITION, python=minor_python(self._sweep))
            return afresh.with_answers_of(solved)
        return replace(solved, choices=mark) if mark.values != earlier.values else solved

    def _followed(self, key: str, record: Record) -> Rules | None:
        return self._following(key, record.choices, record.learners)

    def _read(self, key: str, mark: ChoicesMark, learners: tuple[LearnerMark, ...]) -> Rules | None:
        policy = read_policy(self._storage, mark)
        return self._rules[key].following(policy) if policy else None


def why_unsolved(fault: Fault) -> str:
    return f"{Interrupted.by(fault.text).text}\nThe next run will try again."

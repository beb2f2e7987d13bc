"""How far one cell has got in this run."""

import heapq
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.measures.base import Totals, add_totals
from dicesim.core.measures.record import Record
from dicesim.core.rules import Rules
from dicesim.engine.cell_jobs import FindStrategy, Solve
from dicesim.engine.keeping import Keeping


class State(Enum):
    FINDING_STRATEGY = auto()
    """Its game decides, so it gets no trials until it has a strategy."""
    PLAYING = auto()
    """A built-in model is solved meanwhile, since its solver is quick."""
    WAITING_FOR_TIME = auto()
    """One of its trials was slow, and gets more time when all else is done."""
    WAITING_TO_SOLVE = auto()
    """A user's game has all its trials, and is solved when the other cells have theirs."""
    SOLVING = auto()
    ENDED = auto()


_IDLE = (State.WAITING_FOR_TIME, State.WAITING_TO_SOLVE, State.ENDED)


class Failure(NamedTuple):
    """The cell ends at this trial. The trials before it are still played."""

    trial: int
    text: str


@dataclass(slots=True)
class Cell:
    index: int
    key: str
    record: Record
    stop: int
    """The trials that it is to have before it is looked at again."""
    state: State = State.PLAYING
    likely_total: int = 0
    unsent: list[FindStrategy | Solve] = field(default_factory=list)
    """Its jobs other than trials that no worker has."""
    gaps: list[tuple[int, int]] = field(default_factory=list)
    """A heap of the ranges of trials that no worker has."""
    ahead: dict[int, tuple[int, Totals]] = field(default_factory=dict)
    """Results that came early, by their start. The ledger holds only unbroken runs from trial 0."""
    trials_a_second: float = 0.0
    practice_seconds: float = 0.0
    """What one learner's whole practice should take, once a slice has been timed."""
    trial_seconds: float = field(default_factory=lambda: limits.SLOW_TRIAL_SECONDS)
    """It grows each time that a trial is stopped, so a slow one ends and an endless one frees its worker."""
    slow_trial: int = -1
    failure: Failure | None = None
    lost_batches: int = 0
    """After one, each of its jobs is sent alone, which shows whether it is to blame."""
    restarts: int = 0
    keeping: Keeping | None = None
    """A user's game has it from when its trials may begin."""

    @property
    def trials_left(self) -> int:
        return max(self.stop, self.likely_total) - self.record.trials + self.replays_left

    @property
    def replays_left(self) -> int:
        return self.keeping.replays_left if self.keeping else 0

    @property
    def has_unsent_work(self) -> bool:
        if self.state in _IDLE:
            return False
        if self.failure:
            return bool(self.gaps) and self.gaps[0][0] < self.failure.trial
        return bool(self.gaps or self.unsent)

    def add_gap(self, start: int, stop: int) -> None:
        if start < stop:
            heapq.heappush(self.gaps, (start, stop))

    def take_trials(self, seconds: float, block_size: int) -> tuple[int, int]:
        """Returns the earliest range that no worker has, cut to about `seconds` if the speed is known."""
        start, stop = heapq.heappop(self.gaps)
        if not self.trials_a_second:
            return start, stop
        blocks = max(1, int(self.trials_a_second * seconds) // block_size)
        cut = min((start // block_size + blocks) * block_size, stop)
        self.add_gap(cut, stop)
        return start, cut

    def add_up(self, rules: Rules) -> None:
        """Moves into its record the results that now follow on without a gap."""
        while self.record.trials in self.ahead:
            reached, totals = self.ahead.pop(self.record.trials)
            totals = add_totals(self.record.totals, totals)
            try:
                rules.check_limits(totals)
            except DicesimError as error:
                self.fail_at(self.record.trials, str(error))
                return
            self.record = replace(self.record, trials=reached, totals=totals)

    def is_needless(self, trial: int) -> bool:
        """Whether it was to be played again only to be kept, and the limit in bytes has since been met."""
        return bool(self.keeping and self.keeping.is_full and trial < self.keeping.replay_stop)

    def drop_needless_replays(self) -> None:
        while self.gaps and self.is_needless(self.gaps[0][0]):
            heapq.heappop(self.gaps)

    def fail_at(self, trial: int, text: str) -> None:
        """The earliest failure counts."""
        failure = Failure(trial, text)
        self.failure = min(self.failure or failure, failure)

    def drop_pending_trials(self) -> None:
        """Results that are still on their way will be ignored too."""
        self.gaps.clear()
        self.ahead.clear()
        self.keeping = None
        self.restarts += 1
        self.stop, self.failure = self.record.trials, None

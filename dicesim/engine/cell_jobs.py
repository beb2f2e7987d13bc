"""The three kinds of job that a worker does for a cell, and what it can report of them.

They are named tuples because a large sweep makes and pickles several for each of its cells.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dicesim.core.dependencies import Lookup
from dicesim.core.errors import DicesimError, EndlessTrial, TrialDiverged, TrialStopped
from dicesim.core.kept import Keep, Rows
from dicesim.core.measures.base import Totals
from dicesim.core.measures.record import LearnerMark
from dicesim.core.rules import Rules, Solution


class Practice(NamedTuple):
    """One slice of one learner's practice."""

    number: int
    games: int = 0
    """How many it has had."""
    content: bytes = b""
    """The learner so far, as it is stored. It is empty at the start."""
    seconds: float = 0.0


class FindStrategy(NamedTuple):
    """Finds what answers `decide` in the cell's trials, which wait for it."""

    key: str
    rules: Rules
    most_states: int | None = None
    shortcuts: bool = True
    """Whether the solver may take any."""
    trial_seconds: float = math.inf
    """A user's game is stopped when one play of it takes longer."""
    practice: Practice | None = None
    """Without it, the solver finds the best choices."""


class PlayTrials(NamedTuple):
    """Plays one shard of the cell: its trials from `start` to `stop - 1`."""

    key: str
    rules: Rules
    start: int
    stop: int
    seconds: float
    """The worker hands back what it has after about this long, so a wrong guess at speed costs little."""
    trial_seconds: float = math.inf
    """A user's game is stopped when one trial takes longer."""
    restarts: int = 0
    """How often this run had dropped the cell's strategy when the shard was cut."""
    keep: Keep = Keep()
    """The results of the trials before `keep.trials` are sent back whole, until they pass its bytes."""


class Solve(NamedTuple):
    """Finds the cell's exact answers."""

    key: str
    rules: Rules
    most_states: int | None = None
    shortcuts: bool = True
    """Whether the solver may take any."""
    trial_seconds: float = math.inf
    """A user's game is stopped when one play of it takes longer."""


CellJob = FindStrategy | PlayTrials | Solve


def practice_of(job: CellJob) -> Practice | None:
    return job.practice if isinstance(job, FindStrategy) else None


@dataclass(frozen=True)
class Fault:
    """Why a job got no further."""

    text: str
    is_certain: bool = False
    """Another attempt would only meet it again, at a price."""


class TooSlow(Fault):
    """A trial took longer than the job's `trial_seconds`."""


class Diverged(Fault):
    """The game and the solver's copy of it went different ways."""


class Endless(Fault):
    """A trial threw too many dice."""


def fault_of(error: BaseException) -> Fault:
    if isinstance(error, TrialStopped):
        kind = TooSlow if error.is_slow else Fault
        return kind(str(error), is_certain=not error.may_be_chance)
    if isinstance(error, EndlessTrial):
        return Endless(str(error), is_certain=True)
    if isinstance(error, TrialDiverged):
        return Diverged(str(error))
    if isinstance(error, DicesimError):
        return Fault(str(error))
    return Fault(f"{type(error).__name__}: {error}")


class Played(NamedTuple):
    """The totals of a shard's trials from its start up to `reached`."""

    reached: int
    totals: Totals
    trials_a_second: float = 0.0
    fault: Fault | None = None
    """It says why the next trial was not played, unless the time simply ran out."""
    kept: Rows = Rows()
    """The shard's first trials, as far as they are to be kept."""


class Practised(NamedTuple):
    """A learner after one more slice of practice."""

    mark: LearnerMark
    content: bytes
    gained_progress: float


JobOutcome = Played | Solution | Practised | Fault
"""`PlayTrials` always gives `Played`. The other jobs give a solution or a learner, or a fault."""


def failure_of(job: CellJob, fault: Fault) -> JobOutcome:
    """Returns the outcome of a job that achieved nothing."""
    return Played(job.start, {}, fault=fault) if isinstance(job, PlayTrials) else fault


class JobResult(NamedTuple):
    outcome: JobOutcome
    seconds: float = 0.0
    printed: str = ""
    new_lookups: Sequence[Lookup] = ()
    """What a user's game asked of the disk beyond its rules. If there are any, the outcome does not count."""
    gave_up_compiling: bool = False
    """Code that was compiled unasked hung or crashed where plain Python did not."""

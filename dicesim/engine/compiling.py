"""Compiles a user's game without being asked, once a run is long enough to gain by it.

The driver has the game compiled in a guarded process of its own, while the workers go on in plain Python.
Only when that has worked does it mark their shards to be played compiled.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, cast

from dicesim.cluster.on_demand import WORTH_A_CLUSTER_SECONDS
from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.engine.backlog import Backlog
from dicesim.engine.cell import Cell, State
from dicesim.engine.cell_jobs import CellJob, JobResult, Played, PlayTrials
from dicesim.engine.job import Job
from dicesim.engine.runner import Batch
from dicesim.own_game.guard.supervisor import stop_call_of

if TYPE_CHECKING:
    from dicesim.own_game.rules import FunctionRules
    from dicesim.own_game.speed_up import SpeedUp

LONG_RUN_SECONDS = 10.0
"""Less plain work than this, on one core, would hardly repay the few seconds that compiling takes."""
_LONG_WAIT_SECONDS = 2.0
"""The same, for the time that all the workers together still need."""
_WARMING_SECONDS = 2.0
_WORTHWHILE_GAIN = 1.5
_USUAL_GAIN = 50.0
_PATIENT_SECONDS = 8.0
"""Most games are compiled within this time, and most of what is left is then played."""


class _Work(NamedTuple):
    key: str
    rules: "FunctionRules"
    seconds: float


def may_compile(job: Job) -> bool:
    cells = job.rules.values()
    return job.sweep.holds_code and all(cast("FunctionRules", rules).may_compile for rules in cells)


class Compiling:
    """It lasts for a whole run. Cells whose arguments have the same types are one *variant* of the game."""

    def __init__(self, job: Job, say: Callable[[str], None]) -> None:
        self._say = say
        self._rules = cast("Mapping[str, FunctionRules]", job.rules)
        self._may_try = may_compile(job)
        self._variants: dict[str, int] = {}
        """It is keyed by the cells' arguments, and is empty until the first attempt."""
        self._tried: dict[int, SpeedUp] = {}
        self._gains: dict[int, float] = {}
        """It holds the variants that are now played compiled."""
        self._attempt: threading.Thread | None = None
        self._patient_until = 0.0
        self._plain_trials, self._plain_seconds, self._seconds_worked = 0, 0.0, 0.0

    def go_on_with(self, job: Job) -> None:
        """The cells have new keys when a trial has met a new file."""
        self._rules = cast("Mapping[str, FunctionRules]", job.rules)

    @property
    def is_under_way(self) -> bool:
        return self._attempt is not None

    def may_spare_a_cluster(self, work_seconds: float | None) -> bool:
        """Whether so much work may soon be done by compiled code, before a cluster could repay its start."""
        if time.monotonic() > self._patient_until or not (self._attempt or self._gains):
            return False
        return (work_seconds or 0) / (_USUAL_GAIN if self._attempt else 1) < WORTH_A_CLUSTER_SECONDS

    def look(self, backlog: Backlog, threads: int) -> None:
        """Takes up an attempt that has ended, and starts another if enough plain work is left."""
        if self._attempt and not self._attempt.is_alive():
            self._attempt = None
        if self._may_try and self._plain_trials and not self._attempt:
            for variant, found in self._tried.items():
                if found.gain >= _WORTHWHILE_GAIN and variant not in self._gains:
                    self._switch_if_worthwhile(backlog, threads, variant, found)
            work, least = self._plain_work(backlog), max(LONG_RUN_SECONDS, threads * _LONG_WAIT_SECONDS)
            if self._largest_untried(work, least):
                self._attempt = threading.Thread(
                    target=self._try, args=(work, least), name="compiling", daemon=True
                )
                self._attempt.start()
                self._patient_until = self._patient_until or time.monotonic() + _PATIENT_SECONDS

    def marked(self, batch: Batch) -> Batch:
        """Returns the batch, with compiled rules for the shards that may have them."""
        return batch._replace(jobs=list(map(self._marked, batch.jobs))) if self._gains else batch

    def noted(self, batch: Batch, results: list[JobResult]) -> list[JobResult]:
        """Returns the results, with the speeds that their cells will have from now on."""
        if not (self._may_try or self._gains):
            return results
        return [self._noted(job, result) for job, result in zip(batch.jobs, results, strict=False)]

    def close(self) -> None:
        self._may_try = False
        while self._attempt and self._attempt.is_alive():  # It may be just about to make its call.
            stop_call_of(cast(int, self._attempt.ident))
            self._attempt.join(0.01)

    def _variant(self, rules: object) -> int:
        return self._variants.get(cast("FunctionRules", rules).arguments, 0)

    def _marked(self, job: CellJob) -> CellJob:
        if isinstance(job, PlayTrials) and self._variant(job.rules) in self._gains:
            return job._replace(rules=cast("FunctionRules", job.rules).compiled_unasked())
        return job

    def _noted(self, job: CellJob, result: JobResult) -> JobResult:
        played = result.outcome
        if result.gave_up_compiling:
            self._may_try = False
            self._gains.clear()
        if not (isinstance(job, PlayTrials) and isinstance(played, Played) and played.trials_a_second):
            return result
        if cast("FunctionRules", job.rules).is_compiled:
            return result
        if gain := self._gains.get(self._variant(job.rules)):
            return result._replace(outcome=played._replace(trials_a_second=gain * played.trials_a_second))
        trials = played.reached - job.start
        # An early shard of one block is timed together with the loading of the game.
        if trials > job.rules.block_size or self._seconds_worked > _WARMING_SECONDS:
            self._plain_trials += trials
            self._plain_seconds += trials / played.trials_a_second
        self._seconds_worked += result.seconds
        return result

    def _plain_work(self, backlog: Backlog) -> list[_Work]:
        return [
            _Work(cell.key, self._rules[cell.key], self._seconds_left(cell))
            for cell in backlog.cells
            if cell.state is State.PLAYING and not cell.failure
        ]

    def _seconds_left(self, cell: Cell) -> float:
        if cell.trials_a_second:
            return cell.trials_left / cell.trials_a_second
        return cell.trials_left * self._plain_seconds / self._plain_trials

    def _largest_untried(self, work: list[_Work], least_seconds: float) -> _Work | None:
        """Returns the longest cell of the untried variant that has most work, if that is enough."""
        seconds: Counter[int] = Counter()
        for each in work:
            if (variant := self._variant(each.rules)) not in self._tried:
                seconds[variant] += each.seconds  # type: ignore[assignment]
        for variant, total in seconds.most_common(1):
            if total >= least_seconds:
                cells = (each for each in work if self._variant(each.rules) == variant)
                return max(cells, key=lambda each: each.seconds)
        return None

    def _try(self, work: list[_Work], least_seconds: float) -> None:
        """It runs on a thread of its own. Whatever goes wrong, the game stays plain."""
        from dicesim.own_game.speed_up import speed_up, variants_of

        try:
            if not self._variants:
                arguments, rules = [each.arguments for each in self._rules.values()], work[0].rules
                self._variants, _ = rules.guarded(variants_of, rules, arguments)
            if cell := self._largest_untried(work, least_seconds):
                found, _ = cell.rules.guarded(
                    speed_up, cell.rules, cell.key, seconds=limits.SLOW_TRIAL_SECONDS
                )
                self._tried[self._variant(cell.rules)] = found
                # If the first variant gains nothing, the others would most likely fare no better.
                if all(each.gain < _WORTHWHILE_GAIN for each in self._tried.values()):
                    self._may_try = False
        except (DicesimError, OSError):
            self._may_try = False

    def _switch_if_worthwhile(self, backlog: Backlog, threads: int, variant: int, found: "SpeedUp") -> None:
        cells = [cell for cell in backlog.cells if self._variant(self._rules[cell.key]) == variant]
        # A worker on another machine must compile the game for itself.
        if sum(map(self._seconds_left, cells)) < threads * found.compiling_seconds:
            return
        if not self._gains:
            self._say(
                f"Compiled the game: its trials are the same, and about {found.gain:,.0f} times as fast."
            )
            backlog.timings.speed_up(found.gain)
        self._gains[variant] = found.gain
        for cell in cells:
            cell.trials_a_second *= found.gain

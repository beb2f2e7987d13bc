"""Estimates how long jobs will take, from those that have come back."""

from collections.abc import Iterable
from typing import NamedTuple

from dicesim.core.rules import Solution
from dicesim.engine.cell import Cell
from dicesim.engine.cell_jobs import CellJob, JobResult, Played, PlayTrials, Practised, Solve, practice_of

PROBE_SECONDS = 0.05
"""A cell's first shard, its probe, runs for about this long to find its speed."""
_TRIAL_IN_PRACTICE_GAMES = 0.5


class _Mean:
    def __init__(self) -> None:
        self.count = 0
        self._total = 0.0

    def add(self, seconds: float) -> None:
        self.count += 1
        self._total += seconds

    def divide(self, factor: float) -> None:
        self._total /= factor

    @property
    def seconds(self) -> float:
        return self._total / self.count if self.count else 0.0


class Pace(NamedTuple):
    """How fast a learner practises, as one slice tells it."""

    whole_seconds: float = 0.0
    seconds_a_trial: float = 0.0
    """It is a guess, since no trial can be timed until the practice is over."""

    @classmethod
    def of(cls, practised: Practised, seconds: float) -> "Pace":
        whole = seconds / practised.gained_progress
        return cls(whole, _TRIAL_IN_PRACTICE_GAMES * whole * practised.mark.progress / practised.mark.games)


class PracticeLeft(NamedTuple):
    learners: int = 0
    longest_seconds: float = 0.0
    """One learner cannot be shared among workers, so no number of them finishes sooner."""


class Timings:
    def __init__(self) -> None:
        self._whole_cell, self._any_solver = _Mean(), _Mean()
        # Batches are packed by the latest one alone, since the first includes loading the kernel.
        self._latest_probes, self._latest_solvers = _Mean(), _Mean()
        self._new_probes, self._new_solvers = _Mean(), _Mean()
        self._pace = Pace()
        self.seconds_worked = 0.0

    def add(self, cell: Cell, result: JobResult) -> None:
        self.seconds_worked += result.seconds
        if isinstance(result.outcome, Played) and not cell.trials_a_second:
            self._add_probe(cell, result.outcome, result.seconds)
        elif isinstance(result.outcome, Solution):
            self._add_solver(result.seconds)
        elif isinstance(result.outcome, Practised) and result.outcome.gained_progress > 0:
            self._add_slice(cell, result.outcome, result.seconds)

    def _add_slice(self, cell: Cell, practised: Practised, seconds: float) -> None:
        """The latest slice counts, since the first loads the kernels. A last one may be a mere remnant."""
        if not (practised.mark.is_finished and cell.practice_seconds):
            self._pace = Pace.of(practised, seconds)
            cell.practice_seconds = self._pace.whole_seconds

    def _add_probe(self, cell: Cell, played: Played, seconds: float) -> None:
        left = (cell.stop - played.reached) / played.trials_a_second if played.trials_a_second else 0
        self._whole_cell.add(seconds + left)
        self._new_probes.add(seconds)

    def _add_solver(self, seconds: float) -> None:
        self._any_solver.add(seconds)
        self._new_solvers.add(seconds)

    def speed_up(self, gain: float) -> None:
        """The cells that have not been timed will be so many times as fast as those that have."""
        self._whole_cell.divide(gain)

    def end_batch(self) -> None:
        if self._new_probes.count:
            self._latest_probes, self._new_probes = self._new_probes, _Mean()
        if self._new_solvers.count:
            self._latest_solvers, self._new_solvers = self._new_solvers, _Mean()

    def job_seconds(self, cell: Cell, job: CellJob, unknown: float) -> float:
        """Returns `unknown` until a job of its kind has been timed."""
        if isinstance(job, PlayTrials) and cell.trials_a_second:
            return (job.stop - job.start) / cell.trials_a_second
        if practice := practice_of(job):
            whole = cell.practice_seconds or self._pace.whole_seconds
            return min(whole, practice.seconds) if whole else unknown
        latest = self._latest_probes if isinstance(job, PlayTrials) else self._latest_solvers
        return latest.seconds if latest.count else unknown

    def work_seconds(self, cells: Iterable[Cell]) -> float | None:
        """Returns one core's time for the cells, or None until some cell has been timed."""
        if not self._whole_cell.count and not self._pace.whole_seconds:
            return None
        typical, solver, total = self._whole_cell.seconds, self._any_solver.seconds, 0.0
        for cell in cells:
            if cell.trials_a_second:
                total += cell.trials_left / cell.trials_a_second
            elif self._whole_cell.count:
                total += typical
            else:
                total += cell.trials_left * self._pace.seconds_a_trial
            if cell.unsent and isinstance(cell.unsent[0], Solve):
                total += solver
            if cell.record.learners:
                total += sum(self._practice_left(cell))
        return total

    def practice_left(self, cells: Iterable[Cell]) -> PracticeLeft:
        seconds = [left for cell in cells if cell.record.learners for left in self._practice_left(cell)]
        return PracticeLeft(len(seconds), max(seconds, default=0.0))

    def _practice_left(self, cell: Cell) -> list[float]:
        """Returns the seconds that each of its unfinished learners needs."""
        whole = cell.practice_seconds or self._pace.whole_seconds
        return [(1 - mark.progress) * whole for mark in cell.record.learners if not mark.is_finished]

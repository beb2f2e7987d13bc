"""Estimates how long jobs will take, from those that have come back."""

from collections.abc import Iterable

from dicesim.engine.cell import Cell
from dicesim.engine.cell_jobs import CellJob, Played, PlayTrials, Solve

PROBE_SECONDS = 0.05
"""A cell's first shard, its probe, runs for about this long to find its speed."""


class _Mean:
    def __init__(self) -> None:
        self.count = 0
        self._total = 0.0

    def add(self, seconds: float) -> None:
        self.count += 1
        self._total += seconds

    @property
    def seconds(self) -> float:
        return self._total / self.count if self.count else 0.0


class Timings:
    def __init__(self) -> None:
        self._whole_cell, self._any_solver = _Mean(), _Mean()
        # Batches are packed by the latest one alone, since the first includes loading the kernel.
        self._latest_probes, self._latest_solvers = _Mean(), _Mean()
        self._new_probes, self._new_solvers = _Mean(), _Mean()

    def add_probe(self, cell: Cell, played: Played, seconds: float) -> None:
        left = (cell.stop - played.reached) / played.trials_a_second if played.trials_a_second else 0
        self._whole_cell.add(seconds + left)
        self._new_probes.add(seconds)

    def add_solver(self, seconds: float) -> None:
        self._any_solver.add(seconds)
        self._new_solvers.add(seconds)

    def end_batch(self) -> None:
        if self._new_probes.count:
            self._latest_probes, self._new_probes = self._new_probes, _Mean()
        if self._new_solvers.count:
            self._latest_solvers, self._new_solvers = self._new_solvers, _Mean()

    def job_seconds(self, cell: Cell, job: CellJob, unknown: float) -> float:
        """Returns `unknown` until a job of its kind has been timed."""
        if isinstance(job, PlayTrials) and cell.trials_a_second:
            return (job.stop - job.start) / cell.trials_a_second
        latest = self._latest_probes if isinstance(job, PlayTrials) else self._latest_solvers
        return latest.seconds if latest.count else unknown

    def work_seconds(self, cells: Iterable[Cell]) -> float | None:
        """Returns one core's time for the cells, or None until some cell has been timed."""
        if not self._whole_cell.count:
            return None
        typical, solver, total = self._whole_cell.seconds, self._any_solver.seconds, 0.0
        for cell in cells:
            total += cell.trials_left / cell.trials_a_second if cell.trials_a_second else typical
            if isinstance(cell.unsent, Solve):
                total += solver
        return total

"""Shows the trials' table while the solver is still at work."""

import time

from dicesim.analysis.completion import next_look
from dicesim.engine.fan_out import Progress
from dicesim.engine.job import Job
from dicesim.engine.reporter import Reporter
from dicesim.report.tables import ROWS_IN_A_TERMINAL, mean_rows
from dicesim.report.text_table import table_lines

_QUICK_SOLVER_SECONDS = 2.0
"""If the exact values come within this time, the run's own table is soon enough."""


class EarlyTable:
    """It is a message, so that what a run writes to standard output never depends on the solver's speed."""

    def __init__(self, job: Job, reporter: Reporter) -> None:
        self._job, self._reporter = job, reporter
        self._solving_since: float | None = None
        self._is_wanted = next_look(job.sweep) is None  # A race has more trials to come.

    def show_if_due(self, progress: Progress) -> None:
        if not (self._is_wanted and progress.is_solving):
            return
        if self._solving_since is None:
            self._solving_since = time.monotonic()
        if time.monotonic() - self._solving_since < _QUICK_SOLVER_SECONDS:
            return
        self._is_wanted = False
        table = self._job.results().table()
        _, columns, rows, left_out = mean_rows(table, ROWS_IN_A_TERMINAL)
        shown = [name for name in columns if name not in ("trials", f"{table.headline}_exact")]
        quantity = table.variables[table.headline].attrs["long_name"]
        heading = f"The trials are done, and exact values will follow. The {quantity}, with its 95% interval:"
        self._reporter.say("\n  ".join(filter(None, [heading, *table_lines(shown, rows), left_out])))

"""What a run passes on from a user's game: what it prints, its slow trials, and what compiling would gain."""

import time
from collections.abc import Mapping
from concurrent.futures import Future

from dicesim.cluster.workers import Workers
from dicesim.core.text import one_line
from dicesim.engine.fan_out import Progress
from dicesim.engine.game_runner import try_compiling
from dicesim.engine.job import Job
from dicesim.engine.reporter import Reporter
from dicesim.engine.runner import MOST_PRINTED_CHARACTERS

LOG = "game.log"
_LINES_SHOWN = 5
_LONGEST_LINE = 200
_SLOW_CELLS_NAMED = 3
_SETTLING_SECONDS, _LONG_RUN_SECONDS, _WORTHWHILE_GAIN = 8.0, 45.0, 2.0


class GameNews:
    def __init__(self, job: Job, reporter: Reporter) -> None:
        self._job = job
        self._reporter = reporter
        self._printed = ""
        self._named: set[int] = set()
        self._settled_at = time.monotonic() + _SETTLING_SECONDS
        self._has_tried_compiling = not job.sweep.holds_code
        self._gain: Future[float] | None = None

    def log(self, text: str) -> None:
        if text and not self._printed:
            lines = [f"  {one_line(line[:_LONGEST_LINE])}" for line in text.splitlines()[:_LINES_SHOWN]]
            self._reporter.say(
                "\n".join([f"The game prints. More is kept in {self._job.storage.path(LOG)}.", *lines])
            )
        self._printed += text[: MOST_PRINTED_CHARACTERS - len(self._printed)]

    def save_log(self) -> None:
        if self._printed:
            self._job.storage.write(LOG, self._printed.encode())
        elif self._job.sweep.holds_code:
            self._job.storage.delete(LOG)

    def name_slow_trials(self, slow_trials: Mapping[int, str]) -> None:
        for cell in sorted(slow_trials.keys() - self._named)[: _SLOW_CELLS_NAMED - len(self._named)]:
            self._named.add(cell)
            advice = (
                "" if self._job.options.trial_timeout else " If it never ends, add --trial-timeout SECONDS."
            )
            self._reporter.say(
                f"{self._job.sweep.cell_text(cell)}: {slow_trials[cell]}\n"
                f"It gets more time when the other cells are done.{advice}"
            )

    def advise_compiling(self, progress: Progress, workers: Workers) -> None:
        """In a long run, one worker tries it on one cell."""
        is_long = (progress.seconds_left or 0) > _LONG_RUN_SECONDS and time.monotonic() > self._settled_at
        if is_long and not self._has_tried_compiling and not progress.is_solving:
            self._has_tried_compiling = True
            [self._gain] = workers.submit(try_compiling, [next(iter(self._job.rules.items()))])
        if self._gain and self._gain.done():
            tried, self._gain = self._gain, None
            if not tried.cancelled() and not tried.exception() and tried.result() >= _WORTHWHILE_GAIN:
                self._reporter.say(
                    f"With @dicesim.model(compiled=True), this game would run about {tried.result():,.0f} "
                    "times as fast. You can stop, add that and run it again: the finished trials are kept."
                )

"""What a run passes on from a user's game: what it prints, and its slow trials."""

from collections.abc import Mapping

from dicesim.core.text import one_line
from dicesim.engine.job import Job
from dicesim.engine.reporter import Reporter
from dicesim.engine.runner import MOST_PRINTED_CHARACTERS

LOG = "game.log"
_LINES_SHOWN = 5
_LONGEST_LINE = 200
_SLOW_CELLS_NAMED = 3


class GameNews:
    def __init__(self, job: Job, reporter: Reporter) -> None:
        self._job = job
        self._reporter = reporter
        self._printed = ""
        self._named: set[int] = set()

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

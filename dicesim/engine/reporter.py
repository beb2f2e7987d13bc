"""All that a run tells the outside world goes through a `Reporter`. This one speaks to the terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import ParamSpec, TypeVar

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as ProgressBar

from dicesim.analysis.results import Results
from dicesim.core.terminal import say
from dicesim.core.text import counted, duration, positions_so_far
from dicesim.engine.fan_out import Progress

_LOG_EVERY_SECONDS = 10
Inputs = ParamSpec("Inputs")
Output = TypeVar("Output")


class Reporter:
    """Prefect's reporter extends it, to keep the same things on its server."""

    def say(self, message: str) -> None:
        say(message)

    def run_step(self, step: Callable[Inputs, Output], *args: Inputs.args, **kwargs: Inputs.kwargs) -> Output:
        return step(*args, **kwargs)

    @contextmanager
    def progress(self) -> Iterator[Callable[[Progress], None]]:
        """A live bar on a terminal or in a notebook that has widgets, and otherwise an occasional line."""
        console = Console(stderr=True)
        if not (find_spec("ipywidgets") if console.is_jupyter else console.is_terminal):
            yield _occasional_lines(self.say)
            return
        columns = (BarColumn(), TaskProgressColumn(), TextColumn("{task.description}"))
        with ProgressBar(*columns, console=console, transient=True, refresh_per_second=4) as bar:
            task = bar.add_task("starting", total=1)
            yield lambda progress: bar.update(
                task, completed=share_done(progress), description=progress_text(progress)
            )

    def record_findings(self, results: Results) -> None:
        """The terminal keeps no record: a command prints the findings itself, as its answer."""


def progress_text(progress: Progress) -> str:
    if not progress.cells_left:
        return "done"
    if not progress.threads:
        return "waiting for workers"
    to_solve = f"{counted(progress.cells_left, 'cell')} to go{positions_so_far(progress.positions)}"
    if progress.is_solving:
        return f"the trials are done; finding exact answers, {to_solve}"
    if progress.learners_left:
        left = "" if progress.seconds_left is None else f"{duration(progress.seconds_left)} left, "
        learners = counted(progress.learners_left, "learner")
        return f"practising; {left}{learners} to go on {counted(progress.threads, 'core')}"
    if progress.awaiting_choices == progress.cells_left:
        return f"finding the best choices, {to_solve}"
    if progress.slow_cells == progress.cells_left:
        return f"waiting for slow trials in {counted(progress.cells_left, 'cell')}"
    if progress.seconds_left is None:
        return "starting the workers' kernels; the first run of a game also compiles them"
    left = f"{duration(progress.seconds_left)} left"
    return f"{left}, {counted(progress.cells_left, 'cell')} to go on {counted(progress.threads, 'core')}"


def share_done(progress: Progress) -> float:
    if progress.share_of_time is not None:
        return progress.share_of_time
    total = progress.trials_run + progress.trials_left
    return progress.trials_run / total if total else float(not progress.cells_left)


def _occasional_lines(say: Callable[[str], None]) -> Callable[[Progress], None]:
    due = time.monotonic() + _LOG_EVERY_SECONDS / 2

    def show(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due and progress.cells_left:
            say(f"{share_done(progress):4.0%} {progress_text(progress)}")
            due = time.monotonic() + _LOG_EVERY_SECONDS

    return show

"""The commands that simulate."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyclopts import Parameter

from dicesim.cli.arguments import OptionalWhole
from dicesim.core.terminal import say
from dicesim.engine.options import WAIT_SECONDS, Options

if TYPE_CHECKING:
    from dicesim.analysis.results import Results
    from dicesim.engine.job import Job


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RunFlags:
    trials: str | None = None
    """Trials for each cell, such as 1e8, in place of the sweep's own."""
    workers: OptionalWhole = None
    """Local worker processes (default: one for each core), or how many to ask of --cluster."""
    scheduler: str | None = None
    """The address of a running Dask scheduler."""
    cluster: str | None = None
    """A YAML file that names a Dask cluster class, such as Slurm's, and its options."""
    wait: float = WAIT_SECONDS
    """Seconds to wait whenever there is no worker."""
    no_prefect: bool = False
    """Call the steps directly: a faster start, and no record in Prefect."""
    no_report: bool = False
    """Skip the figures and the page."""
    dry_run: bool = False
    """Show the cells, the missing trials and the likely time. Store nothing."""
    trial_timeout: float | None = None
    """Fail a cell of your own game when one trial takes over this many seconds."""

    def options(self) -> Options:
        return Options(**{name: getattr(self, name) for name in Options.__dataclass_fields__})


_NO_FLAGS = RunFlags()


def run(sweep: str, /, *, out: str | None = None, flags: RunFlags = _NO_FLAGS) -> None:
    """Run, resume or extend a sweep. Only the missing work is done.

    Args:
        sweep: The sweep's YAML file.
        out: The results folder. Default: results/NAME.
    """
    from dicesim.engine.job import job_of_sweep

    _execute(job_of_sweep(sweep, out, flags.options()), flags)


def resume(dir: str, /, *, trust: bool = False, flags: RunFlags = _NO_FLAGS) -> None:
    """Finish or extend the sweep stored in a results folder, with no file at hand.

    Args:
        dir: The results folder.
        trust: Run the Python code of a user's own game, which is stored in the folder.
    """
    from dicesim.engine.job import job_of_folder

    _execute(job_of_folder(dir, flags.options(), trust), flags)


def _execute(job: "Job", flags: RunFlags) -> None:
    from dicesim.analysis.expectations import Checked, announce_verdicts, raise_unless_all_hold
    from dicesim.api import execute
    from dicesim.cli.answer import print_answer

    checked: list[Checked] = []

    def answer(results: "Results") -> None:
        if not flags.dry_run:
            print_answer(results, not flags.no_report, job.previous_sweep)
            sys.stdout.flush()
            checked.extend(announce_verdicts(results, say))

    execute(job, no_prefect=flags.no_prefect, answer=answer)
    raise_unless_all_hold(checked)

"""Running a sweep from Python."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from dicesim.analysis.expectations import announce_verdicts
from dicesim.analysis.results import Results
from dicesim.core.argument_types import check_name, check_number, check_path
from dicesim.core.errors import InputError
from dicesim.engine.job import Job, job_of_sweep
from dicesim.engine.launch import run_job
from dicesim.engine.options import WAIT_SECONDS, Options
from dicesim.engine.reporter import Reporter

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client


def run(
    sweep: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    trials: int | float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cluster: str | os.PathLike[str] | None = None,
    wait: float = WAIT_SECONDS,
    client: "Client | None" = None,
    no_prefect: bool = False,
    no_report: bool = False,
    dry_run: bool = False,
    trial_timeout: float | None = None,
) -> "xr.Dataset":
    """Run, resume or extend a sweep, and return the dataset of its model's first measure.

    The verdicts on the sweep's `expect` are printed, and raise no error. `dicesim.check` returns them.

    Args:
        sweep: A sweep file's path, or a mapping with the same keys, whose `model` may be a function.
        out: The results folder; `results/<name>` by default.
        trials: Trials for each cell, in place of the sweep's own.
        workers: Local worker processes, for work of over a few seconds; one for each core by default.
        scheduler: The address of a running Dask scheduler.
        cluster: A YAML file that names a Dask cluster class and its options.
        wait: Seconds to wait whenever there is no worker.
        client: A Dask client to use, which is left open.
        no_prefect: Call the steps directly, which starts faster and leaves no record in Prefect.
        no_report: Skip the figures and the page.
        dry_run: Print the cells, missing trials and likely time, and return only what is stored already.
        trial_timeout: Fail a cell of a user's game when one trial takes over this many seconds.

    Raises:
        DicesimError: The input is wrong, or the run failed. Finished work is saved either way.
    """
    check_name(scheduler or "", "A scheduler")
    check_path(cluster or "", "A cluster file")
    check_number(wait, "wait")
    check_number(trial_timeout or 0, "trial_timeout")
    options = Options(
        trials=trials,
        workers=workers,
        scheduler=scheduler,
        cluster=os.fspath(cluster) if cluster else None,
        wait=wait,
        no_report=no_report,
        dry_run=dry_run,
        trial_timeout=trial_timeout,
    )
    if client and (workers or scheduler or cluster):
        raise InputError("A client brings its own workers. Leave out workers, scheduler and cluster.")
    results = execute(job_of_sweep(sweep, out, options), no_prefect=no_prefect, client=client)
    if not dry_run:
        announce_verdicts(results, Reporter().say)
    return results.dataset()


def execute(
    job: Job,
    *,
    no_prefect: bool,
    client: "Client | None" = None,
    answer: Callable[[Results], None] = lambda _: None,
) -> Results:
    """`answer` is given the results as soon as there are any, which may be before Prefect has its record."""
    if no_prefect or job.options.dry_run:
        answer(results := run_job(job, Reporter(), client))
        return results
    from dicesim.flows._launch import run_as_flow

    return run_as_flow(job, client, answer)

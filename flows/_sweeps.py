"""The flows. Their tasks run on the driver: only plain Dask futures reach the workers."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

# Dask is imported first, because importing Prefect before it turns on Dask's INFO logs.
import distributed  # noqa: F401
from prefect import flow

from dicesim.analysis.expectations import announce_verdicts
from dicesim.analysis.results import Results
from dicesim.core.errors import ExpectationFails
from dicesim.core.statistics import Verdict
from dicesim.engine.job import Job, job_of_folder, job_of_sweep
from dicesim.engine.launch import run_job
from dicesim.engine.options import WAIT_SECONDS, Options
from dicesim.sweep.numbers import trial_count

from ._recovery import firing_id, pick_up, unattended
from ._reporter import PrefectReporter
from ._turns import take_turn


@flow(name="dicesim-run", persist_result=False, on_crashed=[pick_up])
def run_sweep(
    sweep: str | dict[str, Any],
    out: str | None = None,
    trials: int | float | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cluster: str | None = None,
    wait: float = WAIT_SECONDS,
    no_report: bool = False,
    dry_run: bool = False,
    add_trials: int | float | str | None = None,
    trial_timeout: float | None = None,
) -> str:
    """Run, resume or extend a sweep, given as a file's path or a mapping. Returns the results folder.

    `add_trials` raises the target once for each flow run, however often that run is retried.
    """
    options = partial(
        Options,
        trials=trials,
        workers=workers,
        scheduler=scheduler,
        cluster=cluster,
        wait=wait,
        no_report=no_report,
        dry_run=dry_run,
        trial_timeout=trial_timeout,
    )
    return _run(lambda: job_of_sweep(sweep, out, options()), add_trials)


@flow(name="dicesim-resume", persist_result=False, on_crashed=[pick_up])
def resume_sweep(
    dir: str,
    trials: int | float | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cluster: str | None = None,
    wait: float = WAIT_SECONDS,
    no_report: bool = False,
    dry_run: bool = False,
    trust: bool = False,
    trial_timeout: float | None = None,
) -> str:
    """Finish or extend the sweep stored in a results folder. Returns that folder.

    `trust` allows a user's own game to run from the code that is stored there.
    """
    options = partial(
        Options,
        trials=trials,
        workers=workers,
        scheduler=scheduler,
        cluster=cluster,
        wait=wait,
        no_report=no_report,
        dry_run=dry_run,
        trial_timeout=trial_timeout,
    )
    return _run(lambda: job_of_folder(dir, options(), trust))


@flow(name="dicesim-report", persist_result=False)
def build_report(dir: str) -> str:
    """Rebuild a results folder's datasets, figures and page from its ledger. Returns that folder."""
    from dicesim.report.build import write_report

    results = Results.read(dir)
    results.publish()
    write_report(results)
    PrefectReporter().record_findings(results)
    return dir


def _run(make_job: Callable[[], Job], add_trials: int | float | str | None = None) -> str:
    """Each attempt makes its job afresh from the folder, which is why a retry resumes."""
    reporter = PrefectReporter()
    reporter.join_flow_run()
    with unattended(), ExitStack() as turn:
        job = make_job()
        if not job.options.dry_run:
            job = take_turn(job, turn, reporter)
        if add_trials is not None:
            job = job.with_added_trials(trial_count(add_trials, "add_trials"), firing_id())
        results = run_job(job, reporter)
        if not job.options.dry_run:
            _fail_with_expectations(results, reporter)
    return job.storage.location


def _fail_with_expectations(results: Results, reporter: PrefectReporter) -> None:
    """An undecided expectation fails no flow run, since the next one may add the trials that decide it."""
    found = announce_verdicts(results, reporter.say)
    if failed := [checked.sentence for checked in found if checked.verdict == Verdict.FAILS]:
        raise ExpectationFails("\n".join(failed))

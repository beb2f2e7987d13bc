"""What surrounds the steps: storing the sweep first, starting workers, and advice after an early end."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from dicesim.analysis.results import Results
from dicesim.cluster.on_demand import OnDemandWorkers
from dicesim.cluster.workers import Workers
from dicesim.core.errors import DicesimError
from dicesim.engine.changes import announcement
from dicesim.engine.job import Job, unusable_folder
from dicesim.engine.preview import preview
from dicesim.engine.reporter import Reporter
from dicesim.engine.steps import run_steps
from dicesim.engine.stored_trials import admit_stored_trials
from dicesim.own_game.guard.supervisor import stop_call_of
from dicesim.store.revisions import store_sweep
from dicesim.store.storage import StorageError

if TYPE_CHECKING:
    from distributed import Client


def run_job(job: Job, reporter: Reporter, client: "Client | None" = None) -> Results:
    if job.options.dry_run:
        preview(job, reporter)
        return job.results()
    with resumable(job, reporter), ExitStack() as stack:
        workers = start_workers(job, stack, client)
        return run_steps(job, workers, reporter)


@contextmanager
def resumable(job: Job, reporter: Reporter) -> Iterator[None]:
    """Stores the sweep and says what is to be done. An early end then says how to go on."""
    played_again = admit_stored_trials(job)
    try:
        store_sweep(job.storage, job.sweep)
    except StorageError as error:
        raise unusable_folder(error, job.is_resumed) from None
    go_on = f"To go on: {job.options.resume_command(job.storage.location, job.sweep.holds_code)}"
    try:
        for line in [*announcement(job), *played_again]:
            reporter.say(line)
        yield
    except StorageError as error:
        error.add_note(f"Work up to the last save is kept. {go_on}")
        raise
    except DicesimError as error:
        error.add_note(f"Finished work is saved. {go_on}")
        raise
    except BaseException as error:
        if not isinstance(error, Exception):
            reporter.say(f"\nInterrupted. Finished work is saved. {go_on}")
        raise


def start_workers(job: Job, stack: ExitStack, client: "Client | None" = None) -> Workers | None:
    """Returns None if there is nothing to simulate. They stop, at the latest, when `stack` closes."""
    if not job.has_work:
        return None
    options = job.options
    if client or options.scheduler or options.cluster:
        workers = _connect(job, client)
    else:
        workers = OnDemandWorkers(lambda: _connect(job, None), stop_call_of)
    stack.callback(workers.close)
    return workers


def _connect(job: Job, client: "Client | None") -> Workers:
    from dicesim.cluster.connecting import connect
    from dicesim.cluster.versions import required_versions

    options = job.options
    return connect(
        required_versions(job.sweep),
        client=client,
        scheduler=options.scheduler,
        cluster_file=options.cluster,
        count=options.workers,
        wait_seconds=options.wait,
        is_users_game=job.sweep.holds_code,
    )

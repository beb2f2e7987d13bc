"""`dicesim schedule`: checks everything, finds a server, registers a deployment and perhaps serves it."""

import os
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from dicesim.core.errors import InputError
from dicesim.core.terminal import say
from dicesim.engine.job import job_of_sweep
from dicesim.engine.options import Options
from dicesim.engine.preview import preview
from dicesim.engine.reporter import Reporter
from dicesim.sweep.numbers import trial_count

from ._home import local_home
from ._timetable import known_zone, next_firing
from ._turns import absolute, mark_as_served

_NO_SERVER = """A work pool needs a Prefect server, and none is set. Leave out --work-pool, or start one:
  export PREFECT_API_AUTH_STRING=me:A_LONG_SECRET
  export PREFECT_SERVER_API_AUTH_STRING="$PREFECT_API_AUTH_STRING"
  PREFECT_SERVER_ANALYTICS_ENABLED=false DO_NOT_TRACK=1 prefect server start
  export PREFECT_API_URL=http://127.0.0.1:4200/api"""


def schedule_sweep(
    sweep: str,
    out: str | None,
    options: Options,
    cron: str,
    timezone: str,
    add_trials: str | None,
    work_pool: str | None,
) -> None:
    zone, cron = known_zone(timezone), " ".join(cron.split())
    added = None if add_trials is None else trial_count(add_trials, "--add-trials")
    job = job_of_sweep(sweep, out, options)
    if added:
        job = job.with_added_trials(added, "the next run")
    timetable = f"The next run is at {next_firing(cron, zone):%Y-%m-%d %H:%M} {zone}."
    if options.dry_run:
        preview(job, Reporter())
        say(f"Nothing was scheduled. {timetable.replace(' is ', ' would be ')}")
        return

    from ._deployment import register, serve

    folder = absolute(job.storage.location)
    cluster = absolute(options.cluster) if options.cluster else None
    parameters = replace(options, cluster=cluster).as_parameters()
    # A link to the sweep is kept as a link: it may be pointed elsewhere, and its name names the sweep.
    path = os.path.abspath(os.path.expanduser(sweep))  # noqa: PTH100, PTH111
    parameters |= {"sweep": path, "out": folder, "add_trials": added}
    with ExitStack() as stack:
        _find_server(stack, work_pool)
        deployment = register(parameters, cron, zone, work_pool)
        say(f"Scheduled {deployment.full_name}, into {folder}. {timetable}")
        if work_pool:
            say(f"The workers of the pool {work_pool!r} will run it. They must see the same paths.")
        else:
            mark_as_served(folder, stack)
            serve(deployment)


def _find_server(stack: ExitStack, work_pool: str | None) -> None:
    from prefect.settings import PREFECT_API_URL

    from ._connection import find_server

    if work_pool and not PREFECT_API_URL.value():
        raise InputError(_NO_SERVER)
    if private := find_server(stack, for_schedules=True):
        say(f"Started a private Prefect server. Watch the runs at {private.address.removesuffix('/api')}")
        say(f"Its password, until this command ends, is in {_save_password(private.password, stack)}")
        if private.moved_database:
            say(f"Prefect's folder is on a network, so the server's database is {private.moved_database}")


def _save_password(password: str, stack: ExitStack) -> Path:
    """It is not printed, because this command's output often goes to a log that others can read."""
    from dicesim.cluster.keys import write_private

    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="dicesim-server-", dir=local_home()))
    file = Path(folder, "password")
    write_private(file, f"{password}\n")
    return file

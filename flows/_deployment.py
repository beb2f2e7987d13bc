"""The deployment of a scheduled sweep."""

import asyncio
import logging
import os
import re
import signal
from contextlib import suppress
from pathlib import PurePath
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.states import Crashed, State
from prefect.types.entrypoint import EntrypointType

from dicesim.core.errors import InputError, suggestion
from dicesim.core.terminal import say

from ._connection import explained, is_paused, runs_under_way, unpause
from ._lost_runs import watch_for_lost_runs
from ._recovery import SERVED_BY, pick_up
from ._sweeps import run_sweep
from ._turns import folder_id, is_in_use

# A run's process imports Prefect before dicesim, so these must be in its environment from the start.
_RUN_ENVIRONMENT = {"DO_NOT_TRACK": "1", "PREFECT_SERVER_ANALYTICS_ENABLED": "false", "PYTHONSAFEPATH": "1"}


def register(parameters: dict[str, Any], cron: str, zone: str, work_pool: str | None) -> RunnerDeployment:
    """A results folder has one deployment, so scheduling it again replaces its timetable."""
    folder = parameters["out"]
    words = re.findall("[a-z0-9]+", PurePath(folder).name.lower()[:60])
    deployment = RunnerDeployment.from_flow(
        run_sweep,
        name="-".join([*words, folder_id(folder)]),
        schedule=Cron(cron, timezone=zone),
        paused=False,
        parameters=parameters,
        concurrency_limit=ConcurrencyLimitConfig(
            limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
        ),
        work_pool_name=work_pool,
        job_variables={"env": _RUN_ENVIRONMENT} if work_pool else None,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    deployment.entrypoint = "dicesim.flows.run_sweep"  # The public name, which later releases keep.
    if not work_pool:  # Set outright, or a pool that it had before would go on taking its runs.
        deployment.work_pool_name = deployment.work_queue_name = None
    with explained(), get_client(sync_client=True) as client:
        if work_pool:
            _check_pool(work_pool)
            watch_for_lost_runs()
        deployment_id: Any = deployment.apply()
        unpause(client, deployment_id)
        if not work_pool and not is_in_use(folder):
            _pick_up_abandoned(deployment_id)
    return deployment


def serve(deployment: RunnerDeployment) -> None:
    """Serve until the deployment is deleted, or Ctrl-C or SIGTERM pauses it. Any run is then stopped."""

    async def poll() -> bool:
        runner = Runner(name=deployment.name, pause_on_shutdown=False)  # That fails for a deleted one.
        deployment_id = await runner.aadd_deployment(deployment)
        # Treat Ctrl-C as SIGTERM. Otherwise the runner would kill a run before it can save.
        signal.signal(signal.SIGINT, runner.handle_sigterm)
        say("Serving until Ctrl-C.")
        watcher = asyncio.create_task(_watch(runner, deployment_id))
        await runner.start()
        watcher.cancel()
        try:
            async with get_client() as client:
                await client.pause_deployment(deployment_id)
        except ObjectNotFound:
            return True
        say("The schedule is paused. Give this command again to go on.")
        return False

    os.environ.update(_RUN_ENVIRONMENT | {SERVED_BY: str(os.getpid())})
    with explained(), suppress(SystemExit):
        if asyncio.run(poll()):
            say("The schedule was deleted, so there is nothing more to serve. Its results are kept.")
            return
    raise KeyboardInterrupt


async def _watch(runner: Runner, deployment_id: UUID) -> None:
    """Left to itself, the runner would poll a paused or deleted deployment without a word."""
    was_paused = False
    async with get_client() as client:
        while True:
            await asyncio.sleep(runner.query_seconds)
            try:
                found = await client.read_deployment(deployment_id)
            except httpx.HTTPError:
                continue  # The runner reports an absent server.
            except ObjectNotFound:
                if runner.started and not runner.stopping:
                    # Prefect cannot record the end of a deleted deployment's run, and logs tracebacks.
                    logging.disable(logging.ERROR)
                    await runner.astop()
                continue
            if is_paused(found) != was_paused:
                was_paused = not was_paused
                say("The schedule is paused." if was_paused else "The schedule is active again.")


def _check_pool(name: str) -> None:
    with get_client(sync_client=True) as client:
        pools = {pool.name: pool for pool in client.read_work_pools()}
    if name not in pools:
        raise InputError(
            f"There is no work pool {name!r}. {suggestion(name, pools)}\n"
            "`prefect worker start --type process --pool NAME` makes one, and works for it."
        )
    if pools[name].is_paused:
        say(
            f"The work pool {name!r} is paused. Nothing will run until `prefect work-pool resume` resumes it."
        )


def _pick_up_abandoned(deployment_id: UUID) -> None:
    """When the serving process was killed too, no one was left to report the crash."""
    with get_client(sync_client=True) as client:
        for flow_run in runs_under_way(client, deployment_id):
            crashed: State = Crashed(message="The process that served this run is gone.")
            client.set_flow_run_state(flow_run.id, crashed, force=True)
            pick_up(run_sweep, flow_run, crashed)
        # A server that was killed forgets the lease that would have freed the slot.
        if limit := client.read_deployment(deployment_id).global_concurrency_limit:
            client.update_global_concurrency_limit(limit.name, GlobalConcurrencyLimitUpdate(active_slots=0))

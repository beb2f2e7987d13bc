"""`dicesim schedules`: lists, pauses, unpauses and deletes the deployments that run sweeps."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import DeploymentStatus, FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Cancelled, Cancelling

from dicesim.core.errors import InputError, suggestion
from dicesim.core.terminal import say

from ._connection import explained, find_server, is_paused, runs_under_way, unpause
from ._timetable import next_date
from ._turns import absolute, is_served

COLUMNS = ("folder", "timetable", "timezone", "state", "next_run", "last_run", "last_result", "last_error")
_FLOWS = FlowFilter.model_validate({"name": {"any_": ["dicesim-run", "dicesim-resume"]}})
_ENDED = FlowRunFilter.model_validate(
    {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"]}}}
)
_CANCEL_SECONDS = 60
_ADVICE = {
    "not served": "Nothing is serving {folder}. Give its `dicesim schedule` command again.",
    "no worker": "No worker is taking the runs of {folder}. Start one for its work pool, or resume the pool.",
}


def manage_schedules(changes: Mapping[str, str]) -> list[dict[str, Any]]:
    """Makes the changes, such as {"pause": folder}, and then returns a row for each schedule."""
    folders = {change: absolute(folder) for change, folder in changes.items()}
    if len(set(folders.values())) < len(folders):
        raise InputError("Give a folder to only one of --pause, --unpause and --delete.")
    with ExitStack() as stack:
        is_private = find_server(stack, for_schedules=False) is not None
        stack.enter_context(explained())
        client = stack.enter_context(get_client(sync_client=True))
        _change(client, folders, is_private)
        rows = [_row(client, deployment, is_private) for deployment in _deployments(client)]
    for row in rows:
        if row["state"] in _ADVICE:
            say(_ADVICE[row["state"]].format(**row))
    if not rows:
        say("There are no schedules. `dicesim schedule` makes one.")
    return rows


def _deployments(client: SyncPrefectClient) -> list[DeploymentResponse]:
    found: list[DeploymentResponse] = []
    while page := client.read_deployments(flow_filter=_FLOWS, offset=len(found)):
        found += page
    return sorted((deployment for deployment in found if deployment.schedules), key=_folder)


def _folder(deployment: DeploymentResponse) -> str:
    return str(deployment.parameters.get("out") or deployment.parameters.get("dir") or "")


def _change(client: SyncPrefectClient, folders: Mapping[str, str], is_private: bool) -> None:
    if not folders:
        return
    by_folder: dict[str, list[DeploymentResponse]] = {}
    for deployment in filter(_folder, _deployments(client)):
        by_folder.setdefault(absolute(_folder(deployment)), []).append(deployment)
    for folder in folders.values():
        if folder not in by_folder:
            raise InputError(f"There is no schedule for {folder}. {suggestion(folder, by_folder)}")
    for change, folder in folders.items():
        for deployment in by_folder[folder]:
            if change == "pause":
                client.pause_deployment(deployment.id)
            elif change == "unpause":
                unpause(client, deployment.id)
            else:
                _delete(client, deployment.id, is_private)
        message = f"{change.capitalize()}d the schedule of {folder}."
        if change == "delete":
            message += " Its results are kept."
        say(message)


def _delete(client: SyncPrefectClient, deployment_id: UUID, is_private: bool) -> None:
    """Its runs are ended first, because the server could not record their ends afterwards."""
    client.pause_deployment(deployment_id)
    # A command that serves hears only its own private server. It stops its run on seeing the deletion.
    if not is_private:
        for run in runs_under_way(client, deployment_id):
            say(f"Stopping the run {run.name}.")
            client.set_flow_run_state(run.id, Cancelling())
        deadline = time.monotonic() + _CANCEL_SECONDS
        while runs_under_way(client, deployment_id) and time.monotonic() < deadline:
            time.sleep(0.5)
    for run in runs_under_way(client, deployment_id):
        client.set_flow_run_state(run.id, Cancelled(message="Its schedule was deleted."), force=True)
    client.delete_deployment(deployment_id)


def _row(client: SyncPrefectClient, deployment: DeploymentResponse, is_private: bool) -> dict[str, Any]:
    timetables: list[Any] = [each.schedule for each in sorted(deployment.schedules, key=lambda each: each.id)]
    zones = [timetable.timezone or "UTC" for timetable in timetables]
    zone = zones[0]
    state = _state(client, deployment, is_private)
    dates = [next_date(each.schedule) for each in deployment.schedules if each.active]
    is_stopped = state in ("paused", "not served")
    last = _last_run(client, deployment)
    ending = last.state if last else None
    has_failed = ending and (ending.is_failed() or ending.is_crashed())
    result = ending.type.value.lower() if ending else None
    if result == "running" and state == "not served":
        result = "crashed"  # It ended with the command that served it, so no one told the server.
    return {
        "folder": _folder(deployment) or None,
        "timetable": "; ".join(map(_timetable_text, timetables)),
        "timezone": "; ".join(zones),
        "state": state,
        "next_run": None if is_stopped else _time_text(min(filter(None, dates), default=None), zone),
        "last_run": _time_text(last.start_time or last.expected_start_time, zone) if last else None,
        "last_result": result,
        "last_error": (ending.message or "").partition("\n")[0] if ending and has_failed else None,
    }


def _state(client: SyncPrefectClient, deployment: DeploymentResponse, is_private: bool) -> str:
    if is_paused(deployment):
        return "paused"
    is_polled = deployment.status == DeploymentStatus.READY
    if pool := deployment.work_pool_name:
        is_working = is_polled and not is_private and not client.read_work_pool(pool).is_paused
        return "active" if is_working else "no worker"
    # A private server ends with the command that serves, so it never records that the polling has stopped.
    return "active" if (is_served(_folder(deployment)) if is_private else is_polled) else "not served"


def _last_run(client: SyncPrefectClient, deployment: DeploymentResponse) -> FlowRun | None:
    """Pass over a run that was cancelled because another was going: it never starts, and ends first."""
    runs = runs_under_way(client, deployment.id) + client.read_flow_runs(
        deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [deployment.id]}}),
        flow_run_filter=_ENDED,
        sort=FlowRunSort.END_TIME_DESC,
        limit=1,
    )
    return max(runs, key=lambda run: (run.run_count > 0, run.start_time or run.created), default=None)


def _timetable_text(timetable: Any) -> str:
    """Prefect's own tools can give a deployment the other two kinds."""
    if hasattr(timetable, "interval"):
        return f"every {timetable.interval}"
    return timetable.cron if hasattr(timetable, "cron") else " ".join(timetable.rrule.split())


def _time_text(moment: datetime | None, zone: str) -> str | None:
    return moment.astimezone(ZoneInfo(zone)).isoformat(timespec="seconds") if moment else None

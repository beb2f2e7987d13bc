"""Has the server put a run back in its queue when a work pool's worker dies with it.

No process is left to report that, so automations on the server notice the silence. They mark the run as
crashed, which frees the deployment's one slot, and which the server refuses for a run that has ended. They
then schedule the same run again. It keeps its id, so it adds no trials a second time.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from datetime import timedelta
from itertools import pairwise
from typing import Any

from prefect import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.events import emit_event
from prefect.events.schemas.automations import AutomationCore
from prefect.exceptions import PrefectHTTPStatusError

from dicesim.core.terminal import say

_HEARTBEAT = "dicesim.heartbeat"
_HEARTBEAT_SECONDS = 15
_SILENCE_SECONDS = 60
_START_SECONDS = 180
_LOST = "WorkerLost"
# Not _LOST, whose own event would make the automation that caused it fire again.
_ENDINGS = ("Completed", "Failed", "Crashed", "Cancelled", "TimedOut", "Suspended")


def watch_for_lost_runs() -> None:
    """One set of automations serves every deployment. Those that exist are left as the user has set them."""
    try:
        with get_client(sync_client=True) as client:
            for automation in _automations():
                if not client.read_automations_by_name(automation.name):
                    client.create_automation(automation)
    except PrefectHTTPStatusError as error:
        say(
            f"The Prefect server refused an automation, with status {error.response.status_code}. "
            "A run whose worker is lost will wait for the next scheduled run."
        )


def _automations() -> list[AutomationCore]:
    def states(*names: str) -> list[str]:
        return [f"prefect.flow-run.{name}" for name in names]

    def automation(name: str, action: dict[str, str], **trigger: Any) -> AutomationCore:
        each_run = {
            "match": {"prefect.resource.id": "prefect.flow-run.*"},
            "for_each": ["prefect.resource.id"],
        }
        return AutomationCore.model_validate(
            {
                "name": f"dicesim: {name}",
                "trigger": {"type": "event", **each_run, **trigger},
                "actions": [{"type": "change-flow-run-state", **action}],
            }
        )

    lost = {"state": "CRASHED", "name": _LOST, "message": "Nothing has been heard from this run."}
    ours = {"prefect.resource.role": "flow", "prefect.resource.name": ["dicesim-run", "dicesim-resume"]}
    return [
        automation(
            "notice a silent run",
            lost,
            posture="Proactive",
            after=[_HEARTBEAT],
            expect=[_HEARTBEAT, *states(*_ENDINGS)],
            within=_SILENCE_SECONDS,
        ),
        automation(
            "notice a run that never starts",
            lost,
            posture="Proactive",
            # Other kinds of pool may rightly wait hours for a machine.
            match_related=[ours, {"prefect.resource.role": "work-pool", "prefect.work-pool.type": "process"}],
            after=states("Pending"),
            expect=states("Running", *_ENDINGS),
            within=_START_SECONDS,
        ),
        automation(
            "queue a lost run again",
            {"state": "SCHEDULED", "name": "AwaitingWorker"},
            match_related=ours,
            expect=states(_LOST),
        ),
    ]


def times_lost(flow_run: FlowRun) -> int:
    """Count how often the run was lost after it had started."""
    with get_client(sync_client=True) as client:
        states = client.read_flow_run_states(flow_run.id)
    return sum(before.is_running() and after.name == _LOST for before, after in pairwise(states))


@contextmanager
def heartbeats(flow_run: Any) -> Iterator[None]:
    """Send heartbeats, since Prefect's own come only every three minutes by default."""
    began, ended = time.monotonic(), threading.Event()
    resource = {"prefect.resource.id": f"prefect.flow-run.{flow_run.id}"}

    def send() -> None:
        while not ended.is_set():
            # By the server's clock, so that a worker whose own is slow does not seem silent.
            now = flow_run.state.timestamp + timedelta(seconds=time.monotonic() - began)
            emit_event(_HEARTBEAT, resource, occurred=now)
            ended.wait(_HEARTBEAT_SECONDS)

    watch_for_lost_runs()  # This serves deployments that `dicesim schedule` did not make.
    threading.Thread(target=copy_context().run, args=(send,), name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()

"""What a deployment's run does when it fails or crashes, with no one at the keyboard."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import psutil
from prefect import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound

from dicesim.core.errors import DicesimError, ExpectationFails, InputError

from ._lost_runs import heartbeats, times_lost

SERVED_BY = "DICESIM_SERVED_BY"
"""This environment variable holds the process id of the `dicesim schedule` that started this run."""

_RETRIES = 2
_RETRY_DELAY_SECONDS = 5
_PICK_UPS = 3
_FIRST_RUN_LABEL = "dicesim.pick-up-of"
_COUNT_LABEL = "dicesim.pick-up"


def pick_up(flow: Any, flow_run: FlowRun, state: Any) -> None:
    """A hook for whatever started the run's process. Prefect's own retries ignore crashes.

    It makes a new flow run. A worker reports the crash again after its hooks, which would undo a
    rescheduling of the old one.
    """
    count = int(flow_run.labels.get(_COUNT_LABEL, 0)) + 1
    if not flow_run.deployment_id or count > _PICK_UPS:
        return
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):  # It may have been deleted.
        if any(past.is_cancelling() for past in client.read_flow_run_states(flow_run.id)):
            return
        client.create_flow_run_from_deployment(
            flow_run.deployment_id,
            name=f"{flow_run.name.partition('-pick-up-')[0]}-pick-up-{count}",
            parameters=flow_run.parameters,
            tags=flow_run.tags,
            job_variables=flow_run.job_variables,
            labels={_FIRST_RUN_LABEL: _first_id(flow_run), _COUNT_LABEL: count},
            idempotency_key=f"pick-up-{flow_run.id}",
        )


def firing_id() -> str:
    """The current flow run's id or, for a pick-up, that of the run that first crashed."""
    context: Any = FlowRunContext.get()
    return _first_id(context.flow_run)


def _first_id(flow_run: FlowRun) -> str:
    return str(flow_run.labels.get(_FIRST_RUN_LABEL, flow_run.id))


@contextmanager
def unattended() -> Iterator[None]:
    """Does nothing to a flow that was called directly, whose caller decides about retries."""
    context = FlowRunContext.get()
    if not (context and context.flow_run and context.flow_run.deployment_id):
        yield
        return
    _end_with_server_of_schedule()
    logging.getLogger("distributed").setLevel(logging.WARNING)
    for name in ("prefect.flow_runs", "prefect.task_runs", "prefect.engine"):
        logging.getLogger(name).addFilter(_without_needless_traceback)
    flow_run = context.flow_run
    lost = times_lost(flow_run) if flow_run.work_pool_name else 0
    if lost > _PICK_UPS:  # It may be what kills the workers.
        _set_retries(flow_run, 0)
        raise DicesimError(f"This run lost its worker {lost} times. The next scheduled run resumes its work.")
    try:
        with heartbeats(flow_run) if flow_run.work_pool_name else nullcontext():
            yield
    except Exception as error:
        with suppress(Exception):  # The run's own error matters more.
            # Prefect counts each start that was lost as a retry.
            would_recur = isinstance(error, InputError | ExpectationFails)
            _set_retries(flow_run, 0 if would_recur else _RETRIES + lost)
        raise


def _set_retries(flow_run: FlowRun, retries: int) -> None:
    """A flow, unlike a task, has no condition for retries: so they are set once the error is known."""
    policy = flow_run.empirical_policy.model_copy(
        update={"retries": retries, "retry_delay": _RETRY_DELAY_SECONDS}
    )
    with get_client(sync_client=True) as client:
        client.update_flow_run(flow_run.id, empirical_policy=policy)


def _without_needless_traceback(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, DicesimError) or not isinstance(error, Exception):
        record.exc_info = None
    return True


def _end_with_server_of_schedule() -> None:
    """Prefect gives a run no pipe to watch, so this polls. On Windows, its parent is only a launcher."""

    def watch(pid: int) -> None:
        with suppress(psutil.NoSuchProcess):
            server = psutil.Process(pid)
            while server.is_running() and server.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    if pid := os.environ.pop(SERVED_BY, None):
        threading.Thread(target=watch, args=(int(pid),), name="lifeline", daemon=True).start()

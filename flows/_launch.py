"""Runs a checked job as a flow, on the user's Prefect server or else an embedded one."""

import json
import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass
from uuid import UUID

from dicesim.analysis.results import Results
from dicesim.core.errors import DicesimError
from dicesim.core.text import one_line
from dicesim.engine.job import Job
from dicesim.engine.launch import resumable, start_workers
from dicesim.engine.steps import run_steps

from ._embedded import EmbeddedServer
from ._following import LeadingReporter
from ._proxies import bypassing_proxy
from ._reporter import PrefectReporter
from ._turns import take_turn

if TYPE_CHECKING:
    from distributed import Client

_RECORD_WAIT_SECONDS = 5
_LARGEST_RECORDED_SWEEP = 100_000  # Prefect's servers refuse large parameters.


def run_as_flow(job: Job, client: "Client | None", answer: Callable[[Results], None]) -> Results:
    with ExitStack() as stack:
        if not os.environ.get("PREFECT_API_URL"):
            return _run_ahead(job, client, answer, stack)
        reporter = PrefectReporter()
        job = take_turn(job, stack, reporter)
        stack.enter_context(resumable(job, reporter))
        workers, results = start_workers(job, stack, client), []
        _connect(stack, None)
        _record(job, reporter, lambda: results.append(run_steps(job, workers, reporter)), is_embedded=False)
    answer(results[0])
    return results[0]


def _run_ahead(
    job: Job, client: "Client | None", answer: Callable[[Results], None], stack: ExitStack
) -> Results:
    """The embedded server takes seconds to start, so the work goes first and its flow follows."""
    server = EmbeddedServer(stack)

    def join() -> Callable[[PrefectReporter, Callable[[], None]], None]:
        is_embedded = _connect(stack, server)
        return lambda recorder, steps: _record(job, recorder, steps, is_embedded)

    reporter = LeadingReporter(lambda: server.has_answered, join)
    job = take_turn(job, stack, reporter)
    with resumable(job, reporter), reporter.followed(), ExitStack() as working:
        results = run_steps(job, start_workers(job, working, client), reporter)
        answer(results)
    return results


def _connect(stack: ExitStack, server: EmbeddedServer | None) -> bool:
    """Connect to a server, and return whether it is the embedded one."""
    from . import _sweeps  # noqa: F401  # isort: skip  # It imports Dask, which must precede Prefect.
    from prefect.settings import PREFECT_API_URL

    stack.enter_context(_quiet_console())
    if address := PREFECT_API_URL.value():  # A profile may name a server too.
        use_own_server(stack, address, "Start it, unset PREFECT_API_URL, or run with --no-prefect.")
    elif server:
        use_embedded(stack, server, ", or run with --no-prefect")
    return not address


def _record(job: Job, reporter: PrefectReporter, steps: Callable[[], None], is_embedded: bool) -> None:
    """Record the run under the public flow's name and parameters, with the job already checked."""
    from prefect import flow

    from ._sweeps import resume_sweep, run_sweep

    public: Any = resume_sweep if job.is_resumed else run_sweep

    @flow(name=public.name, flow_run_name=lambda: one_line(job.sweep.name), persist_result=False)
    @wraps(public.fn)
    def recorded(*args: Any, **kwargs: Any) -> str:
        reporter.join_flow_run()
        steps()
        return job.storage.location

    state: Any = recorded(**_parameters(job), return_state=True)
    if is_embedded and (flow_run_id := state.state_details.flow_run_id):
        _await_records(flow_run_id, reporter.steps_run)
    state.result()


def _parameters(job: Job) -> dict[str, Any]:
    if job.is_resumed:
        return job.options.as_parameters() | {"dir": job.storage.location}
    sweep = job.sweep.as_run()
    recorded = sweep if len(json.dumps(sweep)) < _LARGEST_RECORDED_SWEEP else job.sweep.name
    return job.options.as_parameters() | {"sweep": recorded, "out": job.storage.location}


@contextmanager
def _quiet_console() -> Iterator[None]:
    """The run speaks for itself, and explains its errors. Prefect's logs still reach its server."""
    from prefect.logging.handlers import PrefectConsoleHandler

    consoles = {h: h.level for h in logging.getLogger().handlers if isinstance(h, PrefectConsoleHandler)}
    for handler in consoles:
        handler.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for handler, level in consoles.items():
            handler.setLevel(level)


def use_embedded(stack: ExitStack, server: EmbeddedServer, other_fix: str = "") -> None:
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

    server.wait_until_ready(other_fix)
    settings = {PREFECT_API_URL: server.address, PREFECT_API_AUTH_STRING: server.password}
    stack.enter_context(temporary_settings(settings))
    stack.enter_context(bypassing_proxy(server.address))


def use_own_server(stack: ExitStack, address: str, fix: str) -> None:
    from prefect import get_client

    stack.enter_context(bypassing_proxy(address))
    try:
        with get_client(sync_client=True) as client:
            error = client.api_healthcheck()
            if not error:
                _require_admission(client, address)
    except (ImportError, ValueError) as unusable_proxy:
        error = unusable_proxy
    if error:
        if getproxies().keys() - {"no"} and not proxy_bypass(urlsplit(address).netloc):
            fix += " A proxy is set: to go round it, add the server's host to no_proxy."
        raise DicesimError(f"Cannot reach the Prefect server at {address}: {error}\n{fix}")


def _require_admission(client: Any, address: str) -> None:
    """The health check passes without a password, so it does not show that the server will take a run."""
    import httpx

    try:
        client.read_flows(limit=1)
    except httpx.HTTPError as error:  # Any other failure is explained where it matters.
        if (
            isinstance(error, httpx.HTTPStatusError)
            and error.response.status_code == httpx.codes.UNAUTHORIZED
        ):
            raise DicesimError(
                f"The Prefect server at {address} refused this client.\n"
                "Set PREFECT_API_AUTH_STRING to its password, or PREFECT_API_KEY for Prefect Cloud."
            ) from None


def _await_records(flow_run_id: UUID, task_count: int) -> None:
    """Sends what is queued, and lets the server store it before it is stopped."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=_RECORD_WAIT_SECONDS)
    APILogWorker.drain_all(timeout=_RECORD_WAIT_SECONDS)
    deadline = time.monotonic() + _RECORD_WAIT_SECONDS
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(
                flow_run_filter=FlowRunFilter(id=FlowRunFilterId(any_=[flow_run_id]))
            )
            if all(task.state and task.state.is_final() for task in tasks) and len(tasks) == task_count:
                return
            time.sleep(0.05)

"""A Dask cluster as the fan-out sees it.

Batches are plain Dask futures. A Prefect task on Dask costs some fifty times as much, and would
tie every worker to a Prefect server. Nothing here blocks on the network, so a silent scheduler
or worker cannot stop the driver from saving.
"""

import asyncio
import concurrent.futures
import pickle
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack
from functools import partial
from pkgutil import resolve_name
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker

from dicesim.cluster.versions import Versions, mismatch, require_here
from dicesim.cluster.workers import Output, SchedulerLost, Task
from dicesim.core.errors import DicesimError
from dicesim.core.text import duration

T = TypeVar("T")
_SILENCE_SECONDS = 30
_FETCH_EVERY_SECONDS = 0.05
"""Results that wait for the same moment share one fetch, and the batches that follow share one submission."""


class DaskWorkers:
    def __init__(
        self,
        client: Client,
        versions: Versions,
        wait_seconds: float,
        started: ExitStack,
        upkeep: Callable[[bool], None] | None = None,
    ) -> None:
        """Work starts once the workers show `versions`. `upkeep` is told now and then if any is there."""
        self._started = started
        self._client = client
        self._versions = versions
        self._wait_seconds = wait_seconds
        self._upkeep = upkeep
        self._threads: dict[str, int] = {}
        self._checked: set[str] = set()
        self._problem: DicesimError | None = None
        self._heard_at = time.monotonic()
        self._empty_since: float | None = None
        self._asked_at = self._heard_at
        self._fetch_at = 0.0
        started.callback(self._in_background(self._count_workers()).cancel)
        if versions:
            started.callback(self._in_background(self._check_workers()).cancel)

    def close(self) -> None:
        self._started.close()

    def submit(
        self, work: Callable[[Task], Output], tasks: Sequence[Task]
    ) -> list[concurrent.futures.Future[Output]]:
        self._require_scheduler()
        call = partial(_call_pickled, work=work, versions=self._versions)
        remotes = self._client.map(call, list(map(pickle.dumps, tasks)), pure=False)
        return [self._in_background(self._result(remote)) for remote in remotes]

    def expect(self, seconds: float | None) -> None:
        """Its size is the user's choice."""

    def threads(self) -> int:
        self._require_scheduler()
        if self._problem:
            raise self._problem
        present = self._threads
        threads = sum(count for name, count in present.items() if name in self._checked or not self._versions)
        if self._upkeep:
            self._upkeep(threads > 0)
        now = time.monotonic()
        self._empty_since = None if threads else self._empty_since or now
        if self._empty_since and now - self._empty_since > self._wait_seconds:
            raise DicesimError(
                f"No worker was ready within {duration(self._wait_seconds)}. Start some, or raise --wait."
            )
        return threads

    def _require_scheduler(self) -> None:
        now = time.monotonic()
        if now - self._asked_at > _SILENCE_SECONDS / 2:
            self._heard_at = now  # This process was busy or asleep, which is not the scheduler's fault.
        self._asked_at = now
        if self._client.status != "running" or now - self._heard_at > _SILENCE_SECONDS:
            raise SchedulerLost

    def _in_background(self, work: Coroutine[Any, Any, T]) -> concurrent.futures.Future[T]:
        loop: Any = self._client.loop
        return asyncio.run_coroutine_threadsafe(work, loop.asyncio_loop)

    async def _result(self, remote: Future) -> Any:
        state: Any = remote._state
        try:
            await state.wait()  # Awaiting the future itself would fetch it at once.
            await self._next_fetch()
            # Dask fetches several results in one call, which giving up on this one must not cancel.
            # Its error comes as a value, or asyncio would log it when no one is left waiting.
            [outcome] = await asyncio.shield(asyncio.gather(remote, return_exceptions=True))
        finally:
            remote.release()
        if isinstance(outcome, concurrent.futures.CancelledError | asyncio.CancelledError):
            raise SchedulerLost
        if isinstance(outcome, KilledWorker):
            raise DicesimError(
                "every worker that was given this work died. Look for the cause in their logs."
            )
        if isinstance(outcome, BaseException):
            raise outcome
        return pickle.loads(outcome)  # noqa: S301

    async def _next_fetch(self) -> None:
        """Waits only if there has just been a fetch, so that a lone result is not held up."""
        now = time.monotonic()
        if now >= self._fetch_at:
            self._fetch_at = max(now, self._fetch_at + _FETCH_EVERY_SECONDS)
        await asyncio.sleep(self._fetch_at - now)

    async def _count_workers(self) -> None:
        while True:
            try:
                self._threads = await self._client.nthreads()
                self._heard_at = time.monotonic()
            except OSError:
                pass  # Lasting silence is noticed by `_require_scheduler`.
            await asyncio.sleep(0.5 if self._threads else 0.02)

    async def _check_workers(self) -> None:
        """Asks with a function of Python's own, which a process without dicesim can run too."""
        try:
            await self._client.run_on_scheduler(resolve_name, "dicesim:__version__")
        except ImportError:
            self._problem = DicesimError(
                "The Dask scheduler has no dicesim, and needs it to pass work on. Install it."
            )
            return
        except OSError:
            pass
        checks: dict[str, asyncio.Task[None]] = {}
        try:
            while True:
                for name in self._threads.keys() - self._checked:
                    if name not in checks or checks[name].done():
                        checks[name] = asyncio.create_task(self._check(name))
                await asyncio.sleep(0.5 if self._checked else 0.02)
        finally:
            for check in checks.values():
                check.cancel()

    async def _check(self, worker: str) -> None:
        for name, expected in self._versions.items():
            try:
                found = (await self._client.run(resolve_name, name, workers=[worker]))[worker]
            except (OSError, KeyError):
                await asyncio.sleep(1)  # It has left, or will be asked again.
                return
            except Exception as error:
                found = error
            if found != expected:
                self._problem = DicesimError(f"The worker {worker} {mismatch(name, found, expected)}")
                return
        self._checked.add(worker)


def _call_pickled(task: bytes, work: Callable[[Any], Any], versions: Versions) -> bytes:
    """Dask passes bytes on untouched. Its scheduler would unpickle a task and pickle it again."""
    require_here(versions)
    return pickle.dumps(work(pickle.loads(task)))  # noqa: S301

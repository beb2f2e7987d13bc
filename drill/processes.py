"""A scheduler, workers and drivers, each a real process with a log of its own."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from drill.pacing import SLOW, busy_mark

T = TypeVar("T")
_ROOT = Path(__file__).parent.parent
_LIMIT_SECONDS = 150
_NO_DASHBOARD = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class DrillFailed(Exception):
    pass


class Host(NamedTuple):
    address: str = "127.0.0.1"
    enter: tuple[str, ...] = ()
    """The words that run a command there."""


LOOPBACK = Host()


def wait_for(what: str, condition: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + _LIMIT_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise DrillFailed(f"Waited {_LIMIT_SECONDS} s for {what}.")
        time.sleep(0.02)
    return value


class Process:
    def __init__(self, command: Sequence[str], log: Path) -> None:
        self.log = log
        self.started_at = time.time()
        env = os.environ | {"PYTHONPATH": str(_ROOT), "DASK_TEMPORARY_DIRECTORY": str(log.parent)}
        with log.open("wb") as file:
            self._child = subprocess.Popen(
                command, cwd=log.parent, env=env, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    @property
    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def kill(self) -> bool:
        """Send SIGKILL, and return whether that is what ended the process."""
        was_alive = self.is_alive
        self._child.kill()
        return self._child.wait() < 0 and was_alive

    def is_in_a_shard(self, begun_after: float) -> bool:
        """Whether the worker is in a shard or, if it is dead, whether it died in one."""
        with suppress(FileNotFoundError):
            return (self.log.parent / busy_mark(self._child.pid)).stat().st_mtime > begun_after
        return False

    def require_alive(self) -> None:
        if not self.is_alive:
            raise self._failure("ended unasked")

    def require_exit(self, status: int, saying: str = "") -> None:
        wait_for(f"{self.log.stem} to end", lambda: not self.is_alive)
        if self._child.returncode != status or saying not in self.output:
            raise self._failure(f"should have ended with status {status} {saying}".strip())

    def _failure(self, fault: str) -> DrillFailed:
        return DrillFailed(
            f"{self.log.stem} (status {self._child.returncode}) {fault}:\n{self.output[-1500:]}"
        )


class Cluster:
    """Use it as a context, which ends all that it started."""

    def __init__(self, folder: Path, host: Host = LOOPBACK) -> None:
        self.workers: list[Process] = []
        self._folder = folder
        self._host = host
        self._started: list[Process] = []

    def __enter__(self) -> Self:
        self._folder.mkdir()
        (self._folder / SLOW).touch()
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._started:
            process.kill()

    def full_speed(self) -> None:
        (self._folder / SLOW).unlink()

    def start(self, workers: int) -> None:
        """Start a new scheduler, and new workers in place of any old ones."""
        while self.workers:
            self.workers.pop().kill()
        file = self._folder / f"scheduler-{len(self._started)}.json"
        place = ("--host", self._host.address, "--port", "0", "--scheduler-file", str(file))
        self.scheduler = self._python(self._host, "dask", "scheduler", *place, *_NO_DASHBOARD)

        def address() -> str | None:
            self.scheduler.require_alive()
            with suppress(FileNotFoundError, ValueError):
                return json.loads(file.read_text())["address"]
            return None

        self.address = wait_for("the scheduler to listen", address)
        for _ in range(workers):
            self.add_worker()

    def add_worker(self, host: Host | None = None, route: Sequence[str] = ()) -> Process:
        """`route` is the scheduler's address as the worker sees it, and the flags that give its own."""
        host = host or self._host
        route = route or (self.address, "--host", host.address)
        flags = ("--nthreads", "1", "--no-nanny", "--memory-limit", "0", "--preload", "drill.pacing")
        self.workers.append(self._python(host, "dask", "worker", *route, *flags, *_NO_DASHBOARD))
        return self.workers[-1]

    def drive(self, sweep: Path, out: str) -> Process:
        flags = ("--scheduler", self.address, "--no-prefect", "--no-report")
        return self.dicesim("run", str(sweep), "--out", out, *flags)

    def dicesim(self, *arguments: str) -> Process:
        return self._python(self._host, "dicesim", *arguments)

    def _python(self, host: Host, module: str, command: str, *arguments: str) -> Process:
        log = self._folder / f"{len(self._started):03d}-{module}-{command}.log"
        self._started.append(Process([*host.enter, sys.executable, "-m", module, command, *arguments], log))
        return self._started[-1]

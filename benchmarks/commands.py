"""Runs real `dicesim` commands in scratch folders, and watches their time and memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.measure import Row, rate

DICESIM = [sys.executable, "-m", "dicesim"]


class Cost(NamedTuple):
    seconds: float
    driver_bytes: int
    worker_bytes: int
    messages: str
    cpu_seconds: float


@contextmanager
def scratch() -> Iterator[None]:
    """A working directory and a Prefect home that leave the user's own alone."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.pop("PREFECT_API_URL", None)
        os.environ.update(
            PREFECT_HOME=f"{folder}/prefect", DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="0"
        )
        yield


def run_command(sweep: dict[str, Any], out: str, *flags: str) -> list[str]:
    Path("sweep.yaml").write_text(json.dumps(sweep))
    return [*DICESIM, "run", "sweep.yaml", "--out", out, "--workers", "2", *flags]


def cost(command: list[str]) -> Cost:
    """Memory is the highest resident size seen, sampled five times a second."""
    driver_bytes = worker_bytes = 0
    began, cpu_before = time.perf_counter(), _children_cpu_seconds()
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                driver_bytes = max(driver_bytes, process.memory_info().rss)
                worker_bytes = max([worker_bytes, *(child.memory_info().rss for child in process.children())])
                process.wait(0.2)
        seconds = time.perf_counter() - began
        log.seek(0)
        messages = log.read()
    if process.wait():
        raise RuntimeError(f"{command} failed:\n{messages}")
    return Cost(seconds, driver_bytes, worker_bytes, messages, _children_cpu_seconds() - cpu_before)


def _children_cpu_seconds() -> float:
    """It counts the children that have been waited for, with all those that they waited for in turn."""
    times = os.times()
    return times.children_user + times.children_system


def tree_cpu_seconds() -> float:
    """Adds up this process and every one that it has started, whether that has ended or not."""
    running = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            running += sum(child.cpu_times()[:4])
    return time.process_time() + _children_cpu_seconds() + running


def folder_bytes(folder: str) -> int:
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def quickest(command: list[str], runs: int = 5, status: int = 0) -> float:
    """Seconds for a whole command that changes nothing."""

    def once(_: int) -> None:
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != status:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")

    return 1 / rate(once, 1, runs)


def rival(name: str) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name("_rivals.py")), name]


def seconds_row(what: str, ours: float, baseline_name: str, baseline: float) -> Row:
    return Row(what, f"{ours:.2f} s", f"{baseline_name}: {baseline:.2f} s", ours / baseline)

"""How many shards one driver can hand out, and what each costs."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from distributed import Client, LocalCluster, as_completed

from benchmarks.commands import scratch, tree_cpu_seconds
from benchmarks.measure import Row, speed_row
from dicesim.cluster.connecting import connect
from dicesim.cluster.workers import Output, Task, Workers
from dicesim.engine.backlog import Backlog
from dicesim.engine.cell_jobs import PlayTrials
from dicesim.engine.fan_out import FanOut
from dicesim.engine.runner import Batch
from dicesim.notation.rules import DiceRules
from dicesim.store.folder import Folder
from dicesim.store.ledger import Ledger
from dicesim.sweep.loading import load_sweep

_WARMING_TASKS = 200
_TASKS = 2000
_WINDOW = 128


class _Pace(NamedTuple):
    a_second: float
    cpu_ms: float
    """It is for one task, in the driver, the scheduler and the workers together."""


def rows() -> Iterator[Row]:
    """The scheduler and both workers share the two cores with the driver, so the speeds are floors."""
    with scratch(), closing(connect({}, wait_seconds=60, count=2)) as cluster:
        while cluster.threads() < 2:
            time.sleep(0.1)
        ours = _pace(partial(_run_shards, cluster))
    with _stock_cluster() as stock_cluster, Client(stock_cluster) as client:
        stock = _pace(partial(_run_empty_tasks, client))
    name = "empty tasks on Dask's stock cluster"
    yield speed_row("the driver's ceiling, with instant shards", ours.a_second, name, stock.a_second)
    baseline = f"such a task: {stock.cpu_ms:.1f} ms"
    yield Row("CPU time of such a shard", f"{ours.cpu_ms:.1f} ms", baseline, ours.cpu_ms / stock.cpu_ms)


def _stock_cluster() -> LocalCluster:
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )


def _pace(run: Callable[[int], int]) -> _Pace:
    """`run` is asked for a number of tasks, and returns how many it ran."""
    run(_WARMING_TASKS)
    began, cpu_before = time.perf_counter(), tree_cpu_seconds()
    tasks = run(_TASKS)
    return _Pace(tasks / (time.perf_counter() - began), 1000 * (tree_cpu_seconds() - cpu_before) / tasks)


def _run_shards(cluster: Workers, shards: int) -> int:
    sweep = load_sweep({"model": "dice", "trials": 1, "params": {"roll": "dis(adv(d20))"}})
    ledger, workers = Ledger(Folder(f"instant-{shards}")), _DeepWindow(cluster)
    resolved = replace(sweep.resolved, trials=shards * DiceRules.block_size)
    FanOut(_OneBlockAtATime(resolved, sweep.rules, ledger), ledger, workers, lambda _: None).run()
    return workers.batches


def _run_empty_tasks(client: Client, tasks: int) -> int:
    """Keeps as many under way as the driver does, in the way that Dask's manual shows."""
    running = as_completed(client.map(abs, range(_WINDOW), pure=False), with_results=True)
    sent = _WINDOW
    for finished in running.batches():
        more = min(len(finished), tasks - sent)
        running.update(client.map(abs, range(more), pure=False))
        sent += more
    return sent


class _OneBlockAtATime(Backlog):
    def next_batch(self, seconds: float) -> Batch | None:
        batch = super().next_batch(1e-12)
        if batch is None:
            return None
        return Batch(
            [job._replace(seconds=0) if isinstance(job, PlayTrials) else job for job in batch.jobs], 0
        )


class _DeepWindow:
    """Two workers that claim to be many, so that round trips do not limit the rate."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.batches = 0

    def submit(self, work: Callable[[Task], Output], tasks: Sequence[Task]) -> list[Future[Output]]:
        self.batches += len(tasks)
        return self._workers.submit(work, tasks)

    def expect(self, seconds: float | None) -> None:
        pass

    def close(self) -> None:
        self._workers.close()

    def threads(self) -> int:
        return _WINDOW // 4 * self._workers.threads()

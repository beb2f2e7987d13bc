"""How much of the kernel's speed a whole run keeps, and how many workers one driver can feed."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace

from benchmarks.commands import cost, run_command, scratch
from benchmarks.measure import Row, rate, speed_row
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

_ROLL = "dis(adv(d20))"
_INSTANT_SHARDS = 4000


def _kernel_rate(trials: int) -> float:
    rules = DiceRules.of(_ROLL)
    return rate(lambda n: rules.totals("0" * 32, 0, n), trials)


def rows() -> Iterator[Row]:
    one_core = _kernel_rate(2**28)
    with ProcessPoolExecutor(2) as pool:
        two_cores = sum(pool.map(_kernel_rate, [2**29] * 2))
    with scratch():
        sweep = {"model": "dice", "trials": int(60 * two_cores), "params": {"roll": _ROLL}}
        cost(run_command(sweep | {"trials": 1}, "warm", "--no-report"))
        said = re.search(r"Simulated .* in ([\d.]+) s", cost(run_command(sweep, "out")).messages)
        ours = int(60 * two_cores) / float(said[1] if said else "nan")
        what = "a one-minute sweep through Prefect, two workers"
        yield speed_row(what, ours, "twice the kernel on one core", 2 * one_core)
        yield speed_row(what, ours, "two bare kernels at once", two_cores)
        shards = _instant_shards_a_second()
    yield Row("the driver's ceiling, with instant shards", f"{shards:,.0f} shards/s")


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
        return 32 * self._workers.threads()


def _instant_shards_a_second() -> float:
    """The scheduler and both workers share the two cores with the driver, so this is a floor."""
    with closing(connect({}, wait_seconds=60, count=2)) as cluster:
        sweep = load_sweep({"model": "dice", "trials": 1, "params": {"roll": _ROLL}})
        for shards in (200, _INSTANT_SHARDS):  # The first round loads the kernel.
            ledger, workers = Ledger(Folder(f"instant-{shards}")), _DeepWindow(cluster)
            resolved = replace(sweep.resolved, trials=shards * DiceRules.block_size)
            began = time.perf_counter()
            FanOut(_OneBlockAtATime(resolved, sweep.rules, ledger), ledger, workers, lambda _: None).run()
        return workers.batches / (time.perf_counter() - began)

"""What goes wrong. Each scene sees one sweep through to its end, and says what it did."""

import random
import re
import time
from collections import Counter
from pathlib import Path

import dicesim
from dicesim.analysis.results import Results
from drill.network import Namespaces, Relays
from drill.processes import Cluster, DrillFailed, Process, wait_for

_SWEEP = Path(__file__).with_name("sweep.yaml")
_WORKERS = 3
_MOST_MISSES = 10
"""The drill fails if more kills than this miss in a row."""
_KILLS_BETWEEN_SAVES = 4
"""Unbroken fire would let nothing be saved, and leave nothing to get wrong."""


def write_sweep(path: Path, length: int) -> Path:
    """The drill's sweep, with `length` times its trials."""
    path.write_text(re.sub(r"(?<=trials: )\d+", lambda n: str(int(n[0]) * length), _SWEEP.read_text()))
    return path


def undisturbed(cluster: Cluster, sweep: Path, out: str) -> str:
    """Run on dicesim's own local workers, which have none of the drill's code."""
    flags = ("--workers", "1", "--no-prefect", "--no-report")
    cluster.dicesim("run", str(sweep), "--out", out, *flags).require_exit(0)
    return f"{_saved(out):,} trials"


class Kills:
    """A kill counts only if work was in flight. One that misses is made again."""

    def __init__(self, cluster: Cluster, sweep: Path, out: str, rng: random.Random) -> None:
        self._cluster = cluster
        self._sweep = sweep
        self._out = out
        self._rng = rng
        self._saved = 0

    def play(self, kills: int) -> str:
        drivers, schedulers = round(kills * 0.24), max(1, round(kills * 0.08))
        quota = Counter(worker=kills - drivers - schedulers, driver=drivers, scheduler=schedulers)
        self._cluster.start(_WORKERS)
        self._drive()
        victims = list(quota.elements())
        self._rng.shuffle(victims)
        kill = {"worker": self._kill_worker, "driver": self._kill_driver, "scheduler": self._kill_scheduler}
        misses = 0
        for number, victim in enumerate(victims):
            if number % _KILLS_BETWEEN_SAVES == 0:
                wait_for_saved_work([self._driver], self._cluster, self._out, more_than=self._saved)
            self._pause()
            missed_before = misses
            while not kill[victim]():
                misses += 1
                if misses - missed_before > _MOST_MISSES:
                    raise DrillFailed(f"Too few kills landed mid-run: {misses} missed.")
            self._require_nothing_lost()
        self._cluster.full_speed()
        late = "one more while publishing" if self._kill_publisher() else "none while publishing"
        self._driver.require_exit(0)
        landed = ", ".join(f"{count} {victim}" for victim, count in quota.items())
        return (
            f"{quota.total()} kills mid-run ({landed}), {misses} missed, {late}; "
            f"{self._saved:,} trials saved by the last"
        )

    def _drive(self) -> None:
        self._driver = self._cluster.drive(self._sweep, self._out)

    def _busy(self) -> list[Process]:
        return _busy(self._cluster, self._driver)

    def _pause(self) -> None:
        wait_for("work to be in flight", self._busy)
        time.sleep(self._rng.uniform(0, 1))

    def _kill_worker(self) -> bool:
        busy = wait_for("work to be in flight", self._busy)
        worker = busy[int(self._rng.random() * len(busy))]
        landed = worker.kill() and worker.is_in_a_shard(self._driver.started_at)
        self._cluster.workers.remove(worker)
        self._cluster.add_worker()
        return landed

    def _kill_driver(self) -> bool:
        wait_for("work to be in flight", self._busy)
        landed = self._driver.kill()
        self._drive()
        return landed

    def _kill_scheduler(self) -> bool:
        wait_for("work to be in flight", self._busy)
        landed = self._cluster.scheduler.kill()
        self._driver.require_exit(1, "dicesim resume")
        self._cluster.start(_WORKERS)
        self._drive()
        return landed

    def _kill_publisher(self) -> bool:
        wait_for("the last trial", lambda: "Simulated" in self._driver.output or not self._driver.is_alive)
        time.sleep(self._rng.uniform(0, 0.4))
        if landed := self._driver.kill():
            self._drive()
        return landed

    def _require_nothing_lost(self) -> None:
        before, self._saved = self._saved, _saved(self._out)
        if self._saved < before:
            raise DrillFailed(f"The saved trials fell from {before:,} to {self._saved:,}.")


def cut_off_worker(cluster: Cluster, sweep: Path, out: str, link: Namespaces | Relays) -> str:
    cluster.start(1)
    far = link.add_worker(cluster)
    driver = cluster.drive(sweep, out)
    wait_for_saved_work([driver], cluster, out)
    wait_for("the far worker to be at work", lambda: far in _busy(cluster, driver))
    link.cut()
    began = time.monotonic()
    cluster.full_speed()
    driver.require_exit(0)
    return f"{link.name}; the run ended {time.monotonic() - began:.0f} s later"


def two_drivers(cluster: Cluster, sweep: Path, out: str) -> str:
    cluster.start(2)
    drivers = [cluster.drive(sweep, out) for _ in range(2)]
    wait_for("both drivers to begin", lambda: all(driver.output for driver in drivers))
    wait_for_saved_work(drivers, cluster, out)
    cluster.full_speed()
    for driver in drivers:
        driver.require_exit(0, "Simulated")
    return "both simulated and published"


def _busy(cluster: Cluster, driver: Process) -> list[Process]:
    driver.require_alive()
    return [
        worker for worker in cluster.workers if worker.is_alive and worker.is_in_a_shard(driver.started_at)
    ]


def wait_for_saved_work(drivers: list[Process], cluster: Cluster, out: str, more_than: int = 0) -> None:
    def is_saved() -> bool:
        time.sleep(0.3)
        return all(_busy(cluster, driver) for driver in drivers) and _saved(out) > more_than

    wait_for("work to be saved", is_saved)


def _saved(out: str) -> int:
    return sum(record.trials for record in Results.read(out).records)


def require_same_counts(cluster: Cluster, out: str, reference: str) -> None:
    found, expected = dicesim.open(out), dicesim.open(reference)
    for name in ("trials", "counts"):
        if not found[name].equals(expected[name]):
            raise DrillFailed(f"The {name} in {out} differ from an undisturbed run's.")
    cluster.dicesim("verify", out).require_exit(0)

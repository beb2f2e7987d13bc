"""Feeds batches to workers through a bounded window, and saves what comes back."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from queue import Empty, SimpleQueue
from typing import NamedTuple

from dicesim.cluster.workers import SchedulerLost, Workers
from dicesim.core.dependencies import Lookup
from dicesim.engine.backlog import Backlog
from dicesim.engine.cell_jobs import JobResult, fault_of
from dicesim.engine.compiling import Compiling
from dicesim.engine.runner import Batch, run_batch
from dicesim.own_game.guard.supervisor import solver_positions
from dicesim.store.ledger import Ledger

_USUAL_BATCH_SECONDS = 1.0
_DRIVER_SECONDS_A_BATCH = 0.008
"""This is over twice what a batch costs the driver and Dask's scheduler, which stay under half busy."""
_LONGEST_BATCH_SECONDS = 60.0
_SHORTEST_BATCH_SECONDS = 0.05
_BATCHES_A_THREAD = 2
_TICK_SECONDS = 0.25
_FIRST_TIMEOUT_SECONDS = 15.0
_TIMEOUT_IN_BATCHES = 4
_SAVE_EVERY_SECONDS = 2.0


@dataclass(eq=False)
class SubmittedBatch:
    """A batch that is out, perhaps with several workers."""

    batch: Batch
    timeout_seconds: float
    sent_at: float = 0.0
    with_files: bool = False
    """A game's large files go only with a batch that came back for want of them."""

    def to_send(self) -> Batch:
        if self.with_files:
            return self.batch
        return self.batch._replace(jobs=self.batch.runner.without_large_files(self.batch.jobs))


class Progress(NamedTuple):
    trials_run: int
    trials_left: int
    cells_left: int
    threads: int
    seconds_left: float | None
    is_solving: bool = False
    slow_cells: int = 0
    awaiting_choices: int = 0
    positions: int = 0
    """Those that the solver has found, if it runs on this process's own thread."""
    learners_left: int = 0
    share_of_time: float | None = None
    """It measures a run that has practice to do, of which a count of trials tells nothing."""


class TimeSpent(NamedTuple):
    """The share of a run that is done. A longer estimate of the rest slows it, and never sets it back."""

    seconds: float = 0.0
    share: float = 0.0

    def after(self, seconds: float, seconds_left: float | None) -> "TimeSpent":
        if not seconds_left:
            return self
        step = seconds - self.seconds
        return TimeSpent(seconds, self.share + (1 - self.share) * step / (step + seconds_left))


def batch_seconds(threads: int, seconds_left: float | None) -> float:
    """A batch is what a kill loses, so it is as short as the driver can afford with so many threads.

    Batches shrink towards the end, so that all workers finish together.
    """
    affordable = min(threads * _DRIVER_SECONDS_A_BATCH, _LONGEST_BATCH_SECONDS)
    usual = max(_USUAL_BATCH_SECONDS, affordable)
    if seconds_left is None:
        return usual
    return min(max(seconds_left / 6, _SHORTEST_BATCH_SECONDS, affordable / 2), usual)


class FanOut:
    def __init__(
        self,
        backlog: Backlog,
        ledger: Ledger,
        workers: Workers,
        show: Callable[[Progress], None],
        log: Callable[[str], None] = lambda _: None,
        compiling: Compiling | None = None,
    ) -> None:
        """`log` takes what a user's game prints."""
        self._log = log
        self._compiling = compiling
        self._backlog = backlog
        self._ledger = ledger
        self._workers = workers
        self._show = show
        self._running: dict[Future[list[JobResult]], SubmittedBatch] = {}
        self._outstanding: set[SubmittedBatch] = set()
        self._timeout_seconds = _FIRST_TIMEOUT_SECONDS
        self._finished: SimpleQueue[Future[list[JobResult]]] = SimpleQueue()
        self._window = 0
        self._new_lookups: set[Lookup] = set()
        self._batch_seconds = _USUAL_BATCH_SECONDS
        self._has_practice = False
        self._time_spent = TimeSpent()
        self._next_tick = 0.0
        self._next_save = time.monotonic() + _SAVE_EVERY_SECONDS

    def run(self) -> set[Lookup]:
        """Runs until every cell is finished or has failed. Whatever ends it, finished work is saved.

        It ends early if a user's game looks for files that its keys leave out, and returns those lookups.
        """
        try:
            while self._backlog:
                if time.monotonic() >= self._next_tick:
                    self._tick()
                self._fill_window()
                with suppress(Empty):
                    self._gather(self._finished.get(timeout=max(0, self._next_tick - time.monotonic())))
                    while True:
                        self._gather(self._finished.get_nowait())
                if self._new_lookups:
                    return self._new_lookups
            self._show(Progress(self._backlog.trials_run, 0, 0, self._window // _BATCHES_A_THREAD, 0))
            return set()
        finally:
            self._save(is_last=True)
            for future in self._running:
                future.cancel()

    def _save(self, is_last: bool = False) -> None:
        try:
            self._backlog.keeper.save(is_last)
        finally:
            self._ledger.save()
        self._backlog.strategies.delete_superseded(self._ledger)

    def _tick(self) -> None:
        began = time.monotonic()
        backlog = self._backlog
        if compiling := self._compiling:
            compiling.look(backlog, self._window // _BATCHES_A_THREAD)
        work, practice = backlog.work_seconds(), backlog.timings.practice_left(backlog.cells)
        counting = time.monotonic() - began
        if not (compiling and compiling.may_spare_a_cluster(work)):
            self._workers.expect(work)
        threads = self._workers.threads()
        began = time.monotonic() - counting  # Starting a cluster is no part of a usual tick.
        self._window = threads * _BATCHES_A_THREAD
        seconds_left = max(work / threads, practice.longest_seconds) if work is not None and threads else None
        # Batches are short while the game is being compiled, so that it is soon put to use.
        self._batch_seconds = batch_seconds(
            threads, 1.0 if compiling and compiling.is_under_way else seconds_left
        )
        self._has_practice |= practice.learners > 0
        self._time_spent = self._time_spent.after(backlog.timings.seconds_worked, work)
        self._show(
            Progress(
                backlog.trials_run,
                backlog.missing_trials(),
                len(backlog),
                threads,
                seconds_left,
                backlog.is_solving,
                len(backlog.slow_trials),
                backlog.awaiting_choices(),
                solver_positions(),
                practice.learners,
                self._time_spent.share if self._has_practice else None,
            )
        )
        self._next_tick = _after(began, _TICK_SECONDS if threads else _TICK_SECONDS / 10)
        self._resend_overdue(began, threads)
        if began >= self._next_save:
            self._save()
            if self._ledger.is_crowded:
                self._ledger.compact()
            self._next_save = _after(began, _SAVE_EVERY_SECONDS)

    def _fill_window(self) -> None:
        batches: Iterator[Batch] = iter(lambda: self._backlog.next_batch(self._batch_seconds), None)
        if self._compiling:
            batches = map(self._compiling.marked, batches)
        room = max(0, self._window - len(self._outstanding))
        self._send([SubmittedBatch(batch, self._timeout_of(batch)) for batch in islice(batches, room)])

    def _timeout_of(self, batch: Batch) -> float:
        """A worker that is waiting for a slow trial, or solving a large game, has not been lost."""
        seconds = max(self._timeout_seconds, _TIMEOUT_IN_BATCHES * batch.seconds)
        return seconds + _BATCHES_A_THREAD * batch.runner.longest_wait_seconds(batch.jobs)

    def _resend_overdue(self, now: float, threads: int) -> None:
        """Dask takes minutes to give up on a worker that is cut off. The first copy back counts."""
        for submitted in self._outstanding:
            if not threads:
                submitted.sent_at = now
            elif now - submitted.sent_at > submitted.timeout_seconds:
                submitted.timeout_seconds *= 2
                self._send([submitted])

    def _send(self, submissions: list[SubmittedBatch]) -> None:
        """They go together, because most of Dask's cost is for each submission and not for each task."""
        futures = (
            self._workers.submit(run_batch, [submitted.to_send() for submitted in submissions])
            if submissions
            else []
        )
        for submitted, future in zip(submissions, futures, strict=True):
            submitted.sent_at = time.monotonic()
            self._outstanding.add(submitted)
            self._running[future] = submitted
            future.add_done_callback(self._finished.put)

    def _gather(self, future: Future[list[JobResult]]) -> None:
        submitted = self._running.pop(future)
        if submitted not in self._outstanding:
            return  # Another copy came back first.
        self._outstanding.remove(submitted)
        error = SchedulerLost() if future.cancelled() else future.exception()
        if isinstance(error, SchedulerLost):
            raise error
        if error:
            self._backlog.reject(submitted.batch, fault_of(error).text)
            return
        if not (results := future.result()):
            submitted.with_files = True
            self._send([submitted])
            return
        if lookups := {lookup for result in results for lookup in result.new_lookups}:
            self._new_lookups |= lookups
            return
        # A game whose single trials are slow is not overdue.
        self._timeout_seconds = max(
            self._timeout_seconds, _TIMEOUT_IN_BATCHES * sum(result.seconds for result in results)
        )
        if self._compiling:
            results = self._compiling.noted(submitted.batch, results)
        self._backlog.accept(submitted.batch, results)
        self._log("".join(result.printed for result in results))


def _after(began: float, seconds: float) -> float:
    """Returns when to repeat a chore, so that it takes a small share of the time even on a huge sweep."""
    now = time.monotonic()
    return now + max(seconds, 8 * (now - began))

"""What a worker does. It needs nothing but the batch: no storage, shared disk or Prefect server."""

import time
from collections.abc import Callable
from typing import NamedTuple

from dicesim.core.errors import TrialError
from dicesim.core.kept import Rows
from dicesim.core.measures.base import add_totals
from dicesim.core.rules import Solution
from dicesim.engine.cell_jobs import CellJob, JobOutcome, JobResult, Played, PlayTrials, fault_of

_STEP_GROWTH = 32
_OVERRUN_FACTOR = 2
MOST_PRINTED_CHARACTERS = 100_000


class Runner:
    """Runs a built-in model's jobs, in the worker's own process."""

    def run(self, job: CellJob) -> JobResult | None:
        """Returns None if this worker lacks files that the job was sent without."""
        began = time.perf_counter()
        outcome = play(job) if isinstance(job, PlayTrials) else attempt(lambda: Solution(job.rules.solve()))
        return JobResult(outcome, time.perf_counter() - began)

    def without_large_files(self, jobs: list[CellJob]) -> list[CellJob]:
        """Returns a lighter form of the jobs, for a worker that has been sent their rules whole."""
        return jobs

    def longest_wait_seconds(self, jobs: list[CellJob]) -> float:
        """Returns how far a sound worker may overrun a batch of these jobs."""
        return 0.0


class Batch(NamedTuple):
    jobs: list[CellJob]
    seconds: float
    runner: Runner = Runner()


def run_batch(batch: Batch) -> list[JobResult]:
    """Returns the results of the first jobs, and leaves out those that there was no time for.

    There are none if this worker lacks the game's files, and the batch came without them.
    """
    deadline, room = time.perf_counter() + _OVERRUN_FACTOR * batch.seconds, MOST_PRINTED_CHARACTERS
    results = []
    for job in batch.jobs:
        if (result := batch.runner.run(job)) is None:
            break
        if result.printed:
            result = result._replace(printed=result.printed[:room])
            room -= len(result.printed)
        results.append(result)
        if time.perf_counter() > deadline:
            break
    return results


def attempt(work: Callable[[], JobOutcome]) -> JobOutcome:
    try:
        return work()
    except Exception as error:  # One cell's fault must not cost the others in its batch.
        return fault_of(error)


def play(job: PlayTrials) -> Played:
    """Plays in growing steps of whole blocks. The first may load the kernel, so it is never the last."""
    deadline = time.perf_counter() + _OVERRUN_FACTOR * job.seconds
    played, block, blocks = Played(job.start, {}), job.rules.block_size, 1
    while (start := played.reached) < job.stop:
        try:
            played = _step(job, played, min((start // block + blocks) * block, job.stop))
        except Exception as error:  # One cell's fault must not cost the others in its batch.
            return played._replace(fault=fault_of(error))
        seconds_left = deadline - time.perf_counter()
        if played.fault or (seconds_left < 0 and start > job.start):
            break
        blocks = max(1, min(blocks * _STEP_GROWTH, int(played.trials_a_second * seconds_left) // block))
    return played


def _step(job: PlayTrials, played: Played, stop: int) -> Played:
    start, began = played.reached, time.perf_counter()
    try:
        further = _played_on(job, played, stop)
    except TrialError as error:
        if error.trial > start:  # The trials before it are sound.
            played = _played_on(job, played, error.trial)
        return played._replace(fault=fault_of(error))
    trials_a_second = (stop - start) / max(time.perf_counter() - began, 1e-9)
    job.rules.check_limits(further.totals)
    return further._replace(trials_a_second=max(played.trials_a_second, trials_a_second))


def _played_on(job: PlayTrials, played: Played, stop: int) -> Played:
    rules, totals, kept = job.rules, played.totals, played.kept
    for first, end in rules.chunks(played.reached, stop):
        if first >= job.keep.trials or kept.size > job.keep.most_bytes:
            totals = add_totals(totals, rules.totals(job.key, first, stop))
            break
        trials = rules.trials(job.key, first, end)
        totals = add_totals(totals, rules.count(trials, first))
        rows = Rows.of([column[: job.keep.trials - first].tolist() for column in trials.values()])
        kept = Rows.joined([kept, rows])
    return played._replace(reached=stop, totals=totals, kept=kept)

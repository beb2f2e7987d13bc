"""The bookkeeping, under any order of results, slow workers and lost batches."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicesim.core.measures.outcome import Outcome
from dicesim.core.rules import Rules
from dicesim.engine.backlog import Backlog
from dicesim.engine.cell_jobs import Played, PlayTrials
from dicesim.engine.runner import run_batch
from dicesim.store.folder import Folder
from dicesim.store.ledger import Ledger
from dicesim.sweep.loading import load_sweep
from tests.support import dice

SWEEP = load_sweep(dice("1", "2", "3", trials=500)).resolved


class Counting(Rules):
    """Trial i yields i, so a trial that is skipped or repeated shows."""

    block_size = 8

    def __init__(self, fails_from=None):
        self.fails_from = fails_from

    def identity(self):
        return {}

    def measures(self):
        return (Outcome("total", "total", keep_first=True),)

    def trials(self, key, start, stop):
        if self.fails_from is not None and stop > self.fails_from:
            raise ZeroDivisionError("no such luck")
        return {"total": np.arange(start, stop)}


def backlog_of(*rules):
    ledger = Ledger(Folder("unwritten"))
    return Backlog(SWEEP, dict(zip(SWEEP.keys, rules, strict=True)), ledger), ledger


def cut_short(job, random):
    if isinstance(job, PlayTrials):
        return job._replace(stop=random.randint(job.start + 1, job.stop))
    return job


def at_speed(result, trials_a_second):
    if isinstance(result.outcome, Played):
        return result._replace(outcome=result.outcome._replace(trials_a_second=trials_a_second))
    return result


@pytest.mark.slow
@given(st.randoms(use_true_random=True))
def test_every_trial_is_counted_once_and_in_order(random):
    backlog, ledger = backlog_of(Counting(), Counting(), Counting())
    running, losses = [], 2
    while backlog:
        while len(running) < 5 and (batch := backlog.next_batch(1.0)):
            running.append(batch)
        batch = running.pop(random.randrange(len(running)))
        if losses and random.random() < 0.1:
            losses -= 1
            backlog.reject(batch, "lost")
            continue
        reached = [cut_short(job, random) for job in batch.jobs[: random.randint(1, len(batch.jobs))]]
        results = [at_speed(batch.runner.run(job), random.choice([30, 900])) for job in reached]
        backlog.accept(batch, results)
    assert backlog.trials_run == 1500
    for key in SWEEP.keys:
        assert ledger[key].totals == Counting().totals(key, 0, 500)
        assert ledger[key].solver_version


@given(st.randoms(use_true_random=True))
def test_a_cell_that_keeps_failing_keeps_its_earlier_trials_and_spares_the_others(random):
    backlog, ledger = backlog_of(Counting(), Counting(fails_from=100), Counting())
    running = []
    while backlog:
        while len(running) < 5 and (batch := backlog.next_batch(1.0)):
            running.append(batch)
        batch = running.pop(random.randrange(len(running)))
        results = [at_speed(result, 30) for result in run_batch(batch)]
        backlog.accept(batch, results)
    found = [(ledger[key].trials, ledger[key].failure) for key in SWEEP.keys]
    assert found == [(500, ""), (96, "ZeroDivisionError: no such luck"), (500, "")]


def test_only_the_cell_that_kills_its_workers_is_blamed():
    backlog, ledger = backlog_of(Counting(), Counting(), Counting())
    while backlog:
        batch = backlog.next_batch(1.0)
        if any(job.key == SWEEP.keys[1] for job in batch.jobs):
            backlog.reject(batch, "killed")
        else:
            backlog.accept(batch, run_batch(batch))
    assert [ledger[key].failure for key in SWEEP.keys] == ["", "killed", ""]


class Unsolvable(Counting):
    def solve(self):
        raise ZeroDivisionError("no answer")


def test_a_built_in_solver_that_keeps_failing_fails_its_cell_and_keeps_its_trials():
    backlog, ledger = backlog_of(Counting(), Unsolvable(), Counting())
    while backlog:
        batch = backlog.next_batch(1.0)
        backlog.accept(batch, run_batch(batch))
    found = [(ledger[key].trials, ledger[key].failure) for key in SWEEP.keys]
    assert found == [(500, ""), (500, "ZeroDivisionError: no answer"), (500, "")]

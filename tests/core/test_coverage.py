"""Over many seeded repeats, intervals hold the truth 95 times in 100, and a race keeps a truly best option.

Trials are drawn by NumPy, and go through the same tables and statistics as a run's.
"""

from dataclasses import replace

import numpy as np
import pytest

from dicesim.analysis.completion import CHECKPOINTS, next_look
from dicesim.analysis.differences import difference_between
from dicesim.analysis.query import ask
from dicesim.analysis.races import look
from dicesim.analysis.results import Results
from dicesim.core.measures.base import add_totals
from dicesim.core.measures.batches import BATCHES, Batches
from dicesim.core.measures.keyed import Keyed
from dicesim.core.measures.labelled import Labelled
from dicesim.core.measures.outcome import Outcome
from dicesim.core.measures.real import Real
from dicesim.core.measures.record import Record
from dicesim.core.statistics import MOST_LOOKS
from dicesim.store.folder import Folder
from dicesim.sweep.resolved import Find, ResolvedSweep

NUMBER, YES_OR_NO = Outcome("x", "x"), Outcome("x", "x", binary=True)
REPEATS = 1000
LEAST_COVERED = 0.93
"""Three standard errors under 95%."""


class Records(dict):
    damaged = ()


def totals(values, measure=NUMBER, paired=False, start=0):
    values = values.astype(int) if values.dtype == bool else values
    batches = {BATCHES: Batches.count({"x": values}, start)} if paired else {}
    return {"x": measure.count(values, start), **batches}


def results(records, options, measure=NUMBER, stem="", **more):
    """The records are in rows of so many options, a row for each repeat."""
    axes = {"repeat": tuple(range(len(records) // options)), "option": tuple(range(options))}
    keys, zeros = [f"{stem}{cell}" for cell in range(len(records))], [0] * len(records)
    sweep = ResolvedSweep("", "", 1, 0, 0, 1, None, {}, axes, keys, [(measure,)], zeros, [{}], zeros, {}, {})
    found = Results(Folder("nowhere"), replace(sweep, **more), Records(zip(keys, records, strict=True)))
    found.sweep = replace(sweep, **more)
    return found


def sampled(rules, trials, measure=NUMBER, paired=False, seed=0, repeats=REPEATS):
    """Each rule turns uniform luck into results."""
    rng, records = np.random.default_rng(seed), []
    counts = np.broadcast_to(trials, len(rules)).tolist()
    for _ in range(repeats):
        shared = rng.random(max(counts))
        for rule, count in zip(rules, counts, strict=True):
            luck = shared[:count] if paired else rng.random(count)
            records.append(Record(count, totals(rule(luck), measure, paired)))
    return results(records, len(rules), measure, str(seed), is_paired=paired)


def covered(found, truth, name="expected_value", withheld=0, **question):
    """The share of the intervals that hold the truth. About `withheld` of the repeats have none."""
    rows = list(ask(found, show=name, **question)[0].rows)
    assert len(rows) == REPEATS
    given = [row for row in rows if not np.isnan(row[f"{name}_low"])]
    assert 1 - len(given) / REPEATS == pytest.approx(withheld, abs=0.05 if withheld else 0)
    return np.mean([row[f"{name}_low"] <= truth <= row[f"{name}_high"] for row in given])


def d20(luck):
    return (luck * 20).astype(int) + 1


def objects(values):
    return np.fromiter(values, object)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("measure", "rule", "trials", "name", "truth", "where"),
    [
        (Real("x", "x"), lambda u: u * 3, 8, "expected_value", 1.5, None),
        (Real("x", "x"), lambda u: u * 3, 20, "q90", 2.7, None),
        (NUMBER, d20, 10, "median", 10, None),
        (NUMBER, d20, 400, "median", 10, None),
        (NUMBER, lambda u: (1 / u).astype(int), 300, "q99", 99, None),
        (
            Outcome("x", "x", optional=True),
            lambda u: np.where(u < 0.3, d20(u), None),
            100,
            "expected_value",
            3.5,
            None,
        ),
        (
            Labelled("x", "x"),
            lambda u: objects(np.where(u < 0.004, "a", "b").tolist()),
            500,
            "probability",
            0.004,
            "outcome=a",
        ),
    ],
)
def test_a_cell_s_interval(measure, rule, trials, name, truth, where):
    assert covered(sampled([rule], trials, measure), truth, name, where=where) >= LEAST_COVERED


def test_a_rare_key_s_interval():
    found = sampled([lambda u: objects((("a", 1.0),) if v < 0.02 else () for v in u)], 100, Keyed("x", "x"))
    assert covered(found, 0.02, withheld=0.98**100) >= LEAST_COVERED


@pytest.mark.slow
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(
    ("measure", "rules", "trials", "truth"),
    [
        (NUMBER, [d20, lambda u: 2 * d20(u)], 8, 15.75),
        (YES_OR_NO, [lambda u, k=k: u * k % 1 < 0.002 for k in range(1, 11)], 500, 0.002),
        (NUMBER, [d20, d20], 500, 10.5),
    ],
)
def test_an_average_s_interval(measure, rules, trials, truth, paired):
    assert covered(sampled(rules, trials, measure, paired), truth, average_over="option") >= LEAST_COVERED


def prize(expected, stirred=7919):
    """A prize of 1,000 that is expected so many times in 1,000 trials, which is therefore its mean."""
    return lambda luck: 1000 * (luck * stirred % 1 < expected / 1000)


EXPECTED_PRIZES = [pytest.param(times, marks=pytest.mark.thorough) for times in (2, 7, 12, 25)] + [4]


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("expected", EXPECTED_PRIZES)
def test_an_average_of_rare_prizes_is_widened_or_withheld(expected, paired):
    found = sampled([prize(expected), prize(2 * expected)], 1000, paired=paired)
    never = np.exp(-expected) + (0 if paired else np.exp(-2 * expected))
    assert covered(found, 1.5 * expected, withheld=never, average_over="option") >= LEAST_COVERED


@pytest.mark.parametrize("expected", EXPECTED_PRIZES)
def test_a_paired_difference_of_a_rare_prize_is_widened_or_withheld(expected):
    found = sampled([d20, lambda u: d20(u) + prize(expected)(u)], 1000, paired=True)
    share = covered(found, expected, withheld=np.exp(-expected), versus="option=0", where="option=1")
    assert share >= LEAST_COVERED


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "trials", "truth", "is_sharp", "withheld"),
    [
        ([lambda u: u < 0.5, lambda u: u < 0.55], 2000, 0.05, True, 0),
        ([d20, lambda u: 21 - d20(u)], 300, 0, True, 0),
        ([d20, lambda u: 21 - d20(u)], 20, 0, True, 0),
        ([d20, lambda u: d20(u) + (u < 0.001)], 1000, 0.001, False, 0.999**1000),
        ([d20, lambda u: d20(u) + 1 + (u < 0.001)], 1000, 1.001, False, 0.999**1000),
        ([lambda u: u < 0, lambda u: u < 0.001], 500, 0.001, False, 0),
        ([lambda u: u < 0.5, lambda u: u < 0.501], 500, 0.001, False, 0),
        ([lambda u: u < 0.002, lambda u: u > 0.998], (500, 30_000), 0, False, 0),
        ([d20, lambda u: d20(u) + (u < 0.3)], (1000, 3000), 0.3, True, 0),
    ],
)
def test_a_paired_difference_s_interval(rules, trials, truth, is_sharp, withheld):
    measure = YES_OR_NO if rules[0](np.zeros(1)).dtype == bool else NUMBER
    found = sampled(rules, trials, measure, paired=True)
    share = covered(found, truth, withheld=withheld, versus="option=0", where="option=1")
    assert LEAST_COVERED <= share <= (0.975 if is_sharp else 1)


def test_diff_sees_no_change_among_many_unchanged_cells():
    alarms = 0
    for seed in range(0, 80, 2):
        after, before = (
            sampled([d20, lambda u: u < 0.01], 200, seed=s, repeats=25) for s in (seed, seed + 1)
        )
        alarms += bool(difference_between(after, before).found["direction"].any())
    assert alarms <= 4


def test_the_looks_that_a_race_allows_for_are_all_that_there_are():
    assert len(CHECKPOINTS) < MOST_LOOKS


def jackpot(luck):
    return d20(luck * 7919 % 1) + 300 * (luck < 0.005)


@pytest.mark.slow
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(
    ("rules", "best", "repeats"),
    [
        ([d20, lambda u: 21 - d20(u), lambda u: d20(u * 3 % 1), lambda u: d20(u) - 2], 3, 20),
        ([lambda u: u < 0.502, lambda u: u > 0.5, lambda u: u < 0.4], 1, 20),
        ([lambda u: u < 0.001, lambda u: u > 0.9992, lambda u: u > 0.97 + 0.0295], 1, 20),
        ([jackpot, lambda u: d20(u) + 1, lambda u: d20(u) - 5], 1, 20),
        ([*(lambda u, k=k: d20(u * k % 1) for k in range(1, 501)), *[lambda u: d20(u) - 3] * 500], 500, 1),
    ],
    ids=["ties", "near ties", "rare events", "skewed prizes", "1,000 options"],
)
def test_a_race_keeps_the_truly_best(rules, best, repeats, paired):
    """The first `best` options are the best. Each repeat is a sweep of its own, with its own 5%."""
    rng, drops = np.random.default_rng(1), 0
    find = Find("option", "x", "expected_value", [], False, None, None)
    for _ in range(repeats):
        records = [Record()] * len(rules)
        now = results(records, len(rules), trials=3000, find=find, is_paired=paired)
        done = 0
        while trials := next_look(now.sweep):
            shared = rng.random(trials - done)
            for cell, rule in enumerate(rules):
                if now.sweep.target(cell) >= trials:
                    more = totals(rule(shared if paired else rng.random(len(shared))), NUMBER, paired, done)
                    records[cell] = Record(trials, add_totals(records[cell].totals, more))
            settings = {"trials": 3000, "find": find, "is_paired": paired}
            rulings = look(results(records, len(rules), rulings=now.sweep.rulings, **settings), find, trials)
            now, done = results(records, len(rules), rulings=rulings, **settings), trials
        drops += "out" in now.sweep.rulings.reasons[:best]
        assert now.sweep.rulings.reasons[-1] == "out" or rules[-1](shared).mean() < 0.01
    assert drops <= repeats // 20

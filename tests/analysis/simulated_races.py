"""Races whose trials NumPy draws, so that hundreds of them need no cluster."""

from dataclasses import replace

import numpy as np

from dicesim.analysis.completion import next_look
from dicesim.analysis.races import look
from dicesim.core.measures.base import add_totals
from dicesim.core.measures.record import Record
from dicesim.sweep.resolved import Find
from tests.core.test_coverage import NUMBER, d20, results, totals


def with_prize(size, chance, bonus=0):
    """Returns a rule that turns uniform luck into a d20, a bonus and a rare prize."""
    return lambda luck: d20(luck * 7919 % 1) + bonus + size * (luck < chance)


def raced(rules, seed, cap, *, spans=None, paired=False, measure=NUMBER, answers=None, **goal):
    """Returns the results of one race. `spans` and `answers` have an entry for each option."""
    goal = {"lowest": False, "closest_to": None, "within": None, "where": []} | goal
    find = Find("option", "x", "expected_value", **goal)
    settings = {"trials": cap, "find": find, "is_paired": paired}
    if spans:
        settings |= {"notes": [{"spans": {"x": span}} for span in spans], "note_of": list(range(len(rules)))}
    records = [Record(answers=each) for each in answers or [{}] * len(rules)]
    rng, now, done = np.random.default_rng(seed), results(records, len(rules), measure, **settings), 0
    while trials := next_look(now.sweep):
        shared = rng.random(trials - done)
        for cell, rule in enumerate(rules):
            if now.sweep.target(cell) >= trials:
                more = totals(rule(shared if paired else rng.random(len(shared))), measure, paired, done)
                records[cell] = replace(
                    records[cell], trials=trials, totals=add_totals(records[cell].totals, more)
                )
        now, done = results(records, len(rules), measure, rulings=now.sweep.rulings, **settings), trials
        now = results(records, len(rules), measure, rulings=look(now, find, trials), **settings)
    return now

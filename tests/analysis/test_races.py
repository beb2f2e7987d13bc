"""A race keeps an option whose worth lies in a rare prize, wherever the rules or the trials hint at it."""

import numpy as np
import pytest

from dicesim.analysis import races
from dicesim.analysis.races import judged_afresh, look, race_findings
from dicesim.core.measures.keyed import Keyed
from dicesim.core.measures.outcome import Distribution, Outcome
from dicesim.core.measures.real import Real
from dicesim.core.racing import Reach
from tests.analysis.simulated_races import raced, with_prize
from tests.core.test_coverage import objects, results

JACKPOT, STEADY, SMALLER_PRIZE = with_prize(3000, 0.001), with_prize(0, 0, 2), with_prize(500, 0.003)
"""Their means are 13.5, 12.5 and 12."""
UNLUCKY, OFTEN_SEEN = with_prize(0, 0), with_prize(400, 0.02, -20)
"""The first stands for an option whose prize has not come up. The second loses, but shows a large prize."""


def reasons(*arguments, **options):
    return list(raced(*arguments, **options).sweep.rulings.reasons)


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("rules", "spans", "most"),
    [([JACKPOT, STEADY], [(1, 3020), (3, 22)], 0), ([JACKPOT, STEADY, SMALLER_PRIZE], None, 5)],
    ids=["its range is known", "another option has a prize"],
)
def test_the_best_option_is_seldom_dropped_for_want_of_its_jackpot(rules, spans, most):
    assert sum(reasons(rules, seed, 3000, spans=spans)[0] == "out" for seed in range(100)) <= most


@pytest.mark.parametrize("paired", [False, True])
def test_an_option_stays_until_the_results_that_its_rules_allow_cannot_save_it(paired):
    narrow = raced([UNLUCKY, STEADY], 0, 10**5, spans=[(1, 20), (3, 22)], paired=paired)
    wide = raced([UNLUCKY, STEADY], 0, 10**5, spans=[(1, 1020), (3, 22)], paired=paired)
    assert list(narrow.sweep.rulings.stops) == [1000, 1000]
    # A prize of 1,000 at a chance of 1 in 500 would close the gap, and would have come up by then.
    assert 5000 <= wide.sweep.rulings.stops[0] <= 10_000
    assert "every result that the rules permit" in race_findings(wide)[1]


def test_the_limit_is_stated_where_nothing_hints_at_a_prize():
    found = raced([UNLUCKY, STEADY], 0, 3000)
    assert list(found.sweep.rulings.reasons) == ["out", "alone"]
    assert "too rare to have come up in an option's 1,000 trials" in race_findings(found)[1]


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda values: values, {}),
        (lambda values: values, {"paired": True}),
        (lambda values: -values, {"lowest": True}),
        (lambda values: values, {"closest_to": 50}),
        (lambda values: values / 7, {"measure": Real("x", "x")}),
        (lambda values: objects((("a", float(v)),) for v in values), {"measure": Keyed("x", "x")}),
    ],
    ids=["highest", "paired", "lowest", "closest", "floats", "dicts"],
)
def test_another_option_s_rare_prize_keeps_an_option_in(change, options):
    rules = [lambda luck, rule=rule: change(rule(luck)) for rule in (UNLUCKY, STEADY, OFTEN_SEEN)]
    assert reasons(rules[:2], 0, 1000, **options)[0] == "out"
    assert reasons(rules, 0, 1000, **options)[0] == ""


def test_a_leader_does_not_win_while_it_may_hide_a_rare_loss():
    assert reasons([UNLUCKY, STEADY], 0, 1000, spans=[(1, 20), (-1000, 22)]) == ["", ""]


def test_options_are_not_within_a_distance_while_a_prize_could_part_them():
    assert reasons([UNLUCKY, UNLUCKY], 0, 1000, within=2) == ["within", "within"]
    assert reasons([UNLUCKY, UNLUCKY], 0, 1000, within=2, spans=[(1, 1020), (1, 20)]) == ["", ""]


def test_an_option_comes_back_when_a_prize_first_shows_after_it_was_ruled_out():
    def late_prize(luck):
        values = STEADY(luck)
        if len(luck) < 1000:
            values[0] = 5000
        return values

    assert reasons([UNLUCKY, STEADY, late_prize], 0, 1000)[0] == "out"
    found = raced([UNLUCKY, STEADY, late_prize], 0, 2000)
    assert (found.sweep.rulings.reasons[0], found.records[0].trials) == ("", 2000)


def test_a_prize_that_the_solver_lists_counts_though_it_found_no_mean():
    partial = Outcome("x", "x").exact({**dict.fromkeys(range(1, 21), 0.0499), 3000: 0.001}, 0.001)
    assert isinstance(partial, Distribution)
    assert np.isnan(partial.moments.mean)
    assert reasons([UNLUCKY, STEADY], 0, 3000, answers=[{"x": partial}, {}]) == ["", ""]


def test_an_option_without_an_interval_is_not_ruled_out():
    assert reasons([lambda luck: (luck < 0).astype(int), lambda luck: luck < 0.5], 0, 3000) == ["", ""]


def test_an_ordinary_race_takes_no_more_trials_for_it(monkeypatch):
    rules = [with_prize(1, 0.9), with_prize(1, 0.4), with_prize(0, 0, -1)]
    spent = [raced(rules, seed, 10**5).trials for seed in range(3)]
    monkeypatch.setattr(races, "_reach", lambda *_: Reach(0, 0))
    assert spent == [raced(rules, seed, 10**5).trials for seed in range(3)]


def test_an_option_that_lost_only_to_one_that_then_fails_is_judged_again():
    found = raced([lambda u: u < 0.5, lambda u: u < 0.9, lambda u: u < 0.9], 0, 1000)
    sweep = found.sweep
    assert list(sweep.rulings.reasons) == ["out", "", ""]
    reopened = judged_afresh(found, sweep.find, {1: 1500, 2: 1500})
    again = results(found.records, 3, trials=1000, find=sweep.find, rulings=reopened)
    assert look(again, sweep.find, 1000).reasons == ["alone", "failed", "failed"]

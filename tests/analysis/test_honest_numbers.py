"""No interval, chance or verdict claims more than the trials and the rules show."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.analysis.answers import answer_to
from dicesim.analysis.completion import has_enough_trials
from dicesim.analysis.differences import difference_between
from dicesim.analysis.query import ask
from dicesim.analysis.question import plain_question
from dicesim.analysis.verdicts import Contest
from dicesim.core.errors import InputError
from dicesim.core.measures.keyed import Keyed
from dicesim.core.measures.real import Real
from dicesim.core.measures.record import Record
from dicesim.core.measures.tally import Tally
from dicesim.core.text import chance_text
from dicesim.notation.odds import odds_from
from dicesim.report.tables import means_table
from dicesim.sweep.loading import one_cell
from tests.core.test_coverage import NUMBER, YES_OR_NO, d20, objects, results, sampled, totals

FLOAT = Real("x", "x")
TALLY = Tally("x", "x", ("entry",), (("a",),))
UNSEEN = 1.959963984540054**2 / (400 + 1.959963984540054**2)
"""Wilson's upper end for no event in 400 trials."""
WITHOUT_SPREAD = [
    (NUMBER, np.zeros(400, int)),
    (NUMBER, np.ones(400, int)),
    (NUMBER, np.full(400, 7)),
    (FLOAT, np.zeros(400)),
    (FLOAT, np.full(400, 0.1)),
    (TALLY, np.zeros((400, 1), int)),
    (Keyed("x", "x"), objects((("a", 1.0),) for _ in range(400))),
]


def cells(measure, *values, span=None, **more):
    records = [Record(len(each), totals(each, measure)) for each in values]
    return results(records, len(values), measure, notes=[{"spans": {"x": span}} if span else {}], **more)


def interval(found, **question):
    rows, cautions = ask(found, **question)
    row = next(rows.rows)
    return [row["expected_value_low"], row["expected_value_high"]], " ".join(cautions)


def write_game(text):
    Path("game.py").write_text(f"import dicesim\n\n@dicesim.model\n{text}")


def winners(found, **goal):
    return (Contest.read(found, "option").rank(**goal).standing.values.ravel() == 1).tolist()


@pytest.mark.parametrize(("measure", "values"), WITHOUT_SPREAD)
def test_a_number_without_spread_has_no_interval_and_says_so(measure, values):
    found = cells(measure, values)
    ends, cautions = interval(found)
    assert np.isnan(ends).all()
    assert "has no interval" in cautions
    assert any("has no interval" in caution for caution in found.cautions())
    assert means_table(found, "x").rows[0][1][1] == "none: no spread seen"
    assert "no interval" in answer_to(found, plain_question(found, "x"))


@pytest.mark.parametrize(("measure", "values"), WITHOUT_SPREAD)
def test_precision_does_not_stop_a_number_without_spread(measure, values):
    found = cells(measure, values, precision=0.1, trials=10**6, stored_counts=[400], exact=False)
    assert not has_enough_trials(found.sweep, 0, found.records[0])


def test_precision_stops_a_number_that_the_rules_or_the_solver_answer_for():
    zeros, settings = np.zeros(400, int), {"precision": 0.1, "trials": 10**6, "stored_counts": [400]}
    for found in (cells(NUMBER, zeros, span=[0, 9], **settings), cells(YES_OR_NO, zeros, **settings)):
        assert has_enough_trials(found.sweep, 0, found.records[0])
    found = cells(NUMBER, zeros, solver_version=1, **settings)
    unsolvable = replace(found.records[0], solver_version=1)
    assert not has_enough_trials(found.sweep, 0, unsolvable)
    assert has_enough_trials(found.sweep, 0, replace(unsolvable, answers={"x": NUMBER.exact({0: 1.0}, 0)}))


@pytest.mark.parametrize(
    ("measure", "value", "span", "ends"),
    [
        (YES_OR_NO, 0, None, [0, UNSEEN]),
        (YES_OR_NO, 1, None, [1 - UNSEEN, 1]),
        (NUMBER, 0, [0, 1000], [0, 1000 * UNSEEN]),
        (NUMBER, 5, [-5, 25], [5 - 10 * UNSEEN, 5 + 20 * UNSEEN]),
        (NUMBER, 5, [5, 5], [5, 5]),
        (replace(TALLY, divisor=10), [0], [0, 10], [0, UNSEEN]),
        (replace(TALLY, always_zero=(0,)), [0], None, [0, 0]),
    ],
)
def test_the_rules_bound_a_number_without_spread(measure, value, span, ends):
    assert interval(cells(measure, np.array([value] * 400), span=span)) == (pytest.approx(ends), "")


@pytest.mark.parametrize("measure", [NUMBER, FLOAT])
def test_an_exact_answer_bounds_a_number_without_spread(measure):
    answers = {"x": measure.exact({0: 0.9995, 1000: 0.0005}, 0)}
    found = results([Record(400, totals(np.zeros(400, int), measure), answers=answers)], 1, measure)
    assert interval(found) == (pytest.approx([0, 1000 * UNSEEN]), "")


def test_no_verdict_rests_on_a_number_without_spread_unless_it_is_bounded():
    nothing, steady = np.zeros(400, int), np.arange(400) % 2 + 3
    found = cells(NUMBER, nothing, steady)
    assert winners(found) == winners(found, lowest=True) == [True, True]
    with pytest.warns(UserWarning, match="has no interval for repeat=0, option=0"):
        assert dicesim.best(found.dataset(), "option")[0]["best"] == [0, 1]
    assert winners(cells(NUMBER, nothing, steady, span=[0, 1000])) == [True, True]
    assert winners(cells(NUMBER, nothing, steady, span=[0, 10])) == [False, True]
    change = difference_between(cells(NUMBER, steady, stem="new"), cells(NUMBER, nothing)).found
    assert change["direction"].item() == 0
    assert np.isnan(change["difference_low"].item())


def test_a_paired_difference_without_spread_has_only_the_interval_that_the_rules_give():
    found = sampled([d20, lambda u: d20(u) + 5], 400, paired=True, repeats=1)
    question = {"versus": "option=0", "where": "option=1"}
    assert np.isnan(interval(found, **question)[0]).all()
    assert not Contest.read(found, "option").rank(within=9).is_within.values[0, 0]
    assert winners(found) == [False, True]  # The cells' own intervals are far apart.
    bounded = results(found.records, 2, is_paired=True, notes=[{"spans": {"x": [1, 1001]}}])
    assert interval(bounded, **question)[0] == pytest.approx([5 - 1005 * UNSEEN, 5 + 1005 * UNSEEN])


@pytest.mark.slow
@pytest.mark.parametrize(("result", "high"), [("won", UNSEEN), ("1000 * won", math.nan)])
def test_a_game_without_an_annotation_is_a_yes_or_no_if_it_returns_bools(result, high):
    write_game(f"def game(dice):\n    won = dice.d(10**6) == 1\n    return {result}\n")
    sweep, key, rules = one_cell("game.py:game", None)
    table = sweep.resolved.table("result", [Record(400, rules.totals(key, 0, 400))])
    assert table.compute([0], ["expected_value_high"])["expected_value_high"][0] == pytest.approx(
        high, nan_ok=True
    )


def test_odds_says_that_a_mean_has_no_interval():
    odds, cautions = odds_from("prize", "", NUMBER, Record(400, totals(np.zeros(400, int))))
    assert np.isnan([odds.expected_value_low, odds.expected_value_high]).all()
    assert "has no interval" in cautions[0]


@pytest.mark.parametrize("is_exact", [True, False])
def test_a_chance_that_rounding_has_lost_is_refused(is_exact):
    record = Record(400, totals(np.tile([0, 1000.5, 2000.25, 2000.25], 100), FLOAT))
    if is_exact:
        record = Record(answers={"x": FLOAT.exact({0.0: 0.25, 1000.5: 0.25, 2000.25: 0.5}, 0)})
    odds, _ = odds_from("game", "", FLOAT, record)
    for look_up in (odds.at_most.__getitem__, odds.probability.__getitem__, odds.probability.get):
        with pytest.raises(InputError, match="is not known"):
            look_up(1000)
    assert [odds.at_most[n] for n in (-1, 0, 999, 1001, 2001)] == [0, 0.25, 0.25, 0.5, 1]
    assert [odds.probability[0], odds.probability[1001], odds.at_least[1000]] == [0.25, 0, 0.75]
    assert [odds.probability[outcome] for outcome in odds.probability] == [0.25, 0.25, 0.5]
    assert "round down" in ask(results([record], 1, FLOAT), show="probability")[1][0]
    assert "round down" in ask(results([record], 1, FLOAT), show="median")[1][0]
    contest = Contest.read(results([record] * 2, 2, FLOAT), "option", show="q90")
    assert "round down" in contest.cautions(contest.rank())[0]
    with pytest.raises(InputError, match="exactly 1000 is not known"):
        Contest.read(results([record] * 2, 2, FLOAT), "option", show="probability", where="outcome=1000")


def test_floats_that_rounding_leaves_alone_are_answered():
    odds, _ = odds_from(
        "game", "", FLOAT, Record(answers={"x": FLOAT.exact({0.1 + 0.2: 0.5, 1000.0: 0.5}, 0)})
    )
    assert [odds.probability[0.3], odds.at_most[1000], odds.probability[1000]] == [0.5, 1, 0.5]


@pytest.mark.slow
@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_the_command_refuses_a_chance_that_rounding_has_lost(format, cli):
    write_game("def game(dice) -> float:\n    return [1000.5, 2000.25][dice.d(2) - 1]\n")
    options = ["odds", "game.py:game", "--format", format, "--trials", 100]
    for option in ("--at-most", "--exactly"):
        finished = cli(*options, option, 1000)
        assert (finished.status, finished.out, "is not known" in finished.err) == (2, "", True)
    finished = cli(*options, "--at-least", 1000)
    assert finished.status == 0
    if format == "json":
        assert json.loads(finished.out)[0]["at_least"] == {"1000.0": 1, "2000.0": 0.5}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_tiny_and_huge_floats_keep_their_spread(unit):
    values = np.tile([1.0, 3.0], 200)
    assert FLOAT.exact({unit: 0.5, 3 * unit: 0.5}, 0).moments == pytest.approx(
        (2 * unit, unit), rel=1e-12, abs=0
    )
    plain, scaled = (cells(FLOAT, values * each, 2 * values * each) for each in (1, unit))
    for question in ({}, {"average_over": "option"}, {"versus": "option=1"}):
        expected = np.multiply(interval(plain, **question)[0], unit)
        assert interval(scaled, **question) == (pytest.approx(expected, rel=1e-12, abs=0), "")
    assert winners(scaled) == [False, True]


@pytest.mark.parametrize(
    ("chance", "text"),
    [
        (0, "0.00%"),
        (0.25, "25.00%"),
        (1 / 46_656, "0.00214%, or 1 in 46,700"),
        (1 / 14_641_000, "0.00000683%, or 1 in 14.6 million"),
        (1 / 999_900_000, "0.000000100%, or 1 in 1 billion"),
        (6.0**-20, "1 in 3.66 × 10^15"),
        (5e-324, "1 in 2.02 × 10^323"),
    ],
)
def test_a_small_chance_is_put_in_words(chance, text):
    assert chance_text(chance) == text


def test_odds_prints_a_small_chance_in_words(cli):
    printed = cli("odds", "7d6", "--at-least", 42).out
    assert "42 or more: 0.000357%, or 1 in 280,000" in printed
    assert "e-0" not in printed


def test_query_says_why_an_exact_chance_is_withheld():
    answers = {"x": NUMBER.exact({1: 1 - 1e-8, 2: 1e-8}, 1e-13)}
    found = results([Record(answers=answers)], 1)
    assert "first nine digits" in ask(found, show="probability", where="outcome=2")[1][0]
    assert ask(found, show="probability", where="outcome=1")[1] == []


def test_query_and_diff_say_that_a_paired_difference_has_no_interval():
    found = sampled([d20, lambda u: d20(u) + 5], 400, paired=True, repeats=1)
    assert "The difference in x has no interval" in interval(found, versus="option=0")[1]
    before, after = (results([r], 1, stem=str(at), is_paired=True) for at, r in enumerate(found.records))
    summary = " ".join(difference_between(after, before).summary())
    assert "+5 (no interval)" in summary
    assert "no spread" in summary


def test_query_refuses_the_chance_of_one_rounded_outcome():
    found = cells(FLOAT, np.tile([1000.5, 2000.25], 200))
    with pytest.raises(InputError, match="exactly 1000 is not known"):
        ask(found, show="probability", where="outcome=1000")

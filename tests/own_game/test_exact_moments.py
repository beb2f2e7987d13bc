"""A mean or spread is exact only where the paths left out cannot change it."""

import math
from fractions import Fraction

import pytest

from dicesim.core.errors import DicesimError
from dicesim.core.measures.outcome import Distribution
from dicesim.core.measures.record import Record
from dicesim.core.measures.splits import SPLITS
from dicesim.notation.odds import odds_from
from tests.own_game.test_engines import cell

HEADS = """
import dicesim

@dicesim.model
def play(dice){returns}:
    n = 0
    while dice.d({sides}) == {face}:
        n += 1
    return {result}
"""
WITH_A_SECOND_RUN = """
import dicesim

def run(dice, face):
    n = 0
    while dice.d(2) == face:
        n += 1
    return n

@dicesim.model
def play(dice):
    m, n = run(dice, 1), run(dice, 2)
    return {result}
"""
NAN = math.nan


def solved(result, sides=2, face=1, returns="", game=HEADS):
    return cell(game.format(result=result, sides=sides, face=face, returns=returns))[1].solve()["result"]


def assert_moments(found, mean, variance):
    assert found.moments == pytest.approx((mean, variance**0.5), rel=1e-11, nan_ok=True)


def test_a_doubling_pot_has_exact_chances_and_no_mean():
    pot = solved("2 * 2**n")
    assert_moments(pot, NAN, NAN)
    assert math.fsum(pot.probabilities[pot.values >= 1024]) == pytest.approx(0.001953125, rel=1e-14)


@pytest.mark.parametrize(
    ("result", "mean", "variance"),
    [
        ("n", 1, 2),
        ("n + 10**18", 10**18, 2),
        ("n * 10**12", 10**12, 2 * 10**24),
        ("min(2**n, 1024)", 6, 1499.5),
        ("int(n > 2)", 1 / 8, 7 / 64),
        ("3**n // 2**n", sum(3**n // 2**n / 2 ** (n + 1) for n in range(300)), NAN),
        ("([0, 1] + [0] * 200)[n]", 1 / 4, 3 / 16),
        ("-(2**n)", NAN, NAN),
        ("(-2) ** n", NAN, NAN),
        ("2**n // (n + 1)", NAN, NAN),
        ("2**n + 10**12 * (n % 2)", NAN, NAN),
        ("10**18 if n >= 70 else n", 1 + 1e18 / 2**70, 2 + 1e36 / 2**70),
        ("10**18 if n == 100 else 0", 10**18 / 2**101, 1e36 / 2**101),
        ("10**80 if n == 250 else n", NAN, NAN),
        ("n if n < 65 else 2 ** 2 ** (n - 60)", NAN, NAN),
        ("100 * 2**n", NAN, NAN),
        ("3**n", NAN, NAN),
    ],
)
def test_results_that_follow_from_a_run_of_heads(result, mean, variance):
    assert_moments(solved(result), mean, variance)


@pytest.mark.thorough(keep_every=5)
@pytest.mark.parametrize(
    ("result", "mean", "variance"),
    [
        ("m + n", 2, 4),
        ("m * n", 1, 8),
        ("m + 2**n", NAN, NAN),
        ("10**30 if m >= 70 else n", NAN, NAN),
        ("10**30 if n >= 70 else m", NAN, NAN),
    ],
)
def test_too_many_rare_paths_to_follow_them_all(result, mean, variance):
    assert_moments(solved(result, game=WITH_A_SECOND_RUN), mean, variance)


def test_a_large_die_is_followed_along_the_face_that_goes_on():
    assert_moments(solved("n", 1000, 777), 1 / 999, 1000 / 999**2)
    assert_moments(solved("10**40 * (n > 10)", 1000, 777), NAN, NAN)


def test_a_yes_or_no_result_is_always_exact():
    assert_moments(solved("n % 2 == 1", returns=" -> bool"), 1 / 3, 2 / 9)


def test_a_result_too_large_for_a_likely_path_is_still_an_error():
    rules = cell(HEADS.format(result="1000**n", sides=2, face=1, returns=""))[1]
    assert "64 bits" in rules.solution(None).why_not
    with pytest.raises(DicesimError, match="64 bits"):
        rules.trials("0" * 32, 0, 2000)


@pytest.mark.parametrize(("result", "mean", "variance"), [("n", 1, 2), ("2 * 2**n", NAN, NAN)])
def test_the_first_release_s_answers_are_judged_by_what_it_stored(result, mean, variance):
    found = solved(result)
    assert_moments(Distribution(found.values, found.probabilities, found.truncated), mean, variance)


def odds_of(game, **parts):
    rules = cell(game.format(**parts))[1]
    return odds_from("game", "", rules.measures()[0], Record(answers=rules.solve()))[0]


@pytest.mark.parametrize("heads", [62, 83, 500])
@pytest.mark.parametrize(
    ("result", "rare"), [("n >= {}", 1), ("n < {}", 0), ("'long' if n >= {} else 'short'", "long")]
)
def test_a_rare_answer_about_a_counter_has_nine_digits(result, rare, heads):
    returns = " -> str" if rare == "long" else " -> bool"
    odds = odds_of(HEADS, result=result.format(heads), sides=2, face=1, returns=returns)
    assert odds.probability[rare] == pytest.approx(0.5**heads, rel=1e-9, abs=0)


def test_a_counters_tail_has_nine_digits_until_it_is_withheld():
    odds = odds_of(HEADS, result="n", sides=2, face=1, returns="")
    assert odds.at_least == pytest.approx({n: 0.5**n for n in range(max(odds.at_least) + 1)}, rel=1e-9, abs=0)
    assert max(odds.at_least) > 50 and math.isnan(odds.at_least[200]) and math.isnan(odds.probability[200])
    assert odds.probability[-1] == 0


WALK = """
import dicesim

@dicesim.model
def play(dice) -> {returns}:
    place = 1
    while place > 0:
        place += 1 if dice.d(10) == 1 else -1
        if place == {goal}:
            return {far}
        if place > 3 and dice.d(2) == 1:
            place += dice.d(2) * 10**6
            while dice.d(2) == 1 and place % 7 < 9:
                place += 1
            return {near}
    return {near}
"""


@pytest.mark.slow
@pytest.mark.parametrize("goal", [6, 12, 16, 20, 40])
@pytest.mark.parametrize(("returns", "far", "near"), [("bool", 1, 0), ("int", -1, 0), ("str", "far", "near")])
def test_a_chance_beyond_the_explored_states_has_nine_digits_or_is_withheld(goal, returns, far, near):
    odds = odds_of(WALK, goal=goal, returns=returns, far=repr(far), near=repr(near))
    # Each ratio is the chance of winning from one place, over that from the next.
    ratio, chance = Fraction(0), Fraction(1)
    for place in range(1, goal):
        up = Fraction(1, 20 if 3 < place + 1 < goal else 10)
        ratio = up / (1 - Fraction(9, 20 if place - 1 > 3 else 10) * ratio)
        chance *= ratio
    found = (
        [odds.probability[far]] if returns == "str" else [odds.probability[far], odds.expected_value * far]
    )
    assert goal > 6 or not math.isnan(found[0])
    for each in found:
        assert math.isnan(each) or each == pytest.approx(float(chance), rel=1e-9, abs=0)


PARTS = """
from typing import NamedTuple

import dicesim

class Run(NamedTuple):
    won: bool
    is_long: bool

@dicesim.model
def play(dice) -> Run:
    n = 0
    while dice.d(2) == 1:
        n += 1
    return Run(dice.d(4) == 1, n >= 83)
"""


def test_a_small_chance_keeps_its_digits_in_a_part_and_as_a_condition():
    parts = cell(PARTS)[1].solve()[SPLITS].parts
    assert parts["won"][1]["is_long"].moments.mean == pytest.approx(0.5**83, rel=1e-9, abs=0)
    assert parts["is_long"][1]["won"].moments.mean == pytest.approx(0.25, rel=1e-9)

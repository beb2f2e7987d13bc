"""A mean or spread is exact only where the paths left out cannot change it."""

import math

import pytest

from dicesim.core.errors import DicesimError
from dicesim.core.measures.outcome import Distribution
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
        ("10**18 if n >= 70 else n", NAN, NAN),
        ("10**18 if n == 100 else 0", 10**18 / 2**101, NAN),
        ("10**80 if n == 250 else n", NAN, NAN),
        ("n if n < 65 else 2 ** 2 ** (n - 60)", NAN, NAN),
        ("100 * 2**n", NAN, NAN),
        ("3**n", NAN, NAN),
    ],
)
def test_results_that_follow_from_a_run_of_heads(result, mean, variance):
    assert_moments(solved(result), mean, variance)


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

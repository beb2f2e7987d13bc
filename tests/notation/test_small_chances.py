"""A roll's chance is given only if nine digits of it are known."""

import copy
import math
import warnings

import numpy as np
import pytest

import dicesim
from dicesim.core.truncation import exact_chances
from dicesim.notation.rules import DiceRules
from dicesim.notation.solver.solve import solve


def test_an_exploding_die_has_digits_as_far_as_it_was_followed_and_no_further():
    odds = dicesim.odds("1d6!")
    for n, chance in odds.at_least.items():
        assert chance == pytest.approx((6 - (n - 1) % 6) / 6 ** ((n - 1) // 6 + 1), rel=1e-12, abs=0)
    assert min(odds.probability.values()) < 1e-18
    assert math.isnan(odds.at_least[200]) and math.isnan(odds.probability[199])
    assert odds.probability[6] == odds.probability[0] == odds.at_most[0] == 0
    assert odds.at_least[-3] == odds.at_most[200] == 1
    assert math.isnan(copy.deepcopy(odds).at_least[200])


def test_a_subtracted_explosion_is_unknown_at_the_bottom():
    odds = dicesim.odds("10 - 1d6!")
    assert math.isnan(odds.at_most[-200]) and odds.at_least[10] == 0
    assert odds.at_most[9 - 6 * 20] == pytest.approx(6.0**-20, rel=1e-12, abs=0)


def test_a_comparison_that_hardly_ever_holds_has_its_digits_or_no_mean():
    assert dicesim.odds("1d6! >= 103").probability[1] == pytest.approx(6.0**-17, rel=1e-9, abs=0)
    with pytest.warns(UserWarning, match="no exact mean"):
        odds = dicesim.odds("1d6! >= 500")
    assert math.isnan(odds.expected_value) and math.isnan(odds.probability[1])
    assert odds.probability[2] == 0


def test_a_mean_that_is_only_a_small_chance_of_a_loss_keeps_its_digits():
    assert dicesim.odds("-(30d6 == 180)").expected_value == pytest.approx(-(6.0**-30), rel=1e-9, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "roll",
    [
        *("3d6!", "1d6!p", "2d6!!", "1d6ro6!", "1d10!>=8", "1d4!<=1", "4d6!kh3", "3d6!kl2", "2d6!!kh1"),
        *("max(1d8!, 1d6!) - 2", "adv(1d6!)", "1d6! - 1d4!", "1d6! + 1d4! + 1d20", "(1d4)d6!", "1d6! * 10"),
        *("count(5d10! >= 8)", "count(3d6!p >= 6)", "2d6!mi3"),
    ],
)
def test_every_chance_that_is_given_agrees_with_longer_explosions(roll):
    with warnings.catch_warnings(action="ignore"):
        odds = dicesim.odds(roll)
    deeper = solve(DiceRules.of(roll).roll.tree, 1e-33)
    assert math.fsum(odds.probability.values()) == pytest.approx(1, abs=1e-8)
    for n in range(deeper.values[0] - 1, deeper.values[-1] + 2, 1 + len(deeper.values) // 150):
        for given, event in (
            (odds.probability, np.equal),
            (odds.at_least, np.greater_equal),
            (odds.at_most, np.less_equal),
        ):
            expected = deeper.probabilities[event(deeper.values, n)].sum()
            if math.isnan(given[n]):
                assert expected < 1e-9
            else:
                assert given[n] == pytest.approx(expected, rel=2e-9, abs=0)


def test_where_the_rest_lies_is_stored_and_an_answer_without_it_is_read_as_it_was():
    [answer] = DiceRules.of("1d6!").solve().values()
    details = answer.details()
    assert answer.with_details(details).left_out == answer.left_out
    del details["left_out"]
    assert exact_chances(0.0, 200, math.inf, answer.with_details(details).left_out) == 0

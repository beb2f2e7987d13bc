"""Each answer comes from a closed form, a published figure or a sum that is worked out here."""

from itertools import product
from math import comb, factorial, perm

import numpy as np
import pytest

from tests.agreement import assert_histogram_fits
from tests.own_game.solving import HERE, KEY, chances, mean, rules_of

GAMES = HERE / "real_games.py"
pytestmark = pytest.mark.slow


def modifier_deck():
    """A miss comes 1 to 7 cards after a shuffle, with equal chances."""
    at = [1.0]
    for attack in range(1, 11):
        at.append(sum(at[max(0, attack - 7) :]) / 7)
    return sum(at[1:])


def ability_score():
    scores = [sum(sorted(roll)[1:]) for roll in product(range(1, 7), repeat=4)]
    return np.mean([score for score in scores if score >= 8])


def brawl(ours=2, theirs=2):
    """With us to strike. A round in which both miss changes nothing."""
    if not ours or not theirs:
        return float(not theirs)
    both = brawl(ours - 1, theirs - 1) if theirs > 1 else 1
    return (both + brawl(ours, theirs - 1) + brawl(ours - 1, theirs)) / 3


def dealer_busts(total=0, has_ace=False):
    if (total + 10 if has_ace and total <= 11 else total) >= 17:
        return float(total > 21)
    return (
        sum(
            dealer_busts(total + card, has_ace or card == 1) * (1 + 3 * (card == 10)) for card in range(1, 11)
        )
        / 13
    )


MEANS = {
    "yahtzee": lambda: 347897 / 7558272,
    "coupon_collector": lambda: 14.7,
    "birthdays": lambda: 1 - perm(12, 4) / 12**4,
    "gamblers_ruin": lambda: 30 * 70,
    "drunkard": lambda: 1000,
    "penney": lambda: 3 / 4,
    "monty_hall": lambda: 2 / 3,
    "de_mere": lambda: 1 - (35 / 36) ** 24,
    "ability_score": ability_score,
    "fair_coin_from_a_bent_one": lambda: 1 / 2,
    "chuck_a_luck": lambda: -17 / 216,
    "ship_captain_crew": lambda: pytest.approx(0.54, abs=5e-4),
    "tennis_game": lambda: 0.6**4 * (1 + 4 * 0.4 + 10 * 0.16) + 20 * 0.24**3 * 0.36 / 0.52,
    "polya_urn": lambda: 11,
    "hat_check": lambda: 1854 / factorial(7),
    "first_ace": lambda: 53 / 5,
    "poker_pair": lambda: 1098240 / comb(52, 5),
    "dealer_busts": dealer_busts,
    "modifier_deck": modifier_deck,
    "brawl": brawl,
    "rainy_days": lambda: sum((1 - 0.4**day) / 6 for day in range(1, 31)),
    "wild_die": lambda: 4.2,
    "tenzi": lambda: sum(1 - (1 - (5 / 6) ** rolls) ** 10 for rolls in range(500)),
    "hi_ho_cherry_o": lambda: pytest.approx(15.8019, abs=1e-4),
    "three_in_a_row": lambda: 43,
    "lost_boarding_pass": lambda: 1 / 2,
    "farkle": lambda: 1080 / 6**6,
    "sixes_from_a_generator": lambda: 1 / 2,
}


@pytest.mark.parametrize("game", MEANS)
@pytest.mark.thorough(keep_every=5)
def test_the_mean_is_the_known_one_and_trials_fit_the_distribution(game):
    rules, expected = rules_of(GAMES, game), MEANS[game]()
    solution = rules.solution(None)
    assert not solution.why_not
    answer = solution.answers["result"]
    assert mean(answer) == (
        pytest.approx(expected, rel=1e-9) if isinstance(expected, int | float) else expected
    )
    trials = 300 if game in ("gamblers_ruin", "drunkard") else 5_000
    assert_histogram_fits(rules.totals(KEY, 0, trials)["result"], answer.values, answer.probabilities)


def test_polyas_urn_ends_in_each_way_equally_often():
    answer = rules_of(GAMES, "polya_urn").solve()["result"]
    assert chances(answer) == pytest.approx(dict.fromkeys(range(1, 22), 1 / 21))


@pytest.mark.parametrize("game", ["birthdays_in_a_year", "war"])
@pytest.mark.thorough
def test_a_game_with_too_many_positions_says_where_they_are(game):
    solution = rules_of(GAMES, game).solution(20_000)
    assert not solution.answers
    assert "real_games.py, line" in solution.why_not
    assert "raise `exact` above" in solution.why_not

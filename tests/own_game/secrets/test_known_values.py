"""Games with secrets or several players get the values that others have found, and their trials agree."""

from collections import defaultdict
from itertools import product
from math import comb
from pathlib import Path

import pytest

from tests.own_game.secrets.judging import assert_best, assert_trials_fit, solved
from tests.own_game.solving import mean, rules_of

GAMES = Path(__file__).with_name("known_games.py")
BENCHMARKS = Path(__file__).parents[3] / "benchmarks" / "secret_games.py"


def main_answer(rules):
    solution = solved(rules)
    assert_trials_fit(rules, solution, 1_000)
    return solution.answers[rules.outcomes[0].name]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "arguments", "value"),
    [
        ("kuhn_poker", {}, -1 / 18),  # Kuhn, 1950.
        ("le_her", {}, 11327 / 22100),  # Waldegrave, 1713.
        ("inspection", {}, -comb(4, 2) / (1 + 5 + comb(5, 2))),  # Dresher, 1962.
        ("secretary", {}, 13 / 30),  # Gilbert and Mosteller, 1966.
        ("calling_cards", {}, 1 + 1 / 2 + 1 / 3 + 1 / 4),  # Diaconis and Graham, 1981.
        ("goofspiel", {}, 2 * -1 / 3),  # OpenSpiel's matrix LP at each turn. Its payoff is half the lead.
    ],
)
def test_a_game_with_secrets_has_its_published_value(game, arguments, value):
    assert mean(main_answer(rules_of(GAMES, game, **arguments))) == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize(
    ("game", "arguments", "value"),
    [
        ("liars_dice", {"sides": 3}, 0.111111111),
        pytest.param("leduc_poker", {}, -0.085606424051, marks=pytest.mark.slow),
        pytest.param("liars_dice", {"sides": 4}, 0.0625, marks=pytest.mark.thorough),
        pytest.param("liars_dice", {"sides": 2, "each": 2}, 0.875, marks=pytest.mark.thorough),
    ],
)
def test_a_bluffing_game_has_the_value_of_openspiels_linear_programme(game, arguments, value):
    assert mean(main_answer(rules_of(BENCHMARKS, game, **arguments))) == pytest.approx(value, abs=1e-9)


def test_no_pure_strategy_beats_the_stored_play_of_kuhn_poker_and_every_measure_is_exact():
    assert assert_best(rules_of(GAMES, "kuhn_poker")).policy.is_equilibrium


def test_each_sign_is_shown_in_proportion_to_the_prize_between_the_other_two():
    rules = rules_of(GAMES, "uneven_signs")
    solution = assert_best(rules)
    for place in solution.policy.places:
        assert place.chances.tolist() == [pytest.approx([3 / 6, 2 / 6, 1 / 6])]
    assert_trials_fit(rules, solution)


def test_morra_is_worth_a_twelfth_to_the_player_who_calls_odd():
    moments = main_answer(rules_of(GAMES, "morra")).moments
    assert (moments["odd"][0], moments["even"][0]) == pytest.approx((1 / 12, -1 / 12), abs=1e-9)


@pytest.mark.thorough
def test_three_contestants_at_the_big_wheel_have_their_published_chances():
    published = {"first": 0.3082, "second": 0.3296, "third": 0.3622}  # Coe and Butterworth, 1995.
    assert main_answer(rules_of(GAMES, "big_wheel")).chances == pytest.approx(published, abs=5e-5)


def test_three_firms_in_turn_each_make_half_as_much_as_the_one_before():
    moments = main_answer(rules_of(GAMES, "three_firms")).moments
    assert [moments[firm][0] for firm in range(3)] == [8 * 2, 4 * 2, 2 * 2]


@pytest.mark.thorough(keep_every=2)
@pytest.mark.parametrize("is_named", [False, True])
def test_pig_by_sight_is_worth_what_the_equations_of_neller_and_presser_give(is_named):
    goal, wins = 10, defaultdict(lambda: 1.0)
    positions = [each for each in product(range(goal), repeat=3) if each[0] + each[2] < goal]
    for mine, theirs, pot in positions[::-1] * 30:
        rolls = [1 - wins[theirs, mine, 0], *(wins[mine, theirs, pot + face] for face in range(2, 7))]
        wins[mine, theirs, pot] = max(sum(rolls) / 6, 1 - wins[theirs, mine + pot, 0] if pot else 0)
    answer = main_answer(rules_of(GAMES, "pig", goal=goal, is_named=is_named))
    assert mean(answer) == pytest.approx(wins[0, 0, 0], abs=1e-9)


@pytest.mark.thorough
def test_pig_to_100_by_sight_is_worth_the_published_chance_within_the_usual_budget():
    assert mean(main_answer(rules_of(GAMES, "pig"))) == pytest.approx(0.5306, abs=5e-5)

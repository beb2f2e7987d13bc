"""The solver and the kernel, against reference figures and brute force."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings

from dicesim.core.measures.outcome import Histogram
from dicesim.games.mario_party.exact.policy import best_policy
from tests.agreement import assert_histogram_fits
from tests.games.mario_party.games import KEY, OUTCOMES, TABLE, brute_force, odds, resolve, small_games


def assert_matches_brute_force(game, trials=100_000):
    rules = resolve(**game)
    answers, totals = rules.solve(), rules.totals(KEY, 0, trials)
    for name, expected in brute_force(**game).items():
        assert odds(answers[name]) == pytest.approx(expected, rel=1e-12)
        assert_histogram_fits(totals[name], list(expected), list(expected.values()))
        span = rules.spans()[name]
        assert span.low <= min(expected) <= max(expected) <= span.high
        assert len(expected) <= span.distinct


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "turns", "strategy", "chance"),
    [
        (9, 3, "own", 0.8194444444444444),
        (9, 3, "optimal", 0.8564814814814815),
        (9, 3, "standard", 0.7407407407407407),
        (20, 5, "own", 0.6131687242798354),
        (20, 5, "optimal", 0.715406378600823),
        (20, 5, "standard", 0.30516975308641975),
    ],
)
def test_bowser_reaches_a_target_as_often_as_the_reference_says(target, turns, strategy, chance):
    rules = resolve(character="Bowser", strategy=strategy, target=target, turns=turns)
    assert odds(rules.solve()["success"])[1] == pytest.approx(chance, abs=1e-12)
    assert_histogram_fits(rules.totals(KEY, 0, 2_000_000)["success"], [0, 1], [1 - chance, chance])


@pytest.mark.slow
@pytest.mark.parametrize("character", TABLE)
def test_one_roll_gives_the_characters_faces(character):
    assert_matches_brute_force({"character": character}, trials=1_000_000)


@pytest.mark.parametrize("goal", ["reach", "land"])
@pytest.mark.parametrize(
    "game",
    [
        {"character": "Donkey Kong", "turns": 4, "target": 10},
        {"character": "Wario", "turns": 2, "target": 16, "allies": ["Boo", "Koopa", "Yoshi", "Goomba"]},
        {"character": "Bowser", "strategy": "optimal", "turns": 4, "target": 13},
        {"character": "Rosalina", "strategy": "optimal", "turns": 3, "target": 14, "allies": ["Boo"]},
        {
            "character": "Boo",
            "strategy": "optimal",
            "target": 10,
            "allies": ["Wario", "Daisy", "Koopa", "Luigi"],
        },
        {"character": "Boo", "strategy": "optimal", "turns": 2, "target": 500},
    ],
)
def test_landing_allies_and_coins_match_brute_force(game, goal):
    assert_matches_brute_force({**game, "goal": goal}, trials=500_000)


@settings(max_examples=60)
@given(small_games)
def test_any_small_game_matches_brute_force(game):
    assert_matches_brute_force(game)


@pytest.mark.parametrize(("goal", "target"), [("reach", 4), ("land", 3), ("land", 4)])
def test_no_plan_at_all_beats_the_optimal_one(goal, target):
    dice = {"Standard": (1, 2), "Ash": (0, 0, 3)}

    def chance(plan, turn=0, position=0):
        if position >= target or turn == 3:
            return Fraction(position == target or (goal == "reach" and position > target))
        die = plan[turn, position]
        return sum(chance(plan, turn + 1, position + face) for face in die) / len(die)

    places = [(0, 0), *product((1, 2), range(target))]
    plans = (dict(zip(places, picks, strict=True)) for picks in product(dice.values(), repeat=len(places)))
    table = {name: " ".join(map(str, faces)) for name, faces in dice.items()}
    rules = resolve(table, character="Ash", strategy="optimal", turns=3, target=target, goal=goal)
    assert odds(rules.solve()["success"])[1] == pytest.approx(float(max(map(chance, plans))), abs=1e-14)


@pytest.mark.parametrize(
    ("character", "allies", "coins"),
    [
        ("Ash", ["Big"], 3),  # The higher mean,
        ("Even", [], 0),  # then the standard die,
        ("Ash", ["Elm"], 1),  # then the order given.
        ("Elm", ["Ash"], 2),
        ("Even", ["Elm", "Ash"], 2),
    ],
)
def test_equally_good_dice_are_taken_in_the_stated_order(character, allies, coins):
    table = {"Ash": "+1 8", "Elm": "+2 8", "Big": "+3 9", "Even": "+4 7"}
    rules = resolve(table, character=character, allies=allies, strategy="optimal", target=100)
    assert max(odds(rules.solve()["coins"])) == coins


def test_the_better_die_is_found_where_floating_point_sees_two_certainties():
    # Only the standard die is sure to cover 60 spaces in 60 turns; Bowser's first could stand still.
    game = resolve(character="Bowser", strategy="optimal", turns=60, target=60).game
    assert [face.spaces for face in game.dice[best_policy(game)[0, 0]]] == [1, 2, 3, 4, 5, 6]


def test_a_certainty_is_exactly_one():
    assert odds(resolve(character="Mario", turns=7, target=7).solve()["success"]) == {1: 1.0}


def test_a_long_game_is_solved_and_agrees_with_its_trials():
    allies = ["Boo", "Wario", "Donkey Kong", "Goomba"]
    rules = resolve(character="Bowser", strategy="optimal", turns=20, target=215, goal="land", allies=allies)
    answers, totals = rules.solve(), rules.totals(KEY, 0, 300_000)
    for name in OUTCOMES:
        assert_histogram_fits(totals[name], answers[name].values, answers[name].probabilities)


def test_outcomes_past_the_budget_are_left_unsolved():
    assert set(resolve({"Ash": "1 2 1000"}, character="Ash", turns=1000, target=5).solve()) == {
        "coins",
        "success",
    }


@pytest.mark.parametrize("faces", ["+1 2 3", "-999 0 999", " ".join(map(str, range(300)))])
@pytest.mark.parametrize("turns", [1, 100])
def test_totals_count_exactly_the_listed_trials(faces, turns):
    rules = resolve({"Ash": faces}, character="Ash", turns=turns, target=3, goal="land")
    trials, totals = rules.trials(KEY, 0, 3000), rules.totals(KEY, 990, 3000)
    for name in OUTCOMES:
        first = trials[name][990 : 1000 if (name, turns) == ("spaces", 1) else 0]
        assert totals[name] == Histogram(*np.unique(trials[name][990:], return_counts=True), first)


def test_a_trials_outcomes_come_from_the_same_roll():
    trials = resolve(character="Bowser", target=9).trials(KEY, 0, 500)
    seen = set(zip(*(trials[name].tolist() for name in OUTCOMES), strict=True))
    assert seen == {(0, -3, 0), (1, 0, 0), (8, 0, 0), (9, 0, 1), (10, 0, 1)}

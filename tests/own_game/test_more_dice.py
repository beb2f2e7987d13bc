"""`total`, `chance`, `draw` and weights, and what the solver says of its limits."""

from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.core.errors import TrialError
from tests.agreement import assert_histogram_fits
from tests.own_game.solving import KEY, game_text, mean, rules_of

EVERY_THROW = """
bag = [1, 1, 2, 5]
total = dice.total("4d6kh3+2") + dice.total(roll) + 100 * dice.chance(0.3)
total += dice.draw(bag) * dice.draw(bag)
return total + dice.choice([0, 7], [3, 1]) + dice.choice([0, 9], [0.5, 0.25])
"""


@pytest.mark.slow
@pytest.mark.thorough
def test_the_counts_are_the_same_plain_and_compiled_and_fit_the_exact_answer():
    text = game_text(EVERY_THROW, "dice, roll: str")
    plain = rules_of(text, roll="adv(d4!)")
    exact, expected = plain.solve()["result"], plain.trials(KEY, 0, 2_000)["result"]
    fast = rules_of(text.replace("model", "model(compiled=True)"), roll="adv(d4!)")
    np.testing.assert_array_equal(fast.trials(KEY, 0, 2_000)["result"], expected)
    assert_histogram_fits(fast.totals(KEY, 0, 400_000)["result"], exact.values, exact.probabilities)
    rolls = dicesim.odds("4d6kh3+2+adv(d4!)").expected_value
    assert mean(exact) == pytest.approx(rolls + 30 + 25 / 6 + 7 / 4 + 3)


@pytest.mark.parametrize(
    ("call", "why"),
    [
        ('dice.roll("3d4+3")', 'dice.total("3d4+3")'),
        ('dice.total("3d")', "3d"),
        ("dice.choice([1, 2], [1, -1])", "negative"),
        ("dice.choice([1, 2], [1])", "one weight for each face"),
        ("dice.choice([1, 2], [0, 0])", "over 0"),
        ("dice.draw([])", "empty"),
        ("dice.chance(30)", "0.3 for 30%"),
    ],
)
def test_a_bad_throw_gives_the_users_line(call, why):
    with pytest.raises(TrialError) as caught:
        rules_of(game_text(f"return {call}").replace("(dice):", "(dice) -> int:")).trials(KEY, 0, 1)
    assert f"line 5:\n    return {call}" in str(caught.value)
    assert why in str(caught.value)


@pytest.mark.thorough
def test_a_game_that_may_never_end_says_how_likely_that_is(run):
    body = "if dice.d(4) == 1:\n    while dice.d(6) < 7:\n        pass\nreturn 1"
    Path("game.py").write_text(game_text(body).replace("(dice):", "(dice) -> int:"))
    with pytest.raises(dicesim.DicesimError, match=r"probability of 0\.25, the game never ends"):
        run({"model": "game.py:play", "trials": 100})


def test_raising_the_budget_solves_a_stored_cell_and_keeps_its_trials(run, cli):
    Path("game.py").write_text(game_text("left = 60\nwhile left > 0:\n    left -= dice.d(6)\nreturn left"))
    sweep = {"model": "game.py:play", "trials": 100}
    unsolved, starved = run(sweep | {"exact": False}), run(sweep | {"exact": 20})
    assert np.isnan([unsolved.expected_value_exact, starved.expected_value_exact]).all()
    assert "left -= dice.d(6)" in cli("status", "out").out
    solved = run(sweep)
    assert solved.expected_value_exact == pytest.approx(-5 / 3)
    assert solved.expected_value == unsolved.expected_value


def test_the_odds_of_a_game_come_at_once(cli):
    Path("game.py").write_text(game_text("return dice.d(sides) + dice.d(sides)", "dice, sides=6"))
    [answer] = cli("odds", "game.py:play", "--set", "sides=4", "--format", "json").json()
    assert (answer["method"], answer["expected_value"], answer["at_least"]["8"]) == ("exact", 5, 1 / 16)
    assert "no parameter 'side'" in cli("odds", "game.py:play", "--set", "side=4").err


@pytest.mark.slow
@pytest.mark.thorough
def test_odds_are_simulated_where_they_cannot_be_solved():
    Path("game.py").write_text(game_text("return len({dice.d(365) for _ in range(23)}) < 23"))
    odds = dicesim.odds("game.py:play")
    assert (odds.method, "line 5" in odds.why_not_exact) == ("simulated", True)
    assert abs(odds.expected_value - 0.507297) < 5 * 0.5 / odds.trials**0.5


ROLLS = [
    "d{1,1,2,6}",
    "3d6!kh2",
    "2d4!!",
    "d6!p",
    "4d6ro<=2dl1",
    "2d6ro1",
    "5d10cs>=7",
    "dis(adv(d8))",
    "(d4)d6//2",
    "abs(d6-d8)*2",
]


@pytest.mark.slow
@pytest.mark.parametrize("roll", ROLLS)
def test_a_games_own_dice_throw_a_roll_as_the_dice_language_solves_it(roll):
    odds = dicesim.odds(roll)
    totals = rules_of(game_text("return dice.total(roll)", "dice, roll: str"), roll=roll).totals(
        KEY, 0, 20_000
    )
    assert_histogram_fits(totals["result"], list(odds.probability), list(odds.probability.values()))


def test_a_loop_inside_with_is_named_as_the_cause():
    body = "total = 0\nwith nullcontext():\n    while total < 30:\n        total += dice.d(6)\nreturn total"
    why = rules_of(game_text(body, before="from contextlib import nullcontext")).solution(20_000).why_not
    assert "Move the loop out of it" in why
    assert "game.py, line" in why

"""The check alone must stop a wrong answer, whatever made it wrong."""

from fractions import Fraction

import pytest

from dicesim.core.errors import TrialDiverged
from dicesim.core.reasons import Disagreed
from dicesim.own_game.states import tables
from dicesim.own_game.states.code.program import Program
from dicesim.own_game.states.copies import copies_of
from dicesim.own_game.states.solve import USUAL, solve_by
from tests.own_game.solving import KEY, game_text, mean, merged, rules_of

RIGHT, WRONG = "7777", "7778"
HELPER = f"""
def loot(dice):
    if dice.d(100) == 17 and dice.d(100) == 42 and dice.d(100) == 99:
        return {RIGHT}
    return 0
"""
ONE_IN_A_MILLION = {
    "a small chance": f"return {RIGHT} if dice.chance(1e-6) else dice.d(6)",
    "two large dice": f"if dice.d(1000) == 123 and dice.d(1000) == 456:\n    return {RIGHT}\nreturn 0",
    "a summarised call": "return dice.d(6) + loot(dice)",
    "a streak": f"""
run = bonus = 0
while dice.d(4) == 2:
    run += 1
    if run == 10:
        bonus = {RIGHT}
return bonus""",
    "a counter that is read at the end": f"""
sixes = 0
for _ in range(12):
    sixes += dice.d(6) == 3
if sixes == 10:
    return {RIGHT}
return 0""",
    "the order of a deck": f"""
deck = dice.shuffle(range(102))
return {RIGHT} if deck.pop() == 7 and deck.pop() == 70 and deck.pop() == 33 else 0""",
    "an option that is never best": f"""
if dice.decide(["safe", "wild"]) == "safe":
    return 10
return {RIGHT} if dice.chance(1e-6) else 0""",
    "code that cannot be cut": f"""
return next(map(lambda _: {RIGHT} if dice.chance(1e-3) and dice.chance(1e-3) else 0, [0]))""",
}


@pytest.fixture
def misreading(monkeypatch):
    """Makes the solver's copies of a game differ from the game, as a fault that nobody has found would."""

    def misread(right, wrong, methods=("_rewritten", "_marked")):
        for method in methods:
            sound = getattr(Program, method)

            def faulty(program, text, *rest, sound=sound):
                return sound(program, text.replace(right.encode(), wrong.encode()), *rest)

            monkeypatch.setattr(Program, method, faulty)
        copies_of.cache_clear()

    yield misread
    copies_of.cache_clear()


def rules_for(body):
    return rules_of(game_text(body, before=HELPER).replace("play(dice):", "play(dice) -> int:"))


@pytest.mark.slow
@pytest.mark.parametrize("place", ONE_IN_A_MILLION)
def test_a_fault_in_a_branch_that_is_taken_once_in_a_million_plays_stops_the_answer(place, misreading):
    rules = rules_for(ONE_IN_A_MILLION[place])
    assert not solve_by(USUAL, rules.game(), None).reason
    misreading(RIGHT, WRONG)
    assert merged(rules).answers
    solution = solve_by(USUAL, rules.game(), None)
    assert isinstance(solution.reason, Disagreed)
    assert not solution.answers


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "where"),
    [
        ("dice.d(6)", "dice.d(8)", "The game gives dice.d 6, and the solver 8."),
        ("chance(0.25)", "chance(0.26)", "dice.chance 0.25"),
        ("[1, 1, 2]", "[1, 2, 2]", "dice.choice"),
        ("[5, 1]", "[4, 1]", "dice.choice"),
        ("roll(3, 4)", "roll(2, 4)", "dice.roll"),
        ("range(5)", "range(4)", "dice.shuffle"),
        ("[0, 0, 3]", "[0, 3, 3]", "dice.draw"),
        ('"2d4"', '"2d5"', "dice.total"),
        ("[0, 1, 9]", "[0, 1, 8]", "dice.decide"),
        ("lowest=False", "lowest=True", "dice.decide"),
        ("dice.d(2)", "pass", "dice.d"),
    ],
)
def test_other_dice_or_options_are_noticed_even_where_the_result_is_the_same(right, wrong, where, misreading):
    body = """
dice.d(6)
dice.chance(0.25)
dice.choice([1, 1, 2])
dice.choice("ab", [5, 1])
dice.roll(3, 4)
dice.shuffle(range(5))
dice.draw([0, 0, 3])
dice.total("2d4")
dice.decide([0, 1, 9], lowest=False)
dice.d(2)
return 0"""
    misreading(right, wrong)
    solution = rules_for(body).solution(None)
    assert isinstance(solution.reason, Disagreed)
    assert where in solution.why_not
    assert "game.py, line" in solution.why_not
    assert solution.is_refusal


def test_a_throw_with_the_wrong_chances_is_noticed(monkeypatch):
    monkeypatch.setattr(tables, "_die_table", lambda sides: (range(1, 4), [0.3333, 0.3333, 0.3334]))
    solution = solve_by(USUAL, rules_for("return dice.d(3)").game(), None)
    assert "0.333333333 in the game, and 0.3334 in the solver" in solution.why_not


def test_after_a_disagreement_a_plainer_plan_may_still_give_the_right_answer(misreading):
    misreading(RIGHT, WRONG, ["_rewritten"])
    solution = rules_for(f"return {RIGHT} if dice.d(3) == 1 else 0").solution(None)
    assert mean(solution.answers["result"]) == pytest.approx(float(Fraction(int(RIGHT), 3)), rel=1e-12)


def test_an_answer_that_no_plan_gets_right_is_withheld_and_the_play_is_named(misreading):
    misreading(RIGHT, WRONG)
    solution = rules_for(f"return {RIGHT} if dice.d(3) == 1 else 0").solution(None)
    assert not solution.answers
    assert solution.why_not == (
        f"The solver and the game disagreed. The game's result is {RIGHT}, and the solver's is {WRONG}.\n"
        "The play was: d3 shows 1."
    )


def test_a_deciding_trial_never_takes_its_result_from_the_solvers_copy(misreading):
    rules = rules_for(f"return dice.decide([1, 2]) * {RIGHT}")
    policy = rules.solution(None).policy
    assert rules.following(policy).trials(KEY, 0, 3)["result"].tolist() == [2 * int(RIGHT)] * 3
    misreading(RIGHT, WRONG)
    with pytest.raises(TrialDiverged, match="The solver and the game disagreed"):
        rules.following(policy).trials(KEY, 0, 3)


def test_the_digest_of_the_choices_does_not_depend_on_the_solvers_plan():
    rules = rules_for("face = dice.d(6)\nreturn face if dice.decide([True, False]) else dice.d(6)")
    usual, plain = (rules.solution(None, shortcuts).policy for shortcuts in (True, False))
    assert usual.plan != plain.plan
    assert usual.digest == plain.digest
    other = rules_for("face = dice.d(6)\nreturn face if dice.decide([True, False]) else dice.d(8)")
    assert other.solution(None).policy.digest != usual.digest

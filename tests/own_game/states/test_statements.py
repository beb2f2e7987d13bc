"""Statements that are cut into steps must do what Python does."""

import pytest

from tests.own_game.solving import game_text, merged, rules_of
from tests.own_game.states.judging import assert_solved

HELPERS = """
import contextlib

def small(dice):
    return dice.d(3)

class Bot:
    def __init__(self):
        self.act = lambda face: face
    def learn(self, dice):
        self.act = lambda face: 10 * face
        return dice.d(3)
"""
METHODS = {
    "append a card": """
deck, hand = dice.shuffle([1, 2, 3, 4]), []
for _ in range(3):
    hand.append(deck.pop())
return sum(hand)""",
    "add a helper's die": """
seen = set()
for _ in range(3):
    seen.add(small(dice))
return len(seen)""",
    "update a set": "seen = {1}\ndice.d(3)\nseen.update([small(dice), 2])\nreturn len(seen)",
    "set a default": """
tally = {0: 1, 1: 1}
dice.d(2)
tally.setdefault(2, small(dice))
return sum(tally.values())""",
    "add to a roll": """
hand = dice.roll(2, 3)
while sum(hand) < 6 and len(hand) < 4 and dice.decide(["hit", "stand"]) == "hit":
    hand.append(small(dice))
return sum(hand) if sum(hand) <= 6 else 0""",
    "a method that its argument replaces": "bot = Bot()\nreturn bot.act(bot.learn(dice))",
}
COUNTERS = {
    "set after a throw": "if dice.chance(0.25):\n    gold = 0\ngold += dice.d(6)\nreturn gold",
    "always set": "dice.d(2)\ngold = 1\ngold += dice.d(2)\nreturn gold",
    "set before any throw": "gold = 2 * gold\ngold += dice.d(2)\ngold += dice.d(2)\nreturn gold",
    "set by a loop": "for gold in range(dice.d(2) - 1):\n    pass\ngold += dice.d(2)\nreturn gold",
    "set by a walrus": "if dice.d(2) == 1 and (gold := 3):\n    pass\ngold += dice.d(2)\nreturn gold",
    "set by a pattern": "match dice.d(3):\n    case 1 as gold:\n        pass\ngold += dice.d(2)\nreturn gold",
    "set beside a function that adds": """
gold += dice.d(2)
dice.d(2)
def more(gold):
    gold += 1
    return gold
gold = more(1)
dice.d(2)
return gold""",
}
JUMPS = {
    "a return in a loop in a guarded case": """
match dice.d(2):
    case 1 if dice.chance(0.5):
        for attempt in range(3):
            if dice.d(2) == 1:
                return attempt
        return 10
    case _:
        return 20""",
    "guards that decide, break and continue": """
total = 0
for _ in range(2):
    match dice.d(3), total:
        case (1, 0) if dice.decide([True, False]):
            continue
        case (face, _) if face > dice.d(2):
            total += face
        case (2, _):
            break
    total += 10
return total""",
    "a return in two loops in a with": """
with contextlib.nullcontext():
    for first in range(2):
        for second in range(2):
            if dice.d(2) == 1:
                return 2 * first + second
    return 10""",
    "a break in the else of a loop in a with": """
total = 0
for _ in range(2):
    with contextlib.nullcontext():
        for _ in range(2):
            if dice.d(2) == 1:
                break
        else:
            break
        total += 1
    total += 10
return total""",
}


@pytest.mark.slow
@pytest.mark.parametrize("case", METHODS)
def test_a_method_acts_on_its_own_object_when_its_argument_throws(case):
    assert_solved(METHODS[case], HELPERS)


@pytest.mark.parametrize("case", COUNTERS)
def test_setting_a_counter_undoes_its_first_value(case):
    assert_solved(COUNTERS[case], signature="dice, gold=10")


def test_a_counter_that_may_never_be_set_gives_no_answer():
    body = "if dice.d(2) == 1:\n    gold = 0\ngold += dice.d(2)\ndice.d(2)\nreturn gold"
    text = game_text(body).replace("play(dice):", "play(dice) -> int:")
    assert "UnboundLocalError" in merged(rules_of(text)).why_not


@pytest.mark.parametrize("case", JUMPS)
def test_a_jump_leaves_every_statement_that_it_should(case):
    assert_solved(JUMPS[case], HELPERS)


@pytest.mark.parametrize(
    "body",
    [
        "return next(faces(dice, 2)) + dice.d(2)",
        "return all(face > 1 for face in faces(dice, 2)) + dice.d(2)",
        "return sum(faces(dice, dice.d(2))) + dice.d(2)",
        "total = dice.d(2)\nfor face in faces(dice, 2):\n    total += face\nreturn total + dice.d(2)",
    ],
)
def test_a_generator_that_is_read_at_once_is_never_kept_in_a_state(body):
    assert_solved(body, "def faces(dice, count):\n    for _ in range(count):\n        yield dice.d(3)")


def test_a_shared_variable_may_be_set_in_a_handler():
    body = """
gold = 0
def earn():
    nonlocal gold
    gold += dice.d(2)
try:
    earn()
    [1][dice.d(2) - 1]
except IndexError:
    gold = dice.decide([5, 6])
return gold"""
    assert_solved(body)


@pytest.mark.parametrize(
    "use",
    ["[faces, [1]][0][1]", "first(faces)", "sum(faces)", "max(faces)", "len([f for f in faces if f > 1])"],
)
def test_a_roll_that_is_used_once_is_rolled_once(use):
    body = f"faces = dice.roll(2, 3)\nbonus = dice.d(2)\nreturn {use} * bonus"
    assert_solved(body, "def first(items):\n    return items[0]")


def test_a_roll_under_a_second_name_is_rolled_once():
    assert_solved("faces = dice.roll(2, 3)\nsame = faces\nreturn sum(same)")

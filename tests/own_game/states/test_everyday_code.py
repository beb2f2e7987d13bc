"""Everyday Python is solved by the first plan, with no fallback."""

from pathlib import Path

import pytest

from tests.own_game.solving import chances, game_text, merged, rules_of
from tests.own_game.states.judging import assert_solved

BEFORE = """
import heapq, math, operator
from enum import Flag, IntEnum

class Status(Flag):
    WELL = 0
    POISONED = 1
    BURNING = 2

class Rank(IntEnum):
    LOW = 1
    HIGH = 3

class Mine:
    def __init__(self, dice):
        self.dice, self.gold = dice, 0
        self.events = {1: self.find, 2: self.lose}
    def find(self):
        self.gold += self.dice.d(3)
    def lose(self):
        self.gold //= 2

def go(dice):
    face = dice.d(3)
    return face if dice.decide(["keep", "again"]) == "keep" else dice.d(3)
"""

GAMES = {
    "a table of an object's own methods": """
mine = Mine(dice)
for _ in range(3):
    mine.events[dice.d(2)]()
return mine.gold""",
    "a saved method that is still the object's own": """
mine = Mine(dice)
action = mine.events[dice.d(2)]
action()
dice.d(2)
return action.__self__.gold + 10 * (action is action.__self__.events[1])""",
    "flags": """
status, harm = Status.WELL, 0
for _ in range(3):
    status ^= dice.choice([Status.POISONED, Status.BURNING])
    status &= ~dice.choice([Status.WELL, Status.BURNING])
    if Status.POISONED in status:
        harm += dice.d(2)
return harm + 10 * status.value""",
    "adding to a member of an enum": "rank = Rank.LOW\nrank += dice.d(3)\nreturn rank * dice.d(2)",
    "join": "return ''.join(dice.choice('HT') for _ in range(4)).count('HH')",
    "join before a choice": """
word = "".join(dice.choice("HT") for _ in range(2))
return word.count("H") * go(dice)""",
    "prod": "return math.prod(dice.d(face) for face in dice.roll(2, 3))",
    "nlargest": "return sum(heapq.nlargest(dice.d(2), (dice.d(3) for _ in range(3))))",
    "extend": """
hand, sides = [1], dice.d(3)
hand.extend(dice.d(sides) for _ in range(3) if sum(hand) < 4)
return hand[1] + 10 * sum(hand)""",
    "filter": """
total = 0
for face in filter(lambda face: face > total, dice.roll(3, 3)):
    total += dice.d(face)
return total""",
    "map": "total = 0\nfor face in map(dice.d, [2, 3]):\n    total += dice.d(face)\nreturn total",
    "itemgetter": "key = operator.itemgetter(1)\nreturn max([(0, dice.d(3)), (1, dice.d(3))], key=key)[0]",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_everyday_code_is_solved(name):
    assert_solved(GAMES[name], BEFORE)


@pytest.mark.thorough
def test_a_game_may_need_many_restarts():
    hands = [f"hand_{number}" for number in range(30)]
    body = "".join(
        f"{hand} = [7]\n{hand}.append(dice.d(2))\ndice.d(1)\ntotal += {hand}[1]\n" for hand in hands
    )
    solution = merged(rules_of(game_text(f"total = 0\n{body}return total")))
    assert chances(solution.answers["result"])[30] == pytest.approx(2**-30, rel=1e-9, abs=0)


def test_adding_in_place_to_a_top_level_list_is_still_refused():
    game = game_text("seen = SEEN\nseen += [dice.d(2)]\nreturn dice.d(2)", before="SEEN = []")
    assert "top level" in merged(rules_of(game)).why_not


HERO = """


class Hero:
    def __init__(self):
        self.uses = 0
    def __str__(self):
        self.uses += 1
        return "hero"
    @property
    def turn(self):
        self.uses += 1
        return self.uses
    def get(self):
        return self.turn
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("for _ in range(3):\n    dice.d(2)\n    print(hero)\nreturn hero.uses", {3: 1}),
        ("return sum(face * hero.turn for face in dice.roll(2, 2))", dict.fromkeys([3, 4, 5, 6], 0.25)),
        ("return sum(face * hero.get() for face in dice.roll(2, 2))", dict.fromkeys([3, 4, 5, 6], 0.25)),
    ],
)
def test_effects_that_another_file_hides_are_kept(body, expected):
    Path("heroes.py").write_text(HERO)
    solution = merged(rules_of(game_text(f"hero = Hero()\n{body}", before="from heroes import Hero")))
    assert chances(solution.answers["result"]) == pytest.approx(expected)

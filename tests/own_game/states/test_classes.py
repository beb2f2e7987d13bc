"""Dice and choices inside ordinary classes are cut into steps like any others."""

from pathlib import Path

import pytest

from dicesim.own_game.states.solve import USUAL, solve_by
from tests.agreement import assert_histogram_fits
from tests.own_game.solving import KEY, game_text, mean, merged, rules_of
from tests.own_game.states.judging import assert_solved

CLASSES = """
from dataclasses import InitVar, dataclass, field
from functools import cached_property, partial

def go(dice):
    face = dice.d(3)
    return face if dice.decide(["keep", "again"]) == "keep" else dice.d(3)

class Plain:
    def __init__(self, dice, bonus=0):
        self.dice, self.__hp = dice, go(dice) + bonus
        if self.__hp == 3:
            return
        self.__hp += 10
    def __heal(self, __by):
        self.__hp += __by + go(self.dice)
    def healed(self):
        self.__heal(1)
        return self.__hp
    def hp(self):
        return self.__hp

class Child(Plain):
    def __init__(self, dice):
        super().__init__(dice, bonus=dice.d(2))
        self.__hp = 100
    def healed(self):
        return super().healed() + self.__hp

@dataclass
class Record:
    dice: InitVar[object]
    name: str = "Ada"
    bag: list = field(default_factory=list)
    def __post_init__(self, dice):
        self.bag.append(go(dice))

@dataclass(slots=True)
class Slim:
    dice: object
    hp: int = field(init=False)
    def __post_init__(self):
        self.hp = go(self.dice)

class Slotted:
    __slots__ = ("first", "__second")
    def __init__(self, dice):
        self.first = go(dice)
        self.__second = go(dice)
    def total(self):
        return self.first + self.__second

class Weapon:
    def __init__(self, dice):
        self.dice, self.wear = dice, 0
    @property
    def damage(self):
        return go(self.dice)
    @damage.setter
    def damage(self, value):
        self.wear += value * self.dice.decide([1, 2])
    @cached_property
    def quality(self):
        return go(self.dice)
    @classmethod
    def worn(cls, dice):
        made = cls(dice)
        made.wear = go(dice)
        return made
    @staticmethod
    def price(dice):
        return go(dice)
    def __call__(self, bonus):
        return bonus + go(self.dice)
    def swing(self):
        return self.dice.d(3) + self.dice.chance(0.25)

class Sharp(Weapon):
    @property
    def damage(self):
        return super().damage + 1

class Loaded:
    def __init__(self, dice):
        self.real = dice
    def d(self, sides):
        return max(self.real.d(sides), self.real.d(sides))

class Shoe:
    def __init__(self, dice):
        self.cards = [1, 2, 4]
        dice.shuffle(self.cards)
"""
GAMES = {
    "__init__": "return Plain(dice).hp()",
    "private names": "return Plain(dice, bonus=1).healed()",
    "super": "return Child(dice).healed()",
    "__post_init__": "return sum(Record(dice).bag + Record(dice, bag=[5]).bag)",
    "a dataclass with slots": "return Slim(dice).hp",
    "__slots__": "return Slotted(dice).total()",
    "a property": "weapon = Weapon(dice)\nreturn weapon.damage * 10 + (2 < weapon.damage)",
    "a property through super": "return Sharp(dice).damage",
    "a setter": "weapon = Weapon(dice)\nweapon.damage = 1\nweapon.damage += dice.d(2)\nreturn weapon.wear",
    "a cached property": "weapon = Weapon(dice)\nreturn weapon.quality * 10 + weapon.quality",
    "class and static methods": "return Weapon.worn(dice).wear + Weapon.price(dice)",
    "__call__": "return Weapon(dice)(dice.d(2))",
    "a partial": "return partial(Plain, bonus=2)(dice).hp()",
    "a comprehension of objects": "return sum(each.hp() for each in [Plain(dice) for _ in range(2)])",
    "dice of the game's own making": "return Weapon(dice).swing() + Loaded(dice).d(2)",
    "a shuffle before a choice": "shoe = Shoe(dice)\nreturn dice.decide([1, 4]) == shoe.cards.pop()",
}


@pytest.mark.slow
@pytest.mark.parametrize("case", GAMES)
def test_a_class_may_throw_and_choose_anywhere(case):
    """A choice cannot be made in code that is not cut, so these would be refused if it ran whole."""
    assert_solved(GAMES[case], CLASSES)


@pytest.mark.slow
def test_an_object_with_four_random_attributes_fits_the_usual_budget():
    hero = "class Hero:\n    def __init__(self, dice):\n"
    hero += "".join(f"        self.{name} = sum(dice.roll(3, 6))\n" for name in "abcd")
    body = "hero = Hero(dice)\nreturn min(hero.a, hero.b, hero.c, hero.d) > 10"
    solution = merged(rules_of(game_text(body, before=hero)))
    assert mean(solution.answers["result"]) == pytest.approx(1 / 16, rel=1e-12)


@pytest.mark.parametrize(
    ("before", "body"),
    [
        (
            "",
            "@dataclass\nclass Hero:\n    hp: int = field(default_factory=lambda: dice.d(4))\n"
            "return Hero().hp * Hero().hp",
        ),
        (
            "@dataclass(frozen=True)\nclass Hero:\n    dice: object\n    def __post_init__(self):\n"
            "        object.__setattr__(self, 'hp', self.dice.d(3) + self.dice.d(2))",
            "first = Hero(dice)\nreturn first.hp * Hero(dice).hp",
        ),
    ],
)
def test_a_class_that_cannot_be_cut_is_still_solved(before, body):
    assert_solved(body, f"from dataclasses import dataclass, field\n{before}")


@pytest.mark.thorough
@pytest.mark.parametrize(
    "name",
    [
        "fight",
        "eights",
        "race",
        "race_rounds",
        "pig_turn",
        "reroll_low",
        "craps",
        "dungeon",
        "siege",
        "potion",
    ],
)
def test_a_game_of_classes_is_solved_as_it_plays(name):
    rules = rules_of(Path(__file__).with_name("class_games.py"), name)
    solution = solve_by(USUAL, rules.game(), None)
    assert not solution.reason
    answer, played = (
        solution.answers["result"],
        rules.following(solution.policy) if solution.policy else rules,
    )
    assert_histogram_fits(played.totals(KEY, 0, 20_000)["result"], answer.values, answer.probabilities)

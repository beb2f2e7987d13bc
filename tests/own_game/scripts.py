"""Scripts whose `game` is passed to dicesim as a function. Each has its mean, worked out by hand."""

# fmt: off

import runpy
import textwrap
from pathlib import Path

HEAD = """\
import abc, collections, dataclasses, enum, fractions, functools, math, typing
from typing import NamedTuple
import dicesim
from dicesim import Dice, model
"""


def game_of(script):
    Path("script.py").write_text(HEAD + textwrap.dedent(script))
    return runpy.run_path("script.py", run_name="__main__")["game"]


MEANS = {}


def case(name, mean, script):
    MEANS[name] = mean, script


case("two closures of one factory", 13, """
    def die(sides):
        def throw(dice):
            return dice.d(sides)
        return throw
    d4, d20 = die(4), die(20)
    @model
    def game(dice) -> int:
        return d4(dice) + d20(dice)
""")
case("closures that hide a global, a builtin and an argument", 110.5, """
    sides = 100
    def die(sides, max):
        def sum(dice):
            plus = lambda sides: sides + max
            return plus(dice.d(sides))
        return sum
    d4 = die(4, 3)
    @model
    def game(dice) -> int:
        return d4(dice) + sides + max(1, 2) + sum([1, 2])
""")
case("lambdas on one line, with defaults from a loop", 19.5, """
    RULES = {"twice": lambda x: 2 * x, "less": lambda x: x - 1}
    DICE = [lambda dice, s=s: dice.d(s) for s in (2, 4)]
    adder = lambda a: lambda b: a + b
    add_ten = adder(10)
    @model
    def game(dice) -> int:
        return RULES["twice"](DICE[0](dice)) + RULES["less"](DICE[1](dice)) + add_ten(adder(2)(3))
""")
case("cells that two closures share", 23.5, """
    def purse():
        total = 0
        def empty():
            nonlocal total
            total = 0
        def add(coins):
            nonlocal total
            total += coins
            return total
        return empty, add
    (empty_a, add_a), (empty_b, add_b) = purse(), purse()
    @model
    def game(dice) -> int:
        empty_a(), empty_b()
        add_a(dice.d(6)), add_b(10)
        return add_a(0) + 2 * add_b(0)
""")
case("a default whose name was bound again", 103.5, """
    BASE = 100
    @model
    def game(dice, bonus=BASE) -> int:
        return dice.d(6) + bonus
    BASE = 5
""")
case("decorators, with and without wraps, and by hand", 37, """
    def plus(bonus):
        def decorate(inner):
            def wrapper(*args):
                return inner(*args) + bonus
            return wrapper
        return decorate
    def doubled(inner):
        @functools.wraps(inner)
        def wrapper(*args):
            return 2 * inner(*args)
        return wrapper
    @plus(1)
    @plus(10)
    def low(dice):
        return dice.d(2)
    @doubled
    def high(dice):
        return dice.d(2)
    higher = doubled(high)
    def square(face):
        return face * face
    square = functools.lru_cache(square)
    @model
    @doubled
    def game(dice) -> float:
        return (low(dice) + high(dice) + higher(dice) + square(dice.d(2)) + 13) / 2
""")
case("partials and a bound method", 14, """
    def throw(sides, dice, bonus=0):
        return dice.d(sides) + bonus
    class Cup:
        def shake(self, dice):
            return dice.d(3)
    d4, d8, shake = functools.partial(throw, 4), functools.partial(throw, 8, bonus=5), Cup().shake
    @model
    def game(dice) -> int:
        return d4(dice) + d8(dice) + shake(dice)
""")
case("a game that a factory made, from a lambda", 4.5, """
    def make(sides):
        return model(lambda dice: dice.d(sides))
    game = make(8)
""")
case("a named tuple's method and field types", 7.5, """
    class Weapon(NamedTuple):
        name: str
        sides: int
        def hit(self, dice):
            return dice.d(self.sides)
    AXE = Weapon("axe", 12)
    @model
    def game(dice) -> int:
        return AXE.hit(dice) + (typing.get_type_hints(Weapon)["name"] is str)
""")
case("ordinary classes, with inheritance, properties and changed instances", 21.5, """
    class Unit(abc.ABC):
        _BASE = 2
        def __init__(self, sides):
            self.__sides = sides
        @property
        def sides(self):
            return self.__sides
        @sides.setter
        def sides(self, value):
            self.__sides = value
        @abc.abstractmethod
        def hit(self, dice):
            return dice.d(self.sides) + self._BASE
    class Knight(Unit):
        bonus = 1
        def hit(self, dice):
            return super().hit(dice) + self.bonus + self.luck() + (self is HERO)
        @staticmethod
        def luck():
            return 3
        @classmethod
        def new(cls) -> "Knight":
            return cls(2)
    HERO = Knight.new()
    HERO.sides, Knight.bonus = 10, 10
    TEAM = [HERO]
    @model
    def game(dice) -> int:
        return TEAM[0].hit(dice)
""")
case("objects in a long ring, and slots", 3.5, """
    class Square:
        __slots__ = ("number", "next")
    BOARD = [Square() for _ in range(300)]
    for number, square in enumerate(BOARD):
        square.number, square.next = number, BOARD[(number + 1) % 300]
    LAST = BOARD[-1]
    @model
    def game(dice) -> int:
        square = LAST.next
        for _ in range(dice.d(6)):
            square = square.next
        return square.number
""")
case("a dataclass that changes its fields, and one instance in two places", 13.5, """
    @dataclasses.dataclass
    class Unit:
        health: int
        def __post_init__(self):
            self.health *= 2
    @dataclasses.dataclass(frozen=True)
    class Item:
        weight: int
    HERO, KEY = Unit(5), Item(1)
    BAG = [KEY, Item(1)]
    @model
    def game(dice) -> int:
        return HERO.health + dice.d(5) + (dice.choice(BAG) is KEY)
""")
case("a class that was defined again, beside an instance of the old one", 3, """
    class Die:
        def throw(self, dice):
            return 1
    OLD = Die()
    class Die:
        def throw(self, dice):
            return dice.d(3)
    @model
    def game(dice) -> int:
        return OLD.throw(dice) + Die().throw(dice)
""")
case("a generic class and a new type", 4.5, """
    T, Gold = typing.TypeVar("T"), typing.NewType("Gold", int)
    class Box(typing.Generic[T]):
        def __init__(self, item: T):
            self.item = item
    @model
    def game(dice) -> int:
        return Box[int](Gold(dice.d(8))).item
""")
case("values of the standard library", 9, """
    BAG = collections.Counter("aab")
    MISSING = collections.defaultdict(lambda: 4, a=1)
    HALF, WIDE, LIMIT = fractions.Fraction(1, 2), frozenset({1, 2}), [math.inf]
    @model
    def game(dice) -> float:
        return float(BAG["a"] + MISSING.default_factory() + 2 * HALF + (dice.d(4) in WIDE) + min(1.5, *LIMIT))
""")
case("a cache that playing has filled", 7, """
    SEEN, calls = {}, 0
    def double(face):
        global calls
        calls += 1
        if face not in SEEN:
            SEEN[face] = 2 * face
        return SEEN[face]
    double(1)
    @model
    def game(dice) -> int:
        return double(dice.d(6))
""")

KEPT_KEYS = {
    "imports": """
        @model
        def game(dice: Dice) -> int:
            return dice.d(6)
    """,
    "one closure, a lambda and a cache": """
        def die(sides):
            def throw(dice):  # A comment is part of the text.
                return dice.d(sides)
            return throw
        d4, BASE = die(4), 3
        half = lambda x: x // 2
        @functools.lru_cache(maxsize=None)
        def square(face):
            return face * face
        @dicesim.model
        def game(dice, bonus=BASE, more=BASE + 1):
            return half(square(d4(dice))) + bonus + more
    """,
    "records": """
        class Suit(enum.Enum):
            RED = 1
            BLACK = 2
            def worth(self):
                return self.value
        class Card(NamedTuple):
            name: str
            suit: Suit
            def unused(self):
                return 0
        @dataclasses.dataclass
        class Unit:
            health: int = 3
            items: list = dataclasses.field(default_factory=lambda: [1, 2])
            LIMIT = 9
            def __post_init__(self):
                self.full = self.health
            @property
            def is_alive(self):
                return self.health > 0
        class Result(NamedTuple):
            won: bool
            share: float
        DECK, HERO = [Card("a", Suit.RED), Card("b", Suit.BLACK)], Unit(4)
        @model
        def game(dice) -> Result:
            return Result(HERO.is_alive, dice.choice(DECK).suit.worth() / HERO.full)
    """,
    "constants, files and a decorator": """
        import numpy as np
        from os import listdir
        from pathlib import Path
        TABLE, NAMES, HERE, SPAN = np.arange(6), {"b", "a"}, Path(__file__).resolve().parent, range(3)
        NESTED = {"a": (1, [2.5, None]), "b": {3, 4}}
        def doubled(inner):
            @functools.wraps(inner)
            def wrapper(dice):
                return 2 * inner(dice)
            return wrapper
        @doubled
        def throw(dice):
            return int(TABLE[dice.d(6) - 1])
        @model
        def game(dice) -> int:
            return throw(dice) + len(NAMES) + len(NESTED) + len(SPAN) + bool(HERE.name) + callable(listdir)
    """,
}

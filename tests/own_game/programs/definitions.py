"""What a generated program may call or use. It is given only the parts that it names."""

_TOP_LEVEL = """
from collections import Counter

from collections import defaultdict

from collections import deque

from dataclasses import dataclass

from dataclasses import field

from typing import NamedTuple

class Result(NamedTuple):
    first: int
    second: int

def checksum(items):
    return sum((place + 2) * (item + 1) for place, item in enumerate(items))

def small(dice):
    return dice.d(2)

def hit(dice, bonus=1, *, times=1):
    if dice.d(2) == 1:
        bonus = 0
    bonus += 1
    return bonus * times

def stash(dice, items):
    items.append(dice.d(2))
    return len(items)

def note(items, item):
    items.append(item)
    return item

def explode(dice, depth=2):
    face = dice.d(2)
    if face == 2 and depth > 1:
        return face + explode(dice, depth - 1)
    return face

def faces(dice, count):
    for _ in range(count):
        yield dice.d(2)

def running(items):
    so_far = 0
    for item in items:
        so_far += item
        yield so_far

def make_meter(level):
    def meter(step=1):
        nonlocal level
        level += step
        return level
    return meter

def twice(action):
    return action() + 2 * action()

class Bust(Exception):
    pass

def risk(dice, stake):
    if dice.d(2) == 1:
        raise Bust
    return stake

def pick(dice, options, lowest=False):
    return dice.decide(list(options), lowest=lowest)

def reroll(dice):
    face = dice.d(3)
    if dice.decide(["keep", "again"]) == "keep":
        return face
    return dice.d(2)

@dataclass
class Hero:
    health: int = 2
    items: list = field(default_factory=list)
    def hurt(self, damage=1):
        self.health -= damage
        return self.health
    @property
    def load(self):
        return self.health + sum(self.items)

@dataclass
class Monster:
    dice: object
    bonus: int = 0
    power: int = field(init=False)
    def __post_init__(self):
        self.power = self.dice.d(2) + self.bonus
    @property
    def bite(self):
        return self.power + self.dice.d(2)

class Runner:
    stride = 1
    def __init__(self, dice, square=0):
        self.dice, self.square = dice, square
    def run(self, extra=0):
        self.square += self.dice.d(2) * self.stride + extra
        return self.square

class Pilot(Runner):
    def steer(self):
        self.square += self.dice.decide([-1, 1]) * self.dice.d(2)
        return self.square

class Sprinter(Runner):
    stride = 2
    def __init__(self, dice):
        super().__init__(dice, dice.d(2))
    def run(self, extra=0):
        return super().run(extra=extra) - 1

class Purse:
    def __init__(self, coins=1):
        self.__coins = coins
    @property
    def coins(self):
        return self.__coins
    @coins.setter
    def coins(self, coins):
        self.__coins = max(coins, 0)
    def __toss(self, dice):
        return dice.d(2) - 1
    def gamble(self, dice):
        self.__coins += self.__toss(dice)
        return self.__coins
    def __iadd__(self, coins):
        self.__coins += coins
        return self
    def __add__(self, coins):
        return Purse(self.__coins + coins)
    def __bool__(self):
        return self.__coins > 1
    def __lt__(self, other):
        return self.__coins < other.__coins

class Track:
    def __init__(self, dice):
        self.dice, self.cells = dice, [0, 1]
    def __len__(self):
        return len(self.cells)
    def __getitem__(self, place):
        return self.cells[place % 2]
    def __setitem__(self, place, value):
        self.cells[place % 2] = value
    def __iter__(self):
        return iter(self.cells)
    def __contains__(self, value):
        return value in self.cells
    def __call__(self, bonus):
        return self.dice.d(2) + bonus
    def __enter__(self):
        self.cells[0] += 1
        return self
    def __exit__(self, *error):
        self.cells.reverse()

class Shoe:
    def __init__(self, dice):
        self.cards = [1, 2, 4]
        dice.shuffle(self.cards)
    def deal(self):
        return self.cards.pop() if self.cards else 0
"""
TOP_LEVEL = _TOP_LEVEL.strip().split("\n\n")
"""A part may name only those above it."""

VARIABLES = {
    "a": ["a = 1", "a = 1", "a = dice.d(2)"],
    "b": ["b = 0", "b = 2"],
    "total": ["total = 0"],
    "gold": ["gold = 3"],
    "rounds": ["rounds = 0"],
    "xs": ["xs = [2]", "xs = [1, 0, 2]", "xs = dice.roll(2, 2)", "xs = [dice.d(2), 1]"],
    "ys": ["ys = xs", "ys = xs", "ys = [1, 3]"],
    "grid": ["grid = [[0, 1], [2, 0]]", "grid = [[0, 1]] * 2", "grid = [xs, [1]]"],
    "hand": ["hand = []", "hand = []", "hand = dice.roll(2, 2)"],
    "throw": ["throw = dice.roll(2, 3)", "throw = dice.roll(3, 2)", "throw = dice.roll(2, 2)"],
    "same": ["same = throw"],
    "kept": ["kept = []"],
    "seen": ["seen = set()", "seen = {1}"],
    "tally": ["tally = {}", "tally = {0: 0, 1: 0}", "tally = dict.fromkeys(range(2), 1)"],
    "changes": ["changes = []", "changes = [(1, dice.d(2)), (1, dice.d(2))]"],
    "counts": ["counts = defaultdict(int)", "counts = defaultdict(int)", "counts = defaultdict(lambda: 1)"],
    "groups": ["groups = defaultdict(list)"],
    "bins": ["bins = Counter()", "bins = Counter(dice.roll(2, 2))"],
    "queue": ["queue = deque([1, 2])", "queue = deque([0], maxlen=2)", "queue = deque(dice.roll(2, 2))"],
    "deck": ["deck = dice.shuffle([1, 2, 4])", "deck = [0, 1, 1, 3]\ndice.shuffle(deck)"],
    "bag": ["bag = [0, 1, 1]"],
    "shoe": ["shoe = Shoe(dice)"],
    "hero": ["hero = Hero()", "hero = Hero(dice.d(2), items=xs)"],
    "monster": ["monster = Monster(dice)", "monster = Monster(dice, bonus=1)"],
    "runner": ["runner = Runner(dice)", "runner = Sprinter(dice)"],
    "pilot": ["pilot = Pilot(dice)"],
    "purse": ["purse = Purse()", "purse = Purse(dice.d(2))"],
    "track": ["track = Track(dice)"],
    "push": ["push = xs.append"],
    "mark": ["mark = seen.add"],
    "wound": ["wound = hero.hurt"],
    "die": ["die = dice.d"],
    "meter": ["meter = make_meter(0)", "meter = make_meter(a)"],
    "late": ["late = lambda: a + len(xs)", "late = lambda a=a: a", "late = lambda: dice.d(2) + b"],
    "bump": ["def bump(step=1):\n    nonlocal total\n    total += step\n    return step"],
    "log": ["def log(item, items=[]):\n    items.append(item)\n    return sum(items)"],
    "stream": ["stream = faces(dice, 2)", "stream = iter([2, 0, 1])", "stream = running(xs[:])"],
}
"""The ways to set up each variable. A variable may name only those above it."""

"""Plays a program once for every way that its dice and choices can go. It shares nothing with the solver."""

import ast
import re
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

from dicesim.own_game.dice.base import Dice

_MOST_LOOPS = 2_000
_SHUFFLED_IN_PLACE = re.compile(r"^( +)dice\.shuffle\(([\w.]+)\)$", re.MULTILINE)


class TooManyPaths(Exception):
    pass


class Raises(Exception):
    """The program is not valid Python, or some play of it fails."""


class Truth(NamedTuple):
    rows: dict[tuple[int, ...], Fraction]
    """The chance of each result."""
    is_unique: bool = True
    """False if equally good choices lead to different chances."""

    @property
    def mean(self):
        return sum(row[0] * chance for row, chance in self.rows.items())

    def chances(self, column):
        found = defaultdict(Fraction)
        for row, chance in self.rows.items():
            found[row[column]] += chance
        return {value: float(chance) for value, chance in found.items()}


class _Bag(list):
    """A shuffled list whose order the chooser cannot see is worth what a bag is."""

    def pop(self, _place=-1):
        return super().pop(self.dice.d(len(self)) - 1)


class _ScriptedDice(Dice):
    """Follows a script, then takes the first way at each fork, and notes every fork."""

    def __init__(self, script, hides_order):
        self.script, self.forks, self._hides_order = script, [], hides_order

    def _next(self, ways, how):
        self.forks.append((ways, how))
        if len(self.script) < len(self.forks):
            self.script.append(0)
        return self.script[len(self.forks) - 1]

    def d(self, sides):
        return self._next(sides, None) + 1

    def chance(self, probability):
        return bool(self._next(2, [1 - Fraction(probability), Fraction(probability)]))

    def decide(self, options, lowest=False):
        return options[self._next(len(options), min if lowest else max)]

    def shuffle(self, items):
        if not self._hides_order:
            return super().shuffle(items)
        bag = _Bag(items)
        bag.dice = self
        return bag


def brute_force(text, most_paths=1_500):
    """Each choice is the best for its whole history, which no strategy can beat."""
    decides = ".decide(" in text
    if decides:
        text = _SHUFFLED_IN_PLACE.sub(r"\1\2 = dice.shuffle(\2)", text)
    try:
        plays = _plays(text, decides, most_paths)
    except TooManyPaths:
        raise
    except Exception as error:
        raise Raises(repr(error)) from error
    return _truth(plays, 0)


def _plays(text, decides, most_paths):
    """Returns the picks, the forks and the result of every play."""
    loops = 0

    def count_loop():
        nonlocal loops
        loops += 1
        if loops > _MOST_LOOPS:
            raise TooManyPaths

    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.While | ast.For):
            node.body.insert(0, ast.parse("count_loop()").body[0])
    names = {"__name__": "generated", "print": lambda *_, **__: None, "count_loop": count_loop}
    exec(compile(tree, "<generated>", "exec"), names)  # noqa: S102
    plays, script = [], []
    while len(plays) < most_paths:
        loops, dice = 0, _ScriptedDice(script, decides)
        result = names["play"](dice)
        if isinstance(result, tuple) != ("-> Result" in text):
            raise TypeError("The result is not of the declared type.")
        row = tuple(map(int, result if isinstance(result, tuple) else [result]))
        plays.append((tuple(script), dice.forks, row))
        while script and script[-1] + 1 == dice.forks[len(script) - 1][0]:
            script.pop()
        if not script:
            return plays
        script[-1] += 1
    raise TooManyPaths


def _truth(plays, depth):
    """Of plays that are the same up to this fork."""
    _, forks, row = plays[0]
    if depth == len(forks):
        return Truth({row: Fraction(1)})
    ways, how = forks[depth]
    groups = [[] for _ in range(ways)]
    for play in plays:
        groups[play[0][depth]].append(play)
    later = [_truth(group, depth + 1) for group in groups]
    if how in (min, max):
        best = how(later, key=lambda truth: truth.mean)
        tied = [truth for truth in later if truth.mean == best.mean]
        return Truth(best.rows, all(truth.is_unique and truth.rows == best.rows for truth in tied))
    rows = defaultdict(Fraction)
    for chance, truth in zip(how or [Fraction(1, ways)] * ways, later, strict=True):
        for row, share in truth.rows.items():
            rows[row] += chance * share
    return Truth(dict(rows), all(truth.is_unique for truth in later))

"""Small random games, and a brute force that shares nothing with the solver."""

from collections import defaultdict
from fractions import Fraction

from hypothesis import strategies as st

from dicesim.own_game.dice import Dice

START = """
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple
import dicesim

class Result(NamedTuple):
    first: int
    second: int

@dataclass
class Hero:
    health: int
    items: list

def hit(dice, bonus):
    return dice.d(2) + bonus if dice.d(2) == 1 else 0

def stash(dice, items):
    items.append(dice.d(2))
    return len(items)

@dicesim.model
def play(dice) -> Result:
    a, b, total = 1, 0, 0
    xs, seen, tally, deck = [2], set(), {}, [0, 1, 1, 2]
    ys, hero = xs, Hero(2, [])
"""
_VALUES = """a; b; 1; 2; True; len(xs); xs[0]; ys[-1]; sum(xs); max(ys); len(seen); hero.health
len(hero.items)
tally.get(1, 0); sum(tally.values()); next(iter(tally), 0); sorted(xs)[0]; xs.count(1); (a in seen)
(xs is ys); isinstance(a, bool); len(deck); max(Counter(xs).values()); sum(x * i for i, x in enumerate(xs))"""
_THROWS = """dice.d(2); dice.d(3); dice.choice([0, 0, 2]); dice.chance(0.25); hit(dice, a); stash(dice, xs)
stash(dice, hero.items); sum(dice.roll(2, 2)); max(dice.roll(2, 3)); dice.roll(2, 2)[1]; dice.choice(xs)
dice.choice([1, 2], [1, 3]); sum(dice.d(2) for _ in range(2)); any(dice.d(2) == 1 for _ in range(2))
len(set(dice.roll(2, 3))); sorted(dice.roll(2, 3))[0]; dice.roll(2, 2).count(1); (TAKE if deck else 0)"""
_SEEING = "; (deck[0] if deck else 0); sum(deck[:2]); (1 in deck[:1]); dice.shuffle(xs)[0]"
_STATEMENTS = """a = E; b = E; a, b = b, E; a += E; total += E; total -= E; xs.append(E); ys = list(xs)
ys = xs
xs = [E, E]; xs[0] = E; ys[-1] += E; seen.add(E); tally[E] = E; hero.health -= E; hero.items = xs; xs.sort()
xs.reverse(); xs = [x + E for x in xs[:2]]; xs = dice.roll(2, 2); xs += [E]; deck.append(1)"""
_BLOCKS = [
    "if C:\nB",
    "if C:\nB\nelse:\nB",
    "for i in range(2):\nB",
    "for b in xs[:2]:\nB",
    "for i in range(2):\n    if C:\n        break\nB",
    "for i in range(2):\n    if C:\n        continue\nB",
    "if C:\n    return Result(E, total)",
]
_ENDINGS = ["total, a", "total + a, b", "E, E", "total * total, len(xs)", "E - total, E", "total > 1, total"]


def _split(text):
    return [part.strip() for part in text.replace("\n", ";").split(";")]


@st.composite
def programs(draw, deciding=False):
    """With `deciding`, TAKE is left for the caller to fill in with a way of taking a card."""
    throws = _split(_THROWS + _SEEING * (not deciding))
    choices = [
        "dice.decide([0, 1, 2])",
        "dice.decide([a, 1], lowest=True)",
        "dice.decide(sorted(xs))",
    ] * deciding

    def one_of(items):
        return draw(st.sampled_from(items))

    def value():
        kinds = [_split(_VALUES), _split(_VALUES), throws, throws, *[choices] * deciding]
        form = one_of(["X", "X", "X", "X + X", "X - X", "(X and X)", "(X or X)", "(X if X > 1 else X)"])
        return _filled(form, X=lambda: one_of(one_of(kinds)))

    def block(depth):
        lines = []
        for _ in range(draw(st.integers(1, 2) if depth else st.integers(2, 4))):
            form = one_of(one_of([_split(_STATEMENTS), _split(_STATEMENTS), *[_BLOCKS] * (depth < 2)]))
            text = _filled(
                form, E=value, C=lambda: f"{value()} > {one_of('012')}", B=lambda: block(depth + 1)
            )
            lines += [f"    {line}" for line in text.splitlines()]
        return "\n".join(lines)

    if deciding:
        start = f"    SHUFFLE\n    a = {one_of(choices)}\n"
    else:
        start = one_of(["", "    dice.shuffle(deck)\n"])
    text = f"{START}{start}{block(0)}\n    return Result({_filled(one_of(_ENDINGS), E=value)})\n"
    return (
        text if deciding else text.replace("TAKE", one_of(["deck.pop()", "deck.pop(0)", "dice.draw(deck)"]))
    )


def _filled(form, **makers):
    parts = []
    for at, letter in enumerate(form):
        is_alone = not (form[at - 1 : at] + form[at + 1 : at + 2]).strip(" \n()[]=,+-:")
        parts.append(makers[letter]() if letter in makers and is_alone else letter)
    return "".join(parts)


class TooManyPaths(Exception):
    pass


class _Fork(BaseException):
    pass


class _ScriptedDice(Dice):
    def __init__(self, script):
        self._script = iter(script)

    def _next(self, how):
        if (pick := next(self._script, None)) is None:
            raise _Fork(how)
        return pick

    def d(self, sides):
        return self._next([Fraction(1, sides)] * sides) + 1

    def chance(self, probability):
        return bool(self._next([1 - Fraction(probability), Fraction(probability)]))

    def decide(self, options, lowest=False):
        return options[self._next((len(options), min if lowest else max))]


def brute_force(play, most_paths=3_000):
    """The chance of each result. Each choice is the best for its whole history, as no strategy can beat."""
    left = most_paths

    def results(script):
        nonlocal left
        if (left := left - 1) < 0:
            raise TooManyPaths
        try:
            result = play(_ScriptedDice(script))
        except _Fork as fork:
            [how] = fork.args
        else:
            return {tuple(map(int, result if isinstance(result, tuple) else [result])): Fraction(1)}
        if isinstance(how, tuple):
            options = [results([*script, pick]) for pick in range(how[0])]
            return how[1](options, key=lambda found: sum(row[0] * chance for row, chance in found.items()))
        found = defaultdict(Fraction)
        for pick, chance in enumerate(how):
            for row, later in results([*script, pick]).items() if chance else ():
                found[row] += chance * later
        return found

    return results([])

"""The dice that the solver hands a game. They fall in each way in turn, or as real dice do."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, combinations_with_replacement, groupby, islice
from types import FrameType
from typing import Any

import numpy as np

from dicesim.notation.solver.solve import solve
from dicesim.own_game.dice import Dice, checked_chance, checked_count, checked_sides, checked_weights
from dicesim.own_game.states.attempt import (
    LOOP,
    ROLLS,
    OverBudget,
    Restart,
    Signal,
    Site,
    Unsolvable,
    current,
)
from dicesim.own_game.states.values.helpers import own
from dicesim.own_game.states.values.unordered import UnorderedList
from dicesim.own_game.states.values.unread import Pile, UnreadList
from dicesim.own_game.totals import roll_of

Table = tuple[Sequence[Any], Sequence[float]]
"""Outcomes, and their chances. These add up to less than 1 where very rare ones are left out."""
DRAWS = "draws"
_MOST_OUTCOMES = 2_000_000
_RAREST_PATH = 1e-30
_HARMLESS_MAGNITUDE = 2**20


class TooRare(Signal):
    """A step has thrown so many dice that this way through it is left out."""


@lru_cache(maxsize=256, typed=True)
def die_table(sides: int) -> Table:
    sides = checked_sides(sides)
    return range(1, sides + 1), [1 / sides] * sides


@lru_cache(maxsize=256, typed=True)
def chance_table(probability: float) -> Table:
    chance = checked_chance(probability)
    return ((bool(chance),), [1.0]) if chance in (0, 1) else ((False, True), [1 - chance, chance])


@lru_cache(maxsize=1024)
def total_table(text: str) -> Table:
    roll = roll_of(text)
    # Far enough that no 64-bit result could move a spread, unless following it so far might overflow.
    found = solve(roll.tree, 1e-56 if roll.bounds.magnitude < _HARMLESS_MAGNITUDE else 1e-33) or solve(
        roll.tree
    )
    if found is None:
        raise Unsolvable(f"The roll {text[:60]} is too large to work out exactly. Use fewer dice.")
    left_out = [found.truncated] * bool(found.truncated)
    return [*found.values.tolist(), *[TooRare] * len(left_out)], [*found.probabilities.tolist(), *left_out]


@lru_cache(maxsize=256, typed=True)
def sum_table(count: int, sides: int) -> Table:
    return total_table(f"{count}d{checked_sides(sides)}") if checked_count(count) else ((0,), [1.0])


@lru_cache(maxsize=64, typed=True)
def sorted_table(count: int, sides: int) -> Table:
    """Its outcomes are tuples."""
    if not checked_count(count):
        return [()], [1.0]
    if math.comb(count + checked_sides(sides) - 1, count) * (1 + count // 10) > _MOST_OUTCOMES:
        raise OverBudget
    rolls = list(combinations_with_replacement(range(1, sides + 1), count))
    orders, paths = math.factorial(count), sides**count
    return rolls, [orders // math.prod(map(math.factorial, Counter(roll).values())) / paths for roll in rolls]


@lru_cache(maxsize=4096)
def _hand_table(counts: tuple[int, ...], size: int) -> Table:
    hands: list[tuple[tuple[int, ...], int, int]] = [((), size, 1)]
    for count, left in zip(counts, [sum(counts) - so_far for so_far in accumulate(counts)], strict=True):
        hands = [
            ((*hand, taken), wanted - taken, ways * math.comb(count, taken))
            for hand, wanted, ways in hands
            for taken in range(max(0, wanted - left), min(count, wanted) + 1)
        ]
        if len(hands) * len(counts) > 10 * _MOST_OUTCOMES:
            raise OverBudget
    every = math.comb(sum(counts), size)
    return [hand for hand, _, _ in hands], [ways / every for _, _, ways in hands]


class LazyDice(Dice):
    """What the solver's dice and those of a trial that follows its choices have in common."""

    def __init__(self) -> None:
        self.called: Any = None
        """What the machine is calling at a cut, while it does."""

    def pick_by_count(self, counts: Sequence[int]) -> int:
        raise NotImplementedError

    def pick_item(self, items: Sequence[Any], counts: Sequence[int]) -> int:
        return self.pick_by_count(counts)

    def hand(self, counts: Sequence[int], size: int) -> Sequence[int]:
        raise NotImplementedError

    def sorted_roll(self, count: int, sides: int) -> list[int]:
        raise NotImplementedError

    def plain_roll(self, count: int, sides: int) -> list[int]:
        return [self.d(sides) for _ in range(count)]

    def note_loop(self) -> None:
        """A loop is about to read a shuffled list."""

    def is_at_a_cut(self) -> bool:
        """Whether the caller's list can be replaced by a stand-in, under all its names, once it returns."""
        return self.called is not None and self.called.__code__ is sys._getframe(1).f_code

    def roll(self, count: int, sides: int) -> Any:
        if checked_count(count) < 2 or not current.plan.allows(ROLLS):
            return self.plain_roll(count, sides)
        if current.plan.decides:  # A chooser sees the dice, so they cannot wait until they are read.
            return UnorderedList(self.sorted_roll(count, sides), ROLLS)
        return UnreadList.of(Pile([], [], checked_sides(sides)), count)

    def shuffle(self, items: Any) -> Any:
        kind = type(items)
        is_in_place = isinstance(items, list | np.ndarray)
        if isinstance(items, set | frozenset) or len(items := own(items) if is_in_place else list(items)) < 2:
            return super().shuffle(items)
        if kind is UnreadList:
            items.entries = UnreadList.of(Pile.of(items.contents()), len(items)).entries
            return items
        if is_in_place and not (kind in (list, UnorderedList) and self.is_at_a_cut()):
            if current.plan.decides:
                raise Unsolvable(
                    "It shuffles where the order cannot be kept from a choice. Shuffle a plain list."
                )
            return super().shuffle(items)
        deck = UnreadList.of(Pile.of(items.held if kind is UnorderedList else items), len(items))
        if is_in_place:
            current.replaced[id(items)] = deck
        return deck

    def draw(self, bag: Any) -> Any:
        kind = type(bag)
        may_forget = kind is list and current.plan.allows(DRAWS) and self.is_at_a_cut()
        if not (kind is UnorderedList and bag.shortcut) and not may_forget:
            if kind is not list or not bag:
                return super().draw(own(bag))
            runs = [len(list(run)) for _, run in groupby(own(bag), _identity)]
            starts = [0, *accumulate(runs[:-1])]
            return bag.pop(starts[self.pick_item([bag[at] for at in starts], runs)])
        items = bag.held if kind is UnorderedList else own(bag)
        if not items or current.constants.codes_of(items) is None:
            return super().draw(bag)
        if kind is list:
            current.replaced[id(bag)] = UnorderedList(bag, DRAWS)
        item = Pile.of(items).take_one()
        return items.pop(list(map(_identity, items)).index(_identity(item)))


def faces_in_any_order(faces: Any) -> Any:
    if type(faces) is UnreadList:
        return faces.contents()
    return faces.held if type(faces) is UnorderedList else faces


def _identity(item: Any) -> Any:
    code = current.constants.code_of(item)
    return (id(item),) if code is None else code


class BranchingDice(LazyDice):
    """Falls as `path` says, and in the first way from there on."""

    def __init__(self, is_own_frame: Callable[[FrameType], bool]) -> None:
        super().__init__()
        self.path: list[int] = []
        self.tables: list[Sequence[float]] = []
        self.at, self.probability = 0, 1.0
        self.sites: set[Site] = set()
        """Where it has been thrown from, inside a step."""
        self.looks = 0
        """How many more times to note that."""
        self.pick_at_random: Callable[[Sequence[float]], int] | None = None
        self.has_been_asked = False
        """For a choice, where it could make none."""
        self._is_own_frame = is_own_frame

    def begin(self) -> None:
        self.path.clear()
        self.tables.clear()
        self.at, self.probability = 0, 1.0

    def advance(self) -> bool:
        """To the next path, as an odometer turns. False after the last."""
        path, tables = self.path, self.tables
        while path and path[-1] + 1 == len(tables[-1]):
            del path[-1], tables[-1]
        self.at, self.probability = 0, 1.0
        if path:
            path[-1] += 1
        return bool(path)

    def pick(self, chances: Sequence[float]) -> int:
        if len(chances) == 1:
            return 0
        at = self.at
        if at == len(self.path):
            if self.probability < _RAREST_PATH:
                raise TooRare
            if self.looks > 0:
                self.note_sites()
            self.path.append(self.pick_at_random(chances) if self.pick_at_random else 0)
            self.tables.append(chances)
        self.at += 1
        self.probability *= chances[self.path[at]]
        return self.path[at]

    def thrown(self, table: Table) -> Any:
        if (outcome := table[0][self.pick(table[1])]) is TooRare:
            raise TooRare
        return outcome

    def note_sites(self) -> None:
        self.looks -= 1
        for frame in self._own_frames():
            _, line, _, column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
            self.sites.add((frame.f_globals.get("_ds_label", ""), line or 0, column or 0))

    def note_loop(self) -> None:
        if self.looks > 0 or current.plan.decides:
            frame = next(self._own_frames(), None)
            self.sites.update([(frame.f_globals.get("_ds_label", ""), frame.f_lineno, LOOP)] if frame else [])
            if current.plan.decides and (
                frame is None or frame.f_code.co_name != "_ds_step" or not _is_next(frame)
            ):
                self._restart_at_new_sites()
                raise Unsolvable(
                    "It reads through a shuffled list all at once, so a choice would see the order. "
                    "Take cards with pop(), an index or a for loop."
                )

    def _own_frames(self) -> Iterator[FrameType]:
        frame: FrameType | None = sys._getframe(1)
        while frame:
            if self._is_own_frame(frame):
                yield frame
            frame = frame.f_back

    def _restart_at_new_sites(self) -> None:
        self.note_sites()
        if not self.sites <= current.plan.sites:
            raise Restart(replace(current.plan, sites=current.plan.sites | self.sites))

    def is_at_a_cut(self) -> bool:
        if self.called is not None and self.called.__code__ is sys._getframe(1).f_code:
            return True
        self._restart_at_new_sites()
        return False

    def d(self, sides: int) -> int:
        return self.pick(die_table(sides)[1]) + 1

    def chance(self, probability: float) -> bool:
        return self.thrown(chance_table(probability))

    def total(self, roll: str) -> int:
        return self.thrown(total_table(roll))

    def sorted_roll(self, count: int, sides: int) -> list[int]:
        return list(self.thrown(sorted_table(count, sides)))

    def hand(self, counts: Sequence[int], size: int) -> Sequence[int]:
        return self.thrown(_hand_table(tuple(counts), size))

    def pick_by_count(self, counts: Sequence[float]) -> int:
        kinds, every = [kind for kind, count in enumerate(counts) if count], sum(counts)
        return kinds[self.pick([counts[kind] / every for kind in kinds])]

    def choice(self, faces: Sequence[Any], weights: Sequence[float] | None = None) -> Any:
        """Repeated faces are one branch."""
        faces = faces_in_any_order(faces) if weights is None else faces
        if len(faces) == 0:
            return super().choice(faces)
        each = [1] * len(faces) if weights is None else checked_weights(faces, weights)
        current.extra_work += len(faces) // 4
        items, totals = {}, Counter[Any]()
        for at, weight in enumerate(each):
            items[key := _identity(faces[at])] = faces[at]
            totals[key] += weight  # type: ignore[assignment]
        return list(items.values())[self.pick_by_count(list(totals.values()))]

    def decide(self, options: Sequence[Any], lowest: bool = False) -> Any:
        self._restart_at_new_sites()
        self.has_been_asked = True
        raise Unsolvable(
            "It calls dice.decide where the solver cannot stop: in a `try`, a `with`, a generator or a "
            "`key=` function. Move the call out of there."
        )


def _is_next(frame: FrameType) -> bool:
    """Whether a step is taking one item for a `for` loop, which `lowering.py` gives no columns."""
    _, _, start, end = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return not start and not end

"""Chooses some of a grid's cells, one at a time, so that a larger sample begins with a smaller one.

Each axis deals its levels like cards, and so uses them all before it repeats one. Among the cards that are
left, it plays the one that has least often gone with the levels that the other axes have just played.
All the arithmetic is in whole numbers, so every machine chooses the same cells.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, islice

import numpy as np
from numpy.typing import NDArray

Levels = tuple[int, ...]
"""This is a cell, as the position of its label along each axis."""

_MOST_BANDS = 12
"""A long axis is compared with the others in this many bands of neighbouring levels."""
_CARDS_IN_HAND = 12
_SPARE_CELLS = 32
_UNIT = 100


def sampled_cells(sizes: Sequence[int], wanted: int, seed: int) -> list[Levels]:
    """Return so many different cells of a grid with these sizes, or all of them if it has no more."""
    # An axis with one label can thus come and go without changing the sample.
    varied = [size for size in sizes if size > 1]
    cells = islice(_every_cell(varied, _Luck(seed)), wanted)
    return [tuple(next(levels) if size > 1 else 0 for size in sizes) for levels in map(iter, cells)]


class _Luck:
    """It rests on a published hash, since a library's generator may change between releases."""

    def __init__(self, seed: int) -> None:
        self._texts = (f"sample {seed} {draw}".encode() for draw in count())

    def below(self, limit: int) -> int:
        return int.from_bytes(hashlib.sha512(next(self._texts)).digest()) % limit

    def order(self, size: int) -> Iterator[int]:
        """Yield the numbers below `size` in a random order. Only those that have been moved are held."""
        moved: dict[int, int] = {}
        for last in range(size - 1, -1, -1):
            at = self.below(last + 1)
            yield moved.get(at, at)
            moved[at] = moved.pop(last, last)


class _Deck:
    """These are the levels of one axis. Its cards are those that have been used least."""

    def __init__(self, size: int, luck: _Luck) -> None:
        self.size, self.bands, self._luck = size, min(size, _MOST_BANDS), luck
        self.uses = [0] * size
        self._deal()

    def _deal(self) -> None:
        fewest = min(self.uses)
        levels = [level for level, uses in enumerate(self.uses) if uses == fewest]
        self._cards = [levels[at] for at in self._luck.order(len(levels))]
        self._places = {level: at for at, level in enumerate(self._cards)}

    def band(self, level: int) -> int:
        return level * self.bands // self.size

    def hand(self) -> list[int]:
        if len(self._cards) <= _CARDS_IN_HAND:
            return self._cards
        start = self._luck.below(len(self._cards))
        return [self._cards[start - step] for step in range(_CARDS_IN_HAND)]

    def use(self, level: int) -> None:
        self.uses[level] += 1
        if (at := self._places.pop(level, None)) is None:
            return
        if (last := self._cards.pop()) != level:
            self._cards[at], self._places[last] = last, at
        if not self._cards:
            self._deal()


class _Pairs:
    """It keeps how much more often than its share each band has gone with each band of another axis."""

    def __init__(self, decks: list[_Deck]) -> None:
        self._decks = decks
        self._likeness = [_likeness(deck.bands) for deck in decks]
        # The first row stands for no axis at all. It spreads a long axis evenly before its deck runs out.
        *self._starts, width = accumulate((deck.bands for deck in decks), initial=1)
        self._excess = np.zeros((width, width), np.int64)

    def evenest_cell(self, order: Iterator[int]) -> Levels:
        levels, excess = [0] * len(self._decks), self._excess[0].copy()
        for axis in order:
            deck, start = self._decks[axis], self._starts[axis]
            by_band, hand = excess[start : start + deck.bands].tolist(), deck.hand()
            costs = [by_band[deck.band(level)] for level in hand]
            levels[axis] = hand[costs.index(min(costs))]
            excess += self._excess[start + deck.band(levels[axis])]
        return tuple(levels)

    def add(self, cell: Levels) -> None:
        parts = zip(self._likeness, self._decks, cell, strict=True)
        row = np.concatenate([[_UNIT], *(likeness[deck.band(level)] for likeness, deck, level in parts)])
        self._excess += np.outer(row, row)


def _likeness(bands: int) -> NDArray:
    """Say how alike each two bands are, with an average of 0. Neighbours are alike, so trends count most."""
    apart = np.abs(np.subtract.outer(np.arange(bands), np.arange(bands)))
    apart += apart > 0
    sums = apart.sum(axis=0)
    centred = bands * np.add.outer(sums, sums) - bands**2 * apart - sums.sum()
    return _UNIT * centred // sums.sum()


def _every_cell(sizes: list[int], luck: _Luck) -> Iterator[Levels]:
    decks = [_Deck(size, luck) for size in sizes]
    pairs, total = _Pairs(decks), math.prod(sizes)
    taken: set[Levels] = set()
    spares: list[Levels] = []
    shuffled = (_cell_numbered(number, sizes) for number in luck.order(total))

    def wear(cell: Levels) -> int:
        return sum(deck.uses[level] * deck.size for deck, level in zip(decks, cell, strict=True))

    while len(taken) < total:
        cell = pairs.evenest_cell(luck.order(len(decks)))
        if cell in taken:
            spares = [spare for spare in spares if spare not in taken]
            spares += islice((other for other in shuffled if other not in taken), _SPARE_CELLS - len(spares))
            cell = min(spares, key=wear)
        taken.add(cell)
        pairs.add(cell)
        for deck, level in zip(decks, cell, strict=True):
            deck.use(level)
        yield cell


def _cell_numbered(number: int, sizes: list[int]) -> Levels:
    levels = []
    for size in sizes:
        number, level = divmod(number, size)
        levels.append(level)
    return tuple(levels)

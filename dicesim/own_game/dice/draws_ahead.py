"""Works out paired draws in bulk before they are needed, since plain Python is slow to mix 64-bit words.

Each place reads from a *window*, which has a row for each of some calls there and a column for each of a
call's draws. One call of a kernel fills every place's first window as a trial begins. A trial that leaves a
window gets another. The windows grow to suit the game, and their sizes change no draw.
"""

from array import array

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from dicesim.core import rng
from dicesim.core.kernels.compiling import kernel
from dicesim.own_game.dice.buffers import zeros

_GOLDEN, _ALL = int(rng.GOLDEN), 2**64 - 1
_MOST_ENTRIES = 1024
_ENTRIES_WORTH_A_MOVE = 2000
"""The kernel fills about this many entries in the time that it takes to move a small window."""


class Window:
    """Its entries lie row by row in `fractions`, from `start`."""

    __slots__ = ("columns", "faces", "first_call", "first_word", "fractions", "rows", "sides", "start")
    faces: "array[int]"
    """They are what a die of `sides` makes of each entry, or 0 where it might draw again."""

    def __init__(self, fractions: "array[float]", start: int, rows: int, columns: int) -> None:
        self.fractions, self.start, self.rows, self.columns = fractions, start, rows, columns
        self.sides = 0
        """It is 0 in a window that holds no faces."""
        self.first_call = 0
        self.first_word: int | None = None
        """The first row is mixed from this word. It is None in a trial's first window."""


class DrawsAhead:
    def __init__(self, luck: str, offsets: list[int], most_calls: int) -> None:
        """No window reaches past a place's `most_calls`, so that its dice can notice each later call."""
        self._luck, self._offsets, self._most_calls = rng.key_words(luck).tolist(), offsets, most_calls
        self._shapes = [(1, 1)] * len(offsets)
        self._sides = [0] * len(offsets)
        self._exits = [[0, 0] for _ in offsets]
        """They count the trials that left each first window by its last row, and by its last column."""
        self._seed = self._trials = 0
        self._has_grown = True
        self.has_moved = True
        """Some place's dice may not hold its first window."""

    def begin(self, trial: int) -> None:
        if self._has_grown:
            self._lay_out()
        self._trials += 1
        self._seed = _fill_first_windows(self._entries, self._faces, self._layout, trial)

    def moved(self, place: int, window: Window, row: int, column: int, usual_sides: int) -> Window:
        """Return a window that begins at this row and column of the last one, which lie outside it."""
        by_column = row < window.rows
        self.has_moved = True
        if window.first_word is None:
            self._sides[place] = usual_sides
            self._note_exit(place, by_column)
        call = window.first_call + row
        rows, columns = _doubled(window.rows, window.columns, by_column)
        moved = Window(zeros("d", rows * columns), 0, max(1, min(rows, self._most_calls - call)), columns)
        word = self._seed + self._offsets[place] + call * _GOLDEN & _ALL
        earlier = word if row or window.first_word is None else window.first_word
        words, entries = np.array([word, earlier], np.uint64), np.frombuffer(moved.fractions)
        moved.first_call, moved.first_word = call, _fill_window(entries, words, column, rows, columns)
        return moved

    def _note_exit(self, place: int, by_column: bool) -> None:
        """Double a first window for later trials, once that would have cost less than leaving it has."""
        exits, (rows, columns) = self._exits[place], self._shapes[place]
        exits[by_column] += 1
        would_pay = exits[by_column] * _ENTRIES_WORTH_A_MOVE > rows * columns * self._trials
        if would_pay and rows * columns < _MOST_ENTRIES:
            self._shapes[place], exits[by_column] = _doubled(rows, columns, by_column), 0
            self._has_grown = True

    def _lay_out(self) -> None:
        size = sum(rows * columns for rows, columns in self._shapes)
        fractions, faces, start = zeros("d", size), zeros("q", size), 0
        self.first_windows, layout = list[Window](), self._luck.copy()
        for offset, (rows, columns), sides in zip(self._offsets, self._shapes, self._sides, strict=True):
            self.first_windows.append(window := Window(fractions, start, rows, columns))
            window.faces, window.sides = faces, sides
            layout += [offset, rows, columns, sides]
            start += rows * columns
        self._entries, self._faces = np.frombuffer(fractions), np.frombuffer(faces, np.int64)
        self._layout, self._has_grown = np.array(layout, np.uint64), False


def _doubled(rows: int, columns: int, by_column: bool) -> tuple[int, int]:
    """A window of the largest size grows one way by shrinking the other."""
    if by_column:
        columns = min(2 * columns, _MOST_ENTRIES)
        return min(rows, _MOST_ENTRIES // columns), columns
    rows = min(2 * rows, _MOST_ENTRIES)
    return rows, min(columns, _MOST_ENTRIES // rows)


@kernel()
def _fill_first_windows(
    entries: NDArray[np.float64], faces: NDArray[np.int64], layout: rng.Words, trial: int
) -> int:
    """Return the trial's seed. The layout has the luck's two words, then four numbers for each window.

    They are one array because each argument adds to the cost of a call, which is most of a small trial's.
    """
    seed, entry = rng.mix(rng.mix(layout[0] + uint64(trial)) ^ layout[1]), uint64(0)
    for at in range(2, len(layout), 4):
        offset, rows, columns, sides = layout[at], layout[at + 1], layout[at + 2], layout[at + 3]
        for row in range(rows):
            word = seed + offset + uint64(row) * rng.GOLDEN
            for _ in range(columns):
                word = rng.mix(word)
                entries[entry] = np.int64(word >> uint64(32)) / 2**32
                product = (word >> uint64(32)) * sides
                is_sure = product & uint64(0xFFFFFFFF) >= sides
                faces[entry] = np.int64(product >> uint64(32)) + 1 if is_sure else 0
                entry += uint64(1)
    return seed


@kernel()
def _fill_window(
    entries: NDArray[np.float64], words: rng.Words, skipped: int, rows: int, columns: int
) -> int:
    """Return the first row's word, `skipped` draws on from `words[1]`. Its call began at `words[0]`."""
    first = words[1]
    for _ in range(skipped):
        first = rng.mix(first)
    for row in range(rows):
        word = words[0] + uint64(row) * rng.GOLDEN if row else first
        for column in range(columns):
            word = rng.mix(word)
            entries[row * columns + column] = np.int64(word >> uint64(32)) / 2**32
    return first

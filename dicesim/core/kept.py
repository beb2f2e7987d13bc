"""Kept trials: the whole results of a cell's first trials, as JSON text, and the mark that names them."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core import limits


class Keep(NamedTuple):
    """How much a sweep keeps of each cell."""

    trials: int = 0
    most_bytes: int = 0
    is_stated: bool = False
    """Only a number that the sweep states has an earlier release's trials played again."""

    @classmethod
    def for_cells(cls, cells: int, stated: int | None) -> "Keep":
        usual = min(limits.USUAL_KEPT_IN_A_CELL, max(1, limits.USUAL_KEPT_IN_A_SWEEP // cells))
        most_bytes = min(limits.KEPT_BYTES_IN_A_CELL, limits.KEPT_BYTES_IN_A_SWEEP // cells)
        return cls(usual if stated is None else stated, most_bytes, stated is not None)


class Piece(NamedTuple):
    """Where some of a cell's kept trials are stored."""

    pack: str
    offset: int


class KeptMark(NamedTuple):
    """Names a cell's kept trials, which are 0 to `trials - 1`. Of two marks, the greater counts."""

    attempt: int = 0
    """It rises when they must be played again, or are replaced by another folder's."""
    trials: int = 0
    size_with_next: int = 0
    """What `size` would be with one more trial, if the limit in bytes has left that one out."""
    size: int = 0
    pieces: tuple[Piece, ...] = ()

    def is_full(self, keep: Keep) -> bool:
        return self.trials >= keep.trials or max(self.size, self.size_with_next) > keep.most_bytes


class Rows(NamedTuple):
    """Consecutive trials. Each value counts the same bytes however the trials are cut into shards."""

    trials: int = 0
    columns: tuple[bytes, ...] = ()
    """Each measure has its values as JSON, with a comma after each."""

    @classmethod
    def of(cls, columns: Sequence[list[Any]]) -> "Rows":
        if not columns[0]:
            return cls()
        return cls(len(columns[0]), tuple(_encode(column)[1:-1] + b"," for column in columns))

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        filled = [part for part in parts if part.trials]
        columns = zip(*(part.columns for part in filled), strict=True)
        return cls(sum(part.trials for part in filled), tuple(map(b"".join, columns)))

    @property
    def size(self) -> int:
        return sum(map(len, self.columns))

    def within(self, most_bytes: int) -> tuple["Rows", int]:
        """Returns the first trials that fit, and the size of the next one, which is 0 if all fit."""
        if self.size <= most_bytes:
            return self, 0
        columns = json.loads(self.to_line())
        sizes = np.sum([[len(_encode(value)) + 1 for value in column] for column in columns], axis=0)
        fitting = int(np.searchsorted(np.cumsum(sizes), most_bytes, side="right"))
        return Rows.of([column[:fitting] for column in columns]), int(sizes[fitting])

    def to_line(self) -> bytes:
        return b"[[%b]]\n" % b"],[".join(column[:-1] for column in self.columns)


def _encode(value: Any) -> bytes:
    """It is several times as fast as `json`. The import waits, since readers of a ledger never need it."""
    from pydantic_core import to_json

    return to_json(value)


def as_column(values: list[Any], is_whole: bool) -> NDArray:
    """Returns values that JSON gave as a game's trials give them, with tuples in place of lists."""
    if is_whole and None not in values:  # An earlier sweep of the same cell may have allowed None.
        return np.array(values, np.int64)
    return np.fromiter(_as_tuple(values), object, len(values))


def _as_tuple(values: list[Any]) -> tuple[Any, ...]:
    return tuple([_as_tuple(value) if type(value) is list else value for value in values])

"""Operations on whole rows: each is one plain loop over a block's trials, which LLVM vectorises."""

from typing import Any

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from dicesim.core import rng
from dicesim.core.kernels.compiling import inner
from dicesim.core.kernels.vectors import REPLACE
from dicesim.core.measures.base import Integers
from dicesim.notation.kernel.instructions import CONSECUTIVE, Op

Row = NDArray[Any]
Rows = NDArray[Any]


@inner
def fill(row: Row, number: Any) -> None:
    for i in range(len(row)):
        row[i] = number


@inner
def copy(row: Row, source: Row) -> None:
    for i in range(len(row)):
        row[i] = source[i]


@inner
def add(row: Row, other: Row) -> None:
    for i in range(len(row)):
        row[i] += other[i]


@inner
def roll(row: Row, die: Any, faces: Integers, lanes: rng.Lanes) -> None:
    """Roll one die for each trial. `die` is the instruction that describes it."""
    rng.fill_below(lanes, die.sides, row, die.number, np.int64(REPLACE))
    if die.runs:
        _look_up_in_runs(row, faces[die.faces_at :], die.runs)
    elif die.faces_at != CONSECUTIVE:
        _look_up(row, faces[die.faces_at : die.faces_at + die.sides])


@inner
def _look_up(row: Row, faces: Integers) -> None:
    for i in range(len(row)):
        place = uint64(row[i])
        # Besides guarding memory, this keeps LLVM from vector gathers, which can be many times slower.
        if place >= uint64(len(faces)):
            raise IndexError("a draw is past the die's last face")
        row[i] = faces[place]


@inner
def _look_up_in_runs(row: Row, table: Integers, runs: int) -> None:
    starts, lows, copies = table, table[runs:], table[2 * runs :]
    for i in range(len(row)):
        run, left = 0, runs
        while left > 1:
            half = left // 2
            run += half if starts[run + half] <= row[i] else 0
            left -= half
        row[i] = lows[run] + (row[i] - starts[run]) // copies[run]


@inner
def transform(op: int, row: Row) -> None:
    if op == Op.NEGATE:
        for i in range(len(row)):
            row[i] = -row[i]
    else:
        for i in range(len(row)):
            row[i] = abs(row[i])


@inner
def combine(op: int, row: Row, other: Row) -> None:
    if op == Op.ADD:
        add(row, other)
    elif op == Op.HIGHER:
        for i in range(len(row)):
            row[i] = max(row[i], other[i])
    elif op == Op.LOWER:
        for i in range(len(row)):
            row[i] = min(row[i], other[i])
    elif op == Op.MULTIPLY:
        for i in range(len(row)):
            row[i] *= other[i]
    elif row.itemsize == 2:
        # Vectors have no integer division, and for 16 bits a float's quotient rounds down to the same.
        for i in range(len(row)):
            row[i] = np.int32(np.floor(np.float32(row[i]) / np.float32(other[i])))
    else:
        for i in range(len(row)):
            row[i] //= other[i]


@inner
def gap_in(row: Row) -> Any:
    """The entry that stands for no member."""
    return row.dtype.type(np.iinfo(row.dtype).min)

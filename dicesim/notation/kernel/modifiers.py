"""Dice that are rolled again, or whose number varies.

Each round rolls a whole row, and the trials that are owed a die take theirs. Most of a late round is
wasted, but with no branches that is cheaper than seeking out the few trials that need it.
"""

from typing import Any

import numpy as np

from dicesim.core import rng
from dicesim.core.kernels.compiling import inner
from dicesim.core.measures.base import Integers
from dicesim.notation.kernel.instructions import ADDING, ONCE, Op
from dicesim.notation.kernel.rows import Row, Rows, copy, fill, gap_in, roll

NO_ROOM = -1
_PAST_BOUNDS = "an explosion ran so long that its total might overflow"


@inner
def extend(step: Any, faces: Integers, rows: Rows, height: int, owed: Row, lanes: rng.Lanes) -> int:
    """Add members to the pool in the first `height` rows, and return its new height or `NO_ROOM`."""
    if step.op == Op.ROLL_SOME:
        copy(owed, rows[0])
        first = end = height - 1
    else:
        fill(owed, np.int64(0))
        for member in range(height):
            _owe(owed, rows[member], step)
        first = end = height
    while _any_owed(owed):
        if end == len(rows):
            return NO_ROOM
        if step.op != Op.ROLL_SOME and end - first >= height * step.amount:
            raise OverflowError(_PAST_BOUNDS)
        roll(rows[end], step, faces, lanes)
        _pay(owed, rows[end], step)
        end += 1
    return end


@inner
def reroll(step: Any, faces: Integers, row: Row, fresh: Row, lanes: rng.Lanes) -> None:
    low, high = _ends(row, step)
    while _any_meets(row, step):
        roll(fresh, step, faces, lanes)
        for i in range(len(row)):
            old, new = row[i], fresh[i]
            row[i] = new if (low <= old) & (old <= high) else old
        if step.amount == 1:
            break


@inner
def compound(step: Any, faces: Integers, row: Row, owed: Row, fresh: Row, lanes: rng.Lanes) -> None:
    """An entry of `owed` has every bit set while its trial is owed another die, and otherwise none."""
    low, high = _ends(row, step)
    entry, rounds = row.dtype.type, 0
    least = entry(0)
    for i in range(len(row)):
        owed[i] = entry(-np.int64((low <= row[i]) & (row[i] <= high)))
        least = min(least, owed[i])
    while least:
        if rounds == step.amount:
            raise OverflowError(_PAST_BOUNDS)
        rounds += 1
        roll(fresh, step, faces, lanes)
        least = entry(0)
        for i in range(len(row)):
            face, was_owed = fresh[i], owed[i]
            row[i] += face & was_owed
            owed[i] = was_owed & entry(-np.int64((low <= face) & (face <= high)))
            least = min(least, owed[i])


@inner
def end_round(step: Any, rows: Rows, rounds: int) -> int:
    """End a round of an `AGAIN`. Return the rounds so far, or 0 once every trial is done."""
    result, rolling, total, meets = rows[0], rows[1], rows[2], rows[3]
    adds, zero = step.low == ADDING, result.dtype.type(0)
    for i in range(len(result)):
        so_far = result[i] if adds else zero
        result[i] = so_far + total[i] if rolling[i] else result[i]
        rolling[i] &= meets[i]
    if not _any_owed(rolling) or (step.low == ONCE and rounds == step.amount):
        return 0
    if adds and rounds == step.amount:
        raise OverflowError(_PAST_BOUNDS)
    return rounds


@inner
def clamp(row: Row, step: Any) -> None:
    low, high = _ends(row, step)
    gap = gap_in(row)
    for i in range(len(row)):
        row[i] = gap if row[i] == gap else min(max(row[i], low), high)


@inner
def _ends(row: Row, step: Any) -> tuple[Any, Any]:
    """Return the step's range of faces in the row's own type, which keeps the vectors narrow."""
    return row.dtype.type(step.low), row.dtype.type(step.high)


@inner
def _owe(owed: Row, row: Row, step: Any) -> None:
    low, high = _ends(row, step)
    for i in range(len(row)):
        owed[i] += (low <= row[i]) & (row[i] <= high)


@inner
def _any_owed(owed: Row) -> bool:
    found = owed.dtype.type(0)
    for i in range(len(owed)):
        found = max(found, owed[i])
    return found > 0


@inner
def _pay(owed: Row, row: Row, step: Any) -> None:
    """Make a fresh row into members for the trials that are owed one, and gaps for the rest."""
    low, high = _ends(row, step)
    gap, penalty = gap_in(row), row.dtype.type(step.op == Op.PENETRATE)
    for i in range(len(row)):
        face, due = row[i], owed[i] > 0
        owed[i] -= due & ((face < low) | (high < face))
        row[i] = row.dtype.type(face - penalty) if due else gap


@inner
def _any_meets(row: Row, step: Any) -> bool:
    low, high = _ends(row, step)
    found = False
    for i in range(len(row)):
        found |= (low <= row[i]) & (row[i] <= high)
    return found

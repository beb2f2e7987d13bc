"""Runs a program on each block of a range of trials."""

from typing import Any

import numpy as np
from numba import uint8, uint16, uint64
from numpy.typing import NDArray

from dicesim.core import rng
from dicesim.core.kernels.compiling import inner, kernel
from dicesim.core.kernels.vectors import GREATEST, LEAST, SUM, count_equal
from dicesim.core.measures.base import Integers
from dicesim.notation.kernel import extensions, modifiers, pools
from dicesim.notation.kernel.instructions import CONSECUTIVE, Op
from dicesim.notation.kernel.modifiers import NO_ROOM
from dicesim.notation.kernel.program import BLOCK
from dicesim.notation.kernel.rows import Row, Rows, combine, fill, roll, transform

WAYS = 4
"""Neighbouring trials are counted in separate histograms, so that equal totals do not wait on each other."""
WIDEST_COMPARED = 24
"""Up to so many possible totals, it is quickest to look for each in turn, with vectors."""


@kernel(error_model="numpy")
def run(
    code: NDArray[np.void],
    faces: Integers,
    stack: Rows,
    scratch: Rows | None,
    key: rng.Key,
    start: int,
    stop: int,
    totals: Integers,
    low: int,
    counts: Integers,
    pairs: Integers,
    pairs_low: int,
) -> bool:
    """Roll trials `start` to `stop - 1`, listing them in `totals` or, if that is empty, counting them.

    `counts` has `WAYS` rows. Its columns are the totals from `low` up, and the last is all other totals.
    `pairs` is a square table for the totals from `pairs_low` up. Whole blocks that fit are counted there.
    `scratch` is two rows, or None for a program without extensions: Numba then does not compile them.
    Returns whether the stack was tall enough.
    """
    lanes = rng.new_lanes()
    size = stack.shape[1]
    edges = np.empty(len(stack) + len(code) + 2, np.int64)
    notes = np.empty(len(code), np.int64)
    for step in range(len(code)):
        notes[step] = 0
    for block in range(start // size, (stop + size - 1) // size):
        rng.seed_lanes(lanes, key, block)
        if not _run_block(code, faces, stack, scratch, lanes, edges, notes):
            return False
        first = max(start, block * size)
        wanted = stack[0][first - block * size : min(stop - block * size, size)]
        if len(totals):
            for i in range(len(wanted)):
                totals[uint64(first - start + i)] = wanted[i]
        elif len(wanted) < BLOCK or stack.itemsize > 2:
            _count(wanted, low, counts)
        elif counts.shape[1] - 1 <= WIDEST_COMPARED:
            _count_by_comparing(wanted, stack[1], low, counts[0])
        elif not _count_pairs(wanted, stack[1], pairs_low, pairs):
            _count(wanted, low, counts)
    return True


@inner
def _run_block(
    code: Any,
    faces: Integers,
    stack: Rows,
    scratch: Rows | None,
    lanes: rng.Lanes,
    edges: Integers,
    notes: Integers,
) -> bool:
    """Leave each trial's total in the first row, or return False for want of rows.

    Value v is rows `edges[v]` to `edges[v + 1] - 1`. `notes` has a number for each instruction: the
    passes through a `REPEAT` or an `AGAIN`, or the value that a `NAME` stands for.
    """
    depth = position = edges[0] = 0
    while position < len(code):
        step = code[position]
        op, free = step.op, edges[depth]
        position += 1
        if scratch is not None:
            if free + (max(step.amount, 2) if op == Op.ROLL else 2) > len(stack):
                return False
            if op == Op.NAME:
                notes[position - 1] = depth - 1
                continue
            if op == Op.AGAIN:
                depth -= 2
                notes[position - 1] = modifiers.end_round(step, stack[free - 4 :], notes[position - 1] + 1)
                if notes[position - 1]:
                    position = step.number
                continue
            if op > Op.NAME.value:
                depth = extensions.execute(step, faces, stack, scratch, lanes, edges, depth, notes)
                if depth == NO_ROOM:
                    return False
                continue
        if op <= Op.ROLL_TOTAL.value:
            depth += 1
            edges[depth] = free + _push(step, faces, stack[free:], lanes)
        elif op >= Op.ADD.value:
            combine(op, stack[free - 2], stack[free - 1])
            depth -= 1
        elif op >= Op.NEGATE.value:
            transform(op, stack[free - 1])
        elif op == Op.REPEAT:
            notes[position - 1] = (notes[position - 1] + 1) % step.amount
            if notes[position - 1]:
                position = step.number
        elif op == Op.GROUP:
            depth -= step.amount - 1
            edges[depth] = free
        else:
            first = edges[depth - 1]
            if op == Op.TOTAL:
                pools.total(stack[first:], free - first)
                edges[depth] = first + 1
            else:
                edges[depth] = first + pools.select(op, step.amount, stack[first:free])
    return True


@inner
def _push(step: Any, faces: Integers, free: Rows, lanes: rng.Lanes) -> int:
    """Make a new value in the free rows, and return its height."""
    if step.op == Op.ROLL:
        for member in range(step.amount):
            roll(free[member], step, faces, lanes)
        return step.amount
    if step.op == Op.CONSTANT:
        fill(free[0], step.number)
    elif step.amount == 0:
        fill(free[0], step.amount)
    else:
        merge = SUM if step.fold == Op.ADD else GREATEST if step.fold == Op.HIGHER else LEAST
        merges_as_it_rolls = step.faces_at == CONSECUTIVE and free.shape[1] % rng.WHOLE_STEP == 0
        roll(free[0], step, faces, lanes)
        for _ in range(step.amount - 1):
            if merges_as_it_rolls:
                rng.fill_below(lanes, step.sides, free[0], step.number, merge)
            else:
                roll(free[1], step, faces, lanes)
                combine(step.fold, free[0], free[1])
    return 1


@inner
def _count_by_comparing(totals: Row, room: Row, low: int, counts: Integers) -> None:
    lowest, outside, places = uint16(low), uint16(len(counts) - 1), room.view(uint8)[:BLOCK]
    for i in range(BLOCK):
        places[i] = min(uint16(totals[i] - lowest), outside)
    left = BLOCK
    for place in range(len(counts) - 1):
        found = count_equal(places, uint8(place))
        counts[place] += found
        left -= found
    counts[-1] += left


@inner
def _count_pairs(totals: Row, places: Row, low: int, pairs: Integers) -> bool:
    """Counts two trials with each addition. If a total is outside the table, it counts none and says so."""
    if not len(pairs):
        return False
    half = BLOCK // 2
    firsts, seconds = totals[:half], totals[half:]
    lowest, width, furthest = uint16(low), uint16(len(pairs)), uint16(0)
    for i in range(half):
        first, second = uint16(firsts[i] - lowest), uint16(seconds[i] - lowest)
        furthest = max(furthest, max(first, second))
        places[i] = first * width + second
    if furthest >= width:
        return False
    entries = pairs.flat
    for group in range(half // WAYS):
        for way in range(WAYS):
            entries[uint16(places[uint64(WAYS * group + way)])] += 1
    return True


@inner
def _count(totals: Row, low: int, counts: Integers) -> None:
    outside = uint64(counts.shape[1] - 1)
    whole = len(totals) // WAYS
    for group in range(whole):
        for way in range(WAYS):
            counts[way, min(uint64(totals[uint64(WAYS * group + way)] - low), outside)] += 1
    for i in range(WAYS * whole, len(totals)):
        counts[0, min(uint64(totals[i] - low), outside)] += 1

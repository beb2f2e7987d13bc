"""The kernel as Python calls it."""

import numpy as np

from dicesim.core import rng
from dicesim.core.measures.base import NO_INTEGERS, Integers
from dicesim.core.measures.outcome import Histogram
from dicesim.notation.kernel.interpreter import WAYS, WIDEST_COMPARED, run
from dicesim.notation.kernel.program import BLOCK, Program

_NO_COUNTS: Integers = np.empty((WAYS, 0), np.int64)
_CACHE_LINE_BYTES = 64
_WIDEST_COUNT = 1 << 20
_NO_PAIRS: Integers = np.empty((0, 0), np.int64)
_WIDEST_PAIRED = 72
_FEWEST_PAIRED = 32 * BLOCK


def list_trials(program: Program, key: str, start: int, stop: int) -> Integers:
    totals = np.empty(stop - start, np.int64)
    if stop > start:
        _run(program, key, start, stop, totals, 0, _NO_COUNTS)
    return totals


def count_trials(program: Program, key: str, start: int, stop: int, low: int, high: int) -> Histogram | None:
    """Count without listing; or None if `low` to `high` is too wide to pay, or a total falls outside."""
    width = high - low + 1
    if width > min(_WIDEST_COUNT, stop - start + BLOCK):
        return None
    counts = np.zeros((WAYS, width + 1), np.int64)
    pairs, pairs_low = _tables_of_pairs(program, key, start, stop, low, high)
    if stop > start:
        _run(program, key, start, stop, NO_INTEGERS, low, counts, pairs, pairs_low)
    merged = counts.sum(axis=0)
    if len(pairs):
        merged[pairs_low - low :][: len(pairs)] += pairs.sum(axis=0) + pairs.sum(axis=1)
    return None if merged[-1] else Histogram.from_dense(low, merged)


def _tables_of_pairs(
    program: Program, key: str, start: int, stop: int, low: int, high: int
) -> tuple[Integers, int]:
    """Returns room to count two trials at a time, if that would pay, and the least total that it covers."""
    width = min(high - low + 1, _WIDEST_PAIRED)
    has_usual_rows = program.block == BLOCK and program.entry_type is np.int16
    if stop - start < _FEWEST_PAIRED or width <= WIDEST_COMPARED or not has_usual_rows:
        return _NO_PAIRS, 0
    if width <= high - low:
        # Most of a wide range is seldom reached, and one block shows which part is.
        sample = list_trials(program, key, start - start % BLOCK + BLOCK, start - start % BLOCK + 2 * BLOCK)
        least, greatest = int(sample.min()), int(sample.max())
        if greatest - least >= width:
            return _NO_PAIRS, 0
        low = max(low, min((least + greatest + 1 - width) // 2, high + 1 - width))
    return np.zeros((width, width), np.int64), low


def _run(
    program: Program,
    key: str,
    start: int,
    stop: int,
    totals: Integers,
    low: int,
    counts: Integers,
    pairs: Integers = _NO_PAIRS,
    pairs_low: int = 0,
) -> None:
    """If a pool outgrows the stack, start again on a taller one. The dice fall as they did before."""
    code, faces, words, height = program.code, program.faces, rng.key_words(key), program.rows
    scratch = _rows(program, 2) if program.extended else None
    while not run(
        code,
        faces,
        _rows(program, height),
        scratch,
        words,
        start,
        stop,
        totals,
        low,
        counts,
        pairs,
        pairs_low,
    ):
        height *= 2
        counts.fill(0)
        pairs.fill(0)


def _rows(program: Program, height: int) -> np.ndarray:
    """Rows that start on cache lines, so that no vector straddles two."""
    size = height * program.block * np.dtype(program.entry_type).itemsize
    room = np.empty(size + _CACHE_LINE_BYTES, np.uint8)
    skip = -room.ctypes.data % _CACHE_LINE_BYTES
    return room[skip : skip + size].view(program.entry_type).reshape(height, program.block)

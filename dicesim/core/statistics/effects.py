"""How much each axis moves an estimate, and which pairs of axes depend on each other.

An effect is the range of an axis's fitted means. Its interval comes from those of the differences between
every two levels of every axis, which all hold at once 95 times in 100. It thus allows for picking the
extremes.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core import limits
from dicesim.core.errors import InputError
from dicesim.core.statistics.additive_fit import AdditiveFit, Contrasts
from dicesim.core.statistics.cell_errors import CellErrors
from dicesim.core.statistics.ranges import family_tail

_MOST_BINS, _FEWEST_BINS, _CELLS_IN_A_BIN = 12, 4, 20
_MOST_NUMBERS_APART, _MOST_LABELS_APART, _GROUPS = 4, 8, 3
"""An interaction is sought among an axis's own levels if they are few, and otherwise among three groups."""
_PAIRS_FITTED = 12
_STRONG = 0.25
"""An interaction is strong if it is at least this share of the largest effect."""


class AxisLevels(NamedTuple):
    levels: NDArray
    """Each cell has the position of its label. The positions of a numeric axis rise with its numbers."""
    is_numeric: bool


class AxisEffect(NamedTuple):
    size: float
    """It is NaN if the cells cannot tell this axis from the others."""
    low: float
    high: float
    highest: list[int]
    lowest: list[int]
    """These are the positions of the labels with the highest and lowest fitted means: several, in a bin."""


class PairEffect(NamedTuple):
    """Going from `lowest` to `highest` adds `size` more at `more_at` than it does at `less_at`."""

    axes: tuple[int, int]
    size: float
    low: float
    high: float
    highest: list[int]
    lowest: list[int]
    """These are positions along the first axis."""
    more_at: list[int]
    less_at: list[int]
    """These are positions along the second axis."""


class FittedEffects(NamedTuple):
    effects: list[AxisEffect]
    interactions: list[PairEffect]
    """These are the strong ones, the largest first."""
    is_whole_grid: bool


def fit_effects(cells: CellErrors, axes: Sequence[AxisLevels]) -> FittedEffects:
    """Each axis must have two or more levels among the cells."""
    ranks = [np.unique(axis.levels, return_inverse=True)[1] for axis in axes]
    is_whole_grid = math.prod(int(rank.max()) + 1 for rank in ranks) == len(cells.value)
    most = (
        _MOST_BINS
        if is_whole_grid
        else np.clip(len(cells.value) // _CELLS_IN_A_BIN, _FEWEST_BINS, _MOST_BINS)
    )
    factors = [
        _binned(rank, most) if axis.is_numeric else rank for axis, rank in zip(axes, ranks, strict=True)
    ]
    sizes = [int(factor.max()) + 1 for factor in factors]
    if sum(sizes) > limits.LEVELS_IN_EFFECTS:
        raise InputError(
            f"The axes have {sum(sizes):,} labels, over the limit of {limits.LEVELS_IN_EFFECTS:,} for "
            "effects. Choose some with --where."
        )
    fit, tail = AdditiveFit(cells, factors, is_whole_grid), family_tail(sum(math.comb(n, 2) for n in sizes))
    effects = []
    for at, (axis, factor) in enumerate(zip(axes, factors, strict=True)):
        pairs = np.array(np.triu_indices(sizes[at], 1))
        value, nearer, further = fit.differences(at, Contrasts(pairs, (1, -1)), tail)
        if np.isnan(value).all():
            effects.append(AxisEffect(math.nan, 0.0, math.inf, [], []))
            continue
        widest, gaps = int(np.nanargmax(np.abs(value))), np.nan_to_num(np.abs(value))
        ends = pairs[:, widest] if value[widest] > 0 else pairs[::-1, widest]
        low, high = max(0.0, float((gaps - nearer).max())), float((gaps + further).max())
        highest, lowest = (_positions(axis, factor == end) for end in ends)
        effects.append(AxisEffect(float(gaps[widest]), low, high, highest, lowest))
    largest = max(np.nan_to_num(effect.size) for effect in effects)
    found = _interactions(cells, axes, factors, fit, is_whole_grid)
    strong = [pair for pair in found if pair.size >= _STRONG * largest]
    return FittedEffects(effects, sorted(strong, key=lambda pair: -pair.size), is_whole_grid)


def _binned(ranks: NDArray, most: int) -> NDArray:
    """Put neighbouring levels together, so that there are at most so many."""
    size = ranks.max() + 1
    return ranks * min(most, size) // size


def _positions(axis: AxisLevels, cells: NDArray) -> list[int]:
    return np.unique(axis.levels[cells]).tolist()


def _groups(axis: AxisLevels, factor: NDArray, terms: NDArray) -> NDArray:
    """Many labels that have no order are grouped by their fitted means."""
    if len(terms) <= (_MOST_NUMBERS_APART if axis.is_numeric else _MOST_LABELS_APART):
        return factor
    return _binned(factor if axis.is_numeric else np.argsort(np.argsort(terms))[factor], _GROUPS)


def _interactions(
    cells: CellErrors,
    axes: Sequence[AxisLevels],
    factors: list[NDArray],
    fit: AdditiveFit,
    is_whole_grid: bool,
) -> list[PairEffect]:
    """Return the sure interactions. All the differences of differences share a 5% of their own."""
    groups = [_groups(axes[at], factor, fit.terms(at)) for at, factor in enumerate(factors)]
    sizes = [int(group.max()) + 1 for group in groups]
    pairs = list(combinations(range(len(axes)), 2))
    tail = family_tail(sum(math.comb(sizes[a], 2) * math.comb(sizes[b], 2) for a, b in pairs))

    def crossed(pair: tuple[int, int]) -> NDArray:
        return groups[pair[0]] * sizes[pair[1]] + groups[pair[1]]

    def explained(pair: tuple[int, int]) -> float:
        sums, counts = np.bincount(crossed(pair), fit.residuals), np.bincount(crossed(pair))
        return (sums**2 / counts.clip(min=1)).sum() / ((sizes[pair[0]] - 1) * (sizes[pair[1]] - 1))

    found = []
    for a, b in sorted(pairs, key=explained, reverse=True)[:_PAIRS_FITTED]:
        present, joint = np.unique(crossed((a, b)), return_inverse=True)
        level_of = np.full(sizes[a] * sizes[b], -1)
        level_of[present] = np.arange(len(present))
        corners = np.array(
            [
                (*one, *other)
                for one in combinations(range(sizes[a]), 2)
                for other in combinations(range(sizes[b]), 2)
            ]
        ).T
        levels = level_of[corners[[0, 1, 0, 1]] * sizes[b] + corners[[2, 2, 3, 3]]]
        if not (is_present := (levels >= 0).all(axis=0)).any():
            continue
        # An axis whose levels are the groups has nothing left for a term of its own.
        others = [each for at, each in enumerate(factors) if at not in (a, b) or groups[at] is not each]
        contrasts = Contrasts(levels[:, is_present], (1, -1, -1, 1))
        value, nearer, further = AdditiveFit(cells, [joint, *others], is_whole_grid).differences(
            0, contrasts, tail
        )
        lows = np.nan_to_num(np.abs(value)) - nearer
        if lows[surest := int(np.argmax(lows))] <= 0:
            continue
        ends = corners[:, is_present][:, surest]
        size, (lowest, highest, less_at, more_at) = abs(float(value[surest])), ends
        if value[surest] < 0:
            less_at, more_at = more_at, less_at
        found.append(
            PairEffect(
                (a, b),
                size,
                float(lows[surest]),
                size + float(further[surest]),
                *(_positions(axes[a], groups[a] == group) for group in (highest, lowest)),
                *(_positions(axes[b], groups[b] == group) for group in (more_at, less_at)),
            )
        )
    return found

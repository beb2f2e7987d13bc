"""Who beats whom, worked out in advance, so that a page can look up what `rank` says of any subset.

Fewer options make fewer pairs to share the 5%, and so narrower margins. The trials' comparisons are
therefore made at several *levels*, each of which is a number of such pairs.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.margins import Estimates
from dicesim.core.statistics.pairing import BatchMeans
from dicesim.core.statistics.rankings import Contest, Field, ordered_pairs

MOST_RIVALS = 32
NO_RIVAL = 255
_MOST_LEVELS = 32
_FEW_OPTIONS = 5
_PAIRS_AT_ONCE = 2_000


class Goal(NamedTuple):
    lowest: bool = False
    closest_to: float | None = None


class Duels(NamedTuple):
    """How the strongest options of each contest fare against all the others, by the trials."""

    rivals: NDArray
    """By contest: the positions of those options."""
    order: NDArray
    """By level and contest: places in `rivals`, the strongest first. Any other option is `NO_RIVAL`."""
    wins: NDArray
    """By contest, rival and option: at how many of the levels, from the lowest up, the rival beats it."""


def exact_order(field: Field, goal: Goal) -> tuple[NDArray, NDArray]:
    """Rank the ends of the exact values' margins. An option beats those whose top is below its bottom."""
    value, below, above, _ = field.exact_contest().toward(*goal).options
    ends = np.hstack([value - below, value + above])
    order = np.argsort(ends, axis=1, kind="stable")
    rising = np.take_along_axis(ends, order, 1)
    steps = np.zeros(ends.shape, np.uint32)
    steps[:, 1:] = np.cumsum(rising[:, 1:] != rising[:, :-1], axis=1)
    ranks = np.empty_like(steps)
    np.put_along_axis(ranks, order, steps, 1)
    bottom, top = np.hsplit(ranks, 2)
    return bottom, top


def may_go_by_trials(field: Field) -> bool:
    """Whether any subset's verdict may not be exact."""
    return bool((field.may_have_value & ~field.has_exact).any() or field.is_near_truncation.any())


def likely_levels(field: Field, shape: Sequence[int], wanted: NDArray | None = None) -> list[int]:
    """Return the levels of the likeliest subsets, in rising order.

    Args:
        shape: The sizes of the dimensions that make up the options.
        wanted: Marks the options of a subset whose level must be there.
    """
    present = field.present()
    is_inexact = present & (~field.has_exact | field.is_near_truncation)

    def level(kept: NDArray) -> int:
        return ordered_pairs(present & kept & (is_inexact & kept).any(axis=1, keepdims=True))

    found = sorted(set(map(level, _likely_subsets(shape))))
    if len(found) > _MOST_LEVELS:  # Most readers leave out only a few.
        half = _MOST_LEVELS // 2
        found = [found[at] for at in np.linspace(0, len(found) - half - 1, half, dtype=int)] + found[-half:]
    return sorted(
        {2, *found, ordered_pairs(np.ones_like(present)), *([] if wanted is None else [level(wanted)])}
    )


def _likely_subsets(shape: Sequence[int]) -> Iterator[NDArray]:
    if len(shape) == 1 and shape[0] <= _FEW_OPTIONS:
        yield from map(np.array, product([True, False], repeat=shape[0]))
        return
    most = _MOST_LEVELS // 2 if len(shape) == 1 else _FEW_OPTIONS
    along = []
    for size in shape:
        counts = {*range(max(1, size - most), size + 1), *np.geomspace(1, size, most).round()}
        if size <= _MOST_LEVELS and len(shape) == 1:
            counts = set(range(1, size + 1))
        along.append([np.arange(size) < count for count in counts])
    for masks in product(*along):
        yield reduce(np.logical_and.outer, masks).ravel()


def duels_cost(field: Field, levels: int, batches: int) -> int:
    """Roughly how many numbers `duels` works through for one goal."""
    rivals = min(MOST_RIVALS, field.has_value.shape[1])
    return field.has_value.size * (rivals + 4 * levels) * max(1, batches)


def duels(field: Field, goals: Sequence[Goal], levels: Sequence[int]) -> list[Duels]:
    """Return the duels for each goal. The strictest level is judged first, since it settles most pairs."""
    found: list[Duels] = []
    undecided: list[NDArray] = []
    for at in [len(levels) - 1, *range(len(levels) - 1)]:
        plain, _ = field.contest(np.array([[False]]), levels[at])
        for n, goal in enumerate(goals):
            contest = plain.toward(*goal)
            strongest = contest.strongest_first(field.may_have_value)[:, :MOST_RIVALS]
            if is_strictest := at == len(levels) - 1:
                value = contest.options.value
                leads = np.take_along_axis(value, strongest, 1)[:, :, None] > value[:, None, :]
                order = np.empty((len(levels), *strongest.shape), np.uint8)
                found.append(Duels(strongest, order, np.zeros(leads.shape, np.uint8)))
                undecided.append(np.array(np.nonzero(leads)))
            rivals, order, wins = found[n]
            places = np.full(field.has_value.shape, NO_RIVAL, np.uint8)
            np.put_along_axis(places, rivals, np.arange(rivals.shape[1]), 1)
            order[at] = np.take_along_axis(places, strongest, 1)
            rows, rival, option = undecided[n]
            beats = _beats(contest, rows, rivals[rows, rival], option)
            wins[rows[beats], rival[beats], option[beats]] = at + 1
            # A win at the strictest level holds at all. A pair that fails at a level fails at all above it.
            undecided[n] = undecided[n][:, ~beats if is_strictest else beats]
    return found


@np.errstate(invalid="ignore")
def _beats(contest: Contest, rows: NDArray, rivals: NDArray, others: NDArray) -> NDArray:
    options, beats = contest.options, np.zeros(len(rows), bool)

    def taken(part: slice, columns: NDArray) -> Estimates:
        at = rows[part], columns[part]
        batches = options.batches and BatchMeans(*(each[at] for each in options.batches))
        return Estimates(options.value[at], options.below[at], options.above[at], batches)

    step = _PAIRS_AT_ONCE if options.batches else max(1, len(rows))
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        rival, other = taken(part, rivals), taken(part, others)
        margin = rival.overstates(other, contest.add_outright.item(), contest.tail)
        beats[part] = rival.value - other.value > margin
    return beats

"""Finds the numbers that a few trials decide."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.intervals import are_all_0_or_1
from dicesim.core.statistics.variables import pooled_error

if TYPE_CHECKING:
    import xarray as xr

EVENTS_TO_TRUST_A_SPREAD = 100
_HANDFUL, _TRIALS_TO_ONE_OF_A_HANDFUL = 10, 20
_FAR_OUT, _OUTSIZED = 10, 5
_NOTICEABLE_SHARE = 0.02
_NEARLY_ALL = 0.9


class FewTrials(NamedTuple):
    """For each of some means, the few trials that dominate it."""

    number: NDArray
    """How many trials dominate the mean, or 0 where none do."""
    share: NDArray
    """How much of the mean comes from them."""
    is_chance: NDArray

    def only(self, marked: NDArray) -> "FewTrials":
        return self._replace(number=self.number * marked)


def _handful(trials: NDArray) -> NDArray:
    """A handful is ten, or fewer where ten would be more than a twentieth of the trials."""
    return np.minimum(trials // _TRIALS_TO_ONE_OF_A_HANDFUL, _HANDFUL)


def dominating_trials(lengths: NDArray, values: NDArray, counts: NDArray) -> FewTrials:
    """Find the dominating trials of histograms laid end to end, each rising and without counts of 0.

    The handful of trials furthest from the median dominate if they hold half of the squared distances from
    it, lie 10 times as far from it as the others, are 5 times their size, and make up 2% of the total size.
    """
    rows = np.repeat(np.arange(len(lengths)), lengths)
    starts, reached = np.cumsum(lengths) - lengths, np.append(0, np.cumsum(counts))

    def by_row(amounts: NDArray, at: NDArray | slice = slice(None)) -> NDArray:
        return np.bincount(rows[at], amounts, len(lengths))

    trials = reached[starts + lengths] - reached[starts]
    medians = np.append(values, 0)[np.searchsorted(reached[1:], reached[starts] + (trials + 1) // 2)]
    distances, sizes = np.abs(values - medians[rows].astype(float)), np.abs(values.astype(float))
    # Only ratios count, and the squares of floats themselves may overflow or vanish.
    units = np.zeros(len(lengths))
    np.maximum.at(units, rows, sizes)
    powers = 1 - np.frexp(units)[1][rows]  # A yes or no stays as it is.
    distances, sizes = np.ldexp(distances, powers), np.ldexp(sizes, powers)
    places = np.arange(len(rows)) - starts[rows]
    ends = np.flatnonzero((places < _HANDFUL) | (places >= lengths[rows] - _HANDFUL))
    ends = ends[np.lexsort((-distances[ends], rows[ends]))]
    far, handful = distances[ends], _handful(trials)
    taken = np.clip(handful[rows[ends]] - _sums_before(counts[ends], rows[ends]), 0, counts[ends])
    squares, all_squares = by_row(taken * far**2, ends), by_row(counts * distances**2)
    with np.errstate(divide="ignore", invalid="ignore"):
        # Only those that really stand out are told of: two jackpots, and not the eight next highest too.
        told = taken * (
            _sums_before(np.nan_to_num(taken * far**2 / squares[rows[ends]]), rows[ends]) < _NEARLY_ALL
        )
        size, all_size, others = by_row(taken * far, ends), by_row(counts * sizes), trials - handful
        dominate = (
            (squares > all_squares / 2)
            & (squares / handful >= _FAR_OUT**2 * (all_squares - squares) / others)
            & (size / handful >= _OUTSIZED * (all_size - by_row(taken * sizes[ends], ends)) / others)
            & (size >= _NOTICEABLE_SHARE * all_size)
        )
        share = np.minimum(by_row(told * far, ends) / all_size, 1)
    is_chance = by_row((values != 0) & (values != 1)) == 0
    dominate &= ~is_chance | (all_size <= handful)
    number = np.where(is_chance, all_size, by_row(told, ends))
    return FewTrials(np.where(dominate, number, 0).astype(int), np.where(is_chance, 1, share), is_chance)


def _sums_before(amounts: NDArray, rows: NDArray) -> NDArray:
    """For each entry, the sum of the earlier ones in its row."""
    before = np.cumsum(amounts) - amounts
    return before - before[np.searchsorted(rows, rows)]


def dominating_trials_of_sums(mean: NDArray, error: NDArray, trials: NDArray) -> FewTrials:
    """Find the dominating trials by Kish's effective number of trials. No value may be negative.

    That is the squared sum over the sum of squares: k, if k trials have one value and the others have 0.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        number = np.rint(trials / (1 + (trials - 1) * (error / mean) ** 2))
    number = np.where(number <= _handful(trials), number, 0).astype(int)
    return FewTrials(number, np.ones(number.shape), are_all_0_or_1(mean, error, trials))


def events_in_contests(data: "xr.Dataset", among: str, show: str) -> "xr.DataArray":
    """For each contest between chances, the most times that an option saw the rarer result.

    It is 0 if that is more than a handful, and where the options are not chances.
    """
    chances = data[show]
    trials = data["trials"].broadcast_like(chances).transpose(*chances.dims)
    hits, misses = ((share * trials).round().max(among) for share in (chances, 1 - chances))
    events = hits.clip(max=misses)
    is_few = events <= _handful(trials.max(among).values)
    if show == "expected_value":
        errors = pooled_error(data).transpose(*chances.dims).values
        is_chance = chances.copy(data=are_all_0_or_1(chances.values, errors, trials.values))
        is_few &= (is_chance | chances.isnull()).all(among)
    return events.where(is_few, 0)


def trials_for_events(events: int, trials: int) -> int:
    """About how many trials would show enough of so rare an event, to one significant digit."""
    return int(float(f"{trials * EVENTS_TO_TRUST_A_SPREAD / events:.0e}"))

"""Chances that a measure's dataset lacks: that of no value, and those of ranges of its results."""

import math

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from dicesim.analysis.results import Results
from dicesim.core.measures.table import MeasureTable
from dicesim.core.statistics import clean_sum, estimate_names

_TAIL = 0.005
_DIGITS_KEPT = 4


def chance_of_none(results: Results, measure: str) -> xr.Dataset:
    """Return, as `probability`, the chance that a trial has no value, for each entry that counts its own."""
    table, cells = results.table(measure), range(results.sweep.size)

    def count(own: MeasureTable) -> tuple[NDArray, NDArray]:
        trials = own.compute(cells, ["trials"])["trials"].reshape(-1, *[1] * len(own.size_dims))
        return trials - own.entry_sizes(cells), trials

    chance, low, high = table.chance_of(count)
    parts = [chance, low, high, np.full(chance.shape, np.nan), np.broadcast_to(count(table)[1], chance.shape)]
    return _dataset(table, table.size_dims, parts, f"chance that {measure} is None")


def round_edges(table: MeasureTable, most: int) -> list[float]:
    """Choose about so many round numbers, evenly spaced over all but the rarest of each cell's results."""
    ends = []
    for cell in range(len(table.cells.version_of)):
        for values, weights in table.results_of(cell):
            if len(values):
                below = np.cumsum(weights) / np.sum(weights)
                ends += values[np.searchsorted(below, [_TAIL, 1 - _TAIL])].tolist()
    least, greatest = min(ends), max(ends)
    # Results are stored to four digits, so an edge with more would cut through one of their bins.
    finest = 10.0 ** (math.floor(math.log10(max(-least, greatest) or 1)) - _DIGITS_KEPT + 1)
    wanted = max(greatest / most - least / most, finest if table.measure.is_binned else 1)
    power = math.floor(math.log10(wanted))
    digit = next(each for each in (1, 2, 5, 10) if float(f"{each}e{power}") >= wanted)
    step = float(f"{digit}e{power}")
    multiples = range(math.floor(least / step), math.floor(greatest / step) + 2)
    return [float(f"{digit * multiple}e{power}") for multiple in multiples]


def chances_between(results: Results, measure: str, edges: list[float]) -> xr.Dataset:
    """Return, as `probability`, the chance of each range that the edges cut out, the two open ends included.

    A range includes its lower edge, which is its `outcome`.
    """
    results, cells = results.with_thresholds(measure, edges), range(results.sweep.size)
    table = results.table(measure)

    def count(own: MeasureTable) -> tuple[NDArray, NDArray]:
        sizes = own.sample_sizes(cells)[:, None]
        tails = np.rint(np.nan_to_num(own.compute(cells, ["at_least"])["at_least"]) * sizes)
        return -np.diff(np.hstack([sizes, tails]), append=0) + 0.0, sizes

    chance, low, high = table.chance_of(count)
    tails = results.select(measure, "at_least")["at_least_exact"].values.reshape(len(cells), -1)
    exact = clean_sum(np.insert(tails, 0, 1, axis=1), -np.insert(tails, len(edges), 0, axis=1))
    parts = [chance, low, high, exact, np.broadcast_to(table.sample_sizes(cells)[:, None], chance.shape)]
    data = _dataset(table, ("outcome",), parts, f"chance that {measure} is in each range{table.condition}")
    return data.assign_coords(outcome=[-math.inf, *edges])


def _dataset(table: MeasureTable, own_dims: tuple[str, ...], parts: list[NDArray], name: str) -> xr.Dataset:
    shape = [*map(table.size, table.axes), *parts[0].shape[1:]]
    names = [*estimate_names("probability"), "trials"]
    variables = {
        each: ((*table.axes, *own_dims), part.reshape(shape), {"long_name": name})
        for each, part in zip(names, parts, strict=True)
    }
    dims = {*table.axes, *table.size_dims}
    coords = {each: tuple(labels) for each, labels in table.coords.items() if dims.issuperset(labels.dims)}
    return xr.Dataset(variables, coords)

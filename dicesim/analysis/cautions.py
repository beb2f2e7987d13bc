"""Finds the means and verdicts that a reader must be warned of, among those that were asked for."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dicesim.analysis.selection import Selection
from dicesim.core.cautions import (
    PlaceName,
    few_trials_cautions,
    inexact_chance_cautions,
    lone_learner_cautions,
    no_spread_cautions,
    no_spread_difference_cautions,
    rounding_cautions,
    verdict_cautions,
    withheld_cautions,
)
from dicesim.core.errors import InputError
from dicesim.core.measures.kinds import MEASURE_CLASSES
from dicesim.core.measures.table import MeasureTable
from dicesim.core.presentation import Where
from dicesim.core.samples import Coords, is_sample, label_with_settings
from dicesim.core.statistics import (
    VALID_LEARNERS,
    FewTrials,
    cell_dims,
    estimate_names,
    events_in_contests,
    has_sample_sizes,
    lacks_interval,
    quantile_share,
)

if TYPE_CHECKING:
    import xarray as xr

_CELLS_AT_ONCE = 1_000
_THIN_SHARE = 0.05
_MOST_CHOSEN_ONE_BY_ONE = 5


def table_cautions(
    table: MeasureTable,
    shown: Collection[str] = ("expected_value", "std_dev"),
    where: Where | None = None,
    by_trials: "xr.DataArray | None" = None,
) -> list[str]:
    """Warn about the `shown` variables. `by_trials` marks the means in use: by default, the inexact."""
    return [
        *table.cautions(shown),
        *_mean_cautions(table, shown, where, by_trials),
        *_chance_cautions(table, shown, where),
        *_learner_cautions(table, where),
    ]


def _learner_cautions(table: MeasureTable, where: Where | None) -> list[str]:
    if not table.learner:
        return []
    selection = Selection(table, [VALID_LEARNERS], where)
    name = _place_names({dim: selection.coords[dim].values for dim in selection.dims}, selection.coords)
    is_lone = selection.arrays()[VALID_LEARNERS] == 1
    return lone_learner_cautions(table.measure.name, is_lone & ~_is_thin_end(table, where), name)


def _is_thin_end(table: MeasureTable, where: Where | None) -> NDArray:
    """Mark the steps that few trials reach, which every series has, unless steps were asked for."""
    if not table.step or table.step in (where or {}):
        return np.array(False)
    sizes = Selection(table, [table.valid], where).arrays()[table.valid]
    return sizes < _THIN_SHARE * sizes.max(axis=-1, keepdims=True, initial=0)


def refuse_rounded_outcome(table: MeasureTable, shown: Collection[str], where: Where) -> None:
    """Raise if the chance of one result is asked for, where only that of a range of results is known."""
    if len(where.get("outcome", ())) == 1 and _rounded_cells(table, shown, where).any():
        raise InputError(
            f"The chance that {table.measure.name} is exactly {where['outcome'][0]:g} is not known, since "
            "its results were rounded down to four significant digits. Ask for at_least instead."
        )


def _rounded_cells(table: MeasureTable, shown: Collection[str], where: Where | None) -> NDArray:
    if not any(name.startswith(("probability", "counts")) or quantile_share(name) for name in shown):
        return np.zeros(0, bool)
    return table.rounded(Selection(table, ["trials"], where).cells.ravel().tolist())


def _chance_cautions(table: MeasureTable, shown: Collection[str], where: Where | None) -> list[str]:
    cautions = rounding_cautions(table.measure.name, _rounded_cells(table, shown, where))
    for name in {"probability_exact", "at_least_exact"}.intersection(shown):
        selection = Selection(table, [name], where)
        marked = Selection(table, ["truncated"], where).arrays()["truncated"].ravel() > 0
        if marked.any():
            slabs = (np.isnan(slab[name]).any(axis=1) for slab in selection.slabs())
            marked &= np.concatenate(list(slabs))
        labels = {axis: selection.coords[axis].values for axis in table.axes}
        cautions += inexact_chance_cautions(
            table.measure.name, marked, _place_names(labels, selection.coords)
        )
    return cautions


def _mean_cautions(
    table: MeasureTable, shown: Collection[str], where: Where | None, by_trials: "xr.DataArray | None"
) -> list[str]:
    has_mean, has_spread = (any(v.startswith(n) for v in shown) for n in ("expected_value", "std_dev"))
    if not has_mean and not has_spread:
        return []
    selection, measure = Selection(table, ["expected_value"], where), table.measure.name
    labels = {dim: selection.coords[dim].values for dim in selection.dims}
    cells = selection.cells.ravel()
    means, spreads = table.withheld(cells.tolist())
    cell_name = _place_names({axis: labels[axis] for axis in table.axes}, selection.coords)
    cautions = withheld_cautions(measure, means, spreads & has_spread, cell_name)
    if by_trials is not None and not by_trials.any():
        return cautions
    few, trials = _few_trials(selection, unless_exact=by_trials is None)
    names = ["expected_value", "expected_value_low", "expected_value_exact"]
    mean, low, exact = Selection(table, names, where).arrays().values()
    in_use = np.isnan(exact) if by_trials is None else _spread_over(by_trials, labels)
    in_use = in_use & ~_is_thin_end(table, where)
    if by_trials is not None or table.step:
        few = few.only(in_use.reshape(trials.shape))
    if has_mean:
        cautions += no_spread_cautions(
            measure, in_use & ~np.isnan(mean) & np.isnan(low), _place_names(labels, selection.coords)
        )
    name = _place_names(labels, selection.coords)
    return cautions + few_trials_cautions(measure, few, trials, name, is_part=bool(table.valid))


def dataset_cautions(measure: str, data: "xr.Dataset", by_trials: "xr.DataArray") -> list[str]:
    """Warn about the means of a dataset that has no ledger at hand."""
    means = data["expected_value"]
    labels = {str(dim): means[dim].values for dim in means.dims}
    name, cautions = _place_names(labels, means.coords), []
    if "truncated" in data:
        withheld = _spread_over(data["truncated"].notnull() & data["expected_value_exact"].isnull(), labels)
        cautions += withheld_cautions(measure, withheld, withheld, name)
    if not by_trials.any():
        return cautions
    cautions += no_spread_cautions(measure, _spread_over(lacks_interval(data) & by_trials, labels), name)
    for kind in MEASURE_CLASSES.values():
        if few := kind.few_trials_in(data):
            few, trials = few.only(_spread_over(by_trials, labels)), _spread_over(data["trials"], labels)
            return cautions + few_trials_cautions(measure, few, trials, name, is_part=has_sample_sizes(data))
    return cautions


def difference_cautions(measure: str, differences: "xr.Dataset", show: str = "expected_value") -> list[str]:
    """Warn about the differences that have neither an interval nor an exact value."""
    if f"{show}_low" not in differences:
        return []
    value, low, _, exact = (differences[name] for name in estimate_names(show))
    marked = value.notnull() & low.isnull() & exact.isnull()
    labels = {str(dim): marked[dim].values for dim in marked.dims}
    return no_spread_difference_cautions(measure, marked.values, _place_names(labels, marked.coords))


def contest_cautions(measure: str, data: "xr.Dataset", ranking: "xr.Dataset", show: str) -> list[str]:
    """Warn about simulated verdicts between chances."""
    *others, among = map(str, ranking.standing.dims)
    if ranking.is_exact.all():
        return []
    events = events_in_contests(data, among, show).where(~ranking.is_exact, 0)
    # Any whole distribution has a thin tail, where "too close to call" already says enough.
    along_a_cell = math.prod(data.sizes[dim] for dim in others if dim not in cell_dims(data))
    if along_a_cell > _MOST_CHOSEN_ONE_BY_ONE:
        events = events.where((ranking.is_present & (ranking.standing != 1)).any(among), 0)
    labels = {dim: data[dim].values for dim in others}
    trials = data["trials"].broadcast_like(data[show]).max(among)
    counts, name = (
        (_spread_over(events, labels), _spread_over(trials, labels)),
        _place_names(labels, data.coords),
    )
    return verdict_cautions(measure, *counts, name, is_part=has_sample_sizes(data))


def target_cautions(ranking: "xr.Dataset", closest_to: float | None) -> list[str]:
    """Warn about a target that the options do not straddle, such as 50 for a chance of 0.5."""
    if closest_to is None:
        return []
    values = ranking["value"].values[~np.isnan(ranking["value"].values)]
    if not len(values) or values.min() <= closest_to <= values.max():
        return []
    side, end = ("above", "highest") if closest_to > values.max() else ("below", "lowest")
    return [
        f"{closest_to:g} is {side} every value, so the closest is only the {end}. "
        f"The values run from {values.min():z.4g} to {values.max():z.4g}."
    ]


def _few_trials(selection: Selection, unless_exact: bool) -> tuple[FewTrials, NDArray]:
    """Also returns the trials. Each array has a row for each cell, then the measure's dimensions."""
    table, cells, parts = selection.table, selection.cells.ravel(), []
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        some = cells[start : start + _CELLS_AT_ONCE].tolist()
        few = table.few_trials(some)
        if unless_exact and few.number.any():
            few = few.only(np.isnan(table.compute(some, ["expected_value_exact"])["expected_value_exact"]))
        parts.append([selection.taken(part, table.mean_dims) for part in few])
    few = FewTrials(*map(np.concatenate, zip(*parts, strict=True)))
    trials = selection.taken(table.entry_sizes(cells.tolist()), table.size_dims)
    return few, np.broadcast_to(trials.T, few.number.T.shape).T


def _spread_over(values: "xr.DataArray", labels: Mapping[str, Sequence[Any] | NDArray]) -> NDArray:
    sizes = {dim: len(along) for dim, along in labels.items()}
    return values.variable.set_dims(sizes).transpose(*sizes).values


def _place_names(labels: Mapping[str, NDArray], coords: Coords) -> PlaceName:
    def label(dim: str, at: Any) -> Any:
        return label_with_settings(coords, dim, at) if is_sample(coords, dim) else labels[dim][at]

    def name(position: int) -> str:
        point = np.unravel_index(position, [len(along) for along in labels.values()])
        return ", ".join(f"{dim}={label(dim, at)}" for dim, at in zip(labels, point, strict=True))

    return name

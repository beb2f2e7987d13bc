"""Tidy rows of estimates: as they are, averaged, as differences from one label's, or as a wide table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dicesim.analysis.cautions import difference_cautions, refuse_rounded_outcome, table_cautions
from dicesim.analysis.results import Results
from dicesim.analysis.selection import Selection
from dicesim.core.argument_types import check_name
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError, suggestion
from dicesim.core.measures.base import Label
from dicesim.core.measures.table import MeasureTable
from dicesim.core.presentation import Where
from dicesim.core.samples import is_sample, labels_with_settings, refuse_setting, with_settings
from dicesim.core.statistics import (
    GROUPS,
    LEARNER_COUNTS,
    LEARNING,
    PAIRING,
    VALID_LEARNERS,
    average,
    compares_related_groups,
    difference,
    estimate_names,
    stored_name,
    with_sample_sizes,
)
from dicesim.core.text import free_name
from dicesim.sweep.conditions import (
    Conditions,
    dimension_named,
    labels_by_dimension,
    pairs_of,
    read_versus,
    read_where,
    selectable_labels,
    several,
)

if TYPE_CHECKING:
    import xarray as xr

Row = dict[str, Any]
_NOT_SHOWN = (*PAIRING, *LEARNING, LEARNER_COUNTS)


class Rows(NamedTuple):
    """A table that is computed as it is read, and can be read once."""

    columns: list[str]
    rows: Iterator[Row]


class WideRows(Rows):
    has_exact = False
    """Whether any value is exact, which a wide table has no column to show."""


def variable_named(table: MeasureTable, name: str | None) -> str:
    """Find a variable in any letter case. The default is the mean, or else each label's chance."""
    check_name(name or "", "A variable")
    wanted = stored_name(name or table.headline)
    table.offer(wanted)
    if wanted in table.hidden:
        raise InputError(f"{table.measure.name} holds labels, which have no {name}. Show probability.")
    if wanted not in table.variables or wanted in _NOT_SHOWN:
        choices = [each for each in table.variables if each not in {*table.hidden, *_NOT_SHOWN}]
        raise InputError(f"{table.measure.name} has no variable {name!r}. {suggestion(wanted, choices)}")
    if table.kept and table.kept_trials and wanted in table.unpublished:
        table.kept_trials.require_some()
    return wanted


def shown_variables(table: MeasureTable, show: Iterable[str]) -> list[str]:
    """List each variable with its interval and exact value."""
    names = [variable_named(table, name) for name in list(show) or [table.headline]]
    shown = [
        companion for name in names for companion in estimate_names(name) if companion in table.variables
    ]
    if len({table.variables[name].own_dims for name in shown} - {()}) > 1:
        raise InputError("Variables by outcome and by threshold cannot share rows. Ask for them separately.")
    return list(dict.fromkeys([*shown, *_counts_behind(table, shown)]))


def _counts_behind(table: MeasureTable, shown: Sequence[str]) -> list[str]:
    kept = table.kept if table.unpublished.intersection(shown) else ""
    return list(filter(None, ["trials", table.valid, kept, table.stopped_early]))


def ask(
    results: Results,
    measure: str | None = None,
    show: str | Iterable[str] | None = None,
    where: Conditions = None,
    versus: Conditions = None,
    average_over: str | Iterable[str] | None = None,
    wide: str | None = None,
) -> tuple[Rows, list[str]]:
    """A query as it was typed, with its cautions. The steps go in the order of the arguments."""
    # Plain rows show what is stored. Nothing is worked out from exact values that are not trusted.
    table = (results if versus or average_over or wide else results.as_stored).table(measure)
    shown = shown_variables(table, several(show))
    labels = labels_by_dimension(table, shown)
    chosen = read_where(where, selectable_labels(table, shown))
    refuse_setting(table.coords, several(average_over), "--average-over")
    refuse_setting(table.coords, [name for name, _ in pairs_of(versus, "--versus")], "--versus")
    refuse_setting(table.coords, several(wide), "--wide")
    averaged = averaged_dimensions(average_over, labels)
    left = {dim: along for dim, along in labels.items() if dim not in averaged}
    refuse_rounded_outcome(table, shown, chosen)
    cautions: list[str] = []
    if versus:
        base = read_versus(versus, labels)
        refuse_averaged(base[0], averaged, "--versus")
        found, cautions = _worked_out(results, table, shown, chosen, averaged, base)
        if is_sample(table.coords, base[0]):  # The cell that is subtracted need not have those settings.
            cells = Selection(table, ["trials"], chosen).coords[base[0]].values.tolist()
            chosen = _without_settings(table, chosen) | {base[0]: cells}
        if base[0] in chosen:
            chosen = {**chosen, base[0]: list(dict.fromkeys([*chosen[base[0]], base[1]]))}
    elif averaged:
        found, cautions = _worked_out(results, table, shown, chosen, averaged, None)
    else:
        found = query(table, several(show), chosen)
    if wide:
        refuse_averaged(dim := dimension_named(wide, labels), averaged, "--wide")
        if len(several(show)) > 1:
            raise InputError("--wide has room for one variable. Give --show once.")
        down = with_settings(table.coords, [name for name in left if name != dim])
        names = labels_with_settings(table.coords, dim) if is_sample(table.coords, dim) else []
        found = _wide(found, down, dim, shown[0], dict(enumerate(names)))
    return found, [*table_cautions(table, set(shown) - table.hidden, chosen), *cautions]


def _without_settings(table: MeasureTable, where: Where) -> dict[str, Sequence[Label]]:
    return {name: labels for name, labels in where.items() if name not in table.settings}


def averaged_dimensions(names: str | Iterable[str] | None, dims: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(dimension_named(name, dims) for name in several(names)))


def refuse_averaged(dim: str, averaged: Sequence[str], flag: str) -> None:
    if dim in averaged:
        raise InputError(f"{dim} is averaged away, so {flag} cannot use it. Name another dimension.")


def averaged_data(results: Results, data: "xr.Dataset", where: Where, dims: Sequence[str]) -> "xr.Dataset":
    """`data` holds the cells that `where` selects."""
    if not dims:
        return data
    if (groups := data["trials"].attrs.get(GROUPS)) in dims:
        raise InputError(f"To average over the values of {groups}, leave out --by.")
    keys = cell_keys(results, where)
    axes = [dim for dim in dims if dim in keys.dims]
    keys = keys.transpose(..., *axes)
    groups = keys.values.reshape(-1, int(np.prod([keys.sizes[dim] for dim in axes])))
    copies = [counts[at] for _, at, counts in (np.unique(row, False, True, True) for row in groups)]
    return average(data, dims, keys.copy(data=np.reshape(copies, keys.shape)))


def cell_keys(results: Results, where: Where) -> "xr.DataArray":
    import xarray as xr

    table = results.table()
    return xr.DataArray(
        np.array(results.sweep.keys)[Selection(table, ["trials"], where).cells], dims=table.axes
    )


def query(table: MeasureTable, show: Sequence[str] = (), where: Where | None = None) -> Rows:
    """The rows stream from the ledger without xarray, whose import alone takes longer than a query."""
    shown = shown_variables(table, show)
    if any(map(table.depends_on_equilibrium, shown)):
        shown = list(dict.fromkeys([*shown, table.under_equilibrium]))
    selection = Selection(table, shown, where)
    return Rows([*_label_columns(selection), *selection.variables], _rows(selection))


def _worked_out(
    results: Results,
    table: MeasureTable,
    shown: list[str],
    where: Where,
    averaged: Sequence[str],
    versus: tuple[str, Label] | None,
) -> tuple[Rows, list[str]]:
    """`versus` is a dimension, and the label along it whose values are subtracted. Also gives cautions."""
    for name in shown:
        if (stem := name.rpartition("_"))[2] in ("low", "high", "se") and stem[0] not in shown:
            lack = "difference" if versus else "average"
            raise InputError(f"{name} has no {lack}. Show {stem[0]}, which has an interval.")
    helpers = [*(f"{name}_se" for name in shown), VALID_LEARNERS]
    if "expected_value" in shown:
        helpers += [*PAIRING, *LEARNING]
    needed = [*shown, *filter(table.variables.__contains__, helpers)]

    def selected(where: Where) -> tuple["xr.Dataset", dict[str, "xr.DataArray"]]:
        whole = Selection(table, needed, where).dataset()
        counts = {name: whole[name] for name in _counts_behind(table, shown)}
        data = with_sample_sizes(whole).drop_vars(table.stopped_early, errors="ignore")
        sums = {}
        for name, count in counts.items():  # The entries of one cell share their trials.
            fewest = count.min(set(averaged) & set(count.dims) - set(table.axes))
            sums[name] = fewest.sum(set(averaged) & set(fewest.dims)).astype(count.dtype)
        return averaged_data(results, data, where, averaged), sums

    data, counts = selected(where)
    found = data
    own = Selection(table, shown, where)
    columns = [name for name in _label_columns(own) if name in data.coords]
    if versus:
        dim, label = versus
        base = {**(_without_settings(table, where) if is_sample(table.coords, dim) else where), dim: [label]}
        if dim in table.axes:
            is_itself = cell_keys(results, where) == cell_keys(results, base).squeeze(dim)
            is_itself = is_itself.all(set(averaged) & set(table.axes))
        else:
            is_itself = data[dim].reset_coords(drop=True) == label
        baseline = selected(base)[0].reset_coords(drop=True).isel({dim: 0}, drop=True)
        share_trials = dim not in table.axes or compares_related_groups(data, [dim])
        found = difference(data, baseline, share_trials=share_trials, is_itself=is_itself)
        found = found.assign_coords(data.coords).assign(versus=label)
        columns.append("versus")
    found = found.assign(counts)
    rows = rows_of(found, [*columns, *shown], [dim for dim in own.dims if dim not in averaged])
    return rows, difference_cautions(table.measure.name, found) if versus else []


def rows_of(data: "xr.Dataset", columns: list[str], dims: Sequence[str]) -> Rows:
    sizes = {dim: data.sizes[dim] for dim in dims}
    values = (data[name].variable.set_dims(sizes).values.ravel().tolist() for name in columns)
    return Rows(columns, (dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)))


def _wide(found: Rows, down: list[str], across: str, variable: str, names: Mapping[Any, str]) -> WideRows:
    """Make a column for each label, with the exact value where there is one, and otherwise the simulated.

    `names` has the headings of any labels that would say too little by themselves.
    """
    lines: dict[tuple, Row] = {}
    headings: dict[Label, str] = {}
    has_exact = variable.endswith("_exact")
    for row in found.rows:
        if row[across] not in headings:
            name = names.get(row[across]) or key_text(row[across])
            headings[row[across]] = free_name(name, [*down, *headings.values()])
        line = lines.setdefault(tuple(row[dim] for dim in down), {dim: row[dim] for dim in down})
        exact = row.get(f"{variable}_exact", np.nan)
        line[headings[row[across]]] = row[variable] if np.isnan(exact) else exact
        has_exact = has_exact or not np.isnan(exact)
    rows = WideRows([*down, *headings.values()], iter(lines.values()))
    rows.has_exact = has_exact
    return rows


def _label_columns(selection: Selection) -> list[str]:
    return list(dict.fromkeys([*with_settings(selection.coords, selection.dims), *selection.coords]))


def _rows(selection: Selection) -> Iterator[Row]:
    dims, coords = selection.dims, selection.coords
    points = product(*(coords[dim].values.tolist() for dim in dims))
    places = np.ndindex(*(len(coords[dim].values) for dim in dims))
    further = {name: [dims.index(dim) for dim in c.dims] for name, c in coords.items() if name not in dims}
    for slab in selection.slabs():
        # Transposed, so that a variable with one value a cell is repeated along the measure's dimensions.
        spread = np.broadcast_arrays(*(values.T for values in slab.values()))
        for values in zip(*(part.T.ravel().tolist() for part in spread), strict=True):
            row = dict(zip(dims, next(points), strict=True))
            if further:
                at = next(places)
                row |= {
                    name: coords[name].values.item(*(at[i] for i in axes)) for name, axes in further.items()
                }
            yield row | dict(zip(slab, values, strict=True))

"""What changed between two sweeps. Cells are matched by their labels."""

import copy
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dicesim.analysis.cautions import difference_cautions
from dicesim.analysis.matching import matched
from dicesim.analysis.query import Rows, cell_keys, rows_of, variable_named
from dicesim.analysis.results import Results
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError
from dicesim.core.measures.base import Totals
from dicesim.core.measures.by_learner import for_every_learner
from dicesim.core.measures.outcome import Outcome
from dicesim.core.measures.real import Real, bins_of, numbers_of
from dicesim.core.measures.record import Record
from dicesim.core.measures.table import MeasureTable
from dicesim.core.samples import with_settings
from dicesim.core.statistics import as_mean, changes, estimate_names, quantile_share
from dicesim.core.text import capitalised, counted, free_name, listed, one_line
from dicesim.store.revisions import read_sweep, revisions
from dicesim.store.storage import Storage
from dicesim.sweep.conditions import Conditions, labels_by_dimension, read_where, split_conditions
from dicesim.sweep.resolved import ResolvedSweep

if TYPE_CHECKING:
    import xarray as xr

_MOST_TOLD, _MOST_NAMED, _MOST_MEASURES = 3, 5, 4
_NEW_AXIS = "Only the newer sweep has the axis {}, so each of its labels is compared with the same cell."


def previous_different(storage: Storage, sweep: ResolvedSweep) -> int:
    """The number of the latest revision that has other cells."""
    for revision in reversed(revisions(storage)):
        if (earlier := read_sweep(storage, revision)).keys != sweep.keys or earlier.axes != sweep.axes:
            return revision.number
    raise InputError(
        f"{storage.location} has held only these cells. Run an edited sweep, or name another folder."
    )


class Difference(NamedTuple):
    quantity: str
    found: "xr.Dataset"
    is_itself: "xr.DataArray"
    unmatched: list[str]
    """Sentences on the cells that only one side has."""
    left_out: list[str]
    """Sentences on the measure's own entries that only one side has."""

    def rows(self) -> Rows:
        """Return the differences as rows, with the surest first."""
        found, dims = self.found, list(map(str, self.found["difference"].dims))
        labels = with_settings(found.coords, dims)
        settings = {name: found[name].variable for name in labels if name not in dims}
        names = {name: free_name(name, labels) for name in (*estimate_names("difference"), "change")}
        words = np.choose(found["direction"].values.astype(int) + 1, ["lower", "no change seen", "higher"])
        is_same = (self.is_itself | (found["difference_exact"] == 0)).transpose(*dims).values
        found = found.assign(change=(dims, np.where(is_same, "none", words)))
        sizes = np.nan_to_num(abs(found["difference_exact"].fillna(found["difference"])).values.ravel())
        order = np.lexsort((-sizes, is_same.ravel(), -found["sureness"].values.ravel()))
        inner = {dim: f"_{at}" for at, dim in enumerate(dims)}
        found = found[list(names)].reset_coords(drop=True).rename(inner)
        found = found.rename(names).rename({v: k for k, v in inner.items()})
        columns, rows = rows_of(found.assign_coords(settings), [*labels, *names.values()], dims)
        return Rows(columns, map(list(rows).__getitem__, order.tolist()))

    def summary(self, most: int = _MOST_TOLD) -> list[str]:
        cautions = difference_cautions("this quantity", self.found, "difference")
        return [*self._changes(most), *_indented([*cautions, *self.left_out])]

    def _changes(self, most: int) -> list[str]:
        found, (columns, every) = self.found, self.rows()
        *dims, value, low, high, exact, _ = columns
        changed, count = int((found["direction"] != 0).sum()), found["difference"].size
        if not count:
            return []
        lines = []
        for _, row in zip(range(min(changed, most)), every, strict=False):
            place = ", ".join(f"{dim}={key_text(row[dim])}" for dim in dims)
            if not np.isnan(row[exact]):
                size = f"{row[exact]:+.6g} (exact)"
            elif np.isnan(row[low]):
                size = f"{row[value]:+.4g} (no interval)"
            else:
                size = f"{row[value]:+.4g} ({row[low]:+.3g} to {row[high]:+.3g})"
            lines.append(f"  {place}: {size}" if place else f"  {size}")
        heading = f"{self.quantity}: changed."
        if count > 1:
            heading = f"{self.quantity}: changed in {changed:,} of {count:,}."
        unsure = (found["direction"] == 0) & found["difference_exact"].isnull() & ~self.is_itself
        middle, lows, highs = (found[name].values for name in estimate_names("difference")[:3])
        reach = np.maximum(middle - lows, highs - middle)
        if not unsure.any():
            return [one_line(heading if changed else f"{self.quantity}: no change."), *_indented(lines)]
        least = reach[unsure.transpose(*found["difference"].dims).values].max()
        could = (
            f"one of over {least:.2g} would have shown"
            if np.isfinite(least)
            else "too little has run to tell"
        )
        if not changed:
            return [one_line(f"{self.quantity}: no change seen; {could}.")]
        return [one_line(heading), *_indented([*lines, f"  Elsewhere, no change seen; {could}."])]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {one_line(line.strip())}" for line in lines]


def difference_between(
    after: Results,
    before: Results,
    measure: str | None = None,
    show: str | None = None,
    where: Conditions = None,
    families: int = 1,
) -> Difference:
    if not after.sweep.sample and not before.sweep.sample:
        return _by_labels(after, before, measure, show, where, families)
    of_cells, others = split_conditions(where, labels := before.sweep.selectable | after.sweep.selectable)
    pairs = matched(after, before, read_where(of_cells, labels))
    difference = _by_labels(pairs.after, pairs.before, measure, show, others, families)
    table = pairs.after.table(measure)
    [dim], coords = table.axes, {name: tuple(table.coords[name]) for name in table.settings}
    coords[dim] = tuple(table.coords[dim]._replace(values=np.array(pairs.numbers)))
    return difference._replace(
        found=difference.found.assign_coords(coords),
        is_itself=difference.is_itself.assign_coords(coords),
        unmatched=[
            *_only_has("the newer sweep", after, pairs.only_after),
            *_only_has("the other sweep", before, pairs.only_before),
            *map(_NEW_AXIS.format, [axis for axis in after.axes if axis not in before.axes]),
        ],
    )


def _by_labels(
    after: Results, before: Results, measure: str | None, show: str | None, where: Conditions, families: int
) -> Difference:
    compared = after.table(measure).measure
    name, kinds = compared.name, {each.name: each.kind for each in before.sweep.layouts[0]}
    if name not in kinds:
        raise InputError(f"The other sweep has no measure {name}. It has {listed(list(kinds))}.")
    is_alike = kinds[name] == compared.kind
    if {kinds[name], compared.kind} == {Outcome.kind, Real.kind} and _is_by_outcome(after.table(name), show):
        after, before, is_alike = _as_floats(after, name), _as_floats(before, name), True
    if is_alike:  # What one side never saw has a chance, or a mean, of 0 there.
        after, before = after.widened_by(before, name), before.widened_by(after, name)
    new, old = after.table(name), before.table(name)
    show, _ = (variable_named(table, show or new.headline) for table in (new, old))
    if f"{show}_low" not in new.variables:
        raise InputError(f"{show} has no interval, so a change in it cannot be judged.")
    ours, theirs = (labels_by_dimension(table, [show]) for table in (new, old))
    lone = [dim for one, other in ((ours, theirs), (theirs, ours)) for dim in one if dim not in other]
    chosen = read_where(where, {**theirs, **ours})
    # An axis that only the newer sweep has is compared, label by label, with what stood in its place.
    if wide := [dim for dim in lone if dim in theirs and len(chosen.get(dim, theirs[dim])) != 1]:
        raise InputError(
            f"Only the other sweep has the axis {wide[0]}. Choose a label with --where {wide[0]}=…"
        )
    shared = {}
    for dim, along in {**theirs, **ours}.items():
        known = set(map(key_text, theirs.get(dim, along)))
        shared[dim] = [label for label in chosen.get(dim, along) if key_text(label) in known]

    def side(results: Results, labels: dict) -> "xr.Dataset":
        texts = {dim: dict(zip(map(key_text, along), along, strict=True)) for dim, along in labels.items()}
        own = {dim: [texts[dim][key_text(label)] for label in shared[dim]] for dim in labels}
        data = results.select(name, show, where=own).reset_coords(drop=True)
        data = as_mean(data, show) if quantile_share(show) else data
        data = data.assign(_key=cell_keys(results, own)).assign_coords({dim: shared[dim] for dim in labels})
        return data.squeeze([dim for dim in lone if dim not in ours and dim in labels], drop=True)

    now, then = side(after, dict(ours)), side(before, dict(theirs))
    is_itself = now["_key"] == then["_key"]
    found = changes(now, then, "expected_value" if quantile_share(show) else show, is_itself, families)
    quantity = new.variables[show].attrs["long_name"]
    unmatched = [*_only_in(after, before, "the newer sweep"), *_only_in(before, after, "the other sweep")]
    unmatched += [_NEW_AXIS.format(dim) for dim in lone if dim in after.axes]
    left_out = [
        f"Only one sweep has {dim} = {listed(sorted(texts), most=_MOST_NAMED)}, which cannot be compared."
        for dim in new.variables[show].own_dims
        if (texts := set(map(key_text, ours[dim])) ^ set(map(key_text, theirs.get(dim, ours[dim]))))
    ]
    return Difference(capitalised(quantity), found, is_itself, unmatched, left_out)


def _is_by_outcome(table: MeasureTable, show: str | None) -> bool:
    name = variable_named(table, show)
    return bool(table.variables[name].own_dims)


def _as_floats(results: Results, name: str) -> Results:
    """Returns a copy in which the measure's ints fall into the bins that floats do."""
    measure = results.table(name).measure
    if measure.is_binned:
        return results
    real, sweep = Real(name, measure.long_name, optional=measure.optional), results.sweep
    layouts = [tuple(real if each.name == name else each for each in layout) for layout in sweep.layouts]
    thresholds = numbers_of(np.unique(bins_of(np.array(sweep.thresholds.get(name, ()), float)))).tolist()
    floats = copy.copy(results)
    floats.sweep = replace(sweep, layouts=layouts, thresholds={**sweep.thresholds, name: thresholds})
    floats.records = [_in_bins(record, real) for record in results.records]
    return floats


def _in_bins(record: Record, real: Real) -> Record:
    """The record is good only for chances: it has no sums from which to take a mean."""

    def binned(totals: Totals) -> Totals:
        if real.name not in totals:
            return totals
        return totals | {real.name: real.total_in_bins(totals[real.name])}

    totals, answers = for_every_learner(binned, record.totals), dict(record.answers)
    if solved := real.answer_in_bins(answers.pop(real.name, None)):
        answers[real.name] = solved
    return replace(record, totals=totals, answers=answers)


def _only_in(results: Results, other: Results, side: str) -> list[str]:
    known = {dim: set(map(key_text, along)) for dim, along in other.sweep.dimensions.items()}
    has = (
        [dim not in known or key_text(label) in known[dim] for label in along]
        for dim, along in results.sweep.dimensions.items()
    )
    return _only_has(side, results, [cell for cell, shared in enumerate(product(*has)) if not all(shared)])


def _only_has(side: str, results: Results, cells: list[int]) -> list[str]:
    if not cells:
        return []
    names = "; ".join(map(results.sweep.cell_text, cells[:_MOST_NAMED]))
    if len(cells) > _MOST_NAMED:
        names += "; …"
    return [f"Only {side} has {counted(len(cells), 'cell')}: {names}"]


def edit_summary(after: Results, before: Results) -> list[str]:
    """A few lines on what an edit changed; none if no cell kept its labels and took other rules."""
    if not any(record.trials for record in before.records):
        return []
    shared = [name for name in after.sweep.measure_names if name in before.sweep.measure_names]
    names = shared[:_MOST_MEASURES]
    lines: list[str] = []
    for name in names:
        try:
            found = difference_between(after, before, name, families=len(names))
        except InputError:  # The axes, or the measure's kind, have changed too much to match.
            continue
        if not found.is_itself.all():
            lines += found.summary(1 if lines else _MOST_TOLD)
    return lines

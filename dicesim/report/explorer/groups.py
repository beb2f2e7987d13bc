"""The views of one measure for each value of another, as `dicesim query --by` gives them."""

from collections.abc import Iterator
from itertools import permutations

from dicesim.analysis.results import Results
from dicesim.core.errors import DicesimError
from dicesim.core.measures.splits import SPLITS
from dicesim.core.measures.table import MeasureTable
from dicesim.report.explorer.views import View, plain_view

_MOST_VIEWS, _MOST_GROUPS = 16, 100
_MOST_CELLS, _MOST_ESTIMATES, _MOST_TRIALS_READ = 10_000, 100_000, 100_000
"""These limits are on all such views together, since each counts its groups afresh."""


def grouped_views(results: Results) -> Iterator[tuple[View, list[str]]]:
    """Yield views with their cautions. The most telling come first."""
    sweep, records = results.sweep, dict(zip(results.sweep.keys, results.records, strict=True)).values()
    if not sweep.holds_code:
        return
    played = [record for record in records if record.trials]
    kept = sum(record.kept.trials for record in played if record.kept)
    views, cells, estimates, trials = _MOST_VIEWS, _MOST_CELLS, _MOST_ESTIMATES, _MOST_TRIALS_READ
    for table, by in _pairs(results):
        groups = _groups_of(by)
        new_cells, new_estimates = groups * sweep.size, groups * table.numbers_in(table.headline)
        is_stored = all(by.measure.name in getattr(each.totals.get(SPLITS), "parts", ()) for each in played)
        read = 0 if is_stored else kept
        if not (is_stored or kept) or new_cells > cells or new_estimates > estimates or read > trials:
            continue
        cells, estimates, trials = cells - new_cells, estimates - new_estimates, trials - read
        try:
            grouped = results.given(None, by.measure.name, table.measure.name)
        except (
            DicesimError
        ):  # No trial has had a value, or the kept trials are damaged, which `verify` tells.
            continue
        if not grouped.table().numbers_in(table.headline):
            continue
        view, [axis] = plain_view(grouped, table.measure.name, table.headline), grouped.sweep.groups
        if by.is_yes_or_no and not by.mean_dims:
            dimension = view.dimensions[view.dims.index(axis)]
            dimension["isScale"] = False
        view = view._replace(by=by.measure.name, cells=view.cells // len(grouped.sweep.groups[axis]))
        yield view, grouped.cautions_of_given
        if not (views := views - 1):
            return


def _pairs(results: Results) -> list[tuple[MeasureTable, MeasureTable]]:
    """Single chances are the most telling to split, and so are groups by a yes or no, a label or a set."""
    tables = list(map(results.table, results.sweep.measure_names))
    pairs = [
        (table, by)
        for table, by in permutations(tables, 2)
        if 1 < _groups_of(by) <= _MOST_GROUPS and table.numbers_in(table.headline)
    ]
    return sorted(pairs, key=lambda pair: (bool(pair[0].measure.dims), *(not t.is_yes_or_no for t in pair)))


def _groups_of(table: MeasureTable) -> int:
    """Return how many groups the measure would make, or 0 for a fraction, a series or a dict of amounts."""
    if table.measure.is_binned or table.step:
        return 0
    if table.measure.dims:
        return table.size(table.mean_dims[0]) if table.is_yes_or_no else 0
    return table.size("outcome")

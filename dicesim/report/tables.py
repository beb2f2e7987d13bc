"""Tables of each measure's means, and of the rules in plain words."""

import math
from typing import NamedTuple

import numpy as np

from dicesim.analysis.query import Row, query
from dicesim.analysis.results import Results
from dicesim.analysis.selection import Selection
from dicesim.core.commands import folder_command
from dicesim.core.documents.document import key_text
from dicesim.core.measures.table import MeasureTable
from dicesim.core.statistics import estimate_names
from dicesim.report.excerpts import extremes
from dicesim.report.rules import reading_of

ROWS_IN_A_TERMINAL = 30
_MOST_ROWS = 120
_NUMBER_HEADINGS = ("Simulated", "95% interval", "Exact")


class MeanRows(NamedTuple):
    columns: list[str]
    rows: list[Row]
    left_out: str
    """The sentence to put before the rows; empty if they are all there."""


class Table(NamedTuple):
    title: str
    label_headings: list[str]
    number_headings: tuple[str, ...]
    rows: list[tuple[list[str], list[str]]]
    """Each row's labels, and its numbers."""
    left_out: str
    command: str


def command(results: Results, verb: str, *options: str) -> str:
    return folder_command(verb, results.storage.location, *options)


def mean_rows(table: MeasureTable, most: int) -> MeanRows:
    """Every row in the sweep's order if they fit, and otherwise the highest and the lowest, in order."""
    columns, every_row = query(table)
    dims = table.dims(table.headline)
    shape = [table.size(dim) for dim in dims]
    if math.prod(shape) <= most:
        return MeanRows(columns, list(every_row), "")
    slabs = Selection(table, [table.headline, f"{table.headline}_exact"]).slabs()
    means = np.concatenate(
        [np.where(np.isnan(exact), mean, exact) for mean, exact in map(dict.values, slabs)]
    )
    rows = []
    for point in zip(*np.unravel_index(extremes(means.reshape(-1, 1), most), shape), strict=True):
        where = {dim: [table.coords[dim].values.item(at)] for dim, at in zip(dims, point, strict=True)}
        rows.append(next(query(table, where=where).rows))
    left_out = (
        f"Only the {most - most // 2} highest and the {most // 2} lowest of {means.size:,} rows are shown."
    )
    return MeanRows(columns, rows, left_out)


def means_table(results: Results, measure: str) -> Table:
    table = results.table(measure)
    columns, found, left_out = mean_rows(table, _MOST_ROWS)
    labels = [column for column in columns if column not in table.variables]
    rows = [([key_text(row[name]) for name in labels], _numbers(row, table)) for row in found]
    title = table.variables[table.headline].attrs["long_name"]
    rest = command(results, "query", f"--measure={measure}")
    headings = (*_NUMBER_HEADINGS, "Trials with a value" if table.valid else "Trials")
    return Table(f"{measure}: {title}", labels, headings, rows, left_out, rest)


def readings(results: Results) -> list[tuple[str, str]]:
    """The cells of the first table, each with how its rules were understood, where the model has said."""
    sweep = results.sweep
    if not any(reading_of(sweep, notes) for notes in sweep.notes):
        return []
    cells = dict.fromkeys(map(sweep.cell_with, mean_rows(results.table(), _MOST_ROWS).rows))
    texts = ((sweep.cell_text(cell), reading_of(sweep, sweep.notes[sweep.note_of[cell]])) for cell in cells)
    return [(cell, text) for cell, text in texts if text]


def _numbers(row: Row, table: MeasureTable) -> list[str]:
    mean, low, high, exact = (row[name] for name in estimate_names(table.headline))
    interval = f"{_number(low)} to {_number(high)}"
    if math.isnan(low) or math.isnan(high):
        interval = "–" if math.isnan(mean) else "none: no spread seen"
    trials = f"{row[table.valid or 'trials']:,}"
    if row.get(table.stopped_early):
        trials += ", stopped early"
    mark = ", under this equilibrium" if row.get(table.under_equilibrium) and not math.isnan(exact) else ""
    return [_number(mean), interval, _number(exact) + mark, trials]


def _number(value: float) -> str:
    if math.isnan(value):
        return "–"
    return f"{value:,.1f}" if abs(value) >= 1e5 else f"{value:z,.6g}".replace("inf", "∞")

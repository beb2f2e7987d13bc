"""Tables of each measure's means, and of the rules in plain words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dicesim.analysis.query import Row, query
from dicesim.analysis.question import Question, quantity_of
from dicesim.analysis.results import Results
from dicesim.analysis.selection import Selection
from dicesim.core.commands import folder_command
from dicesim.core.documents.document import key_text
from dicesim.core.measures.table import MeasureTable
from dicesim.core.presentation import Where
from dicesim.core.statistics import estimate_names
from dicesim.report.excerpts import extremes
from dicesim.report.rules import reading_of

ROWS_IN_A_TERMINAL = 30
_MOST_ROWS = 120
_ROWS_FOR_THE_COST_OF_A_QUERY = 50
_NUMBER_HEADINGS = ("Simulated", "95% interval", "Exact")


class MeanRows(NamedTuple):
    show: str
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


def asked_rows(results: Results, question: Question, most: int) -> MeanRows:
    """Give what the question goes by, in every cell."""
    table = results.table(question.measure)
    if question.fault:
        return mean_rows(table, most)
    table.offer(question.show)
    where = {dim: labels for dim, labels in question.where.items() if dim not in results.sweep.selectable}
    return mean_rows(table, most, question.show, where, question.closest_to)


def mean_rows(
    table: MeasureTable,
    most: int,
    show: str = "",
    where: Where | None = None,
    closest_to: float | None = None,
) -> MeanRows:
    """Give every row in the sweep's order if they fit, or else the extremes or the nearest, in order."""
    show, where = show or table.headline, where or {}
    columns, every_row = query(table, [show], where)
    selection = Selection(table, [show, f"{show}_exact"], where)
    shape = [len(selection.coords[dim].values) for dim in selection.dims]
    if math.prod(shape) <= most:
        return MeanRows(show, columns, list(every_row), "")
    slabs = map(dict.values, selection.slabs())
    means = np.concatenate([np.where(np.isnan(exact), mean, exact) for mean, exact in slabs]).ravel()
    known = np.flatnonzero(~np.isnan(means))
    if len(known) <= most:
        kept, which = known, f"the {len(known):,} with a value out"
    elif closest_to is None:
        kept = known[extremes(means[known, None], most)]
        which = f"the {most - most // 2} highest and the {most // 2} lowest"
    else:
        kept = np.argsort(np.abs(means - closest_to), kind="stable")[:most]
        which = f"the {most} closest to {closest_to:g} out"
    if len(means) <= _ROWS_FOR_THE_COST_OF_A_QUERY * most:
        listed = list(every_row)
        rows = [listed[at] for at in kept]
    else:
        rows = [_row_at(selection, show, point) for point in zip(*np.unravel_index(kept, shape), strict=True)]
    return MeanRows(show, columns, rows, f"Only {which} of {means.size:,} rows are shown.")


def _row_at(selection: Selection, show: str, point: Sequence[int]) -> Row:
    positions = zip(selection.dims, point, strict=True)
    where = {dim: [selection.coords[dim].values.item(at)] for dim, at in positions}
    return next(query(selection.table, [show], where).rows)


def means_table(results: Results, measure: str, question: Question | None = None) -> Table:
    """With a question, it shows what that goes by."""
    table, sweep = results.table(measure), results.sweep
    show, columns, found, left_out = (
        asked_rows(results, question, _MOST_ROWS) if question else mean_rows(table, _MOST_ROWS)
    )
    labels, failed = [column for column in columns if column not in table.variables], set(results.failed)
    rows = []
    for row in found:
        has_failed = bool(failed) and sweep.cell_with(row) in failed
        rows.append(([key_text(row[name]) for name in labels], _numbers(row, table, show, has_failed)))
    title = quantity_of(results, question) if question else table.variables[show].attrs["long_name"]
    rest = query_command(results, measure, show)
    headings = (*_NUMBER_HEADINGS, "Trials with a value" if table.valid else "Trials")
    return Table(f"{measure}: {title}", labels, headings, rows, left_out, rest)


def query_command(results: Results, measure: str, show: str) -> str:
    shown = [] if show == results.table(measure).headline else [f"--show={show}"]
    return command(results, "query", f"--measure={measure}", *shown)


def is_asked_otherwise(results: Results, question: Question) -> bool:
    """Return whether `asked_rows` differs from the measure's usual table."""
    table = results.table(question.measure)
    has_entry = not set(question.where) <= set(results.sweep.selectable)
    return question.is_stated and (
        question.show != table.headline or has_entry or question.closest_to is not None
    )


def readings(results: Results) -> list[tuple[str, str]]:
    """The cells of the first table, each with how its rules were understood, where the model has said."""
    sweep = results.sweep
    if not any(reading_of(sweep, notes) for notes in sweep.notes):
        return []
    cells = dict.fromkeys(map(sweep.cell_with, mean_rows(results.table(), _MOST_ROWS).rows))
    texts = ((sweep.cell_text(cell), reading_of(sweep, sweep.notes[sweep.note_of[cell]])) for cell in cells)
    return [(cell, text) for cell, text in texts if text]


def _numbers(row: Row, table: MeasureTable, show: str, has_failed: bool) -> list[str]:
    mean, low, high, exact = (row[name] for name in estimate_names(show))
    interval = f"{_number(low)} to {_number(high)}"
    if math.isnan(low) or math.isnan(high):
        interval = "–" if math.isnan(mean) else "none: no spread seen"
    trials = f"{row[table.valid or 'trials']:,}"
    if has_failed:
        trials += ", then failed"
    elif row.get(table.stopped_early):
        trials += ", stopped early"
    mark = ", under this equilibrium" if row.get(table.under_equilibrium) and not math.isnan(exact) else ""
    return [_number(mean), interval, _number(exact) + mark, trials]


def _number(value: float) -> str:
    if math.isnan(value):
        return "–"
    return f"{value:,.1f}" if abs(value) >= 1e5 else f"{value:z,.6g}".replace("inf", "∞")

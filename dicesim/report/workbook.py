"""A results folder as an Excel workbook."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from xlsxwriter import Workbook

from dicesim.analysis.query import Rows, ask, shown_variables
from dicesim.analysis.results import Results
from dicesim.analysis.selection import Selection
from dicesim.analysis.solver_notes import solver_notes
from dicesim.core.errors import InputError
from dicesim.core.measures.table import MeasureTable
from dicesim.core.statistics import estimate_names
from dicesim.core.text import listed, printable
from dicesim.report.findings import conclusions
from dicesim.report.project import project_of
from dicesim.report.reproducing import yaml_text
from dicesim.report.rules import rules_of, shown_files
from dicesim.report.tables import readings
from dicesim.sweep.conditions import read_where, selectable_labels

_EXCELS_ROWS, _EXCELS_LETTERS, _EXCELS_NAME, _EXCELS_DIGITS = 1_048_575, 32_767, 31, 15
_MOST_ROWS_UNASKED = 20_000
_ROWS_MEASURED, _WIDEST, _PROSE_WIDTH = 200, 50, 120
_ODDS = {"probability": "distribution", "at_least": "N or more"}
_METHOD = (
    "The first number in a row is simulated. The columns that end in _low and _high are its 95% interval, "
    "and _exact is worked out without trials. A blank is a number that is not known."
)


class _Sheet(NamedTuple):
    name: str
    table: MeasureTable
    show: list[str]


def workbook_of(results: Results, measure: str | None, show: list[str], where: list[str]) -> bytes:
    sheets, left_out = [], []
    for name in [measure] if measure or show else results.sweep.measure_names:
        table = results.table(name)
        name, has_spread = table.measure.name, not table.hidden and not table.is_yes_or_no
        usual = [table.headline, "std_dev"] if has_spread else [table.headline]
        sheets.append(_Sheet(name, table, show or usual))
        _refuse_too_many_rows(sheets[-1], where)
        if show or not has_spread or "at_least" not in table.variables:
            continue
        for odds, title in _ODDS.items():
            sheet = _Sheet(f"{name[: _EXCELS_NAME - len(title) - 1]} {title}", table, [odds])
            if math.prod(_sizes(sheet, where).values()) <= _MOST_ROWS_UNASKED:
                sheets.append(sheet)
            else:
                left_out.append(f"“{sheet.name}” is long. Export it with --measure {name} --show {odds}.")
    content = io.BytesIO()
    with Workbook(content, {"constant_memory": True, "use_zip64": True}) as book:
        _write_prose(book, _prose(results, where, left_out))
        for sheet in sheets:
            _write_table(book, sheet, ask(results, sheet.table.measure.name, sheet.show, where)[0])
    return content.getvalue()


def _sizes(sheet: _Sheet, where: list[str]) -> dict[str, int]:
    shown = shown_variables(sheet.table, sheet.show)
    selection = Selection(sheet.table, shown, read_where(where, selectable_labels(sheet.table, shown)))
    return {dim: len(selection.coords[dim].values) for dim in selection.dims}


def _refuse_too_many_rows(sheet: _Sheet, where: list[str]) -> None:
    sizes = _sizes(sheet, where)
    if (rows := math.prod(sizes.values())) > _EXCELS_ROWS:
        dims = [f"{dim} ({size:,} labels)" for dim, size in sizes.items() if size > 1]
        raise InputError(
            f"{sheet.name} would take {rows:,} rows, and a sheet in Excel holds {_EXCELS_ROWS:,}. "
            f"Narrow {listed(dims, 'or')} with --where, or choose another --measure."
        )


def _prose(results: Results, where: list[str], left_out: list[str]) -> dict[str, list[str]]:
    sweep, rules = results.sweep, rules_of(results.sweep)
    own_file = shown_files(project_of(results))[:1] if sweep.holds_code else []
    versions = ", ".join(f"{name} {version}" for name, version in sweep.libraries.items())
    narrowed = (
        [f"The sheets hold only {listed(where)}. The findings are of the whole sweep."] if where else []
    )
    return {
        f"Findings: {sweep.name}": [*narrowed, *conclusions(results)],
        "Cautions": results.cautions(),
        "Reading the sheets": [_METHOD, *left_out],
        "How they were made": [
            f"{results.trials:,} trials of {sweep.model} (version {sweep.model_version}) in "
            f"{sweep.size:,} cells, with the seed {sweep.seed}. Versions: {versions}.",
            *solver_notes(results),
        ],
        "Rules": [
            *filter(None, [rules.docstring]),
            *(f"{name}: {text}" for name, text in chain(rules.parameters.items(), readings(results))),
        ],
        "The sweep": yaml_text(sweep.as_run()).splitlines(),
        **{f"The game: {file.path}": file.text.splitlines() for file in own_file},
    }


def _write_prose(book: Workbook, sections: dict[str, list[str]]) -> None:
    sheet, row = book.add_worksheet("Findings"), 0
    bold, wrapped = book.add_format({"bold": True, "font_size": 13}), book.add_format({"text_wrap": True})
    sheet.set_column(0, 0, _PROSE_WIDTH)
    sheet.freeze_panes(1, 0)
    for heading, lines in sections.items():
        if not lines:
            continue
        for line in [heading, *lines, ""]:
            _write(sheet, row, 0, printable(line), bold if line is heading else wrapped)
            row += 1


def _write_table(book: Workbook, wanted: _Sheet, found: Rows) -> None:
    table, (columns, rows) = wanted.table, found
    sheet = book.add_worksheet(_sheet_name(wanted.name, [each.name for each in book.worksheets()]))
    first = list(islice(rows, _ROWS_MEASURED))
    formats = [book.add_format({"num_format": _number_format(table, name, first)}) for name in columns]
    heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#F4F7FA"})
    for at, name in enumerate(columns):
        texts = [row[name] for row in first if isinstance(row[name], str)]
        sheet.set_column(at, at, min(_WIDEST, 4 + max(8, *map(len, [name, *texts]))))
        _write(sheet, 0, at, name, heading)
    number = 0
    for number, row in enumerate(chain(first, rows), 1):
        for at, name in enumerate(columns):
            _write(sheet, number, at, row[name], formats[at])
    sheet.freeze_panes(1, min(2, sum(name not in table.variables for name in columns)))
    sheet.autofilter(0, 0, number, len(columns) - 1)


def _number_format(table: MeasureTable, name: str, rows: Sequence[dict[str, Any]]) -> str:
    """Choose a format in which nothing but 0 looks like 0."""
    if name not in table.variables or name == table.stopped_early:
        return "General"
    if table.variables[name].dtype is not float and all(isinstance(row[name], int) for row in rows):
        return "#,##0"
    if name.startswith(tuple(_ODDS)) or (table.is_yes_or_no and name in estimate_names("expected_value")):
        return "[=0]0%;[<0.000005]0.00E+00;0.000%"
    sizes = [abs(row[name]) for row in rows if 0 < abs(row[name]) < math.inf]
    return "#,##0.0000" if min(sizes, default=1) >= 0.01 else "General"


def _sheet_name(name: str, taken: Iterable[str]) -> str:
    used = {each.casefold() for each in [*taken, "History"]}  # Excel keeps that one for itself.
    return next(
        each for each in _names_like(re.sub(r"[][:*?/\\']", "_", name)) if each.casefold() not in used
    )


def _names_like(name: str) -> Iterator[str]:
    for ending in chain(["", "_"], (f"_{number}" for number in range(2, 10**6))):
        yield name[: _EXCELS_NAME - len(ending)] + ending


def _write(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    """Write each kind by its own call, since `write` would take some text for a formula or a link."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value, style)
    elif isinstance(value, float) and not math.isinf(value):
        if not math.isnan(value):
            sheet.write_number(row, column, value, style)
    elif isinstance(value, int) and abs(value) < 10**_EXCELS_DIGITS:
        sheet.write_number(row, column, value, style)
    elif text := str(value):
        text = text if len(text) <= _EXCELS_LETTERS else text[: _EXCELS_LETTERS - 1] + "…"
        if text.startswith("<r>"):  # XlsxWriter would take it for its own markup, unless it is in pieces.
            sheet.write_rich_string(row, column, "<", "r", text[2:], style)
        else:
            sheet.write_string(row, column, text, style)

"""Rows on standard output, as a table, CSV or JSON."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from dicesim.core.text import one_line
from dicesim.report.text_table import cell_text, table_lines

Format = Literal["table", "csv", "json"]
Rows = Iterable[Mapping[str, Any]]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_rows(columns: Sequence[str], rows: Rows, format: Format) -> None:
    {"table": _write_table, "csv": _write_csv, "json": _write_json}[format](columns, rows)


def _write_json(columns: Sequence[str], rows: Rows) -> None:
    print("[", end="")
    for index, row in enumerate(rows):
        values = {name: None if _is_missing(row[name]) else row[name] for name in columns}
        print("," if index else "", json.dumps(values), sep="\n ", end="")
    print("\n]")


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def _write_csv(columns: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    field = _shown_csv_field if sys.stdout.isatty() else _csv_field
    writer.writerow(map(field, columns))
    writer.writerows([field(row[name]) for name in columns] for row in rows)


def _shown_csv_field(value: Any) -> Any:
    """A file keeps a label's control characters, but a terminal would obey them."""
    field = _csv_field(value)
    return one_line(field) if isinstance(field, str) else field


def _csv_field(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else value
    if isinstance(value, bool | list):
        value = cell_text(value)
    # A spreadsheet would run text such as =1+1 as a formula; the apostrophe keeps it text.
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _write_table(columns: Sequence[str], rows: Rows) -> None:
    for line in table_lines(columns, rows):
        print(line)

"""Cuts a table, as a spreadsheet saves it or a web page pastes it, into rows of cells."""

import csv
import io
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

MOST_CELLS = 10**6
_COLOUR_CODE = re.compile("\x1b\\[[0-9;]*m")


class TableError(Exception):
    """The reader's caller adds the file's name."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Empty cells at the end of the row are left out."""

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def folded(text: str) -> str:
    """Remove case, accents, spaces, punctuation or a terminal's colour codes."""
    text = _COLOUR_CODE.sub("", text)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def read_rows(text: str) -> list[Row]:
    """Rows with no letter or digit are left out."""
    text = text.removeprefix("\ufeff")
    # A line's first separator is the table's: later ones may part the values within a cell.
    lines = re.sub(r'"[^"]*"', "", text).splitlines()
    votes = Counter(found[0] for line in reversed(lines) if (found := re.search(r"[\t;,|]", line)))
    separator = max(votes, key=votes.__getitem__, default=",")
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for record in reader:
            cells = [" ".join(cell.split()) for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            if folded("".join(cells)):
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        raise TableError(reader.line_num, f"{error}. Check its quotation marks.") from None
    widest = max(rows, key=lambda row: len(row.cells), default=Row(1, []))
    if len(rows) * len(widest.cells) > MOST_CELLS:
        raise TableError(widest.line, f"rows × columns is over the limit of {MOST_CELLS:,}. Split the table.")
    return rows

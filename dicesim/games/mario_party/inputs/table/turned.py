"""A table with a column for each die, under its name. A column `face` may number the rows."""

import re

from dicesim.core.documents.table_reader import Row, folded
from dicesim.games.mario_party.inputs.table.entries import (
    Cell,
    Entry,
    Reading,
    UnknownLayout,
    counts_up,
    face_in,
    quoted,
    within_limit,
)
from dicesim.games.mario_party.inputs.table.headings import is_heading, is_plain_die

_REMARKS = re.compile(r"(note|comment|remark)s?")


def read_turned(names: Row, rows: list[Row]) -> Reading:
    is_numbered = "face" in map(folded, names.cells)
    entries = []
    for column in range(max(len(row.cells) for row in (names, *rows))):
        name, cells = names.cell(column), [Cell(row.line, row.cell(column)) for row in rows]
        while cells and not cells[-1].text:
            cells.pop()
        is_in_order = counts_up([cell.text for cell in cells])
        if _REMARKS.fullmatch(folded(name)) or not (name or cells):
            continue
        if folded(name) == "face" and is_in_order and len(cells) == len(rows):
            continue
        may_number_the_rows = is_in_order and not is_numbered and not is_plain_die(name)
        if not name or is_heading(name) or may_number_the_rows:
            named = f"the column {quoted(name)}" if name else f"column {column + 1}"
            raise UnknownLayout(names.line, f"it is not clear what {named} holds")
        entries.append(Entry(names.line, name, [face_in(name, cell, is_move=False) for cell in cells]))
    if not entries:
        raise UnknownLayout(names.line, "the table has no dice")
    return Reading(within_limit(entries), [])

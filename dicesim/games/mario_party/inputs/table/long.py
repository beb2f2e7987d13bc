"""A table with a header and a row for each face."""

from dicesim.core.documents.cell_numbers import read_number
from dicesim.core.documents.table_reader import Row, TableError, folded
from dicesim.games.mario_party.inputs.faces import Face
from dicesim.games.mario_party.inputs.table.entries import (
    Cell,
    Entry,
    Reading,
    UnknownLayout,
    counts_up,
    face_in,
    face_with_coins,
    quoted,
    within_limit,
)
from dicesim.games.mario_party.inputs.table.headings import Header
from dicesim.games.mario_party.inputs.table.weights import by_chance, by_count


def read_long(header: Header, rows: list[Row]) -> Reading:
    dice: dict[str, list[Row]] = {}
    for row in rows:
        if not (name := folded(row.cell(header.name))):
            raise UnknownLayout(row.line, "this row has no name")
        dice.setdefault(name, []).append(row)
    entries = within_limit(_entry(header, own) for own in dice.values())
    cautions = []
    for entry, own in zip(entries, dice.values(), strict=True):
        if _skips_a_number(entry.name, own, header.column("face")):
            cautions.append(f"the face numbers of {quoted(entry.name)} have a gap. A row may be missing.")
    return Reading(entries, cautions)


def _entry(header: Header, rows: list[Row]) -> Entry:
    def cells(heading: str) -> list[Cell]:
        column = header.column(heading)
        return [Cell(row.line, row.cell(column)) for row in rows]

    name = rows[0].cell(header.name)
    faces: list[Face]
    if header.has("coins"):
        faces = [face_with_coins(name, *pair) for pair in zip(cells("move"), cells("coins"), strict=True)]
    else:
        faces = [face_in(name, cell, is_move=True) for cell in cells("move")]
    if header.has("count"):
        faces = by_count(name, faces, cells("count"))
    elif header.has("chance"):
        faces = by_chance(name, faces, cells("chance"))
    tier = next(filter(None, (cell.text for cell in cells("tier"))), "")
    return Entry(rows[0].line, name, faces, tier, is_surely_a_die=len(rows) > 1)


def _skips_a_number(name: str, rows: list[Row], column: int | None) -> bool:
    """A skipped face number is the sign of a lost row, or of a mistyped name. A repeated one is refused."""
    lines: dict[str, int] = {}
    for row in rows:
        label = row.cell(column)
        if label and lines.setdefault(label, row.line) != row.line:
            message = f"face {quoted(label)} of {quoted(name)} is already on line {lines[label]}."
            raise TableError(row.line, f"{message} Renumber or remove one.")
    if any(read_number(label) is None for label in lines):
        return False
    return not counts_up(sorted(lines, key=lambda label: read_number(label) or 0))

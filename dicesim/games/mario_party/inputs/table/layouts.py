"""Tells which of the manual's layouts a table has, and reads it. Any other layout is refused."""

import re
from collections import Counter

from dicesim.core.documents.cell_numbers import read_number
from dicesim.core.documents.table_reader import Row, TableError, folded, read_rows
from dicesim.games.mario_party.inputs.faces import read_face, read_faces
from dicesim.games.mario_party.inputs.table.entries import Entry, Reading, UnknownLayout, quoted
from dicesim.games.mario_party.inputs.table.headerless import read_headerless
from dicesim.games.mario_party.inputs.table.headings import Header, is_header
from dicesim.games.mario_party.inputs.table.long import read_long
from dicesim.games.mario_party.inputs.table.turned import read_turned
from dicesim.games.mario_party.inputs.table.wide import read_wide

_MOST_CAUTIONS = 8
_FOOTNOTE = re.compile(r"sources?\s*:|```", re.IGNORECASE)
_TOTAL = re.compile(r"(grand)?totals?|sum")
_SUMMARY = re.compile(r"(.* |sub)?totals?|sum|mean|average|avg", re.IGNORECASE)
_PART_OF_A_DIE = re.compile(r"(coins|moves?|movement|spaces|steps)$")


def read_dice(text: str) -> Reading:
    rows = _without_last_remarks(read_rows(text))
    entries, cautions = _read(rows)
    _refuse_repeated_names(entries)
    _refuse_rows_of_coins(entries)
    _refuse_summaries(entries)
    if len(cautions) > _MOST_CAUTIONS:  # Every cell of a sweep carries them.
        more = len(cautions) - _MOST_CAUTIONS + 1
        cautions = [*cautions[: _MOST_CAUTIONS - 1], f"{more:,} more columns or rows are in doubt."]
    return Reading(entries, cautions)


def _read(rows: list[Row]) -> Reading:
    for at, row in enumerate(rows):
        if is_header(row):
            return _read_under(row, rows[at + 1 :])
        if at > 0 and _starts_without_a_name(row):
            return read_turned(rows[at - 1], rows[at:])
        if sum(len(read_faces(cell)) for cell in row.cells) > 1:
            break
    return read_headerless(rows)


def _read_under(headings: Row, rows: list[Row]) -> Reading:
    if not rows:
        raise UnknownLayout(headings.line, "the table has no dice")
    header = Header(headings)
    if header.has("move"):
        entries, cautions = read_long(header, rows)
    else:
        entries, cautions = read_wide(header, rows), []
    return Reading(entries, [*header.left_out(rows), *cautions])


def _starts_without_a_name(row: Row) -> bool:
    return read_face(row.cells[0]) is not None


def _without_last_remarks(rows: list[Row]) -> list[Row]:
    while rows and (_FOOTNOTE.match(rows[-1].cells[0]) or _holds_totals(rows[-1])):
        rows = rows[:-1]
    return rows


def _holds_totals(row: Row) -> bool:
    lists_faces = any(len(read_faces(cell)) > 1 and read_number(cell) is None for cell in row.cells)
    label = next(filter(None, row.cells))
    return bool(_TOTAL.fullmatch(folded(label))) and not lists_faces


def _refuse_repeated_names(entries: list[Entry]) -> None:
    firsts: dict[str, Entry] = {}
    for entry in entries:
        if not folded(entry.name):
            raise UnknownLayout(entry.line, "a die has no name")
        if (first := firsts.setdefault(folded(entry.name), entry)) is not entry:
            raise UnknownLayout(entry.line, f"{quoted(entry.name)} is already on line {first.line}")


def _refuse_rows_of_coins(entries: list[Entry]) -> None:
    """`Toad coins` beside `Toad` or `Toad moves` is part of that die, and no die of its own."""
    stems = [_PART_OF_A_DIE.sub("", folded(entry.name)) for entry in entries]
    counts = Counter(stems)
    for entry, stem in zip(entries, stems, strict=True):
        if folded(entry.name).endswith("coins") and (not stem or counts[stem] > 1):
            raise UnknownLayout(entry.line, f"{quoted(entry.name)} could be a die or another die's coins")


def _refuse_summaries(entries: list[Entry]) -> None:
    for entry in entries:
        if _SUMMARY.fullmatch(entry.name) and not entry.is_surely_a_die:
            message = f"{quoted(entry.name)} could be a die, or could sum up the others. Rename or remove it."
            raise TableError(entry.line, message)

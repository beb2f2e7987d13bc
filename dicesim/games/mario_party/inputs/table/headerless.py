"""A table with no header, in which each row is a name and then the faces."""

import re
from itertools import dropwhile

from dicesim.core.documents.table_reader import Row
from dicesim.games.mario_party.inputs.faces import read_face, read_faces
from dicesim.games.mario_party.inputs.table.entries import (
    Entry,
    Reading,
    UnknownLayout,
    counts_up,
    quoted,
    within_limit,
)
from dicesim.games.mario_party.inputs.table.headings import is_heading, is_plain_die

_NAME_THEN_FACES = re.compile(r"([^:]{1,200}): ?(\W{0,2}\d.*)")
_YEAR = re.compile(r"(19|20)\d\d")
_LIKE_A_MEAN = re.compile(r"\d+[.,]\d\d+")
_USUAL_FACES = 6


def read_headerless(rows: list[Row]) -> Reading:
    body = [_with_name_apart(row) for row in dropwhile(_is_title, rows)]
    if not body:
        raise UnknownLayout(rows[-1].line if rows else 1, "the table has no dice")
    cautions = []
    if len(body) > 1 and all(len(row.cells) > 2 and row.cells[-1].isalpha() for row in body):
        body = [Row(row.line, row.cells[:-1]) for row in body]
        cautions.append("the last column has no heading, and was left out.")
    name, *faces = body[0].cells
    is_numbering = len(faces) > 1 and counts_up(faces) and not is_plain_die(name)
    if is_numbering or is_heading(name) or not any(re.search(r"\d", cell) for cell in faces):
        raise UnknownLayout(body[0].line, "this row is neither a known header nor clearly a die")
    if all(_ends_like_a_mean(row) for row in body):
        raise UnknownLayout(body[0].line, "each row's last number could be a face or a mean")
    entries = within_limit(map(_entry, body))
    if any(len(row.cells) > 2 for row in body) and (doubt := _other_reading(entries)):
        raise UnknownLayout(body[0].line, f"the table has no header, and {doubt}")
    return Reading(entries, cautions)


def _is_title(row: Row) -> bool:
    """A first die that has a mistake must not be passed over as a title."""
    first, *others = row.cells
    numbers = sum(read_face(word) is not None for word in " ".join(row.cells).split())
    if numbers > 2:
        return False
    if first.startswith(("#", "```", "sep=")):
        return True
    return not _NAME_THEN_FACES.fullmatch(first) and all(map(_YEAR.fullmatch, others))


def _with_name_apart(row: Row) -> Row:
    """In `Mario: 1, 3, 3`, the first cell holds a face too."""
    if match := _NAME_THEN_FACES.fullmatch(row.cells[0]):
        return Row(row.line, [match[1].strip(), match[2], *row.cells[1:]])
    return row


def _ends_like_a_mean(row: Row) -> bool:
    """Return whether the last number alone is written with decimals."""
    return [cell for cell in row.cells if _LIKE_A_MEAN.fullmatch(cell)] == row.cells[-1:]


def _entry(row: Row) -> Entry:
    name, *cells = row.cells
    if not cells or read_faces(name):
        raise UnknownLayout(row.line, f"the row {quoted(name)} is not a name and then faces")
    if len(cells) == 1 and (listed := read_faces(cells[0])):
        return Entry(row.line, name, list(listed), is_surely_a_die=len(listed) > 1)
    faces = []
    for cell in cells:
        if (face := read_face(cell)) is None:
            raise UnknownLayout(row.line, f"{quoted(name)} has {quoted(cell)} where a face should be")
        faces.append(face)
    return Entry(row.line, name, faces)


def _other_reading(entries: list[Entry]) -> str:
    """Say what else a column of faces could be, or return nothing."""
    table = [[face.spaces for face in entry.faces] for entry in entries]
    sizes = set(map(len, table))
    is_usual = sizes == {_USUAL_FACES} and len(table) < 4
    if min(sizes) > 2 and not is_usual:
        for place, at in (("first", 0), ("last", -1), ("last but one", -2)):
            others = [row[1:] if at == 0 else row[:at] for row in table]
            if figure := _figure([row[at] for row in table], others):
                return f"each row's {place} number could be a face or a {figure}"
    if sizes == {_USUAL_FACES + 1}:
        return "the seventh number could be a face or another figure"
    if sizes == {_USUAL_FACES - 1} and all(read_faces(entry.name.rpartition(" ")[2]) for entry in entries):
        return "the number that ends each name could be a face"
    return ""


def _figure(column: list[int], others: list[list[int]]) -> str:
    """Name the figure that the column could be, given each row's other numbers."""
    if column == [sum(row) for row in others]:
        return "total"
    if len(others[0]) > 1 and column == [sum(row) / len(row) for row in others]:
        return "mean"
    ranks = sorted(column)
    if len(set(ranks)) > 2 and all(ranks.index(rank) + 1 == rank for rank in set(ranks)):
        return "rank"
    return ""

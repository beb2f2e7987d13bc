"""The header of a table that has a row for each die or for each face."""

import re
from collections.abc import Iterator

from dicesim.core.documents.cell_numbers import read_number
from dicesim.core.documents.table_reader import Row, folded
from dicesim.games.mario_party.inputs.faces import read_faces
from dicesim.games.mario_party.inputs.table.entries import UnknownLayout, quoted

_NAMES = ("name", "character", "die")
_FACES = re.compile(r"faces|move|(face|move)\d{1,9}")
_HEADING = re.compile(r"(face|side|move|space|coin|count|chance|value|tier)s?\d*")
_ABOUT_FACES = re.compile(
    r"coin|gold|money|move|space|step|distance|square|count|weight|times|copies|repeat|quantity|qty|freq"
    r"|howmany|prob|chance|percent|share|likelihood|^p$|^(face|side|[cmw])\d|^(faces?|value)$"
)
"""A column under such a heading may well change the dice, so it is never left out."""
_SUMS_UP = re.compile(r"total|sum|mean|average|avg|expected")
_FIGURE = re.compile(r"\W{0,3}\d[\d\W]*")


def is_header(row: Row) -> bool:
    headings = [folded(cell) for cell in row.cells]
    return any(name in headings for name in _NAMES) and any(map(_FACES.fullmatch, headings))


def is_heading(text: str) -> bool:
    """Return whether the text names a column of some layout, and so is unlikely to name a die."""
    return folded(text) in _NAMES or bool(_HEADING.fullmatch(folded(text)))


def is_plain_die(name: str) -> bool:
    """Return whether the name explains faces that count 1, 2, 3, which could otherwise be a numbering."""
    return bool(re.fullmatch(r"standard|d\d+", folded(name)))


class Header:
    """Finds columns by their headings, and remembers which were asked for."""

    def __init__(self, row: Row) -> None:
        self.line = row.line
        self._row = row
        self._columns: dict[str, list[int]] = {}
        for column, cell in enumerate(row.cells):
            self._columns.setdefault(folded(cell), []).append(column)
        self._used: set[int] = set()
        self.name = self.column(next(name for name in _NAMES if self.has(name)))
        self.tier = self.column("tier")

    def has(self, heading: str) -> bool:
        return heading in self._columns

    def column(self, heading: str) -> int | None:
        if not self.has(heading):
            return None
        first, *others = self._columns[heading]
        if others:
            raise UnknownLayout(self.line, f"the heading {quoted(self._row.cell(first))} is repeated")
        self._used.add(first)
        return first

    def numbered(self, word: str) -> dict[int, int | None]:
        """Return the columns `word 1`, `word 2` and so on, by their numbers and in that order."""
        matches = (re.fullmatch(rf"{word}(0|[1-9]\d{{0,8}})", heading) for heading in self._columns)
        return dict(sorted((int(match[1]), self.column(match[0])) for match in matches if match))

    def left_out(self, rows: list[Row]) -> Iterator[str]:
        """Name each unused column of numbers. One that may belong to the faces is refused."""
        for column in range(max(len(row.cells) for row in rows)):
            if column in self._used:
                continue
            heading, cells = self._row.cell(column), [row.cell(column) for row in rows]
            named = f"the column {quoted(heading)}" if heading else f"column {column + 1}"
            holds_numbers = any(map(_is_numeric, cells))
            if "coins" in map(folded, cells) or (holds_numbers and _may_hold_faces(heading, column)):
                raise UnknownLayout(self.line, f"it is not clear what {named} holds")
            if holds_numbers:
                yield f"{named} is not understood, and was left out."


def _is_numeric(cell: str) -> bool:
    return bool(read_faces(cell) or _FIGURE.fullmatch(cell)) or read_number(cell) is not None


def _may_hold_faces(heading: str, column: int) -> bool:
    """A column with no heading may continue the one before it, as under a merged cell."""
    words = folded(heading)
    if not words:
        return column > 0
    return bool(_ABOUT_FACES.search(words)) and not _SUMS_UP.search(words)

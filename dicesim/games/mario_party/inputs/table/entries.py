"""What every layout is read into, and how a face is made from its cells."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dicesim.core import limits
from dicesim.core.documents.cell_numbers import plain_text, read_number
from dicesim.core.documents.table_reader import TableError
from dicesim.games.mario_party.inputs.faces import HOW_TO_WRITE, LARGEST, Face, read_face, read_faces

LONGEST_QUOTE = 60
_NOTHING = ("", "-", "none")
_LAYOUT_TO_COPY = """Lay the table out like this, with a row for each die:
name,faces
Toad,2 2 3 4 4 7
Birdo,+3 -1 0 6 6 8"""


class UnknownLayout(TableError):
    """The table is in none of the layouts that the manual shows."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, f"{cause}. {_LAYOUT_TO_COPY}")


class Entry(NamedTuple):
    line: int
    name: str
    faces: list[Face]
    tier: str = ""
    is_surely_a_die: bool = False
    """It says whether it is written in a way that a row of totals or means never is."""


class Reading(NamedTuple):
    entries: list[Entry]
    cautions: list[str]
    """They name what the table holds that was left out, or could have been meant another way."""


class Cell(NamedTuple):
    line: int
    text: str

    @property
    def is_blank(self) -> bool:
        """An accountant's format writes 0 as a dash."""
        return plain_text(self.text).lower() in _NOTHING

    def error(self, name: str, among: str, fix: str) -> TableError:
        shown = quoted(self.text) if self.text else "an empty cell"
        return TableError(self.line, f"{quoted(name)} has {shown} among its {among}. {fix}")


def within_limit(entries: Iterable[Entry]) -> list[Entry]:
    """Refuse dice with no faces, or too many. It stops early, since counts can stand for very many."""
    kept, faces = [], 0
    for entry in entries:
        if not entry.faces:
            raise UnknownLayout(entry.line, f"{quoted(entry.name)} has no faces")
        if (faces := faces + len(entry.faces)) > limits.FACES:
            raise TableError(
                entry.line, f"the dice have over {limits.FACES:,} faces in all. Split the table."
            )
        kept.append(entry)
    return kept


def counts_up(cells: Sequence[str]) -> bool:
    """Return whether the cells count up in ones, from 0 or from 1."""
    numbers = list(map(read_number, cells))
    return numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))


def quoted(text: str) -> str:
    return repr(text[:LONGEST_QUOTE])


def face_in(name: str, cell: Cell, *, is_move: bool) -> Face:
    """Where the cell is known to be a move, a sign alone does not make it coins."""
    if (face := read_face(cell.text)) is None:
        raise cell.error(name, "faces", HOW_TO_WRITE)
    if is_move and face.coins and read_number(cell.text) is not None:
        fix = f"A move has no sign, and cannot be backwards. If it is coins, write {face.coins:+} coins."
        raise cell.error(name, "moves", fix)
    return face


def listed_faces(name: str, cell: Cell) -> list[Face]:
    """Return the faces that one cell lists."""
    if cell.text and not read_faces(cell.text):
        raise cell.error(name, "faces", HOW_TO_WRITE)
    return list(read_faces(cell.text))


def coins_in(name: str, cell: Cell) -> int:
    if cell.is_blank:
        return 0
    number = read_number(re.sub(r"(?i)coins?|[$€£¢]", "", cell.text))
    if number is None or number.denominator > 1 or abs(number) > LARGEST:
        raise cell.error(name, "coins", "Write a whole number, such as 2, 0 or -3.")
    return int(number)


def face_with_coins(name: str, move: Cell, coins: Cell) -> Face:
    change = coins_in(name, coins)
    if move.is_blank and (change or move.text):
        return Face(0, change)
    face = face_in(name, move, is_move=False)
    if face.coins and face.coins != change:
        fix = f"Its coins are given apart, as {change}. Write only the spaces here, with no sign."
        raise move.error(name, "moves", fix)
    return Face(face.spaces, change)

"""The faces written in one cell of a dice table, or in a sweep."""

import re
from functools import lru_cache
from typing import NamedTuple

from dicesim.core.documents.cell_numbers import plain_text, sign_and_size

HOW_TO_WRITE = (
    "Write a face as a whole number of spaces, such as 0 or 4, as coins, such as +2 coins or -3, "
    "or as both, such as 4 and -3 coins."
)
LARGEST = 10**9 - 1
_SIZE = r"[0-9]{1,9}(?:\.0+)?"
_BOTH = re.compile(
    rf"(?P<spaces>{_SIZE})(?: ?spaces?)?"
    rf"(?: ?(?:and|&|with) ?(?P<joined>[+-]{_SIZE}|{_SIZE}(?= ?coin))(?: ?coins?)?"
    rf"| ?\((?P<bracketed>[+-]{_SIZE}|{_SIZE}(?= ?coin))(?: ?coins?)?\)"
    rf"|(?P<added>[+-]{_SIZE}) ?coins?)",
    re.IGNORECASE,
)
_ONE = re.compile(
    rf"(?P<sign>[+-]?)(?P<size>{_SIZE})(?:\s?(?:(?P<coins>coins?|\(coins?\))|(?P<spaces>spaces?)))?",
    re.IGNORECASE,
)
_GAP = re.compile(r"[\s,;/|]+|$")


class Face(NamedTuple):
    spaces: int
    coins: int


@lru_cache(maxsize=4096)
def read_faces(cell: str) -> tuple[Face, ...]:
    """Return the cell's faces, or none unless the whole cell is faces."""
    if "," not in cell and sign_and_size(cell):
        return tuple(filter(None, [_number_face(cell)]))
    return _paired(*_listed(cell))


@lru_cache(maxsize=4096)
def read_face(cell: str) -> Face | None:
    """Read a cell that is known to hold one face, in which `2,0` is 2 and `3, -1` is a move and its coins."""
    if sign_and_size(cell):
        return _number_face(cell)
    faces = read_faces(cell)
    return _joined(faces) if len(faces) == 1 or any(face.coins for face in faces) else None


def _number_face(cell: str) -> Face | None:
    found = sign_and_size(cell)
    if not found or found[1].denominator > 1 or found[1] > LARGEST:
        return None
    sign, size = found
    return Face(0, int(f"{sign}{size}")) if sign else Face(int(size), 0)


def _whole(text: str) -> int:
    return int(text.partition(".")[0])


def _listed(cell: str) -> tuple[list[Face], list[str]]:
    """Return the faces, and what follows each."""
    text = plain_text(cell).strip("[]{} ")
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    faces, gaps, position = [], [], 0
    while position < len(text):
        if match := _BOTH.match(text, position):
            coins = match["joined"] or match["bracketed"] or match["added"]
            faces.append(Face(_whole(match["spaces"]), _whole(coins)))
        elif (match := _ONE.match(text, position)) and not (match["sign"] and match["spaces"]):
            number = _whole(match["sign"] + match["size"])
            faces.append(Face(0, number) if match["sign"] or match["coins"] else Face(number, 0))
        else:
            return [], []
        if not (gap := _GAP.match(text, match.end())):
            return [], []
        gaps.append(gap[0])
        position = gap.end()
    return faces, gaps


def _paired(faces: list[Face], gaps: list[str]) -> tuple[Face, ...]:
    """In `0/-2 5/0` and in `3 +1, 5, 7 -2`, the narrower gaps join a move to its coins."""
    widths = [2 if set(gap) & set(";|") else 1 if "," in gap else -(gap.strip() == "/") for gap in gaps[:-1]]
    if len(set(widths)) < 2:
        return tuple(faces)
    widest = max(widths)
    ends = [at + 1 for at, width in enumerate(widths) if width == widest]
    groups = [tuple(faces[start:end]) for start, end in zip([0, *ends], [*ends, len(faces)], strict=True)]
    joined = tuple(filter(None, map(_joined, groups)))
    has_coins = any(len(group) == 2 and group[1].coins for group in groups)
    return joined if has_coins and len(joined) == len(groups) else tuple(faces)


def _joined(faces: tuple[Face, ...]) -> Face | None:
    """Return one face as it is, or a move and then coins as one."""
    if len(faces) == 2 and not faces[0].coins and not faces[1].spaces:
        return Face(faces[0].spaces, faces[1].coins)
    return faces[0] if len(faces) == 1 else None

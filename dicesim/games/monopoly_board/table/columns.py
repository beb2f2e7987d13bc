"""Finds what each column of a board's table holds, and refuses to drop one of numbers."""

import re
from typing import NamedTuple, TypeVar

from dicesim.core.documents.table_reader import Row, TableError, folded
from dicesim.games.monopoly_board.table.amounts import is_blank, is_figures

Meaning = TypeVar("Meaning")

_PLACE = "square|space|tile|field"
# For each of these, the earlier pattern wins where a table has several such columns.
_POSITION = (f"(board|{_PLACE})?(position|pos)", f"({_PLACE})?(index|order|number|no|num|id)|{_PLACE}", "")
_WORDS = {
    "name": (f"({_PLACE}|property|street)?name", "property|title|street|location", _PLACE),
    "kind": (f"({_PLACE}|property)?(kind|type)", "category", _PLACE),
    "group": ("(colou?r|property)?(group|set)", "colou?r"),
}
_COST = "(cost|price)"
_AMOUNTS = {
    "price": f"(purchase|property|deed)?{_COST}",
    "house_cost": f"(house|build|building)s?{_COST}|{_COST}(per|of)?a?(house|build|building)s?",
    "hotel_cost": f"hotels?{_COST}|{_COST}(per|of)?a?hotels?",
    "tax": "tax(amount)?|amount",
    "mortgage": "mortgage(value|price)?",
    "set_rent": "(rent)?(with)?(full|complete)?(colou?r)?(set|group|monopoly)(rent)?",
}
_BARE_RENT = "(base|basic|site)?rents?|siteonly|(rent)?(with)?nohouses?"
_NUMBERED_RENT = r"(?:rent)?(?:with|build|houses?|h)?(\d)(?:houses?|h)?(?:rent)?"
_HOTEL_RENT = "(rent)?(with)?[a1]?hotel(rent)?"
_HOTEL_LAST = 10
_DIGITS = {"one": "1", "two": "2", "three": "3", "four": "4"}
_UNIT = re.compile(r"\((\W|m|usd|gbp|eur)\)", re.IGNORECASE)
_KNOWN = "position, name, kind, group, price, house cost, tax, rent, 1 house to 4 houses, and hotel"


class Columns(NamedTuple):
    header: Row
    position: int | None
    words: dict[str, int]
    amounts: dict[str, int]
    rents: list[int]
    """They run from the lowest level of building to the highest."""


def is_header(row: Row) -> bool:
    headings = list(map(_heading, row.cells))
    fields = [field for field, patterns in _WORDS.items() if _matching(headings, *patterns)]
    others = [pattern for pattern in (*_AMOUNTS.values(), _BARE_RENT) if _matching(headings, pattern)]
    return "name" in fields and len(fields) + len(others) > 1 and len(headings) > 1


def find_columns(header: Row, rows: list[Row]) -> Columns:
    width = max(len(row.cells) for row in (header, *rows))
    free = {column: _heading(header.cell(column)) for column in range(width)}
    numeric = {column for column in free if any(is_figures(row.cell(column)) for row in rows)}
    positions = [at for at in _matching([*free.values()], *_POSITION) if _counts_rows(rows, at)]
    for column in positions:
        del free[column]
    words = {}
    for field, patterns in _WORDS.items():
        found = [at for pattern in patterns for at in free if re.fullmatch(pattern, free[at])]
        # `Set` may as well head the rent of a whole set, and `Square` the squares' numbers.
        if found := sorted(found, key=lambda at: at in numeric):
            words[field] = found[0]
            del free[found[0]]
    if "name" not in words:
        raise TableError(header.line, "no column gives the squares' names. Add one with the heading name.")
    amounts = _claim(header, free, {at: what for at in free if (what := _amount_field(free[at]))})
    rents = _claim(header, free, {at: level for at in free if (level := _rent_level(free[at])) is not None})
    for column in sorted(numeric & free.keys()):
        if not free[column].startswith(("note", "comment")):
            raise _not_understood(header, rows, column)
    return Columns(header, next(iter(positions), None), words, amounts, [rents[at] for at in sorted(rents)])


def _heading(cell: str) -> str:
    text = re.sub("(?i)one(?=.?house)|two|three|four", lambda word: _DIGITS[folded(word[0])], cell)
    return folded(_UNIT.sub("", text))


def _matching(headings: list[str], *patterns: str) -> list[int]:
    return [at for pattern in patterns for at, text in enumerate(headings) if re.fullmatch(pattern, text)]


def _counts_rows(rows: list[Row], column: int) -> bool:
    """Return whether it numbers the rows from 0 or from 1, in any order."""
    numbers = {re.sub(r"[.,]0*$", "", row.cell(column)).zfill(2) for row in rows}
    return any(numbers == {f"{first + at:02}" for at in range(len(rows))} for first in (0, 1))


def _amount_field(heading: str) -> str | None:
    return next((field for field, pattern in _AMOUNTS.items() if re.fullmatch(pattern, heading)), None)


def _rent_level(heading: str) -> int | None:
    if numbered := re.fullmatch(_NUMBERED_RENT, heading):
        return int(numbered[1])
    if re.fullmatch(_HOTEL_RENT, heading):
        return _HOTEL_LAST
    return 0 if re.fullmatch(_BARE_RENT, heading) else None


def _claim(header: Row, free: dict[int, str], meanings: dict[int, Meaning]) -> dict[Meaning, int]:
    """Take these columns out of `free`, and return the column for each meaning."""
    columns: dict[Meaning, int] = {}
    for column, meaning in meanings.items():
        if (first := columns.setdefault(meaning, column)) != column:
            both = f"{header.cell(first)!r} and {header.cell(column)!r}"
            raise TableError(header.line, f"the columns {both} mean the same. Rename or remove one.")
        del free[column]
    return columns


def _not_understood(header: Row, rows: list[Row], column: int) -> TableError:
    heading = header.cell(column)[:60]
    if not heading:
        row = next(row for row in rows if not is_blank(row.cell(column)))
        fix = "Give the column a heading, or put quotation marks round a cell that has a comma."
        return TableError(row.line, f"column {column + 1} holds numbers, and has no heading. {fix}")
    if _matching([_heading(heading)], *_POSITION):
        fix = "To give their order, it must number them 0 to 39 or 1 to 40, each once."
        cause = f"does not number the squares. {fix}"
    else:
        cause = f"is not understood. A board's columns are {_KNOWN}."
    fix = "To leave the column out, start its heading with the word note."
    return TableError(header.line, f"the column {heading!r} holds numbers, and {cause} {fix}")

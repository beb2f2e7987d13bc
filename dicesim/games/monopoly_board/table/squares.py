"""Turns a table's rows into the squares that a board file in YAML would list."""

from typing import Any

from dicesim.core.documents.document import Document
from dicesim.core.documents.table_reader import Row, TableError, folded
from dicesim.games.monopoly_board.board import SQUARES, Kind
from dicesim.games.monopoly_board.board_schema import kind_named
from dicesim.games.monopoly_board.table.amounts import is_blank, read_amounts
from dicesim.games.monopoly_board.table.columns import Columns, find_columns, is_header

_VAGUE_KINDS = ("", "property", "deed", "corner", "special", "card", "other")
_DERIVED = {
    "mortgage": "half of the price",
    "hotel_cost": "the cost of a house",
    "set_rent": "twice the rent",
}


def table_document(rows: list[Row], source: str) -> Document:
    header, body = _header_and_body(rows)
    columns = find_columns(header, body)
    if (position := columns.position) is not None:
        body.sort(key=lambda row: float(row.cell(position).replace(",", ".")))
    squares = [_square(row, columns) for row in body]
    _refuse_spare_rents(body, squares)
    document = Document(source, {"squares": squares}, {("squares",): header.line})
    document.lines |= {("squares", index): row.line for index, row in enumerate(body)}
    return document


def _header_and_body(rows: list[Row]) -> tuple[Row, list[Row]]:
    start = next((index for index, row in enumerate(rows) if is_header(row)), None)
    if start is None:
        fix = "Start with a header such as name,kind,group,price,house cost,rent, then a row for each square."
        raise TableError(rows[0].line if rows else 1, f"no row names the columns. {fix}")
    header = rows[start]
    body = [row for row in rows[start + 1 :] if row.cells != header.cells]
    while len(body) > SQUARES and _is_footer(body[-1]):
        body.pop()
    if len(body) != SQUARES:
        cause = f"a board has {SQUARES} squares, and this has {len(body):,}."
        raise TableError(header.line, f"{cause} List every square once, those that are not for sale too.")
    return header, body


def _is_footer(row: Row) -> bool:
    filled = [folded(cell) for cell in row.cells if cell]
    return len(filled) == 1 or filled[0].startswith(("total", "sum", "average", "source", "note"))


def _square(row: Row, columns: Columns) -> dict[str, Any]:
    name, kind_cell, group = (row.cell(columns.words.get(field)) for field in ("name", "kind", "group"))
    group = "" if is_blank(group) else group
    kind = _kind(row, name, "" if is_blank(kind_cell) else kind_cell, group)
    amounts = {field: found[0] for field, at in columns.amounts.items() if (found := _read(row, columns, at))}
    rents = [rent for at in columns.rents for rent in _read(row, columns, at, len(columns.rents) == 1)]
    if kind != Kind.STREET:
        # A spreadsheet often has 0 where a column does not apply.
        group, amounts = "", {field: amount for field, amount in amounts.items() if amount}
        while rents and not rents[-1]:
            rents.pop()
    if kind == Kind.TAX:
        amounts, rents = _tax(row, name, {*amounts.values(), *rents}), []
    _check_derived(row, columns, amounts, rents)
    given = {field: amount for field, amount in amounts.items() if field not in _DERIVED}
    if kind != Kind.TAX and not given.get("tax"):
        given.pop("tax", None)
    optional = {"group": group, "rent": rents}
    return (
        {"name": name, "kind": kind.name} | given | {key: value for key, value in optional.items() if value}
    )


def _read(row: Row, columns: Columns, column: int, may_be_list: bool = False) -> list[int]:
    amounts = read_amounts(row.cell(column), may_be_list)
    if amounts is None:
        cell, heading = row.cell(column)[:60], columns.header.cell(column)
        fix = "Write a whole amount with no separator, such as 1400, or leave the cell empty."
        raise TableError(row.line, f"{cell!r} under {heading!r} is not clear as an amount. {fix}")
    return amounts


def _kind(row: Row, name: str, kind: str, group: str) -> Kind:
    is_stated = folded(kind) not in _VAGUE_KINDS
    found = kind_named(kind) if is_stated else _implied_kind(name, group)
    if found is None:
        cause = f"there is no kind {kind[:60]!r}" if is_stated else f"the kind of {name[:60]!r} is not clear"
        kinds = ", ".join(map(str.lower, Kind.__members__))
        raise TableError(row.line, f"{cause}. Under the heading kind, write one of {kinds}.")
    return found


def _implied_kind(name: str, group: str) -> Kind | None:
    """Tell the kind from a group such as `Railroad` or `Red`, or else from a name such as `Income Tax`."""
    if folded(group) not in _VAGUE_KINDS:
        return kind_named(group) or Kind.STREET
    by_ending = kind_named(name.rpartition(" ")[2])
    return kind_named(name) or (by_ending if by_ending in (Kind.STATION, Kind.TAX) else None)


def _tax(row: Row, name: str, amounts: set[int]) -> dict[str, int]:
    """It may stand in the column for prices or rents."""
    if len(amounts) > 1:
        raise TableError(row.line, f"{name[:60]!r} has several amounts. Keep only its tax.")
    return {"tax": min(amounts)} if amounts else {}


def _check_derived(row: Row, columns: Columns, amounts: dict[str, int], rents: list[int]) -> None:
    """The rules fix these amounts, so another value would be silently overruled."""
    by_the_rules = {
        "mortgage": amounts.get("price", 0) // 2,
        "hotel_cost": amounts.get("house_cost", 0),
        "set_rent": 2 * sum(rents[:1]),
    }
    for field, expected in by_the_rules.items():
        if amounts.get(field, expected) != expected:
            heading = columns.header.cell(columns.amounts[field])
            cause = (
                f"{heading!r} is {amounts[field]}, and dicesim always takes {_DERIVED[field]}, {expected}."
            )
            raise TableError(row.line, f"{cause} Correct it, or start the heading with the word note.")


def _refuse_spare_rents(rows: list[Row], squares: list[dict[str, Any]]) -> None:
    """A station's first rent, given under both `rent` and `1 house`, would shift all the others."""
    kinds = [square["kind"] for square in squares]
    for row, square in zip(rows, squares, strict=True):
        count, given = kinds.count(square["kind"]), len(square.get("rent", ()))
        if square["kind"] in (Kind.STATION.name, Kind.UTILITY.name) and given != count:
            cause = f"{square['name'][:60]!r} needs {count} rents, and has {given}."
            fix = "In the first rent columns, give one for each number of such squares owned."
            raise TableError(row.line, f"{cause} {fix}")

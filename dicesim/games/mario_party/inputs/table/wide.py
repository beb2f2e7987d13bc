"""A table with a header and a row for each die."""

from dicesim.core.documents.table_reader import Row
from dicesim.games.mario_party.inputs.faces import Face
from dicesim.games.mario_party.inputs.table.entries import (
    Cell,
    Entry,
    UnknownLayout,
    coins_in,
    face_in,
    face_with_coins,
    listed_faces,
    within_limit,
)
from dicesim.games.mario_party.inputs.table.headings import Header


def read_wide(header: Header, rows: list[Row]) -> list[Entry]:
    faces = header.numbered("face")
    moves = faces or header.numbered("move")
    if not moves:
        column = header.column("faces")
        return within_limit(_listed_die(row, header, column) for row in rows)
    coins = header.numbered("coins")
    if not coins.keys() <= moves.keys():
        raise UnknownLayout(header.line, f"the column 'coins {min(coins.keys() - moves.keys())}' has no face")
    columns = [(column, coins.get(number)) for number, column in moves.items()]
    entries = []
    for row in rows:
        name = row.cell(header.name)
        die = _numbered_faces(name, row, columns, are_moves=not faces)
        entries.append(Entry(row.line, name, die, row.cell(header.tier)))
    return within_limit(entries)


def _listed_die(row: Row, header: Header, column: int | None) -> Entry:
    name = row.cell(header.name)
    faces = listed_faces(name, Cell(row.line, row.cell(column)))
    return Entry(row.line, name, faces, row.cell(header.tier), is_surely_a_die=len(faces) > 1)


def _numbered_faces(
    name: str, row: Row, columns: list[tuple[int | None, int | None]], *, are_moves: bool
) -> list[Face]:
    """`columns` pairs each move with its coins. A die with fewer faces leaves the last ones empty."""
    cells = [(Cell(row.line, row.cell(move)), Cell(row.line, row.cell(coins))) for move, coins in columns]
    while cells and not cells[-1][0].text and not coins_in(name, cells[-1][1]):
        cells.pop()
    if all(coins is None for _, coins in columns):
        return [face_in(name, move, is_move=are_moves) for move, _ in cells]
    return [face_with_coins(name, move, coins) for move, coins in cells]

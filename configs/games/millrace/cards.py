"""The cards, which are kept in cards.csv so that they can be edited in a spreadsheet."""

import codecs
import csv
import io
from dataclasses import dataclass, fields
from pathlib import Path

CARGO_DIE = ("grain", "grain", "timber", "timber", "wool", "iron")


@dataclass(frozen=True)
class Card:
    """Once built, it pays its coins, fame and toll for every die that shows its cargo."""

    name: str
    copies: int
    cost: int
    cargo: str
    coins: int
    fame: int
    toll: int
    fame_when_built: int
    extra_dice: int


COLUMNS = [field.name.replace("_", " ") for field in fields(Card)]


def read_cards(path: Path) -> dict[str, Card]:
    """The columns may come in any order, and others may stand beside them. A blank number is 0."""
    headings, *rows = read_rows(path) or [[]]
    headings = [heading.lower() for heading in headings]
    for column in COLUMNS:
        if headings.count(column) != 1:
            raise ValueError(f"The first row of {path.name} needs one column called {column!r}.")
    cards: dict[str, Card] = {}
    for number, row in enumerate(rows, start=2):
        if not any(row):
            continue
        place = f"{path.name}, row {number}"
        card = card_from(dict(zip(headings, row, strict=False)), place)
        if not card.name or card.name in cards:
            raise ValueError(f"{place}: each card needs a name of its own.")
        cards[card.name] = card
    return cards


def card_from(row: dict[str, str], place: str) -> Card:
    cargo = row.get("cargo", "").lower()
    if cargo and cargo not in CARGO_DIE:
        raise ValueError(f"{place}: no die shows {cargo!r}.")
    numbers = {}
    for column in COLUMNS:
        if column not in ("name", "cargo"):
            text = (row.get(column) or "0").removesuffix(".00").removesuffix(",00").removesuffix(".0")
            if not text.isdecimal():
                raise ValueError(f"{place}: {column} must be a whole number from 0 up, not {text!r}.")
            numbers[column.replace(" ", "_")] = int(text)
    return Card(name=row.get("name", ""), cargo=cargo, **numbers)


def read_rows(path: Path) -> list[list[str]]:
    """Spreadsheets save in several encodings, and put commas, semicolons or tabs between the columns."""
    content = path.read_bytes()
    is_utf_16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_utf_16 else "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("cp1252")
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    return [[cell.strip() for cell in row] for row in rows]


CARDS = read_cards(Path(__file__).with_name("cards.csv"))

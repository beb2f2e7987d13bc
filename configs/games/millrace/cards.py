"""The cards, which are kept in cards.csv so that they can be edited in a spreadsheet."""

import csv
import io
import re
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
TOTAL = re.compile(r"((grand |sub-?)?totals?|sum):?", re.IGNORECASE)


def read_cards(path: Path) -> dict[str, Card]:
    """The columns may come in any order, and others may stand beside them. A blank cost or reward is 0."""
    rows = read_rows(path)
    # A title or empty rows may stand above the headings.
    header = max(rows, key=count_headings, default=[])
    headings = [heading.lower() for heading in header]
    for column in COLUMNS:
        if headings.count(column) != 1:
            raise ValueError(f"The headings of {path.name} need one column called {column!r}.")
    cards: dict[str, Card] = {}
    start = rows.index(header) + 1
    for number, row in enumerate(rows[start:], start=start + 1):
        cells = dict(zip(headings, row, strict=False))
        label = cells.get("name") or next(filter(None, row), "")
        if not any(row) or TOTAL.fullmatch(label):
            continue
        place = f"{path.name}, row {number}"
        card = card_from(cells, place)
        if not card.name or card.name in cards:
            raise ValueError(f"{place}: each card needs a name of its own.")
        if not cells.get("copies"):
            raise ValueError(f"{place}: give the copies of {card.name!r}, or delete the row.")
        if adds_up(card, list(cards.values())):
            raise ValueError(f"{place}: {card.name!r} adds up the rows above. Call it Total, or move it up.")
        cards[card.name] = card
    if not cards:
        raise ValueError(f"{path.name} has no cards under its headings.")
    return cards


def count_headings(row: list[str]) -> int:
    return sum(cell.lower() in COLUMNS for cell in row)


def adds_up(card: Card, above: list[Card]) -> bool:
    """Whether it looks like a row of totals under another name."""
    copies, cost = sum(other.copies for other in above), sum(other.cost for other in above)
    return len(above) > 2 and card.copies == copies and card.cost in (0, cost)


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
    """Spreadsheets put commas, semicolons or tabs between the columns."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it again as CSV UTF-8.") from None
    # The right delimiter is the one that parts the headings.
    readings = [split_rows(text, delimiter) for delimiter in ",;\t"]
    return max(readings, key=lambda rows: max(map(count_headings, rows), default=0))


def split_rows(text: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [[" ".join(cell.split()) for cell in row] for row in rows]


CARDS = read_cards(Path(__file__).with_name("cards.csv"))

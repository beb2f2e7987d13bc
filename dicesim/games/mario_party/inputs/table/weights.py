"""Turns counts and chances into a die whose faces are equally likely."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import lcm

from dicesim.core.documents.cell_numbers import plain_text, read_number
from dicesim.core.documents.table_reader import TableError
from dicesim.games.mario_party.inputs.faces import Face
from dicesim.games.mario_party.inputs.table.entries import Cell, quoted

MOST_WEIGHTED_FACES = 10_000
_MOST_SIDES_OF_ROUNDED = 100
_FINE_ROUNDING = Fraction(1, 2_000)
_COARSEST_ROUNDING = Fraction(1, 200)


def by_count(name: str, faces: Sequence[Face], cells: Sequence[Cell]) -> list[Face]:
    """Return each face as often as its count, so that a counted die and a listed one are the same."""
    counts = []
    for cell in cells:
        count = read_number(cell.text)
        if count is None or count < 0 or count.denominator > 1:
            raise cell.error(name, "counts", "Write a whole number, such as 2, or head the column chance.")
        counts.append(int(count))
    return _repeated(name, faces, counts, cells[0].line)


def by_chance(name: str, faces: Sequence[Face], cells: Sequence[Cell]) -> list[Face]:
    """Return the faces of the smallest die that has these chances. They may be percentages with no sign."""
    chances = [_chance(name, cell) for cell in cells]
    if sum(chances) > 2 and not any("%" in cell.text for cell in cells):
        return by_chance(name, faces, [cell._replace(text=f"{cell.text}%") for cell in cells])
    counts = _sides_for(chances, cells)
    if counts is None and sum(chances) != 1:
        message = f"the chances of {quoted(name)} add up to {float(sum(chances)):.4g}, and not to 1."
        raise TableError(cells[0].line, f"{message} Correct them, or give each face's count.")
    if counts is None:
        sides = lcm(*(chance.denominator for chance in chances))
        counts = [int(chance * sides) for chance in chances]
    return _repeated(name, faces, counts, cells[0].line)


def _repeated(name: str, faces: Sequence[Face], counts: list[int], line: int) -> list[Face]:
    if not 0 < sum(counts) <= MOST_WEIGHTED_FACES:
        message = f"the weights of {quoted(name)} must make a die of 1 to {MOST_WEIGHTED_FACES:,} faces."
        raise TableError(line, f"{message} Use small whole numbers.")
    return [face for face, count in zip(faces, counts, strict=True) for _ in range(count)]


def _chance(name: str, cell: Cell) -> Fraction:
    text = cell.text.removesuffix("%")
    above, slash, below = text.partition("/")
    number, divisor = read_number(above), read_number(below) if slash else 1
    if (
        number is None
        or not divisor
        or number < 0
        or divisor < 0
        or (slash and divisor > MOST_WEIGHTED_FACES)
    ):
        raise cell.error(name, "chances", "Write a chance as 1/6, 0.25 or 25%.")
    return number / divisor / (1 if text == cell.text else 100)


def _rounding(cell: Cell) -> Fraction:
    """Return half of the last digit that is written. A fraction is exact."""
    if "/" in cell.text:
        return Fraction(0)
    text = plain_text(cell.text).replace(",", ".").rstrip("% ")
    if "e" in text.lower():  # This format pads with zeros, which say nothing about the rounding.
        text = f"{Decimal(text.strip('()+- ')).normalize():f}"
    decimals = len(text.partition(".")[2])
    if cell.text.endswith("%"):
        decimals += 2
    return Fraction(1, 2 * 10 ** min(decimals, 9))


def _sides_for(chances: list[Fraction], cells: Sequence[Cell]) -> list[int] | None:
    """Return the counts of the smallest die whose chances round to these: 0.167 is one side in six."""
    rounding = min(_COARSEST_ROUNDING, *map(_rounding, cells))
    if sum(chances) == 1 and rounding > _FINE_ROUNDING:
        return None
    possible = sum(map(bool, chances))
    for sides in range(max(possible, 1), _MOST_SIDES_OF_ROUNDED + 1):
        counts = [round(chance * sides) for chance in chances]
        errors = (abs(Fraction(n, sides) - chance) for n, chance in zip(counts, chances, strict=True))
        if sum(counts) == sides and sum(map(bool, counts)) == possible and max(errors) <= rounding:
            return counts
    return None

"""Numbers as a spreadsheet's formats write them."""

import re
import unicodedata
from fractions import Fraction

_MINUSES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_SIZE = r"(?:[0-9]{1,15}(?:[.,][0-9]{0,20})?|[.,][0-9]{1,20})(?:[eE][+-]?[0-9]{1,2})?"
_NUMBER = re.compile(rf"([+-]?) ?({_SIZE})")
_NEGATIVE = re.compile(rf"\( ?({_SIZE}) ?\)|({_SIZE}) ?-")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


def plain_text(cell: str) -> str:
    """Use ASCII digits and signs, and drop the apostrophe that tells a spreadsheet to keep a sign."""
    return unicodedata.normalize("NFKC", cell).translate(_MINUSES).lstrip("'").strip()


def sign_and_size(cell: str) -> tuple[str, Fraction] | None:
    """The sign is empty if none is written. `(1)` and `1-` are an accountant's negatives.

    None unless the cell is one number that can be read in only one way, which `1,000` cannot.
    """
    text = plain_text(cell)
    if negative := _NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    number = _NUMBER.fullmatch(text)
    if not number or _THOUSANDS_OR_DECIMALS.fullmatch(number[2]):
        return None
    return number[1], Fraction(number[2].replace(",", "."))


def read_number(cell: str) -> Fraction | None:
    if (found := sign_and_size(cell)) is None:
        return None
    sign, size = found
    return -size if sign == "-" else size

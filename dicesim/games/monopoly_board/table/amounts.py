"""Sums of money as a spreadsheet shows them."""

import re

from dicesim.core.documents.cell_numbers import plain_text, read_number

_BLANK = re.compile(r"[-.\s]*|n/?a|none|null|nan", re.IGNORECASE)
_CURRENCY = re.compile(r"[$£€¥₩]|(?<![a-z])(m|usd|gbp|eur)(?![a-z])", re.IGNORECASE)
_IN_THOUSANDS = re.compile(r"\d{1,3}([, ]\d{3})+(\.\d{1,2})?")
# No amount has three decimals, and in much of Europe this is two thousand.
_POINT_FOR_THOUSANDS = re.compile(r"\d{1,3}\.\d{3}")


def is_blank(cell: str) -> bool:
    return bool(_BLANK.fullmatch(_bare(cell)))


def is_figures(cell: str) -> bool:
    """Return whether it holds numbers and no words."""
    return bool(re.fullmatch(r"\W*\d[\d\WEe]*", _bare(cell)))


def read_amounts(cell: str, may_be_list: bool) -> list[int] | None:
    """Return the amounts, or None unless they are whole and can be read in only one way."""
    if is_blank(cell):
        return []
    parts = [_bare(cell)]
    if may_be_list:
        parts = re.split(r"\s*[;/|]\s*|,\s+", parts[0].strip("[]"))
        parts = re.split(r"[,\s]+", parts[0]) if len(parts) == 1 else parts
    amounts = [amount for part in parts if (amount := _amount(part)) is not None]
    return amounts if len(amounts) == len(parts) else None


def _bare(cell: str) -> str:
    return _CURRENCY.sub("", plain_text(cell)).strip()


def _amount(text: str) -> int | None:
    if _POINT_FOR_THOUSANDS.fullmatch(text):
        return None
    number = read_number(re.sub("[, ]", "", text) if _IN_THOUSANDS.fullmatch(text) else text)
    return int(number) if number is not None and number.denominator == 1 else None

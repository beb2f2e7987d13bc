"""Keeps users' text as text in terminals, file names and sentences."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from typing import Any

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_DEVICE = re.compile(r"^(con|prn|aux|nul|(com|lpt)\d)(?=\.|$)", re.IGNORECASE)
_LONGEST_STEM = 60
SMALL_CHANCE = 1e-4
_LEAST_WRITTEN_OUT = 1e-12
_THOUSANDS = {2: "million", 3: "billion", 4: "trillion"}


def printable(text: object) -> str:
    """Control characters are shown as escapes, so that a label cannot steer the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def one_line(text: object) -> str:
    """Do as `printable`, and escape line breaks, by which a label could pass for a message."""
    return printable(text).replace("\n", "\\n")


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def opened_with(opening: str, sentence: str) -> str:
    """Put words before a sentence, which then loses its capital. An empty sentence stays empty."""
    if not opening or not sentence:
        return sentence
    return opening + sentence[0].lower() + sentence[1:]


def file_stem(text: str) -> str:
    """One harmless path component."""
    return storable(re.sub(r"[^\w.-]+", "-", text)[:_LONGEST_STEM].strip("-.") or "unnamed")


def storable(name: str, system: str = os.name) -> str:
    """On Windows, a file cannot have a device's name, such as `con`, so that gains a `_`."""
    return _DEVICE.sub(r"\g<0>_", name) if system == "nt" else name


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def number_text(value: float, digits: int) -> str:
    """Round to so many significant digits, but write out a score in the millions."""
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e15 else f"{value:z,.{digits}g}"


def shortened(value: Any) -> Any:
    """Round each float to six digits for reading, or to more if it would pass for a whole number."""
    if type(value) in (list, tuple):
        return type(value)(map(shortened, value))
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(shortened, value))
    if type(value) is dict:
        return {key: shortened(part) for key, part in value.items()}
    if not isinstance(value, float) or not math.isfinite(value) or value.is_integer():
        return value
    short = float(f"{value:.6g}")
    return float(f"{value:.12g}") if short.is_integer() else short


def percent_text(chance: float, decimals: int = 2) -> str:
    """Never show 0% for what can happen, nor 100% for what may not. A small chance keeps three digits."""
    least = 10.0 ** (-decimals - 2)
    if 0 < chance < _LEAST_WRITTEN_OUT:
        return f"{100 * chance:.2e}%"
    if 0 < chance < max(least, SMALL_CHANCE):
        return f"{Decimal(f'{100 * chance:.2e}'):f}%"
    return f">{1 - least:.{decimals}%}" if 1 - least < chance < 1 else f"{chance:z.{decimals}%}"


def one_in_text(chance: float) -> str:
    """Write a chance over 0 as "1 in 14.6 million", to three digits."""
    many = Context(prec=3).divide(1, Decimal(chance))
    power = many.adjusted()
    if power < 6:
        return f"1 in {many:,f}"
    if word := _THOUSANDS.get(power // 3):
        return f"1 in {float(many.scaleb(power % 3 - power)):g} {word}"
    return f"1 in {float(many.scaleb(-power)):g} × 10^{power}"


def chance_text(chance: float, decimals: int = 2) -> str:
    """Write a chance for a sentence. A small one is also given as one in so many."""
    if 0 < chance < _LEAST_WRITTEN_OUT:
        return one_in_text(chance)
    if 0 < chance < SMALL_CHANCE:
        return f"{percent_text(chance)}, or {one_in_text(chance)}"
    return percent_text(chance, decimals)


def listed(words: Sequence[str], conjunction: str = "and", most: int = 8) -> str:
    """Join words as in a sentence: "a, b and c"."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} others"]
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "days"), (3_600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


def size_text(size: float) -> str:
    for scale, unit in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size:.0f} bytes"


def free_name(name: str, taken: Iterable[str]) -> str:
    """Add a trailing `_` for each clash, in any letter case."""
    names = {each.casefold() for each in taken}
    while name.casefold() in names:
        name += "_"
    return name


def positions_so_far(positions: int) -> str:
    """A clause on how far the solver has got, or nothing if that is not known."""
    return f", with {counted(positions, 'position')} so far" if positions else ""

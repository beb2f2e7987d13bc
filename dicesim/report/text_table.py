"""Rows as a table of plain text."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from dicesim.core.samples import settings_text
from dicesim.core.text import one_line

_EXACT_DIGITS = 9
_ESTIMATED_DIGITS = 6


def table_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Plain aligned columns: nothing is wrapped or cut short, so the output can be searched and piped."""
    values = [[row[name] for name in columns] for row in rows]
    texts = [
        _column_text(name, column) for name, column in zip(columns, zip(*values, strict=True), strict=False)
    ]
    lines = [_headings(columns), *zip(*texts, strict=True)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    is_text = [isinstance(value, str | list) for value in values[0]] if values else [True] * len(columns)
    for line in lines:
        padding = [" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)]
        cells = (
            text + pad if left else pad + text for text, pad, left in zip(line, padding, is_text, strict=True)
        )
        yield "  ".join(cells).rstrip()


def _headings(columns: Sequence[str]) -> list[str]:
    """`expected_value_low` beside `expected_value` is just `low`."""
    headings = []
    for name in columns:
        stem, _, suffix = name.rpartition("_")
        headings.append(suffix if stem in columns and suffix in ("low", "high", "exact") else one_line(name))
    return headings


def _column_text(name: str, values: Sequence[Any]) -> list[str]:
    """Numbers share one count of decimals, so that they line up; one too small for it keeps its digits."""
    sizes = [abs(value) for value in values if isinstance(value, float) and math.isfinite(value)]
    if not any(sizes):
        return [cell_text(value) for value in values]
    digits = _EXACT_DIGITS if name.endswith("exact") else _ESTIMATED_DIGITS
    decimals = max(0, digits - 1 - math.floor(math.log10(max(sizes))))
    least_in_full = 1e-7 if decimals > 12 else 10.0 ** (2 - decimals)

    def text(value: Any) -> str:
        if not isinstance(value, float) or not math.isfinite(value):
            return cell_text(value)
        if decimals <= 2 and abs(value) < 10 ** (digits - 3):
            return f"{value:.{digits}g}"
        is_tiny = 0 < abs(value) < least_in_full
        return f"{value:.3e}" if is_tiny else f"{value:.{min(decimals, 12)}f}"

    return [text(value) for value in values]


def cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:.9g}"
    if isinstance(value, list):
        return ", ".join(map(cell_text, value))
    if isinstance(value, dict):
        return one_line(f"({settings_text(value)})")
    return "-" if value is None else one_line(value)

"""Memory that a kernel fills and plain Python reads."""

from array import array
from typing import Any


def zeros(type_code: str, count: int) -> "array[Any]":
    """Python reads an `array` several times faster than one of NumPy's."""
    return array(type_code, [0]) * count

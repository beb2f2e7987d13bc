"""A file as plain JSON values, with the place that each one came from."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from enum import Enum
from typing import Any

import numpy as np

from dicesim.core import limits
from dicesim.core.errors import InputError

Where = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""


@dataclass
class Document:
    source: str
    """The document's name. It is empty where the user wrote none, and so would not know its places."""
    values: Any = None
    lines: dict[Where, int] = field(default_factory=dict)
    plus_signed: dict[Where, str] = field(default_factory=dict)
    """The numbers that were written with a plus sign, as they were written."""
    _size: int = 0

    def error(self, where: Where, message: str) -> InputError:
        if not self.source:
            return InputError(message)
        for length in range(len(where), -1, -1):
            if line := self.lines.get(where[:length]):
                return InputError(f"{self.source}, line {line}: {message}")
        place = f", at {'.'.join(map(str, where))}" if where else ""
        return InputError(f"{self.source}{place}: {message}")

    def admit(self, where: Where, size: int) -> None:
        """Count a value against the limits as it is read, so that a bomb of aliases is never built."""
        self._size += size + 1
        if len(where) > limits.NESTING:
            raise self.error(where[:3], f"values are nested over the limit of {limits.NESTING} levels.")
        if self._size > limits.FILE_BYTES:
            message = f"written out, the file is over the limit of {limits.FILE_BYTES:,} bytes."
            raise self.error(where[:3], f"{message} Make it smaller.")


def key_text(key: Any) -> str:
    """Keys are kept as text, as in JSON."""
    return key if isinstance(key, str) else json.dumps(key)


def document_from_mapping(mapping: Mapping[Any, Any], source: str = "The sweep") -> Document:
    document = Document(source)
    document.values = _plain(mapping, (), document)
    return document


def _plain(value: Any, where: Where, document: Document) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, range) and value.step == 1 and value:
        value = [f"{value.start}..{value.stop - 1}"] if _takes_ranges(where) else value
    document.admit(where, len(value) if isinstance(value, str) else 1)
    if isinstance(value, Mapping):
        keys = [key_text(_plain(key, where, document)) for key in value]
        if len(set(keys)) < len(keys):
            raise document.error(where, "a key is repeated, as a number and as text. Remove one.")
        return {key: _plain(v, (*where, key), document) for key, v in zip(keys, value.values(), strict=True)}
    if isinstance(value, list | tuple | range):
        return [_plain(item, (*where, index), document) for index, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        raise document.error(where, f"{value} is not a usable number.")
    if value is None or isinstance(value, str | int | float):
        return value
    message = f"a {type(value).__name__} cannot be stored. Use text, numbers, booleans, lists and mappings."
    if isinstance(value, Enum) or is_dataclass(value):
        message += " Annotate the parameter, and give an enum by its name or a dataclass as a mapping."
    raise document.error(where, message)


def _takes_ranges(where: Where) -> bool:
    return where[:1] == ("thresholds",) or (where[:1] == ("sweep",) and len(where) == 2)

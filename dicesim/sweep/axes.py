"""The axes of a sweep: their names, labels and values."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from dicesim.core import limits
from dicesim.core.documents.document import Document, Where, key_text
from dicesim.core.errors import InputError
from dicesim.core.measures.base import Label
from dicesim.sweep.numbers import inclusive_range

_NAME = re.compile(r"[^\W_][\w .-]{0,63}(?<!\.)")
_ESTIMATES = ("expected_value", "std_dev", "probability", "at_least")
_SUFFIXES = ("", "_low", "_high", "_se", "_exact")
RESERVED_NAMES = {
    *("trials", "counts", "truncated", "outcome", "threshold", "best", "basis", "standing", "versus"),
    *(name + suffix for name in _ESTIMATES for suffix in _SUFFIXES),
}


class Option(NamedTuple):
    """This is one step along an axis."""

    label: Label
    value: Any
    where: Where


@dataclass(frozen=True)
class Axis:
    name: str
    options: tuple[Option, ...]
    where: Where


def read_axis(
    name: str, given: Any, where: Where, document: Document, every: Callable[[], list[Any]]
) -> Axis:
    """`every` gives the values that `all` stands for."""
    try:
        _check_name(name)
        if isinstance(given, str) and given.strip().lower() == "all":
            given = every()
            if not given:
                raise InputError(f"{name!r} has no fixed set of values for `all` to mean. List them.")
    except InputError as error:
        raise document.error(where, str(error)) from None
    options = list(islice(_options(given, where, document), limits.CELLS + 1))
    if not options:
        raise document.error(where, f"the axis {name!r} has no values. List some, as in [6, 20] or 1..20.")
    if len(options) > limits.CELLS:
        raise document.error(where, f"the axis {name!r} alone is over the limit of {limits.CELLS:,} cells.")
    options = _with_uniform_labels(options)
    seen: set[Label] = set()
    for option in options:
        if option.label in seen:
            raise document.error(option.where, f"{option.label!r} is repeated in {name!r}. Remove one.")
        seen.add(option.label)
    return Axis(name, tuple(options), where)


def _check_name(name: str) -> None:
    if name.lower() in ("threshold", "thresholds"):
        raise InputError(
            "one sample answers every N, so N needs no axis. Use the top-level `thresholds`.\n"
            f"For a game's own parameter of this name, call the axis n, and put `{name}: $n` under params."
        )
    if name.lower() in RESERVED_NAMES:
        raise InputError(f"the results already use the name {name!r}. Rename the axis.")
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name an axis. Use up to 64 letters, digits, spaces, dots, - and _."
        )


def _options(given: Any, where: Where, document: Document) -> Iterator[Option]:
    if isinstance(given, dict):
        yield from (Option(_typed_label(label), value, (*where, label)) for label, value in given.items())
        return
    if given is None:
        return
    for index, item in enumerate(given if isinstance(given, list) else [given]):
        place = (*where, index)
        if item is None:
            yield Option(key_text(None), None, place)
            continue
        if isinstance(item, dict | list):
            message = (
                "a value that is a list or mapping needs a label. Write the axis as `label: value` lines."
            )
            raise document.error(place, message)
        try:
            numbers = inclusive_range(item)
        except InputError as error:
            raise document.error(place, str(error)) from None
        yield from (Option(value, value, place) for value in numbers or [item])


def _typed_label(text: str) -> Label:
    """A document's keys are text; those that were numbers or booleans become so again."""
    try:
        label = json.loads(text) if len(text) < 25 else text
    except ValueError:
        return text
    return (
        label if isinstance(label, int | float) and math.isfinite(label) and key_text(label) == text else text
    )


def _with_uniform_labels(options: list[Option]) -> list[Option]:
    """Sort numbers and booleans, because xarray's slices of an unsorted coordinate select nothing."""
    kinds = {type(option.label) for option in options}
    numeric = kinds <= {int, float} and all(abs(o.label) <= 2**53 for o in options)  # type: ignore[arg-type]
    if kinds == {bool} or numeric:
        if len(kinds) > 1:
            options = [option._replace(label=float(option.label)) for option in options]
        return sorted(options, key=lambda option: option.label)
    return [option._replace(label=key_text(option.label)) for option in options]

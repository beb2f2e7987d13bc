"""Keeps the plus sign that YAML drops, in the parameters to which it matters."""

from collections.abc import Collection, Iterator
from typing import Any

from dicesim.core import limits
from dicesim.core.documents.document import Document, Where
from dicesim.sweep.references import mentions


def keep_plus_signs(document: Document, parameters: Collection[str]) -> None:
    """Make `+2` text in those parameters and the axes that they refer to, and so in the stored sweep."""
    if not (parameters and document.plus_signed):
        return
    written = {_unmerged(where): text for where, text in document.plus_signed.items()}
    values = list(_values(document.values, ()))
    names = set(parameters)
    for _ in range(limits.NESTING):
        inside = [(holder, where) for holder, where in values if _is_under(where, names)]
        used = {name for holder, where in inside for name, _place in mentions(holder[where[-1]], where)}
        if used <= names:
            break
        names |= used
    for holder, where in inside:
        if where in written and holder[where[-1]] == _number(written[where]):
            holder[where[-1]] = written[where]


def _values(value: Any, where: Where) -> Iterator[tuple[Any, Where]]:
    """Yield the list or mapping that holds each plain value, and the value's place."""
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        if isinstance(item, dict | list):
            yield from _values(item, (*where, key))
        else:
            yield value, (*where, key)


def _is_under(where: Where, names: Collection[str]) -> bool:
    return any(str(key).strip().casefold() in names for key in where[1:])


def _unmerged(where: Where) -> Where:
    """Return where a value ends up once `<<` has merged its mapping into the one around it."""
    is_merge = [key == "<<" for key in where]
    return tuple(
        key
        for at, key in enumerate(where)
        if not is_merge[at] and not (at and is_merge[at - 1] and isinstance(key, int))
    )


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None

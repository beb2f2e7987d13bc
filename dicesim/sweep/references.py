"""`$name` and `${name}`: an axis's value, used in a parameter or in another axis."""

import re
from collections.abc import Callable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from dicesim.core import limits
from dicesim.core.documents.document import Document, Where
from dicesim.core.errors import InputError, suggestion
from dicesim.core.measures.base import Label
from dicesim.sweep.axes import Axis

_REFERENCE = re.compile(r"\$\$|\$\{([^{}]*)\}|\$([^\W\d]\w*)")


def _name(match: re.Match[str]) -> str | None:
    """Return None for `$$`, which is a plain dollar sign."""
    return None if match[0] == "$$" else (match[1] or match[2] or "").strip().casefold()


def mentions(value: Any, where: Where) -> Iterator[tuple[str, Where]]:
    """Yield each name that a value refers to, at any depth, case folded."""
    if isinstance(value, str):
        names = (_name(match) for match in _REFERENCE.finditer(value))
        yield from ((name, where) for name in names if name is not None)
    elif isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in items:
            yield from mentions(item, (*where, key))


def referenced_axes(value: Any, where: Where, axes: Mapping[str, Axis], document: Document) -> set[str]:
    """`axes` is keyed by case-folded name, as is the answer."""
    found = set()
    for name, place in mentions(value, where):
        if name not in axes:
            if prefix := next((known for known in axes if name.startswith(known)), None):
                fix = f"To follow ${prefix} with more text, write ${{{prefix}}}{name[len(prefix) :]}."
            else:
                fix = suggestion(name, axes) if axes else "Add it under `sweep`."
            raise document.error(place, f"${name} is not an axis. {fix}")
        found.add(name)
    return found


def reference_graph(axes: Mapping[str, Axis], document: Document) -> dict[str, set[str]]:
    """Return the axes that each axis refers to. Circles and endless chains are refused."""
    graph = {
        name: set().union(*(referenced_axes(o.value, o.where, axes, document) for o in axis.options))
        for name, axis in axes.items()
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        chain = " → ".join(f"${name}" for name in circle)
        raise document.error(axes[circle[0]].where, f"circular reference: {chain}. Break it.") from None
    return graph


class Substitution:
    """This fills in one parameter of one cell, within the limits on size and depth."""

    def __init__(self, values: Mapping[str, Any], embed: Callable[[Label, str], str]) -> None:
        self._values = values
        self._embed = embed
        self._size = 0

    def apply(self, value: Any, depth: int = 0) -> Any:
        self._size += 1 + (len(value) if isinstance(value, str) else 0)
        if self._size > limits.FILE_BYTES or depth > limits.NESTING:
            bounds = f"{limits.FILE_BYTES:,} bytes or {limits.NESTING} levels"
            raise InputError(f"with its references filled in, this value is over the limit of {bounds}.")
        if isinstance(value, dict):
            return {key: self.apply(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self.apply(item, depth + 1) for item in value]
        if not isinstance(value, str) or "$" not in value:
            return value
        alone = _REFERENCE.fullmatch(value.strip())
        if alone and (name := _name(alone)):
            return self.apply(self._values[name], depth + 1)
        parts, end, follows = [], 0, ""
        for match in _REFERENCE.finditer(value):
            parts.append(value[end : match.start()])
            follows = parts[-1].rstrip()[-1:] or follows
            parts.append(self._within_text(match, follows, depth))
            end, follows = match.end(), parts[-1][-1:] or follows
        return "".join(parts) + value[end:]

    def _within_text(self, match: re.Match[str], follows: str, depth: int) -> str:
        if (name := _name(match)) is None:
            return "$"
        value = self.apply(self._values[name], depth + 1)
        if value is None or isinstance(value, dict | list):
            raise InputError(f"${name} is not text or a number, so it can only stand alone.")
        return self._embed(value, follows)

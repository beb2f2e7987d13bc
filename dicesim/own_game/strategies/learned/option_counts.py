"""Counts how often each option is offered and taken, in bounded space.

Options that are built from parts, such as a card and a target, may be too many to count one by one. So each
part is counted too, and a card that nobody wants still shows.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from dicesim.core.assessment import WHOLE_OPTION, CallCounts, OptionCount
from dicesim.own_game.dice.views import FIELDS, MEMBER, SET, is_sequence, named_parts, text_of_view, view_of

MOST_VALUES = 500
"""The most values that are counted for one part of one call."""
MOST_COUNTS = 20_000
_MOST_PARTS = 12
_LONGEST_TEXT = 200
_OPTIONS_REMEMBERED = 4096
_NEEDS_QUOTES = re.compile(r"""[,'"]|^[\[{]|^(None|True|False|-?inf|[-+\d./e]*\d)$""")
_LABELS, _ITEM, _CLASS = "labels", "item", "class"


class OptionCounter:
    def __init__(self) -> None:
        self._calls: dict[tuple[str, str], dict[str, dict[str, list[Any]]]] = {}
        self._cut: set[tuple[str, str, str]] = set()
        self._size = 0

    def count(self, line: str, player: str, options: Sequence[Any], pick: int) -> None:
        """A value that several options share counts as offered once."""
        parts = self._calls.setdefault((line, player), {})
        entries = [_entries(view_of(option)) for option in options]
        for entry, copies in Counter(entry for each in entries for entry in each).items():
            part, text = entry
            if part not in parts and len(parts) == _MOST_PARTS:
                continue
            counts = parts.setdefault(part, {})
            if text not in counts:
                if len(counts) == MOST_VALUES or self._size == MOST_COUNTS:
                    self._cut.add((line, player, part))
                    continue
                counts[text] = [0, 0, 0.0]
                self._size += 1
            count = counts[text]
            count[0] += 1
            count[1] += entry in entries[pick]
            count[2] += copies / len(options)

    def counted(self) -> list[CallCounts]:
        return [
            CallCounts(
                line,
                player,
                part,
                {text: OptionCount(*count) for text, count in counts.items()},
                is_cut=(line, player, part) in self._cut,
            )
            for (line, player), parts in self._calls.items()
            for part, counts in parts.items()
        ]


@lru_cache(_OPTIONS_REMEMBERED)
def _entries(view: Any) -> tuple[tuple[str, str], ...]:
    """Returns each part and value that an option counts towards, once."""
    whole = WHOLE_OPTION, _text(view)
    leaves = list(_leaves(view, ""))
    if leaves == [("", view)]:
        return (whole,)
    # Building a card and selling it differ, whatever their targets or prices may be.
    labels = tuple(leaf for _, leaf in leaves if _is_label(leaf))
    together = [(_LABELS, _text(labels))] if 1 < len(labels) < len(leaves) else []
    return tuple(dict.fromkeys([whole, *together, *((part, _text(leaf)) for part, leaf in leaves)]))


def _leaves(view: Any, path: str) -> Iterator[tuple[str, Any]]:
    """A label means the same wherever it stands in a sequence, but a number's meaning goes by its place."""
    if named := named_parts(view):
        if view[0] == FIELDS and not path:  # Build("Mill") and Sell("Mill") differ in nothing else.
            yield _CLASS, view[-1]
        for name, value in zip(*named, strict=True):
            yield from _leaves(value, f"{path}.{_text(name)}" if path else _text(name))
    elif is_sequence(view):
        for place, item in enumerate(view, start=1):
            yield from _leaves(item, (path or _ITEM) + ("" if _is_label(item) else f" {place}"))
    elif type(view) is tuple and view[0] == SET:
        for item in view[1:]:
            yield from _leaves(item, path or _ITEM)
    else:
        yield path, view


def _is_label(view: Any) -> bool:
    return type(view) is str or (type(view) is tuple and view[:1] == (MEMBER,))


def _text(view: Any) -> str:
    """Plain words need no quotes or brackets: `("build", "Mill")` is `build, Mill`."""
    if is_sequence(view) and len(view) > 1:
        return _shortened(", ".join(map(_item_text, view)))
    return _shortened(_item_text(view))


def _item_text(view: Any) -> str:
    """Text keeps its quotes if it could be taken for another value."""
    if type(view) is str and view and not _NEEDS_QUOTES.search(view):
        return view
    return text_of_view(view)


def _shortened(text: str) -> str:
    """Long texts that begin alike stay apart."""
    if len(text) <= _LONGEST_TEXT:
        return text
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]
    return f"{text[:_LONGEST_TEXT]}… {digest}"

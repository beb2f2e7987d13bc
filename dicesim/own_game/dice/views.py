"""What a chooser is told, as plain tuples that are equal in every process and every copy of a game."""

import dataclasses
import hashlib
import math
from collections import deque
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dicesim.core import limits
from dicesim.own_game.dice.base import Decision

YES, NO, MEMBER, FRACTION, SET, DICT, FIELDS = b"yes no member fraction set dict fields".split()
"""These stand for values, or start their tuples. A game cannot show bytes, so nothing is taken for them."""
_AS_THEY_ARE = frozenset([int, str, type(None)])
_ALLOWED = "numbers, text, enums and None, in tuples, lists, sets, dicts, named tuples and dataclasses"
TOO_DEEP = "what a chooser sees is nested too deeply, or holds itself"
CallSite = tuple[str, int, int]
"""A file's label, and the line and column at which a call of `decide` ends."""


class CannotBeShown(TypeError):
    """`sees` or an option holds a value that has no view."""


class Observation(NamedTuple):
    """All that a chooser is told at one decision."""

    site: CallSite
    player: Any
    lowest: bool
    options: Any = None
    sees: Any = None

    @property
    def mind(self) -> Any:
        """Decisions with the same mind remember each other."""
        return self.lowest if self.player is None else self.player


def observation_of(site: CallSite, decision: Decision) -> Observation:
    options, lowest, sees, player = decision
    return Observation(site, player, lowest, view_of(options), view_of(sees))


def key_of(memory: int, observation: Observation) -> int:
    text = repr((memory, *observation)).encode(errors="backslashreplace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")


def view_of(value: Any, depth: int = 0) -> Any:
    """A list and a tuple look alike, and the order of a dict or a set is not seen."""
    kind = value.__class__
    if kind in _AS_THEY_ARE:
        return value
    if depth > limits.NESTING:
        raise CannotBeShown(TOO_DEEP)
    if kind is tuple or kind is list:
        return _views(value, depth)
    if issubclass(kind, dict):
        held = _held(value)
        keys, order = _in_order(_views(held, depth))
        values = _views(held.values(), depth)
        return DICT, keys, *[values[position] for position in order]
    if issubclass(kind, set | frozenset):
        return SET, *_in_order(_views(_held(value), depth))[0]
    if issubclass(kind, Enum):
        return MEMBER, kind.__name__, value.name or str(value.value)
    if (names := field_names(kind)) is not None:
        return FIELDS, names, *_views([getattr(value, name) for name in names], depth), kind.__name__
    if issubclass(kind, tuple | list | deque | range):
        return _views(value, depth)
    if issubclass(kind, np.ndarray | np.generic):
        return view_of(value.tolist(), depth + 1)
    return _view_of_a_single_value(value)


def _held(value: Any) -> Any:
    """The solver's stand-in for a dict or a set would not tell its order, which a view does not need."""
    return value if type(value) is value.__class__ else value.held


def _views(values: Any, depth: int) -> tuple:
    parts = tuple(values)
    if _AS_THEY_ARE.issuperset(map(type, parts)):
        return parts
    return tuple([view_of(part, depth + 1) for part in parts])


def _view_of_a_single_value(value: Any) -> Any:
    if isinstance(value, bool):
        return YES if value else NO
    if isinstance(value, Fraction):
        return int(value) if value.denominator == 1 else (FRACTION, value.numerator, value.denominator)
    if isinstance(value, Decimal):
        return _view_of_a_single_value(Fraction(value) if value.is_finite() else float(value))
    if isinstance(value, int | str):  # It is of a class that the game has made from one of these.
        return int(value) if isinstance(value, int) else str.__str__(value)
    if not isinstance(value, float):
        raise CannotBeShown(
            f"a chooser cannot be shown a {value.__class__.__name__}. "
            f"`sees` and the options may hold {_ALLOWED}"
        )
    if math.isnan(value):
        raise CannotBeShown("a chooser cannot be shown NaN. Use None for no value")
    return int(value) if value.is_integer() else float(value)


@lru_cache(maxsize=4096)
def _in_order(views: tuple) -> tuple[tuple, list[int]]:
    """Returns them sorted, with the position that each had."""
    order = sorted(
        range(len(views)), key=lambda at: (0, views[at]) if type(views[at]) is int else (1, repr(views[at]))
    )
    return tuple([views[position] for position in order]), order


@lru_cache(maxsize=256)
def field_names(kind: type) -> tuple[str, ...] | None:
    """Returns None unless it is a dataclass or a named tuple. Such a move as `Pass()` has no fields."""
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", None) if issubclass(kind, tuple) else None


def named_parts(view: Any) -> tuple[tuple, tuple] | None:
    """Returns the keys and values of a dict, a named tuple or a dataclass."""
    if type(view) is tuple and view[:1] in ((DICT,), (FIELDS,)):
        return view[1], view[2 : 2 + len(view[1])]
    return None


def is_sequence(view: Any) -> bool:
    return type(view) is tuple and view[:1] not in ((MEMBER,), (FRACTION,), (SET,), (DICT,), (FIELDS,))


def label_of_view(view: Any) -> Any:
    """Returns a number, a bool or None as it is, and anything else as the text that the game would write."""
    if type(view) is bytes:
        return view == YES
    if type(view) is int and abs(view) >= 2**63:
        return str(view)
    return text_of_view(view) if type(view) is tuple or view in (math.inf, -math.inf) else view


def text_of_view(view: Any) -> str:
    if type(view) is not tuple:
        return str(view == YES) if type(view) is bytes else repr(view)
    if is_sequence(view):
        return f"[{', '.join(map(text_of_view, view))}]"
    tag, *parts = view
    if tag in (MEMBER, FRACTION):
        return f"{parts[0]}{'.' if tag == MEMBER else '/'}{parts[1]}"
    if tag == SET:
        return f"{{{', '.join(map(text_of_view, parts))}}}"
    pairs = zip(parts[0], map(text_of_view, parts[1:]), strict=False)
    if tag == DICT:
        return f"{{{', '.join(f'{text_of_view(key)}: {text}' for key, text in pairs)}}}"
    return f"{parts[-1]}({', '.join(f'{name}={text}' for name, text in pairs)})"

"""Stand-ins for lists, dicts and sets whose order a state has forgotten, so that more states are equal.

Each holds the right items in some order. What would reveal that order raises a signal instead. They are not
subclasses of the real types, which C code would read behind their backs.
"""

import dis
import operator
import sys
from collections.abc import Callable, Iterator, MutableMapping, MutableSequence, MutableSet
from copy import copy, deepcopy
from typing import Any

from dicesim.own_game.states.attempt import Attempt
from dicesim.own_game.states.values.constants import Constants

_BINARY_OP, _FIRST_IN_PLACE = dis.opmap["BINARY_OP"], 13


def is_plain_operator() -> bool:
    """Called from a reflected method. In `a += b`, that must not make a new object where `a` would change."""
    frame = sys._getframe(2)
    operation, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return operation == _BINARY_OP and argument < _FIRST_IN_PLACE


class StandIn:
    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    def in_any_order(self) -> list | None:
        """Its items, for a use that ignores their order. None if it should be read as it is."""
        raise NotImplementedError


class Unordered(StandIn):
    __slots__ = ("attempt", "held", "shortcut")

    def __init__(self, held: Any, shortcut: str, attempt: Attempt) -> None:
        """An empty `shortcut` means that the order is the true one."""
        self.held, self.shortcut, self.attempt = held, shortcut, attempt
        attempt.has_stand_ins = True

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.held)

    def in_order(self) -> Any:
        if self.shortcut and len(self.held) > 1:
            raise self.attempt.order_matters(self.shortcut)
        return self.held

    def in_any_order(self) -> list:
        self.attempt.unordered_by = self.shortcut or self.attempt.unordered_by
        return list(self.held)

    def like(self, held: Any) -> Any:
        return type(self)(held, self.shortcut, self.attempt)

    def __len__(self) -> int:
        return len(self.held)

    def __contains__(self, item: Any) -> bool:
        return item in self.held

    def __iter__(self) -> Iterator[Any]:
        return iter(self.in_order())

    def __repr__(self) -> str:
        return repr(self.in_order())

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.held, name)
        return found if name in _BLIND else getattr(self.in_order(), name)

    def __copy__(self) -> Any:
        return self.like(copy(self.held))

    def __deepcopy__(self, memo: dict) -> Any:
        return self.like(deepcopy(self.held, memo))

    copy = __copy__


_BLIND = {"add", "append", "clear", "count", "discard", "get", "setdefault", "total"}


def _held(value: Any) -> Any:
    return value.held if issubclass(type(value), Unordered) else value


def _blind(name: str) -> Callable[..., Any]:
    """A method of a set or a dict, whose result depends on no order, though it may have one."""

    def method(self: Unordered, *others: Any, **options: Any) -> Any:
        if name.startswith("__r") and not is_plain_operator():
            raise self.attempt.order_matters(self.shortcut)
        if not hasattr(self.held, name) and name.startswith("__r"):  # A Counter has only the forward ones.
            result = getattr(operator, f"__{name[3:]}")(others[0], self.held)
        else:
            result = getattr(self.held, name)(*map(_held, others), **options)
        return (
            self if result is self.held else self.like(result) if isinstance(result, set | dict) else result
        )

    return method


def _with_blind(names: str) -> Callable[[type], type]:
    def add_methods(kind: type) -> type:
        operators = [
            f"__{form}{name}__" for name in ("or", "and", "sub", "xor", "add") for form in ("", "r", "i")
        ]
        comparisons = [f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge")]
        for name in [*names.split(), *operators, *comparisons]:
            setattr(kind, name, _blind(name))
        return kind

    return add_methods


@MutableSet.register
@_with_blind(
    "remove update union intersection difference symmetric_difference isdisjoint issubset issuperset "
    "intersection_update difference_update symmetric_difference_update"
)
class UnorderedSet(Unordered):
    __slots__ = ()


@MutableMapping.register
@_with_blind("update subtract __delitem__")
class UnorderedDict(Unordered):
    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        return self.held[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.held[key] = value

    def __pos__(self) -> Any:
        return self.like(+self.held)

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self.in_order())

    def pop(self, *arguments: Any) -> Any:
        return self.held.pop(*arguments)

    def keys(self) -> Any:
        return UnorderedView(self.held.keys(), self.shortcut, self.attempt)

    def values(self) -> Any:
        return UnorderedView(self.held.values(), self.shortcut, self.attempt)

    def items(self) -> Any:
        return UnorderedView(self.held.items(), self.shortcut, self.attempt)


class UnorderedView(Unordered):
    __slots__ = ()

    def __eq__(self, other: Any) -> bool:
        return self.held == _held(other)


def _in_order(name: str) -> Callable[..., Any]:
    def method(self: Unordered, *others: Any) -> Any:
        others = tuple(list(other) if issubclass(type(other), StandIn) else other for other in others)
        return getattr(self.in_order(), name)(*others)

    return method


@MutableSequence.register
class UnorderedList(Unordered):
    __slots__ = ()

    __getitem__, __setitem__, __delitem__ = map(_in_order, ("__getitem__", "__setitem__", "__delitem__"))
    __lt__, __le__, __gt__, __ge__ = map(_in_order, ("__lt__", "__le__", "__gt__", "__ge__"))
    __reversed__, __mul__, __rmul__ = map(_in_order, ("__reversed__", "__mul__", "__rmul__"))

    def __eq__(self, other: Any) -> Any:
        return isinstance(other, list) and len(other) == len(self) and self.in_order() == list(other)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, list):
            return NotImplemented
        joined = self.copy()
        joined.extend(other)
        return joined

    def __radd__(self, other: Any) -> Any:
        return self.like(other + self.held) if type(other) is list and is_plain_operator() else NotImplemented

    def __iadd__(self, other: Any) -> Any:
        self.extend(other)
        return self

    def extend(self, other: Any) -> None:
        is_blind = self.shortcut and issubclass(type(other), StandIn)
        items = other.in_any_order() if is_blind else None
        self.held.extend(list(other) if items is None else items)

    def remove(self, item: Any) -> None:
        """Equal items that can be told apart would leave a doubt over which one went."""
        codes = self.attempt.constants.codes_of([each for each in self.held if each == item])
        (self.held if codes is not None and len(set(codes)) < 2 else self.in_order()).remove(item)

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        (
            self.held if key is None and have_no_ties(self.held, self.attempt.constants) else self.in_order()
        ).sort(key=key, reverse=reverse)
        self.shortcut = ""


def have_no_ties(items: list, constants: Constants) -> bool:
    """Whether sorting them gives one result, whatever their order: those that compare equal are the same."""
    kinds = set(map(type, items))
    if len(kinds) == 1 and kinds <= {int, str, bool}:
        return True
    if (codes := constants.codes_of(items)) is None:
        return len(items) < 2
    distinct = sorted(dict(zip(codes, items, strict=True)).values())
    return all(map(operator.lt, distinct, distinct[1:]))

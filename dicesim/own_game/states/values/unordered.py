"""Stand-ins for lists, dicts and sets whose order a state has forgotten, so that more states are equal.

Each holds the right items in some order. What would reveal that order raises a signal instead.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, MutableMapping, MutableSequence, MutableSet
from copy import copy, deepcopy
from types import MethodType
from typing import Any

from dicesim.own_game.states.attempt import Attempt
from dicesim.own_game.states.values.constants import Constants
from dicesim.own_game.states.values.stand_ins import (
    COMPARISONS,
    SequenceStandIn,
    StandIn,
    is_plain_operator,
    is_stand_in,
    named,
)

_KEYS, _VALUES, _ITEMS = (type(view) for view in ({}.keys(), {}.values(), {}.items()))  # type: ignore[var-annotated]
_DICTS = (dict, Counter, defaultdict)
_HASHED = (set, frozenset, _KEYS, _ITEMS, *_DICTS)


class Unordered(StandIn):
    __slots__ = ("held", "shortcut")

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

    def __copy__(self) -> Any:
        return self.like(copy(self.held))

    def __deepcopy__(self, memo: dict) -> Any:
        return self.like(deepcopy(self.held, memo))


class _Hashed(Unordered):
    """A set, a dict or a dict's view. What its operators give depends on no order, though it may have one."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.in_order())

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self.held)

    def __getattr__(self, name: str) -> Any:
        if name in _BLIND and hasattr(self.held, name):
            return MethodType(_BLIND[name], self)
        return super().__getattr__(name)

    def wrapped(self, result: Any) -> Any:
        if result is self.held:
            return self
        if type(result) in (set, frozenset):
            return UnorderedSet(result, self.shortcut, self.attempt)
        return UnorderedDict(result, self.shortcut, self.attempt) if type(result) in _DICTS else result

    def taken(self, other: Any) -> Any:
        """Returns the container behind an argument, if the order of its items can make no difference."""
        if not issubclass(type(other), Unordered):
            return other
        kind = type(other.held)
        if type(self.held) in (dict, defaultdict):  # Of two pairs with one key, the later wins.
            return other.held if kind in (_ITEMS, *_DICTS) else other
        if kind in _HASHED:
            return other.held
        # Of 1 and 1.0, it would keep whichever came first.
        codes = self.attempt.constants.codes_of(other.held)
        return other.held if codes is not None and len(set(codes)) == len(set(other.held)) else other


def _blind_method(name: str) -> Callable[..., Any]:
    def method(self: _Hashed, /, *others: Any, **options: Any) -> Any:
        return self.wrapped(getattr(self.held, name)(*map(self.taken, others), **options))

    return named(name, method)


_BLIND_METHODS = """add clear copy difference difference_update discard intersection intersection_update
    isdisjoint issubset issuperset remove subtract symmetric_difference symmetric_difference_update union
    update"""
_BLIND = {name: _blind_method(name) for name in _BLIND_METHODS.split()}


def _blind_operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    operate = getattr(operator, f"__{name}__")
    own_name = f"__r{name}__" if is_reflected else f"__{name}__"

    def method(self: _Hashed, other: Any) -> Any:
        other = other.held if issubclass(type(other), _Hashed) and type(other.held) in _HASHED else other
        is_plain = type(other) in _HASHED
        if not is_plain and not issubclass(type(other), _HASHED):
            if not hasattr(self.held, own_name):
                return NotImplemented
            # A Counter goes through its own items to change itself, and looks each up in the other.
            real = self.in_order() if type(self.held) is Counter and name.startswith("i") else self.held
            return self.wrapped(getattr(real, own_name)(self.taken(other)))
        # A subclass may read the order, and a real container that changes in place would take it on.
        if not is_plain or (is_reflected and not is_plain_operator()):
            raise self.attempt.order_matters(self.shortcut)
        return self.wrapped(operate(other, self.held) if is_reflected else operate(self.held, other))

    def in_place(self: _Hashed, other: Any) -> Any:
        if type(self.held) in (dict, defaultdict) and name == "ior":
            self.held.update(self.taken(other))
            return self
        return method(self, other)

    return named(own_name, in_place if name == "ior" else method)


for _name in COMPARISONS:
    setattr(_Hashed, f"__{_name}__", _blind_operator(_name))
for _name in ("or", "and", "sub", "xor", "add"):
    setattr(_Hashed, f"__{_name}__", _blind_operator(_name))
    setattr(_Hashed, f"__i{_name}__", _blind_operator(f"i{_name}"))
    setattr(_Hashed, f"__r{_name}__", _blind_operator(_name, is_reflected=True))


@MutableSet.register
class UnorderedSet(_Hashed):
    __slots__ = ()


@MutableMapping.register
class UnorderedDict(_Hashed):
    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        return self.held[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.held[key] = value

    def __delitem__(self, key: Any) -> None:
        del self.held[key]

    def __pos__(self) -> Any:
        return self.like(+self.held)

    def __neg__(self) -> Any:
        return self.like(-self.held)

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self.in_order())

    def __getattr__(self, name: str) -> Any:
        if name == "total" and type(self.held) is Counter:
            return MethodType(_TOTAL, self)
        return super().__getattr__(name)

    @property
    def default_factory(self) -> Any:
        return self.held.default_factory

    @default_factory.setter
    def default_factory(self, factory: Any) -> None:
        self.held.default_factory = factory

    def get(self, *arguments: Any) -> Any:
        return self.held.get(*arguments)

    def pop(self, *arguments: Any) -> Any:
        return self.held.pop(*arguments)

    def setdefault(self, *arguments: Any) -> Any:
        return self.held.setdefault(*arguments)

    def keys(self) -> Any:
        return UnorderedView(self.held.keys(), self.shortcut, self.attempt)

    def values(self) -> Any:
        return UnorderedView(self.held.values(), self.shortcut, self.attempt)

    def items(self) -> Any:
        return UnorderedView(self.held.items(), self.shortcut, self.attempt)


def _total(counter: UnorderedDict) -> Any:
    """A sum of floats, unlike one of whole numbers, depends on their order."""
    total = counter.held.total()
    return total if type(total) is int else counter.in_order().total()


_TOTAL = named("total", _total)


class UnorderedView(_Hashed):
    __slots__ = ()

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self.in_order())

    @property
    def mapping(self) -> Any:
        raise self.attempt.order_matters(self.shortcut)


@MutableSequence.register
class UnorderedList(Unordered, SequenceStandIn):
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        self.in_order()
        return super().__iter__()

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, list):
            return NotImplemented
        joined = self.copy()
        joined.extend(other)
        return joined

    def __radd__(self, other: Any) -> Any:
        is_joined = issubclass(type(other), list) and is_plain_operator()
        return self.like([*other, *self.held]) if is_joined else NotImplemented

    def __iadd__(self, other: Any) -> Any:
        self.extend(other)
        return self

    def append(self, item: Any, /) -> None:
        self.held.append(item)

    def clear(self) -> None:
        self.held.clear()

    def copy(self) -> Any:
        return self.like(self.held.copy())

    def count(self, item: Any, /) -> int:
        return self.held.count(item)

    def extend(self, other: Any, /) -> None:
        if not is_stand_in(other):
            self.held.extend(other)
            return
        items = other.in_any_order() if self.shortcut else None
        self.held.extend(list(other) if items is None else items)

    def remove(self, item: Any, /) -> None:
        """Equal items that can be told apart would leave a doubt over which one went."""
        codes = self.attempt.constants.codes_of([each for each in self.held if each == item])
        (self.held if codes is not None and len(set(codes)) < 2 else self.in_order()).remove(item)

    def sort(self, *, key: Any = None, reverse: bool = False) -> None:
        is_blind = key is None and have_no_ties(self.held, self.attempt.constants)
        (self.held if is_blind else self.in_order()).sort(key=key, reverse=reverse)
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

"""What all stand-ins for lists, dicts, sets and deques have in common.

A stand-in holds less than the real container would. Any method that it does not define goes to `in_order`,
which gives the whole truth or raises a signal. Stand-ins are not subclasses of the real types, which C code
would read behind their backs.
"""

import dis
import operator
import sys
from collections.abc import Callable, Iterator
from functools import cache
from types import MethodType
from typing import Any

from dicesim.own_game.states.attempt import Attempt

_BINARY_OP, _FIRST_IN_PLACE = dis.opmap["BINARY_OP"], 13
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


def is_plain_operator() -> bool:
    """Reflected methods ask this, since `a += b` must not make a new object where `a` would change."""
    frame = sys._getframe(2)
    operation, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return operation == _BINARY_OP and argument < _FIRST_IN_PLACE


def named(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    """A state holds a bound method as its owner and its name, so the name must be the real type's."""
    method.__name__ = name
    return method


@cache
def _ordered(name: str) -> Callable[..., Any]:
    def method(self: "StandIn", /, *others: Any, **options: Any) -> Any:
        real = self.in_order()
        result = getattr(real, name)(*others, **options)
        return self if result is real else result

    return named(name, method)


class StandIn:
    __slots__ = ("attempt",)
    __hash__ = None  # type: ignore[assignment]
    attempt: Attempt

    def in_order(self) -> Any:
        """Returns the real container. A change to it is a change to the stand-in."""
        raise NotImplementedError

    def in_any_order(self) -> list | None:
        """Returns its items for a use that ignores their order, or None if it should be read as it is."""
        raise NotImplementedError

    def summands(self) -> list | None:
        """Returns numbers that have the same sum as its items, or None if it should be read as it is."""
        return self.in_any_order()

    def __getattr__(self, name: str) -> Any:
        """The method is bound to the stand-in, so that it still changes the same container after a throw."""
        if not hasattr(self.__class__, name):
            raise AttributeError(f"{self.__class__.__name__!r} object has no attribute {name!r}")
        return MethodType(_ordered(name), self)

    __repr__, __reduce__, __reduce_ex__ = map(_ordered, ("__repr__", "__reduce__", "__reduce_ex__"))


def is_stand_in(value: Any) -> bool:
    return issubclass(type(value), StandIn)


class SequenceStandIn(StandIn):
    """Python looks operators up in the class, so each one needs its default here."""

    __slots__ = ()

    __getitem__, __setitem__, __delitem__ = map(_ordered, ("__getitem__", "__setitem__", "__delitem__"))
    __contains__, __len__, __iadd__ = map(_ordered, ("__contains__", "__len__", "__iadd__"))
    __mul__, __rmul__, __imul__ = map(_ordered, ("__mul__", "__rmul__", "__imul__"))

    def __iter__(self) -> Iterator[Any]:
        return Reader(self, 0, 1)

    def __reversed__(self) -> Iterator[Any]:
        return Reader(self, len(self) - 1, -1)

    def __add__(self, other: Any) -> Any:
        return self.in_order() + _real(other) if isinstance(other, self.__class__) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        is_joined = isinstance(other, self.__class__) and is_plain_operator()
        return _real(other) + self.in_order() if is_joined else NotImplemented

    def next_for_a_loop(self, position: int) -> Any:
        return self[position]


def _real(value: Any) -> Any:
    return value.in_order() if is_stand_in(value) else value


def _comparison(name: str) -> Callable[..., Any]:
    compare = getattr(operator, name)

    def method(self: SequenceStandIn, other: Any) -> Any:
        if not isinstance(other, self.__class__):
            return NotImplemented
        if name in ("eq", "ne") and len(self) != len(other):
            return name == "ne"
        return compare(self.in_order(), _real(other))

    return named(f"__{name}__", method)


for _name in COMPARISONS:
    setattr(SequenceStandIn, f"__{_name}__", _comparison(_name))


class Reader(Iterator[Any]):
    """An iterator that refers to the sequence itself, so that a state can tell who else holds it."""

    __slots__ = ("at", "items", "step")

    def __init__(self, items: Any, at: int, step: int) -> None:
        self.items, self.at, self.step = items, at, step

    def __setstate__(self, at: int) -> None:
        """A thawed `reversed` is put back in its place in this way."""
        self.at = at

    def __next__(self) -> Any:
        items, at = self.items, self.at
        if not 0 <= at < len(items):
            self.items = ()
            raise StopIteration
        self.at += self.step
        return items.next_for_a_loop(at) if issubclass(type(items), SequenceStandIn) else items[at]

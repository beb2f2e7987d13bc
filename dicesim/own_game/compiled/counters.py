"""`collections.Counter` in compiled code: two short lists, in the order in which keys were first met."""

import operator
from functools import wraps
from typing import Any

from numba import types
from numba.experimental import structref
from numba.extending import overload, overload_method, register_jitable


@structref.register
class _CounterType(types.StructRef):
    pass


class _Counter(structref.StructRefProxy):
    pass


structref.define_proxy(_Counter, _CounterType, ["names", "counts"])


def new_counter(items: Any = ()) -> Any:
    """Without items, its keys are ints."""


@overload(new_counter)
def _new_counter(items: Any = None) -> Any:
    def empty(items: Any = None) -> Any:
        return _Counter([0][:0], [0][:0])

    def counted(items: Any = None) -> Any:
        every = [item for item in items]  # noqa: C416
        counter = _Counter(every[:0], [0][:0])
        for item in every:
            counter[item] += 1
        return counter

    return empty if items is None or isinstance(items, types.Omitted) else counted


def keys_or_itself(items: Any) -> Any:
    """What a loop goes through."""


@overload(keys_or_itself)
def _keys_or_itself(items: Any) -> Any:
    def keys(items: Any) -> Any:
        return items.names

    def itself(items: Any) -> Any:
        return items

    return keys if isinstance(items, _CounterType) else itself


@register_jitable
def _place(counter: Any, key: Any) -> int:
    for at in range(len(counter.names)):
        if counter.names[at] == key:
            return at
    return -1


def _get(counter: Any, key: Any, default: Any) -> Any:
    at = _place(counter, key)
    return counter.counts[at] if at >= 0 else default


def _set(counter: Any, key: Any, count: Any) -> Any:
    if count != int(count):
        raise TypeError("a compiled Counter holds only whole numbers")
    at = _place(counter, key)
    if at < 0:
        counter.names.append(key)
        counter.counts.append(count)
    else:
        counter.counts[at] = count


@register_jitable
def _combined(counter: Any, other: Any, sign: int) -> Any:
    """As in Python, only positive counts are kept."""
    result = _Counter(counter.names[:0], [0][:0])
    for key in counter.names + other.names:
        count = counter[key] + sign * other[key]
        if count > 0:
            result[key] = count
    return result


def _most_common(counter: Any, n: Any = 2**62) -> Any:
    """Equal counts stay in the order in which they were met."""
    order = sorted([(-count, at) for at, count in enumerate(counter.counts)])
    return [(counter.names[at], -count) for count, at in order[: max(n, 0)]]


def _teach(register: Any, implementation: Any) -> None:
    @wraps(implementation)  # Numba wants the same parameters of both.
    def for_counters(*kinds: Any, **_: Any) -> Any:
        return implementation if isinstance(kinds[0], _CounterType) else None

    register(for_counters)


for _operation, _implementation in {
    operator.getitem: lambda counter, key: counter.get(key, 0),
    operator.setitem: _set,
    operator.contains: lambda counter, key: _place(counter, key) >= 0,
    operator.add: lambda counter, other: _combined(counter, other, 1),
    operator.sub: lambda counter, other: _combined(counter, other, -1),
    len: lambda counter: len(counter.names),
    bool: lambda counter: len(counter.names) > 0,
}.items():
    _teach(overload(_operation), _implementation)

for _method, _implementation in {
    "get": _get,
    "keys": lambda counter: counter.names[:],
    "values": lambda counter: counter.counts[:],
    "items": lambda counter: list(zip(counter.names, counter.counts)),  # noqa: B905
    "total": lambda counter: sum(counter.counts),
    "most_common": _most_common,
}.items():
    _teach(overload_method(_CounterType, _method), _implementation)

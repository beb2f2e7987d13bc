"""Compiled code holds a `collections.Counter` as two short lists, in the order in which keys were met."""

import operator
from functools import wraps
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, impl_ret_borrowed, iternext_impl, lower_builtin
from numba.experimental import structref
from numba.extending import intrinsic, models, overload, overload_method, register_jitable, register_model

from dicesim.own_game.compiled.errors import LimitMet

_GREATEST_COUNT = 2**32
"""Sums of smaller counts cannot overflow, and are exact as floats."""


class _Walked(types.StructRef, types.IterableType):
    """A loop can go through a counter or a view of it, and sees changes as it goes."""

    value_type = types.int64

    @property
    def key_type(self) -> Any:
        return self.field_dict["names"].dtype

    @property
    def iterator_type(self) -> Any:
        return _WalkType(self)

    @property
    def item_type(self) -> Any:
        return self.key_type

    @staticmethod
    def item(counter: Any, at: int) -> Any:
        return counter.names[at]


@structref.register
class CounterType(_Walked):
    pass


class ViewType(_Walked):
    """A view is the counter itself, under a type that allows only reading."""


@structref.register
class _KeysType(ViewType):
    pass


@structref.register
class _ValuesType(ViewType):
    item_type = types.int64

    @staticmethod
    def item(counter: Any, at: int) -> Any:
        return counter.counts[at]


@structref.register
class _ItemsType(ViewType):
    @property
    def item_type(self) -> Any:
        return types.BaseTuple.from_types([self.key_type, types.int64])

    @staticmethod
    def item(counter: Any, at: int) -> Any:
        return counter.names[at], counter.counts[at]


class _Counter(structref.StructRefProxy):
    pass


structref.define_proxy(_Counter, CounterType, ["names", "counts"])


class _WalkType(types.SimpleIteratorType):
    def __init__(self, walked: _Walked) -> None:
        self.walked = walked
        super().__init__(f"walk({walked})", walked.item_type)


@register_model(_WalkType)
class _WalkModel(models.StructModel):
    def __init__(self, manager: Any, held: Any) -> None:
        members = [("walked", held.walked), ("size", types.intp), ("at", types.EphemeralPointer(types.intp))]
        super().__init__(manager, held, members)


def _size(counter: Any) -> int:
    return len(counter.names)


@lower_builtin("getiter", _Walked)
def _start_walk(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    walk = context.make_helper(builder, signature.return_type)
    walk.walked = arguments[0]
    walk.size = context.compile_internal(builder, _size, types.intp(*signature.args), arguments)
    walk.at = cgutils.alloca_once_value(builder, cgutils.intp_t(0))
    return impl_ret_borrowed(context, builder, signature.return_type, walk._getvalue())


@lower_builtin("iternext", _WalkType)
@iternext_impl(RefType.NEW)
def _step(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    walked, walk = signature.args[0].walked, context.make_helper(builder, signature.args[0], arguments[0])
    size = context.compile_internal(builder, _size, types.intp(walked), [walk.walked])
    with builder.if_then(builder.icmp_signed("!=", size, walk.size), likely=False):
        context.call_conv.return_user_exc(builder, LimitMet, ("a Counter grows during a loop over it",))
    at = builder.load(walk.at)
    has_more = builder.icmp_signed("<", at, size)
    result.set_valid(has_more)
    with builder.if_then(has_more):
        shape = walked.item_type(walked, types.intp)
        result.yield_(context.compile_internal(builder, walked.item, shape, [walk.walked, at]))
        builder.store(builder.add(at, at.type(1)), walk.at)


def _view_as(view: type) -> Any:
    @intrinsic
    def viewed(typing_context: Any, counter: Any) -> Any:
        held = view(list(counter.field_dict.items()))

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return impl_ret_borrowed(context, builder, held, arguments[0])

        return held(counter), generate

    return viewed


_keys, _values, _items = map(_view_as, (_KeysType, _ValuesType, _ItemsType))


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
    if not -_GREATEST_COUNT < count < _GREATEST_COUNT:
        raise LimitMet("a count in a Counter is too large")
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


@overload(sum)
def _sum(items: Any, start: Any = 0) -> Any:
    """Numba's own `sum` knows only its own containers."""

    def added(items: Any, start: Any = 0) -> Any:
        total = start
        for item in items:
            total += item
        return total

    return added if isinstance(items, _Walked) else None


def _teach(register: Any, implementation: Any, owner: type = CounterType) -> None:
    @wraps(implementation)  # Numba wants the same parameters of both.
    def for_counters(*kinds: Any, **_: Any) -> Any:
        return implementation if isinstance(kinds[0], owner) else None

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

_teach(overload(len), lambda view: len(view.names), ViewType)
_teach(overload(operator.contains), lambda view, item: item in list(view), ViewType)

for _method, _implementation in {
    "get": _get,
    "keys": lambda counter: _keys(counter),
    "values": lambda counter: _values(counter),
    "items": lambda counter: _items(counter),
    "total": lambda counter: sum(counter.counts),
    "most_common": _most_common,
}.items():
    _teach(overload_method(CounterType, _method), _implementation)

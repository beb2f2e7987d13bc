"""Writes down what a compiled game returns."""

from typing import Any, NamedTuple

import numpy as np
from numba import literal_unroll, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, overload
from numba.typed import List
from numpy.typing import NDArray

from dicesim.core import limits
from dicesim.own_game.compiled.errors import LimitMet, Refused
from dicesim.own_game.results import SINGLE, Measures

_INTEGER, _REAL, _LABEL, _OTHER = range(4)
_NONE = -(2**63)
"""No game may return this int, and no label has it. As a float it is -0.0, which is stored as 0.0."""
_MOST_LABELS, _LONGEST_LABEL = limits.LABELS, limits.LABEL_CHARACTERS
_LARGEST = 1e308
"""Plain Python refuses a result of this size."""


class Results(NamedTuple):
    """There is a row for each measure, and a column for each trial."""

    numbers: NDArray
    floats: NDArray
    """This is the same memory."""
    kinds: NDArray
    labels: Any
    """This is a typed list of those met so far. It is 0 if no measure has any, which spares compiling one."""


def room_for(measures: Measures, trials: int) -> Results:
    numbers = np.zeros((len(measures), trials), np.int64)
    kinds = [{"int": _INTEGER, "float": _REAL, "str": _LABEL}.get(m.annotation, _OTHER) for m in measures]
    labels = List.empty_list(types.unicode_type) if _LABEL in kinds else 0
    return Results(numbers, numbers.view(float), np.array(kinds), labels)


def columns_of(results: Results, measures: Measures) -> tuple[list[NDArray], list[int]]:
    """Returns a column for each measure, and the rows whose values plain Python must judge."""
    columns, wrong = [], []
    for numbers, kind, measure in zip(results.numbers, results.kinds, measures, strict=True):
        column: NDArray = numbers.view(float) if kind == _REAL else numbers
        is_none = numbers == _NONE
        is_wrong = is_none & (not measure.optional)
        if kind == _REAL or measure.binary:
            is_wrong |= ~(abs(column) < _LARGEST) if kind == _REAL else (numbers >> 1 != 0) & ~is_none
        if kind == _LABEL:
            column = np.array([*map(measure.checked, results.labels), None], object)[
                np.where(is_none, -1, numbers)
            ]
        columns.append(np.where(is_none, None, column) if measure.optional else column)  # type: ignore[call-overload]
        wrong += np.flatnonzero(is_wrong).tolist()
    return columns, sorted(wrong)


def storer(names: tuple[str, ...]) -> Any:
    """Returns a function that writes one trial's values, for a game with these measures."""

    def store(results: Any, trial: Any, result: Any) -> Any:
        pass

    @overload(store)
    def compiled_store(results: Any, trial: Any, result: Any) -> Any:
        if isinstance(result, types.NoneType):
            return _store_nothing
        if getattr(result, "fields", (SINGLE,)) != names:
            raise Refused("its paths do not all return the same kind of result")
        return _store_several if isinstance(result, types.BaseNamedTuple) else _store_one

    return store


def is_storer(function: Any) -> bool:
    return getattr(function, "__module__", "") == __name__ and function.__name__ == "store"


def _store_nothing(results: Any, trial: Any, result: Any) -> Any:
    for row in range(len(results.kinds)):
        results.numbers[row, trial] = _NONE


def _store_one(results: Any, trial: Any, result: Any) -> Any:
    _store_value(results, 0, trial, result)


def _store_several(results: Any, trial: Any, result: Any) -> Any:
    row, values = 0, _with_plain_ints(result)
    for value in literal_unroll(values):
        _store_value(results, row, trial, value)
        row += 1  # noqa: SIM113


def _store_value(results: Any, row: Any, trial: Any, value: Any) -> Any:
    pass


@overload(_store_value)
def _compiled_store_value(results: Any, row: Any, trial: Any, value: Any) -> Any:
    def whole(results: Any, row: Any, trial: Any, value: Any) -> Any:
        if value == _NONE:
            raise LimitMet("an int needs more than 64 bits")
        if results.kinds[row] == _INTEGER:
            results.numbers[row, trial] = value
        elif results.kinds[row] == _REAL:
            results.floats[row, trial] = value
        else:
            raise TypeError("the game returned a number")

    def real(results: Any, row: Any, trial: Any, value: Any) -> Any:
        if results.kinds[row] != _REAL:
            raise LimitMet("the result is an int on one path and a float on another")
        results.floats[row, trial] = value + 0.0

    def nothing(results: Any, row: Any, trial: Any, value: Any) -> Any:
        results.numbers[row, trial] = _NONE

    def perhaps(results: Any, row: Any, trial: Any, value: Any) -> Any:
        if value is None:
            results.numbers[row, trial] = _NONE
        else:
            _store_value(results, row, trial, _unwrapped(value))

    def label(results: Any, row: Any, trial: Any, value: Any) -> Any:
        if results.kinds[row] != _LABEL:
            raise TypeError("the game returned a label")
        at = 0
        while at < len(results.labels) and results.labels[at] != value:
            at += 1
        if at == len(results.labels):
            if at > _MOST_LABELS * len(results.kinds) or len(value) > _LONGEST_LABEL:
                raise LimitMet("the labels are too many or too long")
            results.labels.append(value)
        results.numbers[row, trial] = at

    def number_of_member(results: Any, row: Any, trial: Any, value: Any) -> Any:
        _store_value(results, row, trial, value.value)

    # A loop over the class would leave out the named mixtures of a `Flag`.
    members = value.instance_class.__members__.values() if isinstance(value, types.EnumMember) else ()
    # Plain Python stores the member of an `IntFlag`, or of an enum of floats, as a number.
    is_number = any(isinstance(member, int | float) for member in members)
    names, values = tuple(member.name for member in members), tuple(member.value for member in members)

    def name_of_member(results: Any, row: Any, trial: Any, value: Any) -> Any:
        for at in range(len(values)):
            if values[at] == value.value:
                _store_value(results, row, trial, names[at])
                return
        raise LimitMet("the result is a mixture of flags")

    ways = [
        (types.Integer | types.Boolean, whole),
        (types.Float, real),
        (types.NoneType, nothing),
        (types.Optional, perhaps),
        (types.UnicodeType, label),
        (types.IntEnumMember, number_of_member),
        (types.EnumMember, number_of_member if is_number else name_of_member),
    ]
    return next((way for kind, way in ways if isinstance(value, kind)), None)


@intrinsic
def _with_plain_ints(typing_context: Any, fields: Any) -> Any:
    """`literal_unroll` fails on an IntEnum beside a float. A member is held as its value already."""
    plain = types.BaseTuple.from_types([f.dtype if isinstance(f, types.IntEnumMember) else f for f in fields])

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [builder.extract_value(arguments[0], at) for at in range(len(fields))]
        return impl_ret_borrowed(context, builder, plain, context.make_tuple(builder, plain, values))

    return plain(fields), build


@intrinsic
def _unwrapped(typing_context: Any, value: Any) -> Any:
    """Numba casts an optional value to the type that a signature asks for."""
    return value.type(value.type), lambda context, builder, signature, arguments: impl_ret_borrowed(
        context, builder, value.type, arguments[0]
    )

"""Says which of Numba's types a game may use, and which conversions between them keep a value."""

from enum import Enum, IntEnum, auto
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numba import types

from dicesim.own_game.compiled.counters import CounterType, ViewType
from dicesim.own_game.compiled.dice import is_dice
from dicesim.own_game.compiled.errors import Refused
from dicesim.own_game.compiled.records import is_record
from dicesim.own_game.compiled.tables import TableType


class Hazards(NamedTuple):
    """Records what a game holds that Numba's types do not show."""

    numpy: bool = False
    """A number may be NumPy's, whose bools do not add or index as Python's do."""
    lists_as_tuples: bool = False
    """A tuple may stand for a list inside a list."""


class Kind(Enum):
    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    TEXT = auto()
    NONE = auto()
    OPTIONAL = auto()
    ENUM = auto()
    TUPLE = auto()
    RECORD = auto()
    LIST = auto()
    SET = auto()
    DICT = auto()
    ARRAY = auto()
    RANGE = auto()
    SLICE = auto()
    COUNTER = auto()
    VIEW = auto()
    TABLE = auto()
    DICE = auto()
    ITERATOR = auto()
    OTHER = auto()


WHOLE = (Kind.BOOL, Kind.INT)
NUMBERS = (*WHOLE, Kind.FLOAT)
_KINDS: list[tuple[Any, Kind]] = [
    (types.Boolean, Kind.BOOL),
    (types.Integer | types.IntEnumMember, Kind.INT),
    (types.Float, Kind.FLOAT),
    (types.UnicodeType | types.StringLiteral, Kind.TEXT),
    (types.NoneType, Kind.NONE),
    (types.Optional, Kind.OPTIONAL),
    (types.EnumMember, Kind.ENUM),
    (types.BaseTuple, Kind.TUPLE),
    (types.List, Kind.LIST),
    (types.Set, Kind.SET),
    (types.DictType, Kind.DICT),
    (types.Array, Kind.ARRAY),
    (types.RangeType, Kind.RANGE),
    (types.SliceType, Kind.SLICE),
    (CounterType, Kind.COUNTER),
    (ViewType, Kind.VIEW),
    (TableType, Kind.TABLE),
    (types.IteratorType, Kind.ITERATOR),
]
_HARMLESS_METHODS = {"__repr__", "__str__", "__format__", "__getnewargs__", "__replace__"}


def kind_of(held: Any) -> Kind:
    if is_dice(held):
        return Kind.DICE
    if isinstance(held, types.BaseNamedTuple) and is_record(held):
        return Kind.RECORD
    return next((kind for classes, kind in _KINDS if isinstance(held, classes)), Kind.OTHER)


def without_none(held: Any) -> Any:
    return held.type if isinstance(held, types.Optional) else held


def item_of(held: Any) -> Any:
    """Returns the type of what a loop over the value gives, or None if there can be no such loop."""
    held = types.unliteral(held)
    if kind_of(held) is Kind.RECORD:
        return None
    return held.iterator_type.yield_type if isinstance(held, types.IterableType) else None


def check_type(held: Any) -> None:
    """Raises unless values of the type behave in compiled code as they do in plain Python."""
    held, kind = types.unliteral(held), kind_of(held)
    if isinstance(held, types.Number) and held not in (types.int64, types.float64):
        raise Refused(f"it holds a number as {held}, whose arithmetic differs from that of Python")
    if kind in (Kind.LIST, Kind.SET) and held.reflected:
        raise Refused("it uses a list or a set that outlives a trial")
    if isinstance(held, types.BaseNamedTuple | types.EnumMember) and kind is not Kind.DICE:
        _check_class(held.instance_class)
    if isinstance(held, types.EnumMember) and isinstance(held.dtype, types.Number):
        check_type(held.dtype)
    for part in _parts(held, kind):
        if kind_of(part) is Kind.ITERATOR and kind is not Kind.OPTIONAL:
            raise Refused("it keeps an iterator for later. Put list() round it")
        check_type(part)


def _parts(held: Any, kind: Kind) -> list[Any]:
    match kind:
        case Kind.TUPLE | Kind.RECORD:
            return list(held)
        case Kind.LIST | Kind.SET | Kind.ARRAY:
            return [held.dtype]
        case Kind.DICT:
            return [held.key_type, held.value_type]
        case Kind.OPTIONAL:
            return [held.type]
    return []


def _check_class(own: type) -> None:
    """Numba ignores a class's special methods, such as `__eq__`."""
    for base in own.__mro__:
        if base.__module__ in ("builtins", "enum"):
            continue
        for name, member in vars(base).items():
            method = getattr(member, "__func__", member)
            if not (name.startswith("__") and isinstance(method, FunctionType)):
                continue
            is_generated = "_fields" in vars(base) and name == "__new__"
            is_harmless = name in _HARMLESS_METHODS or name.startswith("__annotate")
            if not (is_generated or is_harmless or method.__module__ == "enum"):
                raise Refused(f"{own.__name__} has its own {name}")


def check_constant(value: Any) -> None:
    if _is_taken_for_its_value(value):
        raise Refused(f"it is given a member of {type(value).__name__}, whose name compiled code would lose")
    if isinstance(value, tuple):
        for part in value:
            check_constant(part)
    elif isinstance(value, np.ndarray):
        if type(value) is not np.ndarray or (value.dtype.kind == "f" and np.isnan(value).any()):
            raise Refused("it uses an array that holds NaN, or is of a special class")
    elif isinstance(value, float) and value != value:
        raise Refused("it uses NaN, which sorts and compares differently when compiled")
    elif isinstance(value, int | float | str) and not _is_standard(value):
        raise Refused(f"it uses a {type(value).__name__}")


def _is_taken_for_its_value(value: Any) -> bool:
    """Numba holds a member of a `StrEnum` or the like as a bare value, unless it is read from its class."""
    is_mixed = isinstance(value, Enum) and isinstance(value, int | float | str | tuple)
    return is_mixed and not isinstance(value, IntEnum)


def _is_standard(value: Any) -> bool:
    return type(value) in (bool, int, float, str) or isinstance(value, Enum | np.generic)


def check_conversion(given: Any, wanted: Any, hazards: Hazards) -> None:
    """Raises unless the value survives. An int that becomes a float must also be checked as it runs."""
    given, wanted = (types.unliteral(without_none(each)) for each in (given, wanted))
    kinds = kind_of(given), kind_of(wanted)
    if given == wanted or kinds[0] is Kind.NONE or kinds == (Kind.SLICE, Kind.SLICE):
        return
    is_same_class = getattr(given, "instance_class", None) is getattr(wanted, "instance_class", None)
    if kinds == (Kind.TUPLE, Kind.TUPLE) and is_same_class and len(given) == len(wanted):
        for part, wanted_part in zip(given, wanted, strict=True):
            check_conversion(part, wanted_part, hazards)
        return
    if kinds in ((Kind.LIST, Kind.LIST), (Kind.ARRAY, Kind.ARRAY)) and given.dtype == wanted.dtype:
        return
    is_whole = kinds[0] is Kind.INT or (kinds[0] is Kind.BOOL and not hazards.numpy)
    if is_whole and wanted in (types.int64, types.float64):
        return
    raise Refused(f"it puts {describe(given)} where compiled code holds {describe(wanted)}")


def are_comparable(left: Any, right: Any, hazards: Hazards) -> bool:
    """Says whether Numba compares the two exactly, item by item, with no conversion that could round."""
    kinds = kind_of(left), kind_of(right)
    if kinds[0] in WHOLE and kinds[1] in WHOLE:
        return True
    match kinds:
        case (Kind.FLOAT, Kind.FLOAT) | (Kind.TEXT, Kind.TEXT):
            return True
        case (Kind.ENUM, Kind.ENUM):
            return bool(left == right)
        case (Kind.TUPLE, Kind.TUPLE) if not hazards.lists_as_tuples:
            return all(are_comparable(a, b, hazards) for a, b in zip(left, right, strict=False))
        case (Kind.LIST, Kind.LIST):
            return are_comparable(left.dtype, right.dtype, hazards)
    return False


def is_sortable(held: Any, hazards: Hazards) -> bool:
    """Says whether equal items are alike in every way, so that it does not matter which comes first."""
    if kind_of(held) is Kind.TUPLE:
        return not hazards.lists_as_tuples and all(is_sortable(part, hazards) for part in held)
    return kind_of(held) in (*NUMBERS, Kind.TEXT)


def describe(held: Any) -> str:
    kind = kind_of(held)
    names = {Kind.TEXT: "text", Kind.NONE: "None", Kind.TABLE: "a dict", Kind.DICE: "the dice"}
    if kind is Kind.RECORD:
        return "a dataclass"
    if kind is Kind.OPTIONAL:
        return f"{describe(held.type)} or None"
    if kind is Kind.OTHER:
        return "an object"
    name = kind.name.lower()
    return names.get(kind, f"an {name}" if name[0] in "aei" else f"a {name}")

"""What a game's function gives: its measures, and one trial's value for each."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum
from fractions import Fraction
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

import numpy as np

from dicesim.core.errors import InputError
from dicesim.core.measures.keyed import Keyed
from dicesim.core.measures.keyed_series import KeyedSeries
from dicesim.core.measures.label_set import LabelSet
from dicesim.core.measures.labelled import Labelled
from dicesim.core.measures.outcome import Outcome
from dicesim.core.measures.real import Real
from dicesim.core.measures.returned import Returned, WrongKind
from dicesim.core.measures.series import Series
from dicesim.own_game.loading.signature import hints_of, mistake_in
from dicesim.own_game.loading.source import Source

SINGLE = "result"
EXPECTED = (
    "A game returns a number, a label, None, a list of numbers, a set of labels, or a dict of numbers or of "
    "such lists: alone, or as the fields of a named tuple or a dataclass"
)
_LONGEST_SHOWN = 80
_SINGLE_VALUES = frozenset([int, bool, float, str, list, dict, set])
Measures = tuple[Returned, ...]
_KINDS: list[tuple[Any, type[Returned]]] = [
    (int | np.integer | np.bool_, Outcome),
    (float | np.floating | Fraction, Real),
    (str | Enum, Labelled),
    (Mapping, Keyed),
    (list, Series),
    (set | frozenset, LabelSet),
]


def field_names(kind: Any) -> list[str]:
    """Return the fields of a named tuple's or a dataclass's class. Other classes have none."""
    if dataclasses.is_dataclass(kind) and not issubclass(kind, Enum):  # type: ignore[arg-type]
        return [field.name for field in dataclasses.fields(kind)]
    return list(getattr(kind, "_fields", ()))


def declared_measures(source: Source) -> Measures | None:
    """Return None if the function's annotation does not say."""
    hint, may_be_none = _without_none(hints_of(source, source.function()).get("return", Any))
    if names := field_names(hint):
        _check_names(source, names)
        hints = hints_of(source, hint)
        found = [_declared(name, hints.get(name, Any), may_be_none) for name in names]
    else:
        found = [_declared(SINGLE, hint, may_be_none)]
    return None if None in found else tuple(found)  # type: ignore[arg-type]


def _check_names(source: Source, names: Sequence[str]) -> None:
    if len({name.casefold() for name in names}) < len(names):
        raise mistake_in(source, "Two outcomes differ only in letter case, as folders may not. Rename one.")


def _without_none(hint: Any) -> tuple[Any, bool]:
    hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    if get_origin(hint) not in (Union, UnionType):
        return hint, False
    others = [each for each in get_args(hint) if each is not NoneType]
    return others[0] if len(others) == 1 else Any, NoneType in get_args(hint)


def _declared(name: str, hint: Any, may_be_none: bool) -> Returned | None:
    hint, is_optional = _without_none(hint)
    is_literal = get_origin(hint) is Literal
    classes = set(map(type, get_args(hint))) if is_literal else {get_origin(hint) or hint}
    kinds = {_kind_of(each) for each in classes - {NoneType}}
    if len(kinds) != 1 or (kind := kinds.pop()) is None:
        return None
    if kind is Keyed and _hint_of_values(hint) in (list, Sequence):
        kind = KeyedSeries
    optional = is_optional or may_be_none or NoneType in classes
    return kind(name, name.replace("_", " "), binary=hint is bool, optional=optional)


def _hint_of_values(hint: Any) -> Any:
    """Return the class of a dict's values, or `Any` if its annotation does not say."""
    if (get_origin(hint) or hint) is Counter:
        return int
    values = _without_none(get_args(hint)[1])[0] if len(get_args(hint)) == 2 else Any
    return get_origin(values) or values


def vague_dicts(source: Source) -> frozenset[str]:
    """Name the measures that are annotated as a dict, with no word of whether it holds numbers or lists."""
    hint = _without_none(hints_of(source, source.function()).get("return", Any))[0]
    hints = hints_of(source, hint) if field_names(hint) else {SINGLE: hint}
    plain = {name: _without_none(own)[0] for name, own in hints.items()}
    return frozenset(
        name
        for name, own in plain.items()
        if _kind_of(get_origin(own) or own) is Keyed and _hint_of_values(own) in (Any, object)
    )


def with_lists_seen(measures: Measures, vague: frozenset[str], shapes: Sequence["Shape"]) -> Measures:
    """Return the measures, with a dict of lists wherever a vague dict was seen to be one."""
    seen = {field.name for shape in shapes for field in shape if field.kind is KeyedSeries}
    return tuple(
        KeyedSeries(each.name, each.long_name, optional=each.optional) if each.name in vague & seen else each
        for each in measures
    )


def _holds_lists(value: Any) -> bool:
    return isinstance(value, Mapping) and any(isinstance(each, list) for each in value.values())


def _kind_of(hint: Any) -> type[Returned] | None:
    return next((kind for types, kind in _KINDS if isinstance(hint, type) and issubclass(hint, types)), None)


class SeenField(NamedTuple):
    """This is what some trials returned for one measure."""

    name: str
    kind: type[Returned] | None
    """It is None if they returned only None."""
    optional: bool
    has_only_bools: bool = False


Shape = tuple[SeenField, ...]
"""This is what one cell's trials returned. It is empty if every result was None."""


def shape_of(source: Source, results: Sequence[Any]) -> Shape:
    """A field's own annotation adds what the trials did not happen to show."""
    first = next((result for result in results if result is not None), None)
    if first is None:
        return ()
    names = field_names(type(first))
    _check_names(source, names)
    try:
        hints = hints_of(source, type(first)) if names else {}
    except InputError:
        hints = {}
    shape = []
    for name in names or [SINGLE]:
        values = [getattr(result, name, None) if names else result for result in results]
        classes = dict.fromkeys(map(type, values))
        kinds = [_kind_of(each) for each in classes if each is not NoneType]
        if kinds and kinds[0] is None:
            value = next(value for value in values if value is not None)
            raise mistake_in(source, f"The game returned {_of_no_kind(value, name)}")
        declared = _declared(name, hints.get(name, Any), False)
        # Trials that all gave ints count as ints whatever the field says, as they do in stored cells' keys.
        kind: Any = next(iter(kinds), declared and type(declared))
        if kind is Outcome and Real in kinds:
            kind = Real
        if kind is Keyed and (type(declared) is KeyedSeries or any(map(_holds_lists, values))):
            kind = KeyedSeries
        optional = NoneType in classes or bool(declared and declared.optional)
        # A field that is annotated as a number may hold False where its prize did not come up.
        has_only_bools = classes.keys() <= {bool, np.bool_, NoneType} and (not declared or declared.binary)
        shape.append(SeenField(name, kind, optional, has_only_bools))
    return tuple(shape)


def _of_no_kind(value: Any, name: str) -> str:
    """Ends a sentence on a value that no measure can hold."""
    if name == SINGLE:
        return f"{_shortened(value)}. {EXPECTED}."
    return f"{_shortened(value)} for {name}, which is of type {type(value).__name__}. {EXPECTED}."


def _shortened(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"


def has_only_none(shapes: Sequence[Shape]) -> bool:
    """Return whether some measure has had no value in any of these cells."""
    fields = [field for shape in shapes for field in shape]
    return not fields or {field.name for field in fields} != {field.name for field in fields if field.kind}


def common_measures(source: Source, shapes: Sequence[Shape]) -> Measures:
    """Return the measures that can hold every cell's results. Ints beside floats count as floats."""
    known = [shape for shape in shapes if shape] or [(SeenField(SINGLE, None, True),)]
    names = sorted({", ".join(field.name for field in shape) for shape in known})
    if len(names) > 1:
        message = f"The game returns {names[0]} in one cell, and {names[1]} in another."
        raise mistake_in(source, f"{message} Return the same fields in every cell.")
    measures = []
    for fields in zip(*known, strict=True):
        name, kinds = fields[0].name, {field.kind for field in fields if field.kind}
        if Real in kinds:
            kinds.discard(Outcome)
        if KeyedSeries in kinds:  # An empty dict looks like one of numbers.
            kinds.discard(Keyed)
        if not kinds:
            cause = f"{name} was None in every trial tried, so annotate it, as in `float | None`"
            raise mistake_in(source, f"The game returned None. {cause}.")
        if len(kinds) > 1:
            one, other, *_ = sorted(kind.annotation for kind in kinds)
            message = f"The game's {name} is of type {one} in one cell, and {other} in another."
            raise mistake_in(source, f"{message} Keep to one type, or return None for no value.")
        optional = () in shapes or any(field.optional for field in fields)
        seen_as_bool = all(field.has_only_bools for field in fields)
        measures.append(
            kinds.pop()(name, name.replace("_", " "), optional=optional, seen_as_bool=seen_as_bool)
        )
    return tuple(measures)


def own_measures(shape: Shape | None, common: Measures) -> Measures:
    """Return the sweep's measures, but as ints where this cell returned only ints."""
    whole = {field.name for field in shape or () if field.kind is Outcome}
    return tuple(
        Outcome(each.name, each.long_name, optional=each.optional)
        if each.name in whole and not each.is_integer
        else each
        for each in common
    )


class TooLargeError(TypeError):
    """It keeps the results, since the solver must know how large the rarest ones are."""

    def __init__(self, row: list[Any], name: str) -> None:
        bits = max(value.bit_length() for value in row if type(value) is int) + 1
        number = f"a number of {bits:,} bits" if name == SINGLE else f"a number of {bits:,} bits for {name}"
        super().__init__(f"the game returned {number}, and an int must be within 64 bits.")
        self.row = row


def as_row(result: Any, measures: Measures) -> list[Any]:
    names = getattr(result, "_fields", None) or field_names(result.__class__)
    if result is None and all(measure.optional for measure in measures):
        return [None] * len(measures)
    if list(names or [SINGLE]) != [measure.name for measure in measures]:
        expected = ", ".join(measure.name for measure in measures)
        fix = " To allow None, add `| None` to the function's return annotation." if result is None else ""
        found = f"the fields {', '.join(names)}" if names else _shortened(result)
        raise TypeError(f"the game returned {found}, where it should give {expected}.{fix}")
    values = (
        [result]
        if not names
        else result
        if isinstance(result, tuple)
        else [getattr(result, n) for n in names]
    )
    row = list(map(checked_value, values, measures))
    for value in row:
        if type(value) is int and not -(2**63) < value < 2**63:
            largest = max((each for each in row if type(each) is int), key=abs)
            raise TooLargeError(row, measures[row.index(largest)].name)
    return row


class RowMaker:
    """Does what `as_row` does, but checks the fields' names only when a result's class is new."""

    def __init__(self, measures: Measures) -> None:
        self._measures = measures
        self._classes: Collection[type] = ()
        self._values_of: Callable[[Any], Iterable[Any]] | None = None
        """It is None where a result is itself the one value."""
        self._takes_bools = [measure.is_integer for measure in measures]
        self._takes_ints = [measure.is_integer and not measure.binary for measure in measures]

    def row(self, result: Any) -> list[Any]:
        if type(result) not in self._classes:
            return self._row_of_new_class(result)
        row: list[Any] = []
        for value in self._values_of(result) if self._values_of else (result,):
            if type(value) is int and self._takes_ints[len(row)] and -(2**63) < value < 2**63:
                row.append(value)
            elif type(value) is bool and self._takes_bools[len(row)]:
                row.append(1 if value else 0)
            else:
                row.append(checked := checked_value(value, self._measures[len(row)]))
                if type(checked) is int and not -(2**63) < checked < 2**63:
                    return as_row(result, self._measures)
        return row

    def _row_of_new_class(self, result: Any) -> list[Any]:
        row, kind = as_row(result, self._measures), type(result)
        names = field_names(kind)
        if kind in _SINGLE_VALUES:
            self._classes, self._values_of = _SINGLE_VALUES, None
        elif names and isinstance(result, tuple) and len(result) == len(names):
            self._classes, self._values_of = {kind}, iter
        elif len(names) > 1 and not isinstance(result, tuple) and not hasattr(result, "_fields"):
            self._classes, self._values_of = {kind}, attrgetter(*names)
        return row


def checked_value(value: Any, measure: Returned) -> Any:
    """An int's size is not checked."""
    if value is None and measure.optional:
        return None
    try:
        return measure.checked(value)
    except WrongKind:
        raise TypeError(_wrong_kind(value, measure)) from None


def _wrong_kind(value: Any, measure: Returned) -> str:
    start, kind = f"the game returned {_shortened(value)}", _kind_of(value.__class__)
    if value is not None and kind is None:
        return f"the game returned {_of_no_kind(value, measure.name)}"
    annotation = "bool" if measure.binary else measure.annotation
    start += f" for {measure.name}, which was taken to be of type {annotation}."
    if kind and not (kind.is_number and measure.is_number):
        return f"{start} Keep to one type, or return None for no value."
    wanted = kind.annotation if kind else annotation
    if measure.optional or value is None:
        wanted += " | None"
    if measure.name == SINGLE and value is None:
        return f"{start} Is a `return` missing? To allow None, annotate the function with `-> {wanted}`."
    if measure.name == SINGLE:
        return f"{start} Annotate the function with `-> {wanted}`."
    return (
        f"{start} Annotate the field as `{measure.name}: {wanted}`, and the function with `->` and its class."
    )

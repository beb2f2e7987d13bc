"""Conditions on one trial's results, such as `won=1`, `rounds=5..`, `cards=Mine` or `lead[8]>0`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError, suggestion
from dicesim.core.measures.base import Label, Measure
from dicesim.core.measures.real import SAME_WITHIN
from dicesim.core.measures.record import Record
from dicesim.sweep.conditions import Conditions, several
from dicesim.sweep.resolved import ResolvedSweep

STEP = "step"
_CONDITION = re.compile(r"((?:[^\[=<>!≥≤≠]|\[[^\]]*\])+)(==|!=|>=|<=|[=<>≥≤≠])(.*)", re.DOTALL)
_SUBJECT = re.compile(r"\s*([^.\[]+?)\s*(?:\.([^\[]+))?((?:\[[^\]]*\]\s*)*)", re.DOTALL)
_SIGNS = {"==": "=", "≥": ">=", "≤": "<=", "≠": "!="}
_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_NO_VALUE = ("none", "null")
_COMMA_IN_DIGITS = re.compile(r"(?<=\d),(?=\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d.])\d+,\d+(?![\d.])")
_THOUSANDS_COMMA = re.compile(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)")


class Interval(NamedTuple):
    low: float
    high: float
    is_open: bool = False
    """The ends themselves are outside it."""

    def holds(self, number: float) -> bool:
        # As everywhere else, 0.1 + 0.2 counts as 0.3.
        slack = SAME_WITHIN * abs(number) if number != int(number) else 0
        if self.is_open:
            return self.low < number - slack and number + slack < self.high
        return self.low <= number + slack and number - slack <= self.high


@dataclass(frozen=True)
class Subject:
    """A measure, or one entry of it, such as a step of a series."""

    measure: Measure
    entry: tuple[str, ...] = ()
    """It holds the entry's label along each of the measure's dimensions, as text."""

    def __str__(self) -> str:
        return self.measure.name + "".join(f"[{label}]" for label in self.entry)

    @property
    def is_collection(self) -> bool:
        """Whether it is a whole set or tally, whose value in a trial is the keys that it had."""
        return bool(self.measure.dims) and not self.entry

    @property
    def is_label(self) -> bool:
        return getattr(self.measure, "is_label", False)

    def values(self, columns: Mapping[str, NDArray], measures: Sequence[Measure] = ()) -> list[Any]:
        """Give each trial's number, label or keys, or None where it has none."""
        measure = next((each for each in measures if each.name == self.measure.name), self.measure)
        values = columns[measure.name].tolist()
        if not measure.dims:
            return values
        return [None if value is None else self._part_of(measure.labelled(value)) for value in values]

    def _part_of(self, rows: Sequence[tuple[Any, ...]]) -> Any:
        if not self.entry:
            return tuple(row[0] for row in rows if row[-1])
        for row in rows:
            if str(row[-2]) == self.entry[-1] and tuple(map(str, row[:-1])) == self.entry:
                return row[-1]
        # A key that a trial lacks counts as 0, but a step that it never reached has no value.
        return None if STEP in self.measure.dims else 0


@dataclass(frozen=True)
class Condition:
    subject: Subject
    text: str
    allowed: tuple[Interval | str | None, ...]
    """Any one of these will do. None stands for no value."""
    is_negated: bool = False

    @property
    def fixes_its_measure(self) -> bool:
        """Whether it leaves the measure a single value, so that nothing is left to ask about it."""
        first = self.allowed[0]
        is_single = len(self.allowed) == 1 and (not isinstance(first, Interval) or first.low == first.high)
        return is_single and not self.is_negated and not self.subject.measure.dims

    def is_met_by(self, value: Any) -> bool:
        """A trial with no value meets only a condition that asks for none."""
        if value is None:
            return None in self.allowed and not self.is_negated
        if self.subject.is_collection:
            is_allowed = any(str(key) in self.allowed for key in value)
        elif self.subject.is_label:
            is_allowed = value in self.allowed
        else:
            is_allowed = any(each.holds(value) for each in self.allowed if isinstance(each, Interval))
        return is_allowed != self.is_negated


def rows_meeting(
    conditions: Sequence[Condition], columns: Mapping[str, NDArray], measures: Sequence[Measure] = ()
) -> NDArray[np.bool_]:
    """Mark the trials that meet every condition. Give the cell's `measures` if cells may differ in them."""
    is_met = np.ones(len(next(iter(columns.values()), ())), bool)
    for condition in conditions if len(is_met) else ():
        values = condition.subject.values(columns, measures)
        verdicts = {value: condition.is_met_by(value) for value in set(values)}
        is_met &= np.fromiter(map(verdicts.__getitem__, values), bool, len(values))
    return is_met


def read_conditions(
    conditions: Conditions, sweep: ResolvedSweep, records: Sequence[Record], flag: str = "--given"
) -> list[Condition]:
    """All of them must hold. `records` are the sweep's, and tell which labels and keys have occurred."""
    read = []
    for name, sign, values in _typed(conditions, flag):
        subject = read_subject(name, sweep, records)
        text = f"{subject}{sign}{','.join(value.strip() for value in values)}"
        if subject.is_label or subject.is_collection:
            if sign not in ("=", "!="):
                raise InputError(f"{subject} is not one number, so {text} has no meaning. Use = or !=.")
            allowed: list[Any] = _labels(subject, values, _labels_seen(subject.measure, sweep, records)[0])
            text = f"{subject}{sign}{','.join(map(str, allowed))}"
        else:
            allowed = [each for value in values for each in _intervals(subject, sign, value)]
            if len(allowed) == 1 and allowed[0] and allowed[0].low == allowed[0].high:
                text = f"{subject}{sign}{allowed[0].low}"
        read.append(Condition(subject, text, tuple(allowed), sign == "!="))
    return read


def read_subject(typed: str, sweep: ResolvedSweep, records: Sequence[Record]) -> Subject:
    """Read `rounds`, `lead[8]`, `gold.first` or `fame[first][8]`."""
    match = _SUBJECT.fullmatch(typed)
    name = sweep.measure_named(match[1] if match else typed)
    measure = next(each for each in sweep.layouts[0] if each.name == name)
    assert match
    entry = [*filter(None, [match[2]]), *re.findall(r"\[([^\]]*)\]", match[3])]
    if len(entry) == 1 and len(measure.dims) > 1:
        entry = entry[0].rsplit(",", len(measure.dims) - 1)
    if not entry and len(measure.dims) < 2 and STEP not in measure.dims:
        return Subject(measure)
    if not measure.dims:
        raise InputError(f"{name} has one value in a trial, so write {name} in place of {typed.strip()}.")
    seen = _labels_seen(measure, sweep, records)
    if len(entry) != len(measure.dims):
        example = name + "".join(f"[{along[0] if along else 1}]" for along in seen)
        raise InputError(f"Name one {' and one '.join(measure.dims)} of {name}, as in {example}.")
    labels = []
    for dim, part, along in zip(measure.dims, entry, seen, strict=True):
        if (label := _label(part, along)) is None:
            fix = f"It runs from 1 to {len(along)}." if dim == STEP else suggestion(part, along)
            raise InputError(f"{name} never had the {dim} {part.strip()!r}. {fix}")
        labels.append(label)
    return Subject(measure, tuple(labels))


def _typed(conditions: Conditions, flag: str) -> list[tuple[str, str, list[str]]]:
    """Split each condition into its subject, its sign, and the values of which any will do."""
    if isinstance(conditions, Mapping):
        listed = {name: [None] if value is None else several(value) for name, value in conditions.items()}
        if empty := [name for name, values in listed.items() if not values]:
            raise InputError(f"The condition on {empty[0]} has no value.")
        return [(str(name), "=", list(map(key_text, values))) for name, values in listed.items()]
    typed = []
    for condition in several(conditions):
        if not (match := _CONDITION.fullmatch(str(condition))):
            raise InputError(
                f"{flag} takes MEASURE=VALUE, as in won=1 or rounds=5.., not {condition!r}. "
                "In a shell, a condition with < or > needs quotes."
            )
        typed.append((match[1], _SIGNS.get(match[2], match[2]), [match[3]]))
    return typed


def _labels_seen(measure: Measure, sweep: ResolvedSweep, records: Sequence[Record]) -> list[list[str]]:
    """List, as text, the labels along each dimension of the measure's mean."""
    table = sweep.table(measure.name, records)
    return [list(map(str, table.coords[dim].values.tolist())) for dim in table.mean_dims]


def _label(typed: str, labels: Sequence[str]) -> str | None:
    """The label as it was typed, or else without spaces, quotes and letter case."""
    word = typed.strip().strip("'\"")
    for spelling in (typed, word):
        if spelling in labels:
            return spelling
    alike = [label for label in labels if label.casefold() == word.casefold()]
    if len(alike) > 1:
        raise InputError(f"{word!r} could be {alike[0]!r} or {alike[1]!r}. Type it in its own letter case.")
    return next(iter(alike), None)


def _labels(subject: Subject, values: Sequence[str], seen: Sequence[str]) -> list[Label | None]:
    found: list[Label | None] = []
    for value in values:
        for part in [value] if _label(value, seen) is not None else value.split(","):
            label = _label(part, seen)
            if label is None and part.strip().casefold() not in _NO_VALUE:
                fix = suggestion(part, seen)
                if subject.is_collection and seen and re.fullmatch(r"[\d\s.+-]+", part):
                    fix = f"To go by the number under one key, write {subject}[{seen[0]}]={part.strip()}."
                raise InputError(f"{subject}={part.strip()} never occurred. {fix}")
            found.append(label)
    if subject.is_collection and len(found) > 1:
        raise InputError(
            f"A condition on {subject} takes one key. For the trials that had both, give two conditions: "
            f"{subject}={found[0]} and {subject}={found[1]}."
        )
    return found


def _refuse_unclear_comma(subject: Subject, sign: str, typed: str) -> None:
    """A comma between digits may part two values, mark the thousands, or be a decimal point."""
    numbers, readings = typed.replace("..", " "), []
    if _DECIMAL_COMMA.search(numbers) and not getattr(subject.measure, "is_integer", True):
        readings.append(_COMMA_IN_DIGITS.sub(".", typed))
    if _THOUSANDS_COMMA.search(numbers):
        readings.append(_COMMA_IN_DIGITS.sub("", typed))
    if not readings and not re.search(r"\d,0\d", typed):
        return
    fixes = [f"{subject}{sign}{each}" for each in readings if _is_one_value(each)]
    fix = f"Write {' or '.join(fixes)} for one number" if fixes else "Write a number as 1500 or 0.5"
    if sign in ("=", "!="):
        fix += f', or "{subject}{sign}{_COMMA_IN_DIGITS.sub(", ", typed)}" for separate values'
    raise InputError(f"The comma in {typed!r} is unclear. {fix}.")


def _is_one_value(typed: str) -> bool:
    try:
        _interval(typed)
    except ValueError:
        return False
    return True


def _intervals(subject: Subject, sign: str, typed: str) -> list[Interval | None]:
    _refuse_unclear_comma(subject, sign, typed.strip())
    try:
        if sign in ("=", "!="):
            return [_interval(part) for part in typed.split(",")]
        end = _number(typed)
    except InputError:
        raise
    except ValueError:
        raise InputError(
            f"{subject} is a number, so {typed.strip()!r} is no value of it. "
            "Give a number, or a range such as 5.., ..5 or 2..4."
        ) from None
    low, high = (end, math.inf) if sign.startswith(">") else (-math.inf, end)
    return [Interval(low, high, is_open="=" not in sign)]


def _interval(typed: str) -> Interval | None:
    if typed.strip().casefold() in _NO_VALUE:
        return None
    first, dots, last = (part.strip() for part in typed.partition(".."))
    if not dots:
        return Interval(_number(first), _number(first))
    if "..." in typed:  # 1...5 could end at 5 or at 0.5.
        raise ValueError
    low, high = _number(first) if first else -math.inf, _number(last) if last else math.inf
    if low > high:
        raise InputError(f"The range {typed.strip()} runs backwards. Write {last}..{first}.")
    return Interval(low, high)


def _number(typed: str) -> float:
    text = typed.strip().casefold().replace("−", "-")
    if text in _WORDS:
        return _WORDS[text]
    if text.lstrip("+-").isdigit():
        return int(text)
    if math.isnan(number := float(text)):
        raise ValueError
    return int(number) if number.is_integer() else number

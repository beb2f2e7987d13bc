"""The `expect` key of a sweep: the ranges that its results must lie in."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from dicesim.core import limits
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError, suggestion
from dicesim.core.measures.record import NOT_RUN
from dicesim.core.measures.table import MeasureTable
from dicesim.core.statistics import RANKED_VARIABLES, quantile_share, stored_name
from dicesim.sweep.conditions import dimension_named, pairs_of, read_where, selectable_labels
from dicesim.sweep.resolved import Expectation, ResolvedSweep
from dicesim.sweep.settings import Settings, read_thresholds

_KEYS = ("measure", "show", "between", "where")
_EXAMPLE = "as in `- {measure: rounds, between: 8..12}`"
_END = re.compile(r"([+-]?(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:e[+-]?\d{1,3})?)\s*(%?)", re.IGNORECASE)
_NUMBERS = re.compile(r"[-+−\d.,\se]+(by[\d.\s]+)?", re.IGNORECASE)


def read_expectations(settings: Settings, sweep: ResolvedSweep) -> tuple[Expectation, ...]:
    given = settings.get("expect")
    if given is None:
        return ()
    tables: dict[str, MeasureTable] = {}
    if not isinstance(given, list):
        return (_read_one(settings, (), given, sweep, tables),)
    if len(given) > limits.EXPECTATIONS:
        with settings.placed("expect"):
            raise InputError(f"there are over {limits.EXPECTATIONS:,} expectations. List fewer.")
    return tuple(_read_one(settings, (at,), each, sweep, tables) for at, each in enumerate(given))


def _read_one(
    settings: Settings,
    position: tuple[int, ...],
    given: Any,
    sweep: ResolvedSweep,
    tables: dict[str, MeasureTable],
) -> Expectation:
    """`tables` keeps each measure's table for the next expectation."""
    typed: dict[str, str] = {}
    with settings.placed("expect", *position):
        if not isinstance(given, dict):
            raise InputError(f"an expectation is a mapping, {_EXAMPLE}.")
    for name in given:
        with settings.placed("expect", *position, name):
            if (key := name.strip().lower()) not in _KEYS:
                raise InputError(f"an expectation has no key {name!r}. {suggestion(name, _KEYS)}")
            if key in typed:
                raise InputError(f"{key!r} is repeated. Remove one.")
            typed[key] = name
    values = {key: given[name] for key, name in typed.items()}

    def placed(key: str) -> Any:
        return settings.placed("expect", *position, typed.get(key, key))

    with placed("measure"):
        measure = sweep.measure_named(None if values.get("measure") is None else str(values["measure"]))
    if measure not in tables:
        tables[measure] = sweep.table(measure, [NOT_RUN] * sweep.size)
    table = tables[measure]
    with placed("show"):
        show = estimated_variable(table, values.get("show"))
    with placed("between"):
        least, greatest = _range(values.get("between"))
        if shows_a_chance(table, show):
            _check_chances(least, greatest)
    with placed("where"):
        where = _where(values.get("where"), sweep, table, show)
    return Expectation(measure, show, least, greatest, where)


def estimated_variable(table: MeasureTable, name: Any) -> str:
    """Find a variable that estimates something, in any letter case. The default is the table's headline."""
    show = table.headline if name is None else stored_name(str(name))
    if show in table.hidden:
        raise InputError(f"{table.measure.name} holds labels, which have no {name}. Show probability.")
    table.offer(show)
    if show not in table.variables or not (show in RANKED_VARIABLES or quantile_share(show)):
        choices = [each for each in RANKED_VARIABLES if each in table.variables and each not in table.hidden]
        if table.keeps_results:
            choices += ["median", "q90"]
        raise InputError(f"{table.measure.name} has no estimate {name!r}. {suggestion(show, choices)}")
    return show


def shows_a_chance(table: MeasureTable, show: str) -> bool:
    return table.is_yes_or_no if show == "expected_value" else show in ("at_least", "probability")


def thresholds_in(where: Sequence[str], table: MeasureTable) -> list[float]:
    """Return the values of N that some conditions name. They need not be among the sweep's `thresholds`."""
    [dim] = table.variables["at_least"].own_dims
    named = [value.split(",") for name, value in pairs_of(where, "where") if name == dim]
    if not named:
        raise InputError(f"at_least is the chance of N or more. Say which N, as in `where: {{{dim}: 10}}`.")
    return read_thresholds([part for parts in named for part in parts], table.measure)


def _range(given: Any) -> tuple[float | None, float | None]:
    """Read `8..12`, `..20`, `45%..` and `[8, 12]`. An open end is None."""
    if given is None:
        raise InputError(f"say what range is expected, {_EXAMPLE}.")
    ends = [key_text(given)]
    if isinstance(given, list):
        ends = ["" if end is None else key_text(end) for end in given]
    elif isinstance(given, str) and "..." not in given:
        ends = given.split("..")
    ends = [end.strip().replace("−", "-") for end in ends]
    found = [_END.fullmatch(end) for end in ends]
    if len(ends) != 2 or not any(ends) or not all(m for end, m in zip(ends, found, strict=True) if end):
        raise InputError(f"between takes a range, such as 0.45..0.55, 8.. or ..20, not {key_text(given)}.")
    if all(found) and ends[0].endswith("%") != ends[1].endswith("%") and "0" not in ends:
        raise InputError("one end of the range has a % and the other has none. Write them alike.")
    least, greatest = (float(Decimal(m[1]) / (100 if m[2] else 1)) if m else None for m in found)
    if not all(math.isfinite(end or 0) for end in (least, greatest)):
        raise InputError("an end of the range is too large. Leave it out, as in `8..`.")
    if least is not None and greatest is not None and least > greatest:
        raise InputError(f"the range runs backwards. Write {ends[1]}..{ends[0]}.")
    return least, greatest


def _check_chances(*ends: float | None) -> None:
    for end in ends:
        if end is not None and not 0 <= end <= 1:
            raise InputError(f"a chance lies between 0 and 1, unlike {end:g}. Write 0.55, or 55%.")


def _where(given: Any, sweep: ResolvedSweep, table: MeasureTable, show: str) -> list[str]:
    """Check the conditions as far as that can be done before any trial has shown its labels."""
    labels = selectable_labels(table, [show])
    for name, value in given.items() if isinstance(given, dict) else ():
        if value in ([], {}) or isinstance(value, dict):
            raise InputError(f"this selects no cell. Give {name} a label, or a list of labels.")
    pairs = [(dimension_named(name, labels), value) for name, value in pairs_of(given, "where")]
    where = [f"{dim}={value}" for dim, value in pairs]
    known = [f"{dim}={value}" for dim, value in pairs if labels[dim] and dim != "threshold"]
    if not sweep.cells_where(read_where(known, labels)):
        raise InputError("this selects no cell of the sample. Ask for fewer settings, or raise `sample`.")
    if show == "at_least":
        thresholds_in(where, table)
    for dim, value in pairs:
        is_numbered = dim in table.variables[show].own_dims and (table.keeps_results or dim == table.step)
        if is_numbered and not _NUMBERS.fullmatch(value):
            raise InputError(f"{dim} takes a number or a range, such as 3 or 3..5, not {value!r}.")
    return where

"""Tests one cell's trials against its exact answers."""

import math
from collections.abc import Iterable, Sequence

from dicesim.core.measures.base import Measure
from dicesim.core.measures.record import Record

FALSE_ALARM = 1e-6


def comparisons(measures: Iterable[Measure], record: Record) -> int:
    return sum(
        each.comparisons(record.answers[each.name]) for each in measures if each.name in record.answers
    )


def allowed_surprise(tests: int) -> float:
    """The chance of a false alarm is shared out between both sides of every test."""
    return math.log(2 * max(1, tests) / FALSE_ALARM)


def fault_in(measure: Measure, record: Record, allowed: float) -> str:
    """How the trials contradict this measure's exact answer, or nothing."""
    if measure.name not in record.answers or not record.trials:
        return ""
    total = record.totals[measure.name]
    valid = measure.valid(total, record.trials)
    return measure.disagreement(total, record.answers[measure.name], valid, allowed) if valid else ""


def disagreement_in(measures: Sequence[Measure], record: Record, cells: int = 1) -> str:
    """A sentence on the first fault, or nothing. `cells` is how many share the chance of a false alarm."""
    allowed = allowed_surprise(cells * comparisons(measures, record))
    for measure in measures:
        if fault := fault_in(measure, record, allowed):
            return f"The solver and the game disagreed about {measure.name}: {fault}."
    return ""

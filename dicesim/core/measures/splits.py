"""A game's measures, split by the values of those that are a yes or no, or one of a few labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import GetArray, Label, PutArray, Stored, Total, add_totals
from dicesim.core.measures.kinds import STORED_CLASSES
from dicesim.core.measures.returned import MOST_GROUPS, Returned

SPLITS = "|"
"""The splits' name among a cell's totals, and among its answers. No measure can have it."""
MOST_LEFT_OUT = 1e-10
_MOST_MEASURES = 16


@dataclass(frozen=True)
class Splits(Total):
    parts: dict[str, dict[Label, Any]]
    """By the condition's measure and then its value: the other measures' totals, or their exact answers."""

    stored_as = "splits"

    @classmethod
    def count(cls, measures: Sequence[Returned], trials: Mapping[str, NDArray], start: int) -> Self:
        parts = {}
        for condition in conditions_among(measures):
            column = trials[condition.name]
            if (labels := condition.groups(column)) is not None:
                others = [measure for measure in measures if measure is not condition]
                rows = {label: np.flatnonzero(column == label) for label in labels}
                parts[condition.name] = {
                    label: {m.name: m.count(trials[m.name].take(rows[label]), start) for m in others}
                    for label in labels
                }
        return cls(parts)

    def __add__(self, later: "Splits") -> "Splits":
        """A condition that either side gave up on is given up."""
        parts = {}
        for name, ours in self.parts.items():
            if (theirs := later.parts.get(name)) is not None and len(
                labels := ours.keys() | theirs.keys()
            ) <= MOST_GROUPS:
                parts[name] = {
                    label: add_totals(ours.get(label, {}), theirs.get(label, {})) for label in sorted(labels)
                }
        return Splits(parts)

    def pack(self, put: PutArray) -> list[Any]:
        def entries(stored: Mapping[str, Stored]) -> dict[str, Any]:
            return {name: [part.stored_as, part.pack(put), part.details()] for name, part in stored.items()}

        return [{name: [[label, entries(by[label])] for label in by] for name, by in self.parts.items()}]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        def part(stored_as: str, packed: list[Any], details: dict[str, Any]) -> Stored:
            found = STORED_CLASSES[stored_as].unpack(packed, get)
            return found.with_details(details) if details else found

        return cls(
            {
                name: {
                    label: {measure: part(*entry) for measure, entry in entries.items()}
                    for label, entries in by
                }
                for name, by in fields[0].items()
            }
        )


def conditions_among(measures: Sequence[Returned]) -> Sequence[Returned]:
    """The cost grows as the square of the measures."""
    return measures[: _MOST_MEASURES**2 // len(measures)] if len(measures) > 1 else ()


def exact_among(measure: Returned, chances: Mapping[Any, float], left_out: float) -> Stored | None:
    """Solve among the plays that have a value. Return None if too few do, beside those left out."""
    known = {value: chance for value, chance in chances.items() if value is not None and chance > 0}
    if not known or left_out > MOST_LEFT_OUT * (whole := sum(known.values())):
        return None
    return measure.exact({value: chance / whole for value, chance in known.items()}, left_out / whole)

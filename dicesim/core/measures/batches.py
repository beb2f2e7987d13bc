"""A paired cell's sums in interleaved batches, from which its mean can be compared with any other's later."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import FORMAT_WITH_NEW_KINDS, Floats, GetArray, Integers, PutArray, Total

BATCHES = "~"
"""The batches' name among a cell's totals. No measure can have it."""
COUNT = 256
_LARGEST, _FRACTION = 2**31, 2**30


@dataclass(frozen=True, eq=False)
class Batches(Total):
    sums: dict[str, Integers]
    """By measure, a row for each batch: the trials with a value, each entry's sum, and for a float the sum of
    its fractions. They are integers, so that they add alike in any order."""

    stored_as = "batches"

    @classmethod
    def count(cls, trials: Mapping[str, NDArray], start: int, together: int = 1) -> Self:
        """`together` consecutive trials go in one batch. A measure with huge values is left out."""
        sums = {}
        for name, values in trials.items():
            has_value = np.not_equal(values, None) if values.dtype == object else np.ones(len(values), bool)  # type: ignore[call-overload]
            numbers = np.where(has_value, values, 0).astype(float) if values.dtype == object else values
            if numbers.max(initial=0) < _LARGEST and numbers.min(initial=0) > -_LARGEST:
                columns, fractions = [has_value, numbers], np.zeros((COUNT, 1), np.int64)
                if numbers.dtype.kind == "f":
                    columns[1], parts = np.divmod(numbers, 1)
                    fractions = _by_batch(np.rint(parts * _FRACTION), start, together)
                sums[name] = np.hstack([*(_by_batch(each, start, together) for each in columns), fractions])
        return cls(sums)

    def __add__(self, later: "Batches") -> "Batches":
        return Batches(
            {name: own + later.sums[name] for name, own in self.sums.items() if name in later.sums}
        )

    def __eq__(self, other: Any) -> bool:
        return self.sums.keys() == other.sums.keys() and all(
            np.array_equal(own, other.sums[name]) for name, own in self.sums.items()
        )

    def means(self, measure: str) -> tuple[Floats, Floats] | None:
        """Each batch's mean, and what it adds to the error of the whole mean. A row is an entry."""
        if (rows := self.sums.get(measure)) is None:
            return None
        counts, sums = rows[:, 0], rows[:, 1:-1].T + rows[:, -1] / _FRACTION
        with np.errstate(divide="ignore", invalid="ignore"):
            whole = sums.sum(axis=1, keepdims=True) / counts.sum()
            return sums / counts, (sums - counts * whole) / counts.sum()

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    def pack(self, put: PutArray) -> list[Any]:
        return [{name: put("counts", own.ravel()) for name, own in self.sums.items()}]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        return cls({name: get("counts", at).reshape(COUNT, -1) for name, at in fields[0].items()})


def _by_batch(values: NDArray, start: int, together: int) -> Integers:
    period, width = COUNT * together, values[0].size
    before = start % period
    padded = np.zeros((-(-(before + len(values)) // period) * period, width), np.int64)
    padded[before : before + len(values)] = values.reshape(-1, width)
    return padded.reshape(-1, COUNT, together, width).sum(axis=0).sum(axis=1)

"""A label: one of some words a trial, such as "draw". It has chances, and no mean."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.measures.base import FORMAT_WITH_NEW_KINDS, GetArray, Label, PutArray, Stored, Total
from dicesim.core.measures.outcome import share_variables
from dicesim.core.measures.returned import MOST_GROUPS, Returned, WrongKind
from dicesim.core.measures.table import Arrays, Cells, MeasureTable, dimension, moment_variables
from dicesim.core.statistics import (
    NO_LIMITS,
    YES_OR_NO,
    FewTrials,
    Limits,
    dominating_trials_of_sums,
    share_half_width,
    share_surprise,
    trials_for_share,
)
from dicesim.core.truncation import LeftOut, exact_chances


def checked_label(value: Any, name: str) -> str:
    if not isinstance(value, str | Enum):
        raise WrongKind
    label = str(value.name or value.value) if isinstance(value, Enum) else str(value)
    if len(label) > limits.LABEL_CHARACTERS:
        raise ValueError(f"a label of {name} is over the limit of {limits.LABEL_CHARACTERS} characters.")
    return label if label.isascii() else label.encode(errors="backslashreplace").decode()


def check_label_limit(labels: Mapping[Any, Any], measure: str) -> None:
    if len(labels) > limits.LABELS:
        raise DicesimError(f"{measure} has over the limit of {limits.LABELS:,} labels. Group them.")


@dataclass(frozen=True)
class LabelCounts(Total):
    counts: dict[str, int]

    stored_as = "labels"

    def __add__(self, later: "LabelCounts") -> "LabelCounts":
        return LabelCounts(dict(sorted((Counter(self.counts) + Counter(later.counts)).items())))

    def check_limits(self, measure: str) -> None:
        check_label_limit(self.counts, measure)

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    def pack(self, put: PutArray) -> list[Any]:
        return [self.counts]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        return cls(*fields)


@dataclass(frozen=True)
class LabelChances(Stored):
    chances: dict[str, float]
    truncated: float
    left_out: tuple[LeftOut, ...] = ()
    """The cases that the solver left out. Labels have no order, so these may go to any label."""

    stored_as = "label chances"

    def listed_chances(self) -> list[float]:
        return list(self.chances.values())

    def of(self, labels: Sequence[str]) -> NDArray:
        """Return each label's chance, or NaN where it is not known to nine digits."""
        listed = np.array([self.chances.get(label, 0.0) for label in labels])
        if math.isnan(self.truncated):
            return np.full(len(labels), np.nan)
        return exact_chances(listed, 0, 0, self.left_out) if self.left_out else listed

    def details(self) -> dict[str, Any]:
        return {"left_out": [part.to_json() for part in self.left_out]} if self.left_out else {}

    def with_details(self, details: dict[str, Any]) -> Self:
        return replace(self, left_out=tuple(map(LeftOut.from_json, details["left_out"])))

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    def pack(self, put: PutArray) -> list[Any]:
        return [self.chances, self.truncated]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        return cls(*fields)


_ALMOST_NEVER = 1e-6
_NOTHING_SEEN, _UNSOLVED = LabelCounts({}), LabelChances({}, math.nan)


@dataclass(frozen=True)
class Labelled(Returned):
    is_label = True
    kind = "label"
    stored_classes = (LabelCounts, LabelChances)
    annotation = "str"

    def checked(self, value: Any) -> str:
        return checked_label(value, self.name)

    def count(self, values: NDArray, start: int) -> LabelCounts:
        counts = Counter(values.tolist())
        del counts[None]
        return LabelCounts(dict(sorted(counts.items())))

    def groups(self, values: NDArray) -> list[Label] | None:
        labels = set(values.tolist()) - {None}
        return sorted(labels) if len(labels) <= MOST_GROUPS else None

    def exact(self, chances: Mapping[Any, float], left_out: float) -> LabelChances:
        listed = {label: float(chances[label]) for label in sorted(chances)}
        return LabelChances(listed, float(left_out), (LeftOut(left_out),) if left_out else ())

    def valid(self, total: Any, trials: int) -> int:
        return sum(total.counts.values())

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    @classmethod
    def few_trials_in(cls, data: Any) -> None:
        return None

    def half_width(self, total: LabelCounts, trials: int, span: Limits = NO_LIMITS) -> float:
        return (
            share_half_width(np.array([0, *total.counts.values()]) / trials, trials) if trials else math.inf
        )

    def fewest_trials(self, precision: float) -> float:
        return trials_for_share(precision)

    def comparisons(self, answer: LabelChances) -> int:
        return len(answer.chances) + 1

    def disagreement(
        self, total: LabelCounts, answer: LabelChances, trials: int, allowed_surprise: float
    ) -> str:
        labels = list(total.counts | answer.chances)
        shares = np.array([total.counts.get(label, 0) / trials for label in labels])
        chances = np.array([answer.chances.get(label, 0.0) for label in labels])
        surprise = share_surprise(shares, chances, trials, answer.truncated)
        if surprise[worst := int(np.argmax(surprise))] <= allowed_surprise:
            return ""
        seen = f"{shares[worst]:.6g} in {trials:,} trials"
        return f"P({labels[worst]}) is {seen}, and should be {chances[worst]:.6g}"


class LabelTable(MeasureTable):
    """The report compares means, so each label's chance is also offered to it as the mean of a yes or no."""

    headline = "probability"

    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        name, every = self.measure.name, range(len(cells.records))
        self._labels = sorted({label for cell in every for part in self._parts(cell) for label in part})
        self.coords["outcome"] = dimension("outcome", self._labels, self.measure.long_name)
        self._declare_counts()
        self._declare_estimate("probability", f"chance of each {name}", ("outcome",))
        self._declare("truncated", "probability that the exact answer leaves out", ())
        published = set(self.variables)
        self._declare_moments(f"chance of each {self.measure.long_name}", ("outcome",))
        self.unpublished = self.hidden = self.variables.keys() - published

    @property
    def is_yes_or_no(self) -> bool:
        return True

    def few_trials(self, cells: Sequence[int]) -> FewTrials:
        mean, error = self.pooled_moments(cells)
        return dominating_trials_of_sums(mean, error, self.sample_sizes(cells)[:, None])

    def _answer(self, cell: int) -> Any:
        return self.cells.records[cell].answers.get(self.measure.name, _UNSOLVED)

    def _parts(self, cell: int) -> tuple[dict[str, int], dict[str, float]]:
        total: Any = self.cells.records[cell].totals.get(self.measure.name, _NOTHING_SEEN)
        return total.counts, self._answer(cell).chances

    def _estimates(self, cells: Sequence[int], trials: NDArray, names: Sequence[str]) -> Arrays:
        seen = [self._parts(cell)[0] for cell in cells]
        counts = np.array([[row.get(label, 0) for label in self._labels] for row in seen], np.int64)
        truncated = np.array([self._answer(cell).truncated for cell in cells])
        exact = np.array([self._answer(cell).of(self._labels) for cell in cells])
        # For a label that is almost certain, 1 - p has no digits left, but the others' sum has.
        others = np.where(exact > 0.5, np.where(exact > 0.5, 0, exact).sum(axis=-1, keepdims=True), np.nan)
        against = np.where(others < _ALMOST_NEVER, others, 1 - exact)
        arrays = share_variables("probability", counts, trials, exact)
        share, size = arrays["probability"], trials[:, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            arrays |= moment_variables(
                share, np.sqrt(share * (1 - share) * size / (size - 1)), size, True, YES_OR_NO
            )
            arrays |= {"expected_value_exact": exact, "std_dev_exact": np.sqrt(exact * against)}
        return arrays | {"counts": counts, "truncated": truncated}

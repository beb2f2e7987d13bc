"""One cell's trials that meet some conditions, in a group for each value of `--by`, as ordinary totals."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.analysis.trial_conditions import Condition, Subject, rows_meeting
from dicesim.core import limits
from dicesim.core.errors import InputError
from dicesim.core.measures.base import BY_LEARNER, Answers, Label, Measure, Totals, add_totals
from dicesim.core.measures.by_learner import ByLearner, for_every_learner
from dicesim.core.measures.record import Record
from dicesim.core.measures.splits import SPLITS

Group = Label | None
"""It is a value of `--by`. Without that, the only group is None."""


class Groups(NamedTuple):
    trials: int
    """So many trials were looked through."""
    totals: dict[Group, Totals]
    """Each group that had a trial has its totals."""


@dataclass(frozen=True)
class Question:
    conditions: Sequence[Condition]
    by: Subject | None

    @cached_property
    def split_by(self) -> str | None:
        """The measure whose stored splits would answer it, if one would."""
        subjects = {condition.subject for condition in self.conditions} | ({self.by} if self.by else set())
        if len(subjects) > 1 or any(each.is_met_by(None) for each in self.conditions):
            return None
        [subject] = subjects
        return None if subject.measure.dims else subject.measure.name

    def has_splits_in(self, record: Record) -> bool:
        return self._parts(record.totals) is not None

    def from_splits(self, record: Record, name: str) -> Groups:
        """Add up the stored splits of the measure of that name. They cover all of the cell's trials."""

        def own(labels: list[Label], totals: Totals) -> Totals:
            parts = self._parts(totals) or {}
            return reduce(add_totals, ({name: parts[at][name]} for at in labels if at in parts), {})

        parts = self._parts(record.totals) or {}
        totals = {
            group: for_every_learner(partial(own, labels), record.totals)
            for group, labels in self._labels_by_group(parts).items()
        }
        return Groups(record.trials, totals)

    def exact(self, record: Record, name: str) -> dict[Group, Answers] | None:
        """Give the answers of each group that can occur, or None if the solver does not say which can."""
        if (parts := self._parts(record.answers)) is None:
            return None
        # The answers do not hold the chances with which to mix those of several values.
        return {
            group: {name: parts[labels[0]][name]} if len(labels) == 1 and name in parts[labels[0]] else {}
            for group, labels in self._labels_by_group(parts).items()
        }

    def _parts(self, stored: Mapping[str, Any]) -> dict[Label, Any] | None:
        if SPLITS not in stored or self.split_by not in stored[SPLITS].parts:
            return None
        parts, own = stored[SPLITS].parts[self.split_by], stored.get(self.split_by or "")
        # A yes or no is split into both of its values, even where only one occurs.
        return {label: part for label, part in parts.items() if own is None or not own.rules_out(label)}

    def _labels_by_group(self, parts: Mapping[Label, Any]) -> dict[Group, list[Label]]:
        labels = [label for label in parts if all(each.is_met_by(label) for each in self.conditions)]
        if self.by:
            return {label: [label] for label in labels}
        return {None: labels} if labels else {}

    def recounted(self, columns: Mapping[str, NDArray], measure: Measure, learners: int) -> Groups:
        """Count one measure again among kept trials, whose `columns` start at trial 0."""
        if not len(values := columns.get(measure.name, np.empty(0))):
            return Groups(0, {})
        if measure.is_binned and values.dtype != object:  # This cell's floats may all have been ints.
            values = values.astype(float)

        def count(trials: NDArray) -> Totals:
            return {measure.name: measure.count(values[trials], 0)} if len(trials) else {}

        totals = {}
        for group, trials in self.trials_by_group(columns).items():
            totals[group] = count(trials)
            if learners > 1:
                parts = (count(trials[trials % learners == learner]) for learner in range(learners))
                totals[group][BY_LEARNER] = ByLearner(tuple(parts))
        return Groups(len(values), totals)

    def trials_by_group(self, columns: Mapping[str, NDArray]) -> dict[Group, NDArray]:
        trials = np.flatnonzero(rows_meeting(self.conditions, columns))
        if not self.by:
            return {None: trials} if len(trials) else {}
        name, found = self.by.measure.name, defaultdict[Any, list[int]](list)
        for trial, value in zip(trials.tolist(), self.by.values({name: columns[name][trials]}), strict=True):
            if value is not None:
                for label in value if self.by.is_collection else [value]:
                    found[label].append(trial)
        if any(isinstance(label, float) and not label.is_integer() for label in found):
            raise not_whole(self.by)
        check_group_limit(self.by, len(found))
        return {int(at) if isinstance(at, float) else at: np.array(own) for at, own in found.items()}


def not_whole(by: Subject) -> InputError:
    return InputError(
        f"--by gives a row to each whole number or label, and {by} is a float. "
        f"Ask about a range of it, as in --given {by}=0.5.."
    )


def check_group_limit(by: Subject, groups: int, cells: int = 1) -> None:
    fix = "Narrow it with --given."
    if groups > limits.LABELS:
        raise InputError(f"--by {by} has over the limit of {limits.LABELS:,} values. {fix}")
    if groups * cells > limits.CELLS:
        raise InputError(
            f"--by {by} has {groups:,} values or more in {cells:,} cells, "
            f"which is over the limit of {limits.CELLS:,} in all. {fix}"
        )

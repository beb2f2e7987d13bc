"""A keyed tally: a dict of numbers a trial, whose labels are not known beforehand. An absent label is 0."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import FORMAT_WITH_NEW_KINDS, GetArray, PutArray, Stored, Total
from dicesim.core.measures.exact_sums import ExactSums
from dicesim.core.measures.labelled import check_label_limit, checked_label
from dicesim.core.measures.real import checked_number
from dicesim.core.measures.returned import Returned, WrongKind
from dicesim.core.measures.table import Arrays, Cells, MeasureTable, dimension, moment_variables, pinned
from dicesim.core.statistics import (
    NO_LIMITS,
    FewTrials,
    Limits,
    contradicts_mean,
    dominating_trials_of_sums,
    mean_half_width,
    mean_interval,
    share_half_width,
)
from dicesim.core.text import free_name
from dicesim.core.truncation import moments_with_doubt, weighted

Key = str | int


def _in_order(keys: Any) -> list[Key]:
    return sorted(keys, key=lambda key: (isinstance(key, str), key))


@dataclass(frozen=True)
class KeyedSums(Total):
    valid: int
    sums: dict[Key, ExactSums]

    stored_as = "keyed sums"

    def __add__(self, later: "KeyedSums") -> "KeyedSums":
        keys, zero = _in_order(self.sums.keys() | later.sums.keys()), ExactSums()
        sums = {key: self.sums.get(key, zero).plus(later.sums.get(key, zero)) for key in keys}
        return KeyedSums(self.valid + later.valid, sums)

    def estimates(self, keys: Sequence[Key]) -> tuple[NDArray, NDArray, NDArray]:
        """Means, standard deviations, and which are proportions."""
        sums = [self.sums.get(key, ExactSums()) for key in keys]
        means, spreads = np.reshape([each.moments(self.valid) for each in sums], (-1, 2)).T
        with np.errstate(divide="ignore", invalid="ignore"):
            std_devs = spreads * np.sqrt(self.valid / np.float64(self.valid - 1))
        return means, std_devs, np.array([each.total == each.squares for each in sums], bool)

    def check_limits(self, measure: str) -> None:
        check_label_limit(self.sums, measure)

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    def pack(self, put: PutArray) -> list[Any]:
        return [self.valid, [[key, sums.to_json()] for key, sums in self.sums.items()]]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        return cls(fields[0], {key: ExactSums.from_json(sums) for key, sums in fields[1]})


@dataclass(frozen=True)
class KeyedMoments(Stored):
    moments: dict[Key, tuple[float, float]]
    """Each label's exact mean and standard deviation; NaN where rare results could change it."""
    may_lack_labels: bool = False
    """Some rare cases were left out, so a label that the solver never met is not known to be 0."""

    stored_as = "keyed moments"

    def details(self) -> dict[str, Any]:
        return {"may_lack_labels": True} if self.may_lack_labels else {}

    def with_details(self, details: dict[str, Any]) -> Self:
        return replace(self, may_lack_labels=details["may_lack_labels"])

    def of(self, keys: Sequence[Key]) -> NDArray:
        never_met = (math.nan, math.nan) if self.may_lack_labels else (0.0, 0.0)
        return np.reshape([self.moments.get(key, never_met) for key in keys], (-1, 2)).T

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    def pack(self, put: PutArray) -> list[Any]:
        return [list(self.moments), put("floats", np.ravel(list(self.moments.values())))]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        pairs = get("floats", fields[1]).reshape(-1, 2).tolist()
        return cls(dict(zip(fields[0], map(tuple, pairs), strict=True)))


@dataclass(frozen=True)
class Keyed(Returned):
    kind = "keyed"
    stored_classes = (KeyedSums, KeyedMoments)
    annotation = "dict"
    dims: tuple[str, ...] = field(default=("key",), init=False, repr=False)

    def checked(self, value: Any) -> tuple[tuple[Key, float], ...]:
        if not isinstance(value, dict):
            raise WrongKind
        try:
            numbers = {self._key(key): checked_number(value[key], self.name) for key in value}
        except WrongKind:
            raise ValueError(
                f"{self.name} must map texts or ints to numbers, unlike {str(value)[:80]}."
            ) from None
        return tuple((key, numbers[key]) for key in _in_order(numbers))

    def _key(self, key: Any) -> Key:
        is_int = isinstance(key, int | np.integer) and abs(int(key)) < 2**63
        return int(key) if is_int else checked_label(key, self.name)

    def count(self, values: NDArray, start: int) -> KeyedSums:
        tallies, numbers = [each for each in values.tolist() if each is not None], defaultdict(list)
        for tally in tallies:
            for key, number in tally:
                numbers[key].append(number)
        check_label_limit(numbers, self.name)
        return KeyedSums(
            len(tallies), {key: ExactSums.of(np.array(numbers[key])) for key in _in_order(numbers)}
        )

    def exact(self, chances: Mapping[Any, float], left_out: float) -> KeyedMoments:
        by_key: defaultdict[Key, defaultdict[float, float]] = defaultdict(lambda: defaultdict(float))
        for tally, chance in chances.items():
            for key, number in tally:
                by_key[key][number] += chance
        every = math.fsum(chances.values())
        for numbers in by_key.values():
            numbers[0.0] += max(0.0, every - math.fsum(numbers.values()))
        return KeyedMoments(
            {k: moments_with_doubt(weighted(by_key[k], float), left_out) for k in _in_order(by_key)},
            bool(left_out),
        )

    def valid(self, total: Any, trials: int) -> int:
        return total.valid

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    @classmethod
    def few_trials_in(cls, data: Any) -> None:
        """Its dataset looks like any tally's, whose own kind judges it."""

    def has_mean_interval(self, total: KeyedSums, trials: int, span: Limits) -> bool:
        return bool(total.sums) and bool((total.estimates(list(total.sums))[1] > 0).all())

    def half_width(self, total: KeyedSums, trials: int, span: Limits = NO_LIMITS) -> float:
        if trials < 2:
            return math.inf
        means, std_devs, is_proportion = total.estimates(list(total.sums))
        _, low, high = mean_interval(means, std_devs, trials, is_proportion)
        # A label that has not come up yet must be at least as rare as the precision.
        return max(mean_half_width(means, low, high), share_half_width(np.zeros(1), trials))

    def comparisons(self, answer: KeyedMoments) -> int:
        return len(answer.moments) + 1

    def disagreement(
        self, total: KeyedSums, answer: KeyedMoments, trials: int, allowed_surprise: float
    ) -> str:
        keys = list(total.sums | answer.moments)
        (means, std_devs, _), (exact, spreads) = total.estimates(keys), answer.of(keys)
        if not (wrong := contradicts_mean(means, std_devs, exact, spreads, trials, allowed_surprise)).any():
            return ""
        at = int(np.argmax(wrong))
        return f"{keys[at]} averages {means[at]:.6g} a trial, and should be {exact[at]:.6g}"

    def labelled(self, value: Any) -> list[tuple[Any, ...]]:
        return list(value or [(None, None)])

    @property
    def coordinate_names(self) -> set[str]:
        return set()


class KeyedTable(MeasureTable):
    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        name, dim = self.measure.name, self.free_name("key")
        self._totals: list[Any] = [record.totals.get(name, KeyedSums(0, {})) for record in cells.records]
        self._answers: list[Any] = [record.answers.get(name) for record in cells.records]
        parts = [*(total.sums for total in self._totals), *(a.moments for a in self._answers if a)]
        self._keys = _in_order(set().union(*parts))
        texts = [key for key in self._keys if isinstance(key, str)]
        labels = (
            [key if key in texts else free_name(str(key), texts) for key in self._keys]
            if texts
            else self._keys
        )
        self.coords[dim] = dimension(dim, labels, self.measure.long_name)
        self._declare_moments(f"mean {self.measure.long_name}", (dim,))

    def few_trials(self, cells: Sequence[int]) -> FewTrials:
        """A mean near 0 from numbers of both signs says nothing of how many trials it rests on."""
        mean, error = self.pooled_moments(cells)
        few = dominating_trials_of_sums(mean, error, self.sample_sizes(cells)[:, None])
        return few.only(few.is_chance)

    def _estimates(self, cells: Sequence[int], trials: NDArray, names: Sequence[str]) -> Arrays:
        keys, unknown = self._keys, np.full((2, len(self._keys)), np.nan)
        mean, std_dev, is_proportion = map(
            np.array, zip(*(self._totals[c].estimates(keys) for c in cells), strict=True)
        )
        exact = np.array([self._answers[cell].of(keys) if self._answers[cell] else unknown for cell in cells])
        bounds = pinned(NO_LIMITS, exact[:, 1] == 0, exact[:, 0], mean)
        arrays = moment_variables(mean, std_dev, trials[:, None], is_proportion, bounds)
        return arrays | {"expected_value_exact": exact[:, 0], "std_dev_exact": exact[:, 1]}

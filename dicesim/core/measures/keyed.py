"""A keyed tally: a dict of numbers a trial, whose labels are not known beforehand. An absent label is 0.

A label whose value is None has no value in that trial.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import (
    FORMAT_WITH_COLLECTIONS,
    FORMAT_WITH_NEW_KINDS,
    GetArray,
    PutArray,
    Stored,
    Total,
)
from dicesim.core.measures.entry_table import EntryTable, Key, checked_key, held_to_precision, in_order
from dicesim.core.measures.exact_sums import ExactSums
from dicesim.core.measures.labelled import check_label_limit
from dicesim.core.measures.real import checked_number
from dicesim.core.measures.returned import Returned, WrongKind, plain_number
from dicesim.core.measures.table import Cells
from dicesim.core.statistics import (
    ABSENT_IS_ZERO,
    NO_LIMITS,
    SOLVER_ERROR,
    Limits,
    contradicts_mean,
    mean_half_width,
    mean_interval,
    share_half_width,
)
from dicesim.core.text import shortened
from dicesim.core.truncation import moments_with_doubt, weighted


@dataclass(frozen=True)
class KeyedSums(Total):
    valid: int
    sums: dict[Key, ExactSums]
    missing: dict[Key, int] = field(default_factory=dict)
    """How many trials gave None for each label, where any did."""
    fewest_keys: int | None = field(default=None, compare=False)
    """The length of the shortest dict. Earlier releases did not store it."""

    stored_as = "keyed sums"

    def __add__(self, later: "KeyedSums") -> "KeyedSums":
        if not (self.valid and later.valid):
            return self if self.valid else later
        keys, zero = in_order(self.sums.keys() | later.sums.keys()), ExactSums()
        sums = {key: self.sums.get(key, zero).plus(later.sums.get(key, zero)) for key in keys}
        missing = Counter(self.missing) + Counter(later.missing)
        fewest = None
        if self.fewest_keys is not None and later.fewest_keys is not None:
            fewest = min(self.fewest_keys, later.fewest_keys)
        return KeyedSums(self.valid + later.valid, sums, {k: missing[k] for k in in_order(missing)}, fewest)

    def sizes(self, keys: Sequence[Key]) -> NDArray:
        return np.array([self.valid - self.missing.get(key, 0) for key in keys], np.int64)

    def estimates(self, keys: Sequence[Key]) -> tuple[NDArray, NDArray, NDArray]:
        """Means, standard deviations, and which are proportions."""
        sums, sizes = [self.sums.get(key, ExactSums()) for key in keys], self.sizes(keys)
        means, spreads = np.reshape(list(map(ExactSums.moments, sums, sizes.tolist())), (-1, 2)).T
        with np.errstate(divide="ignore", invalid="ignore"):
            std_devs = spreads * np.sqrt(sizes / (sizes - 1))
        return means, std_devs, np.array([each.total == each.squares for each in sums], bool)

    def check_limits(self, measure: str) -> None:
        check_label_limit(self.sums, measure)

    def format_version(self) -> int:
        return FORMAT_WITH_COLLECTIONS if self.missing else FORMAT_WITH_NEW_KINDS

    def pack(self, put: PutArray) -> list[Any]:
        """Earlier releases read only the first two fields."""
        sums = [[key, sums.to_json()] for key, sums in self.sums.items()]
        return [self.valid, sums, list(map(list, self.missing.items())), self.fewest_keys]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        missing, fewest_keys = fields[2:] or ((), None)
        sums = {key: ExactSums.from_json(sums) for key, sums in fields[1]}
        return cls(fields[0], sums, dict(missing), fewest_keys)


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
    holds_payoffs = True
    dims: tuple[str, ...] = field(default=("key",), init=False, repr=False)

    def checked(self, value: Any) -> tuple[Any, ...]:
        if not isinstance(value, dict):
            raise WrongKind
        try:
            numbers = {checked_key(key, self.name): self._number(value[key]) for key in value}
        except WrongKind:
            has_lists = any(isinstance(value[key], list) for key in value)
            fix = " For a list under every label, annotate it as `dict[str, list]`." if has_lists else ""
            raise ValueError(
                f"{self.name} must map texts or ints to numbers, unlike {str(value)[:80]}.{fix}"
            ) from None
        return tuple((key, numbers[key]) for key in in_order(numbers))

    def _number(self, value: Any) -> float | None:
        return None if value is None else checked_number(value, self.name)

    def pairs(self, value: Any) -> Iterable[tuple[Key, float | None]]:
        """Return one checked value's labels, each with its number."""
        return value

    def count(self, values: NDArray, start: int) -> KeyedSums:
        tallies, numbers = [each for each in values.tolist() if each is not None], defaultdict(list)
        for tally in tallies:
            for key, number in tally:
                numbers[key].append(number)
        check_label_limit(numbers, self.name)
        sums, missing = {}, {}
        for key in in_order(numbers):
            own = np.array(numbers[key], float)  # None becomes NaN, which no game returns.
            is_none = np.isnan(own)
            sums[key] = ExactSums.of(own[~is_none])
            if is_none.any():
                missing[key] = int(is_none.sum())
        return KeyedSums(len(tallies), sums, missing, min(map(len, tallies), default=0))

    def exact(self, chances: Mapping[Any, float], left_out: float) -> KeyedMoments:
        by_key: defaultdict[Key, defaultdict[Any, float]] = defaultdict(lambda: defaultdict(float))
        for tally, chance in chances.items():
            for key, number in tally:
                by_key[key][number] += chance
        every, moments = math.fsum(chances.values()), {}
        for key in in_order(by_key):
            numbers, doubt = by_key[key], left_out
            if None in numbers:
                # A subtraction would leave its rounding, which a label that seldom has a value would feel.
                del numbers[None]
                numbers[0.0] += math.fsum(p for tally, p in chances.items() if key not in dict(tally))
                whole = math.fsum(numbers.values())
                if not whole or left_out > SOLVER_ERROR * whole:
                    moments[key] = (math.nan, math.nan)
                    continue
                numbers, doubt = defaultdict(float, {n: p / whole for n, p in numbers.items()}), doubt / whole
            else:
                numbers[0.0] += max(0.0, every - math.fsum(numbers.values()))
            moments[key] = moments_with_doubt(weighted(numbers, float), doubt)
        return KeyedMoments(moments, bool(left_out))

    def valid(self, total: Any, trials: int) -> int:
        return total.valid

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    @classmethod
    def few_trials_in(cls, data: Any) -> None:
        """Its dataset looks like any tally's, whose own kind judges it."""

    def has_mean_interval(self, total: KeyedSums, trials: int, span: Limits) -> bool:
        keys = self._held_to_precision(total)
        return bool(keys) and bool((total.estimates(keys)[1] > 0).all())

    def half_width(self, total: KeyedSums, trials: int, span: Limits = NO_LIMITS) -> float:
        if trials < 2:
            return math.inf
        keys = self._held_to_precision(total)
        means, std_devs, is_proportion = total.estimates(keys)
        _, low, high = mean_interval(means, std_devs, total.sizes(keys), is_proportion)
        # A label that has not come up yet must be at least as rare as the precision.
        return max(mean_half_width(means, low, high), share_half_width(np.zeros(1), trials))

    def _held_to_precision(self, total: KeyedSums) -> list[Key]:
        return list(compress(total.sums, held_to_precision(total.sizes(list(total.sums)))))

    def comparisons(self, answer: KeyedMoments) -> int:
        return len(answer.moments) + 1

    def disagreement(
        self, total: KeyedSums, answer: KeyedMoments, trials: int, allowed_surprise: float
    ) -> str:
        keys = list(total.sums | answer.moments)
        (means, std_devs, _), (exact, spreads) = total.estimates(keys), answer.of(keys)
        wrong = contradicts_mean(means, std_devs, exact, spreads, total.sizes(keys), allowed_surprise)
        if not wrong.any():
            return ""
        at = int(np.argmax(wrong))
        return f"{keys[at]} averages {means[at]:.6g} a trial, and should be {exact[at]:.6g}"

    def labelled(self, value: Any) -> list[tuple[Any, ...]]:
        return list(value or [(None, None)])

    def plain(self, value: Any) -> Any:
        return {key: plain_number(number) for key, number in value}

    def told(self, value: Any) -> str:
        return str(shortened(self.plain(value)))

    @property
    def coordinate_names(self) -> set[str]:
        return set()


class KeyedTable(EntryTable):
    measure: Keyed

    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        name = self.measure.name
        self._totals: list[Any] = [record.totals.get(name, KeyedSums(0, {})) for record in cells.records]
        self._answers: list[Any] = [record.answers.get(name) for record in cells.records]
        parts = [*(total.sums for total in self._totals), *(a.moments for a in self._answers if a)]
        self._keys = in_order(set().union(*parts))
        dim = self._declare_keys(self._keys)
        if self._has_absent_numbers:
            self.coords[dim].attrs[ABSENT_IS_ZERO] = "yes"
        if any(total.missing for total in self._totals):
            self._declare_sizes((dim,))
        self._declare_moments(self._mean_name, (dim,))

    @property
    def _mean_name(self) -> str:
        return f"mean {self.measure.long_name}"

    @property
    def _has_absent_numbers(self) -> bool:
        """Whether its keys are whole numbers, which some trials may have left out."""
        if len(self._keys) < 2 or isinstance(self._keys[-1], str):
            return False
        return any((total.fewest_keys or 0) < len(self._keys) for total in self._totals if total.valid)

    def cautions(self, shown: Collection[str]) -> list[str]:
        if not self._has_absent_numbers or all(total.fewest_keys is None for total in self._totals):
            return super().cautions(shown)
        return [
            *super().cautions(shown),
            f"Some trials leave whole-number keys out of {self.measure.name}, and count as 0 there. If the "
            "keys are turns or rounds, return a list instead, so that a game that has ended does not count.",
        ]

    def entry_sizes(self, cells: Sequence[int]) -> NDArray:
        if not self.size_dims:
            return self.sample_sizes(cells)
        return np.array([self._totals[cell].sizes(self._keys) for cell in cells])

    def _numbers_by_entry(self, values: list[Any]) -> Iterator[tuple[NDArray, NDArray]]:
        places = np.flatnonzero([value is not None for value in values])
        by_key: dict[Key, dict[int, float | None]] = {key: {} for key in self._keys}
        for at, place in enumerate(places.tolist()):
            for key, number in self.measure.pairs(values[place]):
                by_key.get(key, {})[at] = number
        for given in by_key.values():
            numbers = np.zeros(len(places))
            numbers[list(given)] = np.array(list(given.values()), float)
            yield numbers[~np.isnan(numbers)], places[~np.isnan(numbers)]

    def _seen(self, cell: int) -> tuple[NDArray, NDArray, NDArray]:
        return self._totals[cell].estimates(self._keys)

    def _solved(self, cell: int) -> NDArray:
        answer = self._answers[cell]
        return answer.of(self._keys) if answer else np.full((2, len(self._keys)), np.nan)

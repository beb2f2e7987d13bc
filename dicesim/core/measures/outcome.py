"""An outcome: one integer a trial, kept as a histogram."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.measures.base import (
    NO_INTEGERS,
    Floats,
    GetArray,
    Integers,
    Label,
    PutArray,
    Span,
    Stored,
    Total,
)
from dicesim.core.measures.returned import Returned, WrongKind, present
from dicesim.core.measures.table import (
    Arrays,
    Cells,
    MeasureTable,
    dimension,
    moment_variables,
    pinned,
)
from dicesim.core.statistics import (
    NO_LIMITS,
    FewTrials,
    Limits,
    clean_sum,
    contradicts_mean,
    dominating_trials,
    interval_with_prizes,
    learned_quantile,
    quantile_share,
    quantile_variables,
    share_half_width,
    share_surprise,
    trials_for_share,
    wilson,
    with_sample_sizes,
)
from dicesim.core.truncation import (
    LeftOut,
    MeanAndSpread,
    Weighted,
    exact_chances,
    mean_near_zero,
    moments_judged_by_the_edge,
    moments_with_doubt,
    weighted,
)

if TYPE_CHECKING:
    import xarray as xr

FIRST_KEPT = 1_000
_WIDEST_DENSE_COUNT = 1 << 16
_CELLS_MERGED_AT_ONCE = 2_000


# No slots here: with them, frozen classes are several times slower to send from a worker.
@dataclass(frozen=True, eq=False)
class Histogram(Total):
    """How often each outcome came up. `values` is sorted, and no count is zero."""

    values: Integers
    counts: Integers
    first: Integers = field(default_factory=lambda: NO_INTEGERS)
    """Those of the cell's first 1,000 outcomes that these trials cover, if the measure keeps them."""

    stored_as = "histogram"

    def rules_out(self, label: Any) -> bool:
        return label not in self.values

    @classmethod
    def of(cls, outcomes: Integers, first: Integers = NO_INTEGERS) -> Self:
        if not len(outcomes):
            return cls(NO_INTEGERS, NO_INTEGERS)
        low = int(outcomes.min())
        if int(outcomes.max()) - low < _WIDEST_DENSE_COUNT:
            return cls.from_dense(low, np.bincount(outcomes - low), first)
        return cls(*np.unique(outcomes, return_counts=True), first)

    @classmethod
    def from_dense(cls, low: int, counts: Integers, first: Integers = NO_INTEGERS) -> Self:
        """Make a histogram from the counts of `low`, `low + 1` and so on."""
        seen = np.flatnonzero(counts)
        return cls(seen + low, counts[seen], first)

    def __add__(self, later: "Histogram") -> "Histogram":
        first = np.concatenate([self.first, later.first]) if len(later.first) else self.first
        if np.array_equal(self.values, later.values):
            return Histogram(self.values, self.counts + later.counts, first)
        values = np.union1d(self.values, later.values)
        counts = np.zeros(len(values), np.int64)
        for part in (self, later):
            counts[np.searchsorted(values, part.values)] += part.counts
        return Histogram(values, counts, first)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Histogram)
            and np.array_equal(self.values, other.values)
            and np.array_equal(self.counts, other.counts)
            and np.array_equal(self.first, other.first)
        )

    def check_limits(self, measure: str) -> None:
        if len(self.values) > limits.OUTCOMES:
            raise DicesimError(
                f"{measure} has over the limit of {limits.OUTCOMES:,} distinct outcomes. Round it."
            )

    def pack(self, put: PutArray) -> list[Any]:
        return [put("outcomes", self.values), put("counts", self.counts), put("outcomes", self.first)]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        values, counts, first = fields
        return cls(get("outcomes", values), get("counts", counts), get("outcomes", first))


@dataclass(frozen=True, eq=False)
class Distribution(Stored):
    """An outcome's exact probabilities. `values` is sorted, and holds only outcomes that can happen."""

    values: Integers
    probabilities: Floats
    truncated: float = 0.0
    """The probability of outcomes that the solver left out. NaN if it found only the mean and spread."""
    stated_moments: MeanAndSpread | None = None
    """The moments that a solver stated, having looked at how large the outcomes left out can be."""
    left_out: tuple[LeftOut, ...] = ()
    """Where `truncated` may lie. Answers that were stored without this are read as they were written."""

    stored_as = "distribution"

    def listed_chances(self) -> list[float]:
        return self.probabilities.tolist()

    @property
    def weighted(self) -> Weighted:
        return Weighted(self.values, self.probabilities)

    @property
    def is_whole(self) -> bool:
        return not math.isnan(self.truncated)

    def rules_out(self, label: Any) -> bool:
        return self.is_whole and label not in self.values

    @cached_property
    def moments(self) -> MeanAndSpread | None:
        """The moments are None where nothing is left out, since they then follow from the probabilities."""
        if self.stated_moments is None and self.truncated > 0:
            return moments_judged_by_the_edge(self.weighted, self.truncated)
        return self.stated_moments

    def details(self) -> dict[str, Any]:
        stated = self.stated_moments._asdict() if self.stated_moments else {}
        details = {name: None if math.isnan(value) else value for name, value in stated.items()}
        if stated and self.left_out:
            details["left_out"] = [part.to_json() for part in self.left_out]
        return details

    def with_details(self, details: dict[str, Any]) -> Self:
        stated = (math.nan if details[name] is None else details[name] for name in MeanAndSpread._fields)
        left_out = tuple(map(LeftOut.from_json, details.get("left_out", ())))
        return replace(self, stated_moments=MeanAndSpread(*stated), left_out=left_out)

    def pack(self, put: PutArray) -> list[Any]:
        return [put("outcomes", self.values), put("floats", self.probabilities), self.truncated]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        values, probabilities, truncated = fields
        return cls(get("outcomes", values), get("floats", probabilities), truncated)


_NOTHING_SEEN = Histogram(NO_INTEGERS, NO_INTEGERS)
_UNSOLVED = Distribution(NO_INTEGERS, np.empty(0), np.nan)


@dataclass(frozen=True)
class Outcome(Returned):
    keep_first: bool = False
    """Also keep the first 1,000 outcomes in order, for running averages."""

    kind = "outcome"
    stored_classes = (Histogram, Distribution)
    has_thresholds = is_number = is_integer = True
    annotation = "int"

    def checked(self, value: Any) -> int:
        """The caller checks the value's size, since the solver must know how large the rarest are."""
        if not isinstance(value, int | np.integer | np.bool_):
            raise WrongKind
        if self.binary and value not in (0, 1):
            raise ValueError(f"the game returned {value} for {self.name}, which is annotated as a bool.")
        return int(value)

    def count(self, values: NDArray, start: int) -> Histogram:
        values = present(values, np.int64)
        first = values[: max(0, FIRST_KEPT - start)].copy() if self.keep_first else NO_INTEGERS
        return Histogram.of(values, first)

    def groups(self, values: NDArray) -> list[Label] | None:
        values = present(values, np.int64)
        return [0, 1] if values.min(initial=0) == 0 and values.max(initial=0) <= 1 else None

    def exact(self, chances: Mapping[Any, float], left_out: float) -> Distribution:
        every = weighted(chances, np.int64)
        if not left_out:
            return Distribution(*every)
        moments = moments_with_doubt(every, left_out, self.binary)
        return Distribution(*every, left_out, moments, (self.anywhere(left_out),))

    def anywhere(self, chance: float) -> LeftOut:
        """Cases of which nothing is known but their chance."""
        return LeftOut(chance, 0, 1) if self.binary else LeftOut(chance)

    def valid(self, total: Any, trials: int) -> int:
        return int(total.counts.sum()) if self.optional else trials

    @classmethod
    def width(cls, versions: Collection[Self], spans: Collection[Span]) -> int:
        if not spans:
            return 0
        extent = max(span.high for span in spans) - min(span.low for span in spans) + 1
        return min(extent, sum(span.distinct for span in spans))

    @classmethod
    def few_trials_in(cls, data: "xr.Dataset") -> FewTrials | None:
        if "counts" not in data or "outcome" not in data["counts"].dims or "expected_value" not in data:
            return None
        means = data["expected_value"]
        by_cell = data["counts"].transpose(*means.dims, "outcome")
        # Where some outcomes were selected away, the rest say nothing about the mean.
        counts = by_cell.where(by_cell.sum("outcome") == with_sample_sizes(data)["trials"], 0).values.reshape(
            means.size, -1
        )
        rows, columns = np.nonzero(counts)
        lengths = np.bincount(rows, minlength=means.size)
        few = dominating_trials(lengths, data["outcome"].values[columns], counts[rows, columns])
        return FewTrials(*(part.reshape(means.shape) for part in few))

    def has_mean_interval(self, total: Histogram, trials: int, span: Limits) -> bool:
        least, greatest = self.limits(span)
        return len(total.values) > 1 or any(least <= value <= greatest for value in total.values.tolist())

    def half_width(self, total: Histogram, trials: int, span: Limits = NO_LIMITS) -> float:
        if not trials:
            return math.inf
        return share_half_width(np.concatenate([total.counts, np.cumsum(total.counts)]) / trials, trials)

    def fewest_trials(self, precision: float) -> float:
        return trials_for_share(precision)

    def comparisons(self, answer: Distribution) -> int:
        return 2 * len(answer.values) + 3

    def disagreement(
        self, total: Histogram, answer: Distribution, trials: int, allowed_surprise: float
    ) -> str:
        """Tests every P(= N) and P(≥ N), or else the mean."""
        if not answer.is_whole:
            mean, variance = Ragged([total.values], [total.counts]).moments()
            exact, spread = np.array([answer.moments]).T
            is_wrong = contradicts_mean(mean, np.sqrt(variance), exact, spread, trials, allowed_surprise)[0]
            return f"it averages {mean[0]:.6g}, and should average {exact[0]:.6g}" if is_wrong else ""
        values, places = answer.values, answer.values.searchsorted(total.values)
        if not len(values) or (values.take(places, mode="clip") != total.values).any():
            values = np.union1d(total.values, answer.values)  # It is slow, and seldom adds any.
            places = values.searchsorted(total.values)
        each = np.zeros((2, len(values)))
        each[0, places] = total.counts
        each[1, values.searchsorted(answer.values)] = answer.probabilities
        counts, chances = np.concatenate([each, each[:, ::-1].cumsum(axis=1)[:, ::-1]], axis=1)
        shares = counts / trials
        surprise = share_surprise(shares, chances, trials, answer.truncated)
        worst = int(surprise.argmax())
        if surprise[worst] <= allowed_surprise:
            return ""
        event = f"{'=' if worst < len(values) else '≥'} {self.outcome_at(values[worst % len(values)])}"
        return f"P({event}) is {shares[worst]:.6g} in {trials:,} trials, and should be {chances[worst]:.6g}"

    def outcome_at(self, value: int) -> float:
        """What a value in its histogram stands for."""
        return value


class OutcomeTable(MeasureTable):
    """Means, probabilities and P(≥ N), all from one histogram a cell."""

    keeps_results = True

    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        name, long_name = self.measure.name, self.measure.long_name
        self.outcomes = self._all_outcomes()
        self.thresholds = self._thresholds(cells.thresholds)
        self.coords["outcome"] = dimension("outcome", self._numbers(self.outcomes), long_name)
        self.coords["threshold"] = dimension("threshold", self._numbers(self.thresholds), "N")
        self._quantiles: dict[str, float] = {}
        is_chance = super().is_yes_or_no
        self._declare_moments(f"chance of “{long_name}”" if is_chance else f"mean {long_name}", ())
        self._declare_counts()
        self._declare_estimate("probability", f"P({name} = outcome)", ("outcome",))
        self._declare_estimate("at_least", f"P({name} ≥ N)", ("threshold",))
        self._declare("truncated", "probability that the exact answer leaves out", ())
        self._declare_batches()

    @property
    def is_yes_or_no(self) -> bool:
        """A measure also counts as a yes or no if it only turned out so, whatever the model declared."""
        return super().is_yes_or_no or (len(self.outcomes) == 2 and self.outcomes.tolist() == [0, 1])

    def few_trials(self, cells: Sequence[int]) -> FewTrials:
        histograms = [self._histogram(cell) for cell in cells]
        values, counts = [h.values for h in histograms], [h.counts for h in histograms]
        lengths = np.array(list(map(len, values)))
        return dominating_trials(lengths, self._numbers(np.concatenate(values)), np.concatenate(counts))

    def offer(self, name: str) -> None:
        if (share := quantile_share(name)) is not None and name not in self.variables:
            before = set(self.variables)
            self._declare_estimate(name, f"{name} of {self.measure.long_name}", (), self.measure.units)
            self._declare(f"{name}_se", f"{name}, standard error", ())
            self.unpublished |= self.variables.keys() - before
            self._quantiles[name] = share

    def _numbers(self, values: NDArray) -> NDArray:
        """What the values in a histogram stand for."""
        return values

    def _thresholds(self, given: Sequence[Any]) -> NDArray:
        return np.array(given or _default_thresholds(self.outcomes), np.int64)

    def _moments(self, cells: Sequence[int], seen: "Ragged") -> tuple[NDArray, NDArray, NDArray]:
        """Means, root mean squared distances from them, and which of the means are proportions."""
        mean, variance = seen.moments()
        return mean, np.sqrt(variance), seen.are_all_0_or_1()

    def _narrowest_limits(self, cell: int) -> Limits:
        """An exact answer that leaves nothing out lists every result that the rules allow."""
        solved = self._distribution(cell)
        if solved.truncated == 0 and len(solved.values):
            return Limits(solved.values[0], solved.values[-1])
        return self.limits(cell)

    def results_of(self, cell: int) -> tuple[Weighted, Weighted]:
        seen, solved = self._histogram(cell), self._distribution(cell)
        return (
            Weighted(self._numbers(seen.values).astype(float), seen.counts),
            Weighted(self._numbers(solved.values).astype(float), solved.probabilities),
        )

    def withheld(self, cells: Sequence[int]) -> NDArray:
        return np.isnan([self._distribution(cell).moments or (0.0, 0.0) for cell in cells]).T

    def _histogram(self, cell: int) -> Histogram:
        return self.cells.records[cell].totals.get(self.measure.name, _NOTHING_SEEN)  # type: ignore[return-value]

    def _distribution(self, cell: int) -> Distribution:
        return self.cells.records[cell].answers.get(self.measure.name, _UNSOLVED)  # type: ignore[return-value]

    def _all_outcomes(self) -> NDArray:
        found, cells = NO_INTEGERS, range(len(self.cells.records))
        for start in cells[::_CELLS_MERGED_AT_ONCE]:
            some = cells[start : start + _CELLS_MERGED_AT_ONCE]
            parts = [
                part.values for cell in some for part in (self._histogram(cell), self._distribution(cell))
            ]
            found = np.unique(np.concatenate([found, *parts]))
        return found

    def _estimates(self, cells: Sequence[int], trials: NDArray, names: Sequence[str]) -> Arrays:
        histograms = [self._histogram(cell) for cell in cells]
        solved = [self._distribution(cell) for cell in cells]
        seen = Ragged([h.values for h in histograms], [h.counts for h in histograms])
        exact = Ragged([d.values for d in solved], [d.probabilities for d in solved])
        arrays = {}
        arrays["expected_value_exact"], exact_variance = exact.moments()
        arrays["std_dev_exact"] = np.sqrt(exact_variance)
        for row, distribution in enumerate(solved):
            if moments := distribution.moments:
                arrays["expected_value_exact"][row], arrays["std_dev_exact"][row] = moments
            else:
                rough = arrays["expected_value_exact"][row]
                arrays["expected_value_exact"][row] = mean_near_zero(distribution.weighted, rough)
        mean, spread, is_proportion = self._moments(cells, seen)
        with np.errstate(divide="ignore", invalid="ignore"):
            std_dev = spread * np.sqrt(trials / (trials - 1))
        bounds = Limits(*np.array(list(map(self._narrowest_limits, cells)), float).T)
        bounds = pinned(bounds, arrays["std_dev_exact"] == 0, arrays["expected_value_exact"], mean)
        arrays |= moment_variables(mean, std_dev, trials, is_proportion, bounds)
        if {"expected_value_low", "expected_value_high"}.intersection(names):
            self._widen_for_prizes(cells, arrays)
        arrays["truncated"] = np.array([d.truncated for d in solved])
        for name, share in self._quantiles.items():
            if any(each.startswith(name) for each in names):
                counted = [Weighted(self._numbers(h.values), h.counts) for h in histograms]
                known = [Weighted(self._numbers(d.values), d.probabilities) for d in solved]
                found = quantile_variables(name, counted, known, arrays["truncated"], share)
                if self.learner:
                    found = learned_quantile(name, found, list(map(self._learners_counts, cells)), share)
                arrays |= found
        wanted = {dim for name in names for dim in self.variables[name].own_dims}
        if wanted:
            counts, chances = seen.dense(self.outcomes), exact.dense(self.outcomes)
            unsolved = np.isnan(arrays["truncated"])[:, None]
            if "outcome" in wanted:
                arrays["counts"] = counts
                each = _where_exact(np.where(unsolved, np.nan, chances), self.outcomes, self.outcomes, solved)
                arrays |= share_variables("probability", counts, trials, each)
            if "threshold" in wanted:
                tails = _where_exact(self._exact_tails(chances, unsolved), self.thresholds, np.inf, solved)
                arrays |= share_variables("at_least", self._tails(counts), trials, tails)
        return arrays

    def _learners_counts(self, cell: int) -> tuple[NDArray, NDArray]:
        """The outcomes that the cell saw, and their counts with a column for each learner."""
        tables: list[Any] = self._learners_tables
        values, parts = self._histogram(cell).values, [table._histogram(cell) for table in tables]
        counts = Ragged([part.values for part in parts], [part.counts for part in parts]).dense(values)
        return self._numbers(values), counts.T

    def _widen_for_prizes(self, cells: Sequence[int], arrays: Arrays) -> None:
        """Lengthen the interval of each mean that a few trials dominate, on the side where they lie."""
        few, lows, highs = self.few_trials(cells), arrays["expected_value_low"], arrays["expected_value_high"]
        for row in np.flatnonzero((few.number > 0) & ~few.is_chance).tolist():
            seen = self._histogram(cells[row])
            mean, error = arrays["expected_value"][row], arrays["expected_value_se"][row]
            low, high = interval_with_prizes(mean, error, self._numbers(seen.values), seen.counts)
            lows[row], highs[row] = min(lows[row], low), max(highs[row], high)

    def _tails(self, weights: NDArray) -> NDArray:
        """Sum from the top, so that a small tail keeps its digits."""
        tails = np.zeros((len(weights), len(self.outcomes) + 1), weights.dtype)
        tails[:, :-1] = np.cumsum(weights[:, ::-1], axis=1)[:, ::-1]
        return tails[:, np.searchsorted(self.outcomes, self.thresholds)]

    def _exact_tails(self, chances: NDArray, unsolved: NDArray) -> NDArray:
        tails = np.minimum(self._tails(chances), 1.0)
        possible = chances > 0
        certain = self._tails(possible.astype(np.int32)) == possible.sum(axis=1, keepdims=True)
        return np.where(unsolved, np.nan, np.where(certain, 1.0, tails))


def _where_exact(chances: NDArray, low: Any, high: Any, solved: Sequence[Distribution]) -> NDArray:
    """Withholds, in each cell's row, the chances that what its solver left out could change."""
    for row, distribution in enumerate(solved):
        if distribution.left_out:
            chances[row] = exact_chances(chances[row], low, high, distribution.left_out)
    return chances


class Ragged:
    """Many cells' weighted outcomes end to end, so that NumPy treats them at once."""

    def __init__(self, values: list[NDArray], weights: list[NDArray]) -> None:
        self._lengths = np.array([len(part) for part in values], np.int64)
        self._rows = np.repeat(np.arange(len(values)), self._lengths)
        self._values = np.concatenate(values)
        self._weights = np.concatenate(weights)

    def dense(self, outcomes: NDArray) -> NDArray:
        table = np.zeros((len(self._lengths), len(outcomes)), self._weights.dtype)
        table[self._rows, np.searchsorted(outcomes, self._values)] = self._weights
        return table

    def are_all_0_or_1(self) -> NDArray:
        """Mark the cells whose outcomes are all 0 or 1, and whose mean is therefore a proportion."""
        return self._by_row((self._values < 0) | (self._values > 1)) == 0

    def moments(self) -> tuple[NDArray, NDArray]:
        """Means and variances, taken from each cell's least outcome so that large ones lose no digits."""
        starts = np.cumsum(self._lengths) - self._lengths
        least = np.append(self._values, 0)[starts]
        above = (self._values - least[self._rows]).view(np.uint64).astype(float)
        with np.errstate(divide="ignore", invalid="ignore"):
            total = self._by_row(self._weights)
            mean = self._by_row(self._weights * above) / total
            variance = self._by_row(self._weights * (above - mean[self._rows]) ** 2) / total
        return clean_sum(least, mean), variance

    def _by_row(self, amounts: NDArray) -> NDArray:
        return np.bincount(self._rows, amounts, len(self._lengths))


def share_variables(name: str, counts: NDArray, trials: NDArray, exact: NDArray) -> Arrays:
    with np.errstate(divide="ignore", invalid="ignore"):
        share = counts / trials[:, None]
    low, high = wilson(share, trials[:, None])
    return {name: share, f"{name}_low": low, f"{name}_high": high, f"{name}_exact": exact}


def _default_thresholds(outcomes: NDArray) -> NDArray:
    if len(outcomes) and int(outcomes[-1]) - int(outcomes[0]) < limits.DEFAULT_THRESHOLDS:
        return outcomes[0] + np.arange(outcomes[-1] - outcomes[0] + 1)
    return outcomes

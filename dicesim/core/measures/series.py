"""A series: a list of numbers a trial. Each step is estimated among the trials that had a value there."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise, zip_longest
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.measures.base import FORMAT_WITH_COLLECTIONS, Floats, GetArray, PutArray, Stored, Total
from dicesim.core.measures.entry_table import EntryTable, Key, held_to_precision, in_order
from dicesim.core.measures.exact_sums import ExactSums, sums_by_group
from dicesim.core.measures.labelled import check_label_limit
from dicesim.core.measures.real import checked_number
from dicesim.core.measures.returned import Returned, WrongKind, plain_number
from dicesim.core.measures.table import Cells, dimension
from dicesim.core.statistics import (
    IS_STEP,
    NO_LIMITS,
    SOLVER_ERROR,
    Limits,
    contradicts_mean,
    mean_half_width,
    mean_interval,
    share_surprise,
)
from dicesim.core.text import shortened
from dicesim.core.truncation import moments_with_doubt, weighted

_ONLY_KEY = ""
"""The key under which a lone series is stored."""
_LEAST_CHANCE = 1e-250
"""Below this, the chances of a step's values may have lost their digits."""
_SAFE_INT = 2**53


class Step(NamedTuple):
    trials: int = 0
    sums: ExactSums = ExactSums()

    def plus(self, other: "Step") -> "Step":
        return Step(self.trials + other.trials, self.sums.plus(other.sums))


def _check_size(lengths: Mapping[Key, int], measure: str) -> None:
    check_label_limit(lengths, measure)
    if len(lengths) * max(lengths.values(), default=0) > limits.NUMBERS_IN_SERIES:
        raise DicesimError(
            f"{measure} has {len(lengths):,} keys and up to {max(lengths.values()):,} steps, which is over "
            f"the limit of {limits.NUMBERS_IN_SERIES:,} numbers. Return fewer keys or shorter lists."
        )


def _laid_out(rows: Mapping[Key, Floats], keys: Sequence[Key], steps: int, fill: Sequence[float]) -> Floats:
    """Each of `rows` has a row for each step. The result has a layer for each column, by key and step."""
    found = np.tile(np.array(fill, float), (len(keys), steps, 1))
    for at, key in enumerate(keys):
        if key in rows:
            found[at, : len(rows[key])] = rows[key]
    return np.moveaxis(found, -1, 0)


@dataclass(frozen=True)
class SeriesSums(Total):
    valid: int
    steps: dict[Key, tuple[Step, ...]]

    stored_as = "series sums"

    def __add__(self, later: "SeriesSums") -> "SeriesSums":
        steps = {}
        for key in in_order(self.steps.keys() | later.steps.keys()):
            pairs = zip_longest(self.steps.get(key, ()), later.steps.get(key, ()), fillvalue=Step())
            steps[key] = tuple(ours.plus(theirs) for ours, theirs in pairs)
        return SeriesSums(self.valid + later.valid, steps)

    @property
    def lengths(self) -> dict[Key, int]:
        return {key: len(steps) for key, steps in self.steps.items()}

    @cached_property
    def _rows(self) -> dict[Key, Floats]:
        return {
            key: np.reshape([(n, *sums.moments(n), sums.total == sums.squares) for n, sums in steps], (-1, 4))
            for key, steps in self.steps.items()
        }

    def estimates(self, keys: Sequence[Key], steps: int) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """By key and step: the trials, the means, the standard deviations, and which are proportions."""
        sizes, means, spreads, is_proportion = _laid_out(self._rows, keys, steps, (0, np.nan, np.nan, 0))
        with np.errstate(divide="ignore", invalid="ignore"):
            return sizes.astype(np.int64), means, spreads * np.sqrt(sizes / (sizes - 1)), is_proportion > 0

    def check_limits(self, measure: str) -> None:
        _check_size(self.lengths, measure)

    def format_version(self) -> int:
        return FORMAT_WITH_COLLECTIONS

    def pack(self, put: PutArray) -> list[Any]:
        rows = [[key, [[n, *sums.to_json()] for n, sums in steps]] for key, steps in self.steps.items()]
        return [self.valid, rows]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        steps = {
            key: tuple(Step(n, ExactSums.from_json(sums)) for n, *sums in rows) for key, rows in fields[1]
        }
        return cls(fields[0], steps)


@dataclass(frozen=True, eq=False)
class SeriesMoments(Stored):
    steps: dict[Key, Floats]
    """A row for each step: the mean and the standard deviation, which are NaN where rare results could change
    them; the chance of a value there; and how far from the mean the furthest value lies."""
    left_out: float = 0.0

    stored_as = "series moments"

    @property
    def lengths(self) -> dict[Key, int]:
        return {key: len(steps) for key, steps in self.steps.items()}

    def of(self, keys: Sequence[Key], steps: int) -> Floats:
        return _laid_out(self.steps, keys, steps, (np.nan, np.nan, 0, np.nan))

    def format_version(self) -> int:
        return FORMAT_WITH_COLLECTIONS

    def pack(self, put: PutArray) -> list[Any]:
        return [[[key, put("floats", rows.ravel())] for key, rows in self.steps.items()], self.left_out]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        return cls({key: get("floats", at).reshape(-1, 4) for key, at in fields[0]}, fields[1])


def _extent(parts: Iterable[SeriesSums | SeriesMoments]) -> tuple[list[Key], int]:
    """Return every key that they have, and their greatest length."""
    lengths = [part.lengths for part in parts]
    return in_order(set().union(*lengths)), max((n for own in lengths for n in own.values()), default=0)


def _by_step(lists: Sequence[tuple]) -> tuple[NDArray, Floats, NDArray]:
    """Return every number that is not None, after its step from 0 and before the place of its list."""
    lengths = np.fromiter(map(len, lists), np.intp, len(lists))
    numbers = np.array(list(chain.from_iterable(lists)), float)  # None becomes NaN, which no game returns.
    owners = np.repeat(np.arange(len(lists)), lengths)
    steps = np.arange(len(numbers)) - (np.cumsum(lengths) - lengths)[owners]
    has_value = ~np.isnan(numbers)
    return steps[has_value], numbers[has_value], owners[has_value]


def _exact_step(chances: Mapping[float, float], left_out: float) -> tuple[float, float, float, float]:
    """Every case that was left out may reach this step, so a rarer step has more doubt."""
    whole = math.fsum(chances.values())
    if whole < _LEAST_CHANCE or left_out > SOLVER_ERROR * whole:
        return math.nan, math.nan, whole, math.nan
    every = weighted({number: chance / whole for number, chance in chances.items()}, float)
    mean, std_dev = moments_with_doubt(every, left_out / whole)
    return mean, std_dev, min(whole, 1.0), float(np.abs(every.values - mean).max())


@dataclass(frozen=True)
class Series(Returned):
    kind = "series"
    stored_classes = (SeriesSums, SeriesMoments)
    annotation = "list"
    dims: tuple[str, ...] = field(default=("step",), init=False, repr=False)

    def checked(self, value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list):
            raise WrongKind
        numbers = list(value)
        if len(numbers) > limits.STEPS:
            raise ValueError(
                f"a list of {self.name} has {len(numbers):,} numbers, which is over the limit of "
                f"{limits.STEPS:,}. Return fewer, such as every tenth."
            )
        return tuple(
            [float(n) if type(n) is int and -_SAFE_INT < n < _SAFE_INT else self._number(n) for n in numbers]
        )

    def _number(self, value: Any) -> float | None:
        try:
            return None if value is None else checked_number(value, self.name)
        except WrongKind:
            raise ValueError(
                f"a list of {self.name} may hold only numbers and None, unlike {str(value)[:80]!r}. "
                "For labels, return a set of them, or a Counter."
            ) from None

    def lists_in(self, value: Any) -> Iterable[tuple[Key, tuple]]:
        """Return one checked value's lists, each after its key."""
        return [(_ONLY_KEY, value)]

    def lists_by_key(self, values: Iterable[Any]) -> dict[Key, tuple[list[int], list[tuple]]]:
        """Return for each key the places of the values that have a list under it, and those lists."""
        found: defaultdict[Key, tuple[list[int], list[tuple]]] = defaultdict(lambda: ([], []))
        for at, value in enumerate(values):
            for key, numbers in () if value is None else self.lists_in(value):
                places, lists = found[key]
                places.append(at)
                lists.append(numbers)
        return {key: found[key] for key in in_order(found)}

    def count(self, values: NDArray, start: int) -> SeriesSums:
        every, steps = values.tolist(), {}
        by_key = self.lists_by_key(every)
        lengths = {key: max(map(len, lists)) for key, (_, lists) in by_key.items()}
        _check_size(lengths, self.name)
        for key, (_, lists) in by_key.items():
            places, numbers, _ = _by_step(lists)
            sizes = np.bincount(places, minlength=lengths[key]).tolist()
            steps[key] = tuple(map(Step, sizes, sums_by_group(numbers, places, lengths[key])))
        return SeriesSums(len(every) - every.count(None), steps)

    def exact(self, chances: Mapping[Any, float], left_out: float) -> SeriesMoments:
        weights, steps = list(chances.values()), {}
        for key, (places, lists) in self.lists_by_key(chances).items():
            by_step = [defaultdict[float, float](float) for _ in range(max(map(len, lists)))]
            for at, numbers in zip(places, lists, strict=True):
                for own, number in zip(by_step, numbers, strict=False):
                    if number is not None:
                        own[number] += weights[at]
            steps[key] = np.reshape([_exact_step(own, left_out) for own in by_step], (-1, 4))
        return SeriesMoments(steps, float(left_out))

    def valid(self, total: Any, trials: int) -> int:
        return total.valid

    def format_version(self) -> int:
        return FORMAT_WITH_COLLECTIONS

    @classmethod
    def few_trials_in(cls, data: Any) -> None:
        """Its dataset looks like any tally's, whose own kind judges it."""

    def has_mean_interval(self, total: SeriesSums, trials: int, span: Limits) -> bool:
        sizes, _, std_devs, _ = total.estimates(*_extent([total]))
        return bool(sizes.any() and (std_devs[held_to_precision(sizes)] > 0).all())

    def half_width(self, total: SeriesSums, trials: int, span: Limits = NO_LIMITS) -> float:
        every = total.estimates(*_extent([total]))
        sizes, means, std_devs, is_proportion = (part[held_to_precision(every[0])] for part in every)
        if sizes.max(initial=0) < 2:
            return math.inf
        return mean_half_width(means, *mean_interval(means, std_devs, sizes, is_proportion)[1:])

    def comparisons(self, answer: SeriesMoments) -> int:
        return 2 * sum(answer.lengths.values()) + 1

    def disagreement(
        self, total: SeriesSums, answer: SeriesMoments, trials: int, allowed_surprise: float
    ) -> str:
        keys, steps = _extent([total, answer])
        sizes, means, std_devs, _ = total.estimates(keys, steps)
        exact, spreads, chances, furthest = answer.of(keys, steps)
        shares = sizes / trials
        is_miscounted = share_surprise(shares, chances, trials, answer.left_out) > allowed_surprise
        is_off = contradicts_mean(means, std_devs, exact, spreads, sizes, allowed_surprise, furthest)
        for key, step in np.argwhere(is_miscounted | is_off).tolist():
            at, place = (key, step), " of ".join(filter(None, [f"step {step + 1}", str(keys[key])]))
            if is_miscounted[at]:
                return f"P(a value at {place}) is {shares[at]:.6g}, and should be {chances[at]:.6g}"
            return f"{place} averages {means[at]:.6g}, and should be {exact[at]:.6g}"
        return ""

    def labelled(self, value: Any) -> list[tuple[Any, ...]]:
        return list(enumerate(value or (), 1)) or [(None, None)]

    def plain(self, value: Any) -> Any:
        return list(map(plain_number, value))

    def told(self, value: Any) -> str:
        return str(shortened(self.plain(value)))

    @property
    def coordinate_names(self) -> set[str]:
        return set()


class SeriesTable(EntryTable):
    measure: Series

    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        name, nothing = self.measure.name, SeriesSums(0, {})
        self._totals: list[Any] = [record.totals.get(name, nothing) for record in cells.records]
        self._answers: list[Any] = [record.answers.get(name, SeriesMoments({})) for record in cells.records]
        self._keys, self._steps = _extent([*self._totals, *self._answers])
        key_dims = self._key_dims()
        self.step = self.free_name("step")
        self.coords[self.step] = dimension(self.step, np.arange(1, self._steps + 1))
        self.coords[self.step].attrs[IS_STEP] = "yes"
        dims = (*key_dims, self.step)
        self._shape = tuple(map(self.size, dims))
        self._declare_sizes(dims)
        self._declare_moments(f"mean {self.measure.long_name}", dims)

    def _key_dims(self) -> tuple[str, ...]:
        """Declare the dimensions that come before the steps."""
        self._keys = [_ONLY_KEY]
        return ()

    def _shaped(self, cell: int) -> list[NDArray]:
        return [part.reshape(self._shape) for part in self._totals[cell].estimates(self._keys, self._steps)]

    def entry_sizes(self, cells: Sequence[int]) -> NDArray:
        return np.array([self._shaped(cell)[0] for cell in cells], np.int64).reshape(len(cells), *self._shape)

    def _numbers_by_entry(self, values: list[Any]) -> Iterator[tuple[NDArray, NDArray]]:
        by_key = self.measure.lists_by_key(values)
        for key in self._keys:
            places, lists = by_key.get(key, ([], []))
            steps, numbers, owners = _by_step(lists)
            order = np.argsort(steps, kind="stable")
            numbers, owners = numbers[order], np.array(places, np.intp)[owners[order]]
            for start, stop in pairwise(np.searchsorted(steps[order], np.arange(self._steps + 1))):
                yield numbers[start:stop], owners[start:stop]

    def _seen(self, cell: int) -> tuple[NDArray, NDArray, NDArray]:
        _, means, std_devs, is_proportion = self._shaped(cell)
        return means, std_devs, is_proportion

    def _solved(self, cell: int) -> NDArray:
        return self._answers[cell].of(self._keys, self._steps)[:2].reshape(2, *self._shape)

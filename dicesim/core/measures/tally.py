"""A tally: a labelled vector of integers a trial, kept as sums and sums of squares."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import InputError
from dicesim.core.measures.base import (
    Floats,
    GetArray,
    Integers,
    Label,
    Measure,
    PutArray,
    Span,
    Stored,
    Total,
)
from dicesim.core.measures.table import (
    Arrays,
    Cells,
    Labels,
    MeasureTable,
    dimension,
    moment_variables,
    pinned,
)
from dicesim.core.statistics import (
    NO_LIMITS,
    FewTrials,
    Limits,
    contradicts_mean,
    dominating_trials_of_sums,
    mean_half_width,
    mean_interval,
    pooled_error,
)

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Sums(Total):
    """A tally's sums and sums of squares, as Python integers so that they cannot overflow."""

    sums: tuple[int, ...]
    squares: tuple[int, ...]

    stored_as = "sums"

    @classmethod
    def of(cls, tallies: Integers) -> Self:
        """Add up an array that has one row for each trial."""
        largest = max(int(tallies.max()), -int(tallies.min()))
        rows = tallies if largest**2 * len(tallies) < 2**63 else tallies.astype(object)
        return cls(tuple(rows.sum(axis=0).tolist()), tuple((rows * rows).sum(axis=0).tolist()))

    def moments(self, trials: int) -> tuple[list[float], list[float]]:
        """Each entry's mean and standard deviation. The subtraction is in integers, and so exact."""
        pairs = zip(self.sums, self.squares, strict=True)
        scale = trials * (trials - 1) or math.nan
        std_devs = [math.sqrt((trials * squares - total * total) / scale) for total, squares in pairs]
        return [total / trials for total in self.sums], std_devs

    def __add__(self, later: "Sums") -> "Sums":
        return Sums(
            tuple(a + b for a, b in zip(self.sums, later.sums, strict=True)),
            tuple(a + b for a, b in zip(self.squares, later.squares, strict=True)),
        )

    def pack(self, put: PutArray) -> list[Any]:
        return [self.sums, self.squares]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        sums, squares = fields
        return cls(tuple(sums), tuple(squares))


@dataclass(frozen=True, eq=False)
class Moments(Stored):
    """A tally's exact mean and standard deviation in one trial, before its divisor; NaN where unknown."""

    means: Floats
    std_devs: Floats

    stored_as = "moments"

    def pack(self, put: PutArray) -> list[Any]:
        return [put("floats", self.means), put("floats", self.std_devs)]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        means, std_devs = fields
        return cls(get("floats", means), get("floats", std_devs))


@dataclass(frozen=True)
class Coordinate:
    """Further labels along one of a tally's dimensions, such as the squares' names."""

    name: str
    dim: str
    values: tuple[tuple[Label, str], ...]
    """Pairs of the dimension's label and this coordinate's text."""


@dataclass(frozen=True)
class Tally(Measure):
    name: str
    long_name: str
    dims: tuple[str, ...]
    entries: tuple[tuple[Label, ...], ...]
    """For each place in the vector, its label on each dimension. Labels that a cell lacks are NaN."""
    units: str = ""
    divisor: int = 1
    """Published values are the tally over this: a share of rolls, say."""
    binary: bool = False
    coordinates: tuple[Coordinate, ...] = ()
    numerators: tuple[int, ...] = ()
    """If given, publish each of these over its entry's mean: a cost over an income is a payback time."""
    always_zero: tuple[int, ...] = ()
    """The places in the vector that the rules keep at 0, such as that of a square on which no move ends."""

    kind = "tally"
    stored_classes = (Sums, Moments)

    def count(self, values: NDArray, start: int) -> Sums:
        return Sums.of(values)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "long_name": self.long_name,
            "dims": self.dims,
            "entries": self.entries,
            "units": self.units,
            "divisor": self.divisor,
            "binary": self.binary,
            "coordinates": [{"name": c.name, "dim": c.dim, "values": c.values} for c in self.coordinates],
            "numerators": self.numerators,
        } | ({"always_zero": self.always_zero} if self.always_zero else {})

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            stored["name"],
            stored["long_name"],
            tuple(stored["dims"]),
            tuple(map(tuple, stored["entries"])),
            stored["units"],
            stored["divisor"],
            stored["binary"],
            tuple(
                Coordinate(c["name"], c["dim"], tuple(map(tuple, c["values"]))) for c in stored["coordinates"]
            ),
            tuple(stored["numerators"]),
            tuple(stored.get("always_zero", ())),
        )

    @classmethod
    def width(cls, versions: Collection[Self], spans: Collection[Span]) -> int:
        return len({entry for version in versions for entry in version.entries})

    @classmethod
    def few_trials_in(cls, data: "xr.Dataset") -> FewTrials | None:
        if "truncated" in data or "counts" in data:
            return None
        means = data["expected_value"]
        parts = (part.broadcast_like(means) for part in (means, pooled_error(data), data["trials"]))
        return dominating_trials_of_sums(*(part.transpose(*means.dims).values for part in parts))

    def limits(self, span: Limits = NO_LIMITS) -> Limits:
        return Limits(*(end / self.divisor for end in super().limits(span)))

    def limits_by_entry(self, shared: Limits) -> Limits:
        ends = np.outer(shared, np.ones(len(self.entries)))
        ends[:, list(self.always_zero)] = 0
        return Limits(*ends)

    def has_mean_interval(self, total: Sums, trials: int, span: Limits) -> bool:
        return not np.isnan(self._intervals(total, trials, span)).any()

    def half_width(self, total: Sums, trials: int, span: Limits = NO_LIMITS) -> float:
        return mean_half_width(*self._intervals(total, trials, span)) if trials > 1 else math.inf

    def _intervals(self, total: Sums, trials: int, span: Limits) -> tuple[NDArray, NDArray, NDArray]:
        """Each entry's mean, and the two ends of its interval."""
        means, std_devs = np.divide(total.moments(trials), self.divisor)
        bounds = self.limits_by_entry(self.limits(span))
        return means, *mean_interval(means, std_devs, trials, self.binary, bounds)[1:]

    def comparisons(self, answer: Moments) -> int:
        return len(answer.means)

    def disagreement(self, total: Sums, answer: Moments, trials: int, allowed_surprise: float) -> str:
        means, std_devs = map(np.array, total.moments(trials))
        wrong = contradicts_mean(means, std_devs, answer.means, answer.std_devs, trials, allowed_surprise)
        if not wrong.any():
            return ""
        entry = int(np.argmax(wrong))
        return f"entry {entry} averages {means[entry]:.6g} a trial, and should be {answer.means[entry]:.6g}"

    def labelled(self, value: list[int]) -> list[tuple[Label, ...]]:
        """List the entries as whole numbers, before any divisor."""
        if self.numerators:
            raise InputError(f"{self.name} comes from a mean over many trials, so one trial has none.")
        return [(*entry, number) for entry, number in zip(self.entries, value, strict=True)]

    @property
    def coordinate_names(self) -> set[str]:
        return {*self.dims, *(coordinate.name for coordinate in self.coordinates)}


class TallyTable(MeasureTable):
    """The mean of each entry, with errors taken across trials."""

    measure: Tally

    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        # Cells may count in different units, and the first cell's words would mislabel the others.
        self.measure = replace(
            self.measure,
            long_name=" or ".join(dict.fromkeys(version.long_name for version in cells.versions)),
            units=" or ".join(dict.fromkeys(version.units for version in cells.versions)),
        )
        labels = [self._labels_along(index) for index in range(len(self.measure.dims))]
        self._shape = tuple(map(len, labels))
        self._places = [_places(version, labels) for version in self.cells.versions]
        for dim, along in zip(self.measure.dims, labels, strict=True):
            self.coords[dim] = dimension(dim, along)
        for index, coordinate in enumerate(self.measure.coordinates):
            self.coords[coordinate.name] = self._further_labels(index)
        self._declare_moments(self.measure.long_name, self.measure.dims)
        if not self.measure.numerators:
            self._declare_batches()

    def _entries_of(self, cell: int) -> tuple[NDArray, float]:
        version = self.cells.version_of[cell]
        return self._places[version], 1 / self.cells.versions[version].divisor

    def few_trials(self, cells: Sequence[int]) -> FewTrials:
        """No model's tally is ever negative, so its sums show how many trials they come from."""
        (mean, error), trials = self.pooled_moments(cells), self.sample_sizes(cells)
        return dominating_trials_of_sums(mean, error, trials.reshape(-1, *[1] * len(self._shape)))

    def _labels_along(self, index: int) -> list[Label]:
        labels = list(
            dict.fromkeys(entry[index] for version in self.cells.versions for entry in version.entries)
        )
        return labels if isinstance(labels[0], str) else sorted(labels)

    def _further_labels(self, index: int) -> Labels:
        """Spans only those axes along which the labels really change."""
        name, dim = self.measure.coordinates[index].name, self.measure.coordinates[index].dim
        texts = [dict(version.coordinates[index].values) for version in self.cells.versions]
        rows = [tuple(text.get(label, "") for label in self.coords[dim].values.tolist()) for text in texts]
        distinct = list(dict.fromkeys(rows))
        grid = np.array([distinct.index(row) for row in rows])[self.cells.version_of]
        grid = grid.reshape([self.size(axis) for axis in self.axes])
        varies = [bool((grid != grid.take([0], axis)).any()) for axis in range(grid.ndim)]
        values = np.array(distinct, object)[grid[tuple(slice(None) if varying else 0 for varying in varies)]]
        axes = tuple(axis for axis, varying in zip(self.axes, varies, strict=True) if varying)
        return Labels((*axes, dim), values, {"long_name": name.replace("_", " ")})

    def _estimates(self, cells: Sequence[int], trials: NDArray, names: Sequence[str]) -> Arrays:
        mean, std_dev, exact_mean, exact_std_dev, numerators, least, greatest = np.full(
            (7, len(cells), int(np.prod(self._shape))), np.nan
        )
        for row, cell in enumerate(cells):
            record, version = self.cells.records[cell], self.cells.version_of[cell]
            tally, at = self.cells.versions[version], (row, self._places[version])
            numerators[at] = tally.numerators or np.nan
            least[at], greatest[at] = tally.limits_by_entry(self.limits(cell))
            if isinstance(sums := record.totals.get(tally.name), Sums):
                mean[at], std_dev[at] = np.divide(sums.moments(record.trials), tally.divisor)
            if isinstance(exact := record.answers.get(tally.name), Moments):
                exact_mean[at], exact_std_dev[at] = np.divide((exact.means, exact.std_devs), tally.divisor)
        # No tally is ever negative, so one whose exact mean is 0 is always 0.
        bounds = pinned(Limits(least, greatest), (exact_std_dev == 0) | (exact_mean == 0), exact_mean, mean)
        arrays = moment_variables(mean, std_dev, trials[:, None], self.measure.binary, bounds)
        arrays |= {"expected_value_exact": exact_mean, "std_dev_exact": exact_std_dev}
        if self.measure.numerators:
            arrays = _reciprocals(arrays, numerators)
        return {name: values.reshape(len(cells), *self._shape) for name, values in arrays.items()}


def _places(tally: Tally, labels: list[list[Label]]) -> NDArray:
    """Where each of a cell's entries falls in the flattened dataset."""
    positions = [{label: position for position, label in enumerate(along)} for along in labels]
    indices = [[lookup[entry[dim]] for entry in tally.entries] for dim, lookup in enumerate(positions)]
    return np.ravel_multi_index(indices, tuple(map(len, labels)))


def _reciprocals(arrays: Arrays, numerators: NDArray) -> Arrays:
    """A numerator over a mean. The interval's ends swap, and one trial has no such quotient to spread."""
    mean = arrays["expected_value"]
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "expected_value": numerators / mean,
            "expected_value_low": numerators / arrays["expected_value_high"],
            "expected_value_high": numerators / np.maximum(arrays["expected_value_low"], 0),
            "expected_value_se": numerators * arrays["expected_value_se"] / mean**2,
            "expected_value_exact": numerators / arrays["expected_value_exact"],
            "std_dev": np.full_like(mean, np.nan),
            "std_dev_exact": np.full_like(mean, np.nan),
        }

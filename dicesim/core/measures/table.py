"""One measure's dataset, before any of it is computed. Each kind of measure fills in its own estimates."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from dicesim.core import limits
from dicesim.core.measures.base import BY_LEARNER, Label, Measure
from dicesim.core.measures.batches import BATCHES, COUNT
from dicesim.core.measures.record import Record
from dicesim.core.statistics import (
    LEARNER_COUNTS,
    LEARNER_DEVIATION,
    LEARNERS,
    LOOKS,
    MOST_LOOKS,
    NO_LIMITS,
    PAIRED,
    PAIRING,
    POOLED_SE,
    RACE,
    SETTINGS,
    SOLVER_ERROR,
    STOPPED_EARLY,
    VALID_LEARNERS,
    WIDEST_RANGE,
    YES_OR_NO,
    FewTrials,
    LearnerSpread,
    Limits,
    are_all_0_or_1,
    estimate_names,
    learned_chance_interval,
    mean_interval,
    wilson,
)
from dicesim.core.text import free_name
from dicesim.core.truncation import Weighted

Arrays = dict[str, NDArray]
UNDER_EQUILIBRIUM = "under_equilibrium"
"""It names the variable that marks the cells which play an equilibrium, and an attribute of each exact
variable that another equilibrium could change. The attribute lists, as JSON, any labels that are spared."""
_CHANCES = ("probability", "at_least")


class Cells(NamedTuple):
    """A sweep as one measure sees it. Cells are in row-major order."""

    axes: Mapping[str, Sequence[Label]]
    records: Sequence[Record]
    """Records beyond the sweep's own only add their outcomes or labels to the coordinates."""
    versions: Sequence[Any]
    """The distinct versions of the measure."""
    version_of: Sequence[int]
    thresholds: Sequence[Any]
    """The values of N that the sweep asks for, if it does."""
    is_paired: bool = False
    race: "RaceMarks | None" = None
    is_main: bool = False
    """Whether this is the measure that a game's choosers play for."""
    spans: Sequence[Limits] = ()
    """What each cell's rules say that its results lie between. It may be empty if none of them says."""
    learners: int = 0
    """How many learners each cell's trials rotate among, or 0 if play is not learned."""
    settings: Mapping[str, Sequence[Label]] = {}
    """In a sample, `axes` only numbers the cells, and this has each cell's label for each setting."""
    sampled_axes: Mapping[str, Sequence[Label]] = {}
    """In a sample, these are all the labels that each setting could have."""


class RaceMarks(NamedTuple):
    is_out: Sequence[bool]
    question: str
    """The race's question as JSON. It is empty unless the race went by this measure."""


class Variable(NamedTuple):
    own_dims: tuple[str, ...]
    """The dimensions that follow the sweep's axes."""
    attrs: dict[str, str]
    dtype: type = np.float64


class Labels(NamedTuple):
    """A coordinate, as xarray takes one."""

    dims: tuple[str, ...]
    values: NDArray
    attrs: dict[str, str]


class KeptTrials(Protocol):
    def of(self, cell: int) -> tuple[NDArray, NDArray]:
        """Return the numbers of the cell's kept trials, and the measure's value in each."""

    def cautions(self) -> list[str]:
        """Say where fewer trials were kept than played, and how to get more."""

    def require_some(self) -> None:
        """Raise `InputError` if trials were played and none was kept."""


class MeasureTable(ABC):
    """Computes from the ledger whichever cells are asked for, so a huge dataset need never be whole."""

    headline = "expected_value"
    """The variable that is shown unless another is asked for."""
    keeps_results = False
    """Whether it knows how often each number came up, and not only their sums."""
    size_dims: tuple[str, ...] = ()
    """The measure's own dimensions, if its entries each have their own count of trials with a value."""
    step = ""
    """The dimension along which a series runs, if the measure is one."""
    kept = ""
    """The variable that counts the kept trials behind its quantiles, once it has offered any from those."""
    kept_trials: KeptTrials | None = None
    """Whoever has the folder sets this."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.measure: Measure = cells.versions[0]
        self.axes = tuple(cells.axes)
        self.coords = {name: dimension(name, labels) for name, labels in cells.axes.items()}
        self.settings = tuple(cells.settings)
        if self.settings:
            self.coords[self.axes[0]].attrs[SETTINGS] = json.dumps(self.settings, ensure_ascii=False)
        for name, labels in cells.settings.items():
            self.coords[name] = dimension(name, labels)._replace(dims=self.axes[:1])
        marks = ({PAIRED: "yes"} if cells.is_paired else {}) | (
            {LOOKS: str(MOST_LOOKS)} if cells.race else {}
        )
        if cells.is_paired and math.isfinite(widest_range := self._widest_range()):
            marks[WIDEST_RANGE] = str(widest_range)
        if cells.learners:
            marks[LEARNERS] = str(cells.learners)
        self.variables = {"trials": Variable((), {"long_name": "trials run"} | marks, np.int64)}
        self.stopped_early = self.free_name(STOPPED_EARLY) if cells.race else ""
        if cells.race:
            attrs = {"long_name": "ruled out by a race, and so perhaps unlucky", RACE: cells.race.question}
            self.variables[self.stopped_early] = Variable((), attrs, np.bool_)
        self._equilibria = [record.choices for record in cells.records if record.choices.is_equilibrium]
        self.under_equilibrium = self.free_name(UNDER_EQUILIBRIUM) if self._equilibria else ""
        if self.under_equilibrium:
            attrs = {"long_name": "played by an equilibrium, of which there may be others"}
            self.variables[self.under_equilibrium] = Variable((), attrs, np.bool_)
        self.valid = self.free_name("valid") if self.measure.optional else ""
        if self.valid:
            self.variables[self.valid] = Variable((), {"long_name": "trials that had a value"}, np.int64)
        self.learner = self.free_name("learner") if cells.learners > 1 else ""
        """The dimension of the learners, if there are several."""
        if self.learner:
            self.coords[self.learner] = dimension(self.learner, np.arange(cells.learners))
            attrs = {"long_name": "learners that had a trial with a value"}
            self.variables[VALID_LEARNERS] = Variable((), attrs, np.int64)
        self.condition = ""
        """These words follow the name of each estimate that is among only some of the trials."""
        if self.measure.given:
            self.condition = f" given {self.measure.given}"
        elif self.measure.optional:
            self.condition = " when it has a value"
        self.batch = ""
        """The dimension of a paired mean's batches, if it keeps any."""
        self.unpublished: set[str] = set()
        self.hidden: set[str] = set()
        """Those of the unpublished variables that only dicesim's own code may ask for."""

    def free_name(self, name: str) -> str:
        """Where ours would clash with an axis, the user's keeps it."""
        return free_name(name, self.axes + self.settings)

    def limits(self, cell: int) -> Limits:
        """What the cell's rules say that its results lie between."""
        version = self.cells.versions[self.cells.version_of[cell]]
        return version.limits(self.cells.spans[cell] if self.cells.spans else NO_LIMITS)

    def _widest_range(self) -> float:
        least, greatest = np.array(list(map(self.limits, range(len(self.cells.version_of)))), float).T
        return float(greatest.max() - least.min())

    def offer(self, name: str) -> None:  # noqa: B027
        """Declares a variable that is worked out only when it is asked for, if it has one of that name."""

    @property
    def mean_dims(self) -> tuple[str, ...]:
        return self.variables["expected_value"].own_dims

    def sample_sizes(self, cells: Sequence[int]) -> NDArray:
        """The trials that had a value."""
        records, measure = map(self.cells.records.__getitem__, cells), self.measure
        if not self.valid:
            return np.array([record.trials for record in records], np.int64)
        totals = ((record.totals.get(measure.name), record.trials) for record in records)
        return np.array([measure.valid(total, trials) if total else 0 for total, trials in totals], np.int64)

    def entry_sizes(self, cells: Sequence[int]) -> NDArray:
        """The trials behind each estimate, with a row for each cell and then the `size_dims`."""
        return self.sample_sizes(cells)

    def cautions(self, shown: Collection[str]) -> list[str]:
        """Return what a reader of these variables must be told because of the measure's kind."""
        return []

    def compute(self, cells: Sequence[int], names: Sequence[str]) -> Arrays:
        """The named variables, with one row for each cell."""
        trials = np.array([self.cells.records[cell].trials for cell in cells], np.int64)
        valid = self.entry_sizes(cells) if self.valid else trials
        arrays = {self.valid: valid, "trials": trials}
        if race := self.cells.race:
            arrays[self.stopped_early] = np.array([race.is_out[cell] for cell in cells], bool)
        if self.under_equilibrium:
            marks = [self.cells.records[cell].choices.is_equilibrium for cell in cells]
            arrays[self.under_equilibrium] = np.array(marks, bool)
        if self.batch and set(PAIRING) & set(names):
            arrays |= self._batches(cells)
        if VALID_LEARNERS in names:
            arrays[VALID_LEARNERS] = (self._learners_trials(cells) > 0).sum(axis=-1)
        if LEARNER_COUNTS in names:
            arrays[LEARNER_COUNTS] = self._of_each_learner(cells, "counts")
        if others := [name for name in names if name not in arrays]:
            estimates = self._learned_estimates if self.learner else self._estimates
            arrays |= estimates(cells, valid, others)
        return {name: arrays[name] for name in names}

    def pooled_moments(self, cells: Sequence[int]) -> tuple[NDArray, NDArray]:
        """The means, and the standard errors that the trials alone give them."""
        error = POOLED_SE if self.learner else "expected_value_se"
        arrays = self.compute(cells, ["expected_value", error])
        return arrays["expected_value"], arrays[error]

    def _learned_estimates(self, cells: Sequence[int], trials: NDArray, names: Sequence[str]) -> Arrays:
        """Do as `_estimates`, with every interval widened to Student's t over the learners' estimates."""
        stems = {name.rpartition("_")[0] for name in names if name.endswith(("_low", "_high", "_se"))}
        if LEARNER_DEVIATION in names:
            stems.add("expected_value")
        stems = {stem for stem in stems if f"{stem}_low" in self.variables}
        needed = [name for stem in stems for name in estimate_names(stem)]
        if POOLED_SE in names or "expected_value" in stems:
            needed.append("expected_value_se")
        own = [name for name in names if name not in (POOLED_SE, LEARNER_DEVIATION)]
        arrays = self._estimates(cells, trials, [*own, *needed])
        if "expected_value_se" in needed:
            arrays[POOLED_SE] = arrays["expected_value_se"]
        for stem in stems:
            value = arrays[stem]
            sizes = self._learners_trials(cells)
            if not self.size_dims:
                sizes = sizes.reshape(len(cells), *[1] * (value.ndim - 1), -1)
            spread = LearnerSpread.of(value, self._of_each_learner(cells, stem), sizes)
            is_chance: Any = stem in _CHANCES
            if stem == "expected_value":
                is_chance = are_all_0_or_1(value, arrays[POOLED_SE], sizes.sum(axis=-1))
                arrays[LEARNER_DEVIATION] = spread.deviation
            bounds = Limits(*(np.where(is_chance, end, np.nan) for end in YES_OR_NO))
            arrays |= spread.widened(arrays, stem, bounds)
        return arrays

    def chance_of(
        self, count: "Callable[[MeasureTable], tuple[NDArray, NDArray]]"
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Estimate chances, with their 95% intervals. `count` gives a table's hits, and its trials."""
        hits, trials = np.broadcast_arrays(*count(self))
        with np.errstate(divide="ignore", invalid="ignore"):
            chance = hits / trials
        low, high = wilson(chance, trials)
        if self.learner:
            each = np.stack([np.broadcast_arrays(*count(table)) for table in self._learners_tables], axis=-1)
            low, high = learned_chance_interval(chance, low, high, *each)
        return chance, low, high

    @cached_property
    def _learners_tables(self) -> list["MeasureTable"]:
        """A table of each learner's trials alone, with the same coordinates as this one."""
        cells, tables = self.cells, []
        for learner in range(cells.learners):
            own = [_learners_record(record, learner) for record in cells.records[: len(cells.version_of)]]
            alone = cells._replace(records=[*own, *cells.records], learners=0, is_paired=False)
            tables.append(type(self)(alone))
        return tables

    def _learners_trials(self, cells: Sequence[int]) -> NDArray:
        return np.stack([table.entry_sizes(cells) for table in self._learners_tables], axis=-1)

    def _of_each_learner(self, cells: Sequence[int], name: str) -> NDArray:
        for table in self._learners_tables:
            table.offer(name)
        return np.stack([table.compute(cells, [name])[name] for table in self._learners_tables], axis=-1)

    @property
    def is_yes_or_no(self) -> bool:
        """Whether every cell's mean is a chance."""
        return all(version.binary for version in self.cells.versions)

    def depends_on_equilibrium(self, variable: str) -> bool:
        return UNDER_EQUILIBRIUM in self.variables[variable].attrs

    def _equilibrium_attrs(self, variable: str, own_dims: tuple[str, ...]) -> dict[str, str]:
        if not self._equilibria or not variable.endswith("_exact"):
            return {}
        spared: set[str] = set()
        # A mean among only some of the trials is not what the choosers play for.
        if self.cells.is_main and not self.measure.optional:
            is_mean = variable == "expected_value_exact"
            if (is_mean and not own_dims) or all(version.binary for version in self.cells.versions):
                return {}
            if is_mean or variable == "probability_exact":
                spared = set.intersection(*(set(mark.sure_labels) for mark in self._equilibria))
                if spared and spared >= set(map(str, self.coords[own_dims[0]].values.tolist())):
                    return {}
        return {UNDER_EQUILIBRIUM: json.dumps(sorted(spared))}

    def dims(self, variable: str) -> tuple[str, ...]:
        return self.axes + self.variables[variable].own_dims

    def size(self, dim: str) -> int:
        return len(self.coords[dim].values)

    def numbers_in(self, variable: str) -> int:
        return math.prod(map(self.size, self.dims(variable)))

    @cached_property
    def published(self) -> list[str]:
        """The variables that its dataset holds: all but those that would pass the limit."""
        names = [name for name in self.variables if name not in self.unpublished]
        return [name for name in names if self.numbers_in(name) <= limits.NUMBERS_IN_A_VARIABLE]

    @property
    def published_coords(self) -> dict[str, Labels]:
        dims = {dim for name in self.published for dim in self.dims(name)}
        return {name: labels for name, labels in self.coords.items() if dims.issuperset(labels.dims)}

    def working_width(self, names: Iterable[str]) -> int:
        """The most numbers that a cell takes in one array while these variables are computed."""
        names = set(names)
        if not any(self.variables[name].own_dims for name in names):
            return 1
        return max(
            1,
            *(
                math.prod(map(self.size, each.own_dims))
                for name, each in self.variables.items()
                if name in names or name not in PAIRING
            ),
        )

    @abstractmethod
    def few_trials(self, cells: Sequence[int]) -> FewTrials:
        """The trials that dominate each simulated mean, shaped as `expected_value` is by `compute`."""

    def results_of(self, cell: int) -> tuple[Weighted, Weighted]:
        """Return the results seen, with their counts, and those solved, with their chances, in rising order.

        Both are empty unless the table `keeps_results`.
        """
        return Weighted(np.empty(0), np.empty(0)), Weighted(np.empty(0), np.empty(0))

    def withheld(self, cells: Sequence[int]) -> NDArray:
        """Two rows, which mark the solved cells whose mean, and whose spread, rare results could change."""
        return np.zeros((2, len(cells)), bool)

    def rounded(self, cells: Sequence[int]) -> NDArray:
        """Marks the cells in which an outcome stands for results that were rounded down to it."""
        return np.zeros(len(cells), bool)

    @abstractmethod
    def _estimates(self, cells: Sequence[int], trials: NDArray, names: Sequence[str]) -> Arrays:
        """Compute at least the named variables."""

    def _declare_sizes(self, dims: tuple[str, ...]) -> None:
        """Give each entry along these dimensions its own count of the trials that had a value."""
        self.size_dims, self.valid = dims, self.free_name("valid")
        self.variables[self.valid] = Variable(dims, {"long_name": "trials that had a value"}, np.int64)
        if self.learner:
            self.variables[VALID_LEARNERS] = self.variables[VALID_LEARNERS]._replace(own_dims=dims)

    def _declare_counts(self) -> None:
        self.variables["counts"] = Variable(("outcome",), {"long_name": "trials with this outcome"}, np.int64)
        if self.learner:
            attrs = {"long_name": "one learner's trials with this outcome"}
            self.variables[LEARNER_COUNTS] = Variable(("outcome", self.learner), attrs, np.int64)

    def _declare_batches(self) -> None:
        if self.cells.is_paired:
            self.batch = self.free_name("batch")
            self.coords[self.batch] = dimension(self.batch, np.arange(COUNT))
            texts = ("mean of one batch of trials", "one batch's part of the mean's error")
            for name, text in zip(PAIRING, texts, strict=True):
                self._declare(name, text, (*self.mean_dims, self.batch))
            if self.learner:
                text = "one learner's part of the mean's error"
                self._declare(LEARNER_DEVIATION, text, (*self.mean_dims, self.learner))

    def _batches(self, cells: Sequence[int]) -> Arrays:
        shape = [self.size(dim) for dim in self.mean_dims]
        both = np.full((2, len(cells), math.prod(shape), COUNT), np.nan)
        for row, cell in enumerate(cells):
            batches: Any = self.cells.records[cell].totals.get(BATCHES)
            if batches and (means := batches.means(self.measure.name)):
                places, scale = self._entries_of(cell)
                both[:, row, places] = np.multiply(means, scale)
        return dict(zip(PAIRING, both.reshape(2, len(cells), *shape, COUNT), strict=True))

    def _entries_of(self, cell: int) -> tuple[Any, float]:
        """Where a cell's entries fall among the flattened means, and what they are multiplied by."""
        return slice(None), 1.0

    def _declare_estimate(self, name: str, long_name: str, dims: tuple[str, ...], units: str = "") -> None:
        endings = ("", ", lower end of the 95% interval", ", upper end of the 95% interval", ", exact")
        for variable, ending in zip(estimate_names(name), endings, strict=True):
            self._declare(variable, long_name + self.condition + ending, dims, units)

    def _declare_moments(self, mean_name: str, dims: tuple[str, ...]) -> None:
        units, spread = self.measure.units, f"standard deviation of {self.measure.long_name}{self.condition}"
        self._declare_estimate("expected_value", mean_name, dims, units)
        self._declare("expected_value_se", f"{mean_name}{self.condition}, standard error", dims, units)
        if self.learner:
            text = f"{mean_name}{self.condition}, standard error from the trials alone"
            self._declare(POOLED_SE, text, dims, units)
        self._declare("std_dev", spread, dims, units)
        self._declare("std_dev_exact", f"{spread}, exact", dims, units)

    def _declare(self, name: str, long_name: str, dims: tuple[str, ...], units: str = "") -> None:
        attrs = {"long_name": long_name} | ({"units": units} if units else {})
        self.variables[name] = Variable(dims, attrs | self._equilibrium_attrs(name, dims))


def _learners_record(record: Record, learner: int) -> Record:
    by_learner: Any = record.totals.get(BY_LEARNER)
    if not by_learner:
        return Record()
    return Record(len(range(learner, record.trials, len(by_learner.parts))), by_learner.parts[learner])


def dimension(name: str, labels: Sequence[Label] | NDArray, long_name: str = "") -> Labels:
    """Text is held as objects, because fixed-width strings are not stable in Zarr 3."""
    is_text = len(labels) > 0 and isinstance(labels[0], str)
    return Labels((name,), np.array(labels, object if is_text else None), {"long_name": long_name or name})


def pinned(bounds: Limits, is_constant: NDArray, exact_mean: NDArray, mean: NDArray) -> Limits:
    """Narrow the limits to the simulated mean, where the solver has shown that no other result can happen."""
    is_constant = is_constant & np.isclose(mean, exact_mean, SOLVER_ERROR, 0)
    return Limits(*(np.where(is_constant, mean, end) for end in bounds))


def moment_variables(
    mean: NDArray, std_dev: NDArray, trials: NDArray, binary: NDArray | bool, bounds: Limits
) -> Arrays:
    """`binary` marks the means that are proportions."""
    error, low, high = mean_interval(mean, std_dev, trials, binary, bounds)
    return {
        "expected_value": mean,
        "expected_value_low": low,
        "expected_value_high": high,
        "expected_value_se": error,
        "std_dev": std_dev,
    }

"""What the datasets of a game's dicts, sets and lists share: keys, and a sample size for each entry."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.labelled import checked_label
from dicesim.core.measures.table import (
    Arrays,
    Cells,
    MeasureTable,
    Variable,
    dimension,
    moment_variables,
    pinned,
)
from dicesim.core.statistics import (
    KEPT,
    FewTrials,
    dominating_trials_of_sums,
    learned_quantile,
    quantile_share,
    quantile_variables,
)
from dicesim.core.text import free_name

Key = str | int
_SHARE_HELD_TO_PRECISION = 0.1


def in_order(keys: Iterable[Key]) -> list[Key]:
    return sorted(keys, key=lambda key: (isinstance(key, str), key))


def checked_key(key: Any, measure: str) -> Key:
    is_int = isinstance(key, int | np.integer) and abs(int(key)) < 2**63
    return int(key) if is_int else checked_label(key, measure)


def held_to_precision(sizes: NDArray) -> NDArray:
    """Mark the entries that `precision` applies to. More trials only ever find new, thinly seen ones."""
    return (sizes > 0) & (sizes >= _SHARE_HELD_TO_PRECISION * sizes.max(initial=0))


class EntryTable(MeasureTable):
    """A mean for each entry. A cell's arrays are shaped as the measure's own dimensions are."""

    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        self._quantiles: dict[str, float] = {}
        self._last_quantiles: dict[int, Arrays] = {}

    @abstractmethod
    def _numbers_by_entry(self, values: list[Any]) -> Iterator[tuple[NDArray, NDArray]]:
        """Yield each entry's numbers in these checked values, with the places of the values that had them."""

    @abstractmethod
    def _seen(self, cell: int) -> tuple[NDArray, NDArray, NDArray]:
        """Return the trials' means and standard deviations, and which of the means are proportions."""

    @abstractmethod
    def _solved(self, cell: int) -> NDArray:
        """Return the exact means and then the exact standard deviations, which are NaN where unknown."""

    def _declare_keys(self, keys: Sequence[Key]) -> str:
        """Return the name of the dimension. Among texts, whole numbers become texts too."""
        dim, texts = self.free_name("key"), [key for key in keys if isinstance(key, str)]
        labels = [key if isinstance(key, str) or not texts else free_name(str(key), texts) for key in keys]
        self.coords[dim] = dimension(dim, labels, self.measure.long_name)
        return dim

    def offer(self, name: str) -> None:
        """The totals are only sums, so a quantile comes from the kept trials."""
        if (share := quantile_share(name)) is None or name in self.variables:
            return
        before, measure = set(self.variables), self.measure
        self._declare_estimate(name, f"{name} of {measure.long_name}", self.mean_dims, measure.units)
        self._declare(f"{name}_se", f"{name}, standard error", self.mean_dims)
        self.kept = self.free_name(KEPT)
        attrs = {"long_name": "kept trials that had a value"}
        self.variables[self.kept] = Variable(self.mean_dims, attrs, np.int64)
        self.unpublished |= self.variables.keys() - before
        self._quantiles[name], self._last_quantiles = share, {}

    def cautions(self, shown: Collection[str]) -> list[str]:
        return self.kept_trials.cautions() if self.kept_trials and self.unpublished & set(shown) else []

    def compute(self, cells: Sequence[int], names: Sequence[str]) -> Arrays:
        from_kept = [name for name in names if name in self.unpublished]
        arrays = super().compute(cells, [name for name in names if name not in from_kept])
        if from_kept:
            known = self._last_quantiles  # A command asks for the same cells several times.
            self._last_quantiles = {cell: known.get(cell) or self._quantiles_of(cell) for cell in cells}
            shape = [len(cells), *map(self.size, self.mean_dims)]
            for name in from_kept:
                arrays[name] = np.reshape([self._last_quantiles[cell][name] for cell in cells], shape)
        return {name: arrays[name] for name in names}

    def _quantiles_of(self, cell: int) -> Arrays:
        assert self.kept_trials
        trials, values = self.kept_trials.of(cell)
        learners, by_learner = max(1, self.cells.learners), []
        for numbers, places in self._numbers_by_entry(values.tolist()):
            outcomes, ranks = np.unique(numbers, return_inverse=True)
            counts = np.bincount(ranks * learners + trials[places] % learners, None, len(outcomes) * learners)
            by_learner.append((outcomes, counts.reshape(-1, learners)))
        seen = [(outcomes, counts.sum(axis=1)) for outcomes, counts in by_learner]
        arrays = {self.kept: np.array([counts.sum() for _, counts in seen], np.int64)}
        for name, share in self._quantiles.items():
            found = quantile_variables(name, seen, [], np.empty(0), share)
            arrays |= learned_quantile(name, found, by_learner, share) if self.learner else found
        return arrays

    def few_trials(self, cells: Sequence[int]) -> FewTrials:
        """A mean near 0 from numbers of both signs says nothing of how many trials it rests on."""
        mean, error = self.pooled_moments(cells)
        few = dominating_trials_of_sums(mean, error, self._by_entry(self.entry_sizes(cells)))
        return few.only(few.is_chance)

    def _by_entry(self, sizes: NDArray) -> NDArray:
        return sizes if self.size_dims else sizes.reshape(-1, *[1] * len(self.mean_dims))

    def _estimates(self, cells: Sequence[int], trials: NDArray, names: Sequence[str]) -> Arrays:
        mean, std_dev, is_proportion = map(np.array, zip(*map(self._seen, cells), strict=True))
        exact = np.array(list(map(self._solved, cells)))
        bounds = pinned(self.measure.limits(), exact[:, 1] == 0, exact[:, 0], mean)
        arrays = moment_variables(mean, std_dev, self._by_entry(trials), is_proportion, bounds)
        return arrays | {"expected_value_exact": exact[:, 0], "std_dev_exact": exact[:, 1]}

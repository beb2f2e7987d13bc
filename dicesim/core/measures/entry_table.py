"""What the datasets of a game's dicts, sets and lists share: keys, and a sample size for each entry."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.labelled import checked_label
from dicesim.core.measures.table import Arrays, MeasureTable, dimension, moment_variables, pinned
from dicesim.core.statistics import FewTrials, dominating_trials_of_sums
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

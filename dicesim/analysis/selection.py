"""Part of a measure's dataset. Only the cells and variables that are asked for are computed."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError
from dicesim.core.measures.table import Arrays, Labels, MeasureTable
from dicesim.core.presentation import Where
from dicesim.core.text import listed, one_line

if TYPE_CHECKING:
    import xarray as xr

_NUMBERS_AT_ONCE = 1 << 19
_MOST_NAMED = 4


def no_sampled_cell(where: Where) -> InputError:
    parts = [f"{name}={listed(list(map(key_text, its)), 'or', _MOST_NAMED)}" for name, its in where.items()]
    return InputError(one_line(f"No cell of the sample has {listed(parts)}. Ask for fewer settings at once."))


class Selection:
    def __init__(
        self,
        table: MeasureTable,
        variables: Iterable[str],
        where: Where | None = None,
        positions: Mapping[str, NDArray] | None = None,
    ) -> None:
        """`where` selects by label or setting, and `positions` by place along every dimension."""
        self.table = table
        self.variables = list(dict.fromkeys(variables))
        self.dims = tuple(dict.fromkeys(dim for name in self.variables for dim in table.dims(name)))
        self._positions = positions or {dim: self._positions_of(dim, where or {}) for dim in self.dims}
        self.coords = {
            name: Labels(labels.dims, self.taken(labels.values, labels.dims), labels.attrs)
            for name, labels in table.coords.items()
            if set(labels.dims) <= set(self.dims)
        }
        shape = [table.size(axis) for axis in table.axes]
        every_cell = np.arange(math.prod(shape)).reshape(shape)
        self.cells = self.taken(every_cell, table.axes)
        """The number of each selected cell, along the sweep's axes."""

    def slabs(self) -> Iterator[Arrays]:
        """Yield some cells at a time, in row-major order, which bounds the memory used."""
        own_dims = {name: self.table.variables[name].own_dims for name in self.variables}
        cells = self.cells.ravel().tolist()
        step = max(1, _NUMBERS_AT_ONCE // self.table.working_width(self.variables))
        for start in range(0, len(cells), step):
            arrays = self.table.compute(cells[start : start + step], self.variables)
            yield {name: self.taken(values, own_dims[name]) for name, values in arrays.items()}

    def arrays(self) -> Arrays:
        declared = {name: self.table.variables[name] for name in self.variables}
        shapes = {name: [len(self._positions[dim]) for dim in v.own_dims] for name, v in declared.items()}
        arrays: Arrays = {
            name: np.empty([self.cells.size, *shapes[name]], v.dtype) for name, v in declared.items()
        }
        start = 0
        for slab in self.slabs():
            for name, values in slab.items():
                arrays[name][start : start + len(values)] = values
            start += len(values)
        return {name: values.reshape([*self.cells.shape, *shapes[name]]) for name, values in arrays.items()}

    def dataset(self) -> "xr.Dataset":
        import xarray as xr

        variables = {
            name: (self.table.dims(name), values, self.table.variables[name].attrs)
            for name, values in self.arrays().items()
        }
        return xr.Dataset(variables, {name: tuple(labels) for name, labels in self.coords.items()})

    def _positions_of(self, dim: str, where: Where) -> NDArray:
        positions, table = self._positions_of_labels(dim, where), self.table
        if dim not in table.axes[:1] or not (settings := [name for name in table.settings if name in where]):
            return positions
        for name in settings:
            wanted, labels = set(where[name]), table.coords[name].values[positions].tolist()
            positions = positions[np.array([label in wanted for label in labels], bool)]
        if not len(positions):
            raise no_sampled_cell({name: where[name] for name in (dim, *settings) if name in where})
        return positions

    def _positions_of_labels(self, dim: str, where: Where) -> NDArray:
        if dim not in where:
            return np.arange(self.table.size(dim))
        if dim not in self.table.axes and (labels := self.table.coords[dim].values).dtype.kind == "i":
            return np.searchsorted(labels, np.array(where[dim], np.int64))  # There may be millions.
        position_of = {label: at for at, label in enumerate(self.table.coords[dim].values.tolist())}
        return np.array([position_of[label] for label in where[dim]], int)

    def taken(self, values: NDArray, dims: Sequence[str]) -> NDArray:
        """`dims` are the last dimensions of `values`."""
        for axis, dim in enumerate(dims, -len(dims)):
            values = values.take(self._positions[dim], axis)
        return values

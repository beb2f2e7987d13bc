"""Sees any sweep as character × strategy × target, whatever its axes are called."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from dicesim.core.documents.document import key_text
from dicesim.core.measures.base import Label
from dicesim.core.presentation import SweepView
from dicesim.core.statistics import PAIRING
from dicesim.core.text import listed
from dicesim.core.wording import Place, option_name, setting

CHARACTER, STRATEGY, TARGET = DIMS = ("character", "strategy", "target")
_NOTES_OF_A_DIE = {"character", "spaces", "coins", "tier"}
_MOST_NAMED = 4
_MOST_SETTINGS = 3


def axis_roles(view: SweepView) -> dict[str, str]:
    """Return the one dimension that each axis changes.

    It is empty for any other axis, such as one of allies.
    """
    cells = _cells(view)
    return {axis: _role(cells, at, axis) for at, axis in enumerate(view.axes)}


def grids(view: SweepView) -> list["Grid"]:
    """Return a grid for each setting of the other axes.

    Where those are many, the general report compares them.
    """
    roles = axis_roles(view)
    others = {axis: labels for axis, labels in view.axes.items() if not roles[axis]}
    if math.prod(map(len, others.values())) > _MOST_SETTINGS:
        return []
    return [Grid(view, roles, dict(zip(others, held, strict=True))) for held in product(*others.values())]


class Grid:
    def __init__(self, view: SweepView, roles: dict[str, str], held: dict[str, Label]) -> None:
        self.view, self._held = view, held
        axes = {dim: [axis for axis in roles if roles[axis] == dim] for dim in DIMS}
        self._order = [*held, *(axis for dim in DIMS for axis in axes[dim])]
        cells = _cells(view).transpose([list(view.axes).index(axis) for axis in self._order])
        for axis, label in held.items():
            cells = cells[view.axes[axis].index(label), ...]
        self.cells = cells.reshape([math.prod(len(view.axes[axis]) for axis in axes[dim]) for dim in DIMS])
        self.notes = self.cells[0, 0, 0].notes
        self.strategies = [cell.notes["strategy"] for cell in self.cells[0, :, 0]]
        self.targets = [cell.notes["target"] for cell in self.cells[0, 0, :]]
        self.labels = {dim: self._labels(dim, axes[dim]) for dim in DIMS}

    def select(self, measure: str, *show: str) -> xr.Dataset:
        where = {axis: [label] for axis, label in self._held.items()}
        data = self.view.select(measure, *show, where=where)
        data = data.drop_vars(PAIRING, errors="ignore").transpose(*self._order, ...)
        variables = {
            name: (DIMS, part.values.reshape(self.cells.shape), part.attrs)
            for name, part in data.data_vars.items()
        }
        return xr.Dataset(variables, self.labels)

    @property
    def conditions(self) -> str:
        """Return a parenthesis that says which cells are meant, where that needs saying."""
        varied = [axis for axis in self._held if len(self.view.axes[axis]) > 1]
        details = [setting(axis, key_text(self._held[axis])) for axis in varied]
        if self.notes["allies"]:
            details.append(f"allied with {listed(self.notes['allies'])}")
        return f" ({'; '.join(details)})" if details else ""

    def _labels(self, dim: str, axes: list[str]) -> list:
        """Return the user's own labels, except that a target with no name goes by its distance."""
        if dim == TARGET and not (axes and isinstance(self.view.axes[axes[0]][0], str)):
            return self.targets
        names = [[option_name(axis, label) for label in self.view.axes[axis]] for axis in axes]
        return [", ".join(parts) for parts in product(*names)] if axes else [self.notes[dim]]


def _cells(view: SweepView) -> NDArray:
    return np.array(view.cells(), object).reshape([len(labels) for labels in view.axes.values()])


def _role(cells: NDArray, axis: int, name: str) -> str:
    pairs = ((cell.notes, first.notes) for cell, first in np.broadcast(cells, cells.take([0], axis)))
    changed = {note for notes, first in pairs for note in notes if notes[note] != first[note]}
    if not changed and (name in DIMS or cells.shape[axis] == 1):
        return name if name in DIMS else ""
    if changed <= _NOTES_OF_A_DIE:
        return CHARACTER
    return changed.pop() if changed in ({STRATEGY}, {TARGET}) else ""


def place_text(place: Place, names: Sequence[str]) -> str:
    """Say who shares a place, and why."""
    who = listed([names[position] for position in place.positions], most=_MOST_NAMED)
    return f"{who} ({place.tie})" if place.tie else who

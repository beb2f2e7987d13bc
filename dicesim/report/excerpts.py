"""What to show of more values than fit. The highest and the lowest are always among them."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dicesim.core.presentation import TITLES
from dicesim.core.samples import is_sample
from dicesim.core.statistics import ABSENT_IS_ZERO
from dicesim.core.text import listed

if TYPE_CHECKING:
    import xarray as xr

T = TypeVar("T")
FEW_PANELS = 6
_MOST_PANELS = 21


class Excerpt(NamedTuple):
    positions: dict[str, NDArray]
    """What is kept of each dimension that lies within a panel."""
    panels: list[dict[str, int]]
    """Each panel's position along the other dimensions."""
    left_out: list[str]


def excerpt_of(values: "xr.DataArray", most: Mapping[str, int], most_panels: int | None = None) -> Excerpt:
    """`most` caps the dimensions within a panel. Each point of the others is a panel."""
    others = [str(dim) for dim in values.dims if dim not in most]
    shape = [values.sizes[dim] for dim in others]
    varying = [dim for dim in others if values.sizes[dim] > 1]
    scale = values[varying[0]].values if len(varying) == 1 and is_scale(values, varying[0]) else None
    # One list of names may fill a page.
    room = _MOST_PANELS if len(varying) == 1 and scale is None else FEW_PANELS
    if any(is_sample(values.coords, dim) for dim in varying):  # Its cells' names are long.
        room = FEW_PANELS
    grid = values.transpose(*others, *most).values.reshape(math.prod(shape), *map(values.sizes.get, most))
    what = _plural(values, varying[0]) if len(varying) == 1 else f"settings of {listed(varying)}"
    cuts = [("panels" if TITLES in varying else what, most_panels or room, scale)]
    cuts += [
        (_plural(values, dim), cap, values[dim].values if is_scale(values, dim) else None)
        for dim, cap in most.items()
    ]
    kept, left_out = [], []
    # Each cut looks only at what the earlier ones kept, so the highest and the lowest value outlast them all.
    for axis, (what, cap, numbers) in enumerate(cuts):
        rows = np.moveaxis(grid, axis, 0).reshape(grid.shape[axis], -1)
        if numbers is not None:
            kept.append(_spread(rows, cap, numbers))
        else:
            kept.append(extremes(rows, cap) if len(rows) > cap else np.arange(len(rows)))
        if len(kept[-1]) < len(rows):
            left_out.append(f"{len(kept[-1]):,} of the {len(rows):,} {what}")
        grid = grid.take(kept[-1], axis)
    panels = [dict(zip(others, map(int, np.unravel_index(at, shape)), strict=True)) for at in kept[0]]
    return Excerpt(dict(zip(most, kept[1:], strict=True)), panels, left_out)


def _plural(values: "xr.DataArray", dim: str) -> str:
    return "cells" if is_sample(values.coords, dim) else f"values of {dim}"


def extremes(rows: NDArray, most: int) -> NDArray:
    """The positions of the rows that hold the highest values, then of those that hold the lowest."""
    highest = np.argsort(-np.fmax.reduce(rows, axis=1), kind="stable")[: math.ceil(most / 2)]
    lowest = np.argsort(np.fmin.reduce(rows, axis=1), kind="stable")
    return np.concatenate([highest, lowest[~np.isin(lowest, highest)][: most // 2][::-1]])


def _spread(rows: NDArray, most: int, numbers: NDArray) -> NDArray:
    """Choose rows evenly along a scale. The two extremes take the places of their nearest neighbours."""
    order = np.argsort(numbers, kind="stable")
    if len(order) <= most:
        return order
    even, needed = np.linspace(0, len(order) - 1, most).round().astype(int), extremes(rows[order], 2)
    for position in needed:
        even = np.delete(even, np.abs(even - position).argmin())
    return order[np.union1d(even, needed)]


def left_out_text(parts: list[str]) -> str:
    """The sentence that opens a caption, and stands under the title."""
    return f"Only {listed(parts)} are shown, including the highest and the lowest." if parts else ""


def is_scale(data: "xr.Dataset | xr.DataArray", dim: str) -> bool:
    """Whether its labels are amounts, and not names or the numbers of named things."""
    if ABSENT_IS_ZERO in data[dim].attrs:  # A curve would show games that have ended as falling to 0.
        return False
    if is_sample(data.coords, dim):
        return False
    return data[dim].dtype.kind in "iuf" and further_names(data, dim) is None


def further_names(data: "xr.Dataset | xr.DataArray", dim: str) -> "xr.DataArray | None":
    """A second coordinate for the dimension, such as the names of squares."""
    further = (names for name, names in data.coords.items() if name != dim and names.dims[-1:] == (dim,))
    return next(further, None)


def spread(items: list[T], most: int) -> list[T]:
    """Return at most so many, evenly spaced from the first to the last."""
    return [items[at] for at in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]

"""Draws a sample's cells against their settings, with a panel for each setting."""

import math
from collections.abc import Sequence
from functools import partial
from textwrap import fill

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from dicesim.core.drawing import COLOURS, label_text
from dicesim.core.errors import InputError
from dicesim.core.presentation import Chart, Comparison
from dicesim.core.samples import sample_dimension, settings_along
from dicesim.core.statistics import best_known, estimate_names
from dicesim.core.text import listed
from dicesim.report import marks

_MOST_COLUMNS = 4
_MOST_WITH_INTERVALS = 1_000
_FEW_LEVELS = 12
_LABEL_WIDTH = 30
_GOLDEN = (5**0.5 - 1) / 2


def varied_settings(data: xr.Dataset) -> list[str]:
    names = settings_along(data.coords, sample_dimension(data.coords))
    return [name for name in names if len(set(data[name].values.tolist())) > 1]


def has_room_for_entries(means: Comparison) -> bool:
    """Return whether each of a cell's entries, such as its players' chances, can have a colour."""
    return len(own := _entry_dims(means)) < 2 and all(means.data.sizes[dim] <= len(COLOURS) for dim in own)


def _entry_dims(means: Comparison) -> list[str]:
    sizes, dim = means.data[means.show].sizes, sample_dimension(means.data.coords)
    return [str(each) for each, size in sizes.items() if each != dim and size > 1]


def settings_chart(means: Comparison, settings: Sequence[str], colour: str = "") -> Chart | None:
    """`colour` is a setting, or the dimension of the measure's entries, which otherwise take the colours."""
    dim, own = sample_dimension(means.data.coords), _entry_dims(means)
    if not has_room_for_entries(means) or (own and colour not in ("", own[0])):
        raise InputError(f"A cell has too many values to draw by its settings. Select one {listed(own)}.")
    colour = own[0] if own else colour
    data = means.data[list(estimate_names(means.show))]
    data = data.squeeze([each for each in data.dims if each not in (dim, *own)], drop=True)
    values, exact = best_known(data, means.show), data[f"{means.show}_exact"]
    if not settings or not np.isfinite(values).any():
        return None
    labels = _levels(data[colour].values) if colour else [None]
    if len(labels) > len(COLOURS):
        raise InputError(f"{colour} has over {len(COLOURS)} values, which is too many to colour.")
    key = "Each dot is one cell, at its exact value"
    if (exact.isnull() & values.notnull()).any():
        key = "Each dot is one cell, at its simulated value"
        if values.size <= _MOST_WITH_INTERVALS:
            key += " with its 95% interval"
        if exact.notnull().any():
            key += ", or at its exact value where there is one"
    caption = (
        f"{means.title}, against {'each setting' if len(settings) > 1 else settings[0]}. {key}. "
        "The cells in a column differ in their other settings. They are moved a little sideways, to be seen."
    )
    columns = math.ceil(len(settings) / (rows := math.ceil(len(settings) / _MOST_COLUMNS)))
    size = max(8.0, 1 + 2.6 * columns + 1.5 * bool(colour)), max(4.0, 0.6 + 2.5 * rows)
    draw = partial(_draw, means, data, settings, colour, (rows, columns))
    return Chart(f"{means.name}-by-setting", f"{means.title}, by setting", caption, draw, size)


def _levels(labels: NDArray) -> list:
    return sorted(set(labels.tolist()))


def _draw(
    means: Comparison,
    data: xr.Dataset,
    settings: Sequence[str],
    colour: str,
    shape: tuple[int, int],
    figure: Figure,
) -> None:
    grid = list(figure.subplots(*shape, squeeze=False, sharey=True).flat)
    while len(grid) > len(settings):
        grid.pop().remove()
    value = best_known(data, means.show)
    _, low, high, exact = (data[name] for name in estimate_names(means.show))
    has_interval = exact.isnull() & (value.size <= _MOST_WITH_INTERVALS)
    labels = _levels(data[colour].values) if colour else [None]
    looks = {"marker": "o", "ms": 4 if value.size < 500 else 2, "mew": 0, "ls": "none"}
    keys = [looks | {"color": color} for color in COLOURS[: len(labels)]]

    def flat(part: xr.DataArray) -> NDArray:
        return part.variable.set_dims(value.sizes).values.ravel()

    y, low_ends, high_ends = flat(value), flat(low.where(has_interval)), flat(high.where(has_interval))
    for axes, name in zip(grid, settings, strict=True):
        x = flat(data[name].copy(data=_places(axes, data[name].values)))
        for label, key in zip(labels, keys, strict=True):
            shown = np.isfinite(y) & (flat(data[colour]) == label if colour else True)
            barred = shown & np.isfinite(low_ends + high_ends)
            axes.vlines(x[barred], low_ends[barred], high_ends[barred], key["color"], lw=0.7, alpha=0.4)
            axes.plot(x[shown], y[shown], alpha=0.7, **key)
        axes.set_xlabel(label_text(name))
        axes.tick_params(labelsize=8)
        axes.grid(axis="y")
    for axes in grid[:: shape[1]]:
        axes.set_ylabel(fill(means.value_label, _LABEL_WIDTH))
    if means.is_chance:
        grid[0].yaxis.set_major_formatter(marks.percent_ticks())
    if colour:
        marks.add_legend(figure, label_text(colour), list(zip(map(label_text, labels), keys, strict=True)))


def _places(axes: Axes, labels: NDArray) -> NDArray:
    """Set the ticks of one setting, and return where each cell stands."""
    levels = _levels(labels)
    if labels.dtype.kind in "iuf":
        places, gap = labels.astype(float), np.diff(levels).min() if len(levels) > 1 else 1
        marks.tick_numbers(axes, np.array(levels))
    else:
        position = {label: at for at, label in enumerate(levels)}
        places, gap = np.array([position[label] for label in labels.tolist()], float), 1
        names = list(map(label_text, levels))
        marks.name_ticks(axes.xaxis, names, may_skip=len(names) > _FEW_LEVELS)
        if len(names) * max(map(len, names)) > _LABEL_WIDTH:
            axes.tick_params(axis="x", rotation=90)
        axes.set_xlim(-0.5, len(levels) - 0.5)
    return places + 0.5 * gap * (np.arange(len(places)) * _GOLDEN % 1 - 0.5)

"""Cuts a comparison into the panels of one figure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from dicesim.core.drawing import COLOURS, label_text
from dicesim.core.presentation import RUNNING, TITLES, Comparison
from dicesim.core.samples import is_sample, settings_at
from dicesim.core.statistics import RANKED_VARIABLES, VALID_LEARNERS, best_known, compare, estimate_names
from dicesim.report.excerpts import excerpt_of, further_names, is_scale

MOST_SERIES = 21
MOST_POINTS = 2_000
_MOST_ROWS = 42
_MOST_PIXELS = 320
_MOST_SAMPLED_ROWS = 16
_NAME_WIDTH, _TITLE_WIDTH = 52, 38
_NO_SERIES, _NO_ACROSS = "_series", "_across"


@dataclass(frozen=True)
class Panel:
    """Its arrays have a row for each label of `series`, and a column for each label of `across`."""

    title: str
    data: xr.Dataset
    show: str
    series: str
    across: str
    is_scale: bool
    """Whether `across` is drawn as a number line."""

    def at(self, columns: slice) -> "Panel":
        return replace(self, data=self.data.isel({self.across: columns}))

    @cached_property
    def estimates(self) -> NDArray:
        """The simulated values, the two ends of their intervals and the exact values, with none infinite."""
        parts = np.array([self.data[name].values for name in estimate_names(self.show)], float)
        return np.where(np.isfinite(parts), parts, np.nan)

    @cached_property
    def best_known(self) -> NDArray:
        return best_known(self.data, self.show).values

    @property
    def points(self) -> NDArray:
        return self.data[self.across].values if self.is_scale else np.arange(self.data.sizes[self.across])

    @cached_property
    def leads(self) -> dict[tuple[int, int], NDArray]:
        """For each pair of series, `statistics.compare` of the first with the second."""
        pairs = list(combinations(range(self.data.sizes[self.series]), 2))
        if not pairs:
            return {}
        sides = [self.data.isel({self.series: xr.Variable("_pair", side)}) for side in np.transpose(pairs)]
        return dict(
            zip(pairs, compare(sides[0], sides[1], self.show).transpose("_pair", ...).values, strict=True)
        )

    def names(self, dim: str) -> list[str]:
        """Numbered things that also have names, such as squares, go by both."""
        if is_sample(self.data.coords, dim):
            return [_cell_name(self.data, dim, at, _NAME_WIDTH) for at in range(self.data.sizes[dim])]
        labels, further = self.data[dim].values.tolist(), further_names(self.data, dim)
        if further is not None and further.ndim == 1:
            labels = [f"{label} {name}" for label, name in zip(labels, further.values, strict=True)]
        return [label_text(label) for label in labels]


def panels_of(comparison: Comparison) -> tuple[list[Panel], list[str]]:
    """Return the panels, and what had to be left out."""
    show, series, across = comparison.show, comparison.series or _NO_SERIES, comparison.across or _NO_ACROSS
    names = [*estimate_names(show), *RANKED_VARIABLES.get(show, ()), "trials", VALID_LEARNERS, RUNNING]
    data = comparison.data[[name for name in names if name in comparison.data]]
    data = data.assign({name: data[show] * np.nan for name in estimate_names(show) if name not in data})
    data = data.expand_dims({dim: [""] for dim in (series, across) if dim not in data.dims})
    if not data[show].size:
        return [], []
    is_named = comparison.is_ranked or comparison.form == "dots"
    is_named |= comparison.form == "bars" and bool(comparison.colours) and not comparison.series
    on_a_scale = is_scale(data, across) and not is_named
    is_heat_map = comparison.form == "heat map"
    most = {
        series: (_MOST_PIXELS if is_scale(data, series) else _MOST_ROWS) if is_heat_map else MOST_SERIES,
        across: (_MOST_PIXELS if is_heat_map else MOST_POINTS) if on_a_scale else _MOST_ROWS,
    }
    for dim in filter(partial(is_sample, data.coords), (series, across)):  # Its cells' names are long.
        most[dim] = len(COLOURS) if dim == series and not is_heat_map else _MOST_SAMPLED_ROWS
    excerpt = excerpt_of(best_known(data, show), most, comparison.most_panels)
    data = data.isel(excerpt.positions).transpose(..., series, across)
    if comparison.is_ranked:
        values = best_known(data, show)
        overall = values.mean([dim for dim in values.dims if dim != across])
        # In single precision, values that differ only by rounding keep the order in which they were given.
        data = data.isel({across: np.argsort(-overall.values.astype("float32"), kind="stable")})
    panels = [
        Panel(panel_title(data, point), data.isel(point, drop=True), show, series, across, on_a_scale)
        for point in excerpt.panels
    ]
    return panels, excerpt.left_out


def panel_title(data: xr.Dataset, point: Mapping[str, int]) -> str:
    if TITLES in point:
        return str(data[TITLES].values[point[TITLES]])
    lines = []
    for dim, at in point.items():
        if is_sample(data.coords, dim):
            lines.append(f"{dim} {_cell_name(data, dim, at, _TITLE_WIDTH)}")
        elif data.sizes[dim] > 1:
            lines.append(f"{label_text(dim)} = {label_text(data[dim].values.item(at))}")
    return "\n".join(lines)


def _cell_name(data: xr.Dataset, dim: str, position: int, width: int) -> str:
    """Name a sample's cell by its number and its settings, in lines that break only between settings."""
    lines = [f"{data[dim].values.item(position)}:"]
    for name, label in settings_at(data.coords, dim, position).items():
        text = f"{label_text(name)}={label_text(label)},"
        if len(lines[-1]) + len(text) < width:
            lines[-1] += f" {text}"
        else:
            lines.append(text)
    return "\n".join(lines)[:-1]

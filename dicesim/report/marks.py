"""Draws a comparison's panels as dots, bars, lines or a heat map."""

import math
from collections.abc import Callable
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import CenteredNorm, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator
from numpy.typing import NDArray

from dicesim.core.drawing import COLOURS, INK, MUTED, label_text, series_style
from dicesim.core.presentation import RUNNING, Comparison
from dicesim.core.text import percent_text
from dicesim.report.curves import crossovers
from dicesim.report.excerpts import FEW_PANELS, is_scale
from dicesim.report.panels import Panel

MOST_CROSSOVERS = 8
_SHAPES = "os^Dv<>"
_MOST_MARKERS = 45
_MOST_TICKS = 11
_MOST_WRITTEN = (30, 12)
"""The most rows and columns of a heat map in whose cells the numbers are written."""
_LABEL_WIDTH, _STRIP_LABEL_WIDTH = 45, 12
_TRIALS_FOR_A_BAND = 30
_NEAR_THE_TOP = 0.75
_CROSSOVER: dict[str, Any] = {"marker": "o", "ms": 11, "mfc": "none", "color": INK, "ls": "none"}
_EXACT_TICK: dict[str, Any] = {"marker": "|", "ms": 10, "mew": 0.8, "color": INK, "ls": "none"}
_REFERENCE: dict[str, Any] = {"color": INK, "lw": 0.9, "ls": (0, (4, 3))}

Key = dict[str, Any]
"""How one series looks, as the arguments of a line."""


def grid_of(panels: list[Panel]) -> tuple[int, int]:
    """Return the numbers of rows and columns."""
    columns = 2 if len(panels) == 4 else min(len(panels), 3 if len(panels) <= 9 else 4)
    return math.ceil(len(panels) / columns), columns


def is_in_rows(comparison: Comparison, panel: Panel) -> bool:
    """Names run down the side, where there is room to read them."""
    return comparison.form in ("dots", "bars") and not panel.is_scale


def shares_names(panels: list[Panel]) -> bool:
    return len({tuple(panel.names(panel.across)) for panel in panels}) == 1


def draw(comparison: Comparison, panels: list[Panel], figure: Figure) -> None:
    first = panels[0]
    across = first.data[first.across].attrs.get("long_name", comparison.across)
    if comparison.form == "heat map":
        _heat_map(comparison, panels, figure, across)
        return
    keys, in_rows = _keys(comparison, first), is_in_rows(comparison, first)
    marks = _rows if in_rows else _lines if comparison.form == "lines" else _columns
    grid = _each_panel(
        panels,
        figure,
        lambda axes, panel: marks(axes, panel, comparison, keys),
        (comparison.value_label, across) if in_rows else (across, comparison.value_label),
        sharex=in_rows,
        sharey=not in_rows or shares_names(panels),
    )
    if comparison.running:
        _add_running(grid, panels, comparison, keys)
    for axes in grid:
        if comparison.is_chance:
            (axes.xaxis if in_rows else axes.yaxis).set_major_formatter(percent_ticks())
        if comparison.reference:
            (axes.axvline if in_rows else axes.axhline)(comparison.reference[0], **_REFERENCE)
    entries = list(zip(first.names(first.series), keys, strict=True)) if comparison.series else []
    if comparison.reference:
        entries.append((label_text(comparison.reference[1]), _REFERENCE))
    if entries:
        add_legend(figure, label_text(comparison.series or "dashed line"), entries)


def _keys(comparison: Comparison, panel: Panel) -> list[Key]:
    keys, labels = [], panel.data[panel.series].values.tolist()
    every = comparison.every_series if set(labels) <= set(comparison.every_series) else labels
    for label in labels:
        index = every.index(label)
        # The shapes shift each time the colours start again, so that no pair of the two repeats.
        shape, line = _SHAPES[(index + index // len(COLOURS)) % len(_SHAPES)], series_style(index)
        looks: dict[str, Key] = {
            "lines": line | {"marker": shape, "ms": 4, "mfc": "white", "lw": 1.5},
            "dots": {"marker": shape, "ms": 5.5, "ls": "none"},
            "bars": {"lw": 7, "alpha": 0.6 ** (index // len(COLOURS))},
        }
        keys.append(looks[comparison.form] | {"color": comparison.colours.get(label, line["color"])})
    return keys


def _each_panel(
    panels: list[Panel],
    figure: Figure,
    marks: Callable[[Axes, Panel], None],
    labels: tuple[str, str],
    **sharing: Any,
) -> list[Axes]:
    rows, columns = grid_of(panels)
    grid = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    while len(grid) > len(panels):
        grid.pop().remove()
    for axes, panel in zip(grid, panels, strict=True):
        # Fixed places spare matplotlib from measuring every tick label again and again.
        axes.set_title(panel.title, y=1)
        axes.tick_params(labelsize=9 if len(panels) <= FEW_PANELS else 8, labelbottom=True)
        marks(axes, panel)
        if np.isnan(panel.best_known).all():
            axes.tick_params(labelbottom=False)
            axes.text(0.5, 0.5, "no results", ha="center", color=MUTED, transform=axes.transAxes)
    for axes in grid[-columns:]:
        axes.set_xlabel(fill(labels[0], _LABEL_WIDTH))
    for axes in grid[::columns]:
        axes.set_ylabel(fill(labels[1], _LABEL_WIDTH))
    return grid


def _lines(axes: Axes, panel: Panel, comparison: Comparison, keys: list[Key]) -> None:
    points = panel.points
    every = math.ceil(len(points) / _MOST_MARKERS)
    for key, value, low, high, exact in zip(keys, *panel.estimates, strict=True):
        axes.fill_between(points, low, high, fc=key["color"], alpha=0.2)
        axes.plot(points, value, **key | {"marker": "." if every == 1 else "", "mfc": key["color"]})
        axes.plot(points[::every], exact[::every], **key)[0].set_linestyle("none")
    _tick_across(axes, panel)
    axes.grid()
    if comparison.show == "at_least":
        _mark_crossovers(axes, panel)


def _add_running(grid: list[Axes], panels: list[Panel], comparison: Comparison, keys: list[Key]) -> None:
    """Hang a strip under each panel, which shows how many of the games each step rests on."""
    for axes, panel in zip(grid, panels, strict=True):
        strip = axes.inset_axes((0, -0.42, 1, 0.35), sharex=axes)
        for key, shares in zip(keys, panel.data[RUNNING].values, strict=True):
            style: dict[str, Any] = key | {"marker": "." if len(shares) == 1 else ""}
            strip.plot(panel.points, shares, **style)
        strip.set(ylim=(0, 1.08), yticks=(0, 0.5, 1), xlabel=axes.get_xlabel())
        if axes.get_ylabel():
            strip.set_ylabel(fill(comparison.running, _STRIP_LABEL_WIDTH), fontsize=9)
        strip.yaxis.set_major_formatter(percent_ticks())
        strip.tick_params(labelsize=8)
        strip.grid()
        axes.set_xlabel("")
        axes.tick_params(labelbottom=False)
    # The band of a step that few games reach may be far wider than all the rest of the curve.
    ends = np.concatenate([_well_known(panel) for panel in panels])
    if len(ends := ends[np.isfinite(ends)]) and (room := 0.06 * np.ptp(ends)):
        grid[0].set_ylim(ends.min() - room, ends.max() + room)


def _well_known(panel: Panel) -> NDArray:
    """Return its values, and the ends of the intervals that rest on enough trials."""
    value, low, high, exact = panel.estimates
    is_known = panel.data["trials"].values >= min(_TRIALS_FOR_A_BAND, panel.data["trials"].values.max())
    return np.concatenate([value.ravel(), exact.ravel(), low[is_known], high[is_known]])


def _mark_crossovers(axes: Axes, panel: Panel) -> None:
    found = sorted(crossovers(panel), key=lambda crossover: crossover.x)
    if len(found) > MOST_CROSSOVERS:
        return
    steps = min(len(found), 4)  # Neighbours' labels stand at different heights.
    for index, crossover in enumerate(found):
        reach = 15 + 13 * (steps - 1 - index % steps)
        axes.plot(crossover.x, crossover.y, zorder=4, **_CROSSOVER)
        axes.annotate(
            f"{crossover.before}–{crossover.after}",
            (crossover.x, crossover.y),
            (2, -8 - reach) if crossover.y > _NEAR_THE_TOP else (9, reach),
            textcoords="offset points",
            fontsize=8,
            arrowprops={"arrowstyle": "-", "color": MUTED, "shrinkA": 0, "shrinkB": 6},
            bbox={"fc": "white", "ec": "none", "alpha": 0.9, "pad": 1},
        ).set_in_layout(False)


def _columns(axes: Axes, panel: Panel, comparison: Comparison, keys: list[Key]) -> None:
    room = 0.84 * (np.diff(panel.points).min() if len(panel.points) > 1 else 1)
    width = room / len(keys)
    for index, (key, value, low, high, exact) in enumerate(zip(keys, *panel.estimates, strict=True)):
        x = panel.points + _offset(index, len(keys), room)
        # One stepped patch for a series is far quicker than a rectangle for each bar.
        edges = np.maximum.accumulate(np.column_stack([x - width / 2, x + width / 2]).ravel())
        heights = np.column_stack([np.nan_to_num(value), np.zeros_like(value)]).ravel()[:-1]
        axes.stairs(heights, edges, fill=True, color=key["color"], alpha=key["alpha"])
        axes.vlines(x, low, high, color=INK, lw=0.8)
        axes.plot(x, np.where(exact != 0, exact, np.nan), ".", color=INK, ms=2.5)
    _tick_across(axes, panel)
    axes.grid(axis="y")


def _rows(axes: Axes, panel: Panel, comparison: Comparison, keys: list[Key]) -> None:
    rows, labels = panel.points, panel.data[panel.across].values.tolist()
    own_colours = {} if comparison.series else comparison.colours
    start = _centre(comparison)
    for row in rows[1::2]:
        axes.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", lw=0, zorder=0)
    for index, (key, value, low, high, exact) in enumerate(zip(keys, *panel.estimates, strict=True)):
        y = rows + _offset(index, len(keys), 0.7)
        colours = [own_colours.get(label, key["color"]) for label in labels]
        if comparison.form == "bars":
            lengths = np.nan_to_num(value - start)
            axes.barh(y, lengths, 0.7 / len(keys), start, color=colours, alpha=key["alpha"])
            axes.hlines(y, low, high, color=INK, lw=0.8)
            axes.plot(exact, y, ".", color=INK, ms=4)
            if not comparison.series:
                _write_values(axes, panel, comparison.is_chance, start)
        else:
            axes.hlines(y, low, high, color=colours)
            axes.scatter(value, y, key["ms"] ** 2, colours, marker=key["marker"], zorder=2)
            axes.plot(exact, y, **_EXACT_TICK)
        for at in np.flatnonzero(np.isinf(panel.best_known[index])):
            text = _number(panel.best_known[index, at], False)
            axes.text(0.99, y[at], text, ha="right", va="center", transform=axes.get_yaxis_transform())
    axes.set_yticks(rows, panel.names(panel.across))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(axis="x")


def _centre(comparison: Comparison) -> float:
    return comparison.reference[0] if comparison.reference and comparison.is_centred else 0


def _write_values(axes: Axes, panel: Panel, is_chance: bool, start: float) -> None:
    """Write each value beyond its bar, since bars of nearly one length cannot be told apart by eye."""
    ends = np.fmax.reduce(panel.estimates[:, 0], initial=start)
    for row in np.flatnonzero(np.isfinite(panel.best_known[0])):
        value = panel.best_known[0, row]
        text = percent_text(value) if is_chance else _number(value, False)
        backing = {"fc": "white", "ec": "none", "alpha": 0.8, "pad": 0}
        axes.annotate(
            text, (ends[row], row), (4, 0), textcoords="offset points", va="center", fontsize=8, bbox=backing
        ).set_in_layout(False)
    axes.margins(x=0.2)


def _heat_map(comparison: Comparison, panels: list[Panel], figure: Figure, across: str) -> None:
    values = np.ma.masked_invalid([panel.best_known for panel in panels])
    least, greatest = (values.min(), values.max()) if values.count() else (0, 1)
    is_written = len(panels) <= FEW_PANELS and all(np.less_equal(values.shape[1:], _MOST_WRITTEN))
    by_ratio = comparison.is_logarithmic and 0 < 10 * least < greatest
    scale = (LogNorm if by_ratio else Normalize)(least, greatest)
    if comparison.is_centred:
        scale = CenteredNorm(_centre(comparison), np.abs(values - _centre(comparison)).max() or 1)
    palette, light = ("RdBu", (0.2, 0.8)) if comparison.is_centred else (None, (0.5, 1))

    def paint(axes: Axes, panel: Panel) -> None:
        is_upward = is_scale(panel.data, panel.series)  # Numbers rise, and names read down the page.
        axes.imshow(
            panel.best_known, palette, norm=scale, aspect="auto", origin="lower" if is_upward else "upper"
        )
        name_ticks(axes.xaxis, panel.names(panel.across), panel.is_scale)
        name_ticks(axes.yaxis, panel.names(panel.series), is_upward)
        if not is_written:
            return
        for row, column in np.argwhere(~np.isnan(panel.best_known)):
            value = panel.best_known[row, column]
            is_dark = np.isfinite(value) and not light[0] < scale(value) <= light[1]
            colour = "white" if is_dark else "black"
            text = _number(value, comparison.is_chance)
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=8, in_layout=False)

    grid = _each_panel(panels, figure, paint, (across, comparison.series), sharey=True)
    numbers = percent_ticks() if comparison.is_chance else None
    bar = figure.colorbar(grid[0].images[0], ax=grid, label=comparison.value_label, format=numbers)
    if comparison.is_chance:  # A centred scale, or one around a single value, may run past what can be.
        is_difference = comparison.is_centred and not _centre(comparison)
        bar.ax.set_ylim(*np.clip(bar.ax.get_ylim(), -1 if is_difference else 0, 1))
    if by_ratio:
        bar.set_ticks(LogLocator(subs=(1, 2, 5)))
        bar.formatter = numbers or FuncFormatter(lambda value, _: _number(value, False))
        bar.minorticks_off()
    if comparison.reference and least <= comparison.reference[0] <= greatest:
        bar.ax.axhline(comparison.reference[0], **_REFERENCE)


def _number(value: float, is_chance: bool) -> str:
    if is_chance:
        return percent_text(value, 1)
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}").replace("inf", "∞")


def percent_ticks() -> FuncFormatter:
    return FuncFormatter(_percent)


def _percent(share: float, _: int | None) -> str:
    return f"{np.format_float_positional(round(100 * share, 12) + 0, 6, fractional=False, trim='-')}%"


def _offset(index: int, count: int, room: float) -> float:
    return room * ((index + 0.5) / count - 0.5)


def _tick_across(axes: Axes, panel: Panel) -> None:
    if panel.is_scale:
        tick_numbers(axes, panel.points)
    else:
        name_ticks(axes.xaxis, panel.names(panel.across), False)


def tick_numbers(axes: Axes, points: NDArray) -> None:
    if len(points) <= 6 and np.all(np.diff(points) * 12 >= np.ptp(points)):
        axes.set_xticks(points)
    else:
        whole = points.dtype.kind in "iu"
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=whole, steps=[1, 2, 5, 10]))


def name_ticks(axis: Axis, names: list[str], may_skip: bool) -> None:
    every = math.ceil(len(names) / _MOST_TICKS) if may_skip else 1
    is_crowded = not may_skip and axis is axis.axes.xaxis and len(names) * max(map(len, names)) > _LABEL_WIDTH
    axis.set_ticks(range(0, len(names), every), names[::every], rotation=90 if is_crowded else 0)


def add_legend(figure: Figure, title: str, entries: list[tuple[str, Key]]) -> None:
    handles = [Line2D([], [], **key) for _, key in entries]
    legend = figure.legend(handles, ["-"] * len(entries), loc="outside right center", title=title, fontsize=9)
    # Set afterwards, because some releases of matplotlib drop a label that starts with an underscore.
    for text, (name, _) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(name)

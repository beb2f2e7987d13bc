"""The board as a heat map, with Go at the bottom right and play going clockwise."""

import textwrap
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from dicesim.core.drawing import INK
from dicesim.core.statistics import best_known, rank
from dicesim.games.monopoly_board.board import IN_JAIL
from dicesim.games.monopoly_board.colours import group_colours
from dicesim.games.monopoly_walk.report.estimates import Estimates, RuleSet, number_form

_DEPTH = 1.7
_BAND = 0.24
_WIDTH = 9 + 2 * _DEPTH
_MIDDLE = _WIDTH / 2
_LISTED = 5
_LEAST_REACH = 0.0025
"""This keeps the noise on an even board pale."""


class Box(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float


def draw_board(estimates: Estimates, rules: RuleSet, alongside: list[RuleSet], figure: Figure) -> None:
    """Boards drawn alongside each other share one scale."""
    shares, layout = best_known(estimates.squares).transpose("rules", ...).values, rules.layout
    even, form = shares[[one.position for one in alongside]].mean(), number_form(rules.counting)
    # The scale spans the squares that are for sale: Jail would leave them all one shade.
    for_sale = [shares[one.position, np.isin(one.layout.groups, one.layout.deed_groups)] for one in alongside]
    reach = 1.25 * np.abs(np.concatenate(for_sale) - even).max(initial=_LEAST_REACH)
    scale = ScalarMappable(TwoSlopeNorm(even, max(0, even - reach), even + reach), "RdBu_r")
    axes = figure.add_subplot(xlim=(-0.05, _WIDTH + 0.05), ylim=(-0.05, _WIDTH + 0.05), aspect="equal")
    axes.set_axis_off()
    colours = group_colours(layout.groups)
    for square, (group, share) in enumerate(zip(layout.groups, shares[rules.position], strict=True)):
        face, fill = _box(square, 0, _DEPTH), scale.to_rgba(share)
        if group in layout.colour_groups:
            face = _box(square, 0, _DEPTH - _BAND)
            _fill(axes, _box(square, _DEPTH - _BAND, _DEPTH), colours[group])
        _fill(axes, face, fill)
        _label(axes, face, layout.names[square], form.format(share), fill)
    _centre(axes, estimates, rules)
    _leaders(axes, estimates, rules)
    _key(figure, axes, scale, rules, even)


def _key(figure: Figure, axes: Axes, scale: ScalarMappable, rules: RuleSet, even: float) -> None:
    is_share = rules.counting.is_share
    white = f"an even share, {even:.1%}" if is_share else f"the mean, {even:.4f}"
    figure.colorbar(
        scale,
        axes.inset_axes((0.27, 0.27, 0.46, 0.018)),
        orientation="horizontal",
        extend="both",
        label=f"{rules.counting.quantity}; white is {white}",
        ticks=scale.norm.inverse(np.linspace(0, 1, 5)),  # type: ignore[attr-defined]
        format=PercentFormatter(1, 1) if is_share else StrMethodFormatter("{x:.3f}"),
    )


def _box(square: int, outer: float, inner: float) -> Box:
    """Return the part of a square between two distances from the board's edge."""
    side, step = divmod(square, 10)
    box = Box(_WIDTH - _DEPTH - step, outer, 1 if step else _DEPTH, inner - outer)
    for _ in range(side):
        box = Box(box.bottom, _WIDTH - box.left - box.width, box.height, box.width)
    return box


def _fill(axes: Axes, box: Box, colour: Any) -> None:
    axes.add_patch(Rectangle(box[:2], box.width, box.height, facecolor=colour, edgecolor=INK, linewidth=0.7))


def _label(axes: Axes, box: Box, name: str, value: str, fill: Any) -> None:
    x, y = box.left + box.width / 2, box.bottom + box.height / 2
    name, size = (_wrapped(name, 13, 3), 7.5) if box.width <= 1 else (_wrapped(name, 16, 2), 8.5)
    ink = "white" if np.dot(fill[:3], (0.3, 0.59, 0.11)) < 0.5 else INK
    axes.text(x, y - 0.02, name, ha="center", va="bottom", fontsize=size, color=ink)
    axes.text(x, y - 0.13, value, ha="center", va="top", fontsize=11, color=ink, weight="bold")


def _centre(axes: Axes, estimates: Estimates, rules: RuleSet) -> None:
    squares = estimates.squares.isel(rules=rules.position)
    margin = (squares.expected_value_high - squares.expected_value).values.max()
    within = f"{100 * margin:.2g} points" if rules.counting.is_share else f"{margin:.2g}"
    basis = f"each within ±{within} (95%)" if np.isfinite(margin) else "too few walks for an interval"
    basis = "Exact" if squares.expected_value_exact.notnull().all() else f"Simulated, {basis}"
    axes.text(_MIDDLE, 9.3, _wrapped(rules.name, 50, 3), ha="center", fontsize=14, weight="bold")
    axes.text(_MIDDLE, 8.85, basis, ha="center")
    apart = best_known(estimates.landings.isel(rules=rules.position)).values
    inside, visiting = map(number_form(rules.counting).format, apart[[IN_JAIL, rules.layout.jail]])
    axes.text(_MIDDLE, 4.7, f"Jail adds In Jail ({inside}) to Just Visiting ({visiting}).", ha="center")


def _leaders(axes: Axes, estimates: Estimates, rules: RuleSet) -> None:
    """Squares that share a place share its number, with an equals sign."""
    ranking = rank(estimates.squares, "square", places=_LISTED).isel(rules=rules.position)
    if (ranking.standing == 1).all():
        return
    ranked = ranking.where(ranking.standing > 0, drop=True)
    heading = "Where most turns end" if rules.counting.counts_turn_ends else "Landed on most"
    form = number_form(rules.counting)
    axes.text(_MIDDLE, 7.8, heading, ha="center", fontsize=12, weight="bold")
    for row, square in enumerate(ranked.sortby([ranked.standing, -ranked.value]).square.values[:_LISTED]):
        y, standing = 7.3 - 0.42 * row, ranking.standing.values[square]
        shared = "=" if (ranking.standing == standing).sum() > 1 else ""
        axes.text(_MIDDLE - 2.4, y, f"{standing}{shared}", fontsize=12)
        axes.text(_MIDDLE - 1.9, y, _wrapped(rules.layout.names[square], 26, 1), fontsize=12)
        axes.text(_MIDDLE + 2.4, y, form.format(ranking.value.values[square]), fontsize=12, ha="right")


def _wrapped(text: str, width: int, lines: int) -> str:
    # textwrap's own `max_lines` drops whole words, which leaves nothing of a long name without spaces.
    rows = textwrap.wrap(text, width)
    shown = "\n".join(rows[:lines])
    return f"{shown}…" if len(rows) > lines else shown

"""How Python's answers look in a notebook. All text is escaped."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from dicesim.core.drawing import COLOURS, label_text
from dicesim.core.presentation import Chart
from dicesim.core.text import percent_text, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 60
_MOST_BARS = 120
_TAIL_LEFT_OFF = 1e-4


def html_text(text: object, tag: str = "p") -> str:
    """The classes stop Jupyter from reading `$5 or $6` as a formula."""
    plain = 'class="tex2jax_ignore mathjax_ignore" style="text-align: left"'
    return f"<{tag} {plain}>{escape(printable(text))}</{tag}>"


def html_table(columns: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    lines = [[html_text(name, "th") for name in columns]]
    lines += [[html_text(value, "td") for value in row] for row in islice(rows, _MOST_ROWS)]
    more = html_text(f"The first {_MOST_ROWS} of {len(rows):,} rows.") if len(rows) > _MOST_ROWS else ""
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in map(''.join, lines))}</table>{more}"


def html_odds_chart(probability: Mapping[Any, float], at_least: Mapping[Any, float]) -> str:
    from dicesim.core.figures import figure_of

    size = (8.0, 3.0) if at_least else (6.0, 1 + 0.3 * min(len(probability), _MOST_ROWS))
    draw = _draw_numbers if at_least else _draw_labels
    figure = figure_of(Chart("", "", "", lambda canvas: draw(canvas, probability, at_least), size))
    content = base64.b64encode(figure.png()).decode()
    return f'<img alt="Chart of the odds" width="{90 * size[0]:.0f}" src="data:image/png;base64,{content}">'


def _draw_labels(figure: "Figure", probability: Mapping[Any, float], _: object) -> None:
    labels = sorted(probability, key=probability.__getitem__)[-_MOST_ROWS:]
    axes = figure.subplots()
    chances = [100 * probability[label] for label in labels]
    bars = axes.barh(range(len(labels)), chances, color=COLOURS[0], tick_label=list(map(label_text, labels)))
    axes.bar_label(bars, [percent_text(probability[label]) for label in labels], padding=3)
    axes.set_xlabel("chance (%)")


def _draw_numbers(figure: "Figure", probability: Mapping[Any, float], at_least: Mapping[Any, float]) -> None:
    outcomes, chances, tails = (
        np.array(list(p), float) for p in (probability, probability.values(), at_least.values())
    )
    if len(outcomes) > _MOST_ROWS:
        kept = (tails > _TAIL_LEFT_OFF) & (np.cumsum(chances) > _TAIL_LEFT_OFF)
        outcomes, chances, tails = outcomes[kept], chances[kept], tails[kept]
    exactly, or_more = figure.subplots(1, 2)
    gap = np.diff(outcomes).min() if len(outcomes) > 1 else 1
    if np.ptp(outcomes) <= _MOST_BARS * gap:
        exactly.bar(outcomes, 100 * chances, 0.8 * gap, color=COLOURS[0])
    else:
        exactly.vlines(outcomes, 0, 100 * chances, color=COLOURS[0])
    marker = "." if len(outcomes) <= _MOST_ROWS else ""
    or_more.step(outcomes, 100 * tails, where="pre", color=COLOURS[1], marker=marker)
    for axes, title in ((exactly, "Chance of exactly N (%)"), (or_more, "Chance of N or more (%)")):
        axes.set(title=title, xlabel="N", ylim=(0, None))
        axes.locator_params("x", integer=bool(gap >= 1))
        axes.grid(axis="y")

"""Makes a chart of a comparison, with a caption that says what is left out and how to read the marks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from textwrap import wrap

import numpy as np

from dicesim.core.drawing import label_text
from dicesim.core.presentation import Chart, Comparison
from dicesim.core.statistics import ABSENT_IS_ZERO, best_known
from dicesim.core.text import capitalised, listed
from dicesim.core.wording import option_names
from dicesim.report import marks
from dicesim.report.curves import crossovers, hidden_lines, trimmed
from dicesim.report.excerpts import left_out_text
from dicesim.report.panels import Panel, panels_of

_HOW_TO_READ = {
    "dots": ("dots are simulated, with 95% intervals", ", and black ticks are exact"),
    "bars": ("bars are simulated, with 95% intervals", ", and black dots are exact"),
    "lines": ("lines are simulated, with 95% bands", ", and hollow markers are exact"),
    "heat map": ("colour is the simulated value", ", or the exact one where there is one"),
}
"""For each form, what is always said, and what is added where there are exact values."""
_INCHES_A_LETTER, _INCHES_A_LINE = 0.07, 0.21
_TITLE_WIDTH = 85


def chart_of(comparison: Comparison, already_left_out: Sequence[str] = ()) -> Chart | None:
    """Return None where there is nothing to draw yet."""
    whole, left_out = panels_of(comparison)
    if all(np.isnan(panel.best_known).all() for panel in whole):
        return None
    is_curve = whole[0].is_scale and comparison.form != "heat map"
    panels, trimming = trimmed(whole) if is_curve else (whole, "")
    notes = list(_notes(comparison, panels))
    if any(len(panel.points) < len(whole[0].points) for panel in panels):
        notes.append(trimming)
    if _is_all_exact(panels):  # Otherwise there would be no bars, and no colours to tell the series by.
        panels = [replace(p, data=p.data.assign({p.show: best_known(p.data, p.show)})) for p in panels]
    subject, key = (comparison.caption or comparison.title).rstrip("."), "; ".join(notes)
    notice = left_out_text([*already_left_out, *left_out])
    caption = f"{notice} {subject}. {capitalised(key)}.".lstrip()
    draw = partial(marks.draw, comparison, panels)
    # A figure is also saved without its caption.
    title = comparison.title
    if notice:
        title = "\n".join([f"{title}.", *wrap(notice, _TITLE_WIDTH)])
    return Chart(comparison.name, title, caption, draw, _size(comparison, panels))


def _is_all_exact(panels: list[Panel]) -> bool:
    return all(panel.data[panel.show].isnull().all() for panel in panels)


def _notes(comparison: Comparison, panels: list[Panel]) -> Iterator[str]:
    simulated, exact = _HOW_TO_READ[comparison.form]
    if comparison.show == "std_dev":  # It has no interval.
        simulated = simulated.partition(", with")[0]
    has_exact = any(np.isfinite(panel.estimates[-1]).any() for panel in panels)
    if _is_all_exact(panels):
        yield "all values are exact"
    elif has_exact:
        yield simulated + exact
    else:
        yield simulated
    if any(np.isinf(panel.best_known).any() for panel in panels):
        is_marked = marks.is_in_rows(comparison, panels[0])
        yield "∞ marks an infinite value" if is_marked else "infinite values leave gaps"
    if comparison.running:
        yield "each step is among the games that had a value there, whose share is drawn underneath"
    if ABSENT_IS_ZERO in panels[0].data[panels[0].across].attrs:
        yield "a trial that lacks a key counts as 0 there"
    if comparison.form != "lines":
        return
    names = [label_text(name) for name in option_names(panels[0].data, panels[0].series)]
    if hidden := [f"{names[one]} lies under {names[other]}" for one, other in hidden_lines(panels)]:
        yield listed(hidden, most=3)
    counts = [len(crossovers(panel)) for panel in panels if comparison.show == "at_least"]
    if any(0 < count <= marks.MOST_CROSSOVERS for count in counts):
        yield "a black ring marks two lines that swap places, between the two values of N beside it"
    if any(count > marks.MOST_CROSSOVERS for count in counts):
        yield f"crossings are not marked in a panel that has over {marks.MOST_CROSSOVERS}"


def _size(comparison: Comparison, panels: list[Panel]) -> tuple[float, float]:
    first, (rows, columns) = panels[0], marks.grid_of(panels)
    series, across = first.names(first.series), first.names(first.across)
    if comparison.form == "heat map":
        names = 0 if first.is_scale else _width(across)
        height = max(np.clip(len(series) * 0.4, 2, 7), _height(series) if _lines(series) > 1 else 0)
        return 2.5 + _width(series) + 5.0 * columns, 1.0 + rows * (height + names)
    width, height = {1: (7.0, 4.0), 2: (4.3, 3.1), 3: (3.4, 2.9)}.get(columns, (2.7, 2.0))
    if comparison.running:
        height *= 1.3
    if marks.is_in_rows(comparison, first):
        height = 0.9 + max(len(across) * min(0.9, 0.2 + 0.04 * len(series)), _height(across))
        width += _width(across) / (columns if marks.shares_names(panels) else 1)
    height += _INCHES_A_LINE * max(0, _lines([panel.title for panel in panels]) - 2)
    entries = [comparison.series, *series, comparison.reference[1] if comparison.reference else ""]
    legend = 0.7 + _width(entries) if any(entries) else 0
    return max(8.0, width * columns + legend), max(0.6 + height * rows, 1.2 + _height(series))


def _width(names: list[str]) -> float:
    return _INCHES_A_LETTER * max(len(line) for name in names for line in name.split("\n"))


def _lines(names: list[str]) -> int:
    return 1 + max(name.count("\n") for name in names)


def _height(names: list[str]) -> float:
    return _INCHES_A_LINE * _lines(names) * len(names)

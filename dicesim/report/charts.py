"""Chooses the figures that suit any measure."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from dicesim.analysis.question import Question, held_text, matchup_axes, quantity_of, varied_dimensions
from dicesim.analysis.results import Results
from dicesim.analysis.selection import Selection
from dicesim.core.drawing import COLOURS
from dicesim.core.presentation import RUNNING, TITLES, Chart, Comparison, Where
from dicesim.core.samples import is_sample
from dicesim.core.statistics import VALID_LEARNERS, best_known, cell_dims, estimate_names
from dicesim.core.text import listed, opened_with
from dicesim.report.comparisons import chart_of
from dicesim.report.curves import trimmed
from dicesim.report.effect_findings import effects_figure
from dicesim.report.excerpts import FEW_PANELS, excerpt_of, is_scale
from dicesim.report.findings import Summary, summary_of
from dicesim.report.matchups import matchup_figures
from dicesim.report.panels import MOST_POINTS, MOST_SERIES, panel_title, panels_of
from dicesim.report.settings_chart import has_room_for_entries, settings_chart, varied_settings
from dicesim.sweep.expecting import shows_a_chance

_FEW_SERIES = len(COLOURS)
_MOST_AXES_DRAWN = 3
_FEW_BARS = 30
_MOST_BARS = 150
_MOST_THRESHOLDS = 20_000


class Subject(NamedTuple):
    """One measure, from a results folder or from a dataset."""

    name: str
    long_name: str
    is_chance: bool
    means: xr.Dataset
    select: Callable[[str, Where | None], xr.Dataset]
    outcomes: NDArray
    thresholds: NDArray
    condition: str = ""

    @property
    def axes(self) -> list[str]:
        return cell_dims(self.means)

    @property
    def cells(self) -> int:
        return math.prod(self.means.sizes[axis] for axis in self.axes)


def _subject(results: Results, name: str) -> Subject:
    table = results.table(name)
    has_odds = "at_least" in table.variables
    outcomes, thresholds = (
        table.coords[d].values if has_odds else np.empty(0) for d in ("outcome", "threshold")
    )

    def select(show: str, where: Where | None) -> xr.Dataset:
        return results.select(name, show, where=where)

    means = results.select(name)
    long_name, is_chance = table.measure.long_name, table.is_yes_or_no
    return Subject(name, long_name, is_chance, means, select, outcomes, thresholds, table.condition)


def general_charts(results: Results, own_charts: bool, summary: Summary | None = None) -> Iterator[Chart]:
    """Draw what the findings refer to. Beside a model's own charts, only the sweep's question is drawn."""
    return filter(None, _charts(results, own_charts, summary or summary_of(results)))


def _charts(results: Results, own_charts: bool, summary: Summary) -> Iterator[Chart | None]:
    question = summary.question
    has_many_axes = len(varied_dimensions(results)) > _MOST_AXES_DRAWN
    is_the_users = bool(results.sweep.find or results.sweep.ask)
    if is_the_users and not has_many_axes and _is_narrowed(results, question):
        yield chart_of(_question_figure(results, question))
    if own_charts:
        return
    effects = {
        each.question.measure: each.effects for each in summary.findings if each.question and each.effects
    }
    named = [question.measure, *(each.question.measure for each in summary.findings if each.question)]
    for name in dict.fromkeys(named):
        if has_many_axes and (found := effects.get(name)):
            yield chart_of(effects_figure(found))
        else:
            # The means are all that a finding on a further measure speaks of.
            is_in_full = name == question.measure and not has_many_axes
            charts = filter(None, _of_a_measure(results, name))
            yield from charts if is_in_full else islice(charts, 1)


def _of_a_measure(results: Results, name: str) -> Iterator[Chart | None]:
    table, means = results.table(name), (subject := _subject(results, name)).means
    if not means["expected_value"].size:  # No trial has had a value.
        return
    if table.step:
        counts = Selection(table, ["trials", table.valid]).dataset()
        yield chart_of(series_figure(subject, table.step, counts[table.valid] / counts["trials"]))
        return
    if results.sweep.sample and has_room_for_entries(figure := means_figure(subject)):
        yield settings_chart(figure, varied_settings(means))
    if sides := matchup_axes(results, name):
        yield from map(chart_of, matchup_figures(results, name, sides))
    elif "at_least" not in table.variables:
        yield chart_of(means_figure(subject))
    elif table.size("outcome"):
        if table.is_yes_or_no or results.sweep.size > 1:
            yield chart_of(means_figure(subject))
        if not table.is_yes_or_no:
            yield at_least_chart(subject)
            yield from map(chart_of, clear_distribution(subject))


def _is_narrowed(results: Results, question: Question) -> bool:
    """Return whether the question goes by something other than the measure's means in every cell."""
    is_plain = question.show == results.table(question.measure).headline and question.closest_to is None
    return question.is_stated and (bool(question.where) or not is_plain)


def _question_figure(results: Results, question: Question) -> Comparison:
    table, show = results.table(question.measure), question.show
    data = results.select(question.measure, show, where=question.where)
    data = drawn_as_mean(data, show).squeeze(table.variables[show].own_dims, drop=True)
    data["expected_value"].attrs = data["expected_value"].attrs | {
        "long_name": quantity_of(results, question)
    }
    subject = _subject(results, question.measure)._replace(means=data, is_chance=shows_a_chance(table, show))
    figure, target = means_figure(subject), question.closest_to
    title = f"{figure.title}, with {held}" if (held := held_text(results, question)) else figure.title
    every = table.coords[figure.series].values.tolist() if figure.series in table.coords else []
    return replace(
        figure,
        every_series=every if len(every) <= _FEW_SERIES else (),
        name=f"{question.measure}-asked",
        title=title,
        caption=opened_with("What the sweep asks: ", figure.caption),
        reference=None if target is None else (target, "target"),
    )


def drawn_as_mean(data: xr.Dataset, show: str) -> xr.Dataset:
    """Rename another estimate, such as a chance of N or more, so that it is drawn as a mean is."""
    if show == "expected_value":
        return data
    renamed = dict(zip(estimate_names(show), estimate_names("expected_value"), strict=True))
    sizes = [name for name in ("trials", VALID_LEARNERS) if name in data]
    data = data[[*renamed, *sizes]].rename(renamed)
    unknown = data["expected_value"] * np.nan
    return data.assign(expected_value_se=unknown, std_dev_exact=unknown)


def means_figure(subject: Subject) -> Comparison:
    means, is_chance = subject.means, subject.is_chance
    mean = means["expected_value"]
    what, units = mean.attrs["long_name"], mean.attrs.get("units")
    own = [dim for dim in mean.dims if dim not in subject.axes]
    sizes = {str(dim): size for dim, size in mean.sizes.items() if size > 1}
    has_trend = any(_is_trend(means, dim) for dim in subject.axes)

    def claim(dim: str) -> tuple[bool, bool, bool, int]:
        """A few labels of the measure's own give way to a trend, and become its lines."""
        is_long = sizes[dim] > _FEW_SERIES
        return dim in own and (is_long or not has_trend), is_long, _is_trend(means, dim), sizes[dim]

    across = max(sizes, key=claim, default="")
    rest = [dim for dim in sizes if dim != across]
    series, largest = _series_among(means, rest), max(rest, key=sizes.__getitem__, default="")
    form: Literal["dots", "lines", "heat map"] = "dots"
    if largest and min(sizes[across], sizes[largest]) > _FEW_SERIES:
        form, series = "heat map", largest
    elif across and _is_trend(means, across) and (across not in own or sizes[across] > MOST_SERIES):
        form = "lines"
    title = what[:1].upper() + what[1:]
    return Comparison(
        name=f"{subject.name}-{'chance' if is_chance else 'means'}",
        title=title,
        caption=f"{title}, by {listed([dim for dim in (across, series) if dim])}" if across else title,
        data=means,
        across=across,
        value_label=f"{what} ({units})" if units and not is_chance else what,
        series=series,
        form=form,
        is_chance=is_chance,
        # A long list of the user's own names is easier to read in order.
        is_ranked=form == "dots"
        and across not in own
        and (sizes.get(across, 0) > MOST_SERIES or is_sample(means.coords, across)),
    )


def series_figure(subject: Subject, step: str, running: xr.DataArray) -> Comparison:
    """`running` is the share of the trials that had a value at each step."""
    means, figure = subject.means, means_figure(subject)
    others = [str(dim) for dim in means["expected_value"].dims if dim != step]
    keys = [dim for dim in others if dim not in subject.axes and 1 < means.sizes[dim] <= _FEW_SERIES]
    series = _series_among(means, keys or others)
    # Where a list starts late or has gaps, a game without a value may well be running.
    only_falls = not (running.diff(step) > 0).any() and running.max() == 1
    return replace(
        figure,
        caption=f"{figure.title}, by {listed([dim for dim in (step, series) if dim])}",
        data=means.assign({RUNNING: running.reset_coords(drop=True)}),
        across=step,
        series=series,
        form="lines",
        is_ranked=False,
        running="games still running" if only_falls else "games with a value",
    )


def at_least_chart(subject: Subject) -> Chart | None:
    """The cells are chosen by their means, so that no other cell's chances need be computed."""
    name, means = subject.name, subject.means
    series = _series_among(means, subject.axes)
    is_thinned = bool(series) and (is_scale(means, series) or is_sample(means.coords, series))
    if series and _FEW_SERIES < means.sizes[series] == subject.cells and not is_thinned:
        series = ""  # So many lines would tangle, and there is room for a panel each.
    most = {series: _FEW_SERIES if is_thinned else MOST_SERIES} if series else {}
    excerpt = excerpt_of(best_known(means), most)

    every = subject.thresholds
    thresholds = every[np.linspace(0, len(every) - 1, min(len(every), _MOST_THRESHOLDS), dtype=int)].tolist()

    def chances(point: dict[str, int]) -> xr.Dataset:
        labels = means.isel(excerpt.positions | {dim: [at] for dim, at in point.items()}).coords
        where = {dim: labels[dim].values.tolist() for dim in subject.axes}
        where["threshold"] = thresholds
        return subject.select("at_least", where).squeeze(list(point), drop=True)

    titles = xr.Variable(TITLES, [panel_title(means, point) for point in excerpt.panels])
    data = xr.concat([chances(point) for point in excerpt.panels], titles, data_vars="all")
    title = f"Chance that {subject.long_name} is N or more{subject.condition}"
    curves = Comparison(f"{name}-at-least", title, title, data, "threshold", f"P({name} ≥ N)", series)
    curves = replace(curves, show="at_least", form="lines", is_chance=True)
    return chart_of(curves, excerpt.left_out)


def distribution_figure(subject: Subject) -> Comparison:
    title, data = (
        f"Distribution of {subject.long_name}{subject.condition}",
        subject.select("probability", None),
    )
    name, series = f"{subject.name}-distribution", _series_among(subject.means, subject.axes)
    return Comparison(name, title, title, data, "outcome", "chance", series, "probability", "bars", True)


def clear_distribution(subject: Subject) -> Iterator[Comparison]:
    """Draw a distribution only where every cell fits, and single outcomes are wide enough to see."""
    series = _series_among(subject.means, subject.axes)
    count = subject.means.sizes[series] if series else 1
    if count > _FEW_SERIES or subject.cells > count * FEW_PANELS or len(subject.outcomes) > MOST_POINTS:
        return
    if subject.outcomes.dtype.kind == "f":  # Fractions are not evenly spaced, as bars are.
        return
    bars = distribution_figure(subject)
    outcomes = [panel.points for panel in trimmed(panels_of(bars)[0])[0]]
    span = max(int(points[-1]) - int(points[0]) + 1 for points in outcomes)
    has_gaps = any(np.ptp(points) >= len(points) for points in outcomes)
    if span * count <= _MOST_BARS:
        yield replace(bars, form="lines") if span * count > _FEW_BARS and series and not has_gaps else bars


def _is_trend(means: xr.Dataset, dim: str) -> bool:
    return is_scale(means, dim) and means.sizes[dim] > 2


def _series_among(means: xr.Dataset, dims: Sequence[str]) -> str:
    """What is compared within a panel: names sooner than numbers, and few enough for a colour each."""

    def claim(dim: str) -> tuple[bool, bool, int]:
        return not is_scale(means, dim), means.sizes[dim] <= _FEW_SERIES, means.sizes[dim]

    return max((dim for dim in reversed(dims) if means.sizes[dim] > 1), key=claim, default="")

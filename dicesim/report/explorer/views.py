"""The views that the explorer may offer: each is one variable of one measure."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from dicesim.analysis.cautions import refuse_rounded_outcome
from dicesim.analysis.question import Question
from dicesim.analysis.results import Results
from dicesim.analysis.selection import Selection
from dicesim.analysis.shares import chance_of_none, chances_between, round_edges
from dicesim.analysis.verdicts import Contest, joined
from dicesim.core.errors import InputError
from dicesim.core.measures.table import MeasureTable
from dicesim.core.statistics import quantile_share, spread_as
from dicesim.report.explorer.dimensions import combinations_of, dimension_of, ranges_of
from dicesim.sweep.conditions import JOINED

_TITLES = {"expected_value": "mean", "probability": "distribution", "at_least": "N or more"}
_MOST_OUTCOMES, _MOST_FRACTIONS = 20_000, 100
_RANGES, _THRESHOLDS = 50, 200
_MOST_DIMENSIONS_DRAWN = 2


class View(NamedTuple):
    name: str
    """The address knows it by this, among the views of its measure."""
    title: str
    measure: str
    data: xr.Dataset
    variable: str
    """The variable of `data` that holds the estimates."""
    column: str
    """What `dicesim query` calls them."""
    dimensions: list[dict[str, Any]]
    cells: NDArray
    """Each estimate's cell of the sweep."""
    is_chance: bool
    contest: Contest | None = None
    question: Question | None = None
    """The sweep's question, if the page opens on this view."""
    shares: NDArray | None = None
    share_title: str = ""
    by: str = ""

    @property
    def dims(self) -> tuple[str, ...]:
        return tuple(map(str, self.data[self.variable].dims))

    def left_out(self, dim: str) -> list[int]:
        """Return the positions of the labels that the question does not ask about."""
        if not self.question or dim not in self.question.where:
            return []
        asked = set(self.question.where[dim])
        return [at for at, label in enumerate(self.data[dim].values.tolist()) if label not in asked]


class Wanted(NamedTuple):
    """A view before any of it is computed."""

    text: str
    numbers: int
    priority: int
    """Those with a higher number are left out sooner."""
    make: Callable[[], View]


def wanted_views(results: Results, question: Question) -> Iterator[Wanted]:
    for table in map(results.table, results.sweep.measure_names):
        name, is_asked = table.measure.name, table.measure.name == question.measure
        if is_asked and _needs_its_own_view(table, question):
            if _can_be_asked(table, question):
                numbers = _numbers_asked(table, question)
                yield Wanted(f"{name} (as asked)", numbers, 0, partial(_question_view, results, question))
            is_asked = False
        for show in _shows(table):
            asked = question if is_asked and show == question.show else None
            text, priority = f"{name} ({_title(table, show)})", 0 if asked else 1 + (show != table.headline)
            if not _is_binned(table, show):
                fits = all(table.size(dim) <= _MOST_OUTCOMES for dim in table.variables[show].own_dims)
                numbers = table.numbers_in(show) if fits else np.iinfo(np.int64).max
                yield Wanted(text, numbers, priority, partial(plain_view, results, name, show, asked))
            elif show == "probability":
                yield Wanted(text, _RANGES * results.sweep.size, priority, partial(_ranges, results, name))
            else:
                yield Wanted(text, _THRESHOLDS * results.sweep.size, priority, partial(_tails, results, name))
        if table.valid and not table.step and (numbers := table.numbers_in(table.valid)):
            yield Wanted(f"{name} (chance of None)", numbers, 1, partial(_nones, results, name))


def _shows(table: MeasureTable) -> list[str]:
    shows = [table.headline] if table.is_yes_or_no else _TITLES
    return [
        show for show in shows if show in table.variables.keys() - table.hidden and table.numbers_in(show)
    ]


def _is_binned(table: MeasureTable, show: str) -> bool:
    if show == table.headline or (show == "at_least" and table.cells.thresholds):
        return False
    return table.size("outcome") > (_MOST_FRACTIONS if table.measure.is_binned else _MOST_OUTCOMES)


def _title(table: MeasureTable, show: str) -> str:
    if show != table.headline:
        return _TITLES[show]
    return "chance" if table.is_yes_or_no else "mean"


def _can_be_asked(table: MeasureTable, question: Question) -> bool:
    try:
        refuse_rounded_outcome(table, [question.show], question.where)
    except InputError:
        return False
    return table.numbers_in(question.show) > 0


def _needs_its_own_view(table: MeasureTable, question: Question) -> bool:
    """A verdict allows for every contest in its view, so a narrower question has a narrower view.

    A question that only leaves some options out opens the plain view without them.
    """
    table.offer(question.show)
    if question.show not in _shows(table) or _is_binned(table, question.show):
        return True
    if len(question.among) > _MOST_DIMENSIONS_DRAWN:
        return question.is_stated
    return bool(question.where) and (question.is_race or not set(question.where) <= set(question.among))


def _numbers_asked(table: MeasureTable, question: Question) -> int:
    selection = Selection(table, [question.show], question.where)
    return int(np.prod([len(selection.coords[dim].values) for dim in selection.dims]))


def plain_view(results: Results, measure: str, show: str, question: Question | None = None) -> View:
    table, data = results.table(measure), results.select(measure, show)
    contest = Contest(results, measure, data, data, "", show, show, {}, False)
    view = _view(results, measure, data, show)
    view = view._replace(title=_title(table, show), is_chance=contest.is_chance)
    return _with_shares(view._replace(contest=contest, question=question), results)


def _view(results: Results, measure: str, data: xr.Dataset, variable: str, where: Any = None) -> View:
    table, like = results.table(measure), data[variable]
    cells = spread_as(xr.DataArray(Selection(table, ["trials"], where).cells, dims=table.axes), like)
    dimensions = [dimension_of(results.sweep, data, str(dim)) for dim in like.dims]
    return View(variable, "", measure, data, variable, variable, dimensions, cells, is_chance=True)


def sample_sizes(view: View) -> NDArray:
    """Return the trials behind each estimate. A dataset counts 1 in a cell that has run without a value."""
    like = view.data[view.variable]
    return np.where(np.isnan(like.values), 0, spread_as(view.data["trials"], like))


def _with_shares(view: View, results: Results) -> View:
    """Add the share of each cell's trials that an estimate is among, if it is not among all."""
    table = results.table(view.measure)
    if not table.valid or quantile_share(view.column):
        return view
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = sample_sizes(view) / np.array([record.trials for record in results.records])[view.cells]
    if table.measure.given:
        return view._replace(shares=shares, share_title="Share of trials")
    if not table.step:
        return view._replace(shares=1 - shares, share_title="Chance of None")
    # Where a list starts late or has gaps, a game without a value may well be running.
    only_falls = not (np.diff(shares) > 0).any() and (shares == 1).any()
    return view._replace(shares=shares, share_title="Still running" if only_falls else "With a value")


def _question_view(results: Results, question: Question) -> View:
    measure, where = question.measure, question.where
    if question.among:
        asked = {dim: list(labels) for dim, labels in where.items()}
        contest = Contest.read(results, JOINED.join(question.among), measure, question.show, asked)
    else:
        data = results.select(measure, question.show, where=where)
        contest = Contest(results, measure, data, data, "", question.show, question.show, where, False)
    view = _view(results, measure, contest.by_axes, contest.show, where)
    if len(question.among) > _MOST_DIMENSIONS_DRAWN:
        cells = joined(contest.by_axes[contest.show].copy(data=view.cells), contest.among).values
        dimensions = [each for each in view.dimensions if each["name"] not in question.among]
        dimensions.append(combinations_of(results.sweep, contest.by_axes, question.among))
        view = view._replace(data=contest.data, cells=cells, dimensions=dimensions)
        question = question._replace(among=(contest.among,))
    view = view._replace(
        name="question",
        title="as asked",
        column=question.show,
        is_chance=contest.is_chance,
        contest=contest,
        question=question,
    )
    return view if results.table(measure).step else _with_shares(view, results)


def _ranges(results: Results, measure: str) -> View:
    edges = round_edges(results.table(measure), _RANGES)
    view = _view(results, measure, chances_between(results, measure, edges), "probability")
    view = view._replace(title=_TITLES["probability"], dimensions=[*view.dimensions[:-1], ranges_of(edges)])
    return _with_shares(view, results)


def _tails(results: Results, measure: str) -> View:
    edges = round_edges(results.table(measure), _THRESHOLDS)
    return plain_view(results.with_thresholds(measure, edges), measure, "at_least")


def _nones(results: Results, measure: str) -> View:
    view = _view(results, measure, chance_of_none(results, measure), "probability")
    return view._replace(name="none", title="chance of None", column="chance_of_none")

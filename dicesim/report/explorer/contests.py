"""Every verdict that a view can show, found as `dicesim best --among` finds it."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.analysis.verdicts import Contest, joined
from dicesim.core.measures.batches import COUNT
from dicesim.core.statistics import (
    IS_STEP,
    PAIRING,
    Field,
    Goal,
    duels,
    duels_cost,
    exact_order,
    likely_levels,
    may_go_by_trials,
)
from dicesim.report.excerpts import is_scale
from dicesim.report.explorer.views import View
from dicesim.sweep.conditions import JOINED

_MOST_DIMENSIONS_PAIRED = 5
_MOST_PAIRED_WITH_RUNNERS_UP, _MOST_PAIRED_IN_THE_QUESTION = 50, 2_000
_IS_UNRUN, _HAS_VALUE, _IS_COMMON = 1, 2, 4
_COST_OF_A_LEVEL, _COST_OF_AN_EXACT_VALUE = 50_000, 10


class ViewContest(NamedTuple):
    among: tuple[str, ...]
    """These are dimensions of the view's data, in its order."""
    contest: Contest
    places: int

    @property
    def batches(self) -> int:
        return COUNT if PAIRING[0] in self.contest.data else 0


def contests_of(view: View) -> list[ViewContest]:
    if not (whole := view.contest):
        return []
    # A runner-up doubles the work, and paired estimates take hundreds of times more than others.
    most = _MOST_PAIRED_IN_THE_QUESTION if view.question else _MOST_PAIRED_WITH_RUNNERS_UP
    places = 1 if PAIRING[0] in view.data and view.cells.size > most else 2
    found = []
    for among in _dimensions_compared(view):
        name = JOINED.join(among)
        data = view.data if len(among) == 1 else joined(view.data, name)
        found.append(ViewContest(among, whole._replace(data=data, among=name), places))
    return found


def _dimensions_compared(view: View) -> Iterator[tuple[str, ...]]:
    """There is a contest along each dimension but a curve's and, for means, along each two together."""
    data, asked = view.data, view.question.among if view.question else ()

    def is_curve(dim: str) -> bool:
        return IS_STEP in data[dim].attrs or (dim in ("outcome", "threshold") and is_scale(data, dim))

    varied = [dim for dim in view.dims if data.sizes[dim] > 1]
    rivals = [dim for dim in varied if dim in asked or not is_curve(dim)]
    yield from combinations(rivals, 1)
    has_steps = any(IS_STEP in data[dim].attrs for dim in varied)
    has_pairs = view.variable == "expected_value" and len(rivals) <= _MOST_DIMENSIONS_PAIRED and not has_steps
    yield from (pair for pair in combinations(rivals, 2) if has_pairs or set(pair) == set(asked))


def goals_of(view: View) -> dict[str, Goal]:
    """The first is the view's usual one."""
    goals, question = {"highest": Goal(), "lowest": Goal(lowest=True)}, view.question
    if question and question.closest_to is not None:
        return {"closest": Goal(closest_to=question.closest_to), **goals}
    return dict(reversed(goals.items())) if question and question.lowest else goals


def standings(view: View, contests: list[ViewContest]) -> dict[str, NDArray]:
    """Give each option its place, 1 or 2, or else 0. The arrays have a row for each contest."""
    arrays = {}
    for n, each in enumerate(contests):
        for name, goal in goals_of(view).items():
            ranking = each.contest.rank(places=each.places, **goal._asdict())
            arrays[f"{n}.{name}.place"] = np.minimum(ranking.standing.values, 2).astype(np.uint8)
            arrays[f"{n}.{name}.isExact"] = ranking.is_exact.values.astype(np.uint8)
    return arrays


class Allowance:
    """The work that a page may spend on verdicts among fewer options, roughly in numbers looked at."""

    def __init__(self, work: int) -> None:
        self._left = work

    def spend(self, work: int) -> bool:
        if work > self._left:
            return False
        self._left -= work
        return True


def subset_tables(view: View, contests: list[ViewContest], allowance: Allowance) -> dict[str, NDArray]:
    """Return what standings.js needs for a verdict once options are left out, as far as the work allows."""
    arrays: dict[str, NDArray] = {}
    for n, each in enumerate(contests):
        contest = each.contest
        if allowance.spend(_COST_OF_AN_EXACT_VALUE * contest.data[contest.show].size):
            field = Field(contest.data, contest.among, contest.show)
            tables = _exact_tables(view, field) | _duel_tables(view, each, field, allowance)
            arrays |= {f"{n}.{name}": array for name, array in tables.items()}
    return arrays


def _exact_tables(view: View, field: Field) -> dict[str, NDArray]:
    marks = {_IS_UNRUN: field.is_unrun, _HAS_VALUE: field.has_value, _IS_COMMON: field.is_common}
    flags = np.sum([np.where(marked, flag, 0) for flag, marked in marks.items()], axis=0)
    tables = {"flags": flags.astype(np.uint8), "areGroups": np.array([field.are_groups], np.uint8)}
    if field.least_clear.any():
        tables["leastClear"] = field.least_clear
    if field.has_exact.any():
        for name, goal in goals_of(view).items():
            if not goal.lowest:  # The page turns the order of the highest round.
                tables[f"{name}.bottom"], tables[f"{name}.top"] = map(_narrow, exact_order(field, goal))
    return tables


def _duel_tables(view: View, each: ViewContest, field: Field, allowance: Allowance) -> dict[str, NDArray]:
    if not may_go_by_trials(field):
        return {}
    levels = likely_levels(field, [view.data.sizes[dim] for dim in each.among], _asked_about(view, each))
    if not allowance.spend(_COST_OF_A_LEVEL * len(levels)):
        return {}
    cost = duels_cost(field, len(levels), each.batches)
    goals = {name: goal for name, goal in goals_of(view).items() if allowance.spend(cost)}
    if not goals:
        return {}
    tables: dict[str, Any] = {"levels": np.array(levels, float)}
    for name, found in zip(goals, duels(field, list(goals.values()), levels), strict=True):
        tables |= {f"{name}.{part}": _narrow(array) for part, array in found._asdict().items()}
    return tables


def _asked_about(view: View, each: ViewContest) -> NDArray:
    """Mark the options that the page opens with."""
    masks = [np.isin(np.arange(view.data.sizes[dim]), view.left_out(dim), invert=True) for dim in each.among]
    return reduce(np.logical_and.outer, masks).ravel()


def _narrow(positions: NDArray) -> NDArray:
    return positions.astype(np.min_scalar_type(positions.max(initial=0)))

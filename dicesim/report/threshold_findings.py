"""Tells when the option that is likeliest to reach N or more changes with N, which no mean can show."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import xarray as xr

from dicesim.analysis.answers import Standings
from dicesim.analysis.question import scope_text
from dicesim.core.measures.base import Label
from dicesim.core.statistics import rank
from dicesim.core.wording import contests, option_names, setting, span_texts
from dicesim.report.excerpts import is_scale

_MOST_PAIRED = 6
_MOST_SPANS = 6
_MOST_CHANCES = 1_000_000
_MOST_OPEN = 2

_Leaders = tuple[tuple[int, ...], str]
"""The positions of the options in first place, and why they share it."""


def threshold_finding(standings: Standings) -> str:
    """Tell it for one contest. Return nothing if the options keep their order at every N."""
    question, results, ranking = standings.question, standings.contest.results, standings.ranking
    table, among = results.table(question.measure), standings.contest.among
    if question.show != "expected_value" or "at_least" not in table.variables or table.is_yes_or_no:
        return ""
    if among not in results.sweep.axes or len(standings.open_dims) > _MOST_OPEN:
        return ""
    if not 1 < table.size("threshold") <= _MOST_CHANCES:
        return ""
    if is_scale(ranking, among) and ranking.sizes[among] > _MOST_PAIRED:  # Their lead passes along the scale.
        return ""
    contest = standings.telling_contest
    means = ranking["value"].isel(standings.point_of(contest)).squeeze(drop=False)
    where = scope_text(results, question, standings.place_text(contest))
    goal = "to reach N or more"
    if len(results.sweep.measure_names) > 1 or table.condition:
        goal += f" ({table.measure.long_name}{table.condition})"

    def chances(cells: xr.DataArray) -> xr.Dataset:
        labels = {axis: cells[axis].values.ravel().tolist() for axis in table.axes}
        return results.select(question.measure, "at_least", where=labels).squeeze(set(table.axes) - {among})

    if among not in means.dims or (means := means.dropna(among)).size < 2:
        return ""
    is_whole = table.size("threshold") * means.size <= _MOST_CHANCES
    if is_whole and (likeliest := _likeliest(chances(means), among)):
        return f"{where}{'the' if where else 'The'} likeliest {goal} is {likeliest}."
    top = means.isel({among: np.argsort(-means.values, kind="stable")[:_MOST_PAIRED]})
    return next((f"{where}{text}." for text in _crossovers(chances(top), among, goal)), "")


def _likeliest(chances: xr.Dataset, among: str) -> str:
    """Return nothing unless two options each have the lead to themselves somewhere."""
    names, spans = option_names(chances, among), _spans(rank(chances, among, "at_least"))
    alone = [(names[positions[0]], span) for (positions, _), span in spans.items() if len(positions) == 1]
    if len(alone) < 2:
        return ""
    parts = [f"{name} for {span}" for name, span in alone[:_MOST_SPANS]]
    return "; ".join([*parts, "and so on"] if len(alone) > _MOST_SPANS else parts)


def _crossovers(chances: xr.Dataset, among: str, goal: str) -> Iterator[str]:
    """Find pairs of options that swap places, which they can do beneath a third that is above both."""
    names, pairs = option_names(chances, among), list(combinations(range(chances.sizes[among]), 2))
    ranking = rank(chances.isel({among: xr.Variable(("_pair", "_side"), pairs)}), "_side", "at_least")
    for index, (first, second) in enumerate(pairs):
        spans = _spans(ranking.isel(_pair=index))
        above, below = (spans.get(((side,), "")) for side in (0, 1))
        if above and below:
            ties = "".join(f" ({tie} for {span})" for (_, tie), span in spans.items() if tie)
            yield (
                f"{names[first]} is likelier than {names[second]} {goal} for {above}, "
                f"and less likely for {below}{ties}"
            )


def _spans(ranking: xr.Dataset) -> dict[_Leaders, str]:
    """The values of N at which each set of options is in first place."""
    thresholds: dict[_Leaders, list[Label]] = defaultdict(list)
    for threshold, places in zip(ranking.threshold.values.tolist(), contests(ranking), strict=True):
        for place in places:
            thresholds[tuple(place.positions), place.tie].append(threshold)
    return {leaders: setting("threshold", *span_texts(found)) for leaders, found in thresholds.items()}

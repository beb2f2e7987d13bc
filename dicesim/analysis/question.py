"""A sweep's own question, on which its report, its explorer and a run's last words open."""

from itertools import combinations
from typing import NamedTuple

from dicesim.analysis.results import Results
from dicesim.analysis.stored_model import reporting_model
from dicesim.core.errors import InputError
from dicesim.core.presentation import Where
from dicesim.sweep.conditions import JOINED, read_where, selectable_labels
from dicesim.sweep.resolved import Find

Sides = tuple[str, str]
_MOST_IN_A_MATCHUP = 40


class Question(NamedTuple):
    measure: str
    show: str
    """The variable to go by, such as "expected_value", "at_least", "probability" or "median"."""
    among: tuple[str, ...]
    """Each combination of these dimensions' labels is an option. It is empty if there is only one number."""
    where: Where
    """The labels that are asked about, thresholds included. Any other dimension is kept whole."""
    lowest: bool = False
    closest_to: float | None = None
    within: float | None = None
    is_stated: bool = False
    """Whether the sweep or its model asks this. If not, nothing says that more is better."""
    is_race: bool = False


def question_of(results: Results) -> Question:
    """Return the question of the sweep's `find` or `ask`, or else its model's, or else the plainest one."""
    sweep = results.sweep
    if asked := sweep.find or sweep.ask:
        return _as_stated(results, asked)
    model = reporting_model(sweep)
    if model and (topic := model.topic(results)):
        return Question(topic.measure, "expected_value", topic.among, topic.where, is_stated=True)
    table = results.table()
    return Question(table.measure.name, table.headline, _compared_by_default(results), {})


def _as_stated(results: Results, asked: Find) -> Question:
    table = results.table(asked.measure)
    table.offer(asked.show)
    labels, where, is_stated = selectable_labels(table, [asked.show]), {}, True
    try:
        where = dict(read_where(asked.where, labels))
    except InputError:  # No trial has had the outcome that it names.
        is_stated = False
    goal = asked.lowest, asked.closest_to, asked.within
    among = tuple(asked.among.split(JOINED))
    return Question(asked.measure, asked.show, among, where, *goal, is_stated, bool(results.sweep.find))


def _compared_by_default(results: Results) -> tuple[str, ...]:
    """Names are compared sooner than amounts, and a longer list of names sooner than a shorter."""
    table, dimensions = results.table(), results.sweep.dimensions
    if sides := matchup_axes(results, table.measure.name):
        return sides[:1]
    varied = [dim for dim, labels in dimensions.items() if len(labels) > 1]
    if named := [dim for dim in varied if isinstance(dimensions[dim][0], str)]:
        return (max(named, key=table.size),)
    own = table.variables[table.headline].own_dims
    return tuple(varied or [dim for dim in own if table.size(dim) > 1 and dim != table.step])


def matchup_axes(results: Results, measure: str) -> Sides | None:
    """Find two axes with the same names, if the measure says how the first of them did against the second."""
    sweep = results.sweep
    asked = sweep.find or sweep.ask
    if measure != (asked.measure if asked else sweep.measure_names[0]) or results.table(measure).mean_dims:
        return None
    for (one, ours), (other, theirs) in combinations(sweep.dimensions.items(), 2):
        if set(ours) == set(theirs) and 2 < len(ours) <= _MOST_IN_A_MATCHUP and isinstance(ours[0], str):
            return (other, one) if asked and asked.among == other else (one, other)
    return None

"""A sweep's own question, on which its report, its explorer and a run's last words open."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from dicesim.analysis.results import Results
from dicesim.analysis.stored_model import reporting_model
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError
from dicesim.core.measures.base import Label
from dicesim.core.presentation import Where
from dicesim.core.text import listed
from dicesim.core.wording import option_name, setting, span_texts
from dicesim.sweep.conditions import JOINED, read_where, selectable_labels
from dicesim.sweep.resolved import Find

Sides = tuple[str, str]
_MOST_IN_A_MATCHUP, _MOST_NAMED = 40, 4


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
    fault: str = ""
    """Why the stated question cannot be answered yet, as when no trial has had the outcome that it names."""


def question_of(results: Results) -> Question:
    """Return the question of the sweep's `find` or `ask`, or else its model's, or else the plainest one."""
    sweep = results.sweep
    if asked := sweep.find or sweep.ask:
        return _as_stated(results, asked)
    model = reporting_model(sweep)
    if model and (topic := model.topic(results)):
        return Question(topic.measure, "expected_value", topic.among, topic.where, is_stated=True)
    return plain_question(results, sweep.measure_names[0])


def _as_stated(results: Results, asked: Find) -> Question:
    table = results.table(asked.measure)
    table.offer(asked.show)
    among, goal = tuple(asked.among.split(JOINED)), (asked.lowest, asked.closest_to, asked.within)
    question = Question(asked.measure, asked.show, among, {}, *goal, True, bool(results.sweep.find))
    try:
        return question._replace(where=read_where(asked.where, selectable_labels(table, [asked.show])))
    except InputError as error:
        return question._replace(is_stated=False, fault=str(error))


def plain_question(results: Results, measure: str) -> Question:
    """Ask where a measure is highest. The longest list of names is compared, or else all the amounts."""
    table, varied = results.table(measure), varied_dimensions(results)
    named = [dim for dim in varied if isinstance(results.sweep.dimensions[dim][0], str)]
    own = [dim for dim in table.variables[table.headline].own_dims if table.size(dim) > 1]
    among = [max(named, key=table.size)] if named else varied or [dim for dim in own if dim != table.step]
    sides = matchup_axes(results, measure)
    return Question(measure, table.headline, sides[:1] if sides else tuple(among), {})


def closing_cautions(results: Results) -> list[str]:
    """Return the cautions on what a run prints or returns: its question, first measure and expectations."""
    measures = [question_of(results).measure, results.sweep.measure_names[0]]
    measures += [expectation.measure for expectation in results.sweep.expectations]
    return results.cautions(list(dict.fromkeys(measures)))


def varied_dimensions(results: Results) -> list[str]:
    return [dim for dim, labels in results.sweep.dimensions.items() if len(labels) > 1]


def quantity_of(results: Results, question: Question) -> str:
    """Name what the question goes by, as in "chance that total is 10 or more"."""
    table = results.table(question.measure)
    table.offer(question.show)
    variable = table.variables[question.show]
    chosen = {dim: question.where.get(dim, ()) for dim in variable.own_dims}
    labels = {dim: key_text(along[0]) for dim, along in chosen.items() if len(along) == 1}
    name, measure = variable.attrs["long_name"], table.measure.long_name
    if question.show == "at_least":
        name = f"chance that {measure} is {labels.pop('threshold', 'N')} or more{table.condition}"
    elif question.show == "probability" and "outcome" in labels:
        name = f"chance that {measure} is {labels.pop('outcome')}{table.condition}"
    elif question.show == "probability":
        name = f"chance of an outcome of {measure}{table.condition}"
    if table.step in labels:
        name += f" at {table.step} {labels.pop(table.step)}"
    entries = [option_name(dim, chosen[dim][0]) for dim in labels]
    return f"{name} for {listed(entries)}" if entries else name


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


def held_text(results: Results, question: Question) -> str:
    """Name the axes that the question holds at one label, as in "sides = 20"."""
    varied = [name for name, labels in results.sweep.selectable.items() if len(labels) > 1]
    held = {name: question.where[name] for name in varied if len(question.where.get(name, ())) == 1}
    return listed([setting(name, key_text(label)) for name, [label] in held.items()])


def labels_text(dim: str, labels: list[Label]) -> str:
    if type(labels[0]) in (int, float):
        return setting(dim, *span_texts(labels))
    return setting(dim, listed(list(map(key_text, labels)), most=_MOST_NAMED))


def left_out_text(results: Results, question: Question, dims: Iterable[str]) -> str:
    """Name the labels that the question omits from these dimensions, where it keeps more than one."""
    narrowed = [dim for dim in dims if len(question.where.get(dim, ())) > 1]
    if not narrowed:
        return ""
    every, parts = selectable_labels(results.table(question.measure), [question.show]), []
    for dim in narrowed:
        asked = set(question.where[dim])
        if not (omitted := [label for label in every[dim] if label not in asked]):
            continue
        if dim in question.among and isinstance(omitted[0], str):
            parts.append(listed([option_name(dim, label) for label in omitted], most=_MOST_NAMED))
        else:
            parts.append(labels_text(dim, omitted))
    return ", and ".join(parts)


def scope_text(results: Results, question: Question, place: str = "") -> str:
    """Open a sentence that holds for only part of the sweep, as in "With sides = 20, leaving out d4, ".

    `place` holds fixed every dimension that the question leaves open.
    """
    held = " and ".join(filter(None, [held_text(results, question), place]))
    left_out = left_out_text(results, question, question.among if place else question.where)
    if held and left_out:
        return f"With {held}, leaving out {left_out}, "
    if left_out:
        return f"Leaving out {left_out}, "
    return f"With {held}, " if held else ""

"""What `dicesim effects` says of each measure, as far as the work stays small."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dicesim.analysis.effects import Effects, effects_of
from dicesim.analysis.question import Question
from dicesim.analysis.results import Results
from dicesim.core.errors import InputError
from dicesim.core.presentation import Where
from dicesim.core.text import listed, one_line
from dicesim.report.packing import finite

_MOST_FITS, _MOST_CELLS_FITTED, _MOST_ENTRIES = 16, 30_000, 4


def effects_by_measure(results: Results, question: Question) -> list[dict[str, Any]]:
    """There is nothing to rank unless two axes vary."""
    if sum(len(labels) > 1 for labels in results.axes.values()) < 2:
        return []
    found, fits = [], min(_MOST_FITS, max(1, _MOST_CELLS_FITTED // results.sweep.size))
    for measure, show, where in list(_subjects(results, question))[:fits]:
        with suppress(InputError):  # Too few cells have results.
            effects = effects_of(results, measure, show, {dim: list(labels) for dim, labels in where.items()})
            found.append(_described(effects, where))
    return found


def _subjects(results: Results, question: Question) -> Iterator[tuple[str, str, Where]]:
    """An effect is on one number a cell, so each of a measure's few labels has its own."""
    asked = results.table(question.measure)
    asked.offer(question.show)
    own = asked.variables[question.show].own_dims
    if is_one_number := all(len(question.where.get(dim, ())) == 1 for dim in own):
        yield question.measure, question.show, {dim: question.where[dim] for dim in own}
    for table in map(results.table, results.sweep.measure_names):
        if is_one_number and table is asked:
            continue
        if not (dims := table.variables[table.headline].own_dims):
            yield table.measure.name, table.headline, {}
        elif len(dims) == 1 and not table.step and table.size(dims[0]) <= _MOST_ENTRIES:
            for label in table.coords[dims[0]].values.tolist():
                yield table.measure.name, table.headline, {dims[0]: [label]}


def _described(effects: Effects, where: Where) -> dict[str, Any]:
    entries = [f"{'N' if dim == 'threshold' else dim} = {label}" for dim, [label] in where.items()]
    return {
        "measure": effects.measure,
        "entry": one_line(listed(entries)) if entries else "",
        "axes": [
            {
                "name": effect.axis,
                "size": finite(effect.size),
                "isSure": bool(effect.is_sure),
                "sentence": one_line(effects.effect_sentence(effect)),
            }
            for effect in effects.effects
        ],
        "interactions": [one_line(effects.interaction_sentence(pair)) for pair in effects.interactions],
    }

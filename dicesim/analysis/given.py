"""A sweep's results among only those trials in which one measure had a certain value."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from dicesim.core.errors import InputError, suggestion
from dicesim.core.measures.base import Label
from dicesim.core.measures.by_learner import for_every_learner
from dicesim.core.measures.record import Record
from dicesim.core.measures.returned import MOST_GROUPS
from dicesim.core.measures.splits import SPLITS
from dicesim.core.text import counted
from dicesim.sweep.conditions import Conditions, pairs_of
from dicesim.sweep.resolved import ResolvedSweep

_ONES, _ZEROS = ("true", "yes", "1.0"), ("false", "no", "0.0")


class Given(NamedTuple):
    condition: str
    sweep: ResolvedSweep
    records: list[Record]
    cautions: list[str]


def given_that(conditions: Conditions, sweep: ResolvedSweep, records: Sequence[Record]) -> Given:
    """The other measures become optional: they have a value in just the trials that meet the condition."""
    (name, typed), *others = pairs_of(conditions, "--given", "MEASURE=VALUE, as in won=1")
    if others:
        raise InputError(
            "--given takes one condition. For two, have the game return a label that joins them."
        )
    if not sweep.holds_code:
        raise InputError(f"--given is for a game of your own. {sweep.model} keeps each measure by itself.")
    name = sweep.measure_named(name.strip())
    if len(sweep.measure_names) == 1:
        raise InputError(f"The game returns only {name}, so there is nothing else to look at given it.")
    counts, answers = ([_groups(getattr(r, part), name) for r in records] for part in ("totals", "answers"))
    unsplit = [cell for cell, record in enumerate(records) if record.trials and SPLITS not in record.totals]
    too_many = [cell for cell, r in enumerate(records) if SPLITS in r.totals and counts[cell] is None]
    cautions = [
        text.format(cells=f"{counted(len(cells), 'cell')}, such as {sweep.cell_text(cells[0])}", name=name)
        for cells, text in ((unsplit, _UNSPLIT), (too_many, _TOO_MANY))
        if cells
    ]
    if cautions and not any([*counts, *answers]):
        raise InputError(cautions[-1])
    label = _label(name, typed, {label for groups in (*counts, *answers) for label in groups or ()})
    chosen = [
        replace(
            record,
            trials=0 if totals is None else record.trials,
            totals=for_every_learner(lambda own: (_groups(own, name) or {}).get(label, {}), record.totals),
            answers=(exact or {}).get(label, {}),
        )
        for record, totals, exact in zip(records, counts, answers, strict=True)
    ]
    among: Any = partial(replace, optional=True, given=f"{name}={label}")
    layouts = [tuple(among(m) for m in layout if m.name != name) for layout in sweep.layouts]
    never = [cell for cell, r in enumerate(chosen) if r.trials and not _has_trials(r, layouts[0])]
    if never:
        place = ""
        if sweep.axes:
            place = f" in {counted(len(never), 'cell')}, such as {sweep.cell_text(never[0])}"
        cautions.append(f"{name}={label} never occurred{place}, so the trials say nothing there.")
    return Given(
        name, replace(sweep, layouts=layouts, rulings=sweep.rulings._replace(raced={})), chosen, cautions
    )


_UNSPLIT = (
    "The trials of {cells}, were stored without the splits that --given needs. "
    "To count them again, run the sweep into a new folder with --out."
)
_TOO_MANY = f"--given needs a yes or no, or up to {MOST_GROUPS} labels. {{name}} is neither in {{cells}}."


def _groups(stored: Any, name: str) -> dict[Label, Any] | None:
    return stored[SPLITS].parts.get(name) if SPLITS in stored else None


def _has_trials(record: Record, measures: Sequence[Any]) -> bool:
    return any(m.name in record.totals and m.valid(record.totals[m.name], record.trials) for m in measures)


def _label(name: str, typed: str, labels: set[Label]) -> Label:
    if typed in labels:
        return typed
    word = typed.strip().casefold()
    for wanted in (word, "1" if word in _ONES else "0" if word in _ZEROS else word):
        for label in sorted(labels, key=str):
            if str(label).casefold() == wanted:
                return label
    raise InputError(f"{name}={typed} never occurred. {suggestion(typed, sorted(map(str, labels)))}")

"""A sweep's results among the trials that meet `--given`, with a further axis for the values of `--by`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dicesim.analysis.groups import Group, Groups, Question, check_group_limit, not_whole
from dicesim.analysis.trial_conditions import read_conditions, read_subject
from dicesim.analysis.trust import cells_text
from dicesim.core.argument_types import check_name
from dicesim.core.errors import InputError
from dicesim.core.measures.base import Answers, Label
from dicesim.core.measures.record import Record
from dicesim.core.statistics import GROUPS, GROUPS_ARE_RELATED
from dicesim.core.text import counted, free_name, listed
from dicesim.store.kept import how_to_keep, read_kept
from dicesim.store.storage import Storage
from dicesim.sweep.axes import RESERVED_NAMES
from dicesim.sweep.conditions import Conditions
from dicesim.sweep.resolved import ResolvedSweep


class Given(NamedTuple):
    sweep: ResolvedSweep
    """It has only the measure that was asked about, which has a value in just the chosen trials."""
    records: list[Record]
    marks: dict[str, str]
    """These attributes of `trials` tell the statistics about the new axis."""
    cautions: list[str]
    question: Question
    groups: list[Group]
    """Each cell of the whole sweep has become one for each of these."""


class _Cell(NamedTuple):
    counted: Groups
    exact: dict[Group, Answers] | None

    @property
    def groups(self) -> set[Group]:
        return {*self.counted.totals, *(self.exact or ())}

    def record(self, whole: Record, group: Group) -> Record:
        """A group that the trials merely missed counts as not run, so that no verdict rules it out."""
        totals = self.counted.totals.get(group, {})
        is_impossible = self.exact is not None and group not in self.exact
        trials = self.counted.trials if totals or is_impossible else 0
        return replace(whole, trials=trials, totals=totals, answers=(self.exact or {}).get(group, {}))


def given_that(
    storage: Storage,
    sweep: ResolvedSweep,
    records: Sequence[Record],
    conditions: Conditions,
    by: str | None,
    measure: str | None,
) -> Given:
    """A cell's stored splits answer where they can, and its kept trials otherwise."""
    question = _read_question(sweep, records, conditions, by)
    name = _measure_asked(question, sweep, measure)
    cells = _counted_cells(storage, sweep, records, question, name)
    cautions = kept_cautions(storage, sweep, records, [cell.counted.trials for cell in cells])
    if cautions and not any(cell.counted.trials or cell.exact for cell in cells):
        raise InputError(cautions[0])
    met = listed([condition.text for condition in question.conditions]) if question.conditions else ""
    groups = set().union(*(cell.groups for cell in cells))
    if not groups and (question.by or any(record.trials for record in records)):
        lack = f"{met} never occurred." if met else f"No trial has a value of {question.by} yet."
        raise InputError(" ".join([lack, *cautions]))
    never = [at for at, cell in enumerate(cells) if cell.counted.trials and not cell.counted.totals]
    if never and met:
        place = f" in {counted(len(never), 'cell')}, such as {sweep.cell_text(never[0])}"
        cautions.append(
            f"{met} never occurred{place if sweep.axes else ''}, so the trials say nothing there."
        )
    words = " and ".join(filter(None, [met, f"each value of {question.by}" if question.by else ""]))
    layouts = [
        tuple(replace(each, optional=True, given=words) for each in layout if each.name == name)  # type: ignore[type-var]
        for layout in sweep.layouts
    ]
    # A race ruled on another question.
    sweep = replace(sweep, layouts=layouts, rulings=sweep.rulings._replace(raced={}))
    order: list[Any] = sorted(groups, key=lambda group: (isinstance(group, str), group)) or [None]
    chosen = [cell.record(own, group) for cell, own in zip(cells, records, strict=True) for group in order]
    if not question.by:
        return Given(sweep, chosen, {}, cautions, question, order)
    axis = free_name(str(question.by), [*sweep.selectable, *RESERVED_NAMES])
    marks = {GROUPS: axis}
    if question.by.is_collection or sweep.learners > 1:  # One trial, or one learner, is in several groups.
        marks[GROUPS_ARE_RELATED] = "yes"
    return Given(_with_axis(sweep, axis, _as_labels(order)), chosen, marks, cautions, question, order)


def _read_question(
    sweep: ResolvedSweep, records: Sequence[Record], conditions: Conditions, by: str | None
) -> Question:
    if not sweep.holds_code:
        flag = "--given" if conditions else "--by"
        raise InputError(f"{flag} is for a game of your own. {sweep.model} keeps each measure by itself.")
    subject = None
    if by is not None:
        check_name(by, "The measure for by")
        subject = read_subject(by, sweep, records)
        if subject.measure.is_binned:
            raise not_whole(subject)
    return Question(read_conditions(conditions, sweep, records), subject)


def _measure_asked(question: Question, sweep: ResolvedSweep, measure: str | None) -> str:
    """The default is the first measure that the question is not about."""
    subjects = [each.subject for each in question.conditions] + ([question.by] if question.by else [])
    fixed = {each.subject.measure.name for each in question.conditions if each.fixes_its_measure}
    if question.by and not question.by.measure.dims:
        fixed.add(question.by.measure.name)
    if measure is None:
        used = {subject.measure.name for subject in subjects}
        measure = min(sweep.measure_names, key=lambda name: (name in fixed, name in used))
    if (name := sweep.measure_named(measure)) not in fixed:
        return name
    if len(sweep.measure_names) == 1:
        raise InputError(f"The game returns only {name}, so there is nothing else to look at given it.")
    raise InputError(f"{name} is the condition itself. Name another measure.")


def _counted_cells(
    storage: Storage, sweep: ResolvedSweep, records: Sequence[Record], question: Question, name: str
) -> list[_Cell]:
    by_key: dict[str, _Cell] = {}
    groups: set[Group] = set()
    is_in_splits = name != question.split_by
    for cell, (key, record) in enumerate(zip(sweep.keys, records, strict=True)):
        if key in by_key:
            continue
        if not record.trials:
            found = Groups(0, {})
        elif is_in_splits and question.has_splits_in(record):
            found = question.from_splits(record, name)
        else:
            measure = next(each for each in sweep.layouts[sweep.layout_of[cell]] if each.name == name)
            found = question.recounted(read_kept(storage, sweep, cell, record), measure, sweep.learners)
        by_key[key] = _Cell(found, question.exact(record, name))
        if question.by:
            groups |= by_key[key].groups
            check_group_limit(question.by, len(groups), len(records))
    return [by_key[key] for key in sweep.keys]


def kept_cautions(
    storage: Storage, sweep: ResolvedSweep, records: Sequence[Record], used: Sequence[int]
) -> list[str]:
    """Say where fewer trials were kept than played. `used` is how many each cell's answer rests on."""
    cautions = []
    if lacking := [at for at, record in enumerate(records) if record.trials and not used[at]]:
        cautions.append(
            f"This question needs kept trials, and none were kept{cells_text(sweep, lacking)}. "
            + how_to_keep(storage, sweep, records[lacking[0]])
        )
    if short := [at for at, record in enumerate(records) if 0 < used[at] < record.trials]:
        cautions.append(
            f"This rests on the first {used[short[0]]:,} of {records[short[0]].trials:,} trials"
            f"{cells_text(sweep, short)}, since only those were kept. For more, raise `keep` in the sweep "
            "and run it again."
        )
    return cautions


def _as_labels(groups: list[Label]) -> tuple[Label, ...]:
    """An axis holds one type, so whole numbers beside texts become texts."""
    texts = [group for group in groups if isinstance(group, str)]
    if not texts:
        return tuple(groups)
    return tuple(group if isinstance(group, str) else free_name(str(group), texts) for group in groups)


def _with_axis(sweep: ResolvedSweep, axis: str, labels: tuple[Label, ...]) -> ResolvedSweep:
    """Make a cell of each group of each cell."""

    def repeated(values: Sequence[Any]) -> list[Any]:
        return [value for value in values for _ in labels]

    return replace(
        sweep,
        groups={axis: labels},
        keys=[f"{key}/{at}" for key in sweep.keys for at in range(len(labels))],
        layout_of=repeated(sweep.layout_of),
        note_of=repeated(sweep.note_of),
        rulings=sweep.rulings._replace(
            stops=repeated(sweep.rulings.stops), reasons=repeated(sweep.rulings.reasons)
        ),
    )

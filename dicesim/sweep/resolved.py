"""A resolved sweep as plain data: all that is needed to read its results without the model's code."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.argument_types import check_name
from dicesim.core.dependencies import Dependencies
from dicesim.core.errors import InputError, suggestion
from dicesim.core.kept import Keep
from dicesim.core.learning import Learning
from dicesim.core.measures.base import Label, Measure
from dicesim.core.measures.kinds import table_of
from dicesim.core.measures.record import Record
from dicesim.core.measures.table import Cells, MeasureTable, RaceMarks
from dicesim.core.rules import Rules
from dicesim.core.samples import SAMPLE
from dicesim.core.statistics import YES_OR_NO, Limits
from dicesim.core.text import free_name, one_line

FIRST_CHECKED_SOLVER = 4
"""This is the first version of the solver of users' games whose answers were checked against the game."""
_CAUTIONS, _SPANS = "cautions", "spans"
_MOST_CAUTIONS = 8


def stored_notes(rules: Rules) -> dict[str, Any]:
    """A cell's cautions, and the bounds on its results, are stored among its notes if it has any."""
    spans = {name: [span.low, span.high] for name, span in rules.spans().items()}
    further = {_CAUTIONS: rules.cautions(), _SPANS: spans}
    return rules.notes() | {name: value for name, value in further.items() if value}


class Find(NamedTuple):
    """This is the question of a sweep's races, or of its `ask`."""

    among: str
    measure: str
    show: str
    where: list[str]
    lowest: bool
    closest_to: float | None
    within: float | None


class Expectation(NamedTuple):
    """This is a range that a result must lie in, in every cell that `where` selects. An open end is None."""

    measure: str
    show: str
    least: float | None
    greatest: float | None
    where: list[str]


class Rulings(NamedTuple):
    """This says how the races stand. They are stored apart from the sweep, after each look."""

    looked: int = 0
    """This counts the trials at the latest look."""
    stops: Sequence[int] = ()
    """Each cell has the number of trials at which it was stopped, or 0."""
    reasons: Sequence[str] = ()
    """Each cell has the reason why it was stopped: "out", "alone", "within", "exact" or "failed".

    One that failed is stopped at the look that it missed, which the next run tries to bring it to.
    """
    raced: Mapping[str, Sequence[Label]] = {}
    """These labels took part: all the options', and those of any dimension that `where` narrowed."""
    restarts: int = 0
    """This counts the times that the looks began again, for races that had to be judged afresh."""
    judged_to: Sequence[int] = ()
    """Each cell has the latest look that its race keeps from before a restart, or 0."""
    allows_for_rare_results: bool = False
    """Earlier releases ruled by the spread of each option's own trials alone."""


@dataclass(frozen=True)
class ResolvedSweep:
    name: str
    model: str
    model_version: int
    solver_version: int
    seed: int
    trials: int
    precision: float | None
    thresholds: dict[str, list[float]]
    axes: dict[str, tuple[Label, ...]]
    """It holds every label of each axis, even in a sample that does not use them all."""
    keys: list[str]
    """It holds each cell's key, in row-major order or a sample's. Labels with the same rules share one."""
    layouts: list[tuple[Measure, ...]]
    """These are the distinct descriptions of the measures. Boards may name their squares differently."""
    layout_of: list[int]
    notes: list[dict[str, Any]]
    note_of: list[int]
    source: dict[str, Any]
    """This is the sweep as it was written."""
    files: dict[str, str]
    libraries: dict[str, str] = field(default_factory=dict)
    extended_by_run_id: dict[str, int] = field(default_factory=dict)
    """These are the targets that the latest flow runs set with `add_trials`, by their ids, oldest first."""
    dependencies: Dependencies | None = None
    """It is None for a built-in model, and for a game in a format that does not store them."""
    exact: bool | int = True
    """It says whether to solve, or the most states for one cell."""
    stored_counts: list[int] = field(default_factory=list)
    """These are the numbers of trials that cells had when this `precision` was first asked for."""
    is_paired: bool = False
    find: Find | None = None
    ask: Find | None = None
    """This is the question that the report opens on, in a sweep with no race."""
    rulings: Rulings = Rulings()  # noqa: RUF009
    learning: Learning | None = None
    """With it, learned players answer `decide`, and `exact` is False."""
    expectations: tuple[Expectation, ...] = ()
    sample: Sequence[tuple[int, ...]] = ()
    """In a sample, each cell has the position of its label along each axis. A grid has nothing here."""
    keep: Keep = Keep()  # noqa: RUF009
    groups: Mapping[str, tuple[Label, ...]] = field(default_factory=dict)
    """This is the last dimension, along which `--by` has split each cell into several. It is never stored."""

    def target(self, cell: int) -> int:
        """Return the most trials that the cell needs."""
        stop = self.rulings.stops[cell] if self.rulings.stops else 0
        return min(stop or self.trials, self.trials)

    def table(self, measure: str, records: Sequence[Record]) -> MeasureTable:
        versions = [next(each for each in layout if each.name == measure) for layout in self.layouts]
        race, find, rulings = None, self.find, self.rulings
        if find:
            question = find._asdict() | {"raced": dict(rulings.raced)}
            is_own = find.measure == measure and rulings.raced
            is_out = [reason == "out" for reason in rulings.reasons] or [False] * self.size
            race = RaceMarks(is_out, json.dumps(question) if is_own else "")
        thresholds = self.thresholds.get(measure, ())
        spans = [self.span(cell, measure) for cell in range(self.size)]
        cells = Cells(self.dimensions, records, versions, self.layout_of, thresholds, self.is_paired, race)
        if self.sample:
            cells = cells._replace(settings=self._settings, sampled_axes=self.axes)
        is_main = measure == self.layouts[0][0].name
        return table_of(cells._replace(is_main=is_main, spans=spans, learners=self.learners))

    @property
    def learners(self) -> int:
        """Return how many learners each cell has, or 0 if play is not learned."""
        return self.learning.learners if self.learning else 0

    def model_notes(self, cell: int) -> dict[str, Any]:
        """Return the cell's notes without its spans, which differ even where the model's own notes do not."""
        return {name: value for name, value in self.notes[self.note_of[cell]].items() if name != _SPANS}

    def span(self, cell: int, measure: str) -> Limits:
        """Return the bounds that the cell's rules set on a measure, if they set any."""
        return Limits(*self.notes[self.note_of[cell]].get(_SPANS, {}).get(measure, ()))

    @property
    def races_by_a_number(self) -> bool:
        """Return whether a race goes by a mean that is no chance, and that a rare result could thus move."""
        if not self.find or self.find.show != "expected_value":
            return False
        versions = (each for layout in self.layouts for each in layout if each.name == self.find.measure)
        return any(version.limits() != YES_OR_NO for version in versions)

    @property
    def has_outdated_rulings(self) -> bool:
        """Return whether an earlier release's rulings are shown, which the next run withdraws."""
        rulings = self.rulings
        return any(rulings.stops) and not rulings.allows_for_rare_results and self.races_by_a_number

    @property
    def most_states(self) -> int | None:
        return None if isinstance(self.exact, bool) else self.exact

    @cached_property
    def dimensions(self) -> dict[str, tuple[Label, ...]]:
        """Return what the cells lie along in a dataset: the axes, or the numbers of a sample's cells."""
        if not self.sample:
            return {**self.axes, **self.groups}
        return {free_name(SAMPLE, self.axes): tuple(range(len(self.sample))), **self.groups}

    @property
    def selectable(self) -> dict[str, tuple[Label, ...]]:
        """Return the labels by which cells can be chosen: the axes', and a sample's numbers."""
        return self.dimensions | self.axes

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(labels) for labels in self.dimensions.values())

    def levels(self) -> dict[str, NDArray]:
        """Return, for each axis, the position of each cell's label along it, in a grid or a sample."""
        if self.sample:
            return dict(zip(self.axes, np.array(self.sample, np.int64).T, strict=True))
        return dict(zip(self.axes, np.indices(self.shape).reshape(-1, self.size), strict=True))

    @cached_property
    def _settings(self) -> dict[str, list[Label]]:
        return {name: [self.axes[name][at] for at in along.tolist()] for name, along in self.levels().items()}

    def cells_where(self, where: Mapping[str, Sequence[Label]]) -> list[int]:
        """Return the cells that have these labels, of the axes or of a sample's dimension."""
        is_wanted, levels = np.ones(self.size, bool), self.levels()
        for name, labels in self.selectable.items():
            if name in where:
                wanted = set(where[name])
                is_wanted &= np.array([label in wanted for label in labels])[levels.get(name, ...)]
        return np.flatnonzero(is_wanted).tolist()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def cautions(self) -> list[str]:
        """Return the cautions of the cells' rules, each once."""
        found = list(dict.fromkeys(text for notes in self.notes for text in notes.get(_CAUTIONS, ())))
        if len(found) > _MOST_CAUTIONS:
            more = len(found) - _MOST_CAUTIONS + 1
            found[_MOST_CAUTIONS - 1 :] = [f"There are {more:,} more warnings about this sweep's input."]
        return found

    @property
    def holds_code(self) -> bool:
        """Return whether the model is a user's function, whose source is among the files."""
        return ":" in self.model

    def distrusts(self, record: Record) -> bool:
        """Return whether the cell has answers or choices that were never checked against the user's game."""
        is_early = 0 < record.solver_version < FIRST_CHECKED_SOLVER
        return is_early and self.holds_code and bool(record.answers or record.choices.digest)

    @property
    def measure_names(self) -> list[str]:
        return [measure.name for measure in self.layouts[0]]

    def measure_named(self, name: str | None) -> str:
        """Find a measure in any letter case. The default is the first."""
        names = self.measure_names
        if name is None or name in names:
            return name or names[0]
        check_name(name, "A measure")
        for known in names:
            if known.casefold() == name.casefold():
                return known
        raise InputError(f"There is no measure {name!r}. {suggestion(name, names)}")

    def as_run(self) -> dict[str, Any]:
        """Return a sweep that reproduces these results: the source, with the options that overrode it."""
        source = {key.strip().lower(): value for key, value in self.source.items()}
        return source | {"name": self.name, "seed": self.seed, "trials": self.trials}

    def labels(self, cell: int) -> dict[str, Label]:
        position: Any = self.sample[cell] if self.sample else np.unravel_index(cell, self.shape)
        return {name: labels[i] for (name, labels), i in zip(self.axes.items(), position, strict=True)}

    def cell_text(self, cell: int) -> str:
        settings = (f"{name}={label}" for name, label in self.labels(cell).items())
        return one_line(", ".join(settings)) or "the only cell"

    def cell_with(self, labels: Mapping[str, Label]) -> int:
        position = [along.index(labels[name]) for name, along in self.dimensions.items()]
        return int(np.ravel_multi_index(position, self.shape)) if position else 0

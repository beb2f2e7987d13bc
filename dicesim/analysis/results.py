"""A snapshot of a results folder. It trusts only the ledger, so it is safe during a run or after a crash."""

import copy
import json
import os
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from dicesim.analysis.cautions import table_cautions
from dicesim.analysis.completion import hit_the_cap, is_done, needs_solving
from dicesim.analysis.given import Given, given_that
from dicesim.analysis.groups import Question
from dicesim.analysis.kept_values import KeptValues
from dicesim.analysis.selection import Selection
from dicesim.analysis.trust import (
    choice_cautions,
    disagreement_caution,
    distrust_caution,
    games_own_part,
    readable,
    trust_attrs,
)
from dicesim.core import limits
from dicesim.core.cautions import learning_note
from dicesim.core.measures.base import Label
from dicesim.core.measures.record import Record
from dicesim.core.measures.table import MeasureTable
from dicesim.core.presentation import CellView, Where
from dicesim.core.reasons import Interrupted
from dicesim.core.statistics import (
    INTERVAL_VERSION,
    LEARNING,
    PAIRING,
    RANKED_VARIABLES,
    VALID_LEARNERS,
    estimate_names,
    with_sample_sizes,
)
from dicesim.core.text import counted, listed, one_line, printable
from dicesim.store.datasets import publish_dataset, withdraw_other_datasets
from dicesim.store.format import FORMAT_VERSION
from dicesim.store.ledger import SEGMENTS, Ledger
from dicesim.store.locations import open_storage
from dicesim.store.revisions import numbered_sweep, required_sweep
from dicesim.store.rulings import with_rulings
from dicesim.store.storage import Storage
from dicesim.sweep.conditions import Conditions
from dicesim.sweep.resolved import ResolvedSweep

if TYPE_CHECKING:
    import xarray as xr

_CAPPED_NAMED = 5
_LONGEST_FAILURE = 300
_FEW_CELLS = 2_000
_FEW_NUMBERS = 200_000


class Results:
    def __init__(self, storage: Storage, sweep: ResolvedSweep, ledger: Ledger) -> None:
        self.storage = storage
        self.sweep = with_rulings(storage, sweep)
        self.records = [readable(sweep, ledger[key]) for key in sweep.keys]
        self.damaged = [storage.path(f"{SEGMENTS}/{name}") for name in ledger.damaged]
        self._tables: dict[str, MeasureTable] = {}
        self._cautions: dict[MeasureTable, list[str]] = {}
        self._given: Given | None = None
        self._source: Results | None = None
        self._is_earlier = False
        self.distrusted = [cell for cell, record in enumerate(self.records) if sweep.distrusts(record)]
        """The cells whose exact answers were never checked. Only `as_stored` has those."""
        self._as_stored: Results | None = None
        if self.distrusted:
            self._as_stored = copy.copy(self)
            self._leave_out_distrusted()

    def _leave_out_distrusted(self) -> None:
        self.records, self._tables = list(self.records), {}
        for cell in self.distrusted:
            self.records[cell] = replace(self.records[cell], answers={})
        # A race may have ruled by those answers.
        self.sweep = replace(self.sweep, rulings=self.sweep.rulings._replace(raced={}))

    @property
    def _whole(self) -> "Results":
        """The results of all the trials, by which what is finished or trusted is judged."""
        return self._source or self

    @property
    def as_stored(self) -> "Results":
        """These results with every stored value, trusted or not. Never base a verdict on them."""
        return self._as_stored or self

    @classmethod
    def read(cls, location: str | os.PathLike[str], revision: int | None = None) -> Self:
        storage = open_storage(location)
        sweep = required_sweep(storage) if revision is None else numbered_sweep(storage, revision)
        results = cls(storage, sweep, Ledger(storage, sweep.keys))
        results._is_earlier = revision is not None
        return results

    def given(self, conditions: Conditions, by: str | None = None, measure: str | None = None) -> Self:
        """Return one measure's results among the trials that meet the conditions, for each value of `by`.

        With neither of those, it returns these results, with every measure.
        """
        if not conditions and by is None:
            return self
        among = copy.copy(self)
        among._given = given_that(self.storage, self.sweep, self.records, conditions, by, measure)
        among.sweep, among.records, among._tables = among._given.sweep, among._given.records, {}
        among._source, among.unfinished = self, self.unfinished
        among._as_stored = self._as_stored and self._as_stored.given(conditions, by, measure)
        return among

    @property
    def axes(self) -> Mapping[str, tuple[Label, ...]]:
        return self.sweep.axes

    @property
    def trials(self) -> int:
        """The trials of all cells. Cells with the same rules share their trials, which count once."""
        return sum({key: r.trials for key, r in zip(self.sweep.keys, self.records, strict=True)}.values())

    @cached_property
    def unfinished(self) -> list[int]:
        return [cell for cell, record in enumerate(self.records) if not is_done(self.sweep, cell, record)]

    @cached_property
    def failed(self) -> list[int]:
        return [cell for cell in self.unfinished if self.records[cell].failure]

    @cached_property
    def capped(self) -> list[int]:
        """The cells that ran out of trials before they reached the sweep's precision."""
        return [cell for cell, record in enumerate(self.records) if hit_the_cap(self.sweep, cell, record)]

    @cached_property
    def why_not_exact(self) -> dict[int, str]:
        """The solver's reason for each cell that it gave one for."""
        reasons = (
            self._solver_stop(cell) or record.why_not_exact for cell, record in enumerate(self.records)
        )
        return {cell: reason for cell, reason in enumerate(reasons) if reason}

    def reason_kind(self, cell: int) -> str:
        return Interrupted.kind if self._solver_stop(cell) else self.records[cell].reason_kind

    def _solver_stop(self, cell: int) -> str:
        record = self.records[cell]
        return record.solver_stop if record.solver_stop and needs_solving(self.sweep, record) else ""

    @cached_property
    def disagreed(self) -> list[int]:
        """The cells whose exact answers are withheld, because the game contradicted them."""
        return [cell for cell, record in enumerate(self.records) if record.has_disagreed]

    def exact_cautions(self, with_remedy: bool = True) -> list[str]:
        """Warn about exact answers that are withheld, not trusted, or true only of the choices found."""
        whole = self._whole
        return [*whole._doubts(with_remedy), *choice_cautions(whole.sweep, whole.records)]

    def _doubts(self, with_remedy: bool = True) -> list[str]:
        cautions = []
        if self.disagreed:
            cautions.append(disagreement_caution(self.sweep, self.records, self.disagreed))
        if self.distrusted:
            location = self.storage.location if with_remedy and not self._is_earlier else None
            cautions.append(distrust_caution(self.sweep, self.records, self.distrusted, location))
        return cautions

    def cautions(self, measures: Sequence[str] | None = None) -> list[str]:
        """Return what anyone reading these measures' numbers must be told. The default is every measure."""
        names = self.sweep.measure_names
        return [
            *self.folder_cautions(),
            *filter(None, map(self.left_out, names)),
            *(c for name in (names if measures is None else measures) for c in self.measure_cautions(name)),
        ]

    def measure_cautions(self, measure: str) -> list[str]:
        if (table := self.table(measure)) not in self._cautions:
            self._cautions[table] = table_cautions(table)
        return self._cautions[table]

    def failure_caution(self) -> str:
        if not self.failed:
            return ""
        cell = self.failed[0]
        error = textwrap.shorten(self.records[cell].failure, _LONGEST_FAILURE, placeholder=" …")
        count = f"{len(self.failed):,} of {counted(self.sweep.size, 'cell')} failed"
        return one_line(
            f"{count}{', such as' if self.failed[1:] else ':'} {self.sweep.cell_text(cell)}, where {error}"
        )

    def left_out(self, measure: str) -> str:
        """Say what the measure's dataset lacks, if anything."""
        table = self.as_stored.table(measure)
        dims = {
            dim: None
            for name in table.variables
            if name not in table.published and name not in table.unpublished
            for dim in table.variables[name].own_dims
        }
        if not dims:
            return ""
        return (
            f"The dataset of {measure} leaves out its variables by {listed(list(dims))}, which would "
            f"each pass the limit of {limits.NUMBERS_IN_A_VARIABLE:,} numbers. "
            "`dicesim query` still gives them."
        )

    @property
    def cautions_of_given(self) -> list[str]:
        """Return the cautions that hold because only some trials are looked at."""
        return self._given.cautions if self._given else []

    @property
    def play_note(self) -> str:
        """Say who played, if the play was learned."""
        sweep = self._whole.sweep
        return learning_note(sweep.learners, sweep.size) if sweep.learners else ""

    @property
    def question(self) -> Question | None:
        """What `given` was asked, if these results came from it."""
        return self._given.question if self._given else None

    def folder_cautions(self) -> list[str]:
        """Return the cautions that hold whichever numbers are asked for."""
        if self._given:
            return [*self._whole.folder_cautions(), *self._given.cautions]
        notes = [f"The ledger segment {path} is damaged, and was left out." for path in self.damaged]
        notes += self.sweep.cautions
        if self.sweep.learners:
            notes.append(self.play_note)
        notes += self.exact_cautions()
        if self.failed:
            notes.append(self.failure_caution())
        if waiting := len(self.unfinished) - len(self.failed):
            notes.append(f"{waiting:,} of {self.sweep.size:,} cells are not finished.")
            if self._is_earlier:
                notes[-1] += " `dicesim history` shows whether this revision's results were pruned."
        if self.capped:
            sweep = self.sweep
            cells = [sweep.cell_text(cell) for cell in self.capped[:_CAPPED_NAMED]]
            ending = "; …" if len(self.capped) > _CAPPED_NAMED else "."
            notes.append(
                f"{counted(len(self.capped), 'cell')} hit the cap of {sweep.trials:,} trials before "
                f"reaching a precision of {sweep.precision:g}: {'; '.join(cells)}{ending}"
            )
        return notes

    def table(self, measure: str | None = None) -> MeasureTable:
        name = self.sweep.measure_named(measure)
        if name not in self._tables:
            self._tables[name] = self._table_of(name, self.records)
        return self._tables[name]

    def _table_of(self, measure: str, records: list[Record]) -> MeasureTable:
        table, whole = self.sweep.table(measure, records), self._whole
        table.kept_trials = KeptValues(self.storage, whole.sweep, whole.records, measure, self._given)
        if self._given:
            table.variables["trials"].attrs.update(self._given.marks)
        return table

    def widened_by(self, other: "Results", measure: str) -> Self:
        """Return a copy in which the measure also has every outcome or label that `other` has."""
        wide = copy.copy(self)
        wide._tables = {measure: self._table_of(measure, [*self.records, *other.records])}
        return wide

    def with_thresholds(self, measure: str, thresholds: list[float]) -> Self:
        """Return a copy that gives the measure's chances of N or more for these values of N."""
        other = copy.copy(self)
        other.sweep, other._tables = replace(self.sweep, thresholds={measure: thresholds}), {}
        return other

    def cells(self) -> list[CellView]:
        sweep = self.sweep
        return [
            CellView(sweep.labels(cell), sweep.model_notes(cell), record.trials, record.totals)
            for cell, record in enumerate(self.records)
        ]

    def dataset(self, measure: str | None = None) -> "xr.Dataset":
        """The dataset rests on this snapshot alone, so a later run cannot change it."""
        from dicesim.analysis.lazy import whole_dataset

        table = self.as_stored.table(measure)
        return whole_dataset(table).assign_attrs(self.attrs(table.measure.name))

    def select(self, measure: str, *show: str, where: Where | None = None) -> "xr.Dataset":
        """Returns what verdicts and charts go by, which leaves out exact values that are not the game's."""
        table, show = self.table(measure), show or ("expected_value",)
        for name in show:
            table.offer(name)
        names = [
            n for name in show for n in (*estimate_names(name), f"{name}_se", *RANKED_VARIABLES.get(name, ()))
        ]
        if "expected_value" in show:
            names += [*PAIRING, *LEARNING]
        names += ["trials", table.valid, table.stopped_early, VALID_LEARNERS]
        if table.unpublished.intersection(show):
            names.append(table.kept)
        data = Selection(
            table, filter(table.variables.__contains__, [*names, table.under_equilibrium]), where
        )
        own = games_own_part(data.dataset(), ranks_spread="std_dev" in show)
        return with_sample_sizes(own.drop_vars(table.under_equilibrium, errors="ignore"))

    def is_small(self) -> bool:
        """Whether publishing takes no more than a moment."""
        if self.sweep.size > _FEW_CELLS:
            return False
        tables = map(self.table, self.sweep.measure_names)
        widths = [len(labels.values) for table in tables for labels in table.coords.values()]
        return self.sweep.size * max(widths) <= _FEW_NUMBERS

    def publish(self) -> None:
        for name in self.sweep.measure_names:
            publish_dataset(self.storage, name, self.as_stored.table(name), self.attrs(name))
        withdraw_other_datasets(self.storage, self.sweep.measure_names)

    def attrs(self, measure: str) -> dict[str, Any]:
        sweep = self.sweep
        attrs = {
            "format_version": FORMAT_VERSION,
            "name": sweep.name,
            "measure": measure,
            "measures": json.dumps(sweep.measure_names, ensure_ascii=False),
            "model": sweep.model,
            "model_version": sweep.model_version,
            "seed": sweep.seed,
            "sweep": json.dumps(sweep.as_run(), ensure_ascii=False),
            "libraries": json.dumps(sweep.libraries),
            "complete": not self.unfinished,
            "interval_version": INTERVAL_VERSION,
        }
        if note := self.left_out(measure):
            attrs["left_out"] = note
        if sweep.learners:
            attrs["play"] = self.play_note
        return attrs | trust_attrs(sweep, bool(self.distrusted), self.exact_cautions(with_remedy=False))


def open_dataset(
    dir: str | os.PathLike[str],
    measure: str | None = None,
    *,
    given: Conditions = None,
    by: str | None = None,
    revision: int | None = None,
) -> "xr.Dataset":
    """One measure's results from a results folder; the model's first measure by default.

    The dataset is built from the ledger, so it is whole and correctly labelled even while
    a run is writing. Cells that have not run have 0 `trials` and NaN estimates.

    Args:
        given: As `{"won": 1, "rounds": "5.."}`: only the trials that meet it all, which `valid` counts.
        by: A measure whose values, or keys, become a further dimension.
        revision: An earlier sweep of this folder, by its number in `dicesim history`.
    """
    results = Results.read(dir, revision).given(given, by, measure)
    if results._given:
        for caution in results._given.cautions:
            warnings.warn(printable(caution), stacklevel=2)
    for caution in results._whole._doubts():
        warnings.warn(printable(caution), stacklevel=2)
    if results.sweep.learners == 1:
        warnings.warn(results.play_note, stacklevel=2)
    for path in results.damaged:
        warnings.warn(f"{path} is damaged, and was left out. Resume the run to recompute it.", stacklevel=2)
    if note := results.left_out(results.table(measure).measure.name):
        warnings.warn(note, stacklevel=2)
    return results.dataset(measure)

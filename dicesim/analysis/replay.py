"""The individual trials of one cell, rolled again from its key."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dicesim.analysis.policy import stored_policy
from dicesim.analysis.query import Row, Rows
from dicesim.analysis.results import Results
from dicesim.analysis.selection import no_sampled_cell
from dicesim.analysis.trial_conditions import Condition, rows_meeting
from dicesim.core import limits
from dicesim.core.commands import folder_command, quoted_word
from dicesim.core.dependencies import stream_key
from dicesim.core.documents.document import key_text
from dicesim.core.errors import DicesimError, InputError
from dicesim.core.learning import Learner
from dicesim.core.measures.base import Measure
from dicesim.core.presentation import Where
from dicesim.core.terminal import say
from dicesim.core.text import one_line
from dicesim.own_game.first_choices import refuse_unsaid_secrets
from dicesim.own_game.rules import FunctionRules
from dicesim.own_game.telling import without_earlier_prints
from dicesim.store.kept import kept_count, read_kept
from dicesim.store.learners import read_learners
from dicesim.sweep.loading import Sweep, advising_on_stored_game
from dicesim.sweep.resolved import ResolvedSweep

T = TypeVar("T")
_FIRST_SEARCH_STEP = 256


class Search(NamedTuple):
    trial: int | None
    """It is the first that met the conditions, if any did."""
    among: range
    played: int
    """This counts all the cell's trials."""

    def text(self, conditions: list[Condition]) -> str:
        wanted, among = " and ".join(condition.text for condition in conditions), self.among
        if self.trial is not None:
            since = f" from trial {among.start}" if among.start else ""
            return f"The first trial{since} with {wanted} is number {self.trial}."
        text = f"No trial has {wanted} among the {len(among):,} searched, {among.start}..{among.stop - 1}."
        if among.stop < self.played:
            text += f" To play and search the cell's others, add --range {among.stop}..{self.played - 1}"
        return text


def _trained_learners(results: Results, cell: int) -> list[Learner]:
    if learners := read_learners(results.storage, results.sweep, cell, results.records[cell]):
        return learners
    raise DicesimError(
        f"The learners of {results.sweep.cell_text(cell)} have not finished their practice, so there is no "
        f"trial to replay. To go on: {folder_command('resume', results.storage.location, '--trust')}"
    )


def _only_cell(sweep: ResolvedSweep, where: Where) -> int:
    if sweep.sample:
        if not (cells := sweep.cells_where(where)):
            raise no_sampled_cell(where)
        if len(cells) > 1:
            [dim] = sweep.dimensions
            raise InputError(
                f"replay needs one cell. Give its number, as in --where {dim}={cells[0]} for "
                f"{sweep.cell_text(cells[0])}. `dicesim query` lists them."
            )
        return cells[0]
    chosen = {axis: where.get(axis, labels) for axis, labels in sweep.axes.items()}
    if loose := [
        f"{axis}={one_line(key_text(labels[0]))}" for axis, labels in chosen.items() if len(labels) > 1
    ]:
        example = " ".join(f"--where {quoted_word(condition)}" for condition in loose)
        raise InputError(f"replay needs one cell. Give each axis one label, as in: {example}")
    return sweep.cell_with({axis: labels[0] for axis, labels in chosen.items()})


class Replay:
    def __init__(self, results: Results, reloaded: Sweep, where: Where) -> None:
        stored = results.sweep
        self._stored, cell = stored, _only_cell(stored, where)
        self._key = key = stored.keys[cell]
        if stored.holds_code and stored.model_version == reloaded.model.version:
            key = reloaded.resolved.keys[cell]  # A stored key may lack the part for what the game reads.
        if key not in reloaded.rules:
            raise DicesimError(
                f"These trials came from version {stored.model_version} of {stored.model}; this is version "
                f"{reloaded.model.version}. Replay them with dicesim {stored.libraries.get('dicesim')}."
            )
        if stored.learning and stream_key(key) != stream_key(self._key):
            raise DicesimError(
                "These trials were played by another version of dicesim's learners. Replay them with dicesim "
                f"{stored.libraries.get('dicesim')}."
            )
        self._rules, self._results, self._cell = reloaded.rules[key], results, cell
        if results.records[cell].choices.digest and cell in results.distrusted:
            if isinstance(self._rules, FunctionRules):
                with advising_on_stored_game(results.storage.location):
                    refuse_unsaid_secrets({key: self._rules})
            raise DicesimError(
                "These trials followed choices that an earlier dicesim found, and cannot be replayed. Run "
                f"the sweep again first: {folder_command('resume', results.storage.location, '--trust')}"
            )
        if stored.learning and isinstance(self._rules, FunctionRules):
            self._rules = self._rules.played_by(_trained_learners(results, cell), explains=True)
        elif results.records[cell].choices.digest and isinstance(self._rules, FunctionRules):
            self._rules = self._rules.following(stored_policy(results, cell), explains=True)

    def find(self, conditions: list[Condition], among: range | None) -> Search:
        """Searches the kept trials, or else the first ones. Those that were not kept are played again."""
        results, record = self._results, self._results.records[self._cell]
        kept = kept_count(record)
        if among is None:
            among = range(kept or min(record.trials or results.sweep.trials, limits.USUAL_KEPT_IN_A_CELL))
        for start, columns in self._columns(among, kept):
            if len(found := np.flatnonzero(rows_meeting(conditions, columns, self._rules.measures()))):
                return Search(start + int(found[0]), among, record.trials)
        return Search(None, among, record.trials)

    def _columns(self, among: range, kept: int) -> Iterator[tuple[int, dict[str, NDArray]]]:
        """Yields trials with the first one's number, in growing steps, so that an early find is quick."""
        results, start, step = self._results, among.start, _FIRST_SEARCH_STEP
        if start < kept:
            columns = read_kept(results.storage, results.sweep, self._cell, results.records[self._cell])
            yield start, {name: column[start : among.stop] for name, column in columns.items()}
            start = kept
        while start < among.stop:
            stop = min(start - start % step + step, among.stop)
            yield start, self._played(self._rules.trials, start, stop, is_quiet=True)
            start, step = stop, min(2 * step, max(step, self._rules.chunk_size))

    def story(self, trial: int) -> list[str]:
        return self._played(self._rules.story, trial)

    def _played(self, call: Callable[..., T], *trials: int, is_quiet: bool = False) -> T:
        if not isinstance(self._rules, FunctionRules):
            return call(self._key, *trials)
        answer, printed = self._rules.guarded(
            self._rules.source.with_true_inputs, without_earlier_prints, call, self._key, *trials
        )
        if printed and not is_quiet:  # It is not data.
            say(printed.rstrip("\n"))
        return answer

    def _shown(self, measure: str | None) -> list[Measure]:
        """By default it shows the first measure and, if that is a single number, all others that are."""
        measures = {found.name: found for found in self._rules.measures()}
        first = measures[self._stored.measure_named(measure)]
        return [first] if measure or first.dims else [other for other in measures.values() if not other.dims]

    def columns(self, measure: str | None) -> list[str]:
        shown = self._shown(measure)
        return ["trial", *shown[0].dims, *(each.name for each in shown)]

    def rows(self, trials: range, measure: str | None) -> Rows:
        columns = self.columns(measure)
        rows = self._rows(trials, self._shown(measure), columns)
        return Rows(columns, chain([next(rows)], rows))  # So that a refusal comes before any output.

    def _rows(self, trials: range, measures: list[Measure], columns: list[str]) -> Iterator[Row]:
        for start in trials[:: self._rules.chunk_size]:
            stop = min(start + self._rules.chunk_size, trials.stop)
            values = self._played(self._rules.trials, start, stop)
            labelled = (map(measure.labelled, values[measure.name].tolist()) for measure in measures)
            for trial, *by_measure in zip(range(start, stop), *labelled, strict=True):
                for parts in zip(*by_measure, strict=True):
                    yield dict(zip(columns, (trial, *chain(*parts)), strict=True))

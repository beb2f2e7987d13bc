"""A folder's kept trials as rows, one for each trial. No stored code is run."""

import os
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from dicesim.analysis.query import Row, Rows
from dicesim.analysis.results import Results
from dicesim.analysis.selection import no_sampled_cell
from dicesim.analysis.trial_conditions import read_conditions, rows_meeting
from dicesim.core.errors import InputError
from dicesim.core.measures.returned import Returned
from dicesim.core.text import counted, free_name
from dicesim.store.kept import how_to_keep, kept_count, read_kept
from dicesim.sweep.conditions import Conditions, read_where, several

if TYPE_CHECKING:
    import pandas as pd


class KeptTrials:
    def __init__(
        self, results: Results, where: Conditions, given: Conditions, measures: str | Iterable[str] | None
    ) -> None:
        self._results, sweep, records = results, results.sweep, results.records
        chosen = read_where(where, sweep.selectable)
        self._cells = sweep.cells_where(chosen)
        if not self._cells:
            raise no_sampled_cell(chosen)
        self._lacking = [cell for cell in self._cells if not kept_count(records[cell])]
        if self._lacking == self._cells:
            raise InputError(f"No trials were kept{self._lacking_text()}")
        self._conditions = read_conditions(given, sweep, records) if given else []
        self._names = list(dict.fromkeys(map(sweep.measure_named, several(measures)))) or sweep.measure_names
        self.kept = sum(kept_count(records[cell]) for cell in self._cells)
        self.played = sum(records[cell].trials for cell in self._cells)
        self._met = 0

    def rows(self) -> Rows:
        columns = self._columns()
        rows = (dict(zip(columns, row, strict=True)) for cell in self._cells for row in self._rows_of(cell))
        first: list[Row] = list(islice(rows, 1))  # So that a refusal comes before any output.
        return Rows(columns, chain(first, rows))

    def _columns(self) -> list[str]:
        """They are a sample's number, the axes, `trial`, any `learner`, and the measures."""
        sweep = self._results.sweep
        users = [*sweep.axes, *self._names]
        sample = [free_name(name, users) for name in sweep.dimensions if sweep.sample]
        ours = [
            free_name(name, users) for name in (["trial", "learner"] if sweep.learners > 1 else ["trial"])
        ]
        measures = [free_name(name, users) if name in sweep.axes else name for name in self._names]
        return [*sample, *sweep.axes, *ours, *measures]

    def _rows_of(self, cell: int) -> Iterator[tuple[Any, ...]]:
        sweep = self._results.sweep
        columns = read_kept(self._results.storage, sweep, cell, self._results.records[cell])
        layout = sweep.layouts[sweep.layout_of[cell]]
        numbers = np.flatnonzero(rows_meeting(self._conditions, columns, layout))
        self._met += len(numbers)
        measures = {each.name: cast(Returned, each) for each in layout}
        values: list[list[Any]] = [numbers.tolist()]
        if sweep.learners > 1:
            values.append((numbers % sweep.learners).tolist())
        for name in self._names:
            own, plain = columns[name][numbers].tolist(), measures[name].plain
            values.append([None if value is None else plain(value) for value in own])
        labels = (*([cell] if sweep.sample else []), *sweep.labels(cell).values())
        return ((*labels, *row) for row in zip(*values, strict=True))

    def basis(self) -> str:
        """Says what the rows rest on. Call it once they have all been read."""
        text = f"{counted(self.kept, 'kept trial')}, of {self.played:,} played."
        if self._conditions:
            text = f"{self._met:,} had {' and '.join(each.text for each in self._conditions)}, among {text}"
        return text

    def cautions(self) -> list[str]:
        return [f"No trials were kept{self._lacking_text()}"] if self._lacking else []

    def _lacking_text(self) -> str:
        results, first = self._results, self._lacking[0]
        sweep, place = results.sweep, ""
        if len(self._lacking) < sweep.size and sweep.holds_code:
            place = f" in {counted(len(self._lacking), 'cell')}, such as {sweep.cell_text(first)}"
        return f"{place}. {how_to_keep(results.storage, sweep, results.records[first])}"


def trials(
    dir: str | os.PathLike[str],
    *,
    measure: str | Iterable[str] | None = None,
    where: Conditions = None,
    given: Conditions = None,
    revision: int | None = None,
) -> "pd.DataFrame":
    """The rows of `dicesim trials`: the whole results of each cell's first trials, one row for each.

    The frame's `attrs` say how many trials were `kept` and `played` in the chosen cells.

    Args:
        dir: The results folder of a game of your own.
        measure: One or more measures; all of them by default.
        where: The cells to list, as `{"weapon": "sword"}` or "level=2..5".
        given: Only the trials that meet every condition, as `{"won": 1}` or `["won=1", "rounds=5.."]`.
        revision: An earlier sweep of this folder.

    Warns:
        UserWarning: Each caution that the command would print.
    """
    import pandas as pd

    results = Results.read(dir, revision)
    found = KeptTrials(results, where, given, measure)
    columns, rows = found.rows()
    frame, learners = pd.DataFrame(list(rows), columns=columns), results.sweep.learners
    frame.attrs |= {"kept": found.kept, "played": found.played}
    if learners:
        frame.attrs["play"] = results.play_note
    for caution in [*results.folder_cautions(), *found.cautions()]:
        if learners < 2 or caution != results.play_note:
            warnings.warn(caution, stacklevel=2)
    return frame

"""Judges a sweep's `expect` by its results: each expectation holds, fails or is undecided."""

import os
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.analysis.cautions import table_cautions
from dicesim.analysis.query import Row, Rows
from dicesim.analysis.results import Results
from dicesim.analysis.selection import Selection
from dicesim.analysis.verdicts import Verdicts
from dicesim.core.documents.document import key_text
from dicesim.core.errors import ExpectationFails, ExpectationUndecided, InputError
from dicesim.core.measures.table import MeasureTable
from dicesim.core.presentation import Where
from dicesim.core.statistics import (
    Intervals,
    Verdict,
    family_tail,
    intervals_at,
    looks_at,
    quantile_interval,
    quantile_share,
    spread_as,
    verdicts_on_range,
)
from dicesim.core.text import capitalised, counted, listed, number_text, one_line, percent_text, printable
from dicesim.core.wording import quantity_name
from dicesim.sweep.conditions import pairs_of, read_where, selectable_labels
from dicesim.sweep.expecting import shows_a_chance, thresholds_in
from dicesim.sweep.resolved import Expectation

if TYPE_CHECKING:
    import xarray as xr

_ROUNDED_BY = 1e-3
"""A result that was rounded down to four significant digits is short by less than this share of it."""
_COLUMNS = "measure show between where verdict holds fails undecided at value low high basis reason"


class Case(NamedTuple):
    """One number that an expectation covers: a cell's, or that of one label in a cell."""

    place: str
    """The cell and label, in words. It is empty if there is only the one number."""
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    is_exact: bool = False
    reason: str = ""
    """Why it has no interval to be judged by, if it has none."""


class Checked(NamedTuple):
    expectation: Expectation
    verdict: Verdict
    counts: dict[Verdict, int]
    """How many of its cases had each verdict."""
    worst: Case
    """Of the cases with its verdict, this is the furthest outside the range, or the nearest to leaving it."""
    is_chance: bool
    cautions: list[str]

    @property
    def sentence(self) -> str:
        expectation, total = self.expectation, sum(self.counts.values())
        subject = quantity_name(expectation.measure, expectation.show, self.is_chance)
        if expectation.where:
            subject += f" where {listed(expectation.where)}"
        claim = f"{self.verdict.capitalize()}: {subject} should be {self._range_text()}."
        if total > 1 and self.verdict == Verdict.HOLDS:
            claim += f" That holds in all {total:,} cases."
        elif total > 1:
            verb = "fails" if self.verdict == Verdict.FAILS else "is undecided"
            claim += f" That {verb} in {self.counts[self.verdict]:,} of {total:,} cases."
        return one_line(f"{claim} {self._worst_text()}")

    def _number(self, value: float) -> str:
        return percent_text(value) if self.is_chance else number_text(value, 6)

    def _range_text(self) -> str:
        least, greatest = (
            None if end is None else f"{100 * end:.10g}%" if self.is_chance else f"{end:,.12g}"
            for end in (self.expectation.least, self.expectation.greatest)
        )
        if least is None or greatest is None:
            return f"at least {least}" if greatest is None else f"at most {greatest}"
        return least if least == greatest else f"between {least} and {greatest}"

    def _worst_text(self) -> str:
        case = self.worst
        if case.reason:
            text = case.reason
        elif case.is_exact and case.low == case.high:
            text = f"it is {self._number(case.value)} (exact)"
        else:
            ends = (self._number(end).replace("inf", "∞") for end in (case.low, case.high))
            text = f"it is {self._number(case.value)} ({' to '.join(ends)})"
        return f"With {case.place}, {text}." if case.place else f"{capitalised(text)}."

    def row(self) -> Row:
        expectation, case = self.expectation, self.worst
        ends = ("" if end is None else f"{end:.12g}" for end in (expectation.least, expectation.greatest))
        values = [
            *(expectation.measure, expectation.show, "..".join(ends), expectation.where, self.verdict.value),
            *(self.counts[verdict] for verdict in (Verdict.HOLDS, Verdict.FAILS, Verdict.UNDECIDED)),
            *(case.place, case.value, case.low, case.high),
            *("exact" if case.is_exact else "simulated", case.reason),
        ]
        return dict(zip(_COLUMNS.split(), values, strict=True))


def check(dir: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """Judge each entry of the sweep's `expect`, by exact values or else at a family-wise 5%.

    Args:
        dir: The results folder.

    Returns:
        A row for each expectation, whose `verdict` is "holds", "fails" or "undecided". The columns of those
        names count its cases, and `at`, `value`, `low` and `high` describe the worst of them.

    Warns:
        UserWarning: Each caution that the command would print.
    """
    results = Results.read(dir)
    require_expectations(results)
    found = check_expectations(results)
    for caution in [*results.folder_cautions(), *cautions_of(found)]:
        warnings.warn(printable(caution), stacklevel=2)
    return Verdicts(check_rows(found).rows)


def require_expectations(results: Results) -> None:
    if not results.sweep.expectations:
        raise InputError(
            f"The sweep in {results.storage.location} expects nothing. Add lines such as "
            f"`expect: [{{measure: {results.sweep.measure_names[0]}, between: 0..1}}]` to its file, and run "
            "it again. That needs no new trials."
        )


def check_expectations(results: Results) -> list[Checked]:
    """Judge all of the sweep's expectations. Their simulated cases share the 5% equally."""
    covered = [_Cases.read(results, expectation) for expectation in results.sweep.expectations]
    tail = family_tail(sum(cases.simulated for cases in covered))
    return [cases.judged(tail) for cases in covered]


def announce_verdicts(results: Results, say: Callable[[str], None]) -> list[Checked]:
    """End a run with the verdicts on its expectations, if it has any."""
    if found := check_expectations(results):
        say("\n".join(["", *(checked.sentence for checked in found)]))
    return found


def check_rows(found: Sequence[Checked]) -> Rows:
    return Rows(_COLUMNS.split(), (checked.row() for checked in found))


def cautions_of(found: Sequence[Checked]) -> list[str]:
    return list(dict.fromkeys(caution for checked in found for caution in checked.cautions))


def raise_unless_all_hold(found: Sequence[Checked]) -> None:
    """The error's type gives a command its exit status."""
    verdicts = [checked.verdict for checked in found]
    total = counted(len(verdicts), "expectation")
    if failed := verdicts.count(Verdict.FAILS):
        raise ExpectationFails(f"{failed:,} of {total} failed.")
    if undecided := verdicts.count(Verdict.UNDECIDED):
        raise ExpectationUndecided(
            f"{undecided:,} of {total} could not be decided. More trials narrow an interval."
        )


class _Cases(NamedTuple):
    """The numbers that one expectation covers."""

    results: Results
    expectation: Expectation
    table: MeasureTable
    where: Where
    data: "xr.Dataset | None"
    """It is None if no trial has given a label that is asked for."""
    cells: NDArray
    """Each case's cell."""
    unseen: list[str]
    """The conditions whose labels no trial has given."""

    @classmethod
    def read(cls, results: Results, expectation: Expectation) -> "_Cases":
        measure, show, conditions = expectation.measure, expectation.show, expectation.where
        if show == "at_least":
            results = results.with_thresholds(measure, thresholds_in(conditions, results.table(measure)))
            conditions = [each for each in conditions if not each.startswith("threshold=")]
        table = results.table(measure)
        table.offer(show)
        labels, own_dims = selectable_labels(table, [show]), table.variables[show].own_dims
        unseen = []
        for condition in conditions:
            try:
                read_where(condition, labels)
            except InputError:
                unseen.append(condition)
        where = read_where([each for each in conditions if each not in unseen], labels)
        lacking = {dim for dim, _ in pairs_of(unseen, "where")} - set(where)
        if lacking or not all(labels[dim] for dim in own_dims):
            return cls(results, expectation, table, where, None, np.empty(0, int), unseen or [measure])
        data, cells = results.select(measure, show, where=where), Selection(table, ["trials"], where).cells
        return cls(
            results, expectation, table, where, data, cells.repeat(data[show].size // cells.size), unseen
        )

    @property
    def simulated(self) -> int:
        """How many different estimates the trials must decide. Cells with one key have the same ones."""
        if self.data is None:
            return 0
        show, keys = self.expectation.show, np.array(self.results.sweep.keys)[self.cells]
        is_simulated = np.isnan(spread_as(self.data[f"{show}_exact"], self.data[show])).ravel()
        in_a_cell = len(self.cells) // len(np.unique(self.cells))
        _, first = np.unique(keys, return_index=True)
        return int(is_simulated[first[:, None] + np.arange(in_a_cell)].sum())

    def judged(self, tail: float) -> Checked:
        expectation, is_chance = self.expectation, shows_a_chance(self.table, self.expectation.show)
        counts = dict.fromkeys(Verdict, 0) | {Verdict.UNDECIDED: len(self.unseen)}
        worst = Case("", reason=f"no trial has given {listed(self.unseen, 'or')}")
        if self.data is None:
            return Checked(expectation, Verdict.UNDECIDED, counts, worst, is_chance, [])
        intervals = self._intervals(self.data, tail, is_chance)
        reasons = self._reasons(intervals)
        verdicts = verdicts_on_range(intervals, expectation.least, expectation.greatest)
        verdicts[reasons != ""] = Verdict.UNDECIDED
        for each in Verdict:
            counts[each] += int((verdicts == each.value).sum())
        verdict = next(each for each in Verdict if counts[each])
        if len(candidates := np.flatnonzero(verdicts == verdict.value)):
            at = int(candidates[np.argmax(self._excess(intervals.value[candidates]))])
            value, low, high, is_exact = (part[at].item() for part in intervals[:4])
            worst = Case(self._place(self.data, at), value, low, high, is_exact, reasons[at])
        cautions = table_cautions(self.table, [expectation.show], self.where)
        return Checked(expectation, verdict, counts, worst, is_chance, cautions)

    def _intervals(self, data: "xr.Dataset", tail: float, is_chance: bool) -> Intervals:
        show, table, cells = self.expectation.show, self.table, self.cells.tolist()
        found = intervals_at(data, show, tail)
        if is_chance:
            return found._replace(low=found.low.clip(0, 1), high=found.high.clip(0, 1))
        if not ((share := quantile_share(show)) and table.keeps_results):
            return found
        low, high = found.low.copy(), found.high.copy()
        if not table.learner:  # The order statistics give an interval that ends on whole outcomes.
            simulated = np.flatnonzero(~found.is_exact)
            seen = [table.results_of(cells[at])[0] for at in simulated]
            low[simulated], high[simulated] = quantile_interval(seen, share, tail / looks_at(data))
        is_rounded = table.rounded(cells) & np.isfinite(high)
        high[is_rounded] += _ROUNDED_BY * np.abs(high[is_rounded])
        return found._replace(low=low, high=high)

    def _reasons(self, intervals: Intervals) -> NDArray:
        """Say of each case why it cannot be judged, if it cannot. A later reason replaces an earlier one."""
        reasons = np.full(len(self.cells), "", object)
        show, records = self.expectation.show, self.results.records
        if self.data is not None and f"{show}_low" not in self.data:
            reasons[~intervals.is_exact] = f"there is no exact value, and a simulated {show} has no interval"
        else:
            is_unbounded = np.isinf(intervals.low) & np.isinf(intervals.high) & ~intervals.is_exact
            reasons[is_unbounded] = "the trials are too few or too alike to give an interval"
        trial = "kept trial" if self.table.kept and show in self.table.unpublished else "trial"
        reasons[np.isnan(intervals.value)] = f"no {trial} had a value"
        if show == "probability":
            reasons[self.table.rounded(self.cells.tolist())] = "the results were rounded, so ask for at_least"
        reasons[[not records[cell].trials for cell in self.cells]] = "the cell has not been run"
        reasons[np.isin(self.cells, self.results.failed)] = "the cell has failed"
        return reasons

    def _excess(self, values: NDArray) -> NDArray:
        """How far each value lies outside the range. It is negative inside, and infinite where unknown."""
        least, greatest = (np.nan if end is None else end for end in self.expectation[2:4])
        return np.nan_to_num(np.fmax(least - values, values - greatest), nan=np.inf)

    def _place(self, data: "xr.Dataset", at: int) -> str:
        like, sweep = data[self.expectation.show], self.results.sweep
        position = dict(zip(like.dims, np.unravel_index(at, like.shape), strict=True))
        labels = [
            f"{dim}={key_text(like[dim].values.tolist()[position[dim]])}"
            for dim in self.table.variables[self.expectation.show].own_dims
            if like.sizes[dim] > 1
        ]
        cell = [sweep.cell_text(int(self.cells[at]))] if self.cells[0] != self.cells[-1] else []
        return ", ".join([*cell, *labels])

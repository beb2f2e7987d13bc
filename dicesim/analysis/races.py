"""A race's looks, and how it ended. Each setting of the other axes is a race of its own."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import compress, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dicesim.analysis.cautions import target_cautions
from dicesim.analysis.question import left_out_text, quantity_of, question_of
from dicesim.analysis.rare_results import reach_of_outcomes, reach_of_sums, stated_limits
from dicesim.analysis.results import Results
from dicesim.analysis.selection import Selection
from dicesim.analysis.verdicts import Contest, joined, verdict_rows
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError
from dicesim.core.measures.base import Label
from dicesim.core.racing import Reach, race_look
from dicesim.core.samples import settings_text
from dicesim.core.statistics import lacks_interval, pairing_gain
from dicesim.core.text import counted, listed, one_line
from dicesim.core.wording import contests, option_name
from dicesim.sweep.conditions import JOINED
from dicesim.sweep.resolved import Find, ResolvedSweep, Rulings

if TYPE_CHECKING:
    import xarray as xr

_MOST_TOLD, _MOST_NAMED, _MOST_CELLS_FOR_GAIN = 5, 6, 50
_MOST_LONG_NAMES = 3
_ENDINGS = {
    "alone": "one option was left",
    "within": "those left are surely within {within:g} of each other",
    "exact": "exact values decided it",
    "": "the cap was reached",
}
_GONE = ("out", "failed")


def _contest(results: Results, find: Find) -> Contest:
    """Raises `InputError` while no trial has had the outcome that the race goes by."""
    return Contest.read(results, find.among, find.measure, find.show, find.where)


def _cells(contest: Contest) -> np.ndarray:
    """Return the cells' numbers, with a row for each race and a column for each option."""
    table = contest.results.table(contest.measure)
    cells = Selection(table, ["trials"], contest.where).cells
    by_cell = contest.by_axes["trials"].isel(dict.fromkeys(table.size_dims, 0), drop=True)
    numbers = joined(by_cell.copy(data=cells), contest.among).transpose(..., contest.among)
    return numbers.values.reshape(-1, numbers.shape[-1])


def look(results: Results, find: Find, trials: int) -> Rulings:
    """The rulings after every option that is left has had so many trials."""
    sweep, earlier = results.sweep, results.sweep.rulings._replace(allows_for_rare_results=True)
    stops = np.array(earlier.stops or [0] * sweep.size)
    reasons = np.array(earlier.reasons or [""] * sweep.size, object)
    try:
        contest = _contest(results, find)
    except InputError:
        return earlier._replace(looked=trials)
    cells, table = _cells(contest), results.table(find.measure)
    own = [dim for dim in contest.data[contest.show].dims if dim not in (*table.axes, find.among)]
    data = contest.data.isel(dict.fromkeys(own, 0))
    reach = (
        _reach(contest, data, cells, reasons[cells] != "failed") if sweep.races_by_a_number else Reach(0, 0)
    )
    goal = {"lowest": find.lowest, "closest_to": find.closest_to, "within": find.within}
    is_in, is_out = ~np.isin(reasons[cells], _GONE), reasons[cells] == "out"
    found = race_look(data, find.among, contest.show, is_in, is_out, reach, **goal)
    rows = (*found, np.array(sweep.keys)[cells])
    for race, left, close, is_exact, keys in zip(cells, *rows, strict=True):
        if stops[race].all() or (earlier.judged_to and earlier.judged_to[race[0]] >= trials):
            continue
        ending = "exact" if is_exact[left].all() else "within" if close[left].all() else ""
        ending = "alone" if len(set(keys[left])) == 1 and not is_exact.all() else ending
        stops[race[left & (reasons[race] == "out")]] = 0
        # One with an exact value needs no more trials, though it may yet lose.
        reasons[race] = np.where(reasons[race] == "failed", "failed", np.where(left, ending, "out"))
        stops[race] = np.where((stops[race] == 0) & (~left | is_exact | bool(ending)), trials, stops[race])
    raced = {
        **contest.where,
        **{dim: contest.by_axes[dim].values.tolist() for dim in find.among.split(JOINED)},
    }
    return earlier._replace(looked=trials, stops=stops.tolist(), reasons=reasons.tolist(), raced=raced)


def judged_afresh(results: Results, find: Find, missed_looks: Mapping[int, int]) -> Rulings:
    """Withdraws the rulings of the races that these cells leave or rejoin, and begins the looks again.

    Each cell has the look that it failed to reach, or 0 if it rejoins. Losing to an option that has since
    failed says nothing about the others, and one that rejoins may show what they have yet to.
    """
    sweep, earlier = results.sweep, results.sweep.rulings
    stops = np.array(earlier.stops or [0] * sweep.size)
    reasons = np.array(earlier.reasons or [""] * sweep.size, object)
    judged_to = np.maximum(earlier.judged_to or [0] * sweep.size, earlier.looked)
    for cell, trials in missed_looks.items():
        stops[cell], reasons[cell] = trials, "failed" if trials else ""
    with suppress(InputError):  # Then no race has been judged at all.
        cells = _cells(_contest(results, find))
        reopened = cells[np.isin(cells, list(missed_looks)).any(axis=1)].ravel()
        judged_to[reopened] = 0
        sound = reopened[reasons[reopened] != "failed"]
        stops[sound], reasons[sound] = 0, ""
    return earlier._replace(
        looked=0,
        stops=stops.tolist(),
        reasons=reasons.tolist(),
        restarts=earlier.restarts + 1,
        judged_to=judged_to.tolist(),
        allows_for_rare_results=True,
    )


def cells_named(sweep: ResolvedSweep, cells: Sequence[int]) -> str:
    first = sweep.cell_text(cells[0])
    return f"{first} and {counted(len(cells) - 1, 'other cell')}" if len(cells) > 1 else first


def _reach(contest: Contest, data: "xr.Dataset", cells: np.ndarray, is_sound: np.ndarray) -> Reach:
    """A mean that rests on a handful of trials, or that has no interval, may hide a prize of any size."""
    table = contest.results.table(contest.measure)
    mean, error, trials, has_no_interval = (
        part.transpose(..., contest.among).values.reshape(cells.shape)
        for part in (data["expected_value"], data["expected_value_se"], data["trials"], lacks_interval(data))
    )
    if table.keeps_results:
        reach = reach_of_outcomes(table, cells, is_sound)
    else:
        reach = reach_of_sums(table, cells, is_sound, mean, error, trials)
    selection = Selection(table, ["expected_value"], contest.where)
    few = selection.taken(table.few_trials(cells.ravel().tolist()).number, table.mean_dims)
    is_doubtful = has_no_interval | ((few.reshape(cells.shape) > 0) & (not table.is_yes_or_no))
    return Reach(*(np.where(is_doubtful, np.inf, distance) for distance in reach))


class RaceAccount(NamedTuple):
    verdicts: list[str]
    """Each of the first few races has its winner, and why it stopped."""
    overall: list[str]
    """These sum up how all the races ended, if there are several."""
    notes: list[str]
    """These give the limits of the verdict, and the trials saved."""

    def lines(self) -> list[str]:
        is_cut_short = len(self.verdicts) == _MOST_TOLD
        return [*self.verdicts, *(self.overall if is_cut_short else ()), *self.notes]


def race_findings(results: Results) -> list[str]:
    return race_account(results).lines()


def race_account(results: Results) -> RaceAccount:
    sweep = results.sweep
    if not (find := sweep.find):
        return RaceAccount([], [], [])
    try:
        contest = _contest(results, find)
    except InputError as error:
        verdict = f"The race has no verdict, as no trial had the result that it goes by: {error}"
        return RaceAccount([one_line(verdict)], [], [])
    ranking = contest.rank(lowest=find.lowest, closest_to=find.closest_to)
    cells, reasons = _cells(contest), np.array(sweep.rulings.reasons or [""] * sweep.size)
    has_failed = np.isin(cells, results.failed) | (reasons[cells] == "failed")
    is_waiting = np.isin(cells, results.unfinished) & ~has_failed
    endings = [_ending(find, *race) for race in zip(reasons[cells], is_waiting, has_failed, strict=True)]
    other_axes = [dim for dim in sweep.dimensions if dim in ranking.is_exact.dims]
    options = ranking[find.among].values.tolist()
    goal = "lowest" if find.lowest else "highest"
    question = question_of(results)
    quantity, lines, overall = quantity_of(results, question), [], []
    omitted = left_out_text(results, question, question.among)
    told = zip(verdict_rows(ranking, False).rows, contests(ranking), endings, cells, has_failed, strict=True)
    for row, places, ending, own_cells, failed in islice(told, _MOST_TOLD):
        place = ", ".join(f"{dim}={key_text(row[dim])}" for dim in other_axes)
        race = f"Race at {place}" if place else "Race"
        if omitted:
            race += f", leaving out {omitted}"
        if failed.all() or all(np.isnan(first.values).all() for first in places):
            lines.append(f"{race}: there is no verdict; {ending}.")
            continue
        left_out = list(compress(options, reasons[own_cells] == "failed"))
        winners = [options[at] for first in places[:1] for at in first.best_first]
        winners = [label for label in winners if label not in left_out] or winners
        won = (
            f"the {goal} {quantity}"
            if find.closest_to is None
            else f"the {quantity} closest to {find.closest_to:g}"
        )
        without = ""
        if failed.any():
            names = _names(sweep, find, compress(options, failed), "and")
            without = f" It went on without {names}, which failed and may be better."
        lines.append(f"{race}: {won} belongs to {_names(sweep, find, winners, 'or')}; {ending}.{without}")
    if len(endings) > 1:
        counts = listed([f"in {count:,}, {ending}" for ending, count in Counter(endings).items()])
        overall.append(f"Of all {len(endings):,} races: {counts}.")
        if lacking := int(has_failed.any(axis=1).sum()):
            failed_cells = cells_named(sweep, cells[has_failed].tolist())
            overall.append(f"{lacking:,} of them went on without what failed: {failed_cells}.")
    notes = _limits_of_the_verdict(contest, cells[~has_failed])
    notes += target_cautions(ranking, find.closest_to)
    trials = np.array([record.trials for record in results.records])[cells]
    spent, equal = int(trials.sum()), int(trials.max(axis=1).sum()) * cells.shape[1]
    notes.append(
        f"Racing took {spent:,} trials. It saved {equal - spent:,} against as many for every option, "
        f"and {max(0, sweep.trials * cells.size - spent):,} against the cap."
    )
    if (reasons == "out").any():
        notes.append(
            "Options that were ruled out are marked stopped_early: their estimates lean to the unlucky side."
        )
    return RaceAccount(*(list(map(one_line, part)) for part in (lines, overall, notes)))


def _limits_of_the_verdict(contest: Contest, cells: np.ndarray) -> list[str]:
    """Says which rare results the race allowed for. Exact values and chances need no such words."""
    results, table = contest.results, contest.results.table(contest.measure)
    if not results.sweep.races_by_a_number:
        return []
    lacks_exact = contest.data["expected_value_exact"].isnull()
    every = _cells(contest)
    cells = np.intersect1d(
        cells, every[lacks_exact.transpose(..., contest.among).values.reshape(every.shape)]
    )
    if not len(cells):
        return []
    if results.sweep.has_outdated_rulings:
        return [
            "An earlier dicesim made these rulings, and a rare large result may have misled it. "
            "Run the sweep again to have them judged afresh."
        ]
    unbounded = cells[np.isnan(stated_limits(table, cells)).any(axis=0)]
    if not len(unbounded):
        return ["The race allowed for every result that the rules permit, even those that never came up."]
    fewest = int(table.sample_sizes(unbounded.tolist()).min())
    return [
        "The race allowed for rare results as large as any option has shown. A larger one could still change "
        f"the verdict, if it is too rare to have come up in an option's {counted(fewest, 'trial')}."
    ]


def _ending(find: Find, reasons: np.ndarray, is_waiting: np.ndarray, has_failed: np.ndarray) -> str:
    if has_failed.all():
        return "every option failed"
    reason = max(set(reasons.tolist()) - set(_GONE), default="")
    if not reason and is_waiting.any():
        return "it is not finished"
    return _ENDINGS[reason].format(within=find.within or 0)


def _names(sweep: ResolvedSweep, find: Find, labels: Iterable[Label], conjunction: str) -> str:
    if sweep.sample:
        names = [f"{find.among} {cell} ({settings_text(sweep.labels(int(cell)))})" for cell in labels]
        return listed(names, conjunction, _MOST_LONG_NAMES)
    names = [f"({label})" if JOINED in find.among else option_name(find.among, label) for label in labels]
    return listed(names, conjunction, _MOST_LONG_NAMES if JOINED in find.among else _MOST_NAMED)


def pairing_findings(results: Results) -> list[str]:
    """Say what pairing gained for the first measure, along each axis."""
    table = results.table()
    if not results.sweep.is_paired or not (axes := [a for a in table.axes if table.size(a) > 1]):
        return []
    if not table.batch:
        name = table.measure.name
        return [f"Pairing does not sharpen {name}, which has labels. For that, return a yes or no too."]
    gains = {}
    for axis in axes:
        where = {
            dim: along[: _MOST_CELLS_FOR_GAIN if dim == axis else 2]
            for dim, along in results.sweep.dimensions.items()
        }
        gains[axis] = pairing_gain(results.select(table.measure.name, where=where), axis)
    parts = [
        f"along {axis}, nothing could be used, since too few batches of trials differ"
        if math.isnan(gain)
        else f"along {axis}, nothing was gained ({gain:.2g} times)"
        if gain < 1.2
        else f"along {axis}, a difference has {float(f'{gain:.2g}'):,g} times less variance"
        for axis, gain in gains.items()
    ]
    return [one_line(f"Pairing, against independent trials: {'; '.join(parts)}.")]

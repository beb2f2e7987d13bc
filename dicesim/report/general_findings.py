"""Findings that suit any model: the highest and lowest means, the likeliest to reach N, and crossovers.

They never say "better" or "wins", because less is better for some measures, such as a game's length.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import combinations, islice

import numpy as np
import xarray as xr

from dicesim.analysis.results import Results
from dicesim.core.measures.base import Label
from dicesim.core.samples import label_with_settings, sample_dimension
from dicesim.core.statistics import best_known, estimate_names, rank
from dicesim.core.text import SMALL_CHANCE, chance_text, listed, number_text, percent_text
from dicesim.core.wording import Place, contests, option_names, places_of, setting, span_texts
from dicesim.report.excerpts import is_scale

_MOST_DIMENSIONS = 2
_MOST_PLACES = 5
_MOST_NAMED = 4
_MOST_PAIRED = 6
_MOST_CROSSOVERS = 2
_MOST_SPANS = 6
_MOST_CHANCES = 1_000_000
_MOST_SAMPLED = 2
_IS_CHANCE, _IS_SAMPLE = "is_chance", "is_sample"

_Namer = Callable[[int], str]
"""The name of the option at a position."""
_Leaders = tuple[tuple[int, ...], str]
"""The positions of the options in first place, and why they share it."""


def general_findings(results: Results, measure: str) -> Iterator[str]:
    """The broadest come first, since a report with many measures has room for only a few of each."""
    means, axes = results.select(measure), results.sweep.dimensions
    if best_known(means).isnull().all():
        return
    table = results.table(measure)
    means.attrs |= {_IS_CHANCE: table.is_yes_or_no, _IS_SAMPLE: bool(results.sweep.sample)}
    if table.hidden and results.sweep.size > 1:
        yield from _by_label(results, measure, means, table.mean_dims[0])
        return
    if table.step:
        means = _at_a_late_step(means, table.step)
    dims = [str(dim) for dim in means.expected_value.dims if means.sizes[dim] > 1]
    # Names are compared sooner than amounts, and a tally's own entries soonest.
    named = [dim for dim in dims if dim not in axes or not is_scale(means, dim)]
    compared = sorted(named or dims, key=lambda dim: dim in axes)
    if not dims:
        yield _only_mean(means)
    elif len(dims) > 1:
        yield _overall(means, compared[0], [dim for dim in dims if dim != compared[0]])
    for among in compared[:_MOST_DIMENSIONS]:
        yield from _along(results, measure, means, among, [dim for dim in dims if dim != among])


def _at_a_late_step(means: xr.Dataset, step: str) -> xr.Dataset:
    """Choose the last step at which every series keeps half of its trials, or else as many as can be."""
    sizes = means["trials"].where(best_known(means).notnull(), 0)
    shares = (sizes / sizes.max(step)).fillna(1)
    least = shares.min([dim for dim in shares.dims if dim != step]).clip(max=0.5).values
    at = int(np.flatnonzero(least == least.max())[-1])
    there = means.isel({step: at}, drop=True)
    there["expected_value"].attrs = there["expected_value"].attrs | {
        "long_name": f"{_quantity(means)} at {step} {at + 1}"
    }
    return there


def _by_label(results: Results, measure: str, means: xr.Dataset, dim: str) -> Iterator[str]:
    """Where each of the commonest labels is likeliest, and least likely."""
    axes = [axis for axis in results.sweep.dimensions if means.sizes[axis] > 1]
    for at in np.argsort(-best_known(means).mean(means["trials"].dims).values, kind="stable")[:_MOST_NAMED]:
        one = means.isel({dim: at}, drop=True).squeeze()
        what = f"chance that {measure} is {means[dim].values[at]}{results.table(measure).condition}"
        one["expected_value"].attrs = {"long_name": what}
        yield _overall(one, axes[0], axes[1:])


def _only_mean(means: xr.Dataset) -> str:
    mean, low, high, exact = (means[name].item() for name in estimate_names("expected_value"))
    if not np.isnan(exact):
        return f"The {_quantity(means)} is {_number(means, exact, 9)} (exact)."
    interval = "no interval, as the trials have shown no spread"
    if not np.isnan(low + high):
        ends = [
            percent_text(end) if _is_small_chance(means, mean) else number_text(end, 6) for end in (low, high)
        ]
        interval = f"95% interval {ends[0]} to {ends[1]}"
    return f"The {_quantity(means)} is about {_number(means, mean, 6)} ({interval})."


def _is_small_chance(means: xr.Dataset, value: float) -> bool:
    return means.attrs[_IS_CHANCE] and 0 < value < SMALL_CHANCE


def _number(means: xr.Dataset, value: float, digits: int) -> str:
    return chance_text(value) if _is_small_chance(means, value) else number_text(value, digits)


def _overall(means: xr.Dataset, among: str, others: list[str]) -> str:
    dims = [*others, among]

    def name(position: int) -> str:
        *point, option = np.unravel_index(position, [means.sizes[dim] for dim in dims])
        there = means.isel(dict(zip(others, point, strict=True)))
        return _with_aside(option_names(there, among)[option], ", ".join(_settings(there, others)))

    order = _order(means, rank(means, dims), rank(means, dims, lowest=True), name)
    return f"Over the whole sweep, by {order}."


def _along(results: Results, measure: str, means: xr.Dataset, among: str, others: list[str]) -> Iterator[str]:
    """Every setting of the others is ranked at once, as `best` does. One of them is then told in detail."""
    highest, lowest = rank(means, among, places=_MOST_PLACES), rank(means, among, lowest=True)
    if others and any(((ranking.standing == 1).sum(among) == 1).any() for ranking in (highest, lowest)):
        names = option_names(means, among)
        places = "cells" if others == [sample_dimension(means.coords)] else f"settings of {listed(others)}"
        yield (
            f"Of the {highest.is_exact.size:,} {places}, the highest {_quantity(means)} "
            f"belongs to {_times_first(highest, names)}; the lowest belongs to {_times_first(lowest, names)}."
        )
    point = _telling_setting(means, among)
    there = means.isel(point)
    where = f"With {listed(_settings(there, others))}, " if others else ""
    order = _order(there, highest.isel(point), lowest.isel(point), option_names(there, among).__getitem__)
    yield f"{where}by {order}." if others else f"By {order}."
    if not results.sweep.sample:  # With all their settings, its cells' names would fill a page.
        yield from _reaching(results, measure, there, among, where)


def _telling_setting(means: xr.Dataset, among: str) -> dict[Hashable, int]:
    """The first setting of the other dimensions at which the options' means lie furthest apart.

    A list of names tends to start with the plain case, which is preferred if the options differ there.
    """
    values = best_known(means)
    gaps = (values.max(among) - values.min(among)).fillna(0).where(values.notnull().any(among), -1)
    plain = gaps.isel({dim: [0] for dim in gaps.dims if not is_scale(means, str(dim))})
    gaps = plain if plain.max() > 0 else gaps
    first = np.isclose(gaps.values, gaps.values.max(), atol=0).argmax()
    return dict(zip(gaps.dims, map(int, np.unravel_index(first, gaps.shape)), strict=True))


def _times_first(ranking: xr.Dataset, names: list[str]) -> str:
    is_first = (ranking.standing.values == 1).reshape(-1, len(names))
    times = is_first[is_first.sum(axis=1) == 1].sum(axis=0)
    counts = [(names[at], times[at]) for at in np.argsort(-times, kind="stable") if times[at]]
    if len(counts) > _MOST_NAMED:
        rest = counts[_MOST_NAMED - 1 :]
        counts[_MOST_NAMED - 1 :] = [(f"{len(rest):,} others", sum(count for _, count in rest))]
    counts.append(("no single option", len(is_first) - times.sum()))
    return listed([f"{name} in {_all(n) if n == len(is_first) else f'{n:,}'}" for name, n in counts if n])


def _order(means: xr.Dataset, highest: xr.Dataset, lowest: xr.Dataset, name: _Namer) -> str:
    """The first places of one contest, and its last."""
    top, bottom = places_of(highest), places_of(lowest)
    basis = f"{_quantity(means)} ({'exact' if top[0].is_exact else 'simulated'})"
    count = int(highest.is_present.sum())
    if 1 < count == len(top[0].positions):
        return f"{basis}, {_all(count)} are at {_value_text(means, top[0])}"
    if count > _MOST_PLACES:
        top = top[: 1 if means.attrs[_IS_SAMPLE] else 3]
    parts = ["the highest is " + "; then ".join(_place_text(means, place, name) for place in top)]
    if not set(bottom[0].positions) <= {at for place in top for at in place.positions}:
        parts.append(f"the lowest is {_place_text(means, bottom[0], name)}")
    return f"{basis}, {'; '.join(parts)}"


def _place_text(means: xr.Dataset, place: Place, name: _Namer) -> str:
    most = _MOST_SAMPLED if means.attrs[_IS_SAMPLE] else _MOST_NAMED  # A sample's cells have long names.
    names = _named(place.best_first, name, "or" if place.is_uncertain else "and", most)
    return f"{names} at {_value_text(means, place)}"


def _value_text(means: xr.Dataset, place: Place) -> str:
    return _with_aside(place.value_text(lambda value: _number(means, value, 5)), place.tie)


def _with_aside(text: str, aside: str) -> str:
    return f"{text} ({aside})" if aside else text


def _all(count: int) -> str:
    return "both" if count == 2 else f"all {count:,}"


def _named(positions: list[int], name: _Namer, conjunction: str, most: int = _MOST_NAMED) -> str:
    names = [name(at) for at in positions[:most]]
    return listed(names + [""] * (len(positions) - len(names)), conjunction, most)


def _reaching(results: Results, measure: str, means: xr.Dataset, among: str, where: str) -> Iterator[str]:
    """`means` is one contest, and `where` says which."""
    table = results.table(measure)
    # A yes-or-no outcome's mean already says all that its thresholds would.
    if "at_least" not in table.variables or table.is_yes_or_no or table.size("threshold") < 2:
        return
    goal = "to reach N or more"
    if len(results.sweep.measure_names) > 1 or table.condition:
        goal += f" ({table.measure.long_name}{table.condition})"

    def chances(cells: xr.Dataset) -> xr.Dataset:
        labels = {axis: cells[axis].values.ravel().tolist() for axis in table.axes}
        return results.select(measure, "at_least", where=labels).squeeze(set(table.axes) - {among})

    is_whole = table.size("threshold") * table.size(among) <= _MOST_CHANCES
    if is_whole and (likeliest := _likeliest(chances(means), among)):
        yield f"{where}{'the' if where else 'The'} likeliest {goal} is {likeliest}."
    if table.size(among) > 2 and table.size("threshold") <= _MOST_CHANCES:
        top = means.isel({among: np.argsort(-best_known(means).values, kind="stable")[:_MOST_PAIRED]})
        crossovers = _crossovers(chances(top), among, goal)
        yield from (f"{where}{text}." for text in islice(crossovers, _MOST_CROSSOVERS))


def _likeliest(chances: xr.Dataset, among: str) -> str:
    names, spans = option_names(chances, among), _spans(ranking := rank(chances, among, "at_least"))
    entrants = ranking.is_present.sum(among).max()
    telling = [leaders for leaders in spans if 0 < len(leaders[0]) < entrants]
    clearest = sorted(telling, key=lambda leaders: len(leaders[0]))[:_MOST_SPANS]
    parts = [
        f"{_with_aside(_named(list(positions), names.__getitem__, 'or'), tie)} for {span}"
        for (positions, tie), span in spans.items()
        if (positions, tie) in clearest
    ]
    if len(telling) > _MOST_SPANS:
        parts.append("and so on")
    return "; ".join(parts)


def _crossovers(chances: xr.Dataset, among: str, goal: str) -> Iterator[str]:
    """Find pairs of options that swap places, which they can do beneath a third that is above both."""
    names, pairs = option_names(chances, among), list(combinations(range(chances.sizes[among]), 2))
    ranking = rank(chances.isel({among: xr.Variable(("_pair", "_side"), pairs)}), "_side", "at_least")
    for index, (first, second) in enumerate(pairs):
        spans = _spans(ranking.isel(_pair=index))
        above, below = (spans.get(((side,), "")) for side in (0, 1))
        if above and below:
            ties = "".join(f" ({tie} for {span})" for (_, tie), span in spans.items() if tie)
            yield (
                f"{names[first]} is likelier than {names[second]} {goal} for {above}, "
                f"and less likely for {below}{ties}"
            )


def _spans(ranking: xr.Dataset) -> dict[_Leaders, str]:
    """The values of N at which each set of options is in first place."""
    thresholds: dict[_Leaders, list[Label]] = defaultdict(list)
    for threshold, places in zip(ranking.threshold.values.tolist(), contests(ranking), strict=True):
        for place in places:
            thresholds[tuple(place.positions), place.tie].append(threshold)
    return {leaders: setting("threshold", *span_texts(found)) for leaders, found in thresholds.items()}


def _settings(point: xr.Dataset, dims: list[str]) -> list[str]:
    return [setting(dim, label_with_settings(point.coords, dim, 0)) for dim in dims]


def _quantity(means: xr.Dataset) -> str:
    return str(means.expected_value.attrs["long_name"])

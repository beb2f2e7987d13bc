"""Two axes with the same labels are a matchup: each option on the first meets each on the second."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from dicesim.analysis.answers import value_text
from dicesim.analysis.query import averaged_data
from dicesim.analysis.question import Question, Sides, matchup_axes
from dicesim.analysis.results import Results
from dicesim.core.documents.document import key_text
from dicesim.core.presentation import Comparison, Where
from dicesim.core.statistics import best_known, compare, rank
from dicesim.core.text import listed
from dicesim.core.wording import Place, option_names, places_of, setting

_MOST_NAMED, _MOST_SETTINGS = 6, 3
_NEARLY_EVEN = 0.02


def sides_of(results: Results, question: Question) -> Sides | None:
    """Return the sides if the question is which of them has the best mean, with the whole field in play."""
    sides = matchup_axes(results, question.measure)
    if not sides or question.among != sides[:1] or not set(sides).isdisjoint(question.where):
        return None
    return sides if question.show == "expected_value" and question.closest_to is None else None


def _tables(results: Results, measure: str, sides: Sides, where: Where) -> tuple[xr.Dataset, xr.Dataset]:
    """The matchups, with both sides in one order, and each option's average against the field."""
    where = {**where, sides[1]: results.axes[sides[0]]}
    table = results.select(measure, where=where)
    return table, averaged_data(results, table, where, [sides[1]])


def matchup_figures(results: Results, measure: str, sides: Sides) -> Iterator[Comparison]:
    (table, field), (one, other) = _tables(results, measure, sides, {}), sides
    is_chance, what = results.table(measure).is_yes_or_no, table["expected_value"].attrs["long_name"]
    title, even = f"Matchups: {what}", _even(table) if is_chance else None
    centre = f". White is {even[0]:.0%}, which is {even[1]}" if even else ""
    yield Comparison(
        f"{measure}-matchups",
        title,
        f"{title}, for each {one} against each {other}{centre}",
        table,
        other,
        what,
        one,
        form="heat map",
        is_chance=is_chance,
        reference=even,
        is_centred=is_chance,
    )
    title = f"Against the field: {what}"
    caption = f"{title}, averaged over every {other}"
    yield Comparison(
        f"{measure}-field",
        title,
        caption,
        field,
        one,
        what,
        is_chance=is_chance,
        is_ranked=True,
        reference=even,
    )


def _even(table: xr.Dataset) -> tuple[float, str]:
    """Draws, or an advantage to one side, move the middle away from a half."""
    mean = float(best_known(table).mean())
    return (mean, "the average") if abs(mean - 0.5) > _NEARLY_EVEN else (0.5, "even")


def matchup_findings(results: Results, question: Question, sides: Sides) -> Iterator[list[str]]:
    """Yield the findings at each of the first few settings of the other axes."""
    table, field = _tables(results, question.measure, sides, question.where)
    others = [axis for axis in results.axes if axis not in sides]
    names, what = option_names(table, sides[0]), table["expected_value"].attrs["long_name"]
    is_chance, better = results.table(question.measure).is_yes_or_no, -1 if question.lowest else 1
    ranking = rank(field, sides[0], lowest=question.lowest, places=len(names))
    # Against the same opponent, and then head to head, with the sides taken each way round.
    leads = better * compare(table, table.rename({sides[0]: "_rival"}))
    leads = leads.transpose(*others, sides[0], "_rival", sides[1])
    beats = better * compare(table, table.rename(dict(zip(sides, reversed(sides), strict=True))))
    for at in islice(np.ndindex(*(table.sizes[axis] for axis in others)), _MOST_SETTINGS):
        point = dict(zip(others, at, strict=True))
        if best_known(table.isel(point)).isnull().any():
            continue
        labels = [
            setting(axis, key_text(table[axis].values.item(place)))
            for axis, place in point.items()
            if len(results.axes[axis]) > 1
        ]
        start = f"With {listed(labels)}: " if labels else ""
        order = ", then ".join(
            _place_text(place, names, is_chance) for place in places_of(ranking.isel(point))[:_MOST_NAMED]
        )
        end = "lowest" if question.lowest else "highest"
        found = [
            f"{start}Against the whole field, the {end} {what} belongs to {order}.",
            start + _dominated(leads.isel(point).values, names, bool(ranking.is_exact.isel(point))),
        ]
        if cycle := _shortest_cycle(beats.isel(point).transpose(*sides).values > 0):
            chain = ", which beats ".join(names[i] for i in [*cycle[1:], cycle[0]])
            found.append(
                f"{start}There is a cycle, like rock, paper, scissors: {names[cycle[0]]} beats {chain}."
            )
        yield found


def matchup_note(question: Question, sides: Sides) -> str:
    return (
        f"The findings take {question.measure} to say how well {sides[0]} did against {sides[1]}, and "
        f"{'less' if question.lowest else 'more'} to be better."
    )


def _place_text(place: Place, names: list[str], is_chance: bool) -> str:
    who = listed([names[at] for at in place.best_first], "or" if place.is_uncertain else "and", _MOST_NAMED)
    text = f"{who} at {place.value_text(lambda value: value_text(value, is_chance, 4))}"
    return f"{text} ({place.tie})" if place.tie else text


def _dominated(leads: NDArray, names: list[str], is_exact: bool) -> str:
    """`leads` is by option, rival and opponent. Only exact values can show a tie."""
    dominates = ((leads >= 0).all(-1) & (leads > 0).any(-1)) if is_exact else (leads > 0).all(-1)
    parts = [
        f"{names[at]} by {listed([names[i] for i in np.flatnonzero(column)], most=_MOST_NAMED)}"
        for at, column in enumerate(np.transpose(dominates))
        if column.any()
    ]
    if not parts:
        surely = "" if is_exact else "surely "
        return f"No option is {surely}dominated, that is, outdone by one other against every opponent."
    if len(parts) > _MOST_NAMED:
        parts[_MOST_NAMED - 1 :] = [f"and {len(parts) - _MOST_NAMED + 1} others"]
    meaning = "outdone against every opponent"
    if (dominates & ~(leads > 0).all(-1)).any():
        meaning = "equalled or outdone against every opponent, and outdone against some"
    return f"Dominated, that is, {meaning}: {'; '.join(parts)}."


def _shortest_cycle(beats: NDArray) -> list[int]:
    paths = [[start] for start in range(len(beats))]
    reached = np.eye(len(beats), dtype=bool)
    for path in paths:  # It grows as it is read, breadth first.
        if beats[path[-1], path[0]]:
            return path
        onward = np.flatnonzero(beats[path[-1]] & ~reached[path[0]])
        reached[path[0], onward] = True
        paths += [[*path, at] for at in onward.tolist()]
    return []

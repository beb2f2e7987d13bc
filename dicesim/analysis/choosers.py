"""Says whose each stored choice is, and what its options' values mean."""

from typing import NamedTuple

import numpy as np

from dicesim.analysis.results import Results
from dicesim.core.documents.document import key_text
from dicesim.core.policy import BY_SIGHT, Column, Decisions, Policy
from dicesim.core.statistics import YES_OR_NO
from dicesim.core.text import one_line

_SIDE, _HIGHEST, _LOWEST = "side", "highest", "lowest"
_SURELY_NO_TIE = 1e-8
"""Values that differ by less than this share of their size may have been taken for equal."""


class Turn(NamedTuple):
    """These are the decisions of one chooser at one place in the code."""

    chooser: str
    """It can stand in a sentence, as "player ann" can."""
    decisions: Decisions


def turns_of(results: Results, policy: Policy) -> list[Turn]:
    turns = []
    for place in places_with_sides(policy):
        known = place.known_rows()
        if (whose := _player_column(place)) is None:
            turns.append(Turn("the player", place.rows(known)))
            continue
        seen = place._replace(variables=[column for column in place.variables if column is not whose])
        for at, label in enumerate(whose.labels):
            if _names_sides(whose):
                chooser = f"the player who wants the {label} {_goal(results)}"
            else:
                chooser = f"player {one_line(key_text(label))}"
            turns.append(Turn(chooser, seen.rows(known & (whose.positions == at))))
    return [turn for turn in turns if len(turn.decisions.picks)]


def places_with_sides(policy: Policy) -> list[Decisions]:
    """A policy names its sides only if it has two. This gives a lone side its column too."""
    if any(map(_player_column, policy.places)) or not (side := _lone_side(policy)):
        return policy.places
    places = []
    for place in policy.places:
        column = Column(_SIDE, [side], np.zeros(len(place.picks), np.uint8), is_player=True)
        places.append(place._replace(variables=[column, *place.variables]))
    return places


def is_lone_high_side(places: list[Decisions]) -> bool:
    """Return whether all of them belong to the usual chooser, who needs no name."""
    columns = filter(None, map(_player_column, places))
    return all(_names_sides(column) and column.labels == [_HIGHEST] for column in columns)


def value_notes(results: Results, policy: Policy) -> list[str]:
    """Return the sentences that say how to read a policy's values."""
    if any(column and not _names_sides(column) for column in map(_player_column, policy.places)):
        meaning = "the chooser's own mean payoff, or chance of winning with draws shared,"
    else:
        meaning = f"the {_goal(results)}"
    then = "keeps to this equilibrium" if policy.is_equilibrium else "plays their best"
    notes = [
        f"An option's value is {meaning} if that option is taken and every chooser then {then}.",
        "A running total that the choice does not see, such as a count of turns, counts from here on.",
    ]
    if policy.plan == BY_SIGHT:
        notes.append("A position that cannot arise when everybody makes these choices may be left out.")
        if any(map(_lacks_a_value, policy.places)):
            notes.append("A value is left out where it depends on earlier turns, or on what is not seen.")
    return notes


def _lacks_a_value(place: Decisions) -> bool:
    offered = np.array(list(map(len, place.options.labels)))[place.options.positions]
    return bool((np.isfinite(place.values).sum(axis=1) < offered)[place.known_rows()].any())


def _player_column(place: Decisions) -> Column | None:
    return next((column for column in place.variables if column.is_player), None)


def _names_sides(column: Column) -> bool:
    return column.name.rstrip("_") == _SIDE


def _goal(results: Results) -> str:
    main = results.sweep.layouts[0][0]
    return f"{'chance of' if main.limits() == YES_OR_NO else 'mean'} “{one_line(main.name)}”"


def _lone_side(policy: Policy) -> str:
    """The choices show what their maker wants. It is empty if no choice makes any difference."""
    lead = 0.0
    for place in policy.places:
        known = place.known_rows()
        values = place.values[known]
        taken = values[np.arange(len(values)), place.picks[known]]
        over_lowest, under_highest = taken - np.fmin.reduce(values, 1), np.fmax.reduce(values, 1) - taken
        is_clear = over_lowest + under_highest > _SURELY_NO_TIE * np.abs(taken)
        lead += np.sign(over_lowest - under_highest)[is_clear].sum()
    if not lead:
        return ""
    return _HIGHEST if lead > 0 else _LOWEST

"""The choices of a deciding game, best or learned, as rows."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from dicesim.analysis.choosers import is_lone_high_side, places_with_sides, value_notes
from dicesim.analysis.learned_play import learned_play
from dicesim.analysis.learned_policy import learned_notes, learned_rows
from dicesim.analysis.query import Row, Rows
from dicesim.analysis.results import Results
from dicesim.analysis.selection import no_sampled_cell
from dicesim.core.commands import folder_command
from dicesim.core.documents.document import key_text
from dicesim.core.errors import DicesimError, InputError
from dicesim.core.policy import NO_CHANCE, Column, Decisions, Policy
from dicesim.core.presentation import Where
from dicesim.core.text import free_name
from dicesim.store.policies import read_policy
from dicesim.sweep.conditions import Conditions, read_where, split_conditions

if TYPE_CHECKING:
    import pandas as pd

_MOST_VALUE_COLUMNS = 40


def policy(dir: str | os.PathLike[str], *, where: Conditions = None) -> "pd.DataFrame":
    """The rows of `dicesim policy`: the best choices, or how often learners took each option.

    Args:
        dir: The results folder.
        where: The labels to keep, of an axis or another column, as `{"player": "first"}` or "pot=15..25".
    """
    import pandas as pd

    (columns, rows), notes = ask_policy(Results.read(dir), where)
    frame = pd.DataFrame(list(rows), columns=columns)
    frame.attrs["notes"] = notes
    return frame


def ask_policy(results: Results, where: Conditions) -> tuple[Rows, list[str]]:
    """Returns the rows, and the sentences that say how to read them."""
    of_axes, others = split_conditions(where, results.sweep.selectable)
    cells, narrow = (
        deciding_cells(results, read_where(of_axes, results.sweep.selectable)),
        partial(read_where, others),
    )
    if results.sweep.learning:
        plays = [play for cell in cells if (play := learned_play(results, cell))]
        if not plays:
            raise InputError("No cell here has learners that have finished their practice and made a choice.")
        return learned_rows(results, plays, narrow), learned_notes(plays)
    require_choices(cells)
    policies = {cell: stored_policy(results, cell) for cell in cells}
    notes = dict.fromkeys(note for each in policies.values() for note in value_notes(results, each))
    return policy_rows(results, policies, narrow), list(notes)


def require_choices(cells: Sequence[int]) -> None:
    if not cells:
        raise InputError("No cell here has best choices. A game asks for them with dice.decide(options).")


def fullest_first(results: Results) -> list[list[int]]:
    """Return the deciding cells in groups. Those in which most is left to best play come first."""
    groups: dict[tuple[bool, int], list[int]] = {}
    for cell in deciding_cells(results):
        mark = results.records[cell].choices
        groups.setdefault((mark.has_choosers, len(mark.seen.splitlines())), []).append(cell)
    return [groups[size] for size in sorted(groups, reverse=True)]


def deciding_cells(results: Results, where: Where | None = None) -> list[int]:
    if not (cells := results.sweep.cells_where(where or {})):
        raise no_sampled_cell(where or {})
    return [cell for cell in cells if results.records[cell].choices.digest]


def stored_policy(results: Results, cell: int) -> Policy:
    if policy := read_policy(results.storage, results.records[cell].choices):
        return policy
    run = folder_command(
        "resume", results.storage.location, "--trust", "--trials", str(results.sweep.trials + 1)
    )
    raise DicesimError(
        f"The choices of {results.sweep.cell_text(cell)} are missing or damaged. To find them again: {run}"
    )


def policy_rows(
    results: Results, policies: Mapping[int, Policy], narrow: Callable[[dict[str, list[Any]]], Where]
) -> Rows:
    """`narrow` takes the labels of the game's variables, and says which of them are wanted."""
    axes = results.sweep.axes
    places_of = {cell: places_with_sides(policy) for cell, policy in policies.items()}
    if all(map(is_lone_high_side, places_of.values())):
        places_of = {cell: policy.places for cell, policy in policies.items()}
    places = [place for own in places_of.values() for place in own]
    variables = [column for place in places for column in place.variables]
    theirs = {free_name(column.name, axes) for column in variables if not column.is_ours}
    taken = {*axes, *theirs, *results.sweep.measure_names}

    def name_of(column: Column) -> str:
        return free_name(column.name.rstrip("_"), taken) if column.is_ours else free_name(column.name, axes)

    labels: dict[str, dict[Any, None]] = {}
    for column in sorted(variables, key=lambda column: (not column.is_player, column.is_history)):
        labels.setdefault(name_of(column), {}).update(dict.fromkeys(column.labels))
    where = narrow({name: [v for v in values if v is not None] for name, values in labels.items()})
    options = dict.fromkeys(key_text(o) for place in places for each in place.options.labels for o in each)
    is_wide = len(options) <= _MOST_VALUE_COLUMNS
    kinds = ["chance", "value"] if any(place.chances is not None for place in places) else ["value"]
    line, choice = (free_name(name, taken) for name in ("line", "choice"))
    if is_wide:
        headings = {(kind, option): f"{kind} of {option}" for kind in kinds for option in options}
    else:
        headings = {(kind, ""): f"{kind}s" for kind in kinds}
    headings = {key: free_name(heading, taken) for key, heading in headings.items()}
    columns = [*axes, line, *labels, choice, *headings.values()]

    def numbers(place: Decisions, row: int) -> Row:
        found: Row = {}
        for kind in kinds:
            by_option = _chances(place, row) if kind == "chance" else _values(place, row)
            if is_wide:
                found |= {headings[kind, option]: number for option, number in by_option.items()}
            else:
                told = (each for each in by_option.items() if each[1] or kind == "value")
                found[headings[kind, ""]] = [
                    f"{name}: {value:.9g}" for name, value in told if not np.isnan(value)
                ]
        return found

    def rows() -> Iterator[Row]:
        for cell, own in places_of.items():
            for place in own:
                start = dict.fromkeys(columns) | results.sweep.labels(cell) | {line: place.line}
                names = list(map(name_of, place.variables))
                for row in _rows_where(place, names, where):
                    seen = (column.labels[column.positions[row]] for column in place.variables)
                    chosen = {choice: place.choice(row)} | numbers(place, row)
                    yield start | dict(zip(names, seen, strict=True)) | chosen

    return Rows(columns, rows())


def _options(place: Decisions, row: int) -> list[str]:
    return list(map(key_text, place.options.labels[place.options.positions[row]]))


def _values(place: Decisions, row: int) -> dict[str, float]:
    return dict(zip(_options(place, row), place.values[row].tolist(), strict=False))


def _chances(place: Decisions, row: int) -> dict[str, float]:
    """An option that is offered twice has the sum of its chances."""
    options = _options(place, row)
    chances = dict.fromkeys(options, 0.0)
    if place.chances is None:
        return chances | {options[place.picks[row]]: 1.0}
    for option, chance in zip(options, place.chances[row].tolist(), strict=False):
        if chance > NO_CHANCE:
            chances[option] += chance
    return chances


def _rows_where(place: Decisions, names: list[str], where: Mapping[str, Sequence[Any]]) -> list[int]:
    is_wanted = place.known_rows() & (where.keys() <= set(names))
    for name, column in zip(names, place.variables, strict=True):
        if name in where:
            is_wanted &= np.array([label in where[name] for label in column.labels])[column.positions]
    return np.flatnonzero(is_wanted).tolist()

"""Turns a strategy into a policy that speaks of what each chooser saw, in the game's own words."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dicesim.core.policy import BY_SIGHT, Column, Decisions, Policy, without_noise
from dicesim.own_game.dice.views import (
    CallSite,
    Observation,
    is_sequence,
    key_of,
    label_of_view,
    named_parts,
    text_of_view,
)
from dicesim.own_game.guard import marker
from dicesim.own_game.states.code.steps import Cut
from dicesim.own_game.states.decisions import (
    checked_policy,
    column_of,
    in_order,
    player_column,
    with_distinct_names,
)
from dicesim.own_game.states.exploring import Explorer
from dicesim.own_game.states.players import Players
from dicesim.own_game.states.reasons import line_of
from dicesim.solving.choosers import Choosers, Strategy

EARLIER = "earlier"
_MOST_PARTS, _DEEPEST_PART, _LONGEST_NAME, _LONGEST_HISTORY = 16, 3, 40, 1_000


def policy_by_sight(
    explorer: Explorer,
    players: Players,
    game: Choosers,
    strategy: Strategy,
    notes: list[str],
    is_equilibrium: bool,
    is_settled: np.ndarray,
) -> Policy:
    """`is_settled` says, for each node, whether enough of an endless game is known to choose there."""
    marker.slots[marker.PLACE] = marker.IDLE
    observations = [players.observations[view] for view in game.views[strategy.nodes].tolist()]
    # A side that wants the lowest result is told the result itself, and not its negative.
    values = strategy.values * players.signs[game.players[strategy.nodes], None] + 0.0
    strategy = strategy._replace(values=without_noise(values, game.payoffs))
    histories, rows_at = _histories(strategy, observations, game), defaultdict[CallSite, list[int]](list)
    for row, observation in enumerate(observations):
        rows_at[observation.site].append(row)
    places = []
    for _, rows in sorted(rows_at.items()):
        own, seen = strategy.rows(np.array(rows)), [observations[row] for row in rows]
        cut = explorer.machine.functions.cuts[explorer.states[own.nodes[0]][0]]
        earlier = []
        if own.memories.any():
            earlier = [
                histories.get(pair, "") for pair in zip(game.players[own.nodes], own.memories, strict=True)
            ]
        places.append(_decisions(explorer, cut, players, own, seen, earlier, is_settled[own.nodes]))
    sure_labels = _sure_labels(explorer, players, game) if is_equilibrium else ()
    return checked_policy(Policy(BY_SIGHT, places, notes, is_equilibrium, sure_labels))


def _sure_labels(explorer: Explorer, players: Players, game: Choosers) -> tuple[str, ...]:
    """Each player's mean payoff is sure. So is a chance to win, unless two draws can stand in for a win."""
    if not players.are_named:
        return ()
    names_a_winner = explorer.machine.game.outcomes[0].is_label
    if names_a_winner and not np.isin(game.payoffs, (0, 1)).all():
        return ()
    return tuple(map(str, players.minds))


def _decisions(
    explorer: Explorer,
    cut: Cut,
    players: Players,
    strategy: Strategy,
    seen: list[Observation],
    earlier: list[str],
    is_known: np.ndarray,
) -> Decisions:
    source, rows = explorer.machine.game.source, np.arange(len(seen))
    written = _sees_as_written(source.text_of(cut.steps.function.__code__.co_filename), seen[0].site)
    columns = player_column(players, [each.mind for each in seen])
    for name, views in _parts(_name_of(written), written, [each.sees for each in seen], 0):
        if any(view is not None for view in views) or name != "sees":
            columns.append(_column_of_views(name, views))
    if earlier:
        columns.append(column_of(EARLIER, earlier, rows)._replace(is_history=True))
    lists: dict[tuple, int] = {}
    positions = np.array([lists.setdefault(each.options, len(lists)) for each in seen])
    options = Column("options", [list(map(label_of_view, each)) for each in lists], positions)
    width = max(map(len, lists))
    chances, later = strategy.chances[:, :width], strategy.later[:, :width]
    decisions = Decisions(
        line_of(cut, source).partition(":\n")[0],
        with_distinct_names(columns),
        options,
        chances.argmax(axis=1).astype(np.min_scalar_type(width)),
        strategy.values[:, :width],
        np.fromiter(map(key_of, strategy.memories.tolist(), seen), "<u8", len(seen)),
        chances if chances.max(axis=1).min() < 1 else None,
        later if later.any() else None,
    )
    # A secret can change an option's value and leave the choice as it is.
    if (is_known != decisions.known_rows()).any():
        decisions = decisions._replace(is_known=is_known)
    return in_order(decisions)


def _column_of_views(name: str, views: Sequence[Any]) -> Any:
    distinct: dict[Any, int] = {}
    positions = np.array([distinct.setdefault(view, len(distinct)) for view in views])
    return column_of(name, list(map(label_of_view, distinct)), positions)


def _histories(
    strategy: Strategy, observations: list[Observation], game: Choosers
) -> dict[tuple[int, int], str]:
    """Returns one history for each memory of each player. A row comes after those that lead to it."""
    histories: dict[tuple[int, int], str] = {}
    for row, option in zip(*np.nonzero(strategy.later * (strategy.chances > 0)), strict=True):
        player, observation = game.players[strategy.nodes[row]], observations[row]
        if (player, strategy.later[row, option]) not in histories:
            step = f"saw {text_of_view(observation.sees)}, chose {label_of_view(observation.options[option])}"
            text = "; ".join(filter(None, [histories.get((player, strategy.memories[row])), step]))
            if len(text) > _LONGEST_HISTORY:
                text = f"…{text[-_LONGEST_HISTORY:]}"
            histories[player, strategy.later[row, option]] = text
    return histories


def _sees_as_written(text: str, site: CallSite) -> ast.expr | None:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call) and (node.end_lineno, node.end_col_offset) == site[1:]:
            return next((word.value for word in node.keywords if word.arg == "sees"), None)
    return None


def _name_of(written: ast.expr | None, otherwise: str = "sees") -> str:
    text = "" if written is None or isinstance(written, ast.Constant) else ast.unparse(written)
    return text if 0 < len(text) <= _LONGEST_NAME else otherwise


def _parts(name: str, written: Any, views: Sequence[Any], depth: int) -> Iterator[tuple[str, Sequence[Any]]]:
    """Splits views that all have one shape into columns. The parts of the whole view keep their own names."""
    first, named = views[0], named_parts(views[0])
    size = len(named[0]) if named else len(first) if is_sequence(first) else 0
    if depth >= _DEEPEST_PART or not 0 < size <= _MOST_PARTS:
        yield name, views
    elif named and all(type(view) is tuple and view[:2] == first[:2] for view in views):
        for position, key in enumerate(map(label_of_view, named[0])):
            own = key if depth == 0 and isinstance(key, str) else f"{name}[{key}]"
            yield from _parts(own, None, [view[2 + position] for view in views], depth + 1)
    elif not named and all(is_sequence(view) and len(view) == size for view in views):
        items = getattr(written, "elts", [])
        is_written_out = len(items) == size and not any(isinstance(each, ast.Starred) for each in items)
        for position, column in enumerate(zip(*views, strict=True)):
            item = items[position] if is_written_out else None
            yield from _parts(
                _name_of(item, f"{'sees' if items else name}[{position}]"), item, column, depth + 1
            )
    else:
        yield name, views

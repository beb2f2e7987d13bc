"""Looks for a way to follow open play by sight. If there is one, nothing that matters is hidden.

No secret can then help anyone, since each player already does as well as one who knew everything.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from dicesim.core.measures.base import Integers
from dicesim.solving.choosers import Choosers, Row, Spend, Strategy, shared_values, strategy_of
from dicesim.solving.graph import edges_of
from dicesim.solving.induction import OpenPlay

_BYTES_A_MEMORY, _BYTES_A_NODE, _BYTES_A_ROW = 1_000, 80, 400


class _MustGuess(Exception):
    """A chooser cannot tell apart positions that have no best option in common."""


def following_by_sight(game: Choosers, play: OpenPlay, spend: Spend) -> Strategy | None:
    """Goes by each view alone if it can, or else by all that was seen. Returns None if neither will do."""
    nodes = np.flatnonzero(game.players >= 0)
    try:
        return _one_row_each(game, play, nodes, game.views[nodes])
    except _MustGuess:
        numbers = count(1)
    try:
        players = range(game.payoffs.shape[1])
        return strategy_of(
            [row for each in players for row in _remembering(game, play, each, numbers, spend)]
        )
    except _MustGuess:
        return None


def _one_row_each(game: Choosers, play: OpenPlay, nodes: Integers, groups: Integers) -> Strategy:
    """Each group of nodes takes one option that is best in all of them."""
    graph = game.graph
    _, first, of_node = np.unique(groups, return_index=True, return_inverse=True)
    edges, sources = edges_of(graph, nodes)
    options, width = edges - graph.first[nodes][sources], graph.count[nodes].max()
    values = np.full((len(nodes), width), np.nan)
    values[sources, options] = play.values[graph.targets[edges], game.players[nodes][sources]]
    is_allowed = np.arange(width) < graph.count[nodes[first], None]
    is_worse = ~play.is_as_good[edges]
    is_allowed[of_node[sources[is_worse]], options[is_worse]] = False
    if not is_allowed.any(axis=1).all():
        raise _MustGuess
    # Open play's own pick comes first, since in a loop it is the one that brings the end nearer.
    rows, picks = np.arange(len(first)), (play.edges - graph.first)[nodes[first]]
    picks = np.where(is_allowed[rows, picks], picks, is_allowed.argmax(axis=1))
    chances = np.zeros(is_allowed.shape)
    chances[rows, picks] = 1
    blank = np.zeros(chances.shape, np.int64)
    return Strategy(blank[:, 0], nodes[first], chances, blank, shared_values(values, first, of_node))


def _remembering(
    game: Choosers, play: OpenPlay, player: int, numbers: Iterator[int], spend: Spend
) -> list[Row]:
    """A memory is the set of positions that the player may have been in at their last choice."""
    rows: list[Row] = []
    known: dict[tuple[int, ...], Row] = {}
    waiting = [(0, [0])]
    for memory, starts in waiting:
        for nodes in _next_choices(game, player, starts, spend):
            if nodes not in known:
                spend(60 + len(nodes), _BYTES_A_MEMORY + _BYTES_A_NODE * len(nodes))
                found = _one_row_each(game, play, np.array(nodes), np.zeros(len(nodes), np.int64))
                later, pick = next(numbers), found.chances[0].argmax()
                known[nodes] = 0, nodes[0], found.chances[0], [later] * found.chances.size, found.values[0]
                waiting.append((later, game.graph.targets[game.graph.first[list(nodes)] + pick].tolist()))
            spend(1, _BYTES_A_ROW)
            rows.append((memory, *known[nodes][1:]))
    return rows


def _next_choices(game: Choosers, player: int, starts: list[int], spend: Spend) -> list[tuple[int, ...]]:
    """Returns the player's next nodes, grouped by view, whatever the dice and the others do."""
    graph, by_view = game.graph, defaultdict[int, list[int]](list)
    seen = set(starts)
    waiting = list(seen)
    while waiting:
        node = waiting.pop()
        if game.players[node] == player:
            by_view[game.views[node]].append(node)
            continue
        new = set(graph.targets[graph.first[node] : graph.first[node] + graph.count[node]].tolist()) - seen
        spend(1 + graph.count[node] / 8)
        seen |= new
        waiting += new
    return [tuple(sorted(nodes)) for _, nodes in sorted(by_view.items())]

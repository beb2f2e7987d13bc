"""A game in which choosers see only part of each position, and a strategy for them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from dicesim.core.measures.base import Floats, Integers
from dicesim.solving.graph import Graph, edges_of

_SAME_VALUE = 1e-9
_BYTES_A_NODE, _BYTES_AN_EDGE = 400, 100


class Spend(Protocol):
    def __call__(self, units: float, size_bytes: float = 0) -> None:
        """Pays for work, in short steps of Python, and for memory. It raises when the budget has run out."""


class Choosers(NamedTuple):
    graph: Graph
    players: Integers
    """Who chooses at each node, counted from 0. It is -1 where chance does."""
    views: Integers
    """A number for all that the chooser is told at each node. Nodes with one view have the same options."""
    payoffs: Floats
    """What each player gains at each node. Every player wants the highest total."""


class Strategy(NamedTuple):
    """It has a row for each view that a player may meet with each memory. A play starts with memory 0."""

    memories: Integers
    nodes: Integers
    """One of the nodes at which the row is used."""
    chances: Floats
    """The chance of each option, and then zeros."""
    later: Integers
    """The player's memory after each option."""
    values: Floats
    """What each option is still worth to the player. It is NaN where that is not known."""

    def rows(self, which: Integers) -> "Strategy":
        return Strategy._make(column[which] for column in self)


Row = tuple[int, int, Sequence[float] | Floats, Sequence[int], Sequence[float] | Floats]


def strategy_of(rows: Sequence[Row]) -> Strategy:
    shape = len(rows), max(len(row[2]) for row in rows)
    chances, later, values = np.zeros(shape), np.zeros(shape, np.int64), np.full(shape, np.nan)
    for number, (_, _, *parts) in enumerate(rows):
        for column, part in zip((chances, later, values), parts, strict=True):
            column[number, : len(part)] = part
    return Strategy(
        np.array([row[0] for row in rows]), np.array([row[1] for row in rows]), chances, later, values
    )


def payoff_range(game: Choosers) -> float:
    """Where counters hold the payoffs, the largest gain at a single place stands for their range."""
    gains, is_end = game.payoffs[:, 0], game.graph.count == 0
    return float(max(np.ptp(gains[is_end]), np.abs(gains[~is_end]).max()))


def without_needless_memory(game: Choosers, strategy: Strategy) -> Strategy:
    """A player who does the same at a view whatever came before needs only one row for it."""
    _, first, of_row = np.unique(game.views[strategy.nodes], return_index=True, return_inverse=True)
    players = game.players[strategy.nodes]
    differs = (strategy.chances != strategy.chances[first][of_row]).any(axis=1)
    forgets = ~np.isin(players, players[differs])
    values = np.where(
        forgets[:, None], shared_values(strategy.values, first, of_row)[of_row], strategy.values
    )
    plain = strategy._replace(
        memories=np.where(forgets, 0, strategy.memories),
        later=np.where(forgets[:, None], 0, strategy.later),
        values=values,
    )
    return plain.rows(np.flatnonzero(~forgets | (first[of_row] == np.arange(len(of_row)))))


def shared_values(values: Floats, first: Integers, of_row: Integers) -> Floats:
    """Returns the values of each group's `first` row, or NaN where its other rows have other values."""
    shared = values[first]
    rows, options = np.nonzero(~np.isclose(values, shared[of_row], _SAME_VALUE, 0))
    shared[of_row[rows], options] = np.nan
    return shared


def chain_under(game: Choosers, strategy: Strategy, spend: Spend) -> tuple[Graph, Integers]:
    """Returns the chain that is left under the strategy, and the game's node for each of its own."""
    if strategy.later.any():
        return _with_memories(game, strategy, spend)
    graph, nodes = game.graph, np.arange(len(game.players))
    row_of_view = np.full(game.views.max() + 1, -1)
    row_of_view[game.views[strategy.nodes]] = np.arange(len(strategy.nodes))
    edges, sources = edges_of(graph, nodes)
    chances, is_option = graph.chances[edges], game.players[sources] >= 0
    rows, options = row_of_view[game.views[sources[is_option]]], (edges - graph.first[sources])[is_option]
    # A view that has no row is never reached.
    is_listed = (rows >= 0) & (options < strategy.chances.shape[1])
    chances[is_option] = np.where(is_listed, strategy.chances[rows, np.where(is_listed, options, 0)], 0)
    is_kept = ~is_option | (chances > 0)
    count = np.bincount(sources[is_kept], minlength=len(nodes))
    return Graph(np.cumsum(count) - count, count, graph.targets[edges[is_kept]], chances[is_kept]), nodes


def _with_memories(game: Choosers, strategy: Strategy, spend: Spend) -> tuple[Graph, Integers]:
    graph, choosing = game.graph, leads_to_a_choice(game)
    rows = {
        pair: row
        for row, pair in enumerate(
            zip(strategy.memories.tolist(), game.views[strategy.nodes].tolist(), strict=True)
        )
    }
    blank = (0,) * game.payoffs.shape[1]
    numbers = {(0, blank): 0}
    pairs, counts, targets, chances = list(numbers), [], [], []
    for node, memories in pairs:
        edges, player = slice(graph.first[node], graph.first[node] + graph.count[node]), game.players[node]
        following = graph.targets[edges].tolist()
        if player < 0:
            moves = [(*move, memories) for move in zip(following, graph.chances[edges].tolist(), strict=True)]
        else:
            row = rows[memories[player], game.views[node]]
            moves = [
                (
                    following[at],
                    strategy.chances[row, at],
                    (*memories[:player], later, *memories[player + 1 :]),
                )
                for at, later in enumerate(strategy.later[row].tolist())
                if strategy.chances[row, at] > 0
            ]
        spend(3 + len(moves), _BYTES_A_NODE + _BYTES_AN_EDGE * len(moves))
        counts.append(len(moves))
        for target, chance, after in moves:
            if (pair := (target, after if choosing[target] else blank)) not in numbers:
                numbers[pair] = len(pairs)
                pairs.append(pair)
            targets.append(numbers[pair])
            chances.append(chance)
    count = np.array(counts)
    chain = Graph(np.cumsum(count) - count, count, np.array(targets, np.int32), np.array(chances))
    return chain, np.array([node for node, _ in pairs])


def leads_to_a_choice(game: Choosers) -> np.ndarray:
    """Marks the nodes at which or after which someone may choose."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    size, choices = len(game.players), np.flatnonzero(game.players >= 0)
    edges, sources = edges_of(game.graph, np.arange(size))
    # The search goes backwards, from one more node that stands for all the choices.
    ends = np.append(game.graph.targets[edges], np.full(len(choices), size)), np.append(sources, choices)
    backward = csr_array((np.ones(len(ends[0]), bool), ends), (size + 1, size + 1))
    marks = np.zeros(size + 1, bool)
    marks[breadth_first_order(backward, size, return_predecessors=False)] = True
    return marks[:size]

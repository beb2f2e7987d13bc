"""Backward induction: in a game without loops, each player takes the option that is best for themselves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.kernels.compiling import kernel
from dicesim.core.measures.base import Floats, Integers
from dicesim.solving.graph import Graph

_NOISE = 1e-12


class OpenPlay(NamedTuple):
    """Best play by choosers who know the whole position."""

    values: Floats
    """What each player still gains from each node. It is NaN where an endless game is too little known."""
    edges: Integers
    """The edge that each choosing node takes, and -1 for the others."""
    is_as_good: NDArray
    """Marks the edges that leave every player as well off as the one that is taken."""
    tie_at: int = -1
    """A node at which the chooser's best options are not all alike for the others, if there is one."""


def backward_induction(graph: Graph, order: Integers, players: Integers, payoffs: Floats) -> OpenPlay:
    """Every edge leads to a later node of `order`. A tie goes to the first option."""
    return OpenPlay(*_induce(graph, order, players, payoffs))


@kernel()
def _induce(
    graph: Graph, order: Integers, players: Integers, payoffs: Floats
) -> tuple[Floats, Integers, NDArray, int]:
    first, count, targets, chances = graph
    values, edges = payoffs.copy(), np.full(len(first), -1)
    stakes = np.abs(payoffs)  # Rounding goes by these, which do not shrink where gains and losses cancel.
    is_as_good, tie_at = np.ones(len(targets), np.bool_), -1
    for node in order[::-1]:
        player, start, stop = players[node], first[node], first[node] + count[node]
        if player < 0:
            for edge in range(start, stop):
                for each in range(values.shape[1]):
                    values[node, each] += chances[edge] * values[targets[edge], each]
                    stakes[node, each] += chances[edge] * stakes[targets[edge], each]
            continue
        best = targets[start]
        for edge in range(start, stop):
            if values[targets[edge], player] > values[best, player]:
                best = targets[edge]
        for edge in range(start, stop):
            is_tied = _are_tied(values, stakes, targets[edge], best, player)
            if is_tied and edges[node] < 0:
                edges[node] = edge
            is_as_good[edge] = is_tied
            if is_tied:
                for each in range(values.shape[1]):
                    if not _are_tied(values, stakes, targets[edge], targets[edges[node]], each):
                        is_as_good[edge], tie_at = False, node
        for each in range(values.shape[1]):
            values[node, each] += values[targets[edges[node]], each]
            stakes[node, each] += stakes[targets[edges[node]], each]
    return values, edges, is_as_good, tie_at


@kernel()
def _are_tied(values: Floats, stakes: Floats, one: int, other: int, player: int) -> bool:
    """Whether two nodes are worth the same to the player, but for rounding."""
    stake = max(stakes[one, player], stakes[other, player])
    return abs(values[one, player] - values[other, player]) <= _NOISE * stake

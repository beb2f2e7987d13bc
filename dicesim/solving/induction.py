"""Backward induction: in a game without loops, each player takes the option that is best for themselves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.kernels.compiling import kernel
from dicesim.core.measures.base import Floats, Integers
from dicesim.solving.best_choices import TIE
from dicesim.solving.graph import Graph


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
    return OpenPlay(*_induce(graph, order, players, payoffs, TIE * 1e-3 * np.abs(payoffs).max()))


@kernel()
def _induce(
    graph: Graph, order: Integers, players: Integers, payoffs: Floats, noise: float
) -> tuple[Floats, Integers, NDArray, int]:
    first, count, targets, chances = graph
    values, edges = payoffs.copy(), np.full(len(first), -1)
    is_as_good, tie_at = np.ones(len(targets), np.bool_), -1
    for node in order[::-1]:
        player, start, stop = players[node], first[node], first[node] + count[node]
        if player < 0:
            for edge in range(start, stop):
                for each in range(values.shape[1]):
                    values[node, each] += chances[edge] * values[targets[edge], each]
            continue
        best = -np.inf
        for edge in range(start, stop):
            best = max(best, values[targets[edge], player])
        for edge in range(start, stop):
            is_tied = _are_tied(values[targets[edge], player], best, noise)
            if is_tied and edges[node] < 0:
                edges[node] = edge
            is_as_good[edge] = is_tied
            if is_tied:
                for each in range(values.shape[1]):
                    if not _are_tied(values[targets[edge], each], values[targets[edges[node]], each], noise):
                        is_as_good[edge], tie_at = False, node
        for each in range(values.shape[1]):
            values[node, each] += values[targets[edges[node]], each]
    return values, edges, is_as_good, tie_at


@kernel()
def _are_tied(one: float, other: float, noise: float) -> bool:
    """`noise` allows for rounding where gains and losses cancel."""
    return abs(one - other) <= max(TIE * max(abs(one), abs(other)), noise)

"""A chain as arrays, and its strongly connected components. Node 0 is the start."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.kernels.compiling import kernel
from dicesim.core.measures.base import Floats, Integers

PASSING, LOOPING, CLOSED = range(3)
"""Kinds of component: one node with no way back to itself, loops with a way out, and loops with none."""


class Graph(NamedTuple):
    """Node n's edges are `first[n]` to `first[n] + count[n] - 1`."""

    first: Integers
    count: Integers  # type: ignore[assignment]
    targets: NDArray[np.int32]
    chances: Floats


class Components(NamedTuple):
    """The components that the start can reach. Edges lead to later components, or stay within one."""

    order: Integers
    bounds: Integers
    """Component c is `order[bounds[c]:bounds[c + 1]]`."""
    of_node: Integers
    kinds: Integers

    def nodes(self, component: int) -> Integers:
        return self.order[self.bounds[component] : self.bounds[component + 1]]


def edges_of(graph: Graph, nodes: Integers) -> tuple[Integers, Integers]:
    """Return the nodes' edges, and for each its node's place in `nodes`."""
    counts = graph.count[nodes]
    places = np.repeat(np.arange(len(nodes)), counts)
    return np.arange(len(places)) + (graph.first[nodes] - np.cumsum(counts) + counts)[places], places


@kernel()
def merge_repeats(graph: Graph, is_choice: NDArray) -> None:
    """A d20 that leads to three states needs three edges."""
    first, count, targets, chances = graph
    last_seen = np.full(len(first), -1)
    for node in range(len(first)):
        if is_choice[node]:
            continue
        start = end = first[node]
        for edge in range(start, start + count[node]):
            if start <= last_seen[targets[edge]] < end:
                chances[last_seen[targets[edge]]] += chances[edge]
            else:
                targets[end], chances[end], last_seen[targets[edge]] = targets[edge], chances[edge], end
                end += 1
        count[node] = end - start


def components(graph: Graph) -> Components:
    return Components(*_tarjan(graph))


@kernel()
def _tarjan(graph: Graph) -> tuple[Integers, Integers, Integers, Integers]:
    first, count, targets, _ = graph
    size = len(first)
    number, low, of_node = np.full(size, -1), np.zeros(size, np.int64), np.full(size, -1)
    tried, path, held = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
    order, bounds = np.zeros(size, np.int64), np.zeros(size + 1, np.int64)
    depth, holding, numbered, placed, found = 0, 0, 1, 0, 0
    number[0] = 0
    while depth >= 0:
        node = path[depth]
        if tried[node] < count[node]:
            later = targets[first[node] + tried[node]]
            tried[node] += 1
            if number[later] < 0:
                number[later] = low[later] = numbered
                numbered, depth = numbered + 1, depth + 1
                path[depth] = later
            elif of_node[later] < 0:
                low[node] = min(low[node], number[later])
            continue
        # Held as they finish, so that within a component most edges lead forward.
        held[holding], holding, depth = node, holding + 1, depth - 1
        if low[node] < number[node]:
            low[path[depth]] = min(low[path[depth]], low[node])
            continue
        start = holding - 1
        while start > 0 and number[held[start - 1]] > number[node]:
            start -= 1
        for at in range(start, holding):
            order[placed], of_node[held[at]], placed = held[at], found, placed + 1
        holding, found = start, found + 1
        bounds[found] = placed
    kinds, leaves = np.zeros(found, np.int64), np.zeros(found, np.bool_)
    for node in range(size):
        of_node[node] = found - 1 - of_node[node] if of_node[node] >= 0 else -1
    for node in order[:placed]:
        for edge in range(first[node], first[node] + count[node]):
            if of_node[targets[edge]] == of_node[node]:
                kinds[of_node[node]] = LOOPING
            else:
                leaves[of_node[node]] = True
    for component in range(found):
        if kinds[component] == LOOPING and not leaves[component]:
            kinds[component] = CLOSED
    return order[:placed][::-1].copy(), placed - bounds[: found + 1][::-1], of_node, kinds

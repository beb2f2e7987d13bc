"""The best choices in a chain in which some nodes choose their edge: to raise the result, or to lower it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.kernels.compiling import inlined, kernel
from dicesim.core.measures.base import Floats, Integers
from dicesim.solving.flow import factorised, sweeps_for
from dicesim.solving.graph import PASSING, Components, Graph, components, edges_of

TIE = 1e-9
_IMPROVEMENT = 1e-12
_MOST_IMPROVEMENTS = 500


class Endless(Exception):
    """Best play could go on for ever, through this node."""

    def __init__(self, node: int) -> None:
        self.node = node


class BestEdges(NamedTuple):
    values: Floats
    """What is still to be gained from each node."""
    edges: Integers
    """The edge that each choosing node takes; -1 for the others."""


def best_choices(graph: Graph, signs: Integers, rewards: Floats) -> BestEdges:
    """`signs` is 1 where a node wants the highest value, -1 the lowest, and 0 where chance decides."""
    parts, every = components(graph), np.ones(len(graph.targets), bool)
    distances = distances_to_an_end(graph)
    if (distances < 0).any():
        raise Endless(int(np.argmax(distances < 0)))
    # Where choosers can keep a game going, sweeps from zero would take never ending for a result of zero.
    may_stall = np.zeros(len(parts.kinds), bool)
    may_stall[parts.of_node[_distances(graph, every, signs != 0) < 0]] = True
    values, component = np.zeros(len(signs)), len(parts.kinds)
    while (component := _iterate(graph, parts, signs, rewards, values, may_stall, component)) >= 0:
        _improve_in_turn(graph, parts, component, signs, rewards, values, distances)
    is_best = best_edges(graph, signs, values)
    distances = _distances(graph, is_best, np.zeros(len(signs), bool))
    if (distances < 0).any():
        raise Endless(int(np.argmax(distances < 0)))
    if may_stall.any() and (signs > 0).any() and (signs < 0).any():
        _refuse_a_standoff(graph, parts, signs, is_best)
    return BestEdges(values, _first_nearer(graph, parts.of_node, signs, is_best, distances))


def distances_to_an_end(graph: Graph) -> Integers:
    """The fewest moves from each node to one with no way on; -1 if there is no such path."""
    return _distances(graph, np.ones(len(graph.targets), bool), np.zeros(len(graph.first), bool))


def following(graph: Graph, edges: Integers) -> Graph:
    """The chain that is left when these choices are made."""
    return graph._replace(
        first=np.where(edges < 0, graph.first, edges), count=np.where(edges < 0, graph.count, 1)
    )


def without_stalling(graph: Graph, signs: Integers, is_best: NDArray) -> NDArray:
    """Returns those of the best edges that can be taken in any mixture, and still end the game.

    To wait is as good as the best move, but only for a chooser who will one day make that move.
    """
    may_stall = _distances(graph, is_best, signs != 0) < 0
    if not may_stall.any():
        return is_best
    nodes, of_node = np.flatnonzero(may_stall & (signs != 0)), components(graph).of_node
    distances = _distances(graph, is_best, np.zeros(len(signs), bool))
    edges, places = edges_of(graph, nodes)
    sources, targets, is_kept = nodes[places], graph.targets[edges], is_best.copy()
    stays = may_stall[targets] & (of_node[targets] == of_node[sources])
    is_kept[edges[stays & (distances[targets] >= distances[sources])]] = False
    return is_kept


def _refuse_a_standoff(graph: Graph, parts: Components, signs: Integers, is_best: NDArray) -> None:
    """Each side would rather that the other ended the game, and neither can be made to."""
    for side in (1, -1):
        nodes = np.flatnonzero((_distances(graph, is_best, signs == side) < 0) & (signs == -side))
        edges, places = edges_of(graph, nodes)
        stays = parts.of_node[graph.targets[edges]] == parts.of_node[nodes[places]]
        if len(both := np.intersect1d(places[is_best[edges] & stays], places[~is_best[edges]])):
            raise Endless(int(nodes[both[0]]))


def _improve_in_turn(
    graph: Graph,
    parts: Components,
    component: int,
    signs: Integers,
    rewards: Floats,
    values: Floats,
    distances: Integers,
) -> None:
    """Policy iteration in one component, from the choices that head straight for the end."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    nodes = parts.nodes(component)
    edges, places = edges_of(graph, nodes)
    targets, sides, by_node = graph.targets[edges], signs[nodes], np.argsort(nodes)
    leaving = parts.of_node[targets] != component
    columns = np.where(
        leaving, len(nodes), by_node[np.searchsorted(nodes, targets, sorter=by_node) % len(nodes)]
    )
    starts = np.cumsum(graph.count[nodes]) - graph.count[nodes]
    chosen = np.lexsort((distances[targets], places))[starts]
    for _ in range(_MOST_IMPROVEMENTS):
        used = sides[places] == 0
        used[chosen[sides != 0]] = True
        backward = csr_array((np.ones(used.sum()), (columns[used], places[used])), (len(nodes) + 1,) * 2)
        if len(ending := breadth_first_order(backward, len(nodes), return_predecessors=False)) <= len(nodes):
            raise Endless(int(nodes[np.setdiff1d(np.arange(len(nodes)), ending)[0]]))
        outside = np.bincount(
            places, (used & leaving) * graph.chances[edges] * np.where(leaving, values[targets], 0)
        )
        values[nodes] = factorised(graph, parts, nodes, edges[used], places[used]).solve(
            rewards[nodes] + outside
        )
        worth = sides[places] * values[targets]
        best = np.lexsort((-worth, places))[starts]
        gains = worth[best] - worth[chosen] > _IMPROVEMENT * np.maximum(abs(worth[best]), abs(worth[chosen]))
        if not gains.any():
            return
        gains &= sides == sides[gains].max()  # One side answers fully before the other changes.
        chosen[gains] = best[gains]
    raise Endless(int(nodes[0]))


@inlined
def _worth(graph: Graph, node: int, sign: int, values: Floats) -> float:
    first, count, targets, chances = graph
    total = 0.0 if sign == 0 else -np.inf
    for edge in range(first[node], first[node] + count[node]):
        value = values[targets[edge]]
        total = total + chances[edge] * value if sign == 0 else max(total, sign * value)
    return total if sign == 0 else sign * total


@kernel()
def _iterate(
    graph: Graph,
    parts: Components,
    signs: Integers,
    rewards: Floats,
    values: Floats,
    may_stall: NDArray,
    stop: int,
) -> int:
    """Value iteration, back through the components before `stop`. It returns at one that it cannot settle."""
    for component in range(stop - 1, -1, -1):
        nodes = parts.order[parts.bounds[component] : parts.bounds[component + 1]]
        is_passing, is_settled = parts.kinds[component] == PASSING, False
        if may_stall[component] and not is_passing:
            return component
        for _ in range(1 if is_passing else sweeps_for(graph, nodes)):
            is_settled = True
            for node in nodes[::-1]:
                value = rewards[node] + _worth(graph, node, signs[node], values)
                is_settled &= is_passing or abs(value - values[node]) <= 1e-15 * abs(value)
                values[node] = value
            if is_settled:
                break
        if not is_settled:
            return component
    return -1


@kernel()
def best_edges(graph: Graph, signs: Integers, values: Floats) -> NDArray:
    first, count, targets, _ = graph
    is_best = np.ones(len(targets), np.bool_)
    for node in np.flatnonzero(signs):
        best, size = _worth(graph, node, signs[node], values), 0.0
        for edge in range(first[node], first[node] + count[node]):
            size = max(abs(best), abs(values[targets[edge]]))
            is_best[edge] = abs(values[targets[edge]] - best) <= TIE * size
    return is_best


@kernel()
def _distances(graph: Graph, usable: NDArray, stalls: NDArray) -> Integers:
    """The fewest moves to an end, where the nodes that stall take the longest way; -1 if there is none."""
    first, count, targets, _ = graph
    size = len(first)
    bounds, wanted = np.zeros(size + 2, np.int64), np.zeros(size, np.int64)
    for node in range(size):
        for edge in range(first[node], first[node] + count[node]):
            bounds[targets[edge] + 2] += usable[edge]
            wanted[node] = wanted[node] + usable[edge] if stalls[node] else 1
    bounds = np.cumsum(bounds)
    sources = np.zeros(bounds[-1], np.int32)
    for node in range(size):
        for edge in range(first[node], first[node] + count[node]):
            if usable[edge]:
                sources[bounds[targets[edge] + 1]] = node
                bounds[targets[edge] + 1] += 1
    distances, queue, queued = np.full(size, -1), np.zeros(size, np.int64), 0
    for end in np.flatnonzero(count == 0):
        distances[end], queue[queued], queued = 0, end, queued + 1
    for place in range(size):
        if place == queued:
            break
        for source in sources[bounds[queue[place]] : bounds[queue[place] + 1]]:
            wanted[source] -= 1
            if wanted[source] == 0:
                distances[source], queue[queued], queued = distances[queue[place]] + 1, source, queued + 1
    return distances


@kernel()
def _first_nearer(
    graph: Graph, of_node: Integers, signs: Integers, is_best: NDArray, distances: Integers
) -> Integers:
    """Pick the first best option that leaves its loops behind or else comes nearer to the end."""
    first, count, targets, _ = graph
    edges = np.full(len(first), -1)
    for node in np.flatnonzero(signs):
        for edge in range(first[node], first[node] + count[node]):
            later = targets[edge]
            if is_best[edge] and (of_node[later] != of_node[node] or distances[later] < distances[node]):
                edges[node] = edge
                break
    return edges

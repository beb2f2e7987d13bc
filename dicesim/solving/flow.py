"""How often each state is visited. For a state with no way on, that is the chance of ending there."""

from typing import Any

import numpy as np

from dicesim.core.kernels.compiling import kernel
from dicesim.core.measures.base import Floats, Integers
from dicesim.solving.graph import CLOSED, LOOPING, Components, Graph, edges_of

_FEWEST_SWEEPS, _MOST_SWEEPS, _EDGES_SWEPT = 300, 3_000, 300_000_000
_SWEEPS_BETWEEN_LOOKS = 20
_SETTLED = 1e-17
_MOST_FILL = 40_000_000


class TooTangled(Exception):
    """A loop of the chain is too large and too slowly left to work out."""


def visits(graph: Graph, parts: Components, inflow: Floats | None = None) -> Floats:
    """`inflow` enters each node from outside: by default, 1 at the start. A closed loop keeps its own."""
    mass = np.zeros(len(graph.first)) if inflow is None else inflow.astype(float)
    if inflow is None:
        mass[0] = 1.0
    scratch, component = np.zeros((3, len(mass))), 0
    while (component := _flow(graph, parts, mass, scratch, component)) < len(parts.kinds):
        nodes = parts.nodes(component)
        edges, places = edges_of(graph, nodes)
        try:
            mass[nodes] = factorised(graph, parts, nodes, edges, places).solve(mass[nodes], "T")
        except TooTangled:  # A loop that is left slowly at first may yet be left in time.
            if not _settle(graph, parts.of_node, nodes, mass, scratch, False):
                raise
        leaving = parts.of_node[graph.targets[edges]] != component
        np.add.at(mass, graph.targets[edges[leaving]], (mass[nodes][places] * graph.chances[edges])[leaving])
        component += 1
    return mass


def factorised(graph: Graph, parts: Components, nodes: Integers, edges: Integers, places: Integers) -> Any:
    """The LU factors of I − P within one component, for one that is left too slowly to sweep."""
    from scipy.sparse import csc_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee
    from scipy.sparse.linalg import splu

    size, targets, chances = len(nodes), graph.targets[edges], graph.chances[edges]
    moves = targets != nodes[places]
    inside = moves & (parts.of_node[targets] == parts.of_node[nodes[0]])
    by_node = np.argsort(nodes)
    columns = by_node[np.searchsorted(nodes, targets[inside], sorter=by_node)]
    # The diagonal is the chance of moving, which unlike 1 − P loses no digits.
    entries = np.concatenate([-chances[inside], np.bincount(places[moves], chances[moves], size)])
    where = [np.concatenate([each, np.arange(size)]) for each in (places[inside], columns)]
    matrix = csc_array((entries, where), (size, size))
    if size > 5_000:
        rank = np.argsort(reverse_cuthill_mckee(matrix))
        if size * np.median(np.abs(rank[where[0]] - rank[where[1]])[: inside.sum()]) > _MOST_FILL:
            raise TooTangled(f"It goes round among {size:,} positions for too long to work out.")
    return splu(matrix, diag_pivot_thresh=0, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True})


@kernel()
def sweeps_for(graph: Graph, nodes: Integers) -> int:
    edges = 1
    for node in nodes:
        edges += graph.count[node]
    return max(_FEWEST_SWEEPS, min(_MOST_SWEEPS, _EDGES_SWEPT // edges))


@kernel()
def _flow(graph: Graph, parts: Components, mass: Floats, scratch: Floats, start: int) -> int:
    """Pass mass through the components from `start` on. Return at one that sweeps cannot settle."""
    first, count, targets, chances = graph
    for component in range(start, len(parts.kinds)):
        nodes = parts.order[parts.bounds[component] : parts.bounds[component + 1]]
        if parts.kinds[component] == CLOSED:
            continue
        if parts.kinds[component] == LOOPING and not _settle(
            graph, parts.of_node, nodes, mass, scratch, True
        ):
            return component
        for node in nodes:
            for edge in range(first[node], first[node] + count[node]):
                if parts.of_node[targets[edge]] != component:
                    mass[targets[edge]] += mass[node] * chances[edge]
    return len(parts.kinds)


@kernel()
def _settle(
    graph: Graph, of_node: Integers, nodes: Integers, mass: Floats, scratch: Floats, may_give_up: bool
) -> bool:
    """Passes mass round until what is left at each node is nothing beside what has been there.

    With `may_give_up`, it stops as soon as the mass drains too slowly to be gone in the sweeps allowed.
    """
    first, count, targets, chances = graph
    left, total, size = scratch[0], scratch[1], scratch[2]
    for node in nodes:
        left[node], total[node], size[node] = mass[node], 0.0, 0.0
    sweeps, moving_before = sweeps_for(graph, nodes), np.inf
    least_drain = _SETTLED ** (_SWEEPS_BETWEEN_LOOKS / sweeps)
    for sweep in range(1, sweeps + 1):
        if may_give_up and sweep % _SWEEPS_BETWEEN_LOOKS == 0:
            still_moving = np.abs(left[nodes]).sum()
            if still_moving > least_drain * moving_before:
                return False
            moving_before = still_moving
        is_settled = True
        for node in nodes:
            moving, left[node], leaves = left[node], 0.0, 0.0
            for edge in range(first[node], first[node] + count[node]):
                leaves += chances[edge] * (targets[edge] != node)
            moving /= leaves
            total[node] += moving
            size[node] += abs(moving)
            is_settled &= abs(moving) <= _SETTLED * size[node] + 1e-300
            for edge in range(first[node], first[node] + count[node]):
                if targets[edge] != node and of_node[targets[edge]] == of_node[node]:
                    left[targets[edge]] += moving * chances[edge]
        if is_settled:
            for node in nodes:
                mass[node] = total[node]
            return True
    return False

"""Ways through an explored game: to a node, to a branch of its code, and to the end."""

from collections import deque
from functools import cached_property
from typing import Any

from dicesim.core.measures.base import Integers
from dicesim.own_game.states.exploring import Explorer, Witness
from dicesim.own_game.states.machine import GAIN, Route
from dicesim.solving.best_choices import distances_to_an_end
from dicesim.solving.graph import Graph

_MOST_EDGES_SEARCHED = 50_000


class Routes:
    def __init__(self, explorer: Explorer, graph: Graph) -> None:
        self._explorer, self._graph = explorer, graph
        self._edges_left = _MOST_EDGES_SEARCHED

    def to_node(self, node: int) -> Route:
        sources, edges = self._first_edges
        steps = []
        while node:
            steps.append(self._explorer.route_of(int(sources[node]), int(edges[node])))
            node = int(sources[node])
        return _joined(steps)

    def to_branch(self, witness: Witness) -> Route:
        if any(count is not None for count in witness.counters) and (found := self._to_counters(witness)):
            return found
        return self.to_node(witness.node) + witness.route

    def towards_the_end(self, node: int) -> Route | None:
        """One step. None where no end can be reached."""
        explorer, distances = self._explorer, self._distances
        nearer = (
            edge for edge in explorer.edges(node) if 0 <= distances[explorer.target(edge)] < distances[node]
        )
        return None if (edge := next(nearer, None)) is None else explorer.route_of(node, edge)

    @cached_property
    def _first_edges(self) -> tuple[Integers, Integers]:
        return self._explorer.first_edges()

    @cached_property
    def _distances(self) -> Integers:
        return distances_to_an_end(self._graph)

    def _to_counters(self, witness: Witness) -> Route:
        """Searches breadth first for a play that ends there with those counters. Empty if it finds none."""
        explorer = self._explorer
        read = [at for at, count in enumerate(witness.counters) if count is not None]
        goal, start = (witness.node, *(witness.counters[at] for at in read)), (0, *[0] * len(read))
        came_from: dict[tuple, Any] = {start: None}
        waiting = deque([start])
        while waiting and goal not in came_from and self._edges_left > 0:
            node, *counts = here = waiting.popleft()
            if (state := explorer.states[node])[0] == GAIN:
                counts = [count + state[2 + at] for count, at in zip(counts, read, strict=True)]
            for edge in explorer.edges(node):
                self._edges_left -= 1
                if (there := (explorer.target(edge), *counts)) not in came_from:
                    came_from[there] = here, edge
                    waiting.append(there)
        steps = []
        while came_from.get(goal):
            goal, edge = came_from[goal]
            steps.append(explorer.route_of(goal[0], edge))
        return _joined(steps)


def _joined(steps_backwards: list[Route]) -> Route:
    return tuple(pick for step in reversed(steps_backwards) for pick in step)

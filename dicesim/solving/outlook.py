"""Where chance takes a game without loops before anyone next chooses, and what is gained on the way."""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from dicesim.core.measures.base import Integers
from dicesim.solving.choosers import Choosers, Spend, leads_to_a_choice
from dicesim.solving.induction import backward_induction

_BYTES_AN_ENTRY = 120


class Ahead(NamedTuple):
    gain: float
    """The first player's mean gain until the next choice, or until the end."""
    choices: list[tuple[int, float]]
    """The nodes of the next choice, with their chances."""


class Outlook:
    def __init__(self, game: Choosers, order: Integers, spend: Spend) -> None:
        """Every edge leads to a later node of `order`."""
        self._graph, self._spend, self._order = game.graph, spend, order
        self._is_choice, self._leads_to_a_choice = game.players >= 0, leads_to_a_choice(game)
        self._gains = game.payoffs[:, 0]
        self._rest = backward_induction(game.graph, order, game.players, game.payoffs).values[:, 0]
        self.ranks = np.zeros(len(game.players), np.int64)
        self.ranks[order] = np.arange(len(order))
        self._known: dict[int, Ahead] = {}

    def after_options(self, node: int) -> list[Ahead]:
        first = self._graph.first[node]
        return list(map(self.at, self._graph.targets[first : first + self._graph.count[node]].tolist()))

    def at(self, node: int) -> Ahead:
        if node not in self._known:
            self._known[node] = self._worked_out(node)
        return self._known[node]

    def _worked_out(self, start: int) -> Ahead:
        graph, gain, choices = self._graph, 0.0, []
        masses, waiting = {start: 1.0}, [self.ranks[start]]
        while waiting:
            mass = masses.pop(node := int(self._order[heappop(waiting)]))
            if self._is_choice[node]:
                choices.append((node, mass))
            elif not self._leads_to_a_choice[node]:
                gain += mass * float(self._rest[node])
            else:
                gain += mass * float(self._gains[node])
                edges = slice(graph.first[node], graph.first[node] + graph.count[node])
                self._spend(3 + graph.count[node])
                for later, chance in zip(
                    graph.targets[edges].tolist(), graph.chances[edges].tolist(), strict=True
                ):
                    if later not in masses:
                        heappush(waiting, self.ranks[later])
                    masses[later] = masses.get(later, 0.0) + mass * chance
        self._spend(0, _BYTES_AN_ENTRY * (3 + len(choices)))
        return Ahead(gain, [(node, mass) for node, mass in choices if mass > 0])

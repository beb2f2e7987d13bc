"""Chooses the plays of a check: ordinary ones, steered ones, and some through every branch of the code."""

import os
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from random import Random

from dicesim.core.measures.base import Integers
from dicesim.own_game.guard import marker
from dicesim.own_game.plain import Game
from dicesim.own_game.states.attempt import OverBudget
from dicesim.own_game.states.budget import TICKS_A_UNIT, Budget
from dicesim.own_game.states.checking.following import Follower
from dicesim.own_game.states.exploring import Explorer
from dicesim.own_game.states.machine import Route
from dicesim.solving.graph import Graph

_LEAST_THROWS, _WORK_A_THROW = 1_500, 250
"""A check may throw this many dice, and one more for so many units of work that the exploring took."""
_THROWS_A_PLAY, _UNITS_A_THROW = 4, 20
"""What a play costs beyond its dice, and how much of the game's own work costs as much as a throw."""
_FEWEST_PLAYS, _PLAYS_A_TRANSITION = 6, 4
_PLAYS_A_BRANCH = 3


def check_plays(explorer: Explorer, graph: Graph, game: Game, best_edges: Integers | None = None) -> None:
    """`graph` has every option, and `best_edges` the one that each decision takes.

    Raises:
        Disagreement: The user's untouched `game` did not play as the graph says.
    """
    branches = explorer.machine.program.branches
    explorer.machine.dice.sites.clear()  # It is too late to cut the game in other places.
    with (
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
    ):
        try:
            plays = _Plays(explorer, graph, game, best_edges)
            plays.sample()
            plays.take_rare_branches()
        finally:
            branches.watch(None)


class _Plays:
    def __init__(self, explorer: Explorer, graph: Graph, game: Game, best_edges: Integers | None) -> None:
        self._explorer, self._graph, self._best_edges = explorer, graph, best_edges
        self._random = Random(0)
        self._follower = Follower(explorer, graph, game, self._random)
        self._times_taken = Counter[int]()
        self._wandering = 0.0

    def sample(self) -> None:
        explorer, follower, random = self._explorer, self._follower, self._random
        throws = _LEAST_THROWS + (explorer.budget.spent - explorer.budget.spent_on_histories) / _WORK_A_THROW
        for number in range(_FEWEST_PLAYS + _PLAYS_A_TRANSITION * explorer.transitions):
            if throws < 0 and number >= _FEWEST_PLAYS:
                return
            if number % 3:
                follower.steering.play_boldly()
            else:
                follower.steering.play_fairly()
            # One play in four passes a position that is picked with no regard to its chance.
            route = follower.routes.to_node(random.randrange(len(explorer.states))) if number % 4 == 3 else ()
            throws -= self._play(route)

    def take_rare_branches(self) -> None:
        follower = self._follower
        for branch, witnesses in sorted(self._explorer.witnesses.items()):
            self._random.shuffle(witnesses)
            for number in range(_PLAYS_A_BRANCH - self._times_taken[branch]):
                follower.steering.play_fairly()
                self._play(follower.routes.to_branch(witnesses[number % len(witnesses)]))

    def _play(self, route: Route) -> float:
        """Returns its cost in throws."""
        marker.note_solver_alive()
        program, budget = self._explorer.machine.program, Budget(self._explorer.budget.states)
        program.count_work_with(budget.tick)
        program.branches.watch(lambda branch: self._times_taken.update([branch]))
        self._wandering, throws = self._random.choice([0.0, 0.2, 1.0]), 0
        with suppress(
            OverBudget
        ):  # Steering may make a game's own loops far longer than any that was solved.
            throws = self._follower.play(route, self._choose)
        return _THROWS_A_PLAY + throws + (budget.work - budget.ticks_left / TICKS_A_UNIT) / _UNITS_A_THROW

    def _choose(self, node: int) -> int:
        if self._best_edges is None or self._random.random() < self._wandering:
            return self._random.randrange(self._graph.count[node])
        return int(self._best_edges[node] - self._graph.first[node])

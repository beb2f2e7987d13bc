"""Finds the best choice in every state of a deciding game."""

from typing import NamedTuple

import numpy as np

from dicesim.core.measures.base import Floats, Integers
from dicesim.own_game.guard import marker
from dicesim.own_game.states import reasons
from dicesim.own_game.states.attempt import OverBudget, Unsolvable
from dicesim.own_game.states.budget import Budget
from dicesim.own_game.states.endings import Endings
from dicesim.own_game.states.exploring import Explorer, GameFailed
from dicesim.own_game.states.forecast import Hopeless
from dicesim.solving.best_choices import TIE, BestEdges, Endless, best_choices
from dicesim.solving.choosers import Choosers
from dicesim.solving.graph import Graph
from dicesim.solving.induction import OpenPlay

_FIRST_LOOK, _GROWTH = 2_000, 3
_SHALLOWEST, _DEEP, DEEPEST = 20, 120, 30_000
"""Depths are in moves from the start. Choices seldom settle before a game is explored to `_DEEP`."""
_MARGIN, _SETTLED = 1e3, 1e-14
_LARGEST_REWARD = 10**280
UNBOUNDED = (
    "Best play could go on for ever, or its mean has no limit. Give the game a last turn, or a highest score."
)


class BestPlay(NamedTuple):
    graph: Graph
    choices: BestEdges
    is_settled: np.ndarray
    """By node: whether its value holds, whatever the unexplored states are worth."""
    signs: Integers
    rewards: Floats

    @classmethod
    def of_players(cls, game: Choosers, play: OpenPlay, signs: Integers) -> "BestPlay":
        """Its values have a column for each player."""
        choices = BestEdges(play.values * signs + 0.0, play.edges)
        return cls(game.graph, choices, np.ones(len(play.edges), bool), game.players, game.payoffs)


def best_play(explorer: Explorer) -> BestPlay:
    """A game with endless states is explored until those beyond, however good or bad, change nothing."""
    most_states = _FIRST_LOOK
    while True:
        try:
            explorer.spread_from(explorer.unexpanded().tolist(), most_states, max(_DEEP, 2 * explorer.depth))
        except Hopeless:
            raise
        except OverBudget:
            explorer.machine.program.count_work_with(Budget(explorer.budget.states).tick)
            if explorer.depth >= _SHALLOWEST and (found := _solved(explorer)):
                return found
            raise
        is_last = not len(explorer.unexpanded()) or explorer.has_huge_numbers or explorer.depth >= DEEPEST
        if is_last:
            explorer.stop_exploring()
        if (is_last or explorer.depth >= _DEEP) and (found := _solved(explorer)):
            return found
        if is_last and explorer.failures:
            raise GameFailed(next(iter(explorer.failures.values())))
        if is_last:
            raise Unsolvable(UNBOUNDED)
        most_states = max(most_states, _GROWTH * len(explorer.states))


def _solved(explorer: Explorer) -> BestPlay | None:
    rewards, unknown = _rewards(explorer), explorer.unknown()
    marker.slots[marker.PLACE] = marker.IDLE
    graph, signs, found = explorer.graph(), explorer.sign_array(), []
    bound = _MARGIN * explorer.depth * (1 + np.abs(rewards).max())
    for beyond in (bound, -bound) if len(unknown) else (0,):
        rewards[unknown] = beyond
        found.append(checked_choices(explorer, graph, signs, rewards))
    high, low = found[0].values, found[-1].values
    doubt = np.abs(high - low) / np.maximum(np.abs(high), 1e-3)
    return BestPlay(graph, found[0], doubt <= TIE, signs, rewards) if doubt[0] <= _SETTLED else None


def checked_choices(explorer: Explorer, graph: Graph, signs: Integers, rewards: Floats) -> BestEdges:
    try:
        return best_choices(graph, signs, rewards)
    except Endless as endless:
        line = reasons.loop_at(explorer, [endless.node, *explorer.deciding], explorer.machine.game.source)
        raise Unsolvable(f"{UNBOUNDED}{line}", has_line=True) from None


def _rewards(explorer: Explorer) -> Floats:
    """The main measure at each ending, and what each addition to a counter is worth."""
    machine, states = explorer.machine, explorer.states
    rewards, endings = np.zeros(len(states)), Endings(machine, states)
    zeros = [0] * len(endings.counters)
    for node in explorer.endings:
        try:
            reward = endings.number_at(node, zeros)
        except Exception as error:
            raise GameFailed(error) from None
        if abs(reward) > _LARGEST_REWARD:
            raise Unsolvable(UNBOUNDED)
        rewards[node] = reward
    if explorer.gains:
        gains = np.array([states[node][2:] for node in explorer.gains], float)
        rewards[explorer.gains] = gains @ np.array(
            [machine.functions.worths[name] for name in endings.counters]
        )
    return rewards

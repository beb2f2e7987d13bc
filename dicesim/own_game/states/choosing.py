"""Finds the strategy of a deciding game, by the simplest method that is sound for it."""

import math
from typing import NamedTuple

import numpy as np

from dicesim.core.policy import Policy
from dicesim.own_game.guard import marker
from dicesim.own_game.states import reasons
from dicesim.own_game.states.attempt import Unsolvable
from dicesim.own_game.states.best_play import DEEPEST, UNBOUNDED, BestPlay, best_play, checked_choices
from dicesim.own_game.states.budget import Budget
from dicesim.own_game.states.decisions import policy_of
from dicesim.own_game.states.exploring import Explorer, Flow, GameFailed
from dicesim.own_game.states.players import Players
from dicesim.own_game.states.sights import policy_by_sight
from dicesim.solving.beliefs import best_by_beliefs
from dicesim.solving.best_choices import TIE, best_edges, following, without_stalling
from dicesim.solving.choosers import Choosers, Strategy, chain_under, payoff_range, without_needless_memory
from dicesim.solving.equilibrium import NotProven, equilibrium
from dicesim.solving.graph import PASSING, Graph, components, edges_of
from dicesim.solving.induction import OpenPlay, backward_induction
from dicesim.solving.knowledge import following_by_sight
from dicesim.solving.outlook import Outlook

_ROUNDING, _NOISE = 1e-9, 1e-13
_FURTHER = 30
"""A last turn is looked for among so many times the positions that settled open play."""
_A_LAST_TURN = "Give the game a last turn."
_EQUILIBRIUM = (
    "The choices are an equilibrium, of which there may be others. Only the mean of the main measure belongs "
    "to the game; the other exact values hold under this equilibrium."
)


class Chosen(NamedTuple):
    policy: Policy | None
    graph: Graph
    """The explored game, with every option."""
    edges: np.ndarray | None
    """The option that each of its decisions takes, if that is always the same."""
    explorer: Explorer
    """Its nodes are those of `flow`, which tells positions apart by what the choosers remember too."""
    flow: Flow


def chosen(explorer: Explorer) -> Chosen:
    plan = explorer.machine.plan
    best = None if plan.has_players else best_play(explorer)
    if best is None:
        _explore_all(explorer)
    explorer.machine.program.count_work_with(Budget(explorer.budget.states).tick)
    if best and not (plan.sees and explorer.deciding):
        policy = policy_of(explorer, best) if explorer.deciding else None
        return _always_the_same(explorer, best, policy)
    players = Players(explorer)
    if best:
        game = Choosers(best.graph, *players.by_node(), np.outer(best.rewards, players.signs))
        play = _open_play_of(game, best, np.outer(best.choices.values, players.signs))
    else:
        game = Choosers(explorer.graph(), *players.by_node(), players.payoffs() * players.signs)
        play = _open_play_of_players(explorer, game)
    notes = [] if play.tie_at < 0 else [_tie(explorer, players, game, play.tie_at)]
    if plan.sees:
        return _by_sight(explorer, players, game, play, notes)
    best = BestPlay.of_players(game, play, players.signs)
    return _always_the_same(explorer, best, policy_of(explorer, best, players, notes))


def _always_the_same(explorer: Explorer, best: BestPlay, policy: Policy | None) -> Chosen:
    flow = explorer.flow(following(best.graph, best.choices.edges))
    return Chosen(policy, best.graph, best.choices.edges, explorer, flow)


def _explore_all(explorer: Explorer) -> None:
    explorer.spread_from(explorer.unexpanded().tolist(), math.inf)
    if explorer.failures:
        raise GameFailed(next(iter(explorer.failures.values())))
    if len(explorer.unexpanded()):
        raise Unsolvable(UNBOUNDED)
    marker.slots[marker.PLACE] = marker.IDLE


def _has_constant_sum(game: Choosers) -> bool:
    """Each sum may be off by its own rounding, so that one huge payoff cannot cover for the rest."""
    sums, sizes = game.payoffs.sum(axis=1), np.abs(game.payoffs).sum(axis=1)
    ends = np.flatnonzero(game.graph.count == 0)
    smallest = ends[sizes[ends].argmin()]
    sums[ends] -= sums[smallest]
    return game.payoffs.shape[1] == 2 and (np.abs(sums) <= _NOISE * (sizes + sizes[smallest])).all()


def _open_play_of(game: Choosers, best: BestPlay, values: np.ndarray) -> OpenPlay:
    """A decision that is too near the end of what was explored may take any option."""
    signs = best.signs
    is_as_good = without_stalling(game.graph, signs, _close_to_best(game, best))
    for node in np.flatnonzero((signs != 0) & ~best.is_settled):
        is_as_good[game.graph.first[node] : game.graph.first[node] + game.graph.count[node]] = True
    values[~best.is_settled] = np.nan
    return OpenPlay(values, best.choices.edges, is_as_good)


def _close_to_best(game: Choosers, best: BestPlay) -> np.ndarray:
    """Where every payoff is near one large number, a tie must be close for their range too."""
    graph, values = game.graph, best.choices.values
    is_best, nodes = best_edges(graph, best.signs, values), np.flatnonzero(best.signs)
    edges, places = edges_of(graph, nodes)
    worths = values[nodes[places]]
    is_far = np.abs(values[graph.targets[edges]] - worths) > TIE * payoff_range(game) + _NOISE * np.abs(
        worths
    )
    is_best[edges[is_far]] = False
    return is_best


def _open_play_of_players(explorer: Explorer, game: Choosers) -> OpenPlay:
    if game.payoffs.shape[1] > 1 and not _has_constant_sum(game):
        order = _order_without_loops(explorer, game, "Its players are not just two opposed sides")
        return backward_induction(game.graph, order, game.players, game.payoffs)
    signs, rewards = np.where(game.players < 0, 0, 1 - 2 * game.players), game.payoffs[:, 0].copy()
    choices = checked_choices(explorer, game.graph, signs, rewards)
    total = game.payoffs[game.graph.count == 0][0].sum()
    values = np.stack([choices.values, total - choices.values], axis=1)[:, : game.payoffs.shape[1]]
    return _open_play_of(
        game, BestPlay(game.graph, choices, np.ones(len(signs), bool), signs, rewards), values
    )


def _order_without_loops(explorer: Explorer, game: Choosers, because: str) -> np.ndarray:
    parts = components(game.graph)
    if len(looping := parts.order[parts.kinds[parts.of_node[parts.order]] != PASSING]):
        line = reasons.loop_at(explorer, looping.tolist(), explorer.machine.game.source)
        raise Unsolvable(
            f"{because}, and a position can come round again. {_A_LAST_TURN}{line}", has_line=True
        )
    return parts.order


def _tie(explorer: Explorer, players: Players, game: Choosers, node: int) -> str:
    machine = explorer.machine
    line = reasons.line_of(machine.functions.cuts[explorer.states[node][0]], machine.game.source)
    return (
        f"At {line.partition(':' + chr(10))[0]}, {players.minds[game.players[node]]} can have equally good "
        "options that give the others different payoffs. The exact values are for taking the first of them."
    )


def _by_sight(
    explorer: Explorer, players: Players, game: Choosers, play: OpenPlay, notes: list[str]
) -> Chosen:
    strategy = following_by_sight(game, play, explorer.budget.spend_on_histories)
    value, is_equilibrium = play.values[0, 0], False
    if strategy is None:
        if len(explorer.unexpanded()) or explorer.failures:
            _explore_to_the_last_turn(explorer, game)
            return chosen(explorer)
        strategy, value = _guessing(explorer, game)
        is_equilibrium = len(players.minds) == 2
        notes = [_EQUILIBRIUM] if is_equilibrium else []
    strategy = without_needless_memory(game, strategy)
    chain, nodes = chain_under(game, strategy, explorer.budget.spend_on_histories)
    unrolled = explorer.unrolled(nodes) if strategy.later.any() else explorer
    flow, payoffs = unrolled.flow(chain), game.payoffs[nodes, 0]
    payoffs[unrolled.unknown()] = 0
    if not reasons.never_ends(unrolled, flow, explorer.machine.game.source):
        size = max(flow.mass @ np.abs(payoffs), 1e-3 * np.abs(payoffs).max())
        if abs(flow.mass @ payoffs - value) > 100 * _ROUNDING * size:
            raise Unsolvable("The strategy that was found for it does not gain what it should.")
    policy = policy_by_sight(
        explorer, players, game, strategy, notes, is_equilibrium, ~np.isnan(play.values[:, 0])
    )
    return Chosen(policy, game.graph, None, unrolled, flow)


def _explore_to_the_last_turn(explorer: Explorer, game: Choosers) -> None:
    """Open play may settle a game before it is all explored, but a guess needs every position."""
    if not explorer.failures:
        _order_without_loops(explorer, game, "Something that matters is hidden")
    if explorer.depth < DEEPEST and len(explorer.unexpanded()):
        explorer.machine.program.count_work_with(explorer.budget.tick)
        explorer.spread_from(explorer.unexpanded().tolist(), _FURTHER * len(explorer.states), DEEPEST)
    if explorer.failures:
        raise GameFailed(next(iter(explorer.failures.values())))
    if len(explorer.unexpanded()):
        raise Unsolvable(f"Something that matters is hidden, and the game has no last turn. {_A_LAST_TURN}")


def _guessing(explorer: Explorer, game: Choosers) -> tuple[Strategy, float]:
    """Solves a game in which something that matters is hidden."""
    count, spend = game.payoffs.shape[1], explorer.budget.spend_on_histories
    if count > 1 and not _has_constant_sum(game):
        who = (
            f"it has {count} players" if count > 2 else "its two players' payoffs do not have a constant sum"
        )
        raise Unsolvable(
            f"Something that matters is hidden, and {who}, so it has no one exact answer. Only one player, "
            "or two opposed ones, can have that."
        )
    order = _order_without_loops(explorer, game, "Something that matters is hidden")
    game, base = _without_a_base(game)
    outlook = Outlook(game, order, spend)

    def wait_for_the_programme() -> None:
        marker.slots[marker.PLACE] = marker.IDLE

    try:
        if count == 1:
            strategy, value = best_by_beliefs(game, outlook, spend)
        else:
            strategy, value = equilibrium(game, outlook, spend, wait_for_the_programme)
    except NotProven:
        raise Unsolvable("Its equilibrium could not be found to nine digits.") from None
    return strategy._replace(values=strategy.values + base[game.players[strategy.nodes], None]), value + base[
        0
    ]


def _without_a_base(game: Choosers) -> tuple[Choosers, np.ndarray]:
    """Takes from every ending what each player gets in any case, which would use up digits."""
    payoffs, is_end = game.payoffs.copy(), game.graph.count == 0
    base = np.clip(0, payoffs[is_end].min(axis=0), payoffs[is_end].max(axis=0))
    payoffs[is_end] -= base
    return game._replace(payoffs=payoffs), base

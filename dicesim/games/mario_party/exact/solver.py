"""Exact distributions, by carrying every position's probability forward a turn at a time."""

from collections import Counter
from collections.abc import Iterator
from math import comb

import numpy as np

from dicesim.core.measures.base import Answers, Floats
from dicesim.core.measures.outcome import Distribution
from dicesim.games.mario_party.exact.policy import best_policy
from dicesim.games.mario_party.inputs.faces import Face
from dicesim.games.mario_party.inputs.game import COINS, SPACES, SUCCESS, Faces, Game

_MOST_WORK = 10**9
"""This limits the multiplications for one outcome."""
_MOST_STATES = 4 * 10**6
_WORK_OF_A_CALL = 2_000
"""This is what NumPy's overhead on one small array is worth."""

Moves = dict[Face, float]
"""It gives the probability of each result of a turn, with the allies' spaces added."""


def solve(game: Game) -> Answers:
    """Solve each outcome that is within the budget."""
    moves = [_moves(die, game.allies) for die in game.dice]
    spans = game.spans()
    states = {
        SPACES: spans[SPACES].high + 1,
        COINS: (spans[COINS].high - spans[COINS].low + 1) * (game.target + 1 if game.has_choice else 1),
        SUCCESS: min(game.target, spans[SPACES].high + 1),
    }
    steps = game.turns * sum(map(len, moves))
    return {
        name: solver(game, moves)
        for name, solver in ((SPACES, _spaces), (COINS, _coins), (SUCCESS, _success))
        if states[name] <= _MOST_STATES and steps * (states[name] + _WORK_OF_A_CALL) <= _MOST_WORK
    }


def _moves(die: Faces, allies: int) -> Moves:
    ways: Counter[Face] = Counter()
    for face in die:
        for twos in range(allies + 1):
            ways[Face(face.spaces + allies + twos, face.coins)] += comb(allies, twos)
    total = ways.total()
    return {move: count / total for move, count in ways.items()}


def _flows(game: Game, moves: list[Moves], turn: int, mass: Floats) -> Iterator[tuple[Face, Floats]]:
    """Yield each move of this turn, with the probability that makes it. Position is the last axis."""
    chosen = best_policy(game)[turn].take(np.arange(mass.shape[-1]), mode="clip")
    for index, die in enumerate(moves):
        if (rolls_it := chosen == index).any():
            share = np.where(rolls_it, mass, 0.0)
            for move, probability in die.items():
                yield move, share * probability


def _spaces(game: Game, moves: list[Moves]) -> Distribution:
    longest = max(move.spaces for die in moves for move in die)
    mass = np.ones(1)
    for turn in range(game.turns):
        after = np.zeros(len(mass) + longest)
        for move, flow in _flows(game, moves, turn, mass):
            after[move.spaces : move.spaces + len(flow)] += flow
        mass = after
    return _distribution(0, mass)


def _coins(game: Game, moves: list[Moves]) -> Distribution:
    """Position matters only as far as the policy tells positions apart, so the last stands for the rest."""
    changes = [move.coins for die in moves for move in die]
    least, spread = min(changes), max(changes) - min(changes)
    last = best_policy(game).shape[1] - 1
    mass = np.eye(1, last + 1)
    for turn in range(game.turns):
        after = np.zeros((len(mass) + spread, last + 1))
        for move, flow in _flows(game, moves, turn, mass):
            rows = after[move.coins - least :][: len(flow)]
            short = max(last - move.spaces, 0)
            rows[:, last - short : last] += flow[:, :short]
            rows[:, last] += flow[:, short:].sum(axis=1)
        mass = after
    return _distribution(game.turns * least, mass.sum(axis=1))


def _success(game: Game, moves: list[Moves]) -> Distribution:
    """Follow only the players who are still short of the target."""
    if game.target > game.spans()[SPACES].high:
        return _distribution(0, np.ones(1))
    mass = np.eye(1, game.target)[0]
    on_target = past_target = 0.0
    for turn in range(game.turns):
        after = np.zeros(game.target)
        for move, flow in _flows(game, moves, turn, mass):
            exact = game.target - move.spaces
            if exact > 0:
                after[move.spaces :] += flow[:exact]
            if 0 <= exact < game.target:
                on_target += flow[exact]
            past_target += flow[max(exact + 1, 0) :].sum()
        mass = after
    if game.must_land:
        return _distribution(0, np.array([mass.sum() + past_target, on_target]))
    return _distribution(0, np.array([mass.sum(), on_target + past_target]))


def _distribution(low: int, mass: Floats) -> Distribution:
    possible = np.flatnonzero(mass)
    # Dividing keeps rounding from making a certainty more or less than 1.
    return Distribution(possible + low, mass[possible] / mass.sum())

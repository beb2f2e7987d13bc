"""Which die to roll, found backwards from the last turn.

Chances are whole numbers over a common denominator. So a tie is exactly a tie on every machine, and the
better die is found even where success is all but certain or all but hopeless.
"""

from collections import Counter
from functools import lru_cache
from math import lcm

import numpy as np
from numpy.typing import NDArray

from dicesim.games.mario_party.inputs.game import Game

Policy = NDArray[np.uint8]
"""It gives a die's index, by turns played and position.

The last column stands for all later positions too.
"""
Chances = NDArray[np.object_]


@lru_cache(maxsize=64)
def best_policy(game: Game) -> Policy:
    if not game.has_choice:
        return np.zeros((game.turns, 1), np.uint8)
    # From the target on, nothing can change the result, so the dice tie and the first is taken.
    policy = np.zeros((game.turns, game.target + 1), np.uint8)
    common = lcm(*map(len, game.dice))
    moves = [Counter(face.spaces for face in die) for die in game.dice]
    weights = [{move: n * common // counts.total() for move, n in counts.items()} for counts in moves]
    # By position: those short of the target, the target itself, and all past it.
    chances = np.array([0] * game.target + [1, 0 if game.must_land else 1], object)
    for turn in reversed(range(game.turns)):
        settled = chances[game.target :] * (common << game.allies)
        for _ in range(game.allies):
            chances = _before(chances, {1: 1, 2: 1})
        by_die = np.array([_before(chances, die)[: game.target] for die in weights])
        policy[turn, : game.target] = by_die.argmax(axis=0)
        chances = np.concatenate([by_die.max(axis=0), settled])
    return policy


def _before(chances: Chances, weights: dict[int, int]) -> Chances:
    """Return the chances at each position just before a random move, times the sum of its weights."""
    positions = np.arange(len(chances))
    return np.sum(
        [weight * chances.take(positions + move, mode="clip") for move, weight in weights.items()], 0
    )

"""Plays a block of games side by side, a turn at a time."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from dicesim.core import rng
from dicesim.core.kernels.compiling import inner, kernel
from dicesim.core.measures.base import Integers
from dicesim.games.mario_party.exact.policy import Policy, best_policy
from dicesim.games.mario_party.inputs.game import BLOCK, COINS, SPACES, SUCCESS, Game

_WAYS = 4
"""Each count has this many copies, so that neighbouring trials need not wait for one another's additions."""

_compiled = kernel(error_model="numpy")


class Setup(NamedTuple):
    """This holds a game as arrays. The faces of all its dice stand in one row."""

    spaces: Integers
    coins: Integers
    first_faces: Integers
    """It says where each die starts, and then where the last one ends."""
    policy: Policy
    allies: int
    target: int
    must_land: bool


class Block(NamedTuple):
    spaces: Integers
    coins: Integers
    success: Integers
    rolls: NDArray[Any]
    """It has a row for each die on offer."""
    bonus: NDArray[Any]


def list_trials(game: Game, key: str, start: int, stop: int) -> dict[str, Integers]:
    spaces, coins, success = np.empty((3, stop - start), np.int64)
    if stop > start:
        _list(_setup(game), _new_block(game), rng.key_words(key), start, stop, spaces, coins, success)
    return {SPACES: spaces, COINS: coins, SUCCESS: success}


def count_trials(game: Game, key: str, start: int, stop: int) -> dict[str, Integers]:
    """Count how often each outcome came up, from the low end of its span to the high."""
    spans = game.spans()
    spaces, coins = (np.zeros((spans[n].high - spans[n].low + 1, _WAYS), np.int64) for n in (SPACES, COINS))
    lows = spans[SPACES].low, spans[COINS].low
    wins = _count(_setup(game), _new_block(game), rng.key_words(key), start, stop, spaces, coins, *lows)
    return {
        SPACES: spaces.sum(axis=1),
        COINS: coins.sum(axis=1),
        SUCCESS: np.array([stop - start - wins, wins]),
    }


def _setup(game: Game) -> Setup:
    spaces, coins = np.array([face for die in game.dice for face in die], np.int64).T.copy()
    first_faces = np.cumsum([0, *map(len, game.dice)])
    return Setup(spaces, coins, first_faces, best_policy(game), game.allies, game.target, game.must_land)


def _new_block(game: Game) -> Block:
    spaces, coins, success = np.empty((3, BLOCK), np.int64)
    rolls = np.empty((len(game.dice), BLOCK), np.uint32)
    return Block(spaces, coins, success, rolls, np.empty(BLOCK, np.uint32))


@_compiled
def _list(
    setup: Setup,
    block: Block,
    key: rng.Key,
    start: int,
    stop: int,
    spaces: Integers,
    coins: Integers,
    success: Integers,
) -> None:
    lanes = rng.new_lanes()
    for edge in range(start - start % BLOCK, stop, BLOCK):
        _play(setup, block, lanes, key, edge // BLOCK)
        for trial in range(max(start, edge), min(stop, edge + BLOCK)):
            spaces[trial - start] = block.spaces[trial - edge]
            coins[trial - start] = block.coins[trial - edge]
            success[trial - start] = block.success[trial - edge]


@_compiled
def _count(
    setup: Setup,
    block: Block,
    key: rng.Key,
    start: int,
    stop: int,
    spaces: Integers,
    coins: Integers,
    least_spaces: int,
    least_coins: int,
) -> int:
    """Add to the counts of `spaces` and `coins`, and return the number of successes."""
    lanes = rng.new_lanes()
    wins = 0
    for edge in range(start - start % BLOCK, stop, BLOCK):
        _play(setup, block, lanes, key, edge // BLOCK)
        for i in range(uint64(max(start - edge, 0)), uint64(min(stop - edge, BLOCK))):
            way = i % uint64(_WAYS)
            spaces[uint64(block.spaces[i] - least_spaces), way] += 1
            coins[uint64(block.coins[i] - least_coins), way] += 1
            wins += block.success[i]
    return wins


@inner
def _play(setup: Setup, block: Block, lanes: rng.Lanes, key: rng.Key, index: int) -> None:
    rng.seed_lanes(lanes, key, index)
    spaces, coins, success, rolls, bonus = block
    for i in range(BLOCK):
        spaces[i] = coins[i] = success[i] = 0
    for turn in range(len(setup.policy)):
        # Rolling every die for the whole block is quicker than rolling the chosen one for each trial.
        for die in range(len(rolls)):
            first, end = setup.first_faces[die], setup.first_faces[die + 1]
            rng.fill_below(lanes, end - first, rolls[die], first)
        if len(rolls) > 1:
            _choose(setup.policy[turn], spaces, rolls)
        for i in range(BLOCK):
            face = rolls[0, i]
            spaces[i] += setup.spaces[face]
            coins[i] += setup.coins[face]
        for _ in range(setup.allies):
            rng.fill_below(lanes, np.int64(2), bonus, np.int64(1))
            for i in range(BLOCK):
                spaces[i] += bonus[i]
        for i in range(BLOCK):
            success[i] |= spaces[i] == setup.target if setup.must_land else spaces[i] >= setup.target


@inner
def _choose(choices: Policy, positions: Integers, rolls: NDArray[Any]) -> None:
    """Put each trial's chosen die in the first row. The choice does not see the rolls."""
    for i in range(BLOCK):
        rolls[0, i] = rolls[choices[uint64(min(positions[i], len(choices) - 1))], i]

"""Solves a small deciding game by listing every play and every pure strategy. It uses none of the solver."""

import math
import sys
from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from dicesim.own_game.dice.base import Dice

MOST_PLAYS, MOST_STRATEGIES = 600, 600


class TooMany(Exception):
    pass


class Move(NamedTuple):
    mind: object
    situation: tuple
    """All that the mind has been told and has chosen."""
    pick: int


class Play(NamedTuple):
    chance: float
    faces: list[int]
    moves: list[Move]
    result: object


class _Odometer(Dice):
    def __init__(self, path):
        self.path, self.sizes, self.faces, self.moves = path, [], [], []
        self.chance_so_far, self.pasts = 1.0, defaultdict(tuple)

    def _next(self, size):
        if len(self.sizes) == len(self.path):
            self.path.append(0)
        self.sizes.append(size)
        return self.path[len(self.sizes) - 1]

    def d(self, sides):
        self.chance_so_far /= sides
        self.faces.append(self._next(sides) + 1)
        return self.faces[-1]

    def decide(self, options, lowest=False, *, sees, player=None):
        frame, mind, options = sys._getframe(1), lowest if player is None else player, list(options)
        site = frame.f_code.co_filename, frame.f_code.co_firstlineno, frame.f_lasti
        situation, pick = (*self.pasts[mind], (site, repr(options), repr(sees))), self._next(len(options))
        self.pasts[mind] = (*situation, pick)
        self.moves.append(Move(mind, situation, pick))
        return options[pick]


def every_play(play):
    plays, path = [], []
    while len(plays) < MOST_PLAYS:
        result = play(dice := _Odometer(path))
        plays.append(Play(dice.chance_so_far, dice.faces, dice.moves, result))
        while path and path[-1] + 1 == dice.sizes[len(path) - 1]:
            path.pop()
        if not path:
            return plays
        path[-1] += 1
    raise TooMany


def pure_strategies(plays, mind):
    """Returns a row for each strategy, which marks the plays that it allows."""
    following = defaultdict(lambda: defaultdict(set))
    lasts = []
    for play in plays:
        own = [move for move in play.moves if move.mind == mind]
        for move in own:
            following[move.situation[:-1]][move.situation].add((*move.situation, move.pick))
        lasts.append((*own[-1].situation, own[-1].pick) if own else ())

    def after(past):
        parts = [
            [plan for later in sorted(choices) for plan in after(later)]
            for choices in following[past].values()
        ]
        if math.prod(map(len, parts)) > MOST_STRATEGIES:
            raise TooMany
        return [frozenset([past]).union(*plans) for plans in product(*parts)]

    return np.array([[last in plan for last in lasts] for plan in after(())], float)


def matrix_value(matrix):
    """Returns the value of a matrix game in which the rows want the highest."""
    if min(matrix.shape) == 1:
        return matrix.min(axis=1).max()
    matrix = np.unique(np.unique(matrix, axis=0), axis=1)
    rows, columns = matrix.shape
    found = linprog(
        [0] * rows + [-1],
        np.hstack([-matrix.T, np.ones((columns, 1))]),
        np.zeros(columns),
        [[1] * rows + [0]],
        [1],
        [(0, None)] * rows + [(None, None)],
    )
    return -found.fun

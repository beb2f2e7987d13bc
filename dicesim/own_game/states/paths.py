"""Exact answers for a game that states cannot hold, by playing it for every way that its dice can fall."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.measures.base import Answers
from dicesim.core.measures.outcome import Distribution
from dicesim.core.measures.splits import exact_of_rows
from dicesim.core.truncation import Weighted, exact_moments
from dicesim.own_game.dice import Dice, NeedsChoices, RecordingDice, StreamDice, checked_sides
from dicesim.own_game.guard import marker
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.plain import Game
from dicesim.own_game.results import TooLargeError
from dicesim.own_game.states.attempt import Budget, OverBudget
from dicesim.own_game.states.rare_paths import Branch, NextThrow, RarePaths

BUDGET_THROWS = 12_000_000
_LONGEST_ODDS = 10**18
"""A path is left unexplored once it is less likely than one in this."""
_MOST_UNEXPLORED = 1e-9
_SAMPLED_PATHS = 64


class _PathDice(Dice):
    """Fall as `faces` says, and show 1 from there on."""

    __slots__ = ("faces", "odds", "sides", "thrown")

    def __init__(self) -> None:
        self.faces: list[int] = []
        self.sides: list[int] = []
        self.odds = [1]
        """Against each start of the path."""
        self.thrown = 0

    def d(self, sides: int) -> int:
        place = self.thrown
        if place == len(self.faces):
            sides = checked_sides(sides)
            if self.odds[-1] > _LONGEST_ODDS or place > BUDGET_THROWS // 100:
                raise NextThrow(sides)
            self.faces.append(1)
            self.sides.append(sides)
            self.odds.append(self.odds[-1] * sides)
        self.thrown = place + 1
        return self.faces[place]

    def advance(self) -> bool:
        """To the next path, as an odometer turns. False after the last."""
        faces = self.faces
        while faces and faces[-1] == self.sides[-1]:
            del faces[-1], self.sides[-1], self.odds[-1]
        if faces:
            faces[-1] += 1
        self.thrown = 0
        return bool(faces)


def solve(game: Game, builtins: dict[str, Any] | None, budget: Budget | None = None) -> Answers:
    """With the `builtins` of a rewritten game, its own work counts against the `budget` too."""
    most_throws = BUDGET_THROWS * (budget.states / limits.USUAL_STATES if budget else 1)
    if builtins and budget:
        builtins["_ds_tick"] = budget.tick
    with suppress(OverBudget):
        return _walk(game, most_throws) if _estimated_cost(game, most_throws, budget) <= 2 else {}
    return {}


def _walk(game: Game, most_throws: float) -> Answers:
    # Paths are counted by their odds, in integers, so that a million tiny chances add up with no drift.
    paths: defaultdict[tuple, int] = defaultdict(int)
    dice, rare, spent, unexplored = _PathDice(), RarePaths(game), 0, 0.0
    while True:
        try:
            paths[*game.row(dice), dice.odds[dice.thrown]] += 1
        except NextThrow as throw:
            unexplored += 1 / dice.odds[-1]
            rare.add_branch(Branch(tuple(dice.faces), throw.sides, 1 / dice.odds[-1]))
        except TooLargeError as error:
            if (chance := 1 / dice.odds[-1]) > _MOST_UNEXPLORED:
                raise _failure(game, dice, error) from None
            unexplored += chance
            rare.add_ending(error.row, chance)
        except (OverBudget, NeedsChoices):
            return {}
        except BaseException as error:
            raise_if_interrupt(error)
            raise _failure(game, dice, error) from None
        spent += dice.thrown
        marker.note_solver_alive()
        if spent > most_throws or unexplored > _MOST_UNEXPLORED:
            return {}
        if not dice.advance():
            return _answers(game, paths, unexplored, rare)


def _failure(game: Game, dice: _PathDice, error: BaseException) -> DicesimError:
    throws = ", ".join(f"d{s} = {f}" for s, f in list(zip(dice.sides, dice.faces, strict=True))[:30])
    return DicesimError(f"the game fails when the dice fall {throws}.\n{game.explain(error)}")


def _answers(game: Game, paths: dict[tuple[int, ...], int], unexplored: float, rare: RarePaths) -> Answers:
    rows = defaultdict[tuple, float](float)
    for path, count in paths.items() if len(game.outcomes) > 1 or not game.has_only_ints else ():
        rows[path[:-1]] += count / path[-1]
    answers = exact_of_rows(game.outcomes, rows, unexplored)
    if not game.has_only_ints:
        return answers
    if not all(outcome.binary for outcome in game.outcomes):
        rare.follow()
    for position, outcome in enumerate(game.outcomes):
        found = _distribution(paths, position, unexplored)
        if unexplored and outcome.binary:
            either = Weighted(np.arange(2), np.full(2, unexplored / 2))
            found = replace(found, stated_moments=exact_moments(found.weighted, either))
        elif unexplored:
            rarest = [(path[position], n / path[-1]) for path, n in paths.items() if path[-1] > _LONGEST_ODDS]
            found = replace(found, stated_moments=rare.moments(position, found.weighted, rarest))
        answers[outcome.name] = found
    return answers


def _estimated_cost(game: Game, most_throws: float, budget: Budget | None) -> float:
    """In budgets. Knuth's estimate of the tree's size from a few random paths spares a hopeless walk."""
    total, stream = 0.0, StreamDice("0" * 32, 0)
    for _ in range(_SAMPLED_PATHS):
        dice, ticks, stream.fetched = RecordingDice(stream), budget.ticks_left if budget else 1, 0
        marker.note_solver_alive()
        try:
            game.row(dice)
        except OverBudget:
            raise
        except BaseException as error:
            raise_if_interrupt(error)
            return 0  # The walk will find it too, and say how.
        cost = max(len(dice.throws) / most_throws, 1 - budget.ticks_left / ticks if budget else 0)
        total += cost * min(math.prod(int(sides) for sides, _ in dice.throws[:99]), _LONGEST_ODDS)
        if total > 2 * _SAMPLED_PATHS:
            break
    return total / _SAMPLED_PATHS


def _distribution(paths: dict[tuple[int, ...], int], position: int, unexplored: float) -> Distribution:
    chances = defaultdict(list)
    for path, count in paths.items():
        chances[path[position]].append(count / path[-1])
    values = sorted(chances)
    return Distribution(
        np.array(values, np.int64), np.array([math.fsum(chances[v]) for v in values]), unexplored
    )

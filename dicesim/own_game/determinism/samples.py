"""A few trials of a cell, kept for comparing with the same trials played again."""

import time
from typing import NamedTuple

from dicesim.core.errors import InputError
from dicesim.own_game.dice.shared_generators import SeededInTrial, next_draws
from dicesim.own_game.dice.streams import RecordingDice
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.plain import Game
from dicesim.own_game.rules import FunctionRules

Played = list[tuple[list[int], int]]
"""It holds each trial's outcomes, and a fingerprint of its throws and its draws on `random`."""


class Sample(NamedTuple):
    rules: FunctionRules
    key: str
    played: Played

    def game(self) -> Game:
        return Game(self.rules.source, self.rules.arguments, self.rules.outcomes)

    def played_again(self) -> Played:
        return play(self.game(), self.key, len(self.played))

    def sides_thrown(self) -> list[list[int]]:
        """Return the sides of every die in each trial."""
        game, thrown = self.game(), []
        for _, stream in game.dice_for(self.key, 0, len(self.played)):
            _outcome(game, dice := RecordingDice(stream))
            thrown.append([sides for sides, _ in dice.throws])
        return thrown

    def is_same_when_first(self, first: int, sides_thrown: list[list[int]]) -> bool:
        """Return whether a trial goes as it did, when the trials before it only use up their dice."""
        game, outcome = self.game(), None
        for trial, stream in game.dice_for(self.key, 0, first + 1):
            if trial == first:
                outcome = _outcome(game, RecordingDice(stream))
            else:
                for sides in sides_thrown[trial]:
                    stream.d(sides)
        return outcome == self.played[first]


def play(game: Game, key: str, trials: int, deadline: float = float("inf")) -> Played:
    played = []
    for trial, stream in game.dice_for(key, 0, trials):
        if trial > 1 and time.monotonic() > deadline:
            break
        if (outcome := _outcome(game, RecordingDice(stream))) is None:
            break  # The run itself reports this, with a trial that can be replayed.
        played.append(outcome)
    return played


def _outcome(game: Game, dice: RecordingDice) -> tuple[list[int], int] | None:
    """Play one trial. Return None if it fails."""
    try:
        return game.row(dice), hash((*dice.throws, next_draws()))
    except SeededInTrial as error:
        raise InputError(game.explain(error)) from None
    except BaseException as error:
        raise_if_interrupt(error)
        return None

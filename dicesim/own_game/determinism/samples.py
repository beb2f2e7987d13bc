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

    def played_again(self) -> Played:
        rules = self.rules
        return play(Game(rules.source, rules.arguments, rules.outcomes), self.key, len(self.played))


def play(game: Game, key: str, trials: int, deadline: float = float("inf")) -> Played:
    played = []
    for trial, stream in game.dice_for(key, 0, trials):
        if trial > 1 and time.monotonic() > deadline:
            break
        dice = RecordingDice(stream)
        try:
            played.append((game.row(dice), hash((*dice.throws, next_draws()))))
        except SeededInTrial as error:
            raise InputError(game.explain(error)) from None
        except BaseException as error:
            raise_if_interrupt(error)
            break  # The run itself reports this, with a trial that can be replayed.
    return played

"""Pig for two: a simple rule, or best play, against an opponent who plays as well as can be."""

from typing import Literal

import dicesim

Strategy = Literal["best", "hold at 10", "hold at 15", "hold at 20", "hold at 25"]


@dicesim.model(perfect_information=True)
def match(dice: dicesim.Dice, strategy: Strategy = "best", goal: int = 50) -> bool:
    """Does the first player win? A 1 loses the pot and the turn. Holding banks the pot."""
    scores, player, pot = [0, 0], 0, 0
    limit = 0 if strategy == "best" else int(strategy.removeprefix("hold at "))
    while True:
        face = dice.d(6)
        if face == 1:
            player, pot = 1 - player, 0
            continue
        pot += face
        if scores[player] + pot >= goal:
            return player == 0
        if player == 0 and limit:
            holds = pot >= limit
        else:
            holds = dice.decide(["roll", "hold"], lowest=player == 1) == "hold"
        if holds:
            scores[player] += pot
            player, pot = 1 - player, 0

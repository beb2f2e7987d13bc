"""Push your luck: draw gems from a bag, and stop before the skulls ruin you."""

from typing import Literal, NamedTuple

import dicesim

Strategy = Literal["best", "stop at one skull", "stop at 8"]
SKULL = 0


class Haul(NamedTuple):
    gems: int
    bust: bool


@dicesim.model(perfect_information=True)
def dig(dice: dicesim.Dice, strategy: Strategy = "best", skulls: int = 3) -> Haul:
    """Each tile is worth 1, 2 or 3 gems, or is a skull. The second skull loses everything."""
    bag = [1] * 5 + [2] * 3 + [3] * 2 + [SKULL] * skulls
    gems = drawn_skulls = 0
    while bag:
        tile = dice.draw(bag)
        gems += tile
        drawn_skulls += tile == SKULL
        if drawn_skulls == 2:
            return Haul(gems=0, bust=True)
        if strategy == "best":
            stops = dice.decide(["stop", "draw"]) == "stop"
        else:
            stops = gems >= 8 if strategy == "stop at 8" else drawn_skulls == 1
        if stops:
            break
    return Haul(gems, bust=False)

"""A game of bluff for two: get a crate past the guard at the city gate. The rules are our own."""

from typing import Literal, NamedTuple

import dicesim

Strategy = Literal["best", "never lie", "always lie"]
GOODS = ["wool"] * 3 + ["silk"] * 2 + ["jewels"]
DUTY = {"wool": 0, "silk": 2, "jewels": 5}
DAMAGES = 2


class Crossing(NamedTuple):
    saved: int
    lied: bool
    caught: bool


@dicesim.model
def gate(dice: dicesim.Dice, strategy: Strategy = "best", fine: int = 3) -> Crossing:
    """The smuggler says what is in the crate, and the guard believes it or opens it.

    A lie that passes saves the difference in duty. One that is caught saves nothing, and costs the fine.
    A guard who opens an honest crate pays damages. The guard knows the smuggler's strategy, and plays best.
    """
    goods = dice.choice(GOODS)
    if strategy == "best":
        claim = dice.decide([each for each in DUTY if DUTY[each] <= DUTY[goods]], sees={"goods": goods})
    else:
        claim = goods if strategy == "never lie" else "wool"
    lied = claim != goods
    if dice.decide(["wave on", "open"], lowest=True, sees={"claim": claim}) == "wave on":
        return Crossing(DUTY[goods] - DUTY[claim], lied, caught=False)
    return Crossing(-fine if lied else DAMAGES, lied, caught=lied)

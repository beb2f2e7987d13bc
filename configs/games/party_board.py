"""A small party board, played with Super Mario Party's dice. The board and its prices are our own."""

from typing import Literal, NamedTuple

import dicesim

Strategy = Literal["best", "own die", "standard die"]
STANDARD = "1 2 3 4 5 6"

# A ring of spaces 0 to 13. At the fork, a short way skips from space 2 to 8, and with it the rich spaces.
SPACES, FORK, SHORT_WAY, STAR = 14, 2, 8, 11
COINS = (3, 3, 0, 3, 5, 3, 5, 3, -3, 3, -3, 0, 3, 3)
PRICE, FULL_PURSE = 10, 20


class Party(NamedTuple):
    stars: int
    coins: int


def throw(dice: dicesim.Dice, die: str) -> tuple[int, int]:
    """Steps and coins. A face with a sign gives or takes coins, and does not move."""
    face = dice.choice(die.split())
    return (0, int(face)) if face[0] in "+-" else (int(face), 0)


@dicesim.model(perfect_information=True)
def party(dice: dicesim.Dice, die: str, strategy: Strategy = "best", turns: int = 10) -> Party:
    """Buy a star on passing it. Coins come from the space where a move ends. The way is always the best."""
    space, coins, stars = 0, 5, 0
    for _ in range(turns):
        pick = dice.decide(["own die", "standard die"]) if strategy == "best" else strategy
        steps, gift = throw(dice, die if pick == "own die" else STANDARD)
        income = gift
        while steps:
            takes_short_way = space == FORK and dice.decide(["long way", "short way"]) == "short way"
            space, steps = SHORT_WAY if takes_short_way else (space + 1) % SPACES, steps - 1
            if space == STAR and coins >= PRICE:
                coins -= PRICE
                stars += 1
            income = COINS[space]
        coins = min(max(coins + income, 0), FULL_PURSE)
    return Party(stars, coins)

"""A game with a result of every kind, and only 216 plays."""

from typing import NamedTuple

import dicesim


class Result(NamedTuple):
    score: int
    won: bool
    rounds: int
    margin: int | None
    share: float
    outcome: str
    gold: dict[str, int | None]
    cards: set[str]
    lead: list[int]
    fame: dict[str, list[float]]


def result_of(a, b, c, bonus):
    outcome = "win" if a + bonus > b else "draw" if a + bonus == b else "loss"
    gold = {"Mine": a if a > 2 else 0, "Mill": b - 3 if c > 1 else None} | ({"Old inn": 1} if c > 3 else {})
    return Result(
        score=a + b * c + bonus,
        won=outcome == "win",
        rounds=(a + c) // 2,
        margin=a - b if c > 1 else None,
        share=0.1 * c,
        outcome=outcome,
        gold=gold,
        cards={card for card, face in (("Ace", a), ("Bow", b), ("Cup", a + c - 3)) if face > 3},
        lead=[a - 3, a - b, a - c][: 1 + c // 3],
        fame={"first": [a, a + b / 2], "second": [c]},
    )


@dicesim.model
def game(dice, bonus=0, repeat=0) -> Result:
    return result_of(dice.d(6), dice.d(6), dice.d(6), bonus)

"""Games as a user would write them, for the benchmarks to solve, pair and compile."""

from typing import NamedTuple

import dicesim
from dicesim import Dice


class Duel(NamedTuple):
    won: bool
    rounds: int


@dicesim.model
def duel(dice: Dice, count: int = 2, sides: int = 6, hero: int = 20, monster: int = 30) -> Duel:
    rounds = 0
    while hero > 0:
        rounds += 1
        attack = dice.d(20)
        if attack >= 8:
            monster -= sum(dice.roll(2 * count if attack == 20 else count, sides))
        if monster <= 0:
            return Duel(True, rounds)
        if dice.d(20) >= 8:
            hero -= dice.d(8)
    return Duel(False, rounds)


@dicesim.model(perfect_information=True)
def pig(dice: Dice, goal: int = 100) -> bool:
    scores, player = [0, 0], 0
    while True:
        turn = 0
        while scores[player] + turn < goal and (not turn or dice.decide([True, False], lowest=player == 1)):
            face = dice.d(6)
            turn = 0 if face == 1 else turn + face
            if not turn:
                break
        scores[player] += turn
        if scores[player] >= goal:
            return player == 0
        player = 1 - player


def _drift(dice: Dice, seat: int, seats: int) -> int:
    return (seat + (-1, 0, 0, 0, 0, 1)[dice.d(6) - 1]) % seats


@dicesim.model
def chase(dice: Dice, seats: int = 100) -> int:
    """Two pieces drift round a ring, from opposite seats, until they meet."""
    fox, hound, turns = 0, seats // 2, 0
    while fox != hound:
        fox = _drift(dice, fox, seats)
        hound = _drift(dice, hound, seats)
        turns += 1
    return turns

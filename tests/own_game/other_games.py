"""Games with known odds, beside the shipped ones."""

import dicesim


@dicesim.model
def craps(dice) -> bool:
    point = sum(dice.roll(2, 6))
    if point in (2, 3, 7, 11, 12):
        return point in (7, 11)
    while True:
        total = sum(dice.roll(2, 6))
        if total in (point, 7):
            return total == point


@dicesim.model
def death_saves(dice) -> bool:
    successes = failures = 0
    while successes < 3 and failures < 3:
        roll = dice.d(20)
        if roll == 20:
            return True
        if roll >= 10:
            successes += 1
        else:
            failures += 2 if roll == 1 else 1
    return successes == 3


@dicesim.model
def yahtzee(dice) -> bool:
    held = []
    for _ in range(3):
        hand = held + dice.roll(5 - len(held), 6)
        face = max(hand, key=hand.count)
        held = [face] * hand.count(face)
    return len(held) == 5

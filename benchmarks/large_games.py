"""Games that are too large to solve, for learned play."""

from collections import Counter
from functools import cache
from itertools import combinations

import dicesim


@dicesim.model
def pig(dice: dicesim.Dice, hold: int = 20) -> bool:
    """Does the chooser win a game to 100 against one who holds at a number? A toss says who starts."""
    scores, player = [0, 0], dice.d(2) - 1
    while True:
        pot = 0
        while (face := dice.d(6)) != 1:
            pot += face
            if scores[player] + pot >= 100:
                return player == 0
            view = {"mine": scores[0], "theirs": scores[1], "pot": pot}
            if pot >= hold if player else dice.decide(["roll", "hold"], sees=view) == "hold":
                scores[player] += pot
                break
        player = 1 - player


HEIGHT = {column: 13 - 2 * abs(column - 7) for column in range(2, 13)}


def climbs(faces: list[int], saved: dict[int, int], climbers: dict[int, int]) -> list[tuple[int, ...]]:
    """The ways to use four dice, with at most three climbers."""
    a, b, c, d = faces
    found = set()
    for sums in (a + b, c + d), (a + c, b + d), (a + d, b + c):
        for order in sums, sums[::-1]:
            after, move = dict(climbers), []
            for column in order:
                height = after.get(column, saved[column])
                if height < HEIGHT[column] and (column in after or len(after) < 3):
                    after[column] = height + 1
                    move.append(column)
            if move:
                found.add(tuple(sorted(move)))
    return sorted(found)


@dicesim.model
def cant_stop(dice: dicesim.Dice) -> int:
    """The turns that a lone player takes to top three columns."""
    saved = dict.fromkeys(HEIGHT, 0)
    for turn in range(1, 100):
        climbers = {}

        def view(climbers: dict[int, int] = climbers, turn: int = turn) -> dict[str, object]:
            return {"saved": saved, "gained": {c: h - saved[c] for c, h in climbers.items()}, "turn": turn}

        while moves := climbs(dice.roll(4, 6), saved, climbers):
            for column in dice.decide(moves, lowest=True, sees=view()):
                climbers[column] = climbers.get(column, saved[column]) + 1
            if sum(height == HEIGHT[column] for column, height in (saved | climbers).items()) >= 3:
                return turn
            if dice.decide(["roll", "stop"], lowest=True, sees=view()) == "stop":
                saved.update(climbers)
                break
    return 100


BOXES = ["1", "2", "3", "4", "5", "6", "three", "four", "house", "small", "large", "yahtzee", "chance"]


@cache
def points(box: str, hand: tuple[int, ...]) -> int:
    if box.isdigit():
        return int(box) * hand.count(int(box))
    counts = sorted(Counter(hand).values())
    longest = max(n for n in range(1, 6) for low in range(1, 7) if set(range(low, low + n)) <= set(hand))
    return {
        "three": sum(hand) if counts[-1] >= 3 else 0,
        "four": sum(hand) if counts[-1] >= 4 else 0,
        "house": 25 if counts == [2, 3] else 0,
        "small": 30 if longest >= 4 else 0,
        "large": 40 if longest == 5 else 0,
        "yahtzee": 50 if counts == [5] else 0,
        "chance": sum(hand),
    }[box]


@cache
def keeps(hand: tuple[int, ...]) -> list[tuple[int, ...]]:
    return sorted({kept for size in range(6) for kept in combinations(hand, size)})


@dicesim.model
def yahtzee(dice: dicesim.Dice) -> int:
    """A lone player's score, with the upper bonus but no jokers or extra Yahtzees."""
    free, upper, score = list(BOXES), 0, 0
    while free:
        card = {"free": frozenset(free), "upper": upper, "score": score}
        hand = tuple(sorted(dice.roll(5, 6)))
        for rerolls in (2, 1):
            kept = dice.decide(keeps(hand), sees=card | {"hand": hand, "rerolls": rerolls})
            hand = tuple(sorted([*kept, *dice.roll(5 - len(kept), 6)]))
        box, gain = dice.decide(
            [(box, points(box, hand)) for box in free], sees=card | {"hand": hand, "rerolls": 0}
        )
        free.remove(box)
        score += gain
        if box.isdigit():
            upper += gain
    return score + (35 if upper >= 63 else 0)

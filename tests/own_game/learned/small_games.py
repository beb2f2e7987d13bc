"""Games that are small enough for their best play to be known."""

import random

import dicesim

CARDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10]


def worth(hand):
    return sum(hand) + 10 if 1 in hand and sum(hand) <= 11 else sum(hand)


@dicesim.model
def blackjack(dice) -> int:
    player, dealer = [dice.choice(CARDS), dice.choice(CARDS)], [dice.choice(CARDS)]
    while worth(player) < 21:
        view = {"total": worth(player), "soft": worth(player) != sum(player), "up": dealer[0]}
        if dice.decide(["stand", "hit"], sees=view) == "stand":
            break
        player.append(dice.choice(CARDS))
    if worth(player) > 21:
        return -1
    while worth(dealer) < 17:
        dealer.append(dice.choice(CARDS))
    return 1 if worth(dealer) > 21 else (worth(player) > worth(dealer)) - (worth(player) < worth(dealer))


@dicesim.model
def three_doors(dice) -> bool:
    doors = dice.shuffle([False, False, True])
    opened = dice.choice([door for door in (1, 2) if not doors[door]])
    return doors[dice.decide([0, 3 - opened], sees=opened)]


@dicesim.model
def three_throws(dice, scale: float = 1.0, offset: float = 0.0) -> float:
    for left in (2, 1):
        face = dice.d(6)
        if dice.decide(["keep", "again"], scale < 0, sees=(left, face)) == "keep":
            return face * scale + offset
    return dice.d(6) * scale + offset


@dicesim.model
def banking(dice) -> int:
    """The turns that a lone Pig player takes to bank 30, up to 20 of them."""
    banked = 0
    for turn in range(1, 20):
        pot = 0
        while (face := dice.d(6)) != 1:
            pot += face
            if banked + pot >= 30:
                return turn
            if dice.decide(["roll", "hold"], lowest=True, sees=(turn, banked, pot)) == "hold":
                banked += pot
                break
    return 20


@dicesim.model
def lock(dice) -> bool:
    """Nothing shows whether a step was right until the end, and random choices win once in 64 games."""
    is_open = True
    for step in range(6):
        face = dice.d(2)
        is_open &= dice.decide([1, 2], sees=(step, face)) == 1 + (face + step) % 2
    return is_open


@dicesim.model
def unseen_score(dice) -> int:
    """What is built shows in later views, and what is taken does not."""
    score = built = 0
    for left in range(10):
        gain = dice.d(12)
        if dice.decide(["take", "build"], sees={"left": left, "gain": gain, "built": built}) == "take":
            score += gain
        else:
            built += 1
    return score + 6 * built


@dicesim.model
def many_bids(dice) -> int:
    price = 50 * dice.d(5)
    return -abs(dice.decide(range(300), sees=price) - price)


@dicesim.model
def kuhn_poker(dice) -> int:
    first, second, _ = dice.shuffle([1, 2, 3])
    showdown = 1 if first > second else -1
    if dice.decide(["check", "bet"], sees=first) == "bet":
        return 2 * showdown if dice.decide(["fold", "call"], lowest=True, sees=second) == "call" else 1
    if dice.decide(["check", "bet"], lowest=True, sees=second) == "check":
        return showdown
    return 2 * showdown if dice.decide(["fold", "call"], sees=first) == "call" else -1


@dicesim.model
def wheel(dice, players: int = 3, sides: int = 4) -> str:
    totals = {}
    for player in "ABCD"[:players]:
        total = dice.d(sides)
        if dice.decide(["stay", "spin"], player=player, sees=(totals, total)) == "spin":
            total += dice.d(sides)
        totals[player] = total if total <= sides else 0
    best = [player for player in totals if totals[player] == max(totals.values())]
    return "draw" if len(best) == players else dice.choice(best)


@dicesim.model
def shared_load(dice) -> dict[str, int]:
    """Each partner may add a hidden die to a cart, which breaks over 7."""
    first, second = dice.d(6), dice.d(6)
    loads = dice.decide([False, True], sees=first, player="front")
    load = first * loads + second * dice.decide([False, True], sees=(loads, second), player="back")
    return dict.fromkeys(["front", "back"], load if load <= 7 else 0)


@dicesim.model
def signals(dice) -> dict[str, int]:
    """The partners must invent a code."""
    secret = dice.d(3)
    word = dice.decide(["ah", "ee", "oo"], sees=secret, player="speaker")
    is_right = dice.decide([1, 2, 3], sees=word, player="listener") == secret
    return dict.fromkeys(["speaker", "listener"], int(is_right))


@dicesim.model
def absent_minded(dice) -> int:
    """The two turnings look alike. Driving on two times in three gives 4/3, and a fixed choice at most 1."""
    for prize in (0, 4):
        if dice.decide(["turn off", "drive on"], sees=None) == "turn off":
            return prize
    return 1


@dicesim.model
def market(dice) -> dict[str, float]:
    """It has rivals, `random`, a player who seldom chooses, and views of many kinds."""
    purses = {"north": 0.0, "south": 0.0, "guest": 0.0}
    for player in ["north", "south"] * 2 + ["guest"] * dice.chance(0.02):
        goods = [(name, random.random()) for name in sorted(random.sample("abcdef", 3))]
        view = {"purses": purses, "dice": dice.roll(3, 6), "names": {name for name, _ in goods}}
        purses[player] += dice.decide(goods, sees=view, player=player)[1]
    return purses

"""Games that ask for the best choice."""

from itertools import combinations

import dicesim


@dicesim.model(perfect_information=True)
def pig_turn(dice):
    pot = 0
    while dice.decide(["roll", "hold"]) == "roll":
        face = dice.d(6)
        if face == 1:
            return 0
        pot += face
    return pot


@dicesim.model(perfect_information=True)
def red_and_black(dice):
    deck, won = dice.shuffle([1, -1] * 26), 0
    while deck and dice.decide([True, False]):
        won += deck.pop()
    return won


@dicesim.model(perfect_information=True)
def guess_colours(dice):
    right = 0
    deck = dice.shuffle(["red", "black"] * 26)
    while deck:
        right += dice.decide(["red", "black"]) == deck.pop()
    return right


@dicesim.model(perfect_information=True)
def secretary(dice, candidates=10):
    for seen in range(1, candidates + 1):
        if dice.d(seen) == 1 and dice.decide(["hire", "wait"]) == "hire":
            return all(dice.d(later) > 1 for later in range(seen + 1, candidates + 1))
    return False


@dicesim.model(perfect_information=True)
def monty_hall(dice):
    switches = dice.decide([False, True])
    return (dice.d(3) == 1) != switches


@dicesim.model(perfect_information=True)
def bold_play(dice, purse=3, goal=8):
    while 0 < purse < goal:
        stake = dice.decide(range(1, min(purse, goal - purse) + 1))
        purse += stake if dice.chance(0.4) else -stake
    return purse == goal


@dicesim.model(perfect_information=True)
def shut_the_box(dice):
    tiles = [1, 2, 3, 4, 5, 6]
    while tiles:
        total = dice.total("2d6")
        ways = [some for size in range(1, 5) for some in combinations(tiles, size) if sum(some) == total]
        if not ways:
            return False
        for tile in dice.decide(ways):
            tiles.remove(tile)
    return True


class Racer:
    def __init__(self, dice):
        self.dice, self.left = dice, 20

    def move(self):
        face = self.dice.d(self.dice.decide([2, 4, 8], lowest=True))
        if face <= self.left:
            self.left -= face


@dicesim.model(perfect_information=True)
def race_to_land(dice):
    racer, turns = Racer(dice), 0
    while racer.left:
        racer.move()
        turns += 1
    return turns


def rerolled(dice, hand):
    kept = dice.decide([some for size in range(4) for some in combinations(sorted(hand), size)])
    return list(kept) + dice.roll(3 - len(kept), 6)


@dicesim.model(perfect_information=True)
def keep_some(dice):
    hand = dice.roll(3, 6)
    for _ in range(2):
        hand = rerolled(dice, hand)
    return sum(hand)


@dicesim.model(perfect_information=True)
def nim(dice):
    """Whoever takes the last stone wins. The first player loses only a heap that is a multiple of 4."""
    heap, player = dice.d(6), 0
    while heap := heap - dice.decide(range(1, min(3, heap) + 1), lowest=player == 1):
        player = 1 - player
    return player == 0


@dicesim.model(perfect_information=True)
def piglet(dice):
    """Neller and Presser's Pig with a coin, to 2 points."""
    scores, player, pot = [0, 0], 0, 0
    while scores[player] + pot < 2:
        if pot and dice.decide(["flip", "hold"], lowest=player == 1) == "hold":
            scores[player] += pot
        elif dice.chance(0.5):
            pot += 1
            continue
        player, pot = 1 - player, 0
    return player == 0


@dicesim.model(perfect_information=True)
def face_down(dice):
    card = dice.choice(["red", "black"])
    return dice.decide(["red", "black"]) == card


@dicesim.model(perfect_information=True)
def drawn_afterwards(dice):
    return dice.decide(["red", "black"]) == dice.choice(["red", "black"])

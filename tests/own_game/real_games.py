"""Real games and puzzles, each written as a newcomer might."""

from collections import Counter, deque
from dataclasses import dataclass, field
from enum import Enum

import dicesim


@dicesim.model
def yahtzee(dice):
    hand = dice.roll(5, 6)
    for _ in range(2):
        face, count = max(Counter(hand).items(), key=lambda pair: (pair[1], pair[0]))
        hand = [face] * count + dice.roll(5 - count, 6)
    return len(set(hand)) == 1


@dicesim.model
def coupon_collector(dice, sides=6):
    seen, rolls = set(), 0
    while len(seen) < sides:
        seen.add(dice.d(sides))
        rolls += 1
    return rolls


@dicesim.model
def birthdays(dice, people=4, days=12):
    taken = []
    for _ in range(people):
        day = dice.d(days)
        if day in taken:
            return True
        taken.append(day)
    return False


@dicesim.model
def gamblers_ruin(dice, purse=30, goal=100):
    bets = 0
    while 0 < purse < goal:
        purse += 1 if dice.chance(0.5) else -1
        bets += 1
    return bets


@dicesim.model
def drunkard(dice, steps=1000):
    place = 0
    for _ in range(steps):
        place += dice.choice([-1, 1])
    return place * place


@dicesim.model
def penney(dice, first="HHT", second="THH"):
    flips = ""
    while True:
        flips = (flips + dice.choice("HT"))[-3:]
        if flips in (first, second):
            return flips == second


@dicesim.model
def monty_hall(dice):
    doors = ["goat", "goat", "car"]
    dice.shuffle(doors)
    pick = dice.d(3) - 1
    opened = dice.choice([door for door in range(3) if door != pick and doors[door] == "goat"])
    return doors[next(door for door in range(3) if door not in (pick, opened))] == "car"


@dicesim.model
def de_mere(dice):
    return any(dice.d(6) == 6 and dice.d(6) == 6 for _ in range(24))


@dicesim.model
def ability_score(dice):
    while True:
        score = sum(sorted(dice.roll(4, 6))[1:])
        if score >= 8:
            return score


@dicesim.model
def fair_coin_from_a_bent_one(dice):
    while True:
        first, second = dice.chance(0.7), dice.chance(0.7)
        if first == second:
            continue
        return first


@dicesim.model
def chuck_a_luck(dice):
    return dice.roll(3, 6).count(4) or -1


@dicesim.model
def ship_captain_crew(dice):
    needed, left = [6, 5, 4], 5
    for _ in range(3):
        roll = dice.roll(left, 6)
        while needed and needed[0] in roll:
            roll.remove(needed.pop(0))
            left -= 1
    return not needed


def point(dice, chance):
    return dice.chance(chance)


@dicesim.model
def tennis_game(dice, serve=0.6):
    score = {"server": 0, "receiver": 0}
    while max(score.values()) < 4 or abs(score["server"] - score["receiver"]) < 2:
        score["server" if point(dice, serve) else "receiver"] += 1
    return score["server"] > score["receiver"]


@dicesim.model
def polya_urn(dice, draws=20):
    urn = ["red", "blue"]
    for _ in range(draws):
        urn.append(dice.choice(urn))
    return urn.count("red")


@dicesim.model
def hat_check(dice, guests=7):
    hats = dice.shuffle(list(range(guests)))
    return sum(1 for guest, hat in enumerate(hats) if guest == hat) == 0


@dicesim.model
def first_ace(dice):
    deck = dice.shuffle(["ace"] * 4 + ["other"] * 48)
    turned = 1
    while deck.pop() != "ace":
        turned += 1
    return turned


@dicesim.model
def poker_pair(dice):
    deck = [rank for rank in range(13) for _ in range(4)]
    dice.shuffle(deck)
    return sorted(Counter(deck[:5]).values()) == [1, 1, 1, 2]


@dicesim.model
def dealer_busts(dice):
    hand = []
    while True:
        hand.append(min(dice.d(13), 10))
        total = sum(hand)
        if 1 in hand and total + 10 <= 21:
            total += 10
        if total >= 17:
            return total > 21


@dicesim.model
def modifier_deck(dice, attacks=10):
    """The deck is shuffled again after its one miss."""
    cards = [-1, -1, 0, 0, 1, 1, "miss"]
    deck, misses = dice.shuffle(cards[:]), 0
    for _ in range(attacks):
        if deck.pop() == "miss":
            misses += 1
            deck = dice.shuffle(cards[:])
    return misses


@dataclass
class Fighter:
    health: int
    wounds: list = field(default_factory=list)

    def strike(self, dice, other):
        if dice.d(6) > 3:
            other.health -= 1


@dicesim.model
def brawl(dice):
    fighters = [Fighter(2), Fighter(2)]
    hero = fighters[0]
    while all(fighter.health > 0 for fighter in fighters):
        attacker, defender = fighters
        attacker.strike(dice, defender)
        fighters.reverse()
    return hero.health > 0


class Weather(Enum):
    SUN = 1
    RAIN = 2


@dicesim.model
def rainy_days(dice, days=30):
    today, rainy = Weather.SUN, 0
    for _ in range(days):
        weights = [9, 1] if today is Weather.SUN else [1, 1]
        today = dice.choice([Weather.SUN, Weather.RAIN], weights)
        if today == Weather.RAIN:
            rainy += 1
    return rainy


def exploding(dice):
    face = dice.d(6)
    return face + exploding(dice) if face == 6 else face


@dicesim.model
def wild_die(dice):
    return exploding(dice)


@dicesim.model
def tenzi(dice, count=10):
    rolls = 0
    while count:
        count -= sum(face == 6 for face in dice.roll(count, 6))
        rolls += 1
    return rolls


@dicesim.model
def hi_ho_cherry_o(dice):
    cherries = spins = 0
    while cherries < 10:
        spins += 1
        match dice.choice([1, 2, 3, 4, "dog", "bird", "spill"]):
            case "dog" | "bird":
                cherries = max(0, cherries - 2)
            case "spill":
                cherries = 0
            case picked:
                cherries += picked
    return spins


@dicesim.model
def three_in_a_row(dice):
    last, rolls = deque(maxlen=3), 0
    while len(last) < 3 or len(set(last)) > 1:
        last.append(dice.d(6))
        rolls += 1
    return rolls


@dicesim.model
def lost_boarding_pass(dice, seats=8):
    free = list(range(seats))
    dice.draw(free)
    for passenger in range(1, seats - 1):
        if passenger in free:
            free.remove(passenger)
        else:
            dice.draw(free)
    return free == [seats - 1]


@dicesim.model
def farkle(dice):
    counts = Counter(dice.roll(6, 6))
    scores = counts[1] or counts[5] or max(counts.values()) >= 3 or list(counts.values()) == [2, 2, 2]
    return not scores


def rolls(dice):
    while True:
        yield dice.d(6)


@dicesim.model
def sixes_from_a_generator(dice):
    stream = rolls(dice)
    return [next(stream) for _ in range(3)].count(6)


@dicesim.model
def birthdays_in_a_year(dice):
    return len({dice.d(365) for _ in range(23)}) < 23


@dicesim.model
def war(dice):
    deck = dice.shuffle(list(range(13)) * 4)
    return sum(ours > theirs for ours, theirs in zip(deck[:26], deck[26:], strict=True))

"""Games as people write them with classes."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import dicesim


class Fighter:
    def __init__(self, dice, hp, armour, die):
        self.dice, self.__hp, self.armour, self.die = dice, hp, armour, die
        self.initiative = dice.d(4)

    @property
    def is_alive(self):
        return self.__hp > 0

    @property
    def damage(self):
        return self.dice.d(self.die)

    def hurt(self, damage):
        self.__hp = max(0, self.__hp - damage)

    def attack(self, other):
        if self.dice.d(20) + 4 >= other.armour:
            other.hurt(self.damage)


class Barbarian(Fighter):
    def __init__(self, dice):
        super().__init__(dice, hp=12, armour=12, die=8)

    @property
    def damage(self):
        return super().damage + 2


@dicesim.model
def fight(dice) -> bool:
    hero, orc = Barbarian(dice), Fighter(dice, 10, 13, 6)
    first, second = (hero, orc) if hero.initiative >= orc.initiative else (orc, hero)
    while first.is_alive:
        first.attack(second)
        first, second = second, first
    return hero.is_alive


class Card(NamedTuple):
    rank: int
    suit: str


class Deck:
    def __init__(self, dice, ranks=6):
        self._cards = [Card(rank, suit) for rank in range(1, ranks + 1) for suit in "SH"]
        dice.shuffle(self._cards)

    def deal(self):
        return self._cards.pop()


@dataclass
class Hand:
    cards: list = field(default_factory=list)

    def add(self, card):
        self.cards.append(card)

    @property
    def value(self):
        return sum(card.rank for card in self.cards)


class Gambler:
    def __init__(self, deck):
        self.hand = Hand()
        self.hand.add(deck.deal())

    def play(self, deck):
        while self.hand.value < 5:
            self.hand.add(deck.deal())
        return self.hand.value if self.hand.value <= 8 else 0


@dicesim.model
def eights(dice) -> bool:
    deck = Deck(dice)
    ours, theirs = Gambler(deck), Gambler(deck)
    return ours.play(deck) > theirs.play(deck)


class GameOver(Exception):
    pass


class Won(Exception):
    def __init__(self, seat):
        super().__init__(f"Seat {seat} has won.")
        self.seat = seat


@dataclass
class Pawn:
    seat: int
    square: int = 0

    def move(self, dice):
        self.square += dice.d(6)
        self.square = {4: 11, 14: 3}.get(self.square, self.square)
        if self.square >= 20:
            raise Won(self.seat)


@dicesim.model
def race(dice) -> int:
    pawns = [Pawn(seat) for seat in range(2)]
    try:
        while True:
            for pawn in pawns:
                pawn.move(dice)
    except Won as won:
        return won.seat


@dicesim.model
def race_rounds(dice) -> int:
    pawns, rounds = [Pawn(seat) for seat in range(2)], 0
    while True:
        rounds += 1
        try:
            for pawn in pawns:
                pawn.move(dice)
        except Won as won:
            return 2 * rounds + won.seat


class Turn:
    def __init__(self, dice):
        self.dice, self.pot = dice, 0

    def throw(self):
        if (face := self.dice.d(6)) == 1:
            self.pot = 0
            raise GameOver
        self.pot += face


@dicesim.model(perfect_information=True)
def pig_turn(dice) -> int:
    turn = Turn(dice)
    with suppress(GameOver):
        while turn.pot < 50 and dice.decide(["throw", "hold"]) == "throw":
            turn.throw()
    return turn.pot


class Die:
    def __init__(self, dice, sides=6):
        self._dice, self.sides = dice, sides
        self.roll()

    def roll(self):
        self.face = self._dice.d(self.sides)


class Cup:
    def __init__(self, dice, count):
        self.dice = [Die(dice) for _ in range(count)]

    def __iter__(self):
        return iter(self.dice)


@dicesim.model
def reroll_low(dice) -> int:
    cup = Cup(dice, 3)
    for die in cup:
        if die.face < 4:
            die.roll()
    return sum(die.face for die in cup)


class Phase(Enum):
    OPENING, POINT = 1, 2


class Table:
    def __init__(self, dice):
        self.dice, self.phase, self.point = dice, Phase.OPENING, None

    def __call__(self):
        match self.phase, sum(self.dice.roll(2, 6)):
            case Phase.OPENING, 7 | 11:
                return True
            case (Phase.OPENING, 2 | 3 | 12) | (Phase.POINT, 7):
                return False
            case Phase.OPENING, total:
                self.phase, self.point = Phase.POINT, total
            case _, total if total == self.point:
                return True
        return None


@dicesim.model
def craps(dice) -> bool:
    table = Table(dice)
    while (has_won := table()) is None:
        pass
    return has_won


class Room(ABC):
    @abstractmethod
    def enter(self, explorer, dice): ...

    @classmethod
    def random(cls, dice):
        return dice.choice([Trap, Hoard])(dice)


class Trap(Room):
    def __init__(self, dice):
        self.depth = dice.d(3)

    def enter(self, explorer, dice):
        explorer.hp -= self.depth


class Hoard(Room):
    def __init__(self, dice):
        self.gold = dice.d(4)

    def enter(self, explorer, dice):
        explorer.gold += self.gold


class Explorer:
    __slots__ = ("_hp", "gold")

    def __init__(self):
        self._hp, self.gold = 5, 0

    @property
    def hp(self):
        return self._hp

    @hp.setter
    def hp(self, value):
        if value <= 0:
            raise GameOver
        self._hp = value


@dicesim.model
def dungeon(dice) -> int:
    explorer = Explorer()
    try:
        for _ in range(8):
            Room.random(dice).enter(explorer, dice)
    except GameOver:
        return 0
    else:
        return explorer.gold


@dataclass
class Army:
    dice: object
    size: int = 0

    def __post_init__(self):
        self.size += self.dice.d(4)

    def throw(self, most):
        return sorted(self.dice.roll(min(most, self.size), 6), reverse=True)


@dicesim.model
def siege(dice) -> bool:
    ours, theirs = Army(dice, 2), Army(dice, 1)
    while ours.size and theirs.size:
        for attack, defence in zip(ours.throw(3), theirs.throw(2), strict=False):
            (theirs if attack > defence else ours).size -= 1
    return ours.size > 0


class Bag:
    def __init__(self, dice):
        self.dice, self.chips, self.drawn = dice, [0, 0, 0, 1, 1, 2, 3, 4], []

    def pull(self):
        self.drawn.append(self.dice.draw(self.chips))
        if self.drawn.count(0) == 2:
            raise GameOver


@dicesim.model(perfect_information=True)
def potion(dice) -> int:
    bag = Bag(dice)
    try:
        while bag.dice.decide(["pull", "stop"]) == "pull":
            bag.pull()
    except GameOver:
        return 0
    return sum(bag.drawn)

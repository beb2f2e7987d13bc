"""Games that stay in plain Python: a fight written with classes, and loops of one kind of throw."""

import random
from dataclasses import dataclass
from typing import NamedTuple

import dicesim
from dicesim import Dice

THROWS = 200


@dataclass
class Creature:
    name: str
    health: int
    armour: int
    to_hit: int
    damage: str
    dexterity: int = 0
    potions: int = 0

    @property
    def is_up(self) -> bool:
        return self.health > 0

    def hurt(self, damage: int) -> None:
        self.health = max(0, self.health - damage)

    def attack(self, dice: Dice, target: "Creature") -> None:
        face = dice.d(20)
        if face == 20:
            target.hurt(dice.total(self.damage) + dice.total(self.damage))
        elif face > 1 and face + self.to_hit >= target.armour:
            target.hurt(dice.total(self.damage))

    def act(self, dice: Dice, foes: list["Creature"]) -> None:
        if self.potions and self.health < 10:
            self.potions -= 1
            self.health += dice.total("2d4+2")
        else:
            self.attack(dice, min(foes, key=lambda foe: foe.health))


class Wizard(Creature):
    def act(self, dice: Dice, foes: list[Creature]) -> None:
        if len(foes) < 3 or not dice.chance(0.5):
            self.attack(dice, foes[0])
            return
        damage = dice.total("3d6")
        for foe in foes[:3]:
            foe.hurt(damage // 2 if dice.d(20) + foe.dexterity >= 13 else damage)


class Orc(Creature):
    def act(self, dice: Dice, foes: list[Creature]) -> None:
        self.attack(dice, dice.choice(foes))


class Fight(NamedTuple):
    won: bool
    rounds: int
    fallen: int


@dicesim.model(compiled=False)
def fight(dice: Dice, orcs: int = 5) -> Fight:
    party = [
        Creature("fighter", 31, 18, 5, "2d6+4", 1, potions=1),
        Creature("rogue", 24, 15, 5, "1d8+2d6+3", 3, potions=1),
        Wizard("wizard", 17, 12, 5, "1d10", 2),
    ]
    horde: list[Creature] = [Orc(f"orc {n}", 15, 13, 5, "1d12+3", 1) for n in range(orcs)]
    order = sorted(party + horde, key=lambda creature: -dice.d(20) - creature.dexterity)
    rounds = 0
    while any(hero.is_up for hero in party) and any(orc.is_up for orc in horde):
        rounds += 1
        for creature in order:
            if creature.is_up:
                foes = [foe for foe in (party if isinstance(creature, Orc) else horde) if foe.is_up]
                if foes:
                    creature.act(dice, foes)
    fallen = sum(not hero.is_up for hero in party)
    return Fight(fallen < len(party), rounds, fallen)


@dicesim.model(compiled=False)
def by_total(dice: Dice, roll: str = "2d6+4") -> int:
    total = 0
    for _ in range(THROWS):
        total += dice.total(roll)
    return total


@dicesim.model(compiled=False)
def two_dice(dice: Dice) -> int:
    total = 0
    for _ in range(THROWS):
        total += dice.d(6) + dice.d(6) + 4
    return total


@dicesim.model(compiled=False)
def best_three(dice: Dice) -> int:
    total = 0
    for _ in range(THROWS):
        total += sum(sorted([dice.d(6), dice.d(6), dice.d(6), dice.d(6)])[1:])
    return total


@dicesim.model(compiled=False)
def by_d(dice: Dice) -> int:
    total = 0
    for _ in range(THROWS):
        total += dice.d(6)
    return total


def d_by_random() -> int:
    total = 0
    for _ in range(THROWS):
        total += int(random.random() * 6) + 1
    return total


@dicesim.model(compiled=False)
def by_chance(dice: Dice) -> int:
    total = 0
    for _ in range(THROWS):
        if dice.chance(0.3):
            total += 1
    return total


def chance_by_random() -> int:
    total = 0
    for _ in range(THROWS):
        if random.random() < 0.3:
            total += 1
    return total


@dicesim.model(compiled=False)
def by_weights(dice: Dice) -> int:
    total = 0
    for _ in range(THROWS):
        total += dice.choice([0, 1, 5, 20], [70, 20, 9, 1])
    return total


def weights_by_random() -> int:
    total = 0
    for _ in range(THROWS):
        total += random.choices([0, 1, 5, 20], [70, 20, 9, 1])[0]
    return total


@dicesim.model(compiled=False)
def by_shuffle(dice: Dice) -> int:
    return dice.shuffle(list(range(THROWS)))[0]


def shuffle_by_random() -> int:
    random.shuffle(cards := list(range(THROWS)))
    return cards[0]

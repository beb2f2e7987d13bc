"""Simulators that know nothing of dicesim, each with the wrapper that makes it a model."""

import random
from random import randint

import numpy as np

import dicesim


class Deck:
    def __init__(self):
        self.cards = [min(rank, 10) for rank in range(1, 14) for _ in range(4)]
        random.shuffle(self.cards)

    def deal(self):
        return self.cards.pop()


class Dealer:
    def __init__(self, deck):
        self.deck, self.hand = deck, []

    @property
    def total(self):
        hard = sum(self.hand)
        return hard + 10 if 1 in self.hand and hard <= 11 else hard

    def play(self):
        while self.total < 17:
            self.hand.append(self.deck.deal())
        return min(self.total, 22)


def battle(attackers=3, defenders=2):
    """Return the defender's losses in one round of Risk."""
    attack = np.sort(np.random.randint(1, 7, attackers))[::-1]
    defence = np.sort(np.random.randint(1, 7, defenders))[::-1]
    return int((attack[:defenders] > defence).sum())


@dicesim.model
def blackjack(dice) -> int:
    return Dealer(Deck()).play()


@dicesim.model
def risk(dice) -> int:
    return battle()


@dicesim.model
def attack(dice, bonus: int = 0) -> int:
    return randint(1, 20) + bonus

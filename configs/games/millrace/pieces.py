"""What lies on the table: the deck, and each player's hand, town and purse."""

from dataclasses import dataclass, field

import dicesim

from .cards import CARDS


class Deck:
    def __init__(self, dice: dicesim.Dice, banned: str) -> None:
        self.dice = dice
        self.cards = [name for name, card in CARDS.items() if name != banned for _ in range(card.copies)]
        self.sold: list[str] = []

    def draw(self, count: int) -> list[str]:
        """Sold cards come back when the deck runs out. If there are none, the player draws fewer."""
        drawn = []
        for _ in range(count):
            if not self.cards:
                self.cards, self.sold = self.sold, []
            if self.cards:
                drawn.append(self.dice.draw(self.cards))
        return drawn


@dataclass
class Player:
    seat: str
    coins: int
    dealt: list[str]
    hand: list[str]
    town: list[str] = field(default_factory=list)
    fame: int = 0
    fame_by_round: list[int] = field(default_factory=list)
    may_not_build: str = "nothing"

    @property
    def extra_dice(self) -> int:
        return sum(CARDS[name].extra_dice for name in self.town)

    def unload(self, cargo: str, rivals: list["Player"]) -> None:
        """A die earns 1 fame, and works every building that uses its cargo. If none does, it earns a coin."""
        self.fame += 1
        buildings = [CARDS[name] for name in self.town if CARDS[name].cargo == cargo]
        if not buildings:
            self.coins += 1
        for building in buildings:
            self.coins += building.coins
            self.fame += building.fame
            if building.toll:
                self.take_toll(building.toll, rivals)

    def take_toll(self, toll: int, rivals: list["Player"]) -> None:
        richest = max(rivals, key=lambda rival: rival.coins)
        paid = min(toll, richest.coins)
        richest.coins -= paid
        self.coins += paid

    def can_build(self, name: str) -> bool:
        return CARDS[name].cost <= self.coins and name != self.may_not_build

    def build(self, name: str) -> None:
        self.coins -= CARDS[name].cost
        self.fame += CARDS[name].fame_when_built
        self.town.append(name)

    def view(self, rivals: list["Player"]) -> dict[str, object]:
        """All that the player goes by. The rivals' hands and the deck are not in it."""
        return {
            "fame": self.fame,
            "coins": self.coins,
            "hand": sorted(self.hand),
            "town": sorted(self.town),
            "rival_fame": [rival.fame for rival in rivals],
        }

"""A Monopoly board: its squares, decks and bank."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

SQUARES = 40
IN_JAIL = SQUARES
"""This is the place of a jailed token, which is not the jail's own square."""
HOTEL = 5
"""This is the level of building above four houses."""
MOST_CARDS = 64
CHANCE_DECK, CHEST_DECK = 0, 1


class Kind(IntEnum):
    STREET = 0
    STATION = 1
    UTILITY = 2
    GO = 3
    TAX = 4
    JAIL = 5
    PARKING = 6
    GO_TO_JAIL = 7
    CHANCE = 8
    CHEST = 9


class Action(IntEnum):
    ADVANCE_TO = 0
    BACK_TO = 1
    BACK = 2
    NEAREST = 3
    GO_TO_JAIL = 4
    FINE_OR_CHANCE = 5
    GET_OUT_OF_JAIL = 6
    CASH = 7
    EACH_PLAYER = 8
    REPAIRS = 9


@dataclass(frozen=True)
class Square:
    name: str
    kind: Kind
    group: str
    """This is a street's colour, or else the kind's name."""
    price: int = 0
    house_cost: int = 0
    rents: tuple[int, ...] = ()
    tax: int = 0

    @property
    def is_deed(self) -> bool:
        return self.kind <= Kind.UTILITY


@dataclass(frozen=True)
class Card:
    action: Action
    value: int = 0
    """This is a square, a number of steps, a kind of square or an amount, by the action."""
    hotel_repairs: int = 0
    rent_times: int = 1
    dice_times: int = 0
    """If not 0, the rent on arrival is this many times a fresh throw."""


@dataclass(frozen=True, eq=False)
class Board:
    squares: tuple[Square, ...]
    decks: tuple[tuple[Card, ...], tuple[Card, ...]]
    starting_cash: int
    salary: int
    jail_fine: int
    houses: int
    hotels: int
    cautions: tuple[str, ...] = ()
    """They are about what its file left unsaid."""

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Board) and self._fields() == other._fields())

    def _fields(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.__dataclass_fields__)

    @cached_property
    def _hash(self) -> int:
        """It is cached, since every cell looks its board up.

        It uses only numbers, which hash alike in every process.
        """
        return hash(tuple((int(square.kind), square.price, square.rents) for square in self.squares))

    @cached_property
    def jail(self) -> int:
        return [square.kind for square in self.squares].index(Kind.JAIL)

    @cached_property
    def groups(self) -> dict[str, tuple[int, ...]]:
        """Return each group's squares: colours in the board's order, stations, utilities, then the rest."""
        ordered = sorted(self.squares, key=lambda square: min(square.kind, Kind.GO))
        names = dict.fromkeys(square.group for square in ordered)
        return {
            name: tuple(i for i, square in enumerate(self.squares) if square.group == name) for name in names
        }

    def destination(self, card: Card, square: int) -> int | None:
        """Return where a card drawn on `square` moves the token, or None if it does not."""
        match card.action:
            case Action.ADVANCE_TO | Action.BACK_TO:
                return card.value
            case Action.BACK:
                return (square - card.value) % SQUARES
            case Action.NEAREST:
                ahead = ((square + step) % SQUARES for step in range(1, SQUARES + 1))
                return next(place for place in ahead if self.squares[place].kind == card.value)
            case Action.GO_TO_JAIL:
                return IN_JAIL
        return None

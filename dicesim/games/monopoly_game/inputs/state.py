"""A whole game as one NumPy record, which compiled code passes as a bare pointer and reads by name.

A set of squares is a mask: one integer with a bit for each.
"""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np

from dicesim.games.monopoly_board.board import MOST_CARDS, SQUARES
from dicesim.games.monopoly_board.packed import PACKED_BOARD

MOST_PLAYERS = 8
BANK = -1
JACKPOT = -2
"""This is the money on Free Parking, as a party to payments."""
NOWHERE = -1
NOT_HELD = -1
MOST_EVENTS = 1024
"""One turn records this many events. Later ones go untold."""


class Buying(IntEnum):
    ALL = 0
    FAVOURED = 1
    NONE = 2


class Jail(IntEnum):
    LEAVE = 0
    STAY = 1
    ADAPTIVE = 2


class Event(IntEnum):
    """Those from `SALARY` on are payments of `amount` from `player` to `other`."""

    THROW = 0
    ARRIVE = 1
    DRAW = 2
    JAILED = 3
    USE_JAIL_CARD = 4
    HAND_OVER = 5
    BANKRUPT = 6
    SALARY = 7
    PURCHASE = 8
    AUCTION = 9
    RENT = 10
    TAX = 11
    CARD = 12
    FINE = 13
    PARKING = 14
    BUILD = 15
    SELL = 16
    MORTGAGE = 17
    LIFT_MORTGAGE = 18
    INTEREST = 19
    TRADE = 20
    ESTATE = 21


def mask(squares: Iterable[int]) -> int:
    return sum(1 << square for square in set(squares))


def _record(*numbers: str, **others: object) -> np.dtype:
    fields = [(name, np.int64) for name in numbers]
    return np.dtype([*fields, *others.items()], align=True)


STRATEGY = _record("reserve", "favoured", "buying", "bid_percent", "building", "trading", "jail")
PLAYER = _record(
    *("cash", "square", "doubles", "failed_tries", "deeds"),
    "sets",  # The streets of complete colour groups.
    "place",  # 0 while still in the game.
    strategy=STRATEGY,
)
DEED = _record("owner", "level", "price", "house_cost", "tax", "group", rents=(np.int32, SQUARES))
DECK = _record("top", order=(np.uint8, MOST_CARDS), holder=(np.int8, MOST_CARDS))
EVENT = np.dtype(
    [(name, np.int32) for name in ("kind", "player", "other", "square")] + [("amount", np.int64)]
)
GAME = _record(
    *("player_count", "shuffles_seats", "first_player", "max_rounds", "salary", "jail_fine"),
    *("trading", "auctions", "has_jackpot", "parking_bonus", "streets"),
    *("seat", "round", "still_in", "houses", "hotels", "jackpot", "unsold", "mortgaged", "built_on"),
    "split",  # The streets of groups that the bank has sold, and that no one player holds.
    *("telling", "event_count"),
    board=PACKED_BOARD,
    stream=(np.uint64, 4),
    seated=(np.int64, MOST_PLAYERS),  # The player in each seat.
    players=(PLAYER, (MOST_PLAYERS,)),
    deeds=(DEED, (SQUARES,)),
    decks=(DECK, (2,)),
    jail_cards=(np.int64, MOST_PLAYERS),
    landings=(np.int64, SQUARES + 1),
    events=(EVENT, (MOST_EVENTS,)),
)

"""How a game is set up, in plain numbers. The names of the fields are part of every cell's key."""

from typing import NamedTuple

from dicesim.games.monopoly_game.inputs.state import BANK


class PackedStrategy(NamedTuple):
    """The fields are in the order of `state.STRATEGY`."""

    reserve: int
    favoured: int
    buying: int
    bid_percent: int
    building: int
    trading: int
    jail: int


class HouseRules(NamedTuple):
    """The fields are named as in `state.GAME`."""

    salary: int
    shuffles_seats: bool = False
    first_player: int = BANK
    max_rounds: int = 1_000
    trading: bool = True
    auctions: bool = True
    has_jackpot: bool = False
    parking_bonus: int = 0


class PlayerStart(NamedTuple):
    """This says how one player begins."""

    cash: int
    square: int = 0
    jail_cards: int = 0
    levels: tuple[tuple[int, int], ...] = ()
    """It holds each deed's square, and what is built there."""
    mortgaged: tuple[int, ...] = ()

"""Which deal to propose. Only deals that everyone in them would accept are proposed."""

from typing import Any, NamedTuple

from dicesim.core.kernels.compiling import inlined, inner
from dicesim.games.monopoly_game.inputs.state import BANK, Buying
from dicesim.games.monopoly_game.kernel.assets.deeds import interest_on
from dicesim.games.monopoly_game.kernel.masks import after_first, first_of, has

_SELLERS_PREMIUM = 3


class Deal(NamedTuple):
    gets: int
    gives: int
    """This goes to `partner` in a swap."""
    partner: int
    price_times: int
    """Each deed is paid for at this multiple of its price."""


@inlined
def best_deal(game: Any, player: int) -> Deal:
    """Find a swap that completes a group for both sides, or else a first group to buy out for cash."""
    own = game.players[player]
    deal = Deal(0, 0, BANK, 0)
    if not (game.trading and own.strategy.trading):
        return deal
    left = own.deeds & game.split
    while left:
        group = game.deeds[first_of(left & own.strategy.favoured or left)].group
        left &= ~group
        if not _is_wanted(game, player, group):
            continue
        swap = _swap(game, player, group)
        if swap.gets:
            return swap
        if not deal.gets and not own.sets and _can_buy_out(game, player, group & ~own.deeds):
            deal = Deal(group & ~own.deeds, 0, BANK, _SELLERS_PREMIUM)
    return deal


@inner
def price_of(game: Any, squares: int) -> int:
    """A mortgaged deed counts at half."""
    total = 0
    while squares:
        square, squares = first_of(squares), after_first(squares)
        total += game.deeds[square].price >> has(game.mortgaged, square)
    return total


@inner
def _swap(game: Any, player: int, group: int) -> Deal:
    own = game.players[player]
    gets = group & ~own.deeds
    partner = game.deeds[first_of(gets)].owner
    other = game.players[partner]
    left = (
        own.deeds & game.split & ~group
        if gets & ~other.deeds == 0 and other.deeds & game.split & ~group
        else 0
    )
    while left:
        theirs = game.deeds[first_of(left)].group
        left &= ~theirs
        gives = theirs & own.deeds
        if theirs & ~other.deeds != gives or not _is_wanted(game, partner, theirs):
            continue
        balance = price_of(game, gets) - price_of(game, gives)
        can_pay = (
            own.cash >= balance + interest_on(game, gets) and other.cash >= interest_on(game, gives) - balance
        )
        if can_pay and _parts_with(game, player, theirs, group) and _parts_with(game, partner, group, theirs):
            return Deal(gets, gives, partner, 1)
    return Deal(0, 0, BANK, 0)


@inner
def _can_buy_out(game: Any, player: int, squares: int) -> bool:
    own, left = game.players[player], squares
    if own.cash - own.strategy.reserve < _SELLERS_PREMIUM * price_of(game, squares) + interest_on(
        game, squares
    ):
        return False
    while left:
        square, left = first_of(left), after_first(left)
        if not _parts_with(game, game.deeds[square].owner, 1 << square, 0):
            return False
    return True


@inner
def _is_wanted(game: Any, player: int, group: int) -> bool:
    strategy = game.players[player].strategy
    return strategy.buying == Buying.ALL or (
        strategy.buying == Buying.FAVOURED and strategy.favoured & group != 0
    )


@inner
def _parts_with(game: Any, player: int, given: int, received: int) -> bool:
    """A favoured deed goes only for another."""
    strategy = game.players[player].strategy
    return strategy.trading != 0 and (strategy.favoured & given == 0 or strategy.favoured & received != 0)

"""Owning deeds, the rent that they earn, and mortgages."""

from typing import Any

from dicesim.core.kernels.compiling import inlined, inner
from dicesim.games.monopoly_board.board import Kind
from dicesim.games.monopoly_game.inputs.state import BANK, Event
from dicesim.games.monopoly_game.kernel.assets.money import pay
from dicesim.games.monopoly_game.kernel.events import record_event
from dicesim.games.monopoly_game.kernel.masks import after_first, count_of, first_of, has


@inner
def hand_over(game: Any, square: int, taker: int) -> None:
    """Its colour group has no buildings."""
    deed, bit = game.deeds[square], 1 << square
    if deed.owner != BANK:
        game.players[deed.owner].deeds &= ~bit
        game.players[deed.owner].sets &= ~deed.group
        record_event(game, Event.HAND_OVER, deed.owner, taker, square, 0)
    deed.owner = taker
    if taker == BANK:
        game.unsold |= bit
        game.mortgaged &= ~bit
        game.split &= ~deed.group
        return
    game.unsold &= ~bit
    player = game.players[taker]
    player.deeds |= bit
    if player.deeds & deed.group == deed.group:
        player.sets |= deed.group & game.streets
        game.split &= ~deed.group
    elif deed.group & game.unsold == 0:
        game.split |= deed.group & game.streets


@inlined
def rent(game: Any, square: int, pips: int) -> int:
    """Return an owned deed's rent. A mortgaged deed earns nothing, but still counts towards its group."""
    deed = game.deeds[square]
    owner = game.players[deed.owner]
    if has(game.mortgaged, square):
        return 0
    if has(game.streets, square):
        return deed.rents[deed.level] * (2 if deed.level == 0 and has(owner.sets, square) else 1)
    rate = deed.rents[count_of(owner.deeds & deed.group) - 1]
    return rate * (pips if game.board.kind[square] == Kind.UTILITY else 1)


@inner
def loan(game: Any, square: int) -> int:
    return game.deeds[square].price // 2


@inner
def interest(game: Any, square: int) -> int:
    """Return a tenth of the loan, rounded up. It is due on lifting a mortgage, or taking one over."""
    return (loan(game, square) + 9) // 10


@inner
def interest_on(game: Any, squares: int) -> int:
    due, left = 0, squares & game.mortgaged
    while left:
        due, left = due + interest(game, first_of(left)), after_first(left)
    return due


@inner
def may_mortgage(game: Any, square: int) -> bool:
    return not has(game.mortgaged, square) and game.built_on & game.deeds[square].group == 0


@inner
def mortgage(game: Any, square: int) -> None:
    game.mortgaged |= 1 << square
    pay(game, Event.MORTGAGE, BANK, game.deeds[square].owner, square, loan(game, square))


@inner
def lift_mortgage(game: Any, square: int) -> None:
    game.mortgaged &= ~(1 << square)
    due = loan(game, square) + interest(game, square)
    pay(game, Event.LIFT_MORTGAGE, game.deeds[square].owner, BANK, square, due)


@inner
def cash_to_be_had(game: Any, player: int) -> int:
    """Return the player's cash with every building sold and every deed mortgaged."""
    total, left = game.players[player].cash, game.players[player].deeds & ~game.mortgaged
    while left:
        square, left = first_of(left), after_first(left)
        total += loan(game, square) + game.deeds[square].level * (game.deeds[square].house_cost // 2)
    return total


@inner
def net_worth(game: Any, player: int) -> int:
    """Add up cash, deeds at their price less any loan, and buildings at cost."""
    total, left = game.players[player].cash, game.players[player].deeds
    while left:
        square, left = first_of(left), after_first(left)
        deed = game.deeds[square]
        total += deed.price + deed.level * deed.house_cost - loan(game, square) * has(game.mortgaged, square)
    return total

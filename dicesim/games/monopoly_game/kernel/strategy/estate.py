"""Where to build, which mortgage to lift, and what to give up for cash."""

from typing import Any

from dicesim.core.kernels.compiling import inlined, inner
from dicesim.games.monopoly_game.inputs.state import NOWHERE, Jail
from dicesim.games.monopoly_game.kernel.assets.buildings import least_built, may_build
from dicesim.games.monopoly_game.kernel.assets.deeds import interest, loan, may_mortgage
from dicesim.games.monopoly_game.kernel.masks import after_first, first_of, has


@inner
def street_to_build_on(game: Any, player: int) -> int:
    """Choose favoured groups first, and then the most added rent for the money."""
    own = game.players[player]
    chosen, best, left = NOWHERE, (False, -1.0), own.sets
    while left:
        group = game.deeds[first_of(left)].group
        left &= ~group
        if own.cash - game.deeds[first_of(group)].house_cost < own.strategy.reserve:
            continue
        square = least_built(game, group)
        deed = game.deeds[square]
        if deed.level < own.strategy.building and may_build(game, square):
            gain = (deed.rents[deed.level + 1] - deed.rents[deed.level]) / (deed.house_cost + 1)
            appeal = (has(own.strategy.favoured, square), gain)
            if appeal > best and own.cash - deed.house_cost >= own.strategy.reserve:
                chosen, best = square, appeal
    return chosen


@inlined
def mortgage_to_lift(game: Any, player: int, squares: int) -> int:
    own = game.players[player]
    if squares & game.mortgaged == 0:
        return NOWHERE
    square = first_of(squares & game.mortgaged)
    return (
        square if own.cash - loan(game, square) - interest(game, square) >= own.strategy.reserve else NOWHERE
    )


@inner
def lifts_at_once(game: Any, player: int, square: int, still_owed: int) -> bool:
    """Return whether the player lifts the mortgage of a deed on getting it in a trade."""
    own = game.players[player]
    return own.cash - still_owed - loan(game, square) - interest(game, square) >= own.strategy.reserve


@inner
def deed_to_mortgage(game: Any, player: int) -> int:
    """Odd deeds go before colour groups. Buildings are sold only when nothing else is left."""
    own = game.players[player]
    for left in (own.deeds & ~own.sets, own.sets):
        while left:
            square, left = first_of(left), after_first(left)
            if may_mortgage(game, square):
                return square
    return NOWHERE


@inner
def group_to_sell_from(game: Any, player: int) -> int:
    """Choose the first group from Go, which is the cheapest. Favoured groups come last."""
    own = game.players[player]
    built = own.sets & game.built_on
    return game.deeds[first_of(built & ~own.strategy.favoured or built)].group


@inlined
def stays_in_jail(game: Any, player: int) -> bool:
    """`adaptive` hurries out to buy, and sits tight once an opponent has built."""
    own = game.players[player]
    if own.strategy.jail == Jail.ADAPTIVE:
        return game.built_on & ~own.deeds != 0
    return own.strategy.jail == Jail.STAY

"""Houses and hotels: built and sold evenly, from the bank's limited stock."""

from typing import Any

from dicesim.core.kernels.compiling import inner
from dicesim.games.monopoly_board.board import HOTEL
from dicesim.games.monopoly_game.inputs.state import BANK, Event
from dicesim.games.monopoly_game.kernel.assets.money import pay
from dicesim.games.monopoly_game.kernel.masks import after_first, first_of


@inner
def least_built(game: Any, group: int) -> int:
    """Return where a group's next building must go. Of equal streets it is the last, which earns most."""
    found = first_of(group)
    while group:
        square, group = first_of(group), after_first(group)
        if game.deeds[square].level <= game.deeds[found].level:
            found = square
    return found


@inner
def most_built(game: Any, group: int) -> int:
    """Return where a group's next building must be sold from."""
    found = first_of(group)
    while group:
        square, group = first_of(group), after_first(group)
        if game.deeds[square].level > game.deeds[found].level:
            found = square
    return found


@inner
def may_build(game: Any, square: int) -> bool:
    """A player may build only on the least built street of a complete group."""
    deed = game.deeds[square]
    in_stock = game.hotels if deed.level == HOTEL - 1 else game.houses
    return deed.level < HOTEL and in_stock > 0 and game.mortgaged & deed.group == 0


@inner
def build(game: Any, square: int) -> None:
    deed = game.deeds[square]
    _set_level(game, square, deed.level + 1)
    pay(game, Event.BUILD, deed.owner, BANK, square, deed.house_cost)


@inner
def sell_building(game: Any, group: int) -> None:
    """Sell at half price.

    A hotel turns back into four houses; if the bank lacks them, the group is cleared.
    """
    square = most_built(game, group)
    if game.deeds[square].level == HOTEL and game.houses < HOTEL - 1:
        clear_buildings(game, group)
    else:
        _sell_down_to(game, square, game.deeds[square].level - 1)


@inner
def clear_buildings(game: Any, squares: int) -> None:
    while squares & game.built_on:
        _sell_down_to(game, first_of(squares & game.built_on), 0)


@inner
def _sell_down_to(game: Any, square: int, level: int) -> None:
    deed = game.deeds[square]
    price = (deed.level - level) * (deed.house_cost // 2)
    _set_level(game, square, level)
    pay(game, Event.SELL, BANK, deed.owner, square, price)


@inner
def _set_level(game: Any, square: int, level: int) -> None:
    deed = game.deeds[square]
    game.houses += deed.level % HOTEL - level % HOTEL
    game.hotels += deed.level // HOTEL - level // HOTEL
    deed.level = level
    game.built_on = game.built_on | 1 << square if level else game.built_on & ~(1 << square)

"""Whether to buy a deed, and how much to bid for it."""

from typing import Any

from dicesim.core.kernels.compiling import inner
from dicesim.games.monopoly_game.inputs.state import Buying
from dicesim.games.monopoly_game.kernel.masks import has

_KEEN_PERCENT = 150


@inner
def buys(game: Any, player: int, square: int) -> bool:
    return _budget(game, player, square) >= game.deeds[square].price


@inner
def highest_bid(game: Any, player: int, square: int) -> int:
    worth = game.deeds[square].price * game.players[player].strategy.bid_percent // 100
    if _is_keen(game, player, square):
        worth = worth * _KEEN_PERCENT // 100
    return min(worth, _budget(game, player, square))


@inner
def _budget(game: Any, player: int, square: int) -> int:
    """Return -1 for a deed that the player does not want at all."""
    own = game.players[player]
    if own.strategy.buying == Buying.NONE:
        return -1
    if own.strategy.buying == Buying.FAVOURED and not has(own.strategy.favoured, square):
        return -1
    return own.cash - (0 if _is_keen(game, player, square) else own.strategy.reserve)


@inner
def _is_keen(game: Any, player: int, square: int) -> bool:
    """For a favoured deed, or one that completes a colour group, a player digs into the reserve."""
    own, group = game.players[player], game.deeds[square].group
    completes = has(game.streets, square) and group & ~own.deeds == 1 << square
    return completes or has(own.strategy.favoured, square)

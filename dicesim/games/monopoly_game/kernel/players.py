"""Who is still in the game, and who sits where."""

from typing import Any

from dicesim.core.kernels.compiling import inlined, inner


@inlined
def is_in(game: Any, player: int) -> bool:
    return game.players[player].place == 0


@inner
def player_after(game: Any, steps: int) -> int:
    """Count round the table from the one whose turn it is."""
    return game.seated[(game.seat + steps) % game.player_count]

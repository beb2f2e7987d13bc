"""Getting out of jail."""

from typing import Any

from dicesim.core.kernels.compiling import inner
from dicesim.games.monopoly_board import movement
from dicesim.games.monopoly_game.inputs.state import BANK, NOWHERE, Event
from dicesim.games.monopoly_game.kernel.assets.money import collector_of_fines
from dicesim.games.monopoly_game.kernel.events import record_event
from dicesim.games.monopoly_game.kernel.rules.debts import settle
from dicesim.games.monopoly_game.kernel.rules.decks import pass_jail_cards
from dicesim.games.monopoly_game.kernel.rules.squares import place


@inner
def can_leave(game: Any, player: int) -> bool:
    return game.jail_cards[player] > 0 or game.players[player].cash >= game.jail_fine


@inner
def leave(game: Any, player: int) -> None:
    """Leave jail with a card, or else by paying the fine."""
    if game.jail_cards[player]:
        pass_jail_cards(game, player, BANK, 1)
        record_event(game, Event.USE_JAIL_CARD, player, BANK, NOWHERE, 0)
    else:
        settle(game, Event.FINE, player, collector_of_fines(game), NOWHERE, game.jail_fine)
    place(game, player, movement.released(game.board))

"""The two decks: shuffled once a game, then cycled. A Get Out of Jail card is skipped while it is held."""

from typing import Any

from dicesim.core import rng
from dicesim.core.kernels.compiling import inner
from dicesim.games.monopoly_game.inputs.state import BANK, NOT_HELD

NO_CARD = -1


@inner
def shuffle_decks(game: Any) -> None:
    for deck in range(2):
        rng.shuffle(game.stream, game.decks[deck].order[: game.board.deck_size[deck]])


@inner
def draw(game: Any, deck: int) -> int:
    pile, size = game.decks[deck], game.board.deck_size[deck]
    for _ in range(size):
        card = pile.order[pile.top]
        pile.top = pile.top + 1 if pile.top + 1 < size else 0
        if pile.holder[card] == NOT_HELD:
            return card
    return NO_CARD


@inner
def keep_jail_card(game: Any, player: int, deck: int, card: int) -> None:
    game.decks[deck].holder[card] = player
    game.jail_cards[player] += 1


@inner
def pass_jail_cards(game: Any, player: int, taker: int, count: int) -> None:
    """Pass them to another player or, if `taker` is the bank, to the bottom of their decks."""
    for deck in range(2):
        for card in range(game.board.deck_size[deck]):
            if count and game.decks[deck].holder[card] == player:
                count -= 1
                game.jail_cards[player] -= 1
                game.decks[deck].holder[card] = NOT_HELD
                if taker == BANK:
                    _put_at_bottom(game.decks[deck], game.board.deck_size[deck], card)
                else:
                    keep_jail_card(game, taker, deck, card)


@inner
def _put_at_bottom(pile: Any, size: int, card: int) -> None:
    for depth in range(size - 1):
        here, below = (pile.top + depth) % size, (pile.top + depth + 1) % size
        if pile.order[here] == card:
            pile.order[here], pile.order[below] = pile.order[below], card

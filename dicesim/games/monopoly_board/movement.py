"""How dice and cards move a token. Compiled into the kernels that use it."""

from typing import Any, NamedTuple

from dicesim.core.kernels.compiling import inner
from dicesim.games.monopoly_board.board import IN_JAIL, SQUARES, Action

TRIES_FOR_DOUBLES = 3


class Token(NamedTuple):
    square: int
    doubles: int
    """This counts doubles thrown in a row. While it is not 0, the player throws again."""
    failed_tries: int
    """This counts the tries for doubles that have failed in jail."""


@inner
def jailed() -> Token:
    return Token(IN_JAIL, 0, 0)


@inner
def ahead(square: int, steps: int) -> int:
    return (square + steps) % SQUARES


@inner
def released(board: Any) -> Token:
    """After the fine or a card, the next throw is an ordinary one."""
    return Token(board.jail, 0, 0)


@inner
def after_throw(token: Token, pips: int, is_double: bool, doubles_to_jail: int) -> Token:
    """Move a token that is at liberty. `doubles_to_jail` is 0 where doubles never jail."""
    doubles = (token.doubles + 1) * is_double
    if 0 < doubles_to_jail <= doubles:
        return jailed()
    return Token(ahead(token.square, pips), doubles, 0)


@inner
def after_throw_in_jail(
    board: Any, token: Token, pips: int, is_double: bool, doubles_throw_again: bool
) -> Token:
    """Doubles free the token, and the last try moves it whatever the dice show."""
    if not is_double and token.failed_tries + 1 < TRIES_FOR_DOUBLES:
        return Token(IN_JAIL, 0, token.failed_tries + 1)
    return Token(ahead(board.jail, pips), int(doubles_throw_again and is_double), 0)


@inner
def moves_token(card: Any) -> bool:
    return card.action <= Action.GO_TO_JAIL


@inner
def after_card(board: Any, token: Token, card: Any) -> Token:
    """Return the token after a card that moves it."""
    square = token.square
    if card.action == Action.GO_TO_JAIL:
        return jailed()
    if card.action == Action.BACK:
        square = ahead(square, SQUARES - card.value)
    elif card.action == Action.NEAREST:
        square = ahead(square, 1)
        while board.kind[square] != card.value:
            square = ahead(square, 1)
    else:
        square = card.value
    return Token(square, token.doubles, 0)

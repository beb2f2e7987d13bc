"""The movement rules worked out in advance for every state, so that a roll is a look-up with no branch.

A state is a token in one integer: its square, plus 64 times its doubles in a row or its failed tries in jail.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from dicesim.core.kernels.compiling import inlined, inner, kernel
from dicesim.games.monopoly_board.board import IN_JAIL, MOST_CARDS, Action, Board, Kind
from dicesim.games.monopoly_board.movement import (
    TRIES_FOR_DOUBLES,
    Token,
    after_card,
    after_throw,
    after_throw_in_jail,
    jailed,
    moves_token,
    released,
)
from dicesim.games.monopoly_board.packed import pack_board
from dicesim.games.monopoly_walk.inputs.parameters import WalkParameters

SQUARE_MASK = 63
NO_DECK = 2
SETTLED = 1 << 14
"""This marks the result of a card after which no other is drawn, and no rent is out of the ordinary."""
_RUN = SQUARE_MASK + 1


class Moves(NamedTuple):
    thrown: NDArray[np.uint16]
    """It is indexed by twice the pips, plus 1 for a double, then by state."""
    deck: NDArray[np.uint8]
    """It gives the deck to draw from in each state."""
    drawn: NDArray[np.uint16]
    """It is indexed by deck, card and state."""


class _Switches(NamedTuple):
    has_decks: bool
    go_to_jail: bool
    doubles_to_jail: int
    stays_in_jail: bool
    roll_after_jail_doubles: bool
    take_chance: bool


@lru_cache(maxsize=16)
def moves_of(board: Board, p: WalkParameters) -> Moves:
    states = _RUN * max(p.doubles_to_jail + 1, TRIES_FOR_DOUBLES)
    moves = Moves(
        np.zeros((4 * p.sides + 2, states), np.uint16),
        np.full(states, NO_DECK, np.uint8),
        np.zeros((2, MOST_CARDS, states), np.uint16),
    )
    switches = _Switches(
        has_decks=p.decks != "none",
        go_to_jail=p.go_to_jail,
        doubles_to_jail=p.doubles_to_jail,
        stays_in_jail=p.jail == "stay",
        roll_after_jail_doubles=p.roll_after_jail_doubles,
        take_chance=p.take_chance,
    )
    _tabulate(pack_board(board), switches, moves)
    return moves


@kernel()
def _tabulate(board: Any, switches: _Switches, moves: Moves) -> None:
    for state in range(len(moves.deck)):
        square, run = state & SQUARE_MASK, state // _RUN
        if square > IN_JAIL:
            continue
        token = Token(square, 0, run) if square == IN_JAIL else Token(square, run, 0)
        for throw in range(len(moves.thrown)):
            moved = _thrown(board, switches, token, throw // 2, throw % 2 == 1)
            moves.thrown[throw, state] = _state(board, switches, moved)
        if switches.has_decks and board.kind[square] >= Kind.CHANCE:
            moves.deck[state] = board.kind[square] - Kind.CHANCE
            for deck in range(2):
                for card in range(board.deck_size[deck]):
                    moves.drawn[deck, card, state] = _drawn(board, switches, token, board.cards[deck, card])


@inner
def _thrown(board: Any, switches: _Switches, token: Token, pips: int, is_double: bool) -> Token:
    if token.square != IN_JAIL:
        return after_throw(token, pips, is_double, switches.doubles_to_jail)
    if switches.stays_in_jail:
        return after_throw_in_jail(board, token, pips, is_double, switches.roll_after_jail_doubles)
    return after_throw(released(board), pips, is_double, switches.doubles_to_jail)


@inner
def _drawn(board: Any, switches: _Switches, token: Token, card: Any) -> int:
    if not moves_token(card):
        takes_chance = card.action == Action.FINE_OR_CHANCE and switches.take_chance
        return _state(board, switches, token) + (0 if takes_chance else SETTLED)
    moved = after_card(board, token, card)
    is_settled = board.kind[moved.square] < Kind.CHANCE and card.action != Action.NEAREST
    return _state(board, switches, moved) + (SETTLED if is_settled else 0)


@inner
def _state(board: Any, switches: _Switches, token: Token) -> int:
    if switches.go_to_jail and board.kind[token.square] == Kind.GO_TO_JAIL:
        token = jailed()
    # Where doubles never jail, the last one still says that the turn goes on.
    doubles = min(token.doubles, max(switches.doubles_to_jail, 1))
    return token.square + _RUN * (token.failed_tries + doubles)


@inlined
def ends_turn(state: Any) -> Any:
    """Return whether the token is in jail, or its last throw gives no other."""
    return (state < uint64(_RUN)) | (state & uint64(SQUARE_MASK) == uint64(IN_JAIL))

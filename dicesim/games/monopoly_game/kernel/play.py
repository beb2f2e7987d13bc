"""The order of play: throws, turns, rounds and games."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core import rng
from dicesim.core.kernels.compiling import inlined, inner, kernel
from dicesim.games.monopoly_board import movement
from dicesim.games.monopoly_board.board import IN_JAIL
from dicesim.games.monopoly_game.inputs.state import BANK, NOWHERE, Event
from dicesim.games.monopoly_game.kernel.assets.buildings import build
from dicesim.games.monopoly_game.kernel.assets.deeds import lift_mortgage, net_worth
from dicesim.games.monopoly_game.kernel.events import record_event
from dicesim.games.monopoly_game.kernel.players import is_in
from dicesim.games.monopoly_game.kernel.rules import jail
from dicesim.games.monopoly_game.kernel.rules.decks import shuffle_decks
from dicesim.games.monopoly_game.kernel.rules.market import trade
from dicesim.games.monopoly_game.kernel.rules.squares import land, move, place, token_of
from dicesim.games.monopoly_game.kernel.strategy.estate import (
    mortgage_to_lift,
    stays_in_jail,
    street_to_build_on,
)
from dicesim.games.monopoly_game.kernel.strategy.trading import best_deal

_DOUBLES_TO_JAIL = 3
_entry = kernel(error_model="numpy")


@_entry
def begin(game: Any, key: rng.Key, trial: int) -> None:
    """Shuffle, and seat the players so that the one who moves first has the first seat."""
    rng.seed(game.stream, key, trial)
    shuffle_decks(game)
    seated = game.seated[: game.player_count]
    if game.shuffles_seats:
        rng.shuffle(game.stream, seated)
    while game.first_player != BANK and seated[0] != game.first_player:
        for seat in range(len(seated) - 1):
            seated[seat], seated[seat + 1] = seated[seat + 1], seated[seat]


@inlined
def resolve_throw(game: Any, player: int, first: int, second: int) -> None:
    record_event(game, Event.THROW, player, first, NOWHERE, second)
    pips, is_double, token = first + second, first == second, token_of(game, player)
    if token.square != IN_JAIL:
        token = movement.after_throw(token, pips, is_double, _DOUBLES_TO_JAIL)
    else:
        token = movement.after_throw_in_jail(game.board, token, pips, is_double, False)
        if token.square != IN_JAIL:
            if not is_double:
                jail.leave(game, player)
            place(game, player, movement.released(game.board))
    if is_in(game, player):
        move(game, player, token, token.square != IN_JAIL)
        land(game, player, pips)
        game.landings[game.players[player].square] += 1


@inlined
def manage(game: Any, player: int) -> None:
    """End a turn: trade, lift the mortgages that block building, build, then lift other mortgages."""
    deal = best_deal(game, player)
    if deal.gets:
        trade(game, player, deal)
    own = game.players[player]
    while own.sets or own.deeds & game.mortgaged:
        lifted, built = mortgage_to_lift(game, player, own.sets), NOWHERE
        if lifted == NOWHERE:
            built = street_to_build_on(game, player)
        if lifted == built == NOWHERE:
            lifted = mortgage_to_lift(game, player, own.deeds)
        if built != NOWHERE:
            build(game, built)
        elif lifted != NOWHERE:
            lift_mortgage(game, lifted)
        else:
            return


@inlined
def take_turn(game: Any) -> bool:
    """Play one player's turn. Return False once the game is over."""
    player = game.seated[game.seat]
    own = game.players[player]
    if own.square == IN_JAIL and not stays_in_jail(game, player) and jail.can_leave(game, player):
        jail.leave(game, player)
    while True:
        dice = rng.below(game.stream, 36)
        resolve_throw(game, player, dice // 6 + 1, dice % 6 + 1)
        if game.still_in == 1:
            return False
        if not (own.doubles and is_in(game, player)):
            break
    if is_in(game, player):
        manage(game, player)
    return _pass_the_dice(game)


@inlined
def _pass_the_dice(game: Any) -> bool:
    while True:
        game.seat += 1
        if game.seat == game.player_count:
            if game.round == game.max_rounds:
                return False
            game.seat = 0
            game.round += 1
        if is_in(game, game.seated[game.seat]):
            return True


@inner
def _final_place(game: Any, player: int) -> int:
    """Those still in rank by net worth, and equals share the better place."""
    if not is_in(game, player):
        return game.players[player].place
    richer = 0
    for other in range(game.player_count):
        richer += is_in(game, other) and net_worth(game, other) > net_worth(game, player)
    return richer + 1


@_entry
def play(
    opening: NDArray, key: rng.Key, start: int, places: NDArray, seated: NDArray, endings: NDArray
) -> None:
    """Play a game for each row. An ending is the number of rounds, and of players still in."""
    games = np.empty_like(opening)
    for row in range(len(places)):
        games[0] = opening[0]
        game = games[0]
        begin(game, key, start + row)
        while take_turn(game):
            pass
        for index in range(game.player_count):
            places[row, index], seated[row, index] = _final_place(game, index), game.seated[index]
        endings[row, 0], endings[row, 1] = game.round, game.still_in


one_turn = _entry(take_turn)
"""Play one turn for Python, which tells a game turn by turn."""

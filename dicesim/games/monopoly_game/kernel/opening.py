"""Lays out a game before its first throw."""

import numpy as np
from numpy.typing import NDArray

from dicesim.games.monopoly_board.board import HOTEL, MOST_CARDS, Action, Board, Kind
from dicesim.games.monopoly_board.packed import pack_board
from dicesim.games.monopoly_game.inputs.setup import HouseRules, PackedStrategy, PlayerStart
from dicesim.games.monopoly_game.inputs.state import BANK, GAME, MOST_PLAYERS, NOT_HELD, mask


def lay_out(
    board: Board,
    house_rules: HouseRules,
    strategies: tuple[PackedStrategy, ...],
    starts: tuple[PlayerStart, ...],
) -> NDArray:
    """This is an array of one game."""
    games = np.zeros(1, GAME)
    game = games[0]
    for name, value in house_rules._asdict().items():
        game[name] = value
    _lay_out_board(game, board)
    game["player_count"] = game["still_in"] = len(starts)
    game["seated"], game["round"] = range(MOST_PLAYERS), 1
    jail_cards = [
        (deck, position)
        for deck, cards in enumerate(board.decks)
        for position, card in enumerate(cards)
        if card.action == Action.GET_OUT_OF_JAIL
    ]
    for player, (strategy, start) in enumerate(zip(strategies, starts, strict=True)):
        game["players"][player]["strategy"] = strategy
        _seat(game, board, player, start)
        for _ in range(start.jail_cards):
            deck, position = jail_cards.pop()
            game["decks"][deck]["holder"][position] = player
    sold_out = sum(group for group in map(mask, board.groups.values()) if not group & game["unsold"])
    game["split"] = sold_out & game["streets"] & ~game["players"]["sets"].sum()
    return games


def _lay_out_board(game: np.void, board: Board) -> None:
    game["board"], game["jail_fine"] = pack_board(board), board.jail_fine
    game["houses"], game["hotels"] = board.houses, board.hotels
    game["streets"] = mask(index for index, square in enumerate(board.squares) if square.kind == Kind.STREET)
    game["unsold"] = mask(index for index, square in enumerate(board.squares) if square.is_deed)
    game["decks"]["order"], game["decks"]["holder"] = range(MOST_CARDS), NOT_HELD
    for deed, square in zip(game["deeds"], board.squares, strict=True):
        deed["owner"], deed["group"] = BANK, mask(board.groups[square.group])
        deed["price"], deed["house_cost"], deed["tax"] = square.price, square.house_cost, square.tax
        rents = square.rents[: len(deed["rents"])]
        deed["rents"][: len(rents)] = rents


def _seat(game: np.void, board: Board, player: int, start: PlayerStart) -> None:
    own, deeds = game["players"][player], mask(square for square, _ in start.levels)
    own["cash"], own["square"], own["deeds"] = start.cash, start.square, deeds
    own["sets"] = (
        sum(group for group in map(mask, board.groups.values()) if group & deeds == group) & game["streets"]
    )
    game["jail_cards"][player] = start.jail_cards
    game["unsold"] &= ~deeds
    game["mortgaged"] |= mask(start.mortgaged)
    game["built_on"] |= mask(square for square, level in start.levels if level)
    for square, level in start.levels:
        game["deeds"][square]["owner"], game["deeds"][square]["level"] = player, level
        game["houses"] -= level % HOTEL
        game["hotels"] -= level // HOTEL

"""What is exact about a game: the rent that its opening position earns. Who wins has no exact answer."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from numpy.typing import NDArray

from dicesim.core.datafiles import DataFiles
from dicesim.games.monopoly_board.board import Board, Kind
from dicesim.games.monopoly_board.board_file import SHIPPED, load_board
from dicesim.games.monopoly_game.inputs.setup import PlayerStart
from dicesim.games.monopoly_walk.inputs.parameters import WalkParameters

_MEAN_THROW = 7


def deed_rents(board: Board, start: PlayerStart) -> list[list[int]]:
    """Return what each deed earns in the opening position. A utility gets a mean throw."""
    levels, rents = dict(start.levels), []
    for index, level in levels.items():
        square = board.squares[index]
        group = board.groups[square.group]
        owned = sum(other in levels for other in group)
        if square.kind == Kind.STREET:
            due = square.rents[level] * (2 if owned == len(group) and not level else 1)
        else:
            due = square.rents[owned - 1] * (_MEAN_THROW if square.kind == Kind.UTILITY else 1)
        rents.append([index, 0 if index in start.mortgaged else due])
    return rents


def expected_rents(notes: Mapping[str, Any]) -> dict[str, float]:
    """Return what each player's opening deeds earn on an opponent's roll, from a cell's stored notes.

    Empty where nobody holds a deed, or the board is the user's own, since results do not store it.
    """
    board = notes["board"].strip().lower()
    if "holdings" not in notes or board not in SHIPPED:
        return {}
    shares = _landing_shares(board)
    return {
        name: float(sum(shares[square] * rent for square, rent in holding["rents"]))
        for name, holding in zip(notes["players"], notes["holdings"], strict=True)
    }


@cache
def _landing_shares(board: str) -> NDArray:
    from dicesim.games.monopoly_walk.exact import Chain

    rules = WalkParameters(decks="random", jail="stay")  # As players do once there are buildings.
    return Chain(load_board(board, DataFiles(None)), rules).mean_counts().landings[0] / rules.rolls

"""The `monopoly-walk` model: which squares are landed on most?"""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dicesim.core.datafiles import DataFiles
from dicesim.core.measures.base import Answers, Integers, Measure, Span
from dicesim.core.measures.tally import Moments
from dicesim.core.model import Model
from dicesim.core.presentation import Chart, Comparison, SweepView
from dicesim.core.rules import Rules
from dicesim.games.monopoly_board.board import IN_JAIL, Action, Board, Kind
from dicesim.games.monopoly_board.board_file import SHIPPED, load_board
from dicesim.games.monopoly_walk.exact import Chain
from dicesim.games.monopoly_walk.inputs.parameters import WalkParameters
from dicesim.games.monopoly_walk.inputs.tallies import measures_of, tallies_of


@dataclass(frozen=True)
class WalkRules(Rules):
    board: Board
    parameters: WalkParameters

    chunk_size = 128

    def identity(self) -> dict[str, Any]:
        p, has_decks = self.parameters, self.parameters.decks != "none"
        can_be_jailed = has_decks or p.go_to_jail or p.doubles_to_jail > 0
        matters = {
            "board": False,
            "take_chance": has_decks
            and any(card.action == Action.FINE_OR_CHANCE for card in self.board.decks[1]),
            "jail": can_be_jailed,
            "roll_after_jail_doubles": p.jail == "stay"
            and (p.doubles_to_jail > 0 or (can_be_jailed and p.counting.by_turn)),
        }
        settings = p.model_dump(
            exclude_defaults=True, exclude={name for name in matters if not matters[name]}
        )
        return settings | _board_identity(self.board, has_decks)

    def measures(self) -> tuple[Measure, ...]:
        return measures_of(self.board, self.parameters.counting, self.parameters.rolls, self._empty_squares())

    def _empty_squares(self) -> tuple[int, ...]:
        """Return the squares on which no move can end."""
        rules = self.parameters
        if rules.go_to_jail:
            return tuple(at for at, square in enumerate(self.board.squares) if square.kind == Kind.GO_TO_JAIL)
        return (IN_JAIL,) if rules.decks == "none" and not rules.doubles_to_jail else ()

    def spans(self) -> dict[str, Span]:
        if not self.parameters.counting.is_share:
            return {}
        steps = self.parameters.rolls
        return dict.fromkeys(("landings", "groups"), Span(0, steps, steps + 1))

    def cautions(self) -> list[str]:
        return list(self.board.cautions)

    def notes(self) -> dict[str, Any]:
        squares = self.board.squares
        return self.parameters.model_dump() | {
            "names": tallies_of(self.board).names(),
            "groups": [square.group for square in (*squares, squares[self.board.jail])],
            "streets": list(dict.fromkeys(square.group for square in squares if square.kind == Kind.STREET)),
        }

    def trials(self, key: str, start: int, stop: int) -> dict[str, Integers]:
        from dicesim.games.monopoly_walk.kernel.walk import walk

        return tallies_of(self.board).values(walk(self.board, self.parameters, key, start, stop))

    def solve(self) -> Answers:
        if self.parameters.decks == "shuffled":
            return {}  # The chain would have to remember the order of both decks.
        chain, tallies = Chain(self.board, self.parameters), tallies_of(self.board)
        each_square = np.eye(IN_JAIL + 1)
        spreads = chain.std_devs(np.hstack([each_square, tallies.by_group(each_square)]))
        std_devs = dict(zip(("landings", "groups"), np.split(spreads, [IN_JAIL + 1]), strict=True))
        return {
            name: Moments(means, std_devs.get(name, np.full(len(means), np.nan)))
            for name, (means,) in tallies.values(chain.mean_counts()).items()
        }


@lru_cache(maxsize=64)
def _board_identity(board: Board, has_decks: bool) -> dict[str, Any]:
    """Leave out names, prices and what cards pay, none of which changes a walk's counts."""
    groups = list(board.groups)
    squares = [[int(square.kind), groups.index(square.group), *square.rents] for square in board.squares]
    decks = [
        [
            astuple(card) if card.action <= Action.GO_TO_JAIL else card.action == Action.FINE_OR_CHANCE
            for card in cards
        ]
        for cards in board.decks
    ]
    return {"squares": squares, "cards": decks if has_decks else []}


class WalkModel(Model[WalkParameters]):
    name = "monopoly-walk"
    version = 1
    parameters = WalkParameters

    def resolve(self, parameters: WalkParameters, files: DataFiles) -> WalkRules:
        return WalkRules(load_board(parameters.board, files), parameters)

    def choices(self, parameter: str, fixed: Mapping[str, Any], files: DataFiles) -> list[Any]:
        return list(SHIPPED) if parameter == "board" else super().choices(parameter, fixed, files)

    def charts(self, view: SweepView) -> Iterable[Chart | Comparison]:
        from dicesim.games.monopoly_walk.report.charts import charts

        return charts(view)

    def findings(self, view: SweepView) -> Iterable[str]:
        from dicesim.games.monopoly_walk.report.findings import findings

        return findings(view)


MODEL = WalkModel()

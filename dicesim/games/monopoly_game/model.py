"""The `monopoly-game` model: who wins, with which strategy and house rules?"""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from dicesim.core.datafiles import DataFiles
from dicesim.core.errors import InputError, ParameterError, suggestion
from dicesim.core.measures.base import Integers, Measure, Span
from dicesim.core.measures.outcome import Outcome
from dicesim.core.measures.tally import Tally
from dicesim.core.model import Model
from dicesim.core.presentation import Comparison, SweepView, Topic
from dicesim.core.rules import Rules
from dicesim.games.monopoly_board.board import Board
from dicesim.games.monopoly_board.board_file import SHIPPED, load_board
from dicesim.games.monopoly_game.exact import deed_rents
from dicesim.games.monopoly_game.inputs.parameters import GameParameters, Position, Strategy
from dicesim.games.monopoly_game.inputs.position import deed_groups, group_named, player_named, starts
from dicesim.games.monopoly_game.inputs.setup import HouseRules, PackedStrategy, PlayerStart
from dicesim.games.monopoly_game.inputs.state import BANK, Buying, Jail, mask
from dicesim.games.monopoly_game.kernel.opening import lay_out


@dataclass(frozen=True)
class GameRules(Rules):
    board: Board
    house_rules: HouseRules
    strategies: tuple[PackedStrategy, ...]
    starts: tuple[PlayerStart, ...]
    names: tuple[str, ...]
    as_given: dict[str, Any] = field(compare=False)

    chunk_size = 4096

    def identity(self) -> dict[str, Any]:
        return {
            "board": _board_identity(self.board),
            "terms": _without_defaults(self.house_rules),
            "styles": [strategy._asdict() for strategy in self.strategies],
            "starts": list(map(_without_defaults, self.starts)),
        }

    def measures(self) -> tuple[Measure, ...]:
        players = ("player",), tuple((name,) for name in self.names)
        seats = ("seat",), tuple((seat + 1,) for seat in range(len(self.names)))
        return (
            Tally("wins", "chance of winning", *players, binary=True),
            Tally("finish", "mean finishing place", *players),
            Tally("wins_by_seat", "chance of winning", *seats, binary=True),
            Outcome("rounds", "length of the game", "rounds"),
            Outcome("finished", "finished", binary=True),
        )

    def spans(self) -> dict[str, Span]:
        return {
            "rounds": Span(1, self.house_rules.max_rounds, self.house_rules.max_rounds),
            "finished": Span(0, 1, 2),
            "finish": Span(1, len(self.names), len(self.names)),
        }

    def cautions(self) -> list[str]:
        return list(self.board.cautions)

    def notes(self) -> dict[str, Any]:
        notes = self.as_given | {"players": list(self.names)}
        if any(start.levels for start in self.starts):
            notes["board_groups"] = [square.group for square in self.board.squares]
            notes["holdings"] = [{"cash": s.cash, "rents": deed_rents(self.board, s)} for s in self.starts]
        return notes

    def trials(self, key: str, start: int, stop: int) -> dict[str, Integers]:
        from dicesim.core import rng
        from dicesim.games.monopoly_game.kernel.play import play

        places, seated = np.empty((2, stop - start, len(self.names)), np.int64)
        endings = np.empty((stop - start, 2), np.int64)
        opening = lay_out(self.board, self.house_rules, self.strategies, self.starts)
        play(opening, rng.key_words(key), start, places, seated, endings)
        finished = (endings[:, 1] == 1).astype(np.int64)
        wins = np.where(places == 1, finished[:, None], 0)
        by_seat = np.take_along_axis(wins, seated, axis=1)
        return {
            "wins": wins,
            "finish": places,
            "wins_by_seat": by_seat,
            "rounds": endings[:, 0],
            "finished": finished,
        }

    def begin(self, key: str, trial: int) -> np.void:
        """Return one game, ready for its first turn."""
        from dicesim.core import rng
        from dicesim.games.monopoly_game.kernel.play import begin

        game = lay_out(self.board, self.house_rules, self.strategies, self.starts)[0]
        begin(game, rng.key_words(key), trial)
        return game

    def story(self, key: str, trial: int) -> list[str]:
        from dicesim.games.monopoly_game.kernel.story import Story

        places = self.trials(key, trial, trial + 1)["finish"][0].tolist()
        return list(Story(self.board, self.names).lines(self.begin(key, trial), places))


def _without_defaults(values: HouseRules | PlayerStart) -> dict[str, Any]:
    defaults = values._field_defaults
    return {name: v for name, v in values._asdict().items() if name not in defaults or v != defaults[name]}


@lru_cache(maxsize=64)
def _board_identity(board: Board) -> list[Any]:
    """Names are left out. The starting cash and salary count where they are used."""
    squares = [
        [s.kind, mask(board.groups[s.group]), s.price, s.house_cost, s.tax, *s.rents] for s in board.squares
    ]
    decks = [list(map(astuple, cards)) for cards in board.decks]
    return [squares, decks, board.jail_fine, board.houses, board.hotels]


class GameModel(Model[GameParameters]):
    name = "monopoly-game"
    version = 1
    parameters = GameParameters

    def resolve(self, parameters: GameParameters, files: DataFiles) -> GameRules:
        board, position = load_board(parameters.board, files), parameters.position or Position()
        names = tuple(player.name or str(number) for number, player in enumerate(parameters.players, 1))
        if len({name.casefold() for name in names}) < len(names):
            raise ParameterError(
                "players", f"two players share a name, among {', '.join(names)}. Rename one."
            )
        cash = board.starting_cash if parameters.starting_cash is None else parameters.starting_cash
        try:
            begun = tuple(starts(board, names, position, cash))
            first_player = BANK if position.turn is None else player_named(names, position.turn)
        except InputError as error:
            raise ParameterError("position", str(error)) from None
        strategies = tuple(_packed_strategy(board, player.strategy) for player in parameters.players)
        as_given = parameters.model_dump(mode="json", exclude={"position", "players"})
        as_given["strategies"] = [player.strategy.model_dump(mode="json") for player in parameters.players]
        return GameRules(
            board, _house_rules(board, parameters, first_player), strategies, begun, names, as_given
        )

    def choices(self, parameter: str, fixed: Mapping[str, Any], files: DataFiles) -> list[Any]:
        own: dict[str, list[Any]] = {"board": list(SHIPPED), "free_parking": [False, True]}
        return own.get(parameter) or super().choices(parameter, fixed, files)

    def topic(self, view: SweepView) -> Topic | None:
        from dicesim.games.monopoly_game.report.estimates import topic

        return topic(view)

    def charts(self, view: SweepView) -> Iterable[Comparison]:
        from dicesim.games.monopoly_game.report.charts import charts

        return charts(view)

    def findings(self, view: SweepView) -> Iterable[str]:
        from dicesim.games.monopoly_game.report.findings import findings

        return findings(view)


def _house_rules(board: Board, given: GameParameters, first_player: int) -> HouseRules:
    return HouseRules(
        salary=board.salary if given.salary is None else given.salary,
        shuffles_seats=given.seats == "shuffled",
        first_player=BANK if (first_player, given.seats) == (0, "fixed") else first_player,
        max_rounds=given.max_rounds,
        trading=given.trading,
        auctions=given.auctions,
        has_jackpot=given.free_parking is True,
        parking_bonus=0 if given.free_parking is True else int(given.free_parking),
    )


def _packed_strategy(board: Board, strategy: Strategy) -> PackedStrategy:
    favoured: list[int] = []
    for name in strategy.groups:
        if (squares := group_named(board, name)) is None:
            raise ParameterError(
                "players", f"there is no group {name!r}. {suggestion(name, deed_groups(board))}"
            )
        favoured += squares
    return PackedStrategy(
        reserve=strategy.reserve,
        favoured=mask(favoured),
        buying=Buying[strategy.buying.upper()].value,
        bid_percent=round(100 * strategy.bidding),
        building=strategy.building,
        trading=int(strategy.trading),
        jail=Jail[strategy.jail.upper()].value,
    )


MODEL = GameModel()

"""The `mario-party` model: a character's dice on a straight track."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from dicesim.core.datafiles import DataFiles
from dicesim.core.errors import InputError, ParameterError
from dicesim.core.measures.base import NO_INTEGERS, Answers, Integers, Measure, Span, Totals
from dicesim.core.measures.outcome import FIRST_KEPT, Histogram, Outcome
from dicesim.core.model import Model
from dicesim.core.presentation import Comparison, SweepView, Topic
from dicesim.core.rules import Rules
from dicesim.games.mario_party.exact.solver import solve
from dicesim.games.mario_party.inputs.dice_table import DiceTable, Die, dice_table
from dicesim.games.mario_party.inputs.game import BLOCK, COINS, SPACES, SUCCESS, Game, by_preference, faces_of
from dicesim.games.mario_party.inputs.parameters import MarioPartyParameters

MOST_POLICY_ENTRIES = 100_000
"""This limits turns times target, for `optimal`."""
MOST_POLICY_WORK = 5_000_000
"""This limits entries times the different moves of each die on offer. Six six-sided dice never pass it."""
_WIDEST_COUNT = 1 << 16
_UNNAMED = "Custom"


@dataclass(frozen=True)
class MarioPartyRules(Rules):
    """Only `game` decides the trials; the rest is for the notes."""

    game: Game
    character: Die
    standard: Die
    strategy: str
    allies: tuple[str, ...]
    doubts: tuple[str, ...] = ()

    block_size = BLOCK

    def identity(self) -> dict[str, Any]:
        game = self.game
        given = {"allies": game.allies, "turns": game.turns, "target": game.target, "goal": self._goal}
        defaults = {"allies": 0, "turns": 1, "target": 1, "goal": "reach"}
        changed = {name: value for name, value in given.items() if value != defaults[name]}
        return {"dice": [[list(face) for face in die] for die in game.dice], **changed}

    def measures(self) -> tuple[Measure, ...]:
        return (
            Outcome(SPACES, "spaces moved", keep_first=self._keeps_first),
            Outcome(COINS, "net change in coins"),
            Outcome(SUCCESS, "success at the target", binary=True),
        )

    def spans(self) -> dict[str, Span]:
        return self.game.spans()

    def notes(self) -> dict[str, Any]:
        return {
            "character": self.character.name,
            "spaces": list(self.character.spaces),
            "coins": list(self.character.coins),
            "tier": self.character.tier,
            "strategy": self.strategy,
            "turns": self.game.turns,
            "target": self.game.target,
            "goal": self._goal,
            "allies": list(self.allies),
            "standard_spaces": list(self.standard.spaces),
        }

    def cautions(self) -> list[str]:
        return list(self.doubts)

    def trials(self, key: str, start: int, stop: int) -> dict[str, Integers]:
        from dicesim.games.mario_party.kernel import list_trials

        return list_trials(self.game, key, start, stop)

    def paired_trials(self, luck: str, key: str, start: int, stop: int) -> dict[str, Integers]:
        """A larger die takes wider draws, which would tie its trials to other cells' other trials."""
        from dicesim.core.rng import MOST_FOR_16_BITS

        return self.trials(luck if max(map(len, self.game.dice)) <= MOST_FOR_16_BITS else key, start, stop)

    def totals(self, key: str, start: int, stop: int) -> Totals:
        from dicesim.games.mario_party.kernel import count_trials

        if start >= stop:
            return {}
        spans = self.spans()
        if any(span.high - span.low > _WIDEST_COUNT for span in spans.values()):
            return super().totals(key, start, stop)
        first = dict.fromkeys(spans, NO_INTEGERS)
        if self._keeps_first and start < FIRST_KEPT:
            first[SPACES] = self.trials(key, start, min(stop, FIRST_KEPT))[SPACES].copy()
        counts = count_trials(self.game, key, start, stop)
        return {name: Histogram.from_dense(spans[name].low, counts[name], first[name]) for name in spans}

    def solve(self) -> Answers:
        return solve(self.game)

    @property
    def _goal(self) -> str:
        return "land" if self.game.must_land else "reach"

    @property
    def _keeps_first(self) -> bool:
        # Told from the game and not the strategy's name, since labels that share a cell share its totals.
        return self.game.turns == 1 and not self.game.has_choice


class MarioPartyModel(Model[MarioPartyParameters]):
    name = "mario-party"
    version = 1
    parameters = MarioPartyParameters
    signed_parameters = ("faces",)

    def resolve(self, parameters: MarioPartyParameters, files: DataFiles) -> MarioPartyRules:
        with _as_parameter_error("dice"):
            table = dice_table(parameters.dice, files)
        with _as_parameter_error("character"):
            table, own = _with_own_die(table, parameters)
        with _as_parameter_error("allies"):
            allies = [table.find(name) for name in parameters.allies]
        standard = table.find("Standard")
        on_offer = {"own": [own], "standard": [standard], "optimal": [standard, own, *allies]}
        game = Game(
            by_preference(faces_of(die.spaces, die.coins) for die in on_offer[parameters.strategy]),
            len(allies),
            parameters.turns,
            parameters.target or 1,
            must_land=parameters.goal == "land",
        )
        if parameters.strategy == "optimal":
            if parameters.target is None:
                raise ParameterError(
                    "strategy", "The optimal die depends on how far there is to go. Give a target in spaces."
                )
            _check_policy_size(game)
        doubts = tuple(f"In {parameters.dice}, {caution}" for caution in table.cautions)
        names = tuple(die.name for die in allies)
        return MarioPartyRules(game, own, standard, parameters.strategy, names, doubts)

    def choices(self, parameter: str, fixed: Mapping[str, Any], files: DataFiles) -> list[Any]:
        if parameter != "character":
            return super().choices(parameter, fixed, files)
        path = fixed.get("dice")
        with _as_parameter_error("dice"):
            if not isinstance(path, str | None):
                raise InputError("dice must be the path of one CSV or TSV file.")
            return dice_table(path, files).names

    def topic(self, view: SweepView) -> Topic | None:
        from dicesim.games.mario_party.report import topic

        return topic(view)

    def charts(self, view: SweepView) -> Iterable[Comparison]:
        from dicesim.games.mario_party.report import charts

        return charts(view)

    def findings(self, view: SweepView) -> Iterable[str]:
        from dicesim.games.mario_party.report import findings

        return findings(view)

    def covers(self, view: SweepView) -> bool:
        from dicesim.games.mario_party.report import covers

        return covers(view)


@contextmanager
def _as_parameter_error(parameter: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ParameterError(parameter, str(error)) from None


def _with_own_die(table: DiceTable, parameters: MarioPartyParameters) -> tuple[DiceTable, Die]:
    """Inline faces act as one more row of the table."""
    name = parameters.character
    if parameters.faces:
        name = name or _UNNAMED
        table = table.with_die(Die.of(name, parameters.faces))
    if name is None:
        raise InputError("character is missing. Give a name from the dice table, or give faces.")
    return table, table.find(name)


def _check_policy_size(game: Game) -> None:
    moves = sum(len({face.spaces for face in die}) for die in game.dice)
    most = min(MOST_POLICY_ENTRIES, MOST_POLICY_WORK // moves)
    if (entries := game.turns * game.target) > most:
        reason = "" if most == MOST_POLICY_ENTRIES else " for dice with this many different faces"
        raise ParameterError(
            "target",
            f"With the optimal strategy, turns × target is {entries:,}, over the limit of {most:,}{reason}. "
            "Lower one of them.",
        )


MODEL = MarioPartyModel()

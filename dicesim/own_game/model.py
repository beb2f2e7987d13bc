"""A user's function as a model."""

import json
import math
import time
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from dicesim.core import limits
from dicesim.core.datafiles import DataFiles
from dicesim.core.dependencies import key_with
from dicesim.core.errors import InputError, TrialStopped
from dicesim.core.model import Model
from dicesim.core.rules import Rules
from dicesim.core.terminal import say
from dicesim.own_game.determinism.check import check_determinism
from dicesim.own_game.dice.base import NeedsChoices
from dicesim.own_game.dice.streams import BLOCK, RecordingDice
from dicesim.own_game.guard.supervisor import guarded, start_early
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.fingerprint.loads import as_loaded, changed_by_trials
from dicesim.own_game.loading.signature import parameters_of
from dicesim.own_game.loading.source import Source
from dicesim.own_game.plain import Game
from dicesim.own_game.results import Measures, declared_measures, measures_like
from dicesim.own_game.rules import FunctionRules

_TRIED = "the game failed when it was tried, to see what it returns."
_PLAYS_TRIED, _SECONDS_TO_TRY = 200, 2.0


class FunctionModel(Model[BaseModel]):
    version = 1
    """Of the way in which dicesim throws the dice. The game's own version is its source."""
    solver_version = 4

    def __init__(self, source: Source) -> None:
        start_early()
        source = source.loaded_afresh()
        self.dependencies = source.dependencies
        self.name = f"python:{source.function_name}"
        self.parameters = parameters_of(source)
        self.source = source
        self._loaded = as_loaded(source).fingerprint
        self._outcomes = declared_measures(source)

    def resolve(self, parameters: BaseModel, files: DataFiles) -> FunctionRules:
        arguments = json.dumps(parameters.model_dump(mode="json", exclude_defaults=True))
        self._outcomes = self._outcomes or self._outcomes_of_a_trial(arguments)
        return FunctionRules(self.source, arguments, self._outcomes, self._loaded)

    def cell_key(self, seed: int, rules: Rules) -> str:
        return key_with(super().cell_key(seed, rules), self.source.dependencies)

    def check_determinism(self, cells: Mapping[str, Any]) -> None:
        check_determinism(cells)

    def refuse_choices(self, cells: Mapping[str, Any]) -> None:
        for key, rules in cells.items() if self.source.mentions_decide else ():
            if why := rules.try_out(_first_choice, key):
                raise InputError(why)

    def _outcomes_of_a_trial(self, arguments: str) -> Measures:
        source, seconds, plays = self.source, limits.SLOW_TRIAL_SECONDS, _PLAYS_TRIED
        while True:
            try:
                return guarded(source, _first_outcomes, source, arguments, plays, seconds=seconds)[0]
            except TrialStopped as stop:
                if stop.trial > 0:
                    plays = stop.trial
                    continue
                if not stop.is_slow:
                    raise InputError(f"{_TRIED}\nIt {stop.cause}") from None
                say(
                    f"The game is being tried, to see what it returns, and {stop.cause}\nIf it never ends, "
                    "press Ctrl-C. With an annotation such as `-> int`, it need not be tried."
                )
                seconds = math.inf


def _first_choice(rules: FunctionRules, key: str) -> str:
    """A choice that only a rare trial asks for fails that trial instead."""
    game = rules.game()
    try:
        for _, dice in game.dice_for(key, 0, BLOCK):
            game.play(dice)
    except BaseException as error:
        raise_if_interrupt(error)
        return game.explain(error) if isinstance(error, NeedsChoices) else ""
    return ""


def _first_outcomes(source: Source, arguments: str, plays: int) -> Measures:
    """A later trial that fails or hangs is left for the run, which keeps the trials before it."""
    source.forget_what_may_be_stale()
    as_loaded(source)
    game, results, deadline = Game(source, arguments, ()), list[Any](), time.monotonic() + _SECONDS_TO_TRY
    for _, dice in game.dice_for("0" * 32, 0, plays):
        try:
            results.append(game.play(RecordingDice(dice)))
        except BaseException as error:
            raise_if_interrupt(error)
            if not results:
                raise InputError(f"{_TRIED}\n{game.explain(error)}") from None
            break
        if time.monotonic() > deadline:
            break
    measures = measures_like(source, results)
    if changed_by_trials(source):  # The check of determinism must see that happen.
        source.forget()
    return measures

"""A game's function with one cell's arguments, run as plain Python."""

import json
import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import EndlessTrial, TrialDiverged, TrialError
from dicesim.own_game.dice.base import METHODS, NEVER_ENDS, ChoicesDoNotFit, Dice
from dicesim.own_game.dice.paired import paired_dice
from dicesim.own_game.dice.streams import BLOCK, StreamDice
from dicesim.own_game.guard import marker
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.signature import definition, parameters_of
from dicesim.own_game.loading.source import Source
from dicesim.own_game.results import Measures, TooLargeError, as_row


class Game:
    def __init__(self, source: Source, given: str, outcomes: Measures, copy: Any = None) -> None:
        """`given` holds the arguments as JSON. `copy` is a rewritten function to play instead."""
        self.given = given
        self.luck = ""
        """In a paired sweep, it seeds the trials in place of their key."""
        self.source = source
        self.outcomes = outcomes
        self.function = copy or source.function()
        self.arguments = dict(parameters_of(source, self.function).model_validate(json.loads(given)))
        self.play = self._bound()
        self.has_only_ints = all(outcome.is_integer and not outcome.optional for outcome in outcomes)
        self._is_one_number = self.has_only_ints and [(o.name, o.binary) for o in outcomes] == [
            ("result", False)
        ]

    def _bound(self) -> Callable[[Dice], Any]:
        function, arguments = self.function, self.arguments
        args, kwargs = (tuple(arguments.values()), {}) if _is_positional(function) else ((), arguments)
        try:
            hash(tuple(arguments.values()))
        except TypeError:
            # A trial that shuffles or empties a list must not pass it on to the next.
            return lambda dice: function(dice, *deepcopy(args), **deepcopy(kwargs))
        return (lambda dice: function(dice, *args)) if args else partial(function, **kwargs)

    def row(self, dice: Dice) -> list[Any]:
        """One trial's outcomes."""
        result = self.play(dice)
        if type(result) is int and self._is_one_number and -(2**63) < result < 2**63:
            return [result]
        return as_row(result, self.outcomes)

    def row_of(self, result: Any) -> list[Any]:
        """A result's outcomes, however large."""
        try:
            return as_row(result, self.outcomes)
        except TooLargeError as error:
            return error.row

    def dice_for(self, key: str, start: int, stop: int) -> Iterator[tuple[int, Dice]]:
        """Each trial from the start of the first block, whose earlier trials must use up their draws."""
        slots, place = marker.slots, marker.PLACE
        for trial, paired in paired_dice(self.source, self.luck, range(start, stop)) if self.luck else ():
            slots[place] = trial
            yield trial, paired
        for first in () if self.luck else range(start - start % BLOCK, stop, BLOCK):
            dice = StreamDice(key, first // BLOCK)
            for trial in range(first, min(first + BLOCK, stop)):
                dice.fetched = 0
                slots[place] = trial
                yield trial, dice
        slots[place] = marker.IDLE

    def trials(self, key: str, start: int, stop: int) -> NDArray:
        rows, trial = [], start
        try:
            for trial, dice in self.dice_for(key, start, stop):  # noqa: B007
                rows += self.row(dice)
        except BaseException as error:
            raise_if_interrupt(error)
            kind: type[TrialError] = EndlessTrial if error.args == (NEVER_ENDS,) else TrialError
            if isinstance(error, ChoicesDoNotFit):
                kind = TrialDiverged
            raise kind(trial, f"trial {trial} failed.\n{self.explain(error)}") from None
        return np.fromiter(rows, np.int64 if self.has_only_ints else object, len(rows)).reshape(
            -1, len(self.outcomes)
        )[0 if self.luck else start % BLOCK :]

    def explain(self, error: BaseException) -> str:
        if isinstance(error, AttributeError) and isinstance(error.obj, Dice):
            error.args = (f"there is no dice.{error.name}; {METHODS}.",)
        text = self.source.explain(error)
        if re.search(r"roll\(\) missing|whole number of sides.*, not '", text):
            text += '\nFor a roll in the dice language, write dice.total("3d4+3").'
        if isinstance(error, SystemExit):
            text += "\nA game ends by returning its result, and may not exit."
        return text if re.match(r".*, line \d+:\n", text) else f"{definition(self.source)}\n{text}"


def _is_positional(function: Callable[..., Any]) -> bool:
    return all(p.kind != p.KEYWORD_ONLY for p in signature(function).parameters.values())

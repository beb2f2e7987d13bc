"""Before any trial, checks that the game which was loaded is the function that the caller passed."""

import hashlib
import time
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from dicesim.core.errors import InputError
from dicesim.own_game.dice.base import Dice
from dicesim.own_game.dice.streams import RecordingDice
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.definitions import names_changed_by
from dicesim.own_game.loading.fingerprint.loads import as_loaded, changed_by_trials
from dicesim.own_game.loading.fingerprint.screening import risks_of
from dicesim.own_game.loading.live_state import left_unchanged
from dicesim.own_game.loading.live_values import EMPTY, WRITTEN_OUT, LiveGame, Route, Spellings, Values
from dicesim.own_game.loading.walk import Walk, Walkable
from dicesim.own_game.plain import Game
from dicesim.own_game.rules import FunctionRules

_MOST_CELLS = 12
_MOST_TRIALS = 200
_SECONDS_TO_PLAY = 0.2
_WAYS_ON = (
    "If you set it from outside its file, write the value in that file or make it a parameter of the game. "
    "If you have edited the file, import it again or restart the notebook."
)


class _Trial(NamedTuple):
    throw_count: int
    digest: str
    """It covers the throws and the result."""
    result: str
    """This is for messages."""


class _Copy(NamedTuple):
    """What the loaded game holds and does, as the guard's process found it."""

    ordered: bool
    values: Spellings
    changed: set[Route]
    """Its own trials changed these values."""
    trials: dict[str, list[_Trial]]
    """They are by cell key. A cell has none if it does not play the same way twice."""


def check_copy(function: FunctionType, model: Any, cells: Mapping[str, FunctionRules]) -> None:
    """Raises InputError, with the cause, unless both hold the same values and play the same dice alike."""
    keys = list(cells)
    some = {
        keys[index]: cells[keys[index]] for index in np.linspace(0, len(keys) - 1, _MOST_CELLS, dtype=int)
    }
    first = cells[keys[0]]
    # If a trial has to be stopped, the run itself says why.
    copy = first.try_out(_study_copy, some) or first.try_out(_study_copy, {})
    if copy is None:
        raise InputError(f"{function.__name__} could not be loaded in a process of its own, to be checked.")
    game = LiveGame(function)
    walk = Walk(game)
    difference = _value_difference(_values_of(game, copy.ordered), copy, walk)
    if not difference:
        with left_unchanged(game, walk):
            difference = _trial_difference(game, some, copy)
    if difference:
        model.check_determinism(cells)  # If the game differs in every process, that names the true cause.
        raise InputError(difference)


def _study_copy(rules: FunctionRules, cells: dict[str, FunctionRules]) -> _Copy:
    """It runs in the guard's process, and leaves the game there as it is when newly loaded."""
    source = rules.source
    if changed_by_trials(source):
        source.forget()
    as_loaded(source)
    ordered = not risks_of(source).has_sets
    before, trials = _values_of(source, ordered), {}
    for key, cell in cells.items():
        game = Game(source, cell.arguments, cell.outcomes)
        game.luck = cell.luck
        played = _play(game, source, key, _MOST_TRIALS, time.monotonic() + _SECONDS_TO_PLAY / len(cells))
        again = _play(game, source, key, len(played), float("inf"))
        if [each.digest for each in played] == [each.digest for each in again]:
            trials[key] = played
    after = _values_of(source, ordered)
    if changed_by_trials(source):
        source.forget()
    return _Copy(ordered, before, {route for route in before if before[route] != after.get(route)}, trials)


def _values_of(game: Walkable, ordered: bool) -> Spellings:
    """A value that is only printed, such as the time of the start, may differ."""
    return Values(game, ordered=ordered).of(Walk(game, skips_printing=True))


def _play(game: Game, owner: Walkable, key: str, count: int, deadline: float) -> list[_Trial]:
    """Stops before a trial that fails, which the run itself reports."""
    played: list[_Trial] = []
    for _, dice in game.dice_for(key, 0, count):
        try:
            played.append(_trial(game.play, owner, dice))
        except BaseException as error:
            raise_if_interrupt(error)
            break
        if time.monotonic() > deadline:
            break
    return played


def _trial(play: Callable[[Dice], Any], owner: Walkable, dice: Dice) -> _Trial:
    recording = RecordingDice(dice)
    result = play(recording)
    spelt = repr([recording.throws, *Values(owner).spell("", result)])
    return _Trial(len(recording.throws), hashlib.sha256(spelt.encode()).hexdigest(), repr(result)[:80])


def _value_difference(live: Spellings, copy: _Copy, walk: Walk) -> str:
    filled = names_changed_by(walk.functions) | walk.rebound
    for route, loaded in copy.values.items():
        held = live.get(route, loaded)
        if (
            WRITTEN_OUT in held
            or held == loaded
            or (WRITTEN_OUT in loaded and loaded - held == {WRITTEN_OUT})
        ):
            continue
        if not _is_cache(route, copy, filled, walk.rebound):
            return (
                f"{''.join(route)} has another value here than it has when the game is loaded from its "
                f"source, which is what runs and odds would play.\n{_WAYS_ON}"
            )
    return ""


def _is_cache(route: Route, copy: _Copy, filled: set[str], rebound: set[str]) -> bool:
    """Returns whether the game itself changes the value. If that matters, the trials differ."""
    if route in copy.changed or (len(route) == 1 and route[0] in rebound and copy.values[route] == {"int 0"}):
        return True
    name = next(step for step in reversed(route) if not step.startswith("[")).lstrip(".")
    if name not in filled:
        return False
    is_table = len(route) == 1 and all(spelling.startswith("keys") for spelling in copy.values[route])
    return is_table or copy.values[route] == {EMPTY}


class _TooManyThrows(BaseException):
    """It is no `Exception`, so that the game does not catch it."""


class _CountedDice(Dice):
    """They stop the caller's function, which nothing guards, once it throws more than its copy did."""

    __slots__ = ("_dice", "_left")

    def __init__(self, dice: Dice, most_throws: int) -> None:
        self._dice, self._left = dice, most_throws

    def d(self, sides: int) -> int:
        if not self._left:
            raise _TooManyThrows
        self._left -= 1
        return self._dice.d(sides)


def _trial_difference(live: LiveGame, cells: Mapping[str, FunctionRules], copy: _Copy) -> str:
    for key, played in copy.trials.items():
        cell = cells[key]
        game = Game(cell.source, cell.arguments, cell.outcomes, live.function())
        game.luck = cell.luck
        for number, dice in game.dice_for(key, 0, len(played)):
            if ours := _how_it_differs(game, live, dice, played[number]):
                return (
                    f"With the same dice, {live.function_name} {ours} here, and returns "
                    f"{played[number].result} when it is loaded from its source, which is what runs and odds "
                    "would play.\nSomething that it uses has changed since it was defined, or a cache is out "
                    f"of date. {_WAYS_ON}"
                )
    return ""


def _how_it_differs(game: Game, live: LiveGame, dice: Dice, expected: _Trial) -> str:
    try:
        trial = _trial(game.play, live, _CountedDice(dice, expected.throw_count))
    except _TooManyThrows:
        return "throws more dice"
    except (Exception, SystemExit) as error:
        return f"raises {error!r}"
    if trial.digest == expected.digest:
        return ""
    return "plays otherwise" if trial.result == expected.result else f"returns {trial.result}"

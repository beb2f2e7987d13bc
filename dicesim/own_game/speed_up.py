"""Finds out what compiling would gain for a game that did not ask for it. It runs in the guard's process."""

import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from dicesim.core.errors import TrialError
from dicesim.own_game.guard import marker
from dicesim.own_game.rules import FunctionRules

_SECONDS_TO_TIME = 0.02
_GROWTH = 4


class SpeedUp(NamedTuple):
    gain: float = 0.0
    """How many times as fast the trials are when compiled. It is 0 if the game must run plain."""
    compiling_seconds: float = 0.0


def variants_of(rules: FunctionRules, all_arguments: list[str]) -> dict[str, int]:
    """Numbers the cells' arguments, so that those which would share their compiled code share a number."""
    from dicesim.own_game.compiled.trials import variant_of

    numbers: dict[Hashable, int] = {}
    return {
        arguments: numbers.setdefault(variant_of(replace(rules, arguments=arguments).game()), len(numbers))
        for arguments in all_arguments
    }


def speed_up(rules: FunctionRules, key: str) -> SpeedUp:
    """Compiles the cell, and compares its first trials with plain ones.

    A game that cannot be compiled is not played at all, since its trials may have effects.
    """
    from dicesim.own_game.compiled.trials import CannotCompile, CompiledGame

    began = time.process_time()
    try:
        CompiledGame(rules.game(), marker.COMPILING)
    except CannotCompile:
        return SpeedUp()
    compiling_seconds, compiled = time.process_time() - began, rules.compiled_unasked()
    trials, plain_speed = _timed(rules, key)
    if not trials or _first_trials(compiled, key, trials) != _first_trials(rules, key, trials):
        return SpeedUp()
    return SpeedUp(_timed(compiled, key)[1] / plain_speed, compiling_seconds)


def _timed(rules: FunctionRules, key: str) -> tuple[int, float]:
    """Returns how many trials it took to find their speed, and that speed. It stops at one that fails."""
    trials, seconds, speed = 0, 0.0, 0.0
    with suppress(TrialError):
        while seconds < _SECONDS_TO_TIME or trials == 1:  # The first may load a kernel.
            more, began = max(1, _GROWTH * trials), time.process_time()
            rules.totals(key, 0, more)
            trials, seconds = more, time.process_time() - began
            speed = trials / max(seconds, 1e-6)
    return trials, speed


def _first_trials(rules: FunctionRules, key: str, trials: int) -> list[list[object]]:
    return [column.tolist() for column in rules.trials(key, 0, trials).values()]

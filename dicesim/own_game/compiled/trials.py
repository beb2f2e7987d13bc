"""Runs a game's function under Numba, on the same draws as plain Python."""

import re
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import is_jitted
from numpy.typing import NDArray

from dicesim.core import rng
from dicesim.core.errors import DicesimError, InputError
from dicesim.core.kernels.compiling import kernel
from dicesim.core.kernels.sources import source_digest
from dicesim.own_game.compiled.counters import new_counter
from dicesim.own_game.compiled.idioms import HELPERS, Idioms
from dicesim.own_game.compiled.lists import AS_LIST, ListRewriter
from dicesim.own_game.compiled.loops import loop, paired_loop
from dicesim.own_game.compiled.results import columns_of, room_for
from dicesim.own_game.compiled.tables import as_constant
from dicesim.own_game.compiled.totals import table_of_rolls
from dicesim.own_game.dice.base import METHODS
from dicesim.own_game.dice.paired import AT_PLACE, Places, at_place, placed_code, rewritten_code
from dicesim.own_game.dice.streams import BLOCK
from dicesim.own_game.guard import marker
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.fingerprint.loads import as_loaded
from dicesim.own_game.loading.signature import definition
from dicesim.own_game.loading.source import Source
from dicesim.own_game.plain import Game

_PLAINER = {
    "store": "it returns something other than a number, a label, None or a named tuple of them",
    "unify return": "its paths return different types. In a named tuple, a field cannot be None on only some",
    "yield in a closure": "a generator outside sum, any and the like. Write it in square brackets",
    "<class 'dict'>": "of dicts at the top of a file, only those from int to int work",
    "non-precise type pyobject": "a parameter other than a number, text, tuple, list or dict of ints",
    "CompiledDice": METHODS,
}
_SECONDS_TO_TIME = 0.2
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def compiled_trials(
    game: Game, key: str, start: int, stop: int, plainly: Callable[[str, int, int], Any]
) -> list[NDArray]:
    """`plainly` plays trials in plain Python, which can say where one went wrong."""
    first = start - start % BLOCK
    rows = room_for(game.outcomes, stop - first)
    reached = np.frombuffer(marker.slots, np.int64)[marker.PLACE :]
    reached[0] = marker.IDLE
    arguments = tuple(map(as_constant, game.arguments.values()))
    rolls = table_of_rolls(game)
    try:
        with warnings.catch_warnings(action="ignore"):
            run = _compiled(game.source, game.function, bool(game.luck))
            offsets = np.array(placed_code(game.source)[1] if game.luck else (), np.uint64)
            run(arguments, rolls, rng.key_words(game.luck or key), first, rows, reached, offsets)
    except (NumbaError, UnsupportedBytecodeError) as error:
        plainly(key, 0, 1)  # A plain mistake is better told by plain Python.
        raise InputError(_cannot_compile(game.source, error)) from None
    except BaseException as error:
        raise_if_interrupt(error)
        if (trial := int(reached[0])) < 0:
            raise InputError(_cannot_compile(game.source, error)) from None
        # Compiled code has no line numbers, so plain Python fails instead.
        plainly(key, trial, trial + 1)
        raise DicesimError(
            f"trial {trial} fails only when compiled: {type(error).__name__}: {error}"
        ) from None
    reached[0] = marker.IDLE
    columns, wrong = columns_of(rows, game.outcomes)
    for row in wrong[:1]:
        plainly(key, first + row, first + row + 1)
        raise DicesimError(f"trial {first + row} gives a value that is not allowed, but only when compiled.")
    return [column[start - first :] for column in columns]


def speed_up(game: Game, key: str, plainly: Callable[[str, int, int], Any]) -> float:
    """It is 0 unless the trials come out the same."""

    def timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
        began = time.perf_counter()
        return call(*arguments), time.perf_counter() - began

    trials, seconds = 1, 0.0
    while seconds < _SECONDS_TO_TIME:
        trials *= 4
        plain, seconds = timed(plainly, key, 0, trials)
    try:
        compiled_trials(game, key, 0, 1, plainly)
        compiled, compiled_seconds = timed(compiled_trials, game, key, 0, trials, plainly)
    except DicesimError:
        return 0
    return seconds / compiled_seconds if all(map(np.array_equal, plain, compiled)) else 0


@lru_cache(maxsize=16)
def _compiled(source: Source, function: FunctionType, is_paired: bool) -> Any:
    """A kernel that runs the game's trials. It is kept on disk, for all workers and later runs."""
    run = (paired_loop if is_paired else loop)(_in_a_compiled_module(source, function, is_paired))
    if any(map(_may_change_unseen, function.__globals__.values())):
        return njit(nogil=True)(run)
    own, loaded = source_digest(__name__), sorted(as_loaded(source).fingerprint.items())
    return kernel(
        repr([source.text, source.function_name, source.dependencies.digest, loaded, is_paired, own])
    )(run)


def _may_change_unseen(value: Any) -> bool:
    """Another package's constants and code would be compiled in, and no key covers them."""
    if not (isinstance(value, ModuleType) or is_jitted(value)):
        return False
    package = getattr(value, "__module__", value.__name__).partition(".")[0]
    return package not in {*sys.stdlib_module_names, "dicesim", "numpy"} or package in ("os", "sys")


def _in_a_compiled_module(source: Source, function: FunctionType, is_paired: bool) -> Any:
    """The function, in a copy of its module where the other functions are compiled too."""
    original = function.__globals__
    scope = {name: value if name.startswith("__") else as_constant(value) for name, value in original.items()}
    scope |= {name: new_counter for name, value in original.items() if value is Counter}
    scope |= {AS_LIST: list, AT_PLACE: at_place, **HELPERS}
    lists = ListRewriter({name for name, value in original.items() if isinstance(value, list)})
    rewritten = rewritten_code(source, lists, *[Places()] * is_paired, Idioms(original))
    for name, value in original.items():
        if isinstance(value, FunctionType) and value.__globals__ is original:
            code = rewritten.get(value.__code__, value.__code__)
            copy = FunctionType(code, scope, value.__name__, value.__defaults__, value.__closure__)
            copy.__kwdefaults__ = value.__kwdefaults__
            scope[name] = njit(nogil=True, boundscheck=True, no_cfunc_wrapper=True)(copy)
    return scope[source.function_name]


def _cannot_compile(source: Source, error: BaseException) -> str:
    """Numba's own account runs to pages. Its first line of substance, and the user's line, are enough."""
    text = _COLOUR.sub("", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    cause = " ".join(lines[:2]) if lines and lines[0].endswith(":") else "".join(lines[:1])
    cause = next((plain for sign, plain in _PLAINER.items() if sign in cause), cause)
    cause = re.sub(r" at 0x[0-9a-f]+|\.? Raised from .*", "", cause)
    place = re.search(rf'{re.escape(PurePath(source.path).name)}(?:", line | \()(\d+)', text)
    return "\n".join(
        [
            source.line(int(place[1])) if place else definition(source),
            f"Numba cannot compile this: {cause[:240]}",
            "Keep to numbers, tuples, lists and the file's own functions, or remove compiled=True.",
        ]
    )

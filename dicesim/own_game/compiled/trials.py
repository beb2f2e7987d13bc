"""Runs a game's function under Numba, on the same draws as plain Python and with the same results."""

import warnings
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from types import FunctionType
from typing import Any

import numpy as np
from numba import njit, typeof
from numba.core.errors import NumbaError
from numpy.typing import NDArray

from dicesim.core import rng
from dicesim.core.errors import TrialError
from dicesim.core.kernels.compiling import kernel
from dicesim.core.kernels.sources import source_digest
from dicesim.own_game.compiled.constants import constants_digest
from dicesim.own_game.compiled.equality.kinds import Hazards, check_constant
from dicesim.own_game.compiled.errors import LimitMet, Refused
from dicesim.own_game.compiled.explaining import RETURNS_TOO_MUCH, explain
from dicesim.own_game.compiled.loops import ListArgument, loop, paired_loop
from dicesim.own_game.compiled.module import compiled_copy, hazards_of
from dicesim.own_game.compiled.results import Results, columns_of, room_for, storer
from dicesim.own_game.compiled.tables import as_constant
from dicesim.own_game.compiled.totals import table_of_rolls
from dicesim.own_game.dice.paired import placed_code
from dicesim.own_game.dice.streams import BLOCK
from dicesim.own_game.guard import marker
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.fingerprint.loads import as_loaded
from dicesim.own_game.loading.source import Source
from dicesim.own_game.plain import Game

Plainly = Callable[[str, int, int], Any]
"""Plays a range of a key's trials in plain Python, and returns a column for each measure."""
_BLOCKS_TRIED = 4


class CannotCompile(Exception):
    """Its text gives the line that is the cause, for the user to read."""


class CompiledGame:
    """Holds one cell's compiled code. Making it raises `CannotCompile` if the game must run plain."""

    def __init__(self, game: Game, place: int = marker.IDLE) -> None:
        """The guard is shown `place` meanwhile."""
        self._game = game
        self._reached = np.frombuffer(marker.slots, np.int64)[marker.PLACE :]
        self._reached[0] = place
        try:
            if any(outcome.dims for outcome in game.outcomes):
                raise Refused(RETURNS_TOO_MUCH)
            with warnings.catch_warnings(action="ignore"):
                self._arguments = tuple(map(_as_argument, game.arguments.values()))
                self._rolls = table_of_rolls(game)
                self._offsets = np.array(placed_code(game.source)[1] if game.luck else (), np.uint64)
                names = tuple(outcome.name for outcome in game.outcomes)
                hazards = hazards_of(game.source, game.function, game.arguments)
                self._run, failures = _kernel(game.source, game.function, bool(game.luck), names, hazards)
                self._compile(failures)
        except CannotCompile:
            raise
        except Exception as error:  # Numba fails in many ways, and plain Python is the answer to each.
            raise_if_interrupt(error)
            raise CannotCompile(explain(game.source, error)) from error
        finally:
            self._reached[0] = marker.IDLE

    def _compile(self, failures: dict[Any, str]) -> None:
        """A failure is remembered, since every batch of trials would otherwise wait for it again."""
        held = typeof(self._arguments), any(outcome.annotation == "str" for outcome in self._game.outcomes)
        if held in failures:
            raise CannotCompile(failures[held])
        try:
            self._play("0" * 32, 0, 0, room_for(self._game.outcomes, 0))
        except Exception as error:
            raise_if_interrupt(error)
            failures[held] = explain(self._game.source, error)
            raise

    def _play(self, key: str, first: int, begin: int, rows: Results) -> None:
        words = rng.key_words(self._game.luck or key)
        self._run(self._arguments, self._rolls, words, first, begin, rows, self._reached, self._offsets)

    def fill(self, key: str, first: int, rows: Results) -> Iterator[tuple[range, Exception]]:
        """Plays into the rows from trial `first`, and gives each range of trials that it has to leave out."""
        begin, end, left_out = 0, rows.numbers.shape[1], 0
        while begin < end:
            try:
                self._play(key, first, begin, rows)
                break
            except Exception as error:
                raise_if_interrupt(error)
                row = max(begin, int(self._reached[0]) - first)
                block = row - row % BLOCK
                # A game that stops again at once is left to plain Python for longer each time.
                left_out = max(BLOCK, 2 * left_out) if block == begin else BLOCK
                begin = min(block + left_out, end)
                rows.numbers[:, block:begin] = 0
                self._reached[0] = marker.IDLE
                yield range(first + block, first + begin), error
        self._reached[0] = marker.IDLE


def compiled_trials(
    game: Game, key: str, start: int, stop: int, plainly: Plainly, place: int = marker.IDLE
) -> list[NDArray]:
    """Plain Python plays each block in which compiled code stops, and reports the game's own mistakes."""
    try:
        compiled = CompiledGame(game, place)
    except CannotCompile:
        return list(plainly(key, start, stop))
    first = start - start % BLOCK
    rows = room_for(game.outcomes, stop - first)
    replayed, failure = [], None
    try:
        for trials, _ in compiled.fill(key, first, rows):
            begin = max(start, trials.start)
            replayed.append((begin, plainly(key, begin, trials.stop)))
    except TrialError as error:
        failure = error  # An earlier trial may have returned a wrong value, which plain Python would name.
    columns, wrong = columns_of(rows, game.outcomes)
    for block in sorted({first + row - row % BLOCK for row in wrong}):
        begin = max(start, block)
        replayed.append((begin, plainly(key, begin, min(block + BLOCK, stop))))
    if failure:
        raise failure
    for begin, plain_columns in replayed:
        for column, plain in zip(columns, plain_columns, strict=True):
            column[begin - first : begin - first + len(plain)] = plain
    return [column[start - first :] for column in columns]


def why_not_compiled(game: Game, key: str) -> str:
    """Returns a message with the line that keeps the game in plain Python, or "" if it runs compiled."""
    try:
        compiled = CompiledGame(game)
    except CannotCompile as error:
        return str(error)
    limits = []
    for block in range(_BLOCKS_TRIED):
        stops = list(compiled.fill(key, block * BLOCK, room_for(game.outcomes, BLOCK)))
        if not stops or not isinstance(stops[0][1], LimitMet):
            return ""
        limits.append(stops[0][1])
    return explain(game.source, limits[0])


def variant_of(game: Game) -> Hashable:
    """Returns a value that is equal for two cells of a sweep if they share their compiled code."""
    try:
        held = typeof(tuple(map(_as_argument, game.arguments.values())))
    except (Refused, ValueError, NumbaError):
        return None
    return held, hazards_of(game.source, game.function, game.arguments)


def _as_argument(value: Any) -> Any:
    constant = as_constant(value)
    check_constant(constant)
    return ListArgument(constant) if type(value) is list else constant


@lru_cache(maxsize=16)
def _kernel(
    source: Source, function: FunctionType, is_paired: bool, names: tuple[str, ...], hazards: Hazards
) -> tuple[Any, dict[Any, str]]:
    """Returns the kernel that runs the game's trials, which is kept on disk, and room for its failures."""
    run = (paired_loop if is_paired else loop)(
        compiled_copy(source, function, is_paired, hazards, storer(names))
    )
    constants, own = constants_digest(source), source_digest(__name__)
    if constants is None or own is None:
        return njit(nogil=True)(run), {}
    game = [source.text, source.function_name, source.dependencies.digest, constants]
    loaded = sorted(as_loaded(source).fingerprint.items())
    return kernel(repr([*game, loaded, is_paired, names, hazards, own]))(run), {}

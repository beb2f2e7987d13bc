"""The rewritten copies of a loaded game, which serve all the cells that a process solves or plays."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import FunctionType

from dicesim.own_game.guard import marker
from dicesim.own_game.plain import Game
from dicesim.own_game.states.attempt import Attempt, Plan
from dicesim.own_game.states.code.program import Program

_GAMES_KEPT = 16


class Copies:
    def __init__(self) -> None:
        self._programs: dict[bool, Program] = {}
        self._lock = threading.RLock()

    @contextmanager
    def borrowed(self, game: Game, can_be_cut: bool = True) -> Iterator[tuple[Program, Game]]:
        """The program, and the game that plays it. Its code consults one attempt, so threads take turns."""
        with self._lock:
            if can_be_cut not in self._programs:
                self._programs[can_be_cut] = Program(game.source, can_be_cut)
            program = self._programs[can_be_cut]
            try:
                yield program, Game(game.source, game.given, game.outcomes, program.function)
            finally:
                program.run_under(Attempt(Plan(), None))
                program.branches.watch(None)
                marker.slots[marker.PLACE] = marker.IDLE

    def discard(self) -> None:
        """They are loaded again when they are next needed."""
        self._programs.clear()


@lru_cache(_GAMES_KEPT)
def copies_of(function: FunctionType) -> Copies:
    return Copies()

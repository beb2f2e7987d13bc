"""The work and memory that the solver may spend on one cell. Both are counted, and never timed."""

import math
from collections.abc import Iterator
from itertools import chain, repeat
from operator import length_hint

from dicesim.own_game.guard import marker
from dicesim.own_game.states.attempt import OverBudget, Signal

TICKS_A_UNIT, _TICKS_A_DECIDING_UNIT = 4, 1
"""A deciding game has a larger budget for the sake of its positions. Its own code gets no more time."""
_WORK_A_STATE, _LEAST_WORK = 14, 300_000
_BYTES_A_STATE, _LEAST_BYTES = 400, 200_000_000
_BYTES_A_UNIT = 200
"""Making and comparing so many bytes takes as long as a short step."""
_TICKS_AT_ONCE = 4_096


class TooWide(OverBudget):
    """The dice can fall in too many ways in one step."""


class OutOfMemory(OverBudget):
    """The states and tables take too many bytes."""


class TooManyHistories(OverBudget):
    """The positions are known, but the choosers can come to them in too many ways."""


class Paused(Signal):
    """The work has reached `Budget.pause_at`. The step that was running can be run again later."""


class Budget:
    """A unit of work is one run of a short step. The game's own loops and calls `tick`.

    Whatever spends from it also tells the guard that the solver is alive.
    """

    def __init__(self, states: int, decides: bool = False) -> None:
        self.states, self.work = states, _WORK_A_STATE * states + _LEAST_WORK
        self.ticks_a_unit = _TICKS_A_DECIDING_UNIT if decides else TICKS_A_UNIT
        self.most_bytes = _BYTES_A_STATE * states + _LEAST_BYTES
        self.bytes_held = 0.0
        self.spent_on_histories = 0.0
        self.pause_at = math.inf
        """`expect` raises `Paused` rather than let the work pass this."""
        self._units = 0.0
        self._ticks_issued, self._unused_ticks = 0, repeat(True, 0)
        self.tick = chain.from_iterable(self._runs_of_ticks()).__next__

    @property
    def ticks(self) -> int:
        return self._ticks_issued - length_hint(self._unused_ticks)

    @property
    def ticks_left(self) -> int:
        return self.work * self.ticks_a_unit - self.ticks

    @property
    def spent(self) -> float:
        return self._units + self.ticks / self.ticks_a_unit

    @property
    def left(self) -> float:
        return self.work - self.spent

    def spend(self, units: float) -> None:
        marker.note_solver_alive()
        self._units += units
        if self.left < 0:
            raise OverBudget

    def spend_on_histories(self, units: float, size_bytes: float = 0) -> None:
        """Pays for work and memory that go into what choosers have seen, and not into finding positions."""
        self.spent_on_histories += units
        self.bytes_held += size_bytes
        marker.note_solver_alive()
        self._units += units
        if self.left < 0 or self.bytes_held > self.most_bytes:
            raise TooManyHistories

    def expect(self, units: float) -> None:
        """Raises if one step cannot go on to spend this much."""
        if self.spent + units > self.pause_at:
            raise Paused
        if units > self.left:
            raise TooWide

    def hold(self, size_bytes: float) -> None:
        """Counts memory that is kept until the attempt ends, and the work of filling it."""
        self.make_room(size_bytes)
        self.bytes_held += size_bytes
        self.spend(size_bytes / _BYTES_A_UNIT)

    def make_room(self, size_bytes: float) -> None:
        """Raises unless this much more memory may be taken, if only for a while."""
        if self.bytes_held + size_bytes > self.most_bytes:
            raise OutOfMemory

    def _runs_of_ticks(self) -> Iterator[Iterator[bool]]:
        """A tick runs no Python code, except between two runs."""
        while self.left > 0:
            marker.note_solver_alive()
            self._ticks_issued += _TICKS_AT_ONCE
            self._unused_ticks = repeat(True, _TICKS_AT_ONCE)
            yield self._unused_ticks
        yield _Exhausted()


class _Exhausted(Iterator[bool]):
    """It raises at every tick, as a generator could not."""

    def __next__(self) -> bool:
        raise OverBudget

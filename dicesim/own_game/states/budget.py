"""The work that the solver may spend on one cell. It is counted and never timed."""

import operator
from collections.abc import Iterator
from itertools import chain, repeat

from dicesim.own_game.states.attempt import OverBudget

TICKS_A_UNIT = 8
_WORK_A_STATE, _LEAST_WORK = 14, 300_000


class Budget:
    """A unit of work is one run of a short step. The game's own loops and calls `tick`."""

    def __init__(self, states: int) -> None:
        self.states, self.work = states, _WORK_A_STATE * states + _LEAST_WORK
        self._spent = 0.0
        self._ticks = repeat(True, self.work * TICKS_A_UNIT)
        self.tick = chain(self._ticks, _Exhausted()).__next__

    @property
    def ticks_left(self) -> int:
        return operator.length_hint(self._ticks)

    @property
    def left(self) -> float:
        return self.ticks_left / TICKS_A_UNIT - self._spent

    def spend(self, units: float) -> None:
        self._spent += units
        if self.left < 0:
            raise OverBudget


class _Exhausted(Iterator[bool]):
    def __next__(self) -> bool:
        raise OverBudget

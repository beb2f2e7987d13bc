"""One attempt at solving a game: what it supposes, what it may spend, and the ways in which it ends early.

An attempt supposes that no order matters until the game reads one. It then starts again, and keeps it.
Its signals are not an `Exception`, which the game might catch.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any

Site = tuple[str, int, int]
"""A file's label, and the line and column at which a call or subscript ends. A loop's column is `LOOP`."""
LOOP = -1
DICTS, SETS, ROLLS, SUMS, COUNTERS, EVERYTHING = "dicts", "sets", "rolls", "sums", "counters", "everything"
TICKS_A_UNIT = 8


@dataclass(frozen=True)
class Plan:
    sites: frozenset[Site] = frozenset()
    """Where the game has been seen to throw dice."""
    kept: frozenset[str] = frozenset()
    """The shortcuts that are off: any of the words above, or the place of an `append`."""
    decides: bool = False

    def allows(self, shortcut: str) -> bool:
        return shortcut not in self.kept and EVERYTHING not in self.kept

    def keeping(self, shortcut: str) -> "Plan":
        return replace(self, kept=self.kept | {shortcut})


class Signal(BaseException):
    pass


class Restart(Signal):
    def __init__(self, plan: Plan) -> None:
        self.plan = plan


class Unsolvable(Signal):
    def __init__(self, why: str, has_line: bool = False) -> None:
        """`why` also says what to change."""
        super().__init__(why)
        self.has_line = has_line


class OverBudget(Signal):
    pass


class Budget:
    """A unit of work is one run of a short step. The game's own loops and calls `tick`."""

    def __init__(self, states: int, work: int) -> None:
        self.states, self.work = states, work
        self._spent = 0.0
        self._ticks = repeat(True, work * TICKS_A_UNIT)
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


class _Current:
    """What the game's rewritten code and its stand-in values consult. A process solves one game at a time."""

    def __init__(self) -> None:
        self.begin(Plan(), None, None)

    def begin(self, plan: Plan, dice: Any, constants: Any) -> None:
        """With no `constants`, the code runs as it was written."""
        self.plan, self.dice, self.constants = plan, dice, constants
        self.shared: set[int] = constants.shared if constants else set()
        self.is_playing = False
        self.has_stand_ins = False
        self.unordered_by = ""
        """The shortcut under which this step has read something in an order of its own."""
        self.appended: dict[int, tuple[list, str]] = {}
        self.replaced: dict[int, Any] = {}
        """Stand-ins for lists that have just been shuffled or drawn from, by the list's id."""
        self.extra_work = 0

    def order_matters(self, shortcut: str) -> Signal:
        if self.plan.allows(shortcut):
            return Restart(self.plan.keeping(shortcut))
        return Unsolvable("It reads a set in the set's own order. Put sorted() round the set.")


current = _Current()

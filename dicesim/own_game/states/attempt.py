"""One attempt at solving a game: what it supposes, and the ways in which it ends early.

An attempt supposes that no order matters until the game reads one. It then starts again, and keeps it.
Its signals are not an `Exception`, which the game might catch.
"""

from dataclasses import dataclass, replace
from typing import Any

Site = tuple[str, int, int]
"""A file's label, and the line and column at which a call or subscript ends. A loop's column is `LOOP`."""
LOOP = -1
DICTS, SETS, ROLLS, SUMS, COUNTERS, EVERYTHING = "dicts", "sets", "rolls", "sums", "counters", "everything"
DRAWS, ROLL_TOTALS = "draws", "roll totals"


def total_at(place: str) -> str:
    """Names the shortcut by which a list that is appended to at this place keeps its total for its items."""
    return f"total of {place}"


def length_at(place: str) -> str:
    """Names the shortcut by which such a list forgets its length too."""
    return f"length of {place}"


def holding_at(place: str) -> str:
    """Starts the name of each number that the game has looked for in such a list."""
    return f"{place} holds "


@dataclass(frozen=True)
class Plan:
    sites: frozenset[Site] = frozenset()
    """The game has been seen to throw dice at these."""
    kept: frozenset[str] = frozenset()
    """The shortcuts that are off. Each is one of the names above, or the place of an `append`."""
    cuts: bool = True
    """If not, the game is played whole, as it was written, once for each way that its dice can fall."""
    decides: bool = False
    sees: bool = False
    """Whether its decisions say what is seen."""
    has_players: bool = False

    @property
    def sees_all(self) -> bool:
        """Whether its choosers know each state. A state must then hold just what they may know."""
        return self.decides and not self.sees

    def allows(self, shortcut: str) -> bool:
        return shortcut not in self.kept and EVERYTHING not in self.kept

    def numbers_asked_for(self, place: str) -> list[int]:
        start = holding_at(place)
        return sorted(int(name.removeprefix(start)) for name in self.kept if name.startswith(start))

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


class TooRare(Signal):
    """A step has thrown so many dice that this way through it is left out."""


class Attempt:
    """What a game's rewritten code and its stand-in values consult while one machine runs them."""

    def __init__(self, plan: Plan, constants: Any, is_playing: bool = False) -> None:
        """With no `constants`, the code runs as it was written, as it does while its module loads."""
        self.plan, self.constants, self.is_playing = plan, constants, is_playing
        self.dice: Any = None
        """The dice name themselves here, since they are made from the attempt."""
        self.shared: set[int] = constants.shared if constants else set()
        self.has_stand_ins = False
        self.unordered_by = ""
        """The shortcut under which this step has read something in an order of its own."""
        self.appended: dict[int, tuple[list, str]] = {}
        self.replaced: dict[int, Any] = {}
        """Stand-ins for lists that have just been shuffled or drawn from, by the list's id."""
        self.has_slice_in_doubt = False
        """Whether this step has thawed a slice of a shuffled list whose cards the game has not looked at."""
        self.extra_work = 0
        if constants:  # A state may hold a hook whose arguments are still to be thrown.
            constants.name(self, "attempt")

    def begin_step(self) -> None:
        self.unordered_by, self.has_slice_in_doubt = "", False
        self.appended.clear()
        self.replaced.clear()

    def order_matters(self, shortcut: str) -> Signal:
        if self.plan.allows(shortcut):
            return Restart(self.plan.keeping(shortcut))
        return Unsolvable("It reads a set in the set's own order. Put sorted() round the set.")

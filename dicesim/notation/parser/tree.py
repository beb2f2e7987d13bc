"""A parsed roll. The spellings of one roll give equal trees.

Every node can stand as a number. A `Pool` also has members, and as a number it is their total: so code
that walks the tree has one function for a node as a number and another for a node as a pool. Modifiers
wrap the pool that they act on, the first to apply innermost. Runs of one operator are flat, which keeps
a tree as shallow as its brackets.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

End = Literal["highest", "lowest"]
AgainStyle = Literal["once", "until", "explode"]
Comparator = Literal["==", "!=", "<", "<=", ">", ">="]


@dataclass(frozen=True)
class Placed:
    at: int = field(default=0, compare=False, repr=False, kw_only=True)
    """Where in the text an error about this node points."""


@dataclass(frozen=True)
class Constant(Placed):
    value: int


@dataclass(frozen=True)
class Negate(Placed):
    operand: "Node"


@dataclass(frozen=True)
class Absolute(Placed):
    operand: "Node"


@dataclass(frozen=True)
class Sum(Placed):
    terms: tuple["Node", ...]


@dataclass(frozen=True)
class Step(Placed):
    operator: Literal["*", "//", "ceil"]
    """`//` divides and rounds down; `ceil` divides and rounds up."""
    operand: "Node"


@dataclass(frozen=True)
class Product(Placed):
    """Multiplications and divisions, from left to right."""

    first: "Node"
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Extreme(Placed):
    """`max` or `min`."""

    end: End
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class Twice(Placed):
    """`adv` or `dis`: one end of two independent rolls."""

    end: End
    operand: "Node"


class Run(NamedTuple):
    """The faces `low` to `high`, each `copies` times."""

    low: int
    high: int
    copies: int = 1


@dataclass(frozen=True)
class Die:
    runs: tuple[Run, ...]
    """The runs are in rising order, without overlaps, and each as long as it can be."""

    @property
    def sides(self) -> int:
        return sum((high - low + 1) * copies for low, high, copies in self.runs)

    @property
    def low(self) -> int:
        return self.runs[0].low

    @property
    def high(self) -> int:
        return self.runs[-1].high

    @property
    def consecutive(self) -> bool:
        return len(self.runs) == 1 and self.runs[0].copies == 1


FATE_DIE = Die((Run(-1, 1),))


@dataclass(frozen=True)
class Dice(Placed):
    count: int
    die: Die


@dataclass(frozen=True)
class Group(Placed):
    """A pool of subtotals."""

    members: tuple["Node", ...]


@dataclass(frozen=True)
class Keep(Placed):
    """A pool that turns out smaller than `count` is kept whole."""

    pool: "Pool"
    end: End
    count: int


@dataclass(frozen=True)
class Drop(Placed):
    """Where a pool's size is fixed, dropping from one end only is written as a `Keep`.

    A pool that turns out too small is left empty.
    """

    pool: "Pool"
    lowest: int
    highest: int


class Condition(NamedTuple):
    """A test of one face or member."""

    operator: Literal["==", "<=", ">="]
    value: int


def meeting_any(values: NDArray[np.int64], conditions: Iterable[Condition]) -> NDArray[np.bool_]:
    meets = np.zeros(len(values), bool)
    for operator, value in conditions:
        meets |= (
            values <= value if operator == "<=" else values >= value if operator == ">=" else values == value
        )
    return meets


class Reroll(NamedTuple):
    """A reroll of a die's first roll only. Unless `once`, it goes on until the condition fails."""

    condition: Condition
    once: bool


class Explode(NamedTuple):
    """A raw face that meets the condition earns another roll of the plain die, which may too.

    `separate`: each extra roll is a member. `compound`: they add onto the die that earned them.
    `penetrating`: each is a member, and counts one less than its face.
    """

    condition: Condition
    style: Literal["separate", "compound", "penetrating"]


@dataclass(frozen=True)
class ModifiedDice(Placed):
    """Dice whose number is rolled, or that reroll, explode or clamp, in that order."""

    count: "Node"
    """A `Constant` unless it is rolled. Never negative."""
    die: Die
    reroll: Reroll | None = None
    explode: Explode | None = None
    minimum: int | None = None
    maximum: int | None = None
    """This and `minimum` clamp each member, or a compounded die's whole sum. They never cross."""


@dataclass(frozen=True)
class Again(Placed):
    """A total that is rolled again if it meets any of the conditions. It uses no names.

    `once` and `until` put the new total in its place. `explode` adds the new total, which may explode too.
    """

    operand: "Node"
    style: AgainStyle
    conditions: tuple[Condition, ...]
    chance: float = field(default=0.0, compare=False)
    """The chance that a total meets a condition. It sets the roll's bounds, and decides no trial."""


@dataclass(frozen=True)
class Repeat(Placed):
    """A pool of independent results."""

    count: int
    operand: "Node"


@dataclass(frozen=True)
class Join(Placed):
    """The members of several pools together."""

    pools: tuple["Pool", ...]


@dataclass(frozen=True)
class Nth(Placed):
    """The member at this rank, 1 being the highest; 0 if the pool turns out too small."""

    pool: "Pool"
    rank: int


@dataclass(frozen=True)
class Count(Placed):
    """How many members compare so with `target`, which is rolled once, less how many meet `failure`."""

    pool: "Pool"
    operator: Comparator
    target: "Node"
    failure: Condition | None = None


@dataclass(frozen=True)
class Matches(Placed):
    """The size of the largest set of equal members; 0 for an empty pool."""

    pool: "Pool"


@dataclass(frozen=True)
class Compare(Placed):
    """A comparison, which gives 1 or 0."""

    operator: Comparator
    left: "Node"
    right: "Node"


@dataclass(frozen=True)
class Logic(Placed):
    """An `and` or an `or`, which gives 1 or 0. Any number but 0 is true."""

    operator: Literal["and", "or"]
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class Not(Placed):
    operand: "Node"


@dataclass(frozen=True)
class If(Placed):
    """Both branches are defined and within bounds whatever the condition, so both may be computed."""

    condition: "Node"
    then: "Node"
    otherwise: "Node"


@dataclass(frozen=True)
class Binding(Placed):
    slot: int
    """Each binding of a roll has its own slot. They are numbered from 0 as they are completed."""
    value: "Node"
    name: str = field(default="", compare=False)


@dataclass(frozen=True)
class Let(Placed):
    """Rolls each binding once, in order, each time that it is itself rolled. It is a number."""

    bindings: tuple[Binding, ...]
    body: "Node"


@dataclass(frozen=True)
class Name(Placed):
    """A binding whose value is not a pool."""

    slot: int
    name: str = field(default="", compare=False)


@dataclass(frozen=True)
class NamedPool(Placed):
    """A binding whose value is a pool."""

    slot: int
    name: str = field(default="", compare=False)


Pool = Dice | Group | Keep | Drop | ModifiedDice | Repeat | Join | NamedPool
Arithmetic = Constant | Negate | Absolute | Sum | Product | Extreme | Twice | Again
Node = Arithmetic | Pool | Nth | Count | Matches | Compare | Logic | Not | If | Let | Name

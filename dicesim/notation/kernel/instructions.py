"""The interpreter's instructions.

The machine has a stack of values. A value is some neighbouring rows, each with an entry for every trial
of a block: one row for a number, and one for each member of a pool. Instructions take their operands
from the top, and learn a pool's height when they run, so they do not depend on how it was made.

Where a pool's size varies, it is as high as the block's largest, and smaller ones have *gaps*: entries
that hold their type's least integer. A gap sorts below every member, and negating one leaves it a gap.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

CONSECUTIVE = -1
LESS, EQUAL, GREATER = 1, 2, 4
ONCE, UNTIL, ADDING = range(3)


class Op(IntEnum):
    """The interpreter tells the families apart by range, so their order matters."""

    CONSTANT = 0
    """Push `number`."""
    ROLL = 1
    """Push a pool of `amount` dice."""
    ROLL_TOTAL = 2
    """Push `amount` dice as one number, in two rows: their total or, by `fold`, their highest or lowest."""

    GROUP = 3
    """Make one pool of the top `amount` values."""
    TOTAL = 4
    KEEP_HIGHEST = 5
    KEEP_LOWEST = 6
    DROP_HIGHEST = 7
    DROP_LOWEST = 8
    REPEAT = 9
    """Go back to instruction `number`, until that stretch has run `amount` times."""

    NEGATE = 10
    ABSOLUTE = 11

    ADD = 12
    MULTIPLY = 13
    DIVIDE = 14
    HIGHER = 15
    LOWER = 16

    # The rest are extensions, compiled only for programs that use one.
    NAME = 17
    """Remember where the top value is."""
    RECALL = 18
    """Push a copy of the value that instruction `number` named."""
    FORGET = 19
    """Remove `amount` values from under the top number."""
    CHOOSE = 20
    """Of the top three numbers, leave the second where the first is not 0, and elsewhere the third."""
    COUNT = 21
    """Count the members that compare with the top number as `amount` says: `LESS | EQUAL`, and so on."""

    ROLL_SOME = 22
    """Replace a number with a pool of so many dice."""
    EXPLODE = 23
    """Each face from `low` to `high` adds a member. `amount` is the longest run that the bounds cover."""
    PENETRATE = 24
    COMPOUND = 25
    REROLL = 26
    """Roll faces from `low` to `high` again: once if `amount` is 1, and otherwise until none is left."""
    CLAMP = 27
    NEGATE_MEMBERS = 28
    ZERO_GAPS = 29
    MATCHES = 30

    AGAIN = 31
    """Ends a round of rolling a total again, and goes back to instruction `number` if any trial goes on.

    The top numbers are the result so far, whether the trial is still rolling, the new total, and whether that
    meets a condition. The last two are removed. `low` is the style, and `amount` the most rounds.
    """


class Instruction(NamedTuple):
    op: int
    amount: int = 0
    number: int = 0
    """For dice with consecutive faces, this is the lowest face."""
    sides: int = 0
    faces_at: int = CONSECUTIVE
    """For other dice, this is where their faces start in the program's table."""
    runs: int = 0
    """If not 0, the table holds this many runs of faces in place of each face."""
    low: int = 1
    high: int = 0
    fold: int = Op.ADD


RECORD = np.dtype([(name, np.int64) for name in Instruction._fields])

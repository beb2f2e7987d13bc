"""Whether the explosions that the solver cut short could change a roll's mean or spread."""

import math
from dataclasses import replace

import numpy as np

from dicesim.core.measures.outcome import Distribution
from dicesim.core.truncation import Weighted, exact_moments
from dicesim.notation.parser.bounds import BEYOND_BOUNDS
from dicesim.notation.parser.intervals import Bounds
from dicesim.notation.parser.tree import Node
from dicesim.notation.solver.budget import WORK
from dicesim.notation.solver.cuts import ALLOWANCE
from dicesim.notation.solver.reach import left_out_of
from dicesim.notation.solver.solve import solve

# Both are far above `BEYOND_BOUNDS`, past which a roll's arithmetic could overflow.
_DEEPER_ALLOWANCES = (1e-25, 1e-33)
_DEEPER_WORK = 2 * WORK


def solve_with_moments(roll: Node, bounds: Bounds) -> Distribution | None:
    """Takes the worst that the bounds allow. Where that could matter, the explosions are followed further."""
    shown = solve(roll)
    if shown is None or not shown.truncated:
        return shown
    moments = exact_moments(shown.weighted, _at_worst(shown, bounds))
    shown_allowance = ALLOWANCE
    for allowance in _DEEPER_ALLOWANCES:
        if not math.isnan(moments.std_dev) or (deeper := solve(roll, allowance, _DEEPER_WORK)) is None:
            break
        if bounds.low >= 0 and bounds.high <= 1:  # A comparison that hardly ever holds gets its digits.
            shown, shown_allowance = deeper, allowance
        moments = exact_moments(shown.weighted, _at_worst(deeper, bounds), deeper.weighted)
    left_out = left_out_of(roll, shown.truncated, shown_allowance)
    return replace(shown, stated_moments=moments, left_out=(left_out,))


def _at_worst(solved: Distribution, bounds: Bounds) -> Weighted:
    """What was cut lies at either bound, and what passes even those is as large as any part of the roll."""
    values = [bounds.low, bounds.high, -bounds.magnitude, bounds.magnitude]
    chances = np.repeat([solved.truncated, bounds.dice * BEYOND_BOUNDS], 2)
    return Weighted(np.array(values, object), chances)

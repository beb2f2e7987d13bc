"""How sure a verdict must be, and how close two numbers must be to count as one."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z95 = NormalDist().inv_cdf(0.975)
FAMILY_WISE_ERROR = 0.05
SOLVER_ERROR = 1e-9
"""How far an exact answer may be out, as a share of its size, before trials count as contradicting it."""
ROUNDING = 1e-13
TIED_WITHIN = 1e-12


def clean_sum(first: ArrayLike, second: ArrayLike) -> NDArray:
    """Add, giving 0 where only rounding is left, which would otherwise show as a mean of -4.4e-16."""
    total = np.add(first, second)
    return np.where(np.abs(total) < ROUNDING * np.abs(second), 0.0, total)

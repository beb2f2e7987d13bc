"""Tests of the trials against exact answers."""

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.few_trials import EVENTS_TO_TRUST_A_SPREAD
from dicesim.core.statistics.tolerances import SOLVER_ERROR


def share_surprise(share: NDArray, chance: NDArray, trials: int, left_out: float) -> NDArray:
    """Chernoff's bound, which holds for rare events too: so far-out a share has a chance under exp(-this)."""
    slack = SOLVER_ERROR * chance + left_out
    chance = np.minimum(np.maximum(share, chance - slack), chance + slack)  # `clip` is slower.
    gap = share - chance
    with np.errstate(divide="ignore", invalid="ignore"):
        heads = np.where(share > 0, share * np.log1p(gap / chance), 0)
        tails = np.where(share < 1, (1 - share) * np.log1p(-gap / (1 - chance)), 0)
    return trials * np.where(gap == 0, 0, heads + tails)


@np.errstate(over="ignore", divide="ignore", invalid="ignore")
def contradicts_mean(
    mean: NDArray,
    std_dev: NDArray,
    exact: NDArray,
    exact_std_dev: NDArray,
    trials: int | NDArray,
    surprise: float,
    furthest: NDArray | float = 0.0,
) -> NDArray:
    """Test by Bernstein's bound, with the size of one trial's value judged from its mean and spread.

    `furthest` is how far from the exact mean a value is known to be able to lie.
    """
    is_spread_exact = np.isfinite(exact_std_dev)
    spread = np.where(is_spread_exact, exact_std_dev, std_dev)
    size = np.nan_to_num(spread**2 / np.abs(np.where(is_spread_exact, exact, mean)), posinf=0)
    can_judge = is_spread_exact | (trials * mean**2 > EVENTS_TO_TRUST_A_SPREAD * (spread**2 + mean**2))
    size = np.fmax(size + 3 * spread, furthest)
    margin = spread * np.sqrt(2 * surprise / trials) + size * surprise / trials
    return can_judge & (np.abs(mean - exact) > margin + 1e3 * SOLVER_ERROR * np.abs(exact) + SOLVER_ERROR)

"""Medians and other quantiles, with their intervals."""

import re
from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import InputError
from dicesim.core.statistics.tolerances import TIED_WITHIN
from dicesim.core.statistics.variables import DERIVED, estimate_names

if TYPE_CHECKING:
    import xarray as xr

_QUANTILE_Z = 4.0


def quantile_share(name: str) -> float | None:
    """Return the share that `median`, `q90` or `q2.5` stands for, or None for any other name."""
    found = re.fullmatch(r"q(\d+(\.\d+)?)", "q50" if name == "median" else name)
    if found and not 0 < float(found[1]) < 100:
        raise InputError(f"A quantile lies between q0 and q100, as q90 does, unlike {name}.")
    return float(found[1]) / 100 if found else None


def quantile_variables(
    name: str, seen: Sequence[Any], solved: Sequence[Any], left_out: NDArray, share: float
) -> dict[str, NDArray]:
    """The least outcome whose cumulative chance reaches `share`, with an interval from order statistics.

    Each of `seen` is a cell's outcomes and their counts, and each of `solved` its outcomes and their chances.
    An end of the interval is infinite where there are too few trials to bound it.
    """
    from scipy.stats import binom

    trials = np.array([counts.sum() for _, counts in seen], float)
    sizes, places = np.unique(trials, return_inverse=True)
    ranks = [np.maximum(np.ceil((share - TIED_WITHIN) * trials), 1)]
    # Whole outcomes make the 95% interval jump, so the error is taken from a much wider one.
    for tail in (0.025, NormalDist().cdf(-_QUANTILE_Z)):
        ranks += [binom.ppf(tail, sizes, share)[places], binom.isf(tail, sizes, share)[places] + 1]
    found, exact = np.full((len(seen), len(ranks)), np.nan), np.full(len(seen), np.nan)
    for row, ((outcomes, counts), own) in enumerate(zip(seen, np.transpose(ranks), strict=True)):
        if trials[row]:
            found[row] = np.array([-np.inf, *outcomes, np.inf])[np.searchsorted([0, *np.cumsum(counts)], own)]
    for row, (outcomes, chances) in enumerate(solved):
        ends = np.searchsorted(np.cumsum(chances), [share - TIED_WITHIN - left_out[row], share - TIED_WITHIN])
        if ends[0] == ends[1] < len(outcomes):
            exact[row] = outcomes[ends[0]]
    value, low, high, far_low, far_high = found.T
    error = np.maximum(far_high - value, value - far_low) / _QUANTILE_Z
    return dict(zip([*estimate_names(name), f"{name}_se"], (value, low, high, exact, error), strict=True))


def quantiles(counts: "xr.DataArray", share: float, solved: "xr.Dataset | None" = None) -> "xr.Dataset":
    """Find quantiles from counts and, if `solved`, exact chances. They stand as `expected_value`."""
    counts, trials = counts.transpose(..., "outcome"), counts.sum("outcome")
    outcomes, like = counts["outcome"].values, trials.astype(float)
    rows = counts.values.reshape(like.size, -1)
    chances, left_out = np.zeros(rows.shape), np.full(like.size, np.nan)
    if solved:
        chances = np.nan_to_num(
            solved["probability_exact"].transpose(*counts.dims).values.reshape(rows.shape)
        )
        # Chances that are withheld are as unknown as those that were left out.
        left_out = np.maximum(
            solved["truncated"].transpose(*like.dims).values.ravel(), 1 - chances.sum(axis=1)
        )
    seen, known = ([(outcomes, row) for row in part] for part in (rows, chances))
    found = quantile_variables("expected_value", seen, known, left_out, share)
    found["std_dev_exact"] = np.full(like.size, np.nan)
    variables = {name: (like.dims, part.reshape(like.shape)) for name, part in found.items()}
    return like.coords.to_dataset().assign(variables).assign(trials=trials.assign_attrs({DERIVED: "yes"}))

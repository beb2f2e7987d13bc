"""Medians and other quantiles, with their intervals."""

import re
from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import InputError
from dicesim.core.statistics.intervals import student_multiplier
from dicesim.core.statistics.learners import LearnerSpread
from dicesim.core.statistics.tolerances import TIED_WITHIN
from dicesim.core.statistics.variables import (
    DERIVED,
    LEARNER_COUNTS,
    VALID_LEARNERS,
    estimate_names,
    learner_dimension,
)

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


def quantile_interval(seen: Sequence[Any], share: float, tail: float) -> tuple[NDArray, NDArray]:
    """Return the order statistics that a quantile passes, on each side, with at most the chance `tail`.

    Each of `seen` is a cell's outcomes and their counts.
    """
    from scipy.stats import binom

    sizes, places = np.unique([counts.sum() for _, counts in seen], return_inverse=True)
    ranks = np.transpose([binom.ppf(tail, sizes, share), binom.isf(tail, sizes, share) + 1])[places]
    ends = np.empty((len(seen), 2))
    for row, ((outcomes, counts), own) in enumerate(zip(seen, ranks, strict=True)):
        ends[row] = np.array([-np.inf, *outcomes, np.inf])[np.searchsorted([0, *np.cumsum(counts)], own)]
    return ends[:, 0], ends[:, 1]


def learned_quantile(
    name: str, found: dict[str, NDArray], seen: Sequence[tuple[NDArray, NDArray]], share: float
) -> dict[str, NDArray]:
    """Widen what `quantile_variables` found, for the luck of learning.

    Each of `seen` is a cell's outcomes and their counts, with a column for each learner. The learners' own
    quantiles may agree just because outcomes are whole. So the interval also holds every outcome that their
    cumulative chances cannot rule out (Woodruff's method).
    """
    found = {variable: values.copy() for variable, values in found.items()}
    for row, (outcomes, counts) in enumerate(seen):
        is_seen, trials = counts.any(axis=1), counts.sum(axis=0)
        if not is_seen.any():
            continue
        outcomes, reached = outcomes[is_seen].astype(float), np.cumsum(counts[is_seen], axis=0)
        own = outcomes[(reached >= np.maximum(np.ceil((share - TIED_WITHIN) * trials), 1)).argmax(axis=0)]
        cell = {variable: values[row] for variable, values in found.items()}
        cell |= (spread := LearnerSpread.of(cell[name], own, trials)).widened(cell, name)
        if spread.learners > 1:
            chances, usual = reached.sum(axis=1) / trials.sum(), student_multiplier(spread.learners)
            with np.errstate(divide="ignore", invalid="ignore"):
                errors = LearnerSpread.of(chances, reached / trials, trials).error
                distances = np.nan_to_num(np.abs(chances - share) / errors, nan=np.inf, posinf=np.inf)
            # To lie above the estimate, a quantile must get past the outcome before it.
            distances = np.where(outcomes > cell[name], np.roll(distances, 1), distances)
            possible = outcomes[distances <= usual]
            cell[f"{name}_low"] = possible.min(initial=cell[f"{name}_low"])
            cell[f"{name}_high"] = possible.max(initial=cell[f"{name}_high"])
            # This error gives a wide enough margin at every stricter level too.
            needed = np.abs(outcomes - cell[name]) / np.maximum(distances, usual)
            cell[f"{name}_se"] = needed.max(initial=cell[f"{name}_se"])
        for variable, value in cell.items():
            found[variable][row] = value
    return found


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
    if solved and (dim := learner_dimension(solved, LEARNER_COUNTS, "counts")):
        by_learner = solved[LEARNER_COUNTS].transpose(*counts.dims, dim).values
        by_learner = by_learner.reshape(*rows.shape, solved.sizes[dim])
        found = learned_quantile("expected_value", found, [(outcomes, row) for row in by_learner], share)
        found[VALID_LEARNERS] = by_learner.any(axis=1).sum(axis=1)
    found["std_dev_exact"] = np.full(like.size, np.nan)
    variables = {name: (like.dims, part.reshape(like.shape)) for name, part in found.items()}
    return like.coords.to_dataset().assign(variables).assign(trials=trials.assign_attrs({DERIVED: "yes"}))

"""Fits cells' estimates by least squares, as a sum of one term for each factor.

A factor gives each cell a level, numbered from 0. Every fitted mean is a weighted sum of the cells, so its
error follows from theirs. Where the cells are only some of a grid, the choice of cells adds to that error.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.cell_errors import CellErrors
from dicesim.core.statistics.intervals import student_multiplier
from dicesim.core.statistics.tolerances import SOLVER_ERROR, TIED_WITHIN

_NEGLIGIBLE = 1e-9
_NUMBERS_AT_ONCE = 1 << 22


class Contrasts(NamedTuple):
    """Sums of some levels' fitted means. Each column of `levels` is one sum, and each row has a sign."""

    levels: NDArray
    signs: tuple[int, ...]

    def of(self, means: NDArray) -> NDArray:
        return np.array(self.signs) @ means[self.levels]

    def variance(self, covariance: NDArray) -> NDArray:
        terms = list(zip(self.signs, self.levels, strict=True))
        total = sum(s * t * covariance[rows, columns] for s, rows in terms for t, columns in terms)
        # What is left when equal terms cancel is only rounding.
        return np.where(total > TIED_WITHIN * np.diag(covariance)[self.levels].sum(axis=0), total, 0)


class Differences(NamedTuple):
    """The values of some contrasts. One that the cells cannot give is NaN, with infinite margins."""

    value: NDArray
    nearer: NDArray
    further: NDArray
    """The truth may lie so much nearer to 0, or so much further from it."""


class AdditiveFit:
    def __init__(self, cells: CellErrors, factors: Sequence[NDArray], is_whole_grid: bool) -> None:
        from scipy import sparse

        self._cells, self._factors, self._is_whole_grid = cells, factors, is_whole_grid
        self._starts = np.cumsum([0, *(factor.max() + 1 for factor in factors)])
        self._columns = np.array(factors) + self._starts[:-1, None]
        rows = np.tile(np.arange(len(cells.value)), len(factors))
        self._design = sparse.csr_array((np.ones(len(rows)), (rows, self._columns.ravel())))
        self._gram = (self._design.T @ self._design).toarray()
        self._inverse = np.linalg.pinv(self._gram, _NEGLIGIBLE, hermitian=True)
        self._projection = self._inverse @ self._gram
        self._spare_cells = len(cells.value) - round(np.trace(self._projection))
        # Squares of the estimates themselves may overflow or vanish.
        self._unit = max(np.ptp(cells.value), cells.error.max()) or 1.0
        values = (cells.value - np.median(cells.value)) / self._unit
        self._terms = self._inverse @ (self._design.T @ values)
        self.residuals = values - self._design @ self._terms
        """What the fit leaves of each cell, in a unit of its own."""

    def terms(self, factor: int) -> NDArray:
        """Return the factor's fitted means, apart from a constant."""
        return self._terms[self._starts[factor] : self._starts[factor + 1]] * self._unit

    def differences(self, factor: int, contrasts: Contrasts, tail: float) -> Differences:
        """Return contrasts of a factor's fitted means, whose margins are passed with the chance `tail`."""
        cells, tail = self._cells, tail / self._cells.looks
        own = slice(self._starts[factor], self._starts[factor + 1])
        # A level's fitted mean is its own term, plus the average of every other factor's.
        recipe = np.tile(np.diag(self._gram) / len(cells.value), (own.stop - own.start, 1))
        recipe[:, own] = np.eye(len(recipe))
        weights = recipe @ self._inverse
        margin, has_own_trials = self._margin_of_trials(factor, weights, contrasts, tail)
        if not self._is_whole_grid:
            of_choice = self._margin_of_choice(weights, contrasts, tail)
            # The residuals of independent cells include their trials' errors.
            are_independent = not cells.is_paired and cells.key.max() + 1 == len(cells.key)
            margin = np.maximum(margin, of_choice) if are_independent else np.hypot(margin, of_choice)
        value, margin = contrasts.of(self.terms(factor)), margin * self._unit
        rounding = (SOLVER_ERROR if cells.is_exact.any() else TIED_WITHIN) * np.abs(cells.value).max()
        value[np.abs(value) <= rounding] = 0
        margin[margin <= rounding] = 0
        is_unknown = contrasts.variance(np.eye(len(recipe)) - self._projection[own, own]) > 1e3 * _NEGLIGIBLE
        value[is_unknown], margin[is_unknown] = np.nan, np.inf
        return Differences(value, margin, np.maximum(margin, np.where(has_own_trials, cells.unseen, 0)))

    def _margin_of_trials(
        self, factor: int, weights: NDArray, contrasts: Contrasts, tail: float
    ) -> tuple[NDArray, NDArray]:
        """Also marks the contrasts in which the cells' trials do not cancel."""
        cells, error = self._cells, self._cells.error / self._unit
        by_key = _by_key(cells, error).T @ self._design
        if_independent = contrasts.variance(weights @ (by_key.T @ by_key) @ weights.T)
        multiplier = student_multiplier(self._freedom(factor, error) + 1, tail)[contrasts.levels].max(axis=0)
        if not cells.is_paired:
            return multiplier * np.sqrt(if_independent), if_independent > 0
        margin = np.zeros(len(if_independent))
        for parts, count in ((cells.by_batch, cells.batches), (cells.by_learner, cells.learners)):
            if count > 1:
                loadings = weights @ (self._design.T @ parts) / self._unit
                variance = contrasts.variance(loadings @ loadings.T)
                if parts is cells.by_batch:
                    variance *= count / (count - 1)
                margin = np.maximum(margin, student_multiplier(count, tail) * np.sqrt(variance))
        # The errors of paired cells without batches are added outright, which is safe however they move.
        outright, unbatched = np.zeros(len(weights)), np.flatnonzero(~cells.has_batches & (error > 0))
        step = max(1, _NUMBERS_AT_ONCE // len(weights))
        for start in range(0, len(unbatched), step):
            some = unbatched[start : start + step]
            outright += error[some] @ np.abs(self._design[some] @ weights.T)
        margin += multiplier * outright[contrasts.levels].sum(axis=0)
        return np.where(if_independent > 0, margin, 0), if_independent > 0

    def _freedom(self, factor: int, error: NDArray) -> NDArray:
        """Return the degrees of freedom of each level's error (Satterthwaite)."""
        cells, levels = self._cells, self._factors[factor]
        size = levels.max() + 1
        if cells.is_paired:
            return np.full(size, cells.freedom[error > 0].min(initial=np.inf))
        _, first, copies = np.unique(cells.key * size + levels, return_index=True, return_counts=True)
        variances = (error[first] * copies) ** 2
        total, doubt = (
            np.bincount(levels[first], part, size)
            for part in (variances, variances**2 / cells.freedom[first])
        )
        return np.divide(total**2, doubt, out=np.full(size, np.inf), where=doubt > 0).clip(min=1)

    def _margin_of_choice(self, weights: NDArray, contrasts: Contrasts, tail: float) -> NDArray:
        """How much other cells of the grid could have changed the fit, going by what it leaves unexplained.

        It takes the larger of two errors. One goes by each cell's own residual, and allows for levels that
        vary more than others. One pools the residuals, and allows for levels that have few cells.
        """
        if self._spare_cells < 1:
            return np.full(contrasts.levels.shape[1], np.inf)
        pooled = self.residuals @ self.residuals / self._spare_cells
        leverage = sum(self._inverse[rows, self._columns].sum(axis=0) for rows in self._columns)
        room = 1 - leverage
        own = np.divide(self.residuals**2, room, out=np.full_like(room, pooled), where=room > _NEGLIGIBLE)
        middles = (self._design.T @ self._design.multiply(own[:, None]), pooled * self._gram)
        variance = np.maximum(*(contrasts.variance(weights @ middle @ weights.T) for middle in middles))
        return student_multiplier(self._spare_cells + 1, tail) * np.sqrt(variance)


def _by_key(cells: CellErrors, error: NDArray) -> Any:
    """Return a sparse matrix with a row for each cell, and its error in the column of its key."""
    from scipy import sparse

    return sparse.csr_array((error, (np.arange(len(error)), cells.key)))

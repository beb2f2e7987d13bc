"""Checks the trials against the exact answers."""

from typing import NamedTuple

import numpy as np

from dicesim.analysis.completion import CHECKPOINTS
from dicesim.analysis.results import Results
from dicesim.core.measures.disagreement import allowed_surprise, comparisons, fault_in
from dicesim.core.statistics import SOLVER_ERROR, estimate_names

_MOST_FAULTS = 5


class Agreement(NamedTuple):
    measure: str
    cells: int
    means: int
    covered: int
    """How many of the means' 95% intervals hold the exact value."""
    largest_gap: float
    """The largest gap between a mean and its exact value, in standard errors."""
    faults: list[str]


def agreement_of(results: Results) -> list[Agreement]:
    """Check each measure with exact answers. A sound model shows a fault in under one run in a million."""
    sweep = results.sweep
    cells = {key: cell for cell, key in enumerate(sweep.keys) if results.records[cell].trials}.values()
    measures = {measure.name: measure for measure in sweep.layouts[0]}
    tests = sum(comparisons(measures.values(), results.records[cell]) for cell in cells)
    # Each test counts once for every number of trials at which a cell could stop.
    allowed = allowed_surprise(max(1, tests) * (len(CHECKPOINTS) if sweep.precision else 1))
    found = []
    for name, measure in measures.items():
        if checked := [cell for cell in cells if name in results.records[cell].answers]:
            faults = [
                f"{name} disagrees with its exact answer in {sweep.cell_text(cell)}: {fault}."
                for cell in checked
                if (fault := fault_in(measure, results.records[cell], allowed))
            ]
            if len(faults) > _MOST_FAULTS:
                faults[_MOST_FAULTS:] = [f"{name} disagrees in {len(faults) - _MOST_FAULTS:,} more cells."]
            found.append(Agreement(name, len(checked), *_compare_means(results, name, checked), faults))
    return found


@np.errstate(invalid="ignore")  # A payback may be infinite on both sides.
def _compare_means(results: Results, name: str, cells: list[int]) -> tuple[int, int, float]:
    names = [*estimate_names("expected_value"), "expected_value_se"]
    mean, low, high, exact, error = results.table(name).compute(cells, names).values()
    known = np.isfinite(mean + low + high + exact)
    slack = SOLVER_ERROR * np.abs(exact)
    covered = known & (low - slack <= exact) & (exact <= high + slack)
    varied = known & (error > 0)
    return (
        int(known.sum()),
        int(covered.sum()),
        float((np.abs(mean - exact)[varied] / error[varied]).max(initial=0)),
    )

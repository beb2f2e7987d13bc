"""How far to run a cell before looking at it again."""

import math

from dicesim.analysis.completion import CHECKPOINTS, half_width, has_enough_trials
from dicesim.core.measures.record import Record
from dicesim.core.statistics import Z95
from dicesim.sweep.resolved import ResolvedSweep


def next_stop(sweep: ResolvedSweep, cell: int, record: Record) -> int:
    """Returns the trial count to run up to. It is the cell's own count once no more are needed."""
    if has_enough_trials(sweep, cell, record):
        return record.trials
    if sweep.precision is None:
        return sweep.target(cell)
    fewest = sweep.layouts[0][0].fewest_trials(sweep.precision)
    return _checkpoint_from(max(record.trials + 1, fewest), sweep)


def likely_total(sweep: ResolvedSweep, cell: int, record: Record) -> int:
    """Returns where the cell will probably stop, for estimates of the time left."""
    stop, precision = next_stop(sweep, cell, record), sweep.precision
    if precision is None or stop == record.trials:
        return stop
    # Before any trial, assume an even chance, whose interval is the widest.
    spread = half_width(sweep, cell, record) * math.sqrt(record.trials) if record.trials > 1 else Z95 / 2
    return max(stop, _checkpoint_from(min(spread / precision, 1e9) ** 2, sweep))


def _checkpoint_from(trials: float, sweep: ResolvedSweep) -> int:
    return min(next((count for count in CHECKPOINTS if count >= trials), sweep.trials), sweep.trials)

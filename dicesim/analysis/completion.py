"""Whether a stored cell is finished: at its target of trials or, earlier, once it is precise enough."""

import math

from dicesim.core import limits
from dicesim.core.kept import KeptMark
from dicesim.core.measures.record import Record, Stage
from dicesim.sweep.resolved import ResolvedSweep

# Precision is tested only at these counts, so where a cell stops does not depend on shards or interruptions.
CHECKPOINTS = tuple(step * 10**power for power in range(2, 15) for step in (10, 15, 20, 30, 50, 70))


def has_enough_trials(sweep: ResolvedSweep, cell: int, record: Record) -> bool:
    if record.trials >= sweep.target(cell):
        return True
    if sweep.precision is None or not (record.trials in CHECKPOINTS or record.trials in sweep.stored_counts):
        return False
    return half_width(sweep, cell, record) <= sweep.precision


def next_look(sweep: ResolvedSweep) -> int | None:
    """Returns the trials at which its races next look, if any is still to be decided within the cap."""
    look = next((count for count in CHECKPOINTS if count > sweep.rulings.looked), sweep.trials + 1)
    return look if sweep.find and look <= sweep.trials and not all(sweep.rulings.stops or [0]) else None


def needs_solving(sweep: ResolvedSweep, record: Record) -> bool:
    if not sweep.exact:
        return False
    is_budget_larger = 0 < record.spent_budget < (sweep.most_states or limits.USUAL_STATES)
    is_doubted = record.stage == Stage.DOUBTED
    return record.solver_version < sweep.solver_version or is_budget_larger or is_doubted


def has_work(sweep: ResolvedSweep, cell: int, record: Record) -> bool:
    """Whether a run has anything to do for it."""
    return _lacks_results(sweep, cell, record) or lacks_kept_trials(sweep, record)


def lacks_kept_trials(sweep: ResolvedSweep, record: Record) -> bool:
    """Whether some of its trials must be played again to be kept. It is finished even so."""
    if record.kept is None and not sweep.keep.is_stated:
        return False
    mark = record.kept or KeptMark()
    return mark.trials < record.trials and not mark.is_full(sweep.keep)


def _lacks_results(sweep: ResolvedSweep, cell: int, record: Record) -> bool:
    if sweep.learning and not record.has_its_learners:
        return True
    awaits_check = record.is_unchecked and bool(sweep.exact)
    return not has_enough_trials(sweep, cell, record) or needs_solving(sweep, record) or awaits_check


def is_done(sweep: ResolvedSweep, cell: int, record: Record) -> bool:
    """A cell whose solver was stopped has its trials to show, though the next run tries the solver again."""
    if record.solver_stop:
        return has_enough_trials(sweep, cell, record)
    return not _lacks_results(sweep, cell, record)


def hit_the_cap(sweep: ResolvedSweep, cell: int, record: Record) -> bool:
    if sweep.precision is None or record.trials < sweep.trials:
        return False
    return not half_width(sweep, cell, record) <= sweep.precision


def half_width(sweep: ResolvedSweep, cell: int, record: Record) -> float:
    """Returns half of the first measure's interval, which is what `precision` applies to.

    It is infinite while a mean has shown no spread, unless the rules bound it or the solver answers for it.
    """
    measure = sweep.layouts[sweep.layout_of[cell]][0]
    total = record.totals[measure.name]
    trials, span = measure.valid(total, record.trials), sweep.span(cell, measure.name)
    # A cell waits for its solver, so that where it stops does not depend on which of the two is quicker.
    awaits_solver = needs_solving(sweep, record) and not record.solver_stop
    if awaits_solver or measure.name in record.answers or measure.has_mean_interval(total, trials, span):
        return measure.half_width(total, trials, span)
    return math.inf

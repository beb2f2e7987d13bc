"""`--dry-run`: the missing work, and how long it should take, from a brief try of some cells."""

from typing import TYPE_CHECKING, cast

from dicesim.core.errors import DicesimError
from dicesim.core.learning import Learner
from dicesim.core.rules import Rules
from dicesim.core.text import counted, duration
from dicesim.engine.backlog import Backlog
from dicesim.engine.cell import Cell, State
from dicesim.engine.cell_jobs import (
    CellJob,
    Fault,
    FindStrategy,
    JobResult,
    Played,
    PlayTrials,
    Practice,
    Practised,
    TooSlow,
)
from dicesim.engine.changes import announcement
from dicesim.engine.job import Job
from dicesim.engine.reporter import Reporter
from dicesim.engine.runner import Runner
from dicesim.engine.stored_trials import admit_stored_trials
from dicesim.engine.timings import PROBE_SECONDS

if TYPE_CHECKING:
    from dicesim.own_game.rules import FunctionRules

_MOST_SAMPLED, _MOST_SAMPLED_WITH_PRACTICE = 20, 4
_PRACTICE_SECONDS = 1.5


def preview(job: Job, reporter: Reporter) -> None:
    from dask.system import CPU_COUNT

    played_again = admit_stored_trials(job)
    for line in [*announcement(job), *played_again]:
        reporter.say(line)
    backlog = Backlog(job.sweep, job.rules, job.ledger, job.options.trial_timeout)
    ready = [cell for cell in backlog.cells if cell.state is not State.FINDING_STRATEGY]
    waiting = [cell for cell in backlog.cells if cell.state is State.FINDING_STRATEGY]
    cores = job.options.workers or CPU_COUNT
    seconds = _ready_seconds(backlog, ready) / cores
    if job.sweep.learning and waiting:
        seconds += _practising_seconds(backlog, waiting, cores)
    about = "about " if job.sweep.precision else ""
    print(f"cells: {job.sweep.size:,}, of which {len(backlog):,} distinct ones have work left")
    print(f"missing trials: {about}{backlog.missing_trials():,}")
    if job.sweep.learning:
        print(f"learners to train: {backlog.timings.practice_left(backlog.cells).learners:,}")
    aside = "start-up and exact answers" if job.sweep.holds_code and job.sweep.exact else "start-up"
    print(f"estimated time: {duration(seconds)} on {counted(cores, 'core')}, {aside} aside")
    if waiting and not job.sweep.learning:
        print(f"not in that time: {counted(len(waiting), 'cell')} whose best choices must be found first")


def _sample(cells: list[Cell], most: int) -> list[Cell]:
    """Stepping by the golden ratio spreads the sample without falling into step with an axis."""
    return cells if len(cells) <= most else [cells[int(i * 0.618034 % 1 * len(cells))] for i in range(most)]


def _ready_seconds(backlog: Backlog, cells: list[Cell]) -> float:
    """Returns one core's time for cells that need no strategy, or have theirs."""
    sample, seconds = _sample(cells, _MOST_SAMPLED), 0.0
    for cell in sample:
        trials = _all_trials(backlog, cell, backlog.strategies.rules_to_play(cell.key, cell.record))
        seconds += sum(_seconds(backlog.runner, job) for job in (trials, *cell.unsent))
    return seconds * len(cells) / max(1, len(sample))


def _practising_seconds(backlog: Backlog, cells: list[Cell], cores: int) -> float:
    """Returns the time on so many cores for the practice of these cells, and for their trials."""
    sample, whole_practice, trials = _sample(cells, _MOST_SAMPLED_WITH_PRACTICE), 0.0, 0.0
    for cell in sample:
        job = cast(FindStrategy, cell.unsent[0])
        seconds, learner = _brief_practice(backlog.runner, job)
        rules = cast("FunctionRules", job.rules).played_by([learner] * len(cell.record.learners))
        whole_practice += seconds / len(sample)
        trials += _seconds(backlog.runner, _all_trials(backlog, cell, rules)) * len(cells) / len(sample)
    left = [(1 - mark.progress) * whole_practice for cell in cells for mark in cell.record.learners]
    # One learner cannot be shared among cores.
    return max(sum(left) / cores, *left) + trials / cores


def _brief_practice(runner: Runner, job: FindStrategy) -> tuple[float, Learner]:
    """Returns the seconds that a whole practice should take, and a learner that has had a little."""
    first = cast(Practised, _tried(runner, job._replace(practice=Practice(0))).outcome)  # It loads kernels.
    content = b"" if first.mark.is_finished else first.content
    result = _tried(runner, job._replace(practice=Practice(0, content=content, seconds=_PRACTICE_SECONDS)))
    practised = cast(Practised, result.outcome)
    return result.seconds / practised.gained_progress, Learner.from_bytes(practised.content)


def _all_trials(backlog: Backlog, cell: Cell, rules: Rules) -> PlayTrials:
    start = cell.record.trials
    return PlayTrials(
        cell.key, rules, start, start + cell.trials_left, PROBE_SECONDS, backlog.trial_seconds(cell)
    )


def _seconds(runner: Runner, job: CellJob) -> float:
    if not isinstance(job, PlayTrials):
        return _tried(runner, job).seconds
    _tried(runner, job._replace(stop=min(job.start + 1, job.stop)))  # This loads the kernel.
    result = _tried(runner, job)
    played = cast(Played, result.outcome)
    left = job.stop - played.reached
    return result.seconds + (left / played.trials_a_second if left else 0)


def _tried(runner: Runner, job: CellJob) -> JobResult:
    result = runner.run(job)
    assert result  # It has its files.
    fault = result.outcome.fault if isinstance(result.outcome, Played) else result.outcome
    if isinstance(fault, TooSlow):
        raise DicesimError(f"A cell was too slow to time: {fault.text}")
    if isinstance(fault, Fault):
        raise DicesimError(f"A cell failed when it was tried: {fault.text}")
    return result

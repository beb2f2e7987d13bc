"""`--dry-run`: the missing work, and how long it should take, from a brief try of some cells."""

from statistics import fmean
from typing import cast

from dicesim.core.errors import DicesimError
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
from dicesim.engine.compiling import LONG_RUN_SECONDS, may_compile
from dicesim.engine.job import Job
from dicesim.engine.reporter import Reporter
from dicesim.engine.runner import Runner
from dicesim.engine.stored_trials import admit_stored_trials
from dicesim.engine.timings import PROBE_SECONDS, Pace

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
    if may_compile(job) and seconds * cores >= LONG_RUN_SECONDS:
        print("that time is for plain Python: it will be far less if the run can compile the game")
    if waiting and not job.sweep.learning:
        print(f"not in that time: {counted(len(waiting), 'cell')} whose best choices must be found first")


def _sample(cells: list[Cell], most: int) -> list[Cell]:
    """Stepping by the golden ratio spreads the sample without falling into step with an axis."""
    return cells if len(cells) <= most else [cells[int(i * 0.618034 % 1 * len(cells))] for i in range(most)]


def _ready_seconds(backlog: Backlog, cells: list[Cell]) -> float:
    """Returns one core's time for cells that need no strategy, or have theirs."""
    sample, seconds = _sample(cells, _MOST_SAMPLED), 0.0
    for cell in sample:
        start, rules = cell.record.trials, backlog.strategies.rules_to_play(cell.key, cell.record)
        stop = start + cell.trials_left
        trials = PlayTrials(cell.key, rules, start, stop, PROBE_SECONDS, backlog.trial_seconds(cell))
        jobs: list[CellJob] = [trials, *cell.unsent]
        seconds += sum(_seconds(backlog.runner, job) for job in jobs)
    return seconds * len(cells) / max(1, len(sample))


def _practising_seconds(backlog: Backlog, cells: list[Cell], cores: int) -> float:
    """Returns the time on so many cores for the practice of these cells, and for their trials."""
    tried = [_brief_practice(backlog.runner, cell) for cell in _sample(cells, _MOST_SAMPLED_WITH_PRACTICE)]
    whole = fmean(pace.whole_seconds for pace in tried)
    trials = fmean(pace.seconds_a_trial for pace in tried) * sum(cell.trials_left for cell in cells)
    left = [(1 - mark.progress) * whole for cell in cells for mark in cell.record.learners]
    # One learner cannot be shared among cores.
    return max(sum(left) / cores, *left) + trials / cores


def _brief_practice(runner: Runner, cell: Cell) -> Pace:
    job = cast(FindStrategy, cell.unsent[0])
    first = cast(Practised, _tried(runner, job._replace(practice=Practice(0))).outcome)  # It loads kernels.
    content = b"" if first.mark.is_finished else first.content
    result = _tried(runner, job._replace(practice=Practice(0, content=content, seconds=_PRACTICE_SECONDS)))
    return Pace.of(cast(Practised, result.outcome), result.seconds)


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

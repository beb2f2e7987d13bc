"""`--dry-run`: the missing work, and how long it should take, from a brief try of some cells."""

from typing import cast

from dicesim.core.errors import DicesimError
from dicesim.core.text import counted, duration
from dicesim.engine.backlog import Backlog
from dicesim.engine.cell_jobs import CellJob, Fault, JobResult, Played, PlayTrials, TooSlow
from dicesim.engine.changes import announcement
from dicesim.engine.job import Job
from dicesim.engine.reporter import Reporter
from dicesim.engine.runner import Runner
from dicesim.engine.stored_trials import admit_stored_trials

_MOST_SAMPLED = 20


def preview(job: Job, reporter: Reporter) -> None:
    from dask.system import CPU_COUNT

    played_again = admit_stored_trials(job)
    for line in [*announcement(job), *played_again]:
        reporter.say(line)
    backlog = Backlog(job.sweep, job.rules, job.ledger, job.options.trial_timeout)
    cells = backlog.whole_jobs()
    seconds, cores = _core_seconds(backlog.runner, cells) if cells else 0, job.options.workers or CPU_COUNT
    about = "about " if job.sweep.precision else ""
    print(f"cells: {job.sweep.size:,}, of which {len(backlog):,} distinct ones have work left")
    print(f"missing trials: {about}{backlog.missing_trials():,}")
    aside = "start-up and exact answers" if job.sweep.holds_code and job.sweep.exact else "start-up"
    print(f"estimated time: {duration(seconds / cores)} on {counted(cores, 'core')}, {aside} aside")
    if unsolved := len(backlog) - len(cells):
        print(f"not in that time: {counted(unsolved, 'cell')} whose best choices must be found first")


def _core_seconds(runner: Runner, cells: list[list[CellJob]]) -> float:
    count = min(len(cells), _MOST_SAMPLED)
    # Stepping by the golden ratio spreads the sample without falling into step with an axis.
    picks = (
        range(count) if count == len(cells) else [int(i * 0.618034 % 1 * len(cells)) for i in range(count)]
    )
    return sum(_seconds(runner, job) for pick in picks for job in cells[pick]) * len(cells) / count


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

"""The four steps of a run: plan, simulate, aggregate and report."""

import time
from collections.abc import Callable, Container
from contextlib import closing, suppress

from dicesim.analysis.question import closing_cautions
from dicesim.analysis.renewing import renew
from dicesim.analysis.results import Results
from dicesim.analysis.solver_notes import solver_notes
from dicesim.cluster.workers import Workers
from dicesim.core.commands import folder_command
from dicesim.core.dependencies import Lookup
from dicesim.core.errors import DicesimError
from dicesim.core.text import counted, duration
from dicesim.engine.backlog import Backlog
from dicesim.engine.changes import late_files
from dicesim.engine.compiling import Compiling
from dicesim.engine.early_table import EarlyTable
from dicesim.engine.failures import describe_failures, failures_to_keep
from dicesim.engine.fan_out import FanOut, Progress
from dicesim.engine.game_news import GameNews
from dicesim.engine.job import Job
from dicesim.engine.publishing import restore_folder, write_for_latest_sweep
from dicesim.engine.racing import after_a_look, until_a_look
from dicesim.engine.reporter import Reporter
from dicesim.engine.stored_trials import admit_stored_trials
from dicesim.store.datasets import dataset_folder
from dicesim.store.revisions import store_sweep

_REPORT_FILES = ("figures", "explore.html", "choices.html", "report.html")


def run_steps(job: Job, workers: Workers | None, reporter: Reporter) -> Results:
    """`workers` is None for a job that has no work. Failed cells raise an error, once the rest are stored."""
    backlog = reporter.run_step(plan, job)
    job = reporter.run_step(simulate, job, backlog, workers, reporter)
    results = reporter.run_step(aggregate, job, reporter)
    reporter.run_step(report, job, results, reporter)
    if results.unfinished:
        raise DicesimError(describe_failures(results))
    if results.disagreed and not job.sweep.holds_code:
        raise DicesimError(
            f"The trials contradict the exact answers of {counted(len(results.disagreed), 'cell')}. "
            f"That is a fault in dicesim's model {job.sweep.model}: please report it."
        )
    return results


def plan(job: Job, given_up: Container[str] = ()) -> Backlog:
    job.ledger.set_damaged_aside()
    admit_stored_trials(job)  # Another driver may have written since the run began.
    return Backlog(until_a_look(job.sweep), job.rules, job.ledger, job.options.trial_timeout, given_up)


def simulate(job: Job, backlog: Backlog, workers: Workers | None, reporter: Reporter) -> Job:
    """Fills the ledger, and then releases the workers, since the later steps need none.

    The job that it returns has new keys if a trial met a file that the game was not known to read.
    """
    began, earlier_trials, news = time.monotonic(), 0, GameNews(job, reporter)
    given_up: set[str] = set()
    if job.notice:
        reporter.say(job.notice)
    try:
        with reporter.progress() as show:
            if workers is None:
                reporter.say("Every cell is done already: nothing to simulate.")
                return job
            with closing(workers), closing(Compiling(job, reporter.say)) as compiling:
                while True:
                    if lookups := _fan_out(job, backlog, workers, show, news, compiling, reporter):
                        job = _go_on_with(job, lookups, reporter)
                        compiling.go_on_with(job)
                    elif judged := after_a_look(job, reporter):
                        job = judged
                    else:
                        break
                    earlier_trials += backlog.trials_run
                    given_up |= backlog.failed_keys
                    backlog = plan(job, given_up)
    except BaseException:
        with suppress(DicesimError):
            _save_what_is_quick(job, news, reporter)
        raise
    news.save_log()
    trials = counted(earlier_trials + backlog.trials_run, "trial")
    reporter.say(f"Simulated {trials} in {duration(time.monotonic() - began)}.")
    return job


def _fan_out(
    job: Job,
    backlog: Backlog,
    workers: Workers,
    show: Callable[[Progress], None],
    news: GameNews,
    compiling: Compiling,
    reporter: Reporter,
) -> set[Lookup]:
    early_table = EarlyTable(job, reporter)

    def show_with_news(progress: Progress) -> None:
        early_table.show_if_due(progress)
        news.name_slow_trials(backlog.slow_trials)
        show(progress)

    return FanOut(backlog, job.ledger, workers, show_with_news, news.log, compiling).run()


def _go_on_with(job: Job, lookups: set[Lookup], reporter: Reporter) -> Job:
    wider = job.with_lookups(lookups)
    wider.ledger.save()
    store_sweep(wider.storage, wider.sweep)
    for line in late_files(job, wider):
        reporter.say(line)
    return wider


def _save_what_is_quick(job: Job, news: GameNews, reporter: Reporter) -> None:
    """After an early end, partial datasets are welcome, but not at the cost of a prompt exit."""
    restore_folder(job, reporter)
    news.save_log()
    if (results := job.results()).is_small():
        write_for_latest_sweep(results, Results.publish)


def aggregate(job: Job, reporter: Reporter) -> Results:
    restore_folder(job, reporter)
    job.ledger.compact()
    results = job.results()
    if write_for_latest_sweep(results, _renew_datasets) is not results:
        reporter.say(
            f"Another run has since stored its sweep in {job.storage.location}, which now shows that one. "
            "This run's trials are kept: run it again to show them."
        )
    # The run began with the sweep's cautions, and will end with its failures.
    told_elsewhere = [*job.sweep.cautions, results.failure_caution()]
    for caution in closing_cautions(results):
        if caution not in told_elsewhere:
            reporter.say(caution)
    for note in [*solver_notes(results), *failures_to_keep(results)]:
        reporter.say(note)
    return results


def _renew_datasets(results: Results) -> None:
    renew(results, "datasets", list(map(dataset_folder, results.sweep.measure_names)), Results.publish)


def report(job: Job, results: Results, reporter: Reporter) -> None:
    def write(shown: Results) -> None:
        from dicesim.report.build import write_report  # Matplotlib is slow to import.

        write_report(shown, reporter.say)

    if not job.options.no_report:
        write_for_latest_sweep(results, lambda shown: renew(shown, "report", _REPORT_FILES, write))
    elif "report.html" in job.storage.names():
        command = folder_command("report", job.storage.location)
        reporter.say(f"report.html is from an earlier run. To renew it: {command}")
    reporter.record_findings(results)

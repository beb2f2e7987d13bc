"""What a run does between a race's rounds of trials: it rules on them, and stores the rulings."""

from dataclasses import replace

from dicesim.analysis.completion import next_look
from dicesim.analysis.results import Results
from dicesim.engine.job import Job
from dicesim.engine.reporter import Reporter
from dicesim.store.rulings import store_rulings
from dicesim.sweep.resolved import ResolvedSweep, Rulings


def until_a_look(sweep: ResolvedSweep) -> ResolvedSweep:
    """Returns the sweep with its cap lowered to the next look, if one is due."""
    return replace(sweep, trials=next_look(sweep) or sweep.trials)


def after_a_look(job: Job, reporter: Reporter) -> Job | None:
    """Returns the job with its next rulings, on all races together, or None if there are no more to make."""
    if not job.sweep.find or not (rulings := _next_rulings(job, reporter)):
        return None
    sweep = replace(job.sweep, rulings=rulings)
    store_rulings(job.storage, sweep)
    return replace(job, sweep=sweep)


def _next_rulings(job: Job, reporter: Reporter) -> Rulings | None:
    from dicesim.analysis.races import cells_named, judged_afresh, look

    sweep, results, trials = job.sweep, job.results(), next_look(job.sweep)
    assert sweep.find
    stops, reasons = sweep.rulings.stops or [0] * sweep.size, sweep.rulings.reasons
    if sweep.has_outdated_rulings:
        reporter.say(
            "An earlier dicesim's rulings did not allow for rare results. The race is judged afresh."
        )
        return Rulings(restarts=sweep.rulings.restarts + 1)
    left_behind = {cell for cell, reason in enumerate(reasons) if reason == "failed"}
    if left_behind and (cured := sorted(left_behind - set(results.unfinished))):
        reporter.say(f"The race takes back {cells_named(sweep, cured)}, and is judged afresh.")
        return judged_afresh(results, sweep.find, dict.fromkeys(cured, 0))
    if not trials:
        return None
    so_far = Results(job.storage, until_a_look(sweep), job.ledger)
    if failed := [cell for cell in so_far.failed if not stops[cell]]:
        reporter.say(f"The race goes on without {cells_named(sweep, failed)}, which failed.")
        return judged_afresh(results, sweep.find, dict.fromkeys(failed, trials))
    if so_far.unfinished != so_far.failed:
        return None
    rulings = look(results, sweep.find, trials)
    before, left = (_options_left(sweep, each) for each in (sweep.rulings, rulings))
    if left < before:
        reporter.say(f"After {trials:,} trials, {left:,} of {sweep.size:,} options are left.")
    return rulings


def _options_left(sweep: ResolvedSweep, rulings: Rulings) -> int:
    return sweep.size - sum(reason in ("out", "failed") for reason in rulings.reasons)

"""How far a run has got."""

from typing import Any

from dicesim.analysis.results import Results
from dicesim.engine.stopping import likely_total


def status_of(results: Results) -> dict[str, Any]:
    """Returns plain JSON values. A cell is done, missing (perhaps begun) or failed."""
    sweep, records, failed = results.sweep, results.records, results.failed
    by_key = dict(zip(sweep.keys, records, strict=True))
    unfinished = {sweep.keys[cell]: cell for cell in results.unfinished}
    learners = len(by_key) * sweep.learning.learners if sweep.learning else 0
    learners_done = sum(mark.is_finished for record in by_key.values() for mark in record.learners)
    return {
        "name": sweep.name,
        "model": sweep.model,
        "complete": not results.unfinished,
        "cells": sweep.size,
        "done": sweep.size - len(results.unfinished),
        "missing": len(results.unfinished) - len(failed),
        "failed": len(failed),
        "target_trials": sweep.trials,
        "trials_done": sum(record.trials for record in by_key.values()),
        "trials_missing": sum(
            likely_total(sweep, c, records[c]) - records[c].trials for c in unfinished.values()
        ),
        "learners_done": learners_done,
        "learners_missing": learners - learners_done,
        "practice_games_done": sum(record.practice_games for record in by_key.values()),
        "failures": [{"cell": sweep.labels(cell), "error": records[cell].failure} for cell in failed],
        "slow": [
            {"cell": sweep.labels(cell), "trial": records[cell].slow_trial}
            for cell in results.unfinished
            if records[cell].slow_trial
        ],
        "not_exact": [
            {"cell": sweep.labels(cell), "reason": why} for cell, why in results.why_not_exact.items()
        ],
        "disagreed": [sweep.labels(cell) for cell in results.disagreed],
        "not_trusted": [sweep.labels(cell) for cell in results.distrusted],
        "under_equilibrium": [
            sweep.labels(cell) for cell, record in enumerate(records) if record.choices.is_equilibrium
        ],
        "capped": [sweep.labels(cell) for cell in results.capped],
        "damaged": results.damaged,
    }

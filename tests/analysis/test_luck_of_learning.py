"""Cells of a real game that differ only in an unused parameter are seldom called different."""

from dataclasses import replace
from pathlib import Path

import pytest
import xarray as xr
from scipy.stats import binomtest

import dicesim
from dicesim.analysis.results import Results
from dicesim.analysis.verification import checksum_faults, dataset_faults

GAME = """
import dicesim


@dicesim.model
def push(dice, pair: int = 0, side: int = 0) -> int:
    total = 0
    for _ in range(4):
        roll = dice.total("d6")
        if roll == 1:
            return 0
        total += roll
        if dice.decide(["stop", "go"], sees=total) == "stop":
            break
    return total
"""
PAIRS = 200


def learned(client, pairs, **more):
    Path("push.py").write_text(GAME)
    sweep = {"model": "push.py:push", "sweep": {"pair": list(range(pairs)), "side": [0, 1]}, "seed": 1}
    dicesim.run(sweep | more, "out", client=client, no_prefect=True, no_report=True)
    return Results.read("out")


def lone_winners(data):
    """Each pair is judged by itself, at 5%."""
    return sum(len(dicesim.best(data.isel(pair=at), "side")[0]["best"]) == 1 for at in range(PAIRS))


@pytest.mark.thorough
@pytest.mark.parametrize("paired", [False, True])
def test_equal_cells_are_called_different_5_times_in_100_at_most(client, paired):
    results = learned(client, PAIRS, learn=100, trials=1_000, paired=paired)
    called = lone_winners(xr.open_zarr("out/result.zarr").load())
    results.sweep = replace(results.sweep, learning=None)
    by_trials_alone = lone_winners(results.dataset())
    print(f"Of {PAIRS} pairs, {called} were called different, and {by_trials_alone} by the trials alone.")
    assert binomtest(called, PAIRS, 0.05, "greater").pvalue > 0.05
    assert binomtest(by_trials_alone, PAIRS, 0.05, "greater").pvalue < 1e-6


@pytest.mark.thorough
def test_verify_passes_a_learned_sweep_until_a_learner_is_lost(client):
    results = learned(client, 1, learn=50, trials=101)
    assert [*checksum_faults(results), *dataset_faults(results)] == []
    assert results.dataset()["learner_counts"].sum("outcome").values.tolist() == [[[26, 25, 25, 25]] * 2]
    min(Path("out/ledger/learners").iterdir()).unlink()
    [fault] = checksum_faults(results)
    assert "A learner of pair=0" in fault

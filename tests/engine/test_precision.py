from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from dicesim.engine.stopping import CHECKPOINTS
from tests.support import contents, dice, sweep_file


def widest(data, *names):
    sides = [abs(data[name] - data[f"{name}_{end}"]) for name in names for end in ("low", "high")]
    return np.max([side.values.reshape(data.trials.size, -1).max(axis=1) for side in sides], axis=0)


def test_each_cell_stops_at_the_first_checkpoint_that_is_precise_enough(run):
    rolls = ("d2", "d20 == 20", "7")
    data = run(dice(*rolls, trials=1e9, precision=2e-3))
    assert data.trials.values.tolist() == [300_000, 50_000, 2_000]
    assert (widest(data, "probability", "at_least") <= 2e-3).all()
    assert data.attrs["complete"] is True
    for roll, trials in zip(rolls, data.trials.values, strict=True):
        sooner = run(dice(roll, trials=CHECKPOINTS[CHECKPOINTS.index(trials) - 1]), f"sooner-{trials}")
        assert widest(sooner, "probability", "at_least") > 2e-3


def test_a_tally_stops_on_its_means(run):
    data = run({"model": "monopoly-walk", "trials": 1e6, "precision": 8e-4, "params": {"rolls": 100}})
    assert 1000 < data.trials.item() < 10_000
    assert 6e-4 < widest(data, "expected_value") <= 8e-4


def test_counts_do_not_depend_on_interruptions_or_workers(run):
    sweep = dice("d6", "d20 == 20", trials=1e9, precision=1e-3)
    for cap in (1, 4321, 50_000, 123_457):
        run(sweep, trials=cap)
    xr.testing.assert_identical(run(sweep), run(sweep, "whole", client=None, workers=1))


def test_cells_that_hit_the_cap_are_named(run, cli, capsys):
    run(dice("d2", "7", trials=10_000, precision=2e-3))
    assert (
        "1 cell hit the cap of 10,000 trials before reaching a precision of 0.002: roll=d2."
        in capsys.readouterr().err
    )
    status = cli("status", "out", "--format", "json").json()
    assert (status["complete"], status["capped"]) == (True, [{"roll": "d2"}])


@pytest.mark.parametrize(("sides", "precision"), [(200, 4e-3), (200, 1e-3), (2, 0.02)])
@pytest.mark.thorough
def test_intervals_after_a_stop_cover_close_to_95_percent(run, sides, precision):
    # Each offset is another cell with its own stream, and all have the same chance of success.
    sweep = {"model": "dice", "trials": 1e9, "precision": precision, "sweep": {"offset": "1..1000"}}
    data = run(sweep | {"params": {"roll": f"d{sides} + $offset == 1 + $offset"}}).sel(outcome=1)
    covered = (data.probability_low <= 1 / sides) & (1 / sides <= data.probability_high)
    assert 0.93 <= covered.mean() <= 0.975


def test_a_dry_run_shows_the_missing_work_and_stores_nothing(run, cli):
    file = sweep_file(dice("d6", "1d6", "d8", trials=3000))
    assert "missing trials: 6,000" in cli("run", file, "--out", "out", "--dry-run").out
    assert not Path("out").exists()
    run(dice("d6"))
    before = contents("out")
    done = cli("run", file, "--out", "out", "--dry-run")
    assert all(
        words in done.out for words in ("cells: 3, of which 2", "missing trials: 5,000", "estimated time")
    )
    assert contents("out") == before

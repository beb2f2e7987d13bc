"""One command runs, resumes and extends, and a cell's counts depend on nothing but its rules and trials."""

import signal
from pathlib import Path

import psutil
import pytest
import xarray as xr

import dicesim
from tests.support import (
    all_ended,
    assert_counts_are_the_kernels,
    contents,
    dice,
    finish,
    flip_a_bit,
    saved_trials,
    start,
    sweep_file,
    wait_for_saved_work,
    wait_until,
)

ROLLS = ("dis(adv(d20))", "4d6kh3", "d6-d6")
ENDLESS = dice("50d6kh3", trials=10**13)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["--workers", 1, "--no-prefect"], ["--workers", 2, "--no-prefect"], []])
@pytest.mark.thorough(keep_every=2)
def test_counts_are_the_same_with_any_workers_and_with_or_without_prefect(flags):
    sweep = dice(*ROLLS, trials=100_000_003)
    done = finish(start("run", sweep_file(sweep), "--no-report", *flags))
    assert done.status == 0, done.err
    assert "Traceback" not in done.err
    data = xr.open_zarr("results/sweep/total.zarr").load()
    assert (data.trials == 100_000_003).all()
    assert_counts_are_the_kernels(data, sweep)


def test_extending_gives_the_counts_of_one_long_run(run, capsys):
    assert (run(dice(*ROLLS)).counts.sum("outcome") == 1000).all()
    extended = run(dice(*ROLLS), trials=1_000_003)
    assert f"Simulated {3 * 999_003:,} trials" in capsys.readouterr().err
    xr.testing.assert_identical(extended, run(dice(*ROLLS), "fresh", trials=1_000_003))


def test_adding_and_reordering_values_simulates_only_the_new_ones(run, capsys):
    run(dice(*ROLLS[:2]))
    capsys.readouterr()
    grown = run(dice(*ROLLS[::-1]))
    assert "Simulated 1,000 trials" in capsys.readouterr().err
    xr.testing.assert_equal(grown.sel(roll=list(ROLLS)), run(dice(*ROLLS), "fresh"))


def test_a_finished_sweep_simulates_and_records_nothing(run, capsys):
    run(dice(*ROLLS))
    before = contents("out/ledger")
    run(dice(*ROLLS))
    assert "nothing to simulate" in capsys.readouterr().err
    assert contents("out/ledger") == before


def test_a_cell_with_more_trials_keeps_them_and_the_run_says_so(run, capsys):
    run(dice("d6", trials=5000))
    assert run(dice("d6", "d8")).trials.values.tolist() == [5000, 1000]
    assert "Keeping the trials of 1 cell with more than 1,000" in capsys.readouterr().err


def test_cells_on_another_axis_are_not_called_edited(run, capsys):
    sweep = {"model": "dice", "trials": 1000}
    run(sweep | {"params": {"roll": "d$sides"}, "sweep": {"sides": [6, 8]}})
    run(sweep | {"params": {"roll": "${count}d6"}, "sweep": {"count": [1, 2]}})
    said = capsys.readouterr().err
    assert "1 of 2 cells done already" in said
    assert "afresh" not in said


def test_an_edited_cell_starts_afresh_and_is_found_again_when_the_edit_is_undone(run, capsys):
    def sweep(roll):
        return {"model": "dice", "trials": 1000, "sweep": {"roll": {"mine": roll, "other": "d4"}}}

    original = run(sweep("d6"))
    assert run(sweep("d6+100")).expected_value_exact.sel(roll="mine") == 103.5
    assert "starting 1 cell afresh, such as roll=mine" in capsys.readouterr().err
    xr.testing.assert_identical(run(sweep("d6")), original)
    assert "nothing to simulate" in capsys.readouterr().err


def test_damaged_segments_are_reported_and_recomputed(run, capsys):
    original = run(dice(*ROLLS))
    for path in Path("out/ledger/segments").iterdir():
        flip_a_bit(path)
    with pytest.warns(UserWarning, match="damaged"):
        lost = dicesim.open("out")
    assert (lost.trials == 0).all()
    assert lost.expected_value.isnull().all()
    assert lost.attrs["complete"] is False
    xr.testing.assert_identical(run(dice(*ROLLS)), original)
    assert "2 damaged ledger segments" in capsys.readouterr().err


def test_damage_to_the_stored_sweep_is_an_error_whose_fix_loses_nothing(run, capsys):
    run(dice("d6"))
    (path,) = Path("out/ledger/sweeps").iterdir()
    flip_a_bit(path)
    with pytest.raises(dicesim.DicesimError, match="Delete that one file"):
        run(dice("d6"))
    path.unlink()
    run(dice("d6"))
    assert "nothing to simulate" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("ending", "flags"),
    [(signal.SIGKILL, []), (signal.SIGINT, []), (signal.SIGINT, ["--no-prefect"]), (signal.SIGTERM, [])],
)
@pytest.mark.thorough(keep_every=3)
def test_a_stopped_run_leaves_no_process_and_goes_on_to_the_same_counts(run, ending, flags):
    driver = start("run", sweep_file(ENDLESS), "--out", "out", "--workers", 2, *flags)
    wait_for_saved_work(driver, "out")
    wait_until(lambda: len(psutil.Process(driver.pid).children()) >= 2)
    children = psutil.Process(driver.pid).children(recursive=True)
    driver.send_signal(ending)
    stopped = finish(driver, timeout=60)
    wait_until(lambda: all_ended(children), seconds=30)
    if ending != signal.SIGKILL:
        assert stopped.status == 130
        assert "To go on: dicesim resume out --workers 2" in stopped.err
        assert "Traceback" not in stopped.err
        assert xr.open_zarr("out/total.zarr").attrs["complete"] is False
    target = saved_trials("out") + 100_001
    data = run(ENDLESS, trials=target)
    assert data.trials.item() == target
    assert_counts_are_the_kernels(data, ENDLESS)


@pytest.mark.slow
@pytest.mark.thorough
def test_killed_local_workers_are_replaced():
    driver = start("run", sweep_file(ENDLESS), "--out", "out", "--workers", 1, "--no-prefect")
    try:
        wait_for_saved_work(driver, "out")
        children = psutil.Process(driver.pid).children
        (worker,) = wait_until(children)
        # Until a worker takes over, the driver plays the trials itself.
        wait_until(lambda: any(thread.user_time > 2 for thread in worker.threads()[1:]))
        worker.kill()
        wait_until(lambda: set(children()) - {worker})
        for _ in range(2):
            wait_for_saved_work(driver, "out", more_than=saved_trials("out"))
    finally:
        driver.kill()
    assert_counts_are_the_kernels(dicesim.open("out"), ENDLESS)

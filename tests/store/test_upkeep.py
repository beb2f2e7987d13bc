"""History, merging and pruning, and a folder that others change during a run."""

import os
import shutil
from itertools import count
from pathlib import Path

import pytest
import xarray as xr

import dicesim
from dicesim.analysis.results import Results
from dicesim.core.errors import DicesimError, InputError
from dicesim.engine import steps
from dicesim.engine.job import job_of_sweep
from dicesim.engine.options import Options
from dicesim.store.folder import Folder
from dicesim.store.ledger import Ledger
from dicesim.store.pruning import plan_pruning
from dicesim.store.revisions import store_sweep
from dicesim.sweep.loading import load_sweep
from tests.support import assert_counts_are_the_kernels, contents, dice, finish, flip_a_bit, start


def stored_cells(folder="out"):
    return len(Ledger(Folder(folder)).records)


def before_aggregating(monkeypatch, action):
    real = steps.aggregate

    def aggregate(*arguments):
        monkeypatch.setattr(steps, "aggregate", real)
        action()
        return real(*arguments)

    monkeypatch.setattr(steps, "aggregate", aggregate)


def test_history_says_what_changed(run, cli):
    run(dice("d6"))
    run(dice("d6", "d8", trials=2000))
    run({"model": "dice", "trials": 2000, "params": {"roll": "d4"}})
    rows = cli("history", "out", "--format", "json").json()
    assert [(row["revision"], row["cells"], row["trials"], row["changed"]) for row in rows] == [
        (1, 1, 1000, "first sweep"),
        (2, 2, 2000, "trials 1,000 → 2,000; roll gains d8; 1 cell new"),
        (3, 1, 2000, "axis roll removed; roll none → d4; 1 cell new; 2 cells dropped"),
    ]


def test_merging_takes_the_longer_run_of_each_cell_and_changes_no_sweep(run, cli):
    run(dice("d6", "d8", trials=2000))
    run(dice("d6", "d4", trials=5000), "long")
    run(dice("d8", trials=500), "short")
    untouched = {folder: contents(folder) for folder in ("long", "short", "out/ledger/sweeps")}
    said = cli("merge", "out", "long", "short").out
    assert "long: 8,000 more trials, in 2 cells. The latest sweep here does not use 1" in said
    assert untouched == {folder: contents(folder) for folder in untouched}
    data = dicesim.open("out")
    assert data.trials.values.tolist() == [5000, 2000]
    assert_counts_are_the_kernels(data, dice("d6", "d8"))
    assert cli("verify", "out").status == 0
    assert not job_of_sweep(dice("d4", trials=5000), "out", Options()).has_work


def test_merging_another_model_is_refused_before_anything_is_added(run, cli):
    run(dice("d6"))
    run(dice("d6", trials=5000), "long")
    store_sweep(Folder("walk"), load_sweep({"model": "monopoly-walk", "trials": 1}).resolved)
    before = contents("out")
    assert cli("merge", "out", "long", "walk").status == 2
    assert contents("out") == before


@pytest.fixture
def edited(run):
    for sweep in (dice("d4"), dice("d6", "d8"), dice("d8", "d10"), dice("d8", "d10", trials=3000)):
        data = run(sweep)
    return data


def test_pruning_frees_only_with_yes_and_keeps_the_last_different_sweeps(edited, cli):
    before = contents("out")
    assert "held by 2 cells with 2,000 trials" in cli("prune", "out").out
    assert contents("out") == before
    assert cli("prune", "out", "--keep", 2, "--yes").status == 0
    assert stored_cells() == 3
    assert [row["pruned"] for row in cli("history", "out", "--format", "json").json()] == [True, *[False] * 3]
    assert cli("prune", "out", "--yes").status == 0
    assert stored_cells() == 2
    assert len(list(Path("out/ledger/keys").iterdir())) == 1
    assert dicesim.open("out").identical(edited)
    assert cli("prune", "out", "--keep", 0).status == 2


class Interrupted(Folder):
    """Calls `action` before one of its writes or deletions."""

    def __init__(self, location, at, action):
        super().__init__(location)
        self.steps, self.at, self.action = count(), at, action

    def write(self, name, content):
        self.step()
        super().write(name, content)

    def delete(self, name):
        self.step()
        super().delete(name)

    def step(self):
        if next(self.steps) == self.at:
            self.action()


def prunings_interrupted_by(action):
    """At each step in turn, in a fresh copy."""
    for at in count():
        shutil.rmtree("copy", ignore_errors=True)
        shutil.copytree("out", "copy")
        try:
            plan_pruning(Interrupted("copy", at, action), 1).carry_out()
        except DicesimError:
            yield
        else:
            assert at > 8
            return


def test_a_crash_at_any_point_of_pruning_loses_no_kept_cell(edited):
    def crash():
        raise DicesimError

    for _ in prunings_interrupted_by(crash):
        assert dicesim.open("copy").identical(edited)


def test_a_sweep_that_is_stored_at_any_point_of_pruning_keeps_its_cells(edited):
    for _ in prunings_interrupted_by(lambda: store_sweep(Folder("copy"), load_sweep(dice("d4")).resolved)):
        assert dicesim.open("copy").trials.item() == 1000


def test_a_run_whose_cells_are_pruned_under_it_writes_them_again(run, cli, monkeypatch):
    def supersede_and_prune():
        run(dice("d4"))
        assert "Freed" in cli("prune", "out", "--yes").out

    run(dice("d6", "d8"))
    before_aggregating(monkeypatch, supersede_and_prune)
    run(dice("d6", "d8"))
    assert not job_of_sweep(dice("d6", "d8"), "out", Options()).has_work


def test_after_two_sweeps_at_once_the_datasets_and_query_show_the_same(run, cli, monkeypatch):
    before_aggregating(monkeypatch, lambda: run(dice("d4")))
    assert run(dice("d6"))["roll"].item() == "d6"
    assert xr.open_zarr("out/total.zarr")["roll"].values.tolist() == ["d4"]
    assert cli("verify", "out").status == 0


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda folder: Path(folder).rename("moved")])
def test_a_folder_that_goes_in_mid_run_is_written_again(run, cli, monkeypatch, capsys, remove):
    run(dice("d6"))
    before_aggregating(monkeypatch, lambda: remove("out"))
    data = run(dice("d6", "d8"))
    assert "deleted or moved during the run" in capsys.readouterr().err
    assert dicesim.open("out").identical(data)
    assert data.attrs["complete"]


def test_reading_passes_over_earlier_sweeps_and_an_undone_edit_finds_them(edited, cli):
    results = Results.read("out")
    assert set(Ledger(results.storage, results.sweep.keys).records) == set(results.sweep.keys)
    assert not job_of_sweep(dice("d4", "d6", "d10"), "out", Options()).has_work
    for path in Path("out/ledger/keys").iterdir():
        flip_a_bit(path, 0.95)
    assert dicesim.open("out").identical(edited)
    flip_a_bit(min(Path("out/ledger/segments").iterdir()))
    assert "fails its checksum" in cli("verify", "out").out


def test_each_firing_adds_trials_after_a_run_by_hand_has_lowered_the_target(run):
    run(dice("d6", trials=30_000))
    run(dice("d6", trials=10))
    assert job_of_sweep(dice("d6"), "out", Options()).with_added_trials(500, "a").sweep.trials == 30_500


def test_a_loose_precision_adds_no_trials_to_a_finished_run(run):
    run(dice("d6", trials=12_345))
    for _ in range(2):
        data = run(dice("d6", trials=10**9, precision=0.1))
        assert (data.trials.item(), data.attrs["complete"]) == (12_345, True)
    assert run(dice("d6", trials=10**9, precision=0.005)).trials.item() == 50_000


@pytest.mark.slow
def test_too_many_numbers_are_refused_from_a_sample_of_the_cells(monkeypatch):
    from dicesim.sweep.grid import Grid

    monkeypatch.delattr(Grid, "cells")
    with pytest.raises(InputError, match="100,000 cells by"):
        load_sweep({"model": "dice", "trials": 1, "sweep": {"n": "1..100000"}, "params": {"roll": "d$n"}})


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_output_to_a_full_disk_is_a_plain_error(run):
    run(dice("d6"))
    with Path("/dev/full").open("w") as full:
        done = finish(start("query", "out", stdout=full))
    assert (done.status, done.err) == (1, "Error: Cannot write the output: No space left on device.\n")


@pytest.mark.slow
def test_pruning_removes_the_rulings_and_choices_that_no_kept_sweep_uses(run, cli):
    def rulings():
        return set(Folder("out").names("ledger/rulings"))

    race = {"exact": False, "find": {"among": "roll"}}
    run(dice("d4", "d20") | race)
    earlier = rulings()
    Folder("out").write("ledger/choices/left-over", b"")
    os.utime("out/ledger/choices/left-over", (0, 0))
    latest = run(dice("d6", "d100") | race)
    kept = rulings() - earlier
    Folder("out").write("ledger/choices/being-saved", b"")
    assert earlier
    assert kept
    assert cli("prune", "out", "--keep", 2, "--yes").status == 0
    assert rulings() == earlier | kept
    assert cli("prune", "out", "--yes").status == 0
    assert (rulings(), Folder("out").names("ledger/choices")) == (kept, ["being-saved"])
    assert dicesim.open("out").identical(latest)

"""A cell that fails leaves its own race, and no other, and comes back once it is cured."""

from contextlib import suppress
from pathlib import Path

import pytest
import xarray as xr

import dicesim
from dicesim.analysis.races import race_findings
from dicesim.analysis.results import Results
from dicesim.core.errors import DicesimError
from dicesim.engine import racing

GAME = """
import time
import dicesim

@dicesim.model
def shot(dice, skill=10, board=0) -> bool:
    if dice.d({rarity}) == 1 and board == 1 and skill in {faulty}:
        {fault}
    return dice.d(100) <= skill
"""
RAISES = "raise ValueError('a jam')"


def sweep(fault=RAISES, faulty=(60,), rarity=300, skills=(20, 50, 60), **more):
    Path("game.py").write_text(GAME.format(fault=fault, faulty=faulty, rarity=rarity))
    axes = {"skill": list(skills), "board": [0, 1]}
    find = {"among": "skill"}
    return {"model": "game.py:shot", "trials": 5000, "exact": False, "find": find, "sweep": axes, **more}


def failure_of(run, given, out="out", **options):
    with pytest.raises(DicesimError) as caught:
        run(given, out, **options)
    return str(caught.value)


def winners(out="out"):
    return [row["best"] for row in dicesim.best(dicesim.open(out), "skill")]


@pytest.mark.slow
def test_the_races_go_on_without_a_failed_cell_and_the_error_names_only_it(run, cli):
    error = failure_of(run, sweep())
    assert error.startswith("1 of 6 cells failed.\nskill=60, board=1: trial ")
    assert "board=0" not in error
    healthy, lacking, *_ = race_findings(Results.read("out"))
    assert healthy.endswith("belongs to skill = 60; one option was left.")
    assert lacking.endswith(
        "belongs to skill = 50; one option was left. "
        "It went on without skill = 60, which failed and may be better."
    )
    assert winners() == [[60], [50, 60]]
    status = cli("status", "out", "--format=json").json()
    assert (status["done"], status["failed"], status["missing"]) == (5, 1, 0)
    before = dicesim.open("out").load()
    assert failure_of(run, sweep()) == error
    xr.testing.assert_equal(dicesim.open("out"), before)


@pytest.mark.slow
@pytest.mark.thorough
def test_a_race_whose_options_all_fail_has_no_verdict(run):
    assert failure_of(run, sweep(faulty=(20, 50, 60))).startswith("3 of 6 cells failed.")
    healthy, lacking, *_ = race_findings(Results.read("out"))
    assert "belongs to skill = 60" in healthy
    assert lacking == "Race at board=1: there is no verdict; every option failed."


@pytest.mark.slow
@pytest.mark.thorough
def test_a_late_failure_gives_the_same_results_through_any_interruption_and_on_one_worker(run, monkeypatch):
    given = sweep(rarity=4000, skills=(20, 57, 58, 60), seed=3)
    error = failure_of(run, given, "whole")
    whole, store = dicesim.open("whole").load(), racing.store_rulings
    assert whole.trials.sel(skill=60, board=1) > 1000
    stored = []

    def dies_after_each_ruling(storage, sweep):
        store(storage, sweep)
        stored.append(sweep.rulings.restarts)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(DicesimError) as caught:
        patch.setattr(racing, "store_rulings", dies_after_each_ruling)
        for _ in range(20):
            with suppress(KeyboardInterrupt):
                run(given)
    assert set(stored) == {0, 1}
    assert str(caught.value).splitlines()[:2] == error.splitlines()[:2]
    xr.testing.assert_equal(dicesim.open("out"), whole)
    failure_of(run, given, "one", client=None, workers=1)
    xr.testing.assert_equal(dicesim.open("one"), whole)


@pytest.mark.slow
@pytest.mark.thorough
def test_a_cured_cell_comes_back_and_wins_and_the_other_race_is_untouched(run, capsys):
    given = sweep("time.sleep(1)", rarity=900)
    assert "1 of 6 cells failed" in failure_of(run, given, trial_timeout=0.3)
    healthy = dicesim.open("out").sel(board=0).load()
    data = run(given)
    assert "takes back skill=60, board=1" in capsys.readouterr().err
    assert winners() == [[60], [60]]
    assert data.attrs["complete"]
    for name in ("trials", "expected_value", "stopped_early"):
        xr.testing.assert_equal(data[name].sel(board=0), healthy[name])
    assert "went on without" not in " ".join(race_findings(Results.read("out")))
    run(given)
    assert "nothing to simulate" in capsys.readouterr().err

"""Exact answers that the second release stored for a user's game are kept, but not trusted.

That release, aac1f4f, made these archives. In two of them it gives 10.5 for five cards of six, which average
17.5, and so ranks them below four dice, which average 14.
"""

import shutil

import pytest
import xarray as xr

import dicesim
from dicesim.analysis.results import Results
from dicesim.report.findings import findings
from tests.compatibility import archives

NOT_TRUSTED = "are not trusted"


def unpack(name):
    archives.unpack(f"second-release/unchecked-{name}")


@pytest.fixture
def resume(cli, client):
    def resume():
        quickly = ["--no-prefect", "--no-report", "--scheduler", client.scheduler.address]
        done = cli("resume", "results", "--trust", *quickly)
        assert done.status == 0, done.err
        return done.err

    return resume


@pytest.mark.parametrize("name", ["hand", "race"])
def test_the_folder_opens_whole_but_verdicts_go_by_its_trials(cli, name):
    unpack(name)
    by_trials = [{"best": ["dealt"], "basis": "simulated"}]
    with pytest.warns(UserWarning, match=NOT_TRUSTED):
        data = dicesim.open("results")
    assert data.expected_value_exact.values.tolist() == pytest.approx([10.5, 14])
    for dataset in (data, xr.open_zarr("results/result.zarr", chunks=None)):
        with pytest.warns(UserWarning, match=NOT_TRUSTED):
            assert dicesim.best(dataset, "style") == by_trials
    done = cli("best", "results", "--among", "style", "--format", "json")
    assert (done.json(), NOT_TRUSTED in done.err) == (by_trials, True)
    assert cli("query", "results", "--format", "json").json()[0]["expected_value_exact"] == pytest.approx(
        10.5
    )
    [wide] = cli("query", "results", "--wide", "style", "--format", "json").json()
    assert wide["dealt"] == data.expected_value.sel(style="dealt").item()
    caution, *conclusions = findings(Results.read("results"))
    assert NOT_TRUSTED in caution
    assert not any("10.5" in each or "belongs to rolled" in each for each in conclusions)
    done = cli("verify", "results")
    assert (done.status, "passed over" in done.out) == (0, True)


@archives.under_their_python
@pytest.mark.parametrize("name", ["hand", "race"])
def test_the_next_run_solves_again_and_keeps_the_trials(cli, resume, name):
    unpack(name)
    said = resume()
    assert "Solving 2 cells again" in said
    assert "Simulated 0 trials" in said or name == "race"
    data = Results.read("results").dataset()
    assert data.expected_value_exact.fillna(17.5).sel(style="dealt") == pytest.approx(17.5)
    assert data.expected_value_exact.sel(style="rolled") == pytest.approx(14)
    done = cli("best", "results", "--among", "style", "--format", "json")
    assert (done.json()[0]["best"], NOT_TRUSTED in done.err) == (["dealt"], False)
    assert "Solving" not in resume()


@pytest.mark.slow
def test_a_deciding_cell_is_played_again_and_its_old_trials_win_no_merge(cli):
    unpack("deciding")
    shutil.copytree("results", "old")
    assert len(cli("policy", "results", "--format", "json").json()) == 4 + 6
    done = cli("replay", "results", "--where", "sides=6", "--trust")
    assert (done.status, "run the sweep again" in done.err) == (2, True)

    sweep = archives.upgraded_sweep()
    done = cli("run", sweep, "--out", "results", "--trials", 200, "--no-prefect", "--no-report")
    assert "are played again" in done.err
    assert "Simulated 400 trials" in done.err
    shutil.copytree("old/ledger/segments", "results/ledger/segments", dirs_exist_ok=True)
    assert cli("merge", "results", "old").status == cli("merge", "old", "results").status == 0
    for folder in ("results", "old"):
        results = Results.read(folder)
        assert ([record.trials for record in results.records], results.distrusted) == ([200, 200], [])
    assert cli("replay", "results", "--where", "sides=6", "--trust").status == 0

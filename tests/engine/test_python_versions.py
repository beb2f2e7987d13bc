"""The trials of a user's game under two minor versions of Python are never blended."""

import platform
from pathlib import Path

import pytest

from dicesim.analysis.results import Results
from dicesim.cluster import versions
from dicesim.core.errors import DicesimError
from dicesim.core.measures.record import Record
from dicesim.sweep.loading import load_sweep
from tests.compatibility.archives import unpack
from tests.support import contents, dice, sweep_file

GAME = {"model": "game.py:game", "exact": False, "trials": 100}


@pytest.fixture(autouse=True)
def game(in_a_folder_of_its_own):
    source = "import dicesim\n\n@dicesim.model\ndef game(dice, sides: int = 6) -> int:\n"
    Path("game.py").write_text(f"{source}    return dice.d(sides)\n")


@pytest.fixture
def under(cli, client, monkeypatch):
    """Runs a command as a driver that reports this version of Python."""

    def under(python, *command):
        monkeypatch.setattr(platform, "python_version", lambda: python)
        return cli(*command, "--no-prefect", "--no-report", "--scheduler", client.scheduler.address)

    return under


def trials(folder):
    return [record.trials for record in Results.read(folder).records]


@pytest.mark.slow
def test_only_the_minor_version_that_began_a_cell_extends_it(under):
    run = ("run", sweep_file(GAME), "--out", "out")
    assert under("3.12.1", *run).status == 0
    assert "nothing to simulate" in under("3.13.0", *run).err
    before = contents("out")
    for command in (run, ("resume", "out", "--trust")):
        done = under("3.13.0", *command, "--trials", 200)
        assert (done.status, done.err.count("played under Python 3.12, and this is Python 3.13")) == (2, 1)
    assert contents("out") == before
    assert "Simulated 100 trials" in under("3.12.9", *run, "--trials", 200).err


@pytest.mark.slow
def test_a_merge_leaves_out_the_cells_of_another_python(under, cli):
    wider = GAME | {"trials": 300, "sweep": {"sides": [6, 8]}}
    under("3.12.1", "run", sweep_file(GAME), "--out", "out")
    under("3.13.0", "run", sweep_file(wider), "--out", "other")
    under("3.12.2", "run", sweep_file(GAME), "--out", "same", "--trials", 200)
    assert "0 more trials, in 0 cells" in cli("merge", "out", "other").out
    assert "100 more trials, in 1 cell" in cli("merge", "out", "same").out
    assert trials("out") == [200]


@pytest.mark.slow
def test_an_earlier_release_s_cells_have_the_python_of_their_stored_sweep(under):
    unpack("second-release/paired-game")
    done = under("3.13.0", "resume", "results", "--trust", "--trials", 400)
    assert (done.status, "2 cells played under Python 3.11" in done.err) == (2, True)
    assert trials("results") == [300, 300]


def test_a_built_in_model_is_extended_under_any_python(under):
    run = ("run", sweep_file(dice("d6", trials=100)), "--out", "out")
    under("3.12.1", *run)
    assert "Simulated 100 trials" in under("3.13.0", *run, "--trials", 200).err


def test_two_drivers_records_never_mix_one_python_s_trials_with_another_s_answers():
    solved = Record(trials=100, solver_version=4, python="3.12")
    further = Record(trials=200, python="3.13")
    assert solved.merged(further) == further.merged(solved) == further


def test_a_worker_with_another_python_may_play_only_built_in_models(monkeypatch):
    of_game, of_dice = (versions.required_versions(load_sweep(each).resolved) for each in (GAME, dice("d6")))
    versions.require_here(of_game)
    monkeypatch.setattr(versions, "PYTHON", "3.9")
    versions.require_here(of_dice)
    with pytest.raises(DicesimError, match=r"has Python 3\.9, not 3\.1"):
        versions.require_here(of_game)

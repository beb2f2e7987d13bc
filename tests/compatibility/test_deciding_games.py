"""A deciding game of the release aac1f4f does not say what is seen. One changed line upgrades it.

That release made both archives. `treasure-bag` holds its shipped game and a sweep beside the results.
"""

import shutil
from pathlib import Path

import pytest
import xarray as xr

import dicesim
from dicesim.analysis.results import Results
from dicesim.sweep.loading import load_sweep
from tests.compatibility.archives import under_their_python, unpack, upgraded
from tests.own_game.scripts import game_of
from tests.support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:The exact answers .* are not trusted")

THE_STEP = "change its decorator to @dicesim.model(perfect_information=True)."
REDRAW = """
@dicesim.model
def redraw(dice, sides: int = 6) -> int:
    first = dice.d(sides)
    return first if dice.decide([True, False]) else dice.d(sides)
game = redraw
"""
REDRAW_SWEEP = {"trials": 500, "sweep": {"sides": [4, 6]}}


@pytest.fixture
def quickly(client):
    return ["--no-prefect", "--no-report", "--scheduler", client.scheduler.address]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def counts(folder, measure):
    return xr.open_zarr(f"{folder}/{measure}.zarr", chunks=None).counts.load()


def test_the_old_folder_opens_with_its_counts_and_choices(cli):
    unpack("second-release/treasure-bag")
    found, stored = dicesim.open("results"), counts("results", "gems")
    assert found.counts.values.tolist() == stored.values.tolist()
    assert found.expected_value.sel(strategy="best", skulls=3) == pytest.approx(5.4365)
    assert {row["choice"] for row in cli("policy", "results", "--format", "json").json()} == {"stop", "draw"}
    assert cli("verify", "results").status == 0


@pytest.mark.parametrize("command", ["run", "resume", "replay"])
def test_the_old_game_is_refused_with_its_line_and_the_step(cli, quickly, command):
    unpack("second-release/treasure-bag")
    arguments = {
        "run": ["treasure-bag.yaml", "--out", "results", *quickly],
        "resume": ["results", "--trust", *quickly],
        "replay": ["results", "--trust", "--where", "strategy=best", "--where", "skulls=3"],
    }
    before = contents("results")
    done = cli(command, *arguments[command])
    assert done.status == 2
    assert "treasure_bag.py, line 28" in done.err
    assert 'dice.decide(["stop", "draw"])' in done.err
    assert THE_STEP in done.err
    # Editing the file would not change what `resume` and `replay` play.
    assert ("dicesim run SWEEP --out results" in done.err) == (command != "run")
    assert contents("results") == before


@pytest.mark.slow
@under_their_python
def test_after_the_step_the_run_gives_the_counts_of_the_release(cli, quickly):
    unpack("second-release/treasure-bag")
    shutil.copytree("results", "old")
    game = Path("treasure_bag.py")
    game.write_text(upgraded(game.read_text()))
    done = cli("run", "treasure-bag.yaml", "--out", "results", *quickly)
    assert done.status == 0, done.err
    assert "Simulated 6,000 trials" in done.err  # Only the three cells that decide are played again.
    assert Results.read("results").sweep.keys == Results.read("old").sweep.keys
    for measure in ("gems", "bust"):
        assert counts("results", measure).values.tolist() == counts("old", measure).values.tolist()
    assert cli("resume", "results", "--trust", *quickly).status == 0
    assert cli("replay", "results", "--trust", "--where", "strategy=best", "--where", "skulls=3").status == 0


def test_the_shipped_game_keeps_its_keys():
    unpack("second-release/treasure-bag")
    assert load_sweep(ROOT / "configs/treasure-bag.yaml").resolved.keys == Results.read("results").sweep.keys


def test_a_notebook_s_game_keeps_its_keys():
    unpack("second-release/notebook-deciding")
    sweep = load_sweep({"model": game_of(upgraded(REDRAW)), **REDRAW_SWEEP})
    assert sweep.resolved.keys == Results.read("results").sweep.keys


@pytest.mark.thorough
def test_a_notebook_s_game_is_refused_and_then_gives_the_counts_of_the_release(run):
    unpack("second-release/notebook-deciding")
    keys, stored = Results.read("results").sweep.keys, counts("results", "result")
    with pytest.raises(dicesim.DicesimError, match=r"(?s)dice\.decide\(\[True, False.*perfect_information"):
        run({"model": game_of(REDRAW), **REDRAW_SWEEP}, "results")
    found = run({"model": game_of(upgraded(REDRAW)), **REDRAW_SWEEP}, "results")
    assert (Results.read("results").sweep.keys, Results.read("results").distrusted) == (keys, [])
    assert found.counts.values.tolist() == stored.values.tolist()


def test_the_step_keeps_the_key_of_a_notebook_s_function_that_is_marked_by_a_call():
    def keys(options):
        game = game_of(f"def game(dice) -> int:\n    return dice.d(6)\ndicesim.model({options})(game)\n")
        return load_sweep({"model": game, "trials": 1}).resolved.keys

    assert keys("") == keys("perfect_information=True")

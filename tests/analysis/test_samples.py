"""Every question about a sample, against the same cells of the whole grid and against arithmetic."""

import json
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr

import dicesim
from dicesim.core.errors import InputError
from tests.support import sweep_file

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SETTINGS = ["sides", "bonus", "extra"]
GRID = {
    "model": "dice",
    "trials": 300,
    "sweep": {"sides": [4, 6, 10], "bonus": "0..3", "extra": {"none": 0, "coin": "d2"}},
    "params": {"roll": "d$sides + $bonus + $extra"},
}
SAMPLE = GRID | {"sample": 9}
QUICKLY = {"no_prefect": True, "no_report": True}


def mean_of(cell):
    return (cell["sides"] + 1) / 2 + cell["bonus"] + (cell["extra"] == "coin") * 1.5


def text_of(cell):
    return ", ".join(f"{name}={cell[name]}" for name in SETTINGS)


@pytest.fixture(scope="module")
def folders(client, tmp_path_factory):
    home = tmp_path_factory.mktemp("samples")
    for name, sweep in (("grid", GRID), ("sample", SAMPLE)):
        dicesim.run(sweep, home / name, client=client, **QUICKLY)
    return home / "sample", home / "grid"


@pytest.fixture
def cells(folders):
    return dicesim.query(folders[0]).to_dict("records")


def test_the_dataset_has_one_dimension_and_the_counts_of_the_grid(folders, cli):
    sample, grid = (xr.open_zarr(folder / "total.zarr").load() for folder in folders)
    assert sample["trials"].dims == ("sample",) and sample["sample"].values.tolist() == list(range(9))
    xr.testing.assert_equal(sample["counts"], dicesim.open(folders[0])["counts"])
    same = grid["counts"].sel({name: sample[name] for name in SETTINGS}).sel(outcome=sample["outcome"])
    np.testing.assert_array_equal(sample["counts"], same)
    assert cli("verify", folders[0]).status == 0
    [stored] = (folders[0] / "ledger/sweeps").iterdir()
    assert json.loads(stored.read_text())["format"] == 4


def test_rows_have_their_settings_and_are_selected_by_them(folders, cells, cli):
    assert [cell["expected_value_exact"] for cell in cells] == pytest.approx(list(map(mean_of, cells)))
    wanted = [cell for cell in cells if cell["bonus"] >= 2 and cell["extra"] == "coin"]
    where = ["--where", "bonus=2..", "--where", "extra=coin"]
    assert wanted and cli("query", folders[0], *where, "--format", "json").json() == wanted
    [average] = cli("query", folders[0], *where, "--average-over", "sample", "--format", "json").json()
    assert average["expected_value_exact"] == pytest.approx(np.mean(list(map(mean_of, wanted))))
    base = next(cell for cell in cells if cell not in wanted)
    gaps = dicesim.query(folders[0], where=where[1::2], versus={"sample": base["sample"]})
    assert gaps["expected_value_exact"].tolist() == pytest.approx(
        [mean_of(c) - mean_of(base) for c in wanted]
    )
    wide = dicesim.query(folders[0], show="at_least", where="threshold=4..5", wide="threshold")
    assert list(wide) == ["sample", *SETTINGS, "4", "5"]
    assert list(dicesim.query(folders[0], wide="sample"))[2] == f"2 ({text_of(cells[2])})"


@pytest.mark.parametrize(
    "question",
    [
        "query --wide sides",
        "query --versus sides=6",
        "query --average-over Sides",
        "best --among bonus,sides",
    ],
)
def test_a_setting_cannot_stand_for_a_dimension(folders, cli, question):
    verb, *options = question.split()
    done = cli(verb, folders[0], *options)
    assert done.status == 2 and "differ in their other settings" in done.err


def test_settings_that_no_cell_has_are_refused(folders, cells, cli):
    taken = {(cell["sides"], cell["bonus"]) for cell in cells}
    sides, bonus = next((s, b) for s in (4, 6, 10) for b in range(4) if (s, b) not in taken)
    for verb in ("query", "replay", "policy"):
        done = cli(verb, folders[0], "--where", f"sides={sides}", "--where", f"bonus={bonus}")
        assert done.status == 2 and "No cell of the sample has" in done.err


def test_the_best_cell_is_named_by_its_settings(folders, cells, cli):
    nearest = min(abs(mean_of(cell) - 6.1) for cell in cells)
    winners = [cell for cell in cells if abs(mean_of(cell) - 6.1) == nearest]
    [row] = dicesim.best(xr.open_zarr(folders[0] / "total.zarr"), "sample", closest_to=6.1)
    assert row["best"] == [cell["sample"] for cell in winners]
    assert row["settings"] == [{name: cell[name] for name in SETTINGS} for cell in winners]
    told = cli("best", folders[0], "--among", "sample", "--closest-to", "6.1").out
    assert told.startswith(f"sample {winners[0]['sample']} ({text_of(winners[0])})")


def test_a_cell_is_replayed_by_its_number_or_its_settings(folders, cells, cli):
    where = [word for name in SETTINGS for word in ("--where", f"{name}={cells[5][name]}")]
    in_grid = cli("replay", folders[1], *where).out
    assert in_grid and cli("replay", folders[0], "--where", "sample=5").out == in_grid
    assert cli("replay", folders[0], *where).out == in_grid
    assert "--where sample=0" in cli("replay", folders[0]).err


def test_diff_pairs_cells_by_their_settings(folders, cells, cli, run):
    run(SAMPLE | {"seed": 1, "sample": 20, "params": {"roll": "d$sides + 2 * $bonus + $extra"}})
    edited = {text_of(cell): cell for cell in dicesim.query("out").to_dict("records")}
    for other, shared in ((folders[0], edited.keys() & set(map(text_of, cells))), (folders[1], set(edited))):
        for sides, sign in ((["out", other], 1), ([other, "out"], -1)):
            rows = cli("diff", *sides, "--format", "json").json()
            assert sorted(map(text_of, rows)) == sorted(shared)
            assert [row["difference_exact"] for row in rows] == pytest.approx(
                [sign * r["bonus"] for r in rows]
            )
    rows = cli("diff", folders[1], "out", "--where", "sides=6", "--format", "json").json()
    assert {row["sample"] for row in rows} == {
        cell["sample"] for cell in edited.values() if cell["sides"] == 6
    }
    assert "Only the newer sweep has 4 cells" in cli("diff", folders[1], "out").err


@pytest.mark.thorough
def test_a_sample_grows_merges_and_is_pruned(folders, cells, cli, run):
    shutil.copytree(folders[0], "out")
    larger = sweep_file(SAMPLE | {"sample": 12})
    assert "9 of 12 cells done already" in cli("run", larger, "--out", "out", "--dry-run").err
    run(larger)
    assert dicesim.query("out").to_dict("records")[:9] == cells
    assert "sample 9 → 12; 3 cells new" in cli("history", "out").out
    assert "in 12 cells" in "".join(cli("merge", "out", folders[1])[1:])
    assert cli("prune", "out", "--yes").status == cli("verify", "out").status == 0
    assert cli("status", "out", "--format", "json").json()["done"] == 12
    assert cli("export", "out", "out.xlsx", "--where", "sides=6").status == 0
    heading, *rows = openpyxl.load_workbook("out.xlsx")["total"].values
    assert heading[:4] == ("sample", *SETTINGS) and [row[1] for row in rows] == [6] * 4


@pytest.mark.thorough
@pytest.mark.parametrize("more", [{}, {"paired": True}])
def test_a_race_tunes_a_game(run, cli, more):
    Path("game.py").write_text(
        "import dicesim\n@dicesim.model\n"
        "def game(dice, edge: int = 0, sample: int = 0) -> bool:\n"
        "    return dice.d(100) <= 7 * edge + sample\n"
    )
    find = {"among": "sample_", "closest_to": 0.5}
    axes = {"edge": "1..12", "sample": "0..2"}
    sweep = {"model": "game.py:game", "trials": 50_000, "sweep": axes, "sample": 12, "exact": False}
    data = run(sweep | {"find": find} | more)
    [row] = dicesim.best(data, "sample_", closest_to=0.5)
    assert [cell["edge"] for cell in row["settings"]] == [7]
    assert data["stopped_early"].sum() == 11 and data["trials"].sum() < 100_000


@pytest.mark.thorough
def test_choices_are_listed_by_their_cells_settings(run):
    Path("game.py").write_text(
        "import dicesim\n@dicesim.model(perfect_information=True)\n"
        "def game(dice, sides: int = 6, sure: int = 0) -> int:\n"
        "    return sure if dice.decide(['keep', 'roll']) == 'keep' else dice.d(sides)\n"
    )
    run({"model": "game.py:game", "trials": 50, "sweep": {"sides": [4, 8], "sure": "1..6"}, "sample": 6})
    choices = dicesim.policy("out")
    assert (choices["choice"] == "keep").tolist() == (choices["sure"] > (choices["sides"] + 1) / 2).tolist()
    pd.testing.assert_frame_equal(dicesim.policy("out", where="sample=0"), choices[:1])


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("model", "axes", "params"),
    [
        ("mario-party", {"character": ["Mario", "Boo", "Wario"], "turns": "1..4", "target": "5..9"}, {}),
        (
            "monopoly-walk",
            {"board": ["uk", "us"], "sides": "4..8", "jail": "all"},
            {"rolls": 50, "burn_in": 5},
        ),
        (
            "monopoly-game",
            {"players": [2, 3], "salary": "100..300 by 50", "trading": "all"},
            {"max_rounds": 20},
        ),
    ],
)
def test_a_built_in_model_has_a_report_and_a_workbook(run, cli, model, axes, params):
    sweep = {"model": model, "trials": 40, "sweep": axes, "params": params, "sample": 9, "exact": False}
    data = run(sweep, no_report=False)
    assert data["trials"].dims == ("sample",) and list(Path("out/figures").iterdir())
    assert f"{next(iter(axes))}=" in Path("out/report.html").read_text(encoding="utf-8")
    assert cli("export", "out", "out.xlsx").status == cli("verify", "out").status == 0


def test_a_figure_places_each_cell_by_its_settings(folders, cells):
    data = dicesim.open(folders[0])
    [panel] = dicesim.plot(data, along="bonus").axes
    x, y = panel.lines[0].get_data()
    assert np.round(x).tolist() == [cell["bonus"] for cell in cells]
    assert y == pytest.approx(list(map(mean_of, cells)))
    top = max(cells, key=mean_of)
    assert dicesim.plot(data).axes[0].get_yticklabels()[0].get_text() == f"{top['sample']}: {text_of(top)}"
    with pytest.raises(InputError, match="no setting 'bonsu'"):
        dicesim.plot(data, along="bonsu", colour="extra")

import numpy as np
import pytest
import xarray as xr

import dicesim
from dicesim.analysis.query import ask
from dicesim.analysis.results import Results
from dicesim.core.measures.record import Record
from dicesim.store.folder import Folder
from dicesim.store.ledger import Ledger
from dicesim.sweep.loading import load_sweep
from tests.support import ROOT, dice

THREE = ["single", "advantage_of_disadvantage", "disadvantage_of_advantage"]


def seeded_results(sweep, seeds):
    """Real trials of one sweep under many seeds, with no cluster."""
    loaded = load_sweep(sweep)
    for seed in range(seeds):
        ledger = Ledger(Folder("unwritten"))
        for key, rules in loaded.rules.items():
            totals = rules.totals(loaded.model.cell_key(seed, rules), 0, sweep["trials"])
            ledger.update(key, Record(sweep["trials"], totals))
        yield Results(Folder("unwritten"), loaded.resolved, ledger)


def test_the_d20_crosses_over_between_13_and_14(run, cli):
    data = run(ROOT / "configs/riddler.yaml", trials=1e6)
    expected = [THREE] + [THREE[2:]] * 12 + [THREE[:1]] * 7
    arguments = ["best", "out", "--among", "strategy", "--show", "at_least", "--where", "sides=20"]
    arguments += [part for name in THREE for part in ("--where", f"strategy={name}")]
    for simulated, basis in (False, "exact"), (True, "simulated"):
        rows = cli(*arguments, "--format", "json", *["--simulated"] * simulated).json()
        assert rows == [
            {"sides": 20, "threshold": n + 1, "best": b, "basis": basis} for n, b in enumerate(expected)
        ]
        for source in data, xr.open_zarr("out/total.zarr"):
            chosen = source.sel(sides=[20], strategy=THREE)
            assert dicesim.best(chosen, among="strategy", show="at_least", simulated=simulated) == rows
    assert cli(*arguments).out.splitlines() == [
        "sides = 20, N = 1: all tie",
        "sides = 20, N = 2–13: disadvantage_of_advantage",
        "sides = 20, N = 14–20: single",
    ]


def test_boo_and_wario_tie_for_second(run, cli):
    data = run({"model": "mario-party", "trials": 10_000, "sweep": {"character": "all"}})
    rows = dicesim.best(data, among="character", places=3)
    assert [(row["standing"], row["best"]) for row in rows[:2]] == [(1, ["Bowser"]), (2, ["Boo", "Wario"])]
    assert (rows[2]["standing"], len(rows[2]["best"])) == (4, 6)
    assert dicesim.best(data, among="character", lowest=True)[0]["best"] == ["Hammer Bro", "Rosalina"]
    assert dicesim.best(data, among="character", show="std_dev", lowest=True)[0]["best"] == ["Daisy"]
    assert "Bowser (4.66667); then Boo and Wario, tied (4)" in cli("best", "out", "--among", "character").out
    simulated = cli("best", "out", "--among", "character", "--simulated").out
    assert "then too close to call: Boo or Wario" in simulated


def test_tiny_chances_and_means_of_zero_are_compared_properly(run):
    tails = run(dice("40d6", "39d6+d7", thresholds=240))
    assert dicesim.best(tails, among="roll", show="at_least")[0]["best"] == ["39d6+d7"]
    zeros = run(dice("d7-d7", "3dF", "3d11-18", "0"), "zeros")
    assert len(dicesim.best(zeros, among="roll")[0]["best"]) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rolls", "trials", "show"),
    [
        (["d6", "7-d6"], 200, "expected_value"),
        (["d6", "7-d6", "d{3,4}", "d{0,7}", "d{1,1,1,6,6,6}", "d{0,0,0,7,7,7,3,4}"], 50, "expected_value"),
        (["d200 == 1", "d200 == 2", "d200 == 3"], 300, "expected_value"),
        (["d6", "7-d6", "d{0..5}+1"], 200, "at_least"),
    ],
)
@pytest.mark.thorough(keep_every=4)
@pytest.mark.filterwarnings("ignore:The simulated chance")
def test_a_truly_best_option_is_left_out_at_most_5_percent_of_the_time(rolls, trials, show):
    seeds = 800
    misses = sum(
        any(row["best"] != rolls for row in dicesim.best(results.select("total", show), "roll", show=show))
        for results in seeded_results(dice(*rolls, trials=trials), seeds)
    )
    # Two tied options use the whole 5%, so allow for the luck of these seeds.
    assert misses / seeds <= 0.05 + (0.016 if len(rolls) == 2 else 0)
    if len(rolls) == 2:
        assert misses / seeds > 0.03


@pytest.mark.thorough
def test_tied_entries_of_one_cell_are_rarely_told_apart():
    misses = sum(
        dicesim.best(results.dataset(), "outcome", show="probability")[0]["best"] != [1, 2]
        for results in seeded_results(dice("d2", trials=400), 600)
    )
    assert misses / 600 <= 0.07


def test_a_cell_that_has_not_run_is_not_ruled_out(run):
    data = run(dice("d4", "d20", "d6")).copy(deep=True)
    for variable in data.data_vars.values():
        variable[0] = 0 if variable.dtype == np.int64 else np.nan
    assert dicesim.best(data, among="roll") == [{"best": ["d4", "d20"], "basis": "simulated"}]


@pytest.mark.thorough
def test_differences_have_intervals_that_cover_95_percent():
    covered = []
    for results in seeded_results(dice("d6", "2d4", trials=300), 600):
        same, other = ask(results, versus="roll=d6")[0].rows
        assert [same[f"expected_value{end}"] for end in ("", "_low", "_high")] == [0, 0, 0]
        covered.append(other["expected_value_low"] < 1.5 < other["expected_value_high"])
    assert 0.93 < np.mean(covered) < 0.97


def test_differences_along_a_measures_own_dimension(run, cli):
    data = run(dice("d6"))
    rows = cli("query", "out", "--show", "at_least", "--versus", "threshold=4", "--format", "json").json()
    assert [row["at_least_exact"] for row in rows] == pytest.approx(np.arange(3, -3, -1) / 6)
    assert [row["at_least"] for row in rows] == (data.at_least - data.at_least.sel(threshold=4)).values[
        0
    ].tolist()
    assert all(row["at_least_low"] <= row["at_least_exact"] <= row["at_least_high"] for row in rows)
    assert rows[3]["at_least_low"] == rows[3]["at_least_high"] == 0


def test_a_mean_shown_beside_a_difference_between_thresholds_differs_by_nothing(run, cli):
    run(dice("d6", "d8"))
    asked = "query", "out", "--show", "at_least", "--versus", "threshold=3", "--format", "json"
    nothing = {f"expected_value{suffix}": 0 for suffix in ("", "_low", "_high", "_exact")}
    assert cli(*asked, "--show", "expected_value").json() == [row | nothing for row in cli(*asked).json()]


@pytest.mark.parametrize("rolls", [("d12!", "2d6!"), ("d8!", "2d4!")])
def test_where_the_solver_cuts_explosions_names_no_winner(run, rolls):
    rows = dicesim.best(run(dice(*rolls)), among="roll", show="at_least")
    # One large die has by far the heavier tail.
    far = [(row["best"], row["basis"]) for row in rows if row["threshold"] > 60]
    assert set(map(str, far)) == {str(([rolls[0]], "exact")), str((list(rolls), "simulated"))}


def test_a_range_of_n_never_spans_a_value_that_was_not_asked_for(run, cli):
    run(dice("d4!", "d6!", thresholds=[3, 4, 8, 12]))
    assert cli("best", "out", "--among", "roll", "--show", "at_least").out == "N = 3–4, 8 and 12: d6!\n"


def test_numbers_and_booleans_win_under_their_axis_s_name(run, cli):
    roll = "if($lucky, adv(d$sides), d$sides)"
    axes = {"lucky": [True, False], "sides": [4, 6]}
    run({"model": "dice", "trials": 10, "sweep": axes, "params": {"roll": roll}})
    assert cli("best", "out", "--among", "lucky").out == "sides = 4 and 6: lucky = true\n"
    assert "lucky = false: sides = 6 (3.5)" in cli("best", "out", "--among", "sides").out


def test_exact_means_and_differences_of_zero_show_no_rounding(run):
    rolls = "2d6-7", "4dF", "500dF", "3d11-18"
    assert run(dice(*rolls)).expected_value_exact.values.tolist() == [0] * 4
    assert [dicesim.odds(roll).expected_value for roll in rolls] == [0] * 4
    run(dice("d13", "2d6", "4dF+7"))
    rows = ask(Results.read("out"), versus="roll=d13")[0].rows
    assert [row["expected_value_exact"] for row in rows] == [0] * 3

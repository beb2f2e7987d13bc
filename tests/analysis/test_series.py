"""Series and sets from end to end. Each step's interval and verdict go by that step's own trials."""

import json
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import dicesim
from dicesim.analysis.query import ask
from dicesim.analysis.results import Results
from dicesim.cli.main import invoke
from dicesim.core.measures.keyed import Keyed, KeyedSums
from dicesim.core.measures.keyed_series import KeyedSeries
from dicesim.core.measures.label_set import LabelSet
from dicesim.core.measures.series import Series
from dicesim.report.charts import general_charts
from dicesim.store.kept import read_kept
from tests.core.test_coverage import LEAST_COVERED, covered, objects, sampled
from tests.support import sweep_file

NUMBERS = st.none() | st.integers(-9, 9) | st.integers(-(2**60), 2**60) | st.floats(-1e300, 1e300)
KEYS = st.sampled_from(["a", "b", 1, 2])
LISTS = st.lists(NUMBERS, max_size=4)
VALUES = {
    Series: LISTS,
    KeyedSeries: st.dictionaries(KEYS, st.none() | LISTS),
    LabelSet: st.sets(KEYS),
    Keyed: st.dictionaries(KEYS, NUMBERS),
}


@pytest.mark.parametrize("kind", VALUES)
@settings(max_examples=25)
@given(st.data())
def test_totals_add_exactly_in_any_order_and_survive_storing(kind, data):
    measure = kind("x", "x")
    shards = data.draw(st.lists(st.lists(st.none() | VALUES[kind], max_size=3), min_size=1, max_size=4))
    shards = [[None if value is None else measure.checked(value) for value in shard] for shard in shards]
    whole = measure.count(objects(reduce(add, shards)), 0)
    parts = [measure.count(objects(shard), 0) for shard in data.draw(st.permutations(shards))]
    stored = json.dumps(reduce(add, parts).pack(None))
    assert stored == json.dumps(whole.pack(None))
    assert whole.unpack(json.loads(stored), None) == whole


def test_a_dict_s_totals_from_an_earlier_release_still_add():
    old = KeyedSums.unpack([2, [[1, [3, 1, 5, 1]]]], None)
    both = old + Keyed("x", "x").count(objects([((1, 4.0),)]), 2)
    assert (both.valid, both.sums[1], both.fewest_keys, both.format_version()) == (3, (7, 21), None, 3)


def two_steps(luck):
    """One trial in ten has a second step, whose mean is 5."""
    return objects((u, 100 * u) if u < 0.1 else (u,) for u in luck.tolist())


def test_the_interval_of_a_step_that_few_trials_reach_covers():
    assert LEAST_COVERED <= covered(sampled([two_steps], 150, Series("x", "x")), 5, where="step=2") < 0.98


@pytest.mark.thorough
def test_equal_options_are_seldom_told_apart_at_such_a_step():
    found = sampled([two_steps] * 2, 60, Series("x", "x"), repeats=400).dataset().sel(step=2).load()
    rows = [dicesim.best(found.isel(repeat=at), "option")[0] for at in range(400)]
    assert np.mean([len(row["best"]) == 1 for row in rows]) <= 0.07


GAME = """
from typing import NamedTuple
import dicesim

class Result(NamedTuple):
    total: list[int]
    won: bool
    score: dict[str, list[int]]
    faces: set[int]
    last: dict[str, int | None]
    by_round: dict[int, int]

@dicesim.model
def race(dice, sides: int = 4, goal: int = 9) -> Result:
    score, faces, at = {"a": [0], "b": [0]}, set(), 0
    while max(score["a"][-1], score["b"][-1]) < goal:
        face, own = CHOICE, score["ab"[at % 2]]
        own.append(own[-1] + face)
        faces.add(face)
        at += 1
    a, b = score["a"][1:], score["b"][1:]
    last = {"a": a[-1], "b": b[-1] if b[-1] >= goal else None}
    return Result(a, a[-1] >= goal, {"a": a, "b": b}, faces, last, dict(enumerate(a, 1)))
"""
SWEEP = {"model": "race.py:race", "trials": 400, "exact": False, "sweep": {"sides": [4, 6]}}
MEASURES = ["total", "score", "faces", "last"]


def race(place, choice="dice.d(sides)", **more):
    game = GAME.replace("CHOICE", choice)
    if "learn" in more:  # A chooser plays for the first measure, which must be a number.
        game = game.replace("    total: list[int]\n    won: bool", "    won: bool\n    total: list[int]")
        game = game.replace("Result(a, a[-1] >= goal,", "Result(a[-1] >= goal, a,")
    (place / "race.py").write_text(game)
    sweep = sweep_file(SWEEP | more, place / "race.yaml")
    assert invoke(["run", str(sweep), "--out", str(place / "out"), "--no-prefect", "--no-report"]) == 0
    return place / "out"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return race(tmp_path_factory.mktemp("race"))


@pytest.fixture(scope="module")
def trials(folder):
    results = Results.read(folder)
    return read_kept(results.storage, results.sweep, 0, results.records[0])


def fourth_turns(trials, rows=slice(None)):
    return [dict(score)["b"][3] for score in trials["score"][rows] if len(dict(score)["b"]) > 3]


def test_plain_zarr_has_each_step_among_the_trials_that_reached_it(folder, trials):
    data, seen = xr.open_zarr(folder / "score.zarr"), fourth_turns(trials)
    assert data.valid.dims == data.expected_value.dims == ("sides", "key", "step")
    assert data.step[0] == 1
    one = data.sel(sides=4, key="b", step=4)
    assert 20 < one.valid == len(seen) < one.trials
    interval = stats.t.interval(0.95, len(seen) - 1, np.mean(seen), stats.sem(seen))
    assert [one.expected_value_low, one.expected_value_high] == pytest.approx(interval)


def test_a_set_has_chances_and_none_in_a_dict_has_no_value(folder, trials):
    chance = xr.open_zarr(folder / "faces.zarr").sel(sides=4).load()
    assert chance.expected_value.sel(key=1) == np.mean([1 in faces for faces in trials["faces"]])
    assert chance.expected_value.sel(key=6) == 0 < chance.expected_value_high.sel(key=6) < 0.02
    last = xr.open_zarr(folder / "last.zarr").sel(sides=4).load()
    seen = [dict(each)["b"] for each in trials["last"] if dict(each)["b"] is not None]
    assert last.valid.values.tolist() == [400, len(seen)]
    assert last.expected_value.sel(key="b") == pytest.approx(np.mean(seen))


def rows(folder, measure, given=None, by=None, **question):
    return list(ask(Results.read(folder).given(given, by, measure), measure, **question)[0].rows)


@pytest.mark.parametrize("condition", [None, "won=1"])
def test_a_step_s_quantile_comes_from_the_kept_trials(folder, trials, condition):
    seen = fourth_turns(trials, trials["won"] == 1 if condition else slice(None))
    [row] = rows(folder, "score", condition, show="q80", where=["sides=4", "key=b", "step=4"])
    assert (row["q80"], row["kept"]) == (np.quantile(seen, 0.8, method="inverted_cdf"), len(seen))
    assert row["q80_low"] <= row["q80"] <= row["q80_high"]


def test_a_tally_s_quantile_counts_an_absent_key_as_0_in_each_group(folder, trials):
    for row in rows(folder, "by_round", by="won", show="q70", where=["sides=4", "key=4"]):
        seen = [dict(each).get(4, 0) for each in trials["by_round"][trials["won"] == row["won"]]]
        assert (row["q70"], row["kept"]) == (np.quantile(seen, 0.7, method="inverted_cdf"), len(seen))


def test_an_average_over_steps_rests_on_the_fewest_trials_among_them(folder, trials):
    [row] = rows(folder, "score", where=["sides=4", "key=b", "step=3,4"], average_over="step")
    assert (row["trials"], row["valid"]) == (400, len(fourth_turns(trials)))


def test_steps_of_one_cell_are_ranked_as_sharing_their_trials(folder):
    data = dicesim.open(folder, "total").sel(sides=4, step=[1, 2]).load()
    error, mean = data.expected_value_se.values, data.expected_value.values
    # Independent estimates this far apart could be told apart.
    shift = xr.DataArray([0, mean[0] - mean[1] + 2.3 * np.hypot(*error)], dims="step")
    for name in "expected_value", "expected_value_low", "expected_value_high":
        data[name] = data[name] + shift
    assert dicesim.best(data, "step")[0]["best"] == [1, 2]


def test_a_series_is_a_curve_over_the_games_still_running(folder):
    data = dicesim.open(folder, "total").sel(sides=4)
    [axes] = dicesim.plot(data).axes
    [strip] = axes.child_axes
    shown = len(axes.lines[0].get_ydata())
    assert axes.lines[0].get_ydata() == pytest.approx(data.expected_value.values[:shown])
    assert strip.lines[0].get_ydata() == pytest.approx(data.valid.values[:shown] / 400)
    assert strip.get_ylabel().split() == ["games", "still", "running"]
    assert axes.collections


def test_a_dict_by_round_is_no_curve_and_points_to_a_list(folder):
    results = Results.read(folder)
    captions = {chart.name: chart.caption for chart in general_charts(results, own_charts=False)}
    assert "Lines are simulated" in captions["total-means"]
    assert "Dots are simulated" in captions["by_round-means"]
    [advice] = [caution for caution in results.cautions() if "return a list" in caution]
    assert "by_round" in advice


def every_command(cli, folder, measures):
    commands = [["report"], ["verify"], ["export", "book.xlsx"], ["diff", folder]]
    for measure in measures:
        own = "step" if measure == "total" else "key"
        questions = [
            ["query"],
            ["query", "--given", "won=1"],
            ["query", "--by", "won"],
            ["query", "--show", "q90", "--show", "std_dev"],
            ["query", "--show", "median", "--versus", "sides=4"],
            ["query", "--average-over", own, "--versus", "sides=4"],
            ["query", "--average-over", "sides"],
            ["query", "--wide", own],
            ["best", "--among", "sides"],
            ["best", "--among", f"sides,{own}"],
            ["best", "--among", own, "--show", "q90"],
            ["diff", folder, "--show", "q90"],
            ["replay", "--where", "sides=4", "--range", "0..3", "--trust"],
        ]
        commands += [[*question, "--measure", measure] for question in questions]
    for verb, *options in commands:
        done = cli(verb, folder, *options)
        assert done.status == 0, (verb, options, done.err)
    assert Path("book.xlsx").stat().st_size


@pytest.mark.thorough
@pytest.mark.parametrize(
    "more",
    [
        {"exact": True, "params": {"goal": 5}},
        {"paired": True},
        {"precision": 0.3, "trials": 100_000},
        {"find": {"among": "sides", "where": {"step": 3}}, "trials": 100_000},
        {"learn": {"games": 50, "learners": 3}, "paired": True},
    ],
    ids=lambda more: next(iter(more)),
)
def test_every_command_works(cli, more):
    choice = "dice.d(dice.decide([3, sides], sees=at))" if "learn" in more else "dice.d(sides)"
    folder = race(Path.cwd(), choice, **more)
    every_command(cli, folder, MEASURES)
    assert dicesim.open(folder).trials.max() < 100_000

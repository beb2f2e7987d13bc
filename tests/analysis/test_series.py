"""Series and sets from end to end. Each step's interval and verdict go by that step's own trials."""

import json
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import dicesim
from dicesim.analysis.query import ask
from dicesim.analysis.results import Results
from dicesim.analysis.verdicts import Contest
from dicesim.cli.main import invoke
from dicesim.core.measures.keyed import Keyed, KeyedSums
from dicesim.core.measures.keyed_series import KeyedSeries
from dicesim.core.measures.label_set import LabelSet
from dicesim.core.measures.record import Record
from dicesim.core.measures.series import Series
from dicesim.report.charts import _of_a_measure
from dicesim.store.kept import read_kept
from tests.core.test_coverage import LEAST_COVERED, covered, objects, results, sampled, totals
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


@pytest.mark.slow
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


def with_second_steps(*options):
    """Each option has 2,000 trials, and lists the second steps of those that had one."""
    measure = Series("x", "x")
    plays = [[(0.0, step) for step in own] + [(0.0,)] * (2000 - len(own)) for own in options]
    return results([Record(2000, totals(objects(own), measure)) for own in plays], len(plays), measure)


@pytest.mark.parametrize(("reached", "leaders"), [(2, [0, 1]), (60, [1])])
def test_an_option_that_may_have_missed_a_step_by_luck_is_not_ruled_out_there(reached, leaders):
    data = with_second_steps([], np.arange(reached) + 5.0).dataset().isel(repeat=0).sel(step=2)
    assert dicesim.best(data, "option")[0]["best"] == leaders


def test_the_advice_on_a_rare_event_allows_for_the_trials_that_had_no_value():
    [caution] = ask(with_second_steps([1.0] * 5 + [0.0] * 195), where="step=2")[1]
    assert "5 in 200 trials. Run about 20 times as many trials to see 100 of them" in caution


def test_a_story_shows_whole_numbers_as_the_game_returned_them():
    for measure, value in (
        (Keyed("x", "x"), {"a": 2, "b": 0.5, "c": None}),
        (Series("x", "x"), [2, 0.5, None]),
    ):
        assert measure.told(measure.checked(value)) == str(value)


@pytest.mark.filterwarnings("ignore:The simulated mean of x has no interval")
@pytest.mark.thorough
def test_equal_options_are_seldom_told_apart_at_the_thin_end_of_a_series():
    found = sampled([two_steps] * 2, 10, Series("x", "x"), repeats=200).dataset().sel(step=2).load()
    assert ((found.valid == 0).sum("option") == 1).sum() > 50
    rows = [dicesim.best(found.isel(repeat=at), "option")[0] for at in range(200)]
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
        face, own = dice.d(sides), score["ab"[at % 2]]
        own.append(own[-1] + face)
        faces.add(face)
        at += 1
    a, b = score["a"][1:], score["b"][1:]
    last = {"a": a[-1], "b": b[-1] if b[-1] >= goal else None}
    return Result(a, a[-1] >= goal, {"a": a, "b": b}, faces, last, dict(enumerate(a, 1)))
"""
SWEEP = {"model": "race.py:race", "trials": 400, "exact": False, "sweep": {"sides": [4, 6]}}


def race(place):
    (place / "race.py").write_text(GAME)
    sweep = sweep_file(SWEEP, place / "race.yaml")
    assert invoke(["run", str(sweep), "--out", str(place / "out"), "--no-prefect", "--no-report"]) == 0
    return place / "out"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return race(tmp_path_factory.mktemp("race"))


@pytest.fixture(scope="module")
def trials(folder):
    found = Results.read(folder)
    return read_kept(found.storage, found.sweep, 0, found.records[0])


def fourth_turns(trials, rows=slice(None)):
    return [dict(score)["b"][3] for score in trials["score"][rows] if len(dict(score)["b"]) > 3]


@pytest.mark.slow
def test_plain_zarr_has_each_step_among_the_trials_that_reached_it(folder, trials):
    data, seen = xr.open_zarr(folder / "score.zarr"), fourth_turns(trials)
    assert data.valid.dims == data.expected_value.dims == ("sides", "key", "step")
    assert data.step[0] == 1
    one = data.sel(sides=4, key="b", step=4)
    assert 20 < one.valid == len(seen) < one.trials
    interval = stats.t.interval(0.95, len(seen) - 1, np.mean(seen), stats.sem(seen))
    assert [one.expected_value_low, one.expected_value_high] == pytest.approx(interval)


@pytest.mark.slow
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


def test_a_cell_without_kept_trials_is_not_ruled_out_by_a_quantile(folder):
    found = Results.read(folder)
    found.records[1] = replace(found.records[1], kept=None)
    ranking = Contest.read(found, "sides", "total", "median", "step=1").rank()
    assert ranking.standing.values.tolist() == [[1, 1]]


@pytest.mark.parametrize("word", ["mean", "Average"])
def test_the_mean_may_be_asked_for_by_its_everyday_name(folder, word):
    assert rows(folder, "faces", show=word)[0]["expected_value"] == rows(folder, "faces")[0]["expected_value"]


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
    assert "Lines are simulated" in next(_of_a_measure(results, "total")).caption
    assert "Dots are simulated" in next(_of_a_measure(results, "by_round")).caption
    [advice] = [caution for caution in results.cautions() if "return a list" in caution]
    assert "by_round" in advice

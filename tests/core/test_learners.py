"""Learning is itself luck: every interval and verdict allows for how a cell's learners differ.

NumPy draws the trials, with a planted effect for each learner. They go through the same tables as a run's.
"""

import io
from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np
import openpyxl
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import dicesim
from dicesim.analysis.answers import answer_to
from dicesim.analysis.differences import difference_between
from dicesim.analysis.query import ask
from dicesim.analysis.question import plain_question
from dicesim.analysis.results import Results
from dicesim.analysis.verdicts import Contest
from dicesim.analysis.verification import dataset_faults
from dicesim.cli.odds import _as_json
from dicesim.core.errors import InputError
from dicesim.core.learning import Learning
from dicesim.core.measures.base import add_totals
from dicesim.core.measures.keyed import Keyed
from dicesim.core.measures.labelled import Labelled
from dicesim.core.measures.outcome import Outcome
from dicesim.core.measures.real import Real
from dicesim.core.measures.record import Record
from dicesim.core.statistics import wilson
from dicesim.notation.odds import odds_from
from dicesim.own_game.rules import FunctionRules
from dicesim.report.charts import general_charts
from dicesim.report.explorer.contests import contests_of, standings
from dicesim.report.explorer.views import plain_view
from dicesim.report.workbook import workbook_of
from dicesim.store.folder import Folder
from dicesim.store.segment import decode_segment, encode_segment
from dicesim.sweep.resolved import ResolvedSweep

SCORE, WON = Outcome("score", "score"), Outcome("won", "won", binary=True)
EVERY_KIND = (SCORE, WON, Real("time", "time"), Labelled("end", "end"), Keyed("gold", "gold"))
REPEATS = 400
THREE_ERRORS = 3 * (0.05 * 0.95 / REPEATS) ** 0.5


class Records(dict):
    damaged = ()


def objects(values):
    return np.fromiter(values, object)


def played(rng, trials=400, learners=4, effect=2.0, shift=0.0, luck=None):
    """Scores are normal about 20.5 and rounded down, so their mean is 20 and half of them are over 20."""
    luck = rng.normal(0, 4, trials) if luck is None else luck
    time = 20.5 + shift + luck + rng.normal(0, effect, learners)[np.arange(len(luck)) % learners]
    return {
        "score": np.floor(time).astype(int),
        "won": (time > 20.5).astype(int),
        "time": time,
        "end": objects(np.where(time > 20.5, "win", "loss").tolist()),
        "gold": objects((("a", value), ("b", 1.0 - value)) for value in time.tolist()),
    }


def counted(trials, measures, learners, paired=False, start=0):
    rules = FunctionRules(None, "", measures, luck="x" if paired else "", learning=learning(learners))
    return rules.count({each.name: trials[each.name] for each in measures}, start)


def learning(learners):
    return Learning(1, learners) if learners else None


def results(cells, options=1, measures=(SCORE,), learners=4, paired=False, stem="", folder="nowhere"):
    """The cells are in rows of so many options, a row for each repeat."""
    axes = {"repeat": tuple(range(len(cells) // options)), "option": tuple(range(options))}
    keys, zeros = [f"{stem}{cell}" for cell in range(len(cells))], [0] * len(cells)
    sizes = [len(cell[measures[0].name]) for cell in cells]
    sweep = ResolvedSweep(
        "learned", "g.py:g", 1, 0, 0, min(sizes), None, {}, axes, keys, [measures], zeros, [{}], zeros, {}, {}
    )
    sweep = replace(sweep, exact=False, is_paired=paired, learning=learning(learners))
    sweep = replace(sweep, source={"model": sweep.model}, files={"g.py": ""})
    records = (Record(n, counted(c, measures, learners, paired)) for n, c in zip(sizes, cells, strict=True))
    return Results(Folder(str(folder)), sweep, Records(zip(keys, records, strict=True)))


def ends(found, name="expected_value", **question):
    rows = list(ask(found, show=name, **question)[0].rows)
    return np.array([[row[f"{name}_low"], row[f"{name}_high"]] for row in rows])


def covered(found, truth, name="expected_value", **question):
    low, high = ends(found, name, **question).T
    return np.mean((low <= truth) & (truth <= high))


def t_interval(estimates):
    return stats.t.interval(0.95, len(estimates) - 1, np.mean(estimates), stats.sem(estimates))


def pairs(paired, seed=0, repeats=REPEATS, shift=0.0, **how):
    rng, cells = np.random.default_rng(seed), []
    for _ in range(repeats):
        luck = rng.normal(0, 4, 400) if paired else None
        cells += [played(rng, luck=luck, **how), played(rng, luck=luck, shift=shift, **how)]
    return cells


QUESTIONS = [
    ("score", "expected_value", None, lambda t: t["score"]),
    ("score", "at_least", "threshold=21", lambda t: t["score"] >= 21),
    ("won", "expected_value", None, lambda t: t["won"]),
    ("time", "expected_value", None, lambda t: t["time"]),
    ("end", "probability", "outcome=win", lambda t: t["end"] == "win"),
    ("gold", "expected_value", "key=b", lambda t: 1 - t["time"]),
]


@pytest.mark.parametrize(("measure", "show", "where", "values"), QUESTIONS)
def test_an_interval_is_student_s_over_the_learners(measure, show, where, values):
    trials = played(np.random.default_rng(1), 1_000, 5, effect=1.5)
    found = ends(results([trials], 1, EVERY_KIND, 5), show, measure=measure, where=where)
    assert found[0] == pytest.approx(t_interval([values(trials)[j::5].mean() for j in range(5)]))


@pytest.mark.parametrize(("measure", "show", "where"), [q[:3] for q in QUESTIONS] + [("score", "q90", None)])
def test_learners_that_agree_leave_the_pooled_interval(measure, show, where):
    trials = {name: np.repeat(each, 4) for name, each in played(np.random.default_rng(1), 50).items()}
    learned, pooled = (
        ends(results([trials], 1, EVERY_KIND, k), show, measure=measure, where=where) for k in (4, 0)
    )
    assert np.array_equal(learned, pooled)


def test_a_condition_is_judged_by_each_learner_s_own_trials():
    trials = played(np.random.default_rng(2), 2_000)
    own = [trials["score"][j::4][trials["won"][j::4] == 1] for j in range(4)]
    without = np.array([np.concatenate(own[:j] + own[j + 1 :]).mean() for j in range(4)])
    mean = np.concatenate(own).mean()
    reach = stats.t.ppf(0.975, 3) * np.sqrt(0.75 * ((without - mean) ** 2).sum())
    assert ends(results([trials], 1, (SCORE, WON)).given("won=1"))[0] == pytest.approx(
        [mean - reach, mean + reach]
    )


@pytest.fixture(scope="module")
def equal_pairs():
    return {paired: pairs(paired) for paired in (False, True)}


@pytest.mark.slow
@pytest.mark.parametrize("paired", [False, True])
def test_intervals_cover_and_equal_cells_are_seldom_called_different(equal_pairs, paired):
    learned, pooled = (results(equal_pairs[paired], 2, learners=k, paired=paired) for k in (4, 0))
    spread = np.hypot(4, 2)
    for truth, name, question in [
        (20, "expected_value", {}),
        (stats.norm.sf(21, 20.5, spread), "at_least", {"where": "threshold=21"}),
        (20, "median", {}),
        (20, "expected_value", {"average_over": "option"}),
        (0, "expected_value", {"versus": "option=0", "where": "option=1"}),
    ]:
        assert covered(learned, truth, name, **question) > 0.95 - THREE_ERRORS, (name, question)
        assert covered(pooled, truth, name, **question) < 0.85, (name, question)
    for show in ("expected_value", "at_least"):
        ranking = Contest.read(learned, "option", None, show).rank()
        assert (ranking.standing == 1).all()
    assert (Contest.read(pooled, "option").rank().standing != 1).sum() > REPEATS / 10


@pytest.mark.slow
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("show", ["expected_value", "at_least", "median"])
@pytest.mark.parametrize("learners", [2, 4])
@pytest.mark.thorough(keep_every=5)
def test_one_contest_of_equal_cells_has_a_winner_5_times_in_100_at_most(paired, show, learners):
    cells = pairs(paired, 3, 200, learners=learners)
    found = results(cells, 2, learners=learners, paired=paired)
    contest = Contest.read(found, "option", None, show, "threshold=21" if show == "at_least" else None)
    winners = sum(
        int((contest._replace(data=contest.data.isel(repeat=at)).rank().standing == 1).sum() == 1)
        for at in range(200)
    )
    assert stats.binomtest(winners, 200, 0.05, "greater").pvalue > 0.01


def lone_winner(cells, contests=1, **how):
    """Judge one pair as one of so many contests."""
    ranking = Contest.read(results(cells * contests, 2, **how), "option").rank()
    return bool((ranking.standing.isel(repeat=0) == 1).sum() == 1)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("contests", [1, 20])
def test_a_verdict_needs_t_at_its_own_level(paired, contests):
    time = (Real("time", "time"),)
    first, second = pairs(paired, 4, 1)
    means = np.array([[cell["time"][j::4].mean() for j in range(4)] for cell in (first, second)])
    error = stats.sem(means[1] - means[0]) if paired else np.hypot(*stats.sem(means, axis=1))
    needed = stats.t.isf(0.025 / contests, 3) * error - (means[1] - means[0]).mean()
    for more, is_clear in ((0.01, True), (-0.01, False)):
        cells = [first, {"time": second["time"] + needed + more}]
        assert lone_winner(cells, contests, measures=time, paired=paired) == is_clear


def test_a_paired_difference_is_never_narrower_than_the_batches_say():
    rng = np.random.default_rng(5)
    luck, noise = rng.integers(0, 100, 2_048), rng.integers(-3, 4, (512, 1))
    cells = [{"score": luck}, {"score": luck + np.repeat(noise, 4)}]
    learned, pooled = (
        ends(results(cells, 2, learners=k, paired=True), versus="option=0", where="option=1") for k in (4, 0)
    )
    assert learned == pytest.approx(pooled)
    assert 0 < np.ptp(learned) < 1


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("before", [0, 2, 4])
def test_a_change_between_revisions_allows_for_each_side_s_learners(paired, before):
    rng = np.random.default_rng(6)
    lucks = [rng.normal(0, 4, 400) if paired else None for _ in range(40)]
    old = [played(rng, luck=luck, learners=before or 1, effect=2 if before else 0) for luck in lucks]
    new = [played(rng, luck=luck, shift=500 * (at == 0)) for at, luck in enumerate(lucks)]
    then = results(old, learners=before, paired=paired, stem="old")
    found = difference_between(results(new, paired=paired), then).found
    assert not found["direction"][1:].any()
    assert found["direction"][0] == 1 or before == 2  # With one degree of freedom, t is about 500 here.


def test_a_change_from_ints_to_floats_keeps_the_learners():
    trials = played(np.random.default_rng(7), effect=3)
    floats = results([{"score": trials["score"] + 0.0}], 1, (Real("score", "score"),), stem="new")
    found, alike = (
        difference_between(after, results([trials]), show="at_least", where="threshold=21").found
        for after in (floats, results([trials], stem="new"))
    )
    assert found["difference_high"].item() == pytest.approx(alike["difference_high"].item())


def test_learners_without_a_value_are_not_counted():
    values = objects([1, 11, None, 30, 2, 12, None, 31] * 20)
    found = results([{"score": values}], measures=(replace(SCORE, optional=True),))
    assert ends(found)[0] == pytest.approx(t_interval([1.5, 11.5, 30.5]))
    assert found.dataset()["valid_learners"].item() == 3


def test_fewer_trials_than_learners_go_by_those_that_played():
    assert ends(results([{"score": np.array([1, 5, 6])}], learners=8))[0] == pytest.approx(
        t_interval([1, 5, 6])
    )


def test_one_learner_of_several_bounds_nothing():
    cells = [{"score": objects([n, None, None, None, n + 1, None, None, None] * 50)} for n in (1, 100)]
    found = results(cells, 2, (replace(SCORE, optional=True),))
    assert ends(found).tolist() == ends(found, "median").tolist() == [[-np.inf, np.inf]] * 2
    assert ends(found, "at_least", where="threshold=2").tolist() == [[0, 1]] * 2
    assert (Contest.read(found, "option").rank().standing == 1).all()
    assert "Only one learner had a trial with a value of score" in ask(found)[1][-1]


@given(st.integers(2, 5), st.lists(st.integers(1, 29), max_size=4, unique=True))
@settings(max_examples=15, derandomize=True, deadline=None)
def test_the_totals_are_the_same_however_the_trials_are_split_and_stored(learners, cuts):
    trials, edges = played(np.random.default_rng(8), 30), [0, *sorted(cuts), 30]
    parts = (
        counted({name: each[start:stop] for name, each in trials.items()}, EVERY_KIND, learners, start=start)
        for start, stop in pairwise(edges)
    )
    stored = decode_segment(encode_segment({"key": Record(30, reduce(add_totals, parts))}))["key"]
    assert stored.totals == counted(trials, EVERY_KIND, learners)


@pytest.mark.slow
@pytest.mark.parametrize("paired", [False, True])
def test_a_plainly_opened_dataset_gives_the_folder_s_verdicts(tmp_path, paired):
    rng = np.random.default_rng(9)
    cells = [played(rng, 2_000, shift=shift) for shift in (0, 0, 0, 0, 100, 100)]
    found = results(cells, 6, (SCORE, EVERY_KIND[3]), paired=paired, folder=tmp_path)
    found.publish()
    assert not list(dataset_faults(found))
    data = xr.open_zarr(tmp_path / "score.zarr")
    assert "Play was learned" in data.attrs["play"]
    for show in ("expected_value", "median"):
        assert dicesim.best(data, "option", show=show, lowest=True)[0]["best"] == [0, 1, 2, 3]
        assert dicesim.best(data, "option", show=show)[0]["best"] == [4, 5]
    equal = {"option": [0, 1, 2, 3]}
    assert dicesim.best(data.sel(equal | {"threshold": 21}), "option", show="at_least")[0]["best"] == [
        0,
        1,
        2,
        3,
    ]
    labels = xr.open_zarr(tmp_path / "end.zarr").sel(equal)
    assert [row["best"] for row in dicesim.best(labels, "option")] == [[0, 1, 2, 3]] * 2
    pooled = results(cells, 6, learners=0, paired=paired).dataset()
    assert len(dicesim.best(pooled, "option", lowest=True)[0]["best"]) < 4
    with pytest.raises(InputError, match="lacks valid_learners"):
        dicesim.best(data.drop_vars("valid_learners"), "option")
    with pytest.raises(InputError, match="with every learner"):
        dicesim.best(data.isel(learner=[0, 1]), "option", show="median")


def test_with_one_learner_the_outputs_say_whose_the_intervals_are():
    cells = pairs(False, repeats=1, learners=1)
    found = results(cells, 2, learners=1)
    assert np.array_equal(ends(found), ends(results(cells, 2, learners=0)))
    assert "for that one player" in found.folder_cautions()[0]
    with pytest.warns(UserWarning, match="for that one player"):
        dicesim.best(found.dataset(), "option")


@pytest.mark.parametrize("measure", [SCORE, EVERY_KIND[3]])
def test_odds_have_the_sweep_s_intervals(measure):
    found = results([played(np.random.default_rng(10))], 1, (measure,))
    data = found.dataset().squeeze(["repeat", "option"])
    odds, _ = odds_from("g", "", measure, found.records[0], learners=4)
    printed = _as_json(odds, {"at_most": 20} if odds.at_least else {})
    assert "Play was learned" in printed["notes"][0]
    for end in ("probability_low", "probability_high"):
        assert list(printed[end].values()) == pytest.approx(data[end].values)
    if odds.at_least:
        assert odds.expected_value_low == data["expected_value_low"].item()
        assert printed["at_least_low"][21] == pytest.approx(data["at_least_low"].sel(threshold=21).item())
        assert printed["at_most_high"][20] == pytest.approx(1 - printed["at_least_low"][21])
        assert printed["at_least_low"][21] < wilson(odds.at_least[21], 400)[0]


@pytest.mark.thorough
@pytest.mark.parametrize("paired", [False, True])
def test_the_findings_explorer_workbook_and_figures_allow_for_the_learners(tmp_path, paired):
    rng = np.random.default_rng(11)
    cells = [played(rng, 4_000) for _ in range(3)]
    learned, pooled = (results(cells, 3, EVERY_KIND, k, paired, folder=tmp_path) for k in (4, 0))
    for measure in learned.sweep.measure_names:
        told, naive = (answer_to(each, plain_question(each, measure)) for each in (learned, pooled))
        assert "too close to call" in told
        assert told != naive
    for found, has_losers in ((learned, False), (pooled, True)):
        for view in (plain_view(found, measure, "expected_value") for measure in ("score", "won", "time")):
            places = standings(view, contests_of(view))["0.highest.place"]
            assert (places == 1).all() != has_losers
    assert list(filter(None, general_charts(learned, False)))
    for show in ("expected_value", "at_least", "probability"):
        assert dicesim.plot(learned.dataset(), show).axes
    book = openpyxl.load_workbook(io.BytesIO(workbook_of(learned, None, [], [])))
    assert any("Play was learned" in (line or "") for [line] in book["Findings"].values)
    heading, *rows = book["score"].values
    assert [row[heading.index("expected_value_low")] for row in rows] == pytest.approx(ends(learned)[:, 0])

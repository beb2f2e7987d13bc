"""`--by` and `--given`, against every play of a small game written out."""

import math
import shutil
from collections import defaultdict
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import dicesim
from dicesim.analysis.groups import Question
from dicesim.analysis.query import ask
from dicesim.analysis.results import Results
from dicesim.analysis.trial_conditions import Subject, read_conditions, read_subject, rows_meeting
from dicesim.core import limits
from dicesim.core.errors import InputError
from dicesim.core.learning import Learning
from dicesim.core.measures.kinds import table_of
from dicesim.core.measures.outcome import Outcome
from dicesim.core.measures.record import Record
from dicesim.core.measures.table import Cells
from dicesim.own_game.results import as_row
from dicesim.store.kept import read_kept
from tests.analysis import three_dice

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def every_play(bonus=0):
    return [three_dice.result_of(*faces, bonus) for faces in product(range(1, 7), repeat=3)]


def means_by(plays, labels_of):
    scores = defaultdict(list)
    for play in plays:
        for label in labels_of(play):
            scores[label].append(play.score)
    return {label: (np.mean(own), len(own)) for label, own in scores.items()}


def keys_of(play):
    return [key for key, number in play.gold.items() if number]


@pytest.fixture(scope="module")
def played(tmp_path_factory, client):
    home = tmp_path_factory.mktemp("by")
    shutil.copy(three_dice.__file__, home / "small.py")

    def played(name, **settings):
        if not (home / name).exists():
            sweep = {"model": f"{home / 'small.py'}:game", "trials": 600, "sweep": {"bonus": [0, 9]}}
            dicesim.run(sweep | settings, home / name, client=client, no_prefect=True, no_report=True)
        return str(home / name)

    return played


@pytest.fixture
def folder(played):
    return played("plain", keep=400)


def kept_plays(folder, cell=0):
    results = Results.read(folder)
    columns = read_kept(results.storage, results.sweep, cell, results.records[cell])
    plays = [three_dice.Result(*row) for row in zip(*(own.tolist() for own in columns.values()), strict=True)]
    return results, columns, [play._replace(gold=dict(play.gold), fame=dict(play.fame)) for play in plays]


@pytest.mark.parametrize(
    ("given", "holds"),
    [
        ("rounds=5..", lambda p: p.rounds >= 5),
        (" Rounds = .. 2 ", lambda p: p.rounds <= 2),
        ("rounds=2..4", lambda p: 2 <= p.rounds <= 4),
        ("rounds=1,4..5", lambda p: p.rounds in (1, 4, 5)),
        (["rounds>2", "rounds<=4", "won==yes"], lambda p: 2 < p.rounds <= 4 and p.won),
        ("margin=-3..−1", lambda p: p.margin in (-3, -2, -1)),
        ("share=0.2,0.5", lambda p: round(p.share, 9) in (0.2, 0.5)),
        ("fame[second][1]=1, 5", lambda p: p.fame["second"][0] in (1, 5)),
        ("margin<0", lambda p: p.margin is not None and p.margin < 0),
        ("margin!=0", lambda p: p.margin not in (None, 0)),
        ({"margin": None}, lambda p: p.margin is None),
        ("margin!=none", lambda p: p.margin is not None),
        ("share=0.3", lambda p: round(p.share, 9) == 0.3),
        ("share>.3", lambda p: round(p.share, 9) > 0.3),
        ("share=.2..0.3", lambda p: round(p.share, 9) in (0.2, 0.3)),
        ("outcome=WIN, draw", lambda p: p.outcome != "loss"),
        (
            {"outcome": ["win", "draw"], "rounds": range(2, 4)},
            lambda p: p.outcome != "loss" and 1 < p.rounds < 4,
        ),
        ("outcome != 'draw'", lambda p: p.outcome != "draw"),
        (["gold=mine", "gold!=old inn"], lambda p: p.gold["Mine"] and "Old inn" not in p.gold),
        ("gold[Mill]=..-1", lambda p: p.gold["Mill"] in (-2, -1)),
        (["cards=Ace", "cards!=cup"], lambda p: "Ace" in p.cards and "Cup" not in p.cards),
        ({"cards[Bow]": False}, lambda p: "Bow" not in p.cards),
        ("lead[2]<=0", lambda p: len(p.lead) > 1 and p.lead[1] <= 0),
        ("lead[ 3 ]=none", lambda p: len(p.lead) < 3),
        ("fame[first][2]=4.5..", lambda p: p.fame["first"][1] >= 4.5),
        (
            ["fame[second, 1]=2..", "fame.first[1]=..3"],
            lambda p: p.fame["second"][0] > 1 and p.fame["first"][0] < 4,
        ),
        ("gold.Old inn=0", lambda p: "Old inn" not in p.gold),
    ],
)
def test_a_condition_picks_the_trials_that_python_picks(folder, given, holds):
    results, columns, plays = kept_plays(folder)
    wanted = [bool(holds(play)) for play in plays]
    assert 0 < sum(wanted) < len(wanted)
    assert rows_meeting(read_conditions(given, results.sweep, results.records), columns).tolist() == wanted


@pytest.mark.parametrize(
    ("by", "labels_of"),
    [
        ("rounds", lambda p: [p.rounds]),
        ("margin", lambda p: [] if p.margin is None else [p.margin]),
        ("gold", keys_of),
        ("gold[Mill]", lambda p: [p.gold["Mill"]]),
        ("won", lambda p: [p.won]),
        ("cards", lambda p: p.cards),
        ("lead[2]", lambda p: map(int, p.lead[1:2])),
    ],
)
def test_each_row_is_the_mean_of_its_kept_trials_and_counts_them(folder, by, labels_of):
    wanted = means_by([play for play in kept_plays(folder)[2] if play.share > 0.15], labels_of)
    with pytest.warns(UserWarning, match="first 400 of 600 trials"):
        table = dicesim.query(folder, by=by, given="share=0.2..", where="bonus=0")
    table = table[table["valid"] > 0].set_index(by)
    assert table["valid"].to_dict() == {label: count for label, (_, count) in wanted.items()}
    assert table["expected_value"].to_dict() == pytest.approx({at: mean for at, (mean, _) in wanted.items()})
    assert (table["trials"] == 400).all() and table["expected_value_exact"].isna().all()


@pytest.mark.thorough
@pytest.mark.parametrize("measure", ["share", "outcome", "gold", "cards", "lead", "fame"])
def test_recounted_trials_equal_the_stored_splits_for_every_kind(played, cli, measure):
    folder = played("all kept", trials=200, sweep={"bonus": [0, 1]})
    stored = dicesim.open(folder, measure, by="won")
    recounted = dicesim.open(folder, measure, by="won", given="rounds=0..")
    names = [name for name in recounted.data_vars if "exact" not in name and name != "truncated"]
    names = [name for name in names if not name.endswith(("_low", "_high"))]  # Exact answers narrow some.
    xr.testing.assert_equal(*xr.align(stored[names], recounted[names]))
    assert cli("best", folder, f"--measure={measure}", "--by=cards", "--among=cards").status == 0


def test_the_splits_give_every_trial_and_the_exact_values(folder, cli):
    data = dicesim.open(folder, by="outcome")  # A dataset has an `outcome` already.
    for label, (mean, _) in means_by(every_play(), lambda p: [p.outcome]).items():
        assert data["expected_value_exact"].sel(bonus=0, outcome_=label) == pytest.approx(mean)
    assert (data["valid"].sum("outcome_") == 600).all()
    counts = data["valid"].sel(bonus=0)
    rows = dicesim.best(data, "outcome_", lowest=True)
    assert rows == [
        {"bonus": 0, "best": ["win"], "basis": "exact", "fewest_trials": counts.min().item()},
        {"bonus": 9, "best": ["win"], "basis": "exact", "fewest_trials": 600},
    ]
    assert cli("best", folder, "--by=outcome", "--among=outcome_", "--lowest", "--format=json").json() == rows
    assert "600 trials or more each" in cli("best", folder, "--by=won", "--among=won", "--places=2").out
    [lost, _] = dicesim.best(dicesim.open(folder, by="won"), "bonus")
    assert (lost["best"], lost["basis"]) == ([0], "exact")

    both = dicesim.query(folder, given="outcome!=draw").iloc[0]
    assert both["valid"] == 600 - counts.sel(outcome_="draw")
    assert math.isnan(both["expected_value_exact"])


@pytest.mark.thorough
def test_a_question_that_needs_kept_trials_says_how_to_get_them(played, cli):
    finished = cli("query", played("none kept", keep=0), "--by=rounds")
    assert (finished.status, "add `keep: 600`" in finished.err) == (2, True)
    assert cli("query", played("none kept"), "--by=won").status == 0


def test_an_option_that_the_trials_merely_missed_is_not_ruled_out(folder):
    data = dicesim.open(folder, "won", by="score").sel(score=[5, 12])
    assert data["valid"].sel(bonus=9, score=5) == 0
    missed = dicesim.best(data, "bonus")[0]
    assert (missed["best"], missed["fewest_trials"]) == ([0, 9], 0)
    assert dicesim.best(data, "score")[1]["best"] == [12]


def test_rows_that_overlap_add_their_margins_outright(folder):
    for by, base, other, combine in (("gold", "Mine", "Mill", np.add), ("rounds", 3, 4, np.hypot)):
        rows = dicesim.query(folder, by=by, where="bonus=0").set_index(by)
        margins = rows["expected_value_high"] - rows["expected_value"]
        gap = dicesim.query(folder, by=by, where="bonus=0", versus={by: base}).set_index(by).loc[other]
        reach = gap["expected_value_high"] - gap["expected_value"]
        assert reach == pytest.approx(combine(margins[base], margins[other]))

        # A lead between the two ways of adding margins settles only a contest of independent rows.
        data = dicesim.open(folder, by=by).sel({"bonus": [0], by: [base, other]}).load()
        shift = rows["expected_value"][base] - rows["expected_value"][other]
        shift += (margins[base] + margins[other] + np.hypot(margins[base], margins[other])) / 2
        for name in ("expected_value", "expected_value_low", "expected_value_high"):
            data[name].loc[{by: other}] += shift
        for among in (by, f"bonus,{by}"):
            assert len(dicesim.best(data, among)[0]["best"]) == (2 if combine is np.add else 1)


QUESTIONS = [
    ("cards", None, lambda p: p.cards),
    ("rounds", "rounds=2..5", lambda p: [p.rounds]),
    ("won", ["share=0.25..", "margin=-2..2"], lambda p: [p.won] * (p.share > 0.25 and abs(p.margin) <= 2)),
    ("gold", "lead[2]=0..", lambda p: keys_of(p) if len(p.lead) > 1 and p.lead[1] >= 0 else []),
]


@pytest.mark.parametrize(("by", "given", "labels_of"), QUESTIONS)
def test_recounted_rows_cover_the_truth_95_times_in_100(folder, by, given, labels_of):
    results, rng, means = Results.read(folder), np.random.default_rng(1), means_by(every_play(), labels_of)
    sweep, measures = results.sweep, results.sweep.layouts[0]
    question = Question(
        read_conditions(given, sweep, results.records), read_subject(by, sweep, results.records)
    )
    rows = [as_row(play, measures) for play in every_play()]
    columns = {m.name: np.fromiter((row[at] for row in rows), object) for at, m in enumerate(measures)}
    records, truth = [], []
    for drawn in rng.integers(len(rows), size=(300, 400)):
        groups = question.recounted({name: own[drawn] for name, own in columns.items()}, measures[0], 0)
        records += [Record(groups.trials, totals) for totals in groups.totals.values()]
        truth += [means[label][0] for label in groups.totals]
    cells = Cells(
        {"row": range(len(records))}, records, [replace(measures[0], optional=True)], [0] * len(records), ()
    )
    low, high = (
        table_of(cells).compute(range(len(records)), ["expected_value_low", "expected_value_high"]).values()
    )
    assert 0.925 < ((low <= truth) & (truth <= high)).mean() < 0.975


@pytest.mark.thorough
def test_a_sweep_s_rows_differences_and_verdicts_hold_the_truth(played):
    folder = played("many", trials=400, exact=False, sweep={"repeat": "1..150"})
    for by, given, labels_of in QUESTIONS:
        table, means = dicesim.query(folder, by=by, given=given), means_by(every_play(), labels_of)
        truth = table[by].map(lambda label, means=means: means[label][0])
        assert 0.91 < truth.between(table["expected_value_low"], table["expected_value_high"]).mean() < 0.985
        winner = max(means, key=means.get)
        assert all(
            winner in row["best"] for row in dicesim.best(dicesim.open(folder, by=by, given=given), by)
        )
    means = means_by(every_play(), lambda p: p.cards)
    gaps = dicesim.query(folder, by="cards", versus="cards=Ace", where="cards=Bow")
    truth = means["Bow"][0] - means["Ace"][0]
    assert ((gaps["expected_value_low"] <= truth) & (truth <= gaps["expected_value_high"])).mean() >= 0.95


def test_a_learned_row_goes_by_each_learner_s_own_trials(folder):
    results, _, plays = kept_plays(folder)
    results.sweep = replace(results.sweep, learning=Learning(1, 4))
    among, widened = results.given("share=0.2..", by="lead[1]"), 0
    for row in ask(among, where="bonus=0")[0].rows:
        own = [
            [p.score for p in plays[at::4] if p.share > 0.15 and p.lead[0] == row["lead[1]"]]
            for at in range(4)
        ]
        scores = np.concatenate(own)
        without = np.array([np.concatenate(own[:at] + own[at + 1 :]).mean() for at in range(4)])
        reach = stats.t.ppf(0.975, 3) * np.sqrt(0.75 * ((without - scores.mean()) ** 2).sum())
        pooled = stats.t.ppf(0.975, len(scores) - 1) * stats.sem(scores)
        assert row["expected_value_low"] == pytest.approx(scores.mean() - max(reach, pooled))
        widened += reach > pooled
    assert widened
    assert "groups_are_related" in among.dataset()["trials"].attrs


@pytest.mark.thorough
def test_paired_batches_and_a_race_s_rulings_are_set_aside(played):
    folder = played("raced", trials=2000, exact=False, paired=True, find={"among": "bonus"})
    assert dicesim.best(dicesim.open(folder), "bonus")[0]["best"] == [9]
    data = dicesim.open(folder, by="gold", given="score=13..14")
    assert data["batch_mean"].isnull().all()
    assert any(0 in row["best"] for row in dicesim.best(data, "bonus"))
    rows = dicesim.query(folder, by="gold", where="gold=Mine")
    gap = dicesim.query(folder, by="gold", where="gold=Mine", versus="bonus=0").iloc[1]
    margins = rows["expected_value_high"] - rows["expected_value"]
    assert gap["expected_value_high"] - gap["expected_value"] == pytest.approx(margins.sum())


@pytest.mark.thorough
def test_each_cell_of_a_sample_has_its_own_rows(played, cli):
    folder = played("sample", trials=200, exact=False, sample=5, sweep={"bonus": "0..2", "repeat": "0..3"})
    table = dicesim.query(folder, by="cards", where={"bonus": 1, "cards": "Ace"})
    settings = [dicesim.open(folder).sel(sample=cell) for cell in table["sample"]]
    assert [(cell["bonus"], cell["repeat"]) for cell in settings] == [(1, n) for n in table["repeat"]]
    for cell, mean in zip(table["sample"], table["expected_value"], strict=True):
        assert mean == pytest.approx(means_by(kept_plays(folder, cell)[2], lambda p: p.cards)["Ace"][0])
    assert len(dicesim.best(dicesim.open(folder, by="cards"), "sample")) == 3
    gaps = dicesim.query(folder, by="cards", versus="cards=Bow", where={"bonus": 1, "cards": "Ace"})
    assert list(gaps["sample"]) == list(table["sample"])
    for words in (
        "best --among=cards",
        "query --wide=cards",
        "query --versus=sample=0",
        "query --average-over=sample",
    ):
        verb, option = words.split()
        assert cli(verb, folder, "--by=cards", option, "--where=bonus=0..2").status == 0


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--by=share"], "is a float"),
        (["--by=fame[first][2]"], "is a float"),
        (["--by=lead"], "as in lead[1]"),
        (["--given=fame[2]=1"], "as in fame[first][1]"),
        (["--given=lead[0]=1"], "from 1 to 3"),
        (["--by=round"], "Did you mean 'rounds'?"),
        (["--by=rounds", "--measure=rounds"], "the condition itself"),
        (["--by=rounds", "--average-over=rounds"], "leave out --by"),
        (["--by=rounds[2]"], "one value in a trial"),
        (["--given=rounds=4..2"], "Write 2..4"),
        (["--given=rounds=2-4"], "2..4"),
        (["--given=rounds=1...4"], "2..4"),
        (["--given=rounds=nan"], "2..4"),
        (["--given=score=1,000.."], "comma"),
        (["--given=share=0,5.."], "comma"),
        (["--given=share=0,5"], 'Write share=0.5 for one number, or "share=0, 5" for separate values.'),
        (["--given=share>0,5"], "Write share>0.5 for one number."),
        (["--given=fame[first][2]=1,5"], "Write fame[first][2]=1.5 for"),
        (["--given=score=1,500"], "Write score=1500 for"),
        (["--given=rounds"], "needs quotes"),
        (["--given=rounds=99.."], "never occurred"),
        (["--given=won=1", "--given=outcome=loss"], "never occurred"),
        (["--given=outcome>win"], "Use = or !="),
        (["--given=gold=Mine,Mill"], "two conditions"),
        (["--given=gold=2.."], "gold[Mill]=2.."),
        (["--given=gold[Mime]=1"], "Did you mean 'Mine'?"),
    ],
)
def test_an_unclear_question_is_refused_with_its_cause(folder, cli, arguments, told):
    finished = cli("query", folder, *arguments)
    assert (finished.status, told in finished.err) == (2, True), finished.err


def test_a_wide_by_is_refused_at_its_limits(folder, monkeypatch):
    number = Outcome("number", "number")
    question = Question([], Subject(number))
    assert len(question.recounted({"number": np.arange(1_000)}, number, 0).totals) == 1_000
    with pytest.raises(InputError, match="limit of 1,000 values"):
        question.recounted({"number": np.arange(1_001)}, number, 0)
    monkeypatch.setattr(limits, "CELLS", 11)
    with pytest.raises(InputError, match="6 values or more in 2 cells"):
        dicesim.query(folder, by="rounds")


def test_best_says_which_trials_count(folder, cli):
    said = cli("best", folder, "--among=cards", "--by=cards", "--given=rounds=2..").err
    assert "Only the trials with rounds=2.. count.\n" in said
    assert "For each key of cards, score is taken from just the trials whose cards holds it.\n" in said


def test_a_wide_table_speaks_of_exact_values_only_if_it_has_one(folder, cli):
    assert "Values are exact where" in cli("query", folder, "--wide=bonus").err
    said = cli("query", folder, "--wide=bonus", "--given=rounds=2..", "--given=lead[1]=0..").err
    assert "These values are simulated." in said

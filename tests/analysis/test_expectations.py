"""`expect` and `check`: their verdicts, their error rate and their exit statuses."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

import dicesim
from dicesim.analysis.expectations import check_expectations
from dicesim.analysis.results import Results
from dicesim.core.errors import InputError
from dicesim.core.measures.outcome import Distribution
from dicesim.core.measures.real import Real
from dicesim.core.measures.record import ChoicesMark, Record
from dicesim.core.statistics import Verdict
from dicesim.sweep.loading import load_sweep
from dicesim.sweep.resolved import Expectation
from tests.core import test_learners
from tests.core.test_coverage import NUMBER, YES_OR_NO, d20, results, sampled, totals
from tests.support import dice, saved_trials, sweep_file

GAME = """import dicesim
from typing import NamedTuple


class Result(NamedTuple):
    won: bool
    winner: str
    coins: dict[str, int]


@dicesim.model
def play(dice, sides: int = 4) -> Result:
    roll = dice.d(sides)
    return Result(roll == 1, "Ann" if roll == 1 else "Bo", {"Ann": roll, "Bo": 2 * roll})
"""


def judged(found, *expectations):
    found.sweep = replace(found.sweep, expectations=tuple(Expectation("x", *each) for each in expectations))
    return check_expectations(found)


def cell(values, measure=NUMBER, **more):
    return Record(len(values), totals(np.asarray(values), measure), **more)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{measure: totl, between: 1..2}", "Did you mean 'total'"),
        ("{show: counts, between: 1..2}", "no estimate 'counts'"),
        ("{show: q100, between: 1..2}", "between q0 and q100"),
        ("{betwen: 1..2}", "Did you mean 'between'"),
        ("{measure: total}", "say what range"),
        ("{between: 3}", "takes a range"),
        ("{between: ..}", "takes a range"),
        ("{between: 0...5}", "takes a range"),
        ("{between: 1..2..3}", "takes a range"),
        ("{between: [1, true]}", "takes a range"),
        ("{between: 1..1e999}", "too large"),
        ("{between: 45..55%}", "Write them alike"),
        ("{between: 4..3}", "Write 3..4"),
        ("{show: at_least, between: 45..55, where: {threshold: 3}}", "between 0 and 1"),
        ("{show: at_least, between: 0..1}", "Say which N"),
        ("{show: at_least, between: 0..1, where: {threshold: 2.5}}", "whole numbers"),
        ("{show: probability, between: 0..1, where: {outcome: six}}", "takes a number"),
        ("{between: 1..2, where: {roll: d7}}", "no label 'd7'"),
        ("{between: 1..2, where: {roll: []}}", "selects no cell"),
        ("{between: 1..2, where: {threshold: 3}}", "no dimension 'threshold'"),
        ("{between: 0,45..0,55}", "a number as 0.5"),
        ("{between: 1..2, where: {roll: d4, d6}}", "several labels as"),
        ("total", "is a mapping"),
    ],
)
def test_a_mistake_is_refused_with_its_line_before_any_trial(cli, line, words):
    text = f"model: dice\ntrials: 9\nsweep:\n  roll: [d6, d8]\nexpect:\n  - {{between: 1..}}\n  - {line}\n"
    done = cli("run", sweep_file(text), "--out", "out", "--no-prefect")
    assert done.status == 2
    assert "sweep.yaml, line 7: " in done.err
    assert words in done.err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("between", "ends"),
    [
        ("0.45..0.55", (0.45, 0.55)),
        (" 45% .. 55 % ", (0.45, 0.55)),
        ("..20", (None, 20)),
        ("−3..", (-3, None)),
        ("1e-3..1e3", (0.001, 1000)),
        ([1, None], (1, None)),
    ],
)
def test_a_range_is_read_as_people_write_it(between, ends):
    [expectation] = load_sweep(dice("d6", expect={"Between": between})).resolved.expectations
    assert (expectation.least, expectation.greatest) == ends


def test_a_run_a_resume_and_a_check_give_one_status_and_an_edit_needs_no_trials(cli, client):
    flags = ["--no-prefect", "--no-report", "--scheduler", client.scheduler.address]
    expectations = {0: "3..5", 1: "3..4", 3: "3.5..5"}
    keys = load_sweep(dice("d6", "d8")).resolved.keys
    for status, between in expectations.items():
        sweep = dice("d6", "d8", exact=False, expect=[{"between": "1.."}, {"between": between}])
        ran = cli("run", sweep_file(sweep), "--out", "out", *flags)
        resumed, checked = cli("resume", "out", *flags), cli("check", "out")
        assert [ran.status, resumed.status, checked.status] == [status] * 3
        assert checked.out in ran.err
        assert checked.out in resumed.err
        assert ("nothing to simulate" in ran.err) == (status != 0)
        assert (Results.read("out").sweep.keys, saved_trials("out")) == (keys, 2000)
        rows = json.loads(cli("check", "out", "--format", "json").out)
        assert rows == dicesim.check("out")
        assert [row["verdict"] for row in rows] == ["holds", {0: "holds", 1: "fails", 3: "undecided"}[status]]
    assert cli("run", "sweep.yaml", "--out", "out", "--dry-run", *flags).status == 0


def test_a_folder_that_expects_nothing_does_not_pass(run, cli):
    run(dice("d6"))
    assert cli("check", "out").status == 2
    with pytest.raises(InputError, match="expects nothing"):
        dicesim.check("out")


def test_exact_values_decide_however_few_the_trials(run):
    at_least = {"show": "at_least", "where": {"threshold": 10}}
    cases = [
        ({"between": "7..7"}, "holds"),
        ({"between": "7.000001.."}, "fails"),
        (at_least | {"between": "0.1666..0.1667"}, "holds"),
        (at_least | {"between": "..0.1666"}, "fails"),
        ({"show": "at_least", "where": {"N": 13}, "between": "0..0"}, "holds"),
        ({"show": "probability", "where": {"outcome": "6..8"}, "between": "13%.."}, "holds"),
        ({"show": "q90", "between": "..10"}, "holds"),
        ({"show": "q90", "between": "..9"}, "fails"),
        ({"show": "std_dev", "between": "2.41..2.42"}, "holds"),
    ]
    run(dice("2d6", trials=2, thresholds=[3], expect=[each for each, _ in cases]))
    assert [(row["verdict"], row["basis"]) for row in dicesim.check("out")] == [
        (v, "exact") for _, v in cases
    ]


def test_where_picks_a_label_or_a_key_and_one_that_never_came_up_is_undecided(run):
    Path("game.py").write_text(GAME)
    cases = [
        ({"between": "0.25..0.25", "where": {"sides": 4}}, "holds"),
        ({"measure": "winner", "where": {"outcome": "Ann"}, "between": "..0.3"}, "holds"),
        ({"measure": "winner", "between": "..0.8"}, "fails"),
        ({"measure": "winner", "where": {"outcome": ["Ann", "Cy"]}, "between": "..0.3"}, "undecided"),
        ({"measure": "coins", "where": {"key": "Bo", "sides": 8}, "between": "9..9"}, "holds"),
        ({"measure": "coins", "where": {"key": "Cy"}, "between": "0.."}, "undecided"),
    ]
    run({"model": "game.py:play", "trials": 50, "sweep": {"sides": [4, 8]}, "expect": [e for e, _ in cases]})
    found = check_expectations(Results.read("out"))
    assert [checked.verdict for checked in found] == [verdict for _, verdict in cases]
    assert found[2].sentence == (
        "Fails: the chance of winner should be at most 80%. That fails in 1 of 4 cases. "
        "With sides=8, outcome=Bo, it is 87.50% (exact)."
    )
    assert found[5].sentence.endswith("No trial has given key=Cy.")


SERIES = """import dicesim
from typing import NamedTuple


class Result(NamedTuple):
    score: list[int]
    cards: set[str]


@dicesim.model
def play(dice, bonus: int = 0, idle: int = 0) -> Result:
    first = dice.d(6) + bonus
    score = [first, first + dice.d(6)] if dice.chance(0.5) else [first]
    return Result(score, {"Mine"} if dice.chance(0.2) else {"Farm"})
"""


@pytest.mark.thorough
@pytest.mark.parametrize("more", [{}, {"exact": False}, {"exact": False, "paired": True}])
def test_a_sample_s_steps_and_sets_are_checked_and_have_effects(run, more):
    Path("game.py").write_text(SERIES)
    cases = [
        ({"where": {"step": 2, "bonus": 0}, "between": "6.5..7.5"}, "holds"),
        ({"where": {"bonus": "0..1"}, "between": "..7.5"}, "fails"),
        ({"where": {"step": 3}, "between": "0.."}, "undecided"),
        ({"measure": "cards", "where": {"key": "Mine"}, "between": "15%..25%"}, "holds"),
    ]
    sweep = {
        "model": "game.py:play",
        "trials": 3000,
        "sample": 12,
        "sweep": {"bonus": "0..2", "idle": "1..5"},
    }
    run(sweep | more | {"expect": [each for each, _ in cases]})
    assert [row["verdict"] for row in dicesim.check("out")] == [verdict for _, verdict in cases]
    found = dicesim.effects("out", where={"step": 2})
    assert (found.axis[found.effect_low > 0].item(), found.effect[0]) == ("bonus", pytest.approx(2, abs=0.15))


def test_a_where_that_selects_no_cell_of_a_sample_is_refused():
    sweep = dice("d4", "d6", sample=1)
    [sampled_roll] = load_sweep(sweep).resolved.labels(0).values()
    [other] = {"d4", "d6"} - {sampled_roll}
    assert load_sweep(sweep | {"expect": [{"between": "1..", "where": {"roll": sampled_roll}}]})
    with pytest.raises(InputError, match=r"expect\.0\.where: this selects no cell"):
        load_sweep(sweep | {"expect": [{"between": "1..", "where": {"roll": other}}]})


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (Record(), "has not been run"),
        (cell([1, 2] * 50, failure="It broke."), "has failed"),
        (cell([2] * 100), "too alike"),
        (cell([2]), "too few"),
    ],
)
def test_a_cell_that_is_unrun_has_failed_or_has_no_interval_is_undecided(record, reason):
    found = results([cell([1, 2] * 50), record], 2, trials=1000)
    wide, wrong = judged(found, ("expected_value", 0, 9, []), ("expected_value", 5, 9, []))
    assert (wide.verdict, wide.counts[Verdict.HOLDS]) == ("undecided", 1)
    assert reason in wide.worst.reason
    assert (wrong.verdict, wrong.counts[Verdict.UNDECIDED]) == ("fails", 1)


def test_exact_values_that_are_unchecked_or_only_an_equilibrium_s_decide_nothing():
    answers = {"x": Distribution(np.array([7, 8]), np.array([0.5, 0.5]))}

    def verdict(**more):
        found = results([cell([1, 2] * 50, answers=answers, **more)], 1, model="game.py:play")
        return judged(found, ("median", 7, 8, []))[0].verdict

    assert verdict(solver_version=4) == "holds"
    assert verdict(solver_version=3) == "fails"
    assert verdict(solver_version=4, choices=ChoicesMark(is_equilibrium=True)) == "fails"


def test_a_quantile_that_was_rounded_down_to_the_bound_does_not_hold():
    measure = Real("x", "x")
    found = results([cell([20.004] * 500 + [1.0], measure)], 1, measure)
    close, clear = judged(found, ("median", None, 20, []), ("median", None, 20.1, []))
    assert (close.verdict, clear.verdict) == ("undecided", "holds")


def test_cells_with_one_key_take_one_share_of_the_error():
    record = cell(d20(np.random.default_rng(0).random(400)))
    alone, twins = results([record], 1), results([record] * 30, 30)
    twins.sweep = replace(twins.sweep, keys=["one"] * 30)
    question = ("expected_value", 0, 20, [])
    low = judged(alone, question)[0].worst.low
    assert low == pytest.approx(alone.dataset().expected_value_low.item())
    assert judged(twins, question)[0].worst.low == low
    assert judged(results([record] * 30, 30), question)[0].worst.low < low


def assert_seldom_wrong(families, show, truth, step):
    """The truth lies on the edge of one range, and just outside another, where errors are likeliest."""
    wrong = []
    for found in families:
        [on_edge] = judged(found, (show, None, truth, []))
        [outside] = judged(found, (show, None, truth - step, []))
        wrong.append(on_edge.verdict == "fails" or outside.counts[Verdict.HOLDS] > 0)
    assert binomtest(sum(wrong), len(wrong), 0.05, alternative="greater").pvalue > 0.01
    return np.mean(wrong)


@pytest.mark.slow
@pytest.mark.thorough(keep_every=4)
@pytest.mark.parametrize(
    ("measure", "rule", "show", "truth", "step", "paired"),
    [
        (YES_OR_NO, lambda luck: luck < 0.5, "expected_value", 0.5, 1e-9, False),
        (YES_OR_NO, lambda luck: luck < 0.05, "expected_value", 0.05, 1e-9, True),
        (NUMBER, d20, "expected_value", 10.5, 1e-9, False),
        (NUMBER, lambda luck: (luck * 1000).astype(int), "q90", 899, 1, False),
    ],
)
def test_of_many_cells_on_the_edge_any_is_misjudged_5_times_in_100(measure, rule, show, truth, step, paired):
    families = (sampled([rule] * 12, 400, measure, paired, seed, repeats=1) for seed in range(200))
    assert assert_seldom_wrong(families, show, truth, step) > 0 or paired


@pytest.mark.thorough
def test_the_luck_of_learning_is_allowed_for():
    rng = np.random.default_rng(0)
    families = (test_learners.results([test_learners.played(rng) for _ in range(4)], 4) for _ in range(200))
    wrong = []
    for found in families:
        found.sweep = replace(found.sweep, expectations=(Expectation("score", "expected_value", 20, 20, []),))
        wrong.append(check_expectations(found)[0].verdict == "fails")
    assert np.mean(wrong) <= 0.08

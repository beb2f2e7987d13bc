import re
from dataclasses import replace
from pathlib import Path

import pytest

from dicesim.analysis.question import question_of
from dicesim.analysis.results import Results
from dicesim.analysis.stored_model import model_that_ran
from dicesim.cli.answer import print_answer
from dicesim.core.errors import InputError
from dicesim.core.figures import figure_of
from dicesim.core.measures.record import NOT_RUN
from dicesim.report.charts import general_charts
from dicesim.report.findings import findings, summary_of
from dicesim.report.page import render_page
from tests.support import ROOT, dice


def told(results=None):
    return [finding.text for finding in summary_of(results or Results.read("out")).findings]


def without_answers(results):
    results.records = [replace(record, answers={}) for record in results.records]
    return results


def formula(roll, trials=2, **more):
    axes = more.pop("axes")
    return {"model": "dice", "trials": trials, "sweep": axes, "params": {"roll": roll}, **more}


def test_the_riddle_is_answered_first(run):
    run(ROOT / "configs/riddler.yaml", trials=100)
    answer, by_threshold, *_ = told()
    assert answer == (
        "Leaving out advantage and disadvantage, the highest mean total belongs to disadvantage_of_advantage "
        "in all 4 settings of sides. With sides = 20, the order is disadvantage_of_advantage at 11.17, then "
        "single at 10.5, then advantage_of_disadvantage at 9.833, by exact values."
    )
    assert by_threshold.endswith("is disadvantage_of_advantage for N = 2–13; single for N = 14–20.")
    assert next(general_charts(Results.read("out"), False)).name == "total-asked"


def test_bowser_leads_and_boo_and_wario_tie(run):
    run(ROOT / "configs/characters.yaml", trials=100)
    assert "With strategy = single, the order is Bowser at 4.667, then Boo and Wario at 4 (tied)" in told()[1]


def test_the_largest_effects_lead_whichever_axes_have_them_and_a_corner_is_no_news(run):
    weights = {"a": 1, "b": 0, "c": 2, "d": 40, "e": 3, "f": -30, "g": 20}
    roll = "d2 " + " ".join(f"{weight:+} * ${axis}" for axis, weight in weights.items())
    run(formula(roll, axes={axis: [0, 1] for axis in weights}))
    assert told() == [
        "On average, setting d to 1 in place of 0 adds 40 to the mean total, more than any other setting. "
        "Next, f = 0 in place of 1 adds 30; g = 1 in place of 0 adds 20."
    ]
    assert [chart.name for chart in general_charts(Results.read("out"), False)] == ["total-effects"]


def test_a_peak_between_the_ends_is_named(run):
    run(formula("d2 + $a * (4 - $a) + $b", axes={"a": "0..4", "b": [0, 1]}))
    assert told()[1].startswith("The highest mean total belongs to (a=2, b=1) at 6.5")


def test_failing_expectations_lead(run):
    expect = [{"between": "0..99"}, {"between": "..4"}]
    run(dice("d6", "d8", expect=expect))
    summary = summary_of(Results.read("out"))
    assert summary.findings[0].text.startswith("Fails: the mean of total should be at most 4.")
    assert "belongs to d8" in summary.findings[1].text
    assert summary.notes == ["Of 2 expectations: failing 1, undecided 0, holding 1."]


def test_each_option_is_told_with_the_settings_at_which_it_leads(run):
    run({"model": "dice", "trials": 2, "sweep": {"n": "1..6", "roll": {"fixed": "3", "growing": "d$n"}}})
    assert "to fixed for n = 1–4; to fixed and growing (tied) for n = 5; to growing for n = 6." in told()[1]


def test_identical_trials_show_no_difference(run):
    run(dice("d6 == 7", "d8 == 9", trials=50))
    [finding] = told(without_answers(Results.read("out")))
    assert finding.endswith("at 0% (no difference seen).")


def test_n_or_more_is_told_only_where_the_order_changes(run):
    run(dice("d20 >= 11", "d20"))
    assert len(told()) == 1
    run(dice("d6+d6", "d12", "d2"))
    assert told()[1] == "The likeliest to reach N or more is d6+d6 for N = 2–7; d12 for N = 9–12."


def test_a_sweep_without_axes_gives_its_mean(run):
    run({"model": "dice", "trials": 100, "params": {"roll": "2d6"}})
    assert findings(Results.read("out")) == ["The mean total is 7 (exact)."]


def test_a_cell_with_no_trials_gets_no_value_and_a_failed_one_shows_its_error(run):
    run(dice("d6", "7-d6", "d2", "d8", "d10"))
    results = without_answers(Results.read("out"))
    results.records[3:] = [NOT_RUN, replace(NOT_RUN, failure="trial 0 failed:\nKeyError: 'axe'")]
    failed, waiting, ranking, *_ = findings(results)
    assert failed == "1 of 5 cells failed: roll=d10, where trial 0 failed: KeyError: 'axe'"
    assert waiting == "1 of 5 cells are not finished."
    assert re.search(
        r"belongs to (d6 or 7-d6|7-d6 or d6) at [^;]* \(too close to call\); last is d2", ranking
    )
    assert "leaves out 2 estimates" in ranking
    assert not re.search("d8|d10", " ".join(told(results)))
    assert render_page(results, []).count("0, then failed") == 1


def test_contenders_are_named_from_the_leader_down(run):
    run(dice(*(f"d{1000 + n}" for n in range(20)), trials=20, exact=False, find="roll"))
    means = Results.read("out").dataset().expected_value
    rolls = means["roll"].values
    first, second = rolls[means.values.argsort()[::-1][:2]]
    assert first != rolls[0]
    assert f"belongs to {first}, {second}, " in told()[0]


@pytest.mark.parametrize("key", ["find", "ask"])
@pytest.mark.parametrize(
    ("question", "words", "heading"),
    [
        ({"lowest": True}, "lowest mean total belongs to d4", "Mean total"),
        ({"closest_to": 6.4}, "mean total closest to 6.4 belongs to d12", "Mean total"),
        (
            {"show": "at_least", "where": {"threshold": 11}},
            "highest chance that total is 11 or more belongs to d12",
            "Chance that total is 11 or more",
        ),
    ],
)
def test_the_report_and_the_answer_open_on_the_sweeps_question(run, capsys, key, question, words, heading):
    run(dice("2d6", "d4", "d12", **{key: {"among": "roll", **question}}))
    results = Results.read("out")
    assert words in told(results)[0]
    assert f"<summary>total: {heading.lower()} ".casefold() in render_page(results, []).casefold()
    assert next(general_charts(results, False)).title.startswith(heading)
    capsys.readouterr()
    print_answer(results, with_report=True)
    said = capsys.readouterr().err
    assert said.lstrip().startswith(f"{heading}, with its 95% interval") and words in said


def test_ask_is_refused_beside_find_and_with_a_key_that_only_races_have(run):
    with pytest.raises(InputError, match="find already asks"):
        run(dice("d4", "d6", find="roll", ask="roll"))
    with pytest.raises(InputError, match="ask has no key 'within'"):
        run(dice("d4", "d6", ask={"among": "roll", "within": 1}))


def test_the_winner_of_a_matchup_raced_for_the_lowest_is_not_dominated(run):
    sides = {"small": "d4", "middling": "d8", "large": "d12"}
    axes = {"mine": sides, "theirs": sides}
    run(formula("$mine > $theirs", 1000, axes=axes, find={"among": "mine", "lowest": True}))
    race, field, dominated = told()
    assert "the lowest chance" in field and "belongs to small" in field and "belongs to small" in race
    assert dominated.endswith(": middling by small; large by small and middling.")


WEAPONS = {"w": {"sword": "2d6", "axe": "d12", "flail": "3d4", "club": "d4"}, "b": [0, 3, 6]}


def test_every_finding_says_what_the_question_holds_fixed_or_leaves_out(run):
    where = {"b": 3, "w": ["sword", "axe"]}
    run(formula("$w + $b", axes=WEAPONS, ask={"among": "w", "where": where}))
    scope = "With b = 3, leaving out flail and club, "
    assert told() == [
        f"{scope}the highest mean total belongs to sword at 10, then axe at 9.5, by exact values.",
        f"{scope}the likeliest to reach N or more is sword for N = 5–10; axe for N = 12–15.",
    ]
    run(formula("$w + $b", axes=WEAPONS, ask={"among": "w", "where": {"b": [0, 3]}}))
    answer, by_threshold, effects = told()
    assert answer.startswith("Leaving out b = 6, the highest mean total belongs to flail in both settings")
    assert by_threshold.startswith("With b = 0, the likeliest")
    assert effects.startswith("Leaving out b = 6, on average, setting w to flail in place of club adds 5")
    run(formula("$w + $b", axes=WEAPONS, find={"among": "w", "lowest": True, "where": where}))
    assert told()[0].startswith(
        "Race at b=3, leaving out flail and club: the lowest mean total belongs to axe"
    )


def test_options_on_either_side_of_a_target_are_equally_close(run):
    run(dice("2d6", "d12", "d4", trials=2, ask={"among": "roll", "closest_to": 6.75}))
    assert "2d6 and d12 at 6.5 to 7 (equally close), then d4" in told()[0]


def test_an_option_that_sometimes_ties_is_not_called_outdone_against_every_opponent(run):
    sides = {"small": "d2", "middling": "d4", "large": "d4 + 4"}  # Neither d2 nor d4 ever beats d4 + 4.
    run(formula("$mine > $theirs", axes={"mine": sides, "theirs": sides}))
    assert told()[1] == (
        "Dominated, that is, equalled or outdone against every opponent, and outdone against some: "
        "small by middling and large; middling by large."
    )


def test_an_option_keeps_its_look_in_the_figure_that_leaves_others_out(run):
    run(formula("$w + $b", axes=WEAPONS, ask={"among": "w", "where": {"w": ["axe", "club"]}}))
    looks = {}
    for chart in general_charts(Results.read("out"), False):
        if chart.name in ("total-asked", "total-means"):
            [legend] = figure_of(chart).legends
            keys = zip(legend.get_texts(), legend.legend_handles, strict=True)
            looks[chart.name] = {text.get_text(): (key.get_color(), key.get_marker()) for text, key in keys}
    assert looks["total-asked"] == {name: looks["total-means"][name] for name in ("axe", "club")}


def test_a_sweep_of_targets_asks_about_success(run):
    axes = {"character": ["Boo", "Daisy"], "target": "3..6"}
    run({"model": "mario-party", "trials": 10, "sweep": axes, "params": {"turns": 2}})
    results = Results.read("out")
    assert question_of(results)[:3] == ("success", "expected_value", ("character",))
    assert re.search(r"<summary>(\w+): ", render_page(results, []))[1] == "success"
    assert not list(general_charts(results, True))


MANY_MEASURES = """
from typing import NamedTuple
import dicesim

class Result(NamedTuple):
    score: int
    still: int
    noise: int
    a: int
    b: int
    c: int
    d: int
    e: int

@dicesim.model
def play(dice, n: int = 1) -> Result:
    return Result(dice.d(6) + n, 7, dice.d(6), *(dice.d(6) + k * n for k in range(1, 6)))
"""


def test_five_findings_of_many_measures_decide_the_cautions_and_the_figures(run):
    Path("game.py").write_text(MANY_MEASURES)
    run({"model": "game.py:play", "trials": 200, "exact": False, "sweep": {"n": [1, 5]}})
    results = Results.read("out")
    summary = summary_of(results)
    assert [finding.question.measure for finding in summary.findings] == ["score", "a", "b", "c", "d"]
    assert summary.cautions == [] and "mean of still has no interval" in results.cautions()[0]
    assert {chart.name.partition("-")[0] for chart in general_charts(results, False)} == {"score", *"abcd"}
    assert "mean of still has no interval" in render_page(results, []).partition('id="tables"')[2]


def test_only_the_built_in_model_that_ran_speaks_for_results(run):
    run(dice("d6"))
    sweep = Results.read("out").sweep
    assert model_that_ran(sweep).name == "dice"
    assert model_that_ran(replace(sweep, model="game.py:play")) is None
    assert model_that_ran(replace(sweep, model_version=sweep.model_version + 1)) is None


def test_a_large_mean_is_written_out(run):
    run(dice("d2 * 1000000", "d3 * 1000000"))
    assert "at 2,000,000, then d2 * 1000000 at 1,500,000" in told()[0]

import re
from dataclasses import replace

from dicesim.analysis.results import Results
from dicesim.analysis.stored_model import model_that_ran
from dicesim.core.measures.record import NOT_RUN
from dicesim.report.findings import findings
from tests.support import ROOT, dice


def test_the_riddle_is_answered_for_the_d20(run):
    run(ROOT / "configs/riddler.yaml", trials=100)
    found = findings(Results.read("out"))
    assert found[:2] == [
        "Over the whole sweep, by mean total (exact), the highest is advantage (sides = 20) at 13.825; "
        "the lowest is disadvantage (sides = 6) at 2.5278.",
        "Of the 4 settings of sides, the highest mean total belongs to advantage in all 4; "
        "the lowest belongs to disadvantage in all 4.",
    ]
    assert found[2].startswith("With sides = 20")
    assert "then disadvantage_of_advantage at 11.167; then single at 10.5" in found[2]
    assert (
        "With sides = 20, disadvantage_of_advantage is likelier than single to reach N or more for N = 2–13, "
        "and less likely for N = 14–20 (tied for N = 1)."
    ) in found
    assert len(found) <= 6


def test_bowser_leads_and_boo_and_wario_tie(run):
    run(ROOT / "configs/characters.yaml", trials=100)
    order = findings(Results.read("out"))[2]
    assert order.startswith("With strategy = single")
    assert "highest is Bowser at 4.6667; then Boo and Wario at 4 (tied);" in order


def test_the_highest_and_lowest_are_found_in_the_middle_of_three_axes(run):
    axes = {"a": [1, 9, 0, 2], "b": {"some": 10, "most": 30, "none": 0, "more": 20}, "c": [100, 200, 0, 50]}
    run({"model": "dice", "trials": 2, "sweep": axes, "params": {"roll": "d2 + $a + $b + $c"}})
    overall, counts, *_ = findings(Results.read("out"))
    assert "highest is most (a = 9, c = 200) at 240.5; the lowest is none (a = 0, c = 0) at 1.5" in overall
    assert "belongs to most in all 16; the lowest belongs to none in all 16" in counts


def test_settings_are_counted_for_whichever_option_leads_there(run):
    axes = {"n": "1..6", "roll": {"fixed": "3", "growing": "d$n"}}
    run({"model": "dice", "trials": 2, "sweep": axes})
    assert (
        "belongs to fixed in 4, growing in 1 and no single option in 1;" in findings(Results.read("out"))[1]
    )


def test_identical_trials_show_no_difference(run):
    run(dice("d6 == 7", "d8 == 9", trials=50))
    results = Results.read("out")
    results.records = [replace(record, answers={}) for record in results.records]
    (finding,) = findings(results)
    assert finding.endswith("both are at 0 (no difference seen).")


def test_a_yes_or_no_first_cell_does_not_hide_n_or_more(run):
    run(dice("d20 >= 11", "d20"))
    assert "The likeliest to reach N or more is d20 for N = 1–20." in findings(Results.read("out"))


def test_a_sweep_without_axes_gives_its_mean(run):
    run({"model": "dice", "trials": 100, "params": {"roll": "2d6"}})
    assert findings(Results.read("out")) == ["The mean total is 7 (exact)."]


def test_cautions_lead_and_close_trials_name_no_winner(run):
    run(dice("d6", "7-d6", "d2", "d8"))
    results = Results.read("out")
    results.records = [*(replace(record, answers={}) for record in results.records[:3]), NOT_RUN]
    caution, ranking, *_ = findings(results)
    assert caution.endswith("cells are not finished.")
    assert re.search(r"highest is (d6, 7-d6|7-d6, d6) or d8 at [^;]* \(too close to call\); then d2", ranking)


def test_only_the_built_in_model_that_ran_speaks_for_results(run):
    run(dice("d6"))
    sweep = Results.read("out").sweep
    assert model_that_ran(sweep).name == "dice"
    assert model_that_ran(replace(sweep, model="game.py:play")) is None
    assert model_that_ran(replace(sweep, model_version=sweep.model_version + 1)) is None


def test_a_label_keeps_its_case_at_the_start_of_a_sentence(run):
    run(dice("d6+d6", "d12", "d2"))
    assert any(finding.startswith("d6+d6 is likelier than d12") for finding in findings(Results.read("out")))


def test_a_large_mean_is_written_out(run):
    run(dice("d2 * 1000000", "d3 * 1000000"))
    assert "at 2,000,000; then d2 * 1000000 at 1,500,000" in " ".join(findings(Results.read("out")))

"""Paired luck and races, from a sweep to its verdict."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import dicesim
from dicesim.analysis.results import Results
from dicesim.engine import racing
from dicesim.report.findings import findings
from dicesim.sweep.loading import load_sweep
from dicesim.sweep.resolved import Rulings
from tests.agreement import assert_histogram_fits
from tests.support import dice, sweep_file

DUEL = """
from typing import NamedTuple
import dicesim

class Duel(NamedTuple):
    won: bool
    rounds: int

def blow(dice, count, sides):
    return sum(dice.roll(count, sides))

@dicesim.model
def duel(dice, count=2, sides=6, hero=20, monster=30) -> Duel:
    rounds = 0
    while hero > 0:
        rounds += 1
        attack = dice.d(20)
        if attack >= 8:
            monster -= blow(dice, 2 * count if attack == 20 else count, sides)
        if monster <= 0:
            return Duel(True, rounds)
        if dice.chance(0.65):
            hero -= dice.total("d8")
    return Duel(False, rounds)
"""


def duel(text=DUEL, trials=5000, **more):
    Path("duel.py").write_text(text)
    return {"model": "duel.py:duel", "trials": trials, "exact": False, **more}


def width(table):
    return (table["expected_value_high"] - table["expected_value_low"]).iloc[-1]


def test_pairing_sharpens_a_difference_and_the_report_says_by_how_much(run, cli):
    run(duel(sweep={"hero": [20, 21]}), "alone")
    run(duel(sweep={"hero": [20, 21]}, paired=True), no_report=False)
    alone, paired = (dicesim.query(folder, versus="hero=20") for folder in ("alone", "out"))
    assert (width(alone) / width(paired)) ** 2 > 8
    assert "times less variance" in Path("out/report.html").read_text()
    assert dicesim.best(xr.open_zarr("out/won.zarr").load(), "hero")[0]["best"] == [21]
    assert width(dicesim.query("out", average_over="hero")) > 1.3 * width(
        dicesim.query("alone", average_over="hero")
    )
    assert cli("verify", "out").status == 0
    [row] = cli("replay", "out", "--trust", "--where=hero=20", "--range=70", "--format=json").json()
    story = cli("replay", "out", "--trust", "--where=hero=20", "--range=70").out
    assert story.count("d20 shows") == row["rounds"]


@pytest.mark.slow
@pytest.mark.thorough
def test_paired_trials_are_the_same_plain_and_compiled_and_fit_the_exact_answer():
    [(key, plain)] = load_sweep(duel(paired=True)).rules.items()
    [(same, compiled)] = load_sweep(
        duel(DUEL.replace(".model", ".model(compiled=True)"), paired=True)
    ).rules.items()
    assert (key, plain.totals(key, 30, 3000)) == (same, compiled.totals(key, 30, 3000))
    exact = plain.solve()["rounds"]
    assert_histogram_fits(compiled.totals(key, 0, 2_000_000)["rounds"], exact.values, exact.probabilities)


def test_pairing_holds_across_an_edit_that_adds_a_throw(run, cli):
    run(duel(paired=True))
    run(duel(DUEL.replace("rounds += 1", "rounds += 1\n        hero += dice.d(6) == 1"), paired=True))
    [row] = cli("diff", "out", "--format=json").json()
    assert row["change"] == "higher"
    assert row["difference_high"] - row["difference_low"] < width(dicesim.query("out")) * 0.7


@pytest.mark.parametrize(
    ("sweep", "gain"),
    [
        (dice("3d6", "3d6 + d2", trials=4000), 3),
        ({"model": "mario-party", "trials": 4000, "sweep": {"character": ["Daisy", "Standard"]}}, 1.3),
        ({"model": "monopoly-walk", "trials": 300, "sweep": {"rolls": [200, 210]}}, 3),
        ({"model": "monopoly-game", "trials": 2000, "sweep": {"salary": [200, 201]}}, 3),
    ],
    ids=lambda value: value["model"] if isinstance(value, dict) else "",
)
@pytest.mark.thorough(keep_every=4)
def test_every_built_in_model_can_be_paired(run, cli, sweep, gain):
    [(axis, labels)] = sweep["sweep"].items()
    run(sweep, "alone")
    run(sweep | {"paired": True}, no_report=False)
    alone, paired = (dicesim.query(folder, versus={axis: labels[0]}) for folder in ("alone", "out"))
    assert (width(alone) / width(paired)) ** 2 > gain
    assert any("Pairing" in line for line in findings(Results.read("out")))
    assert cli("verify", "out").status == 0


def test_a_race_stops_the_losers_and_best_repeats_it(run, cli, capsys):
    sweep = dice(
        "d100", "d100 + d2 - 1", "d100 - 20", "d100 - 2", trials=1e6, exact=False, find={"among": "roll"}
    )
    data = run(sweep, no_report=False)
    assert "3 of 4 options are left" in capsys.readouterr().err
    assert data.stopped_early.values.tolist() == [True, False, True, True]
    assert data.trials[2] == 1000 < data.trials[3] < data.trials[0] == data.trials[1] < 1e6
    assert dicesim.best(data, "roll") == cli("best", "out", "--among=roll", "--format=json").json()
    assert dicesim.best(data, "roll")[0]["best"] == ["d100 + d2 - 1"]
    assert dicesim.best(data, "roll", lowest=True)[0]["best"] == ["d100 - 20"]
    assert dicesim.query("out", versus="roll=d100")["stopped_early"].tolist() == [True, False, True, True]
    assert "one option was left" in Path("out/report.html").read_text()
    assert cli("status", "out", "--format=json").json()["complete"]
    assert cli("verify", "out").status == 0
    xr.testing.assert_equal(run(sweep), data)
    assert "nothing to simulate" in capsys.readouterr().err


def test_a_race_spends_the_same_trials_through_an_interruption_and_a_raised_cap(run, monkeypatch):
    sweep = dice("d100", "d100 + 1", "d100 - 3", trials=1e6, exact=False, find={"among": "roll"}, seed=3)
    whole, store = run(sweep, "whole"), racing.store_rulings
    run(sweep, trials=1700)

    def dies_before_storing(storage, sweep):
        if sweep.rulings.looked > 5000:
            raise KeyboardInterrupt
        store(storage, sweep)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(racing, "store_rulings", dies_before_storing)
        run(sweep)
    xr.testing.assert_equal(run(sweep), whole)


@pytest.mark.parametrize(
    ("more", "ending", "trials"),
    [
        ({"find": {"among": "roll"}}, "exact values decided it", 1000),
        ({"exact": False, "find": {"among": "roll", "within": 0.5}}, "surely within 0.5", 1500),
        ({"exact": False, "find": {"among": "roll"}}, "the cap was reached", 4000),
        (
            {"exact": False, "find": {"among": "roll", "show": "at_least", "where": {"threshold": 6}}},
            "one option",
            1000,
        ),
        (
            {"exact": False, "paired": True, "find": {"among": "roll", "show": "q90", "closest_to": 4}},
            "one option",
            1000,
        ),
    ],
)
def test_a_race_says_why_it_stopped(run, more, ending, trials):
    data = run(dice("d6", "d2 + 2", trials=4000, **more))
    assert ending in findings(Results.read("out"))[0]
    assert 1000 <= data.trials.max() <= trials


def test_each_setting_of_the_other_axes_is_its_own_race(run):
    find = {"among": "hero", "closest_to": 0.5}
    data = run(duel(sweep={"hero": [5, 20, 60], "monster": [8, 30]}, paired=True, find=find))
    assert [row["best"] for row in dicesim.best(data, "hero", closest_to=0.5)] == [[5], [20]]
    assert data.stopped_early.sum("hero").values.tolist() == [2, 2]


def test_a_race_may_be_among_several_axes(run, cli):
    find = {"among": ["hero", "monster"]}
    data = run(duel(sweep={"hero": [5, 20], "sides": [4, 6], "monster": [20, 30]}, find=find))
    rows = dicesim.best(data, "monster,hero")
    assert [(row["sides"], row["best"]) for row in rows] == [(n, ["monster=20, hero=20"]) for n in (4, 6)]
    assert cli("best", "out", "--among=monster,hero", "--format=json").json() == rows
    assert data.stopped_early.sum() == 6


def test_an_option_with_no_spread_is_not_ruled_out(run):
    data = run(
        dice("d6", "1000000 * (d50000 == 1)", trials=1500, exact=False, find={"among": "roll"}, seed=1)
    )
    assert np.isclose(data.std_dev[1], 0)
    assert not data.stopped_early.any()


JACKPOT = dice(
    "d20 + 3000 * (d1000 == 1)", "d20 + 2", trials=1500, exact=False, find={"among": "roll"}, seed=2
)


def test_a_roll_whose_jackpot_has_not_come_up_stays_in_and_the_report_says_why(run):
    data = run(JACKPOT)
    assert data.outcome.max() == 22
    assert not data.stopped_early.any()
    assert any("every result that the rules permit" in line for line in findings(Results.read("out")))


def test_an_earlier_release_s_ruling_is_shown_with_a_warning_until_a_run_withdraws_it(run, capsys):
    run(JACKPOT)
    stored = Results.read("out")
    shutil.rmtree("out/ledger/rulings")
    old = Rulings(1000, [1000, 1000], ["out", "alone"], stored.sweep.rulings.raced)
    racing.store_rulings(stored.storage, replace(stored.sweep, rulings=old))
    assert dicesim.open("out").stopped_early.values.tolist() == [True, False]
    assert any("An earlier dicesim made these rulings" in line for line in findings(Results.read("out")))
    assert not run(JACKPOT).stopped_early.any()
    assert "judged afresh" in capsys.readouterr().err
    assert not any("An earlier dicesim" in line for line in findings(Results.read("out")))


@pytest.mark.parametrize(
    ("find", "told", "line"),
    [
        ("{}", "needs an axis", 6),
        ("\n  among: rol", "no dimension 'rol'", 7),
        ("\n  among: one", "only one label", 7),
        ("\n  among: roll\n  show: std_dev", "cannot go by", 8),
        ("\n  among: roll\n  show: at_least", "Choose one threshold", 6),
        ("\n  among: roll\n  within: far", "takes a number", 8),
        ("\n  among: roll\n  best: 1", "no key 'best'", 8),
        ("{among: roll}\nprecision: 0.1", "Remove one", 6),
    ],
)
def test_a_bad_find_is_refused_with_its_line(cli, find, told, line):
    text = f"model: dice\ntrials: 10\nsweep:\n  roll: [d6 + $one, d8]\n  one: [1]\nfind: {find}\n"
    finished = cli("run", sweep_file(text))
    assert (finished.status, told in finished.err, f"line {line}" in finished.err) == (2, True, True), (
        finished.err
    )


def test_a_race_for_a_label_goes_by_its_chance_and_points_out_a_misspelling(run):
    text = DUEL.replace("-> Duel", "-> str").replace("Duel(True, rounds)", "'hero'")
    text = text.replace("Duel(False, rounds)", "'monster'")

    def told(label):
        find = {"among": "count", "where": {"outcome": label}}
        run(duel(text, 1000, sweep={"count": [1, 3]}, find=find, paired=True), label)
        return " ".join(findings(Results.read(label)))

    assert "belongs to count = 3; one option was left" in told("hero")
    misspelt = told("herp")
    assert "The race has no verdict" in misspelt
    assert "Did you mean 'hero'?" in misspelt
    assert "Pairing does not sharpen result" in misspelt

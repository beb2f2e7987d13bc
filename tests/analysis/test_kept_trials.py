"""`dicesim trials` and `replay --find`, against the trials played in one call."""

import csv
import io
import json

import pytest

import dicesim
from tests import learned_games
from tests.kept_games import first_trials, game
from tests.support import dice

RARE = """import dicesim
@dicesim.model
def play(dice, trial: int = 500) -> int:
    roll = dice.d(trial)
    print("rolled", roll)
    return roll
"""


def test_each_kept_trial_is_a_row_in_every_format(run, cli):
    sweep = game(keep=120, sweep={"sides": [4, 6]})
    run(sweep)
    [_, played] = first_trials(sweep, 120)
    expected = []
    for trial, (loot, total) in enumerate(zip(played["loot"], played["total"], strict=True)):
        a = int(loot[0][1])
        b = total - a
        if total >= 10:
            row = {"sides": 6, "trial": trial, "won": int(a > b), "total": total, "share": b / a}
            row |= {
                "grade": '=é,"\n]' if a == b else "plain",
                "loot": {"gold": a},
                "steps": [None, *range(a)],
            }
            expected.append(row | {"seats": {"first": [a, b]}, "cards": ["Mine"] if b > 4 else []})
    asked = ("trials", "out", "--where", "sides=6", "--given", "total=10..")
    listed = cli(*asked, "--format", "json")
    assert listed.json() == expected
    assert f"{len(expected)} had total=10.., among 120 kept trials, of 300 played." in listed.err
    frame = dicesim.trials("out", where={"sides": 6}, given="total=10..")
    assert frame.to_dict("records") == expected
    assert frame.attrs == {"kept": 120, "played": 300}
    rows = list(csv.DictReader(io.StringIO(cli(*asked, "--format", "csv").out)))
    assert [json.loads(row["seats"]) for row in rows] == [row["seats"] for row in expected]
    assert {row["grade"] for row in rows} == {"plain", "'=é,\"\n]"}
    assert len(cli(*asked).out.splitlines()) == 1 + len(expected)
    assert list(dicesim.trials("out", measure="CARDS")) == ["sides", "trial", "cards"]
    assert cli(*asked, "--given", "total=..3", "--format", "json").json() == []


def test_find_tells_the_first_such_trial_or_how_many_were_searched(run, cli):
    sweep = game(RARE, trials=2000, keep=50, sweep={"trial": [500]})
    run(sweep)
    [rolls] = [columns["result"] for columns in first_trials(sweep, 2000)]
    late = max(set(rolls), key=rolls.index)

    def find(condition, *more):
        return cli("replay", "out", "--trust", "--find", condition, *more)

    first, roll = next((trial, roll) for trial, roll in enumerate(rolls) if roll >= 450)
    told = find("result=450..")
    assert told.out == f"d500 shows {roll}\n> rolled {roll}\nresult: {roll}\n"
    assert told.err == f"The first trial with result=450.. is number {first}.\n"
    missed = find(f"result={late}")
    assert (missed.status, missed.out) == (0, "")
    assert "among the 50 searched" in missed.err
    assert missed.err.endswith("--range 50..1999\n")
    found = find(f"result={late}", "--range", "7..1999", "--format", "json")
    assert found.json() == [{"trial": rolls.index(late), "result": late}]
    assert find("result=0", "--format", "json").json() == []
    assert list(dicesim.trials("out")) == ["trial", "trial_", "result"]


@pytest.mark.thorough
def test_a_built_in_model_keeps_no_trials_but_can_be_searched(run, cli):
    run(dice("3d6"))
    assert "Only a game of your own keeps trials" in cli("trials", "out").err
    rows = cli("replay", "out", "--range", "0..999", "--format", "json").json()
    first = next(row for row in rows if row["total"] >= 17)
    assert cli("replay", "out", "--find", "total>=17", "--format", "json").json() == [first]


@pytest.mark.thorough
def test_a_learned_trial_names_its_learner(run):
    run(learned_games.learned(keep=5))
    assert dicesim.trials("out").learner.tolist() == [0, 1, 0, 1, 0]


@pytest.mark.thorough
def test_a_sampled_cell_has_its_number_and_its_settings(run, cli):
    run(game(keep=2, sample=3, sweep={"sides": "4..20"}))
    frame = dicesim.trials("out", measure="won")
    assert list(frame) == ["sample", "sides", "trial", "won"]
    assert frame["sample"].tolist() == [0, 0, 1, 1, 2, 2]
    assert len(dicesim.trials("out", where={"sides": frame.sides[2]})) == 2
    assert cli("replay", "out", "--where", "sample=1", "--find", "total=2..", "--trust").out

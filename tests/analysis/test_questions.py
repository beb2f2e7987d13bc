"""Results of every kind, and the questions that are asked of them, from a run to its commands."""

import math
import tarfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import dicesim
from tests.support import ROOT

GAMES = """
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import dicesim

class Duel(NamedTuple):
    won: bool
    rounds: int

@dicesim.model
def duel(dice, hero=20, monster=30):
    rounds = 0
    while hero > 0:
        rounds += 1
        attack = dice.d(20)
        if attack >= 8:
            monster -= sum(dice.roll(4 if attack >= 20 else 2, 6))
        if monster <= 0:
            return Duel(True, rounds)
        if dice.d(20) >= 8:
            hero -= dice.d(8)
    return Duel(False, rounds)

class Size(Enum):
    SMALL = "small"
    LARGE = "large"

@dataclass
class Mixed:
    share: float
    result: str
    size: Size
    margin: int | None
    faces: dict[str, int]

@dicesim.model
def mixed(dice, sides=6, bonus=0) -> Mixed:
    ours, theirs = dice.d(sides) + bonus, dice.d(6)
    result = "win" if ours > theirs else "draw" if ours == theirs else "loss"
    size = Size.LARGE if ours > 3 else Size.SMALL
    faces = {"odd": 1} if theirs % 2 else {"even": theirs}
    return Mixed(ours / 10, result, size, ours - theirs if ours > theirs else None, faces)

@dicesim.model
def plain(dice, sides=6):
    return dice.d(sides) / 3

@dicesim.model(compiled=True)
def compiled(dice, sides=6):
    return dice.d(sides) / 3

@dicesim.model
def changeable(dice):
    return "rare" if dice.d(3000) == 1 else 1

@dicesim.model
def not_a_number(dice):
    return float("nan") if dice.d(3000) == 1 else 1.5

@dicesim.model
def chatty(dice):
    return str(dice.d(10**6))

@dicesim.model
def beats(dice, mine, theirs):
    return dice.choice(mine) > dice.choice(theirs)
"""


@pytest.fixture(autouse=True)
def games():
    Path("games.py").write_text(GAMES)


def sweep(game, trials=4000, **more):
    return {"model": f"games.py:{game}", "trials": trials, **more}


def assert_covers(table, name="expected_value"):
    """At twice the 95% margins."""
    gap, exact = table[f"{name}_exact"] - table[name], table[f"{name}_exact"]
    assert exact.notna().all()
    assert (gap <= 2 * (table[f"{name}_high"] - table[name]) + 1e-12).all()
    assert (gap >= 2 * (table[f"{name}_low"] - table[name]) - 1e-12).all()


def test_every_kind_of_result_from_end_to_end(run, cli):
    run(sweep("mixed", sweep={"sides": [6, 8]}, thresholds={"share": [0.3, 0.45]}), no_report=False)
    share = dicesim.query("out", show=["expected_value", "at_least"], where={"sides": 6})
    assert share["expected_value_exact"].tolist() == pytest.approx([0.35, 0.35])
    assert share["at_least_exact"].tolist() == pytest.approx([4 / 6, 2 / 6])
    assert_covers(share, "at_least")

    result = dicesim.query("out", measure="result", where="sides=6")
    chances = dict(zip(result["outcome"], result["probability_exact"], strict=True))
    assert chances == pytest.approx({"draw": 6 / 36, "loss": 15 / 36, "win": 15 / 36})
    assert_covers(result, "probability")
    assert (
        "which have no expected_value" in cli("query", "out", "--measure=size", "--show=expected_value").err
    )

    margin = dicesim.query("out", measure="margin", where="sides=6")
    assert margin["expected_value_exact"][0] == pytest.approx(35 / 15)
    assert margin["valid"][0] == round(result["probability"][2] * 4000)
    faces = dicesim.query("out", measure="faces", where="sides=6")
    assert dict(zip(faces["key"], faces["expected_value_exact"], strict=True)) == pytest.approx(
        {"even": 2, "odd": 0.5}
    )
    assert_covers(margin), assert_covers(faces), assert_covers(share)

    for name in ("share", "result", "size", "margin", "faces"):
        xr.testing.assert_equal(xr.open_zarr(f"out/{name}.zarr").load(), dicesim.open("out", name))
        assert dicesim.plot(dicesim.open("out", name)).axes
        assert cli("best", "out", "--among=sides", f"--measure={name}").status == 0
    [row] = dicesim.best(dicesim.open("out", "result").sel(outcome=["win"]), "sides")
    assert row == {"outcome": "win", "best": [8], "basis": "exact"}
    assert "chance that result is win" in Path("out/report.html").read_text()
    assert cli("verify", "out").status == 0
    assert "result" in cli("replay", "out", "--trust", "--where=sides=6", "--range=3").out
    assert "draw" in cli("odds", "games.py:mixed", "--measure=result").out
    assert "0.35" in cli("odds", "games.py:mixed").out
    assert dicesim.odds("games.py:mixed", measure="result").probability["draw"] == pytest.approx(1 / 6)


@pytest.mark.thorough
def test_totals_are_the_same_however_the_trials_were_split(run):
    for trials in (7, 1234, 3000):
        run(sweep("mixed", trials), "steps")
    run(sweep("mixed", 3000), "whole")
    for name in ("share", "result", "margin", "faces"):
        for given in (None, {"size": "LARGE"}):
            xr.testing.assert_equal(
                *(dicesim.open(folder, name, given=given) for folder in ("steps", "whole"))
            )


def test_a_compiled_float_has_its_exact_mean_and_spread(run):
    data = run(sweep("compiled"))
    thirds = [Fraction(face / 3) for face in range(1, 7)]
    mean = sum(value * int(count) for value, count in zip(thirds, data["counts"].values, strict=True)) / 4000
    assert data["expected_value"].item() == float(mean)
    assert data["outcome"].values.tolist() == [0.3333, 0.6666, 1, 1.333, 1.666, 2]


def test_precision_is_among_the_trials_with_a_value(run):
    Path("rare.py").write_text(
        "import dicesim\n@dicesim.model\n"
        "def game(dice) -> int | None:\n    return dice.d(2) if dice.d(10) == 1 else None\n"
    )
    data = run({"model": "rare.py:game", "trials": 1e6, "precision": 0.03})
    assert 1060 < data["valid"].item() < 2000


@pytest.mark.parametrize(
    ("game", "told"),
    [("changeable", "taken to be of type int"), ("not_a_number", "Return None"), ("chatty", "labels")],
)
def test_a_bad_result_is_an_error(run, game, told):
    with pytest.raises(dicesim.DicesimError, match=told) as caught:
        run(sweep(game, 30_000, exact=False))
    assert "games.py" in str(caught.value)


def test_questions_about_the_duel(run, cli):
    run(sweep("duel", sweep={"hero": "12..24 by 4"}))
    won = dicesim.query("out", measure="rounds", given={"won": 1}, where={"hero": 20})
    assert won["expected_value_exact"][0] == pytest.approx(5.921045492728746, abs=1e-9)
    assert won["valid"][0] == dicesim.open("out").counts.sel(hero=20, outcome=1)
    assert_covers(won)
    [row] = cli("query", "out", "--given=Won=true", "--where=hero=20", "--format=json").json()
    assert row == won.iloc[0].to_dict()

    rounds = dicesim.open("out", "rounds", given={"won": 1})
    medians = dicesim.query("out", measure="rounds", given="won=1", show="median")
    assert (
        medians["median_exact"].tolist()
        == rounds.outcome[
            (rounds.probability_exact.cumsum("outcome") >= 0.5).argmax("outcome")
        ].values.tolist()
    )
    assert 24 in dicesim.best(rounds, "hero", show="q90")[0]["best"]

    chances = dicesim.open("out").expected_value_exact
    even = abs(chances - 0.5).idxmin().item()
    for options in ([], ["--simulated"]):
        [row] = cli("best", "out", "--among=hero", "--closest-to=0.5", "--format=json", *options).json()
        assert row["best"] == [even]
    close = chances.hero[chances >= chances.max() - 0.15].values.tolist()
    assert dicesim.best(dicesim.open("out"), "hero", within=0.15)[0]["within"] == close == [20, 24]
    assert "as good as equal" in cli("best", "out", "--among=hero", "--within=0.5", "--simulated").out

    average = dicesim.query("out", average_over="hero", measure="rounds", show=["expected_value", "at_least"])
    assert average["expected_value_exact"][0] == pytest.approx(
        dicesim.open("out", "rounds").expected_value_exact.mean()
    )
    assert_covers(average)
    # The chances far out in the tail are withheld, since nine of their digits are not known.
    is_known = average["at_least_exact"].notna()
    assert (average["at_least"][~is_known] < 0.001).all()
    assert_covers(average[is_known], "at_least")
    wide = dicesim.query("out", wide="hero", versus={"hero": 12})
    assert wide.iloc[0].to_dict() == pytest.approx(
        {str(h): (chances.sel(hero=h) - chances[0]).item() for h in (12, 16, 20, 24)}
    )

    for arguments, told in [
        (["query", "--given=won=7"], "never occurred"),
        (["query", "--given=rounds=long"], "is a number"),
        (["query", "--given=won=1", "--measure=won"], "the condition itself"),
        (["query", "--given=won"], "MEASURE=VALUE"),
        (["query", "--average-over=hero", "--wide=hero"], "averaged away"),
        (["query", "--show=q100"], "between"),
        (["query", "--revision=9"], "no revision 9"),
        (["best", "--among=hero", "--lowest", "--closest-to=1"], "cannot both"),
        (["best", "--among=hero", "--average-over=hero"], "averaged away"),
        (["diff"], "only these cells"),
    ]:
        finished = cli(arguments[0], "out", *arguments[1:])
        assert (finished.status, told in finished.err) == (2, True), finished.err


def test_a_condition_that_never_occurred_in_one_cell_says_so(run):
    run(sweep("mixed", sweep={"bonus": [0, 9]}))
    with pytest.warns(UserWarning, match="result=loss never occurred in 1 cell, such as bonus=9"):
        table = dicesim.query("out", given={"result": "loss"})
    assert table["expected_value"].isna().tolist() == [False, True]


def test_an_edit_is_summed_up_and_diff_gives_the_rest(cli, client):
    def run(bonus, sides, more=""):
        text = f"model: games.py:mixed\ntrials: 4000\n{more}\nsweep: {{sides: {sides}}}\n"
        text += f"params: {{bonus: {bonus}}}"
        Path("sweep.yaml").write_text(text)
        quickly = ["--no-prefect", "--no-report", "--scheduler", client.scheduler.address]
        return cli("run", "sweep.yaml", "--out=out", *quickly).err

    assert "Since the last run" not in run(0, [4, 6])
    assert "sides=6: +0.1 (exact)" in run(1, [6, 8])
    finished = cli("diff", "out", "--format=json")
    [row] = finished.json()
    assert (row["sides"], row["change"]) == (6, "higher")
    assert row["difference_low"] < row["difference_exact"] == pytest.approx(0.1)
    assert "sides=8" in finished.err and "sides=4" in finished.err
    assert dicesim.open("out", revision=1).sides.values.tolist() == [4, 6]

    assert "no change seen; one of over 0.01" in run(1, [6, 8], "seed: 5\nexact: false")
    same = cli("diff", "out", "out", "--format=json").json()
    assert [(r["difference"], r["difference_low"], r["difference_high"]) for r in same] == [(0, 0, 0)] * 2
    for options in (["--measure=result"], ["--show=median"], ["--measure=faces", "--given=result=win"]):
        assert {row["change"] for row in cli("diff", "out", "--format=json", *options).json()} == {
            "no change seen"
        }


def test_a_matchup_names_its_cycle_and_what_is_dominated(run, cli):
    dice = {"red": [2, 4, 9], "blue": [1, 6, 8], "green": [3, 5, 7], "poor": [0, 1, 2]}
    run(sweep("beats", sweep={"mine": dice, "theirs": dict(reversed(dice.items()))}), no_report=False)
    page = Path("out/report.html").read_text()
    assert "red beats blue, which beats green, which beats red" in page
    assert "poor by red, blue and green." in page
    assert {path.name for path in Path("out/figures").iterdir()} == {
        "result-matchups.png",
        "result-field.png",
    }
    table = dicesim.query("out", wide="theirs").set_index("mine")
    assert table.loc["red", "blue"] == pytest.approx(5 / 9)
    [row] = cli(
        "best", "out", "--among=mine", "--average-over=theirs", "--lowest", "--simulated", "--format=json"
    ).json()
    assert row["best"] == ["poor"]


def test_an_average_counts_cells_with_one_key_once(run):
    run({"model": "dice", "trials": 1000, "sweep": {"roll": {"a": "d6", "b": "d6", "c": "1d6"}}})
    one, average = dicesim.query("out").iloc[0], dicesim.query("out", average_over="roll").iloc[0]
    assert average["expected_value_high"] == pytest.approx(one["expected_value_high"])


def test_results_of_the_first_release_have_no_splits_and_say_how_to_keep_trials(cli):
    with tarfile.open(ROOT / "tests/compatibility/format-1/own-game.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall("old")
    [folder] = [path.parent for path in Path("old").glob("**/ledger")]
    first = dicesim.open(folder).attrs["measure"]
    assert "add `keep: " in cli("query", folder, f"--given={first}=1").err


def test_ranges_take_a_step(run):
    data = run(sweep("mixed", 10, sweep={"bonus": "0..700 by 350"}, thresholds="0..0.2 by 0.05"))
    assert data["bonus"].values.tolist() == [0, 350, 700]
    assert data["threshold"].values.tolist() == [0, 0.05, 0.1, 0.15, 0.2]
    assert dicesim.query("out", where="bonus=0..700 by 700")["bonus"].tolist() == [0, 700]


def test_a_notebooks_own_classes_travel_with_its_game(run):
    import dataclasses
    import enum

    class Side(enum.Enum):
        LOW, HIGH = "low", "high"

    @dataclasses.dataclass(frozen=True)
    class Die:
        sides: int = 4
        seen: list = dataclasses.field(default_factory=list)

        def side(self, face):
            return Side.HIGH if face == self.sides else Side.LOW

    @dataclasses.dataclass
    class Throw:
        side: Side
        half: float | None

    usual = [Die(sides=5)]

    @dicesim.model
    def game(dice) -> Throw:
        face = dice.d(usual[0].sides)
        return Throw(usual[0].side(face), face / 2 if face > 1 else None)

    data = run({"model": game, "trials": 100})
    np.testing.assert_allclose(data["probability_exact"], [0.2, 0.8])
    assert math.isclose(dicesim.open("out", "half")["expected_value_exact"].item(), 1.75)


def test_an_estimate_among_some_of_the_trials_says_so(run, cli):
    run(sweep("mixed", 200, sweep={"sides": [6, 8]}), no_report=False)
    page = Path("out/report.html").read_text()
    assert "adds 0.741 to the mean margin when it has a value" in page
    assert page.count("Trials with a value") == 1
    assert "margin only when it has a value" in cli("best", "out", "--among=sides", "--measure=margin").err
    assert "only" not in cli("best", "out", "--among=sides").err
    given = dicesim.open("out", "share", given={"result": "win"})
    assert given["expected_value"].attrs["long_name"] == "mean share given result=win"


def test_a_target_beyond_every_option_is_pointed_out(run, cli):
    data = run(sweep("plain", 200, sweep={"sides": [5, 11]}))
    told = "50 is above every value, so the closest is only the highest. The values run from 1 to 2."
    assert told in cli("best", "out", "--among=sides", "--closest-to=50").err
    assert "every value" not in cli("best", "out", "--among=sides", "--closest-to=1.2").err
    with pytest.warns(UserWarning, match="0.5 is below every value"):
        dicesim.best(data, "sides", closest_to=0.5)


def test_a_dict_that_was_always_empty_has_no_verdicts(run, cli):
    Path("empty.py").write_text("import dicesim\n@dicesim.model\ndef game(dice, n) -> dict: return {}\n")
    run({"model": "empty.py:game", "trials": 10, "sweep": {"n": [1, 2]}})
    assert cli("best", "out", "--among=n", "--within=1", "--format=json").json() == []


def test_a_float_label_is_found_without_its_rounding_error(run):
    Path("coin.py").write_text("import dicesim\n@dicesim.model\ndef coin(dice, p): return dice.chance(p)\n")
    run({"model": "coin.py:coin", "trials": 1000, "sweep": {"p": np.linspace(0, 0.3, 4)}})
    assert dicesim.query("out", where={"p": 0.1})["p"].tolist() == [0.09999999999999999]


def test_a_difference_counts_what_only_one_side_had(run, cli):
    def changes(out, other, *flags):
        rows = cli("diff", out, other, "--format", "json", *flags).json()
        return {next(iter(row.values())): round(row["difference_exact"], 9) for row in rows}

    run(sweep("mixed", 200), "before")
    Path("games.py").write_text(
        GAMES.replace('"draw"', '"tie"').replace('{"odd": 1}', '{"odd": 1, "new": 4}')
    )
    run(sweep("mixed", 200), "after")
    sixth = round(1 / 6, 9)
    labels = changes("after", "before", "--measure=result")
    assert labels == {"win": 0, "loss": 0, "tie": sixth, "draw": -sixth}
    assert changes("after", "before", "--measure=faces") == {"odd": 0, "even": 0, "new": 2}

    for roll, more in [("d2", {}), ("d2+10", {}), ("d3", {"thresholds": [2, 30]})]:
        run({"model": "dice", "trials": 200, "params": {"roll": roll}, **more}, roll)
    tails = changes("d2+10", "d2", "--show=at_least")
    assert [tails[n] for n in (1, 2, 7, 11, 12)] == [0, 0.5, 1, 1, 0.5]
    assert "30" in cli("diff", "d3", "d2", "--show=at_least").err.partition("Only one sweep has threshold")[2]


def test_a_matchup_is_scored_for_the_side_that_is_raced(run):
    dice = {"low": [1, 2], "middle": [2, 3], "high": [3, 4]}
    run(sweep("beats", 1000, sweep={"theirs": dice, "mine": dice}, find="mine"), no_report=False)
    page = Path("out/report.html").read_text()
    assert "belongs to high at" in page
    assert "how well mine did against theirs" in page

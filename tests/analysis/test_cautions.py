"""A caution reaches the user wherever its number does, and nowhere else."""

import json
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.analysis.results import Results
from dicesim.core.rules import Solution
from dicesim.own_game.model import FunctionModel
from dicesim.own_game.rules import FunctionRules
from dicesim.report.findings import findings
from tests.support import dice

GAMES = """
import dicesim

@dicesim.model
def pot(dice, growth=2):
    pot = 2
    while dice.d(2) == 1:
        pot *= growth
    return pot

@dicesim.model
def lottery(dice, odds=2, prize=1, base=0):
    dice.roll(12, 6)  # Too many ways to fall for the solver.
    return base + prize * (dice.d(odds) == 1)
"""


def game(name, **axes):
    Path("games.py").write_text(GAMES)
    return {"model": f"games.py:{name}", "trials": 4000, "sweep": axes}


def test_a_mean_that_does_not_exist_is_withheld_everywhere(run, cli, capsys):
    data = run(game("pot", growth=[1, 2]))
    said = capsys.readouterr().err
    assert "no exact mean of result for growth=2:" in said
    assert "A few trials dominate the simulated mean of result for growth=2:" in said
    np.testing.assert_allclose(data.expected_value_exact, [2, np.nan])
    assert data.at_least_exact.sel(growth=2, threshold=1024) == pytest.approx(0.001953125, rel=1e-14)

    assert cli("verify", "out").status == 0
    assert "no exact mean" in findings(Results.read("out"))[0]
    asked = cli("query", "out", "--format", "json")
    assert asked.json()[1]["expected_value_exact"] is None
    assert "no exact mean" in asked.err and "dominate" in asked.err
    assert cli("query", "out", "--where", "growth=1").err == ""
    assert cli("query", "out", "--show", "at_least").err == ""
    verdict = cli("best", "out", "--among", "growth", "--format", "json")
    assert verdict.json()[0]["basis"] == "simulated"
    assert "no exact mean" in verdict.err and "dominate" in verdict.err
    with pytest.warns(UserWarning) as caught:
        dicesim.best(data, "growth")
    assert [str(warning.message) for warning in caught] == verdict.err.splitlines()


def test_the_first_release_s_wrong_mean_is_hidden_and_then_solved_again(run, monkeypatch, capsys):
    sweep, solve = game("pot", growth=[1, 2]), FunctionRules.solution
    with monkeypatch.context() as release:
        release.setattr(FunctionModel, "solver_version", 1)
        release.setattr(
            FunctionRules,
            "solution",
            lambda self, states, _shortcuts: Solution(
                {"result": replace(solve(self, states).answers["result"], stated_moments=None)}
            ),
        )
        release.setattr(FunctionRules, "guarded", lambda self, call, *given, seconds=0: (call(*given), ""))
        before = run(sweep)
    assert Results.read("out").as_stored.records[1].answers["result"].stated_moments is None
    with pytest.warns(UserWarning, match="not trusted"):
        np.testing.assert_allclose(dicesim.open("out").expected_value_exact, [2, np.nan])
    capsys.readouterr()

    after = run(sweep)

    assert "Simulated 0 trials" in capsys.readouterr().err
    assert after.counts.equals(before.counts)
    assert Results.read("out").records[0].answers["result"].truncated == 0


def test_a_handful_of_events_is_told_once_for_many_cells(run, cli):
    data = run(game("lottery", odds=[2, 1000, 1001]) | {"exact": False})
    events = data.counts.sel(outcome=1).values[1:]
    (caution,) = Results.read("out").cautions()
    assert f"for odds={1000 + events.argmin()} (and 1 other): {events.min()} in 4,000 trials" in caution
    rare = ["--where", "odds=1000,1001", "--show", "at_least", "--where", "threshold=1"]
    assert f"at most {events.max()} times" in cli("best", "out", "--among", "odds", *rare).err
    assert "handful" not in cli("best", "out", "--among", "odds", "--show", "at_least").err


def test_a_verdict_between_near_certainties_rests_on_the_failures(run):
    data = run(game("lottery", odds=[1000, 1001]) | {"params": {"prize": -1, "base": 1}, "exact": False})
    assert Results.read("out").cautions() == []
    with pytest.warns(UserWarning, match="The verdict on result rests on a handful of events"):
        dicesim.best(data, "odds")


@pytest.mark.thorough
def test_an_exact_value_draws_no_caution_unless_the_verdict_goes_by_its_trials(run, cli):
    data = run(dice("d6", "d6 + 100000 * (d1000 == 1)", trials=4000))
    assert Results.read("out").cautions() == []
    assert cli("query", "out").err == ""
    with warnings.catch_warnings(action="error"):
        dicesim.best(data, "roll")
    told = cli("best", "out", "--among", "roll", "--simulated", "--format", "json")
    assert "dominate" in told.err
    assert json.loads(told.out)[0]["basis"] == "simulated"


@pytest.mark.slow
@pytest.mark.thorough
def test_simulated_odds_say_when_a_jackpot_dominates(cli, monkeypatch):
    monkeypatch.setattr("dicesim.notation.odds._DICE_TO_SIMULATE", 10**5)
    told = cli("odds", "d1000000 * d1000000 // 10000000000 + 1000000000 * (d30000 == 1)", "--format", "json")
    assert told.json()[0]["method"] == "simulated"
    assert "A few trials dominate" in told.err

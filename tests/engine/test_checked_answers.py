"""An exact answer is given only if the trials bear it out, and a stopped solver costs no answer."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.analysis import game_odds
from dicesim.analysis.results import Results
from dicesim.engine import early_table, reporter
from dicesim.engine.backlog import Backlog
from dicesim.notation.rules import DiceRules
from tests.engine.faulty_solvers import FAULT, attempts, put_in
from tests.support import dice, sweep_file

pytestmark = pytest.mark.slow
MEANS = {"plain": 3.5, "deciding": 4.25}
DISAGREED = "The solver and the game disagreed"
each_game = pytest.mark.parametrize("game", MEANS)


@pytest.fixture
def run_game(cli, client):
    def run_game(game, trials=2000, out="out", **more):
        sweep = sweep_file({"model": f"{game}.py:game", "trials": trials, **more})
        quickly = ["--no-prefect", "--no-report", "--scheduler", client.scheduler.address]
        return cli("run", sweep, "--out", out, *quickly)

    return run_game


def exact_mean(folder="out"):
    return Results.read(folder).dataset().expected_value_exact.item()


@each_game
@pytest.mark.parametrize("fault", ["wrong shortcuts", "says its shortcuts disagreed"])
def test_a_fault_in_the_shortcuts_is_mended_by_solving_without_them(run_game, monkeypatch, game, fault):
    put_in(monkeypatch, fault)
    done = run_game(game)
    assert (done.status, attempts()) == (0, [True, False]), done.err
    assert exact_mean() == pytest.approx(MEANS[game])
    assert DISAGREED not in done.err
    found = dicesim.odds(f"{game}.py:game")
    assert (found.method, found.expected_value) == ("exact", pytest.approx(MEANS[game]))


@pytest.mark.parametrize(
    ("game", "fault", "where"),
    [("plain", "wrong", "P("), ("deciding", "wrong", "P("), ("plain", "says it disagreed", "line 5")],
)
def test_an_answer_that_stays_wrong_is_withheld(run_game, cli, monkeypatch, game, fault, where):
    put_in(monkeypatch, fault)
    done = run_game(game)
    assert (done.status, attempts()) == (0, [True, False]), done.err
    assert done.err.count(DISAGREED) == 1
    assert where in done.err
    assert np.isnan(exact_mean())
    assert run_game(game, 3000).status == 0
    assert np.isnan(exact_mean())
    [found] = cli("odds", f"{game}.py:game", "--trials", 2000, "--format", "json").json()
    assert (found["method"], found["trials"]) == ("simulated", 2000)
    assert found["expected_value"] == pytest.approx(MEANS[game], abs=0.15)
    assert DISAGREED in found["why_not_exact"]
    assert where in found["why_not_exact"]


@pytest.mark.thorough
def test_every_output_tells_of_a_disagreement(run_game, cli, monkeypatch):
    put_in(monkeypatch, "wrong")
    run_game("plain", sweep={"sides": [4, 6]})
    commands = ["status out", "status out --format json", "query out", "best out --among sides", "verify out"]
    commands += ["report out", "export out book.xlsx", "odds plain.py:game --trials 500 --format csv"]
    for command in commands:
        done = cli(*command.split())
        assert (done.status, DISAGREED in done.out + done.err) == (0, True), command
    for page in ("report.html", "explore.html"):
        assert DISAGREED in Path("out", page).read_text(encoding="utf-8")
    with zipfile.ZipFile("book.xlsx") as book:
        assert DISAGREED in book.read("xl/worksheets/sheet1.xml").decode()
    with pytest.warns(UserWarning, match=DISAGREED):
        assert DISAGREED in dicesim.open("out").attrs["exact_caution"]


def test_more_trials_withdraw_an_answer_and_no_merge_brings_it_back(run_game, cli, monkeypatch):
    put_in(monkeypatch, "slightly wrong")
    run_game("plain", 100)
    assert exact_mean() == pytest.approx(3.3)
    for copy in ("early", "other"):
        shutil.copytree("out", copy)
    assert DISAGREED in run_game("plain", 20_000).err
    shutil.copytree("early/ledger/segments", "out/ledger/segments", dirs_exist_ok=True)
    assert np.isnan(exact_mean())
    assert cli("merge", "out", "early").status == cli("merge", "early", "out").status == 0
    assert np.isnan([exact_mean(), exact_mean("early")]).all()

    run_game("plain", 20_000, "unsolved", exact=False)
    assert cli("merge", "other", "unsolved").status == 0
    assert np.isnan(exact_mean("other"))


def test_a_deciding_cell_gives_no_answer_until_its_trials_have_checked_it(run_game, monkeypatch):
    put_in(monkeypatch, "none")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Backlog, "_conclude", interrupt)
        assert run_game("deciding").status == 130
    assert Results.read("out").trials == 2000
    assert np.isnan(exact_mean())
    assert run_game("deciding").status == 0
    assert (exact_mean(), attempts()) == (pytest.approx(4.25), [True])


def test_a_trial_that_diverges_is_a_disagreement(run_game, monkeypatch):
    put_in(monkeypatch, "shortcuts diverge")
    assert run_game("deciding").status == 0
    assert (exact_mean(), attempts()) == (pytest.approx(4.25), [True, False])
    monkeypatch.setenv(FAULT, "none")
    run_game("deciding", out="undisturbed")
    assert Results.read("out").records[0].totals == Results.read("undisturbed").records[0].totals
    monkeypatch.setenv(FAULT, "diverges")
    done = run_game("deciding", 3000, "undisturbed")
    assert (done.status, DISAGREED in done.err) == (1, True)
    assert np.isnan(exact_mean("undisturbed"))


def test_a_built_in_model_that_disagrees_is_withheld_and_fails_the_run(cli, client, monkeypatch):
    solve = DiceRules.solve
    monkeypatch.setattr(DiceRules, "solve", lambda _: solve(DiceRules.of("d8")))
    quickly = ["--out", "out", "--no-prefect", "--no-report", "--scheduler", client.scheduler.address]
    done = cli("run", sweep_file(dice("d6", "d8")), *quickly)
    assert (done.status, DISAGREED in done.err) == (1, True)
    np.testing.assert_allclose(Results.read("out").dataset().expected_value_exact, [np.nan, 4.5])


@pytest.mark.thorough(keep_every=2)
@each_game
def test_a_solver_that_is_killed_is_tried_again(run_game, monkeypatch, game):
    put_in(monkeypatch, "killed once")
    assert run_game(game).status == 0
    assert exact_mean() == pytest.approx(MEANS[game])


@pytest.mark.parametrize(("game", "status"), [("plain", 0), ("deciding", 1)])
def test_a_solver_that_never_finished_is_tried_in_the_next_run(run_game, monkeypatch, game, status):
    put_in(monkeypatch, "out of memory")
    done = run_game(game)
    assert (done.status, "The next run will try again" in done.err) == (status, True), done.err
    monkeypatch.setenv(FAULT, "none")
    done = run_game(game)
    assert (done.status, "try again" in done.err) == (0, False)
    assert exact_mean() == pytest.approx(MEANS[game])


@pytest.mark.thorough(keep_every=2)
@pytest.mark.parametrize("fault", ["killed", "out of memory"])
def test_odds_are_simulated_whatever_becomes_of_the_solver(monkeypatch, fault):
    put_in(monkeypatch, fault)
    found = dicesim.odds("plain.py:game", trials=3000)
    assert (found.method, found.trials) == ("simulated", 3000)
    assert found.expected_value == pytest.approx(3.5, abs=0.15)
    assert "The solver did not finish" in found.why_not_exact


def test_odds_keep_an_exact_mean_beside_simulated_chances(cli, monkeypatch):
    put_in(monkeypatch, "only the mean")
    found = dicesim.odds("plain.py:game", trials=3000)
    assert (found.method, found.expected_value, found.expected_value_low) == ("exact", 3.5, None)
    assert (found.trials, found.probability[6]) == (3000, pytest.approx(1 / 6, abs=0.03))
    shown = cli("odds", "plain.py:game", "--trials", 3000).out
    assert "exact, but the chances are simulated with 3,000 trials" in " ".join(shown.split())


def test_trials_are_for_a_roll_that_must_be_simulated(monkeypatch):
    assert dicesim.odds("d6", trials=500).trials is None
    monkeypatch.setattr(DiceRules, "solve", lambda _: {})
    assert dicesim.odds("d6", trials=500).trials == 500


def test_the_table_and_progress_are_shown_while_the_solver_is_at_work(run_game, monkeypatch):
    put_in(monkeypatch, "slow")
    said = []

    def note(message):
        said.append(message)
        if "1,234 positions so far" in message or "exact values will follow" in message:
            Path("go on").touch()

    monkeypatch.setattr(game_odds, "_FIRST_WORD_SECONDS", 0.05)
    monkeypatch.setattr(game_odds, "_NEXT_WORD_SECONDS", 0.05)
    monkeypatch.setattr(game_odds, "say", note)
    assert dicesim.odds("plain.py:game").method == "exact"

    Path("go on").unlink()
    monkeypatch.setattr(early_table, "_QUICK_SOLVER_SECONDS", 0)
    monkeypatch.setattr(reporter, "say", note)
    done = run_game("plain")
    [table] = [message for message in said if "exact values will follow" in message]
    assert table.split()[-3:] == done.out.split()[-4:-1]

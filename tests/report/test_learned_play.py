"""What is shown of learned play, on games whose answers can be worked out by hand."""

import csv
import io
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import dicesim
from dicesim.analysis.learned_play import LearnedPlay, Stage, learned_play
from dicesim.analysis.results import Results
from dicesim.core.assessment import Assessment
from dicesim.core.learning import Learner, Learning
from dicesim.core.statistics import Estimate, mean_over_learners
from dicesim.own_game.plain import Game
from dicesim.own_game.strategies.learned.practice import practise
from dicesim.report.build import write_report
from dicesim.report.findings import findings
from dicesim.report.learning import findings as learning_findings
from dicesim.sweep.loading import load_sweep
from tests.support import flip_a_bit

GAMES = """
import dicesim

PRICES = {"<b>Ace": 0, "=Two": 3, "Dud": 9}

@dicesim.model
def shop(dice, offered: int = 3) -> int:
    cards = dice.shuffle(list(PRICES))[:offered]
    return PRICES[dice.decide(cards, lowest=True, sees=None)]

@dicesim.model
def duel(dice) -> str:
    # Only the first player's choice counts.
    pick = dice.decide(["good", "bad"], player="first", sees=None)
    dice.decide(["left", "right"], player="second", sees=None)
    return "first" if dice.chance(0.9 if pick == "good" else 0.1) else "second"

@dicesim.model
def idle(dice, chooses: bool = False) -> int:
    return dice.decide([1, 2], sees=None) if chooses else dice.d(2)
"""


def sweep_of(function, games, learners=2, **more):
    Path("games.py").write_text(GAMES)
    return {
        "model": f"games.py:{function}",
        "trials": 20,
        "learn": {"games": games, "learners": learners},
    } | more


def test_a_lone_players_choices_and_skill_are_shown_everywhere(run, cli):
    run(sweep_of("shop", 3000, learners=4, sweep={"offered": [2, 3]}))
    rows = cli("policy", "out", "--where", "offered=2", "--format", "json").json()
    assert list(rows[0]) == ["offered", "line", "option", "offered_", "taken", "share", "at random"]
    assert [row["option"] for row in rows] == ["<b>Ace", "=Two", "Dud"]
    assert [row["share"] for row in rows] == [1, pytest.approx(0.5, abs=0.15), 0]
    assert {(row["line"], row["at random"]) for row in rows} == {("games.py, line 9", 0.5)}
    assert sum(row["taken"] for row in rows) == 4 * (3000 // 20 // 4)
    assert dicesim.policy("out", where={"offered": 2}).to_dict("records") == rows
    as_csv = cli("policy", "out", "--where", "option==Two", "--format", "csv").out
    assert [row["option"] for row in csv.DictReader(io.StringIO(as_csv))] == ["'=Two"] * 2
    assert "Dud" in cli("policy", "out", "--where", "option=Dub").err
    assert "(chances: '<b>Ace'" in cli("replay", "out", "--where", "offered=3", "--range", 0, "--trust").out

    results = Results.read("out")
    # A random card costs 4. The cheaper of two costs 1 on average, and the cheapest of three costs 0.
    for cell, worth in (0, 3), (1, 4):
        assert learned_play(results, cell).skill.overall.value == pytest.approx(worth, abs=0.9)
    assert findings(results)[-1].startswith("More practice would probably add little")
    write_report(results)
    page = Path("out/report.html").read_text()
    assert "Lost by choosing at random" in page
    assert "<b>" not in page
    assert "best" not in page.partition("</style>")[2].partition("base64")[0]
    assert {"learning-curves.png", "options-taken.png"} <= {
        path.name for path in Path("out/figures").iterdir()
    }

    for path in Path("out/ledger/learners").iterdir():
        flip_a_bit(path)
    assert "missing or damaged" in cli("policy", "out").err
    assert not any("practice" in finding for finding in findings(Results.read("out")))


def test_each_player_is_handicapped_alone(run):
    run(sweep_of("duel", 10_000))
    play = learned_play(Results.read("out"), 0)
    assert play.payoff_is_a_chance
    assert play.skill.by_player["first"].value == pytest.approx(0.4, abs=0.12)
    assert play.skill.by_player["second"].value == 0
    assert play.skill.overall.value == pytest.approx(play.skill.by_player["first"].value / 2)
    assert list(dicesim.policy("out", where="player=first").option) == ["good", "bad"]


@pytest.mark.parametrize(
    ("skill", "gain", "start"),
    [
        (10, (2, 1, 3), "More practice would probably help: the second half of the 2,000 practice games"),
        (10, (0.3, 0.1, 0.5), "More practice would probably add little"),
        (10, (1, -1, 3), "It is not clear"),
        (0, (0, 0, 0), "It is not clear"),
    ],
)
def test_more_practice_is_advised_by_what_its_second_half_gained(monkeypatch, skill, gain, start):
    stages = [Stage(0, Estimate(skill, skill - 1, skill + 1), {}), Stage(1000, Estimate(*gain), {})]
    play = LearnedPlay(0, 2000, [], [Assessment(50, False, [], [])], stages)
    monkeypatch.setattr(learning_findings, "reported_cells", lambda _: ([play], ""))
    results = SimpleNamespace(sweep=SimpleNamespace(axes={}, measure_names=["score"]))
    worth, advice = learning_findings.learning_findings(results)
    assert f"would lose {skill} in mean score ({skill - 1} to {skill + 1})" in worth
    assert ("did not clearly beat random choices" in worth) == (skill == 0)
    assert advice.startswith(start)
    assert ("Try 8,000 games" in advice) == ("little" not in start)


@pytest.mark.thorough
def test_a_cell_in_which_nobody_chooses_is_passed_over(run, cli):
    run(sweep_of("idle", 20, learners=1, sweep={"chooses": [False, True]}), no_report=False)
    assert set(dicesim.policy("out").chooses) == {True}
    assert "No cell here has learners" in cli("policy", "out", "--where", "chooses=false").err


def practising(games):
    ((key, rules),) = load_sweep(sweep_of("shop", games)).rules.items()
    return partial(practise, Game(rules.source, rules.arguments, rules.outcomes), key, 0, Learning(games))


def test_the_assessment_is_the_same_however_the_practice_is_cut_up():
    go_on, learner = practising(300), Learner()
    while not learner.is_finished:
        learner = Learner.from_bytes(go_on(learner, seconds=0).to_bytes())
    assert learner.notes == Learner.from_bytes(go_on(Learner(), seconds=600).to_bytes()).notes


def test_the_gain_of_the_second_half_is_measured_against_the_half_way_weights():
    go_on, learner = practising(6000), Learner()
    while learner.progress < 0.5:
        learner = go_on(learner, seconds=0)
    learner.training["half.rows"][:] = 0  # Then it cannot tell the cards apart.
    _, eighth, half = go_on(learner, seconds=600).notes["assessment"].handicaps
    assert half.games == learner.games
    assert eighth.overall.mean == 0
    assert abs(half.overall.mean - 4) < 3 * half.overall.error < 1.6


@pytest.mark.parametrize(("learners", "spread"), [(1, 0), (2, 0), (4, 0), (4, 1)])
def test_the_interval_of_a_loss_holds_the_truth(learners, spread):
    generator, games, held = np.random.default_rng(1), 5, 0
    for _ in range(600):
        losses = generator.normal(generator.normal(0, spread, (learners, 1)), 1, (learners, games))
        found = mean_over_learners(losses.mean(1), losses.std(1, ddof=1) / np.sqrt(games), games)
        held += found.low <= 0 <= found.high
    assert 555 <= held < 600

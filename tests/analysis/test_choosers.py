"""What is shown of games with hidden cards, random choices and several players."""

import io
import json
from pathlib import Path

import numpy as np
import pytest

import dicesim
from dicesim.analysis.results import Results
from dicesim.analysis.trust import trusted_part
from dicesim.core.errors import InputError
from dicesim.core.policy import Policy, without_noise
from dicesim.report.policy_maps import policy_maps
from dicesim.store.segment import encode_segment

pytestmark = pytest.mark.slow

KUHN = '''
from typing import NamedTuple

class Hand(NamedTuple):
    gain: int
    pot: int

@dicesim.model
def play(dice, ante: int = 1) -> Hand:
    """Kuhn poker."""
    first, second, _ = dice.shuffle([1, 2, 3])
    print("dealt", first, second)
    wins = ante if first > second else -ante
    if dice.decide(["check", "bet"], sees={"card": first}) == "bet":
        if dice.decide(["fold", "call"], lowest=True, sees={"card": second}) == "call":
            return Hand(2 * wins, 4 * ante)
        return Hand(ante, 3 * ante)
    if dice.decide(["check", "bet"], lowest=True, sees={"card": second}) == "check":
        return Hand(wins, 2 * ante)
    if dice.decide(["fold", "call"], sees={"card": first}) == "call":
        return Hand(2 * wins, 4 * ante)
    return Hand(-ante, 3 * ante)
'''
KINGMAKER = """
@dicesim.model
def play(dice) -> str:
    choice = dice.d(2)
    if dice.decide(["in", "out"], player="ann", sees={"choice": choice}) == "out" and choice == 1:
        return "ann"
    player = dice.d(2)
    dice.decide(["wait"], player="bob", sees={"player": player})
    return dice.decide(["bob", "ann"], player="cy", sees=None)
"""
PENNIES = """
@dicesim.model
def play(dice, draws: bool = False) -> str:
    mine = dice.decide([0, 1], player="ann", sees=None)
    if draws and dice.chance(0.5):
        return "draw"
    return "ann" if dice.decide([0, 1], player="bob", sees=None) == mine else "bob"
"""


def sweep_of(text, **more):
    Path("game.py").write_text("import dicesim\n" + text)
    return {"model": "game.py:play", "trials": 300, **more}


def test_kuhn_poker_shows_its_chances_and_gives_exact_verdicts_on_the_mean_alone(run, cli):
    gain = run(sweep_of(KUHN, sweep={"ante": [1, 2]}))
    rows = cli("policy", "out", "--where", "ante=1", "--where", "side=lowest", "--format", "json").json()
    # The second player's strategy is the same in every equilibrium (Kuhn, 1950).
    checked = {row["card"]: row for row in rows if row["chance of bet"] is not None}
    assert [checked[card]["choice"] for card in (1, 2, 3)] == ["check or bet, at random", "check", "bet"]
    assert [checked[card]["chance of bet"] for card in (1, 2, 3)] == pytest.approx([1 / 3, 0, 1])
    results = Results.read("out")
    assert any(
        "for the player who wants the lowest mean “gain”" in chart.title for chart in policy_maps(results)
    )

    def basis(*words):
        done = cli("best", "out", "--among", "ante", "--format", "json", *words)
        assert "are an equilibrium" in done.err
        return {row["basis"] for row in done.json()}

    assert basis() == {"exact"}
    assert basis("--measure", "pot") == basis("--show", "at_least") == {"simulated"}
    pot = dicesim.open("out", "pot")
    assert pot.under_equilibrium.all() and pot.expected_value_exact.notnull().all()
    assert [dicesim.best(data, "ante")[0]["basis"] for data in (gain, pot)] == ["exact", "simulated"]
    with pytest.raises(InputError, match="exact values only"):
        dicesim.best(gain, "ante", show="std_dev")
    assert "under_equilibrium" not in cli("query", "out").out
    assert cli("query", "out", "--measure", "pot", "--format", "json").json()[0]["under_equilibrium"] is True
    assert cli("verify", "out").status == 0
    with np.load(io.BytesIO(encode_segment({"key": results.records[0]}))) as segment:
        assert json.loads(segment["index"].tobytes())["format"] == 4
    for format in ("table", "csv"):
        told = cli("replay", "out", "--where", "ante=1", "--range", "5", "--trust", "--format", format)
        assert (told.out if format == "table" else told.err).count("dealt") == 1


@pytest.mark.thorough
def test_races_diffs_and_pages_go_by_the_trials_for_other_measures(run, cli):
    find = {"among": "ante", "measure": "pot"}
    run(sweep_of(KUHN, sweep={"ante": [1, 2]}, trials=2000, find=find), no_report=False)
    assert "exact" not in Results.read("out").sweep.rulings.reasons
    assert ", under this equilibrium" in Path("out/report.html").read_text()
    run(sweep_of(KUHN.replace("4 * ante", "40 * ante"), sweep={"ante": [1, 2]}), "other")
    changes = cli("diff", "out", "other", "--measure", "pot", "--format", "json").json()
    assert [row["difference_exact"] for row in changes] == [None, None]


@pytest.mark.thorough
def test_a_chance_to_win_belongs_to_the_game_unless_it_can_be_drawn(run):
    for draws in (False, True):
        data = run(sweep_of(PENNIES, sweep={"draws": [draws]}), f"out{draws}")
        assert data.probability_exact.notnull().all()
        assert trusted_part(data).probability_exact.isnull().values.all() == draws


def test_three_players_are_named_and_the_users_names_come_first(run, cli):
    run(sweep_of(KINGMAKER))
    rows = cli("policy", "out", "--where", "player_=ann", "--format", "json").json()
    assert [(row["choice"], row["choice_"], row["player"]) for row in rows] == [
        (1, "out", None),
        (2, "in", None),
    ]
    status = cli("status", "out").out
    assert "cy can have equally good options" in status
    assert "line 10 sees only its options." in status


def test_odds_keep_their_notes_apart_from_the_docstring():
    sweep_of(KUHN)
    odds = dicesim.odds("game.py:play")
    assert odds.reading == "Kuhn poker."
    assert odds.notes[0] == "The choice at game.py, line 15 sees card."
    assert "under this equilibrium" in odds.notes[-1]


def policy_of(body) -> Policy:
    from dicesim.sweep.loading import one_cell

    sweep_of(
        f"@dicesim.model(perfect_information=True)\ndef play(dice, faces: tuple[int, ...] = (6, 4)):\n{body}"
    )
    rules = one_cell("game.py:play", None)[2]
    solution = rules.guarded(rules.solution, None)[0]
    assert solution.policy, solution.why_not
    return solution.policy


@pytest.mark.parametrize(
    ("loop", "columns"),
    [
        ("rerolls in (2, 1)", {"rerolls": [1, 2]}),
        ("turn in range(1, 6, 2)", {"turn": [1, 3, 5]}),
        ("_ in range(3)", {"repeats still to come": [0, 1, 2]}),
        ("size in (6, 6, 4)", {"size": [4, 6], "size still to come": ["[4]", "[6, 4]", "[]"]}),
        ("size in faces", {"size still to come": ["[4]", "[]"]}),
        ("n, size in enumerate(faces)", {"n, size still to come": ["[(1, 4)]", "[]"]}),
    ],
)
def test_a_loop_is_told_in_the_games_words(loop, columns):
    turn = "        face = dice.d(6)\n        if dice.decide([True, False]):\n            return face\n"
    [place] = policy_of(f"    for {loop}:\n{turn}    return 0").places
    assert {each.name: each.labels for each in place.variables if each.name != "face"} == columns


def test_a_value_that_waits_for_a_choice_is_named_by_its_code():
    [place] = policy_of("    return (dice.d(3) - 2) * dice.decide([1, -1])").places
    assert [(each.name, each.labels) for each in place.variables] == [("dice.d(3) - 2", [-1, 0, 1])]


def test_a_chooser_who_must_remember_is_said_to_recall_and_not_to_see():
    look = "    secret = dice.d(2)\n    dice.decide([0], sees=secret)\n"
    sweep_of(f"@dicesim.model\ndef play(dice):\n{look}    return dice.decide([1, 2], sees=None) == secret")
    assert dicesim.odds("game.py:play").notes == (
        "The choice at game.py, line 5 sees secret.",
        "The choice at game.py, line 6 sees only its options, and recalls earlier turns.",
    )


def test_rounding_noise_is_zero_but_a_tiny_chance_is_not():
    values = np.array([7.8e-18, 0.5])
    assert without_noise(values, np.array([-1.0, 1.0])).tolist() == [0, 0.5]
    assert without_noise(values, np.array([0.0, 1.0])).tolist() == [7.8e-18, 0.5]

"""Practice gives the same weights however it is run, keeps to bounded memory, and refuses bad input."""

import gc
import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.learning import Learner, Learning
from dicesim.own_game.strategies.learned.network import Network
from dicesim.own_game.strategies.learned.playing import LearnedGame
from dicesim.own_game.strategies.learned.practice import practise
from tests.own_game.learned.learning import every_play, learned, mean_of, small_game
from tests.own_game.solving import KEY, game_text, rules_of


def game_of(body, before="", returns="int"):
    return rules_of(game_text(body, before=before).replace("(dice):", f"(dice) -> {returns}:")).game()


def digest_of(game, learner):
    trials = LearnedGame(game, [learner]).trials(KEY, 0, 100).tolist()
    parts = [learner.weights[name].tobytes() for name in sorted(learner.weights)]
    return hashlib.sha256(repr((parts, learner.notes["curve"], trials)).encode()).hexdigest()


def market_digest():
    game = small_game("market")
    return digest_of(game, learned(game, 400))


@pytest.mark.slow
def test_practice_cut_into_saved_pieces_gives_the_same_learner():
    game, learner, pieces = small_game("market"), Learner(), 0
    while not learner.is_finished:
        learner = Learner.from_bytes(practise(game, KEY, 0, Learning(400), learner, 0).to_bytes())
        pieces += 1
    assert (pieces, learner.games, learner.training) == (13, 400, {})
    assert digest_of(game, learner) == market_digest() != digest_of(game, learned(game, 400, number=1))


@pytest.mark.thorough
def test_a_process_without_vector_instructions_gives_the_same_bits():
    from numpy._core._multiarray_umath import __cpu_dispatch__

    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__),
        "PYTHONHASHSEED": "7",
        "PYTHONPATH": str(Path(__file__).parents[3]),
    }
    program = "from tests.own_game.learned.test_practice import market_digest; print(market_digest())"
    printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | plain, text=True)
    assert printed.strip() == market_digest()


def test_a_trial_does_not_depend_on_those_played_before_it():
    game = small_game("market")
    learners = [learned(game, 100, number) for number in range(2)]
    whole = LearnedGame(game, learners).trials(KEY, 0, 200)
    assert LearnedGame(game, learners).trials(KEY, 130, 200).tolist() == whole[130:].tolist()
    for number, learner in enumerate(learners):  # The dice of this game do not depend on its choices.
        alone = LearnedGame(game, [learner]).trials(KEY, 0, 200)
        assert alone[number::2].tolist() == whole[number::2].tolist()
        assert alone.tolist() != whole.tolist()


def test_a_rivals_secret_moves_neither_the_chances_nor_the_luck_of_a_choice():
    body = """
secret = SECRETS.pop() if SECRETS else dice.d(3)
for _ in range(secret):
    dice.decide([0, 1, secret], True, sees=secret)
return dice.decide(range(8), sees=None) * (1 if secret > 3 else dice.choice([-1, 1]))
"""
    game = game_of(body, before="SECRETS = []")
    learner, picks = learned(game, 100), []
    for secret in (4, 9):
        game.function.__globals__["SECRETS"] += [secret] * 64
        picks.append(LearnedGame(game, [learner]).trials(KEY, 0, 64).tolist())
    assert picks[0] == picks[1]
    assert len(np.unique(picks[0])) > 2


def test_the_features_and_the_curve_stop_growing():
    game = game_of("return dice.decide([0, 1], sees={str(dice.d(10**6)) for _ in range(20)})")
    learner = learned(game, 1_500)
    assert len(learner.weights["words"]) == limits.LEARNED_FEATURES
    assert len(learner.notes["curve"]) == 40
    assert LearnedGame(game, [learner]).trials(KEY, 0, 100).mean() == 1


@pytest.mark.parametrize("body", ["return dice.d(6)", "return dice.decide([dice.d(6)], sees=None)"])
def test_a_game_with_nothing_to_choose_is_played_as_it_is(body):
    game = game_of(body)
    expected = game_of("return dice.d(6)").trials(KEY, 0, 100).tolist()
    assert LearnedGame(game, [learned(game, 100)]).trials(KEY, 0, 100).tolist() == expected


def test_practice_ends_early_if_the_game_never_decides():
    assert learned(game_of("return dice.d(6)"), None).games < 20_000


def test_a_winner_who_seldom_chooses_is_still_a_player():
    body = """
if dice.chance(0.002):
    dice.decide([0, 1], sees=None, player="shy")
return dice.decide(["shy", "bold"], sees=None, player="bold")
"""
    game = game_of(body, returns="str")
    assert set(LearnedGame(game, [learned(game, 100)]).choosers) == {"shy", "bold"}


def test_a_call_that_is_first_met_late_is_learned_too():
    body = """
face = dice.d(2)
PLAYED.append(None)
if len(PLAYED) < 100:
    return {"early": dice.decide([0, 1], sees=None, player="early"), "late": 0}
return {"early": 0, "late": int(dice.decide([1, 2], sees={"face": face}, player="late") == face)}
"""
    game = game_of(body, before="PLAYED = []", returns="dict[str, int]")
    assert mean_of(every_play(game, learned(game, 3_000)), lambda result: dict(result)["late"]) > 0.95


LATER = "dice.decide([0, 1], sees={} if dice.d(20) == 1 else 0)\nreturn 1"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return dice.decide([0, 1])", "must be told what it sees"),
        (LATER.format("len"), "cannot be shown a builtin_function"),
        (LATER.format("[b'x']"), "cannot be shown a bytes"),
        (LATER.format("{'a': float('nan')}"), "cannot be shown NaN"),
        (LATER.format("[0] * 20_001"), "up to 20,000 values"),
        ("return dice.decide(range(10**30), sees=0)", "up to 20,000 values"),
        ("a = []; a += [a, a]; return dice.decide([0, 1], sees=a)", "holds itself"),
        ("while dice.decide([1, 2], sees=0): pass", "go on for ever"),
        ("return dice.decide([0], sees=0) + dice.decide([0], sees=0, player=0)", "`player=` in some calls"),
        ("return dice.decide([0], dice.chance(0.5), sees=0, player='a')", "Keep to one aim"),
    ],
)
def test_a_bad_decision_is_refused_with_its_line(body, words):
    with pytest.raises(DicesimError, match=words) as refusal:
        learned(game_of(body), 200)
    assert f"line 5:\n    {body.splitlines()[0]}" in str(refusal.value)


@pytest.mark.parametrize(
    ("player", "result", "returns", "words"),
    [
        ("'a'", "'A'", "str", "It can be 'A', but the players who choose are a"),
        ("'a'", "1", "int", "might be a seat or a score"),
        ("'a'", "{'b': 1}", "dict[str, int]", "a dict without 'a'"),
        ("None", "'won'", "str", "is not a number"),
        ("None", "None", "int | None", "can be None"),
    ],
)
def test_a_result_that_gives_no_payoff_is_refused(player, result, returns, words):
    game = game_of(f"dice.decide([0, 1], sees=0, player={player})\nreturn {result}", returns=returns)
    with pytest.raises(DicesimError, match=words):
        learned(game, 50)


def test_a_game_that_pays_a_learner_to_stall_is_refused_with_its_line():
    game = game_of("score = 0\nwhile dice.decide([False, True], sees=None):\n    score += 1\nreturn score")
    with pytest.raises(DicesimError, match=r"line 6:\n.*\n.*go on for ever"):
        learned(game, 1_000)


def test_a_learner_goes_on_for_longer_than_it_ever_practised_where_that_pays():
    game = game_of("n = 0\nwhile n < 900 and dice.decide([False, True], sees=None):\n    n += 1\nreturn n")
    assert LearnedGame(game, [learned(game, 1_000)]).trials(KEY, 0, 5).ravel().tolist() == [900] * 5


@pytest.mark.slow
def test_networks_are_freed_without_waiting_for_a_collection():
    game = small_game("market")
    gc.collect()
    gc.disable()
    try:
        LearnedGame(game, [learned(game, 40)]).trials(KEY, 0, 10)
        assert not [each for each in gc.get_objects() if type(each) is Network]
    finally:
        gc.enable()


def test_a_pass_that_costs_nothing_does_not_keep_a_trial_from_ending():
    game = game_of("while dice.decide(['pass', 'go'], sees=None) == 'pass':\n    pass\nreturn 1")
    assert LearnedGame(game, [learned(game, 300)]).trials(KEY, 0, 100).sum() == 100

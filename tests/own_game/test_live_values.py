"""A function that differs from its source must not be swapped for it silently."""

import importlib
import random
import re
import sys
from pathlib import Path

import pytest

import dicesim
from dicesim.sweep.loading import load_sweep
from tests.own_game.scripts import game_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RULES = """
import dataclasses, enum, functools, time
START = time.time()
BONUS, SEEN, TABLE = 0, {}, None
RARE, MODIFIERS, WORTH, calls = 0, {}, {"gem": 1}, 0
JACKPOTS = {}
Suit = enum.Enum("Suit", "red black")

@dataclasses.dataclass
class Unit:
    health: int = 3

class Board:
    size = 10
    def __init__(self):
        self.trap, self.prize, self.visits = 4, 0, {}

HERO, BOARD, DECK = Unit(), Board(), [Suit.red, Suit.black]

@functools.cache
def worth(face):
    global TABLE
    TABLE = TABLE or list(range(7))
    return SEEN.setdefault(face, TABLE[face]) + BONUS + HERO.health + Board.size + BOARD.trap + len(DECK)

def jackpot():
    JACKPOTS["won"] = True
    return RARE + MODIFIERS.get("luck", 0) + WORTH["gem"] + BOARD.prize

def score(dice):
    global calls
    calls += 1
    print("scoring after", time.time() - START)
    BOARD.visits["start"] = True
    return jackpot() if dice.d(100_000) == 1 else worth(dice.d(6))
"""
GAME = """
import dicesim, live_rules

@dicesim.model
def game(dice):
    return live_rules.score(dice)
"""


@pytest.fixture
def modules(monkeypatch):
    Path("live_rules.py").write_text(RULES)
    Path("live_game.py").write_text(GAME)
    monkeypatch.syspath_prepend(Path.cwd())
    yield importlib.import_module("live_game").game, sys.modules["live_rules"]
    del sys.modules["live_game"], sys.modules["live_rules"]


@pytest.mark.thorough
def test_caches_that_playing_has_filled_are_no_change(modules):
    game, rules = modules
    dicesim.play(game)
    rules.jackpot()
    assert rules.SEEN and rules.JACKPOTS and rules.calls
    assert dicesim.odds(game, trials=2000).expected_value == pytest.approx(3.5 + 19, abs=0.15)


def plan(game):
    return load_sweep({"model": game, "trials": 1}).resolved


@pytest.mark.slow
@pytest.mark.thorough(keep_every=4)
@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda rules: setattr(rules, "BONUS", 5), "BONUS"),
        (lambda rules: setattr(rules.HERO, "health", 50), "HERO.health"),
        (lambda rules: setattr(rules.Board, "size", 50), "size"),
        # No trial that is tried would show the rest.
        (lambda rules: setattr(rules, "RARE", 5), "RARE"),
        (lambda rules: setattr(rules.BOARD, "prize", 50), "BOARD.prize"),
        (lambda rules: rules.MODIFIERS.update(luck=2), "MODIFIERS"),
        (lambda rules: rules.WORTH.update(gem=2), "WORTH['gem']"),
        (lambda rules: setattr(rules, "jackpot", lambda: 7), "jackpot"),
    ],
)
def test_a_value_set_from_outside_a_module_is_refused_by_name(modules, change, named):
    game, rules = modules
    change(rules)
    with pytest.raises(dicesim.DicesimError, match=f"^{re.escape(named)} has another value"):
        plan(game)


@pytest.mark.slow
def test_play_odds_and_run_all_refuse_a_patched_game(modules):
    game, rules = modules
    rules.BONUS = 5
    for ask in (
        dicesim.play,
        dicesim.odds,
        lambda game: dicesim.run({"model": game, "trials": 1}, no_prefect=True),
    ):
        with pytest.raises(dicesim.DicesimError, match=r"^BONUS has another value"):
            ask(game)


@pytest.mark.slow
def test_a_cache_that_holds_wrong_answers_is_caught_by_playing(modules):
    game, rules = modules
    rules.SEEN[6] = 600
    with pytest.raises(dicesim.DicesimError, match="same dice, game returns 619 here, and returns 25"):
        plan(game)


def test_the_check_leaves_the_caller_s_caches_generators_and_output_alone(modules, capsys):
    game, rules = modules
    random.seed(1)
    plan(game)
    assert (rules.SEEN, rules.TABLE, rules.calls, rules.BOARD.visits) == ({}, None, 0, {})
    assert rules.worth.cache_info().currsize == 0
    assert random.random() == random.Random(1).random()
    assert capsys.readouterr().out == ""


def test_a_script_s_patched_constant_is_used_and_is_part_of_the_key():
    game = game_of("""
        BONUS, SEEN = 0, {}
        def bonus():
            return SEEN.setdefault(BONUS, BONUS)
        @model
        def game(dice) -> int:
            return dice.d(1) + bonus()
    """)
    before = plan(game).keys
    assert plan(game).keys == before
    game.__globals__["bonus"].__globals__["BONUS"] = 5
    assert plan(game).keys != before
    assert dicesim.play(game).result == dicesim.odds(game).expected_value == 6


@pytest.mark.slow
def test_a_script_s_function_is_refused_if_its_module_is_patched(modules):
    game = game_of("""
        import live_rules
        live_rules.RARE = 5
        @model
        def game(dice) -> int:
            return live_rules.score(dice)
    """)
    with pytest.raises(dicesim.DicesimError, match=r"^RARE has another value"):
        plan(game)

"""A function that differs from its source must not be swapped for it silently."""

import functools
import importlib
import sys
from pathlib import Path

import pytest

import dicesim

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RULES = """
import dataclasses, enum, functools
BONUS, SEEN, TABLE = 0, {}, None
Suit = enum.Enum("Suit", "red black")

@dataclasses.dataclass
class Unit:
    health: int = 3

class Board:
    size = 10
    def __init__(self):
        self.trap = 4

HERO, BOARD, DECK = Unit(), Board(), [Suit.red, Suit.black]

@functools.cache
def worth(face):
    global TABLE
    TABLE = TABLE or list(range(7))
    return SEEN.setdefault(face, TABLE[face]) + BONUS + HERO.health + Board.size + BOARD.trap + len(DECK)
"""
GAME = """
import dicesim, live_rules

@dicesim.model
def game(dice):
    return live_rules.worth(dice.d(6))
"""


@pytest.fixture
def modules(monkeypatch):
    Path("live_rules.py").write_text(RULES)
    Path("live_game.py").write_text(GAME)
    monkeypatch.syspath_prepend(Path.cwd())
    yield importlib.import_module("live_game").game, sys.modules["live_rules"]
    del sys.modules["live_game"], sys.modules["live_rules"]


def test_caches_that_playing_has_filled_are_no_change(modules):
    game, rules = modules
    dicesim.play(game)
    assert rules.SEEN
    assert dicesim.odds(game).expected_value == pytest.approx(3.5 + 19)


@pytest.mark.parametrize(
    ("owner", "attribute", "named"),
    [
        ("", "BONUS", "BONUS"),
        ("HERO", "health", "HERO"),
        ("Board", "size", "size"),
        ("BOARD", "trap", "BOARD"),
    ],
)
def test_a_value_set_from_outside_is_named(modules, owner, attribute, named):
    game, rules = modules
    setattr(getattr(rules, owner, rules), attribute, 50)
    with pytest.warns(UserWarning, match=f"^{named} has another value") as caught:
        dicesim.odds(game)
    assert caught[0].filename == __file__


BASE = 100


def test_a_default_whose_name_was_bound_again_is_named(monkeypatch):
    @functools.lru_cache
    def squared(face):
        return face * face

    @dicesim.model
    def game(dice, bonus=BASE):
        return squared(dice.d(2)) + bonus

    assert dicesim.odds(game).expected_value == 102.5
    monkeypatch.setitem(globals(), "BASE", 5)
    with pytest.warns(UserWarning, match="^A default of game has another value"):
        dicesim.odds(game)

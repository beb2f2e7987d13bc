"""The walk finds what a game's own code can reach, and nothing else in its file."""

from pathlib import Path

import pytest

from dicesim.core.datafiles import DataFiles
from dicesim.own_game.loading.finding import find_source
from dicesim.own_game.loading.walk import Walk

HELPERS = """
import dataclasses, functools, dicesim

def ask(dice):
    return dice.decide([1, 2])

def closure(inner):
    return lambda dice: inner(dice)

@dataclasses.dataclass
class Hero:
    def act(self, dice):
        return ask(dice)

    def rest(self, dice):
        "It never calls dice.decide."
        return 1

HIDDEN = {"a": [functools.partial(closure(ask))]}

@dicesim.model
def other(dice):
    return ask(dice)
"""


@pytest.mark.parametrize(
    ("parameters", "body", "decides"),
    [
        ("", "return dice.d(6)  # Not dice.decide", False),
        ("", "return Hero().rest(dice)", False),
        ("", "import math; return math.floor(2.5)", False),
        ("", "return Hero().act(dice)", True),
        ("heroes: list[Hero]", "return heroes[0].act(dice)", True),
        ("", "return HIDDEN['a'][0](dice)", True),
        ("", "print(ask(dice))", True),
        ("", "return getattr(dice, 'dec' + 'ide')([1])", True),
        ("", "return globals()['ask'](dice)", True),
        ("", "import beside; return beside.ask(dice)", True),
    ],
)
def test_only_code_that_the_game_can_reach_counts_as_using_an_attribute(parameters, body, decides):
    Path("game.py").write_text(f"{HELPERS}\n@dicesim.model\ndef game(dice, {parameters}):\n    {body}\n")
    source = find_source("game.py:game", DataFiles(Path.cwd()))
    assert Walk(source).may_use_attribute("decide") is decides

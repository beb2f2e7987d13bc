"""A move such as `Pass()` is told from another by its class alone."""

import math

import pytest

from dicesim.core.learning import Learner, Learning
from dicesim.own_game.strategies.learned.playing import LearnedGame
from dicesim.own_game.strategies.learned.practice import practise
from tests.own_game.solving import KEY, game_text, mean, rules_of

COPYING = """
moves = [Pass(), Fold()]
shown = dice.choice(moves)
return type(dice.decide(moves, sees=shown)) is type(shown)
"""
CLASSES = {
    "dataclass": "from dataclasses import dataclass as d\n@d\nclass Pass: ...\n@d\nclass Fold: ...",
    "named tuple": "from typing import NamedTuple\nclass Pass(NamedTuple): ...\nclass Fold(NamedTuple): ...",
}


@pytest.mark.thorough
@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize(("sees", "chance"), [("shown", 1), ("None", 0.5)])
def test_best_play_tells_them_apart(kind, sees, chance):
    text = game_text(COPYING.replace("sees=shown", f"sees={sees}"), before=CLASSES[kind])
    assert mean(rules_of(text).solve()["result"]) == chance


@pytest.mark.parametrize("kind", CLASSES)
def test_a_learner_tells_them_apart(kind):
    game = rules_of(game_text(COPYING, before=CLASSES[kind])).game()
    learner = practise(game, KEY, 0, Learning(1_000), Learner(), math.inf)
    assert LearnedGame(game, [learner]).trials(KEY, 0, 50).all()

"""A learner wants the highest mean, even where a rare prize or disaster makes most of it."""

import math

import pytest

from dicesim.core.learning import Learner, Learning
from dicesim.own_game.strategies.learned.playing import LearnedGame
from dicesim.own_game.strategies.learned.practice import practise
from tests.own_game.solving import KEY, game_text, rules_of

GAMBLE = """
if dice.decide(["safe", "bet"], sees=None) == "safe":
    return 0
return sign * (3 * sides * (dice.d(sides) == 1) - 1)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("sign", "better"), [(1, "bet"), (-1, "safe")], ids=["prize", "disaster"])
@pytest.mark.parametrize(
    ("sides", "games"), [(20, 4_000), pytest.param(100, 40_000, marks=pytest.mark.thorough)]
)
def test_a_rare_result_counts_for_all_that_it_is_worth(sign, better, sides, games):
    """The bet's mean is twice the sign, though it nearly always pays the opposite way."""
    game = rules_of(game_text(GAMBLE, "dice, sign: int, sides: int"), sign=sign, sides=sides).game()
    for number in range(3):
        learner, choices = practise(game, KEY, number, Learning(games), Learner(), math.inf), []
        list(LearnedGame(game, [learner]).fresh_games(KEY, 20, watch=choices.append))
        assert {choice.options[choice.pick] for choice in choices} == {better}

"""`choice` refuses a mapping in every engine."""

import pytest

from dicesim.core.errors import DicesimError
from dicesim.own_game.dice.base import NOT_A_MAPPING
from dicesim.own_game.states.replaying import ScriptedDice
from tests.own_game.solving import KEY, game_text, rules_of

IMPORTS = "from collections import Counter, defaultdict\nfrom types import MappingProxyType"


@pytest.mark.parametrize("weights", ["", ", [1, 1]"])
@pytest.mark.parametrize("kind", ["dict(", "Counter(", "defaultdict(int, ", "MappingProxyType("])
def test_trials_stories_and_the_solver_refuse_a_mapping(kind, weights):
    body = f"return dice.d(2) + dice.choice(FACES{weights})"
    before = f"{IMPORTS}\nFACES = {kind}{{0: 70, 1: 30}})"
    rules = rules_of(game_text(body, before=before).replace("(dice):", "(dice) -> int:"))
    for engine in (rules, rules.paired("7" * 32)):
        with pytest.raises(DicesimError, match="not a mapping"):
            engine.trials(KEY, 0, 1)
        with pytest.raises(DicesimError, match="not a mapping"):
            engine.story(KEY, 0)
    for shortcuts in (True, False):
        solution = rules.solution(None, shortcuts)
        assert not solution.answers
        assert NOT_A_MAPPING in solution.why_not


def test_scripted_dice_refuse_a_mapping():
    with pytest.raises(TypeError, match="not a mapping"):
        ScriptedDice([]).choice({0: 70, 1: 30})

"""Trials that choose by sight: what their choices depend on, and what they leave alone."""

from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from dicesim.core.reasons import TooLarge
from dicesim.own_game.states.solve import solve
from tests.own_game.secrets.judging import Loaded, assert_best, assert_trials_fit, solved
from tests.own_game.solving import KEY, game_text, mean, rules_of

RESULT = """
from typing import NamedTuple
class Result(NamedTuple):
    gain: int
    bet: bool
    called: bool
    luck: int
"""
BLUFF = """
ours, theirs = dice.d(3), dice.d(3)
bet = dice.decide([False, True], sees=ours)
called = bet and dice.decide([False, True], lowest=True, sees=theirs)
showdown = (ours > theirs) - (ours < theirs)
gain = stake * showdown if called else 1 if bet else showdown
return Result(gain, bet, called, 100 * ours + 10 * theirs + dice.d(9))"""


def bluff(body=BLUFF, **params):
    return rules_of(game_text(body, "dice, stake=3", RESULT), **params)


def test_changing_only_what_a_chooser_cannot_see_never_changes_its_choice():
    rules = bluff()
    policy, bets, calls = solved(rules).policy, defaultdict(set), defaultdict(set)
    with rules.following(policy).playing() as game:
        for trial, _ in game.dice_for(KEY, 0, 100):
            for faces in product([1, 2, 3], repeat=3):
                result = game.play(Loaded(faces))
                bets[trial, faces[0]].add(result.bet)
                if result.bet:
                    calls[trial, faces[1]].add(result.called)
    assert all(len(choices) == 1 for choices in [*bets.values(), *calls.values()])
    assert set().union(*(bets[trial, 1] for trial in range(100))) == {False, True}


def test_one_sides_random_choice_tells_nothing_of_the_others():
    body = """
ours = dice.decide([0, 1], sees=None)
theirs = dice.decide([0, 1], lowest=True, sees=None)
return Result(int(ours == theirs), True, True, 2 * ours + theirs)"""
    assert_trials_fit(rules := bluff(body), assert_best(rules))


@pytest.mark.parametrize("luck", ["", "7" * 32])
def test_random_choices_leave_the_dice_as_they_are_and_do_not_depend_on_shards(luck):
    rules = bluff()
    solution = solved(rules)
    playing = rules.paired(luck).following(solution.policy)
    whole = playing.trials(KEY, 0, 300)
    parts = [playing.trials(KEY, *bounds) for bounds in [(0, 1), (1, 70), (70, 128), (128, 300)][::-1]][::-1]
    for name, column in whole.items():
        assert np.concatenate([part[name] for part in parts]).tolist() == column.tolist()
    assert set(whole["bet"][whole["luck"] // 100 == 1]) == {0, 1}
    assert_trials_fit(rules.paired(luck), solution)

    by_a_rule = BLUFF.replace("dice.decide([False, True],", "bool(dict(").replace("ours)", "ours))")
    plain = bluff(by_a_rule.replace("sees=theirs)", "sees=theirs))")).paired(luck)
    assert plain.trials(KEY, 0, 300)["luck"].tolist() == whole["luck"].tolist()


@pytest.mark.thorough
def test_a_paired_sweep_of_a_game_in_two_files_and_a_class_fits_its_exact_values(run):
    Path("seats.py").write_text("""
class Seat:
    def __init__(self, dice, is_second):
        self.dice, self.is_second, self.card = dice, is_second, dice.d(3)

    def dares(self):
        return self.dice.decide(
            [False, True], lowest=self.is_second, sees=self.card
        )
""")
    body = """
first, second = Seat(dice, False), Seat(dice, True)
showdown = (first.card > second.card) - (first.card < second.card)
if not first.dares():
    return showdown
return stake * showdown if second.dares() else 1"""
    text = game_text(body, "dice, stake=3", "from seats import Seat")
    values = [mean(assert_best(rules_of(text, stake=stake)).answers["result"]) for stake in (2, 3)]
    results = run({"model": "game.py:play", "sweep": {"stake": [2, 3]}, "trials": 5_000, "paired": True})
    assert results.expected_value_exact.values.tolist() == pytest.approx(values)
    assert results.expected_value.values.tolist() == pytest.approx(values, abs=0.08)


@pytest.mark.thorough(keep_every=2)
@pytest.mark.parametrize("other", ["secret", "dice.decide([0, 1], lowest=True, sees=None)"])
def test_a_game_with_too_many_histories_is_refused_for_that(other):
    body = f"""
secret, score = dice.d(2) - 1, 0
for turn in range(30):
    hint = dice.chance((turn + 1 + 9 * secret) ** -0.5)
    score += dice.decide([0, 1], sees=hint) == {other}
return score"""
    solution = solve(rules_of(game_text(body)).game(), 2_000)
    assert solution.is_refusal
    assert isinstance(solution.reason, TooLarge)
    assert "too many different histories" in solution.why_not
    assert "game.py, line 8" in solution.why_not

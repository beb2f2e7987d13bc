"""The shipped game of bluff, against the table of every pure strategy of one side and the other."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from tests.agreement import assert_histogram_fits
from tests.own_game.solving import KEY, mean, rules_of
from tests.support import ROOT

GAME = ROOT / "configs/games/smuggler.py"
CHANCE_OF_DUTY = {0: 3 / 6, 2: 2 / 6, 5: 1 / 6}


def table(fine):
    """A row for each way to claim, and a column for each set of claims that the guard opens."""

    def saved(duty, claim, opens):
        if not opens:
            return duty - claim
        return 2 if claim == duty else -fine

    guards = [dict(zip(CHANCE_OF_DUTY, opens, strict=True)) for opens in product([False, True], repeat=3)]
    smugglers = [{0: 0, 2: silk, 5: jewels} for silk, jewels in product([0, 2], [0, 2, 5])]
    return np.array(
        [
            [
                sum(CHANCE_OF_DUTY[duty] * saved(duty, claim, opens[claim]) for duty, claim in claims.items())
                for opens in guards
            ]
            for claims in smugglers
        ]
    )


def worth_of_mixing(payoffs):
    """Von Neumann's programme, for a table that is first made positive."""
    shift = 1 - payoffs.min()
    rows, columns = payoffs.shape
    return 1 / linprog(np.ones(rows), -(payoffs + shift).T, -np.ones(columns)).fun - shift


@pytest.mark.parametrize("fine", [1, 3, 6])
def test_the_smuggler_lies_at_random_and_gains_more_than_by_any_fixed_rule(fine):
    rules = rules_of(GAME, "gate", fine=fine)
    solution = rules.solution(None)
    saved = solution.answers["saved"]
    assert mean(saved) == pytest.approx(worth_of_mixing(table(fine)), abs=1e-9)
    assert mean(saved) > table(fine).min(axis=1).max() + 0.1
    totals = rules.following(solution.policy).totals(KEY, 0, 2000)
    assert_histogram_fits(totals["saved"], saved.values, saved.probabilities)


@pytest.mark.parametrize(("strategy", "row"), [("always lie", 0), ("never lie", -1)])
def test_the_guard_makes_the_most_of_a_fixed_rule(strategy, row):
    saved = rules_of(GAME, "gate", strategy=strategy).solve()["saved"]
    assert mean(saved) == pytest.approx(table(3)[row].min(), abs=1e-9)

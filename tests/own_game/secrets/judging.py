"""Compares a solved game with brute force, and with its own trials."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.stats import binomtest

from dicesim.core.measures.keyed import KeyedMoments
from dicesim.core.measures.labelled import LabelChances
from dicesim.own_game.dice.base import Dice
from dicesim.own_game.states.solve import USUAL, solve_by
from dicesim.own_game.strategies.by_sight import _Row, _SeeingDice
from tests.own_game.secrets.brute_force import every_play, matrix_value, pure_strategies
from tests.own_game.solving import KEY, chances


def solved(rules):
    """Solves by the first plan, so that no other can cover for it."""
    solution = solve_by(USUAL, rules.game(), None)
    assert solution.policy, solution.why_not
    return solution


class Loaded(Dice):
    def __init__(self, faces):
        self._faces = iter(faces)

    def d(self, sides):
        return next(self._faces)


class _NeverTaken(Exception):
    pass


class _Forced(_SeeingDice):
    """The dice of real trials, led along one play. They note how likely the `honest` minds are to follow."""

    def chance_of(self, game, play, honest):
        self._picks, self._honest, self._chance = iter(play.moves), honest, 1.0
        self._rows = {}
        try:
            assert game.play(self.throwing(Loaded(play.faces))) == play.result
        except _NeverTaken:
            return 0.0
        return self._chance

    def _row(self, memory, observation):
        pick = next(self._picks).pick
        if observation.mind not in self._honest:
            return _Row(pick, None, [])
        row = super()._row(memory, observation)
        self._rows = {}
        self._chance *= np.diff([0, *row.bounds])[pick] if row.bounds else pick == row.pick
        if not self._chance:
            raise _NeverTaken
        return _Row(pick, None, row.later)


def chances_under(rules, policy, plays, honest):
    """Returns the chance of each play, if every other mind is bent on it."""
    game = rules.game()
    dice = _Forced(game, policy.choices, None)
    return np.array([play.chance * dice.chance_of(game, play, honest) for play in plays])


def assert_best(rules, tolerance=1e-9):
    """For a game of one side or two. The mean is the game's value, and no pure strategy beats the policy."""
    game = rules.game()
    plays = every_play(game.play)
    highs, lows = (pure_strategies(plays, lowest) for lowest in (False, True))
    results = np.array([game.row_of(play.result)[0] for play in plays], float)
    solution = solved(rules)
    value = assert_distributions(rules, solution, plays) @ results
    assert (
        highs @ (chances_under(rules, solution.policy, plays, {True}) * results)
    ).max() < value + tolerance
    assert (
        lows @ (chances_under(rules, solution.policy, plays, {False}) * results)
    ).min() > value - tolerance
    matrix = (highs * [play.chance for play in plays] * results) @ lows.T
    assert value == pytest.approx(matrix_value(matrix), abs=100 * tolerance)
    return solution


def assert_no_player_gains(rules, payoff):
    """For a game with `player=`. `payoff` takes a result and a player."""
    plays, solution = every_play(rules.game().play), solved(rules)
    weights = assert_distributions(rules, solution, plays)
    players = {move.mind for play in plays for move in play.moves}
    for player in players:
        payoffs = np.array([payoff(play.result, player) for play in plays], float)
        against = chances_under(rules, solution.policy, plays, players - {player})
        assert (pure_strategies(plays, player) @ (against * payoffs)).max() < weights @ payoffs + 1e-9
    return solution


def assert_distributions(rules, solution, plays):
    """Returns the chance of each play under the policy, which must give the exact answers."""
    game, minds = rules.game(), {move.mind for play in plays for move in play.moves}
    weights = chances_under(rules, solution.policy, plays, minds)
    assert weights.sum() == pytest.approx(1, abs=1e-12)
    columns = zip(*[game.row_of(play.result) for play in plays], strict=True)
    for outcome, column in zip(game.outcomes, columns, strict=True):
        answer, expected = solution.answers[outcome.name], defaultdict(float)
        if isinstance(answer, KeyedMoments):
            for key, (mean, _) in answer.moments.items():
                assert weights @ [dict(row).get(key, 0) for row in column] == pytest.approx(mean, abs=1e-11)
            continue
        for value, weight in zip(column, weights, strict=True):
            expected[value] += weight
        found = distribution(answer)
        for value in {*found, *expected}:
            assert found.get(value, 0) == pytest.approx(expected[value], abs=1e-11), (outcome.name, value)
    return weights


def assert_trials_fit(rules, solution, count=2_000):
    """Each value must come as often as its chance says. A dict has only moments, so its means are tested."""
    for name, column in rules.following(solution.policy).trials(KEY, 0, count).items():
        answer, seen = solution.answers[name], Counter(column.tolist())
        if isinstance(answer, KeyedMoments):
            for key, (mean, spread) in answer.moments.items():
                found = sum(dict(row).get(key, 0) * times for row, times in seen.items()) / count
                assert found == pytest.approx(mean, abs=4 * spread / count**0.5 + 1e-9), (name, key)
            continue
        exact = distribution(answer)
        for value in {*seen, *exact}:
            assert binomtest(seen[value], count, min(1, exact.get(value, 0))).pvalue > 1e-5, (name, value)


def distribution(answer):
    return answer.chances if isinstance(answer, LabelChances) else chances(answer)

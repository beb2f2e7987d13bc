"""Solving games with secrets from ordinary Python, against OpenSpiel on its own built-in games."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import Row
from benchmarks.own_solver import rules_of

GAMES = Path(__file__).with_name("secret_games.py").read_text(encoding="utf-8")
_GAP, _MOST_SECONDS, _ITERATIONS_A_LOOK = 1e-4, 10, 25


def rows() -> Iterator[Row]:
    _solved("liars_dice", sides=2)  # These load the solvers.
    _by_linear_programme("kuhn_poker")

    value, ours = _solved("leduc_poker")
    their_value, theirs = _by_linear_programme("leduc_poker")
    assert abs(value - their_value) < 1e-8
    yield Row("solve Leduc poker", f"{ours:.2f} s", f"OpenSpiel's LP: {theirs:.2f} s", ours / theirs)
    yield _against_cfr("solve Leduc poker", "leduc_poker", value, ours)

    # OpenSpiel's linear programme would need a dense matrix of over 10 GB for this one.
    yield _against_cfr("solve Liar's Dice, one die each", "liars_dice", *_solved("liars_dice"))

    solution, ours = _timed(rules_of("liars_dice", GAMES, params={"each": 2}).solution, None)
    assert solution.is_refusal
    yield Row("refuse Liar's Dice, two dice each", f"{ours:.1f} s")


def _timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def _solved(game: str, **params: int) -> tuple[float, float]:
    """Returns the game's value, and the seconds that it took."""
    solution, seconds = _timed(rules_of(game, GAMES, params=params).solution, None)
    answer = solution.answers["result"]
    return float(answer.values @ answer.probabilities), seconds


def _by_linear_programme(name: str) -> tuple[float, float]:
    import pyspiel
    from open_spiel.python.algorithms.sequence_form_lp import solve_zero_sum_game

    found, seconds = _timed(solve_zero_sum_game, pyspiel.load_game(name))
    return found[0], seconds


def _against_cfr(what: str, name: str, value: float, ours: float) -> Row:
    """The rival is not charged for measuring its gap. If it is stopped early, the ratio is at most this."""
    import pyspiel

    game = pyspiel.load_game(name)
    solver, theirs = _timed(pyspiel.CFRPlusSolver, game)
    gap = float("inf")
    while gap > _GAP and theirs < _MOST_SECONDS:
        for _ in range(_ITERATIONS_A_LOOK):
            theirs += _timed(solver.evaluate_and_update_policy)[1]
        gap = pyspiel.exploitability(game, solver.average_policy())
    their_value = pyspiel.expected_returns(game.new_initial_state(), solver.average_policy(), -1, True)[0]
    assert abs(value - their_value) <= 2 * gap
    return Row(
        what, f"{ours:.2f} s", f"OpenSpiel's CFR+: {theirs:.1f} s to a gap of {gap:.0e}", ours / theirs
    )

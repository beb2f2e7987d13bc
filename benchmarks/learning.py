"""Learned play: decisions a second, against the same game choosing at random, and how well it plays."""

import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.measure import Row, speed_row
from benchmarks.own_solver import rules_of
from dicesim.core.learning import Learner, Learning
from dicesim.own_game.plain import Game
from dicesim.own_game.strategies.choosing_dice import ChoosingDice
from dicesim.own_game.strategies.learned.playing import LearnedGame
from dicesim.own_game.strategies.learned.practice import practise

GAMES = Path(__file__).with_name("large_games.py").read_text(encoding="utf-8")
_KEY = "5" * 32
_RUNS = [
    ("Pig", "chance of a win", "pig", 20_000, 100_000),
    ("Can't Stop", "turns", "cant_stop", 10_000, 5_000),
    ("Yahtzee", "points", "yahtzee", 30_000, 5_000),
]
_SHARE_TIMED, _TIMINGS = 20, 3


class _RandomDice(ChoosingDice):
    """It neither checks nor reads what it is shown, so nothing could choose faster."""

    decisions = 0
    _fraction = random.Random(1).random

    def decide(
        self, options: Sequence[Any], lowest: bool = False, *, sees: Any = None, player: Any = None
    ) -> Any:
        self.decisions += 1
        return options[int(self._fraction() * len(options))]


def rows() -> Iterator[Row]:
    for title, unit, name, games, trials in _RUNS:
        game = rules_of(name, GAMES, learn=True).game()
        _practised(game, 10)  # This loads the kernels.
        learner, seconds = _practised(game, games)
        playing, timed = LearnedGame(game, [learner]), trials // _SHARE_TIMED
        results, decisions = playing.trials(_KEY, 0, trials), []
        for _ in playing.fresh_games(_KEY, timed, watch=lambda _, seen=decisions: seen.append(None)):
            pass
        in_trials = len(decisions) / min(_seconds(playing, timed) for _ in range(_TIMINGS))
        at_random, mean_at_random = _at_random(game, trials)
        yield Row(
            f"{title}, {unit} after {games:,} practice games",
            f"{results.mean():.4g} ± {results.std() / trials**0.5:.2g}",
            f"at random: {mean_at_random:.3g}",
        )
        yield speed_row(
            f"{title}, decisions in practice", learner.decisions / seconds, "at random", at_random
        )
        yield speed_row(f"{title}, decisions in trials", in_trials, "at random", at_random)


def _practised(game: Game, games: int) -> tuple[Learner, float]:
    began = time.process_time()
    return practise(game, _KEY, 0, Learning(games), Learner(), float("inf")), time.process_time() - began


def _seconds(game: Game, trials: int) -> float:
    began = time.process_time()
    game.trials(_KEY, 0, trials)
    return time.process_time() - began


def _at_random(game: Game, trials: int) -> tuple[float, float]:
    """Returns the decisions a second, and the mean result."""
    chooser, choosing = _RandomDice(game.source), Game(game.source, game.given, game.outcomes)
    choosing.play = lambda dice: game.play(chooser.throwing(dice))
    timed = trials // _SHARE_TIMED
    seconds = min(_seconds(choosing, timed) for _ in range(_TIMINGS))
    return chooser.decisions / _TIMINGS / seconds, choosing.trials(_KEY, 0, trials // 5).mean()

"""Decides, when practice ends, whether a learner takes its top option or goes on choosing at random.

The top option usually does best. But a rival could read it, and no analysis can tell whether anything is
hidden from one. Even a lone chooser, who remembers nothing, may need luck to leave a rut.
"""

import math
from contextlib import closing
from dataclasses import replace

import numpy as np

from dicesim.core import limits
from dicesim.core.learning import Learner
from dicesim.own_game.plain import Game
from dicesim.own_game.strategies.learned.fresh_games import explaining_failures, key_apart
from dicesim.own_game.strategies.learned.network import TOP_OPTION, WITHOUT_SLIPS
from dicesim.own_game.strategies.learned.playing import LearnedGame

_SHARE_OF_PRACTICE, _FEWEST_GAMES, _MOST_GAMES = 40, 20, 1_000
_MUCH_LONGER, _GAMES_TO_STALL = 4, 5
_MOST_PATIENCE = limits.DECISIONS_IN_A_LEARNED_GAME // 2
_CLEARLY = 1.5
"""The standard errors by which chance must do better than the top option."""


def settled(game: Game, key: str, learner: Learner) -> Learner:
    """Returns the learner with its `manner`: its way of choosing, and for how many turns it keeps to it."""
    patience = 2 * learner.notes["most_turns"]
    mixing, firm = (_with_manner(learner, way, patience) for way in (WITHOUT_SLIPS, TOP_OPTION))
    if learner.notes["last_length"] > _MUCH_LONGER * learner.notes["first_length"]:
        _refuse_if_it_stalls(game, key, learner)
    if learner.notes["has_rivals"] or not learner.notes["aims"]:
        return mixing
    count = min(max(_FEWEST_GAMES, learner.games // _SHARE_OF_PRACTICE), _MOST_GAMES)
    by_chance, by_top = (_scores(game, key, each, count) for each in (mixing, firm))
    if by_top is None or by_chance is None:
        return mixing
    gains = [a - b for a, b in zip(by_chance, by_top, strict=True)]
    if _is_clearly_positive(gains, learner.notes["scales"][0].get("spread", 0.0)):
        return mixing
    if patience < _MOST_PATIENCE and _gains_by_going_on(game, key, learner, patience):
        _refuse_if_it_stalls(game, key, learner)
        return _with_manner(learner, TOP_OPTION, _MOST_PATIENCE)
    return firm


def _with_manner(learner: Learner, way: int, patience: int) -> Learner:
    return replace(learner, weights=learner.weights | {"manner": np.array([way, patience], np.int64)})


def _gains_by_going_on(game: Game, key: str, learner: Learner, patience: int) -> bool:
    """If so, its results would tell of its patience, and not of the game."""
    sooner, later = (
        _scores(game, key, _with_manner(learner, TOP_OPTION, turns), _FEWEST_GAMES)
        for turns in (patience, min(2 * patience, _MOST_PATIENCE))
    )
    if sooner is None or later is None:
        return True
    return _is_clearly_positive([a - b for a, b in zip(later, sooner, strict=True)], 0.0)


def _refuse_if_it_stalls(game: Game, key: str, learner: Learner) -> None:
    """If only its slips end its games, their results would mean nothing."""
    playing = LearnedGame(game, [_with_manner(learner, TOP_OPTION, limits.DECISIONS_IN_A_LEARNED_GAME)])
    games = playing.dice_for(key_apart(key, "stalling"), 0, _GAMES_TO_STALL)
    with explaining_failures(game), closing(games):
        for _, dice in games:
            playing.play(dice)


def _scores(game: Game, key: str, learner: Learner, count: int) -> list[float] | None:
    """Returns half the first chooser's payoffs, with higher the better, or None if a game never ends."""
    playing = LearnedGame(game, [learner])
    name, lowest = next(iter(playing.choosers.items()))
    scores = []
    with closing(playing.fresh_games(key_apart(key, "manner"), count)) as endings:
        for ending in endings:
            if ending is None:
                return None
            scores.append(ending.payoffs[name] / (-2 if lowest else 2))
    return scores


def _is_clearly_positive(gains: list[float], spread: float) -> bool:
    """`spread` is that of the payoffs in practice. These few games may miss a rare prize or disaster."""
    largest = max(spread, *map(abs, gains)) or 1.0
    shares, least = [gain / largest for gain in gains], spread / largest
    squares = max(math.fsum(share * share for share in shares), len(gains) * least * least)
    return math.fsum(shares) > _CLEARLY * math.sqrt(squares)

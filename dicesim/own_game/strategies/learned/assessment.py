"""Finds out what a finished learner chooses, and what its skill and its practice are worth.

Opponents who learn together keep the same mean payoffs however much they improve. So progress is measured by
handicapping one player at a time, with earlier weights or with random choices.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from dicesim.core.assessment import Assessment, Handicap, Loss
from dicesim.core.learning import Learner
from dicesim.own_game.dice.views import CallSite
from dicesim.own_game.plain import Game
from dicesim.own_game.strategies.learned.fresh_games import key_apart
from dicesim.own_game.strategies.learned.network import Network
from dicesim.own_game.strategies.learned.option_counts import OptionCounter
from dicesim.own_game.strategies.learned.playing import Choice, Ending, LearnedGame

_STAGES = {"eighth": 1 / 8, "half": 1 / 2}
"""The shares of the practice at which the weights are put by."""
_SHARE_OF_PRACTICE = 1 / 20
_FEWEST_DEALS, _MOST_GAMES = 5, 20_000
_MOST_PLAYERS = 8


class EarlierWeights:
    """The weights that are put by along the way. They are saved in the learner's `training`."""

    def __init__(self, training: Mapping[str, NDArray]) -> None:
        self.stored = {name: array for name, array in training.items() if name.partition(".")[0] in _STAGES}

    def keep_if_due(self, network: Network, games: int, progress: float) -> None:
        for stage, share in _STAGES.items():
            if progress >= share and f"{stage}.games" not in self.stored:
                parts = network.stored() | {"games": np.array(games)}
                self.stored |= {f"{stage}.{name}": array for name, array in parts.items()}


def assess(game: Game, key: str, learner: Learner) -> Assessment:
    """The learner has its manner of choosing, and still has its `training`."""
    playing, key = LearnedGame(game, [learner]), key_apart(key, "assessment")
    players = dict(list(playing.choosers.items())[:_MOST_PLAYERS])
    if not players:
        return Assessment(0, False, [], [])
    earlier = [_at_stage(learner, stage) for stage in _STAGES]
    games = min(int(learner.games * _SHARE_OF_PRACTICE), _MOST_GAMES)
    deals = max(_FEWEST_DEALS, games // (1 + len(players) * (1 + len(earlier))))
    counter = OptionCounter()

    def count(choice: Choice) -> None:
        counter.count(_line_text(game, choice.site), choice.chooser, choice.options, choice.pick)

    usual = list(playing.fresh_games(key, deals, watch=count))
    handicapped = [{name: list(playing.fresh_games(key, deals, at_random=[name])) for name in players}]
    for stand_in in earlier:
        handicapped.append(
            {name: list(playing.fresh_games(key, deals, stand_ins={name: stand_in})) for name in players}
        )
    settings = [usual, *(endings for by_player in handicapped for endings in by_player.values())]
    ended = [deal for deal in range(deals) if all(endings[deal] for endings in settings)]
    if len(ended) < 2:
        return Assessment(0, False, [], counter.counted())

    def payoffs(endings: Sequence[Ending | None], name: str) -> list[float]:
        return [endings[deal].payoffs[name] for deal in ended]  # type: ignore[union-attr]

    handicaps = []
    for practice, by_player in zip([0, *(each.games for each in earlier)], handicapped, strict=True):
        losses = {
            name: _losses(payoffs(usual, name), payoffs(by_player[name], name), lowest)
            for name, lowest in players.items()
        }
        overall = _estimate([_mean(deal) for deal in zip(*losses.values(), strict=True)])
        handicaps.append(Handicap(practice, overall, {name: _estimate(losses[name]) for name in losses}))
    is_chance = game.outcomes[0].binary or type(usual[ended[0]].result) is str  # type: ignore[union-attr]
    return Assessment(len(ended), is_chance, handicaps, counter.counted())


def _at_stage(learner: Learner, stage: str) -> Learner:
    """It chooses in the finished learner's manner, so that only the weights differ."""
    weights = {
        name: learner.training.get(f"{stage}.{name}", array) for name, array in learner.weights.items()
    }
    return replace(learner, games=int(learner.training[f"{stage}.games"]), weights=weights)


def _line_text(game: Game, site: CallSite) -> str:
    file, line, _ = site
    return f"{file or PurePath(game.source.path).name}, line {line}"


def _losses(usual: Iterable[float], handicapped: Iterable[float], lowest: bool) -> list[float]:
    return [worse - good if lowest else good - worse for good, worse in zip(usual, handicapped, strict=True)]


def _mean(numbers: Sequence[float]) -> float:
    return sum(numbers) / len(numbers)


def _estimate(losses: Sequence[float]) -> Loss:
    mean, count = _mean(losses), len(losses)
    return Loss(mean, math.hypot(*(loss - mean for loss in losses)) / math.sqrt(count * (count - 1)))

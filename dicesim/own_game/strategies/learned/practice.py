"""A learner's practice: it plays a batch of games against itself, learns from them, and plays again.

Each batch has dice of its own, and all that one batch leaves to the next is in the `Learner`. So the weights
are the same however the practice is cut into pieces.
"""

import math
import time
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.learning import USUAL_DECISIONS, Learner, Learning
from dicesim.own_game.dice.base import Decision
from dicesim.own_game.dice.shared_generators import lent_to_game
from dicesim.own_game.dice.streams import StreamDice
from dicesim.own_game.payoffs import chooser_name
from dicesim.own_game.plain import Game
from dicesim.own_game.strategies.learned.assessment import EarlierWeights, assess
from dicesim.own_game.strategies.learned.deciding import Call, Chooser, NetworkDice, word_of
from dicesim.own_game.strategies.learned.fresh_games import (
    explaining_failures,
    key_apart,
    main_result,
    payoffs_in,
)
from dicesim.own_game.strategies.learned.manner import settled
from dicesim.own_game.strategies.learned.network import Network
from dicesim.own_game.strategies.learned.training import Step, Trainer, keep

S = {
    "batch": 2048,
    "rate": 0.002,
    "rate_end": 0.0,
    "ent": 0.04,
    "ent_end": 0.1,
    "trace": 0.8,
    "vw": 1.0,
    "passes": 2,
    "size": 256,
    "spread": 0.2,
    "gain": 0.1,
    "doubt": 1.0,
    "anchor": 0.3,
    "b1": 0.9,
    "bar": 0.06,
    "trace0": 0.8,
    "avg": 0.2,
    "avg_fall": 0.8,
    "eps": 1e-3,
    "follow": 0.1,
    "ent_hidden": 0.05,
}
_FEWEST_BATCHES, _FEWEST_GAMES = 100, 32
"""Short practice is cut into smaller batches, so that it still takes many steps."""
_GAMES_WITHOUT_A_CHOICE = 10_000
_POINTS_ON_THE_CURVE = 40


def practise(
    game: Game, key: str, number: int, learning: Learning, learner: Learner, seconds: float
) -> Learner:
    """Goes on from `learner` for about `seconds`, and for at least one batch. `number` says which it is."""
    if learner.is_finished:
        return learner
    deadline, key = time.monotonic() + seconds, key_apart(key, "learner", number)
    practice = _Practice(game, key, learning, learner)
    practice.take_batch()
    while practice.progress < 1 and time.monotonic() < deadline:
        practice.take_batch()
    learner = practice.learner()
    if learner.progress < 1:
        return learner
    learner = replace(learner, weights=learner.weights | {"rows": learner.training["average"]})
    learner = settled(game, key, learner)
    notes = {name: learner.notes[name] for name in ("aims", "curve")}
    notes["assessment"] = assess(game, key, learner)
    return replace(learner, is_finished=True, training={}, notes=notes)


class _Practice:
    def __init__(self, game: Game, key: str, learning: Learning, learner: Learner) -> None:
        self._game, self._key, self._wanted = game, key, learning.games
        self._games, self._decisions = learner.games, learner.decisions
        self._notes = deepcopy(learner.notes) or {
            "aims": [],
            "curve": [],
            "scales": [],
            "sums": [],
            "most_turns": 0,
            "has_rivals": False,
        }
        self._network = Network(learner.weights, may_grow=True)
        self._network.vocabulary["is_growing"] = True
        self._trainer = Trainer(self._network, learner.training)
        self._earlier = EarlierWeights(learner.training)
        self._player = NetworkDice(game.source, self._network, self._notes["aims"])
        self._player.review = self._keep
        self._seats = {mind: seat for seat, mind in enumerate(self._player.choosers)}
        self._results: list[Any] = []
        self._is_full = False

    @property
    def progress(self) -> float:
        if self._wanted:
            return self._games / self._wanted
        most_games = USUAL_DECISIONS if self._decisions else _GAMES_WITHOUT_A_CHOICE
        return min(1.0, max(self._decisions / USUAL_DECISIONS, self._games / most_games))

    def learner(self) -> Learner:
        self._notes["aims"] = [list(pair) for pair in self._player.aims.items()]
        weights, training = self._network.stored(), self._trainer.stored() | self._earlier.stored
        return Learner(self._games, self._decisions, self.progress, False, weights, training, self._notes)

    def take_batch(self) -> None:
        progress, luck = self.progress, word_of(self._key, self._games)
        with explaining_failures(self._game):
            self._play_batch(luck)
            aims = self._player.aims
            payoffs = [payoffs_in(self._game, result, aims) for result in self._results]
        by_seat = [list(column) for column in zip(*payoffs, strict=True)]
        wanted = zip(by_seat, aims.values(), strict=True)
        self._notes["has_rivals"] |= len({(tuple(payoffs), lowest) for payoffs, lowest in wanted}) > 1
        self._trainer.learn(
            self._scaled(by_seat),
            _step_at(
                progress,
                self._notes["has_rivals"],
                max(1.0, self._decisions / (self._games + len(self._results)) / max(1, len(aims))),
            ),
            luck,
        )
        self._games += len(self._results)
        self._add_to_curve(by_seat, progress)
        self._earlier.keep_if_due(self._network, self._games, self.progress)

    def _play_batch(self, luck: int) -> None:
        game, player, results = self._game, self._player, self._results
        most_games, enough = S["batch"], self._decisions + S["batch"]
        if self._wanted:
            most_games = min(
                most_games, max(_FEWEST_GAMES, self._wanted // _FEWEST_BATCHES), self._wanted - self._games
            )
        results.clear()
        self._is_full, dice = False, StreamDice(self._key, self._games)
        with lent_to_game() as generators:
            generators.seed(self._key, self._games)
            while len(results) < most_games and self._decisions < enough and not self._is_full:
                dice.fetched, player.luck = 0, luck ^ len(results)
                results.append(main_result(game, player.throwing(dice), self._games + len(results)))
            generators.raise_if_seeded()

    def _keep(self, _: Call, chooser: Chooser, decision: Decision, pick: int) -> int:
        self._decisions += 1
        if chooser.turns > self._notes["most_turns"]:
            self._notes["most_turns"] = chooser.turns
        seat = self._seats.setdefault(chooser.mind, len(self._seats))
        if len(decision.options) > 1:
            trainer = self._trainer
            self._is_full |= keep(
                trainer.batch, trainer.decisions, self._network.memory, pick, len(self._results), seat
            )
        return pick

    def _scaled(self, by_seat: list[list[float]]) -> NDArray:
        """Puts each chooser's payoffs about zero, on a scale of one, with the higher always the better."""
        scaled, scales = np.zeros((len(self._results), len(by_seat))), self._notes["scales"]
        for seat, (payoffs, lowest) in enumerate(zip(by_seat, self._player.aims.values(), strict=True)):
            halves = [payoff / 2 for payoff in payoffs]  # No difference of these can overflow.
            if seat == len(scales):
                scales.append([_mean(halves), 0.0, 0])
            centre, spread, batches = scales[seat]
            weight = max(S["follow"], 1 / (batches + 1))
            centre += weight * (_mean(halves) - centre)
            gaps = np.array(halves) - centre
            if largest := max(spread, float(np.abs(gaps).max())):
                old, new = spread / largest, _mean(np.square(gaps / largest).tolist())
                spread = largest * math.sqrt((1 - weight) * old * old + weight * new)
            if spread:
                scaled[:, seat] = -gaps / spread if lowest else gaps / spread
            scales[seat] = [centre, spread, batches + 1]
        return scaled

    def _add_to_curve(self, by_seat: list[list[float]], progress: float) -> None:
        """A point is the mean over a share of the practice, so the curve never grows past a fixed length."""
        curve, aims, games = self._notes["curve"], self._player.aims, len(self._results)
        point = int(progress * _POINTS_ON_THE_CURVE)
        if not curve or point > self._notes["point"]:
            self._notes["point"], self._notes["sums"] = point, []
            curve.append({})
        sums = self._notes["sums"]
        sums += [[0, 0.0] for _ in by_seat[len(sums) :]]
        for running, payoffs in zip(sums, by_seat, strict=True):
            running[0] += games
            running[1] = running[1] * (1 - games / running[0]) + _mean(payoffs) * (games / running[0])
        means = {chooser_name(mind, aims): mean for mind, (_, mean) in zip(aims, sums, strict=True)}
        mean = sums[0][1] if sums and self._game.outcomes[0].is_number else None
        curve[-1] = {"games": self._games, "payoffs": means, "mean": mean}


def _mean(numbers: list[float]) -> float:
    """`fsum` rounds only once, so no order of adding can change it."""
    return math.fsum([number / len(numbers) for number in numbers])


def _step_at(progress: float, has_rivals: bool, turns: float) -> Step:
    rate = S["rate"] * (1 - (1 - S["rate_end"]) * progress)
    entropy = S["ent"] * (1 - (1 - S["ent_end"]) * progress)
    return Step(
        rate,
        entropy,
        S["trace"] + (S["trace0"] - S["trace"]) * (1 - progress) * (1 - progress),
        S["vw"],
        S["passes"],
        S["size"],
        S["spread"],
        S["eps"],
        S["gain"],
        S["doubt"],
        S["anchor"] / turns if has_rivals else 0.0,
        S["avg"] * (1 - S["avg_fall"] * progress) if has_rivals else 1.0,
        S["b1"],
        S["bar"] * (1 - progress) * (1 - progress),
    )

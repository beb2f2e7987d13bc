"""A learner's practice: it plays a batch of games against itself, learns from them, and plays again.

Each batch has dice of its own, and all that one batch leaves to the next is in the `Learner`. So the weights
are the same however the practice is cut into pieces.
"""

import time
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from dicesim.core.learning import USUAL_DECISIONS, Learner, Learning
from dicesim.own_game.dice.base import Decision
from dicesim.own_game.dice.shared_generators import lent_to_game
from dicesim.own_game.dice.streams import StreamDice
from dicesim.own_game.payoffs import NoPayoffs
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
from dicesim.own_game.strategies.learned.schedule import step_at
from dicesim.own_game.strategies.learned.tallies import add_to_curve, scaled
from dicesim.own_game.strategies.learned.training import Trainer, keep

_DECISIONS_IN_A_BATCH = 2048
_FEWEST_BATCHES, _FEWEST_GAMES = 100, 32
"""Short practice is cut into smaller batches, so that it still takes many steps."""
_GAMES_WITHOUT_A_CHOICE = 10_000
_MOST_SCOUTING = 20_000
"""The games and decisions together that are spent in looking for a player who seldom chooses."""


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
            "most_turns": 0,
            "has_rivals": False,
        }
        self._network = Network(learner.weights)
        self._network.vocabulary["is_growing"] = True
        self._trainer = Trainer(self._network, learner.training)
        self._earlier = EarlierWeights(learner.training)
        self._player = NetworkDice(game.source, self._network, self._notes["aims"])
        self._results: list[Any] = []
        self._is_full = False
        self._most_turns = self._notes["most_turns"]

    @property
    def progress(self) -> float:
        if self._wanted:
            return self._games / self._wanted
        most_games = USUAL_DECISIONS if self._decisions else _GAMES_WITHOUT_A_CHOICE
        return min(1.0, max(self._decisions / USUAL_DECISIONS, self._games / most_games))

    def learner(self) -> Learner:
        self._notes["aims"] = [list(pair) for pair in self._player.aims.items()]
        self._notes["most_turns"] = self._most_turns
        weights, training = self._network.stored(), self._trainer.stored() | self._earlier.stored
        return Learner(self._games, self._decisions, self.progress, False, weights, training, self._notes)

    def take_batch(self) -> None:
        notes, progress, luck = self._notes, self.progress, word_of(self._key, self._games)
        with explaining_failures(self._game):
            decisions = self._play_batch(luck)
            by_seat = self._payoffs_by_seat()
        aims, games = self._player.aims, len(self._results)
        self._games += games
        notes["last_length"] = decisions / games
        notes.setdefault("first_length", notes["last_length"])
        notes["has_rivals"] |= len(set(zip(by_seat, aims.values(), strict=True))) > 1
        notes["scales"] += [{} for _ in by_seat[len(notes["scales"]) :]]
        wanted = np.zeros((games, len(aims)))
        for seat, lowest in enumerate(aims.values()):
            wanted[:, seat] = scaled(by_seat[seat], notes["scales"][seat]) * (-1 if lowest else 1)
        turns = self._decisions / self._games / max(1, len(aims))
        self._trainer.learn(wanted, step_at(progress, notes["has_rivals"], turns), luck)
        add_to_curve(notes, by_seat, aims, self._games, progress)
        self._earlier.keep_if_due(self._network, self._games, self.progress)

    def _play_batch(self, luck: int) -> int:
        """Returns the number of its decisions."""
        game, player, results = self._game, self._player, self._results
        most_games, before = _DECISIONS_IN_A_BATCH, self._decisions
        if self._wanted:
            share = max(_FEWEST_GAMES, self._wanted // _FEWEST_BATCHES)
            most_games = min(most_games, share, self._wanted - self._games)
        results.clear()
        self._is_full, dice = False, StreamDice(self._key, self._games)
        with player.reviewed_by(self._keep), lent_to_game() as generators:
            generators.seed(self._key, self._games)
            while len(results) < most_games and not self._is_full:
                dice.fetched, player.luck = 0, luck ^ len(results)
                results.append(main_result(game, player.throwing(dice), self._games + len(results)))
                self._is_full |= self._decisions - before >= _DECISIONS_IN_A_BATCH
            generators.raise_if_seeded()
        return self._decisions - before

    def _keep(self, _: Call, chooser: Chooser, decision: Decision, pick: int) -> int:
        self._decisions += 1
        self._most_turns = max(self._most_turns, chooser.turns)
        if len(decision.options) > 1:
            trainer, game = self._trainer, len(self._results)
            self._is_full |= keep(
                trainer.batch, trainer.decisions, self._network.memory, pick, game, chooser.seat
            )
        return pick

    def _payoffs_by_seat(self) -> list[tuple[float, ...]]:
        def found() -> list[tuple[float, ...]]:
            aims = self._player.aims
            return list(zip(*(payoffs_in(self._game, result, aims) for result in self._results), strict=True))

        try:
            return found()
        except NoPayoffs:
            self._scout()
        return found()

    def _scout(self) -> None:
        """A winner who has not yet chosen may still be a player, so look further before refusing."""
        key, player, spent = key_apart(self._key, "scouting"), self._player, 0
        dice = StreamDice(key, self._games)
        with lent_to_game() as generators:
            generators.seed(key, self._games)
            while spent < _MOST_SCOUTING:
                dice.fetched, player.luck = 0, spent
                main_result(self._game, player.throwing(dice), spent)
                spent += 1 + sum(chooser.turns for chooser in player.choosers.values())

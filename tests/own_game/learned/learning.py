"""Trains learners in this process, and judges them by going through every play of a small game."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from dicesim.core.learning import Learner, Learning
from dicesim.own_game.dice.base import Dice
from dicesim.own_game.strategies.learned.deciding import NetworkDice
from dicesim.own_game.strategies.learned.network import Network
from dicesim.own_game.strategies.learned.practice import practise
from tests.own_game.solving import KEY, rules_of

GAMES = Path(__file__).with_name("small_games.py")


def small_game(name, **params):
    return rules_of(GAMES, name, **params).game()


def learned(game, games, number=0):
    return practise(game, KEY, number, Learning(games), Learner(), math.inf)


def player_of(game, learner):
    player = NetworkDice(game.source, Network(learner.weights), learner.notes["aims"])
    player.way, player.patience = learner.weights["manner"].tolist()
    return player


class Move(NamedTuple):
    mind: object
    known: str
    pick: int
    chances: list


class Play(NamedTuple):
    chance: float
    """That of its throws alone."""
    moves: list
    result: object


class _Led(Dice):
    """Takes the given branch at each throw and each decision, and the first branch once they run out."""

    def __init__(self, player, route):
        self.player, self.route, self.widths, self.moves, self.chance = player, route, [], [], 1.0

    def _branch(self, width):
        self.widths.append(width)
        if len(self.route) < len(self.widths):
            self.route.append(0)
        return self.route[len(self.widths) - 1]

    def d(self, sides):
        self.chance /= sides
        return self._branch(sides) + 1

    def review(self, call, chooser, decision, _):
        count = len(decision.options)
        chances = self.player.network.last_chances(count).tolist()
        self.moves.append(Move(chooser.mind, repr((call.site, decision.sees)), self._branch(count), chances))
        return self.moves[-1].pick


def every_play(game, learner):
    player, plays, route = player_of(game, learner), [], []
    while True:
        dice = _Led(player, route)
        player.review = dice.review
        result = game.row(player.throwing(dice))[0]
        plays.append(Play(dice.chance, dice.moves, result))
        while route and route[-1] + 1 == dice.widths[len(route) - 1]:
            route.pop()
        if not route:
            return plays
        route[-1] += 1


def mean_of(plays, payoff, mind=None, chance_of=None):
    """With `chance_of`, that mind's moves have other chances than the learner gives them."""
    return sum(_weight(play, mind, chance_of) * payoff(play.result) for play in plays)


def _weight(play, mind, chance_of):
    chances = (chance_of(m) if chance_of and m.mind == mind else m.chances[m.pick] for m in play.moves)
    return play.chance * math.prod(chances)


def at_random(move):
    return 1 / len(move.chances)


def best_response(plays, payoff, mind):
    """Returns the most that a mind can get against the others. Its views must tell it what it did before."""
    picks = {}

    def chance_of(move):
        return picks.get(move.known, move.pick) == move.pick

    own = [[move for move in play.moves if move.mind == mind] for play in plays]
    for turn in reversed(range(max(map(len, own)))):
        worths = defaultdict(lambda: defaultdict(float))
        for play, moves in zip(plays, own, strict=True):
            for move in moves[turn : turn + 1]:
                worths[move.known][move.pick] += _weight(play, mind, chance_of) * payoff(play.result)
        picks |= {known: max(by_pick, key=by_pick.get) for known, by_pick in worths.items()}
    return mean_of(plays, payoff, mind, chance_of)

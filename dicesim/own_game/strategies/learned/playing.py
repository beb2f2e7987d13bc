"""Plays the user's untouched function, with learners to make its choices."""

from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dicesim.core.dependencies import stream_key
from dicesim.core.learning import Learner
from dicesim.core.measures.base import Floats
from dicesim.own_game.dice.base import Decision, Dice
from dicesim.own_game.dice.shared_generators import lent_to_game
from dicesim.own_game.dice.story import TellingDice
from dicesim.own_game.dice.streams import StreamDice
from dicesim.own_game.dice.views import CallSite, view_of
from dicesim.own_game.payoffs import chooser_name
from dicesim.own_game.plain import Game
from dicesim.own_game.strategies.choosing_dice import choice_text
from dicesim.own_game.strategies.explaining import every_chance_text
from dicesim.own_game.strategies.learned.deciding import Call, Chooser, GoesOnForEver, NetworkDice, word_of
from dicesim.own_game.strategies.learned.fresh_games import (
    explaining_failures,
    key_apart,
    main_result,
    payoffs_in,
)
from dicesim.own_game.strategies.learned.network import Network


class Choice(NamedTuple):
    """One decision. Its options and view are the game's own objects, which the game may go on to change."""

    site: CallSite
    chooser: str
    options: Sequence[Any]
    sees: Any
    pick: int
    chances: Floats


class Ending(NamedTuple):
    result: Any
    """The main measure's value."""
    payoffs: dict[str, float]
    """They are in the game's own units, by the choosers' names."""


class LearnedGame(Game):
    def __init__(self, game: Game, learners: Sequence[Learner], explains: bool = False) -> None:
        """Trial i is played by learner i modulo their number."""
        vars(self).update(vars(game))
        self._game, self._learners, self._explains = game, learners, explains
        self._players: dict[int, NetworkDice] = {}
        self._player = self._player_for(0)
        # A bound method here would make a cycle, and the networks would wait for a rare collection.
        del self.play

    @property
    def choosers(self) -> dict[str, bool]:
        """Says of each chooser, by name, whether it wants the lowest payoff."""
        aims = {mind: lowest for learner in self._learners for mind, lowest in learner.notes["aims"]}
        return {chooser_name(mind, aims): lowest for mind, lowest in aims.items()}

    def _player_for(self, trial: int) -> NetworkDice:
        number = trial % len(self._learners)
        if number not in self._players:
            self._players[number] = self._new_player(self._learners[number])
        return self._players[number]

    def _new_player(self, learner: Learner) -> NetworkDice:
        player = NetworkDice(self.source, Network(learner.weights), learner.notes["aims"])
        player.way, player.patience = learner.weights["manner"].tolist()
        return player

    def _dice_alone(self, key: str, start: int, stop: int) -> Iterator[tuple[int, Dice]]:
        luck = word_of("choices", self.luck or stream_key(key))
        for trial, dice in super()._dice_alone(key, start, stop):
            self._player = self._player_for(trial)
            self._player.luck = luck ^ trial
            yield trial, dice

    def play(self, dice: Dice) -> Any:
        if self._explains and isinstance(dice, TellingDice):
            with self._player.reviewed_by(_teller(self._player, dice)):
                return self._game.play(self._player.throwing(dice))
        return self._game.play(self._player.throwing(dice))

    def fresh_games(
        self,
        key: str,
        count: int,
        at_random: Collection[str] = (),
        watch: Callable[[Choice], None] | None = None,
        stand_ins: Mapping[str, Learner] | None = None,
    ) -> Generator[Ending | None, None, None]:
        """Plays the first learner on dice apart from the trials', and yields None for a game that never ends.

        Game i has the same dice whenever the key is the same. The choosers named in `at_random` give every
        option the same chance, and those in `stand_ins` are played by another learner. `watch` is shown each
        decision of the rest. Close it if you stop early.
        """
        key, player = key_apart(key, "fresh games"), self._new_player(self._learners[0])
        aims, luck = player.aims, word_of("choices", key)
        names = {mind: chooser_name(mind, aims) for mind in aims}
        others = {name: self._new_player(learner) for name, learner in (stand_ins or {}).items()}

        def review(call: Call, chooser: Chooser, decision: Decision, pick: int) -> int:
            name, options = (
                names.get(chooser.mind) or chooser_name(chooser.mind, player.aims),
                decision.options,
            )
            if name in at_random:
                return word_of(player.luck, chooser.word, chooser.turns) % len(options)
            if name in others:
                return others[name].pick_in_place_of(player, call, chooser, decision)
            if watch:
                chances = player.network.last_chances(len(options))
                watch(Choice(call.site, name, options, decision.sees, pick, chances))
            return pick

        reviewing = player.reviewed_by(review if at_random or others or watch else None)
        with reviewing, explaining_failures(self._game), lent_to_game() as generators:
            for number in range(count):
                generators.seed(key, number)
                player.luck = luck ^ number
                try:
                    result = main_result(self._game, player.throwing(StreamDice(key, number)), number)
                except GoesOnForEver:
                    yield None
                    continue
                generators.raise_if_seeded()
                payoffs = payoffs_in(self._game, result, player.aims)
                yield Ending(result, dict(zip(names.values(), payoffs, strict=False)))


def _teller(player: NetworkDice, story: TellingDice) -> Callable[[Call, Chooser, Decision, int], int]:
    def tell(_: Call, chooser: Chooser, decision: Decision, pick: int) -> int:
        options, name = decision.options, chooser_name(chooser.mind, player.aims)
        chances = player.network.last_chances(len(options))
        story.note(
            lambda: (
                choice_text(name, view_of(decision.sees), options[pick]) + every_chance_text(options, chances)
            )
        )
        return pick

    return tell

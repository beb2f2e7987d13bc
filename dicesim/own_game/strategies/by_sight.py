"""Plays the user's untouched function, and looks each choice up by what its chooser has seen."""

import hashlib
import sys
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from types import FrameType
from typing import Any, NamedTuple

from dicesim.core.dependencies import stream_key
from dicesim.core.policy import Choices, Policy
from dicesim.own_game.dice.base import UNSAID, ChoicesDoNotFit, Dice, checked_decision
from dicesim.own_game.dice.story import TellingDice
from dicesim.own_game.dice.views import CallSite, Observation, key_of, observation_of, text_of_view
from dicesim.own_game.plain import Game
from dicesim.own_game.strategies.choosing_dice import LONGEST_VIEW, ChoosingDice, choice_text
from dicesim.own_game.strategies.explaining import chances_text, worths_text

_UNKNOWN = "The solver and the game disagreed. A chooser saw something that the solver did not foresee"
_TABLES_KEPT = 4


class GameBySight(Game):
    def __init__(self, game: Game, choices: Choices, policy: Policy | None = None) -> None:
        """It is the game, making these choices. With the whole `policy`, it can explain them."""
        vars(self).update(vars(game))
        self._seeing = seeing = _SeeingDice(game, choices, policy)
        self.play = lambda dice: game.play(seeing.throwing(dice))

    def _dice_alone(self, key: str, start: int, stop: int) -> Iterator[tuple[int, Dice]]:
        for trial, dice in super()._dice_alone(key, start, stop):
            self._seeing.trial = self.luck or stream_key(key), trial
            yield trial, dice


class _Row(NamedTuple):
    pick: int
    bounds: list[float] | None
    """Where the choice is random: the chance of each option or an earlier one."""
    later: list[int]


@lru_cache(_TABLES_KEPT)
def _rows_met(digest: str) -> dict[tuple[int, Observation], _Row]:
    """Holds the rows that trials have needed so far, since a hash takes far longer than a dict."""
    return {}


class _SeeingDice(ChoosingDice):
    def __init__(self, game: Game, choices: Choices, policy: Policy | None) -> None:
        super().__init__(game.source)
        self._choices, self._policy = choices, policy
        self._keys, self._rows = choices.keys.astype("u8", copy=False).data, _rows_met(choices.digest)
        self._sites: dict[tuple[int, int], CallSite] = {}
        self._memories: dict[Any, int] = {}
        self._random_choices: dict[Any, int] = {}
        self.trial = "", 0

    def throwing(self, dice: Dice) -> "_SeeingDice":
        self._memories, self._random_choices = {}, {}
        return super().throwing(dice)

    def decide(
        self, options: Sequence[Any], lowest: bool = False, *, sees: Any = UNSAID, player: Any = None
    ) -> Any:
        frame, decision = sys._getframe(1), checked_decision(options, lowest, sees=sees, player=player)
        site = self._sites.get((id(frame.f_code), frame.f_lasti)) or self._site(frame)
        observation = observation_of(site, decision)
        memory = self._memories.get(observation.mind, 0) if self._memories else 0
        pick, bounds, later = self._rows.get((memory, observation)) or self._row(memory, observation)
        if bounds:
            pick = bisect(bounds, self._fraction(observation.mind) * bounds[-1])
        if later:
            self._memories[observation.mind] = later[pick]
        if self._policy and isinstance(self._dice, TellingDice):
            self._dice.note(lambda: self._told(memory, observation, decision.options, pick))
        return decision.options[pick]

    def _site(self, frame: FrameType) -> CallSite:
        return self._sites.setdefault((id(frame.f_code), frame.f_lasti), self._site_of(frame))

    def _row(self, memory: int, observation: Observation) -> _Row:
        choices, key = self._choices, key_of(memory, observation)
        if (at := bisect_left(self._keys, key)) == len(self._keys) or self._keys[at] != key:
            raise ChoicesDoNotFit(f"{_UNKNOWN}: {text_of_view(observation.sees)[:LONGEST_VIEW]}.")
        is_random = choices.chances is not None and choices.chances[at].max() < 1
        bounds = list(accumulate(choices.chances[at].tolist())) if is_random else None  # type: ignore[index]
        later = [] if choices.later is None else choices.later[at].tolist()
        return self._rows.setdefault((memory, observation), _Row(int(choices.picks[at]), bounds, later))

    def _fraction(self, mind: Any) -> float:
        """Each chooser has a stream of its own, which neither moves the dice nor is moved by a secret."""
        count = self._random_choices[mind] = self._random_choices.get(mind, 0) + 1
        seed = f"choices {self.trial} {mind!r} {count}".encode(errors="backslashreplace")
        return (int.from_bytes(hashlib.blake2b(seed, digest_size=8).digest()) >> 11) / 2**53

    def _told(self, memory: int, observation: Observation, options: Sequence[Any], pick: int) -> str:
        decisions, row = self._policy.row_with(key_of(memory, observation))  # type: ignore[union-attr]
        chooser = "the player" if observation.player is None else observation.player
        if observation.player is None and any(column.is_player for column in decisions.variables):
            chooser = f"the {'lowest' if observation.lowest else 'highest'} side"
        chances = "" if decisions.chances is None else chances_text(options, decisions.chances[row])
        worths = worths_text(options, decisions.values[row])
        return f"{choice_text(chooser, observation.sees, options[pick])}{chances}{worths}"

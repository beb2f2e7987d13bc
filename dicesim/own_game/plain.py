"""A game's function with one cell's arguments, run as plain Python."""

import json
import re
from collections.abc import Callable, Generator, Iterator
from functools import lru_cache, partial
from inspect import signature
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import DicesimError, EndlessTrial, TrialDiverged, TrialError
from dicesim.own_game.copying import copier
from dicesim.own_game.dice.base import METHODS, NEVER_ENDS, ChoicesDoNotFit, Dice, NeedsChoices
from dicesim.own_game.dice.paired import paired_dice
from dicesim.own_game.dice.shared_generators import (
    CANNOT_DECIDE,
    LentGenerators,
    SharedGenerator,
    States,
    lent_to_game,
)
from dicesim.own_game.dice.streams import BLOCK, StreamDice
from dicesim.own_game.guard import marker
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.fingerprint.loads import own_generator_states
from dicesim.own_game.loading.signature import definition, parameters_of
from dicesim.own_game.loading.source import Source
from dicesim.own_game.results import Measures, RowMaker, TooLargeError, as_row

_GAP_GROWTH = 7
_KEEPS_A_DRAW = (
    "This game drew other random numbers when the same trials were played again, so its results could not be "
    "resumed or replayed.\nIt may keep a draw from one trial to the next, as in a cache, or have a generator "
    "of its own with no seed.\nTo draw once for all trials, do it at the top of the file and give a seed, as "
    "in random.Random(1).sample(...)."
)
_KEEPS_A_GENERATOR = (
    "This game keeps a generator of its own from one trial to the next, so each process would deal the same "
    "numbers again.\nUse the dice, or the functions of `random` or `numpy.random`. Or make the generator in "
    "the trial, as in np.random.default_rng(random.getrandbits(128))."
)

_reseeds_own_generators: WeakSet[Callable[..., Any]] = WeakSet()
_generators_used: WeakKeyDictionary[Callable[..., Any], frozenset[SharedGenerator]] = WeakKeyDictionary()
"""This holds what each game's function has been seen to use, so that it is found out once in a process."""


class _UsedUnseeded(Exception):
    """By the end of `trial`, the game had used generators that were not being seeded."""

    def __init__(self, generators: frozenset[SharedGenerator], trial: int, states: States) -> None:
        self.generators, self.trial, self.states = generators, trial, states


class Game:
    def __init__(self, source: Source, given: str, outcomes: Measures, copy: Any = None) -> None:
        """`given` holds the arguments as JSON. `copy` is a rewritten function to play instead."""
        self.given = given
        self.luck = ""
        """In a paired sweep, it seeds the trials in place of their key."""
        self.source = source
        self.outcomes = outcomes
        self.function = copy or source.function()
        self.arguments = dict(parameters_of(source, self.function).model_validate(json.loads(given)))
        self.play = self._bound()
        self.has_only_ints = all(outcome.is_integer and not outcome.optional for outcome in outcomes)
        self._is_one_number = self.has_only_ints and [(o.name, o.binary) for o in outcomes] == [
            ("result", False)
        ]
        self._as_row = RowMaker(outcomes).row

    def _bound(self) -> Callable[[Dice], Any]:
        function, arguments = self.function, self.arguments
        args, kwargs = (tuple(arguments.values()), {}) if _is_positional(function) else ((), arguments)
        try:
            hash(tuple(arguments.values()))
        except TypeError:
            # A trial that shuffles or empties a list must not pass it on to the next.
            copy = copier(args or kwargs)
            return (lambda dice: function(dice, *copy())) if args else lambda dice: function(dice, **copy())
        return (lambda dice: function(dice, *args)) if args else partial(function, **kwargs)

    def row(self, dice: Dice) -> list[Any]:
        """Play one trial, and return its outcomes."""
        result = self.play(dice)
        if type(result) is int and self._is_one_number and -(2**63) < result < 2**63:
            return [result]
        return self._as_row(result)

    def row_of(self, result: Any) -> list[Any]:
        """Return a result's outcomes, however large they are."""
        try:
            return as_row(result, self.outcomes)
        except TooLargeError as error:
            return error.row

    def dice_for(self, key: str, start: int, stop: int) -> Generator[tuple[int, Dice], None, None]:
        """Yield each trial's number and dice, with `random` and `numpy.random` seeded for that trial.

        Seeding is slow beside a small game, so this is for a few trials, and `trials` is for many.
        """
        with lent_to_game() as generators:
            yield from self.dice_seeding(generators, key, start, stop)

    def dice_seeding(
        self, generators: LentGenerators, key: str, start: int, stop: int
    ) -> Iterator[tuple[int, Dice]]:
        """Do as `dice_for`, with generators that are lent already. A loan costs more than a small trial."""
        for trial, dice in self._dice_alone(key, start, stop):
            generators.seed(self.luck or key, trial)
            yield trial, dice

    def _dice_alone(self, key: str, start: int, stop: int) -> Iterator[tuple[int, Dice]]:
        """Unpaired trials begin at the start of a block, whose earlier trials must use up their draws."""
        slots, trial_slot = marker.slots, marker.PLACE
        if self.luck:
            for trial, paired in paired_dice(self.source, self.luck, range(start, stop)):
                slots[trial_slot] = trial
                yield trial, paired
        else:
            for first in range(start - start % BLOCK, stop, BLOCK):
                dice = StreamDice(key, first // BLOCK)
                for trial in range(first, min(first + BLOCK, stop)):
                    dice.fetched = 0
                    slots[trial_slot] = trial
                    yield trial, dice
        slots[trial_slot] = marker.IDLE

    def trials(self, key: str, start: int, stop: int) -> NDArray:
        """Return a row for each trial, just as `dice_for` would have it played.

        Only the generators that the game is known to use are seeded. If it turns out to use another, the
        trials are thrown away and played again, so the rows never depend on what was known.
        """
        own_states = own_generator_states(self.source)
        with lent_to_game() as generators:
            while True:
                seeded = self._generators_used
                try:
                    values = self._values(key, start, stop, generators, seeded)
                    break
                except _UsedUnseeded as use:
                    if not generators.were_seeded:  # The next attempt refuses that, with its trial.
                        self._refuse_unless_repeated(use, key, start, generators, seeded)
                    _generators_used[self.function] = seeded | use.generators
            if (
                self.function not in _reseeds_own_generators
                and own_generator_states(self.source) != own_states
            ):
                self._refuse_unless_reseeded(values, key, start, stop, generators)
        column = np.fromiter(values, np.int64 if self.has_only_ints else object, len(values))
        return column.reshape(-1, len(self.outcomes))[0 if self.luck else start % BLOCK :]

    @property
    def _generators_used(self) -> frozenset[SharedGenerator]:
        return _generators_used.get(self.function, frozenset())

    def _values(
        self, key: str, start: int, stop: int, generators: LentGenerators, seeded: frozenset[SharedGenerator]
    ) -> list[Any]:
        """Return the trials' rows end to end, unless a generator that is not `seeded` has been used."""
        generators.seed(key, -1)
        unused, values, trial, next_check = generators.states(), [], start, start

        def raise_if_unseeded() -> None:
            if used := generators.used_since(unused) - seeded:
                raise _UsedUnseeded(used, trial, generators.states())

        try:
            for trial, dice in self._dice_alone(key, start, stop):
                if seeded:
                    generators.seed(self.luck or key, trial, seeded)
                    values += self.row(dice)
                    generators.raise_if_seeded()
                else:
                    values += self.row(dice)
                if trial == next_check:  # The gaps grow, so the checks cost little and so does a fresh start.
                    raise_if_unseeded()
                    next_check += _GAP_GROWTH * (trial - start + 1)
        except _UsedUnseeded:
            raise
        except BaseException as error:
            raise_if_interrupt(error)
            raise_if_unseeded()
            raise self._failure(trial, error) from None
        raise_if_unseeded()
        return values

    def _refuse_unless_repeated(
        self,
        use: "_UsedUnseeded",
        key: str,
        start: int,
        generators: LentGenerators,
        seeded: frozenset[SharedGenerator],
    ) -> None:
        """A game that draws once and keeps the result would carry an unseeded draw into later trials."""
        try:
            self._values(key, start, use.trial + 1, generators, seeded)
        except _UsedUnseeded as again:
            if again.states == use.states:
                return
        self.source.forget()
        raise DicesimError(f"{definition(self.source)}\n{_KEEPS_A_DRAW}")

    def _refuse_unless_reseeded(
        self, values: list[Any], key: str, start: int, stop: int, generators: LentGenerators
    ) -> None:
        """A generator that runs on from trial to trial would deal the same numbers again in each process.

        One that each trial seeds afresh ends in the same state when the trials are played again.
        """
        states = own_generator_states(self.source)
        again = self._values(key, start, stop, generators, self._generators_used)
        if again != values or own_generator_states(self.source) != states:
            self.source.forget()
            raise DicesimError(f"{definition(self.source)}\n{_KEEPS_A_GENERATOR}")
        _reseeds_own_generators.add(self.function)

    def _failure(self, trial: int, error: BaseException) -> TrialError:
        text = f"trial {trial} failed.\n{self.explain(error)}"
        if isinstance(error, ChoicesDoNotFit):
            return TrialDiverged(trial, text)
        if error.args == (NEVER_ENDS,):
            return EndlessTrial(trial, text)
        return TrialError(trial, text)

    def explain(self, error: BaseException) -> str:
        if isinstance(error, AttributeError) and isinstance(error.obj, Dice):
            error.args = (f"there is no dice.{error.name}; {METHODS}.",)
        if isinstance(error, NeedsChoices) and self._generators_used:
            error.args = (CANNOT_DECIDE,)
        text = self.source.explain(error)
        if re.search(r"roll\(\) missing|whole number of sides.*, not '", text):
            text += '\nFor a roll in the dice language, write dice.total("3d4+3").'
        if isinstance(error, SystemExit):
            text += "\nA game ends by returning its result, and may not exit."
        return text if re.match(r".*, line \d+:\n", text) else f"{definition(self.source)}\n{text}"


@lru_cache(maxsize=16)
def _is_positional(function: Callable[..., Any]) -> bool:
    return all(p.kind != p.KEYWORD_ONLY for p in signature(function).parameters.values())

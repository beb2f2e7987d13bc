"""Plays a deciding game by a stored table of choices.

Only the solver's copy of the game can tell which position a decision is in. So that copy throws the dice and
looks the choices up, and the user's untouched function then plays the same dice and choices for the result.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import lru_cache
from typing import Any

from dicesim.core.policy import Choices, Policy
from dicesim.own_game.copying import copier
from dicesim.own_game.dice.base import (
    NEVER_ENDS,
    ChoicesDoNotFit,
    Dice,
    checked_chance,
    checked_count,
    checked_decision,
)
from dicesim.own_game.dice.item_text import item_text, told_text
from dicesim.own_game.dice.story import TellingDice
from dicesim.own_game.plain import Game
from dicesim.own_game.states.attempt import ROLLS, Attempt, Signal
from dicesim.own_game.states.code.program import Program
from dicesim.own_game.states.copies import copies_of
from dicesim.own_game.states.decisions import key_of, plan_from
from dicesim.own_game.states.lazy_dice import LazyDice
from dicesim.own_game.states.machine import END
from dicesim.own_game.states.replaying import Diverged, ScriptedDice
from dicesim.own_game.states.script import Call, Script, decision_signature
from dicesim.own_game.states.stepping import Stepper
from dicesim.own_game.states.values.states import State
from dicesim.own_game.states.values.unordered import UnorderedList
from dicesim.own_game.strategies.explaining import worths_text

_DISAGREED = "The solver and the game disagreed, so its best choices cannot be trusted."
_UNKNOWN = "This trial reached a position that the solver did not foresee."
_PLAYERS_KEPT = 4


@contextmanager
def played_by(game: Game, choices: Choices, policy: Policy | None = None) -> Iterator[Game]:
    """Yield a copy of the game that makes these choices. With the whole `policy`, it can explain them."""
    with copies_of(game.function).borrowed(game) as (program, rewritten):
        kept = _kept_player(program, game.given, choices.digest, policy)
        if not kept:
            kept.append(Player(program, rewritten, game, choices, policy))
        program.run_under(kept[0].attempt)
        deciding = copy(game)
        deciding.play = kept[0].play
        yield deciding


@lru_cache(_PLAYERS_KEPT)
def _kept_player(*_: Any) -> list["Player"]:
    """Return a list to hold the player, which is slow to make and quicker the longer it has played."""
    return []


class _RealDice(LazyDice):
    """Throws other dice. A shuffled list's cards are drawn as they are read, which is as fair."""

    script: Script
    real: Dice

    def d(self, sides: int) -> int:
        face = self.real.d(sides)
        self.script.calls.append(("d", sides, face, 0.0))
        return face

    def face(self, sides: int) -> int:
        return self.real.d(sides)

    def chance(self, probability: float) -> bool:
        return self.noted("chance", checked_chance(probability), self.real.chance(probability))

    def total(self, roll: str) -> int:
        return self.noted("total", roll, self.real.total(roll))

    def roll(self, count: int, sides: int) -> Any:
        faces = self.plain_roll(count, sides)
        if checked_count(count) < 2 or not self.attempt.plan.allows(ROLLS):
            return faces
        return UnorderedList(sorted(faces), ROLLS, self.attempt)

    def pick_face(self, faces: Sequence[Any], weights: list[float] | None) -> int:
        return self.real.choice(range(len(faces)), weights)

    def pick_by_count(self, counts: Sequence[int]) -> int:
        mark, kind = self.real.d(sum(counts)), 0
        while (mark := mark - counts[kind]) > 0:
            kind += 1
        return kind

    def hand(self, counts: Sequence[int], size: int) -> Sequence[int]:
        left = list(counts)
        for _ in range(size):
            left[self.pick_by_count(left)] -= 1
        return [count - rest for count, rest in zip(counts, left, strict=True)]


class _ExplainingDice(ScriptedDice):
    """Tells each choice, with what its options are worth."""

    __slots__ = ("_teller", "_worths")

    def __init__(self, calls: list[Call], teller: TellingDice, worths: list[str]) -> None:
        super().__init__(calls)
        self._teller, self._worths = teller, iter(worths)

    def decide(self, *args: Any, **kwargs: Any) -> Any:
        option, worths = super().decide(*args, **kwargs), next(self._worths, "")
        player = kwargs.get("player")
        chooses = "the choice is" if player is None else f"{player} chooses"
        self._teller.note(lambda: f"{chooses} {told_text(option)}{worths}")
        return option


class _Memo(dict[Any, Any]):
    """Picks by the plain values of a decision's variables: `memo[cut, *outer values][inner value]`."""

    __slots__ = ("_outer", "_pick")

    def __init__(self, pick: Callable[[tuple, Any], int], outer: tuple = ()) -> None:
        self._pick, self._outer = pick, outer

    def __missing__(self, key: Any) -> Any:
        found = self[key] = self._pick(self._outer, key) if self._outer else _Memo(self._pick, key)
        return found


class Player(Stepper):
    dice: _RealDice

    def __init__(
        self, program: Program, rewritten: Game, game: Game, choices: Choices, policy: Policy | None
    ) -> None:
        """With the whole `policy`, it tells each decision to dice that keep a story."""
        # Read an item at a time, a memoryview is far quicker than an array.
        self._keys, self._picks = choices.keys.astype("u8").data, choices.picks.astype("u4").data
        self._untouched, self._policy = game, policy
        plan, self._shapes = plan_from(choices.plan)
        dice = _RealDice(Attempt(plan, program.constants.copy(), is_playing=True))
        machine = {
            "_ds_finish": _finished,
            "_ds_gain": self._gain,
            "_ds_decide": self._decide,
            "_ds_chosen": self._chosen,
            "_ds_roll": dice.plain_roll,
            "_ds_memo": _Memo(self._pick_by_values),
            "_ds_shapes": {} if policy else self._shapes,
        }
        super().__init__(program, rewritten, dice, machine)
        self._counters: list[int] = []
        self._worths: list[str] = []
        arguments = rewritten.arguments
        can_change = self.constants.codes_of(arguments.values()) is None
        self._fresh_arguments = copier(arguments) if can_change else lambda: arguments

    def play(self, dice: Dice) -> Any:
        self.dice.real = dice.untold if isinstance(dice, TellingDice) else dice
        script = self.dice.script = Script()
        expected, failure = None, ""
        try:
            expected = self._locate()
        except Diverged as error:
            failure = str(error)
        except (Exception, Signal) as error:
            if error.args == (NEVER_ENDS,):
                raise
            failure = f"Only the solver's copy of it raises {item_text(repr(error))}."
        scripted = ScriptedDice(script.finished())
        if isinstance(dice, TellingDice):
            dice.story.begin_again()  # The game is about to print again what its copy did.
            scripted = _ExplainingDice(script.calls, dice, self._worths)
        try:
            result = self._untouched.play(
                dice.telling_of(scripted) if isinstance(dice, TellingDice) else scripted
            )
            scripted.finish()
        except Diverged as error:
            raise ChoicesDoNotFit(f"{_DISAGREED} {failure or error}").with_traceback(
                error.__traceback__
            ) from None
        if failure or not self._is_alike(result, expected):
            cause = failure or f"The game returns {item_text(result)}, and the solver {item_text(expected)}."
            raise ChoicesDoNotFit(f"{_DISAGREED} {cause}")
        return result

    def _is_alike(self, result: Any, expected: Any) -> bool:
        """The copy has classes of its own, so results that are not equal may still give the same row."""
        if type(result) in (int, bool) and result == expected:
            return True
        return self._untouched.row_of(result) == self._untouched.row_of(expected)

    def _locate(self) -> Any:
        """Plays the solver's copy, and returns its result."""
        cuts = self.functions.cuts
        self._counters, self._worths = [0] * len(self.functions.counters), []
        self.attempt.replaced.clear()
        state = self.first_step(self._fresh_arguments())  # type: ignore[misc]
        while state[0] != END:
            cut, values = cuts[state[0]], state[1:]
            if cut.kind == "ending":
                return cut.step(*self._counters, *values)
            function, args, kwargs = cut.parts(*values)
            if self.is_decide(function):
                state = cut.step(self._decide(self.states.freeze(*state), *args, **kwargs), *values)
            elif self.functions.can_enter(function):
                state = self.functions.enter(function, args, kwargs, cut.caller(*values))
            else:
                state = self.call_whole(cut, function, args, kwargs, values)
        return state[1]

    def _pick(self, state: State) -> int:
        key = int.from_bytes(key_of(state), "little")
        if (at := bisect_left(self._keys, key)) == len(self._keys) or self._keys[at] != key:
            raise Diverged(_UNKNOWN)
        return self._picks[at]

    def _pick_by_values(self, outer: tuple, inner: Any) -> int:
        number, *values = outer
        are_lists, inner_index = self._shapes[number]
        if are_lists:
            values.insert(inner_index % len(are_lists), inner)
        values = [list(v) if is_list else v for v, is_list in zip(values, are_lists, strict=True)]
        return self._pick(self.states.freeze(number, *values))

    def _decide(self, state: State, /, *args: Any, **kwargs: Any) -> Any:
        options = (decision := checked_decision(*args, **kwargs)).options
        self.dice.noted("decide", decision_signature(decision), pick := self._pick(state))
        if self._policy:
            decisions, row = self._policy.row_with(int.from_bytes(key_of(state), "little"))
            self._worths.append(worths_text(options, decisions.values[row], any(self._counters)))
        return options[pick]

    def _chosen(self, pick: int) -> int:
        self.dice.script.calls.append(("decide", None, pick, 0.0))
        return pick

    def _gain(self, state: State, *gains: int) -> State:
        self._counters = [so_far + gain for so_far, gain in zip(self._counters, gains, strict=True)]
        return state

    def _return(self, value: Any, caller: Any) -> Any:
        return _finished(value) if caller is None else self.functions.cuts[caller[0]].step(value, *caller[1:])


def _finished(result: Any) -> State:
    return END, result

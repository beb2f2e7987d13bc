"""Plays a deciding game with real dice, and looks each choice up.

It runs the steps that the solver ran, since only they can tell which state a decision is in.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

from dicesim.core.measures.base import Floats
from dicesim.core.policy import Choices, Policy
from dicesim.own_game.dice import Dice, checked_options
from dicesim.own_game.item_text import item_text
from dicesim.own_game.plain import Game
from dicesim.own_game.states.attempt import current
from dicesim.own_game.states.code.program import Program
from dicesim.own_game.states.decisions import key_of, plan_from
from dicesim.own_game.states.machine import END, Calls
from dicesim.own_game.states.throws import LazyDice, faces_in_any_order
from dicesim.own_game.states.values.states import State
from dicesim.own_game.story import TellingDice

_UNKNOWN = "this trial reached a position that the solver did not foresee, so it has no best choice"
_MOST_OPTIONS_TOLD = 12


class _RealDice(LazyDice):
    """Throws other dice. A shuffled list's cards are drawn as they are read, which is as fair."""

    def use(self, dice: Dice) -> None:
        self.real, self.teller = dice, dice if isinstance(dice, TellingDice) else None
        self._silent = self.teller.untold if self.teller else dice
        vars(self).update(d=dice.d, chance=dice.chance, total=dice.total)

    def choice(self, faces: Sequence[Any], weights: Sequence[float] | None = None) -> Any:
        return self.real.choice(faces_in_any_order(faces) if weights is None else faces, weights)

    def pick_by_count(self, counts: Sequence[int]) -> int:
        mark, kind = self._silent.d(sum(counts)), 0
        while (mark := mark - counts[kind]) > 0:
            kind += 1
        return kind

    def pick_item(self, items: Sequence[Any], counts: Sequence[int]) -> int:
        kind = self.pick_by_count(counts)
        if self.teller:
            self.teller.note(lambda: f"the next of {sum(counts):,} items is {item_text(items[kind])}")
        return kind

    def hand(self, counts: Sequence[int], size: int) -> Sequence[int]:
        left = list(counts)
        for _ in range(size):
            left[self.pick_by_count(left)] -= 1
        return [count - rest for count, rest in zip(counts, left, strict=True)]

    def sorted_roll(self, count: int, sides: int) -> list[int]:
        return sorted(self.real.roll(count, sides))

    def plain_roll(self, count: int, sides: int) -> list[int]:
        return self.real.roll(count, sides)


class _Memo(dict[Any, Any]):
    """Picks by the plain values of a decision's variables: `memo[cut, *outer values][inner value]`."""

    __slots__ = ("_outer", "_pick")

    def __init__(self, pick: Callable[[tuple, Any], int], outer: tuple = ()) -> None:
        self._pick, self._outer = pick, outer

    def __missing__(self, key: Any) -> Any:
        found = self[key] = self._pick(self._outer, key) if self._outer else _Memo(self._pick, key)
        return found


class Player(Calls):
    dice: _RealDice

    def __init__(self, program: Program, game: Game, choices: Choices, policy: Policy | None = None) -> None:
        """With the whole `policy`, it tells each decision to dice that keep a story."""
        # Read an item at a time, a memoryview is far quicker than an array.
        self._keys, self._picks = choices.keys.astype("u8").data, choices.picks.astype("u4").data
        self._policy = policy
        plan, self._shapes = plan_from(choices.plan)
        dice = _RealDice()
        machine = {
            "_ds_finish": _finished,
            "_ds_gain": self._gain,
            "_ds_decide": self._decide,
            "_ds_roll": dice.plain_roll,
            "_ds_memo": _Memo(self._pick_by_values),
            "_ds_shapes": {} if policy else self._shapes,
        }
        super().__init__(program, game, plan, dice, machine)
        dice.use(Dice())
        self.constants.codes[id(dice.real)] = self.constants.codes[id(dice)]
        self._counters: list[int] = []
        self._can_change = self.constants.codes_of(game.arguments.values()) is None

    def begin(self) -> None:
        super().begin()
        current.is_playing = True

    def play(self, dice: Dice) -> Any:
        if dice is not self.dice.real:
            # A state may hold one of their methods.
            self.constants.codes[id(dice)] = self.constants.codes.pop(id(self.dice.real))
            self.dice.use(dice)
        arguments, cuts = self.game.arguments, self.functions.cuts
        self._counters = [0] * len(self.functions.counters)
        state = self.first_step(deepcopy(arguments) if self._can_change else arguments)  # type: ignore[misc]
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
            raise RuntimeError(_UNKNOWN)
        return self._picks[at]

    def _pick_by_values(self, outer: tuple, inner: Any) -> int:
        number, *values = outer
        are_lists, place = self._shapes[number]
        if are_lists:
            values.insert(place % len(are_lists), inner)
        values = [list(v) if is_list else v for v, is_list in zip(values, are_lists, strict=True)]
        return self._pick(self.states.freeze(number, *values))

    def _decide(self, state: State, /, *args: Any, **kwargs: Any) -> Any:
        options, _ = checked_options(*args, **kwargs)
        option = options[self._pick(state)]
        if self._policy and self.dice.teller:
            values = self._policy.values_at(int.from_bytes(key_of(state), "little"))
            self.dice.teller.note(
                lambda: f"the choice is {item_text(option)}{_worths(options, values, any(self._counters))}"
            )
        return option

    def _gain(self, state: State, *gains: int) -> State:
        self._counters = [so_far + gain for so_far, gain in zip(self._counters, gains, strict=True)]
        return state

    def _return(self, value: Any, caller: Any) -> Any:
        return _finished(value) if caller is None else self.functions.cuts[caller[0]].step(value, *caller[1:])


def _finished(result: Any) -> State:
    return END, result


def _worths(options: Sequence[Any], values: Floats, has_counted: bool) -> str:
    told = [f"{item_text(o)} {v:.6g}" for o, v in zip(options, values, strict=False) if not math.isnan(v)]
    more = ", …" * (len(told) > _MOST_OPTIONS_TOLD)
    title = "values from here on" if has_counted else "values"
    return f" ({title}: {', '.join(told[:_MOST_OPTIONS_TOLD])}{more})" * bool(told)

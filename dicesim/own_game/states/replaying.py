"""The dice that the user's untouched function is handed when it plays a script."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from dicesim.own_game.dice.base import (
    UNSAID,
    Dice,
    checked_chance,
    checked_count,
    checked_decision,
    checked_sides,
    checked_weights,
    refuse_mapping,
)
from dicesim.own_game.dice.item_text import item_text
from dicesim.own_game.dice.totals import roll_of
from dicesim.own_game.states.script import Call, decision_signature, signatures

_ROUNDING = 1e-9
_MOST_CALLS_TOLD = 12
_THE_END: Call = ("", None, None, 0.0)


class Diverged(BaseException):
    """The function did not do what the solver's copy did. It is no `Exception`, which a game might catch."""


class PastTheEnd(Diverged):
    """The function went on where the script stops."""


class ScriptedDice(Dice):
    """Each call must be the script's next one. Bad arguments raise what they would with any dice."""

    __slots__ = ("_calls",)

    def __init__(self, calls: list[Call]) -> None:
        self._calls = iter(calls)

    def finish(self) -> None:
        if method := next(self._calls, _THE_END)[0]:
            raise Diverged(f"The game ends where the solver goes on to call dice.{method}.")

    def d(self, sides: int) -> int:
        if type(sides) is not int or not 0 < sides < 1_000:
            sides = checked_sides(sides)
        method, given, face, claimed = call = next(self._calls, _THE_END)
        if method != "d" or given != sides or claimed:
            _compare(call, "d", sides, 1 / sides)
        return face

    def roll(self, count: int, sides: int) -> list[int]:
        if not checked_count(count):
            return []
        return list(self._next("roll", (count, checked_sides(sides))))

    def total(self, roll: str) -> int:
        roll_of(roll)
        return self._next("total", roll)

    def chance(self, probability: float) -> bool:
        probability, call = checked_chance(probability), next(self._calls, _THE_END)
        _compare(call, "chance", probability, probability if call[2] else 1 - probability)
        return call[2]

    def choice(self, faces: Sequence[Any], weights: Sequence[float] | None = None) -> Any:
        refuse_mapping(faces)
        if len(faces) == 0:
            return super().choice(faces)
        return faces[
            self._picked("choice", faces, None if weights is None else checked_weights(faces, weights))
        ]

    def draw(self, bag: list[Any]) -> Any:
        if not isinstance(bag, list) or not bag:
            return super().draw(bag)
        return bag.pop(self._picked("draw", bag, None))

    def shuffle(self, items: Any) -> Any:
        if isinstance(items, set | frozenset) or (isinstance(items, np.ndarray) and items.ndim > 1):
            return super().shuffle(items)
        items = items if isinstance(items, list | np.ndarray) else list(items)
        if len(items) > 1:
            call = next(self._calls, _THE_END)
            positions = _positions(call, "shuffle", signatures(items))
            items[:] = [items[positions[earlier]] for earlier in call[2]]
        return items

    def decide(
        self, options: Sequence[Any], lowest: bool = False, *, sees: Any = UNSAID, player: Any = None
    ) -> Any:
        method, given, pick, _ = call = next(self._calls, _THE_END)
        if method == "decide" and given is None:  # The options are written out in the call.
            return options[pick]
        decision = checked_decision(options, lowest, sees=sees, player=player)
        _compare(call, "decide", decision_signature(decision))
        return decision.options[pick]

    def _next(self, method: str, given: Any) -> Any:
        _compare(call := next(self._calls, _THE_END), method, given)
        return call[2]

    def _picked(self, method: str, items: Sequence[Any], weights: list[float] | None) -> int:
        call, own = next(self._calls, _THE_END), signatures(items)
        if type(call[1]) is int:  # The solver had not read the items.
            _compare(call, method, len(items), 1 / len(items))
            return call[2]
        given = own if weights is None else list(zip(own, weights, strict=True))
        position = _positions(call, method, given)[call[2]]
        if call[3]:
            each = weights or [1] * len(own)
            share = sum(weight for item, weight in zip(own, each, strict=True) if item == own[position])
            _compare(call, method, call[1], share / sum(each))
        return position


def calls_text(calls: list[Call]) -> str:
    told = [_call_text(call) for call in calls[:_MOST_CALLS_TOLD]]
    if len(calls) > _MOST_CALLS_TOLD:
        told.append(f"and {len(calls) - _MOST_CALLS_TOLD:,} more")
    return "; ".join(told) or "no dice"


def _call_text(call: Call) -> str:
    method, given, result, _ = call
    if method == "d":
        return f"d{given} shows {result}"
    if method == "roll":
        return f"{given[0]}d{given[1]} shows {item_text(result)}"
    if method == "shuffle":
        return f"a shuffle gives {item_text([given[position] for position in result])}"
    if method in ("total", "chance"):
        return f"{method}({given}) gives {result}"
    return f"{method} takes item {result + 1}"


def _compare(call: Call, method: str, given: Any, chance: float = 1.0) -> None:
    """The solver may tell apart outcomes that look alike, so its chance may be lower, but never higher."""
    if not call[0]:
        raise PastTheEnd(f"The game calls dice.{method} where the solver has ended.")
    if call[0] != method:
        raise Diverged(f"The game calls dice.{method} where the solver calls dice.{call[0]}.")
    if call[1] != given:
        raise Diverged(
            f"The game gives dice.{method} {item_text(given)}, and the solver {item_text(call[1])}."
        )
    if call[3] > chance * (1 + _ROUNDING):
        raise Diverged(f"A throw has a chance of {chance:.9g} in the game, and {call[3]:.9g} in the solver.")


def _positions(call: Call, method: str, own: Sequence[Any]) -> Sequence[int]:
    """Where each of the solver's items is in the game's list, whose order the solver may have forgotten."""
    if call[0] == method and call[1] != own and len(call[1]) == len(own):
        unmatched = defaultdict[Any, list[int]](list)
        for position in reversed(range(len(own))):
            unmatched[own[position]].append(position)
        positions = [unmatched[item].pop() for item in call[1] if unmatched[item]]
        if len(positions) == len(own):
            return positions
    _compare(call, method, own)
    return range(len(own))

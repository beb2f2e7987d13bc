"""A stand-in for a list of whole numbers of which a state keeps the total, and little else.

It may keep the length, and whether the list holds a number or two, as a hand of blackjack may hold an ace.
"""

from collections.abc import MutableSequence
from typing import Any, NoReturn

from dicesim.own_game.states.attempt import Attempt, Restart, holding_at, length_at, total_at
from dicesim.own_game.states.values.stand_ins import SequenceStandIn, is_stand_in

_MOST_ASKED_FOR = 2


@MutableSequence.register
class SummedList(SequenceStandIn):
    __slots__ = ("held_numbers", "length", "place", "total_so_far")

    def __init__(
        self, total: int, length: int | None, place: str, held_numbers: tuple[int, ...], attempt: Attempt
    ) -> None:
        """`place` names the `append` at which the items were forgotten."""
        self.total_so_far, self.length, self.place, self.attempt = total, length, place, attempt
        self.held_numbers = held_numbers
        """Those that it holds, of the numbers that the game asks for."""
        attempt.has_stand_ins = True

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return list

    def in_order(self) -> NoReturn:
        raise self.attempt.order_matters(total_at(self.place))

    in_any_order = in_order

    def summands(self) -> list:
        return [self.total_so_far]

    def __len__(self) -> int:
        if self.length is None:
            raise self.attempt.order_matters(length_at(self.place))
        return self.length

    def __contains__(self, number: Any) -> bool:
        plan = self.attempt.plan
        asked_for = plan.numbers_asked_for(self.place)
        if type(number) is int and number in asked_for:
            return number in self.held_numbers
        if type(number) is int and len(asked_for) < _MOST_ASKED_FOR:
            raise Restart(plan.keeping(f"{holding_at(self.place)}{number}"))
        raise self.attempt.order_matters(total_at(self.place))

    def __iter__(self) -> NoReturn:
        self.in_order()

    def append(self, item: Any, /) -> None:
        self._add([item], 1)

    def extend(self, items: Any, /) -> None:
        numbers = items.summands() if is_stand_in(items) and not self._asked_for() else None
        if numbers is None:
            numbers = items = list(items)
        self._add(numbers, 0 if self.length is None else len(items))

    def __iadd__(self, items: Any) -> "SummedList":
        self.extend(items)
        return self

    def clear(self) -> None:
        self.total_so_far, self.held_numbers = 0, ()
        if self.length is not None:
            self.length = 0

    def copy(self) -> "SummedList":
        return SummedList(self.total_so_far, self.length, self.place, self.held_numbers, self.attempt)

    def __copy__(self) -> "SummedList":
        return self.copy()

    def __deepcopy__(self, memo: dict) -> "SummedList":
        return self.copy()

    def _asked_for(self) -> list[int]:
        return self.attempt.plan.numbers_asked_for(self.place)

    def _add(self, numbers: list, count: int) -> None:
        if any(type(number) is not int for number in numbers):
            self.in_order()
        self.total_so_far += sum(numbers)
        self.held_numbers = tuple([n for n in self._asked_for() if n in numbers or n in self.held_numbers])
        if self.length is not None:
            self.length += count

"""Counts the bytes that states hold. It goes by lengths, so every machine counts alike."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from dicesim.own_game.states.budget import Budget
from dicesim.own_game.states.values.constants import Constants
from dicesim.own_game.states.values.states import State

_TUPLE_BYTES, _ITEM_BYTES = 48, 8
_CONSTANT_BYTES = 300
"""A constant's code, and its entries in the tables that find it."""
_CODE_BITS, _HUGE_BITS = 128, 2_000
_LONGEST_STRIDE, _BYTES_A_STRIDE = 512, 2_000_000


def is_huge(state: State) -> bool:
    """Numbers that grow without limit could fill the memory long before the states do."""
    return any(is_huge(each) if type(each) is tuple else each.bit_length() > _HUGE_BITS for each in state)


def bytes_of(state: State) -> int:
    """Leaves out the constants that the state names."""
    size = _TUPLE_BYTES + _ITEM_BYTES * len(state)
    for each in state:
        if type(each) is tuple:
            size += bytes_of(each)
        elif each.bit_length() > _CODE_BITS:
            size += each.bit_length() // 8
    return size


def bytes_of_constant(value: Any) -> int:
    if isinstance(value, str | bytes):
        return _CONSTANT_BYTES + 2 * len(value)  # Its description may be a second copy.
    if isinstance(value, tuple | frozenset):
        large = sum(each.bit_length() // 8 for each in value if type(each) is int)
        return _CONSTANT_BYTES + 2 * _ITEM_BYTES * len(value) + large
    return _CONSTANT_BYTES


def bytes_with_constants(frozen: Any, constants: Constants) -> int:
    """Weighs one value of a state."""
    if type(frozen) is tuple:
        return _TUPLE_BYTES + sum(_ITEM_BYTES + bytes_with_constants(each, constants) for each in frozen)
    if frozen in constants.values:
        return bytes_of_constant(constants.values[frozen]) - _CONSTANT_BYTES
    return frozen.bit_length() // 8


def mean_bytes(states: Sequence[State]) -> float:
    """Judges by three of them."""
    if not states:
        return 0
    return (bytes_of(states[0]) + bytes_of(states[len(states) // 2]) + bytes_of(states[-1])) / 3


class Scales:
    """Weighs what steps make, often enough that little memory can be taken between two weighings."""

    def __init__(self, constants: Constants) -> None:
        self._values = constants.values
        self._constants_weighed = len(constants.values)
        self.stride = 4
        """How many steps may be run before the next weighing."""

    def weigh(self, budget: Budget, steps: int, bytes_a_state: float) -> None:
        """Charges for the new constants. The states are charged for by whatever keeps them."""
        new = len(self._values) - self._constants_weighed
        self._constants_weighed += new
        size = sum(map(bytes_of_constant, islice(reversed(self._values.values()), new)))
        fitting = int(_BYTES_A_STRIDE / (1 + bytes_a_state + size / max(1, steps)))
        self.stride = max(1, min(fitting, self.stride + steps, _LONGEST_STRIDE))
        budget.hold(size)

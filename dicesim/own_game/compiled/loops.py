"""These loops play a compiled game's trials.

Each closes over the game. As an argument, it would be an address, and the code could not be kept on disk.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from dicesim.core import rng
from dicesim.core.measures.base import Integers
from dicesim.own_game.compiled.dice import DEPTH, THROWS, CompiledDice, PairedDice, new_state, pointer_to
from dicesim.own_game.compiled.results import Results
from dicesim.own_game.dice.streams import BLOCK


class ListArgument(NamedTuple):
    """Marks an argument that was a list, so that each trial gets a list of its own."""

    items: Any


def loop(play: Any) -> Callable[..., None]:
    def run(
        arguments: Any,
        rolls: Integers,
        key: rng.Key,
        first: int,
        begin: int,
        rows: Results,
        reached: Integers,
        _: Any,
    ) -> None:
        dice = CompiledDice(new_state(), pointer_to(rolls), len(rolls))
        for row in range(begin, rows.numbers.shape[1]):
            reached[0] = first + row
            if row % BLOCK == 0:
                rng.seed(dice.state, key, (first + row) // BLOCK)
            dice.state[THROWS] = dice.state[DEPTH] = 0
            play(rows, row, dice, *_fresh(arguments))

    return run


def paired_loop(play: Any) -> Callable[..., None]:
    def run(
        arguments: Any,
        rolls: Integers,
        luck: rng.Key,
        first: int,
        begin: int,
        rows: Results,
        reached: Integers,
        offsets: rng.Words,
    ) -> None:
        places = np.empty(2 * len(offsets), np.uint64)
        dice = PairedDice(new_state(), pointer_to(rolls), len(rolls), pointer_to(places), 0)
        for row in range(begin, rows.numbers.shape[1]):
            reached[0] = first + row
            seed = rng.mix(rng.mix(luck[0] + np.uint64(first + row)) ^ luck[1])
            for place in range(len(offsets)):
                dice.places[2 * place] = dice.places[2 * place + 1] = seed + offsets[place]
            dice.state[THROWS] = dice.state[DEPTH] = 0
            play(rows, row, dice, *_fresh(arguments))
            places[0] = 0  # Numba frees an array after its last use, though a pointer to it lives on.

    return run


def _fresh(arguments: Any) -> Any:
    """Returns the arguments, with a new list for each that was one."""


@overload(_fresh)
def _compiled_fresh(arguments: Any) -> Any:
    def unchanged(arguments: Any) -> Any:
        return arguments

    def first_copied(arguments: Any) -> Any:
        return (list(arguments[0].items),) + _fresh(arguments[1:])  # noqa: RUF005

    def rest_copied(arguments: Any) -> Any:
        return (arguments[0],) + _fresh(arguments[1:])  # noqa: RUF005

    if not any(map(_was_a_list, arguments)):
        return unchanged
    return first_copied if _was_a_list(arguments[0]) else rest_copied


def _was_a_list(held: Any) -> bool:
    return getattr(held, "instance_class", None) is ListArgument

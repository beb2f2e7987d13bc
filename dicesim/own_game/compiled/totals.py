"""`dice.total` in compiled code, which cannot parse a roll. Each text that may be one is parsed first."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from numba import carray, njit, types
from numba.extending import overload_method

from dicesim.core.measures.base import Integers
from dicesim.own_game.compiled.dice import is_dice
from dicesim.own_game.compiled.equality.compiler import ArithmeticCompiler
from dicesim.own_game.compiled.errors import LimitMet
from dicesim.own_game.dice import totals
from dicesim.own_game.plain import Game

UNKNOWN_ROLL = "the roll of a dice.total is neither written out in the file nor a parameter"
_LONGEST_ROLL = 1_000


def table_of_rolls(game: Game) -> Integers:
    """Each roll has the size of its entry, the length of its text, the text and its code. A 0 ends them."""
    table: list[int] = []
    if "total" in game.source.text:
        written = [
            node.value for node in ast.walk(ast.parse(game.source.text)) if isinstance(node, ast.Constant)
        ]
        held = [value for name, value in game.function.__globals__.items() if not name.startswith("__")]
        for text in dict.fromkeys(_texts([game.arguments, written, held])):
            with suppress(ValueError):
                entry = [len(text), *map(ord, text), *totals.code_of(text)]
                table += [len(entry) + 1, *entry]
    return np.array([*table, 0], np.int64)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and len(value) <= _LONGEST_ROLL:
        yield value
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)


@overload_method(types.BaseNamedTuple, "total")
def _total(dice: Any, roll: Any) -> Any:
    rolled = compiled_total()

    def method(dice: Any, roll: Any) -> Any:
        return rolled(dice, carray(dice.rolls, dice.rolls_size), roll)

    return method if is_dice(dice) else None


@cache
def compiled_total() -> Any:
    scope = dict(vars(totals))
    for name, value in vars(totals).items():
        if isinstance(value, FunctionType) and value.__module__ == totals.__name__:
            scope[name] = njit(nogil=True, pipeline_class=ArithmeticCompiler)(
                FunctionType(value.__code__, scope, name)
            )
    total = scope["total"]

    @njit(nogil=True)
    def rolled(dice: Any, table: Any, text: str) -> int:
        at = 0
        while table[at]:
            length, same = table[at + 1], 0
            while length == len(text) and same < length and table[at + 2 + same] == ord(text[same]):
                same += 1
            if same == length == len(text):
                code = table[at + 2 + length : at + table[at]]
                return total(dice, code, code[0], code[1])
            at += table[at]
        raise LimitMet(UNKNOWN_ROLL)

    return rolled

"""How each measure depends on the counters where a game ends."""

import ast
from dataclasses import is_dataclass
from typing import Any

from dicesim.own_game.states.code.blocks import Block
from dicesim.own_game.states.code.purity import Purity
from dicesim.own_game.states.code.syntax import name_called, names_read


def fields_of(block: Block, scope: dict[str, Any], names: list[str], purity: Purity) -> list[Any] | None:
    """Returns each measure's expression, if the game goes straight from this block to returning them."""
    while not block.statements and len(block.following) == 1 and not block.is_cut:
        block = block.following[0]
    value: Any = block.returns
    if block.statements or value is None:
        return None
    while name_called(value) == "_ds_whole":
        value = value.args[0]
    parts = [*value.args, *value.keywords] if isinstance(value, ast.Call) else [value]
    if not all(map(purity.is_pure, parts)):
        return None
    kind = scope.get(name_called(value))
    if not (isinstance(kind, type) and _is_plain_record(kind, names)):
        return [value] if names == ["result"] and purity.is_pure(value) else None
    given = dict(zip(names, value.args, strict=False)) | {word.arg: word.value for word in value.keywords}
    is_whole = given.keys() == set(names) and not any(isinstance(each, ast.Starred) for each in value.args)
    return [given[name] for name in names] if is_whole else None


def _is_plain_record(kind: type, names: list[str]) -> bool:
    """Tells whether its fields are just what it was called with."""
    if not is_dataclass(kind):
        return kind.__bases__ == (tuple,) and list(getattr(kind, "_fields", ())) == names
    is_generated = kind.__init__.__code__.co_filename == "<string>" and not hasattr(kind, "__post_init__")
    return is_generated and kind.__bases__ == (object,) and list(kind.__match_args__) == names  # type: ignore[attr-defined]


def weights_in(field: Any, counters: list[str]) -> list[int] | None:
    """Returns each counter's multiple, if the measure is a sum of whole multiples and other things."""
    if names_read(field).isdisjoint(counters):
        return [0] * len(counters)
    match field:
        case ast.Name(name):
            return [int(name == counter) for counter in counters]
        case ast.UnaryOp(ast.USub(), operand):
            return _scaled(weights_in(operand, counters), -1)
        case ast.BinOp(ast.Constant(int(times)), ast.Mult(), operand) | ast.BinOp(
            operand, ast.Mult(), ast.Constant(int(times))
        ):
            return _scaled(weights_in(operand, counters), times)
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            first = weights_in(left, counters)
            second = _scaled(weights_in(right, counters), 1 if isinstance(sign, ast.Add) else -1)
            return (
                None
                if first is None or second is None
                else [a + b for a, b in zip(first, second, strict=True)]
            )
    return None


def _scaled(weights: list[int] | None, times: int) -> list[int] | None:
    return None if weights is None else [weight * times for weight in weights]

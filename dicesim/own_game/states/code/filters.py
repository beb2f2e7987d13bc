"""Moves a filter of a roll to the one place that reads it, so that no position has to hold the kept dice.

`hits = [f for f in dice.roll(9, 6) if f > 4]`, and later `len(hits)`, becomes the roll alone, and later the
`len` of the filter. The game throws the same dice in the same order.
"""

import ast
from typing import Any

from dicesim.own_game.states.code.purity import Purity
from dicesim.own_game.states.code.syntax import (
    OURS,
    Comprehension,
    bindings,
    contains,
    expression,
    in_scope,
    method_called,
    name_called,
    names_read,
    statements,
)

_HARMLESS_THROWS = ("d", "roll", "total", "chance")
_READERS = ("sum", "len", "max", "min", "any", "all")


def move_filters(module: ast.Module, purity: Purity) -> None:
    for function in [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]:
        for node in [function, *in_scope(function.body)]:
            if isinstance(node, ast.If | ast.For | ast.While) or node is function:
                _Mover(function, purity).move_within(node.body)


def evaluated_first(statement: ast.stmt) -> str:
    """The field that holds the expression which the statement works out once, before all else. Or empty."""
    if isinstance(statement, ast.For):
        return "iter"
    if isinstance(statement, ast.If):
        return "test"
    has_value = isinstance(statement, ast.Assign | ast.AugAssign | ast.Return) and statement.value
    return "value" if has_value else ""


class _Mover:
    def __init__(self, function: ast.FunctionDef, purity: Purity) -> None:
        self._function, self._purity = function, purity

    def move_within(self, body: list[ast.stmt]) -> None:
        rolls = set[str]()
        for position, statement in enumerate(body):
            match statement:
                case ast.Assign([ast.Name(name)], value) if method_called(value) == "roll":
                    rolls.add(name)
                case ast.Assign([ast.Name(name)], ast.ListComp(_, [loop]) as kept):
                    is_of_a_roll = method_called(loop.iter) == "roll" or getattr(loop.iter, "id", "") in rolls
                    if is_of_a_roll and (reader := self._reader(name, kept, body[position + 1 :])):
                        body[position] = self._moved(kept, reader, statement)

    def _reader(self, name: str, kept: ast.ListComp, later: list[ast.stmt]) -> Any:
        """The one call that reads the list, if nothing before it could change what the filter gives."""
        uses = [node for node in ast.walk(self._function) if getattr(node, "id", "") == name]
        parts = [kept.elt, *kept.generators[0].ifs]
        if len(uses) != 2 or not all(map(self._is_harmless, parts)):
            return None
        for statement in later:
            if name in names_read(statement):
                value = getattr(statement, evaluated_first(statement), None)
                return (
                    self._call_that_reads(name, kept, value) if value and self._is_harmless(value) else None
                )
            is_plain = isinstance(statement, ast.Assign) and self._is_harmless(statement, may_throw=True)
            if not is_plain or names_read(kept).intersection(bindings([statement])):
                return None
        return None

    def _call_that_reads(self, name: str, kept: ast.ListComp, value: ast.expr) -> Any:
        for call in in_scope([value]):
            if not isinstance(call, ast.Call) or name_called(call) not in _READERS or len(call.args) != 1:
                continue
            [items] = call.args
            if isinstance(items, ast.GeneratorExp | ast.ListComp):
                if names_read(kept).intersection(bindings(each.target for each in items.generators)):
                    continue
                items = items.generators[0].iter
            if getattr(items, "id", "") == name:
                return call
        return None

    def _is_harmless(self, node: ast.AST, may_throw: bool = False) -> bool:
        if contains(node, ast.Lambda):
            return False
        if not may_throw:
            return self._purity.is_pure(node)
        calls = [each for each in ast.walk(node) if isinstance(each, ast.Call)]
        is_storing = any(
            isinstance(getattr(each, "ctx", None), ast.Store) for each in _parts_of_objects(node)
        )
        return not (
            is_storing or contains(node, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await)
        ) and all(method_called(call) in _HARMLESS_THROWS or self._purity.is_pure(call) for call in calls)

    def _moved(self, kept: ast.ListComp, reader: ast.Call, statement: ast.stmt) -> ast.stmt:
        """Changes the reader, and returns what is left where the filter was."""
        [loop], left = kept.generators, statements("pass", statement)[0]
        if not isinstance(loop.iter, ast.Name):
            name = f"{OURS}0_roll_{statement.lineno}_{statement.col_offset}"
            left = statements("R = X", statement, R=name, X=loop.iter)[0]
            loop.iter = expression("R", loop.target, R=name)
        [outer] = reader.args
        if not isinstance(outer, Comprehension):
            reader.args = [kept]
            return left
        own = {name: f"{OURS}0_{name}_{kept.lineno}" for name in bindings([loop.target])}
        for part in [kept.elt, loop.target, *loop.ifs]:
            for node in ast.walk(part):
                if isinstance(node, ast.Name):
                    node.id = own.get(node.id, node.id)
        outer.generators[0].iter = expression("(X,)", kept.elt, X=kept.elt)
        outer.generators.insert(0, loop)
        return left


def _parts_of_objects(node: ast.AST) -> list[ast.AST]:
    return [each for each in ast.walk(node) if isinstance(each, ast.Attribute | ast.Subscript)]

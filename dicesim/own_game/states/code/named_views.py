"""Moves a named view into the one `decide` that shows it, so that no position has to hold it."""

import ast
from itertools import pairwise

from dicesim.own_game.states.code.filters import evaluated_first
from dicesim.own_game.states.code.purity import Purity
from dicesim.own_game.states.code.syntax import contains, in_scope, method_called, statements

_MAY_HAVE_EFFECTS = ast.Call | ast.NamedExpr | ast.Lambda | ast.Yield | ast.YieldFrom | ast.Await


def move_named_views(module: ast.Module, purity: Purity) -> None:
    for function in [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]:
        names = [node.id for node in ast.walk(function) if isinstance(node, ast.Name)]
        for node in [function, *in_scope(function.body)]:
            if node is function or isinstance(node, ast.If | ast.For | ast.While):
                _move_within(node.body, names, purity)


def _move_within(body: list[ast.stmt], names: list[str], purity: Purity) -> None:
    for position, (statement, later) in enumerate(pairwise(list(body))):
        match statement:
            case ast.Assign([ast.Name(name)], ast.Dict() | ast.Tuple() | ast.List() as view):
                is_plain = names.count(name) == 2 and not contains(view, _MAY_HAVE_EFFECTS)
                if is_plain and purity.is_pure(view) and (keyword := _only_sees(name, later)):
                    keyword.value, [body[position]] = view, statements("pass", statement)


def _only_sees(name: str, statement: ast.stmt) -> ast.keyword | None:
    """Returns `sees=name` if the statement starts with its call, and does nothing else that has an effect."""
    value = getattr(statement, evaluated_first(statement), None)
    calls = [node for node in ast.walk(value) if isinstance(node, _MAY_HAVE_EFFECTS)] if value else []
    if len(calls) != 1 or method_called(calls[0]) != "decide" or calls[0] not in in_scope([value]):  # type: ignore[list-item]
        return None
    keywords: list[ast.keyword] = calls[0].keywords  # type: ignore[union-attr]
    return next(
        (each for each in keywords if each.arg == "sees" and getattr(each.value, "id", "") == name), None
    )

"""Finds the `def` or `lambda` that made a function, and tells what its code may change."""

import ast
import dis
import inspect
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType, FunctionType

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_CHANGING_METHODS = {"add", "append", "appendleft", "clear", "extend", "insert", "setdefault", "update"}


def definition_of(function: FunctionType) -> Definition | None:
    """Returns None if Python has not kept the source. The node is shared, so copy it to change it."""
    code = function.__code__
    try:
        found = _definitions("".join(inspect.findsource(code)[0])).get((code.co_firstlineno, code.co_name))
    except (OSError, SyntaxError):
        return None
    if not found:
        return None
    return max(found, key=lambda node: _likeness(node, code))


@lru_cache(maxsize=64)
def _definitions(text: str) -> dict[tuple[int, str], list[Definition]]:
    """Returns them by first line and name. Only lambdas can share both."""
    found: dict[tuple[int, str], list[Definition]] = {}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Lambda):
            found.setdefault((node.lineno, "<lambda>"), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first_line = min(each.lineno for each in [node, *node.decorator_list])
            found.setdefault((first_line, node.name), []).append(node)
    return found


def _likeness(node: Definition, code: CodeType) -> tuple[int, int]:
    """The right lambda is the innermost one whose body holds the most of the code's instructions."""
    if not isinstance(node, ast.Lambda):
        return 0, 0
    start = node.body.lineno, node.body.col_offset
    end = node.body.end_lineno or 0, node.body.end_col_offset or 0
    spans = [step.positions for step in dis.get_instructions(code) if step.opname != "RETURN_VALUE"]
    inside = [span for span in spans if span and start <= (span.lineno or 0, span.col_offset or 0) < end]
    return len(inside), node.col_offset


def names_changed_by(functions: Iterable[FunctionType]) -> set[str]:
    """Returns the variables and attributes that they fill or assign to, as they would a cache."""
    targets: list[ast.expr] = []
    for function in functions:
        definition = definition_of(function)
        if definition is None or function.__name__ in ("__init__", "__post_init__"):
            continue
        for node in ast.walk(definition):
            if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
                targets.append(node.value)
            elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                targets.append(node)
            elif isinstance(node, ast.Attribute) and node.attr in _CHANGING_METHODS:
                targets.append(node.value)
    return {_last_name(target) for target in targets} - {""}


def _last_name(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript):
        node = node.value
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""

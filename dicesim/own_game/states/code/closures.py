"""Puts each variable that a function shares with those inside it, and that can change, in a box.

An inner function then holds only values that it never rebinds, so a state can copy it like any other value.
"""

import ast
from typing import Any

from dicesim.own_game.states.code.syntax import (
    OURS,
    Comprehension,
    Function,
    bindings,
    body_of,
    local_names,
    method_called,
    name_called,
    names_bound,
    names_read,
    parameters,
    statements,
)


def box_shared_variables(module: ast.Module) -> set[int]:
    """Returns the first lines of the functions in which that could not be done, and of those inside them."""
    unboxed: set[int] = set()
    for function in [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]:
        names = _changing_shared_names(function)
        if _is_boxable(function, names):
            _box(function, names)
        else:
            unboxed.update(range(first_line(function), (function.end_lineno or 0) + 1))
    return unboxed


def first_line(function: Any) -> int:
    return min(node.lineno for node in [function, *getattr(function, "decorator_list", ())])


def _inner_functions(statement: ast.AST) -> list[Any]:
    """Returns the functions that it makes, but for the keys of sorts, which are used at once."""
    nodes = list(ast.walk(statement))
    sorts = [n for n in nodes if name_called(n) in ("sorted", "min", "max") or method_called(n) == "sort"]
    keys = {word.value for sort in sorts for word in sort.keywords}  # type: ignore[attr-defined]
    return [node for node in nodes if isinstance(node, Function) and node not in keys]


def _changing_shared_names(function: ast.FunctionDef) -> set[str]:
    """One that is set once, before any inner function is made and outside any loop, needs no box."""
    times, settled = [*parameters(function), *bindings(function.body)], set(parameters(function))
    own, shared = local_names(function), set()
    for statement in function.body:
        for inner in _inner_functions(statement):
            shared |= {
                name for name in names_read(inner) & own if name not in settled or times.count(name) > 1
            }
            shared |= own.intersection(
                name for n in ast.walk(inner) if isinstance(n, ast.Nonlocal) for name in n.names
            )
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.FunctionDef):
            settled.update(bindings([statement]))
    return shared


def _is_boxable(function: ast.FunctionDef, names: set[str]) -> bool:
    for node in ast.walk(function):
        is_odd_binding = not names.isdisjoint(names_bound(node))
        if isinstance(node, ast.NamedExpr) and node.target.id in names:
            return False
        if isinstance(node, ast.ClassDef | ast.alias | ast.ExceptHandler | ast.pattern) and is_odd_binding:
            return False
        if isinstance(node, Comprehension) and _inner_functions(node):
            return False  # They would share the comprehension's own variables.
    return True


def _box(function: ast.FunctionDef, names: set[str]) -> None:
    boxer = _Boxer(names)
    body = [new for statement in function.body for new in boxer.statement(statement)]
    starts = [
        statements(f"X = {OURS}Box({'X' if name in parameters(function) else ''})", function.body[0], X=name)[
            0
        ]
        for name in sorted(names)
    ]
    function.body = [*starts, *body]


class _Boxer(ast.NodeTransformer):
    def __init__(self, names: set[str]) -> None:
        self._names = names

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        new = self.visit(node)
        return new if isinstance(new, list) else [new]

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id not in self._names:
            return node
        box = ast.copy_location(ast.Name(node.id, ast.Load()), node)
        return ast.copy_location(ast.Attribute(box, "value", node.ctx), node)

    def visit_Nonlocal(self, node: ast.Nonlocal) -> Any:
        node.names = [name for name in node.names if name not in self._names]
        return node if node.names else ast.copy_location(ast.Pass(), node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        node.simple = 0 if getattr(node.target, "id", "") in self._names else node.simple
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: Any) -> Any:
        inner = _Boxer(self._names - local_names(node))
        node.args = self.visit(node.args)
        if isinstance(node, ast.Lambda):
            node.body = inner.visit(node.body)
            return node
        node.decorator_list = list(map(self.visit, node.decorator_list))
        node.body = [new for statement in body_of(node) for new in inner.statement(statement)]
        if (name := node.name) not in self._names:
            return node
        node.name = f"{OURS}{name}"
        return [node, *statements("X.value = F", node, X=name, F=node.name)]

    visit_Lambda = visit_FunctionDef

    def visit_ListComp(self, node: Any) -> Any:
        first = self.visit(node.generators[0].iter)
        node.generators[0].iter = ast.Constant(None)
        _Boxer(self._names.difference(bindings(each.target for each in node.generators))).generic_visit(node)
        node.generators[0].iter = first
        return node

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

"""Marks each branch of a game's code as it is compiled, so that a check can find its way to the rare ones."""

import ast
from collections.abc import Callable
from typing import Any

from dicesim.own_game.states.code.syntax import OURS, expression, names_read, start_of, statements

_OUR_OWN_TESTS = {f"{OURS}at", f"{OURS}type", f"{OURS}UNSET"}
_LEAVES = {int, str, type(None), ast.Name, ast.Constant, ast.Load, ast.Store}
_BRANCHING = {ast.If, ast.IfExp, ast.BoolOp, ast.match_case, ast.ExceptHandler}
_BRANCHING |= {ast.For, ast.While, ast.FunctionDef, ast.comprehension}


class Branches:
    """A watched branch calls `listener` once, when it is next taken. Otherwise it costs one look-up."""

    def __init__(self) -> None:
        self.is_watched: list[bool] = []
        self.listener: Callable[[int], None] | None = None
        self._numbers: dict[tuple, int] = {}

    def watch(self, listener: Callable[[int], None] | None) -> None:
        self.listener = listener
        self.is_watched[:] = [listener is not None] * len(self.is_watched)

    def take(self, number: int) -> None:
        self.is_watched[number] = False
        if self.listener:
            self.listener(number)

    def marked(self, tree: Any, file: str, adds_ticks: bool = False) -> Any:
        """Returns a marked copy. With `adds_ticks`, its loops and calls also count as work."""
        return _Marker(self, file, adds_ticks).copied(tree)

    def number_of(self, key: tuple) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self.is_watched)
            self.is_watched.append(self.listener is not None)
        return self._numbers[key]


class _Marker:
    def __init__(self, branches: Branches, file: str, adds_ticks: bool) -> None:
        self._branches, self._file, self._adds_ticks = branches, file, adds_ticks

    def copied(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.copied(each) for each in node]
        if type(node) in _LEAVES or not isinstance(node, ast.AST):
            return node
        if type(node) is ast.FunctionDef and is_for_numba(node):
            return node
        new = type(node).__new__(type(node))
        for field, value in vars(node).items():
            # An annotation may be kept as its text.
            is_kept = type(value) in _LEAVES or field in ("annotation", "returns")
            vars(new)[field] = value if is_kept else self.copied(value)
        if type(new) in _BRANCHING:
            self._mark(new)
        return new

    def _mark(self, node: Any) -> None:
        match node:
            case ast.If(test) if names_read(test).isdisjoint(_OUR_OWN_TESTS):
                node.body, node.orelse = (
                    self._body(test, "yes", node.body),
                    self._body(test, "no", node.orelse),
                )
            case ast.IfExp(test) if names_read(test).isdisjoint(_OUR_OWN_TESTS):
                node.body, node.orelse = self._value(node.body), self._value(node.orelse)
            case ast.BoolOp(_, [first, *others]) if names_read(first).isdisjoint(_OUR_OWN_TESTS):
                node.values = [first, *map(self._value, others)]
            case ast.match_case(pattern):
                node.body = self._body(pattern, "case", node.body)
            case ast.ExceptHandler(ast.Name(name)) if name.startswith(OURS):
                pass
            case ast.ExceptHandler():
                node.body = self._body(node, "except", node.body)
            case ast.For() | ast.While():
                node.body = self._ticking(node, self._body(node, "loop", node.body))
            case ast.FunctionDef(name) if not name.startswith(OURS):
                docstring = node.body[:1] if ast.get_docstring(node) is not None else []
                node.body = [*docstring, *self._ticking(node, self._body(node, "call", node.body))]
            case ast.comprehension(target) if self._adds_ticks:
                node.ifs = [expression("_ds_tick()", start_of(target)), *node.ifs]

    def _note(self, at: Any, arm: str) -> str:
        number = self._branches.number_of(
            (self._file, arm, *(getattr(at, name, 0) for name in at._attributes))
        )
        return f"_ds_is_watched[{number}] and _ds_take({number})"

    def _body(self, at: Any, arm: str, body: list[ast.stmt]) -> list[ast.stmt]:
        return [*statements(self._note(at, arm), start_of(at)), *body]

    def _value(self, value: Any) -> Any:
        noted = expression(self._note(value, "value"), start_of(value))
        return ast.copy_location(ast.BoolOp(ast.Or(), [noted, value]), value)

    def _ticking(self, at: Any, body: list[ast.stmt]) -> list[ast.stmt]:
        return [*statements("_ds_tick()", start_of(at)), *body] if self._adds_ticks else body


def is_for_numba(node: ast.AST) -> bool:
    """Numba could not compile what the solver adds to a function."""
    decorators = map(ast.unparse, getattr(node, "decorator_list", ()))
    return any("jit" in text or "vectorize" in text for text in decorators)

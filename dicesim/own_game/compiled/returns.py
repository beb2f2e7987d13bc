"""Has the game's function store its result at each `return`.

Numba needs one type for all that a function returns, and has none for `Result(0)` and `Result(0.5)`.
"""

import ast
from types import CodeType
from typing import Any

STORE = "_dicesim_store"
_WHERE = ("_dicesim_rows", "_dicesim_row")


class StoringReturns(ast.NodeTransformer):
    """The function with this code gets two first parameters, which say where its result goes."""

    def __init__(self, code: CodeType) -> None:
        self._code = code

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        if (node.name, first_line) != (self._code.co_name, self._code.co_firstlineno):
            return self.generic_visit(node)
        node.args.posonlyargs[:0] = map(ast.arg, _WHERE)
        # Python drops this last statement where it cannot be reached.
        body = [*node.body, ast.copy_location(ast.Return(None), node.body[-1])]
        node.body = list(map(_Returns().visit, body))
        return node

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        if (self._code.co_name, self._code.co_firstlineno) == ("<lambda>", node.lineno):
            node.args.posonlyargs[:0] = map(ast.arg, _WHERE)
            node.body = _stored(node.body)
        return node


class _Returns(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        return node

    def visit_Return(self, node: ast.Return) -> Any:
        node.value = _stored(node.value or ast.copy_location(ast.Constant(None), node))
        return node


def _stored(value: ast.expr) -> ast.expr:
    """Each arm of `a if test else b` is stored by itself, and so may have its own type."""
    if isinstance(value, ast.IfExp):
        value.body, value.orelse = _stored(value.body), _stored(value.orelse)
        return value
    where = [ast.Name(name, ast.Load()) for name in _WHERE]
    return ast.copy_location(ast.Call(ast.Name(STORE, ast.Load()), [*where, value], []), value)

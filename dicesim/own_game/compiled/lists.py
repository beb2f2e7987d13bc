"""Keeps a file's top-level lists behaving as lists in compiled code, which can only hold them as arrays.

On arrays, `A + B` and `A * 4` would do arithmetic. So each use becomes a fresh list, but for those
that only read: indexing, `len`, `in`, loops and `dice.choice`.
"""

import ast
from typing import Any

from numba import types
from numba.extending import overload

AS_LIST = "_dicesim_list"
"""The rewritten code calls `list` by this name, which the game cannot have taken."""


class ListRewriter(ast.NodeTransformer):
    def __init__(self, lists: set[str]) -> None:
        self._lists = lists
        self._only_read: set[ast.AST] = set()

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Name(name, ast.Load()) if name in self._lists and node not in self._only_read:
                return ast.copy_location(ast.Call(ast.Name(AS_LIST, ast.Load()), [node], []), node)
            case ast.FunctionDef() | ast.Lambda():
                return ListRewriter(self._lists - _bound_in(node)).generic_visit(node)
            case ast.Subscript(read, index) if not isinstance(index, ast.Slice):
                self._only_read.add(read)
            case (
                ast.For(iter=read)
                | ast.comprehension(iter=read)
                | ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[read])
                | ast.Call(ast.Name("len") | ast.Attribute(attr="choice"), [read])
            ):
                self._only_read.add(read)
        return self.generic_visit(node)


def _bound_in(function: ast.AST) -> set[str]:
    nodes = list(ast.walk(function))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


@overload(any)
def _any(items: Any) -> Any:
    def some(items: Any) -> Any:
        return len([1 for item in items if item]) > 0

    return some if _is_sequence(items) else None


@overload(all)
def _all(items: Any) -> Any:
    def every(items: Any) -> Any:
        return len([1 for item in items if not item]) == 0

    return every if _is_sequence(items) else None


def _is_sequence(kind: Any) -> bool:
    return isinstance(kind, types.List | types.UniTuple)

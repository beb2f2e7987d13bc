"""Keeps a file's top-level lists behaving as lists in compiled code, which can only hold them as arrays.

On arrays, `A + B` and `A * 4` would do arithmetic. So each use becomes a fresh list, but for those
that only read: indexing, `len`, `in`, loops and `dice.choice`. Plain Python would see a change to such
a list in every later use, so the fresh one is marked, and changing it stops the trial.
"""

import ast
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, overload, register_jitable

from dicesim.own_game.compiled.counters import ViewType

AS_LIST = "_dicesim_list"
"""The rewritten code calls `shared_list` by this name, which the game cannot have taken."""


@register_jitable
def shared_list(items: Any) -> Any:
    return _marked(list(items))


@intrinsic
def _marked(typing_context: Any, items: Any) -> Any:
    """The mark is the list's pointer to a Python object, which no other list in a game has or follows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        marked = context.make_helper(builder, items, arguments[0])
        marked.parent = builder.inttoptr(cgutils.intp_t(1), marked.parent.type)
        return impl_ret_borrowed(context, builder, items, marked._getvalue())

    return items(items), generate


def is_shared(context: Any, builder: Any, held: Any, items: Any) -> Any:
    """Writes the instructions that look for the mark."""
    return cgutils.is_not_null(builder, context.make_helper(builder, held, items).parent)


class ListRewriter(ast.NodeTransformer):
    def __init__(self, lists: set[str], has_own_len: bool) -> None:
        self._lists, self._has_own_len = lists, has_own_len
        self._only_read: set[ast.AST] = set()

    def _may_be_own_len(self, node: ast.AST) -> bool:
        return self._has_own_len and isinstance(node, ast.Call) and isinstance(node.func, ast.Name)

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Name(name, ast.Load()) if name in self._lists and node not in self._only_read:
                return ast.copy_location(ast.Call(ast.Name(AS_LIST, ast.Load()), [node], []), node)
            case ast.FunctionDef() | ast.Lambda():
                bound = bound_in(node)
                return ListRewriter(self._lists - bound, self._has_own_len or "len" in bound).generic_visit(
                    node
                )
            case ast.Subscript(read, index) if not isinstance(index, ast.Slice):
                self._only_read.add(read)
            case (
                ast.For(iter=read)
                | ast.comprehension(iter=read)
                | ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[read])
                | ast.Call(ast.Name("len") | ast.Attribute(attr="choice"), [read])
            ) if not self._may_be_own_len(node):
                self._only_read.add(read)
        return self.generic_visit(node)


def bound_in(function: ast.AST) -> set[str]:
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
    return isinstance(kind, types.List | types.UniTuple | ViewType)

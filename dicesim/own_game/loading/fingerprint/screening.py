"""A quick reading of a game's text, which spares most games the cost of being loaded in other processes."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from dicesim.own_game.loading.dependencies.disk import is_library
from dicesim.own_game.loading.source import Source

_SAME_EVERYWHERE = {
    *("__future__", "abc", "array", "bisect", "collections", "contextlib", "copy", "csv", "dataclasses"),
    *("decimal", "dicesim", "enum", "fractions", "functools", "heapq", "io", "itertools", "json", "math"),
    *("numba", "numbers", "numpy", "operator", "pathlib", "re", "statistics", "string", "tomllib", "typing"),
}
_VARYING = {"random", "hash", "id", "datetime64", "__import__", "eval", "exec"}


class Risks(NamedTuple):
    has_sets: bool
    looks_outside: bool
    """It may ask for random numbers, the time or the like."""


def risks_of(source: Source) -> Risks:
    """Call it once the game has been loaded, in any process, so that its local modules are known."""
    nodes = [node for file in source.own_files() for node in _nodes(source.text_of(file))]
    imported = {name for node in nodes for name in _imported(node)}
    libraries = {top for name in imported if (top := name.partition(".")[0]) not in _SAME_EVERYWHERE}
    imports_chance = any("random" in name for name in imported) or any(map(is_library, libraries - {""}))
    return Risks(any(map(_makes_a_set, nodes)), imports_chance or any(map(_may_vary, nodes)))


def _nodes(text: str) -> Iterator[ast.AST]:
    with suppress(SyntaxError):  # The game may read the file only as data.
        yield from ast.walk(ast.parse(text))


def _makes_a_set(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):  # An example is `a.keys() | b.keys()`.
        calls = [side.func for side in (node.left, node.right) if isinstance(side, ast.Call)]
        return any(getattr(call, "attr", "") in ("keys", "items") for call in calls)
    return isinstance(node, ast.Set | ast.SetComp) or getattr(node, "id", "") in ("set", "frozenset")


def _may_vary(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return node.attr in ("random", "datetime64", "__hash__")
    if isinstance(node, ast.alias):
        return node.name in _VARYING
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in _VARYING


def _imported(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield "." * node.level + (node.module or "")

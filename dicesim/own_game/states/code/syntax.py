"""Small questions about syntax trees, and a short way to write one."""

import ast
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

Function = ast.FunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_POSITION = ("lineno", "col_offset", "end_lineno", "end_col_offset")
OURS = "_ds_"
"""Starts each name that the solver adds to a game's code."""


def statements(template: str, at: ast.AST, **parts: Any) -> list[ast.stmt]:
    """The template's names in capitals are filled in with nodes or other names. It takes `at`'s place."""
    place = {name: getattr(at, name) for name in _POSITION if hasattr(at, name)}
    return _filled(_parsed(template).body, place, parts)


def expression(template: str, at: ast.AST, **parts: Any) -> Any:
    return statements(template, at, **parts)[0].value  # type: ignore[attr-defined]


@lru_cache(maxsize=4096)
def _parsed(template: str) -> ast.Module:
    return ast.parse(template)


def _filled(node: Any, place: dict[str, int], parts: dict[str, Any]) -> Any:
    """Returns a copy of a template's node, or of a list of them, far sooner than `deepcopy` would."""
    kind = type(node)
    if kind is list:
        nodes = []
        for each in node:
            if type(each) is ast.Expr and type(body := parts.get(getattr(each.value, "id", ""))) is list:
                nodes += body
            else:
                nodes.append(_filled(each, place, parts))
        return nodes
    if not isinstance(node, ast.AST) or not node._fields:
        return node
    if kind is ast.Name and node.id in parts:  # type: ignore[attr-defined]
        part = parts[node.id]  # type: ignore[attr-defined]
        return ast.Name(part, node.ctx, **place) if isinstance(part, str) else part  # type: ignore[attr-defined]
    fields = [_filled(getattr(node, name), place, parts) for name in node._fields]
    return kind(*fields, **place) if node._attributes else kind(*fields)


def start_of(node: Any) -> ast.AST:
    """A throw is known by where it ends, so what is added beside a statement must end elsewhere."""
    return ast.Pass(
        lineno=node.lineno, end_lineno=node.lineno, col_offset=node.col_offset, end_col_offset=node.col_offset
    )


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yields the nodes and all inside them, but for the insides of functions, classes and comprehensions."""
    for node in nodes:
        yield node
        if isinstance(node, Comprehension):  # A walrus in one binds outside it.
            yield from (each.target for each in ast.walk(node) if isinstance(each, ast.NamedExpr))
        elif not isinstance(node, SCOPES):
            yield from in_scope(ast.iter_child_nodes(node))


def body_of(function: Any) -> list[Any]:
    return function.body if isinstance(function.body, list) else [function.body]


def parameters(function: Any) -> list[str]:
    given = function.args
    every = [*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg]
    return [each.arg for each in every if each]


def names_bound(node: ast.AST) -> list[str]:
    """Returns the names that this node itself binds."""
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.AsyncFunctionDef(name) | ast.MatchMapping(rest=str(name)):
            return [name]
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
            return [name]
        case ast.alias(name, other):
            return [other or name.partition(".")[0]]
    return []


def bindings(nodes: Iterable[ast.AST]) -> list[str]:
    return [name for node in in_scope(nodes) for name in names_bound(node)]


def local_names(function: Any) -> set[str]:
    inside = list(in_scope(body_of(function)))
    outer = {name for node in inside if isinstance(node, ast.Nonlocal | ast.Global) for name in node.names}
    return {*parameters(function), *bindings(body_of(function))} - outer


def names_read(node: ast.AST) -> set[str]:
    """Returns the names that it reads from the scope that it stands in."""
    if isinstance(node, ast.Name):
        return set() if isinstance(node.ctx, ast.Store) else {node.id}
    if isinstance(node, Function):
        inside = set().union(*map(names_read, body_of(node)), bindings(body_of(node))) - local_names(node)
        return inside.union(names_read(node.args), *map(names_read, getattr(node, "decorator_list", ())))
    inside = set().union(*map(names_read, ast.iter_child_nodes(node)))
    if isinstance(node, Comprehension):
        own = bindings(each.target for each in node.generators)
        return inside.difference(own) | names_read(node.generators[0].iter)
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        inside.add(node.target.id)
    return inside


def name_called(node: Any) -> str:
    """Returns the name if the node is a call to a bare name, and otherwise an empty text."""
    return getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""


def method_called(node: Any) -> str:
    return getattr(node.func, "attr", "") if isinstance(node, ast.Call) else ""


def contains(node: ast.AST, kinds: Any) -> bool:
    return any(isinstance(each, kinds) for each in ast.walk(node))

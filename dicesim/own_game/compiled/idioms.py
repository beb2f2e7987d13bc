"""Rewrites ordinary Python that Numba lacks as Python that it has. The dice are thrown in the same order."""

import ast
from collections import Counter
from collections.abc import Mapping
from typing import Any

from numba.extending import register_jitable

from dicesim.own_game.compiled.counters import keys_or_itself, new_counter

_READ_TO_THE_END = {"sum", "min", "max", "sorted", "list", "set"}
_GO_THROUGH = _READ_TO_THE_END | {"any", "all", "enumerate", "zip"}


@register_jitable
def _max_or(items: Any, default: Any) -> Any:
    return max(items) if len(items) else default


@register_jitable
def _min_or(items: Any, default: Any) -> Any:
    return min(items) if len(items) else default


@register_jitable
def _mark(found: list[int]) -> bool:
    found[0] = 1
    return True


HELPERS = {
    "_dicesim_max": _max_or,
    "_dicesim_min": _min_or,
    "_dicesim_mark": _mark,
    "_dicesim_keys": keys_or_itself,
    "_dicesim_counter": new_counter,
    "_dicesim_len": len,
}
"""The rewritten code calls them by these names, which the game cannot have taken."""


class Idioms(ast.NodeTransformer):
    def __init__(self, module: Mapping[str, Any]) -> None:
        self._taken = set(module)
        self._counters = {name for name, value in module.items() if value is Counter}
        self._counters |= {
            f"{name}.Counter" for name, v in module.items() if getattr(v, "__name__", "") == "collections"
        }

    def visit_Module(self, node: ast.Module) -> Any:
        for part in ast.walk(node):
            if isinstance(part, ast.arg) or (isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)):
                self._taken.add(part.arg if isinstance(part, ast.arg) else part.id)
        return self.generic_visit(node)

    def visit_For(self, node: ast.For | ast.comprehension) -> Any:
        self.generic_visit(node)
        node.iter = self._gone_through(node.iter)
        return node

    visit_comprehension = visit_For

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        name, keywords = ast.unparse(node.func), [word.arg for word in node.keywords]
        if name in self._counters:
            node.func = ast.copy_location(ast.Name("_dicesim_counter", ast.Load()), node.func)
        elif name in self._taken or name not in _GO_THROUGH or not node.args:
            return node
        elif name == "zip" or len(node.args) == 1:
            node.args = [self._gone_through(argument) for argument in node.args]
        match node.args:
            case [ast.GeneratorExp() as items] if name in ("any", "all"):
                return ast.copy_location(_until_decided(items, name == "any"), node)
            case [ast.GeneratorExp() as items, *_] if (
                name not in ("zip", "enumerate") and "key" not in keywords
            ):
                node.args[0] = ast.copy_location(ast.ListComp(items.elt, items.generators), items)
        if name in ("max", "min") and keywords == ["default"]:
            return ast.copy_location(_call(name, *node.args, node.keywords[0].value), node)
        return node

    def _gone_through(self, node: ast.expr) -> ast.expr:
        if self._counters and isinstance(node, ast.Name | ast.BinOp | ast.Subscript | ast.Call):
            is_plain = isinstance(node, ast.Call) and ast.unparse(node.func) in ("range", "zip", "enumerate")
            return node if is_plain else ast.copy_location(_call("keys", node), node)
        return node


def _call(helper: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(f"_dicesim_{helper}", ast.Load()), list(arguments), [])


def _until_decided(items: ast.GeneratorExp, is_any: bool) -> ast.expr:
    """`any` and `all` stop at the first item that settles them, and throw no dice for the rest."""
    first: Any = ast.parse("[1 for _dicesim_found in ([0],) if not _dicesim_found[0]]", mode="eval").body
    for part in ast.walk(first):
        ast.copy_location(part, items)
    is_open = first.generators[0].ifs.pop()
    for loop in items.generators:
        loop.ifs.insert(0, is_open)
    settles = items.elt if is_any else ast.UnaryOp(ast.Not(), items.elt)
    items.generators[-1].ifs += [settles, _call("mark", ast.Name("_dicesim_found", ast.Load()))]
    first.generators += items.generators
    return ast.Compare(_call("len", first), [ast.Eq()], [ast.Constant(int(is_any))])

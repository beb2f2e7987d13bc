"""Rewrites ordinary Python that Numba lacks as Python that it has. The dice are thrown in the same order."""

import ast
from collections import Counter
from collections.abc import Mapping
from typing import Any

from numba.extending import register_jitable

from dicesim.own_game.compiled.counters import new_counter

_TAKE_GENERATORS = {"sum", "min", "max", "sorted", "list", "set", "any", "all"}


@register_jitable
def max_or(items: Any, default: Any) -> Any:
    return max(items) if len(items) else default


@register_jitable
def min_or(items: Any, default: Any) -> Any:
    return min(items) if len(items) else default


@register_jitable
def mark(found: list[int]) -> bool:
    found[0] = 1
    return True


@register_jitable
def sorted_by(items: Any, keys: Any, reverse: bool) -> Any:
    """Items with equal keys keep their order, which Numba's own sort does not promise."""
    sign = -1 if reverse else 1
    order = sorted([(keys[at], sign * at) for at in range(len(items))], reverse=reverse)
    return [items[sign * at] for _, at in order]


HELPERS = {
    "_dicesim_max": max_or,
    "_dicesim_min": min_or,
    "_dicesim_mark": mark,
    "_dicesim_sorted_by": sorted_by,
    "_dicesim_new_list": list,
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
            match part:
                case ast.arg(name) | ast.Name(name, ast.Store()) | ast.FunctionDef(name):
                    self._taken.add(name)
                    self._counters -= {name, f"{name}.Counter"}
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        name, keywords = ast.unparse(node.func), {word.arg: word.value for word in node.keywords}
        if name in self._counters:
            node.func = ast.copy_location(ast.Name("_dicesim_counter", ast.Load()), node.func)
        elif name in self._taken or name not in _TAKE_GENERATORS or not node.args:
            return node
        # Python works out the other arguments before a generator's items, but after a list's.
        if not all(map(_is_inert, [*node.args[1:], *keywords.values()])):
            is_list = not isinstance(node.args[0], ast.GeneratorExp)
            if not is_list or name == "sorted":
                return node
        match node.args:
            case [ast.GeneratorExp() as items] if name in ("any", "all") and not keywords:
                return ast.copy_location(_until_decided(items, name == "any"), node)
            case [ast.GeneratorExp() as items, *others] if name == "sum" or not others:
                node.args[0] = ast.copy_location(ast.ListComp(items.elt, items.generators), items)
        if len(node.args) == 1 and name in ("max", "min") and list(keywords) == ["default"]:
            return ast.copy_location(_call(name, *node.args, keywords["default"]), node)
        if len(node.args) == 1 and name == "sorted" and set(keywords) - {"reverse"} == {"key"}:
            return _sorted_by_key(node, keywords["key"], keywords.get("reverse", ast.Constant(False)))
        return node


def _is_inert(node: ast.expr) -> bool:
    """Says whether the expression has the same value whenever it is worked out, and changes nothing."""
    if isinstance(node, ast.UnaryOp):
        return _is_inert(node.operand)
    return isinstance(node, ast.Constant | ast.Name | ast.Lambda)


def _sorted_by_key(call: ast.Call, key: ast.expr, reverse: ast.expr) -> ast.expr:
    """The key is called in the game's own function, where it is checked like any other code."""
    text = (
        "[_dicesim_sorted_by(_dicesim_items, [KEY(_dicesim_each) for _dicesim_each in _dicesim_items], ...)"
        " for _dicesim_items in (_dicesim_new_list(ITEMS),)][0]"
    )
    whole: Any = ast.parse(text, mode="eval").body
    for part in ast.walk(whole):
        ast.copy_location(part, call)
    sorting = whole.value.elt
    sorting.args[1].elt.func, sorting.args[2] = key, reverse
    whole.value.generators[0].iter.elts[0].args[0] = call.args[0]
    return whole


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

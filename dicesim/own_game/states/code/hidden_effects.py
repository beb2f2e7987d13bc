"""Finds where code that seems only to read may have an effect, given what else the game holds.

Reading a `defaultdict` adds a key, looping over an iterator uses it up, and a property or a special method
can do anything.
"""

import ast
from collections import Counter
from collections.abc import Callable
from typing import Any

from dicesim.own_game.states.code.syntax import OURS, method_called, name_called, names_bound

_DISPLAYS = (ast.Constant, ast.JoinedStr, ast.List, ast.Tuple, ast.Set, ast.Dict)
_EAGER = (*_DISPLAYS, ast.ListComp, ast.SetComp, ast.DictComp)
_PLAIN_MAKERS = {"Counter", "dict", "frozenset", "list", "range", "set", "sorted", "tuple"}
_ITERATOR_MAKERS = {"elements", "enumerate", "filter", "finditer", "iter", "map", "open", "reversed", "zip"}
_CONSUMERS = {"all", "any", "fsum", "isdisjoint", "join", "max", "min", "prod", "sum"} | _PLAIN_MAKERS
_HOOKS_THAT_CONSUME = {
    f"{OURS}{name}" for name in ("any_order", "collected", "list_of", "mapped", "deque_of")
}
_TEXT_METHODS = {"__str__", "__repr__", "__format__"}
_NOT_RUN_BY_READING = """init post_init new del call enter exit init_subclass set_name set delete setattr
    delattr setitem delitem iadd isub imul itruediv ifloordiv imod ior iand ixor deepcopy copy"""
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "abstractmethod"}
_NEVER_CALLS = (ast.Name, ast.Constant, ast.expr_context, ast.Return, ast.Expr, ast.Pass)


class HiddenEffects:
    def __init__(self, nodes: list[Any]) -> None:
        """`nodes` are all those of the game's files."""
        words = {getattr(node, field, None) for node in nodes for field in ("id", "attr", "name")}
        self._in_lookups = not words.isdisjoint({"defaultdict", "__missing__"})
        self._keeps_iterators = "__next__" in words or _keeps_iterators(nodes)
        self._plain = _names_only_set_to(nodes, _is_plain_container)
        self._numbers = _names_only_set_to(nodes, lambda value: isinstance(value, ast.Constant))
        self._attributes: set[str] = set()
        self._is_anywhere = self.in_text = False
        self._unjudged: list[Any] = []
        for body in (node.body for node in nodes if isinstance(node, ast.ClassDef)):
            for member in body:
                self._meet(member)

    def _meet(self, member: ast.stmt) -> None:
        if isinstance(member, ast.FunctionDef):
            decorators = {ast.unparse(each).rpartition(".")[2] for each in member.decorator_list}
            if decorators - _PLAIN_DECORATORS - {"property", "setter", "deleter"}:
                self._note(member.name)
            elif "property" in decorators or _is_run_by_reading(member.name):
                self._unjudged.append(member)
        elif isinstance(member, ast.Assign):
            for name in (name for target in member.targets for name in names_bound(target)):
                is_method = _is_run_by_reading(name) and not isinstance(member.value, _DISPLAYS)
                if is_method or name_called(member.value) in ("property", "cached_property"):
                    self._note(name)

    def note_methods(self, is_pure: Callable[[ast.FunctionDef], bool]) -> bool:
        """Notes the properties and special methods that may have effects. Returns whether any was new."""
        found = [method for method in self._unjudged if not is_pure(method)]
        for method in found:
            self._unjudged.remove(method)
            self._note(method.name)
        return bool(found)

    def _note(self, name: str) -> None:
        self._attributes.add(name)
        if name in _TEXT_METHODS:
            self.in_text = True
        elif _is_run_by_reading(name):
            self._is_anywhere = True

    def is_number_or_text(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Constant) or getattr(node, "id", "") in self._numbers

    def may_be_in(self, node: Any) -> bool:
        """Whether this node itself may have an effect, whatever its parts do."""
        if isinstance(node, _NEVER_CALLS):
            return False
        if self._is_anywhere or (self.in_text and _makes_text(node)):
            return True
        if isinstance(node, ast.Attribute):
            return node.attr in self._attributes
        if isinstance(node, ast.Subscript):
            return (
                self._in_lookups and not isinstance(node.slice, ast.Slice) and not self._is_plain(node.value)
            )
        return self._keeps_iterators and not all(map(self._is_no_kept_iterator, _consumed_by(node)))

    def _is_plain(self, node: Any) -> bool:
        return _is_plain_container(node) or getattr(node, "id", "") in self._plain

    def _is_no_kept_iterator(self, node: Any) -> bool:
        is_fresh = isinstance(node, ast.GeneratorExp | ast.Lambda) or name_called(node) in _ITERATOR_MAKERS
        return is_fresh or self._is_plain(node) or method_called(node) in ("keys", "values", "items")


def _is_run_by_reading(name: str) -> bool:
    return name.startswith("__") and name.endswith("__") and name[2:-2] not in _NOT_RUN_BY_READING.split()


def _makes_text(node: Any) -> bool:
    is_percent = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod)
    return (
        is_percent or isinstance(node, ast.FormattedValue) or name_called(node) in ("str", "repr", "format")
    )


def _is_plain_container(node: Any) -> bool:
    return isinstance(node, _EAGER) or name_called(node) in _PLAIN_MAKERS


def _names_only_set_to(nodes: list[Any], fits: Callable[[Any], bool]) -> set[str]:
    """Returns the names that the whole file only sets to such values, or changes in place."""
    others = Counter(name for node in nodes for name in names_bound(node))
    others.update(node.arg for node in nodes if isinstance(node, ast.arg))
    for node in nodes:
        if isinstance(node, ast.Assign) and fits(node.value):
            others.subtract(name for target in node.targets for name in names_bound(target))
        elif isinstance(node, ast.AugAssign) or (isinstance(node, ast.AnnAssign) and fits(node.value)):
            others.subtract(names_bound(node.target))
    return {name for name, count in others.items() if not count}


def _consumed_by(node: Any) -> list[Any]:
    """Returns the parts that it may loop over."""
    match node:
        case ast.For(iter=items) | ast.comprehension(iter=items) | ast.Starred(items):
            return [items]
        case ast.Assign([ast.Tuple() | ast.List(), *_], items):
            return [items]
        case ast.Compare(_, operators, sides):
            pairs = zip(operators, sides, strict=True)
            return [side for operator, side in pairs if isinstance(operator, ast.In | ast.NotIn)]
    called = name_called(node) or method_called(node)
    if called in ("max", "min") and len(node.args) > 1:
        return []
    is_consumer = called in _CONSUMERS or called in _ITERATOR_MAKERS or called in _HOOKS_THAT_CONSUME
    return node.args if is_consumer and called != "range" else []


def _keeps_iterators(nodes: list[Any]) -> bool:
    """Whether the file makes an iterator that is not used up on the spot."""
    makers = set(_ITERATOR_MAKERS)
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "itertools":
            makers.update(name for alias in node.names for name in names_bound(alias))
    used_up = {part for node in nodes for part in _consumed_by(node)}
    for node in nodes:
        is_made = isinstance(node, ast.GeneratorExp | ast.Yield | ast.YieldFrom) or (
            isinstance(node, ast.Call)
            and (
                (name_called(node) or method_called(node)) in makers or "itertools." in ast.unparse(node.func)
            )
        )
        if is_made and node not in used_up:
            return True
    return False

"""Which of a file's expressions surely change nothing and throw no dice. In doubt, the answer is no."""

import ast
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

from dicesim.own_game.states.code.hidden_effects import HiddenEffects
from dicesim.own_game.states.code.syntax import OURS, local_names, method_called, name_called, names_bound

_BUILTINS = """abs all any bool dict divmod enumerate float frozenset int isinstance len list max min pow
    range reversed round set sorted str sum tuple zip Counter format hash iter repr"""
_METHODS = """bit_count copy count endswith get index isdigit items join keys lower most_common split
    startswith strip upper values"""
_LIBRARIES = sys.stdlib_module_names | {"dicesim", "numpy"}
_IMPURE = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await, ast.Global, ast.Nonlocal, ast.With, ast.Delete)


class Purity:
    @classmethod
    def of(cls, module: ast.Module, others: Sequence[ast.Module]) -> "Purity":
        """`others` are the game's other files, whose objects this one may be handed."""
        files = [list(ast.walk(each)) for each in (module, *others)]
        hidden = HiddenEffects([node for nodes in files for node in nodes])
        purities = [cls(nodes, hidden) for nodes in files]
        methods = set[str]().union(*(purity._methods for purity in purities))
        for purity in purities:
            purity._methods = methods
        judge_of = {node: purity for nodes, purity in zip(files, purities, strict=True) for node in nodes}
        # One method with an effect can give one to another, so they are judged until no more are found.
        while hidden.note_methods(lambda method: judge_of[method].is_pure(method, _numbers_of(method))):
            for purity in purities:
                purity._known.clear()
        return purities[0]

    def __init__(self, nodes: list[Any], hidden: HiddenEffects) -> None:
        """`nodes` are all those of one file, with the module first."""
        self._bound = Counter(name for node in nodes for name in names_bound(node))
        self._bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
        from_collections = [n for n in nodes if isinstance(n, ast.ImportFrom) and n.module == "collections"]
        self._bound.subtract(name.name for node in from_collections for name in node.names if not name.asname)
        self._functions = {node.name: node for node in nodes[0].body if isinstance(node, ast.FunctionDef)}
        self._methods = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        self._methods |= {
            n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)
        }
        self._known: dict[str, bool] = {}
        self._catches = any(isinstance(node, ast.ExceptHandler) for node in nodes)
        self._has_other_files = any(map(_may_import_own_code, nodes))
        self._hidden = hidden

    @property
    def text_has_effects(self) -> bool:
        """Whether turning a value into text may run code that has an effect."""
        return self._hidden.in_text

    def may_go_unprinted(self, node: ast.AST) -> bool:
        """Whether nothing changes if this is neither worked out nor turned into text."""
        if isinstance(node, ast.FormattedValue) and not node.format_spec:
            node = node.value
        if self.text_has_effects:
            return self._hidden.is_number_or_text(node)
        # An error in working it out could steer the game, and another file may hold anything.
        if self._catches or self._has_other_files:
            return isinstance(node, ast.Name | ast.Constant)
        return self.is_pure(node)

    def is_builtin(self, name: str) -> bool:
        """Whether the file leaves the name alone everywhere."""
        return bool(name) and not self._bound[name] and not self._bound["*"]

    def is_pure(self, node: ast.AST, counters: frozenset[str] = frozenset()) -> bool:
        """The code may add to `counters`."""
        for each in ast.walk(node):
            if self._hidden.may_be_in(each):
                return False
            if isinstance(each, _IMPURE) or (isinstance(each, ast.Call) and not self._is_pure_call(each)):
                return False
            if isinstance(each, ast.Attribute | ast.Subscript) and not isinstance(each.ctx, ast.Load):
                return False
            if isinstance(each, ast.AugAssign) and getattr(each.target, "id", "") not in counters:
                return False
        return True

    def _is_pure_call(self, call: ast.Call) -> bool:
        if any(word.arg == "key" and not isinstance(word.value, ast.Lambda) for word in call.keywords):
            return False
        if method := method_called(call):
            is_maths = getattr(call.func.value, "id", "") == "math" and self._bound["math"] == 1  # type: ignore[attr-defined]
            return is_maths or (method in _METHODS.split() and method not in self._methods)
        name = name_called(call)
        if name.startswith(OURS) or (name in _BUILTINS.split() and self.is_builtin(name)):
            return name != f"{OURS}appending"
        if name not in self._known:
            self._known[name] = False  # It may call itself while it is looked at.
            function = self._functions.get(name)
            if function and self._bound[name] == 1 and not function.decorator_list:
                self._known[name] = self.is_pure(function, _numbers_of(function))
        return self._known[name]


def _may_import_own_code(node: ast.AST) -> bool:
    if isinstance(node, ast.ImportFrom):
        modules = [node.module or ""]
    elif isinstance(node, ast.Import):
        modules = [alias.name for alias in node.names]
    else:
        return False
    return not _LIBRARIES.issuperset(module.partition(".")[0] for module in modules)


def _numbers_of(function: ast.FunctionDef) -> frozenset[str]:
    """Returns its variables that start as a number, so that `+=` changes no list of the caller's."""
    starts, others = set[str](), {each.arg for each in ast.walk(function) if isinstance(each, ast.arg)}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign | ast.For):
            value = getattr(node, "value", None)
            is_number = isinstance(value, ast.Constant) or name_called(value) in ("sum", "len")
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names = [name for target in targets for each in ast.walk(target) for name in names_bound(each)]
            (starts if is_number else others).update(names)
    return frozenset((starts - others) & local_names(function))

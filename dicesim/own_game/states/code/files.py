"""What the solver knows of one of a game's files as a whole."""

import ast
from collections import Counter, OrderedDict, deque
from typing import NamedTuple, TypeGuard

from dicesim.own_game.states.code.purity import Purity
from dicesim.own_game.states.code.syntax import in_scope, name_called, names_bound

_CONTAINER_METHODS = {name for kind in (list, set, str, Counter, OrderedDict, deque) for name in dir(kind)}


class File(NamedTuple):
    label: str
    purity: Purity
    fixed_methods: frozenset[str]
    """The methods that are the same whether they are looked up before a throw or after it."""
    suppressors: frozenset[str]
    """The file writes `contextlib.suppress` in these ways."""
    generators: frozenset[str]
    """These names always stand for generator functions."""

    @classmethod
    def of(cls, module: ast.Module, label: str, purity: Purity) -> "File":
        nodes = list(ast.walk(module))
        bound = Counter(name for node in nodes for name in names_bound(node))
        bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
        suppressors = frozenset(text for text in _suppressors(nodes) if bound[text.partition(".")[0]] == 1)
        generators = frozenset(node.name for node in nodes if _is_generator(node) and bound[node.name] == 1)
        return cls(label, purity, _fixed_methods(nodes), suppressors, generators)


def _fixed_methods(nodes: list[ast.AST]) -> frozenset[str]:
    """Returns the containers' methods and the file's plain ones, but for those that it might replace."""
    methods, replaced = set(_CONTAINER_METHODS), set[str]()
    for node in nodes:
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            replaced.add(node.attr)
        elif name_called(node) == "setattr":
            replaced.update(each.value for each in ast.walk(node) if isinstance(each, ast.Constant))  # type: ignore[misc]
        elif isinstance(node, ast.ClassDef):
            for member in node.body:
                if isinstance(member, ast.FunctionDef) and not member.decorator_list:
                    methods.add(member.name)
                else:
                    replaced.update(names_bound(member))
    return frozenset(methods - replaced)


def _suppressors(nodes: list[ast.AST]) -> set[str]:
    found = set[str]()
    for node in nodes:
        if isinstance(node, ast.Import):
            names = [each.asname or each.name for each in node.names if each.name == "contextlib"]
            found.update(f"{name}.suppress" for name in names)
        elif isinstance(node, ast.ImportFrom) and node.module == "contextlib":
            found.update(each.asname or each.name for each in node.names if each.name == "suppress")
    return found


def _is_generator(node: ast.AST) -> TypeGuard[ast.FunctionDef]:
    if not isinstance(node, ast.FunctionDef) or node.decorator_list:
        return False
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in in_scope(node.body))

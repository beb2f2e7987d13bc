"""Gives compiled code what Numba lacks for results: dataclasses, and the defaults of a named tuple's fields.

A dataclass becomes a *record*: a named tuple that stands for it.
A game may only make one, read its fields and return it.
"""

import ast
import dataclasses
import inspect
from collections import namedtuple
from collections.abc import Mapping
from functools import lru_cache
from types import MemberDescriptorType
from typing import Any

from dicesim.own_game.compiled.lists import bound_in

_MARK = "_dicesim_is_record"
_MAKING_AND_READING = ("__new__", "__init__", "__post_init__", "__setattr__", "__getattribute__")


def is_record(held: Any) -> bool:
    """Takes one of Numba's types."""
    return hasattr(getattr(held, "instance_class", None), _MARK)


def as_record_class(value: Any) -> Any:
    """Returns a stand-in for a dataclass that only holds what it is given, or else the value."""
    if type(value) is type and dataclasses.is_dataclass(value) and _only_holds(value):
        return _stand_in(value)
    return value


def defaults_of(value: Any) -> dict[str, tuple[int, Any]]:
    """Returns the position and default of each field that has a simple one, if it is a class of results."""
    kind = as_record_class(value)
    if not (isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")):
        return {}
    return {
        field.name: (position, field.default)
        for position, field in enumerate(inspect.signature(kind).parameters.values())
        if field.default is None or type(field.default) in (bool, int, float, str)
    }


class Defaults(ast.NodeTransformer):
    """Writes out the fields that a call leaves to their defaults."""

    def __init__(self, module: Mapping[str, Any]) -> None:
        self._module = module
        self._local: set[str] = set()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        self._local |= bound_in(node)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id not in self._local:
            given = {word.arg for word in node.keywords}
            for name, (position, default) in defaults_of(self._module.get(node.func.id)).items():
                if position >= len(node.args) and name not in given:
                    node.keywords.append(ast.keyword(name, ast.Constant(default)))
        return node


@lru_cache(maxsize=64)
def _stand_in(kind: type) -> type:
    fields = dataclasses.fields(kind)
    defaults = [field.default for field in fields if field.default is not dataclasses.MISSING]
    stand_in = namedtuple(kind.__name__, [field.name for field in fields], defaults=defaults)  # type: ignore[misc]
    setattr(stand_in, _MARK, True)
    return stand_in


def _only_holds(kind: type) -> bool:
    for base in kind.__mro__[:-1]:
        methods = [vars(base)[name] for name in _MAKING_AND_READING if name in vars(base)]
        if "__dataclass_fields__" not in vars(base) or not all(map(_is_generated, methods)):
            return False
    fields, parameters = dataclasses.fields(kind), inspect.signature(kind).parameters
    if list(parameters) != [field.name for field in fields]:
        return False
    return all(_is_plain(field, inspect.getattr_static(kind, field.name, None)) for field in fields)


def _is_generated(method: Any) -> bool:
    return inspect.isfunction(method) and method.__code__.co_filename == "<string>"


def _is_plain(field: dataclasses.Field[Any], on_class: Any) -> bool:
    is_computed = hasattr(type(on_class), "__get__") and not isinstance(on_class, MemberDescriptorType)
    has_factory = field.default_factory is not dataclasses.MISSING
    return not (field.kw_only or has_factory or is_computed or field.name.startswith("_"))

"""Finds the function of the user's that runs when a game calls a class or an object, or uses a property."""

import ast
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from dicesim.own_game.states.code.program import Program
from dicesim.own_game.states.code.syntax import OURS, in_scope, parameters, start_of, statements

Call = tuple[Any, tuple, dict[str, Any]]
"""A call is a function, its arguments and its keywords."""

_SELF, _VALUE = f"{OURS}0_object", f"{OURS}0_value"
_RETURNS_THE_OBJECT = f"({_VALUE}, {_SELF})[1]"
_ATTRIBUTE_HOOKS = ("__getattr__", "__getattribute__", "__setattr__")


class Callees:
    def __init__(self, program: Program, can_enter: Callable[[Any], bool]) -> None:
        self._program, self._can_enter = program, can_enter
        self._variants: dict[tuple[FunctionType, str], FunctionType] = {}
        self._results: dict[int, str] = {}
        """What each variant returns is listed by the id of its code."""

    def call_of(self, function: Any, /, *args: Any, **kwargs: Any) -> Call:
        """Returns a call that does the same and that can be entered, or else the call as it is."""
        if type(function) in (FunctionType, MethodType):
            return function, args, kwargs
        if type(function) is partial:
            return self.call_of(function.func, *function.args, *args, **(function.keywords | kwargs))
        if function is getattr or function is setattr:
            found = self._property_call(function is setattr, *args)
        elif isinstance(function, type):
            found = self._construction(function, args, kwargs)
        elif self._is_enterable(method := _member(type(function), "__call__")):
            found = MethodType(method, function), args, kwargs
        else:
            found = None
        return found or (function, args, kwargs)

    def result_of(self, code: CodeType) -> str:
        """Returns the expression that a variant returns in place of its own value. Others have none."""
        return self._results.get(id(code), "")

    def tree_of(self, code: CodeType) -> Any:
        tree = self._program.tree_of(code)
        return _returning(tree, result) if (result := self.result_of(code)) else tree

    def _is_enterable(self, function: Any) -> bool:
        return type(function) is FunctionType and self._can_enter(function)

    def _variant(self, method: FunctionType, owner: Any, result: str) -> MethodType | None:
        """Returns the method as one whose steps return `result`. It must be entered, never called."""
        if not self._is_enterable(method) or not method.__code__.co_argcount or method.__name__ == "<lambda>":
            return None
        if (method, result) not in self._variants:
            code = method.__code__.replace()
            variant = FunctionType(code, method.__globals__, None, method.__defaults__, method.__closure__)
            variant.__kwdefaults__ = method.__kwdefaults__
            self._variants[method, result], self._results[id(code)] = variant, result
        return MethodType(self._variants[method, result], owner)

    def _construction(self, kind: Any, args: tuple, kwargs: dict[str, Any]) -> Call | None:
        if type(kind).__call__ is not type.__call__ or kind.__new__ is not object.__new__:
            return None
        options = getattr(kind, "__dataclass_params__", None)
        if not self._program.is_own(kind) or (options and options.frozen):
            return None  # States share one copy of a frozen object, so none may hold a half-built one.
        made, start = object.__new__(kind), _member(kind, "__init__")
        if method := self._variant(start, made, _RETURNS_THE_OBJECT):
            return method, args, kwargs
        if not _only_stores_fields(kind, start):
            return None
        if method := self._variant(_member(kind, "__post_init__"), made, _RETURNS_THE_OBJECT):
            return method, _stored_fields(made, args, kwargs), {}
        return None

    def _property_call(self, is_setting: bool, owner: Any, name: str, *value: Any) -> Call | None:
        classes = type(owner).__mro__
        if type(owner) is super and not is_setting:
            classes = type(owner.__self__).__mro__  # type: ignore[attr-defined]
            if owner.__thisclass__ not in classes:  # type: ignore[attr-defined]
                return None
            classes, owner = classes[classes.index(owner.__thisclass__) + 1 :], owner.__self__  # type: ignore[attr-defined]
        has_hooks = any(hook in vars(kind) for kind in classes[:-1] for hook in _ATTRIBUTE_HOOKS)
        if has_hooks or len(value) != is_setting:
            return None
        member = next((vars(kind)[name] for kind in classes if name in vars(kind)), None)
        if type(member) is property:
            function: Any = member.fset if is_setting else member.fget
            return (MethodType(function, owner), value, {}) if self._is_enterable(function) else None
        if type(member) is not cached_property or is_setting:
            return None
        if name in getattr(owner, "__dict__", [name]):
            return None
        caching = f"(_ds_setattr(_ds_own({_SELF}), {name!r}, {_VALUE}), {_VALUE})[1]"
        method = self._variant(member.func, owner, caching)  # type: ignore[arg-type]
        return (method, (), {}) if method else None


def _member(kind: type, name: str) -> Any:
    """Looks in the class and its bases without running any of their code."""
    return next((vars(each)[name] for each in kind.__mro__ if name in vars(each)), None)


def _only_stores_fields(kind: Any, start: Any) -> bool:
    """Tells whether `start` is a dataclass's own `__init__`, and runs no setter before `__post_init__`."""
    code = getattr(start, "__code__", None)
    if code is None or code.co_filename != "<string>" or "__post_init__" not in code.co_names:
        return False
    has_setters = any(isinstance(_member(kind, name), property) for name in code.co_names)
    return not has_setters and kind.__setattr__ is object.__setattr__


def _stored_fields(made: Any, args: tuple, kwargs: dict[str, Any]) -> tuple:
    """Runs a dataclass's `__init__` as far as `__post_init__`, and returns the arguments for that."""
    owner: Any = next(kind for kind in type(made).__mro__ if "__post_init__" in vars(kind))
    method, given = owner.__post_init__, list[Any]()

    def intercept(instance: Any, *values: Any) -> None:
        if instance is made:
            given.extend(values)
        else:
            method(instance, *values)

    owner.__post_init__ = intercept
    try:
        made.__init__(*args, **kwargs)
    finally:
        owner.__post_init__ = method
    return tuple(given)


def _returning(method: ast.FunctionDef, result: str) -> ast.FunctionDef:
    """Returns a copy of the method that returns `result`, which may read its object and its own value."""
    method = deepcopy(method)
    at = start_of(method.body[0])
    method.body = [
        *statements(f"{_SELF} = {parameters(method)[0]}", at),
        *method.body,
        *statements("return", start_of(method.body[-1])),
    ]
    returns = {node for node in in_scope(method.body) if isinstance(node, ast.Return)}

    class Returner(ast.NodeTransformer):
        def visit_Return(self, node: ast.Return) -> Any:
            if node not in returns:
                return node
            value = node.value or ast.copy_location(ast.Constant(None), node)
            return statements(f"{_VALUE} = X\nreturn {result}", start_of(node), X=value)

    return Returner().visit(method)

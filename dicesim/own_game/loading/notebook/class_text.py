"""Writes out a class from what it holds, since Python keeps no source for a notebook's classes."""

import dataclasses
import enum
import functools
import inspect
import re
import textwrap
import typing
from collections.abc import Iterator
from functools import cached_property
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, NoneType, UnionType
from typing import Any

from dicesim.own_game.loading.live_values import closure_of, layers_of
from dicesim.own_game.loading.notebook.function_text import FunctionText
from dicesim.own_game.loading.notebook.writer import Writer, cannot_send, library
from dicesim.own_game.loading.walk import parameter_classes, type_hints

_DATACLASS_OPTIONS = {"eq": True, "order": False, "frozen": False, "unsafe_hash": False, "init": True}
_FIELD_OPTIONS = {"init": True, "compare": True, "kw_only": False}
_MADE_BY_PYTHON = {"_abc_impl", "_fields", "_field_defaults", "_is_protocol", "_is_runtime_protocol"}
_READS_FIELD_TYPES = {"__annotations__", "get_type_hints", "get_annotations", "__dataclass_fields__"}
_COMPARISONS = ("__lt__", "__le__", "__gt__", "__ge__")


def is_record(kind: Any) -> bool:
    """Returns whether it is a named tuple, a dataclass or an enum."""
    return isinstance(kind, type) and (
        hasattr(kind, "_fields") or dataclasses.is_dataclass(kind) or issubclass(kind, enum.Enum)
    )


def is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and "_fields" in vars(kind)


class ClassText:
    def __init__(self, writer: Writer, name: str, kind: Any) -> None:
        self._writer, self._name, self._kind = writer, name, kind
        self._afterwards: list[str] = []

    def statements(self) -> list[str]:
        kind = self._kind
        if is_named_tuple(kind):
            head = f"class {self._name}({self._writer.define('NamedTuple', typing.NamedTuple)}):"
            body = [*self._tuple_fields(), *self._members(kind._fields)]
        elif self._is_dataclass():
            options = ", ".join(_options(kind.__dataclass_params__, _DATACLASS_OPTIONS))
            head = f"@{library(self._writer, 'dataclasses')}.dataclass({options})\n{self._head()}"
            body = [*self._fields(), *self._members([field.name for field in _fields_of(kind)])]
        elif issubclass(kind, enum.Enum):
            if "__new_member__" in vars(kind):
                raise cannot_send(f"The enum {kind.__name__} has its own __new__, whose arguments are lost.")
            head = self._head()
            body = [f"{name} = {self._value(member.value)}" for name, member in kind.__members__.items()]
            body += self._members(kind.__members__)
        else:
            head = self._head()
            special = [name for name in ("__slots__", "__match_args__") if name in vars(kind)]
            body = [*(f"{name} = {vars(kind)[name]!r}" for name in special), *self._members(())]
        if any(
            getattr(vars(kind).get(name), "__module__", "") == functools.__name__ for name in _COMPARISONS
        ):
            head = f"@{library(self._writer, 'functools')}.total_ordering\n{head}"
        if self._name != kind.__name__ and not is_named_tuple(kind):
            self._afterwards.append(f"{self._name}.__name__ = {kind.__name__!r}")
        return [f"{head}\n" + textwrap.indent("\n".join(body or ["pass"]), "    "), *self._afterwards]

    def _is_dataclass(self) -> bool:
        """A plain subclass of one counts, unless it has an `__init__` or other values for the fields."""
        own = vars(self._kind).keys()
        if not dataclasses.is_dataclass(self._kind) or "__dataclass_fields__" in own:
            return dataclasses.is_dataclass(self._kind)
        return own.isdisjoint(["__init__", "__post_init__", *self._kind.__dataclass_fields__])

    def _value(self, value: Any) -> str:
        return self._writer.expression(self._name, value)

    def _named(self, kind: type) -> str:
        if kind.__module__ == "builtins":
            return self._writer.builtin(kind.__name__)
        return self._writer.define(kind.__name__, kind)

    def _head(self) -> str:
        bases = [base for base in self._kind.__bases__ if base is not typing.Generic]
        words = list(map(self._named, bases))
        if typing.Generic in self._kind.__bases__:
            variables = ", ".join(self._writer.name_of(each) for each in self._kind.__parameters__)
            words.append(f"{library(self._writer, 'typing')}.Generic[{variables}]")
        if not any(isinstance(base, type(self._kind)) for base in [object, *bases]):
            words.append(f"metaclass={self._named(type(self._kind))}")
        return f"class {self._name}({', '.join(words)}):"

    def _tuple_fields(self) -> Iterator[str]:
        defaults = self._kind._field_defaults
        for name in self._kind._fields:
            hint = self._field_type(name, "bool" if "bool" in repr(self._hints.get(name)) else "int")
            if name in defaults:
                yield f"{name}: {hint} = {self._value(defaults[name])}"
            else:
                yield f"{name}: {hint}"

    def _fields(self) -> Iterator[str]:
        module = library(self._writer, "dataclasses")
        for field in _fields_of(self._kind):
            options = list(_options(field, _FIELD_OPTIONS))
            if field.default is not dataclasses.MISSING:
                options.append(f"default={self._value(field.default)}")
            if field.default_factory is not dataclasses.MISSING:
                options.append(f"default_factory={self._factory(field.name, field.default_factory)}")
            hint = f"{module}.InitVar" if is_init_only(field) else self._field_type(field.name, "object")
            yield f"{field.name}: {hint} = {module}.field({', '.join(options)})"

    def _factory(self, field: str, factory: Any) -> str:
        if getattr(factory, "__name__", "") == "<lambda>" and self._only_builds_data(factory):
            return f"lambda: {self._value(factory())}"
        return self._writer.define(f"_{self._name}_{field}", factory)

    def _only_builds_data(self, factory: FunctionType) -> bool:
        scope = factory.__globals__ | {name: cell.cell_contents for name, cell in closure_of(factory).items()}
        names = {*factory.__code__.co_names, *factory.__code__.co_freevars}
        if names & {"pop", "popleft", *self._writer.walk.rebound}:
            return False
        return all(
            is_record(scope[name]) or self._writer.is_plain(scope[name]) for name in names & scope.keys()
        )

    def _members(self, skipped: Any) -> Iterator[str]:
        """Yields the methods and the class's own constants."""
        for name, member in list(vars(self._kind).items()):
            if name in skipped or not self._is_written(name, member):
                continue
            if texts := self._as_methods(name, member):
                yield from texts
                continue
            text = self._value(member)
            if self._can_stand_in_body(member, text):
                yield f"{name} = {text}"
            else:
                self._afterwards.append(f"{self._name}.{name} = {text}")

    def _is_written(self, name: str, member: Any) -> bool:
        if name in _MADE_BY_PYTHON or isinstance(member, MemberDescriptorType | GetSetDescriptorType):
            return False
        if name.startswith("__annotate"):
            return False
        is_reached = any(each.name == name and each.value is member for each in self._writer.walk.variables)
        is_code = any(map(self._writer.game.wrote, layers_of(member)))
        if is_named_tuple(self._kind):
            return is_reached and (is_code or not name.startswith("_"))
        if is_code or not name.startswith("_"):
            return True
        return is_reached and not name.endswith("_")

    def _can_stand_in_body(self, member: Any, text: str) -> bool:
        """A constant may hold instances of the class, which cannot be made before the class is."""
        if hasattr(type(member), "__get__"):
            return True
        if is_record(self._kind) and not is_named_tuple(self._kind):
            return not re.search(rf"\b{self._name}\(", text)
        return self._writer.is_plain(member)

    def _as_methods(self, name: str, member: Any) -> list[str]:
        """Returns nothing unless the member is just what its `def` in the class's body would make."""
        layers = layers_of(member)
        accessors = [member.fset, member.fdel] if isinstance(member, property) else []
        functions = [layers[-1], *(layers_of(each)[-1] for each in accessors if each)]
        if not all(self._is_defined_here(name, function) for function in functions):
            return []
        texts = [FunctionText(self._writer, function) for function in functions]
        is_wrapped_unasked = name in ("__new__", "__init_subclass__", "__class_getitem__")
        if is_wrapped_unasked or texts[0].decorates_as(layers):
            return [text.as_method() for text in texts]
        return []

    def _is_defined_here(self, name: str, function: Any) -> bool:
        if not self._writer.game.wrote(function):
            return False
        owner, _, own_name = function.__code__.co_qualname.rpartition(".")
        mangled = f"_{self._name.lstrip('_')}{own_name}"
        return owner.rpartition(".")[2] == self._kind.__name__ and name in (own_name, mangled)

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return type_hints(self._kind, self._writer.game.function().__globals__)

    def _field_type(self, name: str, placeholder: str) -> str:
        """A type that nothing can read is written as `placeholder`, so that it is no part of the key."""
        if name not in self._hints:
            return "object" if self._types_are_read else placeholder
        if self._types_are_read:
            return self._hint(self._hints[name], in_full=True)
        return self._hint(self._hints[name], in_full=False) if self._may_be_result else placeholder

    @cached_property
    def _types_are_read(self) -> bool:
        """They check a parameter's values, and the game's code or a named tuple's methods may read them."""
        names = self._writer.walk.names
        if names & _READS_FIELD_TYPES or {"fields", "type"} <= names:
            return True
        members = vars(self._kind).items()
        if is_named_tuple(self._kind) and any(self._is_method(name, member) for name, member in members):
            return True
        return self._kind in parameter_classes(self._writer.game.function())

    def _is_method(self, name: str, member: Any) -> bool:
        return name not in self._kind._fields and self._is_written(name, member)

    @cached_property
    def _may_be_result(self) -> bool:
        game = self._writer.game.function()
        returned = type_hints(game).get("return")
        if self._kind in (returned, *typing.get_args(returned)):
            return True
        if re.search(rf"(return|->)\s.*\b{self._name}\b", inspect.getsource(game)):
            return True
        # Trials show every other kind of field, but may not show that one can be None.
        return returned is None and any(NoneType in typing.get_args(hint) for hint in self._hints.values())

    def _hint(self, hint: Any, *, in_full: bool) -> str:
        """A result's kinds need only a mapping's class, and the classes of a literal's values."""
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        inner = functools.partial(self._hint, in_full=in_full)
        if hint is NoneType or hint is Ellipsis:
            return "None" if hint is NoneType else "..."
        if origin in (typing.Union, UnionType):
            return " | ".join(map(inner, arguments))
        if origin is typing.Annotated and in_full:
            notes = ", ".join(map(self._value, arguments[1:]))
            return f"{library(self._writer, 'typing')}.Annotated[{inner(arguments[0])}, {notes}]"
        if origin is typing.Annotated:
            return inner(arguments[0])
        if origin is typing.Literal and in_full:
            return f"{library(self._writer, 'typing')}.Literal[{', '.join(map(self._value, arguments))}]"
        if origin is typing.Literal:
            return " | ".join(dict.fromkeys(inner(type(value)) for value in arguments))
        if not isinstance(origin or hint, type):
            return "object"
        if origin in (list, tuple, set, frozenset) or (origin is dict and in_full):
            return f"{origin.__name__}[{', '.join(map(inner, arguments)) or '()'}]"
        return self._named(origin or hint)


def is_init_only(field: dataclasses.Field) -> bool:
    return isinstance(field.type, dataclasses.InitVar) or "InitVar" in str(field.type)


def _fields_of(kind: Any) -> list[dataclasses.Field]:
    stored = dataclasses.fields(kind)
    return [field for field in kind.__dataclass_fields__.values() if field in stored or is_init_only(field)]


def _options(given: Any, usual: dict[str, bool]) -> Iterator[str]:
    return (f"{name}={not value}" for name, value in usual.items() if getattr(given, name) != value)

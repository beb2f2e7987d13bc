"""Writes out a notebook's named tuples, dataclasses and enums, since Python keeps no source for them."""

import dataclasses
import enum
import sys
import textwrap
import typing
from collections.abc import Iterator
from functools import cached_property
from types import FunctionType, NoneType, UnionType
from typing import Any, Protocol

from dicesim.core.errors import InputError

_DATACLASS_OPTIONS = {"eq": True, "order": False, "frozen": False, "unsafe_hash": False, "init": True}
_FIELD_OPTIONS = {"init": True, "compare": True, "kw_only": False}


class Module(Protocol):
    def define(self, name: str, value: Any) -> None: ...
    def expression(self, name: str, value: Any) -> str: ...
    def function_text(self, name: str, function: FunctionType) -> str: ...


def is_written_out(kind: Any) -> bool:
    return isinstance(kind, type) and (
        hasattr(kind, "_fields") or dataclasses.is_dataclass(kind) or issubclass(kind, enum.Enum)
    )


def value_text(module: Module, name: str, value: Any) -> str | None:
    """An expression for an instance of such a class, or for a container that holds some."""

    def text(part: Any) -> str:
        return module.expression(name, part)

    if is_written_out(kind := type(value)):
        module.define(kind.__name__, kind)
        if isinstance(value, enum.Enum):
            return f"{kind.__name__}({text(value.value)})"
        names = getattr(kind, "_fields", None) or [
            each.name for each in dataclasses.fields(value) if each.init
        ]
        return f"{kind.__name__}({', '.join(f'{each}={text(getattr(value, each))}' for each in names)})"
    if kind is dict:
        return f"{{{', '.join(f'{text(key)}: {text(item)}' for key, item in value.items())}}}"
    if kind in (list, tuple):
        return f"{kind.__name__}([{', '.join(map(text, value))}])"
    return None


@dataclasses.dataclass
class ClassText:
    module: Module
    name: str
    kind: Any
    is_result: bool

    def text(self) -> str:
        if hasattr(self.kind, "_fields"):
            self.module.define("NamedTuple", typing.NamedTuple)
            head, body = f"class {self.name}(NamedTuple):", [*self._tuple_fields()]
        elif dataclasses.is_dataclass(self.kind):
            self.module.define("_dataclasses", dataclasses)
            chosen = ", ".join(_options(self.kind.__dataclass_params__, _DATACLASS_OPTIONS))  # type: ignore[union-attr]
            head, body = (
                f"@_dataclasses.dataclass({chosen})\n{self._head()}",
                [*self._fields(), *self._rest()],
            )
        else:
            members = self.kind.__members__.items()
            head = self._head()
            body = [*(f"{name} = {self._value(member.value)}" for name, member in members), *self._rest()]
        return f"{head}\n" + textwrap.indent("\n".join(body or ["pass"]), "    ")

    def _value(self, value: Any) -> str:
        return self.module.expression(self.name, value)

    def _named(self, value: Any) -> str:
        if value.__module__ != "builtins":
            self.module.define(value.__name__, value)
        return str(value.__name__)

    def _head(self) -> str:
        return f"class {self.name}({', '.join(map(self._named, self.kind.__bases__))}):"

    def _tuple_fields(self) -> Iterator[str]:
        """Unless it is the result, its text is as the first release wrote it, so that keys are kept."""
        defaults, hints = self.kind._field_defaults, getattr(self.kind, "__annotations__", {})
        for name in self.kind._fields:
            hint = "bool" if "bool" in repr(hints.get(name)) else "int"
            if self.is_result and name in hints:
                hint = self._hint(self._hints.get(name))
            yield f"{name}: {hint}" + (f" = {self._value(defaults[name])}" if name in defaults else "")

    def _fields(self) -> Iterator[str]:
        for field in dataclasses.fields(self.kind):
            options = list(_options(field, _FIELD_OPTIONS))
            if field.default is not dataclasses.MISSING:
                options.append(f"default={self._value(field.default)}")
            if (factory := field.default_factory) is not dataclasses.MISSING:
                name = f"_{self.name}_{field.name}"
                if getattr(factory, "__name__", "") == "<lambda>":  # Its source is the whole line.
                    options.append(f"default_factory=lambda: {self._value(factory())}")
                else:
                    self.module.define(name, factory)
                    options.append(f"default_factory={name}")
            hint = self._hint(self._hints.get(field.name)) if self.is_result else "object"
            yield f"{field.name}: {hint} = _dataclasses.field({', '.join(options)})"

    def _rest(self) -> Iterator[str]:
        """The methods that the user wrote, and a dataclass's constants."""
        skipped = getattr(self.kind, "__members__", None) or {f.name for f in dataclasses.fields(self.kind)}
        for name, member in vars(self.kind).items():
            if isinstance(member, property) and member.fset:
                raise InputError(f"{self.name}.{name} has a setter. Put the game in a file.")
            function = getattr(member, "fget", getattr(member, "func", getattr(member, "__func__", member)))
            if isinstance(function, FunctionType):
                code = function.__code__
                if (
                    code.co_qualname.startswith(f"{self.kind.__qualname__}.")
                    and code.co_filename != "<string>"
                ):
                    yield self.module.function_text(function.__name__, function)
            elif not name.startswith("_") and name not in skipped:
                yield f"{name} = {self._value(member)}"

    @cached_property
    def _hints(self) -> dict[str, Any]:
        try:
            return typing.get_type_hints(self.kind, vars(sys.modules["__main__"]))
        except NameError:
            return {}

    def _hint(self, hint: Any) -> str:
        """`object` leaves the kind to be found by playing."""
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin in (typing.Union, UnionType):
            return " | ".join(map(self._hint, arguments))
        if origin is typing.Literal:
            return " | ".join(dict.fromkeys(self._hint(type(value)) for value in arguments))
        if hint is NoneType:
            return "None"
        return self._named(origin or hint) if isinstance(origin or hint, type) else "object"


def _options(given: Any, usual: dict[str, bool]) -> Iterator[str]:
    return (f"{name}={not value}" for name, value in usual.items() if getattr(given, name) != value)

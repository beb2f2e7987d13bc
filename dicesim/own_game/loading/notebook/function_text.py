"""Writes out a function as it is now: with the values of its closure, its defaults and its decorators.

Each variable of a closure becomes a global, under a new name if another variable has its own.
"""

import ast
import builtins
import copy
import inspect
import re
import symtable
import sys
import textwrap
import typing
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from dicesim.own_game.loading import decorator
from dicesim.own_game.loading.definitions import Definition, definition_of
from dicesim.own_game.loading.dependencies.disk import is_library
from dicesim.own_game.loading.live_values import closure_of, layers_of, own_attributes
from dicesim.own_game.loading.notebook.writer import Writer, cannot_send, library
from dicesim.own_game.loading.walk import type_hints

_MISSING = object()
_ONLY_MARKS = {"abstractmethod", "final", "override"}


def function_statements(writer: Writer, name: str, value: Any) -> list[str]:
    """`value` is a function, or something that wraps one."""
    layers = layers_of(value)
    if writer.game.wrote(layers[-1]) and (written := FunctionText(writer, layers[-1])).decorates_as(layers):
        lines = [written.named(name, value, keeps_decorators=True)]
        is_marked = written.is_marked
    elif writer.game.wrote(value):
        lines = [FunctionText(writer, value).named(name, value, keeps_decorators=False)]
        if len(layers) > 1:
            lines.append(
                f"{library(writer, 'functools')}.update_wrapper({name}, {writer.name_of(layers[1])})"
            )
        is_marked = False
    else:
        lines, is_marked = [f"{name} = {_wrapped_again(writer, name, layers)}"], False
    if hasattr(value, decorator.MARK) and not is_marked:
        options = decorator.options_of(value)
        lines.append(f"{writer.define('_model', decorator.model)}({options})({name})")
    return ["\n".join(lines), *_additions(writer, name, value)]


def _wrapped_again(writer: Writer, name: str, layers: list[Any]) -> str:
    wrapper = layers[0]
    if hasattr(wrapper, "cache_parameters"):
        maker = f"{library(writer, 'functools')}.lru_cache(**{wrapper.cache_parameters()!r})"
    elif hasattr(wrapper, "py_func"):
        maker = f"{library(writer, 'numba')}.njit"
    else:
        raise cannot_send(f"The game uses {name}, which a library made and which has no source to send.")
    return f"{maker}({writer.name_of(layers[1])})"


def _additions(writer: Writer, name: str, value: Any) -> Iterator[str]:
    """Yields the statements for what a function gained after its definition."""
    if writer.game.wrote(value):
        for attribute, item in own_attributes(value).items():
            if attribute in writer.walk.names:
                yield f"{name}.{attribute} = {writer.expression(name, item)}"
    elif hasattr(value, "dispatch"):  # It comes from `functools.singledispatch`.
        for kind, overload in value.registry.items():
            if kind is not object:
                yield f"{name}.register({writer.name_of(kind)}, {writer.name_of(overload)})"


class FunctionText:
    def __init__(self, writer: Writer, function: FunctionType) -> None:
        definition = definition_of(function)
        if definition is None:
            raise cannot_send(f"Python has not kept the source of {function.__name__}.")
        self._writer, self._function, self._definition = writer, function, definition
        self._decorators: list[ast.expr] = getattr(definition, "decorator_list", [])
        self._cells = closure_of(function)
        self._cells.pop("__class__", None)  # A method's class makes that anew.
        hints = type_hints(function).values()
        self._scope = {kind.__name__: kind for hint in hints for kind in _classes_in(hint)}
        self._scope = {name: kind for name, kind in self._scope.items() if kind.__module__ != "builtins"}
        self._scope |= function.__globals__ | {name: cell.cell_contents for name, cell in self._cells.items()}

    @property
    def is_marked(self) -> bool:
        return any(self._value_of(each) is decorator.model for each in self._decorators)

    def decorates_as(self, layers: list[Any]) -> bool:
        """Returns whether the decorators in the source would make these wrappers again, and no more."""
        names = {
            node.id for each in self._decorators for node in ast.walk(each) if isinstance(node, ast.Name)
        }
        makers = list(map(self._value_of, self._decorators))
        if any(maker is _MISSING for maker in makers) or not names <= {*self._scope, *vars(builtins)}:
            return False
        makers = [maker for maker in makers if maker is not decorator.model]
        makers = [maker for maker in makers if getattr(maker, "__name__", "") not in _ONLY_MARKS]
        if any(map(self._writer.game.wrote, makers)):
            # The arguments of a decorator inside a function may be gone.
            is_nested = "<locals>" in self._function.__code__.co_qualname
            return len(makers) == len(layers) - 1 and not is_nested
        if any(hasattr(getattr(maker, "__self__", maker), "dispatch") for maker in makers):
            return False
        if self._function.__globals__.get(self._function.__name__) is layers[0]:
            return len(makers) >= len(layers) - 1  # A library's decorator may return the function itself.
        return len(makers) == len(layers) - 1

    def named(self, name: str, value: Any, *, keeps_decorators: bool) -> str:
        """Returns statements that bind `name` to the function, which is `value` once it is decorated."""
        node = self._as_it_is_now(keeps_decorators)
        if isinstance(node, ast.Lambda):
            line = self._original_text(node)
            if line and ast.dump(ast.parse(line)) == ast.dump(ast.parse(f"{name} = {ast.unparse(node)}")):
                return line
            return f"{name} = {ast.unparse(node)}"
        own_name = node.name
        if own_name == name:
            return self._text(node)
        if self._writer.is_free_for(own_name, value):
            return f"{self._text(node)}\n{name} = {own_name}"
        node.name = name
        return f"{ast.unparse(node)}\n{name}.__name__ = {own_name!r}"

    def as_method(self) -> str:
        return self._text(self._as_it_is_now(keeps_decorators=True))

    def _text(self, node: Definition) -> str:
        return self._original_text(node) or ast.unparse(node)

    def _original_text(self, node: Definition) -> str:
        """Returns the user's own lines, with their comments, if they still say what `node` does."""
        with suppress(SyntaxError):
            text = textwrap.dedent(inspect.getsource(self._function.__code__)).rstrip()
            ast.parse(text)
            if ast.dump(node) == ast.dump(self._definition) and not _is_changed_by_indenting(node):
                return text
        return ""

    def _as_it_is_now(self, keeps_decorators: bool) -> Definition:
        """Defines all that the function refers to, and returns a definition that uses those names."""
        node = copy.deepcopy(self._definition)
        if not (keeps_decorators or isinstance(node, ast.Lambda)):
            node.decorator_list = []
        stale = list(self._stale_defaults(node.args))
        for defaults, index, _ in stale:
            defaults[index] = ast.Constant(None)
        _Globalise(set(self._function.__code__.co_freevars)).visit(node)
        text = ast.unparse(node)
        names = sorted(set(_outer_names(symtable.symtable(text, "", "exec"))))
        if self._function is inspect.unwrap(self._writer.game.function()):
            names += _names_in_quoted_annotations(node)
        renamed = {name: self._define(name, set(re.findall(r"\w+", text))) for name in names}
        _Rename({old: new for old, new in renamed.items() if old != new}).visit(node)
        for defaults, index, value in stale:
            expression = self._writer.expression(f"a default of {self._function.__name__}", value)
            defaults[index] = ast.parse(expression, mode="eval").body
        return node

    def _define(self, name: str, words: set[str]) -> str:
        if name == "__file__":  # The new file has its own, in the same folder.
            return name
        if name not in self._scope:
            return self._writer.builtin(name)
        home = id(self._cells.get(name, self._function.__globals__))
        defined = self._writer.define(name, self._scope[name], home)
        self._import_submodules(self._scope[name], words)
        return defined

    def _import_submodules(self, package: Any, words: set[str]) -> None:
        """A local package is loaded afresh, without those that the notebook has imported."""
        if not isinstance(package, ModuleType) or is_library(package.__name__.partition(".")[0]):
            return
        for word in sorted(words):
            module = sys.modules.get(name := f"{package.__name__}.{word}")
            if module and vars(package).get(word) is module:
                self._writer.define(f"_{name.replace('.', '_')}", module)
                self._import_submodules(module, words)

    def _stale_defaults(self, arguments: ast.arguments) -> Iterator[tuple[list[Any], int, Any]]:
        """Yields each default whose source no longer gives its value: its list, its index and the value."""
        values = self._function.__defaults__ or ()
        if len(values) != len(arguments.defaults):
            arguments.defaults = [ast.Name("") for _ in values]
        places: list[tuple[list[Any], int, Any]] = [(arguments.defaults, *each) for each in enumerate(values)]
        for index, keyword in enumerate(arguments.kwonlyargs):
            if keyword.arg in (self._function.__kwdefaults__ or {}):
                places.append((arguments.kw_defaults, index, self._function.__kwdefaults__[keyword.arg]))  # type: ignore[index]
        for defaults, index, value in places:
            if not self._still_gives(defaults[index] or ast.Name(""), value):
                yield defaults, index, value

    def _still_gives(self, node: ast.expr, value: Any) -> bool:
        """A sum or a call of globals is trusted here, and checked when the copy has been loaded."""
        if isinstance(node, ast.Name | ast.Attribute):
            found = self._value_of(node)
            return found is value or (type(found) in (int, float, str) and repr(found) == repr(value))
        with suppress(ValueError, TypeError):
            literal = ast.literal_eval(node)
            return type(literal) is type(value) and literal == value
        names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        return names <= {*self._scope, *vars(builtins)}

    def _value_of(self, node: ast.expr) -> Any:
        """Returns what a dotted name stands for, or what a call calls."""
        if isinstance(node, ast.Call):
            return self._value_of(node.func)
        if isinstance(node, ast.Attribute):
            return getattr(self._value_of(node.value), node.attr, _MISSING)
        if isinstance(node, ast.Name):
            return self._scope.get(node.id, vars(builtins).get(node.id, _MISSING))
        return _MISSING


class _InScope(ast.NodeTransformer):
    """Visits a function, and knows which of `names` still mean the variables outside it."""

    def __init__(self, names: set[str]) -> None:
        self.names = names

    def visit_FunctionDef(self, node: Definition) -> Definition:
        body, outer = node.body, self.names
        node.body = ast.Constant(None) if isinstance(node, ast.Lambda) else []
        self.generic_visit(node)
        self.names = outer - _locals_of(node.args, body if isinstance(body, list) else [body])
        if isinstance(body, list):
            node.body = self.generic_visit(ast.Module(body, [])).body  # type: ignore[attr-defined]
        else:
            node.body = self.visit(body)
        self.names = outer
        return node

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef


class _Globalise(_InScope):
    def visit_Nonlocal(self, node: ast.Nonlocal) -> list[ast.stmt]:
        return [ast.Global([name]) if name in self.names else ast.Nonlocal([name]) for name in node.names]

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Nonlocal) and not self.names.intersection(node.names):
            return node
        return super().visit(node)


class _Rename(_InScope):
    def __init__(self, new_names: dict[str, str]) -> None:
        super().__init__(set(new_names))
        self._new_names = new_names

    def visit_Name(self, node: ast.Name) -> ast.Name:
        if node.id in self.names:
            node.id = self._new_names[node.id]
        return node

    def visit_Global(self, node: ast.Global) -> ast.Global:
        return ast.Global([self._new_names[name] if name in self.names else name for name in node.names])


def _locals_of(arguments: ast.arguments, body: list[Any]) -> set[str]:
    """A comprehension's variables are left out. To rename every use of one does no harm."""
    bound = {each.arg for each in ast.iter_child_nodes(arguments) if isinstance(each, ast.arg)}
    declared, nodes = set[str](), list(body)
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Global | ast.Nonlocal):
            declared.update(node.names)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            bound.add(node.id)
        elif name := getattr(node, "asname", None) or getattr(node, "name", None):
            bound.add(name)
        if not isinstance(node, Definition | ast.ClassDef | ast.comprehension):
            nodes += ast.iter_child_nodes(node)
    return bound - declared


def _outer_names(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        is_used = symbol.is_referenced() or symbol.is_declared_global()
        if is_used and symbol.is_global():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _outer_names(child)


def _names_in_quoted_annotations(node: Definition) -> list[str]:
    annotations = [each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg)]
    quoted = [
        each for each in [*annotations, getattr(node, "returns", None)] if isinstance(each, ast.Constant)
    ]
    return [name for each in quoted for name in re.findall(r"(?<![\w.'\"])[^\W\d]\w*", str(each.value))]


def _classes_in(hint: Any) -> Iterator[type]:
    if isinstance(hint, type):
        yield hint
    for argument in typing.get_args(hint):
        yield from _classes_in(argument)


def _is_changed_by_indenting(node: Definition) -> bool:
    """Returns whether it is indented and has a text of several lines that is no docstring."""
    docstrings = [each.value for each in ast.walk(node) if isinstance(each, ast.Expr)]
    texts = [each for each in ast.walk(node) if isinstance(each, ast.Constant) and each not in docstrings]
    return node.col_offset > 0 and any(
        each.lineno != each.end_lineno and "\n" in str(each.value) for each in texts
    )

"""Makes a copy of a game's module in which every function is compiled with the checks."""

import ast
import operator
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import EnumMeta
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit

from dicesim.own_game.compiled.counters import new_counter
from dicesim.own_game.compiled.equality.compiler import game_compiler
from dicesim.own_game.compiled.equality.kinds import Hazards
from dicesim.own_game.compiled.errors import Refused
from dicesim.own_game.compiled.idioms import HELPERS, Idioms
from dicesim.own_game.compiled.lists import AS_LIST, ListRewriter, shared_list
from dicesim.own_game.compiled.records import Defaults, as_record_class
from dicesim.own_game.compiled.returns import STORE, StoringReturns
from dicesim.own_game.compiled.tables import as_constant
from dicesim.own_game.dice.paired import AT_PLACE, Places, at_place, rewritten_code
from dicesim.own_game.loading.source import Source
from dicesim.own_game.loading.walk import Walk


def compiled_copy(
    source: Source, function: FunctionType, is_paired: bool, hazards: Hazards, store: Any = None
) -> Any:
    """With `store`, the game's function takes two more arguments, and stores its result there."""
    original = function.__globals__
    scope = {
        name: value if name.startswith("__") else as_record_class(as_constant(value))
        for name, value in original.items()
    }
    scope |= {name: new_counter for name, value in original.items() if value is Counter}
    scope |= {AS_LIST: shared_list, AT_PLACE: at_place, STORE: store, **HELPERS}
    own: list[Any] = []
    compiler = game_compiler(hazards, own)

    def compiled(value: FunctionType, code: CodeType) -> Any:
        copy = FunctionType(
            _without_handlers(code), scope, value.__name__, value.__defaults__, value.__closure__
        )
        copy.__kwdefaults__ = value.__kwdefaults__
        return njit(nogil=True, boundscheck=True, no_cfunc_wrapper=True, pipeline_class=compiler)(copy)

    rewritten = rewritten_code(source, *_rewriters(original, is_paired))
    if function.__code__ not in rewritten or function.__code__.co_filename != source.path:
        raise Refused("its function is wrapped by code from another file")
    for name, value in original.items():
        if isinstance(value, FunctionType) and value.__globals__ is original:
            scope[name] = compiled(value, rewritten.get(value.__code__, value.__code__))
            own.append(scope[name])
    if store is None:
        return scope[source.function_name]
    storing = rewritten_code(source, *_rewriters(original, is_paired), StoringReturns(function.__code__))
    return compiled(function, storing[function.__code__])


def _rewriters(scope: dict[str, Any], is_paired: bool) -> list[ast.NodeTransformer]:
    lists = {name for name, value in scope.items() if type(value) is list}
    rewriters = [ListRewriter(lists, "len" in scope), Idioms(scope), Defaults(scope)]
    return [Places(), *rewriters] if is_paired else rewriters


def _without_handlers(code: CodeType) -> CodeType:
    """From Python 3.12, a comprehension has a handler that only tidies up, which Numba may take for a `try`.

    A real `try` is refused whether or not its handler can be reached.
    """
    constants = tuple(
        _without_handlers(each) if isinstance(each, CodeType) else each for each in code.co_consts
    )
    return code.replace(co_exceptiontable=b"", co_consts=constants)


def hazards_of(source: Source, function: FunctionType, arguments: Mapping[str, Any]) -> Hazards:
    of_file, of_arguments = _hazards_of_file(source, function), _hazards_in(list(arguments.values()), {})
    return Hazards(*map(operator.or_, of_file, of_arguments))


@lru_cache(maxsize=16)
def _hazards_of_file(source: Source, function: FunctionType) -> Hazards:
    walk = Walk(source)
    values = [*(variable.value for variable in walk.variables), *walk.functions, *walk.library_modules]
    return _hazards_in(values, function.__globals__)


def _hazards_in(values: list[Any], scope: dict[str, Any]) -> Hazards:
    return Hazards(
        numpy=any(map(_may_be_numpy, readable_values(values, scope))),
        lists_as_tuples=any(type(item) is list for value in values if type(value) is list for item in value),
    )


def readable_values(values: Any, scope: dict[str, Any]) -> Iterator[Any]:
    """Gives the values, and whatever compiled code can read inside them."""
    return _readable(values, scope, set())


def _readable(values: Any, scope: dict[str, Any], seen: set[int]) -> Iterator[Any]:
    for value in values:
        yield value
        if isinstance(value, tuple | list | EnumMeta | FunctionType) and id(value) not in seen:
            seen.add(id(value))
            yield from _readable(_inside(value, scope), scope, seen)


def _inside(value: Any, scope: dict[str, Any]) -> Any:
    if isinstance(value, EnumMeta):
        return [member.value for member in value.__members__.values()]  # type: ignore[var-annotated]
    if not isinstance(value, FunctionType):
        return value
    if value.__globals__ is not scope:
        return []
    held = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    for cell in value.__closure__ or ():
        with suppress(ValueError):  # The cell is empty.
            held.append(cell.cell_contents)
    return held


def _may_be_numpy(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] not in {*sys.stdlib_module_names, "dicesim"}
    return isinstance(value, np.ndarray | np.generic) or value is np.zeros or value is np.ones

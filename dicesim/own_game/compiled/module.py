"""Makes a copy of a game's module in which every function is compiled with the checks."""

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
from dicesim.own_game.compiled.tables import as_constant
from dicesim.own_game.dice.paired import AT_PLACE, Places, at_place, rewritten_code
from dicesim.own_game.loading.source import Source
from dicesim.own_game.loading.walk import Walk


def compiled_copy(source: Source, function: FunctionType, is_paired: bool, hazards: Hazards) -> Any:
    original = function.__globals__
    scope = {name: value if name.startswith("__") else as_constant(value) for name, value in original.items()}
    scope |= {name: new_counter for name, value in original.items() if value is Counter}
    scope |= {AS_LIST: shared_list, AT_PLACE: at_place, **HELPERS}
    lists = {name for name, value in original.items() if type(value) is list}
    rewriters = [ListRewriter(lists, "len" in original), Idioms(original)]
    if is_paired:
        rewriters.insert(0, Places())
    rewritten = rewritten_code(source, *rewriters)
    own: list[Any] = []
    compiler = game_compiler(hazards, own)
    for name, value in original.items():
        if isinstance(value, FunctionType) and value.__globals__ is original:
            code = _without_handlers(rewritten.get(value.__code__, value.__code__))
            copy = FunctionType(code, scope, value.__name__, value.__defaults__, value.__closure__)
            copy.__kwdefaults__ = value.__kwdefaults__
            scope[name] = njit(nogil=True, boundscheck=True, no_cfunc_wrapper=True, pipeline_class=compiler)(
                copy
            )
            own.append(scope[name])
    if scope[source.function_name] not in own:
        raise Refused("its function is wrapped by code from another file")
    return scope[source.function_name]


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
        numpy=any(map(_may_be_numpy, _readable(values, scope, set()))),
        lists_as_tuples=any(type(item) is list for value in values if type(value) is list for item in value),
    )


def _readable(values: Any, scope: dict[str, Any], seen: set[int]) -> Iterator[Any]:
    """Gives the values, and whatever compiled code can read inside them."""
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

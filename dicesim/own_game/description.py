"""What the driver knows of a game. The guard's process loads the game, and answers in plain data."""

import inspect
import sys
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any, NamedTuple, TypeVar

from dicesim.core.dependencies import Lookup
from dicesim.core.errors import InputError, ParameterError, TrialStopped
from dicesim.core.parameters import fixed_choices, validated
from dicesim.own_game.arguments import arguments_text
from dicesim.own_game.guard.supervisor import guarded
from dicesim.own_game.loading.decorator import MARK
from dicesim.own_game.loading.fingerprint.loads import as_loaded
from dicesim.own_game.loading.fingerprint.reach import Fingerprint
from dicesim.own_game.loading.signature import parameters_of
from dicesim.own_game.loading.source import Source
from dicesim.own_game.loading.walk import Walk
from dicesim.own_game.results import Measures, declared_measures, vague_dicts

T = TypeVar("T")
_NEVER_COMPILED = {"logging", "os", "random", "time"}
"""A game whose trials use one of these modules is spared an attempt that would fail."""


class Description(NamedTuple):
    source: Source
    """It has all that the game read as it was loaded."""
    fingerprint: Fingerprint
    measures: Measures | None
    """They are None unless the function's annotation declares them."""
    vague_dicts: frozenset[str]
    parameters: dict[str, list[Any]]
    """It gives each parameter's values, where its annotation allows only a fixed few."""
    may_decide: bool
    asks_to_be_compiled: bool
    may_compile: bool
    """Whether a long run may try to compile it without being asked."""
    docstring: str


class CheckedCells(NamedTuple):
    arguments: list[str]
    """It holds each cell's arguments as JSON, up to the first cell that has a mistake."""
    mistake: ParameterError | None


def describe(source: Source) -> Description:
    """Loads the game afresh, and passes on what its file prints."""
    description, printed = _ask(_description, source)
    sys.stderr.write(printed)
    return description


def check_cells(source: Source, cells: list[dict[str, Any]]) -> CheckedCells:
    """Checks all the cells' values in one call, since a call costs far more than a cell."""
    return _ask(_checked_cells, source, cells)[0]


def field_choices(source: Source, dotted_name: str) -> list[Any]:
    """Returns the values of a parameter's field, where its annotation allows only a fixed few."""
    return _ask(_field_choices, source, dotted_name)[0]


def widened(source: Source, lookups: Iterable[Lookup]) -> Source:
    """Returns the source with this machine's answers to these lookups, and to those that it has noted."""
    new = {*lookups, *source.noted_lookups} - source.dependencies.answers.keys()
    return _ask(_settled, source, sorted(new))[0] if new else source


def _ask(call: Callable[..., T], source: Source, *arguments: Any) -> tuple[T, str]:
    try:
        return guarded(source, call, source, *arguments)
    except TrialStopped as stop:
        raise InputError(f"the game cannot be loaded. It {stop.cause}") from None


def _description(source: Source) -> Description:
    source = source.loaded_afresh()
    function, parameters, walk = source.function(), parameters_of(source), Walk(source)
    may_decide, libraries = (
        walk.may_use_attribute("decide"),
        {module.__name__ for module in walk.library_modules},
    )
    return Description(
        source=source,
        fingerprint=as_loaded(source).fingerprint,
        measures=declared_measures(source),
        vague_dicts=vague_dicts(source),
        parameters={name: _sendable(fixed_choices(parameters, name)) for name in parameters.model_fields},
        may_decide=may_decide,
        asks_to_be_compiled=bool(getattr(function, MARK)),
        may_compile=getattr(function, MARK) is None and not (may_decide or libraries & _NEVER_COMPILED),
        docstring=inspect.getdoc(function) or "",
    )


def _field_choices(source: Source, dotted_name: str) -> list[Any]:
    return _sendable(fixed_choices(parameters_of(source), dotted_name))


def _sendable(values: list[Any]) -> list[Any]:
    """The driver has none of the game's classes, so it gets no values if any is an instance of one."""
    values = [value.value if isinstance(value, Enum) else value for value in values]
    return values if _is_plain(values) else []


def _is_plain(value: Any) -> bool:
    if type(value) is dict:
        return _is_plain(list(value.items()))
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)


def _checked_cells(source: Source, cells: list[dict[str, Any]]) -> CheckedCells:
    parameters, arguments = parameters_of(source), []
    try:
        for values in cells:
            arguments.append(arguments_text(validated(parameters, values)))
    except ParameterError as mistake:
        return CheckedCells(arguments, mistake)
    return CheckedCells(arguments, None)


def _settled(source: Source, lookups: list[Lookup]) -> Source:
    source.forget_what_may_be_stale()
    return source.settled(lookups)

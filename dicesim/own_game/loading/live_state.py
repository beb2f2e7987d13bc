"""Leaves the caller's process as it was after the caller's own function has been played in it."""

import io
import logging
import operator
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from types import CellType, FunctionType
from typing import Any

import numpy as np

from dicesim.own_game.loading.live_values import LiveGame, Values, closure_of, own_attributes
from dicesim.own_game.loading.walk import Walk

_MISSING = object()


@contextmanager
def left_unchanged(game: LiveGame, walk: Walk) -> Iterator[None]:
    """Silences the game, and empties what it adds to its caches, which would change a notebook's next key."""
    values = Values(game)
    values.of(walk)
    with ExitStack() as undo:
        undo.enter_context(redirect_stdout(io.StringIO()))
        undo.enter_context(redirect_stderr(io.StringIO()))
        undo.enter_context(warnings.catch_warnings(action="ignore"))
        undo.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        for function in walk.functions:
            for name in walk.rebound:
                undo.callback(
                    _put_global, function.__globals__, name, function.__globals__.get(name, _MISSING)
                )
            for name, cell in closure_of(function).items():
                if name in walk.rebound:
                    undo.callback(_put_cell, cell, cell.cell_contents)
        for namespace in walk.namespaces:
            undo.callback(_put_attributes, namespace, dict(vars(namespace)))
        for holder in values.holders.values():
            _save(holder, undo)
        yield


def _save(holder: Any, undo: ExitStack) -> None:
    if isinstance(holder, dict | list | set | deque):
        undo.callback(_put_items, holder, _items(holder))
    elif isinstance(holder, np.ndarray) and holder.flags.writeable:
        undo.callback(np.copyto, holder, holder.copy())
    elif hasattr(holder, "cache_clear"):
        undo.callback(_clear_if_grown, holder, holder.cache_info().currsize)
    elif isinstance(holder, FunctionType) or hasattr(holder, "__dict__"):
        if isinstance(attributes := vars(holder), dict):
            undo.callback(_put_items, attributes, _items(attributes))
    elif hasattr(holder, "__slots__") and not isinstance(holder, tuple):
        for name, value in own_attributes(holder).items():
            undo.callback(object.__setattr__, holder, name, value)


def _items(holder: Any) -> list[Any]:
    """A dict's keys and values alternate."""
    if isinstance(holder, dict):
        return [part for pair in holder.items() for part in pair]
    return list(holder)


def _put_items(holder: Any, items: list[Any]) -> None:
    now = _items(holder)
    if len(now) == len(items) and all(map(operator.is_, now, items)):
        return
    holder.clear()
    if isinstance(holder, dict):
        for key, value in zip(items[::2], items[1::2], strict=True):
            holder[key] = value
    elif isinstance(holder, set):
        holder.update(items)
    else:
        holder.extend(items)


def _put_global(scope: dict[str, Any], name: str, value: Any) -> None:
    if value is _MISSING:
        scope.pop(name, None)
    else:
        scope[name] = value


def _put_cell(cell: CellType, value: Any) -> None:
    cell.cell_contents = value


def _put_attributes(namespace: Any, attributes: dict[str, Any]) -> None:
    """New attributes stay, since they may be modules that the game has imported."""
    for name, value in attributes.items():
        if vars(namespace).get(name, _MISSING) is not value and not name.startswith("__"):
            setattr(namespace, name, value)


def _clear_if_grown(cache: Any, size: int) -> None:
    if cache.cache_info().currsize != size:
        cache.cache_clear()

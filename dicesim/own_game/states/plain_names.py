"""Tells the solver's own variables, such as how far a loop has got, in the words of the game."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from dicesim.own_game.loading.source import Source
from dicesim.own_game.states.code.steps import Cut
from dicesim.own_game.states.code.syntax import OURS, name_called
from dicesim.own_game.states.values.hooks import DictReader
from dicesim.own_game.states.values.stand_ins import Reader
from dicesim.own_game.states.values.unread import Place, Unread

TO_COME = " still to come"
"""It ends the name of what a loop has yet to reach."""
_TEMPORARY = re.compile(rf"{OURS}(\d+)_(?:(loop|value|items)_(\d+)(_stop|_step)?|(.*))")
_LONGEST_NAME = 40
_SEQUENCE_ITERATORS: tuple[type, ...] = (type(iter([])), type(iter(())), type(iter("")), type(iter("é")))


class PlainNames:
    """Names the variables that the solver keeps at one cut."""

    def __init__(self, cut: Cut, source: Source) -> None:
        self._cut = cut
        self._nodes = _nodes_of(source.text_of(cut.steps.function.__code__.co_filename))
        self._found: dict[tuple[str, int], Any] = {}

    def told(self, values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        """Takes variables by the solver's names, and yields them by a player's."""
        for name, value in values.items():
            if not (found := _TEMPORARY.fullmatch(name)):
                yield name, value
                continue
            number, kind, line, part, own = found.groups()
            if kind == "loop" and not part:
                # A counting loop's three variables are numbered in a row.
                stop = values.get(f"{OURS}{int(number) + 1}_loop_{line}_stop")
                step = values.get(f"{OURS}{int(number) + 2}_loop_{line}_step", 1)
                yield from self._loop(int(line), value, stop, step)
            elif kind == "items":
                # `max` and `min` keep their best item, if there is one yet, in a tuple.
                gathered = next(iter(value), None) if type(value) is tuple and len(value) < 2 else value
                yield f"gathered so far on line {line}", gathered
            elif kind == "value":
                yield self._operand(int(line), values), value
            elif not kind:
                yield own or "worked out so far", value

    def _loop(self, line: int, at: Any, stop: Any, step: Any) -> Iterator[tuple[str, Any]]:
        loop = self._loop_at(line)
        is_counted = type(at) is int and type(stop) is int
        name = ast.unparse(loop.target).strip("()") if loop else "_"
        is_named = name != "_" and len(name) <= _LONGEST_NAME
        if is_counted and not (is_named and name_called(loop.iter) == "range"):
            yield f"repeats{TO_COME}", len(range(at, stop, step))
            return
        rest: Any = len(range(at, stop, step)) if is_counted else to_come(at)
        if is_named and not self._is_held(name):
            if is_counted:
                yield name, at - step
            elif isinstance(rest, list) and len(rest) < len(items := _written_items(loop.iter)):
                yield name, items[-len(rest) - 1]
        if not is_named:
            is_moot = loop and name == "_" and isinstance(rest, list)
            yield (f"repeats{TO_COME}", len(rest)) if is_moot else (f"items{TO_COME}", rest)
        else:
            yield f"{'repeats of ' if is_counted else ''}{name}{TO_COME}", rest

    def _is_held(self, name: str) -> bool:
        """A comprehension's variable is held under a number of the solver's."""
        return any(re.fullmatch(rf"({OURS}\d+_)?{re.escape(name)}", each) for each in self._cut.names)

    def _loop_at(self, line: int) -> Any:
        """Returns None if the line starts several loops, since they cannot be told apart."""
        if ("loop", line) not in self._found:
            loops = [
                node
                for node in self._nodes
                if isinstance(node, ast.For | ast.comprehension)
                and getattr(node, "lineno", node.target.lineno) == line
            ]
            self._found["loop", line] = loops[0] if len(loops) == 1 else None
        return self._found["loop", line]

    def _operand(self, line: int, values: Mapping[str, Any]) -> str:
        """Names a value by its own code, if it is the one thing that waits for the call to return."""
        if ("value", line) not in self._found:
            name, call = f"worked out so far on line {line}", self._cut.block.call
            waiting = [
                node.left
                for node in self._nodes
                if isinstance(node, ast.BinOp | ast.Compare) and _ends_between(call, node.left, node)
            ]
            is_alone = sum(each.endswith(f"_value_{line}") for each in values) == len(waiting) == 1
            if is_alone and not isinstance(waiting[0], ast.Constant | ast.Name):
                text = ast.unparse(waiting[0])
                name = text if len(text) <= _LONGEST_NAME and waiting[0].lineno == line else name
            self._found["value", line] = name
        return self._found["value", line]


@lru_cache(maxsize=4)
def _nodes_of(text: str) -> list[ast.AST]:
    return list(ast.walk(ast.parse(text)))


def _ends_between(call: Any, first: Any, whole: Any) -> bool:
    ends = [
        (getattr(n, "end_lineno", 0) or 0, getattr(n, "end_col_offset", 0) or 0) for n in (first, call, whole)
    ]
    return ends[0] < ends[1] <= ends[2]


@lru_cache(maxsize=64)
def _written_items(items: ast.expr) -> list[Any]:
    """Returns nothing unless the loop's items are all written out."""
    with suppress(ValueError, TypeError):
        if isinstance(written := ast.literal_eval(items), tuple | list | str):
            return list(written)
    return []


def to_come(iterator: Any) -> Any:
    """Lists what it has yet to give, without moving it. One of an unknown kind is returned as it is."""
    kind = type(iterator)
    if kind is Reader:
        items = iterator.items.entries if issubclass(type(iterator.items), Unread) else iterator.items
        items = ["?" if type(item) is Place else item for item in getattr(items, "held", items)]
        return items[iterator.at :: iterator.step] if iterator.at >= 0 else []
    if kind in _SEQUENCE_ITERATORS:
        _, (items,), *at = iterator.__reduce__()
        return list(items)[sum(at) :]
    if kind is DictReader and isinstance(keys := to_come(iterator.keys), list):
        held = getattr(iterator.mapping, "held", iterator.mapping)
        return [(key, held.get(key)) if iterator.view == "items" else held.get(key) for key in keys]
    if kind is enumerate:
        inner, start = iterator.__reduce__()[1]
        return list(enumerate(rest, start)) if isinstance(rest := to_come(inner), list) else iterator
    if kind is zip:
        rests = list(map(to_come, iterator.__reduce__()[1]))
        return list(zip(*rests, strict=False)) if all(type(rest) is list for rest in rests) else iterator
    return iterator

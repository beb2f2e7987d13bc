"""A quick way to freeze one cut's variables, made to fit the kinds of value that they first had."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

from dicesim.own_game.states.values.states import State, States

_MOST_LISTS, _LONGEST_SHORT_LIST = 4, 6


class Freezers:
    """Each gives just what `States.freeze` does, and calls it where it does not fit."""

    def __init__(self, states: States) -> None:
        self._freeze, self._codes = states.freeze, states.constants.codes
        self.by_cut: dict[int, Callable[..., State]] = {}
        self._scope = {
            "freeze": states.freeze,
            "code": self._codes.get,
            "codes": self._codes,
            "attempt": states.attempt,
            "are_ints": frozenset([int]).issuperset,
            "once": dict[tuple, tuple]().setdefault,  # Equal lists share one tuple, which saves memory.
        }

    def add(self, number: int) -> None:
        def first(*values: Any) -> State:
            self.by_cut[number] = self._fitted(number, values)
            return self._freeze(number, *values)

        self.by_cut[number] = first

    def _fitted(self, number: int, values: tuple) -> Callable[..., State]:
        tests, parts, lists = ["True"], [], list[str]()
        for at, value in enumerate(values):
            name = f"v{at}"
            if type(value) is int:
                tests.append(f"type({name}) is int")
                parts.append(name)
            elif type(value) is list and id(value) not in self._codes and len(lists) < _MOST_LISTS:
                tests += [f"type({name}) is list", _holds_ints(name, len(value)), f"id({name}) not in codes"]
                tests += [f"{name} is not {other}" for other in lists] or [
                    "not (attempt.appended or attempt.replaced)"
                ]
                parts.append(f"once(flat := tuple({name}), flat)")
                lists.append(name)
            else:
                tests.append(f"(c{at} := code(id({name}))) is not None")
                parts.append(f"c{at}")
        names = ", ".join(f"v{at}" for at in range(len(values)))
        quick = f"({number}, {', '.join(parts)}) if {' and '.join(tests)}"
        text = f"def fitted({names}): return {quick} else freeze({number}, {names})"
        return FunctionType(compile(text, "<freezer>", "exec").co_consts[0], self._scope)


def _holds_ints(name: str, length: int) -> str:
    """Writes the test. A short list mostly keeps its length, and is quicker to test item by item."""
    in_general = f"are_ints(map(type, {name}))"
    if not 0 < length <= _LONGEST_SHORT_LIST:
        return in_general
    kinds = "".join(f"type({name}[{at}]) is " for at in range(length))
    return f"(len({name}) == {length} and {kinds}int or {in_general})"

"""A quick way to freeze one cut's variables, made to fit the kinds of value that they first had."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

from dicesim.own_game.states.values.states import State, States

_MOST_LISTS = 4


class Freezers(dict[int, Callable[..., State]]):
    """By the cut's number. Each gives just what `States.freeze` does, and calls it where it does not fit."""

    def __init__(self, states: States) -> None:
        self._freeze, self._codes = states.freeze, states.constants.codes
        self._scope = {
            "freeze": states.freeze,
            "code": self._codes.get,
            "codes": self._codes,
            "attempt": states.attempt,
            "are_ints": frozenset([int]).issuperset,
            "once": dict[tuple, tuple]().setdefault,  # Equal lists share one tuple, which saves memory.
        }

    def __missing__(self, number: int) -> Callable[..., State]:
        def first(*values: Any) -> State:
            self[number] = self._fitted(number, values)
            return self._freeze(number, *values)

        return first

    def _fitted(self, number: int, values: tuple) -> Callable[..., State]:
        tests, parts, lists = ["True"], [], list[str]()
        for at, value in enumerate(values):
            name = f"v{at}"
            if type(value) is int:
                tests.append(f"type({name}) is int")
                parts.append(name)
            elif type(value) is list and id(value) not in self._codes and len(lists) < _MOST_LISTS:
                tests += [f"type({name}) is list", f"are_ints(map(type, {name}))", f"id({name}) not in codes"]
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

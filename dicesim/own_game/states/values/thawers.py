"""A quick way to thaw a state again and again, made to fit which of its variables are lists."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from types import FunctionType
from typing import Any

from dicesim.own_game.states.values.states import TAGS, State, States

Thawed = Callable[[], list[Any]]
"""It makes a fresh copy of a state's variables."""
RunEach = Callable[[Callable[..., State], Iterable[Any]], list[State]]
"""It runs a step once for each outcome, on a fresh copy each time, and lists the states that come of it."""

_FITTED = """
def thawers(state, states, value_of):
    _, {names} = state
    if {has_a_tag}:
        return in_general(state[1:], states)
    {names} = {values}
    return lambda: [{copies}], lambda step, outcomes: [step(each, {copies}) for each in outcomes]
"""


@lru_cache(maxsize=512)
def thawers_for(*kinds: type) -> Callable[[State, States, Any], tuple[Thawed, RunEach]]:
    """`kinds` are the types of a state's parts. The values are just those that `States.thaw` gives."""
    names = {f"v{at}": kind is tuple for at, kind in enumerate(kinds[1:])}
    if not names:
        return lambda state, states, value_of: (list, lambda step, outcomes: list(map(step, outcomes)))
    text = _FITTED.format(
        names="".join(f"{name}, " for name in names),
        has_a_tag=" or ".join(f"{name} and {name}[0] in TAGS" for name in names if names[name]) or "False",
        values="".join(
            f"[*map(value_of, {name}, {name})], " if is_list else f"value_of({name}, {name}), "
            for name, is_list in names.items()
        ),
        copies=", ".join(f"{name}.copy()" if is_list else name for name, is_list in names.items()),
    )
    code = compile(text, "<thawer>", "exec").co_consts[0]
    return FunctionType(code, {"TAGS": TAGS, "in_general": _in_general})


def _in_general(frozen: State, states: States) -> tuple[Thawed, RunEach]:
    thaw = states.thaw
    return lambda: thaw(frozen), lambda step, outcomes: [step(each, *thaw(frozen)) for each in outcomes]

"""Why a game has no exact answer, and what to change."""

import ast
import re
import traceback
from collections import Counter

import numpy as np

from dicesim.core.text import listed
from dicesim.own_game.loading.source import Source
from dicesim.own_game.states.budget import Budget, OutOfMemory, TooManyHistories, TooWide
from dicesim.own_game.states.code.blocks import CALLER
from dicesim.own_game.states.code.steps import Cut
from dicesim.own_game.states.exploring import Explorer, Flow
from dicesim.own_game.states.forecast import LONG_STEP_TICKS, Cause, Hopeless
from dicesim.own_game.states.sizes import bytes_with_constants
from dicesim.own_game.states.values.states import State
from dicesim.solving.graph import CLOSED

_STATES_LOOKED_AT = 100_000
_VARIABLES_NAMED = 4
_STATES_WEIGHED, _LARGE_VALUE_BYTES = 20, 100
_LONG_LOOPS = "Its own loops take too long between throws, or one never ends."
_TOO_WIDE = "The dice can fall in too many ways at once."


def line_of(cut: Cut, source: Source) -> str:
    return source.line(cut.line, cut.steps.function.__code__.co_filename)


def variable_name(name: str) -> str:
    """Returns the name that the user would know. The solver's own variables are named after their lines."""
    if name == CALLER:
        return "the caller's variables"
    if not (found := re.fullmatch(r"_ds_\d+_(.*)", name)):
        return name
    return re.sub(r"^(loop|value|items)_(\d+)", r"\1 on line \2", found[1]).replace("_st", ", st") or "value"


def where_it_was(signal: BaseException, source: Source, explorer: Explorer | None) -> str:
    """The user's innermost line when a signal was raised, with a line break before it."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(signal.__traceback__)]
    if own := [(file, line) for file, line in places if source.owns(file) and line]:
        return f"\n{source.line(own[-1][1], own[-1][0])}"
    cut = explorer and explorer.machine.cut
    return f"\n{line_of(cut, source)}" if cut else ""


def too_large(signal: BaseException, source: Source, explorer: Explorer | None, budget: Budget) -> str:
    """Names the cause by the kind of signal, and by the states that were found or sampled."""
    fix = f"Keep fewer values from one throw to the next, or raise `exact` above {budget.states:,}."
    line = where_it_was(signal, source, explorer)
    if explorer is None:
        return f"{_TOO_WIDE}{line}\n{fix}"
    if isinstance(signal, TooManyHistories):
        calls = Counter(explorer.states[node][0] for node in explorer.deciding)
        line = line_of(explorer.machine.functions.cuts[calls.most_common(1)[0][0]], source)
        return (
            f"Its choosers have too many different histories to remember for the budget, as at\n{line}\n"
            f"Give the game fewer turns, options or secrets, or raise `exact` above {budget.states:,}."
        )
    if isinstance(signal, Hopeless):
        return _hopeless(signal, source, explorer, fix)
    if isinstance(signal, OutOfMemory):
        return _too_heavy(source, explorer, fix) or f"One throw needs too much memory.{line}\n{fix}"
    if budget.ticks > LONG_STEP_TICKS * explorer.transitions and budget.ticks > budget.ticks_left:
        return f"{_LONG_LOOPS}{line}"
    if isinstance(signal, TooWide) or len(explorer.states) < budget.states / 1_000:
        advice = _uncut_block(explorer.machine.cut) or fix
        return f"{_TOO_WIDE}{line}\n{advice}"
    cuts, states = explorer.machine.functions.cuts, explorer.states
    sample = [state for state in states[:: len(states) // _STATES_LOOKED_AT + 1] if state[0] in cuts]
    if not sample:
        return f"It has too many different results.\n{fix}"
    cut = cuts[Counter(state[0] for state in sample).most_common(1)[0][0]]
    return _too_many_positions(cut, sample, source, fix)


def _hopeless(signal: Hopeless, source: Source, explorer: Explorer, fix: str) -> str:
    cut = explorer.machine.functions.cuts.get(signal.cut_number)
    line = f"\n{line_of(cut, source)}" if cut else ""
    if signal.cause is Cause.LOOPS:
        return f"{_LONG_LOOPS}{line}"
    if signal.cause is Cause.WAYS:
        return f"{_TOO_WIDE}{line}\n{_uncut_block(cut) or fix}"
    if cut is None:
        return f"It has too many different results.\n{fix}"
    return _too_many_positions(cut, signal.states, source, fix)


def _too_many_positions(cut: Cut, sample: list[State], source: Source, fix: str) -> str:
    columns = zip(*(state[1:] for state in sample if state[0] == cut.number), strict=True)
    sizes = sorted(zip(map(len, map(set, columns)), cut.names, strict=True), reverse=True)
    names = [f"{variable_name(name)} ({size:,})" for size, name in sizes[:_VARIABLES_NAMED] if size > 1]
    lines = ["It has too many different positions for the budget, most of them at", line_of(cut, source)]
    if names:
        lines.append(f"The most values there were taken by {listed(names)}.")
    return "\n".join([*lines, fix])


def _too_heavy(source: Source, explorer: Explorer, fix: str) -> str:
    """Names the largest variable of the latest states. It is empty if none is large."""
    machine = explorer.machine
    largest = _LARGE_VALUE_BYTES, ""
    for state in explorer.states[-_STATES_WEIGHED:]:
        if cut := machine.functions.cuts.get(state[0]):
            for name, frozen in zip(cut.names, state[1:], strict=True):
                place = f"The largest value is {variable_name(name)}, at\n{line_of(cut, source)}"
                largest = max(largest, (bytes_with_constants(frozen, machine.constants), place))
    return f"Its positions take too much memory. {largest[1]}\n{fix}" if largest[1] else ""


def _uncut_block(cut: Cut | None) -> str:
    """Says what to change, if the step that was too large is a block that the solver has to run whole."""
    if cut is None or cut.kind != "pause":
        return ""
    for statement in cut.block.statements[:2]:
        for node in ast.walk(statement):
            if isinstance(node, ast.Try | ast.With):
                word = type(node).__name__.lower()
                return f"The solver cannot merge positions inside a `{word}` block. Move the loop out of it."
    return ""


def never_ends(explorer: Explorer, flow: Flow, source: Source) -> str:
    """Returns no text if the game always ends, as far as it has been explored."""
    parts = flow.parts
    trapped = parts.order[parts.kinds[parts.of_node[parts.order]] == CLOSED]
    if not len(trapped):
        return ""
    at_least = "at least " if flow.mass[explorer.unknown()].sum() > 1e-10 else ""
    chance = f"With a probability of {at_least}{flow.mass[trapped].sum():.9g}, the game never ends."
    return chance + loop_at(explorer, trapped[np.argsort(-flow.mass[trapped])].tolist(), source)


def loop_at(explorer: Explorer, nodes: list[int], source: Source) -> str:
    cuts = (explorer.machine.functions.cuts.get(explorer.states[node][0]) for node in nodes)
    cut = next(filter(None, cuts), None)
    return f" It goes round at\n{line_of(cut, source)}" if cut else ""

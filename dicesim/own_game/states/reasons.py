"""Why a game has no exact answer, and what to change."""

import ast
import re
import traceback
from collections import Counter

import numpy as np

from dicesim.core.text import listed
from dicesim.own_game.source import Source
from dicesim.own_game.states.budget import Budget
from dicesim.own_game.states.code.blocks import CALLER
from dicesim.own_game.states.code.steps import Cut
from dicesim.own_game.states.exploring import Explorer, Flow
from dicesim.solving.graph import CLOSED

_STATES_LOOKED_AT = 100_000
_VARIABLES_NAMED = 4


def line_of(cut: Cut, source: Source) -> str:
    return source.line(cut.line, cut.steps.function.__code__.co_filename)


def variable_name(name: str) -> str:
    """As the user would know it. The solver's own variables are named after their lines."""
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
    if budget.ticks_left == 0:
        line = where_it_was(signal, source, explorer)
        return f"Its own loops take too long between throws, or one never ends.{line}"
    fix = f"Keep fewer values from one throw to the next, or raise `exact` above {budget.states:,}."
    if not explorer or len(explorer.states) < budget.states / 1_000:
        line = where_it_was(signal, source, explorer)
        return f"The dice can fall in too many ways at once.{line}\n{_uncut_block(explorer) or fix}"
    cuts, states = explorer.machine.functions.cuts, explorer.states
    sample = [state for state in states[:: len(states) // _STATES_LOOKED_AT + 1] if state[0] in cuts]
    if not sample:
        return f"It has too many different results.\n{fix}"
    cut = cuts[Counter(state[0] for state in sample).most_common(1)[0][0]]
    columns = list(zip(*(state[1:] for state in sample if state[0] == cut.number), strict=True))
    sizes = sorted(
        ((len(set(column)), name) for name, column in zip(cut.names, columns, strict=True)), reverse=True
    )
    names = [f"{variable_name(name)} ({size:,})" for size, name in sizes[:_VARIABLES_NAMED] if size > 1]
    most = f"\nThe most values there were taken by {listed(names)}." * bool(names)
    line = line_of(cut, source)
    return f"It has too many different positions for the budget, most of them at\n{line}{most}\n{fix}"


def _uncut_block(explorer: Explorer | None) -> str:
    """What to change, if the step that was too large is a block that the solver has to run whole."""
    cut = explorer.machine.cut if explorer else None
    for statement in cut.block.statements[:2] if cut and cut.kind == "pause" else []:
        for node in ast.walk(statement):
            if isinstance(node, ast.Try | ast.With):
                word = type(node).__name__.lower()
                return f"The solver cannot merge positions inside a `{word}` block. Move the loop out of it."
    return ""


def never_ends(explorer: Explorer, flow: Flow, source: Source) -> str:
    """Empty if it always does, as far as it has been explored."""
    parts = flow.parts
    trapped = parts.order[parts.kinds[parts.of_node[parts.order]] == CLOSED]
    if not len(trapped):
        return ""
    at_least = "at least " * bool(flow.mass[explorer.unknown()].sum() > 1e-10)
    chance = f"With a probability of {at_least}{flow.mass[trapped].sum():.9g}, the game never ends."
    return chance + loop_at(explorer, trapped[np.argsort(-flow.mass[trapped])].tolist(), source)


def loop_at(explorer: Explorer, nodes: list[int], source: Source) -> str:
    cuts = (explorer.machine.functions.cuts.get(explorer.states[node][0]) for node in nodes)
    cut = next(filter(None, cuts), None)
    return f" It goes round at\n{line_of(cut, source)}" if cut else ""

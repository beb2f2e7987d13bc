"""Stops a trial that reads a variable before setting it. Compiled code would read a zero."""

from typing import Any

from numba.core import analysis, ir, ir_utils
from numba.extending import register_jitable

from dicesim.own_game.compiled.errors import LimitMet, Refused


@register_jitable
def require_set(is_set: bool) -> None:
    if not is_set:
        raise LimitMet("a variable is read before it is set")


def guard_unset_variables(function: Any) -> None:
    """Gives a flag to each variable that some path through the function's IR reads before setting."""
    blocks = function.blocks
    entry, code = blocks[min(blocks)], function.func_id.code
    doubtful = sorted(_read_before_set(blocks))
    flags = {name: entry.scope.redefine("is_set", entry.loc) for name in doubtful}
    for block in blocks.values():
        body = []
        for statement in block.body:
            for name in _read_by(statement):
                if name not in flags:
                    continue
                # An inner function's variable would keep its flag from the call before.
                if name.partition(".")[0] not in (*code.co_varnames, *code.co_cellvars):
                    raise Refused(
                        "an inner function may read a variable before setting it", statement.loc.line
                    )
                body += _check(flags[name], block.scope, statement.loc)
            body.append(statement)
            if isinstance(statement, ir.Assign) and statement.target.name in flags:
                body.append(_assignment(flags[statement.target.name], True, statement.loc))
        block.body = body
    entry.body[:0] = [_assignment(flag, False, entry.loc) for flag in flags.values()]
    function._definitions = ir_utils.build_definitions(blocks)


def _read_before_set(blocks: dict[int, Any]) -> set[str]:
    uses, graph = analysis.compute_use_defs(blocks), analysis.compute_cfg_from_blocks(blocks)
    needed = {label: set(uses.usemap[label]) for label in graph.nodes()}
    waiting = sorted(needed)
    while waiting:
        label = waiting.pop()
        for before, _ in graph.predecessors(label):
            if more := needed[label] - uses.defmap[before] - needed[before]:
                needed[before] |= more
                waiting.append(before)
    return needed[min(blocks)]


def _read_by(statement: Any) -> list[str]:
    if not isinstance(statement, ir.Assign):
        return [] if isinstance(statement, ir.Del) else [each.name for each in statement.list_vars()]
    if isinstance(statement.value, ir.Var):
        return [statement.value.name]
    return [each.name for each in statement.value.list_vars()] if isinstance(statement.value, ir.Inst) else []


def _assignment(flag: Any, value: bool, place: Any) -> Any:
    return ir.Assign(ir.Const(value, place), flag, place)


def _check(flag: Any, scope: Any, place: Any) -> list[Any]:
    callee, result = scope.redefine("$require_set", place), scope.redefine("$required", place)
    return [
        ir.Assign(ir.Global("require_set", require_set, place), callee, place),
        ir.Assign(ir.Expr.call(callee, [flag], (), place), result, place),
    ]

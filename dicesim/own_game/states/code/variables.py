"""Which variables a state must hold: those that are still to be read, apart from counters.

A counter is only added to until the last die has been thrown. What is added is kept beside the states.
"""

import ast
from collections.abc import Iterable
from typing import Any

from dicesim.own_game.states.code.blocks import Block, reachable
from dicesim.own_game.states.code.syntax import bindings, in_scope, name_called, names_bound, names_read


def find_live_variables(blocks: list[Block], names: set[str], given: set[str]) -> None:
    """`blocks` start with the first, on entering which `given` are set."""
    effects = {block: _effect(block.code()) for block in blocks}
    for block in blocks:
        block.live, block.maybe_unset = set(), set()
    deleted = {block: _deleted(block) for block in blocks}
    blocks[0].maybe_unset = names - given
    is_changing = True
    while is_changing:
        is_changing = False
        for block in blocks:
            read, written = effects[block]
            live = read | set().union(*(later.live for later in block.following)) - written
            unset_at = dict.fromkeys(block.following, block.maybe_unset - written | deleted[block])
            if block.handler:  # An error may come before anything is set.
                live |= block.handler.live
                unset_at[block.handler] = block.maybe_unset | deleted[block]
            is_changing |= live & names != block.live
            block.live = live & names
            for later, unset in unset_at.items():
                is_changing |= not unset <= later.maybe_unset
                later.maybe_unset |= unset


def _deleted(block: Block) -> set[str]:
    """Returns the names that `del` or the end of an `except ... as` may unset."""
    return {
        name
        for node in in_scope(block.code())
        if isinstance(node, ast.ExceptHandler) or isinstance(getattr(node, "ctx", None), ast.Del)
        for name in names_bound(node)
    }


def _effect(code: Iterable[Any]) -> tuple[set[str], set[str]]:
    """Returns what the code may read before setting it, and what it surely sets."""
    read: set[str] = set()
    written: set[str] = set()
    for node in code:
        reads, writes = _effect_of(node)
        read |= reads - written
        written |= writes
    return read, written


def _effect_of(node: Any) -> tuple[set[str], set[str]]:
    if isinstance(node, ast.If):
        (yes, yes_sets), (no, no_sets) = _effect(node.body), _effect(node.orelse)
        return names_read(node.test) | yes | no, yes_sets & no_sets
    if isinstance(node, ast.For | ast.While):
        is_for = isinstance(node, ast.For)
        inside = _effect(node.body)[0] - (_targets(node.target) if is_for else set())  # type: ignore[union-attr]
        heads = [node.iter, node.target] if isinstance(node, ast.For) else [node.test]
        return inside.union(_effect(node.orelse)[0], *map(names_read, heads)), set()
    if isinstance(node, ast.Assign):
        return names_read(node), set().union(*map(_targets, node.targets))
    if isinstance(node, ast.AnnAssign) and node.value:
        return names_read(node), _targets(node.target)
    if isinstance(node, ast.FunctionDef | ast.Import | ast.ImportFrom):
        return names_read(node), set(bindings([node]))
    return names_read(node), set()


def _targets(target: ast.expr) -> set[str]:
    return {
        node.id for node in ast.walk(target) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }


def last_stretch(blocks: list[Block]) -> set[Block]:
    """Returns the blocks from which no cut can be reached, and no handler, which an ending would cut off."""
    stops = {block for block in blocks if block.is_cut} | {block.handler for block in blocks}
    return {block for block in blocks if stops.isdisjoint(reachable([block]))}


def counters_of(blocks: list[Block], given: set[str]) -> list[str]:
    """Returns the counters of a function whose parameters are `given`."""
    names = given.union(*(bindings(block.code()) for block in blocks))
    find_live_variables(blocks, names, given)
    last = last_stretch(blocks)
    playing = [block for block in blocks if block not in last]
    added: dict[str, list[Block]] = {}
    others: set[str] = set()
    for block in playing:
        for node in block.code():
            for name in _sort_uses(node, others):
                added.setdefault(name, []).append(block)
    # A counter that is read before it is set must fail as it does in the game, and not start from nothing.
    others |= blocks[0].live - given
    candidates = sorted(added.keys() & names - others)
    return [name for name in candidates if _starts_once(name, name in given, playing, added[name])]


def _sort_uses(node: Any, others: set[str]) -> list[str]:
    """Returns the names that it adds to, and notes those that it reads in any other way."""
    if is_type_check(node):
        return []
    if (
        isinstance(node, ast.AugAssign)
        and isinstance(node.target, ast.Name)
        and isinstance(node.op, ast.Add | ast.Sub)
    ):
        others |= names_read(node.value)
        return [node.target.id]
    if not isinstance(node, ast.If | ast.For | ast.While):
        others |= names_read(node)
        return []
    heads = [node.iter, node.target] if isinstance(node, ast.For) else [node.test]
    others.update(*map(names_read, heads))
    return [name for inner in [*node.body, *node.orelse] for name in _sort_uses(inner, others)]


def is_type_check(node: Any) -> bool:
    """Tells whether it is a statement by which `watching.py` looks at a variable that is added to."""
    if not isinstance(node, ast.Expr):
        return False
    if name_called(node.value) == "_ds_whole":
        return isinstance(node.value.args[0], ast.Name)  # type: ignore[attr-defined]
    return isinstance(node.value, ast.BoolOp) and name_called(node.value.values[-1]) == "_ds_operand"


def _starts_once(name: str, is_given: bool, playing: list[Block], adding: list[Block]) -> bool:
    """Setting a counter again would have to undo what earlier steps added, its first value included."""
    starts = [block for block in playing if _sets(name, block)]
    if is_given:
        after_a_cut = reachable([block for block in playing if block.is_cut])
        if any(block in after_a_cut for block in starts):
            return False
    after_adding = set(reachable([later for block in adding for later in block.successors]))
    after_starting = set(reachable([later for block in starts for later in block.successors]))
    return not any(block in after_adding or block in after_starting for block in starts)


def _sets(name: str, block: Block) -> bool:
    additions = sum(
        isinstance(node, ast.AugAssign) and getattr(node.target, "id", "") == name
        for node in in_scope(block.code())
    )
    return bindings(block.code()).count(name) > additions

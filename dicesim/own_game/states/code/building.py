"""Builds a function's blocks one after another, and knows which of its expressions throw dice."""

import ast
from typing import Any

from dicesim.own_game.states.attempt import LOOP, Plan
from dicesim.own_game.states.code.blocks import RESULT, Block
from dicesim.own_game.states.code.files import File
from dicesim.own_game.states.code.syntax import (
    OURS,
    SCOPES,
    expression,
    method_called,
    name_called,
    start_of,
    statements,
)


class BlockBuilder:
    def __init__(self, file: File, dice: frozenset[str], plan: Plan, function: Any) -> None:
        self.plan, self.purity, self._dice = plan, file.purity, dice
        self.file = file
        self._sites = {(line, column) for where, line, column in plan.sites if where == file.label}
        self._temporaries = 0
        self.thrown_rolls = set[str]()
        """These announced rolls have become throws."""
        self.handler: Block | None = None
        """An error goes here from the blocks that are made from now on."""
        self.block = self.new_block(function)

    def run(self, body: list[ast.stmt]) -> None:
        raise NotImplementedError

    def temporary(self, name: str = "") -> str:
        self._temporaries += 1
        return f"{OURS}{self._temporaries}_{name}"

    def add(self, template: str, at: ast.AST, **parts: Any) -> None:
        self.block.statements += statements(template, at, **parts)

    def new_block(self, at: Any) -> Block:
        return Block(at.lineno, handler=self.handler)

    def go_to(self, block: Block) -> None:
        self.block.following = [block]
        self.block = block

    def cut(self, at: Any, kind: Any, call: Any = None, method: str = "") -> Any:
        self.go_to(Block(at.lineno, kind, call, method, getattr(call, "announced", ""), handler=self.handler))
        if kind == "throw" and self.block.roll:
            self.thrown_rolls.add(self.block.roll)
        if call:
            name = self.temporary(f"value_{at.lineno}")
            self.add("T = R", at, T=name, R=RESULT)
            return expression("T", at, T=name)
        return None

    def is_roll(self, node: Any) -> bool:
        return self.method_of_dice(node) == "roll" and has_plain_arguments(node, 2)

    def announce(self, roll: Any) -> None:
        """Its dice will be thrown out of the game's own order, so a script must know where they belong."""
        roll.announced = name = name_of_roll(roll)
        self.add(f"_ds_announce({name!r}, N, S)", start_of(roll), N=roll.args[0], S=roll.args[1])

    def method_of_dice(self, node: Any) -> str:
        return (
            method_called(node)
            if method_called(node) and getattr(node.func.value, "id", "") in self._dice
            else ""
        )

    def is_site(self, node: Any) -> bool:
        if name_called(node) in self.file.generators:
            return False  # It throws only when it is read, and a state could not hold it until then.
        if isinstance(node, ast.Call):
            given = [*node.args, *(word.value for word in node.keywords)]
            if self.method_of_dice(node) or any(getattr(each, "id", "") in self._dice for each in given):
                return True
        is_possible = isinstance(node, ast.Call | ast.Subscript | ast.Compare | ast.Attribute)
        return is_possible and (node.end_lineno, node.end_col_offset) in self._sites

    def is_loop_site(self, loop: Any) -> bool:
        items = loop.iter
        if name_called(items) in ("range", f"{OURS}any_order"):
            return False
        return any(
            (line, LOOP) in self._sites for line in range(loop.target.lineno, (items.end_lineno or 0) + 1)
        )

    def throws(self, node: Any) -> bool:
        if isinstance(node, SCOPES):
            return False
        if self.is_site(node) or (isinstance(node, ast.For | ast.comprehension) and self.is_loop_site(node)):
            return True
        return any(map(self.throws, ast.iter_child_nodes(node)))

    def saved(self, node: Any) -> Any:
        """Works the value out now, and returns what stands for it after a throw."""
        if isinstance(node, ast.Starred):
            node.value = self.saved(expression("(*X,)", node, X=node.value))
        elif isinstance(node, ast.Slice):
            node.lower, node.upper, node.step = (
                part and self.saved(part) for part in (node.lower, node.upper, node.step)
            )
        elif not isinstance(node, ast.Constant | ast.Name) and not _is_super(node):
            return self.saved_copy(node)
        return node

    def saved_copy(self, node: Any) -> Any:
        if isinstance(node, ast.Constant):
            return node
        name = self.temporary(f"value_{node.lineno}")
        self.add("T = X", node, T=name, X=node)
        return expression("T", node, T=name)


def name_of_roll(roll: Any) -> str:
    return f"{roll.lineno}:{roll.col_offset}"


def _is_super(node: Any) -> bool:
    """A state cannot hold what `super` returns, but it is the same whenever it is worked out."""
    return name_called(node) == "super" and all(isinstance(each, ast.Name) for each in node.args)


def has_plain_arguments(call: Any, count: int) -> bool:
    return (
        len(call.args) == count
        and not call.keywords
        and not any(isinstance(a, ast.Starred) for a in call.args)
    )

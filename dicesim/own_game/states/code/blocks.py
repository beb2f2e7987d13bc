"""A function as a graph of blocks of ordinary statements. Blocks that wait for dice are its *cuts*."""

import ast
from dataclasses import dataclass, field
from typing import Any, Literal

CALLER, RESULT, ERROR = "_ds_caller", "_ds_result", "_ds_error"


@dataclass(eq=False)
class Block:
    line: int
    kind: Literal["plain", "pause", "call", "throw", "ending"] = "plain"
    """All but the first are cuts. A state is a cut, and the variables that are live on entering it.

    pause:  the statements may read a shuffled list.
    call:   `call` is made, and the statements take its result.
    throw:  the same, where `call` is to the dice's method `method`, or to the `sum` or `sorted` of a roll.
    ending: no dice are thrown from here on, and the statements read counters.
    """
    call: Any = None
    method: str = ""
    roll: str = ""
    """Names the announced roll that its dice belong to, if any."""
    statements: list[ast.stmt] = field(default_factory=list)
    test: ast.expr | None = None
    following: list["Block"] = field(default_factory=list)
    """There is one, or one each for a true and a false `test`, or none after `returns`."""
    handler: "Block | None" = None
    """Inside a `try`, an error goes on from this block, which finds it in `ERROR`."""
    returns: ast.expr | None = None
    live: set[str] = field(default_factory=set)
    maybe_unset: set[str] = field(default_factory=set)

    @property
    def is_cut(self) -> bool:
        return self.kind != "plain"

    @property
    def is_tail_call(self) -> bool:
        returns_the_result = not self.statements and getattr(self.returns, "id", "") == RESULT
        return self.kind == "call" and returns_the_result and self.handler is None

    @property
    def successors(self) -> list["Block"]:
        """The blocks that can come next, with or without an error."""
        return [*self.following, self.handler] if self.handler else self.following

    def code(self) -> list[Any]:
        """Returns all that it runs, in order."""
        return [part for part in (self.call, *self.statements, self.test, self.returns) if part]


def reachable(starts: list[Block], past: Any = lambda block: True) -> list[Block]:
    """Returns blocks in an order in which only loops jump back. It goes on only from those `past`."""
    order: list[Block] = []
    seen: set[Block] = set()

    def visit(block: Block) -> None:
        seen.add(block)
        if past(block):
            for later in reversed(block.successors):
                if later not in seen:
                    visit(later)
        order.append(block)

    for start in starts:
        if start not in seen:
            visit(start)
    return order[::-1]

"""A function as a graph of blocks of ordinary statements. Blocks that wait for dice are its *cuts*."""

import ast
from dataclasses import dataclass, field
from typing import Any, Literal

CALLER, RESULT = "_ds_caller", "_ds_result"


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
    """One, or else those for a true and a false `test`, or none after `returns`."""
    returns: ast.expr | None = None
    live: set[str] = field(default_factory=set)
    maybe_unset: set[str] = field(default_factory=set)

    @property
    def is_cut(self) -> bool:
        return self.kind != "plain"

    @property
    def is_tail_call(self) -> bool:
        return self.kind == "call" and not self.statements and getattr(self.returns, "id", "") == RESULT

    def code(self) -> list[Any]:
        """All that it runs, in order."""
        return [part for part in (self.call, *self.statements, self.test, self.returns) if part]


def reachable(starts: list[Block], past: Any = lambda block: True) -> list[Block]:
    """In an order in which only loops jump back. It goes on only from blocks that are `past`."""
    order: list[Block] = []
    seen: set[Block] = set()

    def visit(block: Block) -> None:
        seen.add(block)
        for later in reversed(block.following) if past(block) else ():
            if later not in seen:
                visit(later)
        order.append(block)

    for start in starts:
        if start not in seen:
            visit(start)
    return order[::-1]

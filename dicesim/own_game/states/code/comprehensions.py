"""Turns a comprehension that throws dice into a loop of statements."""

import ast
from typing import Any

from dicesim.own_game.states.code.building import BlockBuilder
from dicesim.own_game.states.code.syntax import (
    bindings,
    contains,
    expression,
    statements,
)

COLLECTORS = {
    "sum": ("0", "A += X"),
    "len": ("0", "X\nA += 1"),
    "any": ("False", "A = True if X else A"),
    "all": ("True", "A = A if X else False"),
    "max": ("()", "A = (F(*A, X, X0),)"),
    "min": ("()", "A = (F(*A, X, X0),)"),
}
"""These functions need not keep every item. Each has a first value and a step."""


class ComprehensionLowering(BlockBuilder):
    def comprehension(self, loop: Any, collector: str) -> Any:
        """Adds it as a loop of statements and returns its value, or None if it cannot be one."""
        if contains(loop, ast.Lambda | ast.NamedExpr):
            return None
        first, items = loop.generators[0], self.temporary(f"items_{loop.lineno}")
        source, first.iter = first.iter, ast.Constant(None)
        renamed = {name: self.temporary(name) for name in bindings(each.target for each in loop.generators)}
        for node in ast.walk(loop):
            if isinstance(node, ast.Name):
                node.id = renamed.get(node.id, node.id)
        first.iter = source
        if isinstance(loop, ast.DictComp):
            key, value = self.temporary(), self.temporary()
            start, body = (
                "{}",
                statements("K = X\nV = Y\nA[K] = V", loop, K=key, V=value, X=loop.key, Y=loop.value, A=items),
            )
        elif isinstance(loop, ast.SetComp):
            start, body = "_ds_set()", statements("A.add(X)", loop, A=items, X=loop.elt)
        else:
            start, body = self._collecting(loop, collector, items)
        for generator in reversed(loop.generators):
            for test in reversed(generator.ifs):
                body = statements("if T:\n  B", test, T=test, B=body)
            body = statements(
                "for T in X:\n  B", generator.target, T=generator.target, X=generator.iter, B=body
            )
            if collector in ("any", "all") and isinstance(loop, ast.GeneratorExp):
                stop = "if A: break" if collector == "any" else "if not A: break"
                body[0].body += statements(stop, loop, A=items)  # type: ignore[attr-defined]
        self.run([*statements(f"A = {start}", loop, A=items), *body])
        return expression("A", loop, A=items)

    def _collecting(self, loop: Any, collector: str, items: str) -> tuple[str, list[ast.stmt]]:
        item = self.temporary()
        start, step = COLLECTORS.get(collector, ("[]", "_ds_appending(A, P).append(X)"))
        place = ast.copy_location(ast.Constant(f"append {loop.lineno}:{loop.col_offset}"), loop)
        check = "\n_ds_summand(X)" if collector == "sum" else ""
        unplaced = ast.Pass(lineno=loop.lineno, end_lineno=loop.lineno, col_offset=0, end_col_offset=1)
        body = statements(
            f"X = E{check}\n{step}", unplaced, X=item, X0=item, E=loop.elt, A=items, F=collector, P=place
        )
        return start, body

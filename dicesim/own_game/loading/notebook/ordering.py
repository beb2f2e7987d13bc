"""Joins a module's statements so that each comes after those that it needs as it is loaded."""

import ast
import builtins
from collections.abc import Iterator


class _Statement:
    def __init__(self, text: str) -> None:
        self.text = text
        self.defines: set[str] = set()
        self.needs: set[str] = set()
        self.annotates_with: set[str] = set()
        for node in ast.parse(text).body:
            self._read(node)
            self.defines.update(_names_defined(node))
        self.needs -= self.defines

    def _read(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            self.needs.add(node.id)
        for field, children in ast.iter_fields(node):
            if field == "body" and isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                continue
            for child in children if isinstance(children, list) else [children]:
                if isinstance(child, ast.AST) and field in ("annotation", "returns"):
                    self.annotates_with |= {each.id for each in ast.walk(child) if isinstance(each, ast.Name)}
                elif isinstance(child, ast.AST):
                    self._read(child)


def _names_defined(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Import | ast.ImportFrom):
        yield from (alias.asname or alias.name for alias in node.names)
    elif isinstance(node, ast.Assign):
        yield from (target.id for target in node.targets if isinstance(target, ast.Name))


def joined(texts: list[str]) -> str:
    """The order is kept where it can be. It changes where, say, a method uses an instance of its class."""
    statements = list(map(_Statement, texts))
    undefined = {name for statement in statements for name in statement.defines}
    defined, waiting, done = set(vars(builtins)) - undefined, [], []
    annotates_ahead = False
    for statement in statements:
        waiting.append(statement)
        while ready := next((each for each in waiting if not each.needs & undefined), None):
            waiting.remove(ready)
            annotates_ahead |= not ready.annotates_with <= defined
            defined |= ready.defines
            undefined -= ready.defines
            done.append(ready.text)
    header = ["from __future__ import annotations"] if annotates_ahead else []
    return "\n\n".join([*header, *done, *(each.text for each in waiting)]) + "\n"

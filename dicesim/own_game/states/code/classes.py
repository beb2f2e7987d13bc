"""Writes out what Python does unseen inside a class, so that a method's steps can be compiled outside it."""

import ast
from typing import Any

from dicesim.own_game.states.code.syntax import expression, in_scope, name_called

_NAME_FIELDS = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.arg: "arg",
    ast.FunctionDef: "name",
    ast.ExceptHandler: "name",
    ast.MatchAs: "name",
    ast.MatchStar: "name",
    ast.MatchMapping: "rest",
    ast.alias: "asname",
}


def spell_out_classes(module: ast.Module) -> None:
    """Gives private names their full form, and `super()` its two arguments."""
    classes = [node for node in ast.walk(module) if isinstance(node, ast.ClassDef)]
    for definition in reversed(classes):  # A private name belongs to the innermost class.
        for member in definition.body:
            for node in ast.walk(member):
                _spell_out_private_name(node, definition.name.lstrip("_"))
        for node in in_scope(definition.body):
            if isinstance(node, ast.FunctionDef):
                _spell_out_super(node)


def _spell_out_private_name(node: Any, owner: str) -> None:
    def in_full(name: str) -> str:
        is_private = owner and name.startswith("__") and not name.endswith("__")
        return f"_{owner}{name}" if is_private else name

    if isinstance(node, ast.Global | ast.Nonlocal):
        node.names = list(map(in_full, node.names))
    elif (field := _NAME_FIELDS.get(type(node))) and (name := getattr(node, field)):
        setattr(node, field, in_full(name))


def _spell_out_super(method: ast.FunctionDef) -> None:
    positional = [*method.args.posonlyargs, *method.args.args]
    for node in in_scope(method.body):
        if isinstance(node, ast.Call) and name_called(node) == "super" and positional and not node.args:
            node.args = [expression(name, node.func) for name in ("__class__", positional[0].arg)]

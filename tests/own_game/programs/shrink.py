"""Cuts a program down for as long as it still shows the same fault."""

import ast
import re
from contextlib import contextmanager

_BLOCKS = ("body", "orelse", "finalbody")


def shrunk(text, still_fails):
    """Deletes statements and lifts blocks, and then replaces expressions by their parts."""
    text, tried = ast.unparse(ast.parse(text)), set()
    for cuts_of in (_statement_cuts, _statement_cuts, _expression_cuts, _statement_cuts):
        # Going on from the same place spares trying the earlier cuts again after each success.
        place, tree = 0, ast.parse(text)
        cuts = cuts_of(tree)
        while place < len(cuts):
            with _replaced(*cuts[place]):
                smaller = _text_without_unused_definitions(tree)
            if len(smaller) < len(text) and smaller not in tried and still_fails(smaller):
                text, tree = smaller, ast.parse(smaller)
                cuts = cuts_of(tree)
            else:
                place += 1
            tried.add(smaller)
    return re.sub(r"\n+", "\n", text)


def _statement_cuts(tree):
    """Each is a node, the name of one of its fields, and a smaller value for that field."""
    cuts = []
    for node in [node for definition in reversed(tree.body) for node in ast.walk(definition)]:
        for block in _BLOCKS:
            statements = getattr(node, block, None)
            if not isinstance(statements, list):
                continue
            for place in reversed(range(len(statements))):
                for inner in [[], *_inner_blocks(statements[place])]:
                    rest = [*statements[:place], *inner, *statements[place + 1 :]]
                    cuts.append((node, block, rest if rest or block == "orelse" else [ast.Pass()]))
    return cuts


def _inner_blocks(statement):
    holders = [statement, *getattr(statement, "cases", []), *getattr(statement, "handlers", [])]
    return [inner for holder in holders for block in _BLOCKS if (inner := getattr(holder, block, None))]


def _expression_cuts(tree):
    cuts = []
    for node in [node for definition in reversed(tree.body) for node in ast.walk(definition)]:
        for field, value in ast.iter_fields(node):
            if isinstance(value, ast.expr) and field not in ("func", "target"):
                cuts += [(node, field, part) for part in _parts(value)]
            elif field in ("args", "elts") and isinstance(value, list):
                for place, item in enumerate(value):
                    cuts += [(node, field, [*value[:place], p, *value[place + 1 :]]) for p in _parts(item)]
    return cuts


def _parts(expression):
    match expression:
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]) | ast.IfExp(_, left, right):
            return [ast.Constant(1), left, right]
        case ast.BoolOp(_, parts) | ast.Call(ast.Name("checksum"), [ast.List(parts)]):
            return [ast.Constant(1), *parts]
        case ast.Call() | ast.UnaryOp():
            return [ast.Constant(1)]
    return []


@contextmanager
def _replaced(node, field, value):
    old = getattr(node, field)
    setattr(node, field, value)
    yield
    setattr(node, field, old)


def _text_without_unused_definitions(tree):
    """The first statement imports dicesim, and the last is the game."""
    first, *definitions, game = tree.body
    text = ast.unparse(game)
    for definition in reversed(definitions):
        name = definition.names[0].name if isinstance(definition, ast.ImportFrom) else definition.name
        if re.search(rf"\b{name}\b", text):
            text = f"{ast.unparse(definition)}\n{text}"
    return f"{ast.unparse(first)}\n{text}"

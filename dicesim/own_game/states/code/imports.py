"""Finds the user's files that are imported when a game is loaded."""

import ast
from collections.abc import Iterator
from pathlib import PurePath

from dicesim.own_game.loading.source import Source


def files_at_load(source: Source) -> dict[str, ast.Module]:
    """Returns their syntax trees by path, with the game's own.

    A file that only a function imports is left out. One process may have met it and another not, and all of
    them must rewrite the game alike, or stored choices would not fit.
    """
    unmet = {file for file in source.own_files() if file != source.path}
    trees, waiting = {}, [source.path]
    while waiting:
        file = waiting.pop()
        try:
            trees[file] = ast.parse(source.text_of(file))
        except SyntaxError:  # Then the game cannot have imported it.
            continue
        names = set(_names_imported(trees[file]))
        met = {each for each in unmet if _module_name(each) in names}
        unmet -= met
        waiting += sorted(met)
    return trees


def _module_name(file: str) -> str:
    path = PurePath(file)
    return path.parent.name if path.stem == "__init__" else path.stem


def _names_imported(node: ast.AST) -> Iterator[str]:
    """Yields each part of each dotted name, outside functions."""
    if isinstance(node, ast.alias):
        yield from node.name.split(".")
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield from node.module.split(".")
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _names_imported(child)

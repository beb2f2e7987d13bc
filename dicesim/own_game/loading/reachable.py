"""Tells one game's code from that of the other games in its file."""

import ast

_FIND_BY_TEXT = {"globals", "vars", "locals", "getattr", "eval", "exec", "__name__"}


def reachable_text(text: str, function_name: str) -> str:
    """The file without the top-level functions that this game is sure never to call."""
    statements = ast.parse(text).body
    unmet = [node for node in statements if isinstance(node, ast.FunctionDef) and node.name != function_name]
    unmet = list(filter(_is_only_defined, unmet))
    met = [node for node in statements if node not in unmet and not _is_main_guard(node)]
    for node in met:
        names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        if names & _FIND_BY_TEXT:
            return text
        met += [other for other in unmet if other.name in names and other not in met]
    return "\n".join(map(ast.unparse, met))


def _is_only_defined(node: ast.FunctionDef) -> bool:
    """Any decorator but ours may keep the function somewhere."""
    return all(
        ast.unparse(each).partition("(")[0] in ("model", "dicesim.model") for each in node.decorator_list
    )


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse

"""A sweep's rules for its readers. A user's game is read as text, and never run."""

import ast
import json
from collections.abc import Mapping
from textwrap import shorten
from typing import Any, NamedTuple

from dicesim.analysis.stored_model import model_that_ran
from dicesim.core.documents.document import key_text
from dicesim.core.text import listed
from dicesim.sweep.resolved import ResolvedSweep

_LONGEST_READING = 1_000
_LONGEST_SOURCE = 200_000
_MOST_LABELS = 12


class RulesText(NamedTuple):
    docstring: str
    parameters: dict[str, str]
    file_name: str
    source: str


def reading_of(sweep: ResolvedSweep, notes: Mapping[str, Any]) -> str:
    """How a cell's rules were understood, where the model has said."""
    text = model.reading(notes) if (model := model_that_ran(sweep)) else ""
    return text if len(text) <= _LONGEST_READING else shorten(text, _LONGEST_READING, placeholder=" …")


def rules_of(sweep: ResolvedSweep) -> RulesText:
    written = sweep.as_run()
    given = {name: _text(value) for name, value in (written.get("params") or {}).items()}
    given |= {
        axis: listed([key_text(label) for label in labels], "or", _MOST_LABELS)
        for axis, labels in sweep.axes.items()
    }
    if not sweep.holds_code:
        return RulesText("", given, "", "")
    for name, source in sweep.files.items():
        if function := _function(source, sweep.model.partition(":")[2]):
            source = source if len(source) <= _LONGEST_SOURCE else source[:_LONGEST_SOURCE] + "\n# … and more"
            return RulesText(ast.get_docstring(function) or "", _defaults(function) | given, name, source)
    return RulesText("", given, "", "")


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shorten(text, _LONGEST_READING, placeholder=" …")


def _function(source: str, name: str) -> ast.FunctionDef | None:
    try:
        nodes = ast.parse(source).body
    except (SyntaxError, ValueError):  # A data file, or the syntax of a later Python.
        return None
    return next((n for n in reversed(nodes) if isinstance(n, ast.FunctionDef) and n.name == name), None)


def _defaults(function: ast.FunctionDef) -> dict[str, str]:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs = [
        *zip(positional[len(positional) - len(arguments.defaults) :], arguments.defaults, strict=True),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    return {argument.arg: f"{ast.unparse(default)} (the default)" for argument, default in pairs if default}

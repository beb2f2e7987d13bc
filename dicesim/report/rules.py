"""A sweep's rules for its readers. A user's game is read as text, and never run."""

import ast
import json
from collections.abc import Mapping
from textwrap import shorten
from typing import Any, NamedTuple

from dicesim.analysis.stored_model import model_that_ran
from dicesim.core.documents.document import key_text
from dicesim.core.text import counted, listed
from dicesim.report.project import Project
from dicesim.sweep.resolved import ResolvedSweep

_LONGEST_READING = 1_000
_LONGEST_SOURCE, _LONGEST_DATA, _MOST_TEXT = 200_000, 20_000, 600_000
_MOST_FILES = 100
_MOST_LABELS = 12


class RulesText(NamedTuple):
    docstring: str
    parameters: dict[str, str]


class ShownFile(NamedTuple):
    path: str
    text: str
    note: str
    """It says what is not shown, and why."""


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
    for source in sweep.files.values() if sweep.holds_code else ():
        if function := _function(source, sweep.model.partition(":")[2]):
            return RulesText(ast.get_docstring(function) or "", _defaults(function) | given)
    return RulesText("", given)


def shown_files(project: Project) -> list[ShownFile]:
    """Return the game's source, its helper modules and its data, as far as there is room to read them."""
    files, shown, room = [*project.installed, *project.files], [], _MOST_TEXT
    for number, (path, content, why_absent) in enumerate(files[:_MOST_FILES]):
        if content is None:
            shown.append(ShownFile(path, "", why_absent))
        elif (text := _decoded(content)) is None:
            shown.append(ShownFile(path, "", "It is not text in UTF-8."))
        else:
            is_source = path.endswith(".py") or number < len(project.installed)
            length = min(len(text), room, _LONGEST_SOURCE if is_source else _LONGEST_DATA)
            note = f"Only {length:,} of its {len(text):,} characters are shown." if length < len(text) else ""
            shown.append(ShownFile(path, text[:length], note if text else "It is empty."))
            room -= length
    if more := files[_MOST_FILES:]:
        shown.append(ShownFile(counted(len(more), "more file"), "", "There is no room to show them."))
    return shown


def _decoded(content: bytes) -> str | None:
    try:
        return None if b"\0" in content else content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return None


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

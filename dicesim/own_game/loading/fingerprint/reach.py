"""A fingerprint of all that a game's function can reach: globals, defaults, classes and its own modules."""

import ast
import dis
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from dicesim.own_game.loading.digests import Digests
from dicesim.own_game.loading.source import Source

Fingerprint = dict[tuple[str, str], str]
"""A digest for each name, with the base name of its file."""

_READS_ANY_NAME = {"globals", "vars", "eval", "__dict__", "dir"}
_PRINTERS = {"print", "pprint", "logging", "logger", "log"}


class Reach:
    def __init__(self, source: Source, *, ordered: bool) -> None:
        self._source = source
        self._digests = Digests(source, ordered=ordered)
        self._found: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._files: dict[str, str] = {}
        self._attributes: set[str] = set()
        self._namespaces: list[ModuleType | type] = []
        self._seen: set[Any] = set()
        self._note(source.path, source.function_name, source.function(), source)
        while self._digests.code_met:
            self._follow_code()
            self._follow_attributes()
        self.fingerprint: Fingerprint = {place: "".join(sorted(d)) for place, d in self._found.items()}

    def difference(self, other: Fingerprint) -> tuple[str, str] | None:
        """A name whose value differs, and the line that first sets it."""
        for (base, name), digest in self.fingerprint.items():
            if other.get((base, name), digest) != digest:
                file, word = self._files[base], re.escape(name)
                text = self._source.text_of(file)
                found = re.search(rf"^[ \t]*(def |class )?{word}\b *[:=(]", text, re.M)
                found = found or re.search(rf"\b{word}\b", text)
                return name, self._source.line(text.count("\n", 0, found.start() if found else 0) + 1, file)
        return None

    def _note(self, file: str, name: str, value: Any, owner: object) -> None:
        if (id(owner), name) not in self._seen:
            self._seen.add((id(owner), name))
            self._files[base := "" if file == self._source.path else Path(file).name] = file
            self._found[base, name].append(self._digests.of(value))

    def _follow_code(self) -> None:
        while self._digests.code_met:
            if id(code := self._digests.code_met.pop()) in self._seen:
                continue
            self._seen.add(id(code))
            if isinstance(code, FunctionType):
                self._follow_function(code)
            else:
                self._namespaces.append(code)
                for base in getattr(code, "__bases__", ()):
                    self._digests.of(base)

    def _follow_function(self, function: FunctionType) -> None:
        file, scope = function.__code__.co_filename, function.__globals__
        steps = list(_steps(function.__code__, _printing(self._source.text_of(file))))
        names = {step.argval for step in steps if isinstance(step.argval, str)}
        self._attributes |= names
        used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        if "globals" in used or "eval" in used:
            used = {name for name in scope if not name.startswith("__")}
        for name in sorted(used & scope.keys() - {"__name__", "__file__"}):
            self._note(file, name, scope[name], scope)

    def _follow_attributes(self) -> None:
        """Those that the code names anywhere, and the methods that Python calls unasked."""
        is_any = bool(self._attributes & {"getattr", *_READS_ANY_NAME})
        for owner in self._namespaces:
            is_class = isinstance(owner, type)
            file = self._source.path if is_class else vars(owner)["__file__"]
            for name, value in sorted(vars(owner).items()):
                if name.startswith("__") and name.endswith("__"):
                    is_reached = is_class and isinstance(value, FunctionType | staticmethod | classmethod)
                elif name.startswith("_") and name.endswith("_"):
                    is_reached = name == "_member_map_"  # An enum's members.
                else:
                    is_reached = is_any or name in self._attributes
                if is_reached:
                    self._note(file, name, value, owner if is_class else vars(owner))


def _steps(code: CodeType, skipped: frozenset[int]) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        if not (step.positions and step.positions.lineno in skipped):
            yield step
            if isinstance(step.argval, CodeType):
                yield from _steps(step.argval, skipped)


@lru_cache(maxsize=64)
def _printing(text: str) -> frozenset[int]:
    """The lines that only print or log, which cannot change a result."""
    printing: set[int] = set()
    others: set[int] = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.stmt):
            call = node.value if isinstance(node, ast.Expr) else None
            prints = isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[0].lower() in _PRINTERS
            last = node.lineno if hasattr(node, "body") else node.end_lineno or 0
            (printing if prints else others).update(range(node.lineno, last + 1))
    return frozenset(printing - others)

"""A game's source text with what it depends on, as plain data, and the ways to show its lines."""

import ast
import hashlib
import linecache
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import decode_source
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from dicesim.core.dependencies import Dependencies, Lookup
from dicesim.core.errors import InputError, suggestion
from dicesim.core.privacy import is_private
from dicesim.own_game.loading import loaded
from dicesim.own_game.loading.decorator import MARK
from dicesim.own_game.loading.dependencies import disk
from dicesim.own_game.loading.dependencies.frames import is_game_frame
from dicesim.own_game.loading.dependencies.modules import Rewrite, without_private_names
from dicesim.own_game.loading.migrations import NOTEBOOK_FILE, text_to_hash

T = TypeVar("T")
_FRAMES_SHOWN = 3
_BYTES_IN_EVERY_BATCH = 50_000


class _UnsentLookups(set[Lookup]):
    """They stay in this process, so that they add nothing to a call or a batch."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _UnsentLookups, ()


@dataclass(frozen=True)
class Source:
    name: str
    """It is the file or module, as the sweep writes it."""
    text: str
    function_name: str
    dependencies: Dependencies
    import_root: str
    """It is the first folder in which its local modules are looked for."""
    noted_lookups: set[Lookup] = field(default_factory=_UnsentLookups, compare=False, repr=False)
    """The driver notes here what the game looked for, beyond its dependencies, when it was tried out."""

    @property
    def path(self) -> str:
        """This is where it was found. Workers need not have it."""
        return self.dependencies.game_path

    @cached_property
    def digest(self) -> str:
        """It leaves out the decorator's arguments, so that compiling keeps the same trials."""
        lines = text_to_hash(self.name, self.text).encode().split(b"\n")
        try:
            tree = ast.parse(self.text)
        except (SyntaxError, ValueError):
            return ""  # Loading the game will explain the mistake.
        calls = [
            decorator
            for node in ast.walk(tree)
            for decorator in self._decorators_at(node)
            if isinstance(decorator, ast.Call)
            and all(word.arg in ("compiled", "perfect_information") for word in decorator.keywords)
            if not decorator.args
        ]
        for call in sorted(calls, key=lambda call: call.lineno, reverse=True):
            first, last = call.lineno - 1, call.end_lineno or 0
            kept = lines[first][: call.func.end_col_offset] + lines[last - 1][call.end_col_offset :]
            lines[first:last] = [kept]
        return hashlib.sha256(b"\n".join(lines)).hexdigest()

    def _decorators_at(self, node: ast.AST) -> list[ast.expr]:
        """A notebook's function that lacks the `@` line is written out with `_model(...)(function)`."""
        match node:
            case ast.Call(func=ast.Call(func=ast.Name("_model")) as decorator) if self.name == NOTEBOOK_FILE:
                return [decorator]
        return getattr(node, "decorator_list", [])

    def function(self) -> FunctionType:
        """Loads the game in this process, which the driver must never do."""
        module = loaded.game_of(self).module()
        function = vars(module).get(self.function_name)
        if not hasattr(function, MARK):
            marked = [
                name
                for name, value in vars(module).items()
                if isinstance(value, FunctionType) and hasattr(value, MARK)
            ]
            fix = "Put @dicesim.model above it." if function else suggestion(self.function_name, marked)
            raise InputError(f"{self.name} has no model {self.function_name!r}. {fix}")
        return function  # type: ignore[return-value]

    def rewritten_copy(self, rewrite: Rewrite, builtins: dict[str, Any]) -> ModuleType:
        """Loads the game's modules a second time, compiled by `rewrite`. They see the same files."""
        return loaded.game_of(self).rewritten_copy(rewrite, builtins)

    def loaded_afresh(self) -> "Source":
        """Returns it with what the file depends on today, whatever this process saw before."""
        self.forget_what_may_be_stale()
        loaded.game_of(self).snapshot.refuse_changed_variables()
        self.function()
        return self.settled(at_load=not self.dependencies.answers)

    def forget_what_may_be_stale(self) -> None:
        """Whatever this process has read beyond the game's known files may have been edited since."""
        snapshot = loaded.game_of(self).snapshot
        if snapshot.beyond(self.dependencies) or snapshot.has_written:
            self.forget()

    def forget(self) -> None:
        """The game is loaded again when it is next needed."""
        loaded.forget(self)

    def settled(self, lookups: Iterable[Lookup] = (), at_load: bool = False) -> "Source":
        """Returns it with these lookups, and all that the game has made in this process."""
        game = loaded.game_of(self)
        game.module()  # It may add folders in which imports are looked for.
        for lookup in lookups:
            game.snapshot.answer(lookup)
        source = replace(self, dependencies=game.snapshot.settle(at_load))
        loaded.keep(source, game)
        return source

    def watch_lookups(self) -> Callable[[], list[Lookup]]:
        first = loaded.game_of(self).snapshot

        def new_lookups() -> list[Lookup]:
            snapshots = {first, loaded.game_of(self).snapshot}  # The game may have been loaded again.
            for snapshot in snapshots:
                snapshot.check()
            return [lookup for snapshot in snapshots for lookup in snapshot.beyond(self.dependencies)]

        return new_lookups

    def with_true_inputs(self, call: Callable[..., T], *arguments: Any) -> T:
        """Raises an error if the game lacked a file or a variable in the call, even if it caught that."""
        snapshot = loaded.game_of(self).snapshot
        answer = call(*arguments)
        if snapshot.problem:
            raise snapshot.problem
        return answer

    @cached_property
    def without_large_files(self) -> "Source":
        if sum(map(len, self.dependencies.contents.values())) <= _BYTES_IN_EVERY_BATCH:
            return self
        return replace(self, dependencies=replace(self.dependencies, contents={}))

    def lacks_files(self) -> bool:
        return not self.dependencies.stored <= loaded.game_of(self).snapshot.contents.keys()

    def owns(self, file: str | None) -> bool:
        """Returns whether it is the user's own code, and not Python's, dicesim's or another library's."""
        return file == self.path or (
            file is not None and file.endswith(".py") and not disk.is_installed(file)
        )

    def own_files(self) -> list[str]:
        """Returns the game's file, and the local modules that it has imported so far."""
        snapshot = loaded.snapshot_if_loaded(self)
        lookups = [*(snapshot or self.dependencies).answers, *sorted(self.noted_lookups)]
        paths = dict.fromkeys(lookup.subject for lookup in lookups if lookup.kind == "path")
        return [self.path, *filter(self.owns, paths)]

    def text_of(self, file: str) -> str:
        """It prefers the copy that the game sees to whatever is on this machine's disk."""
        if file == self.path:
            return self.text
        known = loaded.snapshot_if_loaded(self) or self.dependencies
        content = known.contents.get(known.answers.get(Lookup("path", file), ""))
        if content is not None:
            with suppress(SyntaxError, UnicodeDecodeError):
                return decode_source(content)
        linecache.checkcache(file)
        return "".join(linecache.getlines(file))

    def line(self, number: int, file: str = "") -> str:
        """Returns a line as messages show it."""
        file = file or self.path
        name = self.name if file == self.path else self.dependencies.label(Lookup("path", file))
        # A message may be stored with the results.
        if file != self.path and self.owns(file) and is_private(file, self.path):
            return f"{name}, line {number}, which is not shown because the file is private"
        text = "".join(self.text_of(file).split("\n")[number - 1 : number])
        return f"{name}, line {number}:\n    {text.strip()}"

    def explain(self, error: BaseException) -> str:
        """Returns the user's own lines, innermost last, and the error."""
        places = [
            (frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename == self.path
            or (is_game_frame(frame) and frame.f_code.co_filename.endswith(".py"))
        ]
        if isinstance(error, SyntaxError) and error.filename == self.path:
            places.append((self.path, min(error.lineno or 1, self.text.count("\n") + 1)))
        elif isinstance(error, SyntaxError) and (file := error.filename or "").endswith(".py"):
            places.append((file, error.lineno or 1))
        cause = error.msg if isinstance(error, SyntaxError) else error
        lines = [self.line(number, file) for file, number in places[-_FRAMES_SHOWN:]]
        return "\n".join([*lines, f"{type(error).__name__}: {without_private_names(str(cause))}"])

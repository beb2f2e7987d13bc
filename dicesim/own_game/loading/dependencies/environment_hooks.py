"""Makes `os.environ` answer a game from its snapshot. `os.getenv` and `expandvars` go through it too."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from dicesim.own_game.loading.dependencies import variables
from dicesim.own_game.loading.dependencies.frames import is_game_frame, nearest_game
from dicesim.own_game.loading.dependencies.snapshot import Snapshot

_DOTENV_REFERENCE = re.compile(r"\$\{([^}:]+)")


class _WatchedEnvironment(os._Environ):
    def __getitem__(self, key: Any) -> Any:
        owner = variables.reading_game(sys._getframe(1))
        if owner is None:
            return super().__getitem__(key)
        self.encodekey(key)  # It refuses a key of the wrong type.
        value = owner.snapshot.variable(variables.normal_name(key))
        if value is None:
            raise KeyError(key)
        return os.fsencode(value) if isinstance(key, bytes) else value

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        if owner := nearest_game(sys._getframe(1)):
            owner.snapshot.note_variable_set(variables.normal_name(key), os.fsdecode(value))

    def __delitem__(self, key: Any) -> None:
        owner = nearest_game(sys._getframe(1))
        if owner is None or self.encodekey(key) in self._data:  # type: ignore[attr-defined]
            super().__delitem__(key)
        elif key not in self:  # An earlier load of the game may have removed the real one.
            raise KeyError(key)
        if owner:
            owner.snapshot.note_variable_set(variables.normal_name(key), None)

    def __iter__(self) -> Iterator[Any]:
        if (owner := _game_expanding_dotenv(sys._getframe(1))) is not None:
            return iter(owner.snapshot.known_variables())
        _refuse_a_game()
        return super().__iter__()

    def __repr__(self) -> str:
        _refuse_a_game()
        return super().__repr__()


def _refuse_a_game() -> None:
    if owner := variables.reading_game(sys._getframe(2)):
        owner.snapshot.refuse_whole_environment()


def expand_dotenv(
    snapshot: Snapshot, real: Callable[..., Any], values: Any, *args: Any, **options: Any
) -> Any:
    """`python-dotenv` copies the whole environment to expand `${NAME}`, but only those names are read."""
    values = list(values)
    for _, text in values:
        for name in _DOTENV_REFERENCE.findall(text or ""):
            snapshot.variable(variables.normal_name(name))
    return real(values, *args, **options)


def _game_expanding_dotenv(frame: FrameType | None) -> Any:
    while frame and not is_game_frame(frame):
        if frame.f_code is expand_dotenv.__code__:
            return nearest_game(frame)
        frame = frame.f_back
    return None


def install() -> None:
    """It changes the objects' class, since modules may hold the objects already."""
    if not isinstance(os.environ, _WatchedEnvironment):
        variables.keep_as_given()
        os.environ.__class__ = _WatchedEnvironment
        if sys.platform != "win32":
            os.environb.__class__ = _WatchedEnvironment

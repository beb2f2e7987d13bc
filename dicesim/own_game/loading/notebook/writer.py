"""What the writers of functions, classes and values ask of the module that they are written into."""

import sys
from pathlib import Path
from typing import Any, Protocol

from dicesim.core.errors import InputError
from dicesim.own_game.loading.live_values import LiveGame
from dicesim.own_game.loading.walk import Walk


class Writer(Protocol):
    game: LiveGame
    walk: Walk
    folder: Path

    def define(self, wanted: str, value: Any, home: int | None = None) -> str: ...
    def builtin(self, wanted: str) -> str: ...
    def is_free_for(self, name: str, value: Any) -> bool: ...
    def name_of(self, value: Any, wanted: str = "") -> str: ...
    def expression(self, user: str, value: Any) -> str: ...
    def is_plain(self, value: Any) -> bool: ...


def library(writer: Writer, module: str) -> str:
    """Imports a module that the written text itself needs, and returns its name there."""
    return writer.define(f"_{module}", sys.modules[module])


def cannot_send(cause: str) -> InputError:
    return InputError(f"{cause} Put the game in a file, and name it as `game.py:function`.")


def is_importable(value: Any) -> bool:
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if module == "__main__" or not (isinstance(module, str) and isinstance(name, str)):
        return False
    return getattr(sys.modules.get(module), name, None) is value

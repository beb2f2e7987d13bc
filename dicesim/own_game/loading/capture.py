"""Gives a sweep the source of a function that was passed to it as the model."""

from pathlib import Path
from types import FunctionType
from typing import Any

from dicesim.core.datafiles import DataFiles
from dicesim.core.errors import InputError
from dicesim.own_game.loading.decorator import MARK
from dicesim.own_game.loading.live_values import LiveGame
from dicesim.own_game.loading.migrations import NOTEBOOK_FILE
from dicesim.own_game.loading.notebook.module_text import module_text
from dicesim.own_game.loading.notebook.writer import cannot_send, is_importable


def capture(function: Any, files: DataFiles) -> str:
    """Adds the source to `files`, and returns how a sweep names the function."""
    if not (isinstance(function, FunctionType) and hasattr(function, MARK)):
        raise InputError(
            f"{getattr(function, '__name__', function)} is not a model. Put @dicesim.model above it."
        )
    game = LiveGame(function)
    if is_importable(function) and game.file:
        files.texts[function.__module__] = DataFiles(Path.cwd()).text(game.file)
        files.origins[function.__module__] = Path(game.file)
        return f"{function.__module__}:{function.__name__}"
    folder = Path(game.file or NOTEBOOK_FILE).absolute().parent
    files.origins[NOTEBOOK_FILE] = folder / NOTEBOOK_FILE
    try:
        files.texts[NOTEBOOK_FILE] = module_text(game, folder)
    except RecursionError:
        raise cannot_send("The game uses data that is nested too deeply to send.") from None
    return f"{NOTEBOOK_FILE}:{game.function_name}"

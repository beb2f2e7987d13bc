"""The `print` of the solver's copies of a game, which run each line a great many times."""

import builtins
import io
import sys
from typing import Any


def print(*values: Any, file: Any = None, **options: Any) -> None:
    """Makes the text, which may run the game's own code, but writes it only to an object of the game's."""
    if file is None or file is sys.stdout or file is sys.stderr or isinstance(file, io.TextIOWrapper):
        file = io.StringIO()
    builtins.print(*values, file=file, **options)

"""Refuses an argument of the wrong type from Python, where no command line has converted it."""

import numbers
import os
from typing import Any

from dicesim.core.errors import InputError

_LONGEST_SHOWN = 60


def check_name(value: Any, what: str) -> None:
    """`what` starts the message, as in "A measure"."""
    if not isinstance(value, str):
        raise InputError(f"{what} is named by one text, not by {_shown(value)}.")


def check_path(value: Any, what: str) -> None:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{what} is one path, not {_shown(value)}.")


def check_number(value: Any, argument: str) -> None:
    if not isinstance(value, numbers.Real):
        raise InputError(f"{argument} takes one number, not {_shown(value)}.")


def check_whole_number(value: Any, argument: str) -> None:
    if not isinstance(value, numbers.Integral):
        raise InputError(f"{argument} takes one whole number, not {_shown(value)}.")


def _shown(value: Any) -> str:
    return f"the {type(value).__name__} {repr(value)[:_LONGEST_SHOWN]}"

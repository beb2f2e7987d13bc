"""Tells from the stack whether a call is made for a game, and for which."""

from types import FrameType
from typing import Any

OWNER = "__dicesim_modules__"
"""The builtins of a game's code hold its `LocalModules` under this name."""


def is_game_frame(frame: FrameType) -> bool:
    return OWNER in frame.f_builtins


def direct_game(frame: FrameType | None) -> Any:
    """Returns the modules of the game whose own code runs in this frame, or else None."""
    return frame.f_builtins.get(OWNER) if frame else None


def nearest_game(frame: FrameType | None) -> Any:
    """Returns the modules of the innermost game on the stack, whatever it has called, or else None."""
    while frame and not is_game_frame(frame):
        frame = frame.f_back
    return direct_game(frame)

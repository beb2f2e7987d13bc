"""Catches what a game prints or logs, as it does so. This is for the guard's process alone."""

import logging
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any

Write = Callable[[str], Any]


@contextmanager
def diverted(divert: Callable[[str, Write], Any]) -> Iterator[None]:
    """Gives `divert` each text that is printed, and the function that would have written it.

    The streams themselves are changed, since a game or its log's handlers may hold them from before.
    """

    def in_place_of(write: Write) -> Write:
        def diverting(text: str) -> int:
            if not isinstance(text, str):
                return write(text)  # It raises the usual error.
            divert(text, write)
            return len(text)

        return diverting

    with ExitStack() as stack:
        for stream in {id(each): each for each in (sys.stdout, sys.stderr)}.values():
            with suppress(AttributeError):  # The game has put something else there.
                stack.enter_context(_replaced(stream, "write", in_place_of(stream.write)))
        yield


@contextmanager
def listening(hear: Write) -> Iterator[None]:
    """Gives `hear` what is printed, and what the game logs at any level, in place of their usual readers."""
    is_enabled = logging.Logger.isEnabledFor
    libraries = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))

    def is_heard(logger: logging.Logger, level: int) -> bool:
        frame: FrameType | None = sys._getframe(1)
        # A game that asks for itself is told the truth, so that it plays as it did in the sweep.
        if is_enabled(logger, level) or not _is_loggings(frame):
            return is_enabled(logger, level)
        while frame and _is_loggings(frame):
            frame = frame.f_back
        return bool(frame and not frame.f_code.co_filename.startswith(libraries))

    def handle(_: logging.Logger, record: logging.LogRecord) -> None:
        try:
            message = record.getMessage()
        except Exception:  # A log whose arguments do not fit never stops a game.
            message = str(record.msg)
        hear(f"{message}\n")

    with (
        diverted(lambda text, _: hear(text)),
        _replaced(logging.Logger, "isEnabledFor", is_heard),
        _replaced(logging.Logger, "handle", handle),
    ):
        yield


def _is_loggings(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_globals is vars(logging)


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    own = vars(owner).get(name) if hasattr(owner, "__dict__") else None
    setattr(owner, name, value)
    try:
        yield
    finally:
        if own is None:
            delattr(owner, name)
        else:
            setattr(owner, name, own)

"""Stops the guard's clock while Numba compiles, which a learner's first decision on a machine sets off."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from dicesim.own_game.guard import marker


class _Pause(event.Listener):
    def __init__(self) -> None:
        self._places: list[int] = []

    def on_start(self, _: event.Event) -> None:
        self._places.append(marker.slots[marker.PLACE])
        marker.slots[marker.PLACE] = marker.IDLE

    def on_end(self, _: event.Event) -> None:
        if self._places:  # Another thread's compiling may have begun earlier.
            marker.slots[marker.PLACE] = self._places.pop()


@contextmanager
def untimed_compiling() -> Iterator[None]:
    with event.install_listener("numba:compiler_lock", _Pause()):
        yield

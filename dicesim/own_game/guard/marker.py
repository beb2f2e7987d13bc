"""Where a game has got to, in memory that the supervisor can read even after the game's process has died."""

import mmap
import os

IDLE = -1
"""A trial is marked by its number. The solver counts down from here, to show that it is alive."""
COMPILING = -(2**62)
"""It marks compiling that the user did not ask for, which may take only so long."""
SIZE = 24
PLACE, PROCESS_ID, POSITIONS = range(3)

slots = memoryview(bytearray(SIZE)).cast("q")


def share_through(path: str) -> None:
    """Call it in the game's process. The file goes when both processes have closed it."""
    global slots
    descriptor = os.open(path, os.O_RDWR | getattr(os, "O_TEMPORARY", 0))
    slots = memoryview(mmap.mmap(descriptor, SIZE)).cast("q")
    slots[PROCESS_ID] = os.getpid()
    if os.name == "posix":
        os.unlink(path)  # noqa: PTH108


def note_solver_alive() -> None:
    slots[PLACE] = min(slots[PLACE], IDLE) - 1


def note_solver_progress(positions: int) -> None:
    """The solver is alive, and has found this many positions so far."""
    slots[POSITIONS] = positions
    note_solver_alive()

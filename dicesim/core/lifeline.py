"""Child processes that end with their parent, however it ends.

A child's standard input is a pipe that only the parent holds. The system closes it even after SIGKILL.
"""

import ctypes
import io
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

_SET_PARENT_DEATH_SIGNAL = 1


def start_child(
    module: str,
    *arguments: str,
    env: Mapping[str, str],
    stdout: int | None = None,
    stderr: IO[bytes] | int | None = None,
) -> subprocess.Popen[bytes]:
    """Start the child in its own session, so that Ctrl-C reaches only the parent, which saves first."""
    return subprocess.Popen(
        # -P: a user's `random.py` or `dicesim/` in the working directory must not shadow the real one.
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        env={**os.environ, **env},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def stop_child(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()
    for pipe in (child.stdin, child.stdout):
        if pipe:
            with suppress(OSError):  # It had not read all that was sent.
                pipe.close()


def how_it_ended(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    with suppress(ValueError):
        return f"was killed by {signal.Signals(-status).name}"
    return f"was killed by signal {-status}"


def take_standard_input() -> io.BufferedReader:
    """On Windows, a thread that waits on descriptor 0 itself deadlocks the import of NumPy."""
    pipe = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return pipe


def exit_with_parent() -> None:
    """Call this first in the child."""

    def watch(pipe: io.BufferedReader) -> None:
        while os.read(pipe.fileno(), 1):
            pass
        os._exit(0)

    threading.Thread(target=watch, args=(take_standard_input(),), name="lifeline", daemon=True).start()


def die_with_starting_thread() -> None:
    """Have Linux kill this process when its starting thread ends, even inside one long call into C."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)

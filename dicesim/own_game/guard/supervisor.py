"""Makes calls in the game's process, and stops a trial that takes too long or too much memory."""

import math
import mmap
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import psutil

from dicesim.core.errors import DicesimError, TrialStopped
from dicesim.core.lifeline import how_it_ended, start_child, stop_child
from dicesim.own_game.guard import marker, memory
from dicesim.own_game.guard.watch import Watch
from dicesim.own_game.loading.source import Source

T = TypeVar("T")
_LOOK_SECONDS = 0.02
_NEWEST_BYTES = 50_000
_STACK_LINE = re.compile(r'^  File "(.*)", line (\d+) in .*\n', re.MULTILINE)
_STACK_TEXT = re.compile(
    r"^(  File \".*|  <no Python frame>|  \.\.\.|(Current t|T)hread 0x.*|Timeout \(.*|)\n", re.MULTILINE
)
_idle: list["_GameProcess"] = []
_calling: dict[int, "_GameProcess"] = {}
"""They are listed by the id of the thread that waits."""


def start_early() -> None:
    """Starts the game's process now. Its imports then overlap with the caller's own."""
    if not _idle:
        _idle.append(_GameProcess())


def guarded(
    source: Source, call: Callable[..., T], *arguments: Any, seconds: float = math.inf
) -> tuple[T, str]:
    """Returns the call's answer, and the start of what it printed. `seconds` is the limit for one trial."""
    process = _calling[threading.get_ident()] = _idle_process()
    try:
        answer, error, printed = process.call(source, pickle.dumps((call, arguments)), seconds)
    except BaseException:
        process.stop()
        raise
    finally:
        del _calling[threading.get_ident()]
    _idle.append(process)
    if error:
        raise error
    return answer, printed


def stop_call_of(thread: int) -> None:
    """That thread's call then raises `DicesimError`."""
    if process := _calling.get(thread):
        process.is_unwanted = True


def solver_positions() -> int:
    """Returns how many the solvers that this process waits for have found so far."""
    return sum(process.positions for process in list(_calling.values()))


def _idle_process() -> "_GameProcess":
    with suppress(IndexError):
        while (process := _idle.pop()).has_ended:
            process.stop()
        return process
    return _GameProcess()


class _GameProcess:
    def __init__(self) -> None:
        self._file = tempfile.NamedTemporaryFile(prefix="dicesim-", delete=os.name != "posix")  # noqa: SIM115
        self._file.truncate(marker.SIZE)
        self._slots = memoryview(mmap.mmap(self._file.fileno(), marker.SIZE)).cast("q")
        self._slots[marker.PLACE] = marker.IDLE
        self._replies: SimpleQueue[Any] = SimpleQueue()
        self._surroundings: Any = None
        self.is_unwanted = False
        self._error_stream = b""
        threading.Thread(target=self._read_replies, name="game's replies", daemon=True).start()
        if isinstance(started := self._replies.get(), OSError):
            raise started
        self._process: subprocess.Popen[bytes] = started
        self._listener = threading.Thread(target=self._read_error_stream, name="game's errors", daemon=True)
        self._listener.start()

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def call(self, source: Source, call: bytes, seconds: float) -> tuple[Any, Any, str]:
        self.is_unwanted = False
        self._slots[marker.POSITIONS] = 0
        self._send(call)
        watch = Watch(seconds)
        while True:
            with suppress(Empty):
                answer, error, printed = self._replies.get(timeout=_LOOK_SECONDS)
                return answer, error, printed + _STACK_TEXT.sub("", self._take_error_stream())
            if self.is_unwanted:
                raise DicesimError("The run has ended.")
            resident = memory.resident_bytes(self._slots[marker.PROCESS_ID])
            if self.has_ended:
                raise self._crash(source)
            place = self._slots[marker.PLACE]
            if stop := watch.look(time.monotonic(), place, resident, self._is_paused()):
                raise self._stopped(source, stop)

    @property
    def positions(self) -> int:
        return self._slots[marker.POSITIONS]

    def _is_paused(self) -> bool:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).status() == psutil.STATUS_STOPPED
        return False

    def stop(self) -> None:
        stop_child(self._process)
        self._file.close()
        with suppress(OSError):  # If it ended before it could do so itself.
            os.unlink(self._file.name)  # noqa: PTH108

    def _send(self, call: bytes) -> None:
        """The game sees this process's folder, search path and environment, as if it ran here."""
        folder = ""
        with suppress(OSError):
            folder = os.getcwd()  # noqa: PTH109
        surroundings = folder, list(sys.path), dict(os.environ)
        pipe: Any = self._process.stdin
        with suppress(OSError):  # It has ended, which the caller will see.
            pickle.dump((surroundings if surroundings != self._surroundings else None, call), pipe)
            pipe.flush()
        self._surroundings = surroundings

    def _read_replies(self) -> None:
        """It starts the process too, which Linux ends together with the thread that started it."""
        try:
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process: Any = start_child(f"{__package__}.child", self._file.name, env={}, **pipes)
        except OSError as error:
            self._replies.put(error)
            return
        self._replies.put(process)
        with suppress(EOFError, ValueError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(process.stdout))  # noqa: S301
        process.wait()

    def _read_error_stream(self) -> None:
        with self._process.stderr as pipe:  # type: ignore[union-attr]
            while content := os.read(pipe.fileno(), _NEWEST_BYTES):
                self._error_stream = (self._error_stream + content)[-_NEWEST_BYTES:]

    def _take_error_stream(self) -> str:
        content, self._error_stream = self._error_stream, b""
        return content.decode(errors="replace").replace("\r\n", "\n")

    def _crash(self, source: Source) -> TrialStopped:
        self._listener.join(1)
        ending, words = how_it_ended(self._process.returncode), self._take_error_stream()
        if "SIGSEGV" in ending or "stack overflow" in words:
            ending += ", as endless recursion is in compiled code"
        fatal = words.partition("Fatal Python error")[2]
        cause = f"ended its worker's process, which {ending}.{_line_in(fatal, source)}"
        if self._slots[marker.PLACE] == marker.IDLE:
            cause += "\n".join(["", *_STACK_TEXT.sub("", words).splitlines()[-3:]])
        # Something else may have killed it, so the trial deserves another try.
        return TrialStopped(self._slots[marker.PLACE], cause, may_be_chance=True)

    def _stopped(self, source: Source, stop: TrialStopped) -> TrialStopped:
        """Returns the same stop, with the line that the game had reached."""
        if os.name == "posix":
            self._process.send_signal(signal.SIGTERM)  # On which it prints its stack, and ends.
            self._listener.join(2)
        cause = f"{stop.cause}.{_line_in(self._take_error_stream(), source)}"
        return TrialStopped(stop.trial, cause, stop.is_slow, stop.may_be_chance)


def _line_in(stacks: str, source: Source) -> str:
    """Returns the user's innermost line in the last stack that has one, on a line of its own."""
    own = source.path.encode("ascii", "backslashreplace").decode()
    for stack in reversed(stacks.split("(most recent call first)")):
        for file, number in _STACK_LINE.findall(stack):
            if file == own or source.owns(file):
                return f"\n{source.line(int(number), '' if file == own else file)}"
    return ""

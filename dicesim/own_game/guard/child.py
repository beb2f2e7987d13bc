"""The game's own process. It reads calls from standard input, and answers on standard output."""

import faulthandler
import gc
import io
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from dicesim.core.errors import DicesimError
from dicesim.core.lifeline import die_with_starting_thread, take_standard_input
from dicesim.own_game.guard import marker
from dicesim.own_game.loading.dependencies import variables

MOST_PRINTED_BYTES = 4_000
_LOOK_SECONDS = 0.1
_FROZEN_SECONDS = 0.5
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


class _Printed(io.RawIOBase):
    """Keeps the start of what is printed during one call."""

    def __init__(self) -> None:
        self.kept = bytearray()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, content: Any) -> int:
        self.kept += content[: MOST_PRINTED_BYTES - len(self.kept)]
        return len(content)


def _read_calls(pipe: io.BufferedReader, calls: SimpleQueue[Any]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(pipe))  # noqa: S301
    os._exit(0)


def _tell_whereabouts(is_busy: threading.Event) -> None:
    """Windows has no signal to ask with. If a call into C keeps this thread from running, a timer tells."""
    last = marker.IDLE
    while is_busy.wait():
        faulthandler.dump_traceback_later(_FROZEN_SECONDS, file=2)
        time.sleep(_LOOK_SECONDS)
        faulthandler.cancel_dump_traceback_later()
        if marker.IDLE != marker.slots[marker.PLACE] == last:
            faulthandler.dump_traceback(2)
        last = marker.slots[marker.PLACE]


def _adopt(folder: str, search_path: list[str], environment: dict[str, str]) -> None:
    with suppress(OSError):
        os.chdir(folder)
    sys.path[:] = search_path
    os.environ.clear()
    os.environ.update(environment)
    variables.keep_as_given()


def _answer(call: bytes) -> tuple[Any, DicesimError | None]:
    try:
        function, arguments = pickle.loads(call)  # noqa: S301
        return function(*arguments), None
    except DicesimError as error:
        return None, error
    except Exception:
        return None, DicesimError(traceback.format_exc())
    finally:
        marker.slots[marker.PLACE] = marker.IDLE


def _serve(marker_file: str) -> None:
    die_with_starting_thread()
    marker.share_through(marker_file)
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_read_calls, args=(take_standard_input(), calls), daemon=True).start()
    replies, printed, is_busy = os.fdopen(os.dup(1), "wb"), _Printed(), threading.Event()
    os.dup2(2, 1)
    output = sys.stdout = sys.stderr = io.TextIOWrapper(
        io.BufferedWriter(printed), "utf-8", "backslashreplace"
    )
    faulthandler.enable(2)
    if os.name == "posix":
        faulthandler.register(signal.SIGTERM, 2, chain=True)
    else:
        threading.Thread(target=_tell_whereabouts, args=(is_busy,), daemon=True).start()
    _load_libraries()
    while True:
        surroundings, call = calls.get()
        if surroundings:
            _adopt(*surroundings)
        is_busy.set()
        answer = _answer(call)
        is_busy.clear()
        with suppress(ValueError):  # The game has closed it.
            output.flush()
        pickle.dump((*answer, printed.kept.decode(errors="replace")), replies)
        replies.flush()
        printed.kept.clear()


def _load_libraries() -> None:
    """They are loaded now, while the caller is still busy with its own start."""
    gc.disable()
    from dicesim.core import rng

    rng.new_stream()
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()


if __name__ == "__main__":
    _serve(sys.argv[1])

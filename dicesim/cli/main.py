"""The `dicesim` command. Each command imports what it needs as it runs, so that quick ones stay quick."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

import dicesim
from dicesim.cli import (
    balancing,
    checking,
    examples,
    export,
    folders,
    odds,
    policy,
    reading,
    running,
    scheduling,
    trials,
)
from dicesim.core.errors import DicesimError, InputError
from dicesim.core.terminal import escape_python_messages, say

_INTERRUPTED = 130
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000

app = App(
    name="dicesim",
    help="Which die, strategy or rule is better, and how sure are we?",
    version=dicesim.__version__,
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS: list[Callable[..., None]] = [
    running.run,
    running.resume,
    scheduling.schedule,
    scheduling.schedules,
    reading.status,
    reading.query,
    reading.best,
    reading.diff,
    balancing.effects,
    balancing.check,
    trials.trials,
    policy.policy,
    reading.report,
    export.export,
    folders.history,
    folders.merge,
    folders.prune,
    checking.verify,
    checking.replay,
    odds.odds,
    examples.examples,
]
for _order, _command in enumerate(_COMMANDS):
    app.command(_command, sort_key=_order)


def invoke(arguments: Sequence[str]) -> int:
    """Runs one command, and returns its exit status."""
    try:
        app(list(arguments), exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        say(f"Error: {error}\nAdd --help to see the options.")
        return InputError.exit_status
    except DicesimError as error:
        say("\n".join([f"Error: {error}", *getattr(error, "__notes__", ())]))
        return error.exit_status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
            raise
        say(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DicesimError.exit_status
    return 0


def main() -> None:
    # Batch systems and Prefect stop a job with SIGTERM, which deserves the same saving as Ctrl-C.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    escape_python_messages()
    # Imports and large sweeps make many lasting objects, which the collector would go over again and again.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    status = invoke(sys.argv[1:])
    if status == _INTERRUPTED:
        # All is saved, and the libraries' exit handlers would wait on servers that are gone.
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()  # Spares a last collection of everything.
    sys.exit(status)

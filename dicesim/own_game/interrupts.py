"""Tells an order to stop from whatever a game raises itself, which may be `SystemExit` or any other kind."""

import dis
import signal


def raise_if_interrupt(error: BaseException) -> None:
    """Call it first in an `except BaseException` round a user's code: what is left is the game's fault."""
    if isinstance(error, Exception):
        return
    handlers = {getattr(signal.getsignal(n), "__code__", None) for n in (signal.SIGINT, signal.SIGTERM)}
    step, instruction = error.__traceback__, 0
    while step:
        if step.tb_frame.f_code in handlers:
            raise error
        instruction = step.tb_frame.f_code.co_code[step.tb_lasti]
        step = step.tb_next
    if isinstance(error, KeyboardInterrupt) and dis.opname[instruction] != "RAISE_VARARGS":
        raise error

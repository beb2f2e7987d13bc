"""`@dicesim.model`."""

from collections.abc import Callable
from inspect import isfunction
from typing import Any, TypeVar, overload

from dicesim.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])
MARK = "_dicesim_compiled"


@overload
def model(function: F, /) -> F: ...
@overload
def model(*, compiled: bool = False) -> Callable[[F], F]: ...
def model(function: Any = None, /, *, compiled: bool = False) -> Any:
    """Make a function a model that sweeps can name. The function itself is not changed.

    Its first argument is the dice, a `dicesim.Dice`, and its other parameters are the sweep's. It returns a
    number, a bool, a label or None, or a named tuple, dataclass or dict of them.

    Args:
        compiled: Run it under Numba, with the same counts.
    """

    def mark(function: F) -> F:
        if not isfunction(function):
            raise InputError("@dicesim.model goes on a plain function. To compile it, pass compiled=True.")
        setattr(function, MARK, bool(compiled))
        return function

    return mark if function is None else mark(function)

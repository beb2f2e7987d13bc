"""The decorator `@dicesim.model`, which marks a function as a game."""

from collections.abc import Callable
from inspect import isfunction
from typing import Any, TypeVar, overload

from dicesim.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])
_OPTION_PREFIX = "_dicesim_"
MARK = f"{_OPTION_PREFIX}compiled"
"""Every model has this attribute. Each option of the decorator is kept in one that is named so."""
PERFECT_INFORMATION = f"{_OPTION_PREFIX}perfect_information"


@overload
def model(function: F, /) -> F: ...
@overload
def model(*, compiled: bool | None = None, perfect_information: bool = False) -> Callable[[F], F]: ...
def model(function: Any = None, /, *, compiled: bool | None = None, perfect_information: bool = False) -> Any:
    """Make a function a model that sweeps can name. The function itself is not changed.

    Its first argument is the dice, a `dicesim.Dice`, and its other parameters are the sweep's. It returns a
    number, a bool, a label or None, or a named tuple, dataclass or dict of them.

    Args:
        compiled: Whether to run it under Numba, which gives the same counts. By default, a long run does.
        perfect_information: A chooser who is given no `sees` knows every variable of the game.
    """

    def mark(function: F) -> F:
        if not isfunction(function):
            raise InputError("@dicesim.model goes on a plain function. To compile it, pass compiled=True.")
        setattr(function, MARK, None if compiled is None else bool(compiled))
        setattr(function, PERFECT_INFORMATION, bool(perfect_information))
        return function

    return mark if function is None else mark(function)


def options_of(function: Any) -> str:
    """Returns the arguments of the decorator that marked the function, as source text."""
    marks = {name: value for name, value in vars(function).items() if name.startswith(_OPTION_PREFIX)}
    return ", ".join(f"{name.removeprefix(_OPTION_PREFIX)}={value!r}" for name, value in marks.items())

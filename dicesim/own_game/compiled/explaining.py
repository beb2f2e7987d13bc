"""Says which line keeps a game from being compiled, and why."""

import re
from pathlib import PurePath

from dicesim.own_game.compiled.errors import LimitMet, Refused
from dicesim.own_game.dice.base import METHODS
from dicesim.own_game.loading.signature import definition
from dicesim.own_game.loading.source import Source

RETURNS_TOO_MUCH = (
    "it returns something other than a number, a label, None or a named tuple or plain dataclass of them"
)
_PLAINER = {
    "store": RETURNS_TOO_MUCH,
    "unify return": "the paths of a function that it calls return different types",
    "yield in a closure": "a generator outside sum, any and the like. Write it in square brackets",
    "<class 'dict'>": "of dicts at the top of a file, only those from int to int work",
    "non-precise type pyobject": "a parameter other than a number, text, tuple, list or dict of ints",
    "CompiledDice": METHODS,
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LONGEST_CAUSE = 240


def explain(source: Source, error: Exception) -> str:
    if isinstance(error, Refused):
        line, cause = error.line, error.reason
    elif isinstance(error, LimitMet):
        line, cause = error.line, f"in many trials, {error.reason}"
    else:
        line, cause = _from_numba(source, error)
    place = source.line(line) if line else definition(source)
    return f"{place}\nThis game runs in plain Python despite compiled=True, because {cause}."


def _from_numba(source: Source, error: Exception) -> tuple[int, str]:
    """Numba's own account runs to pages. Its first line of substance, and the user's line, are enough."""
    text = _COLOUR.sub("", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    cause = " ".join(lines[:2]) if lines and lines[0].endswith(":") else "".join(lines[:1])
    cause = next((plain for sign, plain in _PLAINER.items() if sign in cause), cause)
    cause = re.sub(r" at 0x[0-9a-f]+|\.? Raised from .*", "", cause)
    place = re.search(rf'{re.escape(PurePath(source.path).name)}(?:", line | \()(\d+)', text)
    return int(place[1]) if place else 0, f"Numba cannot compile this: {cause[:_LONGEST_CAUSE].rstrip('.')}"

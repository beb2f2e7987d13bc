"""Says exactly which of a game's values may be compiled into it, for the key under which its code is kept."""

import hashlib
import sys
from enum import Enum
from typing import Any

import numpy as np

from dicesim.own_game.compiled.module import readable_values
from dicesim.own_game.compiled.records import defaults_of
from dicesim.own_game.loading.source import Source
from dicesim.own_game.loading.walk import Walk
from dicesim.own_game.results import field_names

_SAME_IN_EVERY_PROCESS = {*sys.stdlib_module_names, "dicesim", "numpy"} - {"os", "sys"}


def constants_digest(source: Source) -> str | None:
    """Returns None if the game's code reads from another package, whose constants no key covers.

    The game's files do not settle its values, which a package may have worked out as it loaded. Nor does
    its fingerprint, which forgives a float's last digits and the order of some lists.
    """
    walk = Walk(source)
    if any(
        module.__name__.partition(".")[0] not in _SAME_IN_EVERY_PROCESS for module in walk.library_modules
    ):
        return None
    digest = hashlib.sha256()
    for variable in walk.variables:
        values = readable_values([variable.value], source.function().__globals__)
        digest.update(repr([variable.name, *map(_exactly, values)]).encode())
    return digest.hexdigest()


def _exactly(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, Enum):
        return type(value).__name__, value.name
    if type(value) is int:
        return hex(value)
    if value is None or type(value) in (bool, float, str):
        return repr(value)
    if type(value) is dict:
        return [(_exactly(key), _exactly(item)) for key, item in value.items()]
    if isinstance(value, type):
        return value.__name__, field_names(value), defaults_of(value)
    return type(value).__name__, len(value) if isinstance(value, list | tuple) else None

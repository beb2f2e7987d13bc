"""What a game held when this process loaded it, for comparing with the driver's."""

import random
import socket
import threading
from types import FunctionType
from weakref import WeakKeyDictionary

from dicesim.core.errors import DicesimError
from dicesim.own_game.loading.digests import Digests
from dicesim.own_game.loading.fingerprint.reach import Fingerprint, Reach
from dicesim.own_game.loading.fingerprint.screening import risks_of
from dicesim.own_game.loading.source import Source

_LOCK = threading.RLock()
_loads: WeakKeyDictionary[FunctionType, Reach] = WeakKeyDictionary()


def as_loaded(source: Source) -> Reach:
    """Call it before any trial, as trials may fill the game's caches.

    A list or dict that was made from a set has another order in each process, often to no effect.
    """
    function = source.function()
    with _LOCK:
        if function not in _loads:
            _loads[function] = _reach(source)
        return _loads[function]


def changed_by_trials(source: Source) -> str:
    """Returns the name of something that is no longer as `as_loaded` found it, or else nothing."""
    name, _ = _reach(source).difference(as_loaded(source).fingerprint) or ("", "")
    return name


def own_generator_states(source: Source) -> list[str]:
    """Returns values that change whenever the game draws on a generator that it keeps between trials."""
    return [
        Digests(source).of(each.getstate() if isinstance(each, random.Random) else each.state)
        for each in as_loaded(source).generators
    ]


def _reach(source: Source) -> Reach:
    return Reach(source, ordered=not risks_of(source).has_sets)


def check_same_load(source: Source, drivers: Fingerprint) -> None:
    if difference := as_loaded(source).difference(drivers):
        name, line = difference
        raise DicesimError(
            f"{line}\n{name} has another value in a worker on {socket.gethostname()} than where the run "
            "began, so that worker played no trials.\nA game must not depend on the machine, its environment "
            "variables, the date or chance. Write the value out, or make it a parameter of the game."
        )

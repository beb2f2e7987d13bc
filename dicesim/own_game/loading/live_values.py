"""Notices that a function, as its caller holds it, is not the game that its source gives."""

import re
import warnings
from collections.abc import Iterator, Sized
from contextlib import suppress
from inspect import stack
from types import FunctionType, ModuleType
from typing import Any

from dicesim.own_game.loading import capture
from dicesim.own_game.loading.fingerprint.loads import as_loaded
from dicesim.own_game.loading.source import Source

_CODE = FunctionType | ModuleType | type
_VARIES = re.compile(r"<[^<>]*( at 0x\w+|')>|[\w.]+\.<locals>\.")


def warn_of_live_values(function: FunctionType, source: Source) -> None:
    """Only a warning, since the difference may be harmless, such as a count of calls."""
    if name := next(_differences(function, source), None):
        callers = (each.frame.f_globals.get("__name__", "").startswith("dicesim.") for each in stack(0))
        warnings.warn(
            f"{name} has another value here than the game's source gives it. Runs and odds play the "
            "source, so they will not see your value. Pass it as a parameter. If you have edited the source, "
            "import or define the game again.",
            stacklevel=next((up for up, is_own in enumerate(callers, 1) if not is_own), 1),
        )


def _differences(function: FunctionType, source: Source) -> Iterator[str]:
    reached = sorted({name for _, name in as_loaded(source).fingerprint})
    game = source.function()
    # A notebook's constants were copied into the source just now.
    copied = game.__globals__ if source.name == capture.FILE else {}
    pairs: list[tuple[str, Any, Any]] = [(source.function_name, function, game)]
    seen = set()
    for name, live, loaded in pairs:  # It grows as it is read.
        if live is loaded or (id(live), id(loaded)) in seen:
            continue
        seen.add((id(live), id(loaded)))
        live, loaded = (getattr(each, "__dict__", {}).get("__wrapped__", each) for each in (live, loaded))
        if not (isinstance(loaded, _CODE) and isinstance(live, _CODE)):
            ours, theirs = (getattr(each, "__dict__", {}) for each in (live, loaded))
            if type(loaded).__repr__ is object.__repr__:
                pairs += [(name, ours[each], theirs[each]) for each in theirs if each in ours]
            elif _differ(live, loaded):
                yield name
            continue
        ours, theirs = (getattr(each, "__globals__", None) or vars(each) for each in (live, loaded))
        pairs += [
            (each, ours[each], theirs[each])
            for each in reached
            if each in ours and each in theirs and (theirs is not copied or isinstance(theirs[each], _CODE))
        ]
        defaults = zip(_defaults(live), _defaults(loaded), strict=False)
        pairs += [(f"A default of {name}", one, other) for one, other in defaults]


def _defaults(code: Any) -> list[Any]:
    return [
        *(getattr(code, "__defaults__", None) or ()),
        *(getattr(code, "__kwdefaults__", None) or {}).values(),
    ]


def _differ(live: Any, loaded: Any) -> bool:
    """What starts out as None or empty is taken for a cache. Each side has classes of its own."""
    with suppress(Exception):
        if loaded is None or (isinstance(loaded, Sized) and not len(loaded)) or (live == loaded) is True:
            return False
    with suppress(Exception):
        return _VARIES.sub("", repr(live)) != _VARIES.sub("", repr(loaded))
    return False

"""Environment variables as a game's inputs: how a value is hashed, and whose reading of one counts."""

import hashlib
import os
from functools import lru_cache
from types import FrameType
from typing import Any

from dicesim.core.dependencies import MISSING
from dicesim.own_game.loading.dependencies.frames import OWNER

_HASH_ROUNDS = 100_000
_ENVIRONMENT_NAMES = {"environ", "environb", "getenv", "getenvb"}
_FUNCTIONS_THAT_READ_FOR_CALLER = {"getenv", "getenvb", "expandvars"}
_PACKAGES_THAT_READ_FOR_CALLER = {
    "decouple",
    "dotenv",
    "dynaconf",
    "environ",
    "environs",
    "pydantic_settings",
}

_given: dict[str, str] | None = None
"""The environment as it was before any game of this process changed it."""


def keep_as_given() -> None:
    """Call it in a game's process before any game is loaded, and whenever its environment is replaced."""
    global _given
    _given = dict(os.environ)


def given_value(name: str) -> str | None:
    return (os.environ if _given is None else _given).get(name)


def normal_name(key: str | bytes) -> str:
    """Windows ignores the letter case of a name."""
    name = os.fsdecode(key)
    return name.upper() if os.name == "nt" else name


@lru_cache(maxsize=256)
def hashed(name: str, value: str | None, salt: str) -> str:
    """The hash is slow and is salted by the game, so that no table or quick search finds a short secret."""
    if value is None:
        return MISSING
    return hashlib.pbkdf2_hmac(
        "sha256", os.fsencode(value), os.fsencode(f"{salt} {name}"), _HASH_ROUNDS
    ).hex()


def reading_game(frame: FrameType | None) -> Any:
    """Returns the modules of the game for which this frame reads the environment, or else None.

    A library that names the environment itself reads it for its own business. One that was handed it, as in
    `Template(text).substitute(os.environ)`, reads it for its caller.
    """
    while frame:
        if owner := frame.f_builtins.get(OWNER):
            return owner
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(("importlib._bootstrap", "_frozen_importlib")):
            return None
        package = module.partition(".")[0]
        # Newer versions of `expandvars` read the variable in an inner function.
        function = frame.f_code.co_qualname.partition(".")[0]
        reads_for_caller = package in _PACKAGES_THAT_READ_FOR_CALLER or (
            module in ("os", os.path.__name__) and function in _FUNCTIONS_THAT_READ_FOR_CALLER
        )
        if not reads_for_caller and _ENVIRONMENT_NAMES.intersection(frame.f_code.co_names):
            return None
        frame = frame.f_back
    return None

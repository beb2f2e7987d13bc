"""How a notebook's game, once turned into source text, imports dicesim's public names.

The first release wrote the private module that each name then lived in. That text is stored with the
results and is hashed into their keys, so it is still written, and is mended only as it is loaded.
"""

from typing import Any

import dicesim

_FIRST_HOMES = {
    "Dice": "dicesim.models.custom.dice",
    "DicesimError": "dicesim.errors",
    "model": "dicesim.models.custom.decorator",
    "odds": "dicesim.models.dice.odds",
}


def import_statement(value: Any, name: str) -> str:
    """For a class or function that is to be called `name`."""
    is_ours = value.__name__ in dicesim.__all__ and value.__module__.startswith("dicesim.")
    module = _FIRST_HOMES.get(value.__name__, "dicesim") if is_ours else value.__module__
    return f"from {module} import {value.__name__} as {name}"


def with_public_imports(text: str) -> str:
    for name, module in _FIRST_HOMES.items():
        text = text.replace(f"from {module} import {name} as ", f"from dicesim import {name} as ")
    return text

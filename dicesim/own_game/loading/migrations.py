"""Keeps the stored text of a notebook's game loadable, and its keys as they were.

Formats 1 to 3 store that text with imports from private modules that have since moved, and hash it so.
"""

import re

NOTEBOOK_FILE = "notebook.py"
"""The name under which a function from a script or notebook is stored."""

_STORED_HOMES = {
    "Dice": "dicesim.models.custom.dice",
    "DicesimError": "dicesim.errors",
    "model": "dicesim.models.custom.decorator",
    "odds": "dicesim.models.dice.odds",
}


def text_to_load(text: str) -> str:
    """Returns the text with imports that work today."""
    for name, module in _STORED_HOMES.items():
        text = text.replace(f"from {module} import {name} as ", f"from dicesim import {name} as ")
    return text


def text_to_hash(file_name: str, text: str) -> str:
    """Returns the text with those imports spelt as the stored keys have them."""
    if file_name != NOTEBOOK_FILE:
        return text
    for name, module in _STORED_HOMES.items():
        text = re.sub(rf"(?m)^from dicesim (?=import {name} as \w+$)", f"from {module} ", text)
    return text

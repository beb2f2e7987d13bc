"""A game's values as its author would write them."""

import reprlib
from enum import Enum
from typing import Any

import numpy as np

from dicesim.core.text import one_line, shortened
from dicesim.own_game.interrupts import raise_if_interrupt

_LONGEST_ITEM = 80


def told_text(item: Any) -> str:
    """For a trial's story, in which floats are rounded."""
    return item_text(item, rounds=True)


def item_text(item: Any, longest: int = _LONGEST_ITEM, *, rounds: bool = False) -> str:
    try:
        text = _ItemText(longest, rounds).repr(item)
    except BaseException as error:  # A game's own `__repr__` must not change how its trial goes.
        raise_if_interrupt(error)
        text = type(item).__name__
    text = one_line(text[: longest + 1])
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


class _ItemText(reprlib.Repr):
    """Writes a value without its memory address."""

    def __init__(self, longest: int, rounds: bool) -> None:
        super().__init__()
        self._rounds = rounds
        self.maxstring, self.maxlevel = longest, 3
        if longest > _LONGEST_ITEM:
            self.maxlist = self.maxtuple = self.maxdict = self.maxset = self.maxdeque = longest

    def repr_float(self, item: float, level: int) -> str:
        return str(shortened(item) if self._rounds else item)

    def repr_instance(self, item: Any, level: int) -> str:
        kind: Any = type(item)
        if isinstance(item, np.generic | np.ndarray):
            return self.repr1(item.tolist(), level - 1) if level > 0 else "..."
        if isinstance(item, Enum):
            return f"{kind.__name__}.{item.name}"
        if callable(item) and hasattr(item, "__name__"):
            return str(item.__name__)
        if kind.__str__ is not object.__str__ or kind.__repr__ is not object.__repr__:
            return str(item)
        fields = getattr(item, "__dict__", {}).items() if level > 0 else ()
        return f"{kind.__name__}({', '.join(f'{name}={self.repr1(v, level - 1)}' for name, v in fields)})"

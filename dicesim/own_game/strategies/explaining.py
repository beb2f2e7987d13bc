"""The words in which a trial's story explains a choice."""

import math
from collections.abc import Sequence
from typing import Any

from dicesim.core.measures.base import Floats
from dicesim.core.policy import NO_CHANCE
from dicesim.own_game.dice.item_text import told_text

_MOST_OPTIONS_TOLD = 12


def worths_text(options: Sequence[Any], values: Floats, has_counted: bool = False) -> str:
    told = [f"{told_text(o)} {v:.6g}" for o, v in zip(options, values, strict=False) if not math.isnan(v)]
    return _in_brackets("values from here on" if has_counted else "values", told)


def chances_text(options: Sequence[Any], chances: Floats) -> str:
    """Says nothing of a choice that is certain."""
    told = [
        f"{told_text(option)} {100 * chance:.4g}%"
        for option, chance in zip(options, chances, strict=False)
        if chance > NO_CHANCE
    ]
    return _in_brackets("at random", told) if len(told) > 1 else ""


def every_chance_text(options: Sequence[Any], chances: Floats) -> str:
    """The likeliest come first, since a long list is cut short."""
    order = sorted(range(len(options)), key=lambda at: -chances[at])[: _MOST_OPTIONS_TOLD + 1]
    return _in_brackets("chances", [f"{told_text(options[at])} {100 * chances[at]:.3g}%" for at in order])


def _in_brackets(title: str, told: list[str]) -> str:
    if len(told) > _MOST_OPTIONS_TOLD:
        told = [*told[:_MOST_OPTIONS_TOLD], "…"]
    return f" ({title}: {', '.join(told)})" if told else ""

"""Who chooses in a game, and what a result is worth to each of them. The solver and the learner share it."""

from collections.abc import Mapping
from typing import Any

from dicesim.core.measures.returned import Returned
from dicesim.core.text import listed

DRAW = "draw"
_WANTED = 'the winning player\'s name, or "draw", or else a dict with a payoff for every player'
Aims = Mapping[Any, bool]
"""It says of each mind whether it wants the lowest payoff. A mind is a player's name, or else that bool."""


class NoPayoffs(Exception):
    """A result does not say what each chooser gets."""


def two_aims_text(player: Any) -> str:
    return f"{player} wants the lowest payoff at only some choices. Keep to one aim."


def in_some_calls_text(word: str) -> str:
    return f"It gives `{word}=` in some calls of dice.decide. Give it in all of them."


def chooser_name(mind: Any, aims: Aims) -> str:
    if type(mind) is not bool:
        return str(mind)
    return f"the {'lowest' if mind else 'highest'} side" if len(aims) > 1 else "the player"


def payoffs_of(result: Any, aims: Aims, measure: Returned) -> list[float]:
    """Returns each mind's payoff in the game's own units, given the value of the main measure."""
    main = measure.name
    if type(next(iter(aims))) is bool:
        return [_sides_payoff(result, main)] * len(aims)
    if type(result) is tuple:
        if not measure.holds_payoffs:
            raise _refusal(main, f"It is a {measure.annotation}. Return the winner first, and this after it.")
        payoffs = dict(result)
        if missing := [mind for mind in aims if mind not in payoffs]:
            raise _refusal(
                main, f"It can return a dict without {missing[0]!r}. The players are {_names(aims)}."
            )
        if unpaid := [mind for mind in aims if payoffs[mind] is None]:
            raise _refusal(main, f"It can give {unpaid[0]!r} None. Every player needs a number.")
        return [payoffs[mind] for mind in aims]
    if result is None:
        raise _refusal(main, 'It can be None. Return "draw" where nobody wins.')
    if type(result) is not str:
        raise _refusal(
            main, f"It is a number, which might be a seat or a score. The players are {_names(aims)}."
        )
    if any(aims.values()):
        raise _refusal(main, "Nobody wants to lose, so leave out `lowest`.")
    if result in map(str, aims):
        return [float(result == str(mind)) for mind in aims]
    if result.casefold() != DRAW:
        raise _refusal(main, f"It can be {result!r}, but the players who choose are {_names(aims)}.")
    # Even a lone player would rather win.
    return [1 / max(2, len(aims))] * len(aims)


def _sides_payoff(result: Any, main: str) -> float:
    if result is None:
        raise NoPayoffs(f"Its main measure, {main}, can be None. A chooser needs a number for every ending.")
    if type(result) in (str, tuple):
        raise NoPayoffs(
            f"Its main measure, {main}, is not a number, so a chooser cannot tell what to aim for. "
            "Return a number first, or say who chooses, as in decide(options, sees=..., player=name)."
        )
    return float(result)


def _refusal(main: str, fault: str) -> NoPayoffs:
    return NoPayoffs(f"With `player=`, its main measure, {main}, must be {_WANTED}. {fault}")


def _names(aims: Aims) -> str:
    return listed(list(map(str, aims)))

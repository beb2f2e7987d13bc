"""Turns fixes into whole rolls to suggest. Each is tried first, so that none is itself refused."""

from collections.abc import Callable
from typing import NamedTuple

from dicesim.notation.parser.mistakes import Fix, Mistake

Check = Callable[[str], object]
"""Raises a `Mistake` for a roll that is refused."""

_LONGEST_SUGGESTED = 300
_MOST_FIXES_IN_A_ROLL = 12


class _Attempt(NamedTuple):
    roll: str
    has_guess: bool
    """Whether another mistake was mended in one of several ways."""
    obstacle: Mistake | None


def advice_on_mistake(mistake: Mistake, text: str, check: Check) -> str:
    """The sentences that follow the mistake's own message."""
    if len(text) > _LONGEST_SUGGESTED:
        return _in_part(mistake)
    attempts = [(_mended(fix, text, check), fix.purpose) for fix in mistake.fixes]
    sound = [(attempt, purpose) for attempt, purpose in attempts if not attempt.obstacle]
    if not sound:
        obstacles = [attempt.obstacle.message for attempt, _ in attempts if attempt.obstacle]
        return f" The nearest spelling is refused too. {obstacles[0]}"
    advice = _written([(attempt.roll, purpose) for attempt, purpose in sound])
    if any(attempt.has_guess for attempt, _ in sound):
        advice += " Check the whole roll: another part also had more than one meaning."
    return advice


def advice_on_warning(warning: Mistake, text: str, check: Check) -> str:
    if len(text) > _LONGEST_SUGGESTED:
        return _in_part(warning)
    rolls = [(fix.applied_to(text), fix.purpose) for fix in warning.fixes]
    return _written([(roll, purpose) for roll, purpose in rolls if not _refusal(roll, check)])


def _mended(fix: Fix, text: str, check: Check) -> _Attempt:
    """Any further mistakes are mended too, to the same purpose where they offer it."""
    roll, has_guess = fix.applied_to(text), False
    for _ in range(_MOST_FIXES_IN_A_ROLL):
        if not (further := _refusal(roll, check)):
            break
        alike = [other for other in further.fixes if other.purpose == fix.purpose]
        faithful = alike or [other for other in further.fixes if other.keeps_meaning]
        if not faithful:
            break
        has_guess |= not alike and len(further.fixes) > 1
        roll = faithful[0].applied_to(roll)
    return _Attempt(roll, has_guess, further)


def _refusal(roll: str, check: Check) -> Mistake | None:
    try:
        check(roll)
    except Mistake as mistake:
        return mistake
    return None


def _in_part(mistake: Mistake) -> str:
    """A long roll is neither shown nor tried again."""
    short = [fix for fix in mistake.fixes if 0 < len(fix.text) <= _LONGEST_SUGGESTED]
    return _written([(f"…{fix.text}…", fix.purpose) for fix in short])


def _written(choices: list[tuple[str, str]]) -> str:
    first_purposes = dict(reversed(choices))
    listed = [f"{roll} {first_purposes[roll]}" for roll in dict(choices)]
    return f" Write {', or '.join(listed)}." if listed else ""

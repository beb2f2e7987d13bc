"""The `learn` key of a sweep: how much its learned players practise."""

from typing import Any

from dicesim.core import limits
from dicesim.core.errors import InputError, suggestion
from dicesim.core.learning import Learning
from dicesim.sweep.numbers import whole_number
from dicesim.sweep.settings import Settings, is_yes_or_no, yes_or_no

_STOPPING_RULES = {
    "precision": "Remove precision. For narrower intervals, raise learners, as in `learn: {learners: 8}`.",
    "find": "Remove find, and ask `dicesim best` when the sweep has run.",
}


def read_learning(settings: Settings, is_own_game: bool, may_decide: bool) -> Learning | None:
    if (learning := _as_given(settings)) is None:
        return None
    with settings.placed("learn"):
        if not is_own_game:
            raise InputError(
                f"learn is for a game of your own that calls dice.decide, and {settings.model()} is a "
                "built-in model. Remove learn."
            )
        if not may_decide:
            raise InputError(
                "there is nothing to learn, since the game never calls dice.decide. Remove learn, or write "
                "each choice as dice.decide(options, sees=...)."
            )
    for key, fix in _STOPPING_RULES.items():
        if settings.get(key) is not None:
            with settings.placed(key):
                raise InputError(
                    f"{key} cannot go with learn, because more trials cannot narrow what the learners' own "
                    f"luck leaves in doubt. {fix}"
                )
    return learning


def _as_given(settings: Settings) -> Learning | None:
    given = settings.get("learn")
    if is_yes_or_no(given):
        return Learning() if yes_or_no(given, "learn") else None
    if not isinstance(given, dict):
        with settings.placed("learn"):
            if whole_number(given) is None:
                raise InputError(
                    "learn is true, a number of practice games such as 3e4, or a mapping such as "
                    f"{{games: 3e4, learners: 4}}, not {given!r}."
                )
            return Learning(_count(given, "games"))
    counts: dict[str, int] = {}
    for typed, value in given.items():
        with settings.placed("learn", typed):
            if (key := typed.strip().lower()) not in Learning._fields:
                raise InputError(f"learn has no key {typed!r}. {suggestion(typed, Learning._fields)}")
            if key in counts:
                raise InputError(f"{key!r} is repeated. Remove one.")
            counts[key] = _count(value, key)
    return Learning(**counts)


def _count(given: Any, key: str) -> int:
    name, most = ("practice games", limits.PRACTICE_GAMES) if key == "games" else (key, limits.LEARNERS)
    count = whole_number(given)
    if count is None or not 1 <= count <= most:
        raise InputError(f"learn takes a whole number of {name} from 1 to {most:,}, not {given!r}.")
    return count

"""Makes dice from their faces, and finds the faces that meet a condition."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from dicesim.core import limits
from dicesim.notation.parser.mistakes import Mistake
from dicesim.notation.parser.tree import Condition, Die, Run


def die_of(runs: tuple[Run, ...], at: int) -> Die:
    die = Die(_tidied(runs) if len(runs) > 1 else runs)
    if die.sides > limits.FACES:
        raise Mistake(at, f"This die has more than the limit of {limits.FACES:,} faces. Use fewer.")
    return die


def faces_meeting(die: Die, condition: Condition) -> int:
    low, high = _span(die, condition)
    return sum(max(0, min(run.high, high) - max(run.low, low) + 1) * run.copies for run in die.runs)


def without(die: Die, condition: Condition) -> Die:
    low, high = _span(die, condition)
    below = [run._replace(high=min(run.high, low - 1)) for run in die.runs if run.low < low]
    above = [run._replace(low=max(run.low, high + 1)) for run in die.runs if run.high > high]
    return Die((*below, *above))


def as_one_condition(die: Die, conditions: Sequence[Condition]) -> Condition | None:
    """Return one condition that names the same faces as all these, or None if they are scattered."""
    others = die
    for condition in conditions:
        others = without(others, condition) if others.runs else others
    faces = die.sides - others.sides
    ends = [Condition("<=", others.low - 1), Condition(">=", others.high + 1)] if others.runs else []
    # Each candidate names only such faces, so it names them all if it names as many.
    candidates = [*conditions, *(ends or [Condition("<=", die.high)])]
    return next((each for each in candidates if faces_meeting(die, each) == faces), None)


def _span(die: Die, condition: Condition) -> tuple[int, int]:
    operator, value = condition
    low = min(die.low, value) if operator == "<=" else value
    return low, max(die.high, value) if operator == ">=" else value


def _tidied(runs: tuple[Run, ...]) -> tuple[Run, ...]:
    """The same faces in the one form that `Die` asks for, without listing them all."""
    changes: Counter[int] = Counter()
    for run in runs:
        changes[run.low] += 1
        changes[run.high + 1] -= 1
    tidy, copies = [], 0
    for edge, following in pairwise(sorted(edge for edge, change in changes.items() if change)):
        copies += changes[edge]
        if copies:
            tidy.append(Run(edge, following - 1, copies))
    return tuple(tidy)

"""Numbers and ranges as people write them, in a file or on the command line."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from dicesim.core import limits
from dicesim.core.errors import InputError

_RANGE = re.compile(r"\s*([+-]?\d{1,18})\s*\.\.\s*([+-]?\d{1,18})\s*")
_NUMBER = r"([+-]?(?:\d{1,18}(?:\.\d{1,18})?|\.\d{1,18}))"
_STEPPED = re.compile(rf"\s*{_NUMBER}\s*\.\.\s*{_NUMBER}\s*by\s*{_NUMBER}\s*", re.IGNORECASE)
_GROUPED = re.compile(r"\d{1,3}([,\s']\d{3})+")


def whole_number(value: Any) -> int | None:
    """Read 100000000, 1e8, 100_000_000 and 100,000,000 alike. Return None for anything else."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if isinstance(value, int):
        return value
    text = str(value).strip().replace("−", "-")
    try:
        number = Decimal(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text)
    except InvalidOperation:
        return None
    if not number.is_finite() or number.adjusted() > 40 or number != number.to_integral_value():
        return None
    return int(number)


def inclusive_range(value: Any) -> Sequence[float] | None:
    """Read `1..20`, `0..700 by 50` and `0..1 by 0.05`. Return None for anything else."""
    text = value.replace("−", "-") if isinstance(value, str) else ""
    if not (match := _RANGE.fullmatch(text) or _STEPPED.fullmatch(text)):
        return None
    first, last, step = map(Decimal, [*match.groups(), "1"][:3])
    if first > last:
        raise InputError(f"the range {value} runs backwards. Write {last}..{first}.")
    if step <= 0:
        raise InputError(f"the step of {value} must be more than 0.")
    if all(number == number.to_integral_value() for number in (first, step)):
        return range(int(first), math.floor(last) + 1, int(step))
    if (last - first) / step > limits.OUTCOMES:
        raise InputError(f"the range {value} has over {limits.OUTCOMES:,} values. Take a larger step.")
    return [float(first + at * step) + 0.0 for at in range(int((last - first) // step) + 1)]


def trial_count(value: Any, name: str = "trials") -> int:
    count = whole_number(value)
    if count is None or count < 1:
        raise InputError(f"{name} must be a positive whole number, such as 1000 or 1e8, not {value!r}.")
    if count > limits.TRIALS:
        raise InputError(f"{name} is over the limit of {limits.TRIALS:.0e} a cell. Ask for fewer.")
    return count


def trial_range(text: str) -> range:
    number = whole_number(text)
    trials = inclusive_range(text) if number is None else range(number, number + 1)
    if not isinstance(trials, range) or trials.step > 1 or trials.start < 0 or trials.stop > limits.TRIALS:
        raise InputError(f"--range takes trial numbers from 0, such as 7 or 0..999, not {text!r}.")
    return trials

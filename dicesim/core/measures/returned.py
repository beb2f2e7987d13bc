"""The kinds of measure that a user's game can return. Their values are plain Python, and may be None."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import Label, Measure, Stored
from dicesim.core.statistics import NO_LIMITS, YES_OR_NO, Limits
from dicesim.core.text import shortened

MOST_GROUPS = 20
_LATER_FIELDS = ("optional", "given", "seen_as_bool")


class WrongKind(TypeError):
    pass


@dataclass(frozen=True)
class Returned(Measure):
    name: str
    long_name: str
    units: str = ""
    binary: bool = False
    optional: bool = False
    given: str = ""
    seen_as_bool: bool = field(default=False, kw_only=True)
    """The game has no annotation, and returned only True or False when it was tried."""

    annotation: ClassVar[str]
    """What a game declares in order to return this kind."""
    is_number: ClassVar[bool] = False
    is_integer: ClassVar[bool] = False
    is_label: ClassVar[bool] = False
    holds_payoffs: ClassVar[bool] = False
    """A checked value is pairs of a label and a number, which may be what each player gets."""
    dims: tuple[str, ...] = field(default=(), init=False, repr=False)

    @abstractmethod
    def checked(self, value: Any) -> Any:
        """A value other than None, in a form that can be hashed. Raises `WrongKind`, or `ValueError`."""

    @abstractmethod
    def exact(self, chances: Mapping[Any, float], left_out: float) -> Stored:
        """Make the exact answer from the probability of each checked value."""

    def limits(self, span: Limits = NO_LIMITS) -> Limits:
        return YES_OR_NO if self.seen_as_bool else super().limits(span)

    def groups(self, values: NDArray) -> list[Label] | None:
        """The values by which these trials can be split; None if there are too many."""
        return None

    def to_json(self) -> dict[str, Any]:
        """Omit unset fields that format 1 lacks."""
        stored = {each.name: getattr(self, each.name) for each in fields(self) if each.init}
        return {name: value for name, value in stored.items() if value or name not in _LATER_FIELDS}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            **{each.name: stored[each.name] for each in fields(cls) if each.init and each.name in stored}
        )

    @classmethod
    def width(cls, versions: Any, spans: Any) -> int:
        return 0

    def labelled(self, value: Any) -> list[tuple[Any, ...]]:
        return [(value,)]

    def plain(self, value: Any) -> Any:
        """Give a checked value other than None as numbers, labels, lists and dicts, which JSON can hold."""
        return value

    def told(self, value: Any) -> str:
        """Write a checked value other than None, as a trial's story shows it."""
        return str(shortened(value))


def plain_number(number: float | None) -> float | None:
    """Numbers in a list or a dict are held as floats, and the whole ones are shown as ints."""
    return int(number) if number is not None and abs(number) < 2**53 and number.is_integer() else number


def present(values: NDArray, dtype: type) -> NDArray:
    """Return the values that are not None."""
    return values[np.not_equal(values, None)].astype(dtype) if values.dtype == object else values  # type: ignore[call-overload]

"""What every kind of measure provides. A measure is one thing that a trial yields.

Measures are stored with the results, which are therefore read without the model.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import InputError
from dicesim.core.statistics import NO_LIMITS, YES_OR_NO, FewTrials, Limits

if TYPE_CHECKING:
    import xarray as xr

Label = str | int | float | bool
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
NO_INTEGERS: Integers = np.empty(0, np.int64)
FORMAT_WITH_NEW_KINDS = 3
FORMAT_WITH_LEARNERS = 4
FORMAT_WITH_COLLECTIONS = 4
BY_LEARNER = "^"
"""The name, among a learned cell's totals, of those for each learner. No measure can have it."""

PutArray = Callable[[str, NDArray], list[int]]
"""Appends to the ledger segment's array of that name, and gives the start and stop of the slice."""
GetArray = Callable[[str, list[int]], NDArray]


class Stored(ABC):
    """Numbers that the ledger keeps for one measure of one cell."""

    stored_as: ClassVar[str]
    """Names the class in the stored format, and so can never change."""

    @abstractmethod
    def pack(self, put: PutArray) -> list[Any]:
        """Return the fields as JSON values."""

    @classmethod
    @abstractmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self: ...

    def format_version(self) -> int:
        """Return the lowest version of the stored format that can hold it."""
        return 1

    def details(self) -> dict[str, Any]:
        """Further JSON values, stored apart, where a release that does not know them passes over them."""
        return {}

    @property
    def is_whole(self) -> bool:
        """Whether an exact answer has the chances, and not just the mean."""
        return True

    def rules_out(self, label: Any) -> bool:
        """Whether it shows that no trial has this value."""
        return False

    def with_details(self, details: dict[str, Any]) -> Self:
        return self


class Total(Stored):
    """What some trials add up to. Totals add exactly, however the trials were split."""

    @abstractmethod
    def __add__(self, later: Self) -> Self: ...

    def check_limits(self, measure: str) -> None:
        """Raises `DicesimError` if it has grown too large to keep."""


Totals = dict[str, Total]
"""Totals, by the measure's name."""
Answers = dict[str, Stored]
"""Exact answers, by the measure's name. A measure that has none is left out."""


def add_totals(earlier: Totals, later: Totals) -> Totals:
    """The totals of two adjoining ranges of trials. One that either range lacks would be incomplete."""
    if not earlier or not later:
        return earlier or later
    return {name: total + later[name] for name, total in earlier.items() if name in later}


class Span(NamedTuple):
    """Bounds on a measure's values, known before any trial. A tally's are before its divisor."""

    low: int
    high: int
    distinct: int


class Measure(ABC):
    """Immutable and hashable. Cells may hold different versions of it: boards differ in their squares."""

    kind: ClassVar[str]
    """Names the class in the stored format, and so can never change."""
    stored_classes: ClassVar[tuple[type[Stored], ...]]
    """The classes of its totals and exact answers."""
    has_thresholds: ClassVar[bool] = False
    is_binned: ClassVar[bool] = False
    """Its outcomes are bins, each of which stands for many results."""
    optional: bool = False
    """A trial may have no value."""
    given: str = ""
    """The condition that decides which trials have one, as in "won=1". It is never stored."""

    name: str
    long_name: str
    units: str
    binary: bool
    """Every value is 0 or 1, so that its mean is a proportion."""
    dims: tuple[str, ...]
    """The dimensions of one trial's value; none for a single number."""

    @abstractmethod
    def count(self, values: NDArray, start: int) -> Total:
        """Adds up the values of consecutive trials, of which the first is trial `start`."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, stored: dict[str, Any]) -> Self: ...

    @classmethod
    @abstractmethod
    def width(cls, versions: Collection[Self], spans: Collection[Span]) -> int:
        """How many numbers a cell will take in the dataset's widest variable; 0 if that is unknown."""

    @classmethod
    @abstractmethod
    def few_trials_in(cls, data: "xr.Dataset") -> FewTrials | None:
        """Do as `MeasureTable.few_trials` from a dataset alone. Return None for another kind's dataset."""

    @abstractmethod
    def half_width(self, total: Any, trials: int, span: Limits = NO_LIMITS) -> float:
        """The furthest that any of its 95% intervals reaches to one side, which `precision` bounds.

        A mean that has no interval is passed over here. `has_mean_interval` tells of it.
        """

    @abstractmethod
    def comparisons(self, answer: Any) -> int:
        """How many statistical tests `disagreement` makes."""

    @abstractmethod
    def disagreement(self, total: Any, answer: Any, trials: int, allowed_surprise: float) -> str:
        """How the trials contradict the exact answer, or nothing.

        Where the answer is right, each side of each test fails with a chance under exp(-allowed_surprise).
        """

    @abstractmethod
    def labelled(self, value: Any) -> Sequence[tuple[Label, ...]]:
        """One trial's value as rows, each with a label for each of `dims` and then a number."""

    def limits(self, span: Limits = NO_LIMITS) -> Limits:
        """What its results lie between, given the `span` that a cell's rules state."""
        return YES_OR_NO if self.binary else span

    def has_mean_interval(self, total: Any, trials: int, span: Limits) -> bool:
        """Whether every mean has an interval: its trials have shown some spread, or the rules bound it."""
        return True

    def valid(self, total: Any, trials: int) -> int:
        """How many of the trials had a value."""
        return trials

    def format_version(self) -> int:
        """Return the lowest version of the stored format that can hold it."""
        return FORMAT_WITH_NEW_KINDS if self.optional else 1

    def threshold(self, number: float) -> float:
        """Check a threshold that a sweep asks for. Raise `InputError` if the number cannot be one."""
        if number != int(number) or abs(number) >= 2**63:
            raise InputError(f"thresholds are whole numbers or ranges such as 1..20, not {number!r}.")
        return int(number)

    def fewest_trials(self, precision: float) -> float:
        """With fewer trials than this, `half_width` is sure to be over `precision`."""
        return 0

    @property
    def coordinate_names(self) -> set[str]:
        """The names that its dataset takes from the model, which no axis can then have."""
        return set(self.dims)

"""Rankings in words, shared by `best`, the general findings and the games' own."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.documents.document import key_text
from dicesim.core.measures.base import Label
from dicesim.core.samples import is_sample, labels_with_settings
from dicesim.core.text import listed

if TYPE_CHECKING:
    import xarray as xr

_MOST_RANGES = 4


class Place(NamedTuple):
    """The options that share one place in one contest."""

    standing: int
    positions: list[int]
    values: NDArray
    is_exact: bool
    lowest_wins: bool
    closest_to: float | None = None

    @property
    def best_first(self) -> list[int]:
        """The positions, so that a list which is cut short still names those that did best."""
        if not self.is_uncertain:
            return self.positions
        shortfall = self.values if self.lowest_wins else -self.values
        if self.closest_to is not None:
            shortfall = np.abs(self.values - self.closest_to)
        order = np.argsort(shortfall, kind="stable")
        return [self.positions[at] for at in order]

    def value_text(self, number: Callable[[float], str]) -> str:
        """One number, or a range where those who share the place gave different results."""
        ends = (number(end.reduce(self.values)) for end in (np.fmin, np.fmax))
        return " to ".join(dict.fromkeys(ends)).replace("nan", "an unknown value").replace("inf", "∞")

    @property
    def is_uncertain(self) -> bool:
        """Whether the options' results differ, but by too little to say which is ahead."""
        return not self.is_exact and len(self.values) > 1 and not (self.values == self.values[0]).all()

    @property
    def tie(self) -> str:
        """Why the options share the place. It is empty if there is only one."""
        if len(self.positions) < 2:
            return ""
        if self.is_exact:
            return "tied"
        return "too close to call" if self.is_uncertain else "no difference seen"


def contests(ranking: "xr.Dataset") -> Iterator[list[Place]]:
    """The places in each contest of `statistics.rank`. Contests and options are in row-major order."""
    is_exact = ranking.is_exact.values.ravel().tolist()
    goal = ranking.attrs["lowest"], ranking.attrs.get("closest_to")
    shape = len(is_exact), ranking.standing.size // max(1, len(is_exact))
    standings, values = (ranking[name].values.reshape(shape) for name in ("standing", "value"))
    for standing, value, exact in zip(standings, values, is_exact, strict=True):
        chosen = {int(place): np.flatnonzero(standing == place) for place in np.unique(standing) if place}
        yield [Place(place, at.tolist(), value[at], exact, *goal) for place, at in chosen.items()]


def places_of(ranking: "xr.Dataset") -> list[Place]:
    """Return the places of a ranking that has one contest."""
    [places] = contests(ranking)
    return places


def option_name(dim: str, label: Label) -> str:
    """A bare number or `true` would say nothing in a sentence."""
    return label if isinstance(label, str) and not label.isdigit() else setting(dim, key_text(label))


def option_names(data: "xr.Dataset", dim: str) -> list[str]:
    """Numbered things that also have names, such as squares, go by both."""
    if is_sample(data.coords, dim):
        return [f"{dim} {label}" for label in labels_with_settings(data.coords, dim)]
    labels = data[dim].values.tolist()
    for name, further in data.coords.items():
        if further.dims == (dim,) and name != dim:
            return [f"{text} ({key_text(n)})" for text, n in zip(further.values, labels, strict=True)]
    return [option_name(dim, label) for label in labels]


def setting(dim: str, *values: str) -> str:
    return f"{'N' if dim == 'threshold' else dim} = {listed(values)}"


def quantity_name(measure: str, show: str, is_chance: bool) -> str:
    """Name one variable of a measure in a sentence, as in "the mean of rounds"."""
    if show == "at_least":
        return f"the chance of {measure} ≥ N"
    names = {"expected_value": "mean", "std_dev": "standard deviation"}
    return f"the {'chance' if is_chance else names.get(show, show)} of {measure}"


def span_texts(numbers: Sequence[Label]) -> list[str]:
    """Only consecutive whole numbers make a range: nothing is known of a value that was skipped."""
    runs = [[numbers[0]]]
    for earlier, later in pairwise(numbers):
        if isinstance(later, int) and earlier == later - 1:
            runs[-1].append(later)
        else:
            runs.append([later])
    texts = [_range_text(run[0], run[-1]) for run in runs]
    return texts if len(texts) <= _MOST_RANGES else [f"{texts[0]}, {texts[1]}, …, {texts[-1]}"]


def _range_text(first: Label, last: Label) -> str:
    """A dash would be hard to read beside a minus sign."""
    return str(first) if first == last else f"{first}{' to ' if str(first).startswith('-') else '–'}{last}"

"""A counter's mean and spread, by linear equations that leave nothing out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dicesim.core.measures.base import Floats, Integers
from dicesim.core.statistics import clean_sum
from dicesim.core.truncation import MeanAndSpread
from dicesim.solving.flow import visits
from dicesim.solving.graph import Components, Graph

_LEAST_VARIANCE = 1e-6
"""Below this share of the mean square, the subtraction leaves a variance too few digits."""


class Sums(NamedTuple):
    """Sums over all visits to each node: of 1, of the counter once it has gained there, of its square."""

    mass: Floats
    first: Floats
    second: Floats

    def deviations(self, floor: float) -> Floats:
        """The counter's standard deviation at each node; 0 where it is lost in rounding or rarity."""
        with np.errstate(divide="ignore", invalid="ignore"):
            square = self.second / self.mass
            variance = square - (self.first / self.mass) ** 2
            return np.sqrt(np.where((self.mass > floor) & (variance > _LEAST_VARIANCE * square), variance, 0))


class Ends(NamedTuple):
    """Some nodes at which a result is a counter plus that node's own start."""

    nodes: Integers
    starts: list[int]
    sums: Sums


def counter_sums(graph: Graph, parts: Components, mass: Floats, gains: Floats) -> Sums:
    if not gains.any():
        return Sums(mass, np.zeros(len(mass)), np.zeros(len(mass)))
    first = visits(graph, parts, gains * mass)
    return Sums(mass, first, visits(graph, parts, gains * (2 * first - gains * mass)))


def moments_at(groups: Sequence[Ends]) -> MeanAndSpread | None:
    """Find the moments of plays that end here; None if none do, or floats cannot hold the starts."""
    starts = [start for group in groups for start in group.starts]
    origin = min(starts, key=abs, default=0)
    if any(abs(start - origin) >= 2**53 for start in starts):
        return None
    mean = square = whole = 0.0
    for group in groups:
        mass, first, second = (part[group.nodes] for part in group.sums)
        start = np.array([each - origin for each in group.starts], float)
        whole += mass.sum()
        mean += (first + start * mass).sum()
        square += (second + 2 * start * first + start**2 * mass).sum()
    if not whole:
        return None
    mean, square = mean / whole, square / whole
    variance = square - mean**2
    std_dev = math.sqrt(variance) if variance > _LEAST_VARIANCE * square else math.nan
    return MeanAndSpread(float(clean_sum(origin, mean)), std_dev)

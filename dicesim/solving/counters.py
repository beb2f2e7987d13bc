"""The values of a chain's counters where it ends, within an allowance of work.

What cannot be finished is foreseen from the counters' moments, and is not begun.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dicesim.core.measures.base import Floats, Integers
from dicesim.solving.graph import LOOPING, PASSING, Components, Graph
from dicesim.solving.moments import Sums, counter_sums
from dicesim.solving.spread import WORK_AN_EDGE, Spread, spread

Weights = tuple[int, ...]
"""A multiple of each counter. Their sum is itself a counter."""

_LARGEST_GAIN = 2**40
_SHARE_WITH_NO_FLOOR, _SHARE_BEFORE_THE_LAST_FLOOR, _SHARE_AT_THE_LAST_FLOOR = 0.1, 0.3, 0.9
"""These are shares of the work that is left, so that a failure leaves some for the next attempt."""
_SURELY_KEPT = 1e-9
"""A node that is visited more often than this keeps the bulk of its values, at any floor."""


class TooWide(Exception):
    """The counters take too many values to list."""


class Joint(NamedTuple):
    """Where a chain ends and what its counters then are, the likeliest first."""

    nodes: Integers
    counters: Integers
    """A row for each entry. A counter that was not asked for is 0."""
    chances: Floats
    dropped: float


class Counters:
    def __init__(self, graph: Graph, parts: Components, mass: Floats, gains: Integers, work: float) -> None:
        """`gains` has a row for each node and a column for each counter. `work` counts numbers moved."""
        self._graph, self._parts, self._mass, self._gains = graph, parts, mass, gains
        self.work_left = work
        self._is_in_a_loop = (parts.of_node >= 0) & (parts.kinds[parts.of_node] == LOOPING)
        self._sums: dict[bytes, Sums] = {}
        self._least_work: dict[Weights, float] = {}
        self._spreads: dict[tuple[Weights, float], Spread | None] = {}

    def spend(self, work: float) -> None:
        """Pay for work that is about to be done on the values."""
        if work > self.work_left:
            raise TooWide
        self.work_left -= work

    def sums(self, weights: Weights) -> Sums:
        return self._sums_of(self._gains @ np.array(weights, float))

    def spread(self, weights: Weights, floors: Sequence[float]) -> Spread:
        """Spread at the first of the rising `floors` that is affordable. Without loops, try none first."""
        if int(np.abs(self._gains).max(initial=0)) * sum(map(abs, weights)) > _LARGEST_GAIN:
            raise TooWide
        attempts = [(floor, _SHARE_BEFORE_THE_LAST_FLOOR) for floor in floors[:-1]]
        attempts.append((floors[-1], _SHARE_AT_THE_LAST_FLOOR))
        if (self._parts.kinds == PASSING).all():
            attempts.insert(0, (0.0, _SHARE_WITH_NO_FLOOR))
        for floor, share in attempts:
            work = int(share * self.work_left)
            if (weights, floor) not in self._spreads and self.least_work(weights) < work:
                found, done = spread(self._graph, self._parts, self._gains @ weights, floor, work)
                self._spreads[weights, floor] = found
                self.work_left -= done
            if found := self._spreads.get((weights, floor)):
                return found
        raise TooWide

    def joint(self, nodes: Sequence[int], wanted: Sequence[int], floors: Sequence[float]) -> Joint:
        """The `wanted` counters are followed together, as the digits of one number."""
        size = self._gains.shape[1]
        weights, digits, stride, dropped = [0] * size, [], 1, 0.0
        for counter in wanted:
            alone = self.spread(self._only(counter), floors)
            values = alone.values[np.isin(alone.nodes, nodes)]
            low, width = (int(values.min()), int(np.ptp(values)) + 1) if len(values) else (0, 1)
            digits.append((counter, low, width, stride))
            weights[counter], stride = stride, stride * width
            if len(wanted) > 1:  # A value outside its width is read as another.
                dropped += alone.dropped.chance
        found = self.spread(tuple(weights), floors)
        entries = np.flatnonzero(np.isin(found.nodes, nodes))
        entries = entries[np.argsort(-found.chances[entries], kind="stable")]
        numbers = found.values[entries] - sum(low * stride for _, low, _, stride in digits)
        counters = np.zeros((len(entries), size), np.int64)
        for counter, low, width, stride in digits:
            counters[:, counter] = numbers // stride % width + low
        return Joint(found.nodes[entries], counters, found.chances[entries], dropped + found.dropped.chance)

    def least_work(self, weights: Weights) -> float:
        """A low estimate for `spread`. Values reach over at least twice their standard deviation."""
        if weights not in self._least_work:
            gains, edges = self._gains @ weights, self._graph.count
            widths = 2 * self.sums(weights).deviations(_SURELY_KEPT) / (int(np.gcd.reduce(gains)) or 1)
            outside_loops = (widths * edges)[~self._is_in_a_loop].sum()
            self._least_work[weights] = float(outside_loops + WORK_AN_EDGE * self._rounds(gains) @ edges)
        return self._least_work[weights]

    def least_states_without_counters(self) -> float:
        """A low estimate of the nodes that the chain would have, if the counters were part of each."""
        values = np.ones(len(self._mass))
        for gains in self._gains.T:
            if largest := np.abs(gains[self._is_in_a_loop]).max(initial=0):
                in_loops = self._sums_of(np.where(self._is_in_a_loop, gains, 0))
                values = np.maximum(values, 2 * in_loops.deviations(_SURELY_KEPT) / largest)
        return float(values[self._is_in_a_loop & ~self._gains.any(axis=1)].sum())

    def _rounds(self, gains: Integers) -> Floats:
        """In how many rounds each node of the busiest loop holds something. Each gain begins a new round."""
        of_node, gaining = self._parts.of_node, self._is_in_a_loop & (gains != 0)
        if not gaining.any():
            return np.zeros(len(gains))
        busiest = of_node == np.argmax(np.bincount(of_node[gaining], self._mass[gaining]))
        return np.where(busiest, 2 * self._sums_of(gaining & busiest).deviations(_SURELY_KEPT), 0)

    def _sums_of(self, gains: np.ndarray) -> Sums:
        """The sums are never refused: a mean is worth having, and costs about what the chances did."""
        gains = gains.astype(float)
        if (key := hashlib.sha256(gains.tobytes()).digest()) not in self._sums:
            self._sums[key] = counter_sums(self._graph, self._parts, self._mass, gains)
            self.work_left -= 2 * WORK_AN_EDGE * int(self._graph.count.sum())
        return self._sums[key]

    def _only(self, counter: int) -> Weights:
        return tuple(int(each == counter) for each in range(self._gains.shape[1]))

"""From the chances of a game's endings, and of its counters there, to each measure's distribution."""

import math
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.measures.base import NO_INTEGERS, Answers, Label, Stored
from dicesim.core.measures.outcome import Distribution
from dicesim.core.measures.returned import MOST_GROUPS, Returned
from dicesim.core.measures.splits import MOST_LEFT_OUT, SPLITS, Splits, conditions_among, exact_among
from dicesim.core.statistics import clean_sum
from dicesim.core.truncation import MeanAndSpread, Weighted, moments_with_doubt
from dicesim.own_game.guard import marker
from dicesim.own_game.states.attempt import Signal
from dicesim.own_game.states.endings import Ending, Endings
from dicesim.own_game.states.exploring import Explorer, Flow, GameFailed
from dicesim.solving.flow import visits
from dicesim.solving.graph import PASSING
from dicesim.solving.spread import Spread, spread

_LARGEST, _HOPELESS = 2**63, 10**150
_UNSHOWN_TAIL = 1e-18
_FLOORS = {"sum": [1e-24, 1e-16], "yes or no": [1e-24, 1e-16], "other": [1e-110, 1e-24]}
"""Below which a counter's chances are dropped, by what the measure is. A lower floor costs more."""
_NUMBERS_A_UNIT = 250
_HARMLESS_FAILURE = 1e-30


def _where(ending: Ending, condition: Ending, label: Label) -> Ending:
    """It has no value unless the condition, which depends on counters, has that label."""
    reads = tuple(sorted({*ending.reads, *condition.reads}))
    return Ending(
        lambda *counters: ending.value(*counters) if condition.value(*counters) == label else None,
        None,
        reads,
    )


class _TooWide(Signal):
    """A counter takes too many values to list."""


class AnswerFinder:
    def __init__(self, explorer: Explorer, flow: Flow) -> None:
        self._explorer, self._flow, self._budget = explorer, flow, explorer.budget
        self._endings = Endings(explorer.machine, explorer.states)
        self._nodes = [node for node in explorer.endings if flow.parts.of_node[node] >= 0]
        unknown = explorer.unknown()
        unknown = unknown[flow.parts.of_node[unknown] >= 0]
        self.lost = max(float(flow.mass[unknown].sum()), 1e-300 * bool(len(unknown)))
        self._gains = np.zeros((len(flow.mass), len(self._endings.counters)), np.int64)
        self._gains[explorer.gains] = np.reshape(
            [explorer.states[node][2:] for node in explorer.gains],
            (len(explorer.gains), self._gains.shape[1]),
        )
        self._spreads: dict[Any, Spread | None] = {}
        self._zeros = [0] * self._gains.shape[1]
        self.is_whole = True

    def answers(self) -> Answers:
        outcomes, found, parts = self._explorer.machine.game.outcomes, dict[str, Any](), dict[str, Any]()
        endings = [{node: self._endings.at(node, at) for node in self._nodes} for at in range(len(outcomes))]
        values = []
        for outcome, own in zip(outcomes, endings, strict=True):
            found[outcome.name], seen = self._answer(outcome, own)
            self.is_whole &= seen is not None
            values.append(seen)
        for at, condition in enumerate(conditions_among(outcomes)):
            is_small = (seen := values[at]) is not None and len(seen) <= MOST_GROUPS + 1
            if is_small and all(type(value) is not int or value in (0, 1) for value in seen or ()):
                labels = condition.groups(np.fromiter(seen or (), object))
                parts |= (
                    {condition.name: {label: self._given(at, label, endings) for label in labels}}
                    if labels
                    else {}
                )
        found[SPLITS] = Splits(parts) if parts else None
        return {name: answer for name, answer in found.items() if answer is not None}

    def _given(self, condition: int, label: Label, endings: list[dict[int, Ending]]) -> Answers:
        holds = {
            node: ending
            for node, ending in endings[condition].items()
            if ending.reads or self._value(ending, node, self._zeros) == label
        }
        found = {}
        for at, outcome in enumerate(self._explorer.machine.game.outcomes):
            own = {
                n: _where(endings[at][n], e, label) if e.reads else endings[at][n] for n, e in holds.items()
            }
            if at != condition and (answer := self._answer(outcome, own, is_part=True)[0]):
                found[outcome.name] = answer
        return found

    def _answer(
        self, outcome: Returned, endings: dict[int, Ending], is_part: bool = False
    ) -> tuple[Stored | None, Collection[Any] | None]:
        """Among the plays that have a value. Also gives the values, unless there are too many."""
        groups: defaultdict[Any, dict[int, Ending]] = defaultdict(dict)
        starts = {n: self._value(e, n, self._zeros) for n, e in endings.items() if e.weights is not None}
        for node, ending in endings.items():
            if starts.get(node, 0) is not None:
                groups[ending.weights, ending.reads][node] = ending
        is_sum = all(weights is not None for weights, _ in groups)
        moments = (
            self._moments_of_sums(groups, starts) if is_sum and any(reads for _, reads in groups) else None
        )
        chances, lost = defaultdict[Any, float](float), 0.0
        floors = _FLOORS["sum" if is_sum else "yes or no" if outcome.binary else "other"]
        try:
            for (weights, reads), group in groups.items():
                if weights is None:
                    lost += self._add_others(chances, group, reads, floors)
                else:
                    lost += self._add_sums(chances, group, starts, weights, floors)
            if len(chances) > limits.OUTCOMES or lost + self.lost > MOST_LEFT_OUT:
                raise _TooWide
        except _TooWide:
            mean = (
                Distribution(NO_INTEGERS, np.empty(0), math.nan, moments)
                if moments and not self.lost
                else None
            )
            return mean, None
        chances.pop(None, None)
        if not outcome.is_integer:
            answer = exact_among(outcome, chances, lost + self.lost)
            try:
                outcome.count(np.fromiter(chances, object), 0).check_limits(outcome.name)
            except DicesimError:
                return None, None
            return answer, chances
        whole = sum(chances.values()) if is_part or outcome.optional else 1.0
        if not whole or lost + self.lost > MOST_LEFT_OUT * whole:
            return None, chances
        shares = {value: chance / whole for value, chance in chances.items()}
        return _distribution(shares, outcome, self.lost / whole, lost / whole, moments), chances

    def _value(self, ending: Ending, node: int, counters: list[int], chance: float | None = None) -> Any:
        """A failure that is too rare to matter stands as a result that is too large to show."""
        marker.note_solver_alive()
        try:
            return ending.value(*counters)
        except Exception as error:
            if (self._flow.mass[node] if chance is None else chance) > _HARMLESS_FAILURE:
                raise GameFailed(error) from None
            return _LARGEST if self._explorer.machine.game.has_only_ints else None

    def _spread(self, weights: tuple[int, ...], floors: list[float]) -> Spread:
        marker.slots[marker.PLACE] = marker.IDLE
        if np.abs(self._gains).max(initial=0) * sum(map(abs, weights)) > 2**40:
            raise _TooWide
        has_loops = (self._flow.parts.kinds != PASSING).any()
        attempts = [(0.0, 0.1)] * (not has_loops) + [
            (floor, 1.0 if floor == floors[-1] else 0.3) for floor in floors
        ]
        for floor, share in attempts:
            if (weights, floor) not in self._spreads:
                work = int(share * _NUMBERS_A_UNIT * self._budget.work)
                self._spreads[weights, floor] = spread(
                    self._flow.graph, self._flow.parts, self._gains @ weights, floor, work
                )
            if found := self._spreads[weights, floor]:
                return found
        raise _TooWide

    def _add_sums(
        self,
        chances: Any,
        group: dict[int, Ending],
        starts: dict[int, int],
        weights: tuple[int, ...],
        floors: list[float],
    ) -> float:
        if not any(weights):
            for node in group:
                chances[starts[node]] += self._flow.mass[node]
            return 0.0
        found = self._spread(weights, floors)
        for node, value, chance in zip(*(part.tolist() for part in found[:3]), strict=True):
            if node in group:
                chances[starts[node] + value] += chance
        return found.lost

    def _add_others(
        self, chances: Any, group: dict[int, Ending], reads: tuple[int, ...], floors: list[float]
    ) -> float:
        """Several counters are followed as the digits of one number."""
        size, nodes = self._gains.shape[1], list(group)
        weights, digits, stride, lost = [0] * size, [], 1, 0.0
        for place in reads:
            alone = self._spread(tuple(int(at == place) for at in range(size)), floors)
            values = alone.values[np.isin(alone.nodes, nodes)]
            low, width = (int(values.min()), int(np.ptp(values)) + 1) if len(values) else (0, 1)
            digits.append((place, low, width, stride))
            weights[place], stride, lost = stride, stride * width, lost + alone.lost * (len(reads) > 1)
        found = self._spread(tuple(weights), floors)
        entries = np.flatnonzero(np.isin(found.nodes, nodes))
        if 3 * len(entries) > self._budget.work:
            raise _TooWide
        origin, counters = sum(low * stride for _, low, _, stride in digits), [0] * size
        entries = entries[np.argsort(-found.chances[entries], kind="stable")]
        for at, (node, number, chance) in enumerate(
            zip(*(part[entries].tolist() for part in found[:3]), strict=True)
        ):
            for place, low, width, stride in digits:
                counters[place] = (number - origin) // stride % width + low
            chances[value := self._value(group[node], node, counters, chance)] += chance
            if (
                type(value) is int and abs(value) >= _HOPELESS
            ):  # The rarer ones could be too large to work out.
                return lost + found.lost + float(found.chances[entries[at:]].sum())
        return lost + found.lost

    def _moments_of_sums(self, groups: Any, starts: dict[int, int]) -> MeanAndSpread | None:
        """By linear equations, which leave nothing out."""
        graph, parts, mass = self._flow
        known = [start for start in starts.values() if start is not None]
        origin = min(known, key=abs, default=0)
        if any(abs(start - origin) >= 2**53 for start in known):
            return None
        mean = square = whole = 0.0
        for (weights, _), group in groups.items():
            gains, nodes = self._gains @ np.array(weights, float), list(group)
            start = np.array([starts[node] - origin for node in nodes], float)
            first = visits(graph, parts, gains * mass) if any(weights) else np.zeros(len(mass))
            second = visits(graph, parts, gains * (2 * first - gains * mass)) if any(weights) else first
            whole += mass[nodes].sum()
            mean += (first[nodes] + start * mass[nodes]).sum()
            square += (second[nodes] + 2 * start * first[nodes] + start**2 * mass[nodes]).sum()
        if not whole:
            return None
        mean, square = mean / whole, square / whole
        variance = square - mean**2
        return MeanAndSpread(
            float(clean_sum(origin, mean)), math.sqrt(variance) if variance > 1e-6 * square else math.nan
        )


def _distribution(
    chances: dict[int, float],
    outcome: Returned,
    unknown: float,
    dropped: float,
    moments: MeanAndSpread | None,
) -> Distribution:
    """`unknown` is the chance of unexplored states, and `dropped` that of a counter's rare values."""
    values = np.array(sorted(value for value, chance in chances.items() if chance > 0), object)
    known = np.array([chances[value] for value in values])
    fits = (np.abs(values) < _LARGEST).astype(bool)
    if known[~fits].sum() > MOST_LEFT_OUT * 10:
        raise GameFailed(
            TypeError(f"it can return {str(values[~fits][0])[:40]}, and a result must be within 64 bits")
        )
    lost = unknown + dropped
    if not lost and fits.all():
        return Distribution(values.astype(np.int64), known / known.sum())
    if not outcome.binary:
        fits &= (np.cumsum(known) > _UNSHOWN_TAIL) & (np.cumsum(known[::-1])[::-1] > _UNSHOWN_TAIL)
    shown = Weighted(values[fits].astype(np.int64), known[fits])
    every = Weighted(np.clip(values, -_HOPELESS, _HOPELESS), known)
    stated = moments_with_doubt(every, unknown if moments else lost, outcome.binary, shown)
    if moments and not math.isnan(stated.mean):
        stated = MeanAndSpread(
            moments.mean, stated.std_dev if math.isnan(stated.std_dev + moments.std_dev) else moments.std_dev
        )
    return Distribution(*shown, lost + float(known[~fits].sum()), stated)

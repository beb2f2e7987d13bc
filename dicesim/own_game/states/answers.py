"""From the chances of a game's endings, and of its counters there, to each measure's distribution."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.measures.base import Answers, Label, Stored
from dicesim.core.measures.outcome import Distribution
from dicesim.core.measures.returned import MOST_GROUPS, Returned
from dicesim.core.measures.splits import MOST_LEFT_OUT, SPLITS, Splits, conditions_among, exact_among
from dicesim.core.statistics import SOLVER_ERROR
from dicesim.core.truncation import LeftOut, MeanAndSpread, exact_chances
from dicesim.own_game.guard import marker
from dicesim.own_game.states.attempt import OverBudget
from dicesim.own_game.states.endings import Ending, Endings
from dicesim.own_game.states.exploring import Explorer, Flow, GameFailed
from dicesim.solving.counters import Counters, TooWide, Weights
from dicesim.solving.distribution import (
    BEYOND_64_BITS,
    BEYOND_FLOATS,
    ResultTooLarge,
    distribution,
    only_moments,
)
from dicesim.solving.moments import Ends, moments_at

_USUAL_FLOORS, _LOW_FLOORS, _LOWEST_FLOOR = (1e-24, 1e-16), (1e-110, 1e-24), 1e-290
"""Below which a counter's chances are dropped. A lower floor costs more."""
_FLOOR_BELOW_A_CHANCE = 1e-14
"""Leaves room for 100,000 states just under the floor, beside nine digits of the chance."""
_NUMBERS_A_UNIT, _UNITS_A_VALUE = 250, 3
_LAST_ALLOWANCE = 0.1
"""The share of the budget that the answers may take even if exploring has spent it all."""
_MOST_WITHHELD = 1e-3
"""A distribution is not worth listing if the chances without nine digits add up to more."""
_HARMLESS_FAILURE = 1e-30

_Groups = dict[tuple[Weights | None, tuple[int, ...]], dict[int, Ending]]
"""Endings by their weights and the counters that they read, and then by node."""


class _Listing(NamedTuple):
    chances: dict[Any, float]
    dropped: list[LeftOut]

    @property
    def lost(self) -> float:
        return sum(part.chance for part in self.dropped)

    def small_chance(self, doubt: float) -> float | None:
        """The least of its chances, if `doubt` spoils it. Where only one value was met, it is 0."""
        known = [chance for chance in self.chances.values() if chance > 0]
        least = min(known) if len(known) > 1 else 0.0
        return least if doubt > SOLVER_ERROR * least else None


def _where(ending: Ending, condition: Ending, label: Label) -> Ending:
    """It has no value unless the condition, which depends on counters, has that label."""
    reads = tuple(sorted({*ending.reads, *condition.reads}))
    return Ending(
        lambda *counters: ending.value(*counters) if condition.value(*counters) == label else None,
        None,
        reads,
    )


class AnswerFinder:
    """`is_whole`, `wanted_floor` and `may_do_better_without_counters` are known once `answers` has run."""

    def __init__(self, explorer: Explorer, flow: Flow) -> None:
        self._explorer, self._flow, self._budget = explorer, flow, explorer.budget
        self._endings = Endings(explorer.machine, explorer.states)
        self._nodes = [node for node in explorer.endings if flow.parts.of_node[node] >= 0]
        unknown = explorer.unknown()
        unknown = unknown[flow.parts.of_node[unknown] >= 0]
        self.lost = max(float(flow.mass[unknown].sum()), 1e-300) if len(unknown) else 0.0
        """The chance of the states that were not explored."""
        gains = np.zeros((len(flow.mass), len(self._endings.counters)), np.int64)
        gained = [explorer.states[node][2:] for node in explorer.gains]
        gains[explorer.gains] = np.reshape(gained, (len(gained), gains.shape[1]))
        self._allowance = _NUMBERS_A_UNIT * max(self._budget.left, _LAST_ALLOWANCE * self._budget.work)
        self._counters = Counters(*flow, gains, self._allowance)
        self._zeros = [0] * gains.shape[1]
        self._has_wide_counters = False
        self._deeper_floors: set[float] = set()
        self.is_whole = True
        self.wanted_floor: float | None = None
        """Exploring the states that are likelier than this may give a small chance its nine digits."""

    @property
    def may_do_better_without_counters(self) -> bool:
        """Whether a measure failed for its counters' sake, and their values might fit among the states."""
        return (
            self._has_wide_counters
            and self._budget.left > 0
            and self._counters.least_states_without_counters() <= self._budget.states
        )

    def answers(self) -> Answers:
        try:
            return self._answers()
        finally:
            with suppress(OverBudget):  # What has been found is kept.
                self._budget.spend((self._allowance - self._counters.work_left) / _NUMBERS_A_UNIT)

    def _answers(self) -> Answers:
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
        groups: _Groups = defaultdict(dict)
        starts = {n: self._value(e, n, self._zeros) for n, e in endings.items() if e.weights is not None}
        for node, ending in endings.items():
            if starts.get(node, 0) is not None:
                groups[ending.weights, ending.reads][node] = ending
        moments = self._moments(groups, starts)
        mean_alone = only_moments(moments) if moments and not self.lost else None
        try:
            listing = self._best_listing(outcome, groups, starts, is_part)
        except TooWide:
            self._has_wide_counters |= not is_part
            return mean_alone, None
        chances = listing.chances
        if len(chances) > limits.OUTCOMES:
            return mean_alone, None
        chances.pop(None, None)
        if outcome.is_integer:
            answer: Any = self._distribution(outcome, listing, moments, is_part)
        else:
            answer = exact_among(outcome, chances, listing.lost + self.lost)
            try:
                outcome.count(np.fromiter(chances, object), 0).check_limits(outcome.name)
            except DicesimError:
                return None, None
        if outcome.is_number and answer and answer.moments and _withheld(answer) > _MOST_WITHHELD:
            return None if np.isnan(answer.moments.mean) else only_moments(answer.moments), None
        return answer, chances

    def _moments(self, groups: _Groups, starts: dict[int, int]) -> MeanAndSpread | None:
        """Of a measure that is a sum of counters at every ending."""
        if any(weights is None for weights, _ in groups) or not any(reads for _, reads in groups):
            return None
        marker.slots[marker.PLACE] = marker.IDLE
        return moments_at(
            [
                Ends(
                    np.array(list(group)),
                    [starts[node] for node in group],
                    self._counters.sums(weights or ()),
                )
                for (weights, _), group in groups.items()
            ]
        )

    def _best_listing(
        self, outcome: Returned, groups: _Groups, starts: dict[int, int], is_part: bool
    ) -> _Listing:
        """Follows the counters further where that would give a small chance its digits."""
        is_bounded = outcome.binary or all(weights is not None for weights, _ in groups)
        floors: tuple[float, ...] = _USUAL_FLOORS if is_bounded else _LOW_FLOORS
        if is_part and self._deeper_floors:  # Its condition or its measure may be that small chance.
            floors = (min(self._deeper_floors), *floors)
        listing = self._listing(groups, starts, floors)
        if not is_part and (len(listing.chances.keys() - {None}) <= 2 or outcome.is_label):
            for floor in _LOW_FLOORS[0], _LOWEST_FLOOR:
                if listing.lost > self.lost and listing.small_chance(listing.lost) is not None:
                    with suppress(TooWide):
                        listing = self._listing(groups, starts, (floor, *floors))
                        self._deeper_floors.add(floor)
            if (small := listing.small_chance(self.lost)) is not None:
                floor = max(small * _FLOOR_BELOW_A_CHANCE, _LOWEST_FLOOR)
                self.wanted_floor = min(floor, self.wanted_floor or floor)
        if listing.lost + self.lost > MOST_LEFT_OUT:
            raise TooWide
        if len(groups) == 1 and not (is_part or outcome.optional or self.lost) and listing.dropped:
            listing.dropped[0] = listing.dropped[0]._replace(is_measured=next(iter(groups))[0] is not None)
        return listing

    def _listing(self, groups: _Groups, starts: dict[int, int], floors: Sequence[float]) -> _Listing:
        listing = _Listing(defaultdict(float), [])
        for (weights, reads), group in groups.items():
            marker.slots[marker.PLACE] = marker.IDLE
            if weights is None:
                self._add_others(listing, group, reads, floors)
            else:
                self._add_sums(listing, {node: starts[node] for node in group}, weights, floors)
        return listing

    def _add_sums(
        self, listing: _Listing, starts: dict[int, Any], weights: Weights, floors: Sequence[float]
    ) -> None:
        if not any(weights):
            for node, start in starts.items():
                listing.chances[start] += self._flow.mass[node]
            return
        found = self._counters.spread(weights, floors)
        entries = np.isin(found.nodes, list(starts))
        for node, value, chance in zip(*(part[entries].tolist() for part in found[:3]), strict=True):
            listing.chances[starts[node] + value] += chance
        lost, low, high, _ = found.dropped
        least, most = np.clip(
            np.array([min(starts.values()), max(starts.values())], object), -BEYOND_FLOATS, BEYOND_FLOATS
        )
        listing.dropped.append(LeftOut(lost, low + least, high + most))

    def _add_others(
        self, listing: _Listing, group: dict[int, Ending], reads: tuple[int, ...], floors: Sequence[float]
    ) -> None:
        nodes, counters, chances, lost = self._counters.joint(list(group), reads, floors)
        self._counters.spend(_NUMBERS_A_UNIT * _UNITS_A_VALUE * len(nodes))
        for at, (node, chance) in enumerate(zip(nodes.tolist(), chances.tolist(), strict=True)):
            value = self._value(group[node], node, counters[at].tolist(), chance)
            listing.chances[value] += chance
            if type(value) is int and abs(value) >= BEYOND_FLOATS:
                lost += float(chances[at:].sum())  # The rarer ones could be too large to work out.
                break
        listing.dropped.append(LeftOut(lost))

    def _distribution(
        self, outcome: Returned, listing: _Listing, moments: MeanAndSpread | None, is_part: bool
    ) -> Distribution | None:
        whole = sum(listing.chances.values()) if is_part or outcome.optional else 1.0
        if not whole or listing.lost + self.lost > MOST_LEFT_OUT * whole:
            return None
        shares = {value: chance / whole for value, chance in listing.chances.items()}
        unknown, *dropped = (
            part._replace(chance=part.chance / whole) for part in (LeftOut(self.lost), *listing.dropped)
        )
        try:
            return distribution(shares, unknown, dropped, moments, outcome.binary)
        except ResultTooLarge as error:
            why = f"it can return {str(error.value)[:40]}, and a result must be within 64 bits"
            raise GameFailed(TypeError(why)) from None

    def _value(self, ending: Ending, node: int, counters: list[int], chance: float | None = None) -> Any:
        """A failure that is too rare to matter stands as a result that is too large to show."""
        marker.note_solver_alive()
        try:
            return ending.value(*counters)
        except Exception as error:
            if (self._flow.mass[node] if chance is None else chance) > _HARMLESS_FAILURE:
                raise GameFailed(error) from None
            return BEYOND_64_BITS if self._explorer.machine.game.has_only_ints else None


def _withheld(answer: Distribution) -> float:
    """The total chance of the listed outcomes whose own chances lack nine digits."""
    exact = exact_chances(answer.probabilities, answer.values, answer.values, answer.left_out)
    return float(answer.probabilities[np.isnan(exact)].sum())

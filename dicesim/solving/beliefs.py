"""The best strategy of a lone chooser who cannot see everything, in a game without loops.

A belief is the chance of each position, given all that the chooser has seen. Histories that leave the same
belief have the same future, and are worked out once.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from dicesim.solving.best_choices import TIE
from dicesim.solving.choosers import Choosers, Row, Spend, Strategy, strategy_of
from dicesim.solving.outlook import Ahead, Outlook

_DIGITS = 12
_BYTES_A_BELIEF, _BYTES_A_POSITION, _BYTES_AN_OPTION, _BYTES_A_VIEW = 1_000, 170, 200, 90


@dataclass(eq=False, slots=True)
class _Belief:
    chances: dict[int, float]
    options: list[tuple[float, list[tuple["_Belief", float]]]] = field(default_factory=list)
    """For each option: the gain until the next choice, and each belief there with its chance."""
    values: list[float] = field(default_factory=list)
    pick: int = 0


def best_by_beliefs(game: Choosers, outlook: Outlook, spend: Spend) -> tuple[Strategy, float]:
    """Returns the strategy, and the mean payoff under it."""
    beliefs = _Beliefs(game, outlook, spend)
    gain, firsts = beliefs.after([(outlook.at(0), 1.0)])
    # Each position of a later belief comes after some position of the earlier one.
    for belief in sorted(beliefs.explored(), key=lambda each: -min(outlook.ranks[list(each.chances)])):
        belief.values = [gained + _mean(later) for gained, later in belief.options]
        best = max(belief.values)
        belief.pick = next(at for at, value in enumerate(belief.values) if best - value <= TIE * abs(best))
    return strategy_of(_rows(firsts)), gain + _mean(firsts)


def _mean(beliefs: list[tuple[_Belief, float]]) -> float:
    return sum(chance * belief.values[belief.pick] for belief, chance in beliefs)


def _rows(firsts: list[tuple[_Belief, float]]) -> list[Row]:
    rows: list[Row] = []
    memories: dict[_Belief, int] = {}
    waiting = [(0, firsts)]
    for memory, beliefs in waiting:
        for belief, _ in beliefs:
            if belief not in memories:
                memories[belief] = len(memories) + 1
                waiting.append((memories[belief], belief.options[belief.pick][1]))
            chances = [float(at == belief.pick) for at in range(len(belief.values))]
            later = [memories[belief]] * len(chances)
            rows.append((memory, next(iter(belief.chances)), chances, later, belief.values))
    return rows


class _Beliefs:
    def __init__(self, game: Choosers, outlook: Outlook, spend: Spend) -> None:
        self._views, self._outlook, self._spend = game.views.tolist(), outlook, spend
        self._known: dict[tuple, _Belief] = {}
        self._found: list[_Belief] = []

    def explored(self) -> list[_Belief]:
        for belief in self._found:  # It grows as it is read.
            for aheads in zip(*map(self._outlook.after_options, belief.chances), strict=True):
                belief.options.append(self.after(zip(aheads, belief.chances.values(), strict=True)))
        return self._found

    def after(self, aheads: Iterable[tuple[Ahead, float]]) -> tuple[float, list[tuple[_Belief, float]]]:
        gain, work = 0.0, 10
        by_view: defaultdict[int, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        for ahead, mass in aheads:
            gain += mass * ahead.gain
            work += 2 + len(ahead.choices)
            for node, chance in ahead.choices:
                by_view[self._views[node]][node] += mass * chance
        self._spend(work, _BYTES_AN_OPTION + _BYTES_A_VIEW * len(by_view))
        totals = [(masses, sum(masses.values())) for masses in by_view.values()]
        return gain, [(self._belief(masses, total), total) for masses, total in totals if total]

    def _belief(self, masses: dict[int, float], total: float) -> _Belief:
        self._spend(5 + len(masses))
        chances = {node: masses[node] / total for node in sorted(masses)}
        key = (*chances, *[f"{chance:.{_DIGITS}e}" for chance in chances.values()])
        if key not in self._known:
            self._spend(20, _BYTES_A_BELIEF + _BYTES_A_POSITION * len(masses))
            self._known[key] = _Belief(chances)
            self._found.append(self._known[key])
        return self._known[key]

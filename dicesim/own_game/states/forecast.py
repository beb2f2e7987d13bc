"""Judges from sampled plays whether a game needs far more than its budget, so that it can be given up early.

Plays that seldom meet each other show that there are many more states than they saw. Every estimate here errs
on the low side, and a game is given up only if even that is well over the budget.
"""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from enum import Enum
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from dicesim.own_game.states.attempt import OverBudget
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.moves import WORK_A_STATE
from dicesim.own_game.states.sampling import Sampler, Visit
from dicesim.own_game.states.values.states import State

_FIRST_FORECAST, _GROWTH = 15_000, 4
"""A game that needs less work is never sampled. Later forecasts come as the work grows by this factor."""
_MARGIN = 2
_FEWEST_PLAYS, _FEWEST_GUESSES = 12, 12
_MEETINGS_MISSED = 3
"""So many more pairs of plays are supposed to have met, since luck may have kept them apart."""
_STILL_RISING = 1.6
"""While no plays meet, twice the plays make the estimate four times as high."""
_SHARE_OF_WORK = 0.03
"""However flat the estimate is, sampling may take this share of the work that has been done."""


class Cause(Enum):
    POSITIONS, WAYS = range(2)


class Hopeless(OverBudget):
    def __init__(self, cause: Cause, cut_number: int, states: list[State]) -> None:
        """`states` are those that were sampled at the cut which needs the most."""
        self.cause, self.cut_number, self.states = cause, cut_number, states


class Need(NamedTuple):
    """The least that one cut is likely to need."""

    states: float
    """Those that are kept, and so count towards the budget's states."""
    work: float
    cause: Cause


class Forecast:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._budget = machine, machine.budget
        self._spent_before = machine.budget.spent
        self.due_at = self._spent_before + _FIRST_FORECAST
        self.interrupts_at = self.due_at
        """Only the first forecast breaks into a step, since the step's work is then lost."""
        self.plays = 0
        self._visits: defaultdict[int, dict[State, Visit]] = defaultdict(dict)
        """By cut, the first visit to each state."""
        self._plays_through = Counter[State]()
        self._guesses: defaultdict[int, list[float]] = defaultdict(list)
        """By cut, each guess at the work of a step with several throws."""

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self._machine)

    def give_up_if_hopeless(self) -> None:
        """Samples more plays for as long as they raise the estimate steeply."""
        done = max(_FIRST_FORECAST, self._budget.spent - self._spent_before)
        self.due_at, self.interrupts_at = self._spent_before + _GROWTH * done, math.inf
        share, is_rising = self.share_needed(), not self.plays
        while is_rising or 2 * self.sampler.budget.spent < _SHARE_OF_WORK * done:
            has_run_out = not self._sample(max(_FEWEST_PLAYS, self.plays))
            before, share = share, self.share_needed()
            if share > _MARGIN:
                raise self._hopeless()
            if has_run_out:
                self.due_at = math.inf
                return
            is_rising = share > _STILL_RISING * before

    def share_needed(self) -> float:
        """Returns the estimate as a share of the budget's states or of its work, whichever is higher."""
        needs = [self._need(cut) for cut in self._visits]
        states, work = sum(need.states for need in needs), sum(need.work for need in needs)
        return max(states / self._budget.states, work / self._budget.work)

    def _sample(self, plays: int) -> bool:
        """Returns False if the sampler's own budget ran out."""
        with self.sampler.playing(), suppress(OverBudget):
            for _ in range(plays):
                for visit in self.sampler.play():
                    self._note(visit)
                self.plays += 1
                self.sampler.budget.spend(1)
            return True
        return False

    def _note(self, visit: Visit) -> None:
        self._visits[visit.state[0]].setdefault(visit.state, visit)
        self._plays_through[visit.state] += 1
        if visit.is_guess:
            self._guesses[visit.state[0]].append(visit.ways * visit.work_a_way)

    def _need(self, cut: int) -> Need:
        visits = self._visits[cut].values()
        # One guess may be far too high, but three in four of them are most unlikely to be.
        guesses = sorted(self._guesses[cut])
        ceiling = guesses[len(guesses) // 4] if len(guesses) >= _FEWEST_GUESSES else 0
        work, work_if_seen_once, seen_twice = 0.0, [], 0
        for visit in visits:
            cost = visit.ways * visit.work_a_way
            cost = WORK_A_STATE + (min(cost, ceiling) if visit.is_guess else cost)
            work += cost
            if (plays := self._plays_through[visit.state]) == 1:
                work_if_seen_once.append(cost)
            seen_twice += plays == 2
        states = len(visits) + (unseen := self._unseen(len(work_if_seen_once), seen_twice))
        if unseen:
            # The dearest tenth is left out, lest one rare and wide throw stand for thousands.
            work += unseen * fmean(sorted(work_if_seen_once)[: len(work_if_seen_once) * 9 // 10])
        is_wide = work / states > max(states, self._budget.work / 1_000)
        is_kept = not any(visit.is_summarised for visit in visits)
        return Need(states if is_kept else 0, work, Cause.WAYS if is_wide else Cause.POSITIONS)

    def _unseen(self, seen_once: int, seen_twice: int) -> float:
        """Returns Chao's lower bound, allowing that two plays which meet may share all their states."""
        if self.plays < _FEWEST_PLAYS or seen_once < _FEWEST_PLAYS:
            return 0
        states_a_meeting = max(1, seen_once / self.plays)
        return seen_once**2 / (2 * (seen_twice + _MEETINGS_MISSED * states_a_meeting))

    def _hopeless(self) -> Hopeless:
        needs = {cut: self._need(cut) for cut in self._visits}
        budget = self._budget
        cut = max(needs, key=lambda at: max(needs[at].states / budget.states, needs[at].work / budget.work))
        return Hopeless(needs[cut].cause, cut, list(self._visits[cut]))

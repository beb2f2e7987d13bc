"""Judges from sampled plays whether a game needs far more than its budget, so that it can be given up early.

Plays that seldom meet each other show that there are many more states than they saw. Every estimate here errs
on the low side, and whatever in it is not certain counts only by half.
"""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from enum import Enum
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from dicesim.own_game.states.attempt import OverBudget
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.moves import WORK_A_STATE
from dicesim.own_game.states.sampling import Sampler, Visit
from dicesim.own_game.states.values.states import State

_FIRST_FORECAST, _GROWTH = 15_000, 4
"""A game that needs less work is never sampled. Later forecasts come as the work grows by this factor."""
_DOUBTFUL, _MANY_STATES = 0.5, 100
"""The share of an estimate that counts. What was seen of many states counts in full, as its errors cancel."""
_FIRST_PLAYS, _FEWEST_SEEN_ONCE, _FEWEST_GUESSES = 3, 10, 12
_MEETINGS_MISSED = 3
"""So many more pairs of plays are supposed to have met, since luck may have kept them apart."""
_STILL_RISING = 1.6
"""While no plays meet, twice the plays make the estimate four times as high."""
_LEAST_SAMPLING, _SHARE_OF_WORK = 1_500, 0.02
"""However flat the estimate is, sampling may take so much work, and this share of what has been done."""
_SAMPLING_EARNED = 15_000_000
"""A rising estimate earns so much more work, times the share of the budget that it has reached."""
LONG_STEP_TICKS, _WIDE_SHARE = 2_000, 0.05
"""Past these, the blame goes to one step's loops, or to its throws, and not to the number of positions."""


class Cause(Enum):
    POSITIONS, WAYS, LOOPS = range(3)


class Hopeless(OverBudget):
    def __init__(self, cause: Cause, cut_number: int, states: list[State]) -> None:
        """`states` are those that were sampled at the cut which needs the most."""
        self.cause, self.cut_number, self.states = cause, cut_number, states


class Need(NamedTuple):
    """The least that one cut is likely to need."""

    states: float
    """Those that are kept, and so count towards the budget's states."""
    work: float


class Forecast:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._budget = machine, machine.budget
        self._spent_before = machine.budget.spent
        self.due_at = self._spent_before + _FIRST_FORECAST
        self.interrupts_at = self.due_at
        """Only the first forecast breaks into a step, since the step's work is then lost."""
        self.plays = 0
        self._visits: defaultdict[int, defaultdict[int, list[Visit]]] = defaultdict(lambda: defaultdict(list))
        """The first visit to each state, by cut and by stage of the play, since all plays start alike."""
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
        # Each round doubles the plays, so another is worth its cost only after more work than they took.
        share, is_rising = self.share_needed(), 2 * self.sampler.budget.spent < done
        while self._may_go_on(done, share, is_rising):
            has_run_out = not self.sample(max(_FIRST_PLAYS, self.plays))
            before, share = share, self.share_needed()
            if share > 1:
                raise self._hopeless()
            if has_run_out:
                self.due_at = math.inf
                return
            is_rising = share > _STILL_RISING * before

    def _may_go_on(self, done: float, share: float, is_rising: bool) -> bool:
        allowed = _LEAST_SAMPLING + _SHARE_OF_WORK * done
        if is_rising:
            allowed += _SAMPLING_EARNED * share
        is_short_of_guesses = any(0 < len(each) < _FEWEST_GUESSES for each in self._guesses.values())
        if is_short_of_guesses and self.plays < _FEWEST_GUESSES:
            allowed += self.sampler.budget.work
        return self.sampler.budget.spent < allowed

    def share_needed(self) -> float:
        """Returns the estimate as a share of the budget's states or of its work, whichever is higher."""
        needs = [self._need(cut) for cut in self._visits]
        states, work = sum(need.states for need in needs), sum(need.work for need in needs)
        return max(states / self._budget.states, work / self._budget.work)

    def sample(self, plays: int) -> bool:
        """Adds so many plays. Returns False if the sampler's own budget ran out."""
        with self.sampler.playing(), suppress(OverBudget):
            for _ in range(plays):
                for number, visit in enumerate(self.sampler.play()):
                    self._note(visit, stage=number.bit_length())
                self.plays += 1
                self.sampler.budget.spend(1)
            return True
        return False

    def _note(self, visit: Visit, stage: int) -> None:
        if visit.state not in self._plays_through:
            self._visits[visit.state[0]][stage].append(visit)
        self._plays_through[visit.state] += 1
        if visit.is_guess:
            self._guesses[visit.state[0]].append(visit.ways * visit.work_a_way)

    def _need(self, cut: int) -> Need:
        # One guess may be far too high, but three in four of them are most unlikely to be.
        guesses = sorted(self._guesses[cut])
        ceiling = guesses[len(guesses) // 4] if len(guesses) >= _FEWEST_GUESSES else 0
        has_many = sum(map(len, self._visits[cut].values())) >= _MANY_STATES
        states = work = 0.0
        for visits in self._visits[cut].values():
            work_if_seen_once, seen_twice = [], 0
            for visit in visits:
                cost = visit.ways * visit.work_a_way
                cost = WORK_A_STATE + (min(cost, ceiling) if visit.is_guess else cost)
                work += cost if has_many and not visit.is_guess else _DOUBTFUL * cost
                if (plays := self._plays_through[visit.state]) == 1:
                    work_if_seen_once.append(cost)
                seen_twice += plays == 2
            unseen = _DOUBTFUL * self._unseen(len(work_if_seen_once), seen_twice)
            if unseen:
                # The dearest tenth is left out, lest one rare and wide throw stand for thousands.
                work += unseen * fmean(sorted(work_if_seen_once)[: len(work_if_seen_once) * 9 // 10])
            if not any(visit.is_summarised for visit in visits):
                states += _DOUBTFUL * len(visits) + unseen
        return Need(states, work)

    def _all_visits(self, cut: int) -> list[Visit]:
        return [visit for visits in self._visits[cut].values() for visit in visits]

    def _cause(self, visits: list[Visit]) -> Cause:
        if median(visit.work_a_way for visit in visits) * self._budget.ticks_a_unit > LONG_STEP_TICKS:
            return Cause.LOOPS
        work_a_state = median(visit.ways * visit.work_a_way for visit in visits)
        return Cause.WAYS if work_a_state > _WIDE_SHARE * self._budget.work else Cause.POSITIONS

    def _unseen(self, seen_once: int, seen_twice: int) -> float:
        """Returns Chao's lower bound, allowing that two plays which meet may share all their states."""
        if self.plays < _FIRST_PLAYS or seen_once < _FEWEST_SEEN_ONCE:
            return 0
        states_a_meeting = max(1, seen_once / self.plays)
        return seen_once**2 / (2 * (seen_twice + _MEETINGS_MISSED * states_a_meeting))

    def _hopeless(self) -> Hopeless:
        needs = {cut: self._need(cut) for cut in self._visits}
        budget = self._budget
        cut = max(needs, key=lambda at: max(needs[at].states / budget.states, needs[at].work / budget.work))
        visits = self._all_visits(cut)
        return Hopeless(self._cause(visits), cut, [visit.state for visit in visits])

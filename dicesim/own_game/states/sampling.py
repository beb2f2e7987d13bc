"""Plays a game at random through its states, and notes what each would cost to leave in every way."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import Any, NamedTuple

from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.states.attempt import OverBudget, Restart, TooRare
from dicesim.own_game.states.budget import TICKS_A_UNIT, Budget
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.moves import GAIN, RETURNED, START, WORK_A_PATH
from dicesim.own_game.states.sizes import bytes_of, is_huge
from dicesim.own_game.states.summaries import DEEPEST_SUMMARY
from dicesim.own_game.states.tables import Repeated, even_chances, fair_pick, sampled_tables
from dicesim.own_game.states.values.states import State

_LIVES, _DECIDING_LIVES = 8, 30
"""A play that ends goes back and throws again, so many times. It then stands for plays with a chance of about
e to the minus that, and the solver must follow far rarer ones: 1e-10, or 1e-19 to settle a choice."""
_MOST_STEPS, _MOST_REPEATS = 1_000, 40
_WORK_A_STEP = 15
_STEPS_WATCHED = 12
"""At each cut, so many steps note where they throw dice."""


class Visit(NamedTuple):
    """One state of a play, and the one way in which the play left it."""

    state: State
    ways: float = 0
    """The product of the lengths of the tables that were thrown on."""
    work_a_way: float = 0
    is_guess: bool = False
    """Whether there were several throws, so that `ways` is right only on average."""
    is_summarised: bool = False
    """Whether it is inside a call that may get a summary, which keeps no states."""


class _Stop(Exception):
    """The play can go no further."""


class Sampler:
    """It spends from a budget of its own, so it takes nothing from a game that can be solved."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._dice, self._cuts = machine, machine.dice, machine.functions.cuts
        self._random = Random(0)
        self._tables = sampled_tables(self._random)
        self.budget = Budget(machine.budget.states // 8)
        self._steps_by_cut: defaultdict[int, int] = defaultdict(int)
        self._visits: dict[State, Visit] = {}
        self._steps = self._repeats = self._picking_work = 0
        self._habits: dict[int, float] | None = None
        """If the play has habits: by cut, the part of the options from which it always chooses."""

    @contextmanager
    def playing(self) -> Iterator[None]:
        machine, dice = self._machine, self._dice
        tables, extra_work = dice.table_of, machine.attempt.extra_work
        dice.table_of, dice.steer = self._tables, self._pick
        machine.program.count_work_with(self.budget.tick)
        machine.program.branches.watch(None)
        try:
            yield
        finally:
            dice.table_of, dice.steer, dice.looks = tables, None, 0
            dice.begin()
            machine.attempt.extra_work = extra_work
            machine.program.count_work_with(machine.budget.tick)

    def play(self) -> list[Visit]:
        """The different states of one play. Call it while `playing`."""
        self._visits, self._steps, self._repeats = {}, 0, 0
        self._habits = {} if self._random.random() < 0.5 else None
        try:
            self._play_to_the_end()
        except (Restart, OverBudget):
            raise
        except BaseException as error:  # The explorer will meet it too, and knows whether it matters.
            raise_if_interrupt(error)
        self._machine.use_new_sites()
        return list(self._visits.values())

    def _play_to_the_end(self) -> None:
        lives = _DECIDING_LIVES if self._machine.plan.decides else _LIVES
        state: State = (START,)
        fork = None
        while True:
            later = self._step(state, 0)
            if self._visits[state].ways > 1:
                fork = state
            if later[0] in self._cuts and self._cuts[later[0]].kind != "ending":
                state = later
                continue
            self._visits.setdefault(later, Visit(later))
            if fork is None or fork == (START,) or not lives:
                return
            lives -= 1
            if self._habits:
                self._habits.pop(fork[0], None)
            state = fork

    def _step(self, state: State, depth: int) -> State:
        """`depth` is the number of calls round it that may get summaries."""
        self._steps += 1
        self._repeats += state in self._visits
        if self._steps > _MOST_STEPS or self._repeats > _MOST_REPEATS or is_huge(state):
            raise _Stop
        self._steps_by_cut[state[0]] += 1
        ticks = self._begin(state)
        later = self._after(state, depth)
        if later is None:
            later, ticks = self._after_a_call(state, depth)
        tables, work = self._dice.tables, self._machine.attempt.extra_work
        work += (self.budget.ticks - ticks) / TICKS_A_UNIT
        ways, is_guess = math.prod(float(len(table)) for table in tables), len(tables) > 1
        work_a_way = work + (WORK_A_PATH if is_guess else 1)
        self._visits.setdefault(state, Visit(state, ways, work_a_way, is_guess, depth > 0))
        self.budget.spend(_WORK_A_STEP + len(tables) + self._machine.attempt.extra_work + self._picking_work)
        self._picking_work = 0
        if not self._steps % 8 or self._machine.scales.stride < 8:
            self.budget.hold(8 * (size := bytes_of(later)))
            self._machine.scales.weigh(self.budget, 8, size)
        return later[1] if later[0] == GAIN else later

    def _begin(self, state: State) -> int:
        """Starts to count one step's throws and work. Returns the ticks so far."""
        self._dice.begin()
        self._dice.looks = 20 if self._steps_by_cut[state[0]] <= _STEPS_WATCHED else 0
        self._machine.attempt.begin_step()
        self._machine.attempt.extra_work = 0
        return self.budget.ticks

    def _after(self, state: State, depth: int) -> State | None:
        """None at a call that has no summary yet, but may get one."""
        machine = self._machine
        if state[0] == START:
            return machine.start()
        cut, thawed = self._cuts[state[0]], machine.thawer(state)
        if cut.kind == "pause":
            return cut.step(None, *thawed())
        if cut.kind == "throw" and cut.block.method != "decide":
            outcome = self._one_of(*self._tables[cut.block.method](*cut.arguments(*thawed())))
            machine.attempt.extra_work = 0
            return cut.step(list(outcome) if cut.block.method == "sorted" else outcome, *thawed())
        if cut.block.method == "decide":
            return self._after_a_choice(state)
        function, args, kwargs = cut.parts(*(values := thawed()))
        if machine.is_decide(function):
            machine.attempt.extra_work = 0
            return self._after_a_choice(state)
        if not machine.functions.can_enter(function):
            return machine.call_whole(cut, function, args, kwargs, list(values))
        if summary := machine.summaries.known(function, args, kwargs):
            returned = self._one_of(summary.outcomes, summary.chances)
            return cut.step(machine.states.thaw([returned])[0], *values)
        if depth < DEEPEST_SUMMARY and machine.summaries.would_try(function, args, kwargs):
            return None
        return machine.functions.enter(function, args, kwargs, cut.caller(*values))

    def _after_a_call(self, state: State, depth: int) -> tuple[State, int]:
        """Goes through the call as a summary would. Also returns the ticks before the caller went on."""
        machine, cut = self._machine, self._cuts[state[0]]
        function, args, kwargs = cut.parts(*machine.thawer(state)())
        inside = machine.functions.enter(function, args, kwargs, RETURNED)
        while inside[0] != RETURNED:
            inside = self._step(inside, depth + 1)
        ticks = self._begin(state)
        return cut.step(machine.states.thaw(inside[1:])[0], *machine.thawer(state)()), ticks

    def _after_a_choice(self, state: State) -> State:
        machine, cut = self._machine, self._cuts[state[0]]
        machine.require_deciding_plan()
        values = machine.thawer(state)()
        options, _ = machine.options_at(cut, values)
        part = self._random.random()
        if self._habits is not None:
            part = self._habits.setdefault(cut.number, part)
        self._dice.path.append(int(part * len(options)))
        self._dice.tables.append(chances := even_chances(len(options)))
        return cut.step(options[self._dice.branch(chances)], *values)

    def _one_of(self, outcomes: Sequence[Any], chances: Sequence[float]) -> Any:
        if (outcome := outcomes[self._dice.branch(chances)]) is TooRare:
            raise TooRare
        return outcome

    def _pick(self, chances: Sequence[float]) -> int:
        if type(chances) is not Repeated:
            self._picking_work += len(chances) // 30
        return fair_pick(chances, self._random)

"""Plays a game at random through its states, and notes what each would cost to leave in every way."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from random import Random
from statistics import median_low
from typing import Any, NamedTuple

from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.states.attempt import OverBudget, Restart, TooRare
from dicesim.own_game.states.budget import Budget
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.moves import GAIN, RETURNED, START, WORK_A_PATH
from dicesim.own_game.states.sizes import bytes_of, is_huge
from dicesim.own_game.states.summaries import DEEPEST_SUMMARY
from dicesim.own_game.states.tables import Repeated, even_chances, fair_pick, sampled_tables
from dicesim.own_game.states.values.states import State

_RAREST_PLAY, _RAREST_DECIDING_PLAY = 1e-4, 1e-17
"""A play that ends goes back and throws again, until to last so long is this rare.

The solver must follow plays down to a chance of 1e-10. In a deciding game it goes breadth first, whatever the
chance, and so gets about as far as the second figure. It may settle a game that has no last turn sooner.
"""
_MOST_STEPS, _MORE_STEPS_A_PLAY, _MOST_REPEATS = 1_000, 100, 40
"""The first plays are cut short, since a few steps show that a small game is small."""
_PROBES, _STEPS_A_WEIGHING = 5, 8
_MOST_RETRIES = 20
_WORK_A_STEP = 15
_STEPS_WATCHED = 12
"""At each cut, so many steps note where they throw dice."""


class Visit(NamedTuple):
    """One state of a play, and the one way in which the play left it."""

    state: State
    ways: float = 0
    """In how many ways the step can go."""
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
        self.budget = Budget(machine.budget.states // 8, machine.plan.decides)
        self._steps_by_cut: defaultdict[int, int] = defaultdict(int)
        self._visits: dict[State, Visit] = {}
        self._probes: defaultdict[tuple[int, float], list[float]] = defaultdict(list)
        """By cut and length of table: the work of steps whose outcomes were picked evenly."""
        self._most_steps = self._steps = self._picking_work = 0
        self._repeats = 0
        self._has_chosen = False
        """Whether the latest step was a choice."""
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
        self._most_steps = min(_MOST_STEPS, self._most_steps + _MORE_STEPS_A_PLAY)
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
        luck_left = -math.log(_RAREST_DECIDING_PLAY if self._machine.plan.decides else _RAREST_PLAY)
        state: State = (START,)
        fork, is_fork_a_choice, retries = None, False, 0
        while True:
            later = self._step(state, 0)
            if self._visits[state].ways > 1:
                retries = retries if state == fork else 0
                fork, is_fork_a_choice = state, self._has_chosen
            if later[0] in self._cuts and self._cuts[later[0]].kind != "ending":
                self._repeats += later in self._visits
                state = later
                continue
            self._visits.setdefault(later, Visit(later))
            if fork is None or fork == (START,) or luck_left < 0 or retries >= _MOST_RETRIES:
                return
            retries += 1
            if not is_fork_a_choice:  # To choose otherwise makes a play no rarer.
                # Over the retries of one throw, this adds up on average to minus the log of its chance.
                luck_left -= 1 / retries
            elif self._habits:
                self._habits.pop(fork[0], None)
            state = fork

    def _step(self, state: State, depth: int) -> State:
        """`depth` is the number of calls round it that may get summaries."""
        self._steps += 1
        if self._steps > self._most_steps or self._repeats > _MOST_REPEATS or is_huge(state):
            raise _Stop
        self._steps_by_cut[state[0]] += 1
        ticks = self._begin(state)
        later = self._after(state, depth)
        if later is None:
            later, ticks = self._after_a_call(state, depth)
        work = self._paid_work(ticks)
        if state not in self._visits:
            self._visits[state] = self._visit(state, work, depth)
        if not self._steps % _STEPS_A_WEIGHING or self._machine.scales.stride < _STEPS_A_WEIGHING:
            self.budget.hold(_STEPS_A_WEIGHING * (size := bytes_of(later)))
            self._machine.scales.weigh(self.budget, _STEPS_A_WEIGHING, size)
        return later[1] if later[0] == GAIN else later

    def _paid_work(self, ticks_before: int) -> float:
        """Pays for the step that has just run. Returns what the game's code and its values cost in it."""
        work = self._machine.attempt.extra_work
        self.budget.spend(_WORK_A_STEP + len(self._dice.tables) + work + self._picking_work)
        self._picking_work = 0
        return work + (self.budget.ticks - ticks_before) / self.budget.ticks_a_unit

    def _visit(self, state: State, work: float, depth: int) -> Visit:
        tables, path = self._dice.tables, self._dice.path
        if len(tables) > 1:
            # One over the chance of a random way is, on average, the number of ways.
            ways = 1.0
            for table, pick in zip(tables, path, strict=True):
                ways *= len(table) if type(table) is Repeated else 1 / table[pick]
            return Visit(state, ways, WORK_A_PATH + work, True, depth > 0)
        ways = len(tables[0]) if tables else 1
        if ways > 1 and work > 1:
            work = min(work, self._usual_work(state, ways, depth))
        return Visit(state, ways, 1 + work, False, depth > 0)

    def _usual_work(self, state: State, ways: int, depth: int) -> float:
        """One outcome may cost far more than the rest of its table, and the likely ones may all do so."""
        probes, habits = self._probes[state[0], ways], self._habits
        self._dice.steer, self._habits = lambda chances: self._random.randrange(len(chances)), None
        try:
            while len(probes) < _PROBES:
                ticks = self._begin(state)
                with suppress(Exception, TooRare):
                    self._after(state, depth)
                probes.append(self._paid_work(ticks))
        finally:
            self._dice.steer, self._habits = self._pick, habits
        return median_low(probes)

    def _begin(self, state: State) -> int:
        """Starts to count one step's throws and work. Returns the ticks so far."""
        self._has_chosen = False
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
        values = machine.thawer(state)()
        options = machine.decision_at(cut, values)[0].options
        part = self._random.random()
        if self._habits is not None:
            part = self._habits.setdefault(cut.number, part)
        self._dice.path.append(int(part * len(options)))
        self._dice.tables.append(chances := even_chances(len(options)))
        later = cut.step(options[self._dice.branch(chances)], *values)
        self._has_chosen = len(self._dice.path) == 1  # Otherwise dice had a say too.
        return later

    def _one_of(self, outcomes: Sequence[Any], chances: Sequence[float]) -> Any:
        if (outcome := outcomes[self._dice.branch(chances)]) is TooRare:
            raise TooRare
        return outcome

    def _pick(self, chances: Sequence[float]) -> int:
        if type(chances) is not Repeated:
            self._picking_work += len(chances) // 30
        return fair_pick(chances, self._random)

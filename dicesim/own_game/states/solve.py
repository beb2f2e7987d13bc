"""Solves one cell of a user's game: by merging states if it can, and otherwise by walking every path."""

import gc
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FunctionType
from weakref import WeakKeyDictionary

import numpy as np

from dicesim.core import limits
from dicesim.core.errors import DicesimError
from dicesim.core.measures.splits import MOST_LEFT_OUT
from dicesim.core.policy import Choices, Policy
from dicesim.core.reasons import CannotFollow, GameFails, NeverEnds, TooLarge
from dicesim.core.rules import Solution
from dicesim.core.text import listed
from dicesim.own_game.digests import Digests
from dicesim.own_game.guard import marker
from dicesim.own_game.plain import Game
from dicesim.own_game.states import paths, reasons
from dicesim.own_game.states.answers import AnswerFinder
from dicesim.own_game.states.attempt import (
    COUNTERS,
    EVERYTHING,
    Budget,
    OverBudget,
    Plan,
    Restart,
    Unsolvable,
    current,
)
from dicesim.own_game.states.best_play import best_play
from dicesim.own_game.states.code.program import NO_LIMIT, Program
from dicesim.own_game.states.decisions import policy_of
from dicesim.own_game.states.exploring import Explorer, Flow, GameFailed
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.values.helpers import CHANGES_A_GLOBAL
from dicesim.own_game.strategies.table import Player
from dicesim.solving.best_choices import following
from dicesim.solving.flow import TooTangled

_WORK_A_STATE, _LEAST_WORK = 14, 300_000
_MOST_RESTARTS = 60
_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000
_WORTH_COUNTING, _WORTH_CHECKING = 1e-19, 1e-60
"""Less likely states are left out of the chances, and of the search for results that could move a mean."""
_ONE_AT_A_TIME = threading.RLock()
_programs: WeakKeyDictionary[FunctionType, Program] = WeakKeyDictionary()
_players: dict[tuple, Player] = {}
_PLAYERS_KEPT = 4


@contextmanager
def rewritten(game: Game) -> Iterator[tuple[Program, Game]]:
    """The cells that a process solves share one rewritten copy of the game."""
    with _ONE_AT_A_TIME:
        current.begin(Plan(), None, None)
        if game.function not in _programs:
            _programs[game.function] = Program(game.source)
        program = _programs[game.function]
        try:
            yield program, Game(game.source, game.given, game.outcomes, program.function)
        finally:
            current.begin(Plan(), None, None)
            program.builtins["_ds_tick"] = NO_LIMIT
            marker.slots[marker.PLACE] = marker.IDLE


@contextmanager
def played_by(game: Game, choices: Choices, policy: Policy | None = None) -> Iterator[Game]:
    """A copy of the game that makes these choices. With the whole `policy`, it can explain them."""
    with rewritten(game) as (program, copy):
        key = program, game.given, choices.digest, policy is not None
        player = _players[key] = (
            _players.pop(key) if key in _players else Player(program, copy, choices, policy)
        )
        for old in list(_players)[:-_PLAYERS_KEPT]:
            del _players[old]
        player.begin()
        copy.play = player.play
        yield copy


def solve(game: Game, most_states: int | None, shortcuts: bool = True) -> Solution:
    try:
        with rewritten(game) as (program, copy):
            solver = Solver(program, copy, most_states)
            if not shortcuts:
                solver.plan = solver.plan.keeping(EVERYTHING)
            solution = solver.solution()
            if solver.has_changed_the_program:
                del _programs[game.function]
    except DicesimError as error:
        solution, solver = (
            Solution({}, CannotFollow(f"The solver could not load its own copy of the game: {error}")),
            None,
        )
    if solver and solver.decides and not solution.policy:
        return solution._replace(answers={}, is_refusal=True)
    if not solution.why_not or solution.policy:
        return solution
    if solver is None:
        return Solution(answers) if (answers := paths.solve(game, None)) else solution
    with rewritten(game) as (program, copy):
        answers = paths.solve(copy, program.builtins, _budget(most_states or limits.USUAL_STATES))
    return Solution(answers) if answers else solution


@contextmanager
def _few_collections() -> Iterator[None]:
    """The garbage collector would go over millions of states again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _budget(states: int) -> Budget:
    return Budget(states, _WORK_A_STATE * states + _LEAST_WORK)


class Solver:
    def __init__(self, program: Program, game: Game, most_states: int | None) -> None:
        self._program, self._game, self._most_states = program, game, most_states
        self.plan, self.budget = Plan(), _budget(most_states or limits.USUAL_STATES)
        self.explorer: Explorer | None = None
        self.has_changed_the_program = False
        self._in_part = Solution({})

    @property
    def decides(self) -> bool:
        return self.plan.decides or bool(self.explorer and self.explorer.machine.dice.has_been_asked)

    def solution(self) -> Solution:
        source, shared = self._game.source, self._shared_values()
        try:
            with _few_collections():
                solution = self._attempts()
        except OverBudget as signal:
            why = reasons.too_large(signal, source, self.explorer, self.budget)
            solution = Solution(
                self._in_part.answers, TooLarge(self._in_part.why_not or why, self.budget.states)
            )
        except Unsolvable as signal:
            line = "" if signal.has_line else reasons.where_it_was(signal, source, self.explorer)
            solution = Solution(self._in_part.answers, CannotFollow(f"{signal}{line}"))
        except TooTangled as error:
            solution = Solution(self._in_part.answers, CannotFollow(str(error)))
        except GameFailed as failure:
            solution = Solution({}, GameFails(f"The game can fail.\n{self._game.explain(failure.error)}"))
        except RecursionError:
            solution = Solution(
                {}, CannotFollow("Its values or its code are nested too deeply for the solver.")
            )
        # Most changes are stopped as they are made. This catches those that a library makes.
        self.has_changed_the_program = self._shared_values() != shared
        return Solution({}, CannotFollow(CHANGES_A_GLOBAL)) if self.has_changed_the_program else solution

    def _shared_values(self) -> tuple:
        source, generator = self._game.source, np.random.get_state()
        generators = random.getstate(), generator[1].tobytes(), generator[2]  # type: ignore[index]
        # Libraries draw on these too.
        may_draw = any("random" in source.text_of(file) for file in source.own_files())
        return Digests(source).of(self._program.constants.changeable), may_draw and generators

    def _attempts(self) -> Solution:
        for _ in range(_MOST_RESTARTS):
            try:
                self.explorer = Explorer(Machine(self._program, self._game, self.plan, self.budget))
                return self._best_play(self.explorer) if self.plan.decides else self._chances(self.explorer)
            except Restart as restart:
                if restart.plan.decides and not self.plan.decides:
                    self.budget = _budget(self._most_states or limits.USUAL_DECIDING_STATES)
                self.plan, self.explorer = restart.plan, None
        raise OverBudget

    def _chances(self, explorer: Explorer) -> Solution:
        try:
            explorer.explore(_WORTH_COUNTING)
        except OverBudget:
            flow = explorer.flow()
            if endless := reasons.never_ends(explorer, flow, self._game.source):
                return Solution({}, NeverEnds(endless))
            if flow.mass[explorer.unknown()].sum() > MOST_LEFT_OUT:
                raise
        with suppress(OverBudget):
            if self.budget.left > 0.5 * self.budget.work and len(explorer.unexpanded()):
                if not all(outcome.binary for outcome in self._game.outcomes):
                    explorer.explore(_WORTH_CHECKING, 4 * len(explorer.states) + 50_000)
                explorer.spread_from(explorer.unexpanded().tolist(), 1.2 * len(explorer.states))
        self._program.builtins["_ds_tick"] = _budget(self.budget.states).tick
        return self._answers(explorer, explorer.flow())

    def _answers(self, explorer: Explorer, flow: Flow) -> Solution:
        if endless := reasons.never_ends(explorer, flow, self._game.source):
            return Solution({}, NeverEnds(endless))
        finder = AnswerFinder(explorer, flow)
        if finder.lost > MOST_LEFT_OUT:
            cause = (
                "Its numbers grow without limit"
                if explorer.has_huge_numbers
                else "It throws too many dice in one step"
            )
            raise Unsolvable(f"{cause}, which leaves a probability of {finder.lost:.2g} unaccounted for.")
        if abs(flow.mass[explorer.endings].sum() + finder.lost - 1) > MOST_LEFT_OUT:
            raise Unsolvable("It lasts so long that rounding errors would spoil the answer.")
        solution = Solution(finder.answers())
        if finder.is_whole:
            return solution
        whole = {name for name, answer in solution.answers.items() if answer.is_whole}
        names = listed([outcome.name for outcome in self._game.outcomes if outcome.name not in whole])
        solution = solution._replace(
            reason=CannotFollow(f"There are too many values of {names} to give each its chance. Round it.")
        )
        self._in_part = solution if len(solution.answers) >= len(self._in_part.answers) else self._in_part
        if explorer.machine.functions.counters and not self.plan.decides:
            raise Restart(self.plan.keeping(COUNTERS))
        return solution

    def _best_play(self, explorer: Explorer) -> Solution:
        best = best_play(explorer)
        self._program.builtins["_ds_tick"] = _budget(self.budget.states).tick
        policy = policy_of(explorer, best) if explorer.deciding else None
        flow = explorer.flow(following(best.graph, best.choices.edges))
        return self._answers(explorer, flow)._replace(policy=policy)

"""Solves one cell of a user's game under one plan, which it revises as it learns what the game does."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dicesim.core import limits
from dicesim.core.measures.splits import MOST_LEFT_OUT
from dicesim.core.reasons import CannotFollow, Disagreed, GameFails, NeverEnds, Reason, TooLarge
from dicesim.core.rules import Solution
from dicesim.core.text import listed
from dicesim.own_game.loading.digests import Digests
from dicesim.own_game.plain import Game
from dicesim.own_game.states import reasons
from dicesim.own_game.states.answers import AnswerFinder
from dicesim.own_game.states.attempt import COUNTERS, OverBudget, Plan, Restart, Unsolvable
from dicesim.own_game.states.budget import Budget
from dicesim.own_game.states.checking.following import Disagreement
from dicesim.own_game.states.checking.plays import check_plays
from dicesim.own_game.states.choosing import Chosen, chosen
from dicesim.own_game.states.code.program import Program
from dicesim.own_game.states.exploring import Explorer, Flow, GameFailed
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.values.hooks import CHANGES_A_GLOBAL
from dicesim.solving.flow import TooTangled

_MOST_RESTARTS = 200
"""Each restart turns one more shortcut off or notes one more site, and all of them share one budget."""
_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000
_WORTH_COUNTING, _WORTH_CHECKING = 1e-19, 1e-60
"""Less likely states are left out of the chances, and of the search for results that could move a mean."""


@contextmanager
def _few_collections() -> Iterator[None]:
    """The garbage collector would go over millions of states again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Solver:
    def __init__(
        self, program: Program, game: Game, untouched: Game | None, plan: Plan, most_states: int | None
    ) -> None:
        """`game` is the program's copy. Each answer is checked against the `untouched` one."""
        self._program, self._game, self._untouched = program, game, untouched
        self.plan, self._most_states = plan, most_states
        self.budget = Budget(most_states or limits.USUAL_STATES)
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
            why = self._in_part.why_not or reasons.too_large(signal, source, self.explorer, self.budget)
            solution = self._without_the_rest(TooLarge(why, self.budget.states))
        except Unsolvable as signal:
            line = "" if signal.has_line else reasons.where_it_was(signal, source, self.explorer)
            solution = self._without_the_rest(CannotFollow(f"{signal}{line}"))
        except TooTangled as error:
            solution = self._without_the_rest(CannotFollow(str(error)))
        except Disagreement as signal:
            solution = Solution({}, Disagreed(f"The solver and the game disagreed. {signal}"))
        except GameFailed as failure:
            solution = Solution({}, GameFails(f"The game can fail.\n{self._game.explain(failure.error)}"))
        except RecursionError:
            solution = Solution(
                {}, CannotFollow("Its values or its code are nested too deeply for the solver.")
            )
        # Most changes are stopped as they are made. This catches those that a library makes.
        self.has_changed_the_program = self._shared_values() != shared
        # A game that is played whole may keep a cache, since no position has to hold it.
        if self.has_changed_the_program and self.plan.cuts:
            solution = Solution({}, CannotFollow(CHANGES_A_GLOBAL))
        if self.decides and not solution.policy:
            return solution._replace(answers={}, is_refusal=True)
        return solution

    def _without_the_rest(self, reason: Reason) -> Solution:
        return Solution(self._in_part.answers, reason)

    def _shared_values(self) -> str:
        return Digests(self._game.source).of(self._program.constants.changeable)

    def _attempts(self) -> Solution:
        for _ in range(_MOST_RESTARTS):
            try:
                self.explorer = Explorer(Machine(self._program, self._game, self.plan, self.budget))
                return self._best_play(self.explorer) if self.plan.decides else self._chances(self.explorer)
            except Restart as restart:
                if restart.plan.decides and not self.plan.decides:
                    self.budget = Budget(self._most_states or limits.USUAL_DECIDING_STATES, decides=True)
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
        self._program.count_work_with(Budget(self.budget.states).tick)
        return self._answers(explorer, explorer.flow())

    def _answers(
        self, explorer: Explorer, flow: Flow, best: Chosen | None = None, may_go_on: bool = True
    ) -> Solution:
        played = best.explorer if best else explorer
        if endless := reasons.never_ends(played, flow, self._game.source):
            return Solution({}, NeverEnds(endless))
        finder = AnswerFinder(played, flow)
        if finder.lost > MOST_LEFT_OUT:
            cause = (
                "Its numbers grow without limit"
                if explorer.has_huge_numbers
                else "It throws too many dice in one step"
            )
            raise Unsolvable(f"{cause}, which leaves a probability of {finder.lost:.2g} unaccounted for.")
        if abs(flow.mass[played.endings].sum() + finder.lost - 1) > MOST_LEFT_OUT:
            raise Unsolvable("It lasts so long that rounding errors would spoil the answer.")
        solution = Solution(finder.answers())
        if finder.wanted_floor and not best and may_go_on and self.budget.left > 0.5 * self.budget.work:
            self._program.count_work_with(self.budget.tick)
            with suppress(OverBudget):  # A small chance lacks its digits.
                explorer.explore(finder.wanted_floor, 4 * len(explorer.states) + 50_000)
            self._program.count_work_with(Budget(self.budget.states).tick)
            return self._answers(explorer, explorer.flow(), may_go_on=False)
        if self._untouched and (solution.answers or best):
            graph, edges = (best.graph, best.edges) if best else (flow.graph, None)
            check_plays(explorer, graph, self._untouched, edges)
        if finder.is_whole:
            return solution
        whole = {name for name, answer in solution.answers.items() if answer.is_whole}
        names = listed([outcome.name for outcome in self._game.outcomes if outcome.name not in whole])
        why = f"There are too many values of {names} to give each its chance, so the chances are simulated."
        solution = solution._replace(reason=CannotFollow(why))
        self._in_part = solution if len(solution.answers) >= len(self._in_part.answers) else self._in_part
        if not self.plan.decides and finder.may_do_better_without_counters:
            raise Restart(self.plan.keeping(COUNTERS))
        return solution

    def _best_play(self, explorer: Explorer) -> Solution:
        best = chosen(explorer)
        solution = self._answers(explorer, best.flow, best)
        # A game that does not end is never checked, so its choices must not be used.
        return solution if isinstance(solution.reason, NeverEnds) else solution._replace(policy=best.policy)

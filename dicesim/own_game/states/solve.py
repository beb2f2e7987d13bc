"""Solves one cell of a user's game: by the quickest plan whose answer the user's own function bears out."""

from dicesim.core.errors import DicesimError
from dicesim.core.reasons import CannotFollow, Disagreed, GameFails
from dicesim.core.rules import Solution
from dicesim.own_game.dice.shared_generators import CANNOT_DECIDE, NO_EXACT_ANSWER, lent_to_game
from dicesim.own_game.loading.signature import definition
from dicesim.own_game.plain import Game
from dicesim.own_game.states.attempt import EVERYTHING, Plan
from dicesim.own_game.states.copies import copies_of
from dicesim.own_game.states.solver import Solver

USUAL = Plan()
WITHOUT_SHORTCUTS = USUAL.keeping(EVERYTHING)
WHOLE = Plan(kept=WITHOUT_SHORTCUTS.kept, cuts=False)


class _UsesRandom(Exception):
    """The game has used `random` or `numpy.random`, so no plan can solve it."""

    def __init__(self, decides: bool) -> None:
        self.decides = decides


def solve(game: Game, most_states: int | None, shortcuts: bool = True) -> Solution:
    try:
        return _by_any_plan(game, most_states, shortcuts)
    except _UsesRandom as use:
        if use.decides:
            return Solution({}, CannotFollow(f"{CANNOT_DECIDE}\n{definition(game.source)}"), is_refusal=True)
        return Solution({}, CannotFollow(NO_EXACT_ANSWER))


def _by_any_plan(game: Game, most_states: int | None, shortcuts: bool) -> Solution:
    """If no plan gives an answer, the reason is the first plan's, which knew the game best."""
    if not shortcuts:
        whole = solve_by(WHOLE, game, most_states)
        return solve_by(WITHOUT_SHORTCUTS, game, most_states) if whole.reason else whole
    first = solve_by(USUAL, game, most_states)
    plans = [WITHOUT_SHORTCUTS] if isinstance(first.reason, Disagreed) else []
    is_untried = not first.answers and not first.policy and not first.is_refusal
    if is_untried and isinstance(first.reason, CannotFollow | Disagreed | GameFails):
        plans.append(WHOLE)
    for plan in plans:
        if (solution := solve_by(plan, game, most_states)).answers:
            return solution
    return first


def solve_by(plan: Plan, game: Game, most_states: int | None, is_checked: bool = True) -> Solution:
    copies = copies_of(game.function)
    try:
        with copies.borrowed(game, plan.cuts) as (program, copy), lent_to_game() as generators:
            unused = generators.states()
            solver = Solver(program, copy, game if is_checked else None, plan, most_states)
            solution = solver.solution()
            if solver.has_changed_the_program:
                copies.discard()
            # The solver and its check take every branch that counts, so even a rare draw shows here.
            if generators.used_since(unused):
                copies.discard()  # The copy may have kept a draw, and would not make it again.
                raise _UsesRandom(solver.decides)
            return solution
    except DicesimError as error:
        return Solution({}, CannotFollow(f"The solver could not load its own copy of the game: {error}"))

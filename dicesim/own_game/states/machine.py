"""Finds where a state can lead, by running its step once for each way that the dice can fall."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from operator import length_hint
from statistics import median
from typing import Any, NamedTuple

from dicesim.own_game.dice import checked_options
from dicesim.own_game.plain import Game
from dicesim.own_game.states.attempt import (
    COUNTERS,
    EVERYTHING,
    Attempt,
    OverBudget,
    Plan,
    Restart,
    Signal,
    TooRare,
    Unsolvable,
)
from dicesim.own_game.states.branching import BranchingDice
from dicesim.own_game.states.budget import Budget
from dicesim.own_game.states.code.program import Program
from dicesim.own_game.states.code.steps import Cut
from dicesim.own_game.states.stepping import Stepper
from dicesim.own_game.states.tables import TABLES
from dicesim.own_game.states.values.constants import tag
from dicesim.own_game.states.values.states import TAGS, State

START, END, GAIN, LEFT_OUT, RETURNED, CHOSEN = map(
    tag, ["start", "end", "gain", "left out", "returned", "chosen"]
)
"""These start the states that are at no cut."""
HIGHEST, LOWEST = "highest", "lowest"
Route = tuple[int, ...]
"""How the dice fall and which options are taken, as the position of each in its table."""
INSIDE = -1
"""In a route, it stands for a summary's outcome. The route through the summarised call then follows."""
Successors = tuple[Sequence[State], Any, tuple[Route, ...] | None]
"""The states; their chances, or one of the two words above if they are options; and a route to each.

There are no routes where each state's own position is its route.
"""

_CERTAIN = [1.0]
_LARGEST_SUMMARY, _DEEPEST_SUMMARY = 4_000, 20
_MANY_PATHS, _WORK_A_PATH = 20_000, 6
_LARGEST_GAIN = 2**53


class Summary(NamedTuple):
    """What a call can return, frozen, with the chance of each and a route to it."""

    outcomes: list[Any]
    chances: list[float]
    routes: list[Route]


class _NoSummary(Signal):
    pass


class Machine(Stepper):
    dice: BranchingDice

    def __init__(self, program: Program, game: Game, plan: Plan, budget: Budget) -> None:
        self.budget = budget
        self._rows: dict[Any, State] = {}
        self._summaries: dict[Any, Summary | None] = {}
        self._never_summarised: set[Any] = set()
        self._summarising: list[Route] = []
        """For each call that is being summarised: the route within it to the state that is being left."""
        self._outcomes: tuple[int, Iterator[Any]] | None = None
        """While a table is gone through without the dice: its size, and what is left of it."""
        self.cut: Cut | None = None
        """The one that was left last."""
        self.at_ending: tuple[int, tuple[int | None, ...]] | None = None
        """While a result is worked out from the counters: the node, and those of them that it reads."""
        dice = BranchingDice(Attempt(plan, program.constants.copy()), program.is_own_frame)
        super().__init__(program, game, dice, {"_ds_finish": self._finish, "_ds_gain": self._gain})
        program.count_work_with(budget.tick)
        self._cuts = self.functions.cuts

    def route_so_far(self) -> Route:
        """From the state that is being left to the line that is running."""
        route = [pick for within in self._summarising for pick in (INSIDE, *within)]
        if self._outcomes:
            route.append(self._outcomes[0] - length_hint(self._outcomes[1]) - 1)
        return (*route, *self.dice.path[: self.dice.at])

    def successors(self, state: State) -> Successors | None:
        """None where the game has ended."""
        self._outcomes = None
        cut = self._cuts.get(state[0])
        if cut is None:
            return self._successors_at_no_cut(state)
        if cut.kind == "ending":
            return None
        self.attempt.begin_step()
        self.cut = cut
        thawed = self._thawer(state)
        if cut.kind == "pause":
            return self._each_path(cut, lambda: cut.step(None, *thawed()))
        if cut.block.method == "decide":
            return self._options(cut, state, thawed)
        if cut.kind == "call":
            return self._call(cut, state, thawed)
        outcomes, chances = TABLES[cut.block.method](*cut.arguments(*thawed()))
        return self._each_outcome(
            cut, thawed, outcomes, chances, list if cut.block.method == "sorted" else None
        )

    def _successors_at_no_cut(self, state: State) -> Successors | None:
        if state[0] == GAIN:
            return state[1:2], _CERTAIN, ((),)
        if state[0] == CHOSEN:
            cut, thawed = self._cuts[state[1][0]], self._thawer(state[1])
            return self._each_path(cut, lambda: self.after_option(cut, thawed(), state[2]))
        return self._each_path(None, self.start) if state[0] == START else None

    def start(self) -> State:
        """Runs the game to its first cut, or to its end if it has none."""
        if self.first_step:
            return self.first_step(deepcopy(self.game.arguments))
        return self._finish(self.game.play(self.dice))

    def _thawer(self, state: State) -> Callable[[], list[Any]]:
        """What makes a fresh copy of the state's variables."""
        frozen, value_of = state[1:], self.constants.values.get
        if tuple not in map(type, frozen):
            return list(map(value_of, frozen, frozen)).copy
        values, lists = list(frozen), []
        for at, each in enumerate(frozen):
            if type(each) is int:
                values[at] = value_of(each, each)
            elif each and each[0] in TAGS:
                return lambda: self.states.thaw(frozen)
            else:
                lists.append((at, [*map(value_of, each, each)]))

        def with_new_lists() -> list[Any]:
            for at, items in lists:
                values[at] = items.copy()
            return values

        return with_new_lists

    def _each_outcome(
        self, cut: Cut, thawed: Any, outcomes: Any, chances: Any, fresh: Any = None
    ) -> Successors:
        """`fresh` makes the value for the game from an outcome. Most steps throw no other dice."""
        step, dice = cut.step, self.dice
        if len(outcomes) > self.budget.left:
            raise OverBudget
        if not cut.has_hidden_throws and outcomes[-1] is not TooRare:
            self._outcomes = len(outcomes), (left := iter(outcomes))
            try:
                found = [step(each, *thawed()) for each in (map(fresh, left) if fresh else left)]
            except (Exception, TooRare):
                if not dice.path:
                    raise
            if not dice.path:
                return found, chances, None
            cut.has_hidden_throws = True

        def run() -> State:
            if (outcome := outcomes[dice.branch(chances)]) is TooRare:
                raise TooRare
            return step(fresh(outcome) if fresh else outcome, *thawed())

        return self._each_path(cut, run)

    def _each_path(self, cut: Cut | None, run: Callable[[], State]) -> Successors:
        dice, found, routes = self.dice, defaultdict[State, float](float), list[Route]()
        self._outcomes = None
        dice.begin()
        dice.looks, paths = cut.looks if cut else 20, 0
        while True:
            paths += 1
            state = self._run(run)
            found[state] += dice.probability
            if len(found) > len(routes):
                routes.append(tuple(dice.path))
            if not paths % 256:
                self._spend(256 * _WORK_A_PATH)
                if paths == 256 * (_MANY_PATHS // 256):
                    self._give_up_on_too_many_paths(run)
                self._use_new_sites()
            if not dice.advance():
                break
        if cut:
            cut.looks = dice.looks
        dice.looks = 0
        self._use_new_sites()
        self.attempt.extra_work += _WORK_A_PATH * (paths % 256)
        return list(found), list(found.values()), tuple(routes)

    def _run(self, run: Callable[[], State]) -> State:
        self.attempt.appended.clear()
        self.attempt.replaced.clear()
        try:
            return run()
        except TooRare:
            return (LEFT_OUT,)

    def _spend(self, units: int) -> None:
        units, self.attempt.extra_work = units + self.attempt.extra_work, 0
        self.budget.spend(units)

    def _use_new_sites(self) -> None:
        """Cutting there too will merge more, which is worth a new start unless much has been done."""
        if not self.dice.sites <= self.plan.sites and self.budget.left > 0.7 * self.budget.work:
            raise Restart(replace(self.plan, sites=self.plan.sites | self.dice.sites))

    def _give_up_on_too_many_paths(self, run: Callable[[], State]) -> None:
        """If a typical path has a chance of one in n, there are at least about n of them."""
        dice, picks, chances = self.dice, random.Random(0), []
        path, tables = list(dice.path), list(dice.tables)
        dice.steer = lambda weights: picks.choices(range(len(weights)), weights)[0]
        for _ in range(15):
            dice.begin()
            self._run(run)
            chances.append(dice.probability)
        dice.steer, dice.path[:], dice.tables[:] = None, path, tables
        if median(chances) * self.budget.left < 1:
            raise OverBudget

    def _call(self, cut: Cut, state: State, thawed: Any) -> Successors:
        function, args, kwargs = cut.parts(*thawed())
        if self.is_decide(function):
            return self._options(cut, state, thawed)
        if not self.functions.can_enter(function):
            return self._each_path(cut, lambda: self._call_whole(cut, thawed()))
        if summary := self._summary(function, args, kwargs):
            (outcomes, chances, _), thaw = summary, self.states.thaw
            if all(type(each) is int for each in outcomes):
                return self._each_outcome(cut, thawed, thaw(outcomes), chances)
            return self._each_outcome(cut, thawed, outcomes, chances, lambda frozen: thaw([frozen])[0])
        return self._each_path(cut, lambda: self._enter(cut, thawed()))

    def _call_whole(self, cut: Cut, values: list[Any]) -> State:
        function, args, kwargs = cut.parts(*values)
        return self.call_whole(cut, function, args, kwargs, list(values))

    def _enter(self, cut: Cut, values: list[Any]) -> State:
        function, args, kwargs = cut.parts(*values)
        return self.functions.enter(function, args, kwargs, cut.caller(*values))

    def _return(self, value: Any, caller: Any) -> State:
        if caller is None:
            return self._finish(value)
        if caller == RETURNED:
            return (RETURNED, *self.states.freeze(value))
        return self._cuts[caller[0]].step(value, *caller[1:])

    def _finish(self, result: Any) -> State:
        code = self.constants.code_of(result)
        if (state := self._rows.get(code)) is None:
            state = (END, *self.states.freeze(*self.game.row_of(result)))
            self._rows.update({} if code is None else {code: state})
        return state

    def _gain(self, state: State, *gains: Any) -> State:
        for gain in gains:
            if type(gain) is not int or not -_LARGEST_GAIN < gain < _LARGEST_GAIN:
                raise Restart(self.plan.keeping(COUNTERS))
        return (GAIN, state, *gains)

    def known_summary(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Summary | None:
        return self._summaries.get(self._key_of_call(function, args, kwargs))

    def _key_of_call(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        """None if the call is given something that it could change."""
        own, owner = getattr(function, "__func__", function), getattr(function, "__self__", None)
        return self.constants.codes_of([own, owner, len(args), *args, *kwargs, *kwargs.values()])

    def _summary(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Summary | None:
        """The distribution of what a call returns, if it can change nothing else and soon ends."""
        key, code = self._key_of_call(function, args, kwargs), function.__code__
        may_summarise = code not in self._never_summarised and len(self._summarising) < _DEEPEST_SUMMARY
        if key is not None and key not in self._summaries and may_summarise:
            self._summaries[key] = None
            self._summarising.append(())
            try:
                self._summaries[key] = self._summarise(
                    lambda: self.functions.enter(function, args, kwargs, RETURNED)
                )
            except _NoSummary:
                self._never_summarised.add(code)
            finally:
                self._summarising.pop()
        return self._summaries.get(key)

    def _summarise(self, run: Callable[[], State]) -> Summary:
        rows: dict[Any, Successors] = {None: self._each_path(None, run)}
        ways_in, waiting = defaultdict[State, int](int), [None]
        routes: dict[Any, Route] = {None: ()}
        for state in waiting:
            successors, _, ways = rows[state]
            for position, later in enumerate(successors):
                ways_in[later] += 1
                if ways_in[later] > 1:
                    continue
                self._summarising[-1] = routes[later] = routes[state] + (
                    ways[position] if ways else (position,)
                )
                if later[0] != RETURNED:
                    found = None if later[0] == LEFT_OUT or is_huge(later) else self.successors(later)
                    if found is None or type(found[1]) is str or len(rows) > _LARGEST_SUMMARY:
                        raise _NoSummary
                    rows[later] = found
                    waiting.append(later)  # type: ignore[arg-type]
                    self._spend(3 + len(found[0]))
        chances, ready = defaultdict[Any, float](float, {None: 1.0}), [None]
        for state in ready:
            reached = chances.pop(state)
            for later, chance in zip(*rows[state][:2], strict=True):
                chances[later] += reached * chance
                ways_in[later] -= 1
                if not ways_in[later] and later in rows:
                    ready.append(later)  # type: ignore[arg-type]
        if len(ready) < len(rows):  # It has a loop.
            raise _NoSummary
        return Summary([end[1] for end in chances], list(chances.values()), [routes[end] for end in chances])

    def _options(self, cut: Cut, state: State, thawed: Any) -> Successors:
        if not self.plan.decides:
            raise Restart(replace(self.plan, decides=True, kept=self.plan.kept & {EVERYTHING}))
        options, lowest = self.options_at(cut, thawed())
        found, is_fixed = [], cut.has_fixed_options
        self._outcomes = len(options), (left := iter(options))
        for at, option in enumerate(left):
            try:
                later = cut.step(option, *thawed()) if is_fixed else self.after_option(cut, thawed(), at)
            except (Exception, TooRare):
                if not self.dice.path:
                    raise
            if self.dice.path:
                later = CHOSEN, state, at
                self.dice.begin()
            found.append(later)
        return found, LOWEST if lowest else HIGHEST, None

    def options_at(self, cut: Cut, values: list[Any]) -> tuple[Sequence[Any], bool]:
        thrown = self.dice.at
        _, args, kwargs = cut.parts(*values)
        found = checked_options(*args, **kwargs)
        if self.dice.at > thrown:
            raise Unsolvable("Its options are a shuffled list. Give them in a fixed order, as sorted() does.")
        return found

    def after_option(self, cut: Cut, values: list[Any], at: int) -> State:
        return cut.step(self.options_at(cut, values)[0][at], *values)


def is_huge(state: State) -> bool:
    """Numbers that grow without limit could fill the memory long before the states do."""
    return any(is_huge(each) if type(each) is tuple else each.bit_length() > 2_000 for each in state)

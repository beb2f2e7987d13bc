"""Finds where a state can lead, by running its step once for each way that the dice can fall."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from statistics import median
from typing import Any

from dicesim.own_game.dice import checked_options
from dicesim.own_game.plain import Game
from dicesim.own_game.results import TooLargeError, as_row
from dicesim.own_game.states import throws
from dicesim.own_game.states.attempt import (
    COUNTERS,
    Budget,
    OverBudget,
    Plan,
    Restart,
    Signal,
    Unsolvable,
    current,
)
from dicesim.own_game.states.code.program import Program
from dicesim.own_game.states.code.steps import Cut
from dicesim.own_game.states.functions import Functions
from dicesim.own_game.states.throws import BranchingDice, LazyDice, TooRare
from dicesim.own_game.states.values.constants import tag
from dicesim.own_game.states.values.freezers import Freezers
from dicesim.own_game.states.values.states import TAGS, State, States

START, END, GAIN, LEFT_OUT, RETURNED, CHOSEN = map(
    tag, ["start", "end", "gain", "left out", "returned", "chosen"]
)
"""These start the states that are at no cut."""
HIGHEST, LOWEST = "highest", "lowest"
Successors = tuple[Sequence[State], Any]
"""The states, with their chances, or with one of the two words above if they are options."""

_TABLES: dict[str, Any] = {
    "d": throws.die_table,
    "chance": throws.chance_table,
    "total": throws.total_table,
    "sum": throws.sum_table,
    "sorted": throws.sorted_table,
}
_CERTAIN = [1.0]
_LARGEST_SUMMARY, _DEEPEST_SUMMARY = 4_000, 20
_MANY_PATHS, _WORK_A_PATH = 20_000, 6
_LARGEST_GAIN = 2**53


class _NoSummary(Signal):
    pass


class Calls:
    """What solving a game and playing it by its choices have in common: its steps, states and calls."""

    def __init__(
        self, program: Program, game: Game, plan: Plan, dice: LazyDice, machine: dict[str, Any]
    ) -> None:
        self.game, self.plan, self.dice = game, plan, dice
        self.constants = program.constants.copy()
        self.constants.name(dice, "dice")
        self.states = States(self.constants)
        self.begin()
        machine = {"_ds_freezers": Freezers(self.states), "_ds_return": self._return, **machine}
        self.functions = Functions(program, plan, self.constants, dice, machine)
        self.measures = [outcome.name for outcome in game.outcomes]
        self.first_step = self.functions.start(game.arguments, self.measures)

    def begin(self) -> None:
        current.begin(self.plan, self.dice, self.constants)

    def _return(self, value: Any, caller: Any) -> Any:
        raise NotImplementedError

    def is_decide(self, function: Any) -> bool:
        return getattr(function, "__self__", None) is self.dice and function.__name__ == "decide"

    def call_whole(self, cut: Cut, function: Any, args: tuple, kwargs: dict, values: list[Any]) -> Any:
        """Makes a call without cutting it into steps, and then runs the rest of the cut's step."""
        self.dice.called = getattr(function, "__func__", None)
        try:
            result = function(*args, **kwargs)
        finally:
            self.dice.called = None
        if current.replaced:
            result, *values = self.states.thaw(self.states.freeze(result, *cut.kept(*values)))
            current.replaced.clear()
        return cut.step(result, *values)


class Machine(Calls):
    dice: BranchingDice

    def __init__(self, program: Program, game: Game, plan: Plan, budget: Budget) -> None:
        self.budget = budget
        program.builtins["_ds_tick"] = budget.tick
        self._rows: dict[Any, State] = {}
        self._summaries: dict[Any, tuple[list[Any], list[float]] | None] = {}
        self._never_summarised: set[Any] = set()
        self._depth = 0
        self.cut: Cut | None = None
        """The one that was left last."""
        machine = {"_ds_finish": self._finish, "_ds_gain": self._gain}
        super().__init__(program, game, plan, BranchingDice(program.is_own_frame), machine)
        self._cuts = self.functions.cuts

    def successors(self, state: State) -> Successors | None:
        """None where the game has ended."""
        cut = self._cuts.get(state[0])
        if cut is None:
            return self._successors_at_no_cut(state)
        if cut.kind == "ending":
            return None
        current.unordered_by = ""
        if current.appended:
            current.appended.clear()
        self.cut = cut
        thawed = self._thawer(state)
        if cut.kind == "pause":
            return self._each_path(cut, lambda: cut.step(None, *thawed()))
        if cut.block.method == "decide":
            return self._options(cut, state, thawed)
        if cut.kind == "call":
            return self._call(cut, state, thawed)
        outcomes, chances = _TABLES[cut.block.method](*cut.arguments(*thawed()))
        return self._each_outcome(
            cut, thawed, outcomes, chances, list if cut.block.method == "sorted" else None
        )

    def _successors_at_no_cut(self, state: State) -> Successors | None:
        if state[0] == GAIN:
            return state[1:2], _CERTAIN
        if state[0] == CHOSEN:
            cut, thawed = self._cuts[state[1][0]], self._thawer(state[1])
            return self._each_path(cut, lambda: self._after_option(cut, thawed(), state[2]))
        if state[0] != START:
            return None
        if step := self.first_step:
            return self._each_path(None, lambda: step(deepcopy(self.game.arguments)))
        return self._each_path(None, lambda: self._finish(self.game.play(self.dice)))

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
            try:
                found = [step(each, *thawed()) for each in (map(fresh, outcomes) if fresh else outcomes)]
            except (Exception, TooRare):
                if not dice.path:
                    raise
            if not dice.path:
                return found, chances
            cut.has_hidden_throws = True

        def run() -> State:
            outcome = dice.thrown((outcomes, chances))
            return step(fresh(outcome) if fresh else outcome, *thawed())

        return self._each_path(cut, run)

    def _each_path(self, cut: Cut | None, run: Callable[[], State]) -> Successors:
        dice, found = self.dice, defaultdict[State, float](float)
        dice.begin()
        dice.looks, paths = cut.looks if cut else 20, 0
        while True:
            paths += 1
            state = self._run(run)
            found[state] += dice.probability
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
        current.extra_work += _WORK_A_PATH * (paths % 256)
        return list(found), list(found.values())

    def _run(self, run: Callable[[], State]) -> State:
        current.appended.clear()
        current.replaced.clear()
        try:
            return run()
        except TooRare:
            return (LEFT_OUT,)

    def _spend(self, units: int) -> None:
        units, current.extra_work = units + current.extra_work, 0
        self.budget.spend(units)

    def _use_new_sites(self) -> None:
        """Cutting there too will merge more, which is worth a new start unless much has been done."""
        if not self.dice.sites <= self.plan.sites and self.budget.left > 0.7 * self.budget.work:
            raise Restart(replace(self.plan, sites=self.plan.sites | self.dice.sites))

    def _give_up_on_too_many_paths(self, run: Callable[[], State]) -> None:
        """If a typical path has a chance of one in n, there are at least about n of them."""
        dice, picks, chances = self.dice, random.Random(0), []
        path, tables = list(dice.path), list(dice.tables)
        dice.pick_at_random = lambda weights: picks.choices(range(len(weights)), weights)[0]
        for _ in range(15):
            dice.begin()
            self._run(run)
            chances.append(dice.probability)
        dice.pick_at_random, dice.path[:], dice.tables[:] = None, path, tables
        if median(chances) * self.budget.left < 1:
            raise OverBudget

    def _call(self, cut: Cut, state: State, thawed: Any) -> Successors:
        function, args, kwargs = cut.parts(*thawed())
        if self.is_decide(function):
            return self._options(cut, state, thawed)
        if not self.functions.can_enter(function):
            return self._each_path(cut, lambda: self._call_whole(cut, thawed()))
        if summary := self._summary(function, args, kwargs):
            thaw = self.states.thaw
            if all(type(each) is int for each in summary[0]):
                return self._each_outcome(cut, thawed, thaw(summary[0]), summary[1])
            return self._each_outcome(cut, thawed, *summary, lambda frozen: thaw([frozen])[0])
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
            state = (END, *self.states.freeze(*self.row_of(result)))
            self._rows.update({} if code is None else {code: state})
        return state

    def row_of(self, result: Any) -> list[Any]:
        try:
            return as_row(result, self.game.outcomes)
        except TooLargeError as error:
            return error.row

    def _gain(self, state: State, *gains: Any) -> State:
        for gain in gains:
            if type(gain) is not int or not -_LARGEST_GAIN < gain < _LARGEST_GAIN:
                raise Restart(self.plan.keeping(COUNTERS))
        return (GAIN, state, *gains)

    def _summary(
        self, function: Any, args: tuple, kwargs: dict[str, Any]
    ) -> tuple[list[Any], list[float]] | None:
        """The distribution of what a call returns, if it can change nothing else and soon ends."""
        own = getattr(function, "__func__", function)
        key = self.constants.codes_of(
            [own, getattr(function, "__self__", None), len(args), *args, *kwargs, *kwargs.values()]
        )
        if key is None or own.__code__ in self._never_summarised or self._depth >= _DEEPEST_SUMMARY:
            return None
        if key not in self._summaries:
            self._summaries[key] = None
            self._depth += 1
            try:
                self._summaries[key] = self._summarise(
                    lambda: self.functions.enter(function, args, kwargs, RETURNED)
                )
            except _NoSummary:
                self._never_summarised.add(own.__code__)
            finally:
                self._depth -= 1
        return self._summaries[key]

    def _summarise(self, run: Callable[[], State]) -> tuple[list[Any], list[float]]:
        rows: dict[Any, Successors] = {None: self._each_path(None, run)}
        ways_in, waiting = defaultdict[State, int](int), [None]
        for state in waiting:
            for later in rows[state][0]:
                ways_in[later] += 1
                if ways_in[later] == 1 and later[0] != RETURNED:
                    found = None if later[0] == LEFT_OUT or is_huge(later) else self.successors(later)
                    if found is None or type(found[1]) is str or len(rows) > _LARGEST_SUMMARY:
                        raise _NoSummary
                    rows[later] = found
                    waiting.append(later)  # type: ignore[arg-type]
                    self._spend(3 + len(found[0]))
        chances, ready = defaultdict[Any, float](float, {None: 1.0}), [None]
        for state in ready:
            reached = chances.pop(state)
            for later, chance in zip(*rows[state], strict=True):
                chances[later] += reached * chance
                ways_in[later] -= 1
                if not ways_in[later] and later in rows:
                    ready.append(later)  # type: ignore[arg-type]
        if len(ready) < len(rows):  # It has a loop.
            raise _NoSummary
        return [state[1] for state in chances], list(chances.values())

    def _options(self, cut: Cut, state: State, thawed: Any) -> Successors:
        if not self.plan.decides:
            raise Restart(replace(self.plan, decides=True, kept=frozenset()))
        options, lowest = self.options_at(cut, thawed())
        found, is_fixed = [], cut.has_fixed_options
        for at, option in enumerate(options):
            try:
                later = cut.step(option, *thawed()) if is_fixed else self._after_option(cut, thawed(), at)
            except (Exception, TooRare):
                if not self.dice.path:
                    raise
            if self.dice.path:
                later = CHOSEN, state, at
                self.dice.begin()
            found.append(later)
        return found, LOWEST if lowest else HIGHEST

    def options_at(self, cut: Cut, values: list[Any]) -> tuple[Sequence[Any], bool]:
        thrown = self.dice.at
        _, args, kwargs = cut.parts(*values)
        found = checked_options(*args, **kwargs)
        if self.dice.at > thrown:
            raise Unsolvable("Its options are a shuffled list. Give them in a fixed order, as sorted() does.")
        return found

    def _after_option(self, cut: Cut, values: list[Any], at: int) -> State:
        return cut.step(self.options_at(cut, values)[0][at], *values)


def is_huge(state: State) -> bool:
    """Numbers that grow without limit could fill the memory long before the states do."""
    return any(is_huge(each) if type(each) is tuple else each.bit_length() > 2_000 for each in state)

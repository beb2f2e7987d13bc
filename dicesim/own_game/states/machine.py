"""Finds where a state can lead, by running its step once for each way that the dice can fall."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import length_hint
from statistics import median
from typing import Any

from dicesim.own_game.dice.base import UNSAID, Decision, checked_decision, unsaid_text
from dicesim.own_game.dice.views import CannotBeShown, Observation, observation_of
from dicesim.own_game.loading.decorator import PERFECT_INFORMATION
from dicesim.own_game.payoffs import in_some_calls_text
from dicesim.own_game.plain import Game
from dicesim.own_game.states.attempt import COUNTERS, EVERYTHING, Attempt, Plan, Restart, TooRare, Unsolvable
from dicesim.own_game.states.branching import BranchingDice
from dicesim.own_game.states.budget import Budget, TooWide
from dicesim.own_game.states.callees import Call
from dicesim.own_game.states.code.program import Program
from dicesim.own_game.states.code.steps import Cut
from dicesim.own_game.states.code.syntax import OURS
from dicesim.own_game.states.moves import (
    CHOSEN,
    END,
    GAIN,
    HIGHEST,
    LEFT_OUT,
    LOWEST,
    RETURNED,
    START,
    WORK_A_PATH,
    Route,
    Successors,
)
from dicesim.own_game.states.sizes import Scales, bytes_of
from dicesim.own_game.states.stepping import Stepper
from dicesim.own_game.states.summaries import Summaries
from dicesim.own_game.states.tables import Repeated, charged_tables, fair_pick
from dicesim.own_game.states.values.states import State
from dicesim.own_game.states.values.thawers import RunEach, Thawed, thawers_for
from dicesim.own_game.states.values.unread import SLICE_IN_DOUBT

_CERTAIN = [1.0]
_MANY_PATHS = 20_000
_BYTES_A_PATH, _BYTES_AN_OBSERVATION = 200, 300
_LARGEST_GAIN = 2**53
_are_plain = frozenset([bool, int, str, type(None)]).issuperset

Question = tuple[Sequence[Any], bool, int]
"""A decision's options, whether the lowest result is wanted, and the number of its observation."""


class Machine(Stepper):
    dice: BranchingDice

    def __init__(self, program: Program, game: Game, plan: Plan, budget: Budget) -> None:
        self.budget = budget
        self._rows: dict[Any, State] = {}
        self.summaries = Summaries(self)
        self._outcomes: tuple[int, Iterator[Any]] | None = None
        """While a table is gone through without the dice: its size, and what is left of it."""
        self.cut: Cut | None = None
        """The cut that was left last."""
        self.at_ending: tuple[int, tuple[int | None, ...]] | None = None
        """While a result is worked out from the counters: the node, and those of them that it reads."""
        self.observations: dict[Observation, int] = {}
        """A number for each. Where choosers see all, it tells only the call and who is choosing."""
        self.latest_view = -1
        """The number of the observation at the decision that was left last."""
        self._questions: dict[tuple | None, Question] = {}
        attempt = Attempt(plan, program.constants.copy())
        dice = BranchingDice(attempt, charged_tables(budget), program.is_own_frame)
        super().__init__(program, game, dice, {"_ds_finish": self._finish, "_ds_gain": self._gain})
        program.count_work_with(budget.tick)
        self._cuts, self._value_of = self.functions.cuts, self.constants.values.get
        self.scales = Scales(self.constants)

    def route_so_far(self) -> Route:
        """Returns the route from the state that is being left to the line that is running."""
        route = list(self.summaries.route_so_far())
        if self._outcomes:
            route.append(self._outcomes[0] - length_hint(self._outcomes[1]) - 1)
        return (*route, *self.dice.path[: self.dice.at])

    def successors(self, state: State) -> Successors | None:
        """Returns None where the game has ended."""
        self._outcomes = None
        cut = self._cuts.get(state[0])
        if cut is None:
            return self._successors_at_no_cut(state)
        if cut.kind == "ending":
            return None
        self.attempt.begin_step()
        self.cut = cut
        thawed, run_each = thawers_for(*map(type, state))(state, self.states, self._value_of)
        if cut.kind == "pause":
            return self._pause(cut, thawed)
        method = cut.block.method
        if method == "decide":
            return self._options(cut, state, thawed)
        if cut.kind == "call":
            return self._call(cut, state, thawed, run_each)
        outcomes, chances = self.dice.table_of[method](*cut.arguments(*thawed()))
        return self._each_outcome(cut, run_each, outcomes, chances, list if method == "sorted" else None)

    def _pause(self, cut: Cut, thawed: Thawed) -> Successors:
        return self.each_path(cut, lambda: cut.step(None, *thawed()))

    def _successors_at_no_cut(self, state: State) -> Successors | None:
        if state[0] == GAIN:
            return state[1:2], _CERTAIN, ((),)
        if state[0] == CHOSEN:
            cut, thawed = self._cuts[state[1][0]], self.thawer(state[1])
            return self.each_path(cut, lambda: self.after_option(cut, thawed(), state[2]))
        return self.each_path(None, self.start) if state[0] == START else None

    def start(self) -> State:
        """Runs the game to its first cut, or to its end if it has none."""
        if self.first_step:
            return self.first_step(deepcopy(self.game.arguments))
        return self._finish(self.game.play(self.dice))

    def thawer(self, state: State) -> Thawed:
        return thawers_for(*map(type, state))(state, self.states, self._value_of)[0]

    def _each_outcome(
        self, cut: Cut, run_each: RunEach, outcomes: Any, chances: Any, fresh: Any = None
    ) -> Successors:
        """`fresh` makes the value for the game from an outcome. Most steps throw no other dice."""
        dice, count = self.dice, len(outcomes)
        if is_long := count > self.scales.stride:
            self.budget.expect(count)
        if not cut.has_hidden_throws and outcomes[-1] is not TooRare:
            self._outcomes = count, (left := iter(outcomes))
            values = map(fresh, left) if fresh else left
            try:
                found = self._in_strides(cut, run_each, values) if is_long else run_each(cut.step, values)
            except (Exception, TooRare):
                if not dice.path:
                    raise
            if not dice.path:
                return found, [chances[0]] * len(found) if type(chances) is Repeated else chances, None
            cut.has_hidden_throws = True
        return self._each_path_of_each_outcome(cut, run_each, outcomes, chances, fresh)

    def _each_path_of_each_outcome(
        self, cut: Cut, run_each: RunEach, outcomes: Any, chances: Any, fresh: Any
    ) -> Successors:
        def run() -> State:
            if (outcome := outcomes[self.dice.branch(chances)]) is TooRare:
                raise TooRare
            return run_each(cut.step, [fresh(outcome) if fresh else outcome])[0]

        return self.each_path(cut, run)

    def _in_strides(self, cut: Cut, run_each: RunEach, values: Iterator[Any]) -> list[State]:
        """Lists the states, and weighs them as they come. It stops early if a step throws dice."""
        found: list[State] = []
        while not self.dice.path and (more := run_each(cut.step, islice(values, self.scales.stride))):
            found += more
            size = bytes_of(more[-1])
            self.scales.weigh(self.budget, len(more), size)
            self.budget.make_room(len(found) * size)
            self.spend(0)
        return found

    def each_path(self, cut: Cut | None, run: Callable[[], State]) -> Successors:
        """Calls `run` once for each way that the dice can fall in it."""
        dice, found, routes = self.dice, defaultdict[State, float](float), list[Route]()
        self._outcomes = None
        dice.begin()
        dice.looks = cut.looks if cut else 20
        paths = paid_for = 0
        while True:
            paths += 1
            state = self._run(run)
            found[state] += dice.probability
            if len(found) > len(routes):
                routes.append(tuple(dice.path))
            if paths - paid_for >= self.scales.stride:
                self._pay_for_paths(paths - paid_for, state, len(found))
                if paid_for < _MANY_PATHS <= paths:
                    self._give_up_on_too_many_paths(run)
                if paths > 256:
                    self.use_new_sites()
                paid_for = paths
            if not dice.advance():
                break
        if cut:
            cut.looks = dice.looks
        dice.looks = 0
        self.use_new_sites()
        self.attempt.extra_work += WORK_A_PATH * (paths - paid_for)
        return list(found), list(found.values()), tuple(routes)

    def _pay_for_paths(self, paths: int, latest: State, states: int) -> None:
        """`states` have been found so far, and are taken to be like the `latest`."""
        size, throws = bytes_of(latest), len(self.dice.path)
        self.scales.weigh(self.budget, paths, size)
        self.budget.make_room(states * (_BYTES_A_PATH + size + 8 * throws))
        work = paths * (WORK_A_PATH + throws // 2)
        self.budget.expect(work + self.attempt.extra_work)
        self.spend(work)

    def _run(self, run: Callable[[], State]) -> State:
        self.attempt.appended.clear()
        self.attempt.replaced.clear()
        try:
            return run()
        except TooRare:
            return (LEFT_OUT,)

    def spend(self, units: float) -> None:
        """Also pays for what has been frozen and thawed since the last time."""
        units, self.attempt.extra_work = units + self.attempt.extra_work, 0
        self.budget.spend(units)

    def use_new_sites(self) -> None:
        """Cutting there too will merge more, which is worth a new start unless much has been done."""
        if not self.dice.sites <= self.plan.sites and self.budget.left > 0.7 * self.budget.work:
            raise Restart(replace(self.plan, sites=self.plan.sites | self.dice.sites))

    def _give_up_on_too_many_paths(self, run: Callable[[], State]) -> None:
        """If a typical path has a chance of one in n, there are at least about n of them."""
        dice, picks, chances = self.dice, random.Random(0), []
        path, tables = list(dice.path), list(dice.tables)
        dice.steer = lambda weights: fair_pick(weights, picks)
        try:
            for _ in range(15):
                dice.begin()
                self._run(run)
                chances.append(dice.probability)
        finally:
            dice.steer, dice.path[:], dice.tables[:] = None, path, tables
        if median(chances) * self.budget.left < 1:
            raise TooWide

    def _call(self, cut: Cut, state: State, thawed: Thawed, run_each: RunEach) -> Successors:
        function, args, kwargs = cut.parts(*thawed())
        if self.is_decide(function):
            return self._options(cut, state, thawed)
        if not self.functions.can_enter(function):
            return self.each_path(cut, lambda: self._call_whole(cut, thawed()))
        if summary := self.summaries.of(function, args, kwargs):
            (outcomes, chances, _), thaw = summary, self.states.thaw
            if all(type(each) is int for each in outcomes):
                return self._each_outcome(cut, run_each, thaw(outcomes), chances)
            return self._each_outcome(cut, run_each, outcomes, chances, lambda frozen: thaw([frozen])[0])
        return self.each_path(cut, lambda: self._enter(cut, thawed()))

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
            if code is not None:
                self._rows[code] = state
        return state

    def _gain(self, state: State, *gains: Any) -> State:
        for gain in gains:
            if type(gain) is not int or not -_LARGEST_GAIN < gain < _LARGEST_GAIN:
                raise Restart(self.plan.keeping(COUNTERS))
        return (GAIN, state, *gains)

    def decision_at(self, cut: Cut, values: list[Any]) -> tuple[Decision, Observation]:
        """To show the chooser an unread card throws the dice, which the caller must allow for."""
        thrown = self.dice.at
        return self._observed(cut, cut.parts(*values), thrown)

    def _observed(self, cut: Cut, call: Call, thrown: int) -> tuple[Decision, Observation]:
        plan = self.plan
        if not plan.decides:  # This comes before the call is checked, so that a bad one is a refusal.
            _, _, given = call
            sees, has_players = given.get("sees", UNSAID) is not UNSAID, given.get("player") is not None
            kept = plan.kept & {EVERYTHING}
            raise Restart(replace(plan, decides=True, sees=sees, has_players=has_players, kept=kept))
        decision = self._decision(call, thrown)
        sees, has_players = decision.sees is not UNSAID, decision.player is not None
        if sees != plan.sees or has_players != plan.has_players:
            word = "player" if sees == plan.sees else "sees"
            raise Unsolvable(in_some_calls_text(word))
        if sees:
            try:
                return decision, observation_of(cut.site, decision)
            except CannotBeShown as error:
                raise Unsolvable(f"In a call of dice.decide, {error}.") from None
        if not getattr(self.program.function, PERFECT_INFORMATION, False):
            raise Unsolvable(unsaid_text([name for name in cut.names if not name.startswith(OURS)]))
        if self.attempt.has_slice_in_doubt:
            raise Unsolvable(SLICE_IN_DOUBT)
        return decision, Observation(cut.site, decision.player, decision.lowest)

    def _decision(self, call: Call, thrown: int) -> Decision:
        """`thrown` is how many throws the step had made before it worked out the call's arguments."""
        _, args, kwargs = call
        decision = checked_decision(*args, **kwargs)
        if self.dice.at > thrown and self.plan.sees_all:
            raise Unsolvable("Its options are a shuffled list. Give them in a fixed order, as sorted() does.")
        return decision

    def after_a_look(self, cut: Cut, values: list[Any]) -> State:
        """Returns the same decision, once the unread cards that its chooser is shown have been thrown."""
        self.decision_at(cut, values)
        return self.states.freeze(cut.number, *values)

    def after_option(self, cut: Cut, values: list[Any], at: int) -> State:
        thrown = self.dice.at
        return cut.step(self._decision(cut.parts(*values), thrown).options[at], *values)

    def _look(self, cut: Cut, thawed: Thawed) -> State:
        return self.after_a_look(cut, thawed())

    def _question_at(self, cut: Cut, values: list[Any]) -> Question | None:
        """Returns None if dice had to be thrown to show the chooser something."""
        thrown, call, key = self.dice.at, cut.parts(*values), None
        _, args, kwargs = call
        # Where the options are written out, the call's other arguments settle the whole question.
        if cut.has_fixed_options and not (
            self.plan.sees or self.dice.path or self.attempt.has_slice_in_doubt
        ):
            if len(args) == 1 and _are_plain(map(type, kwargs.values())):
                key = cut, *kwargs.items()
            if question := self._questions.get(key):
                return question
        decision, observation = self._observed(cut, call, thrown)
        if self.dice.path:
            return None
        known = len(self.observations)
        view = self.observations.setdefault(observation, known)
        if view == known:
            self.budget.hold(_BYTES_AN_OBSERVATION + (0 if known % 64 else 64 * len(repr(observation.sees))))
        question = decision.options, decision.lowest, view
        if key:
            self._questions[key] = question
        return question

    def _options(self, cut: Cut, state: State, thawed: Thawed) -> Successors:
        if (question := self._question_at(cut, thawed())) is None:
            return self.each_path(cut, partial(self._look, cut, thawed))
        options, lowest, self.latest_view = question
        found, is_fixed, stride = [], cut.has_fixed_options, self.scales.stride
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
            if not len(found) % stride:
                self.scales.weigh(self.budget, stride, bytes_of(later))
        return found, LOWEST if lowest else HIGHEST, None

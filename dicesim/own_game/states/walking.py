"""Takes one way through a game's states, where the machine takes every way, and writes it as a script."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from dicesim.own_game.dice.base import Decision, checked_chance
from dicesim.own_game.dice.views import Observation
from dicesim.own_game.states.attempt import TooRare
from dicesim.own_game.states.code.steps import Cut
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.moves import CHOSEN, GAIN, INSIDE, LEFT_OUT, RETURNED, START
from dicesim.own_game.states.replaying import Diverged
from dicesim.own_game.states.script import Script, decision_signature
from dicesim.own_game.states.summaries import Summary
from dicesim.own_game.states.values.states import State


class Walk:
    """One play. It uses none of the machine's quick ways to thaw a state or to go through a table."""

    def __init__(self, machine: Machine, steer: Callable[[Sequence[float]], int]) -> None:
        """`steer` picks an outcome by their chances, once the `route` has run out."""
        self._machine, self._dice, self._steer = machine, machine.dice, steer
        self.route: deque[int] = deque()
        self.script = Script()
        self.chance = 1.0
        """The chance of the way that the last step took."""
        self.picks: tuple[int, ...] = ()
        """The route that the last step took."""

    def __enter__(self) -> "Walk":
        self._dice.script, self._dice.steer = self.script, self._pick
        return self

    def __exit__(self, *_: Any) -> None:
        self._dice.script = self._dice.steer = None
        self._dice.begin()
        self._machine.attempt.begin_step()

    def step(self, state: State) -> State:
        """Returns the next state. It must not be given an ending, or a decision that is ready to be made."""
        self._dice.begin()
        self._machine.attempt.begin_step()
        try:
            later = self._after(state)
        except TooRare:
            later = (LEFT_OUT,)
        self.chance, self.picks = self._dice.probability, tuple(self._dice.path)
        return later

    def decision(self, state: State) -> tuple[Decision, Observation]:
        self._dice.begin()
        self._machine.attempt.begin_step()
        values = self._machine.states.thaw(state[1:])
        # An unread card that can be only one thing is shown without a throw, and is still unread afterwards.
        self._dice.script = None
        try:
            return self._machine.decision_at(self._cut(state), values)
        finally:
            self._dice.script = self.script

    def choose(self, state: State, decision: Decision, position: int) -> State:
        """The state in which the option has been chosen, and the game has yet to go on."""
        self.script.calls.append(("decide", decision_signature(decision), position, 0.0))
        return CHOSEN, state, position

    def _pick(self, chances: Sequence[float]) -> int:
        return self.route.popleft() % len(chances) if self.route else self._steer(chances)

    def _cut(self, state: State) -> Cut:
        return self._machine.functions.cuts[state[0]]

    def _after(self, state: State) -> State:
        machine = self._machine
        if state[0] == START:
            return machine.start()
        if state[0] == GAIN:
            return state[1]
        if state[0] == CHOSEN:
            return machine.after_option(self._cut(state[1]), machine.states.thaw(state[1][1:]), state[2])
        cut, values = self._cut(state), machine.states.thaw(state[1:])
        if cut.kind == "pause":
            return cut.step(None, *values)
        if cut.block.method == "decide":
            return machine.after_a_look(cut, values)
        if cut.kind == "throw":
            return cut.step(self._thrown(cut, cut.arguments(*values)), *values)
        function, args, kwargs = cut.parts(*values)
        if machine.is_decide(function):
            return machine.after_a_look(cut, values)
        if not machine.functions.can_enter(function):
            return machine.call_whole(cut, function, args, kwargs, values)
        if summary := machine.summaries.known(function, args, kwargs):
            returned = self._through(
                summary, lambda: machine.functions.enter(function, args, kwargs, RETURNED)
            )
            return cut.step(returned, *values)
        return machine.functions.enter(function, args, kwargs, cut.caller(*values))

    def _thrown(self, cut: Cut, arguments: tuple) -> Any:
        method, announced, script = cut.block.method, cut.block.roll, self.script
        outcomes, chances = self._dice.table_of[method](*arguments)
        if (outcome := outcomes[self._dice.branch(chances)]) is TooRare:
            raise TooRare
        if method in ("sum", "sorted"):
            count, sides = arguments
            slots = script.announced(announced, count) if announced and count else script.roll(count, sides)
            if method == "sorted":
                script.show_faces(slots, outcome)
                return list(outcome)
            script.show_total(slots, sides, outcome)
        elif announced:
            script.show_face(script.announced(announced, 1)[0], outcome)
        else:
            self._dice.noted(
                method, checked_chance(*arguments) if method == "chance" else arguments[0], outcome
            )
        return outcome

    def _through(self, summary: Summary, enter: Callable[[], State]) -> Any:
        """Walks through a call that the machine knows only by its outcomes, and takes that one of them."""
        dice = self._dice
        if self.route and (outcome := self.route.popleft()) != INSIDE:
            self.route.extendleft(reversed(summary.routes[outcome % len(summary.routes)]))
        state = enter()
        while state[0] != RETURNED:
            if (state := self.step(state))[0] == LEFT_OUT:
                raise TooRare
        if state[1] not in summary.outcomes:
            raise Diverged("A call returns a value that the solver did not list for it.")
        dice.begin()
        self.route.appendleft(summary.outcomes.index(state[1]))
        dice.branch(summary.chances)
        return self._machine.states.thaw(state[1:])[0]

"""Follows one play through the solved graph, and then has the user's own function play it again."""

from collections import defaultdict
from collections.abc import Callable
from random import Random
from typing import Any

from dicesim.own_game.dice.item_text import item_text
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.plain import Game
from dicesim.own_game.states.attempt import OverBudget, Signal
from dicesim.own_game.states.checking.routes import Routes
from dicesim.own_game.states.checking.steering import Steering
from dicesim.own_game.states.endings import Endings
from dicesim.own_game.states.exploring import Explorer
from dicesim.own_game.states.machine import GAIN, Route
from dicesim.own_game.states.replaying import Diverged, PastTheEnd, ScriptedDice, calls_text
from dicesim.own_game.states.script import Call
from dicesim.own_game.states.values.states import State
from dicesim.own_game.states.walking import Walk
from dicesim.solving.graph import Graph

_ROUNDING = 1e-9
_STEPS_BEFORE_HEADING_HOME = 400


class Disagreement(Signal):
    """Its text says where the solver and the game disagreed."""


class Follower:
    def __init__(self, explorer: Explorer, graph: Graph, game: Game, random: Random) -> None:
        """`graph` has every option of each decision. `game` is the user's own."""
        self._explorer, self._machine, self._graph, self._game = explorer, explorer.machine, graph, game
        self._random = random
        self.routes, self.steering = Routes(explorer, graph), Steering(random)
        self._signs, self._endings = explorer.sign_array(), Endings(explorer.machine, explorer.states)
        self._views = explorer.view_array()
        self._is_ending = set(explorer.endings).__contains__
        self._rows: dict[int, dict[State, tuple[int, float]]] = {}
        self._ways_taken: defaultdict[tuple[int, int], dict[Route, float]] = defaultdict(dict)

    def play(self, route: Route, choose: Callable[[int], int]) -> int:
        """Goes by `route`, then by the steering and by `choose`. Returns how many throws that took.

        Raises:
            Disagreement: The graph lacks the play, or the user's function plays it otherwise.
        """
        with Walk(self._machine, self.steering) as walk:
            walk.route.extend(route)
            try:
                row = self._follow(walk, choose, len(route) + _STEPS_BEFORE_HEADING_HOME)
            except OverBudget:
                raise
            except (Exception, Diverged, Signal) as error:
                cause = (
                    str(error) if isinstance(error, Diverged) else "The solver cannot play it twice alike."
                )
                raise self._disagreement(cause, walk.script.finished(self._random)) from error
        self._replay(walk.script.finished(self._random), row)
        return walk.script.throws

    def _follow(self, walk: Walk, choose: Callable[[int], int], free_steps: int) -> list[Any] | None:
        """The graph's result. None if the play comes to where the solver stopped, or to a rare failure."""
        explorer, node, counters = self._explorer, 0, [0] * len(self._endings.counters)
        while explorer.edges(node):
            if (free_steps := free_steps - 1) < 0 and not walk.route:
                if (towards := self.routes.towards_the_end(node)) is None:
                    return None
                walk.route.extend(towards)
            if (state := explorer.states[node])[0] == GAIN:
                counters = [count + gain for count, gain in zip(counters, state[2:], strict=True)]
            node = self._decide(walk, node, choose) if self._signs[node] else self._throw(walk, node)
        return self._result(node, counters) if self._is_ending(node) else None

    def _throw(self, walk: Walk, node: int) -> int:
        if (edge := self._row(node).get(walk.step(self._explorer.states[node]))) is None:
            raise Diverged("A throw leads to a position that the solver did not list for it.")
        later, chance = edge
        ways = self._ways_taken[node, later]
        if walk.picks not in ways:
            ways[walk.picks] = walk.chance
            if sum(ways.values()) > chance * (1 + _ROUNDING):
                raise Diverged(f"A throw is likelier than the solver's chance of {chance:.9g} for it.")
        return later

    def _decide(self, walk: Walk, node: int, choose: Callable[[int], int]) -> int:
        explorer, graph = self._explorer, self._graph
        decision, observation = walk.decision(state := explorer.states[node])
        options, is_as_listed = (
            decision.options,
            self._machine.observations.get(observation) == self._views[node],
        )
        if (
            len(options) != graph.count[node]
            or decision.lowest != (self._signs[node] < 0)
            or not is_as_listed
        ):
            raise Diverged(
                "A decision has other options, or shows other things, than the solver listed for it."
            )
        position = walk.route.popleft() % len(options) if walk.route else choose(node)
        chosen, later = (
            walk.choose(state, decision, position),
            int(graph.targets[graph.first[node] + position]),
        )
        if explorer.states[later] != chosen and explorer.states[later] != walk.step(chosen):
            raise Diverged("An option leads to another position than the solver listed for it.")
        return later

    def _row(self, node: int) -> dict[State, tuple[int, float]]:
        if node not in self._rows:
            graph, states = self._graph, self._explorer.states
            edges = slice(graph.first[node], graph.first[node] + graph.count[node])
            if graph.chances[edges].sum() > 1 + _ROUNDING:
                raise Diverged("The solver's chances for a throw add up to more than 1.")
            pairs = zip(graph.targets[edges].tolist(), graph.chances[edges].tolist(), strict=True)
            self._rows[node] = {states[later]: (later, chance) for later, chance in pairs}
        return self._rows[node]

    def _result(self, node: int, counters: list[int]) -> list[Any] | None:
        """As the answers take it: a sum by its weights, and anything else from the counters that it reads."""
        self._machine.dice.begin()
        row = []
        for measure in range(len(self._game.outcomes)):
            ending = self._endings.at(node, measure)
            read = [
                count if at in ending.reads and ending.weights is None else 0
                for at, count in enumerate(counters)
            ]
            try:
                value = ending.value(*read)
            except Exception:  # The answers allow for a failure that is too rare to matter.
                return None
            if ending.weights and any(ending.weights) and value is not None:
                value += sum(weight * count for weight, count in zip(ending.weights, counters, strict=True))
            row.append(value)
        return row

    def _replay(self, calls: list[Call], expected: list[Any] | None) -> None:
        dice = ScriptedDice(calls)
        try:
            row = self._game.row_of(self._game.play(dice))
            dice.finish()
        except BaseException as error:
            if not isinstance(error, Diverged):
                raise_if_interrupt(error)
            if expected is None and (isinstance(error, PastTheEnd) or not isinstance(error, Diverged)):
                return
            lines = self._game.source.explain(error).rpartition("\n")[0]
            cause = (
                str(error)
                if isinstance(error, Diverged)
                else f"Only the game raises {item_text(repr(error))}."
            )
            raise self._disagreement(f"{cause}\n{lines}".strip(), calls) from None
        for outcome, own, solved in zip(self._game.outcomes, row, expected or row, strict=True):
            if own != solved:
                cause = (
                    f"The game's {outcome.name} is {item_text(own)}, and the solver's is {item_text(solved)}."
                )
                raise self._disagreement(cause, calls)

    def _disagreement(self, cause: str, calls: list[Call]) -> Disagreement:
        return Disagreement(f"{cause}\nThe play was: {calls_text(calls)}.")

"""Numbers a game's states and records the moves between them, as far as any chance worth counting reaches."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from itertools import count, islice
from struct import pack
from typing import Any, NamedTuple

import numpy as np

from dicesim.core.measures.base import Floats, Integers
from dicesim.own_game.guard import marker
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.states.attempt import EVERYTHING, OverBudget, Restart, Signal
from dicesim.own_game.states.budget import Paused
from dicesim.own_game.states.forecast import Forecast
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.moves import GAIN, HIGHEST, LEFT_OUT, START, WORK_A_STATE, Route
from dicesim.own_game.states.sizes import is_huge, mean_bytes
from dicesim.own_game.states.values.states import State
from dicesim.solving.flow import visits
from dicesim.solving.graph import Components, Graph, components, merge_repeats

_STATES_AT_ONCE = 500
_FIRST_LOOK = 2_000
_BYTES_A_ROUTE = 60
_HARMLESS_FAILURE = 1e-30


class GameFailed(Signal):
    def __init__(self, error: BaseException) -> None:
        self.error = error


class Flow(NamedTuple):
    graph: Graph
    parts: Components
    mass: Floats


class Witness(NamedTuple):
    """Where the solver met one branch of the game's code."""

    node: int
    route: Route
    """The route from that node to the branch."""
    counters: tuple[int | None, ...] = ()
    """At an ending: the value of each counter that is read there."""


class Explorer:
    def __init__(self, machine: Machine) -> None:
        self.machine, self.budget = machine, machine.budget
        self._numbers: defaultdict[State, int] = defaultdict(count().__next__)
        self.states: list[State] = []
        self._first, self._count = array("q"), array("q")
        """Where each node's edges start, and how many it has. The start is -1 until it has been expanded."""
        self._targets, self._chances = array("i"), array("d")
        self.deciding, self._signs = array("q"), array("b")
        self.views = array("q")
        """The number of the observation at each of the deciding nodes."""
        self.endings: list[int] = []
        self.gains: list[int] = []
        self.failures: dict[int, BaseException] = {}
        self.has_huge_numbers = False
        self.depth = 0
        self.forecast = Forecast(machine)
        self.budget.bytes_held = 0  # What an earlier attempt held has been freed.
        self._routes: dict[int, tuple[Route, ...]] = {}
        self._shared_routes: dict[Any, Any] = {}
        """Most nodes of one cut have the same routes, and one copy serves them all."""
        self.witnesses: defaultdict[int, list[Witness]] = defaultdict(list)
        """The witnesses of each branch, by its number."""
        self._node, self._next_watch = 0, 0
        self._unrolled_nodes: list[int] = []
        self._numbers[(START,)]
        self._take_new_states()

    @property
    def transitions(self) -> int:
        return len(self._targets)

    def edges(self, node: int) -> range:
        """There is one edge for each outcome or option, until those that lead to one state are merged."""
        return range(self._first[node], self._first[node] + self._count[node])

    def target(self, edge: int) -> int:
        return self._targets[edge]

    def route_of(self, node: int, edge: int) -> Route:
        position = edge - self._first[node]
        return self._routes[node][position] if node in self._routes else (position,)

    def first_edges(self) -> tuple[Integers, Integers]:
        """For each node but the start: the node from which it was first reached, and by which edge."""
        targets, first = np.array(self._targets), np.array(self._first)
        edges = np.zeros(len(self.states), np.int64)
        # Nodes are numbered as they are met, so a node's first edge raises the highest number so far.
        highest = np.maximum.accumulate(targets)
        edges[1:] = np.searchsorted(highest, np.arange(1, len(edges)))
        sources = np.flatnonzero(np.array(self._count))
        sources = sources[np.argsort(first[sources])]
        return sources[np.searchsorted(first[sources], edges, "right") - 1], edges

    def _note_branch(self, branch: int) -> None:
        if self.machine.at_ending:
            node, counters = self.machine.at_ending
            node = self._unrolled_nodes[node] if self._unrolled_nodes else node
            self.witnesses[branch].append(Witness(node, (), counters))
        else:
            self.witnesses[branch].append(Witness(self._node, self.machine.route_so_far()))

    def unexpanded(self) -> Integers:
        return np.flatnonzero(np.array(self._first) < 0)

    def unknown(self) -> Integers:
        """The nodes from which nothing is known of how the game goes on."""
        left_out = [self._numbers[LEFT_OUT,]] if (LEFT_OUT,) in self._numbers else []
        return np.unique(np.array([*self.unexpanded().tolist(), *self.failures, *left_out], np.int64))

    def stop_exploring(self) -> None:
        """Frees the index of states, which is a third of the memory."""
        self._numbers = defaultdict(
            None, {state: self._numbers[state] for state in self._numbers.keys() & {(LEFT_OUT,)}}
        )

    def graph(self) -> Graph:
        graph = Graph(*map(np.array, (self._first, self._count, self._targets, self._chances)))
        merge_repeats(graph, self.sign_array() != 0)
        return graph

    def sign_array(self) -> Integers:
        signs = np.zeros(len(self.states), np.int64)
        signs[np.array(self.deciding)] = np.array(self._signs)
        return signs

    def view_array(self) -> Integers:
        views = np.full(len(self.states), -1)
        views[np.array(self.deciding)] = np.array(self.views)
        return views

    def unrolled(self, nodes: Integers) -> "Explorer":
        """Returns the states and endings of a chain whose nodes stand for these. It cannot explore."""
        other, listed = copy(self), nodes.tolist()
        other.states = [self.states[node] for node in listed]
        other.endings, other.gains = (
            np.flatnonzero(np.isin(nodes, own)).tolist() for own in (self.endings, self.gains)
        )
        other.failures = {at: self.failures[node] for at, node in enumerate(listed) if node in self.failures}
        other._first = array("q", [self._first[node] for node in listed])
        other._numbers = defaultdict(None, {s: at for at, s in enumerate(other.states) if s[0] == LEFT_OUT})
        self._unrolled_nodes = listed
        return other

    def flow(self, graph: Graph | None = None) -> Flow:
        marker.slots[marker.PLACE] = marker.IDLE
        graph = graph or self.graph()
        mass = visits(graph, parts := components(graph))
        if self.failures and mass[worst := max(self.failures, key=mass.__getitem__)] > _HARMLESS_FAILURE:
            raise GameFailed(self.failures[worst])
        return Flow(graph, parts, mass)

    def explore(self, floor: float, most_states: float = np.inf) -> None:
        """Explores until no unexpanded state has a chance over `floor`, or there are `most_states`."""
        while (
            len(waiting := self.unexpanded()) and len(self.states) < most_states and not self.has_huge_numbers
        ):
            if len(self.states) > 1:
                waiting = waiting[self.flow().mass[waiting] > floor]
            if not len(waiting):
                return
            self.spread_from(waiting.tolist(), max(_FIRST_LOOK, 1.3 * len(self.states)))

    def spread_from(self, wave: Iterable[int], most_states: float, deepest: float = np.inf) -> None:
        """Explores breadth first, until there are `most_states` or no new ones."""
        wave = list(wave)
        while wave and not self.has_huge_numbers:
            known = len(self.states)
            for start in range(0, len(wave), _STATES_AT_ONCE):
                self._expand(wave[start : start + _STATES_AT_ONCE])
            self.depth += 1
            wave = list(range(known, len(self.states)))
            self.has_huge_numbers = any(is_huge(self.states[node]) for node in wave[:: len(wave) // 10 + 1])
            if len(self.states) >= most_states or self.depth >= deepest:
                break

    def _expand(self, nodes: list[int]) -> None:
        """Expands the nodes, and breaks off for a forecast whenever one is due."""
        waiting = nodes[::-1]
        while waiting:
            self.budget.pause_at = self.forecast.interrupts_at
            try:
                self._expand_a_stride(waiting)
                is_due = self.budget.spent > self.forecast.due_at
            except Paused:
                self.machine.dice.begin()
                is_due = True
            finally:
                self.budget.pause_at = math.inf
            if is_due:
                self.forecast.give_up_if_hopeless()
                self._next_watch = 0

    def _expand_a_stride(self, waiting: list[int]) -> None:
        """Takes nodes from the end of the list until it is time to weigh the new states."""
        marker.note_solver_progress(len(self.states))
        if len(self.states) >= self._next_watch:  # Each branch so gets witnesses from all stages of the game.
            self._next_watch = 3 * len(self.states)
            self.machine.program.branches.watch(self._note_branch)
        states, first, counts, successors = self.states, self._first, self._count, self.machine.successors
        known, nodes, before, stride = len(states), len(waiting), self.transitions, self.machine.scales.stride
        reached, chances, edges = list[State](), list[float](), 0
        try:
            while waiting and edges < stride:
                self._node = node = waiting.pop()
                if first[node] >= 0:
                    continue
                try:
                    found = successors(states[node])
                except Paused:
                    waiting.append(node)
                    raise
                except BaseException as error:
                    self._failed(node, error)
                    found = None
                first[node] = before + edges
                if found is None:
                    if states[node][0] != LEFT_OUT and node not in self.failures:
                        self.endings.append(node)
                    continue
                later, weights, routes = found
                if routes:
                    self._routes[node] = self._shared(routes)
                if type(weights) is str:
                    self.deciding.append(node)
                    self.views.append(self.machine.latest_view)
                    self._signs.append(1 if weights == HIGHEST else -1)
                    weights = [1.0] * len(later)
                elif states[node][0] == GAIN:
                    self.gains.append(node)
                counts[node] = len(later)
                reached += later
                chances += weights
                edges = len(reached)
        finally:
            self._add_edges(reached, chances)
        size = mean_bytes(states[known:])
        self.machine.scales.weigh(self.budget, edges, size)
        self.budget.hold(size * (len(states) - known))
        self.machine.spend(edges + WORK_A_STATE * (nodes - len(waiting)))
        if len(states) - len(self.gains) > self.budget.states:
            raise OverBudget

    def _add_edges(self, reached: list[State], chances: list[float]) -> None:
        """`pack` fills an array several times as fast as the array's own methods do."""
        self._targets.frombytes(pack(f"{len(reached)}i", *map(self._numbers.__getitem__, reached)))
        self._chances.frombytes(pack(f"{len(chances)}d", *chances))
        self._take_new_states()

    def _shared(self, routes: tuple[Route, ...]) -> tuple[Route, ...]:
        shared = self._shared_routes.setdefault(routes, routes)
        if shared is routes:
            self.budget.hold(len(routes) * (_BYTES_A_ROUTE + 8 * len(routes[-1])))
        return shared

    def _failed(self, node: int, error: BaseException) -> None:
        if isinstance(error, Signal):
            raise error
        raise_if_interrupt(error)
        plan = self.machine.plan
        if (
            isinstance(error, TypeError | AttributeError)
            and self.machine.attempt.has_stand_ins
            and plan.allows(EVERYTHING)
        ):
            raise Restart(plan.keeping(EVERYTHING))  # A stand-in may be to blame.
        self.machine.dice.begin()
        self.failures[node] = error
        if node == 0 or len(self.failures) > _STATES_AT_ONCE:
            raise GameFailed(next(iter(self.failures.values())))

    def _take_new_states(self) -> None:
        new = len(self._numbers) - len(self.states)
        self.states += reversed(list(islice(reversed(self._numbers), new)))
        self._first += array("q", [-1]) * new
        self._count += array("q", [0]) * new

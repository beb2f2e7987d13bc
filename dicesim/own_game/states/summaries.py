"""Works out what a call can return, once for all the states that make the same call."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from dicesim.own_game.states.moves import INSIDE, LEFT_OUT, RETURNED, WORK_A_STATE, Route, Successors
from dicesim.own_game.states.sizes import bytes_of, is_huge, mean_bytes
from dicesim.own_game.states.values.states import State

if TYPE_CHECKING:
    from dicesim.own_game.states.machine import Machine

_MOST_STATES = 4_000
DEEPEST_SUMMARY = 20
_BYTES_A_SUMMARY, _BYTES_AN_OUTCOME = 400, 50


class Summary(NamedTuple):
    """What a call can return, frozen, with the chance of each and a route to it."""

    outcomes: list[Any]
    chances: list[float]
    routes: list[Route]


class Summaries:
    def __init__(self, machine: "Machine") -> None:
        self._machine = machine
        self._found: dict[Any, Summary | None] = {}
        self._never_summarised: set[Any] = set()
        self._routes_within: list[Route] = []
        """For each call that is being summarised: the route within it to the state that is being left."""

    def route_so_far(self) -> Route:
        return tuple(pick for within in self._routes_within for pick in (INSIDE, *within))

    def known(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Summary | None:
        return self._found.get(self._key_of(function, args, kwargs))

    def would_try(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> bool:
        """Whether the call has no summary yet, but may get one."""
        return self._is_untried(self._key_of(function, args, kwargs), function)

    def of(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Summary | None:
        """The distribution of what a call returns, if it can change nothing else and soon ends."""
        key = self._key_of(function, args, kwargs)
        if not self._is_untried(key, function) or len(self._routes_within) >= DEEPEST_SUMMARY:
            return self._found.get(key)
        # A call that leads back to itself finds this, and is entered instead.
        self._found[key] = None
        self._routes_within.append(())
        try:
            summary = self._summarise(lambda: self._machine.functions.enter(function, args, kwargs, RETURNED))
        except RecursionError:  # A call that keeps calling itself must be entered instead.
            self._machine.dice.begin()
            summary = None
        finally:
            self._routes_within.pop()
            del self._found[key]
        self._found[key] = summary
        if summary is None:
            self._never_summarised.add(function.__code__)
        else:
            each = _BYTES_AN_OUTCOME + mean_bytes(summary.routes) + mean_bytes([(summary.outcomes[-1],)])
            self._machine.budget.hold(_BYTES_A_SUMMARY + each * len(summary.outcomes))
        return summary

    def _is_untried(self, key: Any, function: Any) -> bool:
        return key is not None and key not in self._found and function.__code__ not in self._never_summarised

    def _key_of(self, function: Any, args: tuple, kwargs: dict[str, Any]) -> Any:
        """None if the call is given something that it could change."""
        own, owner = getattr(function, "__func__", function), getattr(function, "__self__", None)
        return self._machine.constants.codes_of([own, owner, len(args), *args, *kwargs, *kwargs.values()])

    def _summarise(self, enter: Callable[[], State]) -> Summary | None:
        machine = self._machine
        rows: dict[Any, Successors] = {None: machine.each_path(None, enter)}
        ways_in: defaultdict[State, int] = defaultdict(int)
        routes: dict[Any, Route] = {None: ()}
        waiting: list[Any] = [None]
        size = 0.0
        for state in waiting:
            successors, _, ways = rows[state]
            for position, later in enumerate(successors):
                ways_in[later] += 1
                if ways_in[later] > 1:
                    continue
                routes[later] = routes[state] + (ways[position] if ways else (position,))
                if later[0] == RETURNED:
                    continue
                self._routes_within[-1] = routes[later]
                found = None if later[0] == LEFT_OUT or is_huge(later) else machine.successors(later)
                if found is None or type(found[1]) is str or len(rows) > _MOST_STATES:
                    return None
                rows[later] = found
                waiting.append(later)
                machine.spend(WORK_A_STATE + len(found[0]))
                each = bytes_of(found[0][-1])
                machine.scales.weigh(machine.budget, len(found[0]), each)
                size += each * len(found[0])
                machine.budget.make_room(size)
        return _added_up(rows, ways_in, routes)


def _added_up(
    rows: dict[Any, Successors], ways_in: dict[State, int], routes: dict[Any, Route]
) -> Summary | None:
    """Passes each state's chance on to its successors. None if the call has a loop."""
    chances = defaultdict[Any, float](float, {None: 1.0})
    ready: list[Any] = [None]
    for state in ready:
        reached = chances.pop(state)
        for later, chance in zip(*rows[state][:2], strict=True):
            chances[later] += reached * chance
            ways_in[later] -= 1
            if not ways_in[later] and later in rows:
                ready.append(later)
    if len(ready) < len(rows):
        return None
    return Summary([end[1] for end in chances], list(chances.values()), [routes[end] for end in chances])

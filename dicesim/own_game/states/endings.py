"""What each measure is where a game ends, as a function of the game's counters."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from dicesim.own_game.results import checked_value
from dicesim.own_game.states.attempt import COUNTERS, Restart, Unsolvable
from dicesim.own_game.states.code.endings import weights_in
from dicesim.own_game.states.code.syntax import names_read
from dicesim.own_game.states.machine import END, Machine


class Ending(NamedTuple):
    """One measure, where the game ends at one node."""

    value: Callable[..., Any]
    """From the counters."""
    weights: tuple[int, ...] | None
    """If it is its value at 0, plus these multiples of the counters."""
    reads: tuple[int, ...]
    """The places of the counters that it depends on."""


class Endings:
    def __init__(self, machine: Machine, states: list) -> None:
        self._machine, self._states = machine, states
        self.counters = machine.functions.counters
        self._compiled: dict[tuple[int, int], tuple[Any, Any, tuple[int, ...]]] = {}

    def at(self, node: int, measure: int) -> Ending:
        state, machine = self._states[node], self._machine
        if state[0] == END:
            return Ending(
                lambda *_: machine.states.thaw(state[1 + measure : 2 + measure])[0],
                (0,) * len(self.counters),
                (),
            )
        if (state[0], measure) not in self._compiled:
            self._compiled[state[0], measure] = self._compile(machine.functions.cuts[state[0]], measure)
        function, weights, reads = self._compiled[state[0], measure]

        def value(*counters: int) -> Any:
            machine.dice.looks = 1
            machine.at_ending = (
                node,
                tuple([count if at in reads else None for at, count in enumerate(counters)]),
            )
            try:
                result = function(*counters, *machine.states.thaw(state[1:]))
            finally:
                machine.at_ending = None
            if machine.dice.path:  # It throws dice after all.
                sites = machine.plan.sites | machine.dice.sites
                raise Restart(
                    machine.plan.keeping(COUNTERS)
                    if sites == machine.plan.sites
                    else replace(machine.plan, sites=sites)
                )
            return result

        return Ending(value, weights, reads)

    def number_at(self, node: int, counters: list[int]) -> float:
        """The main measure, which the choices go by."""
        number, main = self.at(node, 0).value(*counters), self._machine.game.outcomes[0]
        if number is None or not main.is_number:
            raise Unsolvable(
                f"The choices go by its main measure, {main.name}, which must always be a number."
            )
        return number

    def _compile(self, cut: Any, measure: int) -> tuple[Any, Any, tuple[int, ...]]:
        machine, counters = self._machine, self.counters
        fields = machine.functions.fields(cut.block.following[0], machine.measures)
        if fields is None:
            reads = tuple(at for at, name in enumerate(counters) if name in cut.block.live)
            return lambda *values: machine.game.row_of(cut.step(*values))[measure], None, reads
        field, outcome = fields[measure], machine.game.outcomes[measure]
        function, weights = cut.steps.evaluator(field, cut, first=counters), weights_in(field, counters)
        reads = tuple(at for at, name in enumerate(counters) if name in names_read(field))
        is_sum = weights is not None and not (reads and (outcome.binary or not outcome.is_integer))
        return (
            lambda *values: checked_value(function(*values), outcome),
            tuple(weights or ()) if is_sum else None,
            reads,
        )

"""The steps of each function that a game calls, made when it is first called."""

import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

from dicesim.own_game.states.attempt import COUNTERS, Attempt
from dicesim.own_game.states.callees import Callees
from dicesim.own_game.states.code.blocks import Block, reachable
from dicesim.own_game.states.code.endings import fields_of, weights_in
from dicesim.own_game.states.code.lowering import can_be_lowered, lowered
from dicesim.own_game.states.code.program import Program
from dicesim.own_game.states.code.steps import Cut, Steps
from dicesim.own_game.states.code.syntax import bindings, body_of, names_read
from dicesim.own_game.states.code.variables import counters_of, last_stretch
from dicesim.own_game.states.code.watching import only_read
from dicesim.own_game.states.values.freezers import Freezers
from dicesim.own_game.states.values.hooks import Hooks


class Functions:
    def __init__(
        self, program: Program, attempt: Attempt, freezers: Freezers, machine: dict[str, Any]
    ) -> None:
        """`machine` has what compiled steps call, by name."""
        self._program, self._hooks, self._freezers = program, Hooks(attempt), freezers
        self._plan, self._constants, self._dice = attempt.plan, attempt.constants, attempt.dice
        self._callees = Callees(program, self.can_enter)
        self._machine = {
            "_ds_parts": self._callees.call_of,
            "_ds_dice": self._dice,
            "_ds_freezers": freezers.by_cut,
            **machine,
        }
        self._steps: dict[Any, Steps] = {}
        self._signatures: dict[Any, tuple[Any, set[str]] | None] = {}
        self.cuts: dict[int, Cut] = {}
        self.counters: list[str] = []
        self.worths: dict[str, int] = {}
        """In a deciding game, what one more of each counter adds to the main measure."""

    def start(self, arguments: dict[str, Any], measures: list[str]) -> Callable[[dict[str, Any]], Any] | None:
        """Returns what takes a fresh copy of the arguments to the first cut, or None if there are no cuts."""
        function = self._program.function
        if not self._signature(function) or function.__closure__:
            return None
        tree = self._program.tree_of(function.__code__)
        given = {next(iter(inspect.signature(function).parameters)): self._dice, **arguments}
        tables = {name: self._hooks.constant(given[name]) for name in only_read(tree) & given.keys()}
        fixed = {
            name: value
            for name, value in (given | tables).items()
            if name not in bindings(tree.body) and self._constants.code_of(value) is not None
        }
        first = self._lowered(function, fixed)
        self.counters = self._counters(first, set(given), measures)
        steps = self._made("main", function, first, list(given), fixed, self.counters)
        changing = [name for name in given if name not in fixed]
        return lambda fresh: steps.entry(None, *(fresh.get(name, self._dice) for name in changing))

    def can_enter(self, function: Any) -> bool:
        function = function.__func__ if type(function) is MethodType else function
        return type(function) is FunctionType and bool(self._signature(function))

    def enter(self, function: Any, args: tuple, kwargs: dict[str, Any], caller: Any) -> Any:
        """Runs it to its first cut."""
        if type(function) is MethodType:
            function, args = function.__func__, (function.__self__, *args)
        code = function.__code__
        plain_names, rebound = self._signature(function)  # type: ignore[misc]
        if kwargs or plain_names is None or len(args) != len(plain_names):
            bound = inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
            bound.apply_defaults()
            given = bound.arguments
        else:
            given = dict(zip(plain_names, args, strict=True))
        if code.co_freevars:
            given.update(
                zip(code.co_freevars, (cell.cell_contents for cell in function.__closure__), strict=True)
            )
        dice = tuple([name for name, value in given.items() if value is self._dice and name not in rebound])
        if (steps := self._steps.get((id(code), dice))) is None:
            fixed = dict.fromkeys(dice, self._dice)
            name = self._constants.code_of(code), dice, self._callees.result_of(code)
            steps = self._steps[id(code), dice] = self._made(
                name, function, self._lowered(function, fixed), list(given), fixed, None
            )
        return steps.entry(caller, *[value for name, value in given.items() if name not in dice])

    def _signature(self, function: FunctionType) -> tuple[Any, set[str]] | None:
        """Returns its parameters if all are positional, and the names it sets, or None if it stays whole."""
        code = function.__code__
        if id(code) not in self._signatures:
            tree = self._program.tree_of(code) if self._program.is_own(function) else None
            is_plain = not code.co_kwonlyargcount and not code.co_flags & (
                inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
            )
            names = code.co_varnames[: code.co_argcount] if is_plain else None
            self._constants.code_of(code)  # Which keeps it alive, and so its id unique.
            self._signatures[id(code)] = (
                (names, set(bindings(body_of(tree)))) if tree and can_be_lowered(tree) else None
            )
        return self._signatures[id(code)]

    def _lowered(self, function: FunctionType, fixed: dict[str, Any]) -> Block:
        code, program = function.__code__, self._program
        dice = frozenset(name for name, value in fixed.items() if value is self._dice)
        return lowered(self._callees.tree_of(code), program.files[code.co_filename], dice, self._plan)

    def _made(
        self, name: Any, function: FunctionType, first: Block, given: list[str], fixed: dict, counters: Any
    ) -> Steps:
        steps = Steps(name, function, first, given, fixed, self._machine, counters, self._program.branches)
        for cut in steps.cuts.values():
            self.cuts[cut.number] = cut
            self._freezers.add(cut.number)
        return steps

    def _counters(self, first: Block, given: set[str], measures: list[str]) -> list[str]:
        blocks = reachable([first])
        counters = counters_of(blocks, given) if self._plan.allows(COUNTERS) else []
        if not self._plan.decides:
            return counters
        # A choice may ignore a counter only if each point of it is worth the same however the game ends.
        last = last_stretch(blocks)
        exits = [later for block in blocks if block not in last for later in block.following if later in last]
        exits += [block for block in blocks if block not in last and block.returns]
        for name in counters:
            worths = {self._worth(block, name, measures) for block in exits}
            if len(worths) == 1 and (worth := worths.pop()) is not None:
                self.worths[name] = worth
        return list(self.worths)

    def _worth(self, block: Block, counter: str, measures: list[str]) -> int | None:
        """Returns what one more of the counter adds to the main measure, if the game ends from this block."""
        if not any(counter in names_read(part) for each in reachable([block]) for part in each.code()):
            return 0
        fields = self.fields(block, measures)
        weights = fields and weights_in(fields[0], [counter])
        return weights[0] if weights else None

    def fields(self, block: Block, measures: list[str]) -> list[Any] | None:
        function = self._program.function
        return fields_of(
            block, function.__globals__, measures, self._program.files[function.__code__.co_filename].purity
        )

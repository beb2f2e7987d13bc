"""Compiles the steps of one function. A step runs from a cut to the next, and returns the state there."""

import ast
from collections.abc import Callable
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

from dicesim.own_game.states.attempt import Site
from dicesim.own_game.states.code.blocks import CALLER, RESULT, Block, reachable
from dicesim.own_game.states.code.branches import Branches
from dicesim.own_game.states.code.syntax import (
    bindings,
    expression,
    names_read,
    statements,
)
from dicesim.own_game.states.code.variables import find_live_variables, last_stretch
from dicesim.own_game.states.code.writing import StepWriter
from dicesim.own_game.states.values.constants import digest

_HANDS_ON_ERRORS = f"""
try:
    B
except _ds_UNCAUGHT:
    raise
except _ds_BaseException as _ds_raised:
    if {CALLER} is None:
        raise
    return _ds_unwind(_ds_raised, {CALLER})
"""


class Shape(NamedTuple):
    """Describes a decision whose variables can serve as the keys to a dict as they are."""

    are_lists: list[bool]
    inner: int = -1
    """The variable that is looked up last. The others seldom change, so their dict stays in the cache."""


class Cut:
    """Its state is its `number`, and then the values of its `names`. Its functions take those values."""

    def __init__(self, steps: "Steps", block: Block, place: int) -> None:
        self.steps, self.block = steps, block
        self.kind, self.line = block.kind, block.line
        self.number = digest((steps.name, place)) >> 72
        live = block.live - set(steps.counters) - steps.fixed.keys()
        # Loops come last, so that a state knows by then whether anything else holds their lists.
        self.names = [
            *([] if steps.is_main else [CALLER]),
            *sorted(live, key=lambda name: ("_loop_" in name, name)),
        ]
        self.has_hidden_throws = False
        self.looks = 20

    @cached_property
    def step(self) -> Callable[..., Any]:
        """It takes the call's result first. An ending takes the counters, and returns the game's result."""
        return self.steps.compiled(self.block, [*self._first_names(), *self.names])

    @cached_property
    def failed_step(self) -> Callable[..., Any]:
        """This takes the place of `step` where the call has raised an error, which it takes first."""
        raising = Block(self.line, handler=self.block.handler, live=self.block.live)
        raising.maybe_unset = self.block.maybe_unset
        raising.returns = expression("_ds_raise(R)", self.block.call, R=RESULT)
        return self.steps.compiled(raising, [RESULT, *self.names], is_resumed=True)

    @cached_property
    def parts(self) -> Callable[..., Any]:
        """It returns the call's function, arguments and keywords."""
        call = self.block.call
        given = ast.copy_location(
            ast.Call(expression("_ds_parts", call), [call.func, *call.args], call.keywords), call
        )
        return self.steps.evaluator(given, self)

    @cached_property
    def arguments(self) -> Callable[..., Any]:
        call = self.block.call
        return self.steps.evaluator(ast.copy_location(ast.Tuple(call.args, ast.Load()), call), self)

    @cached_property
    def kept(self) -> Callable[..., Any]:
        """It returns the values, with None for those that only the call itself reads."""
        block = self.block
        needed = {CALLER}.union(
            *map(names_read, block.code()[1:]), *(later.live for later in block.successors)
        )
        kept = "".join(f"{name if name in needed else None}, " for name in self.names)
        return self.steps.evaluator(expression(f"({kept})", block.call), self, is_raw=True)

    @cached_property
    def site(self) -> Site:
        """Where its call ends, which a running game can tell too."""
        call = self.block.call
        return self.steps.function.__globals__["_ds_label"], call.end_lineno, call.end_col_offset

    @cached_property
    def has_fixed_options(self) -> bool:
        """Tells whether a decision's options are written out as constants."""
        given = self.block.call.args
        items = getattr(given[0], "elts", ()) if given and self.kind == "throw" else ()
        return bool(items) and all(isinstance(item, ast.Constant) for item in items)

    def caller(self, *values: Any) -> Any:
        """Returns what a called function needs in order to return here."""
        if self.block.is_tail_call:
            return None if self.steps.is_main else values[0]
        return (self.number, *self.kept(*values))

    def _first_names(self) -> list[str]:
        return self.steps.counters if self.kind == "ending" else [RESULT]


class Steps:
    def __init__(
        self,
        name: Any,
        function: FunctionType,
        first: Block,
        given: list[str],
        fixed: dict[str, Any],
        machine: dict[str, Any],
        counters: list[str] | None,
        branches: Branches,
    ) -> None:
        """`fixed` variables never change. `counters` is None for all but the game's own call."""
        self.name, self.function, self.fixed, self._machine = name, function, fixed, machine
        self.is_main, self.counters = counters is not None, counters or []
        self._given = [name for name in given if name not in fixed]
        self._first, self._branches = first, branches
        blocks = reachable([first])
        self._names = {*given, *(name for block in blocks for name in bindings(block.code()))}
        find_live_variables(blocks, self._names, set(given))
        if self.counters:
            _cut_before_endings(blocks, set(self.counters))
            find_live_variables(blocks := reachable([first]), self._names, set(given))
        self.cuts = {block: Cut(self, block, place) for place, block in enumerate(blocks) if block.is_cut}

    @cached_property
    def entry(self) -> Callable[..., Any]:
        """It takes the caller, and then the variables that are given and not fixed, by name."""
        return self.compiled(self._first, [CALLER, *self._given])

    def evaluator(
        self, value: ast.expr, cut: Cut, is_raw: bool = False, first: list[str] | None = None
    ) -> Callable[..., Any]:
        start = [] if is_raw else self._unsetting(cut.block, value)
        return self._function(
            [*start, *statements("return X", value, X=value)], [*(first or ()), *cut.names], value
        )

    def compiled(self, start: Block, parameters: list[str], is_resumed: bool = False) -> Callable[..., Any]:
        at = ast.Pass(lineno=start.line, end_lineno=start.line, col_offset=0, end_col_offset=1)
        body = self._unsetting(start, at) if start.is_cut or is_resumed else []
        if start.kind != "ending":
            zeros = [name for name in self.counters if name not in parameters]
            body += statements("\n".join(f"{name} = 0" for name in zeros), at)
        body += StepWriter(self, start, at).body()
        if not self.is_main:
            body = statements(_HANDS_ON_ERRORS, at, B=body)
        return self._function(body, parameters, at)

    def _unsetting(self, block: Block, at: Any) -> list[ast.stmt]:
        names = sorted(block.live & block.maybe_unset - set(self.counters) - self.fixed.keys())
        return statements("\n".join(f"if {name} is _ds_UNSET: del {name}" for name in names), at)

    def _function(self, body: list[ast.stmt], parameters: list[str], at: Any) -> Callable[..., Any]:
        outer = {**self._machine, **self.fixed}
        own = "".join(f"{name} = " for name in sorted(self._names - set(parameters) - outer.keys()))
        template = (
            f"def _ds_outer({', '.join(outer)}):\n def _ds_step({', '.join(parameters)}):\n"
            f"  if False: {own}None\n  B\n return _ds_step"
        )
        module = ast.fix_missing_locations(ast.Module(statements(template, at, B=body), []))
        file = self.function.__code__.co_filename
        if not self.is_played:
            module = self._branches.marked(module, file)
        code = compile(module, file, "exec", dont_inherit=True).co_consts[0]
        return FunctionType(code, self.function.__globals__)(**outer)

    @property
    def is_played(self) -> bool:
        """Tells whether it throws real dice, and so stops only at calls."""
        return "_ds_decide" in self._machine

    @property
    def shapes(self) -> dict[int, Shape]:
        return self._machine["_ds_shapes"]


def _cut_before_endings(blocks: list[Block], counters: set[str]) -> None:
    last, endings = last_stretch(blocks), {}
    for block in blocks:
        if block in last:
            continue
        for at, later in enumerate(block.following):
            if later in last and later.live & counters:
                if later not in endings:
                    endings[later] = Block(later.line, "ending", following=[later])
                block.following[at] = endings[later]

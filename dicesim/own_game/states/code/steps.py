"""Compiles the steps of one function. A step runs from a cut to the next, and returns the state there."""

import ast
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

from dicesim.own_game.states.code.blocks import CALLER, RESULT, Block, reachable
from dicesim.own_game.states.code.branches import Branches
from dicesim.own_game.states.code.syntax import (
    bindings,
    contains,
    expression,
    name_called,
    names_read,
    statements,
)
from dicesim.own_game.states.code.variables import find_live_variables, last_stretch
from dicesim.own_game.states.values.constants import digest

_REAL_THROWS = {"sum": "_ds_sum(X)", "sorted": "_ds_sorted(X)"}


class Shape(NamedTuple):
    """Of a decision whose variables can serve as the keys to a dict as they are."""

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
            *[CALLER] * (not steps.is_main),
            *sorted(live, key=lambda name: ("_loop_" in name, name)),
        ]
        self.has_hidden_throws = False
        self.looks = 20

    @cached_property
    def step(self) -> Callable[..., Any]:
        """It takes the call's result first. An ending takes the counters, and returns the game's result."""
        return self.steps.compiled(self.block, [*self._first_names(), *self.names])

    @cached_property
    def parts(self) -> Callable[..., Any]:
        """The call's function, arguments and keywords."""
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
        """The values, with None for those that only the call itself reads."""
        block = self.block
        needed = {CALLER}.union(
            *map(names_read, block.code()[1:]), *(later.live for later in block.following)
        )
        kept = "".join(f"{name if name in needed else None}, " for name in self.names)
        return self.steps.evaluator(expression(f"({kept})", block.call), self, is_raw=True)

    @cached_property
    def has_fixed_options(self) -> bool:
        """Of a decision: whether they are written out as constants."""
        given = self.block.call.args
        items = getattr(given[0], "elts", ()) if given and self.kind == "throw" else ()
        return bool(items) and all(isinstance(item, ast.Constant) for item in items)

    def caller(self, *values: Any) -> Any:
        """What a called function needs in order to return here."""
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

    def compiled(self, start: Block, parameters: list[str]) -> Callable[..., Any]:
        at = ast.Pass(lineno=start.line, end_lineno=start.line, col_offset=0, end_col_offset=1)
        body = self._unsetting(start, at) if start.is_cut else []
        if start.kind != "ending":
            zeros = [name for name in self.counters if name not in parameters]
            body += statements("\n".join(f"{name} = 0" for name in zeros), at)
        return self._function([*body, *_Writer(self, start, at).body()], parameters, at)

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
        """Whether it throws real dice, and so stops only at calls."""
        return "_ds_decide" in self._machine

    @property
    def shapes(self) -> dict[int, Shape]:
        return self._machine["_ds_shapes"]


def _cut_before_endings(blocks: list[Block], counters: set[str]) -> None:
    last, endings = last_stretch(blocks), {}
    for block in blocks:
        for at, later in enumerate(block.following if block not in last else ()):
            if later in last and later.live & counters:
                if later not in endings:
                    endings[later] = Block(later.line, "ending", following=[later])
                block.following[at] = endings[later]


def _is_tick(statement: ast.stmt) -> bool:
    """Only the solver has a budget of work."""
    return isinstance(statement, ast.Expr) and name_called(statement.value) == "_ds_tick"


class _Writer:
    """Writes the blocks that one step can reach. Those that several lead to are jumped to by number."""

    def __init__(self, steps: Steps, start: Block, at: Any) -> None:
        self._steps, self._start, self._at = steps, start, at
        blocks = reachable([start], past=lambda block: block is start or not self._stops_at(block))
        inside = [block for block in blocks if block is start or not self._stops_at(block)]
        ways_in = Counter(later for block in inside for later in block.following if not self._stops_at(later))
        self._labels = {
            block: number for number, block in enumerate(inside) if ways_in[block] > 1 - (block is start)
        }

    def _stops_at(self, block: Block) -> bool:
        return block.kind in ("call", "ending") if self._steps.is_played else block.is_cut

    def body(self) -> list[ast.stmt]:
        first = self._block(self._start, is_start=True)
        if not self._labels:
            return first
        cases = [
            statements(f"if _ds_at == {number}:\n  B", self._at, B=self._block(block))[0]
            for block, number in self._labels.items()
        ]
        return [*first, *statements("while True:\n  B", self._at, B=cases)]

    def _block(self, block: Block, is_start: bool = False) -> list[ast.stmt]:
        body = [each for each in block.statements if not (self._steps.is_played and _is_tick(each))]
        if block.kind == "throw" and not is_start:
            body = [*self._real_throw(block), *body]
        if block.returns:
            return [*body, *self._return(block.returns)]
        ways = list(map(self._way_to, block.following))
        if block.test is None:
            return [*body, *ways[0]]
        return [*body, *statements("if T:\n  Y\nelse:\n  N", block.test, T=block.test, Y=ways[0], N=ways[1])]

    def _real_throw(self, block: Block) -> list[ast.stmt]:
        call = block.call
        if block.method == "decide" and (pick := self._remembered_choice(self._steps.cuts[block])):
            options = ast.copy_location(ast.Tuple(call.args[0].elts, ast.Load()), call)
            return statements("R = X[_ds_chosen(P)]", call, R=RESULT, X=options, P=pick)
        if block.method == "decide":
            reading, state = self._state(self._steps.cuts[block])
            decide = ast.copy_location(
                ast.Call(expression("_ds_decide", call), [state, *call.args], call.keywords), call
            )
            return [*reading, *statements("R = X", call, R=RESULT, X=decide)]
        if block.method in _REAL_THROWS:
            roll = ast.copy_location(ast.Call(expression("_ds_roll", call), call.args, []), call)
            call = expression(_REAL_THROWS[block.method], call, X=roll)
        return statements("R = X", call, R=RESULT, X=call)

    def _remembered_choice(self, cut: Cut) -> Any:
        """Where plain values make the state, they are the key to a dict, which is far quicker."""
        call, shape = cut.block.call, self._steps.shapes.get(cut.number)
        is_written_out = call.args and isinstance(call.args[0], ast.List | ast.Tuple)
        if (
            shape is None
            or not is_written_out
            or any(contains(part, ast.Call) for part in [*call.args[1:], *call.keywords])
        ):
            return None
        pairs = zip(cut.names, shape.are_lists, strict=True)
        values = [f"_ds_tuple({name})" if is_list else name for name, is_list in pairs]
        inner = values.pop(shape.inner) if values else None
        return expression(f"_ds_memo[{cut.number}, {', '.join(values)}][{inner}]", call)

    def _way_to(self, block: Block) -> list[ast.stmt]:
        if not self._stops_at(block):
            return (
                statements(f"_ds_at = {self._labels[block]}", self._at)
                if block in self._labels
                else self._block(block)
            )
        cut = self._steps.cuts[block]
        reading, state = self._state(cut, is_frozen=not self._steps.is_played)
        if counters := self._steps.counters:
            gains, nothing = (
                ", ".join(counters),
                " and ".join(f"_ds_type({name}) is _ds_int and not {name}" for name in counters),
            )
            return [
                *reading,
                *statements(
                    f"_ds_state = S\nreturn _ds_state if {nothing} else _ds_gain(_ds_state, {gains})",
                    self._at,
                    S=state,
                ),
            ]
        return [*reading, *statements("return S", self._at, S=state)]

    def _state(self, cut: Cut, is_frozen: bool = True) -> tuple[list[ast.stmt], Any]:
        unsure = cut.block.maybe_unset.intersection(cut.names)
        reading = "\n".join(
            f"try: _ds_v{name} = {name}\nexcept _ds_NameError: _ds_v{name} = _ds_UNSET"
            for name in sorted(unsure)
        )
        values = [f"_ds_v{name}" if name in unsure else name for name in cut.names]
        listed = f"({cut.number}, {', '.join(values)})"
        if is_frozen and values:
            are_ints = " is ".join([*(f"_ds_type({value})" for value in values), "_ds_int"])
            listed = f"{listed} if {are_ints} else _ds_freezers[{cut.number}]({', '.join(values)})"
        place = ast.Pass(lineno=cut.line, end_lineno=cut.line, col_offset=0, end_col_offset=1)
        return statements(reading, place), expression(listed, place)

    def _return(self, value: ast.expr) -> list[ast.stmt]:
        if self._start.kind == "ending":
            return statements("return X", value, X=value)
        template = "return _ds_finish(X)" if self._steps.is_main else f"return _ds_return(X, {CALLER})"
        return statements(template, value, X=value)

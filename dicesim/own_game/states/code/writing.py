"""Writes the statements of one step, from the blocks that it can reach."""

import ast
from collections import Counter
from typing import TYPE_CHECKING, Any

from dicesim.own_game.states.code.blocks import CALLER, ERROR, RESULT, Block, reachable
from dicesim.own_game.states.code.syntax import (
    contains,
    expression,
    name_called,
    statements,
)

if TYPE_CHECKING:
    from dicesim.own_game.states.code.steps import Cut, Steps

_REAL_THROWS = {"sum": "_ds_sum(X)", "sorted": "_ds_sorted(X)"}
_CATCHES_ERRORS = f"""
try:
    B
except _ds_UNCAUGHT:
    raise
except _ds_BaseException as _ds_raised:
    {ERROR} = _ds_raised
    H
else:
    E
"""
_RETURNS = f"""
_ds_value = X
_ds_to, {CALLER} = {CALLER}, None
return _ds_return(_ds_value, _ds_to)
"""
"""The caller goes on inside this step, so the step must not hand it its own errors."""


def _is_tick(statement: ast.stmt) -> bool:
    """Only the solver has a budget of work."""
    return isinstance(statement, ast.Expr) and name_called(statement.value) == "_ds_tick"


class StepWriter:
    """Writes the blocks that one step can reach. Those that several lead to are jumped to by number."""

    def __init__(self, steps: "Steps", start: Block, at: Any) -> None:
        self._steps, self._start, self._at = steps, start, at
        blocks = reachable([start], past=lambda block: block is start or not self._stops_at(block))
        inside = [block for block in blocks if block is start or not self._stops_at(block)]
        ways_in = Counter(
            later for block in inside for later in block.successors if not self._stops_at(later)
        )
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
        if block.handler is None:
            return [*body, *self._ways_out(block, block.returns or block.test)]
        # Only the game's own code stands in the `try`, and not what the solver does next.
        if last := block.returns or block.test:
            body += statements("_ds_last = X", last, X=last)
            last = expression("_ds_last", last)
        ways_out, handling = self._ways_out(block, last), self._way_to(block.handler)
        return statements(
            _CATCHES_ERRORS, self._at, B=body or statements("pass", self._at), H=handling, E=ways_out
        )

    def _ways_out(self, block: Block, last: Any) -> list[ast.stmt]:
        """`last` stands for the block's result or its test, if it has either."""
        if block.returns:
            return self._return(last)
        ways = list(map(self._way_to, block.following))
        if block.test is None:
            return ways[0]
        return statements("if T:\n  Y\nelse:\n  N", block.test, T=last, Y=ways[0], N=ways[1])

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

    def _remembered_choice(self, cut: "Cut") -> Any:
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

    def _state(self, cut: "Cut", is_frozen: bool = True) -> tuple[list[ast.stmt], Any]:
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
        template = "return _ds_finish(X)" if self._steps.is_main else _RETURNS
        return statements(template, value, X=value)

"""Lowers the ways in which control leaves a statement early: `return`, `break`, `continue` and errors."""

import ast
from copy import deepcopy
from typing import Any, NamedTuple

from dicesim.own_game.states.attempt import Plan
from dicesim.own_game.states.code.blocks import ERROR, Block
from dicesim.own_game.states.code.expressions import ExpressionLowering
from dicesim.own_game.states.code.files import File
from dicesim.own_game.states.code.syntax import SCOPES, bindings, expression, in_scope, start_of, statements

_LOOPS = (ast.For, ast.While)
_JUMPS = (ast.Break, ast.Continue, ast.Return)


class _Loop(NamedTuple):
    head: Block
    after: Block


class _Finally(NamedTuple):
    body: list[ast.stmt]
    handler: Block | None
    """This is the handler outside its `try`."""


class JumpLowering(ExpressionLowering):
    def __init__(self, file: File, dice: frozenset[str], plan: Plan, function: Any) -> None:
        super().__init__(file, dice, plan, function)
        self._around: list[_Loop | _Finally] = []
        """A jump from here may have to leave these. The innermost is last."""

    def run_in_loop(self, body: list[ast.stmt], head: Block, after: Block) -> None:
        self._around.append(_Loop(head, after))
        self.run(body)
        self._around.pop()

    def _whole(self, node: ast.stmt) -> None:
        """Its throws are all made in one step."""
        if self.throws(node):
            self.cut(node, "pause")
        if not jumps_out(node):
            self.block.statements.append(node)
            return
        how, value = self.temporary(), self.temporary()
        kinds = {type(each) for each in jumps_out(node)}
        inside = _Jumps(jumps_out(node), how, value).visit(node)
        self.add("H = V = 0\nfor _ds_once in (0,):\n  B", node, H=how, V=value, B=[inside])
        for number, kind in enumerate(_JUMPS, 1):
            if kind in kinds:
                jump = f"if H == {number}: {'return V' if kind is ast.Return else kind.__name__.lower()}"
                self.run(statements(jump, node, H=how, V=value))

    def _return(self, node: ast.Return) -> None:
        value = self.value(node.value) if node.value else ast.copy_location(ast.Constant(None), node)
        around, handler, block = self._around, self.handler, self.block
        if any(isinstance(each, _Finally) for each in around):
            value = self.saved_copy(value)
            self._leave(0)
        is_just_the_call = len(block.statements) == 1 and [getattr(value, "id", "")] == bindings(
            block.statements
        )
        if block is self.block and block.kind == "call" and is_just_the_call:
            value = block.statements.pop().value  # type: ignore[attr-defined]
        else:
            if isinstance(value, ast.Name | ast.Constant):
                self.handler = None  # The game can then end here with its counters kept apart.
            self.go_to(self.new_block(node))
        self.block.returns = value
        self._around, self.handler = around, handler
        self.block = self.new_block(node)

    def _break(self, node: ast.stmt) -> None:
        around, handler = self._around, self.handler
        depth, loop = [(depth, each) for depth, each in enumerate(around) if isinstance(each, _Loop)][-1]
        self._leave(depth)
        self.go_to(loop.after if isinstance(node, ast.Break) else loop.head)
        self._around, self.handler = around, handler
        self.block = self.new_block(node)

    _continue = _break

    def _leave(self, depth: int) -> None:
        """Runs a copy of each `finally` on the way out, until only `depth` statements are around."""
        while len(self._around) > depth:
            *self._around, left = self._around
            if isinstance(left, _Finally):
                self._handle_by(left.handler, left.body[0])
                self.run(deepcopy(left.body))

    def _handle_by(self, handler: Block | None, at: ast.AST) -> None:
        self.handler = handler
        self.go_to(self.new_block(at))

    def _raise(self, node: ast.Raise) -> None:
        node.exc, node.cause = self.values([node.exc, node.cause])
        self.block.statements.append(node)

    def _with(self, node: ast.With) -> None:
        """`contextlib.suppress` of named errors is a `try`. Any other `with` stays whole."""
        manager: Any = node.items[0].context_expr
        is_suppress = isinstance(manager, ast.Call) and ast.unparse(manager.func) in self.file.suppressors
        if not is_suppress or len(node.items) > 1 or node.items[0].optional_vars:
            return self._whole(node)
        if not all(isinstance(each, ast.Name | ast.Attribute) for each in manager.args):
            return self._whole(node)
        kinds = ast.copy_location(ast.Tuple(manager.args, ast.Load()), manager)
        [attempt] = statements("try:\n  B\nexcept K:\n  pass", start_of(node), B=node.body, K=kinds)
        return self._try(attempt)

    def _try(self, node: Any) -> None:
        if node.finalbody:
            self._try_finally(node)
        else:
            self._try_except(node)

    def _try_finally(self, node: ast.Try) -> None:
        last, node.finalbody = node.finalbody, []
        outer, failed, error = self.handler, self.new_block(node), self.temporary("error")
        self._around.append(_Finally(last, outer))
        self._handle_by(failed, node)
        self.run([node] if node.handlers else node.body)
        self._leave(len(self._around) - 1)
        after = self.new_block(node)
        self.go_to(after)
        self.block = failed
        self.add("E = X", start_of(node), E=error, X=ERROR)
        self.run(_raising_by_name(deepcopy(last), error))
        self._end_by_raising(error, node)
        self.block = after

    def _try_except(self, node: ast.Try) -> None:
        outer, failed, after = self.handler, self.new_block(node), self.new_block(node)
        self._handle_by(failed, node)
        self.run(node.body)
        self._handle_by(outer, node)
        self.run(node.orelse)
        self.go_to(after)
        self.block = failed
        self._choose_a_handler(node)
        self.go_to(after)

    def _choose_a_handler(self, node: ast.Try) -> None:
        """Python itself matches the error with the clauses, and raises it further if none fits."""
        at, error, which = start_of(node), self.temporary("error"), self.temporary()
        [matching] = statements("try:\n  raise E\nexcept:\n  pass", at, E=error)
        cases: list[ast.stmt] = []
        for number, clause in reversed(list(enumerate(node.handlers))):
            body = _raising_by_name(clause.body, error)
            if any(getattr(each, "id", "") == clause.name for part in body for each in ast.walk(part)):
                body = [*statements("N = E", at, N=clause.name, E=error), *body]
            if cases:
                body = statements(f"if W == {number}:\n  B\nelse:\n  C", at, W=which, B=body, C=cases)
            cases, clause.name = body, None
            clause.body = statements(f"_ds_caught(E)\nW = {number}", at, E=error, W=which)
        matching.handlers = node.handlers  # type: ignore[attr-defined]
        self.add("E, W = X, -1\nM", at, E=error, X=ERROR, W=which, M=[matching])
        self.run(cases)

    def _end_by_raising(self, error: str, at: ast.AST) -> None:
        self.block.returns = expression("_ds_raise(E)", start_of(at), E=error)


def _raising_by_name(body: list[ast.stmt], error: str) -> list[ast.stmt]:
    """A step handles an error outside any real `except`, where a bare `raise` would find none."""
    nodes = list(in_scope(body))
    inner_handlers = set(in_scope(node for node in nodes if isinstance(node, ast.ExceptHandler)))
    for node in nodes:
        if isinstance(node, ast.Raise) and node.exc is None and node not in inner_handlers:
            node.exc = expression("E", start_of(node), E=error)
    return body


def jumps_out(node: ast.AST, in_loop: bool = False) -> list[ast.AST]:
    """Returns the jumps that leave the statement."""
    if isinstance(node, _JUMPS):
        return [node] if isinstance(node, ast.Return) or not in_loop else []
    if isinstance(node, (*SCOPES, ast.expr)):
        return []
    own_body = node.body if isinstance(node, _LOOPS) else []
    return [
        jump for part in ast.iter_child_nodes(node) for jump in jumps_out(part, in_loop or part in own_body)
    ]


class _Jumps(ast.NodeTransformer):
    """Has a statement that stays whole note how it was left."""

    def __init__(self, jumps: list[ast.AST], how: str, value: str) -> None:
        self._jumps, self._how, self._value = jumps, how, value

    def visit(self, node: Any) -> Any:
        if isinstance(node, _LOOPS) and any(jump in self._jumps for jump in in_scope(node.body)):
            # A `break` leaves only the innermost loop, so each loop hands the jump on.
            return [self.generic_visit(node), *statements("if H: break", start_of(node), H=self._how)]
        if node not in self._jumps:
            return self.generic_visit(node)
        value = getattr(node, "value", None) or ast.copy_location(ast.Constant(None), node)
        template = f"V = X\nH = {_JUMPS.index(type(node)) + 1}\nbreak"
        return statements(template, node, V=self._value, H=self._how, X=value)

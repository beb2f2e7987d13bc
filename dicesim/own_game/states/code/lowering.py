"""Turns a function's statements into blocks, with a cut wherever it throws dice."""

import ast
from copy import deepcopy
from typing import Any

from dicesim.own_game.states.attempt import Plan
from dicesim.own_game.states.code.blocks import Block
from dicesim.own_game.states.code.building import name_of_roll
from dicesim.own_game.states.code.files import File
from dicesim.own_game.states.code.filters import evaluated_first
from dicesim.own_game.states.code.jumps import JumpLowering, jumps_out
from dicesim.own_game.states.code.syntax import (
    Comprehension,
    bindings,
    body_of,
    contains,
    expression,
    in_scope,
    method_called,
    name_called,
    names_read,
    start_of,
    statements,
)

_LOOKING_AT_FRAMES = {"locals", "eval", "exec", "globals"}
_LOOKING_AT_FRAMES_IF_BARE = {"vars", "dir", "super"}


def can_be_lowered(function: Any) -> bool:
    for node in in_scope(body_of(function)):
        if isinstance(node, ast.Yield | ast.YieldFrom | ast.Await | ast.Nonlocal | ast.Global | ast.ClassDef):
            return False
        if isinstance(node, ast.With | ast.TryStar) and any(map(_jumps_from_finally, in_scope([node]))):
            return False
    return not any(map(_looks_at_its_frame, ast.walk(function)))


def _jumps_from_finally(node: ast.AST) -> bool:
    """In a statement that stays whole, a jump that is only noted could not be overruled by another."""
    return any(map(jumps_out, getattr(node, "finalbody", ())))


def _looks_at_its_frame(node: Any) -> bool:
    name = name_called(node)
    return name in _LOOKING_AT_FRAMES or (name in _LOOKING_AT_FRAMES_IF_BARE and not node.args)


def lowered(function: Any, file: File, dice: frozenset[str], plan: Plan) -> Block:
    """Returns the first block. `dice` are the names that always hold the dice."""
    staying = set[str]()
    while True:
        lowering = _Lowering(file, dice, plan, deepcopy(function), staying)
        first = lowering.first_block()
        # A roll may leave its place only to become a throw, since a plain call would roll it a second time.
        if not (in_vain := lowering.moved - lowering.thrown_rolls):
            return first
        staying |= in_vain


class _Lowering(JumpLowering):
    def __init__(
        self, file: File, dice: frozenset[str], plan: Plan, function: Any, staying: set[str]
    ) -> None:
        """The rolls that are `staying` are thrown where the game makes them."""
        super().__init__(file, dice, plan, function)
        self._function, self._staying = function, staying
        self._names = [node.id for node in ast.walk(function) if isinstance(node, ast.Name)]
        self.moved = set[str]()

    def first_block(self) -> Block:
        first, body = self.block, self._function.body
        if not isinstance(body, list):
            body = statements("return X", self._function, X=body.values[1])
        self.run(body)
        self.run(statements("return", body[-1]))
        return first

    def run(self, body: list[ast.stmt]) -> None:
        for position, statement in enumerate(body):
            if self._moves_into(statement, body[position + 1 :]):
                continue
            if self.throws(statement) or jumps_out(statement):
                getattr(self, f"_{type(statement).__name__.lower()}", self._whole)(statement)
            else:
                self.block.statements.append(statement)

    def _moves_into(self, statement: ast.stmt, later: list[ast.stmt]) -> bool:
        """A roll that only one later statement uses is thrown there, where its use can be seen."""
        if not isinstance(statement, ast.Assign) or not self.is_roll(statement.value) or self.plan.sees_all:
            return False
        name = getattr(statement.targets[0], "id", "")
        roll: Any = statement.value
        if hasattr(roll, "announced"):
            return False  # It has been moved here, and a second move would announce it twice.
        if len(statement.targets) > 1 or self._names.count(name) != 2 or name_of_roll(roll) in self._staying:
            return False
        reader = next((each for each in later if name in names_read(each)), None)
        if reader is None or not (field := evaluated_first(reader)):
            return False
        mover = _Mover(name, roll)
        setattr(reader, field, mover.visit(getattr(reader, field)))
        if mover.has_moved:
            rebound = bindings(later[: later.index(reader) + 1])
            roll.args = [
                each if isinstance(each, ast.Name) and each.id not in rebound else self.saved_copy(each)
                for each in self.values(roll.args)
            ]
            self.announce(roll)
            self.moved.add(name_of_roll(roll))
        return mover.has_moved

    def _expr(self, node: ast.Expr) -> None:
        node.value = self.value(node.value)
        self.block.statements.append(node)

    def _assign(self, node: Any) -> None:
        if not any(map(self.throws, node.targets)):
            return self._expr(node)
        value = self.saved(self.value(node.value))
        for target in node.targets:
            if not isinstance(target, ast.Subscript | ast.Attribute) and self.throws(target):
                self.cut(node, "pause")
            self._store(self._target(target), value, node)
        return None

    def _store(self, target: Any, value: Any, at: ast.stmt) -> None:
        if isinstance(target, ast.Attribute) and self.is_site(target):
            setting = expression(f"_ds_setattr(X, {target.attr!r}, V)", target, X=target.value, V=value)
            self.cut(target, "call", setting)
        else:
            self.add("T = V", at, T=target, V=value)

    def _annassign(self, node: ast.AnnAssign) -> None:
        self._assign(ast.copy_location(ast.Assign([node.target], node.value), node))  # type: ignore[arg-type]

    def _augassign(self, node: ast.AugAssign) -> None:
        """Python reads `hp[i]` before it works out what to add to it."""
        if isinstance(node.target, ast.Name) and not contains(node.value, ast.NamedExpr):
            return self._expr(node)  # type: ignore[arg-type]
        target, old = self._target(node.target), self.temporary()
        read = deepcopy(target)
        read.ctx = ast.Load()
        if isinstance(read, ast.Attribute):
            read = self.value(read)
        self.add("O = R", node, O=old, R=read)
        node.target = ast.copy_location(ast.Name(old, ast.Store()), node)
        self._expr(node)  # type: ignore[arg-type]
        return self._store(target, old, node)

    def _target(self, target: Any) -> Any:
        if isinstance(target, ast.Subscript | ast.Attribute):
            target.value = self.saved(self.value(target.value))
        if isinstance(target, ast.Subscript):
            target.slice = self.saved(self.value(target.slice))
        return target

    def _if(self, node: ast.If) -> None:
        yes, no, after = (self.new_block(node) for _ in range(3))
        self.branch(node.test, yes, no)
        for self.block, body in ((yes, node.body), (no, node.orelse)):
            self.run(body)
            self.go_to(after)

    def _match(self, node: ast.Match) -> None:
        """Tries one pattern at a time, so that a guard is a test like any other."""
        subject, after = self.saved_copy(self.value(node.subject)), self.new_block(node)
        for case in node.cases:
            guard, body, fits = case.guard, case.body, self.temporary()
            case.guard, case.body = None, statements("F = True", case.pattern, F=fits)
            attempt = ast.copy_location(ast.Match(subject, [case]), node)
            self.add("F = False\nM", case.pattern, F=fits, M=[attempt])
            yes, no = self.new_block(node), self.new_block(node)
            self.branch(expression("F", start_of(case.pattern), F=fits), yes, no)
            if guard:
                self.block, yes = yes, self.new_block(node)
                self.branch(guard, yes, no)
            self.block = yes
            self.run(body)
            self.go_to(after)
            self.block = no
        self.go_to(after)

    def _while(self, node: ast.While) -> None:
        head, body, ended = (self.new_block(node) for _ in range(3))
        self.go_to(head)
        self.branch(node.test, body, ended)
        self.block = body
        self._loop_body(node, head, ended)

    def _for(self, node: ast.For) -> None:
        items: Any = node.iter
        if name_called(items) == "_ds_any_order":
            if (
                not self.is_roll(items.args[0])
                and not jumps_out(node)
                and not any(map(self.throws, node.body))
            ):
                return self._whole(node)
            items = items.args[0]
        head, body, ended = (self.new_block(node) for _ in range(3))
        if self.is_roll(items) and not self.plan.sees_all:
            count, sides = items.args = list(map(self.saved_copy, self.values(items.args)))
            if not hasattr(items, "announced"):
                self.announce(items)
            die = expression("D.d(S)", items, D=items.func.value, S=sides)
            die.announced = items.announced
            node.body = [*statements("T = X", node, T=node.target, X=die), *node.body]
            node.target = ast.copy_location(ast.Name(self.temporary(), ast.Store()), node)
            self._count(node, [count], head, body, ended)
        elif name_called(items) == "range" and self.purity.is_builtin("range"):
            self._count(node, self.values(items.args), head, body, ended)
        else:
            self._iterate(node, self.value(items), head, body, ended)
        return self._loop_body(node, head, ended)

    def _count(self, node: ast.For, arguments: list[Any], head: Block, body: Block, ended: Block) -> None:
        """Counts in plain numbers, which are quicker to freeze than an iterator."""
        at, stop, step = (self.temporary(f"loop_{node.lineno}{part}") for part in ("", "_stop", "_step"))
        numbers = ast.copy_location(ast.Call(expression("_ds_range", node), arguments, []), node.iter)
        self.add("_ds_numbers = R\nA, Z = _ds_numbers.start, _ds_numbers.stop", node, R=numbers, A=at, Z=stop)
        is_stepped = len(arguments) > 2 or any(isinstance(each, ast.Starred) for each in arguments)
        if is_stepped:
            self.add("S = _ds_numbers.step", node, S=step)
        self.go_to(head)
        self.branch(
            expression("(Z - A) * S > 0" if is_stepped else "A < Z", node, A=at, Z=stop, S=step), body, ended
        )
        self.block = body
        self.add(f"T = A\nA = A + {'S' if is_stepped else 1}", node, T=node.target, A=at, S=step)

    def _iterate(self, node: ast.For, items: Any, head: Block, body: Block, ended: Block) -> None:
        if method_called(items) in ("items", "values") and not items.args:
            items = expression(f"_ds_read_dict(X, {items.func.attr!r})", items, X=items.func.value)
        iterator, item = self.temporary(f"loop_{node.lineno}"), self.temporary()
        self.add("I = _ds_iter(X)", node.iter, I=iterator, X=items)
        self.go_to(head)
        if self.is_loop_site(node):
            self.cut(node, "pause")
        nowhere = ast.Pass(lineno=node.lineno, end_lineno=node.lineno, col_offset=0, end_col_offset=0)
        self.add("X = _ds_next(I, _ds_UNSET)", nowhere, X=item, I=iterator)
        self.branch(expression("X is not _ds_UNSET", node, X=item), body, ended)
        self.block = body
        self.add("T = X", node, T=node.target, X=item)

    def _loop_body(self, node: Any, head: Block, ended: Block) -> None:
        after = self.new_block(node)
        self.run_in_loop(node.body, head, after)
        self.go_to(head)
        self.block = ended
        self.run(node.orelse)
        self.go_to(after)


class _Mover(ast.NodeTransformer):
    """Puts a value in place of a name, unless it would be worked out more than once there."""

    def __init__(self, name: str, value: ast.expr) -> None:
        self._name, self._value, self.has_moved = name, value, False

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.Name) and node.id == self._name:
            self.has_moved = True
            return self._value
        if isinstance(node, Comprehension):
            node.generators[0].iter = self.visit(node.generators[0].iter)
            return node
        return node if isinstance(node, ast.Lambda) else self.generic_visit(node)

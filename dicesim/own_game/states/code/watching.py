"""Rewrites a game's functions so that the solver can watch them. They still do what they did.

Loops and calls count as work. A change to anything shared is noticed. A use of a list that does not depend on
its order says so, through the functions in `values/hooks.py`.
"""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from dicesim.own_game.states.code.branches import is_for_numba
from dicesim.own_game.states.code.purity import Purity
from dicesim.own_game.states.code.syntax import (
    Comprehension,
    bindings,
    expression,
    in_scope,
    method_called,
    name_called,
    parameters,
    start_of,
    statements,
)
from dicesim.own_game.states.values.constants import MARK

_CHANGING_METHODS = """add appendleft clear difference_update discard extend extendleft fill insert
    intersection_update move_to_end pop popitem popleft remove reverse rotate setdefault sort subtract
    symmetric_difference_update update"""
_READING_METHODS = ("get", "items", "keys", "values", "count", "index")
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp)
_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Div: "truediv"},
    **{ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"},
}


def watch_functions(module: ast.Module, label: str, purity: Purity) -> dict[str, Any]:
    """Returns its functions, each by a mark that its compiled code holds as a constant."""
    watcher = _Watcher(purity, label)
    _Outside(watcher).visit(module)
    return watcher.functions


class _Outside(ast.NodeTransformer):
    def __init__(self, watcher: "_Watcher") -> None:
        self.visit_FunctionDef, self.visit_Lambda = watcher.visit_FunctionDef, watcher.visit_Lambda  # type: ignore[method-assign]


class _Watcher(ast.NodeTransformer):
    def __init__(self, purity: Purity, label: str) -> None:
        self._purity, self._label = purity, label
        self.functions: dict[str, Any] = {}
        self._loads: Counter[str] = Counter()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        if is_for_numba(node):
            return node
        outer, self._loads = self._loads, _loads(node)
        tables = only_read(node) & _made_once(node)
        for statement in node.body:
            if isinstance(statement, ast.Assign) and getattr(statement.targets[0], "id", "") in tables:
                statement.value = expression("_ds_constant(X)", statement.value, X=statement.value)
        declared = {
            name for each in in_scope(node.body) if isinstance(each, ast.Global) for name in each.names
        }
        start = f"_ds_tick() or {self._mark(node)!r}"
        if declared.intersection(bindings(node.body)):
            start += "\n_ds_sets_a_global()"
        node.body = [*statements(start, start_of(node.body[0])), *self._all(node.body)]
        self._loads = outer
        return node

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        node.body = expression(f"(_ds_tick() or {self._mark(node)!r}) and X", node, X=self.visit(node.body))
        return node

    def _mark(self, function: Any) -> str:
        self.functions[mark := f"{MARK}{self._label} {function.lineno} {function.col_offset}"] = function
        return mark

    def _all(self, body: list[ast.stmt]) -> list[ast.stmt]:
        return self.generic_visit(ast.Module(body, [])).body  # type: ignore[attr-defined]

    def visit_While(self, node: Any) -> Any:
        self.generic_visit(node)
        node.body = [*statements("_ds_tick()", start_of(node.body[0])), *node.body]
        return node

    def visit_For(self, node: ast.For) -> Any:
        totals = self._totals_of(node)
        self.visit_While(node)
        if not totals or name_called(node.iter) in ("range", "zip", "enumerate"):
            return node
        node.iter = _any_order(node.iter)
        return [node, *(statements("_ds_whole(X)", start_of(node), X=name)[0] for name in sorted(totals))]

    def _totals_of(self, loop: ast.For) -> frozenset[str]:
        """Returns the variables that it adds to, if that is all that it does and the order is no matter."""
        inside = [node for node in in_scope(loop.body) if isinstance(node, ast.stmt)]
        totals = frozenset(
            getattr(node.target, "id", "") for node in inside if isinstance(node, ast.AugAssign)
        )
        loads = _loads(loop)
        is_blind = (
            all(isinstance(node, ast.If | ast.Continue | ast.Pass) or _adds(node) for node in inside)
            and all(self._purity.is_pure(node, totals) for node in loop.body)
            and not loop.orelse
            and not any(loads[name] for name in totals)
            and all(self._loads[name] == loads[name] for name in bindings([loop.target]))
        )
        return totals if is_blind and "" not in totals else frozenset()

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        self.generic_visit(node)
        node.ifs = [expression("_ds_tick()", node.target), *node.ifs]
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> Any:
        self.generic_visit(node)
        node.body = [*statements("_ds_caught(_ds_exception())", start_of(node)), *node.body]
        return node

    def visit_Expr(self, node: ast.Expr) -> Any:
        self.generic_visit(node)
        if name_called(node.value) == "_ds_unprinted" and not node.value.args:  # type: ignore[attr-defined]
            return ast.copy_location(ast.Pass(), node)
        return node

    def _without_text(self, call: ast.Call) -> Any:
        """Keeps only the effects of a `print`, so that what is merely printed need not be in any state."""
        kept = list(self._effects([*call.args, *(word.value for word in call.keywords)]))
        if not (kept and self._purity.text_has_effects):
            call.func = expression("_ds_unprinted", call.func)
        call.args, call.keywords = kept, []
        return self.generic_visit(call)

    def _effects(self, parts: Iterable[Any]) -> Iterator[ast.expr]:
        for part in parts:
            if self._purity.may_go_unprinted(part):
                continue
            if isinstance(part, ast.JoinedStr):
                yield from self._effects(part.values)
            elif not isinstance(part, ast.FormattedValue):
                yield part
            elif part.format_spec or self._purity.text_has_effects:
                yield ast.copy_location(ast.JoinedStr([part]), part)
            else:
                yield part.value

    def visit_Subscript(self, node: Any) -> Any:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            node.value = expression("_ds_own(X)", node.value, X=node.value)
        return node

    visit_Attribute = visit_Subscript

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name) or isinstance(node.value, ast.Constant):
            return node
        check = f"_ds_type(X) is _ds_int or _ds_operand(X, '__i{_OPERATORS[type(node.op)]}__')"
        return [*statements(check, start_of(node), X=node.target.id), node]

    def visit_Compare(self, node: ast.Compare) -> Any:
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        if not any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
            return node
        if len(sides) > 2:
            return expression("_ds_id_of(None) and X", node, X=node)
        if any(
            isinstance(side, ast.Constant) and repr(side.value) in ("None", "True", "False") for side in sides
        ):
            return node
        template = "_ds_same(A, B)" if isinstance(node.ops[0], ast.Is) else "not _ds_same(A, B)"
        return expression(template, node, A=sides[0], B=sides[1])

    def visit_ListComp(self, node: ast.ListComp) -> Any:
        is_blind = self._is_blind(node) and name_called(node.generators[0].iter) != "range"
        self.generic_visit(node)
        return _through_lambda("_ds_mapped(X, F)", node, node) if is_blind else node

    def visit_SetComp(self, node: ast.SetComp) -> Any:
        is_blind = self._is_blind(node)
        self.generic_visit(node)
        items = ast.copy_location(ast.GeneratorExp(node.elt, node.generators), node)
        return _through_lambda("_ds_collected(_ds_set, X, F)", node, items) if is_blind else node

    def visit_Call(self, node: ast.Call) -> Any:
        name = name_called(node) if self._purity.is_builtin(name_called(node)) else ""
        if name == "print" and all(map(_keeps_to_the_screen, node.keywords)):
            return self._without_text(node)
        has_one = len(node.args) == 1 and not isinstance(node.args[0], ast.Starred)
        if has_one and name in ("sum", "sorted", "max", "min", "any", "all", "len", "set", "Counter"):
            return self._blind_call(node, name)
        self.generic_visit(node)
        if (
            has_one
            and not node.keywords
            and name in ("list", "type", "id")
            and not isinstance(node.args[0], Comprehension)
        ):
            node.func = expression(f"_ds_{name}_of", node.func)
        if node.args and (name == "deque" or ast.unparse(node.func) == "collections.deque"):
            node.func = expression("_ds_deque_of", node.func)
        function: Any = node.func
        if method_called(node) == "append":
            place = ast.copy_location(ast.Constant(f"append {node.lineno}:{node.col_offset}"), node)
            function.value = expression("_ds_appending(X, P)", function.value, X=function.value, P=place)
        elif method_called(node) in _CHANGING_METHODS.split():
            function.value = expression("_ds_own(X)", function.value, X=function.value)
        return node

    def _blind_call(self, node: ast.Call, name: str) -> Any:
        items: Any = node.args[0]
        is_loop = isinstance(items, ast.GeneratorExp | ast.ListComp)
        is_blind = (
            {word.arg for word in node.keywords} <= {"reverse", "default"}
            and (self._is_blind(items) if is_loop else name != "len")
            and name_called(items.generators[0].iter if is_loop else items)
            not in ("range", "zip", "enumerate")
        )
        items = self.generic_visit(items) if is_loop else self.visit(items)
        node.args[0] = items
        node.keywords = list(map(self.visit, node.keywords))
        if not is_blind:
            return node
        if name in ("set", "Counter"):
            if is_loop:
                return _through_lambda(f"_ds_collected({name}, X, F)", node, items)
            return expression(f"_ds_collected({name}, X)", node, X=items)
        if is_loop:
            items.generators[0].iter = _any_order(items.generators[0].iter)
        elif name == "sum":
            node.args[0] = expression("_ds_any_order(X, True)", items, X=items)
        else:
            node.args[0] = _any_order(items)
        if name in ("sorted", "max", "min"):
            node.args[0] = expression("_ds_untied(X)", items, X=node.args[0])
        return expression("_ds_whole(X)", node, X=node) if name == "sum" else node

    def _is_blind(self, loop: Any) -> bool:
        """Whether each result follows from one item alone."""
        first, *others = loop.generators
        return all(map(self._purity.is_pure, [loop.elt, *first.ifs, *others]))


def _keeps_to_the_screen(word: ast.keyword) -> bool:
    if word.arg == "file":
        return ast.unparse(word.value) in ("sys.stdout", "sys.stderr", "None")
    return word.arg is not None


def _any_order(items: ast.expr) -> Any:
    return expression("_ds_any_order(X)", items, X=items)


def _through_lambda(template: str, at: ast.AST, loop: Any) -> Any:
    items, loop.generators[0].iter = loop.generators[0].iter, expression("_ds_items", at)
    return expression(template, at, X=items, F=expression("lambda _ds_items: L", at, L=loop))


def _adds(node: ast.AST) -> bool:
    return isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add | ast.Sub)


def _loads(node: ast.AST) -> Counter[str]:
    return Counter(n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))


def only_read(function: ast.FunctionDef) -> set[str]:
    """Returns the names that it only looks things up in, loops over or measures."""
    reads = Counter[str]()
    for node in ast.walk(function):
        match node:
            case (
                ast.Subscript(ast.Name(name), _, ast.Load())
                | ast.For(iter=ast.Name(name))
                | ast.comprehension(iter=ast.Name(name))
                | ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.Name(name)])
                | ast.Call(ast.Name("len" | "_ds_any_order"), [ast.Name(name), *_])
            ):
                reads[name] += 1
            case ast.Call(ast.Attribute(ast.Name(name), method)) if method in _READING_METHODS:
                reads[name] += 1
    loads = _loads(function)
    return {name for name, count in reads.items() if count == loads[name]}


def _made_once(function: ast.FunctionDef) -> set[str]:
    """Returns the variables that are set once, to a list, dict or set of their own."""
    bound = Counter([*parameters(function), *bindings(function.body)])
    made = {
        statement.targets[0].id
        for statement in function.body
        if isinstance(statement, ast.Assign) and isinstance(statement.value, _DISPLAYS)
        if len(statement.targets) == 1 and isinstance(statement.targets[0], ast.Name)
    }
    return {name for name in made if bound[name] == 1}

"""Takes the throws out of an expression, in the order in which Python would reach them."""

import ast
import builtins
from copy import deepcopy
from typing import Any

from dicesim.own_game.states.attempt import SUMS
from dicesim.own_game.states.code.blocks import Block
from dicesim.own_game.states.code.building import has_plain_arguments
from dicesim.own_game.states.code.comprehensions import COLLECTORS, ComprehensionLowering
from dicesim.own_game.states.code.syntax import (
    OURS,
    contains,
    expression,
    method_called,
    name_called,
    start_of,
)

_DECIDE_KEYWORDS = ("lowest", "sees", "player")
_TABLE_ARGUMENTS = {"d": 1, "chance": 1, "total": 1}
_WRAPPERS = (f"{OURS}any_order", f"{OURS}untied")
_OPERANDS = {
    ast.BinOp: ("left", "right"),
    ast.UnaryOp: ("operand",),
    ast.Attribute: ("value",),
    ast.Subscript: ("value", "slice"),
    ast.Starred: ("value",),
    ast.Slice: ("lower", "upper", "step"),
}
_LAZY = {"keys", "values", "items", "filter", "map", "zip", "enumerate", "reversed"}
_EAGER = (*COLLECTORS, "list", "tuple", "sorted", "set", "frozenset", "Counter", "dict")


class ExpressionLowering(ComprehensionLowering):
    def branch(self, test: Any, yes: Block, no: Block) -> None:
        if isinstance(test, ast.BoolOp) and self.throws(test):
            for part in test.values[:-1]:
                later = self.new_block(test)
                self.branch(part, *((later, no) if isinstance(test.op, ast.And) else (yes, later)))
                self.block = later
            self.branch(test.values[-1], yes, no)
        elif isinstance(test, ast.Constant):
            self.block.following = [yes if test.value else no]
        else:
            value = self.value(test)
            self.block.test, self.block.following = value, [yes, no]

    def values(self, nodes: list[Any]) -> list[Any]:
        done = []
        for at, node in enumerate(nodes):
            later = [each for each in nodes[at + 1 :] if each and self.throws(each)]
            node = node and self.value(node)
            if node and later:
                may_be_rebound = isinstance(node, ast.Name) and any(
                    contains(each, ast.NamedExpr) for each in later
                )
                node = self.saved_copy(node) if may_be_rebound else self.saved(node)
            done.append(node)
        return done

    def value(self, node: Any) -> Any:
        """Adds the blocks that make its throws, and returns what is left of it."""
        if not self.throws(node):
            return node
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.BoolOp | ast.IfExp):
            return self._either(node)
        if isinstance(node, ast.NamedExpr):
            kept = self.saved_copy(self.value(node.value))
            self.add("T = X", node, T=node.target.id, X=kept)
            return kept
        if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp):
            return self.comprehension(node, "") or self._whole_value(node)
        if isinstance(node, ast.Attribute) and self.is_site(node):
            owner = self.saved(self.value(node.value))
            return self.cut(node, "call", expression(f"_ds_getattr(X, {node.attr!r})", node, X=owner))
        if not self._lower_operands(node):
            return self._whole_value(node)
        return self._whole_value(node) if self.is_site(node) else node

    def _lower_operands(self, node: Any) -> bool:
        if fields := _OPERANDS.get(type(node)):
            for field, operand in zip(fields, self.values([getattr(node, f) for f in fields]), strict=True):
                setattr(node, field, operand)
        elif isinstance(node, ast.Tuple | ast.List | ast.Set):
            node.elts = self.values(node.elts)
        elif isinstance(node, ast.Dict) and all(node.keys):
            parts = self.values([part for pair in zip(node.keys, node.values, strict=True) for part in pair])
            node.keys, node.values = parts[::2], parts[1::2]
        elif isinstance(node, ast.Compare) and not any(map(self.throws, node.comparators[1:])):
            node.left, node.comparators[0] = self.values([node.left, node.comparators[0]])
        else:
            return False
        return True

    def _whole_value(self, node: Any) -> Any:
        """Its throws are all made in one step. A generator is left for whatever reads it."""
        if isinstance(node, ast.GeneratorExp):
            return node
        if self.block.kind != "pause" or self.block.statements:
            self.cut(node, "pause")
        return node

    def _either(self, node: Any) -> Any:
        result, after = self.temporary(f"value_{node.lineno}"), self.new_block(node)
        if isinstance(node, ast.IfExp):
            yes, no = self.new_block(node), self.new_block(node)
            self.branch(node.test, yes, no)
            for self.block, part in ((yes, node.body), (no, node.orelse)):
                value = self.value(part)
                self.add("T = X", node, T=result, X=value)
                self.go_to(after)
            return expression("T", node, T=result)
        for part in node.values:
            value = self.value(part)
            self.add("T = X", node, T=result, X=value)
            if part is not node.values[-1]:
                later = self.new_block(node)
                self.block.test = expression("T", node, T=result)
                self.block.following = [later, after] if isinstance(node.op, ast.And) else [after, later]
                self.block = later
        self.go_to(after)
        return expression("T", node, T=result)

    def _call(self, node: ast.Call) -> Any:
        name = name_called(node)
        is_builtin = name.startswith(OURS) or (
            self.purity.is_builtin(name) and (hasattr(builtins, name) or name == "Counter")
        )
        if is_builtin and (special := self._of_a_roll(node, name) or self._of_a_loop(node, name)):
            return special
        if name == f"{OURS}whole":
            node.args = self.values(node.args)
            return node
        if self.is_site(node) and self.method_of_dice(node) == "decide" and node.args:
            node.args[0] = self._as_a_list(node.args[0])
        self._lower_arguments(node, saves_all=self.is_site(node) and not is_builtin)
        if not self.is_site(node):
            return self._whole_value(node) if any(map(self.throws, node.args)) else node
        if is_builtin:
            return self._whole_value(node)
        method = self.method_of_dice(node)
        if method and _has_a_table(node):
            return self.cut(node, "throw", node, method)
        if _has_a_table(node) and isinstance(node.func.value, ast.Name):  # type: ignore[attr-defined]
            return self._call_of_dice_perhaps(node)
        return self.cut(node, "call", node, method)

    def _call_of_dice_perhaps(self, node: Any) -> Any:
        """Makes `self.dice.d(6)` a plain throw wherever its owner turns out to be the dice."""
        result, throw = self.temporary(f"value_{node.lineno}"), deepcopy(node)
        throw.func.value = expression("_ds_dice", node.func.value)
        yes, no, after = (self.new_block(node) for _ in range(3))
        self.block.test = expression("X is _ds_dice", start_of(node), X=node.func.value.id)
        self.block.following = [yes, no]
        for self.block, cut in ((yes, ("throw", throw, node.func.attr)), (no, ("call", node))):
            value = self.cut(node, *cut)
            self.add("T = X", node, T=result, X=value)
            self.go_to(after)
        return expression("T", node, T=result)

    def _lower_arguments(self, node: Any, saves_all: bool) -> None:
        """Works out the function and its arguments in Python's order. A fixed method is looked up last."""
        given = [*node.args, *(word.value for word in node.keywords)]
        calls = [each for part in given for each in ast.walk(part) if self.is_site(each)]
        is_late = isinstance(node.func, ast.Attribute) and (
            node.func.attr in self.file.fixed_methods or all(map(self.method_of_dice, calls))
        )
        is_late = is_late and not self.is_site(node.func)  # That would be a property that throws.
        holder, field = (node.func, "value") if is_late else (node, "func")
        wrapper = getattr(holder, field)
        if name_called(wrapper) in (f"{OURS}own", f"{OURS}appending"):
            first, *given = self.values([wrapper.args[0], *given])
            wrapper.args[0] = self.saved(first) if saves_all else first
        else:
            first, *given = self.values([wrapper, *given])
            setattr(holder, field, self.saved(first) if saves_all else first)
        # Saved, `lowest=player == 1` or `sees=(a, b)` would only be one more variable in each state.
        is_decide = method_called(node) == "decide"
        sides = [
            word.value
            for word in node.keywords
            if is_decide and word.arg in _DECIDE_KEYWORDS and not contains(word, ast.Call | ast.NamedExpr)
        ]
        # No state can hold a generator. One that is worked out last can be made by the call itself.
        unsaved = [*sides, *(each for each in given[-1:] if isinstance(each, ast.GeneratorExp))]
        given = [
            self.saved(e) if saves_all and not self._is_fixed(e) and e not in unsaved else e for e in given
        ]
        node.args = given[: len(node.args)]
        for word, value in zip(node.keywords, given[len(node.args) :], strict=True):
            word.value = value

    def _as_a_list(self, options: Any) -> Any:
        """A generator, or a view of a dict, could not be part of a state."""
        inner = _unwrapped(options)
        called = isinstance(inner, ast.Call) and (name_called(inner) or getattr(inner.func, "attr", ""))
        is_lazy = isinstance(inner, ast.GeneratorExp) or called in _LAZY
        return expression("[*X]", options, X=options) if is_lazy and not self.throws(options) else options

    def _is_fixed(self, node: Any) -> bool:
        """A list written out in full need not be part of a state."""
        return isinstance(node, ast.List | ast.Tuple) and all(
            isinstance(each, ast.Constant) for each in node.elts
        )

    def _of_a_roll(self, node: ast.Call, name: str) -> Any:
        """The sum of a roll needs only its totals, and its sorted dice only their multisets."""
        roll: Any = _unwrapped(node.args[0]) if len(node.args) == 1 else None
        is_sorted = name in ("sorted", "max", "min") and roll is not node.args[0]
        if not self.is_roll(roll) or not (is_sorted or (name == "sum" and not node.keywords)):
            return None
        if any(map(self.throws, node.keywords)):
            return None
        roll.args = list(map(self.saved, self.values(roll.args)))
        thrown = self.cut(roll, "throw", roll, "sorted" if is_sorted else "sum")
        if not is_sorted:
            return thrown
        node.args[0] = thrown
        return node

    def _of_a_loop(self, node: ast.Call, name: str) -> Any:
        loop = _unwrapped(node.args[0]) if len(node.args) == 1 else None
        if name not in _EAGER or not isinstance(loop, ast.GeneratorExp | ast.ListComp):
            return None
        first = loop.generators[0]
        if name_called(first.iter) == f"{OURS}any_order" and not self.is_roll(_unwrapped(first.iter)):
            first.iter.args = self.values(first.iter.args)  # type: ignore[attr-defined]
            return self._whole_value(node)
        if not self.throws(loop) or any(map(self.throws, node.keywords)):
            return None
        is_folded = name in COLLECTORS and all(word.arg == "default" for word in node.keywords)
        is_folded = name in ("any", "all") or (is_folded and self.plan.allows(SUMS))
        if (items := self.comprehension(loop, name if is_folded else "")) is None:
            return None
        if name == "list" or (is_folded and name not in ("max", "min")):
            return items
        if name in ("sorted", "max", "min") and all(word.arg != "key" for word in node.keywords):
            items = expression("_ds_untied(_ds_any_order(X))", items, X=items)
        elif name in ("set", "Counter") and not node.keywords:
            return expression(f"_ds_collected({name}, X)", node, X=items)
        node.args[0] = items
        return node


def _unwrapped(node: Any) -> Any:
    while name_called(node) in _WRAPPERS:
        node = node.args[0]
    return node


def _has_a_table(call: Any) -> bool:
    """Tells whether the outcomes can be listed at once, if the method is the dice's."""
    method = method_called(call)
    if method in _TABLE_ARGUMENTS:
        return has_plain_arguments(call, _TABLE_ARGUMENTS[method])
    return method == "decide"

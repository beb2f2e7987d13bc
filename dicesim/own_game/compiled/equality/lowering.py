"""Turns a game's typed statements into machine code. No statement gets there without being judged."""

import inspect
import operator
from collections.abc import Iterator
from types import CodeType
from typing import Any

from numba import types
from numba.core import ir
from numba.core.lowering import Lower

from dicesim.own_game.compiled.dice import DEPTH
from dicesim.own_game.compiled.equality import arithmetic
from dicesim.own_game.compiled.equality.allowed import LOOP, conditions_of, unknown
from dicesim.own_game.compiled.equality.arithmetic import Arithmetic
from dicesim.own_game.compiled.equality.kinds import (
    NUMBERS,
    WHOLE,
    Hazards,
    Kind,
    check_constant,
    check_conversion,
    check_type,
    item_of,
    kind_of,
    without_none,
)
from dicesim.own_game.compiled.equality.unset import require_set
from dicesim.own_game.compiled.errors import Refused
from dicesim.own_game.compiled.lists import is_shared

_DEEPEST = 100
"""Python stops a recursion at about 1,000 frames, and each level may take several."""
_ON_FLOATS_TOO = (
    *(operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod),
    *(operator.neg, operator.pos, abs, *arithmetic.POWERS, *arithmetic.COMPARISONS),
)
_ONLY_ON_INTS = (operator.invert, *arithmetic.BITWISE, *arithmetic.SHIFTS)
_ONLY_ON_FLOATS = (operator.truediv, *arithmetic.C_FUNCTIONS)
_KEYWORDS = {
    sorted: ["reverse"],
    "sort": ["reverse"],
    enumerate: ["start"],
    "choice": ["weights"],
}
_PLAIN_STATEMENTS = (ir.Del, ir.Jump, ir.Raise, ir.StaticRaise, ir.DynamicRaise)
_PLAIN_EXPRESSIONS = ("iternext", "pair_first", "pair_second", "null", "undef")


def with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner_code(constant)


class CheckedArithmetic(Lower):
    """Replaces Numba's arithmetic. Alone, it serves for the code behind `dice.total`."""

    hazards = Hazards()

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        function, operands = self.operation(expr)
        if function is sum:
            return self._sum(resty, operands)
        kinds = [kind_of(without_none(self.typeof(operand.name))) for operand in operands]
        if function in (*_ON_FLOATS_TOO, *_ONLY_ON_INTS, *_ONLY_ON_FLOATS) and set(kinds) <= set(NUMBERS):
            return self._calculate(resty, function, operands, kinds)
        return self.lower_other(resty, expr)

    def lower_other(self, resty: Any, expr: Any) -> Any:
        return super().lower_expr(resty, expr)

    @property
    def arithmetic(self) -> Arithmetic:
        return Arithmetic(self.context, self.builder, self.loc.line, self.hazards)

    def operation(self, expr: Any) -> tuple[Any, list[Any]]:
        """Returns the function and the operands of an operator or of a plain call to a built-in function."""
        match expr.op:
            case "binop":
                return expr.fn, [expr.lhs, expr.rhs]
            case "inplace_binop":
                return expr.immutable_fn, [expr.lhs, expr.rhs]
            case "unary":
                return expr.fn, [expr.value]
            case "call" if not (expr.kws or expr.vararg):
                if isinstance(callee := self.typeof(expr.func.name), types.Function):
                    return callee.typing_key, list(expr.args)
        return None, []

    def _calculate(self, resty: Any, function: Any, operands: list[Any], kinds: list[Kind]) -> Any:
        held = [self.typeof(operand.name) for operand in operands]
        is_float = Kind.FLOAT in kinds or function in _ONLY_ON_FLOATS
        working = result = types.float64 if is_float else types.int64
        only_bools = set(kinds) == {Kind.BOOL}
        if function in arithmetic.COMPARISONS or (only_bools and function in arithmetic.BITWISE):
            result = types.boolean
        elif only_bools and (self.hazards.numpy or function is operator.invert):
            raise unknown(function, held)
        has_more_operands = len(held) > (1 if function.__name__ == "log" else 2)
        if resty != result or has_more_operands or (is_float and function in _ONLY_ON_INTS):
            raise unknown(function, held)
        values = [
            self.arithmetic.converted(self.loadvar(operand.name), given, working)
            for operand, given in zip(operands, held, strict=True)
        ]
        calculate = self.arithmetic.on_floats if is_float else self.arithmetic.on_ints
        if function in arithmetic.BITWISE and only_bools:
            return self.context.cast(self.builder, calculate(function, values), working, result)
        return calculate(function, values)

    def _sum(self, resty: Any, operands: list[Any]) -> Any:
        held = [self.typeof(operand.name) for operand in operands]
        kinds = [kind_of(item_of(held[0])), *map(kind_of, held[1:])]
        result = types.float64 if Kind.FLOAT in kinds else types.int64
        is_unordered = kind_of(held[0]) in (Kind.SET, Kind.DICT) and not set(kinds) <= set(WHOLE)
        if not set(kinds) <= set(NUMBERS) or is_unordered or resty != result:
            raise unknown(sum, held)
        start = self.context.get_constant(result, 0)
        if len(operands) > 1:
            check_conversion(held[1], result, self.hazards)
            start = self.arithmetic.converted(self.loadvar(operands[1].name), held[1], result)
        if result == types.float64 and kinds[0] is not Kind.FLOAT and held[1:]:
            raise unknown(sum, held)
        return self.arithmetic.summed(self.loadvar(operands[0].name), held[0], start, result)


class CheckedGame(CheckedArithmetic):
    """Also refuses every statement that is not known to mean the same."""

    own_functions: list[Any]

    def lower_inst(self, inst: Any) -> None:
        try:
            self._judge_statement(inst)
            super().lower_inst(inst)
        except Refused as refusal:
            raise Refused(refusal.reason, refusal.line or inst.loc.line) from None

    def lower_other(self, resty: Any, expr: Any) -> Any:
        if expr.op == "call" and isinstance(self.typeof(expr.func.name), types.RecursiveCall):
            return self._recurse(resty, expr)
        self._judge_expression(resty, expr)
        return super().lower_other(resty, expr)

    def _judge_statement(self, inst: Any) -> None:
        shape = self.fndesc.calltypes.get(inst)
        match inst:
            case ir.Assign():
                self._judge_assignment(inst.target, inst.value)
            case ir.Return():
                if kind_of(without_none(self.fndesc.restype)) is Kind.ITERATOR:
                    raise Refused("it returns an iterator. Put list() round it")
                self._convert(inst.value, self.fndesc.restype)
            case ir.Branch():
                self._judge(bool, [inst.cond], None)
            case ir.SetItem():
                self._judge(operator.setitem, [inst.target, inst.index, inst.value], shape)
            case ir.StaticSetItem() if inst.index_var is not None:
                self._judge(operator.setitem, [inst.target, inst.index_var, inst.value], shape)
            case ir.DelItem():
                self._judge(operator.delitem, [inst.target, inst.index], shape)
            case _ if not isinstance(inst, _PLAIN_STATEMENTS):
                raise Refused("this statement is not known to mean the same when compiled")

    def _judge_assignment(self, target: Any, value: Any) -> None:
        held = self.typeof(target.name)
        check_type(held)
        if kind_of(without_none(held)) is Kind.ITERATOR and self._is_named_by_the_game(target):
            raise Refused("it keeps an iterator for later. Put list() round it")
        match value:
            case ir.Var():
                self._convert(value, held)
            case ir.Const() | ir.Global() | ir.FreeVar():
                self._judge_constant(value.value, held)
            case ir.Arg() if kind_of(held) is Kind.RECORD:  # Numba would take it to have a length.
                raise Refused("it passes a dataclass to a function")
            case ir.Arg():
                given = self.typeof(f"arg.{value.name}")
                if isinstance(given, types.Omitted):
                    self._judge_constant(given.value, held)
                else:
                    self._require_same(given, held)
            case ir.Expr():
                pass  # `lower_expr` judges it.
            case _:
                raise Refused("it uses a generator")

    def _is_named_by_the_game(self, variable: Any) -> bool:
        """Numba numbers a variable after a dot, and puts an inner function's name before its variables."""
        name = variable.name.partition(".")[0]
        return any(
            name == own or name.endswith(f"_{own}")
            for code in with_inner_code(self.func_ir.func_id.code)
            for own in (*code.co_varnames, *code.co_cellvars)
        )

    def _judge_constant(self, value: Any, held: Any) -> None:
        check_constant(value)
        if isinstance(value, int | float | tuple):
            self._require_same(self.context.typing_context.resolve_value_type(value), held)

    def _require_same(self, given: Any, wanted: Any) -> None:
        """Nothing could check such a conversion as it runs, so there must be none."""
        if types.unliteral(given) != types.unliteral(wanted):
            check_conversion(given, wanted, self.hazards)
            check_conversion(wanted, given, self.hazards)

    def _judge_expression(self, resty: Any, expr: Any) -> None:
        shape = self.fndesc.calltypes.get(expr)
        if shape is not None:
            self._require_same(shape.return_type, resty)
        match expr.op:
            case "binop" | "inplace_binop":
                self._judge(expr.fn, [expr.lhs, expr.rhs], shape)
            case "unary":
                self._judge(expr.fn, [expr.value], shape)
            case "getitem":
                self._judge(operator.getitem, [expr.value, expr.index], shape)
            case "static_getitem":
                self._judge_fixed_subscript(expr, shape)
            case "getiter" | "exhaust_iter":
                is_unpacked = (
                    expr.op == "exhaust_iter" and kind_of(self.typeof(expr.value.name)) is Kind.TUPLE
                )
                if not is_unpacked:
                    self._judge(LOOP, [expr.value], None)
            case "getattr":
                self._judge_attribute(resty, self.typeof(expr.value.name), expr.attr)
            case "call":
                self._judge_call(expr, shape)
            case "cast":
                self._convert(expr.value, resty)
            case "build_tuple":
                for item, wanted in zip(expr.items, resty, strict=True):
                    self._convert(item, wanted)
            case "build_list" | "build_set" if kind_of(resty) in (Kind.LIST, Kind.SET):
                for item in expr.items:
                    self._convert(item, resty.dtype)
            case "build_map" if type(resty) is types.DictType:
                for key, value in expr.items:
                    self._require_same(self.typeof(key.name), resty.key_type)
                    self._convert(value, resty.value_type)
            case op if op not in _PLAIN_EXPRESSIONS:
                raise Refused("this expression is not known to mean the same when compiled")

    def _judge_fixed_subscript(self, expr: Any, shape: Any) -> None:
        owner = self.typeof(expr.value.name)
        if kind_of(without_none(owner)) is Kind.TUPLE and type(expr.index) in (int, slice):
            return
        if expr.index_var is None:
            raise unknown(operator.getitem, [owner])
        self._judge(operator.getitem, [expr.value, expr.index_var], shape)

    def _judge_attribute(self, resty: Any, owner: Any, name: str) -> None:
        owner = without_none(owner)
        if isinstance(resty, types.BoundFunction):
            self._require_same(owner, resty.this)  # The method is judged where it is called.
        elif isinstance(owner, types.Module):
            check_constant(getattr(owner.pymod, name))
        elif not (
            isinstance(owner, types.EnumClass)
            or (isinstance(owner, types.EnumMember) and name == "value")
            or (kind_of(owner) in (Kind.TUPLE, Kind.RECORD) and name in getattr(owner, "fields", ()))
            or (kind_of(owner) is Kind.ARRAY and name in ("shape", "size", "ndim"))
        ):
            raise unknown(f".{name}", [owner])

    def _judge_call(self, expr: Any, shape: Any) -> None:
        callee = self.typeof(expr.func.name)
        if expr.vararg or expr.varkwarg:
            raise Refused("it passes arguments with a star")
        if isinstance(callee, types.ExceptionClass):
            return  # Any error has its block played again.
        if isinstance(callee, types.Dispatcher):
            self._judge_own_call(callee.dispatcher, expr, shape)
        elif isinstance(callee, types.NamedTupleClass):
            if len(shape.return_type) < len(callee.instance_class._fields):
                raise Refused("it leaves a field to its default. Give every field")
            self._convert_arguments(callee.instance_class, expr, list(shape.return_type))
        elif isinstance(callee, types.BoundFunction):
            name = self.func_ir.get_definition(expr.func).attr
            self._judge(name, [expr.func, *self._in_order(name, expr)], None if expr.kws else shape)
        elif isinstance(callee, types.Function):
            function = callee.typing_key
            if function is not require_set:
                self._judge(function, self._in_order(function, expr), None if expr.kws else shape)
        else:
            raise Refused("this call is not known to mean the same when compiled")

    def _in_order(self, function: Any, expr: Any) -> list[Any]:
        allowed = ["dtype"] if getattr(function, "__module__", "") == "numpy" else _KEYWORDS.get(function, [])
        for name, _ in expr.kws:
            if name not in allowed:
                raise Refused(f"`{name}=` is not known to mean the same when compiled")
        if function in (sorted, "sort") and len(expr.args) > (1 if function is sorted else 0):
            raise Refused("`reverse` must be given by name")
        return [*expr.args, *(value for _, value in expr.kws)]

    def _judge_own_call(self, dispatcher: Any, expr: Any, shape: Any) -> None:
        if dispatcher not in self.own_functions:
            raise Refused(f"{dispatcher.__name__} is not one of the plain functions at the top of this file")
        self._convert_arguments(dispatcher.py_func, expr, shape.args)

    def _convert_arguments(self, function: Any, expr: Any, wanted: Any) -> None:
        parameters = inspect.signature(function)
        try:
            bound = parameters.bind(*expr.args, **dict(expr.kws)).arguments
        except TypeError as error:
            raise Refused(str(error)) from None
        for (name, parameter), held in zip(parameters.parameters.items(), wanted, strict=True):
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise Refused(f"{function.__name__} takes arguments with a star")
            if name not in bound:
                check_constant(parameter.default)
            elif kind_of(self.typeof(bound[name].name)) is Kind.ITERATOR:
                raise Refused("it passes an iterator on. Put list() round it")
            else:
                self._convert(bound[name], held)

    def _judge(self, function: Any, operands: list[Any], shape: Any) -> None:
        """Checks an operation against the allowed ones, and writes the checks that it needs as it runs."""
        held = [self._operand_type(operand) for operand in operands]
        taken = [] if shape is None else list(shape.args)
        if taken and isinstance(function, str):
            taken.insert(0, held[0])
        seen = list(held)
        if len(taken) == len(held):
            # Where Numba takes the value out of an optional one, None raises, and the block is played again.
            seen = [
                a if isinstance(b, types.Optional) else without_none(a)
                for a, b in zip(held, taken, strict=True)
            ]
        if function in (operator.is_, operator.is_not, bool, operator.not_):
            seen, taken = held, []
        conditions = conditions_of(function, seen, self.hazards)
        if len(taken) == len(held) and function is not slice:
            for operand, wanted in zip(operands, taken, strict=True):
                self._convert(operand, wanted)
        for position, wanted in conditions.conversions.items():
            self._convert(operands[position], wanted)
        for position, bound in conditions.bounds.items():
            self.arithmetic.require_size(self.loadvar(operands[position].name), held[position], bound)
        if conditions.changed is not None:
            position = conditions.changed
            value = self.loadvar(operands[position].name)
            changed = self.context.cast(self.builder, value, held[position], seen[position])
            shared = is_shared(self.context, self.builder, seen[position], changed)
            self.arithmetic.stop_if(shared, "a list at the top of the file is changed")

    def _operand_type(self, operand: Any) -> Any:
        held = self.typeof(operand.name)
        return held.this if isinstance(held, types.BoundFunction) else held

    def _convert(self, operand: Any, wanted: Any) -> None:
        given = self._operand_type(operand)
        if given == wanted or isinstance(given, types.UndefVar) or self.typeof(operand.name) == wanted:
            return
        check_conversion(given, wanted, self.hazards)
        self.arithmetic.require_exact(self.loadvar(operand.name), given, wanted)

    def _recurse(self, resty: Any, expr: Any) -> Any:
        """The depth is counted in the dice, which are all that the calls of one trial share."""
        if expr.vararg or expr.varkwarg:
            raise Refused("it passes arguments with a star")
        shape = self.fndesc.calltypes[expr]
        self._require_same(shape.return_type, resty)
        self._judge_own_call(self.typeof(expr.func.name).dispatcher_type.dispatcher, expr, shape)
        dice = next((each for each in expr.args if kind_of(self.typeof(each.name)) is Kind.DICE), None)
        if dice is None:
            raise Refused("a function that calls itself is compiled only if it is passed the dice")
        builder = self.builder
        word = self.context.get_value_type(types.uint64)
        counter = builder.gep(builder.extract_value(self.loadvar(dice.name), 0), [word(DEPTH)])
        depth = builder.load(counter)
        self.arithmetic.stop_if(builder.icmp_unsigned(">=", depth, word(_DEEPEST)), "calls go too deep")
        builder.store(builder.add(depth, word(1)), counter)
        result = super().lower_other(resty, expr)
        builder.store(depth, counter)
        return result

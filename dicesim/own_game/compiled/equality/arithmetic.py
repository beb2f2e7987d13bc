"""Writes Python's arithmetic in machine instructions, with a check wherever the two could part."""

import math
import operator
import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import register_jitable

from dicesim.own_game.compiled.equality.kinds import Hazards, Kind, kind_of, without_none
from dicesim.own_game.compiled.errors import LimitMet

EXACT = 2**53
"""Every int of a smaller size is also a float."""
COMPARISONS = {
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}
BITWISE = {operator.and_: "and_", operator.or_: "or_", operator.xor: "xor"}
SHIFTS = (operator.lshift, operator.rshift)
POWERS = (operator.pow, pow)
C_FUNCTIONS = (math.sqrt, math.exp, math.log, math.log2, math.log10, math.sin, math.cos, math.tan, math.pow)
"""Python hands these to the C library, and so does compiled code."""
_OVERFLOWING = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_TOO_LARGE = "an int needs more than 64 bits"
_INEXACT = "a number is too large for a float to hold exactly"
_LEAST, _GREATEST = -(2**63), 2**63 - 1
_SUM_IS_COMPENSATED = sys.version_info >= (3, 12)
_INT, _FLOAT = ir.IntType(64), ir.DoubleType()


class Arithmetic:
    """Writes the instructions for one line of a game."""

    def __init__(self, context: Any, builder: Any, line: int, hazards: Hazards) -> None:
        self._context, self._builder, self._line, self._hazards = context, builder, line, hazards

    def stop_if(self, condition: Any, reason: str) -> None:
        with self._builder.if_then(condition, likely=False):
            self._context.call_conv.return_user_exc(self._builder, LimitMet, (reason, self._line))

    def require_size(self, value: Any, held: Any, bound: int = EXACT) -> None:
        """Stops the trial unless the number, or each number in the tuple, is smaller than the bound."""
        builder = self._builder
        match kind_of(held):
            case Kind.INT:
                shifted = builder.add(value, _INT(bound - 1))
                self.stop_if(builder.icmp_unsigned(">=", shifted, _INT(2 * bound - 1)), _INEXACT)
            case Kind.FLOAT:
                size = builder.call(builder.module.declare_intrinsic("llvm.fabs", [_FLOAT]), [value])
                self.stop_if(builder.fcmp_unordered(">=", size, _FLOAT(bound)), _INEXACT)
            case Kind.TUPLE:
                for at, part in enumerate(held):
                    self.require_size(builder.extract_value(value, at), part, bound)
            case Kind.OPTIONAL:
                optional = self._context.make_helper(builder, held, value)
                with builder.if_then(cgutils.as_bool_bit(builder, optional.valid)):
                    self.require_size(optional.data, held.type, bound)

    def require_exact(self, value: Any, given: Any, wanted: Any) -> None:
        """Stops the trial if an int in the value is about to be rounded to a float."""
        inner, wanted = without_none(given), without_none(wanted)
        if kind_of(inner) is Kind.INT and kind_of(wanted) is Kind.FLOAT:
            self.require_size(value, given)
        elif kind_of(given) is Kind.TUPLE:
            for at, part in enumerate(given):
                self.require_exact(self._builder.extract_value(value, at), part, wanted[at])
        elif kind_of(inner) is Kind.TUPLE and inner != wanted:
            self.require_size(value, given)

    def converted(self, value: Any, given: Any, wanted: Any) -> Any:
        self.require_exact(value, given, wanted)
        if isinstance(given, types.Optional):
            value, given = self._context.cast(self._builder, value, given, given.type), given.type
        if isinstance(given, types.IntEnumMember):
            given = given.dtype
        return self._context.cast(self._builder, value, given, wanted)

    def on_ints(self, function: Any, values: list[Any]) -> Any:
        builder = self._builder
        if function in COMPARISONS:
            return builder.icmp_signed(COMPARISONS[function], *values)
        if function in BITWISE:
            return getattr(builder, BITWISE[function])(*values)
        if function in _OVERFLOWING:
            pair = getattr(builder, f"{_OVERFLOWING[function]}_with_overflow")(*values)
            self.stop_if(builder.extract_value(pair, 1), _TOO_LARGE)
            return builder.extract_value(pair, 0)
        if function in SHIFTS:
            return self._shifted(function, *values)
        if function in POWERS:
            return self._power(*values)
        if function in (operator.floordiv, operator.mod, operator.neg, abs):
            self.stop_if(builder.icmp_signed("==", values[0], _INT(_LEAST)), _TOO_LARGE)
        return self._as_numba_does(function, values, types.int64)

    def on_floats(self, function: Any, values: list[Any]) -> Any:
        builder = self._builder
        if function in COMPARISONS:
            return builder.fcmp_ordered(COMPARISONS[function], *values)
        if function in POWERS and self._hazards.numpy:
            self.stop_if(builder.fcmp_ordered("<", values[1], _FLOAT(0)), "a power is negative")
        if function in POWERS or function in C_FUNCTIONS:
            shape = ir.FunctionType(_FLOAT, [_FLOAT] * len(values))
            in_c = cgutils.get_or_insert_function(builder.module, shape, function.__name__)
            in_c.attributes.add("nobuiltin")  # LLVM would use shortcuts that round differently.
            result = builder.call(in_c, values)
        else:
            result = self._as_numba_does(function, values, types.float64)
        if function not in (operator.neg, operator.pos, abs):
            self.require_size(result, types.float64)
        return result

    def summed(self, items: Any, held: Any, start: Any, result: Any) -> Any:
        if result == types.int64:
            return self._call(_sum_of_ints, result(held, result), items, start)
        shape = result(held, result, types.boolean)
        may_be_numpy = ir.IntType(1)(self._hazards.numpy)
        return self._call(_sum_of_floats, shape, items, start, may_be_numpy)

    def _shifted(self, function: Any, value: Any, places: Any) -> Any:
        builder = self._builder
        self.stop_if(builder.icmp_unsigned(">", places, _INT(63)), "a shift is negative, or over 63 bits")
        if function is operator.rshift:
            return builder.ashr(value, places)
        shifted = builder.shl(value, places)
        self.stop_if(builder.icmp_signed("!=", builder.ashr(shifted, places), value), _TOO_LARGE)
        return shifted

    def _power(self, base: Any, exponent: Any) -> Any:
        builder = self._builder
        self.stop_if(builder.icmp_signed("<", exponent, _INT(0)), "an int is raised to a negative power")
        result = cgutils.alloca_once_value(builder, _INT(1))
        # Only 0, 1 and -1 survive 64 multiplications, and their powers repeat every two.
        capped = builder.add(_INT(64), builder.and_(exponent, _INT(1)))
        times = builder.select(builder.icmp_signed(">", exponent, _INT(64)), capped, exponent)
        with cgutils.for_range(builder, times):
            builder.store(self.on_ints(operator.mul, [builder.load(result), base]), result)
        return builder.load(result)

    def _as_numba_does(self, function: Any, values: list[Any], held: Any) -> Any:
        typing = self._context.typing_context
        callee = typing.resolve_value_type(function)
        shape = typing.resolve_function_type(callee, (held,) * len(values), {})
        return self._context.get_function(callee, shape)(self._builder, values)

    def _call(self, function: Any, shape: Any, *values: Any) -> Any:
        return self._context.compile_internal(self._builder, function, shape, values)


def _sum_of_ints(items: Any, total: int) -> int:
    for item in items:
        if (item > 0 and total > _GREATEST - item) or (item < 0 and total < _LEAST - item):
            raise LimitMet(_TOO_LARGE)
        total += item
    return total


def _sum_of_floats(items: Any, total: float, may_be_numpy: bool) -> float:
    """From 3.12, Python adds back what rounding lost, but only where it adds one plain float to another."""
    lost, is_surely_float = 0.0, total % 1 != 0
    for item in items:
        value = float(item)
        before, total = total, total + value
        if not (abs(value) < EXACT and abs(total) < EXACT):
            raise LimitMet(_INEXACT)
        if _SUM_IS_COMPENSATED:
            error = _rounding_error(before, value, total)
            if error != 0 and (may_be_numpy or not is_surely_float or value % 1 == 0):
                raise LimitMet("a sum of ints and floats is rounded")
            lost += error
            is_surely_float = is_surely_float or value % 1 != 0
    return total + lost


@register_jitable
def _rounding_error(left: float, right: float, total: float) -> float:
    return (left - total) + right if abs(left) >= abs(right) else (right - total) + left

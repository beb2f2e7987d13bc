"""A row of the network's weights as one value in a kernel, with arithmetic on all its numbers at once.

Each step is one IEEE operation on each number, and a sum is taken in a fixed order. So every processor
gives the same bits, however wide its registers are. A plain loop is as exact, but keeps its total in memory.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 128
_CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = ir.Constant(_VECTOR, None)


def new_rows(count: int) -> NDArray[np.float32]:
    """Returns zeros that start on a cache line. Rows that are never used take no memory."""
    numbers = np.zeros(count * WIDTH + _CACHE_LINE, np.float32)
    start = -numbers.ctypes.data % _CACHE_LINE // numbers.itemsize
    return numbers[start : start + count * WIDTH].reshape(count, WIDTH)


class _RowType(types.Type):
    pass


_ROW = _RowType("Row")


@register_model(_RowType)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, kind: Any, matrix: Any, index: Any) -> Any:
    numbers = context.make_array(kind)(context, builder, matrix).data
    start = builder.gep(numbers, [builder.mul(index, index.type(WIDTH))])
    return builder.bitcast(start, _VECTOR.as_pointer())


def _picked(builder: Any, vector: Any, places: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(places)), places)
    return builder.shuffle_vector(vector, vector, mask)


@intrinsic
def load(_: Any, matrix: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, matrix, *arguments), align=4)

    return _ROW(matrix, types.intp), build


@intrinsic
def store(_: Any, matrix: Any, index: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, matrix, *arguments[:2]), align=4)

    return types.void(matrix, types.intp, _ROW), build


@intrinsic
def filled(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _picked(builder, builder.insert_element(_ZEROS, arguments[0], ir.IntType(32)(0)), [0] * WIDTH)

    return _ROW(types.float32), build


@intrinsic
def where_positive(_: Any, gate: Any, row: Any) -> Any:
    """Gives `row` where `gate` is over zero, and zero elsewhere."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", arguments[0], _ZEROS), arguments[1], _ZEROS)

    return _ROW(_ROW, _ROW), build


@intrinsic
def square_root(_: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f32")
        return builder.call(root, arguments)

    return _ROW(_ROW), build


@intrinsic
def total(_: Any, row: Any) -> Any:
    """Adds one half to the other, until one number is left."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while (count := vector.type.count) > 1:
            places = list(range(count))
            halves = places[: count // 2], places[count // 2 :]
            vector = builder.fadd(*(_picked(builder, vector, half) for half in halves))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(_ROW), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda left, right: _ROW if left == right == _ROW else None

    @lower_builtin(operation, _ROW, _ROW)
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

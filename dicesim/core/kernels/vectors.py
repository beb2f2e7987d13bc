"""The generator's innermost loops, written in LLVM's vectors. Its own vectoriser cannot mix their widths."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

LANES = 32
VECTOR_BITS = 512
VECTORS_A_STEP = 64 * LANES // VECTOR_BITS
STEPS = 4
"""The lanes always take so many steps together, which make a *run* of `VECTORS`."""
VECTORS = STEPS * VECTORS_A_STEP
MOST_RUNS = 64 // VECTORS
"""One word has a bit for each vector of so many runs."""
REPLACE, SUM, GREATEST, LEAST, SET_ASIDE = range(5)
"""How a fresh draw is merged with what a row holds. The last leaves the row alone."""
_WORDS = ir.VectorType(ir.IntType(64), VECTOR_BITS // 64)
_INDEX = ir.IntType(64)
_TALLIES = 4


@intrinsic
def draw_into(
    _: Any, out: Any, words: Any, n: Any, offset: Any, merge: Any, threshold: Any, state: Any, steps: Any
) -> Any:
    """Steps xoshiro256++ in every lane, and does with each vector of outputs what `scale_into` does.

    A vector with a piece that Lemire's method rejects is set aside in `words` instead, and marked by a bit
    of the result. The first run has the lowest bits, and within a run the last vector has the lowest.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scaler = _Scaler(context, builder, signature, values)
        steps, is_wide = values[7], "+avx512bw" in context.codegen().magic_tuple()[2]
        state = _vectors_of(context, builder, signature.args[6], values[6], _WORDS)
        marks = cgutils.alloca_once_value(builder, _INDEX(0))
        lane = [cgutils.alloca_once(builder, _WORDS) for _ in range(4)]

        def draw(vector: Any, way: int) -> None:
            word, later = _step(builder, *map(builder.load, lane))
            for value, part in zip(later, lane, strict=True):
                builder.store(value, part)
            pieces = builder.bitcast(word, scaler.factor.type)
            products = builder.mul(pieces, scaler.factor)
            rejected = _under(
                builder, products if is_wide else _least_of_halves(builder, products), values[5]
            )
            is_rejected = builder.icmp_unsigned("!=", rejected, _INDEX(0))
            with builder.if_else(is_rejected, likely=False) as (then, otherwise):
                with then:
                    mark = builder.shl(_INDEX(1), builder.xor(vector, _INDEX(VECTORS - 1)))
                    builder.store(builder.or_(builder.load(marks), mark), marks)
                    scaler.merge(pieces, vector, SET_ASIDE)
                with otherwise:
                    scaler.merge(pieces, vector, way)

        # A few lanes at a time take all of their steps, so that their state stays in registers.
        for way in scaler.each_way(SET_ASIDE):
            with cgutils.for_range(builder, _INDEX(VECTORS_A_STEP)) as group:
                first = builder.gep(state, [group.index])
                homes = [builder.gep(first, [_INDEX(part * VECTORS_A_STEP)]) for part in range(4)]
                for home, part in zip(homes, lane, strict=True):
                    builder.store(builder.load(home, align=8), part)
                with cgutils.for_range(builder, steps) as step:
                    draw(builder.add(builder.mul(step.index, _INDEX(VECTORS_A_STEP)), group.index), way)
                for home, part in zip(homes, lane, strict=True):
                    builder.store(builder.load(part), home, align=8)
        return builder.load(marks)

    signature = types.uint64(out, words, n, out.dtype, types.int64, n, state, types.int64)
    return (signature, build) if out.layout == "C" and out.ndim == 1 else None


@intrinsic
def rejected_in(_: Any, words: Any, vector: Any, n: Any, threshold: Any) -> Any:
    """A bit for each piece in one vector of the words, set if its wrapped product is under the threshold."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factor = _spread(builder, values[2])
        source = _vectors_of(context, builder, words, values[0], factor.type)
        pieces = builder.load(builder.gep(source, [values[1]]), align=8)
        return _under(builder, builder.mul(pieces, factor), values[3])

    return types.int64(words, types.int64, n, n), build


@intrinsic
def scale_into(_: Any, out: Any, words: Any, n: Any, offset: Any, merge: Any, vector: Any) -> Any:
    """Cuts one vector of the words into pieces of `n`'s type, makes each a draw, and merges it with `out`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        scaler, vector = _Scaler(context, builder, signature, values), values[5]
        pieces = builder.load(builder.gep(scaler.words, [vector]), align=8)
        for way in scaler.each_way(LEAST):
            scaler.merge(pieces, vector, way)

    return types.void(out, words, n, out.dtype, types.int64, types.int64), build


@intrinsic
def count_equal(_: Any, entries: Any, wanted: Any) -> Any:
    """How many of the bytes equal one number. Their length must be a multiple of 128, and under 8,192."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # With AVX-512, a whole vector is compared into a mask, which takes one more instruction to add up.
        target = _spread(builder, values[1], VECTOR_BITS // 16)
        kind, array = target.type, context.make_array(entries)(context, builder, values[0])
        source = builder.bitcast(array.data, kind.as_pointer())
        tallies = [cgutils.alloca_once_value(builder, kind(None)) for _ in range(_TALLIES)]
        stride = _INDEX(_TALLIES)
        with cgutils.for_range(builder, builder.udiv(array.nitems, _INDEX(_TALLIES * kind.count))) as loop:
            first = builder.gep(source, [builder.mul(loop.index, stride)])
            for at, tally in enumerate(tallies):
                found = builder.icmp_unsigned(
                    "==", builder.load(builder.gep(first, [_INDEX(at)]), align=1), target
                )
                builder.store(builder.add(builder.load(tally), builder.zext(found, kind)), tally)
        wide = ir.VectorType(ir.IntType(32), kind.count)
        name, adding = f"llvm.vector.reduce.add.v{kind.count}i32", ir.FunctionType(wide.element, [wide])
        add_up = cgutils.get_or_insert_function(builder.module, adding, name)
        return builder.call(add_up, [builder.zext(reduce(builder.add, map(builder.load, tallies)), wide)])

    is_packed = entries == types.Array(types.uint8, 1, "C")
    return (types.uint32(entries, types.uint8), build) if is_packed else None


class _Scaler:
    """Writes the code that turns pieces into draws, for the first five arguments of `scale_into`."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self._builder, self._way = builder, values[4]
        self.factor = _spread(builder, values[2])
        self._stored_factor = cgutils.alloca_once_value(builder, self.factor)
        self._lowest = _spread(builder, values[3], self.factor.type.count)
        self._out = _vectors_of(context, builder, signature.args[0], values[0], self._lowest.type)
        self.words = _vectors_of(context, builder, signature.args[1], values[1], self.factor.type)

    def each_way(self, last: int) -> Iterator[int]:
        """The code that is written for each way of merging runs only if that way was asked for."""
        for way in range(last + 1):
            with self._builder.if_then(self._builder.icmp_signed("==", self._way, _INDEX(way))):
                yield way

    def merge(self, pieces: Any, vector: Any, way: int) -> None:
        builder = self._builder
        if way == SET_ASIDE:
            builder.store(pieces, builder.gep(self.words, [vector]), align=8)
            return
        faces, place = self._faces(pieces), builder.gep(self._out, [vector])
        if way == SUM:
            faces = builder.add(builder.load(place, align=1), faces)
        elif way != REPLACE:
            old = builder.load(place, align=1)
            faces = builder.select(
                builder.icmp_signed(">" if way == GREATEST else "<", old, faces), old, faces
            )
        builder.store(faces, place, align=1)

    def _faces(self, pieces: Any) -> Any:
        builder, entries, bits = self._builder, self._lowest.type, pieces.type.element.width
        wide = ir.VectorType(ir.IntType(2 * bits), entries.count)
        # LLVM finds the one instruction for a product's high half only if both factors are widened beside it.
        factor = _load_here(builder, self._stored_factor)
        product = builder.mul(builder.zext(pieces, wide), builder.zext(factor, wide))
        draws = builder.trunc(builder.lshr(product, wide([bits] * entries.count)), pieces.type)
        resize = builder.zext if entries.element.width > bits else builder.trunc
        return builder.add(resize(draws, entries), self._lowest)


def _load_here(builder: Any, pointer: Any) -> Any:
    """A volatile load is not moved out of its loop, and so neither is what is worked out from it."""
    load = builder.load(pointer)
    load.descr = lambda text: text.append(
        f"load volatile {load.type}, {pointer.type} {pointer.get_reference()}"
    )
    return load


def _vectors_of(context: Any, builder: Any, kind: Any, array: Any, vector: Any) -> Any:
    return builder.bitcast(context.make_array(kind)(context, builder, array).data, vector.as_pointer())


def _under(builder: Any, vector: Any, limit: Any) -> Any:
    """A bit for each number that is under the limit."""
    marks = builder.icmp_unsigned("<", vector, _spread(builder, limit, vector.type.count))
    return builder.zext(builder.bitcast(marks, ir.IntType(vector.type.count)), _INDEX)


def _least_of_halves(builder: Any, vector: Any) -> Any:
    """Without AVX-512 a vector is several registers, and this halves the number to test."""
    half = vector.type.count // 2
    places = ir.VectorType(ir.IntType(32), half)
    first, second = (
        builder.shuffle_vector(vector, vector, places([*range(at, at + half)])) for at in (0, half)
    )
    return builder.select(builder.icmp_unsigned("<", first, second), first, second)


def _spread(builder: Any, number: Any, count: int = 0) -> Any:
    """By default, as many copies as fill a vector."""
    pieces = ir.VectorType(number.type, count or VECTOR_BITS // number.type.width)
    one = builder.insert_element(pieces(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), pieces.count)(None))


def _step(builder: Any, a: Any, b: Any, c: Any, d: Any) -> tuple[Any, list[Any]]:
    def left(word: Any, bits: int) -> Any:
        return builder.shl(word, _WORDS([bits] * _WORDS.count))

    def rotated(word: Any, bits: int) -> Any:
        return builder.or_(left(word, bits), builder.lshr(word, _WORDS([64 - bits] * _WORDS.count)))

    word = builder.add(rotated(builder.add(a, d), 23), a)
    c, d = builder.xor(c, a), builder.xor(d, b)
    return word, [builder.xor(a, d), builder.xor(b, c), builder.xor(c, left(b, 17)), rotated(d, 45)]

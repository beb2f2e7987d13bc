"""Random streams for compiled code: xoshiro256++ (Blackman and Vigna), with Lemire's bounded integers.

A stream is seeded from a cell's key and a block's index. There are two forms: a scalar `Stream`, and
`Lanes`, many generators side by side that LLVM steps in vector registers. All arithmetic is on integers
and the number of lanes is fixed, so draws do not depend on the processor.

Any change to the draws changes every model's trials, and so must raise every model's version.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint16, uint32, uint64
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.typing import NDArray

from dicesim.core.kernels.compiling import inner, kernel
from dicesim.core.kernels.vectors import (
    LANES,
    MOST_RUNS,
    REPLACE,
    SET_ASIDE,
    STEPS,
    VECTOR_BITS,
    VECTORS,
    draw_into,
    rejected_in,
    scale_into,
)

Words = NDArray[np.uint64]
Key = Words
"""A cell's 128 bits, as two words."""
Stream = Words
"""One generator's four words of state."""
State = tuple[Any, Any, Any, Any]

WHOLE_STEP = 4 * STEPS * LANES
_WORDS_IN_A_LINE = 8
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Up to here at most 1 in 256 draws of 16 bits is rejected; past it, 32 bits a draw are quicker.
MOST_FOR_16_BITS = 256

_compiled = kernel(error_model="numpy")


def key_words(key: str) -> Key:
    """The first 32 hexadecimal digits of a cell's key, as compiled code takes them."""
    return np.array([int(key[:16], 16), int(key[16:32], 16)], np.uint64)


@inner
def _rotate(word: Any, bits: int) -> Any:
    return (word << uint64(bits)) | (word >> uint64(64 - bits))


@inner
def _step(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, State]:
    """One output of xoshiro256++, and the state after it."""
    word = _rotate(a + d, 23) + a
    c ^= a
    d ^= b
    return word, (a ^ d, b ^ c, c ^ (b << uint64(17)), _rotate(d, 45))


@inner
def mix(word: Any) -> Any:
    """SplitMix64's output for this state: a bijection in which every bit moves every other."""
    word += GOLDEN
    word = (word ^ (word >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
    return word ^ (word >> uint64(31))


@_compiled
def new_stream() -> Stream:
    """Room for a stream, to be given to `seed`."""
    return np.empty(4, np.uint64)


@_compiled
def seed(stream: Stream, key: Key, block: int) -> None:
    """Start a block's stream. Each step can be undone, so no two keys or blocks share a state."""
    a, b, c, d = uint64(block), key[0], key[1], uint64(0)
    for _ in range(2):
        a = mix(a + d)
        b = mix(b + a)
        c = mix(c + b)
        d = mix(d + c)
    stream[0], stream[1], stream[2], stream[3] = a, b, c, d


@_compiled
def next_word(stream: Stream) -> Any:
    """64 random bits."""
    word, state = _step(stream[0], stream[1], stream[2], stream[3])
    stream[0], stream[1], stream[2], stream[3] = state
    return word


@_compiled
def below(stream: Stream, n: int) -> Any:
    """One of 0 to n - 1, each equally likely, for n from 1 to 2**32."""
    size = uint64(n)
    while True:
        product = (next_word(stream) >> uint64(32)) * size
        fraction = product & uint64(0xFFFFFFFF)
        # The first test nearly always spares the division.
        if fraction >= size or fraction >= uint64(1 << 32) % size:
            return np.int64(product >> uint64(32))


@_compiled
def below_by_mixing(words: Words, at: int, n: int) -> Any:
    """Draw as `below` does, from one word of state, which each draw mixes again."""
    size = uint64(n)
    while True:
        words[at] = mix(words[at])
        product = (words[at] >> uint64(32)) * size
        fraction = product & uint64(0xFFFFFFFF)
        if fraction >= size or fraction >= uint64(1 << 32) % size:
            return np.int64(product >> uint64(32))


@_compiled
def shuffle(stream: Stream, items: NDArray[Any]) -> None:
    """Put a vector in a uniformly random order, in place."""
    for last in range(len(items) - 1, 0, -1):
        other = below(stream, last + 1)
        items[last], items[other] = items[other], items[last]


class Lanes(NamedTuple):
    state: Words
    """Every lane's first word, then every lane's second, and so on."""
    words: Words
    """Room for the outputs that cannot be made into draws at once."""
    spare: Stream
    """A stream for draws that only a few places need, such as replacing a rejected one."""


@_compiled
def new_lanes() -> Lanes:
    """Room for lanes, to be given to `seed_lanes`."""
    room = np.empty((4 + MOST_RUNS * STEPS) * LANES + _WORDS_IN_A_LINE, np.uint64)
    # Vectors that straddle two cache lines take several times as long to store and load again.
    first = -np.int64(room.ctypes.data // uint64(8)) % _WORDS_IN_A_LINE
    last = first + 4 * LANES
    return Lanes(room[first:last], room[last : last + MOST_RUNS * STEPS * LANES], new_stream())


@inner
def seed_lanes(lanes: Lanes, key: Key, block: int) -> None:
    """Start a block's lanes: each word of its scalar state is spread over them by SplitMix64."""
    state, spare = lanes.state, lanes.spare
    seed(spare, key, block)
    for part in range(4):
        origin = spare[part]
        for lane in range(LANES):
            state[part * LANES + lane] = mix(origin + uint64(lane) * GOLDEN)


@_compiled
def step_lanes(state: Words, words: Words) -> None:
    """Fill `words` with every lane's next output, then every lane's output after that, and so on."""
    draw_into(words, words, uint16(0), uint64(0), SET_ASIDE, uint16(0), state, len(words) // LANES)


@inner
def _replace_rejected(lanes: Lanes, vector: int, piece: Any, bits: int, n: Any, threshold: Any) -> None:
    """Replace the pieces of one vector that Lemire's method rejects, from the last to the first."""
    pieces = lanes.words.view(piece)
    marks = rejected_in(lanes.words, vector, n, threshold)
    while marks:
        last = 63 - leading_zeros(marks)
        fresh = pieces[uint64(vector * (VECTOR_BITS // bits) + last)] = piece(next_word(lanes.spare))
        if piece(fresh * n) >= threshold:
            marks ^= 1 << last


@inner
def _fill(lanes: Lanes, piece: Any, bits: int, n: Any, out: NDArray[Any], offset: Any, merge: int) -> None:
    """Draw once from each `piece` of the lanes' words."""
    state, words, _ = lanes
    # Numba runs only on little-endian processors, so a word's pieces come in one order everywhere.
    pieces = words.view(piece)
    threshold = piece(uint32((1 << bits) - np.int64(n)) % uint32(n))
    start, draws_a_run = 0, VECTORS * VECTOR_BITS // bits
    while start < len(out):
        rest = out[start:]
        runs = min(len(rest) // draws_a_run, MOST_RUNS)
        way, steps = (merge, runs * STEPS) if runs else (SET_ASIDE, STEPS)
        marks = draw_into(rest, words, n, offset, way, threshold, state, steps)
        while marks:
            vector = np.int64(trailing_zeros(marks)) ^ (VECTORS - 1)
            marks &= marks - uint64(1)
            _replace_rejected(lanes, vector, piece, bits, n, threshold)
            scale_into(rest, words, n, offset, way, vector)
        if not runs:
            for i in range(len(rest)):
                rest[i] = np.int64(pieces[i] * n >> uint64(bits)) + offset
            return
        start += runs * draws_a_run


@inner
def fill_below(lanes: Lanes, n: int, out: NDArray[Any], offset: int, merge: int = REPLACE) -> None:
    """Fill a vector with `offset` plus uniform draws from 0 to n - 1, for n from 1 to 2**32 - 1.

    The draws are the same for every integer type of `out` that holds them. A call uses whole steps of
    the lanes, so lengths that are multiples of `WHOLE_STEP` waste nothing. Only they can `merge`.
    """
    if n <= MOST_FOR_16_BITS:
        _fill(lanes, uint16, 16, uint16(n), out, out.dtype.type(offset), merge)
    else:
        _fill(lanes, uint32, 32, uint32(n), out, out.dtype.type(offset), merge)

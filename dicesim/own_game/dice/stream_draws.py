"""Fetches a stream's draws in bulk for plain Python, as the fractions of `quick.py`."""

import numpy as np
from numba import uint32, uint64
from numpy.typing import NDArray

from dicesim.core import rng
from dicesim.core.kernels.compiling import kernel

_SMALL_DIE = 100


@kernel()
def fill_fractions(stream: rng.Stream, fractions: NDArray[np.float64]) -> int:
    """Return a number of sides up to which no die finds one of these draws at the edge of a face.

    Such dice never draw again, so Python need not test for that. It is nearly always `_SMALL_DIE`.
    """
    draws = np.empty(len(fractions), np.uint32)
    for index in range(len(draws)):
        draws[index] = rng.next_word(stream) >> uint64(32)
        fractions[index] = draws[index] / 2**32
    # A draw that is at an edge for some die is also at one for a die with twice the sides.
    for sides in range(_SMALL_DIE // 2 + 1, _SMALL_DIE + 1):
        nearest = uint32(sides)
        for index in range(len(draws)):
            nearest = min(nearest, uint32(draws[index] * uint32(sides)))
        if nearest < sides:
            return 0
    return _SMALL_DIE

"""Turns numbers into the text blocks that the scripts of our pages unpack."""

import base64
import json
import math
import struct
import zlib
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

_ALIGNMENT = 8


def packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 3)).decode()


def packed_json(content: Any) -> str:
    return packed(json.dumps(content, allow_nan=False).encode())


def packed_arrays(arrays: Mapping[str, NDArray]) -> str:
    """The block has the length of a JSON index, then that index, and then each flattened array."""
    index = json.dumps([(name, array.dtype.name, array.size) for name, array in arrays.items()]).encode()
    parts = [struct.pack("<Q", len(index)), index]
    parts += [array.astype(array.dtype.newbyteorder("<")).tobytes() for array in arrays.values()]
    return packed(b"".join(part + bytes(-len(part) % _ALIGNMENT) for part in parts))


def finite(number: float) -> float | None:
    """JSON has no NaN and no infinity."""
    return float(number) if math.isfinite(number) else None

"""Lets compiled code read a file's constant lists and dicts, such as a board's jumps, which Numba refuses."""

import hashlib
import operator
from typing import Any

import numpy as np
from numba import types
from numba.core.imputils import lower_constant
from numba.extending import NativeValue, models, overload, overload_method, register_model, typeof_impl, unbox


class _Table:
    """Holds a dict from int to int. Its content is part of its Numba type, so it is compiled in."""

    def __init__(self, entries: dict[int, int]) -> None:
        self.entries = tuple(sorted(entries.items()))


class TableType(types.Dummy):
    def __init__(self, entries: tuple[tuple[int, int], ...]) -> None:
        self.entries = entries
        super().__init__(f"dict_{hashlib.sha256(repr(entries).encode()).hexdigest()[:24]}")

    @property
    def key(self) -> Any:
        return self.entries

    def dense(self) -> tuple[int, Any, Any]:
        """Returns the least key, then whether each key from there is present, and its value."""
        if not self.entries:
            return 0, np.zeros(1, bool), np.zeros(1, np.int64)
        keys, values = np.array(self.entries, np.int64).T
        present, found = np.zeros(keys[-1] - keys[0] + 1, bool), np.zeros(keys[-1] - keys[0] + 1, np.int64)
        present[keys - keys[0]], found[keys - keys[0]] = True, values
        return int(keys[0]), present, found


_WIDEST_TABLE = 100_000
_EXACT = 2**53
register_model(TableType)(models.OpaqueModel)
typeof_impl.register(_Table)(lambda table, _: TableType(table.entries))
lower_constant(TableType)(lambda context, *_: context.get_dummy_value())
unbox(TableType)(lambda _, __, call: NativeValue(call.context.get_dummy_value()))


def as_constant(value: Any) -> Any:
    """Returns a form of a top-level value or an argument that compiled code can read, or else the value."""
    if type(value) is dict and all(type(n) is int and abs(n) < _EXACT for n in (*value, *value.values())):
        return _Table(value) if not value or max(value) - min(value) < _WIDEST_TABLE else value
    if type(value) is not list:
        return value
    kinds = {type(item) for item in value}
    if kinds <= {int} and all(abs(item) < 2**63 for item in value):
        return np.array(value, np.int64)
    if kinds in ({float}, {bool}):
        return np.array(value)
    if kinds == {int, float} and all(abs(item) < _EXACT for item in value):
        return np.array(value, float)
    return tuple(tuple(item) if type(item) is list else item for item in value)


@overload(operator.contains)
def _contains(table: Any, key: Any) -> Any:
    if not isinstance(table, TableType):
        return None
    least, present, _ = table.dense()

    def contains(table: Any, key: Any) -> Any:
        return 0 <= key - least < len(present) and present[key - least]

    return contains


@overload(operator.getitem)
def _getitem(table: Any, key: Any) -> Any:
    if not isinstance(table, TableType):
        return None
    least, _, values = table.dense()

    def getitem(table: Any, key: Any) -> Any:
        if key not in table:
            raise KeyError("no such key")
        return values[key - least]

    return getitem


@overload_method(TableType, "get")
def _get(table: Any, key: Any, default: Any = None) -> Any:
    def get(table: Any, key: Any, default: Any = None) -> Any:
        return table[key] if key in table else default  # noqa: SIM401

    return get

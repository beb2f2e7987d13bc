"""Lists the operations on containers, text and dice that mean the same when compiled. All others are refused.

Arithmetic is not here, since `arithmetic.py` replaces it.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numba import types

from dicesim.own_game.compiled import idioms, lists
from dicesim.own_game.compiled.counters import new_counter
from dicesim.own_game.compiled.equality.arithmetic import COMPARISONS, EXACT
from dicesim.own_game.compiled.equality.kinds import (
    NUMBERS,
    WHOLE,
    Hazards,
    Kind,
    are_comparable,
    describe,
    is_sortable,
    item_of,
    kind_of,
)
from dicesim.own_game.compiled.errors import Refused
from dicesim.own_game.compiled.results import is_storer
from dicesim.own_game.dice.paired import at_place

LOOP = "a loop"
_MOST_REPEATS = 2**31
_SEQUENCES = (Kind.LIST, Kind.TUPLE, Kind.ARRAY, Kind.RANGE, Kind.TEXT)
_ORDERED = (*_SEQUENCES, Kind.COUNTER, Kind.VIEW, Kind.ITERATOR)
_SIZED = (*_SEQUENCES, Kind.SET, Kind.DICT, Kind.COUNTER, Kind.VIEW)


@dataclass
class Conditions:
    """Says what must hold for an operation to mean the same. Operands are named by their positions."""

    conversions: dict[int, Any] = field(default_factory=dict)
    """These operands are converted to these types, and must keep their values."""
    bounds: dict[int, int] = field(default_factory=dict)
    """These operands must be smaller than these sizes."""
    changed: int | None = None
    """This list is changed, so it must not be one of the file's own."""


def conditions_of(function: Any, operands: list[Any], hazards: Hazards) -> Conditions:
    """A method is given as its name, and its first operand is its owner."""
    kinds = [kind_of(operand) for operand in operands]
    for rule in _rules_for(function):
        if (conditions := rule(function, operands, kinds, hazards)) is not None:
            return conditions
    if Kind.SET in kinds and function in (LOOP, list, zip, enumerate, "pop"):
        raise Refused("it depends on the order of a set. Put sorted() round the set")
    raise unknown(function, operands)


def _rules_for(function: Any) -> list[Callable[..., Conditions | None]]:
    if isinstance(function, str) and function != LOOP:
        return [_dice_method, _list_method, _other_method]
    return [_subscript, _operator, _on_items, _on_numbers, _helper]


def unknown(function: Any, operands: list[Any]) -> Refused:
    name = getattr(function, "__name__", function)
    given = " and ".join(map(describe, operands)) or "nothing"
    return Refused(f"`{name}`, given {given}, is not known to mean the same when compiled")


def _only_if(is_same: bool, **conditions: Any) -> Conditions | None:
    return Conditions(**conditions) if is_same else None


def _all_small(operands: list[Any], first: int = 0) -> dict[int, int]:
    return dict.fromkeys(range(first, len(operands)), EXACT)


def _is_index(held: Any, hazards: Hazards) -> bool:
    return kind_of(held) is Kind.INT or (kind_of(held) is Kind.BOOL and not hazards.numpy)


def _is_array_index(held: Any) -> bool:
    parts = list(held) if kind_of(held) is Kind.TUPLE else [held]
    return all(kind_of(part) in (Kind.INT, Kind.SLICE) for part in parts)


def _found_among(item: Any, among: Any, position: int, hazards: Hazards) -> Conditions | None:
    """An int may be looked for among floats, once it is known to be one of them exactly."""
    if kind_of(item) is Kind.INT and kind_of(among) is Kind.FLOAT:
        return Conditions(bounds={position: EXACT})
    return _only_if(are_comparable(item, among, hazards))


def _as_key(key: Any, held: Any, hazards: Hazards, **conditions: Any) -> Conditions | None:
    is_same = types.unliteral(key) == held and is_sortable(held, hazards)
    return _only_if(is_same, **conditions)


def _subscript(function: Any, operands: list[Any], kinds: list[Kind], hazards: Hazards) -> Conditions | None:
    if function not in (operator.getitem, operator.setitem, operator.delitem):
        return None
    owner, index = operands[:2]
    match function, kinds:
        case operator.getitem, [Kind.LIST | Kind.TUPLE | Kind.TEXT, _]:
            return _only_if(_is_index(index, hazards) or kinds[1] is Kind.SLICE)
        case operator.getitem, [Kind.ARRAY, _]:
            return _only_if(_is_array_index(index))
        case operator.getitem, [Kind.TABLE, Kind.INT | Kind.BOOL]:
            return Conditions()
        case operator.getitem, [Kind.COUNTER | Kind.DICT, _]:
            return _as_key(index, owner.key_type, hazards)
        case operator.setitem, [Kind.LIST, _, _]:
            return _only_if(_is_index(index, hazards), conversions={2: owner.dtype}, changed=0)
        case operator.setitem, [Kind.ARRAY, _, Kind.BOOL | Kind.INT | Kind.FLOAT]:
            return _only_if(_is_array_index(index), conversions={2: owner.dtype})
        case operator.setitem, [Kind.COUNTER | Kind.DICT, _, _]:
            return _as_key(index, owner.key_type, hazards, conversions={2: owner.value_type})
        case operator.delitem, [Kind.LIST, Kind.INT]:
            return Conditions(changed=0)
    return None


def _operator(function: Any, operands: list[Any], kinds: list[Kind], hazards: Hazards) -> Conditions | None:
    if function in COMPARISONS and function not in (operator.eq, operator.ne) and _holds_enum(operands[0]):
        return None
    if function in COMPARISONS:
        return _only_if(are_comparable(operands[0], operands[1], hazards))
    match function, kinds:
        case operator.is_ | operator.is_not, _:
            return _only_if(Kind.NONE in kinds or (kinds[0] is Kind.ENUM and operands[0] == operands[1]))
        case operator.contains, [Kind.LIST | Kind.ARRAY, _]:
            return _found_among(operands[1], operands[0].dtype, 1, hazards)
        case operator.contains, [Kind.TUPLE, _]:
            return _only_if(all(are_comparable(operands[1], part, hazards) for part in operands[0]))
        case operator.contains, [Kind.SET, _]:
            return _as_key(operands[1], operands[0].dtype, hazards)
        case operator.contains, [Kind.COUNTER | Kind.DICT, _]:
            return _as_key(operands[1], operands[0].key_type, hazards)
        case operator.contains, [Kind.VIEW, _]:
            return _as_key(operands[1], item_of(operands[0]), hazards)
        case operator.contains, [Kind.RANGE, Kind.INT]:
            return Conditions(bounds={1: EXACT})
        case operator.contains, [Kind.TABLE, Kind.INT | Kind.BOOL] | [Kind.TEXT, Kind.TEXT]:
            return Conditions()
        case operator.add | operator.iadd, [Kind.TEXT, Kind.TEXT]:
            return Conditions()
        case operator.add | operator.iadd, [Kind.TUPLE, Kind.TUPLE]:
            return _only_if(not hazards.lists_as_tuples)
        case operator.add, [Kind.LIST, Kind.LIST]:
            return _only_if(operands[0].dtype == operands[1].dtype)
        case operator.iadd, [Kind.LIST, Kind.LIST]:
            return _only_if(operands[0].dtype == operands[1].dtype, changed=0)
        case operator.add | operator.sub, [Kind.COUNTER, Kind.COUNTER]:
            return _only_if(operands[0] == operands[1])
        case operator.mul, [Kind.LIST, _]:
            return _only_if(_is_index(operands[1], hazards), bounds={1: _MOST_REPEATS})
        case operator.mul, [Kind.INT, Kind.LIST]:
            return Conditions(bounds={0: _MOST_REPEATS})
        case operator.imul, [Kind.LIST, Kind.INT]:
            return Conditions(bounds={1: _MOST_REPEATS}, changed=0)
    return None


def _holds_enum(held: Any) -> bool:
    if kind_of(held) is Kind.TUPLE:
        return any(map(_holds_enum, held))
    return _holds_enum(held.dtype) if kind_of(held) is Kind.LIST else kind_of(held) is Kind.ENUM


def _has_truth(held: Any) -> bool:
    if kind_of(held) is Kind.OPTIONAL:
        return kind_of(held.type) in NUMBERS
    return kind_of(held) in (*NUMBERS, Kind.NONE, Kind.TEXT, Kind.LIST, Kind.TUPLE, Kind.SET, Kind.COUNTER)


def _on_items(function: Any, operands: list[Any], kinds: list[Kind], hazards: Hazards) -> Conditions | None:
    if function is set and not operands:
        return Conditions()
    if function is zip:
        return _only_if(all(kind in _ORDERED for kind in kinds))
    if not operands:
        return None
    first, item = kinds[0], item_of(operands[0])
    if function is enumerate:
        return _only_if(first in _ORDERED and kinds[1:] in ([], [Kind.INT]), bounds=_all_small(operands, 1))
    if function is sorted and first in (*_ORDERED, Kind.SET):
        return _only_if(is_sortable(item, hazards) and kinds[1:] in ([], [Kind.BOOL]))
    if len(operands) > 1:
        return None
    if function in (bool, operator.truth, operator.not_):
        return _only_if(_has_truth(operands[0]))
    if function is len:
        return _only_if(first in _SIZED)
    if function in (LOOP, list):
        return _only_if(first in _ORDERED and item is not None)
    if function is set:
        return _only_if(first in _ORDERED and is_sortable(item, hazards))
    if function in (any, all):
        return _only_if(first in (Kind.LIST, Kind.TUPLE, Kind.VIEW) and _has_truth(item))
    if function in (min, max):
        return _only_if(first in (*_ORDERED, Kind.SET) and is_sortable(item, hazards))
    return None


def _on_numbers(function: Any, operands: list[Any], kinds: list[Kind], hazards: Hazards) -> Conditions | None:
    if function is slice:
        return _only_if(all(kind in (Kind.INT, Kind.NONE) for kind in kinds), bounds=_all_small(operands))
    if function is float and kinds == [Kind.TEXT]:
        return _only_if(getattr(operands[0], "literal_value", "") in ("inf", "-inf"))
    if function in (np.zeros, np.ones):
        return _only_if(kinds[0] in (Kind.INT, Kind.TUPLE))
    if not kinds or not all(kind in NUMBERS for kind in kinds):
        return None
    if function in (range, divmod, math.gcd):
        return _only_if(all(_is_index(each, hazards) for each in operands), bounds=_all_small(operands))
    if function in (min, max) and len(kinds) > 1:
        widest = types.float64 if Kind.FLOAT in kinds else types.int64
        return Conditions(conversions=dict.fromkeys(range(len(kinds)), widest))
    if len(kinds) > 1:
        return None
    if function in (float, math.isinf, math.isfinite, math.isnan, math.fabs):
        return Conditions()
    if function is int and kinds[0] in WHOLE:
        return Conditions()
    if function in (int, round, math.floor, math.ceil):
        return _only_if(kinds[0] is not Kind.BOOL, bounds={0: EXACT})
    return None


def _helper(function: Any, operands: list[Any], kinds: list[Kind], hazards: Hazards) -> Conditions | None:
    """These are the calls that rewriting puts into a game."""
    if function in (at_place, idioms.mark, lists.shared_list) or is_storer(function):
        return Conditions()
    if function is new_counter:
        is_counted = bool(kinds) and kinds[0] in (*_SEQUENCES, Kind.VIEW, Kind.ITERATOR)
        return _only_if(not kinds or (is_counted and is_sortable(item_of(operands[0]), hazards)))
    if function is idioms.sorted_by:
        return _only_if(is_sortable(operands[1].dtype, hazards) and kinds[2] is Kind.BOOL)
    if function in (idioms.max_or, idioms.min_or) and kinds[0] in _SIZED and kinds[0] is not Kind.DICT:
        item = item_of(operands[0])
        if kinds[1] is Kind.NONE:
            return _only_if(is_sortable(item, hazards))
        return _only_if(is_sortable(item, hazards), conversions={1: item})
    return None


def _dice_method(name: str, operands: list[Any], kinds: list[Kind], hazards: Hazards) -> Conditions | None:
    if kinds[0] is not Kind.DICE:
        return None
    match name, kinds[1:]:
        case ("d", [Kind.INT]) | ("roll", [Kind.INT, Kind.INT]) | ("total", [Kind.TEXT]):
            return Conditions()
        case "chance", [probability]:
            return _only_if(probability in NUMBERS)
        case "choice", [faces] | [faces, Kind.NONE]:
            return _only_if(faces in _SEQUENCES)
        case "choice", [faces, Kind.LIST | Kind.TUPLE | Kind.ARRAY]:
            return _only_if(faces in _SEQUENCES and kind_of(item_of(operands[2])) in NUMBERS)
        case "draw" | "shuffle", [Kind.LIST]:
            return Conditions(changed=1)
        case "shuffle", [Kind.ARRAY]:
            return _only_if(operands[1].ndim == 1)
        case "shuffle", [Kind.TUPLE]:
            return _only_if(not hazards.lists_as_tuples)
        case "shuffle", [Kind.RANGE | Kind.TEXT]:
            return Conditions()
    return None


def _list_method(name: str, operands: list[Any], kinds: list[Kind], hazards: Hazards) -> Conditions | None:
    if kinds[0] is not Kind.LIST:
        return None
    item = operands[0].dtype
    match name, kinds[1:]:
        case "copy", []:
            return Conditions()
        case ("pop" | "clear" | "reverse", []) | ("pop", [Kind.INT]):
            return Conditions(changed=0)
        case "sort", [] | [Kind.BOOL]:
            return _only_if(is_sortable(item, hazards), changed=0)
        case "append", [_]:
            return Conditions(conversions={1: item}, changed=0)
        case "insert", [Kind.INT, _]:
            return Conditions(conversions={2: item}, bounds={1: EXACT}, changed=0)
        case "extend", [Kind.LIST | Kind.TUPLE | Kind.RANGE]:
            return _only_if(item_of(operands[1]) == item, changed=0)
        case "count" | "index", [_]:
            return _found_among(operands[1], item, 1, hazards)
        case "remove", [_]:
            return _only_if(are_comparable(operands[1], item, hazards), changed=0)
    return None


def _other_method(name: str, operands: list[Any], kinds: list[Kind], hazards: Hazards) -> Conditions | None:
    owner = operands[0]
    match name, kinds:
        case "get", [Kind.TABLE, Kind.INT | Kind.BOOL] | [Kind.TABLE, Kind.INT | Kind.BOOL, Kind.NONE]:
            return Conditions()
        case "get", [Kind.TABLE, Kind.INT | Kind.BOOL, Kind.INT | Kind.FLOAT]:
            return Conditions()
        case "get", [Kind.COUNTER | Kind.DICT, _, _]:
            return _as_key(operands[1], owner.key_type, hazards, conversions={2: owner.value_type})
        case "keys" | "values" | "items" | "total", [Kind.COUNTER]:
            return Conditions()
        case "most_common", [Kind.COUNTER] | [Kind.COUNTER, Kind.INT]:
            return Conditions()
        case "add", [Kind.SET, _]:
            return _as_key(operands[1], owner.dtype, hazards)
        case "index", [Kind.TUPLE, _]:
            return _only_if(all(are_comparable(operands[1], part, hazards) for part in owner))
        case "copy" | "min" | "max", [Kind.ARRAY]:
            return Conditions()
        case "sum", [Kind.ARRAY]:
            return _only_if(kind_of(owner.dtype) in WHOLE)
        case "startswith" | "endswith", [Kind.TEXT, Kind.TEXT]:
            return Conditions()
    return None

"""The distribution of a counter where the game ends, given what it gains at each node.

Each node holds an array of chances, for a window of the counter's values. The arrays move along the edges.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.typed import List

from dicesim.core.kernels.compiling import kernel
from dicesim.core.measures.base import Floats, Integers
from dicesim.core.truncation import LeftOut
from dicesim.solving.graph import CLOSED, LOOPING, Components, Graph

_MOST_NUMBERS_HELD = 40_000_000
WORK_AN_EDGE = 20
"""Moving a window along an edge costs this, and one more for each of its numbers."""
_WORK, _HELD, _MOST_HELD, _LEAST_DROPPED, _MOST_DROPPED = range(5)
_FAR = 2**62


class Spread(NamedTuple):
    nodes: Integers
    values: Integers
    chances: Floats
    """The chance of ending at that node with that value."""
    dropped: LeftOut
    """The chances that were under the floor, and the values at which they may have ended."""


class _Windows(NamedTuple):
    """Slot s holds chances for the values `low[s]` to `high[s] - 1`. Its array starts at `base[s]`."""

    arrays: Any
    base: Integers
    low: Integers
    high: Integers
    spent: Integers


def spread(
    graph: Graph, parts: Components, gains: Integers, floor: float, work: int
) -> tuple[Spread | None, int]:
    """Chances under `floor` are dropped from the ends of a window.

    Returns the spread, or None if it takes more than `work`, and the work done. It never holds more
    numbers than `work` either.
    """
    step = int(np.gcd.reduce(gains)) or 1
    spent = np.array([0, 0, min(work, _MOST_NUMBERS_HELD), _FAR, -_FAR])
    nodes, values, chances, lost = _spread(graph, parts, gains // step, floor, work, spent)
    if lost < 0:
        return None, int(spent[_WORK])
    # A counter that never falls ends no lower than where it was dropped.
    low = step * int(spent[_LEAST_DROPPED]) if gains.min() >= 0 else -math.inf
    high = step * int(spent[_MOST_DROPPED]) if gains.max() <= 0 else math.inf
    return Spread(nodes, values * step, chances, LeftOut(lost, low, high)), int(spent[_WORK])


@kernel()
def _add(held: _Windows, slot: int, chances: Floats, low: int, times: float) -> None:
    high, array = low + len(chances), held.arrays[slot]
    held.spent[_WORK] += len(chances) + WORK_AN_EDGE
    if not len(array):
        held.base[slot] = held.low[slot] = held.high[slot] = low
    least, most = min(low, held.low[slot]), max(high, held.high[slot])
    if least < held.base[slot] or most > held.base[slot] + len(array):
        room = 4 + (most - least) // 4
        held.spent[_HELD] += most - least + 2 * room - len(array)
        if held.spent[_HELD] > held.spent[_MOST_HELD]:
            held.spent[_MOST_HELD] = -1  # These chances are gone, whatever room is freed later.
            return
        wider, shift = np.zeros(most - least + 2 * room), held.base[slot] - (least - room)
        for at in range(held.low[slot] - held.base[slot], held.high[slot] - held.base[slot]):
            wider[at + shift] = array[at]
        held.arrays[slot], held.base[slot], array = wider, least - room, wider
    held.low[slot], held.high[slot] = least, most
    into = array[low - held.base[slot] : high - held.base[slot]]
    for at in range(len(chances)):
        into[at] += times * chances[at]


@kernel()
def _dropped(spent: Integers, value: int, chance: float) -> float:
    if chance > 0:
        spent[_LEAST_DROPPED] = min(spent[_LEAST_DROPPED], value)
        spent[_MOST_DROPPED] = max(spent[_MOST_DROPPED], value)
    return chance


@kernel()
def _take(held: _Windows, slot: int, floor: float) -> tuple[Floats, int, float]:
    """Empty a slot, and return its chances, the value of the first, and what was dropped."""
    array, lost = held.arrays[slot], 0.0
    start, stop = (
        (held.low[slot] - held.base[slot], held.high[slot] - held.base[slot]) if len(array) else (0, 0)
    )
    while start < stop and array[start] <= floor:
        start, lost = start + 1, lost + _dropped(held.spent, held.base[slot] + start, array[start])
    while start < stop and array[stop - 1] <= floor:
        stop, lost = stop - 1, lost + _dropped(held.spent, held.base[slot] + stop - 1, array[stop - 1])
    held.spent[_HELD] -= len(array)
    held.arrays[slot] = held.arrays[len(held.base) - 1]
    return array[start:stop], held.base[slot] + start, lost


@kernel()
def _spread(
    graph: Graph, parts: Components, gains: Integers, floor: float, work: int, spent: Integers
) -> tuple[Integers, Integers, Floats, float]:
    """Node n has slot n for what arrives. In a loop it has two more: for the next round and the total."""
    first, count, targets, chances = graph
    size, nothing, arrays = len(first), np.zeros(0), List()
    for _ in range(3 * size + 1):
        arrays.append(nothing)
    base = np.zeros(3 * size + 1, np.int64)
    held, lost = _Windows(arrays, base, base.copy(), base.copy(), spent), 0.0
    ended, ended_values, ended_chances = [0][:0], [0][:0], [0.0][:0]
    _add(held, 0, np.ones(1), 0, 1.0)
    for component in range(len(parts.kinds)):
        nodes = parts.order[parts.bounds[component] : parts.bounds[component + 1]]
        is_loop = parts.kinds[component] == LOOPING
        if is_loop:
            lost += _go_round(graph, parts.of_node, nodes, gains, held, floor, work)
        for node in nodes:
            if is_loop:
                window, low, dropped = _take(held, node + 2 * size, 0.0)
            else:
                window, low, dropped = _take(held, node, floor)
            lost += dropped
            if count[node] == 0:
                for at in np.flatnonzero(window):
                    ended.append(node)
                    ended_values.append(low + at)
                    ended_chances.append(window[at])
                spent[_HELD] += 3 * len(window)
            if parts.kinds[component] == CLOSED:
                continue
            for edge in range(first[node], first[node] + count[node]):
                if len(window) and parts.of_node[targets[edge]] != component:
                    _add(held, targets[edge], window, low + gains[node], chances[edge])
        if spent[_WORK] > work or spent[_HELD] > spent[_MOST_HELD]:
            lost = -1.0
            break
    return np.array(ended), np.array(ended_values), np.array(ended_chances), lost


@kernel()
def _go_round(
    graph: Graph, of_node: Integers, nodes: Integers, gains: Integers, held: _Windows, floor: float, work: int
) -> float:
    """What has gained something waits for the next round, which keeps the windows narrow."""
    first, count, targets, chances = graph
    size, lost, is_moving = len(first), 0.0, True
    # What has gained nothing must catch up within the round, or it would mix with later rounds' values.
    idle = nodes[gains[nodes] == 0]
    turns = np.concatenate((idle, idle, idle, nodes[gains[nodes] != 0]))
    while is_moving and held.spent[_WORK] <= work and held.spent[_HELD] <= held.spent[_MOST_HELD]:
        is_moving = False
        held.spent[_WORK] += len(nodes)
        for node in turns:
            if not len(held.arrays[node]):
                continue
            window, low, dropped = _take(held, node, floor)
            lost, leaves = lost + dropped, False
            if not len(window):
                continue
            to_next_round = size if gains[node] else 0
            for edge in range(first[node], first[node] + count[node]):
                if of_node[targets[edge]] == of_node[node]:
                    _add(held, targets[edge] + to_next_round, window, low + gains[node], chances[edge])
                    is_moving = True
                else:
                    leaves = True
            if leaves:
                _add(held, node + 2 * size, window, low, 1.0)
        for node in nodes:
            if len(held.arrays[node + size]):
                window, low, _ = _take(held, node + size, -1.0)
                _add(held, node, window, low, 1.0)
    return lost

"""Parses the bytes of writing.py into a tree, in which equal values have equal words."""

from typing import Any

import numpy as np

from dicesim.core import limits
from dicesim.core.kernels.compiling import inlined, inner

LABEL, NUMBER, SEQUENCE, SET, DICT = range(5)
READ, UNREADABLE, TOO_MANY = 0, -1, -2
MOST_NODES = limits.VALUES_IN_A_VIEW + 2
_DEEPEST = 2 * limits.NESTING + 8
_LARGEST, _LARGEST_EXACT = 1e300, 2.0**53
_TUPLE, _LIST, _SET, _FROZEN_SET, _DICT, _END, _INT, _LONG, _FLOAT, _TEXT, _NONE, _TRUE, _FALSE = (
    b"([<>{0ilguNTF"
)

TREE = np.dtype(
    [
        *((name, "i8", MOST_NODES) for name in ("kinds", "words", "sizes", "ends", "firsts", "children")),
        ("numbers", "f8", MOST_NODES),
        ("parents", "i8", _DEEPEST),
        ("awaited", "i8", _DEEPEST),
    ]
)
"""Each node is followed by its descendants, up to its end. `children` lists a node's items, or a dict's keys,
from the node's place in `firsts`. They are in the order of their words, which hides a dict's own order."""


@inlined
def mixed(word: int, other: int) -> int:
    """Hashes two words into one, with the finaliser of SplitMix64."""
    bits = np.uint64(word) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(other) + np.uint64(1)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ bits >> np.uint64(31))  # type: ignore[return-value]


@inlined
def fraction_of(word: int) -> float:
    return (word & 2**53 - 1) / 2.0**53


@inlined
def bits_of(number: float) -> int:
    return np.float64(number + 0.0).view(np.int64)  # type: ignore[return-value]


@inner
def _whole(text: Any, at: int, size: int) -> int:
    word = 0
    for place in range(size):
        word |= np.int64(text[at + place]) << 8 * place  # type: ignore[assignment]
    return word


@inner
def parse(text: Any, tree: Any) -> int:
    at = count = depth = listed = 0
    while True:
        tag, node = text[at], count
        at += 1
        if tag == _END:
            tree.awaited[depth - 1] = 0
        else:
            if count == MOST_NODES:
                return TOO_MANY
            count += 1
            tree.ends[node] = count
            if depth:
                tree.awaited[depth - 1] -= 1
            if tag in (_TUPLE, _LIST, _SET, _FROZEN_SET, _DICT):
                if depth == _DEEPEST:
                    return UNREADABLE
                tree.parents[depth] = node
                if tag == _DICT:
                    tree.kinds[node], tree.awaited[depth] = DICT, -1
                else:
                    tree.kinds[node] = SEQUENCE if tag in (_TUPLE, _LIST) else SET
                    tree.awaited[depth] = _whole(text, at, 4)
                    at += 4
                depth += 1
            else:
                at = _read_single(text, at, tag, tree, node)
                if at == UNREADABLE:
                    return UNREADABLE
        while depth and tree.awaited[depth - 1] == 0:
            depth -= 1
            listed = _close(tree, tree.parents[depth], count, listed)
        if depth == 0:
            return READ


@inner
def _read_single(text: Any, at: int, tag: int, tree: Any, node: int) -> int:
    """Returns where the next value starts."""
    if tag in (_NONE, _TRUE, _FALSE):
        tree.kinds[node], tree.words[node] = LABEL, mixed(LABEL, tag)
        return at
    if tag not in (_TEXT, _INT, _LONG, _FLOAT):
        return UNREADABLE
    head, word, number = np.int64(np.int32(_whole(text, at, 4))), 0, 0.0
    if tag == _TEXT:
        for place in range(0, head, 8):
            word = mixed(word, _whole(text, at + 4 + place, min(8, head - place)))
        tree.kinds[node], tree.words[node] = LABEL, mixed(word, head)
        return at + 4 + head  # type: ignore[return-value]
    if tag == _INT:
        number, at = float(head), at + 4
    elif tag == _FLOAT:
        number, at = np.int64(_whole(text, at, 8)).view(np.float64), at + 8
        if np.isnan(number):
            return UNREADABLE
    else:
        for place in range(abs(head) - 1, -1, -1):
            digit = _whole(text, at + 4 + 2 * place, 2)
            number = number * 2**15 + digit
            if number > _LARGEST_EXACT:
                word = mixed(word, digit)
        number, at = -number if head < 0 else number, at + 4 + 2 * abs(head)  # type: ignore[assignment]
    # An infinity is only a label, since it would leave no room on a scale for any other number.
    tree.kinds[node] = NUMBER if abs(number) < _LARGEST else LABEL
    tree.numbers[node], tree.words[node] = number, mixed(word ^ NUMBER, bits_of(number))
    return at


@inner
def _close(tree: Any, node: int, end: int, first: int) -> int:
    """Finishes a collection, and returns how many children have now been listed."""
    kind, child, size = tree.kinds[node], node + 1, 0
    word = mixed(kind, kind)
    while child < end:
        tree.children[first + size] = child
        size += 1
        if kind == SEQUENCE:
            word = mixed(word, tree.words[child])
        elif kind == DICT:
            child = tree.ends[child]
        child = tree.ends[child]
    _sort(tree, first, size)
    if kind != SEQUENCE:
        for place in range(first, first + size):
            child = tree.children[place]
            word = mixed(word, tree.words[child])
            if kind == DICT:
                word = mixed(word, tree.words[tree.ends[child]])
    tree.words[node], tree.ends[node], tree.firsts[node], tree.sizes[node] = word, end, first, size
    return first + size


@inner
def _sort(tree: Any, first: int, size: int) -> None:
    """Shell's sort needs no memory, and is as quick as any on a few items."""
    gap = 1
    while gap < size // 9:
        gap = 3 * gap + 1
    while gap:
        for start in range(first + gap, first + size):
            child, place = tree.children[start], start
            while place >= first + gap and tree.words[tree.children[place - gap]] > tree.words[child]:
                tree.children[place] = tree.children[place - gap]
                place -= gap
            tree.children[place] = child
        gap //= 3

"""Turns what a chooser is told into sparse features, in the same way for every game.

A feature is named by a hash of the path to a value. A number gives its place in the range seen there, and a
bin. A collection gives its size, its items by place and as a bag, and, if that is often the same, its whole.
"""

from typing import Any

import numpy as np

from dicesim.core import limits
from dicesim.core.kernels.compiling import inner, kernel
from dicesim.own_game.strategies.learned.parsing import (
    DICT,
    LABEL,
    MOST_NODES,
    NUMBER,
    SEQUENCE,
    bits_of,
    mixed,
)

MOST_FEATURES = limits.LEARNED_FEATURES
MOST_AT_ONCE = 16 * MOST_NODES
_SLOTS, _COUNTERS = 4 * MOST_FEATURES, 2**18
_OFTEN = 4
"""A whole becomes a feature once it has been seen in more games of one batch than this."""
_STEPS = 6
_LARGEST_EXACT = 128
_BITS_BELOW_A_BIN = 49
_USUAL_COUNT = 32
_SEES, _OPTION, _OFFERED, _SCALE, _BIN, _STEP, _SIZE, _BAG, _LAST, _WHOLE = range(-10, 0)

VOCABULARY = np.dtype(
    [
        ("count", "i8"),
        ("is_growing", "i8"),
        ("game", "u1"),
        ("words", "i8", MOST_FEATURES),
        ("ranges", "f8", (MOST_FEATURES, 2)),
        ("slots", "i4", _SLOTS),
        ("sightings", "u1", (_COUNTERS, 2)),
    ]
)
"""The features that practice has met. `slots` is a hash table, which holds each one's number plus one."""
FOUND = np.dtype(
    [
        ("count", "i8"),
        ("options", "i8"),
        ("features", "i4", MOST_AT_ONCE),
        ("amounts", "f4", MOST_AT_ONCE),
        ("bounds", "i8", MOST_NODES + 2),
        ("waiting", "i8", (3 * MOST_NODES, 3)),
    ]
)
"""One decision's features. `bounds` parts them into those of the view, and then those of each option."""


@inner
def slot_of(vocabulary: Any, word: int) -> int:
    slot = word & _SLOTS - 1
    while vocabulary.slots[slot] and vocabulary.words[vocabulary.slots[slot] - 1] != word:
        slot = slot + 1 & _SLOTS - 1
    return slot


@kernel()
def index_words(memories: Any) -> None:
    vocabulary = memories[0].vocabulary
    for feature in range(vocabulary.count):
        vocabulary.slots[slot_of(vocabulary, vocabulary.words[feature])] = feature + 1


@inner
def _feature(vocabulary: Any, word: int, is_whole: bool) -> int:
    """Returns -1 for one that has no weights. Only practice adds features."""
    slot = slot_of(vocabulary, word)
    if vocabulary.slots[slot] or not vocabulary.is_growing:
        return vocabulary.slots[slot] - 1
    feature = vocabulary.count
    if feature >= (MOST_FEATURES // 2 if is_whole else MOST_FEATURES):
        return -1
    if is_whole:
        counter = word >> 32 & _COUNTERS - 1
        if vocabulary.sightings[counter, 1] != vocabulary.game:
            vocabulary.sightings[counter, 0] += 1
            vocabulary.sightings[counter, 1] = vocabulary.game
        if vocabulary.sightings[counter, 0] <= _OFTEN:
            return -1
    vocabulary.words[feature], vocabulary.slots[slot] = word, feature + 1
    vocabulary.ranges[feature, 0], vocabulary.ranges[feature, 1] = np.inf, -np.inf
    vocabulary.count += 1
    return feature


@inner
def put(found: Any, feature: int, amount: float) -> None:
    if feature >= 0 and amount != 0 and found.count < MOST_AT_ONCE:
        found.features[found.count], found.amounts[found.count] = feature, amount
        found.count += 1


@inner
def _add(vocabulary: Any, found: Any, word: int, amount: float) -> None:
    put(found, _feature(vocabulary, word, np.bool_(False)), amount)


@inner
def _add_whole(vocabulary: Any, found: Any, word: int, amount: float) -> None:
    put(found, _feature(vocabulary, word, np.bool_(True)), amount)


@inner
def _is_small(number: float) -> bool:
    return abs(number) <= _LARGEST_EXACT and number == int(number)


@inner
def _add_number(vocabulary: Any, found: Any, path: int, number: float) -> None:
    feature = _feature(vocabulary, mixed(path, _SCALE), np.bool_(False))
    if feature < 0:
        return
    low, high = vocabulary.ranges[feature, 0], vocabulary.ranges[feature, 1]
    if vocabulary.is_growing:
        low, high = min(low, number), max(high, number)
        vocabulary.ranges[feature, 0], vocabulary.ranges[feature, 1] = low, high
    number = min(max(number, low), high)
    is_small = _is_small(number)
    bits = bits_of(number) if is_small else bits_of(number) >> _BITS_BELOW_A_BIN
    is_wide = high - low > 2 * _STEPS or not is_small
    _add(vocabulary, found, mixed(path ^ _BIN, bits), 0.5 if is_wide else 1.0)
    if high > low:
        share = (number - low) / (high - low)
        put(found, feature, 4 * share - 2)
        if is_wide:
            step = int(share * _STEPS)
            beyond = share * _STEPS - step
            _add(vocabulary, found, mixed(path ^ _STEP, step), 1 - beyond)
            _add(vocabulary, found, mixed(path ^ _STEP, step + 1), beyond)


@inner
def _wait(found: Any, waiting: int, node: int, path: int, is_repeat: int) -> int:
    found.waiting[waiting, 0], found.waiting[waiting, 1], found.waiting[waiting, 2] = node, path, is_repeat
    return waiting + 1


@inner
def _add_value(tree: Any, vocabulary: Any, found: Any, root: int, root_path: int) -> None:
    """A value that is read again, as in a bag, is read by place alone. Otherwise the work could explode."""
    no, yes = np.int64(0), np.int64(1)
    waiting = _wait(found, no, root, root_path, no)
    while waiting and found.count < MOST_AT_ONCE:
        waiting -= 1
        node, path, is_repeat = (
            found.waiting[waiting, 0],
            found.waiting[waiting, 1],
            found.waiting[waiting, 2],
        )
        kind, first, size = tree.kinds[node], tree.firsts[node], tree.sizes[node]
        if kind == LABEL:
            _add(vocabulary, found, mixed(path, tree.words[node]), 1.0)
            continue
        if kind == NUMBER:
            _add_number(vocabulary, found, path, tree.numbers[node])
            if node == root and not _is_small(tree.numbers[node]):
                _add_whole(vocabulary, found, mixed(path ^ _WHOLE, tree.words[node]), 1.0)
            continue
        _add(vocabulary, found, mixed(path ^ _SIZE, size), 1.0)
        if not is_repeat:
            _add_whole(vocabulary, found, mixed(path ^ _WHOLE, tree.words[node]), 1.0)
        if kind == DICT:
            for place in range(first, first + size):
                key = tree.children[place]
                waiting = _wait(found, waiting, tree.ends[key], mixed(path, tree.words[key]), is_repeat)
            continue
        if kind == SEQUENCE:
            child = node + 1
            for place in range(size):
                waiting = _wait(found, waiting, child, mixed(path, place), is_repeat)
                child = tree.ends[child]
            if is_repeat:
                continue
        bag, word, previous = mixed(path, _BAG), 0, 0
        for place in range(first, first + size):
            child = tree.children[place]
            # The second of a kind is a feature apart from the first, so that a pair can be worth more.
            word = mixed(word if tree.words[child] == previous else bag, tree.words[child])
            previous = tree.words[child]
            if tree.kinds[child] == LABEL or (tree.kinds[child] == NUMBER and _is_small(tree.numbers[child])):
                _add(vocabulary, found, word, 1.0)
            else:
                _add_whole(vocabulary, found, word, 1.0)
                waiting = _wait(found, waiting, child, bag, yes)


@inner
def find_in_view(tree: Any, vocabulary: Any, found: Any, site: int, mind: int) -> None:
    """The tree holds a pair: the options, and then what is seen."""
    options = found.options = tree.sizes[1]
    found.count = 0
    _add(vocabulary, found, site, 1.0)
    _add(vocabulary, found, mind, 1.0)
    _add_value(tree, vocabulary, found, tree.ends[1], mixed(_SEES, _SEES))
    for place in range(tree.firsts[1], tree.firsts[1] + options):
        word = mixed(site ^ _OFFERED, tree.words[tree.children[place]])
        _add_whole(vocabulary, found, word, 1 / np.sqrt(options))
    if found.count > _USUAL_COUNT:  # A large view must not swamp the first layer.
        scale = np.float32(np.sqrt(_USUAL_COUNT / found.count))
        for place in range(found.count):
            found.amounts[place] *= scale


@inner
def find_in_option(tree: Any, vocabulary: Any, found: Any, site: int, node: int) -> None:
    _add_value(tree, vocabulary, found, node, mixed(site, _OPTION))

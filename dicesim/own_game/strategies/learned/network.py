"""A learner's network. Two layers read the view; they give its value, and a score to each option."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.kernels.compiling import inlined, inner, kernel
from dicesim.own_game.strategies.learned.features import (
    FOUND,
    MOST_AT_ONCE,
    MOST_FEATURES,
    VOCABULARY,
    find_in_option,
    find_in_view,
    index_words,
    put,
    slot_of,
)
from dicesim.own_game.strategies.learned.parsing import (
    MOST_NODES,
    READ,
    TOO_MANY,
    TREE,
    fraction_of,
    mixed,
    parse,
)
from dicesim.own_game.strategies.learned.rows import (
    WIDTH,
    filled,
    load,
    new_rows,
    store,
    total,
    where_positive,
)

BIAS, VALUE, FIRST_FEATURE = WIDTH, WIDTH + 1, WIDTH + 2
"""The weights are one matrix: the second layer, its bias, the value's weights, and a row for each feature."""
MOST_ROWS = FIRST_FEATURE + MOST_FEATURES
AS_PRACTISED, WITHOUT_SLIPS, TOP_OPTION = range(3)
"""The ways to choose. A slip is an option far less likely than the top one, which only practice needs."""
_SLIP = 0.02
_LOWEST_SCORE = -30.0

THOUGHT = np.dtype(
    [
        ("layers", "f4", (2, WIDTH)),
        ("active", "i8", WIDTH),
        ("active_count", "i8"),
        ("value", "f8"),
        ("scores", "f8", MOST_NODES),
        ("chances", "f8", MOST_NODES),
    ]
)
_MEMORY = np.dtype([("vocabulary", VOCABULARY), ("tree", TREE), ("found", FOUND), ("thought", THOUGHT)])
"""It is all one record, since each array that is passed to a kernel costs as much as a layer does."""


class Network:
    def __init__(self, stored: dict[str, NDArray]) -> None:
        """`stored` is a learner's weights, which are empty before its practice."""
        self.memory = np.zeros(1, _MEMORY)
        self.vocabulary = self.memory["vocabulary"]
        self.weights = new_rows(MOST_ROWS)
        self._chances = self.memory["thought"]["chances"][0]
        if stored:
            count = len(stored["words"])
            self.weights[: FIRST_FEATURE + count] = stored["rows"]
            self.vocabulary["count"] = count
            self.vocabulary["words"][0, :count] = stored["words"]
            self.vocabulary["ranges"][0, :count] = stored["ranges"]
            index_words(self.memory)

    @property
    def row_count(self) -> int:
        return FIRST_FEATURE + int(self.vocabulary["count"][0])

    def stored(self) -> dict[str, NDArray]:
        count = self.row_count - FIRST_FEATURE
        parts = {name: self.vocabulary[name][0, :count].copy() for name in ("words", "ranges")}
        return parts | {"rows": self.weights[: self.row_count].copy()}

    def last_chances(self, options: int) -> NDArray[np.float64]:
        return self._chances[:options].copy()


@inlined
def _exp(power: float) -> float:
    """A library's differs in its last bits from one processor to another. `power` is not over zero."""
    small = max(power, _LOWEST_SCORE) / 64
    result = 1 + small * (1 + small * (1 / 2 + small * (1 / 6 + small * (1 / 24))))
    for _ in range(6):
        result *= result
    return result


@inlined
def _sum_of_rows(weights: Any, features: Any, amounts: Any, start: int, stop: int) -> Any:
    row = filled(0)
    for at in range(start, stop):
        row = row + load(weights, FIRST_FEATURE + features[at]) * filled(amounts[at])
    return row


@inner
def _read_options(tree: Any, vocabulary: Any, found: Any, weights: Any, site: int) -> None:
    """After practice, the sum of an option's rows is kept in a spare row. That gives the same bits."""
    node, is_over = np.int64(2), not vocabulary.is_growing
    for option in range(found.options):
        start = found.bounds[option + 1] = found.count
        word = mixed(tree.words[node], site)
        slot = slot_of(vocabulary, word) if is_over else 0
        if is_over and vocabulary.slots[slot]:
            put(found, vocabulary.slots[slot] - 1, 1.0)
        else:
            find_in_option(tree, vocabulary, found, site, node)
            if is_over and vocabulary.count < MOST_FEATURES and found.count < MOST_AT_ONCE:
                row = _sum_of_rows(weights, found.features, found.amounts, start, found.count)
                store(weights, FIRST_FEATURE + vocabulary.count, row)
                vocabulary.words[vocabulary.count] = word
                vocabulary.count += 1
                vocabulary.slots[slot] = vocabulary.count
        node = tree.ends[node]
    found.bounds[found.options + 1] = found.count


@inner
def think(weights: Any, features: Any, amounts: Any, bounds: Any, options: int, thought: Any) -> None:
    """Fills in the thought: the layers, the value, and each option's score and chance."""
    first = _sum_of_rows(weights, features, amounts, bounds[0], bounds[1])
    store(thought.layers, 0, first)
    count = 0
    for unit in range(WIDTH):
        thought.active[count] = unit
        count += thought.layers[0, unit] > 0
    thought.active_count = count
    second = load(weights, BIAS)
    for at in range(count):
        unit = thought.active[at]
        second = second + load(weights, unit) * filled(thought.layers[0, unit])
    second = where_positive(second, second)
    store(thought.layers, 1, second)
    thought.value = total(second * load(weights, VALUE))
    top = -np.inf
    for option in range(options):
        meaning = _sum_of_rows(weights, features, amounts, bounds[option + 1], bounds[option + 2])
        thought.scores[option] = total(meaning * second)
        top = max(top, thought.scores[option])
    for option in range(options):
        thought.chances[option] = _exp(thought.scores[option] - top)
    _share_out(thought.chances, options, 0.0)


@inner
def _share_out(chances: Any, options: int, least: float) -> None:
    """Drops the chances under `least`, and makes the rest add up to one."""
    whole = 0.0
    for option in range(options):
        if chances[option] < least:
            chances[option] = 0
        whole += chances[option]
    for option in range(options):
        chances[option] /= whole


@kernel(error_model="numpy", _nrt=False)
def choose(
    text: Any, memories: Any, weights: Any, site: int, mind: int, luck: int, turn: int, way: int
) -> int:
    """Returns the option's place, or else one of parsing.py's faults, which are negative."""
    memory = memories[0]
    found, thought = memory.found, memory.thought
    memory.vocabulary.game = luck & 255
    status = parse(text, memory.tree)
    if status != READ:
        return status
    find_in_view(memory.tree, memory.vocabulary, found, site, mind)
    _read_options(memory.tree, memory.vocabulary, found, weights, site)
    if found.count == MOST_AT_ONCE:
        return TOO_MANY
    think(weights, found.features, found.amounts, found.bounds, found.options, thought)
    chances, pick = thought.chances, 0
    if way != AS_PRACTISED:
        for option in range(found.options):
            if chances[option] > chances[pick]:
                pick = option
        _share_out(chances, found.options, chances[pick] * (1.0 if way == TOP_OPTION else _SLIP))
    mark = fraction_of(mixed(mixed(luck, mind), turn))
    for option in range(found.options):
        if chances[option] > 0 and mark >= 0:
            pick = option
        mark -= chances[option]
    return pick

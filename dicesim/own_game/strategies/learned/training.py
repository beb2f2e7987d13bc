"""Proximal policy optimisation: keeps a batch of decisions, and moves the weights towards the better ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.kernels.compiling import inner, kernel
from dicesim.own_game.strategies.learned.features import MOST_AT_ONCE
from dicesim.own_game.strategies.learned.network import BIAS, FIRST_FEATURE, MOST_ROWS, VALUE, Network, think
from dicesim.own_game.strategies.learned.parsing import fraction_of, mixed
from dicesim.own_game.strategies.learned.rows import (
    WIDTH,
    filled,
    load,
    new_rows,
    square_root,
    store,
    total,
    where_positive,
)
from dicesim.own_game.strategies.learned.schedule import Step

_MOST_DECISIONS, _MOST_FEATURES = 2**14, 2**22
_PASSES, _DECISIONS_IN_A_STEP, _FEWEST_STEPS = 2, 256, 4
_CLIP, _LARGEST_RATIO = 0.2, 3.0
_FIRST_SPREAD, _LATER_SPREAD = 0.2, 0.02
_OF_A_VIEW, _OF_AN_OPTION = 1, 2
_OPTIONS_RATE = 0.15
"""Options' rows learn at this share of the rate, since each step of theirs moves the chances directly."""
_MEAN_KEPT, _SQUARE_KEPT, _LEAST_SIZE = 0.9, 0.999, 1e-3
_BATCHES_IN_THE_SPREAD = 50
_FAINT = 1e-15
"""It is added to each gradient, since moments that fade to almost nothing slow a processor greatly."""
_DECISION = np.dtype(
    [
        *((name, "i8") for name in ("first", "options", "pick", "game", "mind")),
        *((name, "f8") for name in ("chance", "value", "target", "advantage")),
    ]
)
_BATCH = np.dtype(
    [
        ("count", "i8"),
        ("bound_count", "i8"),
        ("feature_count", "i8"),
        ("bounds", "i8", _MOST_FEATURES // 2),
        ("anchors", "f4", _MOST_FEATURES // 2),
        ("features", "i4", _MOST_FEATURES),
        ("amounts", "f4", _MOST_FEATURES),
        ("order", "i8", _MOST_DECISIONS),
        ("touches", "u1", MOST_ROWS),
        ("pulls", "f4", MOST_ROWS),
    ]
)


class Trainer:
    def __init__(self, network: Network, stored: dict[str, NDArray]) -> None:
        """`stored` is a learner's `training`, which is empty before its practice."""
        self._network = network
        self.batch, self.decisions = np.zeros(1, _BATCH), np.zeros(_MOST_DECISIONS, _DECISION)
        self._gradients, self._means, self._squares, self._average = (new_rows(MOST_ROWS) for _ in range(4))
        self._fadings = np.ones((MOST_ROWS, 2))
        self._usual = stored.get("usual", np.zeros(2)).copy()
        """It holds the advantages' mean square over many batches, and the number of those."""
        for name, part in self._parts().items():
            if name in stored:
                part[: network.row_count] = stored[name]

    def _parts(self) -> dict[str, NDArray]:
        return {
            "means": self._means,
            "squares": self._squares,
            "fadings": self._fadings,
            "average": self._average,
        }

    def stored(self) -> dict[str, NDArray]:
        parts = {name: part[: self._network.row_count].copy() for name, part in self._parts().items()}
        return parts | {"usual": self._usual.copy()}

    def learn(self, payoffs: NDArray, step: Step, luck: int) -> None:
        """Learns from the batch, and empties it. `payoffs` has a row for each game, on a scale of one."""
        network, decisions = self._network, self.decisions[: self.batch["count"][0]]
        if len(decisions):
            weights, average = network.weights[: network.row_count], self._average[: network.row_count]
            is_first = not weights[0].any()
            _start_rows(self.batch, decisions, weights, is_first, luck)
            if is_first:
                average[:] = weights
            if step.anchor:
                _find_anchors(self.batch, decisions, network.memory, average)
            _judge(decisions, payoffs, np.zeros((payoffs.shape[1], 3)), step.trace, self._usual)
            moments = self._gradients, self._means, self._squares, self._fadings
            _descend(self.batch, decisions, network.memory, network.weights, *moments, step, luck)
            average += (weights - average) * np.float32(step.newness)
        for name in ("count", "bound_count", "feature_count"):
            self.batch[name] = 0
        network.vocabulary["sightings"] = 0


@kernel(_nrt=False)
def keep(batches: Any, decisions: Any, memories: Any, pick: int, game: int, mind: int) -> bool:
    """Keeps the decision just made, if it fits. Returns whether the batch should end with this game."""
    batch, found, thought = batches[0], memories[0].found, memories[0].thought
    start, first = batch.feature_count, batch.bound_count
    if batch.count == _MOST_DECISIONS or start + found.count > _MOST_FEATURES:
        return True
    if first + found.options + 2 > len(batch.bounds):
        return True
    for at in range(found.count):
        batch.features[start + at], batch.amounts[start + at] = found.features[at], found.amounts[at]
    for at in range(found.options + 2):
        batch.bounds[first + at] = start + found.bounds[at]
    decision = decisions[batch.count]
    decision.first, decision.options, decision.pick = first, found.options, pick
    decision.game, decision.mind = game, mind
    decision.chance, decision.value = thought.chances[pick], thought.value
    batch.count += 1
    batch.feature_count += found.count
    batch.bound_count += found.options + 2
    return batch.feature_count + batch.bound_count > _MOST_FEATURES // 2 - MOST_AT_ONCE


@inner
def _scatter(weights: Any, row: int, spread: float, luck: int) -> None:
    for unit in range(WIDTH):
        weights[row, unit] = spread * (2 * fraction_of(mixed(luck, row * WIDTH + unit)) - 1)


@kernel(_nrt=False)
def _start_rows(batches: Any, decisions: Any, weights: Any, is_first: bool, luck: int) -> None:
    """A view's new features start at random. An option's start at zero, so that no option is favoured."""
    batch = batches[0]
    if is_first:
        for row in range(WIDTH):
            _scatter(weights, row, np.sqrt(6 / WIDTH), luck)
    for decision in decisions:
        for at in range(batch.bounds[decision.first], batch.bounds[decision.first + 1]):
            row = FIRST_FEATURE + batch.features[at]
            if weights[row, 0] == 0:
                _scatter(weights, row, _FIRST_SPREAD if is_first else _LATER_SPREAD, luck)


@kernel(error_model="numpy", _nrt=False)
def _judge(decisions: Any, payoffs: Any, later: Any, trace: float, usual: Any) -> None:
    """Finds how much better each decision turned out than its chooser had expected.

    A later value can stand in for the payoff only if the views tell how the game is going. They may not, as
    when they leave out the score. So the more that endings surprise, the more the payoff itself is used.
    `later` has a row for each mind: the game of its next decision, that one's target, and its last game.
    """
    surprise = endings = 0.0
    for at in range(len(decisions) - 1, -1, -1):
        decision = decisions[at]
        if later[decision.mind, 2] != decision.game + 1:
            later[decision.mind, 2] = decision.game + 1
            miss = payoffs[decision.game, decision.mind] - decision.value
            surprise, endings = surprise + miss * miss, endings + 1
    trace += (1 - trace) * min(1.0, surprise / endings)
    summed = squares = 0.0
    for at in range(len(decisions) - 1, -1, -1):
        decision = decisions[at]
        mind = decision.mind
        if later[mind, 0] != decision.game + 1:
            later[mind, 0], later[mind, 1] = decision.game + 1, payoffs[decision.game, mind]
        decision.target = later[mind, 1]
        decision.advantage = decision.target - decision.value
        later[mind, 1] = decision.value + trace * decision.advantage
        summed += decision.advantage
        squares += decision.advantage * decision.advantage
    # Scaled by its own spread, the batch with a rare prize or disaster would count for far too little.
    usual[1] = min(usual[1] + 1, _BATCHES_IN_THE_SPREAD)
    usual[0] += (squares / len(decisions) - usual[0]) / usual[1]
    spread = np.sqrt(usual[0]) + 1e-6
    for at in range(len(decisions)):
        decisions[at].advantage = (decisions[at].advantage - summed / len(decisions)) / spread


@kernel(error_model="numpy", _nrt=False)
def _find_anchors(batches: Any, decisions: Any, memories: Any, average: Any) -> None:
    batch, thought = batches[0], memories[0].thought
    for decision in decisions:
        bounds = batch.bounds[decision.first :]
        think(average, batch.features, batch.amounts, bounds, decision.options, thought)
        for option in range(decision.options):
            batch.anchors[decision.first + option] = thought.scores[option]


@kernel(error_model="numpy", _nrt=False)
def _descend(
    batches: Any,
    decisions: Any,
    memories: Any,
    weights: Any,
    gradients: Any,
    means: Any,
    squares: Any,
    fadings: Any,
    step: Step,
    luck: int,
) -> None:
    batch, thought, count = batches[0], memories[0].thought, len(decisions)
    rows = FIRST_FEATURE + memories[0].vocabulary.count
    steps = max(min(_FEWEST_STEPS, count), count // _DECISIONS_IN_A_STEP)
    for repeat in range(_PASSES):
        for at in range(count):
            other = int(fraction_of(mixed(luck ^ repeat, at)) * (at + 1))
            batch.order[at] = batch.order[other]
            batch.order[other] = at
        for number in range(steps):
            start, stop = number * count // steps, (number + 1) * count // steps
            for at in range(start, stop):
                decision = decisions[batch.order[at]]
                bounds = batch.bounds[decision.first :]
                think(weights, batch.features, batch.amounts, bounds, decision.options, thought)
                _add_gradient(batch, decision, bounds, thought, weights, gradients, step)
            for row in range(rows):
                if row < FIRST_FEATURE or batch.touches[row]:
                    rate = step.rate * _OPTIONS_RATE if batch.touches[row] == _OF_AN_OPTION else step.rate
                    batch.touches[row] = 0
                    _adam(weights, gradients, means, squares, fadings, row, rate)


@inner
def _add_gradient(
    batch: Any, decision: Any, bounds: Any, thought: Any, weights: Any, gradients: Any, step: Step
) -> None:
    ratio, advantage = thought.chances[decision.pick] / decision.chance, decision.advantage
    is_clipped = ratio > 1 + _CLIP if advantage > 0 else ratio < 1 - _CLIP
    push, mean_score = 0.0 if is_clipped else advantage * min(ratio, _LARGEST_RATIO), 0.0
    # Entropy and the anchor both pull in proportion to a score, so the scores make way for their sum.
    for option in range(decision.options):
        drift = thought.scores[option] - batch.anchors[decision.first + option]
        thought.scores[option] = step.entropy * thought.scores[option] + step.anchor * drift
        mean_score += thought.chances[option] * thought.scores[option]
    # Options share many features, so each feature's pulls are added up before its row is touched.
    for option in range(decision.options):
        pull = thought.chances[option] * (push + thought.scores[option] - mean_score)
        pull += step.barrier * (thought.chances[option] - 1 / decision.options)
        if option == decision.pick:
            pull -= push
        for at in range(bounds[option + 1], bounds[option + 2]):
            batch.pulls[FIRST_FEATURE + batch.features[at]] += pull * batch.amounts[at]
    second, error = load(thought.layers, 1), filled(thought.value - decision.target)
    store(gradients, VALUE, load(gradients, VALUE) + second * error)
    back = load(weights, VALUE) * error
    for at in range(bounds[1], bounds[decision.options + 1]):
        row = FIRST_FEATURE + batch.features[at]
        if batch.pulls[row] != 0:
            pulls = filled(batch.pulls[row])
            batch.pulls[row], batch.touches[row] = 0, _OF_AN_OPTION
            back = back + load(weights, row) * pulls
            store(gradients, row, load(gradients, row) + second * pulls)
    back = where_positive(second, back)
    store(gradients, BIAS, load(gradients, BIAS) + back)
    store(thought.layers, 1, filled(0))
    for at in range(thought.active_count):
        unit = thought.active[at]
        thought.layers[1, unit] = total(load(weights, unit) * back)
        store(gradients, unit, load(gradients, unit) + back * filled(thought.layers[0, unit]))
    back = load(thought.layers, 1)
    for at in range(bounds[0], bounds[1]):
        row = FIRST_FEATURE + batch.features[at]
        batch.touches[row] = _OF_A_VIEW
        store(gradients, row, load(gradients, row) + back * filled(batch.amounts[at]))


@inner
def _adam(
    weights: Any, gradients: Any, means: Any, squares: Any, fadings: Any, row: int, rate: float
) -> None:
    """Each row counts its own steps, since only the rows that were used take one."""
    gradient = load(gradients, row) + filled(_FAINT)
    store(gradients, row, filled(0))
    fadings[row, 0] *= _MEAN_KEPT
    fadings[row, 1] *= _SQUARE_KEPT
    mean = load(means, row) * filled(_MEAN_KEPT) + gradient * filled(1 - _MEAN_KEPT)
    square = load(squares, row) * filled(_SQUARE_KEPT) + gradient * gradient * filled(1 - _SQUARE_KEPT)
    store(means, row, mean)
    store(squares, row, square)
    unfaded = np.sqrt(1 - fadings[row, 1])
    size = square_root(square) + filled(_LEAST_SIZE * unfaded)
    store(weights, row, load(weights, row) - mean * filled(rate * unfaded / (1 - fadings[row, 0])) / size)

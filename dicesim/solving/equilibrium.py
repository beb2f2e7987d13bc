"""An equilibrium of two choosers whose payoffs have a constant sum, in a game without loops.

It is a linear programme in the sequence form. A sequence is all that one player has seen and chosen, and ends
in a choice. A situation is a sequence and the view that follows it. Nothing is merged across histories.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from dicesim.core.measures.base import Floats
from dicesim.solving.choosers import Choosers, Row, Spend, Strategy, payoff_range, strategy_of
from dicesim.solving.outlook import Ahead, Outlook

_MOST_GAIN = 1e-9
"""The most that a best response may gain, as a share of the payoffs' range."""
_NEVER, _ROUNDING, _WIDEST_RATIO = 1e-13, 1e-13, 1e14
_UNITS_A_HISTORY, _UNITS_A_SEQUENCE = 4, 300
_BYTES_A_HISTORY, _BYTES_A_SEQUENCE = 200, 2_000
"""The second of each pair pays for the linear programme, in advance."""
_TOLERANCES = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
_STEPS_A_SEQUENCE = 20


class NotProven(Exception):
    """The strategies that were found can be beaten by more than rounding explains."""


class _Tree:
    """One player's sequences. Number 0 is the empty one, and a situation's options are numbered in a run."""

    def __init__(self) -> None:
        self.size = 1
        self.situations: list[tuple[int, int, slice]] = []
        """The sequence before each, one of its nodes, and its options. Earlier situations come first."""
        self._numbers: dict[tuple[int, int], int] = {}

    def situation(self, sequence: int, view: int, node: int, options: int) -> int:
        if (sequence, view) not in self._numbers:
            self._numbers[sequence, view] = len(self.situations)
            self.situations.append((sequence, node, slice(self.size, self.size + options)))
            self.size += options
        return self._numbers[sequence, view]

    def constraints(self) -> tuple[Any, Floats]:
        """The options of a situation are together as likely as the sequence before it."""
        from scipy.sparse import csr_array

        entries = [(0, 0, 1.0)]
        for row, (before, _, options) in enumerate(self.situations, 1):
            entries += [
                (row, before, -1.0),
                *((row, each, 1.0) for each in range(options.start, options.stop)),
            ]
        rows, columns, values = zip(*entries, strict=True)
        return csr_array((values, (rows, columns))), np.eye(1, len(self.situations) + 1)[0]

    def cleaned(self, plan: Floats) -> tuple[Floats, Floats]:
        """Returns each option's own chance in a plan, and the plan that those make, free of rounding."""
        chances, clean = np.zeros(self.size), np.ones(self.size)
        for before, _, options in self.situations:
            weights = np.where(plan[options] > _NEVER * plan[before], plan[options], 0).clip(0)
            if not weights.any():
                weights[0] = 1
            chances[options] = weights / weights.sum()
            clean[options] = clean[before] * chances[options]
        return chances, clean

    def totals(self, gains: Floats, chances: Floats | None = None) -> Floats:
        """Adds to each sequence's gain what follows it, under these chances or else a best response."""
        totals = gains.copy()
        for before, _, options in reversed(self.situations):
            totals[before] += totals[options].max() if chances is None else totals[options] @ chances[options]
        return totals


def equilibrium(
    game: Choosers, outlook: Outlook, spend: Spend, before_solving: Callable[[], None]
) -> tuple[Strategy, float]:
    """Returns both players' strategy, and the first player's mean payoff.

    `before_solving` is called when all the work has been paid for, and only the programme is left.
    """
    form = _SequenceForm(game, outlook, spend)
    trees, payoffs = form.trees, form.payoffs()
    before_solving()
    for method, scale in product(("highs-ds", "highs-ipm"), _scales(payoffs)):
        if (found := _solved(trees, payoffs / scale, method)) is None:
            continue
        (first, x), (second, y) = (tree.cleaned(plan) for tree, plan in zip(trees, found, strict=True))
        if _is_proven(trees, payoffs, x, y, payoff_range(game)):
            rows = [*form.rows(0, first, x, y, payoffs @ y), *form.rows(1, second, y, x, -(x @ payoffs))]
            return strategy_of(rows), float(x @ payoffs @ y) + form.start
    raise NotProven


def _scales(payoffs: Any) -> list[float]:
    """HiGHS takes a very small entry for 0, so the second try makes the smallest one count."""
    sizes = np.abs(payoffs.data[payoffs.data != 0])
    return [sizes.max(), max(sizes.min(), sizes.max() / _WIDEST_RATIO)] if len(sizes) else [1.0]


def _is_proven(trees: tuple[_Tree, _Tree], payoffs: Any, x: Floats, y: Floats, extent: float) -> bool:
    """A best response must gain next to nothing, both for the payoffs' `extent` and for what is at stake.

    The stake leaves out a huge penalty that nobody incurs, beside which any mistake would look small.
    """
    sizes, value = abs(payoffs), x @ payoffs @ y
    most = _MOST_GAIN * min(extent, x @ sizes @ y)
    first = trees[0].totals(payoffs @ y - _ROUNDING * (sizes @ y))[0]
    second = trees[1].totals(-(x @ payoffs) - _ROUNDING * (x @ sizes))[0]
    return bool(max(first - value, second + value) <= most)


def _solved(trees: tuple[_Tree, _Tree], payoffs: Any, method: str) -> tuple[Floats, Floats] | None:
    """The first player's plan makes the least that it is sure of highest. The second's is the dual."""
    from scipy.optimize import linprog
    from scipy.sparse import csr_array, hstack

    (own, own_sums), (other, other_sums) = (tree.constraints() for tree in trees)
    size = trees[0].size
    found = linprog(
        np.concatenate([np.zeros(size), -other_sums]),
        hstack([-payoffs.T, other.T]),
        np.zeros(trees[1].size),
        hstack([own, csr_array((len(own_sums), len(other_sums)))]),
        own_sums,
        [(0, None)] * size + [(None, None)] * len(other_sums),
        method,
        options=_TOLERANCES | {"maxiter": 1_000 + _STEPS_A_SEQUENCE * (size + trees[1].size)},
    )
    return (found.x[:size], -found.ineqlin.marginals) if found.success else None


class _SequenceForm:
    def __init__(self, game: Choosers, outlook: Outlook, spend: Spend) -> None:
        self.trees = _Tree(), _Tree()
        self.start = outlook.at(0).gain
        """What is gained in plays that have no choice, or before the first."""
        self._constant = float(game.payoffs[game.graph.count == 0][0].sum())
        self._gains: defaultdict[tuple[int, int], float] = defaultdict(float)
        self._reaching: tuple[list, list] = [], []
        """Each player has triples: a situation, a sequence of the other's, and the dice's chance of both."""
        self._histories: defaultdict[int, defaultdict[tuple[int, int], float]]
        self._histories = defaultdict(lambda: defaultdict(float))
        for node, chance in outlook.at(0).choices:
            self._histories[node][0, 0] += chance
        nodes = np.flatnonzero(game.players >= 0)
        for node in nodes[np.argsort(outlook.ranks[nodes])].tolist():
            aheads, before = outlook.after_options(node), self.trees[0].size + self.trees[1].size
            ways = len(self._histories[node]) * sum(1 + len(ahead.choices) for ahead in aheads)
            spend(_UNITS_A_HISTORY * ways, _BYTES_A_HISTORY * ways)
            self._leave(node, int(game.players[node]), int(game.views[node]), aheads)
            new = self.trees[0].size + self.trees[1].size - before
            spend(_UNITS_A_SEQUENCE * new, _BYTES_A_SEQUENCE * new)

    def _leave(self, node: int, player: int, view: int, aheads: list[Ahead]) -> None:
        tree = self.trees[player]
        for sequences, mass in self._histories.pop(node).items():
            situation = tree.situation(sequences[player], view, node, len(aheads))
            self._reaching[player].append((situation, sequences[1 - player], mass))
            for own, ahead in enumerate(aheads, tree.situations[situation][2].start):
                after = (sequences[0], own) if player else (own, sequences[1])
                if ahead.gain:
                    self._gains[after] += mass * ahead.gain
                for later, chance in ahead.choices:
                    self._histories[later][after] += mass * chance

    def payoffs(self) -> Any:
        """Returns the first player's gain for each pair of sequences, times its chance."""
        from scipy.sparse import csr_array

        pairs = np.array([(0, 0), *self._gains])
        return csr_array(([0.0, *self._gains.values()], pairs.T), [tree.size for tree in self.trees])

    def rows(self, player: int, chances: Floats, plan: Floats, others: Floats, gains: Floats) -> list[Row]:
        """Returns a row for each situation that the player's own choices allow."""
        tree = self.trees[player]
        situations, sequences, masses = map(np.array, zip(*self._reaching[player], strict=True))
        reached, totals = np.bincount(situations, masses * others[sequences]), tree.totals(gains, chances)
        rows: list[Row] = []
        for number, (before, node, options) in enumerate(tree.situations):
            if plan[before] > 0:
                values = totals[options] / (reached[number] or np.nan) + (self._constant if player else 0)
                later = range(options.start, options.stop)
                rows.append((before, node, chances[options], later, values))
        return rows

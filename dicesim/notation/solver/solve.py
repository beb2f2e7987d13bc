"""Walks a tree, giving each node its distribution."""

from collections.abc import Iterable
from typing import assert_never

import numpy as np

from dicesim.core.measures.base import Integers
from dicesim.core.measures.outcome import Distribution
from dicesim.notation.parser import tree
from dicesim.notation.parser.tree import Node, Pool
from dicesim.notation.solver.budget import WORK, Budget, OverBudget
from dicesim.notation.solver.cuts import ALLOWANCE, Cuts
from dicesim.notation.solver.dice import rolled_again
from dicesim.notation.solver.hands import Hand
from dicesim.notation.solver.members import Pools
from dicesim.notation.solver.names import ranks_read, simplified, slots_in, views_of
from dicesim.notation.solver.odds import (
    COMPARISONS,
    Mixture,
    Odds,
    Score,
    added,
    certain,
    compared,
    folded,
    held,
    higher,
    lower,
    negated,
    outcomes,
    paired,
    possible,
    scored,
    unchanged,
)

_PICK = {"highest": higher, "lowest": lower, "or": higher, "and": lower}
_ENTRIES_REMEMBERED = 2_000_000
_ENTRIES_IN_A_KEY = 40


def solve(roll: Node, allowance: float = ALLOWANCE, work: int = WORK) -> Distribution | None:
    """The distribution of a checked roll, or None if finding it would pass the budget."""
    budget, cuts = Budget(work), Cuts(allowance)
    try:
        values, chances = possible(*_Solver(budget, cuts).number(simplified(roll, budget)))
    except (OverBudget, RecursionError):  # Hundreds of names, each built on the last, nest too deeply.
        return None
    # Rounding leaves the total a hair from 1, which would show in a certain outcome.
    return Distribution(np.ascontiguousarray(values), chances / chances.sum(), cuts.lost)


class _Solver:
    """Names are supposed to have each of their values in turn, which leaves all else independent."""

    def __init__(self, budget: Budget, cuts: Cuts) -> None:
        self._budget, self._cuts = budget, cuts
        self._pools = Pools(self.number, budget, cuts)
        self._supposed: dict[int, int] = {}
        """By slot: a number's value, or a serial number for a pool's hand."""
        self._hands_supposed = 0
        self._slots: dict[int, tuple[int, ...]] = {}
        self._remembered: dict[tuple[int | None, ...], tuple[Odds, float]] = {}
        self._room = _ENTRIES_REMEMBERED

    def number(self, node: Node) -> Odds:
        """A part is solved once for each value of the names that it uses itself."""
        self._budget.spend(0)
        if not self._supposed or isinstance(node, tree.Constant | tree.Name):
            return self._solved(node)
        if id(node) not in self._slots:
            self._slots[id(node)] = slots_in(node, self._budget)
        self._budget.spend(100 * len(self._slots[id(node)]))
        key = id(node), *map(self._supposed.get, self._slots[id(node)])
        if key in self._remembered:
            odds, lost = self._remembered[key]
        else:
            outside, self._cuts.lost = self._cuts.lost, 0.0
            odds = self._solved(node)
            lost, self._cuts.lost = self._cuts.lost, outside
            self._room -= len(odds.values) + len(key) + _ENTRIES_IN_A_KEY
            if self._room < 0:
                self._remembered, self._room = {}, _ENTRIES_REMEMBERED
            self._remembered[key] = odds, lost
        self._cuts.lost += lost
        return odds

    def _solved(self, node: Node) -> Odds:
        budget = self._budget
        match node:
            case tree.Constant(value):
                return certain(value)
            case tree.Name(slot):
                return certain(self._supposed[slot])
            case tree.Sum(terms):
                return folded(added, held(map(self.number, terms), budget), budget)
            case tree.Compare(operator, left, right):
                return compared(operator, self.number(left), self.number(right), budget)
            case tree.If(condition, then, otherwise):
                truths = outcomes(self._truth(condition), budget)
                return self._either((then if true else otherwise, chance) for true, chance in truths)
            case tree.Negate(operand):
                inner = self.number(operand)
                budget.spend(len(inner.values))
                return negated(inner)
            case tree.Absolute(operand):
                return scored(self.number(operand), np.abs, budget)
            case tree.Product(first, steps):
                odds = self.number(first)
                for step in steps:
                    odds = _stepped(odds, step.operator, self.number(step.operand), budget)
                return odds
            case tree.Extreme(end, operands):
                return folded(_PICK[end], held(map(self.number, operands), budget), budget)
            case tree.Twice(end, operand):
                with self._cuts.times(2):
                    inner = self.number(operand)
                return _PICK[end](inner, inner, budget)
            case tree.Again(operand, style):
                with self._cuts.times(1 + node.chance if style == "once" else 1 / (1 - node.chance)):
                    inner = self.number(operand)
                return rolled_again(inner, node, budget, self._cuts)
            case tree.Logic(operator, operands):
                return folded(_PICK[operator], list(map(self._truth, operands)), budget)
            case tree.Not(operand):
                return compared("==", self.number(operand), certain(0), budget)
            case tree.Nth(pool, rank):
                return self._pools.nth(pool, rank)
            case tree.Matches(pool):
                return self._pools.matches(pool)
            case tree.Count():
                return self._count(node)
            case tree.Let(bindings, body):
                return self._let(bindings[0], body)
            case _ if isinstance(node, Pool):
                return self._pools.total(node, unchanged)
        assert_never(node)

    def _truth(self, node: Node) -> Odds:
        return compared("!=", self.number(node), certain(0), self._budget)

    def _either(self, branches: Iterable[tuple[Node, float]]) -> Odds:
        mixture = Mixture(self._budget)
        for node, chance in branches:
            with self._cuts.times(chance):
                mixture.add(self.number(node), 0, chance)
        return mixture.odds()

    def _count(self, count: tree.Count) -> Odds:
        mixture = Mixture(self._budget)
        for target, chance in outcomes(self.number(count.target), self._budget):
            with self._cuts.times(chance):
                mixture.add(self._pools.total(count.pool, _successes(count, target)), 0, chance)
        return mixture.odds()

    def _let(self, binding: tree.Binding, body: Node) -> Odds:
        slot, mixture = binding.slot, Mixture(self._budget)
        cases: Iterable[tuple[int | Hand, float]]
        if isinstance(binding.value, Pool):
            cases = self._distinct_hands(slot, binding.value, body)
        else:
            cases = outcomes(self.number(binding.value), self._budget)
        for value, chance in cases:
            self._suppose(slot, value)
            with self._cuts.times(chance):
                mixture.add(self.number(body), 0, chance)
        del self._supposed[slot]
        return mixture.odds()

    def _distinct_hands(self, slot: int, pool: Pool, body: Node) -> Iterable[tuple[Hand, float]]:
        """One hand stands for all those that the body cannot tell from it."""
        views = views_of(slot, body, self._budget)
        if views is None:
            return self._pools.hands(pool).items()
        if ranks := ranks_read(views):
            pool = tree.Keep(pool, "highest", ranks)
        scores = [
            _successes(view, view.target.value)
            for view in views
            if isinstance(view, tree.Count) and isinstance(view.target, tree.Constant)
        ]
        if len(scores) < len(views):  # Another kind of view may tell apart members that the counts do not.
            scores = []
        alike: dict[tuple[int, ...], tuple[Hand, float]] = {}
        for hand, chance in self._pools.hands(pool, scores).items():
            self._suppose(slot, hand)
            seen = tuple(int(self.number(view).values[0]) for view in views)
            alike[seen] = hand, chance + (alike[seen][1] if seen in alike else 0)
        return alike.values()

    def _suppose(self, slot: int, value: int | Hand) -> None:
        if isinstance(value, tuple):
            self._hands_supposed += 1
            self._pools.named[slot], value = value, self._hands_supposed
        self._supposed[slot] = value


def _stepped(left: Odds, operator: str, right: Odds, budget: Budget) -> Odds:
    if operator == "ceil":
        return negated(paired(np.floor_divide, negated(left), right, budget))
    return paired(np.multiply if operator == "*" else np.floor_divide, left, right, budget)


def _successes(count: tree.Count, target: int) -> Score:
    def score(values: Integers) -> Integers:
        scores = COMPARISONS[count.operator](values, target).astype(np.int64)
        if count.failure:
            scores -= COMPARISONS[count.failure.operator](values, count.failure.value)
        return scores

    return score

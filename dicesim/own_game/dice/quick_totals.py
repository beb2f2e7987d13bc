"""`dice.total` in plain Python: each part of a roll becomes a function, once for each text.

The functions throw the same dice in the same order as `totals.members`, which compiled games use.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from dicesim.notation.parser import tree
from dicesim.notation.solver.odds import COMPARISONS
from dicesim.own_game.dice.totals import roll_of

Named = dict[int, list[int]] | None
"""This holds the members of each name, by its slot."""
Number = Callable[[Any, Named], int]
Pool = Callable[[Any, Named], list[int]]
"""Both are given the dice. A pool's list is a new one, which the caller may change."""
Plan = tuple[int, tuple[int, ...], Number | None]
"""A roll is the sum of a bonus, some plain dice with these sides, and any rest, which is thrown last."""

_STEPS = {"*": operator.mul, "//": operator.floordiv, "ceil": lambda left, right: -(-left // right)}
_MOST_DICE_LISTED = 100


def plan_of(text: Any) -> Plan:
    return _plan(roll_of(text).tree)


def _plan(node: tree.Node) -> Plan:
    bonus, all_sides, rest = 0, list[int](), list[Number]()
    for term in _terms(node):
        match term:
            case tree.Constant(value):
                bonus += value
            case tree.Negate(tree.Constant(value)):
                bonus -= value
            case tree.Dice(count, die) if die.consecutive and count <= _MOST_DICE_LISTED and not rest:
                bonus += count * (die.low - 1)
                all_sides += [die.sides] * count
            case _:
                rest.append(_term(term))
    if len(rest) > 1:
        return bonus, tuple(all_sides), partial(_reduced, sum, rest)
    return bonus, tuple(all_sides), rest[0] if rest else None


def _terms(node: tree.Node) -> Iterator[tree.Node]:
    if isinstance(node, tree.Sum):
        for term in node.terms:
            yield from _terms(term)
    else:
        yield node


def _number(node: tree.Node) -> Number:
    bonus, all_sides, rest = _plan(node)

    def total(dice: Any, named: Named) -> int:
        found = bonus
        for sides in all_sides:
            found += dice.d(sides)
        return found + rest(dice, named) if rest else found

    return rest if rest and not bonus and not all_sides else total


def _numbers(nodes: Iterable[tree.Node]) -> list[Number]:
    return list(map(_number, nodes))


def _reduced(reduce: Callable[[list[int]], int], parts: list[Number], dice: Any, named: Named) -> int:
    """Every part is thrown, even where an earlier one settles the result."""
    return int(reduce([part(dice, named) for part in parts]))


def _term(node: tree.Node) -> Number:
    match node:
        case tree.Negate(operand) | tree.Absolute(operand) | tree.Not(operand):
            part = _number(operand)
            if isinstance(node, tree.Not):
                return lambda dice, named: 0 if part(dice, named) else 1
            change = operator.neg if isinstance(node, tree.Negate) else operator.abs
            return lambda dice, named: change(part(dice, named))
        case tree.Product(first, steps):
            return partial(
                _product, _number(first), [(_STEPS[s.operator], _number(s.operand)) for s in steps]
            )
        case tree.Extreme(end, operands):
            return partial(_reduced, max if end == "highest" else min, _numbers(operands))
        case tree.Twice(end, operand):
            part, pick = _number(operand), max if end == "highest" else min
            return lambda dice, named: pick(part(dice, named), part(dice, named))
        case tree.Logic(word, operands):
            return partial(_reduced, all if word == "and" else any, _numbers(operands))
        case tree.Compare(sign, left, right):
            test, (one, other) = COMPARISONS[sign], _numbers([left, right])
            return lambda dice, named: 1 if test(one(dice, named), other(dice, named)) else 0
        case tree.If(condition, then, otherwise):
            holds, one, other = _numbers([condition, then, otherwise])
            return lambda dice, named: one(dice, named) if holds(dice, named) else other(dice, named)
        case tree.Again(operand):
            return partial(_again, node, _number(operand))
        case tree.Let(bindings, body):
            return partial(_let, [(each.slot, _pool(each.value)) for each in bindings], _number(body))
        case tree.Count(pool, sign, target, failure):
            return partial(_count, _pool(pool), COMPARISONS[sign], _number(target), failure)
        case tree.Nth(pool, rank):
            members = _pool(pool)
            return lambda dice, named: sum(sorted(members(dice, named), reverse=True)[rank - 1 : rank])
        case tree.Matches(pool):
            members = _pool(pool)
            return lambda dice, named: max(Counter(members(dice, named)).values(), default=0)
    members = _pool(node)
    return lambda dice, named: sum(members(dice, named))


def _pool(node: tree.Node) -> Pool:
    """A number is a pool of one."""
    match node:
        case tree.Dice(count, die):
            return _dice(count, die)
        case tree.ModifiedDice(count, die):
            return partial(_modified, node, _number(count), _face(die))
        case tree.Keep(pool, "highest", count):
            return _sliced(_pool(pool), slice(-count, None) if count else slice(0))
        case tree.Keep(pool, _, count):
            return _sliced(_pool(pool), slice(count))
        case tree.Drop(pool, lowest, highest):
            return _sliced(_pool(pool), slice(lowest, -highest or None))
        case tree.Name(slot) | tree.NamedPool(slot):
            return lambda _, named: named[slot].copy()  # type: ignore[index]
        case tree.Join(pools):
            joined = list(map(_pool, pools))
            return lambda dice, named: [member for each in joined for member in each(dice, named)]
        case tree.Repeat(count, operand):
            part = _number(operand)
            return lambda dice, named: [part(dice, named) for _ in range(count)]
    parts = _numbers(node.members if isinstance(node, tree.Group) else [node])
    return lambda dice, named: [part(dice, named) for part in parts]


def _sliced(pool: Pool, kept: slice) -> Pool:
    def members(dice: Any, named: Named) -> list[int]:
        found = pool(dice, named)
        found.sort()
        return found[kept]

    return members


def _dice(count: int, die: tree.Die) -> Pool:
    sides, face, turns = die.sides, _face(die), range(count)

    def plain(dice: Any, _: Named) -> list[int]:
        found = []
        for _turn in turns:
            found.append(dice.d(sides))
        return found

    return plain if die.consecutive and die.low == 1 else lambda dice, _: [face(dice) for _turn in turns]


def _face(die: tree.Die) -> Callable[[Any], int]:
    sides, shift, runs = die.sides, die.low - 1, die.runs

    def among_runs(dice: Any) -> int:
        index = dice.d(sides) - 1
        for low, high, copies in runs:
            if index < (high - low + 1) * copies:
                break
            index -= (high - low + 1) * copies
        return low + index // copies

    return (lambda dice: dice.d(sides) + shift) if die.consecutive else among_runs


def _modified(
    node: tree.ModifiedDice, count: Number, throw: Callable[[Any], int], dice: Any, named: Named
) -> list[int]:
    found, reroll, explode = [], node.reroll, node.explode
    for _ in range(count(dice, named)):
        face = throw(dice)
        while reroll and _meets(face, reroll.condition):
            face = throw(dice)
            if reroll.once:
                break
        found.append(face)
        while explode and _meets(face, explode.condition):
            face = throw(dice)
            if explode.style == "compound":
                found[-1] += face
            else:
                found.append(face - 1 if explode.style == "penetrating" else face)
    if node.minimum is not None:
        found = [max(member, node.minimum) for member in found]
    if node.maximum is not None:
        found = [min(member, node.maximum) for member in found]
    return found


def _meets(value: int, condition: tree.Condition) -> bool:
    return COMPARISONS[condition.operator](value, condition.value)


def _product(first: Number, steps: Sequence[tuple[Any, Number]], dice: Any, named: Named) -> int:
    value = first(dice, named)
    for step, operand in steps:
        value = step(value, operand(dice, named))
    return value


def _again(node: tree.Again, part: Number, dice: Any, named: Named) -> int:
    value = last = part(dice, named)
    while any(_meets(last, condition) for condition in node.conditions):
        last = part(dice, named)
        value = value + last if node.style == "explode" else last
        if node.style == "once":
            break
    return value


def _let(bindings: list[tuple[int, Pool]], body: Number, dice: Any, named: Named) -> int:
    named = {} if named is None else named
    for slot, pool in bindings:
        named[slot] = pool(dice, named)
    return body(dice, named)


def _count(
    pool: Pool, test: Any, target: Number, failure: tree.Condition | None, dice: Any, named: Named
) -> int:
    members, mark, count = pool(dice, named), target(dice, named), 0
    for member in members:
        if test(member, mark):
            count += 1
        if failure and _meets(member, failure):
            count -= 1
    return count

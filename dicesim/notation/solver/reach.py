"""Where the totals lie that the solver left out by cutting explosions short.

The parser's bounds hold except for very long explosions. These hold for explosions of any length.
"""

import math
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

from dicesim.core.truncation import LeftOut
from dicesim.notation.parser import tree
from dicesim.notation.parser.bounds import Survey
from dicesim.notation.parser.faces import faces_meeting
from dicesim.notation.parser.tree import ModifiedDice, Node


class _Reach(NamedTuple):
    low: float
    high: float
    low_if_cut: float
    high_if_cut: float
    """This and `low_if_cut` are the range given that an explosion was cut: empty if none can be."""


def left_out_of(roll: Node, truncated: float, allowance: float) -> LeftOut:
    reach = _reach(roll, allowance)
    return LeftOut(truncated, reach.low_if_cut, reach.high_if_cut, is_measured=True)


def _between(low: float, high: float) -> _Reach:
    return _Reach(low, high, low, high)


def _reach(node: Node, allowance: float) -> _Reach:
    """Names are never met, since a roll that binds any is not looked into."""
    if not _explodes(node):
        bounds = Survey().number(node)
        return _Reach(bounds.low, bounds.high, math.inf, -math.inf)
    match node:
        case tree.Sum(terms):
            return _added([_reach(term, allowance) for term in terms])
        case tree.Negate(operand):
            inner = _reach(operand, allowance)
            return _Reach(-inner.high, -inner.low, -inner.high_if_cut, -inner.low_if_cut)
        case tree.Extreme("highest", operands) | tree.Keep(tree.Group(operands), "highest", 1):
            each = [_reach(operand, allowance) for operand in operands]
            low, high = max(part.low for part in each), max(part.high for part in each)
            return _Reach(low, high, max(low, min(part.low_if_cut for part in each)), high)
        case tree.Twice("highest", operand):
            inner = _reach(operand, allowance)
            return inner._replace(high_if_cut=inner.high)
        case (
            tree.Compare()
            | tree.Logic()
            | tree.Not()
            | tree.Let(_, tree.Compare() | tree.Logic() | tree.Not())
        ):
            return _between(0, 1)
        case ModifiedDice() if _only_rises(node):
            return _rising(node, node, allowance)
        case tree.Keep(ModifiedDice(explode=tree.Explode(_, style)) as dice, end, count) if _only_rises(dice):
            if style != "compound":
                return _between(Survey().number(node).low, count * max(dice.die.high, dice.minimum or 0))
            if end == "highest" and count:
                return _rising(node, dice, allowance)
        case tree.Count(ModifiedDice() as dice, operator, tree.Constant(target), None) if _only_rises(dice):
            explosions, face = _cut_explosions(dice, allowance)
            all_count = (
                operator == ">=" and face >= target and dice.explode and dice.explode.style != "compound"
            )
            return _Reach(0, math.inf, explosions if all_count else 0, math.inf)
    return _between(-math.inf, math.inf)


def _added(terms: list[_Reach]) -> _Reach:
    cut = [
        (term, terms[:at] + terms[at + 1 :]) for at, term in enumerate(terms) if term.low_if_cut < math.inf
    ]
    return _Reach(
        sum(term.low for term in terms),
        sum(term.high for term in terms),
        min(term.low_if_cut + sum(other.low for other in others) for term, others in cut),
        max(term.high_if_cut + sum(other.high for other in others) for term, others in cut),
    )


def _only_rises(dice: ModifiedDice) -> bool:
    """Whether a further explosion can only add to the total."""
    return dice.die.low >= 1 and dice.maximum is None and not _explodes(dice.count)


def _rising(node: Node, dice: ModifiedDice, allowance: float) -> _Reach:
    """Find the reach of a `node` that counts every explosion of the die that was cut."""
    low = Survey().number(node).low
    explosions, face = _cut_explosions(dice, allowance)
    last_roll = 0 if dice.explode and dice.explode.style == "penetrating" else dice.die.low
    return _Reach(low, math.inf, max(low, explosions * face + last_roll), math.inf)


def _cut_explosions(dice: ModifiedDice, allowance: float) -> tuple[int, int]:
    """The fewest explosions in a run that was cut, and the least that each adds."""
    assert dice.explode
    condition, sides = dice.explode.condition, dice.die.sides
    if not (faces := faces_meeting(dice.die, condition)):
        return 0, 0
    # A reroll can make the first explosion rarer, and so the cut earlier.
    rarest = allowance * sides**2 if dice.reroll else allowance
    explosions = max(0, math.ceil(math.log(rarest) / math.log(faces / sides) - 1e-6))
    face = dice.die.low if condition.operator == "<=" else max(condition.value, dice.die.low)
    return explosions, face - 1 if dice.explode.style == "penetrating" else face


def _explodes(root: Node) -> bool:
    waiting: list[Any] = [root]
    while waiting:
        part = waiting.pop()
        if isinstance(part, tree.Explode) or (isinstance(part, tree.Again) and part.style == "explode"):
            return True
        if isinstance(part, tuple):
            waiting += part
        elif is_dataclass(part) and not isinstance(part, tree.Die):
            waiting += [getattr(part, field.name) for field in fields(part)]
    return False

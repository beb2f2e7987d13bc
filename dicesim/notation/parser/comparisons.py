"""Comparisons written against dice, with no space. Most other dice rollers then count dice."""

import re
from functools import partial
from typing import NamedTuple

from dicesim.notation.parser import tree
from dicesim.notation.parser.foreign import by_face
from dicesim.notation.parser.mistakes import Fix, Mistake
from dicesim.notation.parser.scope import Scope
from dicesim.notation.parser.spelling import as_typed, modifiable, spell_number
from dicesim.notation.parser.term import AGAINST_ROLL20, INCLUSIVE, STRICT, Modifier, Term
from dicesim.notation.parser.tree import Constant, Group, Node, Pool

_NUMBER = re.compile(r"\s*(\d{1,18})(?!\d|\s*d)")
_TO_COUNT, _TO_COMPARE = "to count dice", "to compare the total"


class Compared(NamedTuple):
    """The left side of a comparison, and its sign."""

    left: Node
    operator: tree.Comparator
    at: int
    stop: int
    against: Pool | None
    """The dice that come straight before the sign, with no bracket between."""
    last_term: Term | None

    def spaced(self, purpose: str) -> Fix:
        return Fix(self.at, self.stop, f" {self.operator} ", purpose)

    @property
    def in_roll20(self) -> str:
        return {"<": "<=", ">": ">="}.get(self.operator, self.operator)


def check_comparison(compared: Compared, right: Node, scope: Scope) -> None:
    """Any mistake or warning is noted by place, for `count(...)` to withdraw."""
    if scope.text[compared.at - 1].isspace():
        return
    pool, number = compared.against, _NUMBER.match(scope.text, compared.stop)
    if pool and _has_several(pool, scope):
        scope.doubts[compared.at] = partial(_count_or_total, compared, pool, right, scope)
    elif isinstance(pool, Group) and (count := _count_in_braces(compared, pool, right, scope)):
        message = "This compares the total, but Roll20 counts the dice that pass."
        scope.warn(Mistake(compared.at, message, count, compared.spaced(_TO_COMPARE)))
    elif number and compared.last_term and scope.text[compared.at - 1] in "kK":
        scope.warn(_kept_by_face(compared, compared.last_term, number))
    elif number and pool and (compared.left is not pool or not isinstance(right, Constant)):
        alone = f"({scope.typed(pool)}{compared.operator}{number[1]})"
        fix = Fix(scope.span(pool)[0], number.end(), alone, "to compare only that die")
        message = "This compares all of each side, but other rollers compare only the die before the sign."
        scope.warn_if_pasted(Mistake(compared.at, message, fix, compared.spaced(_TO_COMPARE)))
    elif number and compared.operator in ("<", ">") and scope.constant(compared.left) is None:
        inclusive = Fix(compared.at, compared.stop, compared.in_roll20, INCLUSIVE)
        message = f"{compared.operator} {AGAINST_ROLL20}, as it does here."
        scope.warn_if_pasted(Mistake(compared.at, message, inclusive, compared.spaced(STRICT)))


def _has_several(pool: Pool, scope: Scope) -> bool:
    size = pool.count if isinstance(pool, tree.Keep) else scope.size(pool)
    return size is None or size > 1


def _count_or_total(compared: Compared, pool: Pool, right: Node, scope: Scope) -> Mistake:
    message = "Some dice rollers count the dice that pass this, and others compare the total."
    return Mistake(compared.at, message, *_counts(compared, pool, right, scope), compared.spaced(_TO_COMPARE))


def _counts(compared: Compared, pool: Pool, right: Node, scope: Scope) -> list[Fix]:
    number, start = _NUMBER.match(scope.text, compared.stop), scope.span(pool)[0]
    if not number or compared.operator == "!=" or isinstance(pool, tree.NamedPool):
        count = f"count({scope.typed(pool)} {compared.operator} {scope.typed(right)})"
        return [Fix(start, scope.span(right)[1], count, _TO_COUNT)]
    cs = Modifier("cs", compared.operator.replace("==", "="), int(number[1]), compared.at, number.end())
    if cs.strict == cs:
        return [cs.replaced(cs, _TO_COUNT)]
    return [
        cs.replaced(cs.inclusive, f"{_TO_COUNT} as Roll20 does"),
        cs.replaced(cs.strict, f"{_TO_COUNT} as the others do"),
    ]


def _count_in_braces(compared: Compared, group: Group, right: Node, scope: Scope) -> Fix | None:
    """Roll20 tests each die in the braces, after adding any bonus to it."""
    (member,) = group.members
    parts = member.terms if isinstance(member, tree.Sum) else (member,)
    pools = [part for part in parts if isinstance(part, Pool)]
    bonuses = [part.value for part in parts if isinstance(part, Constant)]
    if len(pools) + len(bonuses) < len(parts) or compared.operator == "!=" or not pools:
        return None
    if len(pools) == 1 and not _has_several(pools[0], scope):
        return None
    dice = modifiable(pools[0] if len(pools) == 1 else tree.Join(tuple(pools)))
    if isinstance(right, Constant):
        count = f"{dice}cs{compared.in_roll20.replace('==', '=')}{spell_number(right.value - sum(bonuses))}"
    else:
        target = tree.Sum((right, Constant(-sum(bonuses)))) if bonuses else right
        count = f"count({dice} {compared.in_roll20} {as_typed(target)})"
    return Fix(scope.span(group)[0], scope.span(right)[1], count, f"{_TO_COUNT} as Roll20 does")


def _kept_by_face(compared: Compared, term: Term, number: re.Match[str]) -> Mistake:
    keep = Modifier("k", compared.operator, int(number[1]), term.modifiers[-1].at, number.end())
    fixes = by_face(Term(term.operand, (*term.modifiers[:-1], keep), term.scope), keep, "to keep those")
    message = "This compares the highest die, but Avrae keeps every die that passes."
    return Mistake(compared.at, message, *fixes, compared.spaced("to compare the highest"))

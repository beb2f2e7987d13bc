"""`dice.total` in a form that Numba can compile. Plain Python throws the same dice by `quick_totals.py`.

A roll becomes a flat list of integers. Each part of the roll is a record there: its kind, its number of
fields, and then those fields.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from dicesim.core.errors import InputError
from dicesim.notation.parse import Roll, parse
from dicesim.notation.parser import tree

(NUMBER, DICE, NAME, LET, IF, AGAIN, REPEAT, JOIN, KEEP, DROP, NTH, COUNT, MATCHES) = range(13)
(NEGATE, ABSOLUTE, NOT, SUM, TIMES, FLOOR, CEIL, HIGHER, LOWER, AND, OR, COMPARE) = range(13, 25)
_TESTS = ("==", "!=", "<", "<=", ">", ">=", "never")
_SEPARATE, _COMPOUND, _PENETRATING = range(3)
_ONCE, _UNTIL, _EXPLODE = range(3)
_NEVER = (_TESTS.index("never"), 0)
_NO_LIMIT = 2**63 - 1


def roll_of(text: Any) -> Roll:
    if not isinstance(text, str):
        raise TypeError(f'total takes a roll as text, such as "3d6+2", not {text!r}')
    try:
        return parse(text)
    except InputError as error:
        raise ValueError(str(error)) from None


@lru_cache(maxsize=1024)
def code_of(text: str) -> list[int]:
    """The code starts with the index of the whole roll's record, and the number of its names."""
    writer = _Writer()
    writer.code[0] = writer.part(roll_of(text).tree)
    return writer.code


class _Writer:
    def __init__(self) -> None:
        self.code = [0, 0]

    def record(self, kind: int, *fields: int) -> int:
        self.code += [kind, len(fields), *fields]
        return len(self.code) - len(fields) - 2

    def parts(self, nodes: Iterable[tree.Node]) -> list[int]:
        return [self.part(node) for node in nodes]

    def part(self, node: tree.Node) -> int:
        match node:
            case tree.Constant(value):
                return self.record(NUMBER, value)
            case tree.Dice(count, die):
                return self.part(tree.ModifiedDice(tree.Constant(count), die))
            case tree.ModifiedDice():
                return self._dice(node)
            case tree.Name(slot) | tree.NamedPool(slot):
                return self.record(NAME, slot)
            case tree.Let(bindings, body):
                self.code[1] = max(self.code[1], *(each.slot + 1 for each in bindings))
                pairs = [field for each in bindings for field in (each.slot, self.part(each.value))]
                return self.record(LET, self.part(body), *pairs)
            case tree.Product(first, steps):
                record = self.part(first)
                for step in steps:
                    record = self.record(
                        {"*": TIMES, "//": FLOOR, "ceil": CEIL}[step.operator],
                        record,
                        self.part(step.operand),
                    )
                return record
            case tree.Again(operand, style, conditions):
                tests = [field for condition in conditions for field in _test(condition)]
                return self.record(
                    AGAIN, self.part(operand), ("once", "until", "explode").index(style), *tests
                )
            case tree.Count(pool, operator, target, failure):
                return self.record(
                    COUNT, *self.parts([pool, target]), _TESTS.index(operator), *_test(failure)
                )
            case tree.Keep(pool, end, count):
                return self.record(KEEP, self.part(pool), end == "highest", count)
            case tree.Drop(pool, lowest, highest):
                return self.record(DROP, self.part(pool), lowest, highest)
            case tree.Nth(operand, number) | tree.Repeat(number, operand):
                return self.record(NTH if isinstance(node, tree.Nth) else REPEAT, self.part(operand), number)
            case tree.Group(members):
                return self.record(JOIN, *(self.record(SUM, member) for member in self.parts(members)))
            case tree.Compare(operator, left, right):
                return self.record(COMPARE, *self.parts([left, right]), _TESTS.index(operator))
        kind, operands = _kind_and_operands(node)
        return self.record(kind, *self.parts(operands))

    def _dice(self, dice: tree.ModifiedDice) -> int:
        reroll, explode = dice.reroll, dice.explode
        return self.record(
            DICE,
            self.part(dice.count),
            dice.die.sides,
            *_test(reroll.condition if reroll else None),
            bool(reroll and reroll.once),
            *_test(explode.condition if explode else None),
            ("separate", "compound", "penetrating").index(explode.style) if explode else _SEPARATE,
            -_NO_LIMIT if dice.minimum is None else dice.minimum,
            _NO_LIMIT if dice.maximum is None else dice.maximum,
            *(field for run in dice.die.runs for field in run),
        )


def _test(condition: tree.Condition | None) -> tuple[int, int]:
    return (_TESTS.index(condition.operator), condition.value) if condition else _NEVER


def _kind_and_operands(node: Any) -> tuple[int, Iterable[tree.Node]]:
    match node:
        case tree.Extreme(end, operands):
            return HIGHER if end == "highest" else LOWER, operands
        case tree.Twice(end, operand):
            return HIGHER if end == "highest" else LOWER, [operand, operand]
        case tree.Logic(word, operands):
            return AND if word == "and" else OR, operands
        case tree.If(condition, then, otherwise):
            return IF, [condition, then, otherwise]
        case tree.Sum(parts) | tree.Join(parts):
            return SUM if isinstance(node, tree.Sum) else JOIN, parts
        case tree.Matches(pool):
            return MATCHES, [pool]
    return {tree.Negate: NEGATE, tree.Absolute: ABSOLUTE, tree.Not: NOT}[type(node)], [node.operand]


# The rest is compiled as it stands, so it keeps to what Numba knows.
def total(dice: Any, code: Any, at: int, names: int) -> int:
    return sum(members(dice, code, at, [[0] for _ in range(names + 1)]))


def members(dice: Any, code: Any, at: int, named: list[list[int]]) -> list[int]:
    """Return the members of a pool. A number is a pool of one."""
    kind, first, end = code[at], at + 2, at + 2 + code[at + 1]
    if kind == NUMBER:
        return [code[first]]
    if kind == NAME:
        return named[code[first]].copy()
    if kind == LET:
        for pair in range(first + 1, end, 2):
            named[code[pair]] = members(dice, code, code[pair + 1], named)
    found = members(dice, code, code[first], named) if kind != REPEAT else [0][:0]
    value = sum(found)
    if kind == DICE:
        return thrown(dice, code, first, value)
    if kind == REPEAT:
        for _ in range(code[first + 1]):
            found.append(sum(members(dice, code, code[first], named)))
    elif kind == JOIN:
        for field in range(first + 1, end):
            found.extend(members(dice, code, code[field], named))
    elif kind == AGAIN:
        last, style = value, code[first + 1]
        while meets_any(last, code, first + 2, end):
            last = sum(members(dice, code, code[first], named))
            value = value + last if style == _EXPLODE else last
            if style == _ONCE:
                break
        found = [value]
    elif kind == IF:
        found = [sum(members(dice, code, code[first + (1 if value else 2)], named))]
    elif kind in (COUNT, COMPARE):
        target = sum(members(dice, code, code[first + 1], named))
        found = [counted(found if kind == COUNT else [value], target, code, first + 2, end)]
    elif KEEP <= kind <= MATCHES:
        found = ranked(kind, sorted(found), code, first)
    else:
        for field in range(first + 1, end if kind != LET else 0):
            value = combined(kind, value, sum(members(dice, code, code[field], named)))
        found = [
            -value
            if kind == NEGATE
            else abs(value)
            if kind == ABSOLUTE
            else int(not value)
            if kind == NOT
            else value
        ]
    return found


def thrown(dice: Any, code: Any, first: int, count: int) -> list[int]:
    found, style, low, high = [0][:0], code[first + 7], code[first + 8], code[first + 9]
    for _ in range(count):
        member = face = face_of(dice, code, first)
        while meets(face, code[first + 2], code[first + 3]):
            member = face = face_of(dice, code, first)
            if code[first + 4]:
                break
        while meets(face, code[first + 5], code[first + 6]):
            face = face_of(dice, code, first)
            if style != _COMPOUND:
                found.append(min(max(member, low), high))
            member = member + face if style == _COMPOUND else face - 1 if style == _PENETRATING else face
        found.append(min(max(member, low), high))
    return found


def face_of(dice: Any, code: Any, first: int) -> int:
    index, run = dice.d(code[first + 1]) - 1, first + 10
    while index >= (code[run + 1] - code[run] + 1) * code[run + 2]:
        index, run = index - (code[run + 1] - code[run] + 1) * code[run + 2], run + 3
    return code[run] + index // code[run + 2]


def meets(value: int, test: int, other: int) -> bool:
    """`test` is an index in `_TESTS`."""
    if test < 2:
        return (value == other) == (test == 0)
    if test < 4:
        return value < other or (test == 3 and value == other)
    return test < 6 and (value > other or (test == 5 and value == other))


def meets_any(value: int, code: Any, first: int, end: int) -> bool:
    return len([1 for test in range(first, end, 2) if meets(value, code[test], code[test + 1])]) > 0


def counted(found: list[int], target: int, code: Any, first: int, end: int) -> int:
    successes = len([1 for member in found if meets(member, code[first], target)])
    return successes - len([1 for member in found if meets_any(member, code, first + 1, end)])


def ranked(kind: int, rising: list[int], code: Any, first: int) -> list[int]:
    size = len(rising)
    if kind == MATCHES:
        return [max([rising.count(member) for member in rising] + [0])]
    if kind == NTH:
        return [rising[size - code[first + 1]] if code[first + 1] <= size else 0]
    if kind == DROP:
        return rising[code[first + 1] : max(0, size - code[first + 2])]
    return rising[max(0, size - code[first + 2]) :] if code[first + 1] else rising[: code[first + 2]]


def combined(kind: int, left: int, right: int) -> int:
    if kind == SUM:
        return left + right
    if kind == TIMES:
        return left * right
    if kind in (FLOOR, CEIL):
        return left // right if kind == FLOOR else -(-left // right)
    if kind in (HIGHER, LOWER):
        return max(left, right) if kind == HIGHER else min(left, right)
    return int(left != 0 and right != 0) if kind == AND else int(left != 0 or right != 0)

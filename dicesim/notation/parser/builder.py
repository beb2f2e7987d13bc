"""Makes the tree's nodes as the parser meets them: one method for each rule of the grammar."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Any, Literal, TypeVar, cast

from lark import Token

from dicesim.notation.parser import tree
from dicesim.notation.parser.comparisons import Compared, check_comparison
from dicesim.notation.parser.faces import die_of
from dicesim.notation.parser.functions import FUNCTIONS, called, misused
from dicesim.notation.parser.intervals import LARGEST, too_large
from dicesim.notation.parser.mistakes import Fix, Mistake, UnknownName
from dicesim.notation.parser.modifiers import apply_modifiers
from dicesim.notation.parser.scope import Scope, Solve
from dicesim.notation.parser.term import SHORT_FOR, Modifier, Term
from dicesim.notation.parser.tree import Constant, Die, Negate, Node, Pool, Product, Run, Step, Sum

_RESERVED = {"d", "and", "or", "not", *FUNCTIONS}
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!="})
_FOREIGN_PARTS = re.compile(r"(mt?\d*(?=[<>=])|[a-z!]+?(?=!=)|[a-z!]+)([<>=!]*)(\d*)")
_SORTING = "s"
_NAMED_DICE = {
    "%": Die((Run(1, 100),)),
    "f": tree.FATE_DIE,
    "f.1": Die((Run(-1, -1), Run(0, 0, 4), Run(1, 1))),
    "f.2": tree.FATE_DIE,
}
Part = TypeVar("Part")


def _placed(rule: Callable[..., Part]) -> Callable[..., Part]:
    """Notes the text that a rule's result came from, so that a fix can replace just that."""

    @wraps(rule)
    def build(builder: "Builder", *parts: Any) -> Part:
        scope, first = builder.scope, parts[1] if parts[0] is None else parts[0]
        start, stop = _span(first, scope)[0], _span(parts[-1], scope)[1]
        part = rule(builder, *parts)
        scope.place(part, start, stop)
        return part

    return build


def reserved(name: str, at: int) -> Mistake:
    return Mistake(at, f"{name[:30]!r} is part of the notation, so it cannot be a name. Choose another.")


class Builder:
    def __init__(self, solve: Solve) -> None:
        self._solve = solve

    def begin(self, plain: str, text: str) -> None:
        self.scope = Scope(plain, text, self._solve)
        self._last_term: Term | None = None
        # The operand that was read last, if it is dice or a pool with no bracket after it.
        self._bare: Node | None = None

    def let(self, *parts: Any) -> Node:
        *bindings, body = parts
        for binding in bindings:
            self.scope.release(binding)
        return tree.Let(tuple(bindings), body, at=bindings[0].at)

    def binding(self, start: Token, value: Node) -> tree.Binding:
        name = start[:-1].rstrip()
        if name in _RESERVED:
            raise reserved(name, _place(start))
        return self.scope.bind(name, value, _place(start))

    @_placed
    def name(self, name: Token) -> Node:
        self._bare = None
        if name in FUNCTIONS:
            raise UnknownName(_place(name), misused(name, _place(name)).message)
        return self.scope.look_up(str(name), _place(name))

    def either(self, *operands: Node) -> Node:
        return _logic("or", operands)

    def both(self, *operands: Node) -> Node:
        return _logic("and", operands)

    def denied(self, *parts: Any) -> Node:
        *words, operand = parts
        once = tree.Not(operand, at=_place(words[0]))
        return once if len(words) % 2 else tree.Not(once, at=once.at)

    def compared(self, left: Node, sign: Token) -> Compared:
        operator = cast(tree.Comparator, sign.translate(_SIGNS))
        against = self._bare if isinstance(self._bare, Pool) else None
        at, term = _place(sign), self._last_term
        term = term if term and term.modifiers[-1].stop == at else None
        return Compared(left, operator, at, at + len(sign), against, term)

    def comparison(self, first: Compared, *rest: Any) -> Node:
        if len(rest) > 1:
            raise Mistake(
                rest[0].at,
                "Comparisons cannot be chained. Name the roll and use and, as in a = d6; 2 < a and a < 5.",
            )
        check_comparison(first, rest[0], self.scope)
        return tree.Compare(first.operator, first.left, rest[0], at=first.at)

    @_placed
    def number(self, digits: Token) -> Node:
        self._bare = None
        significant = digits.lstrip("0") or "0"
        # Python refuses to convert thousands of digits, so the length is looked at first.
        if len(significant) > len(str(LARGEST)):
            raise too_large(_place(digits))
        return Constant(int(significant), at=_place(digits))

    @_placed
    def brackets(self, opening: Token, inside: Node, closing: Token) -> Node:
        self._bare = None
        return inside

    @_placed
    def sum(self, first: Node, *rest: Any) -> Node:
        terms = [first]
        for sign, term in zip(rest[::2], rest[1::2], strict=True):
            terms.append(_negated(term, term.at) if sign == "-" else term)
        flat = (part for term in terms for part in (term.terms if isinstance(term, Sum) else (term,)))
        return Sum(tuple(flat), at=first.at)

    @_placed
    def product(self, first: Node, *rest: Any) -> Node:
        steps: list[Step] = []
        start = self.scope.span(first)[0]
        if isinstance(first, Product):
            steps += first.steps
            first = first.first
        for operator, operand in zip(rest[::2], rest[1::2], strict=True):
            if operator == "/":
                at, stop = _place(operator), self.scope.span(operand)[1]
                self.scope.doubts[at] = partial(_unrounded, self.scope.text, start, at, stop)
            steps += _steps(operator, operand)
        return Product(first, tuple(steps), at=first.at)

    @_placed
    def signed(self, *parts: Any) -> Node:
        *signs, operand = parts
        return _negated(operand, _place(signs[0])) if signs.count("-") % 2 else operand

    @_placed
    def call(self, name: Token, *parts: Any) -> Node:
        self._bare = None
        return called(str(name), parts[:-1], _place(name), _place(parts[-1]) + 1, self.scope)

    @_placed
    def group(self, opening: Token, *parts: Any) -> Node:
        self._bare = tree.Group(parts[:-1], at=_place(opening))
        return self._bare

    @_placed
    def dice(self, count: Node | None, letter: Token, sides: Node | Die) -> Node:
        die = sides if isinstance(sides, Die) else self._numbered_die(sides)
        if count is None:
            self._bare = tree.Dice(1, die, at=_place(letter))
        elif self.scope.constant(count) is None:
            self._bare = tree.ModifiedDice(count, die, at=count.at)
        else:
            self._bare = tree.Dice(self.scope.amount(count, "The number of dice"), die, at=count.at)
        return self._bare

    def _numbered_die(self, sides: Node) -> Die:
        high = self.scope.fixed(sides, "The number of sides")
        if high < 1:
            raise Mistake(
                sides.at, f"A die cannot have {high} sides. Use 1 or more, or list faces: d{{0,1}}."
            )
        return die_of((Run(1, high),), sides.at)

    @_placed
    def named_die(self, name: Token) -> Die:
        return _NAMED_DICE[name]

    @_placed
    def listed_die(self, brace: Token, *parts: Any) -> Die:
        return die_of(parts[:-1], _place(brace))

    def faces(self, first: Node, last: Node | None) -> Run:
        low = self.scope.fixed(first, "A face")
        high = low if last is None else self.scope.fixed(last, "A face")
        if high < low:
            fix = Fix(self.scope.span(first)[0], self.scope.span(last)[1], f"{high}..{low}", "to list them")
            raise Mistake(first.at, "A range of faces must rise.", fix)
        return Run(low, high)

    @_placed
    def negative(self, sign: Token, number: Node) -> Node:
        return _negated(number, _place(sign)) if sign == "-" else number

    def modifier(self, token: Token, amount: Node | None = None) -> Modifier:
        span = _place(token), _span(amount or token, self.scope)[1]
        if token.type == "SORT":
            return Modifier(_SORTING, "", None, *span)
        if token.type == "FOREIGN" and (parts := _FOREIGN_PARTS.fullmatch(token)):
            return Modifier(
                parts[1].rstrip("0123456789"), parts[2], int(parts[3]) if parts[3] else None, *span
            )
        written = "".join(token.split()).translate(_SIGNS)
        name = written.rstrip("<=>")
        if token.type in ("SELECT", "D"):
            number = 1 if amount is None else self.scope.amount(amount, "The number to keep or drop")
            return Modifier(SHORT_FOR.get(name, name), "", number, *span)
        value = None if amount is None else self.scope.fixed(amount, "A modifier's number")
        return Modifier(SHORT_FOR.get(name, name), written[len(name) :], value, *span)

    @_placed
    def modified(self, operand: Node, *modifiers: Modifier) -> Node:
        # The order in which dice are shown changes no result.
        if acting := tuple(modifier for modifier in modifiers if modifier.name != _SORTING):
            self._last_term = Term(operand, acting, self.scope)
            operand = apply_modifiers(self._last_term)
        self._bare = operand
        return operand


def _span(part: object, scope: Scope) -> tuple[int, int]:
    if isinstance(part, Token):
        return _place(part), _place(part) + len(part)
    return (part.at, part.stop) if isinstance(part, Modifier) else scope.span(part)


def _place(token: Token) -> int:
    return token.start_pos or 0


def _negated(node: Node, at: int) -> Node:
    if isinstance(node, Constant):
        return replace(node, value=-node.value, at=at)
    return node.operand if isinstance(node, Negate) else Negate(node, at=at)


def _steps(operator: Token, operand: Node) -> list[Step]:
    at = _place(operator)
    if operator != "*":
        return [Step("//", operand, at=at)]
    if isinstance(operand, Product) and all(step.operator == "*" for step in operand.steps):
        return [Step("*", operand.first, at=at), *operand.steps]
    return [Step("*", operand, at=at)]


def _logic(word: Literal["and", "or"], operands: tuple[Node, ...]) -> Node:
    flat: list[Node] = []
    for operand in operands:
        flat += (
            operand.operands if isinstance(operand, tree.Logic) and operand.operator == word else [operand]
        )
    return tree.Logic(word, tuple(flat), at=operands[0].at)


def _unrounded(text: str, start: int, at: int, stop: int) -> Mistake:
    return Mistake(
        at,
        "/ does not say how to round.",
        Fix(at, at + 1, "//", "to round down"),
        Fix(start, stop, f"ceil({text[start:stop]})", "to round up"),
    )

"""Paired luck for a user's game: each place in its code that throws dice has a stream of its own.

Each call there starts afresh from that stream, so that an extra die shifts nothing else. The streams are
SplitMix64's. A place is named by its function, its kind of statement and what that assigns to, all of which
most edits keep.
"""

import ast
import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from dicesim.core import limits
from dicesim.own_game.dice.base import MOST_THROWS, NEVER_ENDS, Dice, checked_sides
from dicesim.own_game.loading.source import Source

AT_PLACE = "_dicesim_at"
"""The rewritten code calls `at_place` by this name."""
_THROWS = {"d", "roll", "total", "chance", "choice", "draw", "shuffle"}
_GOLDEN, _ALL = 0x9E3779B97F4A7C15, 2**64 - 1
_FACES = limits.FACES


class Places(ast.NodeTransformer):
    """Turns `dice.d(6)` into `_dicesim_at(dice, 3).d(6)`. Place 0 is for any throw that it cannot see."""

    def __init__(self) -> None:
        self.offsets = [0]
        self._function, self._target = "", ""
        self._seen: Counter[tuple[str, str]] = Counter()

    def visit(self, node: ast.AST) -> Any:
        outer = self._function, self._target
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            self._function += f".{node.name}"
        elif isinstance(node, ast.stmt):
            stored = (
                n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            )
            kind = getattr(node, "op", node)
            self._target = f"{type(kind).__name__} {next(stored, '')}"
        match node:
            case ast.Call(ast.Attribute(ast.Name() | ast.Attribute() as owner, method) as call) if (
                method in _THROWS
            ):
                self._seen[name := (self._function, self._target)] += 1
                place = ast.Constant(len(self.offsets))
                self.offsets.append(
                    int.from_bytes(hashlib.sha256(f"{name}{self._seen[name]}".encode()).digest()[:8])
                )
                call.value = ast.copy_location(
                    ast.Call(ast.Name(AT_PLACE, ast.Load()), [owner, place], []), owner
                )
        self.generic_visit(node)
        self._function, self._target = outer
        return node


def rewritten_code(source: Source, *rewriters: ast.NodeTransformer) -> dict[CodeType, CodeType]:
    """Return the rewritten code of each of the file's functions, by its own code."""
    tree = ast.parse(source.text)
    before = compile(tree, source.path, "exec", dont_inherit=True)
    for rewriter in rewriters:
        tree = ast.fix_missing_locations(rewriter.visit(tree))
    after = compile(tree, source.path, "exec", dont_inherit=True)
    return dict(zip(_nested(before), _nested(after), strict=True))


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            # A rewriter may turn a generator into a list comprehension, which may have no code of its own.
            if constant.co_name not in ("<genexpr>", "<listcomp>"):
                yield constant
            yield from _nested(constant)


@lru_cache(maxsize=16)
def placed_code(source: Source) -> tuple[dict[CodeType, CodeType], list[int]]:
    """Return the rewritten code, and each place's offset."""
    return rewritten_code(source, places := Places()), places.offsets


@contextmanager
def with_places(source: Source, scope: dict[str, Any]) -> Iterator[None]:
    """While it lasts, the functions and methods of the loaded file run their rewritten code."""
    codes = placed_code(source)[0]
    members = (part for kind in scope.values() if isinstance(kind, type) for part in vars(kind).values())
    functions = {f: f.__code__ for f in (*scope.values(), *members) if isinstance(f, FunctionType)}
    functions = {f: code for f, code in functions.items() if code in codes and f.__globals__ is scope}
    scope[AT_PLACE] = at_place
    try:
        for function, code in functions.items():
            function.__code__ = codes[code]
        yield
    finally:
        for function, code in functions.items():
            function.__code__ = code
        del scope[AT_PLACE]


def at_place(owner: Any, place: int) -> Any:
    """Return the dice for one place. Any other owner, which may have a `draw` too, is returned as it is."""
    if type(owner) is PlaceDice:  # Written out, since it is done for every throw.
        dice = owner.places[place]
        dice.word = dice.calls = dice.calls + _GOLDEN
        return dice
    return owner._at(place) if isinstance(owner, Dice) else owner


def _mix(word: int) -> int:
    word = word + _GOLDEN & _ALL
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 & _ALL
    word = (word ^ word >> 27) * 0x94D049BB133111EB & _ALL
    return word ^ word >> 31


class PlaceDice(Dice):
    __slots__ = ("calls", "offset", "places", "throws", "word")

    def __init__(self, offset: int, places: list["PlaceDice"]) -> None:
        self.offset, self.places = offset, places
        self.calls = self.word = self.throws = 0

    def d(self, sides: int) -> int:
        if type(sides) is not int or not 0 < sides <= _FACES:
            sides = checked_sides(sides)
        self.throws += 1
        if self.throws > MOST_THROWS:
            raise RuntimeError(NEVER_ENDS)
        while True:
            word = self.word = _mix(self.word)
            product = (word >> 32) * sides
            if product & 0xFFFFFFFF >= sides or product & 0xFFFFFFFF >= 0x100000000 % sides:
                return (product >> 32) + 1


def paired_dice(source: Source, luck: str, trials: range) -> Iterator[tuple[int, Dice]]:
    places: list[PlaceDice] = []
    places += [PlaceDice(offset, places) for offset in placed_code(source)[1]]
    first, second = int(luck[:16], 16), int(luck[16:32], 16)
    for trial in trials:
        seed = _mix(_mix(first + trial) ^ second)
        for dice in places:
            dice.word = dice.calls = seed + dice.offset
            dice.throws = 0
        yield trial, places[0]

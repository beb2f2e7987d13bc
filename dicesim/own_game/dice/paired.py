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
from math import floor
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from dicesim.core import limits
from dicesim.own_game.dice.base import MOST_THROWS, NEVER_ENDS, Dice, checked_sides
from dicesim.own_game.dice.quick import EDGE, TIE, QuickDice
from dicesim.own_game.loading.source import Source

if TYPE_CHECKING:
    from dicesim.own_game.dice.draws_ahead import DrawsAhead, Window

AT_PLACE = "_dicesim_at"
"""The rewritten code calls `at_place` by this name."""
_FACE_AT_PLACE = "_dicesim_face_at"
_THROWS = {"d", "roll", "total", "chance", "choice", "draw", "shuffle"}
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


class _SingleDice(ast.NodeTransformer):
    """Turns `_dicesim_at(dice, 3).d(6)` into `_dicesim_face_at(dice, 3, 6)`, which plain Python runs sooner.

    Sides that are worked out are left alone, since that may raise, or throw at the same place again.
    """

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Name(name), where), "d"), [ast.Constant(sides)], []) if (
                name == AT_PLACE and type(sides) is int and 0 < sides <= _FACES
            ):
                node.func, node.args = ast.Name(_FACE_AT_PLACE, ast.Load()), [*where, *node.args]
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
    return rewritten_code(source, places := Places(), _SingleDice()), places.offsets


@contextmanager
def with_places(source: Source, scope: dict[str, Any]) -> Iterator[None]:
    """While it lasts, the functions and methods of the loaded file run their rewritten code."""
    codes = placed_code(source)[0]
    members = (part for kind in scope.values() if isinstance(kind, type) for part in vars(kind).values())
    functions = {f: f.__code__ for f in (*scope.values(), *members) if isinstance(f, FunctionType)}
    functions = {f: code for f, code in functions.items() if code in codes and f.__globals__ is scope}
    scope[AT_PLACE], scope[_FACE_AT_PLACE] = at_place, face_at_place
    try:
        for function, code in functions.items():
            function.__code__ = codes[code]
        yield
    finally:
        for function, code in functions.items():
            function.__code__ = code
        del scope[AT_PLACE], scope[_FACE_AT_PLACE]


def at_place(owner: Any, place: int) -> Any:
    """Return the dice for one place. Any other owner, which may have a `draw` too, is returned as it is."""
    if type(owner) is PlaceDice:  # Written out, since it is done for every throw.
        dice = owner.places[place]
        dice.row += 1
        dice.column = 0
        return dice
    return owner._at(place) if isinstance(owner, Dice) else owner


def face_at_place(owner: Any, place: int, sides: int) -> Any:
    """Do `at_place(owner, place).d(sides)` in one step, at a place whose sides are written as a number."""
    if type(owner) is PlaceDice:
        dice = owner.places[place]
        row, window = dice.row + 1, dice.window
        if row < window.rows and sides == window.sides:
            face = window.faces[window.start + row * window.columns]
            if face:
                dice.row = row
                return face
        dice.usual_sides = sides
        dice.throws = window.first_call + dice.row  # Each call here has thrown one die.
    return at_place(owner, place).d(sides)


class PlaceDice(QuickDice):
    __slots__ = ("_ahead", "_place", "column", "places", "row", "throws", "usual_sides", "window")
    window: "Window"

    def __init__(self, ahead: "DrawsAhead", place: int, places: list["PlaceDice"]) -> None:
        self._ahead, self._place, self.places = ahead, place, places
        self.row = self.column = 0
        """The next draw is at this row and column of the window, which they may have left."""
        self.throws = 0
        self.usual_sides = 0
        """Later trials' first windows will hold the faces of this die."""

    def _next_fraction(self) -> float:
        row, column, window = self.row, self.column, self.window
        if row < window.rows and column < window.columns:
            self.column = column + 1
            return window.fractions[window.start + row * window.columns + column]
        self.window = self._ahead.moved(self._place, window, row, column, self.usual_sides)
        self.row, self.column = 0, 1
        return self.window.fractions[0]

    def d(self, sides: int) -> int:
        if type(sides) is not int or sides < 1 or sides > _FACES:
            sides = checked_sides(sides)
        self.throws += 1
        if self.throws > MOST_THROWS:
            raise RuntimeError(NEVER_ENDS)
        row, column, window = self.row, self.column, self.window
        if row < window.rows and column < window.columns:  # Written out, since it is done for every throw.
            self.column = column + 1
            point = window.fractions[window.start + row * window.columns + column] * sides
        else:
            point = self._next_fraction() * sides
        below = floor(point)
        return below + 1 if point - below > EDGE else self._face_at(point, sides)

    def roll(self, count: int, sides: int) -> list[int]:
        if type(count) is int and type(sides) is int and sides > 0:
            row, column, window = self.row, self.column, self.window
            if sides == window.sides and row < window.rows and 0 <= count <= window.columns - column:
                first = window.start + row * window.columns + column
                faces = window.faces[first : first + count].tolist()
                if 0 not in faces:
                    self.column = column + count
                    self.throws += count  # A first window is far too small to reach the limit.
                    return faces
            if sides <= _FACES:
                self.usual_sides = sides
        return super().roll(count, sides)

    def chance(self, probability: float) -> bool:
        if type(probability) is not float or not 0.0 < probability < 1.0 or self.throws >= MOST_THROWS:
            return super().chance(probability)
        self.throws += 1
        fraction = self._next_fraction()
        if fraction - probability > TIE:
            return False
        return True if probability - fraction > TIE else self._chance_near_a_tie(fraction, probability)


def paired_dice(source: Source, luck: str, trials: range) -> Iterator[tuple[int, Dice]]:
    from dicesim.own_game.dice.draws_ahead import DrawsAhead  # Numba is slow to import.

    offsets, places = placed_code(source)[1], list[PlaceDice]()
    ahead = DrawsAhead(luck, offsets, MOST_THROWS)
    places += [PlaceDice(ahead, place, places) for place in range(len(offsets))]
    for trial in trials:
        ahead.begin(trial)
        if ahead.has_moved:
            ahead.has_moved = False
            for dice, window in zip(places, ahead.first_windows, strict=True):
                dice.window = window
        for dice in places:
            dice.row = dice.throws = 0
        places[0].column = 0
        yield trial, places[0]

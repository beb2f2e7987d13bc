"""From a roll's text to its checked tree, and to any warnings about it."""

import re
import threading
from functools import lru_cache
from typing import NamedTuple

from dicesim.core import limits
from dicesim.notation.parser import pasted
from dicesim.notation.parser.advice import advice_on_mistake, advice_on_warning
from dicesim.notation.parser.builder import Builder
from dicesim.notation.parser.intervals import Bounds
from dicesim.notation.parser.mistakes import Mistake, SyntaxMistake, UnknownName
from dicesim.notation.parser.outline import outline_of
from dicesim.notation.parser.scope import depth_of
from dicesim.notation.parser.syntax import syntax_mistake
from dicesim.notation.parser.tree import Compare, Group, Logic, Node, Product, Sum
from dicesim.notation.solver.solve import solve

# Straight after dice, != is an explosion and its condition. x= says that to the grammar.
_EXPLODES_ON = re.compile(
    r"((?<!\w)\d*d\s*(?:\d+|%|f(?:\.[12])?|\{[^{}]*\}|\([^()]*\))"
    r"(?:\s*r[or][\s<>=≤≥]*(?:-?\d+|\([^()]*\)))?)!="
)
_STARTS_AS_MODIFIER = re.compile(r"\w+$|(k[hl]?|d[hl]|f?r[or]?|f?x|f?cs|f?e|f|min?|max?)[\d<>=≤≥!]")
_ENDS_AS_REROLL = re.compile(r"[\d)}%f]\s*r[or]$")
# Whatever walks a tree recurses, up to three calls for each level.
_DEEPEST_TREE = 5 * limits.NESTING + 10
# The one builder holds the names of the roll that it is reading.
_BUILDER, _BUILDING = Builder(solve), threading.Lock()
_BRACKET = re.compile(r"[(){}]")
_LONGEST_ROLL_IN_A_WARNING = 60
_MOST_WARNINGS = 3


class Roll(NamedTuple):
    tree: Node
    bounds: Bounds


class _Parsed(NamedTuple):
    roll: Roll
    warnings: tuple[Mistake, ...]


def parse(text: str) -> Roll:
    """A roll that is within the limits and always defined, or else a `ParameterError`."""
    return _parsed(text).roll


def has_warnings(text: str) -> bool:
    return bool(_parsed(text).warnings)


def warnings_about(text: str) -> list[str]:
    """Where a roll may not mean what its writer did: one line for each cause."""
    line, causes = pasted.on_one_line(text), {each.message: each for each in _parsed(text).warnings[::-1]}
    shown = (
        line.strip() if len(line) <= _LONGEST_ROLL_IN_A_WARNING else f"{line[:_LONGEST_ROLL_IN_A_WARNING]}…"
    )
    return [
        f"{shown}: {warning.message}{advice_on_warning(warning, line, _checked)}"
        for warning in sorted(causes.values(), key=lambda warning: warning.at)[:_MOST_WARNINGS]
    ]


@lru_cache(maxsize=4096)
def _parsed(text: str) -> _Parsed:
    try:
        return _checked(text)
    except Mistake as mistake:
        advice = advice_on_mistake(mistake, pasted.on_one_line(text), _checked) if mistake.fixes else ""
        raise mistake.shown_in(text, advice) from None


def _checked(text: str) -> _Parsed:
    parsed = _read(text)
    if parsed.roll.bounds.distinct > limits.OUTCOMES:
        raise Mistake(
            parsed.roll.tree.at,
            f"This roll may have more than the limit of {limits.OUTCOMES:,} different totals. "
            "Use fewer or smaller dice, or divide the total with //.",
        )
    return parsed


@lru_cache(maxsize=4096)
def as_term(text: str) -> str:
    """Text that acts as one term inside a longer roll. A piece that is not a roll, like `kh3`, stays bare."""
    text = pasted.without_command_or_comment(text)
    if _ENDS_AS_REROLL.search(text.lower()):  # Its condition may follow.
        return text
    try:
        tree = _read(text).roll.tree
    except SyntaxMistake:
        return text
    except UnknownName:
        # Either a modifier such as ro1, or a term that uses a name of the longer roll.
        return text if _STARTS_AS_MODIFIER.match(text.lower()) else f"({text})"
    except Mistake:
        return f"({text})"
    # These are one term already, and brackets would spoil them as a die's sides or as a bonus.
    is_list = text.startswith(("{", "(")) and isinstance(tree, Group)
    is_bonus = text.startswith("+") and not isinstance(tree, Sum | Product | Compare | Logic)
    return text if text.isdigit() or is_list or is_bonus else f"({text})"


def _read(text: str) -> _Parsed:
    if len(text) > limits.ROLL_CHARACTERS:
        raise Mistake(
            limits.ROLL_CHARACTERS,
            f"This roll is over the limit of {limits.ROLL_CHARACTERS:,} characters. "
            "Shorten it with counts (3d6) and ranges (d{1..9}).",
        )
    plain = pasted.plain(text)
    _check_nesting(plain)
    if "!=" in plain:
        plain = _EXPLODES_ON.sub(r"\1x=", plain)
    try:
        with _BUILDING:
            parsed = _built(plain, pasted.on_one_line(text))
    except RecursionError:
        raise _too_deep() from None
    if len(text) > _DEEPEST_TREE and depth_of(parsed.roll.tree) > _DEEPEST_TREE:
        raise _too_deep()
    return parsed


def _too_deep() -> Mistake:
    return Mistake(0, "This roll is nested too deeply. Name some of its parts, as in a = d6+1; 2*a.")


def _built(plain: str, text: str) -> _Parsed:
    _BUILDER.begin(plain, text)
    outline = outline_of(plain)
    tree = outline.built(_BUILDER, plain)  # A mistake in what comes before a broken part is told first.
    if outline.mistake_at is not None:
        raise syntax_mistake(plain, text, outline.mistake_at)
    scope = _BUILDER.scope
    if scope.doubts:
        raise scope.doubts[min(scope.doubts)]()
    return _Parsed(Roll(tree, scope.survey.number(tree)), tuple(scope.warnings.values()))


def _check_nesting(text: str) -> None:
    depth = 0
    for bracket in _BRACKET.finditer(text):
        depth += 1 if bracket[0] in "({" else -1
        if depth > limits.NESTING:
            raise Mistake(
                bracket.start(), f"Brackets are nested past the limit of {limits.NESTING}. Remove some."
            )

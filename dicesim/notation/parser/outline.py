"""The grammar's rules that make up a roll, in the order in which the builder must meet them.

A sweep's rolls mostly differ only in their digits, which the grammar does not tell apart. Such rolls share
one outline, and so are parsed once.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token, UnexpectedInput, UnexpectedToken

from dicesim.notation.parser.builder import Builder

# Only in the Fate dice dF.1 and dF.2 does the grammar ask for a particular digit.
_FREE_DIGIT = re.compile(r"(?<!f\.)[1-9]")


class _Step(NamedTuple):
    build: Callable[..., Any]
    parts: tuple[Token | int | None, ...]
    """An int stands for the result of the step with that index."""


class Outline(NamedTuple):
    steps: tuple[_Step, ...]
    mistake_at: int | None = None
    """Where the text stops following the grammar. The steps then cover what comes before."""

    def built(self, builder: Builder, text: str) -> Any:
        """Takes the steps with this text's own digits, and returns the last one's result."""
        results: list[Any] = []
        for build, parts in self.steps:
            filled = [results[part] if isinstance(part, int) else _as_typed(part, text) for part in parts]
            results.append(build(builder, *filled))
        return results[-1] if results else None


def outline_of(text: str) -> Outline:
    """Only one thread at a time may call it."""
    return _outline(_FREE_DIGIT.sub("0", text))


def _as_typed(token: Token | None, text: str) -> Token | None:
    if token is None or "0" not in token:
        return token
    return Token(token.type, text[token.start_pos : token.end_pos], token.start_pos)


class _Recorder:
    """To Lark it is a transformer, with a method for each rule that the builder has one for."""

    def __init__(self) -> None:
        self.steps: list[_Step] = []

    def __getattr__(self, rule: str) -> Callable[[list[Any]], int]:
        return partial(self._note, getattr(Builder, rule))

    def _note(self, build: Callable[..., Any], parts: list[Any]) -> int:
        self.steps.append(_Step(build, tuple(parts)))
        return len(self.steps) - 1


_RECORDER = _Recorder()


@lru_cache(maxsize=256)
def _outline(text: str) -> Outline:
    _RECORDER.steps.clear()
    try:
        _parser().parse(text)
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        return Outline(tuple(_RECORDER.steps), len(text.rstrip()) if ended else error.pos_in_stream or 0)
    return Outline(tuple(_RECORDER.steps))


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    # The recorder runs as rules are reduced, so parsing neither recurses nor makes a tree of its own.
    return Lark(grammar, parser="lalr", transformer=_RECORDER)

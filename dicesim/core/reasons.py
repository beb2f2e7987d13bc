"""Why a cell lacks some or all of its exact answers. Code goes by the type, and people read the text."""

from dataclasses import dataclass
from typing import ClassVar, Self

LEARN_INSTEAD = (
    "A learned player can play it well instead: give each dice.decide its `sees`, and add `learn: true` to "
    "the sweep (--learn for `dicesim odds`, or learn=True in Python)."
)
"""It follows every refusal to find a game's best choices."""


@dataclass(frozen=True)
class Reason:
    text: str
    """The cause, the user's line, and what to change."""

    kind: ClassVar[str] = "other"
    """Names the type in the stored format, and so can never change."""


@dataclass(frozen=True)
class TooLarge(Reason):
    budget: int
    """The budget that was too small, in positions. A larger budget might give an answer."""

    kind = "too large"


class CannotFollow(Reason):
    """The game does something that the solver cannot work out, whatever its budget."""

    kind = "cannot follow"


class NeverEnds(Reason):
    """With some probability, the game goes on for ever."""

    kind = "never ends"


class GameFails(Reason):
    """With some probability, the game raises an error."""

    kind = "game fails"


class Disagreed(Reason):
    """The solver's answer did not match the user's own function, and is withheld.

    The text says that the solver and the game disagreed, and where.
    """

    kind = "disagreed"


class Interrupted(Reason):
    """The solver's process was killed, stalled or ran out of memory. Another try may succeed."""

    kind = "interrupted"

    @classmethod
    def by(cls, cause: str) -> Self:
        return cls(f"The solver did not finish: {cause}")

"""Why a cell lacks some or all of its exact answers. Code goes by the type, and people read the text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reason:
    text: str
    """The cause, the user's line, and what to change."""


@dataclass(frozen=True)
class TooLarge(Reason):
    budget: int
    """In positions. A larger budget might give an answer."""


class CannotFollow(Reason):
    """The game does something that the solver cannot work out, whatever its budget."""


class NeverEnds(Reason):
    """With some probability, the game goes on for ever."""


class GameFails(Reason):
    """With some probability, the game raises an error."""


class Disagreed(Reason):
    """The solver's answer did not match the user's own function, and is withheld."""

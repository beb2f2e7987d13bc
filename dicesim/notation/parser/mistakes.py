"""What is wrong with a roll, where, and how to mend it."""

from typing import NamedTuple

from dicesim.core.errors import ParameterError

_SHOWN_EACH_SIDE = 40


class Fix(NamedTuple):
    """Puts `text` in place of a part of the roll, and leaves the rest as it was typed."""

    start: int
    stop: int
    text: str
    purpose: str
    """Ends the sentence "Write this roll ...", and starts with "to"."""
    keeps_meaning: bool = True
    """If it does not, it is suggested only with its own purpose, and never made along with another fix."""

    def with_other_meaning(self) -> "Fix":
        return self._replace(keeps_meaning=False)

    def applied_to(self, roll: str) -> str:
        return (roll[: self.start] + self.text + roll[self.stop :]).strip()


class Mistake(Exception):
    """The cause and the fixes, at a place in a roll's text. A warning is one that is not raised."""

    def __init__(self, at: int, message: str, *fixes: Fix) -> None:
        super().__init__(at, message)
        self.at = at
        self.message = message
        self.fixes = fixes

    def shown_in(self, text: str, advice: str) -> ParameterError:
        """The error for the user: the message, the roll, and a caret under the place."""
        start, stop = max(0, self.at - _SHOWN_EACH_SIDE), self.at + _SHOWN_EACH_SIDE
        before = ("…" if start else "") + text[start : self.at]
        line = before + text[self.at : stop] + ("…" if stop < len(text) else "")
        line = "".join(character if character.isprintable() else " " for character in line)
        return ParameterError("roll", f"{self.message}{advice}\n    {line}\n    {' ' * len(before)}^")


class SyntaxMistake(Mistake):
    """The text does not have the form of a roll."""


class UnknownName(Mistake):
    """A name is used where nothing has been given that name."""

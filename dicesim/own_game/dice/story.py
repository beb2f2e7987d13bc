"""One trial of a user's game, told throw by throw."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

from dicesim.core.text import counted
from dicesim.own_game.dice.base import Dice
from dicesim.own_game.dice.item_text import told_text
from dicesim.own_game.dice.paired import at_place

_MOST_LINES = 1_000
_MOST_ITEMS = 60
_LONGEST_PRINTED_LINE = 1_000


class Story:
    """The throws, and the lines that the game prints between them. Each kind has its own limit."""

    def __init__(self) -> None:
        self.begin_again()

    def begin_again(self) -> None:
        self._lines: list[str] = []
        self._throws = self._printed = 0
        self._unended = ""

    def note(self, line: Callable[[], str]) -> None:
        self._throws += 1
        if self._throws <= _MOST_LINES:
            self._lines.append(line())

    def hear(self, text: str) -> None:
        """A printed line takes its place when it ends. Its mark keeps it from passing for a throw."""
        *ended, rest = (self._unended + text).split("\n")
        self._unended = rest[: _LONGEST_PRINTED_LINE + 1]
        for line in ended:
            self._printed += 1
            if self._printed <= _MOST_LINES:
                ending = "…" if len(line) > _LONGEST_PRINTED_LINE else ""
                self._lines.append(f"> {line[:_LONGEST_PRINTED_LINE].expandtabs()}{ending}".rstrip())

    def told(self) -> list[str]:
        if self._unended:
            self.hear("\n")
        counts = {"more throw": self._throws, "more printed line": self._printed}
        more = [counted(count - _MOST_LINES, noun) for noun, count in counts.items() if count > _MOST_LINES]
        return [*self._lines, *(f"and {text}" for text in more)]


class TellingDice(Dice):
    """Notes a line for each call that the game makes on other dice."""

    __slots__ = ("story", "untold")

    def __init__(self, dice: Dice) -> None:
        self.untold = dice
        self.story = Story()

    def _at(self, place: int) -> "TellingDice":
        return self.telling_of(at_place(self.untold, place))

    def telling_of(self, dice: Dice) -> "TellingDice":
        """Return dice that add the throws of other dice to the same story."""
        other = copy(self)
        other.untold = dice
        return other

    def decide(self, *args: Any, **kwargs: Any) -> Any:
        return self.untold.decide(*args, **kwargs)

    def d(self, sides: int) -> int:
        face = self.untold.d(sides)
        self.note(lambda: f"d{sides} shows {face}")
        return face

    def roll(self, count: int, sides: int) -> list[int]:
        faces = self.untold.roll(count, sides)
        self.note(lambda: f"{'' if count == 1 else count}d{sides} shows {_items(faces)}")
        return faces

    def total(self, roll: str) -> int:
        total = self.untold.total(roll)
        self.note(lambda: f"{roll} gives {total}")
        return total

    def chance(self, probability: float) -> bool:
        happens = self.untold.chance(probability)
        self.note(
            lambda: f"a chance of {float(probability):.6g} {'comes up' if happens else 'does not come up'}"
        )
        return happens

    def choice(self, faces: Sequence[Any], weights: Sequence[float] | None = None) -> Any:
        face = self.untold.choice(faces, weights)
        self.note(lambda: f"a choice among {len(faces):,} gives {told_text(face)}")
        return face

    def draw(self, bag: list[Any]) -> Any:
        item = self.untold.draw(bag)
        self.note(lambda: f"a draw from {counted(len(bag) + 1, 'item')} gives {told_text(item)}")
        return item

    def shuffle(self, items: Any) -> Any:
        shuffled = self.untold.shuffle(items)
        self.note(lambda: f"a shuffle of {counted(len(shuffled), 'item')} gives {_items(shuffled)}")
        return shuffled

    def told(self) -> list[str]:
        return self.story.told()

    def note(self, line: Callable[[], str]) -> None:
        self.story.note(line)


def _items(items: Any) -> str:
    """A long list keeps both its ends, since a game may deal from either."""
    if len(items) <= _MOST_ITEMS:
        return ", ".join(map(told_text, items)) or "nothing"
    end = _MOST_ITEMS // 2
    return f"{_items(items[:end])}, … {len(items) - 2 * end:,} more …, {_items(items[-end:])}"

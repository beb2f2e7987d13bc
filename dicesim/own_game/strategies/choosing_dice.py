"""Dice that answer `decide` themselves, and leave every throw to other dice."""

from itertools import islice
from types import FrameType
from typing import Any, Self

from dicesim.core.dependencies import Lookup
from dicesim.core.text import shortened
from dicesim.own_game.dice.base import Dice
from dicesim.own_game.dice.item_text import told_text
from dicesim.own_game.dice.paired import at_place
from dicesim.own_game.dice.views import CallSite, text_of_view
from dicesim.own_game.loading.source import Source

LONGEST_VIEW = 300
_THROWS = ("d", "roll", "total", "chance", "choice", "draw", "shuffle")


class ChoosingDice(Dice):
    def __init__(self, source: Source) -> None:
        self._source = source
        self._codes: list[Any] = []
        """Sites go by a code's id, since like functions in two files are equal. This keeps the ids in use."""
        self._dice = Dice()

    def throwing(self, dice: Dice) -> Self:
        """Starts a play, whose throws are those of other dice."""
        if dice is not self._dice:
            self._dice = dice
            vars(self).update({name: getattr(dice, name) for name in _THROWS})
        return self

    def _at(self, place: int) -> Dice:
        return at_place(self._dice, place)

    def _site_of(self, frame: FrameType) -> CallSite:
        """It is slow, so keep the answer by `(id(frame.f_code), frame.f_lasti)`."""
        code = frame.f_code
        _, line, _, column = next(islice(code.co_positions(), frame.f_lasti // 2, None))
        is_main = code.co_filename == self._source.path
        label = "" if is_main else self._source.dependencies.label(Lookup("path", code.co_filename))
        self._codes.append(code)
        return label, line, column  # type: ignore[return-value]


def choice_text(chooser: Any, view: Any, option: Any) -> str:
    sees = text_of_view(shortened(view))[:LONGEST_VIEW]
    return f"{chooser} sees {sees} and chooses {told_text(option)}"

"""Plays one trial of a user's game for its story."""

from collections.abc import Callable
from contextlib import closing, nullcontext
from typing import Any

from dicesim.core.errors import DicesimError
from dicesim.own_game.dice.base import Dice
from dicesim.own_game.dice.story import TellingDice
from dicesim.own_game.guard import marker
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.listening import Write, diverted, listening
from dicesim.own_game.plain import Game


def without_earlier_prints(call: Callable[..., Any], key: str, first: int, *more: int) -> Any:
    """The earlier trials of a block are played only to use up their draws. It runs in the guard's process."""

    def from_first(text: str, write: Write) -> None:
        if not 0 <= marker.slots[marker.PLACE] < first:
            write(text)

    with diverted(from_first):
        return call(key, first, *more)


def play_telling(
    game: Game, key: str, trial: int, play: Callable[[Dice], Any], listens: bool = False
) -> tuple[Any, list[str]]:
    """Return what `play` gives, and the throws. If it `listens`, what the game prints stands among them."""
    # Closing gives the caller its generators back at once, even while a debugger holds this frame.
    with closing(game.dice_for(key, trial, trial + 1)) as trials:
        for number, stream in trials:
            dice = TellingDice(stream)
            try:
                with listening(dice.story.hear) if listens and number == trial else nullcontext():
                    result = play(dice)
            except BaseException as error:
                raise_if_interrupt(error)
                lines = [f"trial {number} fails.", *dice.told(), game.explain(error)]
                raise DicesimError("\n".join(lines)) from error
    return result, dice.told()


def tell_trial(game: Game, key: str, trial: int) -> list[str]:
    row, throws = play_telling(game, key, trial, game.row, listens=True)
    return [
        *throws,
        *(
            f"{o.name}: {None if value is None else o.told(value)}"
            for o, value in zip(game.outcomes, row, strict=True)
        ),
    ]

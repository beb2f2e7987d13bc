"""Refuses, before any trial, a game whose first choices cannot be made.

A choice that only a rare trial asks for fails its cell instead.
"""

import traceback
from collections.abc import Mapping

from dicesim.core.errors import InputError, UnsaidSecrets
from dicesim.own_game.dice.base import Dice, NeedsChoices, unsaid_text
from dicesim.own_game.dice.streams import BLOCK
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.decorator import PERFECT_INFORMATION
from dicesim.own_game.plain import Game
from dicesim.own_game.rules import FunctionRules

_MOST_CELLS = 50
_NOTHING_TO_LEARN_FROM = (
    "A learner goes only by what it is shown, and this choice has no `sees`.\n"
    "Give every dice.decide all that its chooser should know, as in sees=(my_hand, score)."
)


def refuse_any_choice(cells: Mapping[str, FunctionRules]) -> None:
    for key, rules in cells.items():
        if why := rules.try_out(_why_no_choice, key):
            raise InputError(why)


def refuse_unsaid_secrets(cells: Mapping[str, FunctionRules]) -> None:
    keys = list(cells)
    for key in keys[:: len(keys) // _MOST_CELLS + 1]:
        why = cells[key].try_out(_what_is_unsaid, key)
        if why:
            raise UnsaidSecrets(why)
        if why is None:  # The game has said what is seen, or is too slow to try.
            return


def _why_no_choice(rules: FunctionRules, key: str) -> str:
    error = _first_choice(game := rules.game(), key)
    return game.explain(error) if error else ""


def _what_is_unsaid(rules: FunctionRules, key: str) -> str | None:
    """Returns an empty text if these trials make no choice."""
    game = rules.game()
    if getattr(game.function, PERFECT_INFORMATION, False) and not rules.learning:
        return None
    if (error := _first_choice(game, key)) is None:
        return ""
    if error.says_what_is_seen:
        return None
    frames = [
        each
        for each in traceback.walk_tb(error.__traceback__)
        if rules.source.owns(each[0].f_code.co_filename)
    ]
    variables = {
        name: None
        for frame, _ in reversed(frames)
        for name, value in frame.f_locals.items()
        if name.isidentifier() and name not in game.arguments and not isinstance(value, Dice)
    }
    frame, line = frames[-1]
    text = _NOTHING_TO_LEARN_FROM if rules.learning else unsaid_text(list(variables))
    return f"{rules.source.line(line, frame.f_code.co_filename)}\n{text}"


def _first_choice(game: Game, key: str) -> NeedsChoices | None:
    try:
        for _, dice in game.dice_for(key, 0, BLOCK):
            game.play(dice)
    except NeedsChoices as error:
        return error
    except BaseException as error:
        raise_if_interrupt(error)
    return None

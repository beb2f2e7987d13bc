"""Plays games that are not trials, on dice of their own, and says what each chooser got."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dicesim.core.dependencies import stream_key
from dicesim.core.errors import DicesimError
from dicesim.own_game.dice.base import Dice
from dicesim.own_game.guard import marker
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.signature import definition
from dicesim.own_game.payoffs import Aims, NoPayoffs, payoffs_of
from dicesim.own_game.plain import Game


def key_apart(key: str, *purpose: Any) -> str:
    """Returns a key whose dice have nothing to do with those of `key`, or of any other purpose."""
    return hashlib.sha256(repr((stream_key(key), *purpose)).encode()).hexdigest()[:32]


@contextmanager
def explaining_failures(game: Game) -> Iterator[None]:
    try:
        yield
    except NoPayoffs as error:
        raise DicesimError(f"the game cannot be learned.\n{definition(game.source)}\n{error}") from None
    except BaseException as error:
        raise_if_interrupt(error)
        if isinstance(error, GeneratorExit):
            raise
        raise DicesimError(f"a practice game failed.\n{game.explain(error)}") from None
    finally:
        marker.slots[marker.PLACE] = marker.IDLE


def main_result(game: Game, dice: Dice, number: int) -> Any:
    """The guard times each game by itself, so long practice is never taken for a hang."""
    marker.slots[marker.PLACE] = number
    return game.row(dice)[0]


def payoffs_in(game: Game, result: Any, aims: Aims) -> list[float]:
    return payoffs_of(result, aims, game.outcomes[0]) if aims else []

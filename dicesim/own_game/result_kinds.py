"""Finds the measures of a game whose result has no annotation, by playing each cell a few times."""

import math
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from dicesim.core import limits
from dicesim.core.errors import InputError, TrialStopped
from dicesim.core.terminal import say
from dicesim.own_game.dice.shared_generators import LentGenerators, lent_to_game
from dicesim.own_game.dice.streams import RecordingDice
from dicesim.own_game.guard.supervisor import guarded
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.fingerprint.loads import as_loaded, changed_by_trials
from dicesim.own_game.loading.source import Source
from dicesim.own_game.plain import Game
from dicesim.own_game.results import (
    Measures,
    Shape,
    common_measures,
    has_only_none,
    own_measures,
    shape_of,
    with_lists_seen,
)

_TRIED = "the game failed when it was tried, to see what it returns."
_CELLS_IN_A_CALL = 200
_MOST_STOPS = 3


class FailedWhenTried(InputError):
    """No cell could be played. The message is about the sweep's first cell."""


class _Effort(NamedTuple):
    """How much one cell is played. It is always played once."""

    plays: int
    seconds: float


_IN_FULL = _Effort(200, 2.0)
_GLANCE = _Effort(50, 0.5)
_CELLS_IN_FULL = 100
"""A larger sweep shares the plays of this many cells."""
_SHARED_SECONDS = 5.0


class _Tried(NamedTuple):
    shape: Shape | None = None
    """It is None if no play ended."""
    failure: str = ""
    is_complete: bool = True
    """Whether playing it in full would show no more."""


def find_measures(source: Source, cells: Sequence[str]) -> tuple[Measures, dict[str, Measures]]:
    """Return the sweep's measures, and those that each cell would have alone, by its arguments.

    Every cell gets a short look, in an order that is not the sweep's. Only those that then seem to return
    less than the others do, such as ints among floats, are played in full.
    """
    ordered = sorted(set(cells))
    tried: dict[str, _Tried] = {}
    if len(ordered) > 1:
        share = _Effort(
            min(_IN_FULL.plays, math.ceil(_IN_FULL.plays * _CELLS_IN_FULL / len(ordered))),
            min(_IN_FULL.seconds, _SHARED_SECONDS / len(ordered)),
        )
        tried = _try_cells(source, ordered, share)
    ended = [cell for cell, found in tried.items() if found.shape is not None]
    if not ended:
        tried[cells[0]] = _try_patiently(source, cells[0])
    elif not tried[ended[0]].is_complete:
        tried |= _try_cells(source, ended[:1], _IN_FULL)
    if has_only_none(_shapes(tried.values())):
        tried |= _try_cells(source, _incomplete(tried), _IN_FULL)
    common = common_measures(source, _shapes(tried.values()))
    narrower = [cell for cell in _incomplete(tried) if own_measures(tried[cell].shape, common) != common]
    tried |= _try_cells(source, narrower, _IN_FULL, common)
    common = common_measures(source, _shapes(tried.values()))
    return common, {cell: own_measures(tried.get(cell, _Tried()).shape, common) for cell in ordered}


def settle_dicts(source: Source, cells: Sequence[str], declared: Measures, vague: frozenset[str]) -> Measures:
    """Play a few cells briefly, to see which of the `vague` dicts hold lists. The run reports any failure."""
    ordered = sorted(set(cells))
    tried = _try_cells(source, sorted({*ordered[:1], *ordered[-1:]}), _GLANCE)
    return with_lists_seen(declared, vague, _shapes(tried.values()))


def _shapes(tried: Iterable[_Tried]) -> list[Shape]:
    return list(dict.fromkeys(found.shape for found in tried if found.shape is not None))


def _incomplete(tried: dict[str, _Tried]) -> list[str]:
    return [cell for cell, found in tried.items() if not found.is_complete]


def _try_cells(source: Source, cells: list[str], effort: _Effort, widest: Measures = ()) -> dict[str, _Tried]:
    """A cell that hangs or crashes is left out, for the run to report. After a few, so are the rest."""
    tried: dict[str, _Tried] = {}
    pending = [cells[at : at + _CELLS_IN_A_CALL] for at in range(0, len(cells), _CELLS_IN_A_CALL)]
    stops = 0
    while pending and stops < _MOST_STOPS:
        part = pending.pop(0)
        try:
            found, _ = guarded(
                source, _play_cells, source, part, effort, widest, seconds=limits.SLOW_TRIAL_SECONDS
            )
        except TrialStopped as stop:
            if stop.trial > 0:
                # All cells get the same dice here, so the others may well be stopped at the same play.
                effort = effort._replace(plays=stop.trial)
                pending.insert(0, part)
                stops += 1
            elif len(part) > 1:
                pending[:0] = [[cell] for cell in part]
            else:
                stops += 1
        else:
            tried.update(zip(part, found, strict=True))
    return tried


def _try_patiently(source: Source, cell: str) -> _Tried:
    """Wait for a slow first play, since nothing can run until the measures are known."""
    seconds, effort = limits.SLOW_TRIAL_SECONDS, _IN_FULL
    while True:
        try:
            [found], _ = guarded(source, _play_cells, source, [cell], effort, (), seconds=seconds)
        except TrialStopped as stop:
            if stop.trial > 0:
                effort = effort._replace(plays=stop.trial)
                continue
            if not stop.is_slow:
                raise FailedWhenTried(f"{_TRIED}\nIt {stop.cause}") from None
            say(
                f"The game is being tried, to see what it returns, and {stop.cause}\nIf it never ends, "
                "press Ctrl-C. With an annotation such as `-> int`, it need not be tried."
            )
            seconds = math.inf
            continue
        if found.shape is None:
            raise FailedWhenTried(f"{_TRIED}\n{found.failure}")
        return found._replace(is_complete=True)


def _play_cells(source: Source, cells: list[str], effort: _Effort, widest: Measures) -> list[_Tried]:
    source.forget_what_may_be_stale()
    as_loaded(source)
    games = [Game(source, cell, ()) for cell in cells]
    with lent_to_game() as generators:
        tried = [_play_cell(game, generators, effort, widest) for game in games]
    if changed_by_trials(source):  # The check of determinism must see that happen.
        source.forget()
    return tried


def _play_cell(game: Game, generators: LentGenerators, effort: _Effort, widest: Measures) -> _Tried:
    """A later trial that fails is left for the run, which keeps the trials before it.

    Play ends early once the cell has shown the `widest` kinds, if they are given.
    """
    results: list[Any] = []
    deadline = time.monotonic() + effort.seconds
    for _, dice in game.dice_seeding(generators, "0" * 32, 0, effort.plays):
        try:
            results.append(game.play(RecordingDice(dice)))
        except BaseException as error:
            raise_if_interrupt(error)
            if not results:
                return _Tried(failure=game.explain(error))
            return _Tried(shape_of(game.source, results))
        if time.monotonic() > deadline:
            break
        is_checkpoint = len(results) in (8, 32)
        if widest and is_checkpoint and own_measures(shape_of(game.source, results), widest) == widest:
            break
    is_complete = effort == _IN_FULL or len(results) == _IN_FULL.plays
    return _Tried(shape_of(game.source, results), is_complete=is_complete)

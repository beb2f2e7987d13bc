"""Gives a sweep of a user's game new keys, once the game is found to depend on more than was known."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from dicesim.core.dependencies import MISSING, Dependencies, Lookup, key_with, stream_key
from dicesim.core.errors import InputError
from dicesim.core.rules import Rules
from dicesim.own_game.loading.dependencies.learning import inherited_lookups
from dicesim.sweep.resolved import ResolvedSweep

if TYPE_CHECKING:
    from dicesim.own_game.rules import FunctionRules

Cells = tuple[ResolvedSweep, Mapping[str, Rules]]
"""A sweep, and its rules by key."""


def with_lookups(sweep: ResolvedSweep, rules: Mapping[str, Rules], lookups: Iterable[Lookup] = ()) -> Cells:
    """Adds these, and any that the game made when it was tried out. Every cell keeps its dice."""
    if sweep.dependencies is None:
        return sweep, rules
    from dicesim.own_game.description import widened

    games = cast("Mapping[str, FunctionRules]", rules)
    source = widened(games[sweep.keys[0]].source, lookups)
    if (found := source.dependencies) == sweep.dependencies:
        return sweep, rules
    return (
        replace(sweep, keys=[key_with(key, found) for key in sweep.keys], dependencies=found),
        {key_with(key, found): replace(game, source=source) for key, game in games.items()},
    )


def with_earlier_lookups(
    sweep: ResolvedSweep, rules: Mapping[str, Rules], earlier: ResolvedSweep | None
) -> Cells:
    """Adds those of the folder's last run, if that was of the same game."""
    if not (sweep.dependencies and earlier and earlier.dependencies):
        return sweep, rules
    if set(map(stream_key, sweep.keys)).isdisjoint(map(stream_key, earlier.keys)):
        return sweep, rules
    source = cast("FunctionRules", rules[sweep.keys[0]]).source
    inherited = inherited_lookups(earlier.dependencies, sweep.dependencies, source.text, source.digest)
    sweep, rules = with_lookups(sweep, rules, inherited)
    if sweep.dependencies and earlier.dependencies.stored & sweep.dependencies.sizes.keys():
        # An earlier release did not note which files were opened. Trials tell which to go on storing.
        cast("FunctionRules", rules[sweep.keys[0]]).try_first_trial(sweep.keys[0])
        return with_first_trials_lookups(sweep, rules)
    return sweep, rules


def with_first_trials_lookups(sweep: ResolvedSweep, rules: Mapping[str, Rules]) -> Cells:
    """If trials read files, each cell may name its own. Finding them now saves a fresh start for each."""
    games = cast("Mapping[str, FunctionRules]", rules)
    if sweep.dependencies and games[sweep.keys[0]].source.noted_lookups:
        for key, game in games.items():
            if not game.try_first_trial(key):
                break
    return with_lookups(sweep, rules)


def refuse_lost_files(stored: Dependencies | None, found: Dependencies | None) -> None:
    """When a sweep is resumed away from its project, a file that is not here may well exist there."""
    if not (stored and found) or os.path.isfile(found.game_path):  # noqa: PTH113
        return
    for lookup, answer in found.answers.items():
        if lookup.kind != "variable" and lookup not in stored.answers and answer in (MISSING, "[]"):
            raise InputError(
                f"The game now looks for {lookup.subject}, which no earlier trial needed, so the results "
                "folder has no copy.\nPut it there, or run the sweep from your own copy of its files."
            )

"""Cautions in words: about what is withheld or rounded, and about numbers that a few trials decide."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics import EVENTS_TO_TRUST_A_SPREAD, FewTrials, trials_for_events
from dicesim.core.text import counted

PlaceName = Callable[[int], str]
"""The labels at a position of an array in row-major order, such as "sides=6"; nothing if it has none."""

_USE_A_CHANCE = "go by a chance such as at_least"


def learning_note(learners: int, cells: int = 1) -> str:
    if learners == 1 and cells > 1:
        return (
            "Play was learned by one learner in each cell, so a cell's intervals and verdicts are for that "
            "one player. Another may play differently."
        )
    if learners == 1:
        return (
            "Play was learned by one learner, so the intervals and verdicts are for that one player. "
            "Another may play differently."
        )
    return f"Play was learned, by {learners} independent learners. The intervals allow for how they differ."


def lone_learner_cautions(measure: str, marked: NDArray, name: PlaceName) -> list[str]:
    """`marked` has the cells in which only one of several learners had a trial with a value."""
    if not marked.any():
        return []
    return [
        f"Only one learner had a trial with a value of {measure}{_places(marked, name)}, which says nothing "
        "of how the others differ. No verdict rests on it. Run more trials."
    ]


def withheld_cautions(measure: str, means: NDArray, spreads: NDArray, name: PlaceName) -> list[str]:
    """`means` and `spreads` mark where the solver has the probabilities, but not these."""
    cause = "results too rare for the solver to list may be large enough to change it"
    cautions = []
    if means.any():
        cautions.append(
            f"There is no exact mean of {measure}{_places(means, name)}: {cause}, or to make it infinite. "
            f"The exact probabilities that are given still hold, so {_USE_A_CHANCE}."
        )
    if (only_spreads := spreads & ~means).any():
        cautions.append(
            f"There is no exact standard deviation of {measure}{_places(only_spreads, name)}: {cause}. "
            "The exact mean still holds, but a simulated mean's interval may be too narrow."
        )
    return cautions


def no_spread_cautions(measure: str, marked: NDArray, name: PlaceName) -> list[str]:
    """`marked` has the simulated means that lack an interval."""
    if not marked.any():
        return []
    return [
        f"The simulated mean of {measure} has no interval{_places(marked, name)}: every trial gave the same "
        "result, which says nothing of how large a rarer one may be. No verdict rests on it. "
        "Run more trials, or, if it is a yes or no, return it as a bool."
    ]


def no_spread_difference_cautions(measure: str, marked: NDArray, name: PlaceName) -> list[str]:
    """`marked` has the simulated differences that lack an interval."""
    if not marked.any():
        return []
    return [
        f"The difference in {measure} has no interval{_places(marked, name)}: the trials have shown no "
        "spread in it, or in one of its sides, so a rare result could still change it by any amount."
    ]


def inexact_chance_cautions(measure: str, marked: NDArray, name: PlaceName) -> list[str]:
    """`marked` has the solved cells in which a chance that was asked for is withheld."""
    if not marked.any():
        return []
    return [
        f"Some chances of {measure} have no exact value{_places(marked, name)}: the solver left out some "
        "very rare cases, which could change their first nine digits. The chance of those is `truncated`."
    ]


def rounding_cautions(measure: str, marked: NDArray) -> list[str]:
    if not marked.any():
        return []
    return [f"Each outcome of {measure} stands for all the results that round down to it at four digits."]


def few_trials_cautions(
    measure: str, few: FewTrials, trials: NDArray, name: PlaceName, *, is_part: bool = False
) -> list[str]:
    """Write one sentence for any number of cells, with the figures of the worst.

    `is_part` says that `trials` counts only those that had a value.
    """
    if not few.number.any():
        return []
    worst = int(np.argmax(np.where(few.number > 0, few.share / np.maximum(few.number, 1), -1)))
    number, share, run = int(few.number.flat[worst]), few.share.flat[worst], int(trials.flat[worst])
    place, more = _places(few.number > 0, name, worst), _more_trials(number, run, is_part)
    if few.is_chance.flat[worst]:
        return [
            f"The simulated chance of {measure} rests on a handful of events{place}: "
            f"{number} in {run:,} trials. {more}."
        ]
    return [
        f"A few trials dominate the simulated mean of {measure}{place}: {share:.0%} of it comes from "
        f"{number} of {run:,} trials, so it and its interval may be far out. {more}, or {_USE_A_CHANCE}. "
        "If the results can grow without limit, no number of trials may be enough."
    ]


def verdict_cautions(
    measure: str, events: NDArray, trials: NDArray, name: PlaceName, *, is_part: bool
) -> list[str]:
    """`events` is 0 for a contest that has enough."""
    if not events.any():
        return []
    worst = int(np.argmin(np.where(events > 0, events, np.inf)))
    number, run = int(events.flat[worst]), int(trials.flat[worst])
    return [
        f"The verdict on {measure} rests on a handful of events{_places(events > 0, name, worst)}: the rarer "
        f"result came up at most {counted(number, 'time')} in any option's {run:,} trials. "
        f"{_more_trials(number, run, is_part)}."
    ]


def _places(marked: NDArray, name: PlaceName, named: int | None = None) -> str:
    place = name(int(np.argmax(marked)) if named is None else named)
    others = int(marked.sum()) - 1
    text = f" for {place}" if place else ""
    if others:
        text += f" (and {counted(others, 'other')})"
    return text


def _more_trials(events: int, trials: int, is_part: bool) -> str:
    wanted = f"{trials_for_events(events, trials):,}"
    if is_part:
        wanted = f"{trials_for_events(events, 1):,} times as many"
    return f"Run about {wanted} trials to see {EVENTS_TO_TRUST_A_SPREAD} of them"

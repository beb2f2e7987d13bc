"""Solves one cell of a user's game, checks the answer against trials, and simulates where there is none."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from dicesim.analysis.practising import trained_learners
from dicesim.core.errors import DicesimError, InputError, TrialDiverged, TrialError, TrialStopped
from dicesim.core.measures.base import Totals, add_totals
from dicesim.core.measures.disagreement import disagreement_in
from dicesim.core.measures.record import Record
from dicesim.core.reasons import LEARN_INSTEAD, Disagreed, Interrupted
from dicesim.core.rules import Solution
from dicesim.core.terminal import say
from dicesim.core.text import positions_so_far
from dicesim.own_game.dice.streams import BLOCK
from dicesim.own_game.guard.supervisor import solver_positions
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.rules import FunctionRules

_FEWEST_TRIALS, _MOST_TRIALS, _SECONDS_TO_SIMULATE = 100, 10**7, 4.0
_THROWS_TO_CHECK, _THROWS_TO_MEASURE = 50_000, 2_000
_LONGEST_CHECK_SECONDS = 3.0
"""Only a game that computes for long between its throws meets this before its budget of throws."""
_GROWTH = 4
_FIRST_WORD_SECONDS, _NEXT_WORD_SECONDS = 3.0, 10.0


def checked_record(rules: FunctionRules, key: str, measure: str, trials: int | None) -> Record:
    """Return a record whose trials bear out its exact answers. `trials` replaces the usual budgets."""
    fault = ""
    for shortcuts in (True, False):
        solution = _solved(rules, shortcuts)
        if isinstance(solution.reason, Disagreed):
            fault = solution.why_not
            continue
        if fault and measure not in solution.answers:
            break
        try:
            record = _with_trials(rules, key, solution, measure, trials)
        except TrialDiverged as error:
            if not shortcuts:
                raise
            fault = str(error)
            continue
        if not (fault := disagreement_in(rules.measures(), record)):
            return record
    withheld = solution._replace(answers={}, reason=Disagreed(fault))
    return _with_trials(rules, key, withheld, measure, trials)


def learned_record(rules: FunctionRules, key: str, trials: int | None) -> Record:
    """Return the trials of a game that its learners play, once they have practised."""
    assert rules.learning
    rules = rules.played_by(trained_learners(rules, key, rules.learning.learners))
    if trials:
        return Record(trials, rules.guarded(rules.totals, key, 0, trials)[0])
    return Record(*rules.guarded(_trials_to_estimate_with, rules, key)[0])


def _solved(rules: FunctionRules, shortcuts: bool, tries_again: bool = True) -> Solution:
    """Whatever becomes of the solver's process, the game can still be simulated."""
    try:
        with _telling_progress():
            return rules.guarded(rules.solution, None, shortcuts)[0]
    except DicesimError as error:
        if tries_again and isinstance(error, TrialStopped) and error.may_be_chance:
            return _solved(rules, shortcuts, tries_again=False)
        return Solution({}, Interrupted.by(str(error)))


@contextmanager
def _telling_progress() -> Iterator[None]:
    ended = threading.Event()

    def tell() -> None:
        seconds = _FIRST_WORD_SECONDS
        while not ended.wait(seconds):
            say(f"Finding the exact answer{positions_so_far(solver_positions())}.")
            seconds = _NEXT_WORD_SECONDS

    threading.Thread(target=tell, name="solver's progress", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _with_trials(
    rules: FunctionRules, key: str, solution: Solution, measure: str, trials: int | None
) -> Record:
    if solution.is_refusal:
        raise InputError(f"The best choices cannot be found. {solution.why_not}\n{LEARN_INSTEAD}")
    record = Record(answers=solution.answers, why_not_exact=solution.why_not)
    if solution.policy:
        rules = rules.following(solution.policy)
        record = replace(record, choices=solution.policy.mark(0))
    try:
        if trials:
            totals = rules.guarded(rules.totals, key, 0, trials)[0]
        elif measure in solution.answers and solution.answers[measure].is_whole:
            trials, totals = rules.guarded(_trials_to_check_with, rules, key)[0]
        else:
            trials, totals = rules.guarded(_trials_to_estimate_with, rules, key)[0]
    except TrialError as error:
        if rules.may_decide and solution.reason and not solution.policy:
            kind = DicesimError if isinstance(solution.reason, Interrupted) else InputError
            raise kind(f"{error}\nThere is no exact answer. {solution.why_not}") from None
        raise
    return replace(record, trials=trials, totals=totals)


def _trials_to_estimate_with(rules: FunctionRules, key: str) -> tuple[int, Totals]:
    trials, totals, seconds = _FEWEST_TRIALS, rules.totals(key, 0, _FEWEST_TRIALS), 0.0
    while trials < _MOST_TRIALS and 10 * seconds < _SECONDS_TO_SIMULATE:
        began = time.perf_counter()
        totals, trials = add_totals(totals, rules.totals(key, trials, 10 * trials)), 10 * trials
        seconds = time.perf_counter() - began
    return trials, totals


def _trials_to_check_with(rules: FunctionRules, key: str) -> tuple[int, Totals]:
    """Play the trials in plain Python, since compiling would take longer than they do."""
    most = max(1, int(_THROWS_TO_CHECK / _throws_in_a_trial(rules, key)))
    names = [measure.name for measure in rules.measures()]
    trials, totals, began = 0, Totals(), time.perf_counter()
    while trials < most and _GROWTH * (time.perf_counter() - began) < _LONGEST_CHECK_SECONDS:
        stop = min(most, max(BLOCK, _GROWTH * trials))
        columns = dict(zip(names, rules.plain_trials(key, trials, stop), strict=True))
        trials, totals = stop, add_totals(totals, rules.count(columns, trials))
    return trials, totals


def _throws_in_a_trial(rules: FunctionRules, key: str) -> float:
    """Estimate from the first few trials. It is too high, as a stream counts draws by the hundred."""
    trials = throws = 0
    with rules.playing() as game, _leaving_errors_to_the_trials():
        for _, dice in game.dice_for(key, 0, BLOCK):
            game.play(dice)
            trials, throws = trials + 1, throws + getattr(dice, "fetched", 0)
            if throws > _THROWS_TO_MEASURE:
                break
    return max(1.0, throws / max(1, trials))


@contextmanager
def _leaving_errors_to_the_trials() -> Iterator[None]:
    """The same trial is played again, by code that explains its error."""
    try:
        yield
    except BaseException as error:
        raise_if_interrupt(error)

"""Judges the solver's answer for one program against the brute force."""

import io
import traceback
import warnings
from contextlib import redirect_stderr, redirect_stdout
from enum import Enum
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from dicesim.core.dependencies import Dependencies
from dicesim.own_game.loading.source import Source
from dicesim.own_game.results import declared_measures
from dicesim.own_game.rules import FunctionRules
from dicesim.own_game.states.solve import USUAL, solve_by
from tests.agreement import assert_histogram_fits
from tests.own_game.programs.brute_force import Raises, TooManyPaths, brute_force
from tests.own_game.programs.shrink import shrunk
from tests.own_game.solving import KEY, chances, mean, merged

_TRIALS = 128


class Verdict(Enum):
    RIGHT = "right"
    TOO_LARGE = "too large for the brute force"
    RAISES = "raises, and gets no answer"
    WRONG = "WRONG"
    CRASHED = "CRASHED"
    REFUSED = "refused"
    FALLBACK = "needed a fallback"


class Finding(NamedTuple):
    verdict: Verdict
    kind: str = ""
    """The type of the reason or the error. Shrinking keeps it the same."""
    detail: str = ""

    @property
    def is_fault(self):
        return self.verdict not in (Verdict.RIGHT, Verdict.TOO_LARGE, Verdict.RAISES)


def judge(text, checked=False):
    """Takes the unchecked answer, so that the check hides no fault. `checked` adds the checked one."""
    try:
        truth = brute_force(text)
    except TooManyPaths:
        return Finding(Verdict.TOO_LARGE)
    except Raises:
        truth = None
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            return _judged(loaded(text), truth, checked)
    except Exception as error:
        if truth is None:
            return Finding(Verdict.RAISES)
        return Finding(Verdict.CRASHED, type(error).__name__, traceback.format_exc(limit=-3))


def smallest(text, finding, checked=False):
    """Returns the shrunk program, with what is wrong with it as a comment."""

    def still_fails(smaller):
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            found = judge(smaller, checked)
        return (found.verdict, found.kind) == (finding.verdict, finding.kind)

    text = shrunk(text, still_fails)
    return f"{text}\n{indent(judge(text, checked).detail, '# ')}"


def loaded(text):
    """Needs no file and no second process."""
    folder = str(Path.cwd())
    dependencies = Dependencies(str(Path(folder, "generated.py")), folder, folder)
    source = Source("generated.py", text, "play", dependencies, folder)
    return FunctionRules(source, "{}", declared_measures(source))


def _judged(rules, truth, checked):
    first = merged(rules)
    if truth is None:
        return (
            Finding(Verdict.RAISES) if first.reason else Finding(Verdict.WRONG, "answered", "It can raise.")
        )
    if not first.reason:
        finding = _compared(rules, first, truth)
        if finding.is_fault or not checked:
            return finding
        # The answer is right, so a reason given now is a false alarm.
        first = solve_by(USUAL, rules.game(), None)
        if not first.reason:
            return _compared(rules, first, truth)
    final = rules.solution(None)
    if final.reason:
        return Finding(Verdict.REFUSED, type(final.reason).__name__, final.why_not)
    finding = _compared(rules, final, truth)
    if first.reason and not finding.is_fault:
        return Finding(Verdict.FALLBACK, type(first.reason).__name__, first.why_not)
    return finding


def _compared(rules, solution, truth):
    answers = {outcome.name: solution.answers[outcome.name] for outcome in rules.outcomes}
    found = mean(next(iter(answers.values())))
    if abs(found - truth.mean) > 1e-9 * max(1, abs(truth.mean)):
        return Finding(Verdict.WRONG, "answer", f"The mean is {float(truth.mean)}, not {found}.")
    if truth.is_unique:
        for column, (name, answer) in enumerate(answers.items()):
            expected, given = truth.chances(column), chances(answer)
            if any(abs(expected.get(value, 0) - given.get(value, 0)) > 1e-12 for value in expected | given):
                return Finding(Verdict.WRONG, "answer", f"{name} is {expected}, not {given}.")
    if solution.policy:
        totals = rules.following(solution.policy).totals(KEY, 0, _TRIALS)
        for name, answer in answers.items():
            try:
                assert_histogram_fits(totals[name], answer.values, answer.probabilities)
            except AssertionError as error:
                return Finding(Verdict.WRONG, "trials", f"The trials of {name} do not fit. {error}")
    return Finding(Verdict.RIGHT)

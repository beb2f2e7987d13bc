"""Chooses a run's few findings, in the order in which a designer would tell them to a colleague."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import xarray as xr

from dicesim.analysis.answers import Standings, answer_to
from dicesim.analysis.effects import Effects
from dicesim.analysis.expectations import check_expectations
from dicesim.analysis.question import Question, plain_question, question_of, scope_text, varied_dimensions
from dicesim.analysis.races import pairing_findings, race_account
from dicesim.analysis.results import Results
from dicesim.analysis.stored_model import reporting_model
from dicesim.core.documents.document import key_text
from dicesim.core.presentation import Aside, CellView, Where
from dicesim.core.statistics import Verdict
from dicesim.core.text import counted, one_line
from dicesim.report.effect_findings import effects_on, effects_text, further_effects, most_moved
from dicesim.report.learning.findings import learning_findings
from dicesim.report.matchups import matchup_findings, matchup_note, sides_of
from dicesim.report.threshold_findings import threshold_finding

MOST_FINDINGS = 5
_MOST_FAILURES = 2
_MOST_BESIDE_GENERAL = 2


class Finding(NamedTuple):
    text: str
    question: Question | None = None
    """It says which numbers the finding rests on. A game's own findings have none."""
    effects: Effects | None = None
    is_expectation: bool = False
    selected: tuple[str, ...] = ()
    """These are the measures that a game had looked at when it drew this conclusion."""


class Summary(NamedTuple):
    question: Question
    findings: list[Finding]
    cautions: list[str]
    """These are about the folder, and about the measures that the findings rest on."""
    notes: list[str]
    """These say how the run went: what racing and pairing saved, and how far practice got."""
    details: list[str]
    """These are the conclusions for which the findings had no room."""


class _WatchedView:
    """It notes which measures a game's own findings read, so that only those draw cautions."""

    def __init__(self, results: Results) -> None:
        self._results, self.axes = results, results.axes
        self.selected: set[str] = set()

    def cells(self) -> list[CellView]:
        return self._results.cells()

    def select(self, measure: str, *show: str, where: Where | None = None) -> xr.Dataset:
        self.selected.add(measure)
        return self._results.select(measure, *show, where=where)


def findings(results: Results) -> list[str]:
    """Return the cautions, the findings and the notes, as lines of text."""
    summary = summary_of(results)
    return [*summary.cautions, *(finding.text for finding in summary.findings), *summary.notes]


def conclusions(results: Results) -> list[str]:
    """Return all that is concluded, with the findings first, for a reader who has the cautions already."""
    summary = summary_of(results)
    return [*(finding.text for finding in summary.findings), *summary.notes, *summary.details]


def summary_of(results: Results) -> Summary:
    question, sweep = question_of(results), results.sweep
    if not any(record.trials for record in results.records):
        return Summary(question, [Finding("No trials have run yet.")], results.cautions([]), [], [])
    failures, notes = _of_expectations(results)
    own, details = _of_the_question(results, question)
    found = [*failures, *own]
    if not (_is_covered(results) and any(each.question is None for each in own)):
        failing = [each.question.measure for each in failures if each.question]
        further = _of_other_measures(results, question.measure, failing)
        found += islice(further, max(0, MOST_FINDINGS - len(found)))
    found = found or [Finding("Too little has run to draw a conclusion.")]
    details = [*(each.text for each in found[MOST_FINDINGS:]), *details]
    found = [each._replace(text=one_line(each.text)) for each in found[:MOST_FINDINGS]]
    measures = {question.measure, *(each.question.measure for each in found if each.question)}
    measures.update(name for each in found for name in each.selected)
    cautions = results.cautions([name for name in sweep.measure_names if name in measures])
    if sides := sides_of(results, question):
        notes.append(matchup_note(question, sides))
    notes += [*race_account(results).notes, *pairing_findings(results), *learning_findings(results)]
    return Summary(question, found, *(list(map(one_line, part)) for part in (cautions, notes, details)))


def _of_expectations(results: Results) -> tuple[list[Finding], list[str]]:
    """Return those that fail as findings, and a note on the rest."""
    checks = check_expectations(results)
    failed = [each for each in checks if each.verdict == Verdict.FAILS]
    found = []
    for each in failed[:_MOST_FAILURES]:
        question = plain_question(results, each.expectation.measure)
        found.append(Finding(each.sentence, question, is_expectation=True))
    verdicts = [each.verdict for each in checks]
    fail, undecided, hold = map(verdicts.count, (Verdict.FAILS, Verdict.UNDECIDED, Verdict.HOLDS))
    if len(checks) == len(found):
        return found, []
    counts = f"failing {fail:,}, undecided {undecided:,}, holding {hold:,}"
    return found, [f"Of {counted(len(checks), 'expectation')}: {counts}."]


def _is_covered(results: Results) -> bool:
    """Return whether a built-in game's own findings speak of everything that the sweep varies."""
    model = reporting_model(results.sweep)
    return bool(model and model.covers(results))


def _of_the_question(results: Results, question: Question) -> tuple[list[Finding], list[str]]:
    """Return the findings on the sweep's own question, and any further details."""
    model, sweep = reporting_model(results.sweep), results.sweep
    view = _WatchedView(results)
    told = [Finding(text, selected=tuple(view.selected)) for text in (model.findings(view) if model else ())]
    own = [each for each in told if not isinstance(each.text, Aside)]
    asides: list[str] = [each.text for each in told if isinstance(each.text, Aside)]
    stated = [Finding(answer_to(results, question), question)] if sweep.find or sweep.ask else []
    stated = [each for each in stated if each.text]
    if own and _is_covered(results):
        return [*stated, *own], asides
    general, details = _general(results, question, bool(stated))
    first, rest = own[:_MOST_BESIDE_GENERAL], [each.text for each in own[_MOST_BESIDE_GENERAL:]]
    return [*stated, *first, *(each for each in general if each.text)], [
        *rest,
        *details,
        *asides,
    ]


def _general(results: Results, question: Question, is_answered: bool) -> tuple[list[Finding], list[str]]:
    """Return the largest effects, the best option unless that is told, and how N or more changes it."""
    if question.fault:
        return [], []
    question = most_moved(results, question).question
    sides = sides_of(results, question)
    # Along one axis, the order of the options says all that its effect would.
    varied = [
        axis for axis, labels in results.sweep.axes.items() if len(question.where.get(axis, labels)) > 1
    ]
    effects = effects_on(results, question) if len(varied) > (2 if sides else 1) else None
    scope = scope_text(results, question)
    largest = (
        [Finding(effects_text(effects, in_full=True, scope=scope), question, effects)] if effects else []
    )
    if sides and (tables := list(matchup_findings(results, question, sides))):
        matchup = [Finding(text, question) for text in tables[0]]
        return [*largest, *matchup], [text for table in tables[1:] for text in table]
    standings = Standings.of(results, question) if question.among else None
    if not standings:
        return [*largest, *([] if is_answered else [Finding(answer_to(results, question), question)])], []
    by_threshold = Finding("" if question.is_race else threshold_finding(standings), question)
    if is_answered:
        return [by_threshold, *largest], []
    best = Finding(standings.sentence(), question)
    if question.is_stated:
        return [best, by_threshold, *largest], []
    if effects and largest[0].text and not _adds_to(effects, standings):
        return largest, []
    return [*largest, best, by_threshold], []


def _adds_to(effects: Effects, standings: Standings) -> bool:
    """Return whether the best option is news to someone who has read the effects.

    Among amounts, it is not if each leader just has every setting at the end that the effects favour.
    """
    if not standings.singles_out_any:
        return False
    sweep = standings.contest.results.sweep
    if len(standings.question.among) == 1 or standings.open_dims:
        return True
    leaders = standings.places[0][0].positions
    positions = np.unravel_index(leaders, [len(sweep.axes[axis]) for axis in standings.question.among])
    chosen = dict(zip(standings.question.among, positions, strict=True))
    for effect in effects.effects:
        labels = sweep.axes[effect.axis]
        leading, ends = {labels[at] for at in chosen[effect.axis]}, {min(labels), max(labels)}
        is_against = effect.is_sure and list(map(key_text, leading)) == [effect.lowest]
        if is_against or leading.isdisjoint(ends):
            return True
    return False


def _of_other_measures(results: Results, told: str, failing: list[str]) -> Iterator[Finding]:
    if varied_dimensions(results):
        for question, effects in further_effects(results, told, failing):
            yield Finding(effects_text(effects, in_full=question.measure in failing), question, effects)
        return
    for name in results.sweep.measure_names:
        question = most_moved(results, plain_question(results, name)).question
        if name != told and (text := answer_to(results, question)):
            yield Finding(text, question)

"""Runs the jobs of a user's game in its guarded process, and sends it the files that it lacks."""

import hashlib
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from dicesim.core.errors import DicesimError, TrialStopped
from dicesim.core.learning import Learner
from dicesim.core.measures.record import LearnerMark
from dicesim.engine.cell_jobs import (
    CellJob,
    Endless,
    Fault,
    JobOutcome,
    JobResult,
    Played,
    PlayTrials,
    Practice,
    Practised,
    failure_of,
    fault_of,
    practice_of,
)
from dicesim.engine.runner import Runner, attempt, play

if TYPE_CHECKING:
    from dicesim.own_game.rules import FunctionRules

_NO_HURRY_SECONDS = 1e6
_SOLVER_SECONDS = 60.0


@dataclass(frozen=True)
class GameRunner(Runner):
    may_solve: bool = False
    """Whether the solver may be asked why a trial did not end."""
    most_states: int | None = None

    def run(self, job: CellJob) -> JobResult | None:
        try:
            for form in (_lighter(job), job):
                result, printed = _rules_of(job).guarded(self._run_here, form, seconds=job.trial_seconds)
                if result:
                    return result._replace(printed=printed)
        except TrialStopped as stop:
            if isinstance(job, PlayTrials) and _rules_of(job).is_compiled_unasked:
                return self._judge_plainly(stop, job)
            if isinstance(job, PlayTrials) and stop.trial > job.start:
                return self._play_before(stop.trial, fault_of(stop), job)
            if practice_of(job):
                return JobResult(replace(fault_of(stop), text=stop.in_practice))
            return JobResult(failure_of(job, fault_of(stop)))
        return None

    def without_large_files(self, jobs: list[CellJob]) -> list[CellJob]:
        return list(map(_lighter, jobs))

    def longest_wait_seconds(self, jobs: list[CellJob]) -> float:
        return max(job.trial_seconds if isinstance(job, PlayTrials) else _SOLVER_SECONDS for job in jobs)

    def _judge_plainly(self, stop: TrialStopped, job: PlayTrials) -> JobResult | None:
        """Nobody asked for compiled code, so plain Python says whether a trial is stopped, and why."""
        plain = job._replace(rules=_rules_of(job).compiled_unasked(False))
        if stop.trial >= 0:
            trial = max(stop.trial, job.start)
            alone = self.run(plain._replace(start=trial, stop=trial + 1))
            if alone is None:
                return None
            if fault := cast(Played, alone.outcome).fault:
                return self._play_before(trial, fault, job) if trial > job.start else alone
        result = self.run(plain)
        return result and result._replace(gave_up_compiling=True)

    def _play_before(self, trial: int, fault: Fault, job: PlayTrials) -> JobResult | None:
        """The sound trials went with the game's process, so they are played again."""
        result = self.run(job._replace(stop=trial, seconds=_NO_HURRY_SECONDS))
        if result is None:
            return None
        played = cast(Played, result.outcome)
        if played.fault or played.reached < trial:
            return result
        return result._replace(outcome=played._replace(fault=fault))

    def _run_here(self, job: CellJob) -> JobResult | None:
        """This is the part that runs in the game's process."""
        rules = _rules_of(job)
        if rules.lacks_files():
            return None
        began, new_lookups = time.perf_counter(), rules.watch_lookups()
        outcome = self._outcome_of(job)
        try:
            lookups = new_lookups()
        except DicesimError as error:
            outcome, lookups = failure_of(job, fault_of(error)), []
        return JobResult(outcome, time.perf_counter() - began, new_lookups=lookups)

    def _outcome_of(self, job: CellJob) -> JobOutcome:
        rules = _rules_of(job)
        if practice := practice_of(job):
            return attempt(lambda: _practised(rules, job.key, practice))
        if not isinstance(job, PlayTrials):  # One search gives the best choices and the exact answers.
            return attempt(lambda: rules.solution(job.most_states, job.shortcuts))
        played = play(job)
        if isinstance(played.fault, Endless) and self.may_solve:
            text = f"{played.fault.text}\n{rules.why_endless(self.most_states)}".rstrip()
            return played._replace(fault=replace(played.fault, text=text))
        return played


def _practised(rules: "FunctionRules", key: str, practice: Practice) -> Practised:
    before = Learner.from_bytes(practice.content) if practice.content else Learner()
    learner = rules.practised(key, practice.number, before, practice.seconds)
    content = learner.to_bytes()
    mark = LearnerMark(
        games=learner.games,
        digest=learner.digest if learner.is_finished else "",
        progress=1.0 if learner.is_finished else learner.progress,
        checksum=hashlib.sha256(content).hexdigest(),
    )
    return Practised(mark, content, mark.progress - before.progress)


def _rules_of(job: CellJob) -> "FunctionRules":
    return cast("FunctionRules", job.rules)


def _lighter(job: CellJob) -> CellJob:
    rules = _rules_of(job).without_large_files()
    return job if rules is job.rules else job._replace(rules=rules)

"""All that is known about one cell."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import zip_longest
from typing import NamedTuple

from dicesim.core.kept import KeptMark
from dicesim.core.learning import joint_digest
from dicesim.core.measures.base import Answers, Totals
from dicesim.core.reasons import Disagreed


class ChoicesMark(NamedTuple):
    """Names the best choices, or the learners' weights, under which a cell's trials were played."""

    generation: int = 0
    """It rises whenever solving the cell again gives other choices."""
    digest: str = ""
    seen: str = ""
    """What the decisions see, in words."""
    values: str = ""
    """A digest of the options' values, in which cells with the same choices may differ."""
    has_choosers: bool = False
    """The choices go by what is seen, or say whose they are. The fields below are empty otherwise."""
    notes: str = ""
    """What a reader of the exact values must be told, with a line for each note."""
    is_equilibrium: bool = False
    """Only the main measure's mean then belongs to the game."""
    sure_labels: tuple[str, ...] = ()
    """If the main measure has labels, these are the ones whose means belong to the game."""

    @property
    def file_name(self) -> str:
        return "-".join(filter(None, [self.digest, self.values]))


NO_CHOICES = ChoicesMark()


class LearnerMark(NamedTuple):
    """Names one stored learner. Of two marks of the same learner, the greater counts."""

    attempt: int = 0
    """It rises when the learner must begin again, or is replaced by another folder's."""
    games: int = 0
    digest: str = ""
    """It names the weights, and is empty until the practice is over."""
    progress: float = 0.0
    checksum: str = ""
    """It is the SHA-256 of the learner's file, and is empty until there is one."""

    @property
    def is_finished(self) -> bool:
        return bool(self.digest)

    def begun_again(self) -> "LearnerMark":
        return LearnerMark(self.attempt + 1)


CHECKED_EDITION = 1
"""The edition of a deciding cell's trials, and of those that replace an earlier release's compiled ones."""


class Stage(IntEnum):
    """How far one version of the solver has got with a cell. A later stage wins every merge."""

    USUAL = 0
    DOUBTED = 1
    """The game contradicted the usual way, and the cell is yet to be solved without shortcuts."""
    PLAIN = 2
    """It was solved without shortcuts."""
    WITHHELD = 3
    """The game contradicted every way that there is."""


@dataclass(frozen=True, slots=True)
class Record:
    trials: int = 0
    totals: Totals = field(default_factory=dict)
    """They cover trials 0 to `trials - 1`. They are absolute, so that a repeat can never count twice."""
    solver_version: int = 0
    """The version that gave `answers`, or 0 if no solver has tried."""
    answers: Answers = field(default_factory=dict)
    failure: str = ""
    """Why the cell got no further."""
    slow_trial: str = ""
    """Which trial it is waiting for, and where that had got to."""
    why_not_exact: str = ""
    spent_budget: int = 0
    """The budget, in states, that was too small for the solver; 0 if a larger one would not help."""
    choices: ChoicesMark = NO_CHOICES
    reason_kind: str = ""
    """The `kind` of the reason that `why_not_exact` tells."""
    stage: int = Stage.USUAL
    is_unchecked: bool = False
    """The answers came before the trials that must bear them out, and are not given until then."""
    solver_stop: str = ""
    """Why the last run's solver did not finish. Like a failure, it lasts only until the next run."""
    edition: int = 0
    """Trials of a later edition replace all those of an earlier one, whatever their choices."""
    python: str = ""
    """The minor version, such as "3.11", that played a user's game. It is empty in older results."""
    learners: tuple[LearnerMark, ...] = ()
    kept: KeptMark | None = None
    """It is None for a built-in model, and for trials that an earlier release played."""

    @property
    def practice_games(self) -> int:
        return sum(mark.games for mark in self.learners)

    @property
    def learners_digest(self) -> str:
        """It is empty until every learner has finished its practice."""
        digests = [mark.digest for mark in self.learners]
        return joint_digest(digests) if digests and all(digests) else ""

    @property
    def has_its_learners(self) -> bool:
        """Whether its learners have all practised, and are the ones that play its trials."""
        return bool(self.choices.digest) and self.learners_digest == self.choices.digest

    def with_learner(self, number: int, mark: LearnerMark) -> "Record":
        return replace(self, learners=(*self.learners[:number], mark, *self.learners[number + 1 :]))

    @property
    def solver_rank(self) -> tuple[int, int, bool, int, bool]:
        """The better of two attempts at exact answers has the higher rank."""
        return (
            self.solver_version,
            self.stage,
            not self.spent_budget,
            self.spent_budget,
            not self.is_unchecked,
        )

    @property
    def has_disagreed(self) -> bool:
        """It has no exact answers, because the solver and the game disagreed."""
        return self.reason_kind == Disagreed.kind

    def with_answers_of(self, other: "Record") -> "Record":
        return replace(
            self,
            solver_version=other.solver_version,
            answers=other.answers,
            why_not_exact=other.why_not_exact,
            spent_budget=other.spent_budget,
            reason_kind=other.reason_kind,
            stage=other.stage,
            is_unchecked=other.is_unchecked,
        )

    def merged(self, later: "Record") -> "Record":
        """Returns the further-run totals, with the better solver's answers.

        Nothing mixes across editions, choices or versions of Python: one record is then taken whole.
        """
        if self.edition != later.edition:
            return later if later.edition > self.edition else self
        if self.choices.digest != later.choices.digest:
            return later if later.choices > self.choices else self
        if self.python and later.python and self.python != later.python:
            return later if (later.trials, later.solver_rank) >= (self.trials, self.solver_rank) else self
        ahead = later if later.trials >= self.trials else self
        solved = later if later.solver_rank > self.solver_rank else self
        merged = ahead if ahead is solved else ahead.with_answers_of(solved)
        if self.learners != later.learners:
            pairs = zip_longest(self.learners, later.learners, fillvalue=LearnerMark())
            merged = replace(merged, learners=tuple(map(max, pairs)))
        if self.kept != later.kept:
            kept = max(filter(None, (self.kept, later.kept)))
            merged = merged if merged.kept is kept else replace(merged, kept=kept)
        mark = max(self.choices, later.choices)
        return merged if merged.choices == mark else replace(merged, choices=mark)


NOT_RUN = Record()

"""How a cell's record takes the solver's answers, and loses them if the game contradicts them."""

from dataclasses import replace

from dicesim.core.measures.disagreement import disagreement_in
from dicesim.core.measures.record import Record, Stage
from dicesim.core.reasons import Disagreed
from dicesim.core.rules import Solution
from dicesim.sweep.resolved import ResolvedSweep


def takes_shortcuts(sweep: ResolvedSweep, record: Record) -> bool:
    """Whether the next attempt to solve the cell may. A new version of the solver starts afresh."""
    return record.solver_version < sweep.solver_version or record.stage == Stage.USUAL


def with_solution(sweep: ResolvedSweep, record: Record, solution: Solution) -> Record:
    is_same_solver = record.solver_version >= sweep.solver_version
    if is_same_solver and record.stage == Stage.WITHHELD:  # It was solved only for its choices.
        return record
    answers, reason = solution.answers, solution.reason
    stage = Stage.USUAL if takes_shortcuts(sweep, record) else Stage.PLAIN
    if solution.spent_budget and not sweep.distrusts(record):
        answers = record.answers | answers  # What was found within an earlier budget still holds.
    solved = replace(
        record,
        solver_version=sweep.solver_version,
        answers=answers,
        why_not_exact=solution.why_not,
        reason_kind=reason.kind if reason else "",
        spent_budget=solution.spent_budget,
        stage=stage,
        is_unchecked=bool(answers) and sweep.holds_code,
    )
    if isinstance(reason, Disagreed):
        return after_disagreement(sweep, solved, reason.text)
    if is_same_solver and record.has_disagreed and not answers:
        # The plain way found nothing, so the disagreement is still why there is no answer.
        return replace(solved, why_not_exact=record.why_not_exact, reason_kind=record.reason_kind)
    return solved


def checked(sweep: ResolvedSweep, cell: int, record: Record) -> Record:
    """Returns the record with its answers if its trials bear them out, and otherwise without."""
    if not record.answers:
        return record
    if fault := disagreement_in(sweep.layouts[sweep.layout_of[cell]], record, sweep.size):
        return after_disagreement(sweep, record, fault)
    return replace(record, is_unchecked=False) if record.is_unchecked else record


def after_disagreement(sweep: ResolvedSweep, record: Record, fault: str) -> Record:
    """A user's game gets one more try, without shortcuts. A built-in solver has only the one way."""
    has_another_way = sweep.holds_code and record.stage == Stage.USUAL
    return replace(
        record,
        answers={},
        why_not_exact=fault,
        reason_kind=Disagreed.kind,
        spent_budget=0,
        stage=Stage.DOUBTED if has_another_way else Stage.WITHHELD,
        is_unchecked=False,
    )

"""What the solver has to tell: why a cell has no exact answer, and what a game's choices see."""

from dicesim.analysis.results import Results
from dicesim.analysis.trust import cells_text

_MOST_TOLD, _MOST_CHOICES_TOLD = 3, 9


def solver_notes(results: Results) -> list[str]:
    """A note may take several lines. Reasons of one kind are told once, for their first cell.

    A disagreement is not among them, since it is one of the folder's cautions.
    """
    cells_by_kind: dict[str, list[int]] = {}
    for cell, reason in results.why_not_exact.items():
        if not results.records[cell].has_disagreed or results.records[cell].solver_stop:
            # A record that lacks a kind is grouped by its reason's text.
            cells_by_kind.setdefault(results.reason_kind(cell) or reason, []).append(cell)
    notes = []
    for cells in list(cells_by_kind.values())[:_MOST_TOLD]:
        has_some = results.records[cells[0]].answers
        lack = "Part of the exact answer is missing" if has_some else "There is no exact answer"
        notes.append(f"{lack}{cells_text(results.sweep, cells)}. {results.why_not_exact[cells[0]]}")
    seen = dict.fromkeys(line for record in results.records for line in record.choices.seen.splitlines())
    if seen:
        lines = list(seen)
        if len(lines) > _MOST_CHOICES_TOLD:
            lines[_MOST_CHOICES_TOLD:] = ["`dicesim policy` shows what the other choices see."]
        notes.append("\n".join(lines))
    return notes

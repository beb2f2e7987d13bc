"""Tells the user how a sweep stands against what is already stored."""

from dicesim.analysis.completion import has_work, lacks_kept_trials
from dicesim.core.dependencies import Dependencies
from dicesim.core.measures.record import Record
from dicesim.core.text import counted, listed, one_line
from dicesim.engine.job import Job
from dicesim.store.ledger import Ledger
from dicesim.sweep.resolved import ResolvedSweep

_MOST_FILES_NAMED = 30


def announcement(job: Job) -> list[str]:
    sweep = job.sweep
    trials = counted(sweep.trials, "trial")
    if sweep.precision:
        trials = f"up to {trials}, for a precision of {sweep.precision}"
    if sweep.find:
        trials = f"up to {trials}, in a race among the labels of {one_line(sweep.find.among)}"
    if sweep.learning:
        trials += f", played by {counted(sweep.learning.learners, 'learner')}"
    cells = f"{'a sample of ' if sweep.sample else ''}{counted(sweep.size, 'cell')}"
    heading = f"{one_line(sweep.name)}: {cells} of {trials}"
    previous = job.previous_sweep
    copies = _new_copies(sweep.dependencies, previous.dependencies if previous else None)
    return [heading, *sweep.cautions, *_changes(sweep, previous, job.ledger), *copies]


def _new_copies(now: Dependencies | None, earlier: Dependencies | None) -> list[str]:
    """Names the game's files that go into the results folder, and the private ones that do not."""
    if now is None:
        return []
    stored = now.stored - earlier.stored if earlier else now.stored
    private = now.private_paths - earlier.private_paths if earlier else now.private_paths

    def named(paths: set[str]) -> str:
        return one_line(listed(sorted(map(now.shown_path, paths)), most=_MOST_FILES_NAMED))

    notes = []
    if paths := {path for digest in stored for path in now.stored_paths[digest]} - now.private_paths:
        notes.append(f"The results folder gets a copy of what the game opens: {named(paths)}.")
    if private:
        notes.append(f"Private, so not stored or sent: {named(private)}. Workers and `resume` need the same.")
    return notes


def _changes(sweep: ResolvedSweep, previous: ResolvedSweep | None, ledger: Ledger) -> list[str]:
    notes = []
    if ledger.damaged:
        notes.append(
            f"Found {counted(len(ledger.damaged), 'damaged ledger segment')}, such as {ledger.damaged[0]}. "
            "Whatever no other segment holds is recomputed."
        )
    if afresh := [cell for cell in _edited(sweep, previous, ledger) if not ledger[sweep.keys[cell]].trials]:
        notes.append(
            _why_afresh(
                sweep,
                previous,
                f"{counted(len(afresh), 'cell')} afresh, such as {sweep.cell_text(afresh[0])}",
            )
        )
    records = [ledger[key] for key in sweep.keys]
    if sweep.exact and (distrusted := [record for record in records if sweep.distrusts(record)]):
        notes.append(_why_solved_again(distrusted))
    if lost := sum(mark.attempt > 0 and not mark.checksum for record in records for mark in record.learners):
        notes.append(f"Training {counted(lost, 'learner')} again, in place of a missing or damaged copy.")
    kept = [record for record in records if not (record.choices.digest and sweep.distrusts(record))]
    if more := sum(record.trials > sweep.trials for record in kept):
        notes.append(
            f"Keeping the trials of {counted(more, 'cell')} with more than {sweep.trials:,} already."
        )
    if unkept := sum(lacks_kept_trials(sweep, record) for record in kept):
        notes.append(f"Playing some trials of {counted(unkept, 'cell')} again, to keep their results.")
    done = sum(not has_work(sweep, cell, record) for cell, record in enumerate(records))
    if 0 < done < sweep.size:
        notes.append(f"{done:,} of {counted(sweep.size, 'cell')} done already.")
    return notes


def _why_solved_again(records: list[Record]) -> str:
    note = (
        f"Solving {counted(len(records), 'cell')} again: an earlier dicesim did not check its exact answers "
        "against the game, and some such answers are wrong."
    )
    if deciding := sum(bool(record.choices.digest) for record in records):
        note += f" The trials of {counted(deciding, 'cell')} followed its choices, so they are played again."
    return note


def _why_afresh(sweep: ResolvedSweep, previous: ResolvedSweep | None, cells: str) -> str:
    earlier = previous.dependencies if previous else None
    now = sweep.dependencies
    files = now.files_not_in(earlier) if now else ""
    went_unwatched = not earlier or (
        not earlier.watched_every_kind and now and now.adds_what_went_unwatched(earlier)
    )
    if files and went_unwatched:
        return (
            f"This game depends on {files}. An earlier dicesim did not notice edits there, so its trials "
            f"may mix several versions. Starting {cells}."
        )
    cause = f"What the game reads has changed ({files})" if files else "The rules or seed changed"
    return f"{cause}, so starting {cells}. The old results stay stored: undo the edit to see them again."


def late_files(before: Job, after: Job) -> list[str]:
    """Returns what to say when a trial has met files or variables that the game was not known to read."""
    found = after.sweep.dependencies
    copies = _new_copies(found, before.sweep.dependencies)
    if not (files := found and found.files_not_in(before.sweep.dependencies)):
        return copies
    keys = zip(before.sweep.keys, after.sweep.keys, strict=True)
    is_afresh = any(after.ledger[new].trials < before.ledger[old].trials for old, new in keys)
    note = f"A trial looked for {files}, which is now part of the game."
    if is_afresh:
        note += " The stored trials may have read another version, so starting afresh."
    return [note, *copies]


def _edited(sweep: ResolvedSweep, previous: ResolvedSweep | None, ledger: Ledger) -> list[int]:
    """Returns the cells whose labels had other rules, with results, in the last run."""
    if previous is None or not (dropped := set(previous.keys) - set(sweep.keys)):
        return []
    shared = [name for name in sweep.axes if name in previous.axes]
    if len(shared) < min(len(sweep.axes), len(previous.axes)):
        # One axis took the place of another, so these are other cells and not edited ones.
        return []
    before = zip(_labels(previous, shared), previous.keys, strict=True)
    retired = {labels for labels, key in before if key in dropped and ledger[key].trials}
    return [cell for cell, labels in enumerate(_labels(sweep, shared)) if labels in retired]


def _labels(sweep: ResolvedSweep, names: list[str]) -> list[tuple]:
    levels = sweep.levels()
    columns = [[sweep.axes[name][at] for at in levels[name].tolist()] for name in names]
    return list(zip(*columns, strict=True)) if names else [()] * sweep.size

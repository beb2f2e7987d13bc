"""The learners of cells with learned play, each stored under its SHA-256. A cell's record names its own."""

import hashlib
import re
from contextlib import suppress
from dataclasses import replace
from zipfile import BadZipFile

from dicesim.core.commands import folder_command
from dicesim.core.dependencies import stream_key
from dicesim.core.errors import DicesimError
from dicesim.core.learning import Learner
from dicesim.core.measures.record import LearnerMark, Record
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep

LEARNERS = "ledger/learners"
CHECKPOINTS = "ledger/practice"
"""It holds the learners that are part of the way through their practice."""
_CHECKSUM = re.compile(r"[0-9a-f]{64}")


def checkpoint_prefix(key: str, number: int) -> str:
    """Every checkpoint of one learner begins with it, so that those that a kill left behind can be found."""
    return f"{CHECKPOINTS}/{stream_key(key)}-{number}"


def learner_path(key: str, number: int, mark: LearnerMark) -> str:
    if mark.is_finished:
        return f"{LEARNERS}/{mark.checksum}"
    return f"{checkpoint_prefix(key, number)}-{mark.checksum}"


def learner_paths(key: str, record: Record) -> list[str]:
    return [learner_path(key, number, mark) for number, mark in enumerate(record.learners) if mark.checksum]


def read_content(storage: Storage, key: str, number: int, mark: LearnerMark) -> bytes | None:
    """Returns None if the learner is missing or damaged, or has not begun."""
    content = storage.read(learner_path(key, number, mark)) if _CHECKSUM.fullmatch(mark.checksum) else None
    return content if content is not None and hashlib.sha256(content).hexdigest() == mark.checksum else None


def read_learners(storage: Storage, sweep: ResolvedSweep, cell: int, record: Record) -> list[Learner]:
    """Returns the learners that play the cell's trials, in order, or none until all have practised."""
    if not record.has_its_learners:
        return []
    learners = []
    for number, mark in enumerate(record.learners):
        if content := read_content(storage, sweep.keys[cell], number, mark):
            with suppress(ValueError, KeyError, TypeError, EOFError, BadZipFile):
                learners.append(Learner.from_bytes(content))
    if len(learners) < len(record.learners):
        raise DicesimError(
            f"A learner of {sweep.cell_text(cell)} is missing or damaged. To train it again: "
            f"{folder_command('resume', storage.location, '--trust')}"
        )
    return learners


def without_lost_learners(storage: Storage, key: str, record: Record) -> Record:
    """Sends back to the start each learner whose file is missing or damaged. The trials stay."""
    for number, mark in enumerate(record.learners):
        if mark.checksum and read_content(storage, key, number, mark) is None:
            record = record.with_learner(number, mark.begun_again())
    return record


def with_copied_learners(theirs: Record, source: Storage, ours: Record, target: Storage, key: str) -> Record:
    """Copies the other folder's learners that are further on, and ranks its record to replace ours."""
    merged = replace(theirs, learners=ours.learners or (LearnerMark(),) * len(theirs.learners))
    for number, (mark, own) in enumerate(zip(theirs.learners, merged.learners, strict=False)):
        is_wanted = mark.games > own.games or (theirs.has_its_learners and mark.digest != own.digest)
        if is_wanted and (content := read_content(source, key, number, mark)):
            target.write(learner_path(key, number, mark), content)
            merged = merged.with_learner(number, mark._replace(attempt=own.attempt + 1))
    if theirs.choices.digest and theirs.choices.digest != ours.choices.digest:
        return replace(merged, choices=theirs.choices._replace(generation=ours.choices.generation + 1))
    return merged

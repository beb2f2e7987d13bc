"""The strategies of a sweep with `learn`: each cell's learners, which practise in slices on the workers.

The driver holds only their marks. It reads a learner from storage when a job needs it.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from dicesim.core.measures.record import ChoicesMark, LearnerMark, Record
from dicesim.core.rules import Rules
from dicesim.engine.cell import Cell
from dicesim.engine.cell_jobs import Fault, FindStrategy, Practice, Practised, TooSlow
from dicesim.engine.strategies import STRATEGIES_HELD, Strategies
from dicesim.store.learners import CHECKPOINTS, checkpoint_prefix, learner_path, read_content, read_learners
from dicesim.store.ledger import Ledger
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep

_FIRST_SLICE_SECONDS = 0.5
"""A cell's first slices are short, so that the time left is known early."""
_SLICE_SECONDS, _SLICE_IN_BATCHES = 4.0, 4
"""A slice is longer than a batch of trials, because it takes a whole learner to a worker and back."""


class Learners(Strategies):
    most_jobs_in_a_batch = STRATEGIES_HELD

    def __init__(self, sweep: ResolvedSweep, rules: Mapping[str, Rules], storage: Storage) -> None:
        super().__init__(sweep, rules, storage)
        self._count = sweep.learning.learners if sweep.learning else 0
        self._superseded: dict[str, tuple[str, int]] = {}
        """It gives the cell's key and the learner's number for each file that a newer one replaces."""

    def is_lacking(self, key: str, record: Record) -> bool:
        return not record.has_its_learners

    def searches(self, cell: Cell, job: FindStrategy) -> list[FindStrategy]:
        marks = cell.record.learners or (LearnerMark(),) * self._count
        cell.record = replace(cell.record, learners=marks)
        # A merge can finish the set. A job then hands one back as it is, and so moves the cell on.
        numbers = [number for number, mark in enumerate(marks) if not mark.is_finished] or [0]
        return [job._replace(practice=Practice(number)) for number in numbers]

    def ready_to_send(self, cell: Cell, job: FindStrategy, batch_seconds: float) -> FindStrategy:
        assert job.practice
        number = job.practice.number
        mark = cell.record.learners[number]
        content = read_content(self._storage, cell.key, number, mark)
        if mark.checksum and content is None:
            cell.record = cell.record.with_learner(number, mark := mark.begun_again())
        seconds = max(_SLICE_SECONDS, _SLICE_IN_BATCHES * batch_seconds)
        if not cell.practice_seconds:
            seconds = _FIRST_SLICE_SECONDS
        return job._replace(practice=Practice(number, mark.games, content or b"", seconds))

    def take_practice(self, cell: Cell, job: FindStrategy, practised: Practised) -> Record:
        """Stores the learner, and returns the cell's record. That keeps no trials of other weights."""
        assert job.practice
        number = job.practice.number
        earlier = cell.record.learners[number]
        mark = practised.mark._replace(attempt=earlier.attempt)
        self._storage.write(learner_path(cell.key, number, mark), practised.content)
        if earlier.checksum and not earlier.is_finished:
            self._superseded[learner_path(cell.key, number, earlier)] = (cell.key, number)
        if mark.is_finished:
            for path in self._found_checkpoints.pop(checkpoint_prefix(cell.key, number), []):
                self._superseded[path] = (cell.key, number)
        else:
            cell.unsent.append(job._replace(practice=Practice(number)))
        record = cell.record.with_learner(number, mark)
        if record.learners_digest in ("", record.choices.digest):
            return record
        choices = ChoicesMark(record.choices.generation + 1, record.learners_digest)
        return Record(choices=choices, learners=record.learners, python=record.python)

    def why_not_found(self, fault: Fault) -> str:
        advice = "\nIf a game is meant to take so long, add --trial-timeout SECONDS."
        return f"its practice failed.\n{fault.text}{advice if isinstance(fault, TooSlow) else ''}"

    def delete_superseded(self, ledger: Ledger) -> None:
        while self._superseded:
            path, (key, number) = self._superseded.popitem()
            # A run that is interrupted while it takes a batch leaves the ledger with the earlier mark.
            marks = ledger[key].learners
            if not marks or path != learner_path(key, number, marks[number]):
                self._storage.delete(path)

    @cached_property
    def _found_checkpoints(self) -> dict[str, list[str]]:
        """A run that was killed may have stored some that no record names."""
        found = defaultdict(list)
        for name in self._storage.names(CHECKPOINTS):
            path = f"{CHECKPOINTS}/{name}"
            found[path.rpartition("-")[0]].append(path)
        return found

    def _read(self, key: str, mark: ChoicesMark, learners: tuple[LearnerMark, ...]) -> Rules:
        record = Record(choices=mark, learners=learners)
        found = read_learners(self._storage, self._sweep, self._cell_of[key], record)
        return self._rules[key].played_by(found)

    @cached_property
    def _cell_of(self) -> dict[str, int]:
        return {key: cell for cell, key in enumerate(self._sweep.keys)}

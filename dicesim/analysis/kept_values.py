"""One measure's values in a sweep's kept trials, for the quantiles that its totals cannot give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.analysis.given import Given, kept_cautions
from dicesim.core.errors import InputError
from dicesim.core.measures.record import Record
from dicesim.store.kept import kept_count, read_kept
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep


class KeptValues(NamedTuple):
    storage: Storage
    sweep: ResolvedSweep
    records: Sequence[Record]
    """They and the sweep are those of all the trials, whatever is `given`."""
    measure: str
    given: Given | None

    def of(self, cell: int) -> tuple[NDArray, NDArray]:
        whole, group = divmod(cell, len(self.given.groups) if self.given else 1)
        columns = read_kept(self.storage, self.sweep, whole, self.records[whole])
        trials = np.arange(len(columns[self.measure]))
        if self.given and len(trials):
            trials = self.given.question.trials_by_group(columns).get(self.given.groups[group], trials[:0])
        return trials, columns[self.measure][trials]

    def cautions(self) -> list[str]:
        used = [min(kept_count(record), record.trials) for record in self.records]
        return kept_cautions(self.storage, self.sweep, self.records, used)

    def require_some(self) -> None:
        if not any(map(kept_count, self.records)) and (cautions := self.cautions()):
            raise InputError(cautions[0])

"""The learned cells that a report tells of."""

from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from dicesim.analysis.learned_play import LearnedPlay, learned_play
from dicesim.analysis.results import Results
from dicesim.core.errors import DicesimError
from dicesim.report.excerpts import spread

_MOST_CELLS_READ = 24


class Reported(NamedTuple):
    plays: list[LearnedPlay]
    left_out: str
    """A sentence that says so, if these are not all the cells that have learners."""


_already_read: WeakKeyDictionary[Results, Reported] = WeakKeyDictionary()
"""Learners are large, and the findings, the figures and the page all ask for them."""


def reported_cells(results: Results) -> Reported:
    if results not in _already_read:
        _already_read[results] = _read(results)
    return _already_read[results]


def _read(results: Results) -> Reported:
    first_with_key: dict[str, int] = {}
    for cell, record in enumerate(results.records):
        if record.has_its_learners:
            first_with_key.setdefault(results.sweep.keys[cell], cell)
    cells, read = list(first_with_key.values()), []
    for cell in spread(cells, _MOST_CELLS_READ):
        # The trials of a damaged learner still stand, and `verify` names the damage.
        with suppress(DicesimError):
            read.append(learned_play(results, cell))
    left_out = ""
    if len(read) < len(cells):
        left_out = f"The learners of only {len(read):,} of the {len(cells):,} cells were looked at."
    return Reported([play for play in read if play], left_out)

"""Queries from Python."""

import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from dicesim.analysis.query import ask
from dicesim.analysis.results import Results
from dicesim.sweep.conditions import Conditions

if TYPE_CHECKING:
    import pandas as pd


def query(
    dir: str | os.PathLike[str],
    *,
    measure: str | None = None,
    show: str | Iterable[str] | None = None,
    where: Conditions = None,
    versus: Conditions = None,
    given: Conditions = None,
    by: str | None = None,
    average_over: str | Iterable[str] | None = None,
    wide: str | None = None,
    revision: int | None = None,
) -> "pd.DataFrame":
    """The rows of `dicesim query`. A condition is text as on the command line, a list of such, or a mapping.

    Args:
        dir: The results folder.
        measure: The model's first by default.
        show: One or more variables, such as "at_least" or "median"; the mean by default.
        where: The labels to keep, as `{"sides": [6, 20]}` or "threshold=2..13".
        versus: Give differences from one label, as `{"weapon": "sword"}`.
        given: Only the trials that meet every condition, as `{"won": 1, "rounds": "5.."}`.
        by: A measure whose values, or keys, each get their own rows.
        average_over: One or more dimensions to average away.
        wide: A dimension whose labels become the columns.
        revision: An earlier sweep of this folder.

    Warns:
        UserWarning: Each caution that the command would print.
    """
    import pandas as pd

    results = Results.read(dir, revision).given(given, by, measure)
    (columns, rows), cautions = ask(results, measure, show, where, versus, average_over, wide)
    frame, learners = pd.DataFrame(list(rows), columns=columns), results.sweep.learners
    if learners:
        frame.attrs["play"] = results.play_note
    for caution in [*results.folder_cautions(), *cautions]:
        if learners < 2 or caution != results.play_note:  # Their intervals need no warning.
            warnings.warn(caution, stacklevel=2)
    return frame

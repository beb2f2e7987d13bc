"""Which exact answers a reader may go by, and what to say of the rest."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dicesim.core.commands import folder_command
from dicesim.core.measures.record import NOT_RUN, Record
from dicesim.core.statistics import RACE
from dicesim.core.text import counted
from dicesim.store.migrations import is_unchecked_release
from dicesim.sweep.resolved import ResolvedSweep

if TYPE_CHECKING:
    import xarray as xr

CHECKED, CAUTION = "exact_checked", "exact_caution"
"""The names of a dataset's attributes."""
_NOT_TRUSTED = (
    "The exact answers{cells} are not trusted: an earlier dicesim did not check them against the game, "
    "and some such answers are wrong. Verdicts therefore go by the trials."
)


def readable(sweep: ResolvedSweep, record: Record) -> Record:
    """Returns the record without any answers that are not to be shown at all."""
    if not sweep.exact:  # Whatever an earlier sweep found.
        return record.with_answers_of(NOT_RUN)
    return replace(record, answers={}) if record.is_unchecked else record


def cells_text(sweep: ResolvedSweep, cells: Sequence[int]) -> str:
    """Returns words such as " for sides=6 (and 2 other cells)", or nothing in a sweep of one cell."""
    if not sweep.axes:
        return ""
    others = f" (and {counted(len(cells) - 1, 'other cell')})" if len(cells) > 1 else ""
    return f" for {sweep.cell_text(cells[0])}{others}"


def disagreement_caution(sweep: ResolvedSweep, records: Sequence[Record], cells: Sequence[int]) -> str:
    first = records[cells[0]]
    caution = f"The exact answer{cells_text(sweep, cells)} is withheld. {first.why_not_exact}"
    if any(records[cell].choices.digest for cell in cells):
        caution += " The choices that the trials follow may therefore not be the best."
    return caution


def distrust_caution(
    sweep: ResolvedSweep, records: Sequence[Record], cells: Sequence[int], location: str | None
) -> str:
    """With a `location`, it also says how to mend the folder there."""
    caution = _NOT_TRUSTED.format(cells=cells_text(sweep, cells))
    if any(records[cell].choices.digest for cell in cells):
        caution += " Where the game decides, its choices and trials may be wrong too."
    if location:
        caution += f" To work them out again: {folder_command('resume', location, '--trust')}"
    return caution


def trust_attrs(sweep: ResolvedSweep, has_distrusted: bool, cautions: Sequence[str]) -> dict[str, Any]:
    attrs: dict[str, Any] = {}
    if sweep.holds_code and not is_unchecked_release(sweep) and not has_distrusted:
        attrs[CHECKED] = True
    if cautions:
        attrs[CAUTION] = "\n".join(cautions)
    return attrs


def trusted_part(dataset: "xr.Dataset") -> "xr.Dataset":
    """Blanks the exact values of a user's game that were never checked, and warns if there are any."""
    if ":" not in str(dataset.attrs.get("model", "")) or dataset.attrs.get(CHECKED):
        return dataset
    names = [name for name in map(str, dataset.data_vars) if name.endswith("_exact") or name == "truncated"]
    if not any(dataset[name].notnull().any() for name in names):
        return dataset
    warnings.warn(f"{_NOT_TRUSTED.format(cells='')} Run the sweep again to mend that.", stacklevel=3)
    trusted = dataset.copy().assign({name: dataset[name].where(False, np.nan) for name in names})
    for variable in trusted.variables.values():
        variable.attrs.pop(RACE, None)  # A race may have ruled by those values.
    return trusted

"""Which exact answers a reader may go by, and what to say of the rest."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dicesim.core.cautions import learning_note
from dicesim.core.commands import folder_command
from dicesim.core.measures.record import NOT_RUN, Record
from dicesim.core.measures.table import UNDER_EQUILIBRIUM
from dicesim.core.statistics import RACE, learners_of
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
_EQUILIBRIUM = (
    "The choices{cells} are an equilibrium, of which there may be others. Only the main measure's mean "
    "belongs to the game. Other exact values hold under this equilibrium, so their verdicts go by the trials."
)
_MOST_NOTES = 3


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


def choice_cautions(sweep: ResolvedSweep, records: Sequence[Record]) -> list[str]:
    """Says where other choices, just as good, would have given other exact values."""
    notes = dict.fromkeys(note for record in records for note in record.choices.notes.splitlines())
    cautions = list(notes)[:_MOST_NOTES]
    if cells := [cell for cell, record in enumerate(records) if record.choices.is_equilibrium]:
        cautions.append(_EQUILIBRIUM.format(cells=cells_text(sweep, cells)))
    return cautions


def trust_attrs(sweep: ResolvedSweep, has_distrusted: bool, cautions: Sequence[str]) -> dict[str, Any]:
    attrs: dict[str, Any] = {}
    if sweep.holds_code and not is_unchecked_release(sweep) and not has_distrusted:
        attrs[CHECKED] = True
    if cautions:
        attrs[CAUTION] = "\n".join(cautions)
    return attrs


def games_own_part(dataset: "xr.Dataset", ranks_spread: bool = False) -> "xr.Dataset":
    """Blanks the exact values that another equilibrium could change.

    Unless it is to be ranked, an exact mean keeps its spread, which tells how closely two means must agree.
    """
    marked = [name for name in dataset.data_vars if UNDER_EQUILIBRIUM in dataset[name].attrs]
    if not marked:
        return dataset
    marks = [name for name in map(str, dataset.data_vars) if name.rstrip("_") == UNDER_EQUILIBRIUM]
    is_sure: Any = dataset[marks[0]] == 0 if marks else np.False_
    kept = {}
    for name in marked:
        values, keeps = dataset[name], is_sure
        spared = json.loads(values.attrs[UNDER_EQUILIBRIUM])
        for dim in values.coords:
            if spared and str(dim).rstrip("_") in ("outcome", "key") and dim not in dataset["trials"].coords:
                keeps = values[dim].astype(str).isin(spared) | is_sure
        kept[name] = values.where(keeps)
    if "expected_value_exact" in dataset:
        has_mean = kept.get("expected_value_exact", dataset["expected_value_exact"]).notnull()
        if "std_dev_exact" in kept and not ranks_spread:
            kept["std_dev_exact"] = dataset["std_dev_exact"].where(has_mean | is_sure)
        if "truncated" in dataset and "expected_value_exact" in kept:  # Or the mean would seem not to exist.
            kept["truncated"] = dataset["truncated"].where(is_sure)
    return dataset.assign(kept)


def trusted_part(dataset: "xr.Dataset", ranks_spread: bool = False) -> "xr.Dataset":
    """Blanks the exact values that support no verdict, and warns of any that were never checked.

    It also warns if the intervals are for just one learned player.
    """
    if learners_of(dataset) == 1:
        warnings.warn(learning_note(1, dataset["trials"].size), stacklevel=3)
    dataset = games_own_part(dataset, ranks_spread)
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

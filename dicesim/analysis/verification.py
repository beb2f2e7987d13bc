"""Checks that the published datasets say what the ledger does."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dicesim.analysis.policy import deciding_cells
from dicesim.analysis.results import Results
from dicesim.analysis.trust import CAUTION
from dicesim.core.commands import folder_command
from dicesim.core.errors import DicesimError
from dicesim.core.measures.table import MeasureTable
from dicesim.core.statistics import INTERVAL_VERSION
from dicesim.core.text import storable
from dicesim.store.datasets import dataset_folder, slabs
from dicesim.store.game_files import with_game_files
from dicesim.store.kept import KEPT, kept_count, lost_packs, read_kept
from dicesim.store.learners import read_learners
from dicesim.store.ledger import SEGMENTS, damaged_segments
from dicesim.store.policies import read_policy
from dicesim.store.revisions import damaged_sweeps


def checksum_faults(results: Results) -> list[str]:
    options = ["--trust"] if results.sweep.holds_code else []
    resume = folder_command("resume", results.storage.location, *options)
    return [
        *(f"{path} fails its checksum. `{resume}` recomputes what it held." for path in results.damaged),
        *(
            f"{path}, an earlier sweep, fails its checksum. Delete it."
            for path in damaged_sweeps(results.storage)
        ),
        *(
            f"{path}, which only earlier sweeps use, fails its checksum. Delete it."
            for name in damaged_segments(results.storage)
            if (path := results.storage.path(f"{SEGMENTS}/{name}")) not in results.damaged
        ),
        *_game_file_faults(results),
        *_kept_faults(results, resume),
        *(_learner_faults(results) if results.sweep.learning else _choice_faults(results)),
    ]


def _kept_faults(results: Results, resume: str) -> Iterator[str]:
    storage, sweep = results.storage, results.sweep
    lost = lost_packs(storage, dict(zip(sweep.keys, results.records, strict=True)))
    for pack in sorted(lost):
        path = storage.path(f"{KEPT}/{pack}")
        yield f"{path} is missing or damaged. `{resume}` plays its kept trials again."
    for cell, record in enumerate(results.records):
        if not lost and kept_count(record) and not _are_among_totals(results, cell):
            yield (
                f"The kept trials of {sweep.cell_text(cell)} are not the ones that its totals count, so the "
                "game does not always play the same trial alike."
            )


def _are_among_totals(results: Results, cell: int) -> bool:
    """Only where every trial is kept must they add up to the totals."""
    sweep, record = results.sweep, results.records[cell]
    columns = read_kept(results.storage, sweep, cell, record)
    if any(len(column) != kept_count(record) for column in columns.values()):
        return False
    if kept_count(record) != record.trials:
        return kept_count(record) < record.trials
    measures = sweep.layouts[sweep.layout_of[cell]]
    return all(each.count(columns[each.name], 0) == record.totals[each.name] for each in measures)


def _choice_faults(results: Results) -> Iterator[str]:
    for cell in deciding_cells(results):
        if not read_policy(results.storage, results.records[cell].choices):
            yield (
                f"The best choices of {results.sweep.cell_text(cell)} are missing or damaged. A run that "
                "adds trials finds them again."
            )


def _learner_faults(results: Results) -> Iterator[str]:
    for cell, record in enumerate(results.records):
        try:
            read_learners(results.storage, results.sweep, cell, record)
        except DicesimError as error:
            yield str(error)


def _game_file_faults(results: Results) -> Iterator[str]:
    try:
        with_game_files(results.storage, results.sweep)
    except DicesimError as error:
        yield str(error)


def dataset_faults(results: Results) -> Iterator[str]:
    for measure in results.sweep.measure_names:
        try:
            fault = next(_differences(results, measure), "")
        except Exception as error:  # Damaged metadata can make Zarr raise nearly anything.
            fault = f"it cannot be read ({type(error).__name__}: {str(error)[:100]})"
        if fault:
            path = results.storage.path(dataset_folder(measure))
            yield f"{path} does not match the ledger: {fault}. `dicesim report` rebuilds it."


def _differences(results: Results, measure: str) -> Iterator[str]:
    import zarr

    store, table = results.storage.zarr_store(dataset_folder(measure)), results.as_stored.table(measure)
    group = zarr.open_group(store, mode="r", use_consolidated=True)
    separately = zarr.open_group(store, mode="r", use_consolidated=False)
    attrs = results.attrs(measure)
    added_since = {"measures", CAUTION} if results.distrusted else {"measures"}  # Older datasets lack them.
    stored = {name: attrs[name] for name in added_since} | dict(group.attrs)
    has_older_intervals = stored.get("interval_version", 1) in range(1, INTERVAL_VERSION)
    if has_older_intervals:
        stored["interval_version"] = INTERVAL_VERSION
        if results.sweep.precision:  # The intervals then decided which cells were finished.
            stored["complete"] = attrs["complete"]
    if stored != attrs:
        yield "its attributes differ, so it is damaged or from before the latest run"
    arrays: dict[str, Any] = {
        name: group[storable(name)] for name in (*table.published_coords, *table.published)
    }
    for name, array in arrays.items():
        if repr(array.metadata.to_dict()) != repr(separately[storable(name)].metadata.to_dict()):
            yield f"the two copies of {name}'s metadata differ"
        if array.nchunks_initialized < array.nchunks:
            yield f"{name} has lost a chunk"
    yield from _differing_values(table, arrays, has_older_intervals)


def _differing_values(
    table: MeasureTable, arrays: dict[str, Any], has_older_intervals: bool
) -> Iterator[str]:
    for name, labels in table.published_coords.items():
        if np.asarray(arrays[name][...]).tolist() != labels.values.tolist():
            yield f"the labels of {name} differ"
    for region, cells in slabs(table):
        for name, expected in table.compute(cells, table.published).items():
            stored = np.reshape(arrays[name][(*region, ...)], expected.shape)
            if has_older_intervals and name.endswith(("_low", "_high")):
                continue  # Reading them has tested their checksums.
            # Another machine's floating point may differ in the last digits; counts may not.
            is_float = expected.dtype.kind == "f"
            if not (
                np.isclose(stored, expected, 1e-9, 1e-15, True) if is_float else stored == expected
            ).all():
                yield f"{name} has other values"

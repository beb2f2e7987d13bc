"""The input of a run: a checked sweep, and what its folder holds. Making a job writes nothing."""

import os
import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version

import dicesim
from dicesim.analysis.completion import has_work, next_look
from dicesim.analysis.results import Results
from dicesim.core.dependencies import Lookup, key_with
from dicesim.core.errors import DicesimError, InputError
from dicesim.core.rules import Rules
from dicesim.core.text import file_stem
from dicesim.engine.adding import with_added_trials
from dicesim.engine.options import Options
from dicesim.store.game_files import with_game_files
from dicesim.store.kept import without_lost_trials
from dicesim.store.learners import without_lost_learners
from dicesim.store.ledger import Ledger
from dicesim.store.locations import open_storage
from dicesim.store.revisions import latest_sweep, refuse_foreign_folder, required_sweep
from dicesim.store.rulings import with_rulings
from dicesim.store.storage import Storage, StorageError
from dicesim.sweep.dependencies import (
    refuse_lost_files,
    with_earlier_lookups,
    with_first_trials_lookups,
    with_lookups,
)
from dicesim.sweep.loading import Sweep, SweepSource, advising_on_stored_game, load_sweep, reload_sweep
from dicesim.sweep.resolved import ResolvedSweep

_LIBRARIES = ("numpy", "numba", "dask", "prefect", "xarray", "zarr")


@dataclass(frozen=True)
class Job:
    sweep: ResolvedSweep
    rules: Mapping[str, Rules]
    options: Options
    storage: Storage
    previous_sweep: ResolvedSweep | None
    ledger: Ledger
    is_resumed: bool
    notice: str = ""
    """The checks before the run found this, and the user is told once."""

    @property
    def has_work(self) -> bool:
        sweep = self.sweep
        if next_look(sweep) is not None or "failed" in sweep.rulings.reasons or sweep.has_outdated_rulings:
            return True
        return any(has_work(sweep, cell, self.ledger[key]) for cell, key in enumerate(sweep.keys))

    def results(self) -> Results:
        """Returns a snapshot of the ledger as it is now."""
        return Results(self.storage, self.sweep, self.ledger)

    def reread(self) -> "Job":
        """Call it after another run may have written to the folder."""
        job = _read_folder(self.sweep, self.rules, self.options, self.storage, self.is_resumed)
        _forget_what_is_lost(job)
        return replace(job, notice=self.notice)

    def with_added_trials(self, count: int, run_id: str) -> "Job":
        """Raises the target, unless a run with this id has done so already."""
        most = max(self.ledger[key].trials for key in self.sweep.keys)
        return replace(self, sweep=with_added_trials(self.sweep, self.previous_sweep, count, run_id, most))

    def with_lookups(self, lookups: Iterable[Lookup]) -> "Job":
        """Call it after a user's game has looked for more files, which its keys must then cover."""
        return _rekeyed(self, *with_lookups(self.sweep, self.rules, lookups))


def job_of_sweep(source: SweepSource, out: str | os.PathLike[str] | None, options: Options) -> Job:
    sweep = load_sweep(source, options.target)
    try:
        storage = open_storage(out or f"results/{file_stem(sweep.resolved.name)}")
        return _checked_job(sweep, options, storage, is_resumed=False)
    except StorageError as error:
        raise unusable_folder(error, is_resumed=False) from None


def job_of_folder(location: str | os.PathLike[str], options: Options, trust: bool = False) -> Job:
    storage = open_storage(location)
    sweep = reload_sweep(with_game_files(storage, required_sweep(storage)), options.target, trust)
    with advising_on_stored_game(storage.location):
        return _checked_job(sweep, options, storage, is_resumed=True)


def unusable_folder(error: StorageError, is_resumed: bool) -> DicesimError:
    """A bucket's errors name their own fix, and may pass by themselves."""
    if "://" in str(error):
        return error
    fix = (
        "Copy it to where you can write, and resume that."
        if is_resumed
        else "Choose another folder with --out."
    )
    return InputError(f"{error} {fix}")


def _checked_job(sweep: Sweep, options: Options, storage: Storage, is_resumed: bool) -> Job:
    resolved = replace(sweep.resolved, libraries=_library_versions())
    job = _read_folder(resolved, sweep.rules, options, storage, is_resumed)
    if not is_resumed:
        job = _rekeyed(job, *with_earlier_lookups(job.sweep, job.rules, job.previous_sweep))
    _forget_what_is_lost(job)
    previous = job.previous_sweep
    # Trials that look done may have been stored under keys that leave out what those trials read.
    was_watched = previous and previous.dependencies and previous.dependencies.watched_every_kind
    if job.has_work or not (previous and was_watched and previous.keys == job.sweep.keys):
        if not job.sweep.exact and not job.sweep.learning:
            sweep.model.refuse_choices(job.rules)
        job = replace(job, notice=sweep.model.check_determinism(job.rules))
        job = _rekeyed(job, *with_first_trials_lookups(job.sweep, job.rules))
    return job


def _forget_what_is_lost(job: Job) -> None:
    """The run then makes lost learners and kept trials again, even for a cell that has all its trials."""
    if job.sweep.keep.trials:
        records = {key: job.ledger[key] for key in job.sweep.keys}
        for key, record in without_lost_trials(job.storage, records).items():
            job.ledger.update(key, record)
    for key in set(job.sweep.keys) if job.sweep.learning else ():
        if (record := without_lost_learners(job.storage, key, job.ledger[key])) is not job.ledger[key]:
            job.ledger.update(key, record)


def _rekeyed(job: Job, sweep: ResolvedSweep, rules: Mapping[str, Rules]) -> Job:
    previous = job.previous_sweep
    if job.is_resumed and previous:
        refuse_lost_files(previous.dependencies, sweep.dependencies)
    job.ledger.turn_to(sweep.keys)
    for earlier in (previous, job.sweep):
        _keep_trials(job.ledger, earlier, sweep, is_new_folder=previous is None)
    return replace(job, sweep=with_rulings(job.storage, sweep), rules=rules)


def _keep_trials(
    ledger: Ledger, earlier: ResolvedSweep | None, sweep: ResolvedSweep, is_new_folder: bool
) -> None:
    """Work that never met the new files stands under the new keys too, unless nobody was watching."""
    before, now = earlier and earlier.dependencies, sweep.dependencies
    if not (before and now) or before.digest == now.digest or not now.extends(before):
        return
    # A folder's trials may be older than its latest sweep, so that sweep cannot vouch for them.
    if is_new_folder or (before.digest and not now.adds_what_went_unwatched(before)):
        ledger.refresh(also=[key_with(key, before) for key in sweep.keys])
        for key in set(sweep.keys):
            record, held = ledger[key_with(key, before)], ledger[key]
            if (record.trials, record.practice_games) > (held.trials, held.practice_games):
                ledger.update(key, replace(record, failure=""))


def _read_folder(
    sweep: ResolvedSweep, rules: Mapping[str, Rules], options: Options, storage: Storage, is_resumed: bool
) -> Job:
    previous = latest_sweep(storage)
    refuse_foreign_folder(storage, sweep.model, previous)
    ledger = Ledger(storage, sweep.keys)
    if previous:
        if previous.keys != sweep.keys:
            ledger.refresh(also=previous.keys)  # To tell which cells an edit has started afresh.
        counts = _stored_counts(sweep, previous, ledger)
        sweep = replace(sweep, extended_by_run_id=previous.extended_by_run_id, stored_counts=counts)
    return Job(with_rulings(storage, sweep), rules, options, storage, previous, ledger, is_resumed)


def _stored_counts(sweep: ResolvedSweep, previous: ResolvedSweep, ledger: Ledger) -> list[int]:
    """A cell that is precise enough as it stands need not run on to the next checkpoint."""
    if sweep.precision is None:
        return []
    if sweep.precision == previous.precision:  # Or where a cell stops would depend on interruptions.
        counts = set(previous.stored_counts)
        if previous.trials < sweep.trials:
            counts.add(previous.trials)
        return sorted(counts)
    return sorted({ledger[key].trials for key in sweep.keys} - {0, 1})


def _library_versions() -> dict[str, str]:
    own = {"dicesim": dicesim.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}

"""Frees the cells, files, strategies and rulings that only earlier sweeps use, and copies of private files.

Nothing is deleted before its replacement has been read back, so a crash at any point loses no kept cell.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dicesim.core.dependencies import Dependencies
from dicesim.core.errors import DicesimError
from dicesim.core.measures.record import Record
from dicesim.store.game_files import FILES, WITHDRAWN, private_copies, stored_digests
from dicesim.store.kept import KEPT, packs_of
from dicesim.store.learners import CHECKPOINTS, LEARNERS, learner_paths
from dicesim.store.ledger import Ledger
from dicesim.store.policies import POLICIES
from dicesim.store.revisions import SWEEPS, Revision, read_sweep, required_sweep, revisions
from dicesim.store.rulings import unused_rulings
from dicesim.store.segment import encode_segment
from dicesim.store.storage import Storage

PRUNED = "ledger/pruned"
_LONGEST_UNSAVED = timedelta(hours=1)


def pruned_revisions(storage: Storage) -> set[str]:
    """By name."""
    return set(storage.names(PRUNED))


@dataclass
class GameFiles:
    """The folder's copies of a game's files, by SHA-256, sorted by what becomes of them."""

    present: set[str]
    kept: set[str] = field(default_factory=set)
    _private: set[str] = field(default_factory=set)
    _names: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def add(self, known: Dependencies, is_kept: bool) -> None:
        private = private_copies(known)
        self._private |= private & self.present
        if is_kept:
            self.kept |= (known.stored - private) & self.present
        for digest, paths in known.stored_paths.items():
            self._names[digest].update(map(known.shown_path, paths))

    @property
    def private(self) -> set[str]:
        return self._private - self.kept

    @property
    def unused(self) -> set[str]:
        return self.present - self.kept - self._private

    def names_of(self, digests: Iterable[str]) -> list[str]:
        return sorted({name for digest in digests for name in self._names[digest]})


@dataclass(frozen=True)
class Pruning:
    storage: Storage
    ledger: Ledger
    revisions: list[Revision]
    kept: dict[str, Record]
    unused: dict[str, Record]
    losers: list[Revision]
    """Those that have a cell among the unused."""
    files: GameFiles
    unused_objects: list[str]
    """The files, choices, learners, kept trials and rulings that are to go."""

    @property
    def unused_bytes(self) -> int:
        """The ledger keeps two copies."""
        cells = 2 * len(encode_segment(self.unused)) if self.unused else 0
        return cells + sum(len(self.storage.read(name) or b"") for name in self.unused_objects)

    def carry_out(self) -> None:
        self._stop_if_a_run_began()
        if self.unused:
            self._delete_cells()
        for digest in self.files.private:
            self.storage.write(f"{WITHDRAWN}/{digest}", b"")
        for name in self.unused_objects:
            content = self.storage.read(name)
            self.storage.delete(name)
            if revisions(self.storage) != self.revisions:
                if content is not None:
                    self.storage.write(name, content)  # The new sweep may want it.
                raise _RunBegan("A new sweep was stored meanwhile, so not all was freed. Prune again.")

    def _delete_cells(self) -> None:
        old = self.ledger.segments
        for revision in self.losers:
            self.storage.write(f"{PRUNED}/{revision.name}", b"")
        if self.ledger.write_checked(self.kept) is None:
            raise DicesimError(
                "A run is writing to this folder, so nothing was freed. Prune when it has ended."
            )
        try:
            for segment in old:
                self._stop_if_a_run_began()
                self.ledger.delete(segment)
            self._stop_if_a_run_began()
        except _RunBegan:
            self.ledger.write_checked(self.unused)  # The new sweep may want any of them.
            raise

    def _stop_if_a_run_began(self) -> None:
        if revisions(self.storage) != self.revisions:
            raise _RunBegan("A new sweep was stored meanwhile, so nothing was freed. Prune again.")


class _RunBegan(DicesimError):
    pass


def plan_pruning(storage: Storage, keep: int) -> Pruning:
    """Keeps the cells of the last `keep` sweeps whose sets of cells differ."""
    required_sweep(storage)
    stored, ledger = revisions(storage), Ledger(storage)
    files = GameFiles(set(stored_digests(storage)))
    recent: set[frozenset[str]] = set()
    used: set[str] = set()
    losers, races = [], []
    for revision in reversed(stored):
        sweep = read_sweep(storage, revision)
        keys = frozenset(sweep.keys)
        if sweep.dependencies:
            # Of the revisions with the same cells, the latest says which files the game needs.
            files.add(sweep.dependencies, is_kept=len(recent) < keep and keys not in recent)
        if len(recent) < keep:
            recent.add(keys)
            used |= keys
        elif any(key in ledger.records for key in keys - used):
            losers.append(revision)
        if sweep.find and not keys.isdisjoint(used):
            races.append(sweep)
    kept = {key: record for key, record in ledger.records.items() if key in used}
    unused = {key: record for key, record in ledger.records.items() if key not in used}
    objects = [
        *(f"{FILES}/{digest}" for digest in sorted(files.present - files.kept)),
        *_unused_parts(storage, stored[-1], kept, unused),
        *unused_rulings(storage, races),
    ]
    return Pruning(storage, ledger, stored, kept, unused, losers, files, objects)


def _unused_parts(
    storage: Storage, latest: Revision, kept: Mapping[str, Record], unused: Mapping[str, Record]
) -> list[str]:
    """A run stores a strategy or pack just before the cell that names it, so a new unnamed one is spared."""
    wanted, unwanted = _paths_named(kept), _paths_named(unused)
    new_since = max(storage.written_at(f"{SWEEPS}/{latest.name}"), datetime.now(UTC) - _LONGEST_UNSAVED)
    paths = (
        f"{folder}/{name}"
        for folder in (POLICIES, LEARNERS, CHECKPOINTS, KEPT)
        for name in storage.names(folder)
    )
    return [
        path
        for path in paths
        if path not in wanted and (path in unwanted or storage.written_at(path) < new_since)
    ]


def _paths_named(records: Mapping[str, Record]) -> set[str]:
    policies = {f"{POLICIES}/{record.choices.file_name}" for record in records.values()}
    packs = {f"{KEPT}/{pack}" for pack in packs_of(records)}
    return policies | packs | {path for key, record in records.items() for path in learner_paths(key, record)}

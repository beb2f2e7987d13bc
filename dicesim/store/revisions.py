"""The resolved sweep, stored before any work as one checksummed JSON object for each revision."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from dicesim.core.argument_types import check_number
from dicesim.core.dependencies import Dependencies
from dicesim.core.errors import DicesimError, InputError
from dicesim.core.kept import Keep
from dicesim.core.learning import Learning
from dicesim.core.measures.base import FORMAT_WITH_LEARNERS, FORMAT_WITH_NEW_KINDS
from dicesim.core.measures.kinds import MEASURE_CLASSES
from dicesim.store.format import (
    FORMAT_VERSION,
    FORMAT_WITH_GAME_FILES,
    FORMAT_WITH_RESTARTED_RACES,
    FORMAT_WITH_SAMPLES,
    check_format,
)
from dicesim.store.game_files import restore_game_files, store_game_files
from dicesim.store.migrations import with_later_fields
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import Expectation, Find, ResolvedSweep

SWEEPS = "ledger/sweeps"
_NAME = re.compile(r"(\d{8})-([0-9a-f]{64})\.json")
_LEDGER_FOLDERS = {
    "sweeps",
    "segments",
    "files",
    "choices",
    "learners",
    "practice",
    "kept",
    "keys",
    "rulings",
    "pruned",
    "published",
    "withdrawn",
    "damaged",
    "staging",
}
_LEFT_BY_SYSTEMS = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep"}
_FIELDS = {
    "name": "name",
    "model": "model",
    "model_version": "model_version",
    "solver_version": "solver_version",
    "seed": "seed",
    "trials": "trials",
    "precision": "precision",
    "thresholds": "thresholds",
    "axes": "axes",
    "keys": "keys",
    "layouts": "layouts",
    "layout_of": "layout_of",
    "notes": "notes",
    "note_of": "note_of",
    "source": "source",
    "files": "files",
    "libraries": "libraries",
    "raised_by": "extended_by_run_id",
    "exact": "exact",
    "stored_counts": "stored_counts",
}
"""The stored names, which can never change, and the fields of `ResolvedSweep` that they fill."""


class Revision(NamedTuple):
    number: int
    checksum: str

    @property
    def name(self) -> str:
        return f"{self.number:08d}-{self.checksum}.json"


def revisions(storage: Storage) -> list[Revision]:
    """Lists them, the oldest first."""
    return [
        Revision(int(found[1]), found[2]) for found in map(_NAME.fullmatch, storage.names(SWEEPS)) if found
    ]


def latest_revision(storage: Storage) -> Revision | None:
    return max(revisions(storage), default=None)


def numbered_sweep(storage: Storage, number: int) -> ResolvedSweep:
    check_number(number, "revision")
    required_sweep(storage)
    stored = {revision.number: revision for revision in revisions(storage)}
    if number not in stored:
        raise InputError(
            f"There is no revision {number}: they go up to {max(stored)}. `dicesim history` lists them."
        )
    return read_sweep(storage, stored[number])


def latest_sweep(storage: Storage) -> ResolvedSweep | None:
    latest = latest_revision(storage)
    return read_sweep(storage, latest) if latest else None


def read_sweep(storage: Storage, revision: Revision) -> ResolvedSweep:
    name = f"{SWEEPS}/{revision.name}"
    content = storage.read(name) or b""
    if hashlib.sha256(content).hexdigest() != revision.checksum:
        raise DicesimError(
            f"The stored sweep {storage.path(name)} is damaged.\n"
            "Delete that one file and run the sweep's own file again: finished trials will be found."
        )
    return _decode(with_later_fields(json.loads(content)))


def readable_sweeps(storage: Storage) -> Iterator[ResolvedSweep]:
    """Reads the revisions one at a time, as they are asked for, and passes over any that are damaged."""
    for revision in revisions(storage):
        with suppress(DicesimError):
            yield read_sweep(storage, revision)


def damaged_sweeps(storage: Storage) -> list[str]:
    """The paths of any revisions that fail their checksums."""
    return [
        storage.path(f"{SWEEPS}/{name}")
        for name in storage.names(SWEEPS)
        if (match := _NAME.fullmatch(name))
        and hashlib.sha256(storage.read(f"{SWEEPS}/{name}") or b"").hexdigest() != match[2]
    ]


def required_sweep(storage: Storage) -> ResolvedSweep:
    sweep = latest_sweep(storage)
    if sweep is None:
        raise InputError(f"{storage.location} holds no dicesim results. Name a folder that a run filled.")
    return sweep


def store_sweep(storage: Storage, sweep: ResolvedSweep) -> None:
    """Adds a revision, unless the latest is the same."""
    store_game_files(storage, sweep)
    content = _content(sweep)
    latest, checksum = latest_revision(storage), hashlib.sha256(content).hexdigest()
    if latest is None or latest.checksum != checksum:
        storage.write(f"{SWEEPS}/{Revision(latest.number + 1 if latest else 1, checksum).name}", content)
        restore_game_files(storage, sweep)


def checksum_of(sweep: ResolvedSweep) -> str:
    return hashlib.sha256(_content(sweep)).hexdigest()


def _content(sweep: ResolvedSweep) -> bytes:
    return json.dumps(_encode(sweep), separators=(",", ":")).encode()


def refuse_foreign_folder(storage: Storage, model: str, previous: ResolvedSweep | None) -> None:
    fix = "Choose another folder with --out."
    if previous is not None:
        if previous.model != model:
            raise InputError(f"{storage.location} holds results of {previous.model}, not {model}. {fix}")
        return
    ledger = set(storage.names("ledger")) - _LEFT_BY_SYSTEMS
    if "sweeps" in ledger or "segments" in ledger:
        return
    others = (set(storage.names()) - _LEFT_BY_SYSTEMS - {"ledger"}) | (ledger - _LEDGER_FOLDERS)
    if others:
        raise InputError(f"{storage.location} holds other files, such as {min(others)}. {fix}")


def _encode(sweep: ResolvedSweep) -> dict[str, Any]:
    values = {stored: getattr(sweep, field) for stored, field in _FIELDS.items()}
    values["layouts"] = [[{"kind": m.kind, **m.to_json()} for m in layout] for layout in sweep.layouts]
    if sweep.dependencies:
        values["dependencies"] = sweep.dependencies.to_json()
    if sweep.is_paired or sweep.find:
        values |= {"paired": sweep.is_paired, "find": sweep.find and sweep.find._asdict()}
    if sweep.ask:
        values["ask"] = sweep.ask._asdict()
    if sweep.learning:
        values["learn"] = sweep.learning._asdict()
    if sweep.keep != Keep():
        values["keep"] = sweep.keep._asdict()
    if sweep.expectations:
        values["expect"] = [expectation._asdict() for expectation in sweep.expectations]
    if sweep.sample:
        values["sample"] = sweep.sample
    has_files = sweep.dependencies and sweep.dependencies.digest
    versions = [
        FORMAT_WITH_GAME_FILES if has_files else FORMAT_VERSION,
        FORMAT_WITH_NEW_KINDS if sweep.is_paired else FORMAT_VERSION,
        FORMAT_WITH_RESTARTED_RACES if sweep.find else FORMAT_VERSION,
        FORMAT_WITH_LEARNERS if sweep.learning else FORMAT_VERSION,
        FORMAT_WITH_SAMPLES if sweep.sample else FORMAT_VERSION,
        *(m.format_version() for m in sweep.layouts[0]),
    ]
    return {"format": max(versions), **values}


def _decode(stored: dict[str, Any]) -> ResolvedSweep:
    check_format(stored["format"])
    stored["axes"] = {name: tuple(labels) for name, labels in stored["axes"].items()}
    stored["layouts"] = [
        tuple(MEASURE_CLASSES[measure["kind"]].from_json(measure) for measure in layout)
        for layout in stored["layouts"]
    ]
    dependencies = Dependencies.from_json(stored["dependencies"]) if "dependencies" in stored else None
    return ResolvedSweep(
        dependencies=dependencies,
        is_paired=stored.get("paired", False),
        find=Find(**stored["find"]) if stored.get("find") else None,
        ask=Find(**stored["ask"]) if "ask" in stored else None,
        learning=Learning(**stored["learn"]) if "learn" in stored else None,
        keep=Keep(**stored.get("keep", {})),
        expectations=tuple(Expectation(**each) for each in stored.get("expect", ())),
        sample=list(map(tuple, stored.get("sample", ()))),
        **{field: stored[name] for name, field in _FIELDS.items() if name in stored},
    )

"""Spares a run from writing again the datasets and the report that already show its results."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import fields
from operator import attrgetter
from pathlib import Path

from dicesim.analysis.results import Results
from dicesim.core.measures.record import Record
from dicesim.store.folder import Folder
from dicesim.store.revisions import checksum_of

_STAMPS = "ledger/published"
_READ_BESIDE_RECORDS = ("files", "choices", "learners", "kept")
_marks_of = attrgetter(*(field.name for field in fields(Record) if field.name not in ("totals", "answers")))


def renew(results: Results, stamp: str, outputs: Sequence[str], write: Callable[[Results], None]) -> None:
    """Call `write`, unless it last wrote these same results and nobody has touched its outputs since."""
    storage, inputs, name = results.storage, _digest_of_inputs(results), f"{_STAMPS}/{stamp}.json"

    def content() -> bytes:
        return json.dumps({"inputs": inputs, "outputs": list(map(storage.signature, outputs))}).encode()

    if storage.read(name) != content():
        write(results)
        storage.write(name, content())


def _digest_of_inputs(results: Results) -> str:
    """Trials and solvers are deterministic, so a record's other fields stand for its totals and answers."""
    storage, sweep, digest = results.storage, results.sweep, hashlib.sha256()
    others = [storage.signature(f"ledger/{folder}") for folder in _READ_BESIDE_RECORDS]
    rulings = json.dumps(sweep.rulings, sort_keys=True)
    digest.update(
        repr((_code(), storage.location, checksum_of(sweep), rulings, results.damaged, others)).encode()
    )
    for record in results.records:
        digest.update(repr((_marks_of(record), sorted(record.totals), sorted(record.answers))).encode())
    return digest.hexdigest()


def _code() -> str:
    """Installs from git share a version number, so the package's own files are looked at."""
    return Folder(str(Path(__file__).parent.parent)).signature("")

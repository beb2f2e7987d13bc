"""How a sweep's races stood after each look. Like everything in the ledger, an object is written once."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace

from dicesim.store.migrations import earlier_rulings_may_be_wrong
from dicesim.store.revisions import readable_sweeps
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep, Rulings

RULINGS = "ledger/rulings"


def with_rulings(storage: Storage, sweep: ResolvedSweep) -> ResolvedSweep:
    """Adds the latest rulings that are sound. Looks that are lost are taken again."""
    if not sweep.find:
        return sweep
    stem = _stem(storage, sweep)
    names = [name for name in storage.names(RULINGS) if name.startswith(stem)]
    for name in sorted(names, key=lambda name: (len(name), name), reverse=True):
        content = storage.read(f"{RULINGS}/{name}") or b""
        if name.endswith(f"-{_digest(content)}.json"):
            return replace(sweep, rulings=Rulings(**json.loads(content)))
    return replace(sweep, rulings=Rulings())


def store_rulings(storage: Storage, sweep: ResolvedSweep) -> None:
    content = json.dumps(sweep.rulings._asdict(), separators=(",", ":")).encode()
    # The count of restarts comes first, so that the latest rulings have the highest number.
    number = f"{sweep.rulings.restarts or ''}{sweep.rulings.looked:016d}"
    name = f"{_stem(storage, sweep)}-{number}-{_digest(content)}.json"
    storage.write(f"{RULINGS}/{name}", content)


def unused_rulings(storage: Storage, kept: Iterable[ResolvedSweep]) -> list[str]:
    """Lists the rulings that are on none of these sweeps' races."""
    names = storage.names(RULINGS)
    stems = tuple(_stem(storage, sweep) for sweep in kept if sweep.find)
    return [f"{RULINGS}/{name}" for name in names if not name.startswith(stems)]


def _stem(storage: Storage, sweep: ResolvedSweep) -> str:
    """Rulings hold for one question about one set of cells, whatever the cap."""
    question: list[object] = [sweep.find, sweep.axes, sweep.keys, sweep.exact]
    if sweep.sample:
        question.append(sweep.sample)
    if earlier_rulings_may_be_wrong(storage, readable_sweeps(storage), sweep):
        question.append("checked")
    return _digest(json.dumps(question).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]

"""How a sweep's races stood after each look. Like everything in the ledger, an object is written once."""

import hashlib
import json
from dataclasses import replace

from dicesim.store.storage import Storage
from dicesim.sweep.resolved import FIRST_CHECKED_SOLVER, ResolvedSweep, Rulings

RULINGS = "ledger/rulings"


def with_rulings(storage: Storage, sweep: ResolvedSweep) -> ResolvedSweep:
    """The latest that are sound. Looks that are lost are taken again."""
    if not sweep.find:
        return sweep
    stem = _stem(sweep)
    names = [name for name in storage.names(RULINGS) if name.startswith(stem)]
    for name in sorted(names, reverse=True):
        content = storage.read(f"{RULINGS}/{name}") or b""
        if name.endswith(f"-{_digest(content)}.json"):
            return replace(sweep, rulings=Rulings(**json.loads(content)))
    return replace(sweep, rulings=Rulings())


def store_rulings(storage: Storage, sweep: ResolvedSweep) -> None:
    content = json.dumps(sweep.rulings._asdict(), separators=(",", ":")).encode()
    storage.write(f"{RULINGS}/{_stem(sweep)}-{sweep.rulings.looked:016d}-{_digest(content)}.json", content)


def _stem(sweep: ResolvedSweep) -> str:
    """Rulings hold for one question about one set of cells, whatever the cap."""
    question: list[object] = [sweep.find, sweep.axes, sweep.keys, sweep.exact]
    if sweep.holds_code and sweep.exact and sweep.solver_version >= FIRST_CHECKED_SOLVER:
        question.append("checked")  # Earlier rulings may rest on wrong exact answers.
    return _digest(json.dumps(question).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]

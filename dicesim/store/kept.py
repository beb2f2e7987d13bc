"""Stores kept trials. A pack holds what one save added for all cells, and each record names its pieces.

They stand apart from the segments, so that only a question that needs them reads them.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

from numpy.typing import NDArray

from dicesim.core import limits
from dicesim.core.commands import folder_command
from dicesim.core.errors import DicesimError
from dicesim.core.kept import KeptMark, Piece, Rows, as_column
from dicesim.core.measures.record import Record
from dicesim.store.format import FORMAT_WITH_KEPT_TRIALS, check_format
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep

KEPT = "ledger/kept"
_HEADER = f'{{"format":{FORMAT_WITH_KEPT_TRIALS}}}\n'.encode()
_NAME = re.compile(r"[0-9a-f]{32}")
_USUAL_PACK_BYTES = 4_000_000
_BYTES_HELD = 64_000_000
_held: WeakKeyDictionary[Storage, dict[str, bytes]] = WeakKeyDictionary()
"""This holds the packs that were read last, since the next cells are mostly in the same ones."""


def kept_count(record: Record) -> int:
    return record.kept.trials if record.kept else 0


def read_kept(storage: Storage, sweep: ResolvedSweep, cell: int, record: Record) -> dict[str, NDArray]:
    """Returns each measure's values in the cell's kept trials, if any, as `Rules.trials` gives them."""
    measures = sweep.layouts[sweep.layout_of[cell]]
    columns: list[list] = [[] for _ in measures]
    for pack, offset in record.kept.pieces if record.kept else ():
        if (content := _held_pack(storage, pack)) is None:
            raise DicesimError(
                f"The kept trials of {sweep.cell_text(cell)} are missing or damaged. To play them again: "
                f"{folder_command('resume', storage.location, '--trust')}"
            )
        line = content[offset : content.index(b"\n", offset)]
        for column, values in zip(columns, json.loads(line), strict=True):
            column += values
    is_whole = all(
        getattr(each, "is_integer", False) and not getattr(each, "optional", False) for each in measures
    )
    return {each.name: as_column(column, is_whole) for each, column in zip(measures, columns, strict=True)}


def how_to_keep(storage: Storage, sweep: ResolvedSweep, record: Record) -> str:
    """Returns the sentence that tells how to get kept trials for a cell that has none."""
    if not sweep.holds_code:
        return f"Only a game of your own keeps trials, and {sweep.model} is built in."
    if not sweep.keep.trials or (record.trials and record.kept is None and not sweep.keep.is_stated):
        count = min(sweep.trials, limits.USUAL_KEPT_IN_A_CELL)
        return (
            f"To get them, add `keep: {count}` to the sweep and run it again, which plays those trials again."
        )
    if record.kept and record.kept.is_full(sweep.keep):
        return (
            f"One trial's results take over the {sweep.keep.most_bytes:,} bytes that a cell may keep. "
            "Return less, or sweep fewer cells."
        )
    return f"To get them: {folder_command('resume', storage.location, '--trust')}"


def write_packs(storage: Storage, rows: Mapping[str, Rows]) -> dict[str, Piece]:
    """Stores each key's rows, and returns where they are."""
    pieces: dict[str, Piece] = {}
    content, offsets = bytearray(_HEADER), {}
    for count, (key, own) in enumerate(rows.items(), 1):
        offsets[key] = len(content)
        content += own.to_line()
        if len(content) >= _USUAL_PACK_BYTES or count == len(rows):
            pack = _name_of(bytes(content))
            storage.write(f"{KEPT}/{pack}", bytes(content))
            pieces |= {key: Piece(pack, offset) for key, offset in offsets.items()}
            content, offsets = bytearray(_HEADER), {}
    return pieces


def packs_of(records: Mapping[str, Record]) -> set[str]:
    return {piece.pack for record in records.values() if record.kept for piece in record.kept.pieces}


def lost_packs(storage: Storage, records: Mapping[str, Record]) -> set[str]:
    """Reads every pack that the records name, and returns those that are missing or damaged."""
    return {pack for pack in packs_of(records) if _read_pack(storage, pack) is None}


def without_lost_trials(storage: Storage, records: Mapping[str, Record]) -> dict[str, Record]:
    """Returns the records that name a lost pack, with their kept trials sent back to the start."""
    lost = lost_packs(storage, records)
    return {
        key: replace(record, kept=KeptMark(record.kept.attempt + 1))
        for key, record in records.items()
        if record.kept and any(piece.pack in lost for piece in record.kept.pieces)
    }


def copy_packs(packs: set[str], source: Storage, target: Storage) -> None:
    for pack in sorted(packs):
        if (content := _read_pack(source, pack)) is None:
            raise DicesimError(
                f"{source.path(f'{KEPT}/{pack}')} went while it was being copied. Merge again."
            )
        target.write(f"{KEPT}/{pack}", content)


def _name_of(content: bytes) -> str:
    """It is half of the SHA-256, since every cell's record repeats it."""
    return hashlib.sha256(content).hexdigest()[:32]


def _read_pack(storage: Storage, pack: str) -> bytes | None:
    content = storage.read(f"{KEPT}/{pack}") if _NAME.fullmatch(pack) else None
    if content is None or _name_of(content) != pack:
        return None
    check_format(json.loads(content[: content.index(b"\n")])["format"])
    return content


def _held_pack(storage: Storage, pack: str) -> bytes | None:
    held = _held.setdefault(storage, {})
    if pack in held:
        held[pack] = held.pop(pack)
    elif (content := _read_pack(storage, pack)) is not None:
        while held and len(content) + sum(map(len, held.values())) > _BYTES_HELD:
            del held[next(iter(held))]
        held[pack] = content
    return held.get(pack)

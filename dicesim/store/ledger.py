"""The record of finished work: immutable, checksummed segments that merge in any order.

Trials are deterministic and totals are absolute, so a crash, a repeat or a second driver
cannot count anything twice, and no lock is needed.
"""

import hashlib
import re
import secrets
import time
from collections.abc import Iterable, Mapping
from zipfile import BadZipFile

from dicesim.core.measures.record import NOT_RUN, Record
from dicesim.store.key_lists import KEYS, may_hold, short_keys, write_key_list
from dicesim.store.segment import decode_segment, encode_segment
from dicesim.store.storage import Storage, StorageError

SEGMENTS = "ledger/segments"
DAMAGED = "ledger/damaged"
COMPACT_AT = 50
_NAME = re.compile(r"\d{20}-[0-9a-f]{8}-([0-9a-f]{64})\.npz")


class Ledger:
    def __init__(self, storage: Storage, keys: Iterable[str] | None = None) -> None:
        """With `keys`, it may pass over the segments that hold none of them."""
        self.storage = storage
        self.records: dict[str, Record] = {}
        self.damaged: list[str] = []
        self._keys = None if keys is None else set(keys)
        self._held: dict[str, str] = {}
        """The segments that `records` includes, with their checksums."""
        self._passed_over: set[str] = set()
        """The checksums of the segments that hold none of its keys."""
        self._unsaved: set[str] = set()
        self._newly_solved: set[str] = set()
        self.refresh()

    def __getitem__(self, key: str) -> Record:
        return self.records.get(key, NOT_RUN)

    def refresh(self, also: Iterable[str] = ()) -> None:
        """Lists until no new name appears, since a compaction may replace segments as they are read.

        `also` are keys to read beside its own.
        """
        wanted = short_keys([*(self._keys or ()), *also])
        tried = {*self._held, *self.damaged}
        while new := [name for name in self.storage.names(SEGMENTS) if name not in tried]:
            tried.update(new)
            for match in filter(None, map(_NAME.fullmatch, new)):
                if self._keys is None or self._is_wanted(match[1], wanted, looks_again=bool(also)):
                    self._load(match[0], match[1])

    def turn_to(self, keys: Iterable[str]) -> None:
        """Makes these its own keys."""
        if self._keys is not None and (own := set(keys)) != self._keys:
            self._keys, self._passed_over = own, set()
            self.refresh()

    def update(self, key: str, record: Record) -> None:
        """The record is held in memory until the next `save`."""
        self._unsaved.add(key)
        held = self[key]
        if record.solver_rank > held.solver_rank or _is_of_other_trials(record, held):
            self._newly_solved.add(key)
        self._merge({key: record})

    def save(self) -> None:
        if not self._unsaved:
            return
        self._write(encode_segment({key: self._unsaved_part(key) for key in sorted(self._unsaved)}))
        self._unsaved.clear()
        self._newly_solved.clear()

    @property
    def is_crowded(self) -> bool:
        return len(self._held) >= COMPACT_AT

    def save_what_has_gone(self) -> None:
        """Writes everything again if a segment that it read was pruned, or deleted with its folder."""
        if not self._held.keys() <= set(self.storage.names(SEGMENTS)):
            own = self.records.keys() if self._keys is None else self._keys & self.records.keys()
            self._unsaved |= own
            self._newly_solved |= own
        self.save()

    def compact(self) -> None:
        """Replaces the segments that were read with two checked copies of their merge.

        Other sweeps' cells go into segments of their own, which this sweep's readers then pass over.
        """
        self.save_what_has_gone()
        self.refresh()
        others = {} if self._keys is None else {k: r for k, r in self.records.items() if k not in self._keys}
        if not self._held or (len(self._held) == 2 and len(set(self._held.values())) == 1 and not others):
            return
        own = {key: record for key, record in self.records.items() if key not in others}
        replaced, archived = dict(self._held), self.write_checked(others)
        for name in archived or ():
            self._passed_over.add(self._held.pop(name))
        if archived is not None and self.write_checked(own) is not None:
            self.records = own
            for name in replaced:
                self.delete(name)

    def write_checked(self, records: Mapping[str, Record]) -> list[str] | None:
        """Returns the names of two copies, or None if another driver has already merged one away."""
        if not records:
            return []
        content = encode_segment(records)
        write_key_list(self.storage, hashlib.sha256(content).hexdigest(), records)
        names = [self._write(content) for _ in range(2)]
        for name in names:
            if (stored := self.storage.read(f"{SEGMENTS}/{name}")) is None:
                return None
            if stored != content:
                raise StorageError(f"{self.storage.location} gave back other bytes than were written.")
        return names

    @property
    def segments(self) -> list[str]:
        """Lists the segments that `records` includes."""
        return list(self._held)

    def delete(self, segment: str) -> None:
        self.storage.delete(f"{SEGMENTS}/{segment}")
        if (checksum := self._held.pop(segment)) not in {*self._held.values(), *self._passed_over}:
            self.storage.delete(f"{KEYS}/{checksum}")

    def set_damaged_aside(self) -> None:
        """Keeps them for inspection, out of the readers' way."""
        for name in self.damaged:
            if (content := self.storage.read(f"{SEGMENTS}/{name}")) is not None:
                self.storage.write(f"{DAMAGED}/{name}", content)
                self.storage.delete(f"{SEGMENTS}/{name}")
        self.damaged = []

    def _unsaved_part(self, key: str) -> Record:
        """Exact answers can be large, so each is written once."""
        return self[key] if key in self._newly_solved else self[key].with_answers_of(NOT_RUN)

    def _is_wanted(self, checksum: str, wanted: set[str], looks_again: bool) -> bool:
        if checksum in self._passed_over and not looks_again:
            return False
        if checksum in self._held.values() or may_hold(self.storage, checksum, wanted):
            self._passed_over.discard(checksum)
            return True
        self._passed_over.add(checksum)
        return False

    def _load(self, name: str, checksum: str) -> None:
        content = self.storage.read(f"{SEGMENTS}/{name}")
        if content is None:
            return
        if hashlib.sha256(content).hexdigest() != checksum:
            self.damaged.append(name)
            return
        try:
            if checksum not in self._held.values():
                self._merge(decode_segment(content))
        except (ValueError, KeyError, TypeError, BadZipFile):
            self.damaged.append(name)
        else:
            self._held[name] = checksum

    def _merge(self, records: Mapping[str, Record]) -> None:
        for key, record in records.items():
            self.records[key] = self.records[key].merged(record) if key in self.records else record

    def _write(self, content: bytes) -> str:
        checksum = hashlib.sha256(content).hexdigest()
        name = f"{time.time_ns():020d}-{secrets.token_hex(4)}-{checksum}.npz"
        self.storage.write(f"{SEGMENTS}/{name}", content)
        self._held[name] = checksum
        return name


def _is_of_other_trials(record: Record, held: Record) -> bool:
    """Such a record may replace the held one whole, so it must be saved with its answers."""
    return record.choices != held.choices or record.edition != held.edition or record.python != held.python


def damaged_segments(storage: Storage) -> list[str]:
    """Reads every stored segment, one at a time, and lists those that fail their checksums."""
    return [
        match[0]
        for match in filter(None, map(_NAME.fullmatch, storage.names(SEGMENTS)))
        if (content := storage.read(f"{SEGMENTS}/{match[0]}")) is not None
        and hashlib.sha256(content).hexdigest() != match[1]
    ]

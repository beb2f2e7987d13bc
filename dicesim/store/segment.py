"""A segment's bytes: one `.npz` with a JSON index of cells that points into a few flat arrays."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicesim.core.kept import KeptMark, Piece
from dicesim.core.measures.base import FORMAT_WITH_LEARNERS, Stored
from dicesim.core.measures.by_learner import ByLearner
from dicesim.core.measures.kinds import STORED_CLASSES
from dicesim.core.measures.record import NO_CHOICES, ChoicesMark, LearnerMark, Record
from dicesim.core.measures.splits import SPLITS, Splits
from dicesim.store.format import FORMAT_VERSION, FORMAT_WITH_CHOOSERS, check_format

_CLASSES: dict[str, type[Stored]] = {**STORED_CLASSES, ByLearner.stored_as: ByLearner}
_OPTIONAL = {
    "slow_trial": "slow_trial",
    "why_not_exact": "why_not_exact",
    "spent_budget": "spent_budget",
    "reason_kind": "reason_kind",
    "stage": "stage",
    "unchecked": "is_unchecked",
    "solver_stop": "solver_stop",
    "edition": "edition",
    "python": "python",
}
"""Stored names, and the fields of `Record` that they fill. They are left out while they are empty."""


class _Pool:
    """Joins many small arrays: an archive member for each would be far slower."""

    def __init__(self, dtype: type) -> None:
        self._parts: list[NDArray] = [np.empty(0, dtype)]
        self._length = 0

    def add(self, array: NDArray) -> list[int]:
        self._parts.append(array)
        self._length += len(array)
        return [self._length - len(array), self._length]

    def joined(self) -> NDArray:
        return np.concatenate(self._parts)


def encode_segment(records: Mapping[str, Record]) -> bytes:
    pools = {"outcomes": _Pool(np.int64), "counts": _Pool(np.int64), "floats": _Pool(np.float64)}

    def put(name: str, array: NDArray) -> list[int]:
        return pools[name].add(array)

    def entry(part: Stored) -> list[Any]:
        return [part.stored_as, *part.pack(put)]

    cells = {
        key: {
            "trials": record.trials,
            "totals": {name: entry(total) for name, total in record.totals.items() if name != SPLITS},
            "solver": record.solver_version,
            "exact": {name: entry(answer) for name, answer in record.answers.items() if name != SPLITS},
            "failure": record.failure,
        }
        | _details(record)
        | {
            name: parts[SPLITS].pack(put)
            for name, parts in (("splits", record.totals), ("exact_splits", record.answers))
            if SPLITS in parts
        }
        | _choices(record.choices)
        | ({"learners": record.learners} if record.learners else {})
        | ({"kept": record.kept} if record.kept else {})
        | {stored: value for stored, field in _OPTIONAL.items() if (value := getattr(record, field))}
        for key, record in records.items()
    }
    parts = (
        part for record in records.values() for part in (*record.totals.values(), *record.answers.values())
    )
    version = max((part.format_version() for part in parts), default=FORMAT_VERSION)
    if any(record.choices.has_choosers for record in records.values()):
        version = max(version, FORMAT_WITH_CHOOSERS)
    if any(record.learners for record in records.values()):
        version = max(version, FORMAT_WITH_LEARNERS)
    index = json.dumps({"format": version, "cells": cells}, separators=(",", ":")).encode()
    buffer = io.BytesIO()
    np.savez(
        buffer,
        index=np.frombuffer(index, np.uint8),
        outcomes=_narrowed(pools["outcomes"].joined()),
        counts=pools["counts"].joined(),
        floats=pools["floats"].joined(),
    )
    return buffer.getvalue()


def _choices(mark: ChoicesMark) -> dict[str, Any]:
    if not mark.digest:
        return {}
    return {"choices": mark if mark.has_choosers else mark[: mark._fields.index("has_choosers")]}


def _mark(stored: list[Any]) -> ChoicesMark:
    mark = ChoicesMark(*stored)
    return mark._replace(sure_labels=tuple(mark.sure_labels))


def _kept(stored: list[Any]) -> KeptMark:
    attempt, trials, size_with_next, size, pieces = stored
    return KeptMark(attempt, trials, size_with_next, size, tuple(map(Piece._make, pieces)))


def _details(record: Record) -> dict[str, Any]:
    details = {name: found for name, answer in record.answers.items() if (found := answer.details())}
    return {"exact_details": details} if details else {}


def _narrowed(integers: NDArray) -> NDArray:
    largest = max(int(integers.max(initial=0)), -int(integers.min(initial=0)))
    return integers.astype(np.int16 if largest < 2**15 else np.int32 if largest < 2**31 else np.int64)


def decode_segment(content: bytes) -> dict[str, Record]:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        index = json.loads(archive["index"].tobytes())
        check_format(index["format"])
        arrays = {name: archive[name] for name in ("counts", "floats")}
        arrays["outcomes"] = archive["outcomes"].astype(np.int64)

    def get(name: str, span: list[int]) -> NDArray:
        return arrays[name][span[0] : span[1]]

    def part(stored_as: str, *fields: Any) -> Any:
        return _CLASSES[stored_as].unpack(list(fields), get)

    def splits(cell: dict[str, Any], name: str) -> dict[str, Any]:
        return {SPLITS: Splits.unpack(cell[name], get)} if name in cell else {}

    def answer(cell: dict[str, Any], name: str) -> Any:
        found, details = part(*cell["exact"][name]), cell.get("exact_details", {}).get(name)
        return found.with_details(details) if details else found

    return {
        key: Record(
            cell["trials"],
            {name: part(*entry) for name, entry in cell["totals"].items()} | splits(cell, "splits"),
            cell["solver"],
            {name: answer(cell, name) for name in cell["exact"]} | splits(cell, "exact_splits"),
            cell["failure"],
            choices=_mark(cell["choices"]) if "choices" in cell else NO_CHOICES,
            learners=tuple(LearnerMark(*mark) for mark in cell.get("learners", ())),
            kept=_kept(cell["kept"]) if "kept" in cell else None,
            **{field: cell[stored] for stored, field in _OPTIONAL.items() if stored in cell},
        )
        for key, cell in index["cells"].items()
    }

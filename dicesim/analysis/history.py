"""The sweeps that a folder has held, and what changed from each to the next."""

from collections.abc import Iterator
from typing import Any

from dicesim.analysis.query import Row, Rows
from dicesim.core.documents.document import key_text
from dicesim.core.errors import DicesimError
from dicesim.core.text import counted, listed
from dicesim.store.pruning import pruned_revisions
from dicesim.store.revisions import SWEEPS, read_sweep, required_sweep, revisions
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep

_COLUMNS = ["revision", "time", "cells", "trials", "changed", "pruned"]
_MOST_NAMED = 3
_LONGEST_VALUE = 30


def history(storage: Storage) -> Rows:
    required_sweep(storage)
    return Rows(_COLUMNS, _rows(storage))


def _rows(storage: Storage) -> Iterator[Row]:
    earlier, pruned = None, pruned_revisions(storage)
    for revision in revisions(storage):
        time = storage.written_at(f"{SWEEPS}/{revision.name}").astimezone().isoformat(timespec="seconds")
        try:
            sweep = read_sweep(storage, revision)
        except DicesimError:
            figures: list[Any] = [None, None, "cannot be read"]
        else:
            changes = "; ".join(_changes(earlier, sweep)) or "no cell" if earlier else "first sweep"
            figures, earlier = [sweep.size, sweep.trials, changes], sweep
        yield dict(zip(_COLUMNS, [revision.number, time, *figures, revision.name in pruned], strict=True))


def _changes(before: ResolvedSweep, after: ResolvedSweep) -> Iterator[str]:
    for name in ("trials", "seed", "precision", "exact", "is_paired", "model_version"):
        if (old := getattr(before, name)) != (new := getattr(after, name)):
            yield f"{name.removeprefix('is_').replace('_', ' ')} {_value(old)} → {_value(new)}"
    if len(before.sample) != len(after.sample):
        yield f"sample {_value(len(before.sample) or None)} → {_value(len(after.sample) or None)}"
    yield from _changed_axes(before, after)
    yield from _changed_values(before, after)
    files = [name for name, text in after.files.items() if before.files.get(name, text) != text]
    if after.dependencies and before.dependencies:
        files += filter(None, [after.dependencies.files_not_in(before.dependencies)])
    if files:
        yield f"edited {listed(files, most=_MOST_NAMED)}"
    if before.thresholds != after.thresholds:
        yield "thresholds"
    if before.learning != after.learning:
        yield "learn"
    if before.find != after.find:
        yield "find"
    if before.libraries != after.libraries:
        yield "library versions"
    old_keys, new_keys = set(before.keys), set(after.keys)
    for keys, fate in ((new_keys - old_keys, "new"), (old_keys - new_keys, "dropped")):
        if keys:
            yield f"{counted(len(keys), 'cell')} {fate}"


def _changed_axes(before: ResolvedSweep, after: ResolvedSweep) -> Iterator[str]:
    for axis in {**before.axes, **after.axes}:
        old, new = (dict.fromkeys(sweep.axes.get(axis, ())) for sweep in (before, after))
        if not (old and new):
            yield f"axis {axis} {'added' if new else 'removed'}"
            continue
        for these, those, verb in ((new, old, "gains"), (old, new, "loses")):
            if labels := [_value(label) for label in these if label not in those]:
                yield f"{axis} {verb} {listed(labels, most=_MOST_NAMED)}"


def _changed_values(before: ResolvedSweep, after: ResolvedSweep) -> Iterator[str]:
    old, new = _values(before), _values(after)
    for name in {**old, **new}:
        is_a_label = isinstance(name, tuple)
        if old.get(name) != new.get(name) and not (is_a_label and (name in old) != (name in new)):
            yield f"{name[1] if is_a_label else name} {_value(old.get(name))} → {_value(new.get(name))}"


def _values(sweep: ResolvedSweep) -> dict[Any, Any]:
    """The parameters by name, and what each label stands for, by its axis and itself."""
    source = sweep.as_run()
    axes = [(axis, given) for axis, given in (source.get("sweep") or {}).items() if isinstance(given, dict)]
    return (source.get("params") or {}) | {(a, label): v for a, given in axes for label, v in given.items()}


def _value(value: Any) -> str:
    text = "none" if value is None else f"{value:,}" if type(value) is int else key_text(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"

"""Pairs the cells of two sweeps by their settings, where at least one of the sweeps is a sample."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dicesim.analysis.results import Results
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError
from dicesim.core.presentation import Where
from dicesim.sweep.resolved import ResolvedSweep


class Matched(NamedTuple):
    """The two sides are samples of one length, in which the cells that have one number belong together."""

    after: Results
    before: Results
    numbers: list[int]
    """Each pair has its number in the newer sweep or, if that is a grid, in the other."""
    only_after: list[int]
    only_before: list[int]


def matched(after: Results, before: Results, where: Where) -> Matched:
    """`where` selects by either sweep's axes, and by the numbers of the first that is a sample."""
    new, old = after.sweep, before.sweep
    shared = [name for name in new.axes if name in old.axes]
    for name, labels in old.axes.items():
        if name not in shared and len(where.get(name, labels)) != 1:
            raise InputError(
                f"Only the other sweep has the axis {name}. Choose a label with --where {name}=…"
            )
    theirs = defaultdict(list)
    olds_own = {name: labels for name, labels in where.items() if name not in new.selectable}
    old_settings, new_settings = _settings(old, shared), _settings(new, shared)
    for cell in old.cells_where(olds_own):
        theirs[old_settings[cell]].append(cell)
    pairs = [(cell, other) for cell in new.cells_where(where) for other in theirs[new_settings[cell]]]
    if not pairs:
        raise InputError(
            f"No cell {'that --where selects ' if where else ''}has the same settings in both sweeps, so "
            "there is nothing to compare. Samples of the same axes, with the same seed, have the same cells."
        )
    ours, others = zip(*sorted(pairs, key=lambda pair: pair[0 if new.sample else 1]), strict=True)
    levels = new.levels()
    sample = [tuple(int(along[cell]) for along in levels.values()) for cell in ours]
    return Matched(
        _as_sample(after, ours, new, sample),
        _as_sample(before, others, new, sample),
        list(ours if new.sample else others),
        _lacking(new_settings, old_settings),
        _lacking(old_settings, new_settings),
    )


def _settings(sweep: ResolvedSweep, names: list[str]) -> list[tuple[str, ...]]:
    """Labels are compared as text, since a number becomes text when its axis gains a word."""
    levels, texts = sweep.levels(), {name: list(map(key_text, sweep.axes[name])) for name in names}
    return [tuple(texts[name][levels[name][cell]] for name in names) for cell in range(sweep.size)]


def _lacking(ours: list[tuple[str, ...]], theirs: list[tuple[str, ...]]) -> list[int]:
    known = set(theirs)
    return [cell for cell, settings in enumerate(ours) if settings not in known]


def _as_sample(
    results: Results, cells: Sequence[int], like: ResolvedSweep, sample: list[tuple[int, ...]]
) -> Results:
    """Return a copy that has only these cells, with the given levels along the axes of `like`."""
    sweep, part = results.sweep, copy.copy(results)
    reasons = sweep.rulings.reasons and [sweep.rulings.reasons[cell] for cell in cells]
    part.sweep = replace(
        sweep,
        axes=like.axes,
        sample=sample,
        keys=[sweep.keys[cell] for cell in cells],
        layout_of=[sweep.layout_of[cell] for cell in cells],
        note_of=[sweep.note_of[cell] for cell in cells],
        rulings=sweep.rulings._replace(stops=(), reasons=reasons, raced={}),
    )
    part.records, part._tables = [results.records[cell] for cell in cells], {}
    return part

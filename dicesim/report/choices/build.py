"""Fills in choices.html."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from dicesim.analysis.choosers import Turn, turns_of, value_notes
from dicesim.analysis.policy import deciding_cells, fullest_first, require_choices, stored_policy
from dicesim.analysis.results import Results
from dicesim.analysis.trust import choice_cautions
from dicesim.core import limits
from dicesim.core.commands import folder_command, quoted_word
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError
from dicesim.core.policy import NO_CHANCE, Policy
from dicesim.core.text import counted, printable
from dicesim.report.packing import packed, packed_json
from dicesim.report.rules import rules_of
from dicesim.report.templates import asset, digest, render
from dicesim.store.policies import read_policy
from dicesim.sweep.conditions import Conditions, pairs_of, read_where, split_conditions

CHOICES_PAGE = "choices.html"
_MOST_MISFITS = 3
"""Reading a cell's choices takes time, so no more are read once so many have proved too large."""
_BYTES_FOR_THE_REST = 50_000
_LONGEST_FAILURE = 300


def has_best_choices(results: Results) -> bool:
    return not results.sweep.learning and any(record.choices.digest for record in results.records)


def write_choices_page(results: Results) -> None:
    """A page that an earlier sweep left would pass for this one's, so it is replaced or deleted."""
    if has_best_choices(results):
        results.storage.write(CHOICES_PAGE, _page_within_limits(results).encode())
    else:
        results.storage.delete(CHOICES_PAGE)


def page_of_cells(results: Results, where: Conditions) -> str:
    """Return a page with all the choices of these cells, whatever its size."""
    if results.sweep.learning:
        raise InputError("Learned play has no table of best choices to look up. Leave out --page.")
    of_axes, others = split_conditions(where, results.sweep.selectable)
    for name, _ in pairs_of(others, "--where"):
        raise InputError(f"A page holds whole cells, and {name!r} is no axis. Pick the position on the page.")
    require_choices(cells := deciding_cells(results, read_where(of_axes, results.sweep.selectable)))
    one_of_each = {_file_of(results, cell): cell for cell in cells}
    blocks = {name: _block(results, stored_policy(results, cell)) for name, cell in one_of_each.items()}
    return _render(results, blocks, set(), cells[0])


def _page_within_limits(results: Results) -> str:
    cells = [cell for group in fullest_first(results) for cell in group]
    bytes_left = limits.BYTES_IN_THE_CHOICES_PAGE - _BYTES_FOR_THE_REST
    bytes_left -= len(packed_json(_index(results, [], set(), 0)))
    values_left, misfits = limits.VALUES_IN_THE_CHOICES_PAGE, 0
    blocks, damaged = dict[str, str](), set[str]()
    marks = {_file_of(results, cell): results.records[cell].choices for cell in cells}
    for name, mark in list(marks.items())[: limits.CELLS_IN_THE_CHOICES_PAGE]:
        if (policy := read_policy(results.storage, mark)) is None:
            damaged.add(name)
            continue
        values = sum(place.values.size for place in policy.places)
        if values <= values_left and len(block := _block(results, policy)) <= bytes_left:
            blocks[name] = block
            values_left, bytes_left = values_left - values, bytes_left - len(block)
        elif (misfits := misfits + 1) == _MOST_MISFITS:
            break
    first = next((cell for cell in cells if _file_of(results, cell) in blocks), cells[0])
    return _render(results, blocks, damaged, first)


def _file_of(results: Results, cell: int) -> str:
    return results.records[cell].choices.file_name


def _render(results: Results, blocks: dict[str, str], damaged: set[str], first: int) -> str:
    script, style = asset("choices/page.js"), asset("page.css") + asset("choices/page.css")
    cells = deciding_cells(results)
    # The notes under each answer say these, for the cell that is shown.
    of_single_cells = choice_cautions(results.sweep, results.records)
    cautions = [caution for caution in results.folder_cautions() if caution not in of_single_cells]
    if absent := sum(_file_of(results, cell) not in blocks for cell in cells):
        cautions.append(
            f"This page leaves out {absent:,} of the {counted(len(cells), 'cell')} with choices. "
            "Pick such a cell to see how to get it."
        )
    index = packed_json(_index(results, list(blocks), damaged, first))
    return render(
        "choices/page.html",
        results,
        style=Markup(style),
        style_hash=digest(style),
        script=Markup(script),
        script_hash=digest(script),
        blocks={"index": index} | {str(number): block for number, block in enumerate(blocks.values())},
        cautions=cautions,
        rules=rules_of(results.sweep),
    )


def _index(results: Results, files: Sequence[str], damaged: set[str], first: int) -> dict[str, Any]:
    """Each cell has the number of its block, or else the reason why it has none."""
    sweep, numbers = results.sweep, {name: number for number, name in enumerate(files)}
    unfinished, cells = set(results.unfinished), list[int | str]()
    for cell, record in enumerate(results.records):
        if record.choices.digest:
            name = record.choices.file_name
            cells.append(numbers.get(name, "damaged" if name in damaged else "left out"))
        elif record.failure:
            cells.append(f"This cell failed: {printable(record.failure)[:_LONGEST_FAILURE]}")
        else:
            cells.append("unfinished" if cell in unfinished or not record.trials else "no choices")
    axes = []
    for name, labels in sweep.dimensions.items():
        texts = [printable(key_text(label)) for label in labels]
        conditions = [quoted_word(f"{name}={key_text(label)}") for label in labels]
        if sweep.sample:
            texts = [f"{cell} ({sweep.cell_text(cell)})" for cell in range(sweep.size)]
        axes.append({"name": printable(name), "labels": texts, "conditions": conditions})
    command = folder_command("policy", results.storage.location)
    return {"axes": axes, "cells": cells, "first": first, "command": command}


def _block(results: Results, policy: Policy) -> str:
    """A block is a header's length in 8 bytes, that header as JSON, and then the arrays that it describes."""
    turns, arrays = turns_of(results, policy), []
    for turn in turns:
        place = turn.decisions
        positions = [column.positions for column in [*place.variables, place.options]]
        arrays += [_by_byte(each, "<u4") for each in [*positions, place.picks]]
        arrays.append(_by_byte(place.values, "<f8"))
        if place.chances is not None:
            arrays.append(_by_byte(np.where(place.chances > NO_CHANCE, place.chances, 0), "<f8"))
    notes = [*value_notes(results, policy), *map(printable, policy.notes)]
    header = json.dumps({"turns": list(map(_described, turns)), "notes": notes}).encode()
    return packed(b"".join([len(header).to_bytes(8, "little"), header, *arrays]))


def _by_byte(array: NDArray, dtype: str) -> bytes:
    """The first bytes of all the numbers come first, and so on. They compress far better in that order."""
    numbers = np.ascontiguousarray(array, dtype).ravel()
    return numbers.view(np.uint8).reshape(-1, numbers.itemsize).T.tobytes()


def _described(turn: Turn) -> dict[str, Any]:
    place = turn.decisions
    return {
        "chooser": turn.chooser,
        "line": printable(place.line),
        "size": len(place.picks),
        "width": place.values.shape[1],
        "hasChances": place.chances is not None,
        "variables": [
            {"name": printable(column.name), "labels": _texts(column.labels)} for column in place.variables
        ],
        "options": [_texts(options) for options in place.options.labels],
    }


def _texts(labels: Sequence[Any]) -> list[str]:
    return ["(none)" if label is None else printable(key_text(label)) or "(empty)" for label in labels]

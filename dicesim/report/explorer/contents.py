"""Packs as many of the views, with their verdicts, as the explorer's limits allow."""

from typing import Any, NamedTuple

import numpy as np

from dicesim.analysis.question import Question
from dicesim.analysis.results import Results
from dicesim.core import limits
from dicesim.core.statistics import estimate_names, spread_as
from dicesim.core.text import listed, printable
from dicesim.report.explorer.contests import (
    Allowance,
    ViewContest,
    contests_of,
    goals_of,
    standings,
    subset_tables,
)
from dicesim.report.explorer.groups import grouped_views
from dicesim.report.explorer.views import View, sample_sizes, wanted_views
from dicesim.report.packing import packed_arrays, packed_json
from dicesim.report.tables import command

_WORK_ON_THE_QUESTION, _WORK_ON_THE_REST = 50_000_000, 50_000_000


class Contents(NamedTuple):
    blocks: dict[str, str]
    left_out: str
    """A sentence that names the views that did not fit, if there are any."""


class _Packed(NamedTuple):
    view: View
    contests: list[ViewContest]
    description: dict[str, Any]
    numbers: str

    @property
    def size(self) -> int:
        return len(self.numbers) + len(packed_json(self.description))


def contents_of(results: Results, question: Question, room: int) -> Contents:
    """`room` is in bytes. Distributions are the first to be left out, and of them the largest."""
    wanted = list(wanted_views(results, question))
    numbers_left, left_out = limits.ESTIMATES_IN_THE_EXPLORER, []
    kept: dict[int, _Packed] = {}
    for at, each in sorted(enumerate(wanted), key=lambda pair: (pair[1].priority, pair[1].numbers)):
        if each.numbers <= numbers_left:
            numbers_left -= each.numbers
            if (size := (packed := _pack(results, each.make(), [])).size) <= room:
                room, kept[at] = room - size, packed
                continue
        left_out.append(each.text)
    for at, (view, cautions) in enumerate(grouped_views(results), len(wanted)):
        if (size := (packed := _pack(results, view, cautions)).size) <= room:
            room, kept[at] = room - size, packed
    place_of = {at: place for place, at in enumerate(sorted(kept))}
    blocks = {"views": packed_json([kept[at].description for at in place_of])}
    allowance = Allowance(_WORK_ON_THE_REST)
    for at, (view, contests, _, numbers) in kept.items():
        blocks[f"view-{place_of[at]}"] = numbers
        own = Allowance(_WORK_ON_THE_QUESTION) if view.question else allowance
        if (tables := subset_tables(view, contests, own)) and len(block := packed_arrays(tables)) <= room:
            room, blocks[f"subsets-{place_of[at]}"] = room - len(block), block
    note = (
        f"To stay small, this page leaves out {listed(left_out)}. Every number is still in the results: "
        f"see {command(results, 'query', '--help')}"
    )
    return Contents(blocks, note if left_out else "")


def _pack(results: Results, view: View, cautions: list[str]) -> _Packed:
    like, contests = view.data[view.variable], contests_of(view)
    estimates = (view.data.get(name, like * np.nan) for name in estimate_names(view.variable))
    arrays = {
        name: spread_as(values, like).astype(float)
        for name, values in zip(("value", "low", "high", "exact"), estimates, strict=True)
    }
    arrays |= {"trials": sample_sizes(view).astype(float), "cell": view.cells.astype(np.uint32)}
    if view.shares is not None:
        arrays["share"] = view.shares
    table = results.table(view.measure)
    counted = "trials" if view.name == "none" else table.valid or "trials"
    description = {
        "measure": view.measure,
        "show": view.name,
        "by": view.by,
        "title": view.title,
        "column": view.column,
        "quantity": printable(_quantity(results, view)),
        "isChance": view.is_chance,
        "counted": table.free_name("valid") if view.by else counted,
        "shareTitle": view.share_title,
        "cautions": list(map(printable, cautions)),
        "dims": [each | _roles(results, view, each["name"]) for each in view.dimensions],
        "contests": [{"among": list(map(view.dims.index, each.among))} for each in contests],
        "goals": list(goals_of(view)),
        "question": _opening(view),
    }
    return _Packed(view, contests, description, packed_arrays(arrays | standings(view, contests)))


def _quantity(results: Results, view: View) -> str:
    table = results.table(view.measure)
    if view.by:
        return (
            f"{table.variables[view.column].attrs['long_name'].removesuffix(table.condition)}, by {view.by}"
        )
    if view.name == "question":
        return table.variables[view.column].attrs["long_name"]
    return view.data[view.variable].attrs["long_name"]


def _roles(results: Results, view: View, dim: str) -> dict[str, bool]:
    table = results.table(view.measure)
    is_combination = view.name == "question" and dim not in table.coords
    return {
        "isOwn": dim not in table.axes and not is_combination,
        "isNarrowed": dim in table.coords
        and view.name == "question"
        and view.data.sizes[dim] < table.size(dim),
    }


def _opening(view: View) -> dict[str, Any] | None:
    if not (question := view.question):
        return None
    return {
        "among": [view.dims.index(dim) for dim in question.among if view.data.sizes[dim] > 1],
        "out": list(map(view.left_out, view.dims)),
        "target": question.closest_to,
        "isStated": question.is_stated,
    }

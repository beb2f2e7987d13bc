"""The numbers and verdicts that the explorer can show, within its limit of size."""

import base64
import json
import zlib
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from dicesim.analysis.results import Results
from dicesim.analysis.verdicts import Contest, joined
from dicesim.core import limits
from dicesim.core.documents.document import key_text
from dicesim.core.measures.table import MeasureTable
from dicesim.core.statistics import estimate_names
from dicesim.core.text import listed, printable
from dicesim.report.excerpts import further_names, is_scale
from dicesim.report.tables import command
from dicesim.sweep.conditions import JOINED

_TITLES = {"expected_value": "mean", "probability": "distribution", "at_least": "N or more"}
_MOST_OUTCOMES = 20_000
_MOST_DIMENSIONS_PAIRED = 5
_HIGHEST, _LOWEST, _EXACT = 1, 2, 4


def packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 3)).decode()


def packed_json(content: Any) -> str:
    return packed(json.dumps(content, allow_nan=False).encode())


def views_of(results: Results, room: int) -> tuple[list[dict[str, Any]], list[str], str]:
    """The views, their packed numbers, and what is left out for want of `room`, which is in bytes."""
    tables = [results.table(name) for name in results.sweep.measure_names]
    wanted = [(table, show) for table in tables for show in _shows(table)]
    numbers_left, kept, left_out = limits.ESTIMATES_IN_THE_EXPLORER, {}, []
    for table, show in sorted(wanted, key=_priority):
        own, numbers = table.variables[show].own_dims, table.numbers_in(show)
        if numbers <= numbers_left and all(table.size(dim) <= _MOST_OUTCOMES for dim in own):
            view, content = _view(results, table, show)
            numbers_left -= numbers
            if (size := len(content) + len(packed_json(view))) <= room:
                room, kept[table, show] = room - size, (view, content)
                continue
        left_out.append(f"{table.measure.name} ({_title(table, show)})")
    note = (
        f"To stay small, this page leaves out {listed(left_out)}. Every number is still in the results: "
        f"see {command(results, 'query', '--help')}"
    )
    found = [kept[each] for each in wanted if each in kept]
    return [view for view, _ in found], [content for _, content in found], note if left_out else ""


def _shows(table: MeasureTable) -> list[str]:
    shows = [table.headline] if table.is_yes_or_no else _TITLES
    return [
        show for show in shows if show in table.variables.keys() - table.hidden and table.numbers_in(show)
    ]


def _priority(wanted: tuple[MeasureTable, str]) -> tuple[bool, int]:
    """Distributions are the first to be left out, and of them the largest."""
    table, show = wanted
    return show != table.headline, table.numbers_in(show)


def _title(table: MeasureTable, show: str) -> str:
    if show != table.headline:
        return _TITLES[show]
    if table.is_yes_or_no or table.hidden:
        return "chance"
    return f"by {listed(table.mean_dims)}" if table.mean_dims else "mean"


def _view(results: Results, table: MeasureTable, show: str) -> tuple[dict[str, Any], str]:
    """A view's numbers are four arrays of estimates, the sample sizes, and each contest's winners."""
    name, dims = table.measure.name, table.dims(show)
    data = results.select(name, show)
    contests = list(_contests(data, dims, show))
    whole = Contest(results, name, data, data, "", show, show, {}, False)
    arrays = [data[variable].transpose(*dims).values for variable in estimate_names(show)]
    arrays.append(table.entry_sizes(range(results.sweep.size)))
    content = b"".join(array.astype("<f8").tobytes() for array in arrays)
    content += b"".join(_winners(whole, among).tobytes() for among in contests)
    view = {
        "measure": name,
        "show": show,
        "title": _title(table, show),
        "quantity": printable(data[show].attrs["long_name"]).replace("threshold)", "N)"),
        "isChance": show != "expected_value" or table.is_yes_or_no,
        "counted": table.valid or "trials",
        "isCountedByEntry": bool(table.size_dims),
        "own": [dimension_of(data, dim) for dim in table.variables[show].own_dims],
        "contests": [[dims.index(dim) for dim in among] for among in contests],
    }
    return view, packed(content)


def dimension_of(data: xr.Dataset, dim: str) -> dict[str, Any]:
    labels, further = data[dim].values.tolist(), further_names(data, dim)
    texts = [printable(key_text(label)) for label in labels]
    if further is not None and further.ndim == 1:
        texts = [f"{printable(name)} ({text})" for name, text in zip(further.values, texts, strict=True)]
    is_amount = is_scale(data, dim) and bool(np.isfinite(labels).all())
    return {"name": dim, "labels": texts, "isScale": is_amount}


def _contests(data: xr.Dataset, dims: tuple[str, ...], show: str) -> Iterator[tuple[str, ...]]:
    """There is a contest along each dimension and, for means, along each two together."""
    is_curve = show != "expected_value" and is_scale(data, dims[-1])
    rivals = [dim for dim in (dims[:-1] if is_curve else dims) if data.sizes[dim] > 1]
    yield from combinations(rivals, 1)
    if show == "expected_value" and len(rivals) <= _MOST_DIMENSIONS_PAIRED:
        yield from combinations(rivals, 2)


def _winners(whole: Contest, among: tuple[str, ...]) -> NDArray:
    """Find the winners just as `dicesim best --among` does, in the order of the estimates."""
    like, name = whole.data[whole.show], JOINED.join(among)
    contest = whole._replace(data=joined(whole.data, name), among=name)
    highest, lowest = contest.rank(), contest.rank(lowest=True)
    flags = sum(
        (ranking.standing.values == 1) * first + ranking.is_exact.values[..., None] * (_EXACT * first)
        for ranking, first in ((highest, _HIGHEST), (lowest, _LOWEST))
    )
    order = like.transpose(..., *among)
    return order.copy(data=np.reshape(flags, order.shape)).transpose(*like.dims).values.astype(np.uint8)

"""Describes a view's dimensions: their labels, and what those stand for."""

import json
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from dicesim.core.documents.document import key_text
from dicesim.core.samples import is_sample
from dicesim.core.statistics import IS_STEP
from dicesim.core.text import printable
from dicesim.report.excerpts import further_names, is_scale
from dicesim.sweep.conditions import JOINED
from dicesim.sweep.resolved import ResolvedSweep

_LONGEST_MEANING = 400


def dimension_of(sweep: ResolvedSweep, data: xr.Dataset, dim: str) -> dict[str, Any]:
    labels = data[dim].values.tolist()
    if is_sample(data.coords, dim):
        levels = sweep.levels()
        settings = [_setting(sweep, axis, sweep.axes[axis], levels[axis][labels]) for axis in sweep.axes]
        return {"name": dim, "labels": list(map(str, labels)), "isNumbered": True, "settings": settings}
    described = _described(sweep, dim, labels)
    further = further_names(data, dim)
    if further is not None and further.ndim == 1:
        pairs = zip(further.values, described["labels"], strict=True)
        described["labels"] = [f"{printable(name)} ({text})" for name, text in pairs]
    described["isScale"] &= is_scale(data, dim)
    return described | {"isStep": IS_STEP in data[dim].attrs}


def combinations_of(sweep: ResolvedSweep, data: xr.Dataset, dims: Sequence[str]) -> dict[str, Any]:
    """Describe dimensions that have been joined into one. The page names its labels by their settings."""
    levels = np.indices([data.sizes[dim] for dim in dims]).reshape(len(dims), -1)
    settings = [
        dimension_of(sweep, data, dim) | {"levels": along.tolist()}
        for dim, along in zip(dims, levels, strict=True)
    ]
    return {"name": JOINED.join(dims), "title": "combination", "settings": settings}


def ranges_of(edges: Sequence[float]) -> dict[str, Any]:
    """Describe the ranges of a binned distribution, each of which is drawn at its middle."""
    texts, step = [f"{edge:.12g}" for edge in edges], edges[1] - edges[0]
    inner = [f"{low} to under {high}" for low, high in pairwise(texts)]
    return {
        "name": "outcome",
        "labels": [f"under {texts[0]}", *inner, f"{texts[-1]} or more"],
        "numbers": [edges[0] - step / 2, *(edge + step / 2 for edge in edges)],
        "isScale": True,
    }


def _setting(sweep: ResolvedSweep, axis: str, labels: Sequence[Any], levels: np.ndarray) -> dict[str, Any]:
    return _described(sweep, axis, labels) | {"levels": levels.tolist()}


def _described(sweep: ResolvedSweep, dim: str, labels: Sequence[Any]) -> dict[str, Any]:
    texts = list(map(key_text, labels))
    is_amount = all(type(label) in (int, float) and math.isfinite(label) for label in labels)
    described: dict[str, Any] = {"name": dim, "labels": list(map(printable, texts)), "isScale": is_amount}
    written = (sweep.as_run().get("sweep") or {}).get(dim) if dim in sweep.axes else None
    if isinstance(written, dict):
        values = {key_text(label): value for label, value in written.items()}
        described["meanings"] = [_meaning(values[text]) if text in values else "" for text in texts]
    return described


def _meaning(value: Any) -> str:
    def text(part: Any) -> str:
        return part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)

    whole = text(value)
    if isinstance(value, dict) and value:
        whole = ", ".join(f"{name}: {text(part)}" for name, part in value.items())
    return printable(whole if len(whole) <= _LONGEST_MEANING else f"{whole[:_LONGEST_MEANING]} …")

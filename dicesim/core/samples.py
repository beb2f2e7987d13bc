"""A sample's cells lie along one dimension, by number. The sweep's axes are then their *settings*."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError
from dicesim.core.measures.base import Label
from dicesim.core.statistics import SETTINGS

SAMPLE = "sample"
Coords = Mapping[Any, Any]
"""These are the coordinates of a dataset, a table or a selection."""


def is_sample(coords: Coords, dim: str) -> bool:
    return dim in coords and SETTINGS in coords[dim].attrs


def sample_dimension(coords: Coords) -> str:
    """Return the dimension of a sample's cells, or nothing for a grid or for one cell alone."""
    return next((dim for dim in coords if is_sample(coords, dim) and coords[dim].dims), "")


def settings_along(coords: Coords, dim: str) -> list[str]:
    """Return the names of the settings, or none if this is not a sample's dimension."""
    if not is_sample(coords, dim):
        return []
    return [name for name in json.loads(coords[dim].attrs[SETTINGS]) if name in coords]


def with_settings(coords: Coords, dims: Iterable[str]) -> list[str]:
    """Return the columns that say where a row is: each dimension, and after a sample's its settings."""
    return [name for dim in dims for name in (dim, *settings_along(coords, dim))]


def settings_at(coords: Coords, dim: str, position: int) -> dict[str, Label]:
    return {name: coords[name].values.item(position) for name in settings_along(coords, dim)}


def settings_text(settings: Mapping[str, Label]) -> str:
    return ", ".join(f"{name}={key_text(label)}" for name, label in settings.items())


def label_with_settings(coords: Coords, dim: str, position: int) -> str:
    """Return a label as text. That of a sample's cell is like "7 (sides=6, bonus=2)"."""
    label, settings = key_text(coords[dim].values.item(position)), settings_at(coords, dim, position)
    return f"{label} ({settings_text(settings)})" if settings else label


def labels_with_settings(coords: Coords, dim: str) -> list[str]:
    names = settings_along(coords, dim)
    labels = list(map(key_text, coords[dim].values.ravel().tolist()))
    if not names:
        return labels
    rows = zip(*(coords[name].values.ravel().tolist() for name in names), strict=True)
    texts = (settings_text(dict(zip(names, row, strict=True))) for row in rows)
    return [f"{label} ({text})" for label, text in zip(labels, texts, strict=True)]


def refuse_setting(coords: Coords, names: Iterable[str], asker: str) -> None:
    """Raise if `asker`, which needs a dimension, has named one of a sample's settings."""
    wanted = {name.strip().casefold() for name in names if isinstance(name, str)}
    for dim in coords:
        for name in settings_along(coords, dim):
            if name.casefold() in wanted:
                raise InputError(
                    f"{asker} cannot use {name}, since the cells of a sample differ in their other settings "
                    f"too. The cells lie along {dim}, so use that. To see what {name} does by itself, use "
                    "`dicesim effects`."
                )

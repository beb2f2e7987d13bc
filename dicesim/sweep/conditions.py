"""Reads conditions, typed as DIM=VALUE or given as a mapping, into a dataset's own labels."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dicesim.core.argument_types import check_name
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError, suggestion
from dicesim.core.measures.base import Label
from dicesim.core.measures.table import MeasureTable
from dicesim.core.presentation import Where
from dicesim.core.statistics import JOINED
from dicesim.core.text import one_line
from dicesim.sweep.numbers import inclusive_range

LabelsByDimension = Mapping[str, Sequence[Label]]
Conditions = str | Iterable[str] | Mapping[str, Any] | None


def pairs_of(
    conditions: Conditions, flag: str, example: str = "DIM=VALUE, as in sides=20"
) -> list[tuple[str, str]]:
    """Return each name with its value as text. In a mapping, a list of values stands for a condition each."""
    pairs = []
    if isinstance(conditions, Mapping):
        for name, given in conditions.items():
            values = [None] if given is None else several(given)
            pairs += [(str(name), key_text(each)) for each in values]
        return pairs
    for condition in several(conditions):
        name, equals, value = str(condition).partition("=")
        if not equals:
            raise InputError(f"{flag} takes {example}, not {condition!r}.")
        pairs.append((name, value))
    return pairs


def split_conditions(conditions: Conditions, names: Iterable[str]) -> tuple[Conditions, Conditions]:
    """Return the conditions of `--where` that are on these names, and the rest."""
    folded = {name.casefold() for name in names}
    named: dict[str, list[str]] = {}
    others: dict[str, list[str]] = {}
    for name, value in pairs_of(conditions, "--where"):
        (named if name.strip().casefold() in folded else others).setdefault(name, []).append(value)
    return named, others


def several(given: Any) -> list[Any]:
    """List one value or many, as plain Python."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [] if given is None else [given]
    return [each.item() if hasattr(each, "item") else each for each in given]


def dimension_named(name: str, dims: Iterable[str]) -> str:
    """Find the dimension in any letter case."""
    check_name(name, "A dimension")
    dims = list(dims)
    wanted = name.strip().casefold()
    for dim in dims:
        if dim.casefold() == wanted or (dim, wanted) == ("threshold", "n"):
            return dim
    raise InputError(f"There is no dimension {name!r} here. {suggestion(name, dims)}")


def contest_named(names: str, dims: Iterable[str]) -> str:
    """Find one dimension, or several with commas between, whose every combination is then an option."""
    return JOINED.join(dict.fromkeys(dimension_named(name, dims) for name in names.split(",")))


def labels_by_dimension(table: MeasureTable, variables: Iterable[str]) -> LabelsByDimension:
    return {dim: table.coords[dim].values.tolist() for name in variables for dim in table.dims(name)}


def selectable_labels(table: MeasureTable, variables: Iterable[str]) -> LabelsByDimension:
    """Return what `where` can choose among: the dimensions' labels, and those of a sample's settings."""
    return {**labels_by_dimension(table, variables), **table.cells.sampled_axes}


def read_where(conditions: Conditions, labels: LabelsByDimension) -> Where:
    """Conditions on one dimension add up, and labels keep the dataset's order."""
    chosen: dict[str, set[int]] = {}
    for name, value in pairs_of(conditions, "--where"):
        dim = dimension_named(name, labels)
        chosen.setdefault(dim, set()).update(_positions_of(dim, value, labels[dim]))
    return {dim: [labels[dim][at] for at in sorted(positions)] for dim, positions in chosen.items()}


def read_versus(condition: Conditions, labels: LabelsByDimension) -> tuple[str, Label]:
    (name, value), *others = pairs_of(condition, "--versus")
    dim = dimension_named(name, labels)
    positions = _positions_of(dim, value, labels[dim])
    if others or len(positions) > 1:
        raise InputError(f"--versus takes one label, and {value!r} gives {len(positions) + len(others)}.")
    return dim, labels[dim][positions[0]]


def _positions_of(dim: str, value: str, labels: Sequence[Label]) -> list[int]:
    """Find one label, a range such as `2..13` or `14..`, or several with commas between."""
    if found := _matching(value, labels):
        return found
    parts = [_matching(part, labels) for part in value.split(",")]
    if all(parts):
        return [position for part in parts for position in part]
    is_numeric = bool(labels) and type(labels[0]) in (int, float)
    fix = suggestion(value, map(key_text, labels))
    if is_numeric:
        fix = f"It runs from {labels[0]} to {labels[-1]}." if len(labels) > 12 else suggestion("", labels)
    raise InputError(f"{dim} has no label {value!r}. {fix}")


def _matching(value: str, labels: Sequence[Label]) -> list[int]:
    if labels and type(labels[0]) in (int, float):
        if "by" in value.lower() and (numbers := inclusive_range(value)):
            return [position for position, label in enumerate(labels) if label in numbers]
        first, dots, last = value.partition("..")
        try:
            low = _number(first or "-inf") if dots else _number(first)
            high = _number(last or "inf") if dots else low
        except ValueError:
            return []
        found = [position for position, label in enumerate(labels) if low <= label <= high]  # type: ignore[operator]
        # Arithmetic such as `linspace` gives 0.09999999999999999 for 0.1.
        return found or [at for at, n in enumerate(labels) if type(n) is float and float(f"{n:.12g}") == low]
    texts = [key_text(label) for label in labels]
    for spellings in (texts, list(map(one_line, texts))):  # A label may be typed as it was shown.
        if value in spellings:
            return [spellings.index(value)]
    return [position for position, text in enumerate(texts) if text.casefold() == value.strip().casefold()]


def _number(text: str) -> int | float:
    text = text.strip().replace("−", "-")
    return int(text) if text.lstrip("+-").isdigit() else float(text)

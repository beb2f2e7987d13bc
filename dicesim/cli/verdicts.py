"""A ranking as the lines that `best` prints."""

from collections.abc import Iterator
from itertools import compress, groupby, product
from typing import TYPE_CHECKING, Any

import numpy as np

from dicesim.analysis.verdicts import FEWEST_TRIALS
from dicesim.core.samples import is_sample, labels_with_settings
from dicesim.core.text import SMALL_CHANCE, chance_text, counted, listed
from dicesim.core.wording import Place, contests, option_names, setting, span_texts

if TYPE_CHECKING:
    import xarray as xr

_MOST_NAMED, _MOST_SAMPLED = 8, 4


def range_dimension(values: "xr.DataArray", among: str) -> str | None:
    """The last numeric dimension, along which neighbours that share a verdict can be told as one range."""
    numeric = [dim for dim in values.dims if values[dim].size > 1 and values[dim].dtype.kind in "iuf"]
    scales = [str(dim) for dim in numeric if dim != among and not is_sample(values.coords, str(dim))]
    return scales[-1] if scales else None


def verdict_lines(
    ranking: "xr.Dataset", ranges_along: str | None, within: float | None = None, is_chance: bool = False
) -> Iterator[str]:
    *others, among = map(str, ranking.standing.dims)
    rest = [dim for dim in others if dim != ranges_along]
    ranking = ranking.transpose(*rest, ..., among)
    names, entrants = option_names(ranking, among), ranking.is_present.sum(among).values.flat
    is_sampled = is_sample(ranking.coords, among)
    texts = (
        "; then ".join(
            _place_text(place, names, count, not ranges_along, is_chance, is_sampled) for place in places
        )
        or "no results"
        for places, count in zip(contests(ranking), entrants, strict=True)
    )
    if within is not None:
        rows = zip(texts, ranking.is_within.values.reshape(-1, len(names)), strict=True)
        texts = (f"{text}; {_closeness(list(compress(names, close)), within)}" for text, close in rows)
    if FEWEST_TRIALS in ranking:
        has_values = ranking["value"].notnull().any(among).values.flat
        sizes = zip(texts, ranking[FEWEST_TRIALS].values.ravel().tolist(), has_values, strict=True)
        texts = (f"{text}; {_size_text(fewest)}" if is_told else text for text, fewest, is_told in sizes)
    along: list[Any] = ranking[ranges_along].values.tolist() if ranges_along else [None]
    for point in product(*(labels_with_settings(ranking.coords, dim) for dim in rest)):
        where = [setting(dim, label) for dim, label in zip(rest, point, strict=True)]
        for text, run in groupby(zip(along, texts, strict=False), lambda pair: pair[1]):
            span = [setting(ranges_along, *span_texts([label for label, _ in run]))] if ranges_along else []
            yield ": ".join(filter(None, [", ".join(where + span), text]))


def _size_text(fewest: int) -> str:
    return f"{counted(fewest, 'trial')} or more each" if fewest else "some with no trials"


def _closeness(names: list[str], within: float) -> str:
    if len(names) > 1:
        return f"as good as equal (surely within {within:g}): {listed(names, 'and', _MOST_NAMED)}"
    return f"{f'only {names[0]}' if names else 'none'} is surely within {within:g} of the best"


def _place_text(
    place: Place, names: list[str], entrants: int, with_value: bool, is_chance: bool, is_sampled: bool
) -> str:
    """A sample's cells have long names, so only a few are given, with the best first."""
    if np.isnan(place.values).all():
        return "no results"
    positions, most = (place.best_first, _MOST_SAMPLED) if is_sampled else (place.positions, _MOST_NAMED)
    named, is_everyone = [names[at] for at in positions], 1 < len(positions) == entrants
    if place.tie and not place.is_exact:
        if is_everyone:
            return "all too close to call" if place.is_uncertain else place.tie
        return f"{place.tie}: {listed(named, 'or', most)}"
    text = "all tie" if is_everyone else ", ".join(filter(None, [listed(named, "and", most), place.tie]))
    if not with_value:
        return text
    value = place.values[0]
    return (
        f"{text} ({chance_text(value)})"
        if is_chance and 0 < value < SMALL_CHANCE
        else f"{text} ({value:z.6g})"
    )

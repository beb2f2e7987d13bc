"""Which measures the settings move most, and which settings do it, in plain sentences."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from dicesim.analysis.effects import Effect, Effects, effects_of
from dicesim.analysis.question import Question, plain_question, quantity_of
from dicesim.analysis.results import Results
from dicesim.core.drawing import label_text
from dicesim.core.errors import InputError
from dicesim.core.presentation import Comparison
from dicesim.core.statistics import best_known, estimate_names
from dicesim.core.text import opened_with

_MOST_FOLLOWERS = 3
_MOST_DRAWN = 20
_MOST_TRIED = 8
_WORTH_TELLING, _WORTH_TELLING_BRIEFLY = 0.1, 0.5
"""An effect under such a share of the largest is left to the figure, and to `dicesim effects`."""
_NOTICEABLE = 0.1
"""A measure barely moves if its cells differ by under this share of its spread within a cell."""
_CLEAR = 1 / 3
"""Among many measures one may pass as sure by luck. Its interval must start at this share of its size."""


class Movement(NamedTuple):
    question: Question
    """It is narrowed to one number in each cell."""
    size: float
    """The spread of the cells' means, over the spread of the results within a cell."""


def most_moved(results: Results, question: Question) -> Movement:
    """Of a measure's labels, keys or steps, choose the one that differs most between the cells."""
    table = results.table(question.measure)
    table.offer(question.show)
    own = table.variables[question.show].own_dims
    if question.show != table.headline or not table.numbers_in(question.show):
        return Movement(question, 0)
    data = results.select(question.measure, where=question.where)
    sizes = _movements(data, table.axes)
    if table.step and table.step not in question.where:
        sizes = sizes.where(data[table.step] == _late_step(data, table.step))
    sizes = sizes.transpose(*own).fillna(-1)
    # In single precision, a label and its opposite tie, and the commoner is then taken.
    rounded, usual = (
        sizes.values.astype("float32"),
        best_known(data).mean(table.axes).transpose(*own).fillna(0),
    )
    at = np.unravel_index(np.where(rounded == rounded.max(), usual.values, -np.inf).argmax(), sizes.shape)
    entry = {
        dim: [data[dim].values.item(i)] for dim, i in zip(own, at, strict=True) if dim not in question.among
    }
    return Movement(question._replace(where={**question.where, **entry}), float(sizes.values[at]))


def _movements(data: xr.Dataset, axes: Sequence[str]) -> xr.DataArray:
    values = best_known(data)
    spreads = data["std_dev_exact"].fillna(data["expected_value_se"] * data["trials"] ** 0.5)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # An entry may have no value.
        sizes = values.std(axes) / spreads.mean(axes)
    # A key that some cells lack counts as 0 there, and a measure that never varies only echoes a setting.
    if set(values.dims) - set(axes):
        sizes = sizes.where(~((values == 0) & (spreads == 0)).any(axes), 0)
    return sizes.where(np.isfinite(sizes) | values.isnull().all(axes), 0)


def _late_step(means: xr.Dataset, step: str) -> int:
    """Choose the last step at which every series keeps half of its trials, or else as many as can be."""
    sizes = means["trials"].where(best_known(means).notnull(), 0)
    shares = (sizes / sizes.max(step)).fillna(1)
    least = shares.min([dim for dim in shares.dims if dim != step]).clip(max=0.5).values
    return means[step].values.item(np.flatnonzero(least == least.max())[-1])


def effects_on(results: Results, question: Question) -> Effects | None:
    """Return None unless the question leaves one number in each of several cells."""
    try:
        found = effects_of(results, question.measure, question.show, question.where)
    except InputError:
        return None
    return found._replace(quantity=f"the {quantity_of(results, question)}")


def further_effects(results: Results, told: str, first: Sequence[str]) -> Iterator[tuple[Question, Effects]]:
    """Yield the other measures that a setting clearly moves.

    Those in `first` lead. The game's own order comes next, as the most moved often only echo a setting.
    Those that barely move come last.
    """
    names = [name for name in results.sweep.measure_names if name != told]
    movements = [most_moved(results, plain_question(results, name)) for name in names]
    movements.sort(key=lambda each: (each.question.measure not in first, -min(each.size, _NOTICEABLE)))
    for question, _ in movements[:_MOST_TRIED]:
        found = effects_on(results, question)
        if found and (top := found.effects[0]).is_sure and top.low >= _CLEAR * top.size:
            yield question, found


def effects_text(found: Effects, in_full: bool, scope: str = "") -> str:
    """Tell the largest effects, or that none is clear. In full, smaller ones and an interaction follow."""
    top, *rest = found.effects
    text = found.effect_sentence(top) if top.is_sure else _no_effect_text(found)
    if top.is_sure and rest:  # The amount need not hold at any one setting of the other axes.
        text = opened_with("On average, ", text)
    text = opened_with(scope, text)
    least = top.size * (_WORTH_TELLING if in_full else _WORTH_TELLING_BRIEFLY)
    if followers := [each for each in rest if each.is_sure and each.size >= least]:
        parts = [f"{_change(each)} adds {found.amount(each.size)}" for each in followers[:_MOST_FOLLOWERS]]
        text += f" Next, {'; '.join(parts)}."
    if in_full and found.interactions:
        text += f" The effect of {found.interactions[0].axis} depends on {found.interactions[0].other}."
    return text.strip()


def _no_effect_text(found: Effects) -> str:
    most = max(each.high for each in found.effects)
    if not np.isfinite(most):
        return ""
    if most == 0:
        return f"No setting changes {found.quantity} on average."
    return f"No setting clearly moves {found.quantity}: on average, none adds more than {found.amount(most)}."


def _change(effect: Effect) -> str:
    return f"{effect.axis} = {effect.highest} in place of {effect.lowest}"


def effects_figure(found: Effects) -> Comparison:
    """Draw each setting's effect, where there are too many axes to draw every cell."""
    shown = found.effects[:_MOST_DRAWN]
    sizes, lows, highs = np.transpose([(each.size, each.low, each.high) for each in shown])
    unknown = np.full(len(shown), np.nan)
    parts = (unknown, unknown, unknown, sizes) if found.is_exact else (sizes, lows, highs, unknown)
    data = xr.Dataset(
        {name: ("setting", part) for name, part in zip(estimate_names("expected_value"), parts, strict=True)},
        {"setting": np.array(list(map(_row_name, shown)), object)},
    )
    title = f"What moves {found.quantity}"
    caption = (
        f"{title}. Each row is what one setting's highest label adds over its lowest, on average over the "
        "other settings"
    )
    if len(shown) < len(found.effects):
        caption += f". Only the first {len(shown)} of {len(found.effects):,} settings are shown"
    label = f"added to {found.quantity}"
    return Comparison(
        f"{found.measure}-effects",
        title,
        caption,
        data,
        "setting",
        label,
        form="bars",
        is_chance=found.is_chance,
    )


def _row_name(effect: Effect) -> str:
    """Which label is ahead means nothing unless the effect is sure."""
    return label_text(
        f"{effect.axis}: {effect.highest} over {effect.lowest}" if effect.is_sure else effect.axis
    )

"""Ranks a sweep's axes by how much each moves a measure, and says so in sentences."""

import math
import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.analysis.cautions import refuse_rounded_outcome, table_cautions
from dicesim.analysis.query import Rows, variable_named
from dicesim.analysis.results import Results
from dicesim.analysis.selection import Selection
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError
from dicesim.core.measures.base import Label
from dicesim.core.statistics import SOLVER_ERROR, AxisLevels, CellErrors, fit_effects
from dicesim.core.text import counted, listed, number_text, one_line, printable
from dicesim.core.wording import quantity_name
from dicesim.sweep.conditions import Conditions, read_where, selectable_labels
from dicesim.sweep.expecting import estimated_variable, shows_a_chance

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["axis", "effect", "effect_low", "effect_high", "highest", "lowest", "basis", "interacts_with"]
_MOST_NAMED = 4


class Effect(NamedTuple):
    """The range of one axis's fitted means, with its interval."""

    axis: str
    size: float
    """It is NaN if the cells cannot tell this axis from the others."""
    low: float
    high: float
    highest: str
    lowest: str
    """These are the labels, or the bins of numbers, with the highest and the lowest fitted mean."""

    @property
    def is_sure(self) -> bool:
        return self.low > 0


class Interaction(NamedTuple):
    """`highest` in place of `lowest` adds `size` more where the other axis is `more_at` than at `less_at`."""

    axis: str
    other: str
    size: float
    low: float
    high: float
    highest: str
    lowest: str
    more_at: str
    less_at: str


class Effects(NamedTuple):
    measure: str
    show: str
    is_chance: bool
    is_exact: bool
    """Whether every cell of a whole grid is exact, which leaves no doubt about the effects."""
    effects: list[Effect]
    """The sure ones come first, since luck alone gives an axis with many labels a wide range."""
    interactions: list[Interaction]
    """These are the strong ones, the largest first."""
    cautions: list[str]
    quantity: str = ""
    """If it is given, the sentences call the measure this."""
    cells: int = 0
    cells_left_out: int = 0
    play_note: str = ""
    """It takes the place of the folder's, which speaks of one cell at a time."""

    def basis(self) -> str:
        if not self.is_exact:
            return "The effects' intervals all hold at once, 95 times in 100."
        if self.cells_left_out:
            used = self.cells - self.cells_left_out
            return f"By the exact values of only {used:,} of {self.cells:,} cells."
        return "By exact values."

    def rows(self) -> Rows:
        def partners(axis: str) -> list[str]:
            pairs = [(pair.axis, pair.other) for pair in self.interactions]
            return [name for pair in pairs if axis in pair for name in pair if name != axis]

        basis = "exact" if self.is_exact else "simulated"
        rows = (
            dict(zip(_COLUMNS, [*each, basis, partners(each.axis)], strict=True)) for each in self.effects
        )
        return Rows(_COLUMNS, rows)

    def sentences(self) -> list[str]:
        """Return a sentence for each axis, and then one for each strong interaction."""
        texts = [*map(self.effect_sentence, self.effects), *map(self.interaction_sentence, self.interactions)]
        return list(map(one_line, texts))

    def effect_sentence(self, effect: Effect) -> str:
        quantity = self.quantity or quantity_name(self.measure, self.show, self.is_chance)
        if math.isnan(effect.size) or (math.isinf(effect.high) and not effect.is_sure):
            return f"Too few cells have results to tell what {effect.axis} does to {quantity}."
        if not effect.is_sure:
            on_average = " on average" if any(effect.axis in pair[:2] for pair in self.interactions) else ""
            if effect.high == 0:
                return f"Changing {effect.axis} does nothing to {quantity}{on_average}."
            return (
                f"Changing {effect.axis} has no clear effect{on_average}: it moves {quantity} by at most "
                f"{self.amount(effect.high)}."
            )
        leads = len(self.effects) > 1 and all(
            effect.low > each.high * (1 + SOLVER_ERROR) for each in self.effects if each != effect
        )
        return (
            f"Setting {effect.axis} to {effect.highest} in place of {effect.lowest} adds "
            f"{self.amount(effect.size)}{self._interval(effect.low, effect.high)} to {quantity}"
            f"{', more than any other setting' if leads else ''}."
        )

    def interaction_sentence(self, pair: Interaction) -> str:
        return (
            f"The settings {pair.axis} and {pair.other} interact. The change from setting {pair.axis} to "
            f"{pair.highest} in place of {pair.lowest} is {self.amount(pair.size)}"
            f"{self._interval(pair.low, pair.high)} higher when {pair.other} is {pair.more_at} than when it "
            f"is {pair.less_at}."
        )

    def _number(self, value: float) -> str:
        return number_text(100 * value if self.is_chance else value, 3).replace("inf", "∞")

    def amount(self, value: float) -> str:
        return f"{self._number(value)} percentage points" if self.is_chance else self._number(value)

    def _interval(self, low: float, high: float) -> str:
        ends = self._number(low), self._number(high)
        return "" if self.is_exact or ends[0] == ends[1] else f" ({ends[0]} to {ends[1]})"


def effects(
    dir: str | os.PathLike[str],
    *,
    measure: str | None = None,
    show: str | None = None,
    where: Conditions = None,
) -> "pd.DataFrame":
    """The rows of `dicesim effects`: the axes, ranked by how much each moves the measure.

    Args:
        dir: The results folder.
        measure: The model's first by default.
        show: The variable, such as "at_least" or "median"; the mean by default.
        where: The labels to keep, as `{"sides": [6, 20]}`. It must leave one number in each cell.

    Returns:
        A row for each axis. `effect` is the range of its fitted means, adjusted for the other axes. The
        intervals from `effect_low` to `effect_high` all hold at once, 95 times in 100. The frame's
        `attrs["sentences"]` says the same in words.

    Warns:
        UserWarning: Each caution that the command would print.
    """
    import pandas as pd

    results = Results.read(dir)
    found = effects_of(results, measure, show, where)
    columns, rows = found.rows()
    frame = pd.DataFrame(list(rows), columns=columns)
    frame.attrs["sentences"] = found.sentences()
    for caution in filter(None, [*cautions_but_for_play(results), found.play_note, *found.cautions]):
        warnings.warn(printable(caution), stacklevel=2)
    return frame


def cautions_but_for_play(results: Results) -> list[str]:
    return [caution for caution in results.folder_cautions() if caution != results.play_note]


def effects_of(
    results: Results, measure: str | None = None, show: str | None = None, where: Conditions = None
) -> Effects:
    """Raises `InputError` if no axis varies among the cells that have results."""
    sweep, table = results.sweep, results.table(measure)
    measure, show = table.measure.name, variable_named(table, estimated_variable(table, show))
    if f"{show}_low" not in table.variables:
        raise InputError(f"{show} has no interval, so its effects cannot be judged. Use query instead.")
    labels = selectable_labels(table, [show])
    chosen = read_where(where, labels)
    for dim in table.variables[show].own_dims:
        if len(along := chosen.get(dim, labels[dim])) != 1:
            raise InputError(
                f"An effect is on one number a cell, and {measure} has one for each {dim}. Choose one, as in "
                f"--where {dim}={one_line(key_text(along[0])) if along else 'LABEL'}."
            )
    refuse_rounded_outcome(table, [show], chosen)
    cells = Selection(table, ["trials"], chosen).cells.ravel()
    errors = CellErrors.of(results.select(measure, show, where=chosen), show, np.array(sweep.keys)[cells])
    levels = sweep.levels()
    every_axis = (_Axis.of(name, sweep.axes[name], levels[name][cells[errors.cells]]) for name in sweep.axes)
    axes, lone = [], []
    for axis in every_axis:
        if len(np.unique(axis.levels.levels)) > 1:
            axes.append(axis)
        elif len(np.unique(levels[axis.name][cells])) > 1:
            lone.append(Effect(axis.name, math.nan, 0.0, math.inf, "", ""))
    if not axes:
        raise InputError(
            f"Fewer than two cells have an estimate of {measure}, so there are no effects to find."
            if lone
            else "Effects need an axis with two or more labels, and there is only one cell here."
        )
    fitted = fit_effects(errors, [axis.levels for axis in axes])
    found = [
        Effect(axis.name, *each[:3], axis.text(each.highest), axis.text(each.lowest))
        for axis, each in zip(axes, fitted.effects, strict=True)
    ]
    if is_chance := shows_a_chance(table, show):  # No two chances are further apart than 1.
        found = [
            each._replace(high=max(1.0, each.size)) if 1 < each.high < math.inf else each for each in found
        ]
    interactions = []
    for pair in fitted.interactions:
        one, other = (axes[at] for at in pair.axes)
        texts = [*map(one.text, (pair.highest, pair.lowest)), *map(other.text, (pair.more_at, pair.less_at))]
        interactions.append(Interaction(one.name, other.name, pair.size, pair.low, pair.high, *texts))
    cautions = table_cautions(table, [show], chosen)
    if left_out := len(cells) - len(errors.cells):
        example = sweep.cell_text(int(np.delete(cells, errors.cells)[0]))
        cautions.append(
            f"The effects leave out {counted(left_out, 'cell')} with no value of {measure} or too few "
            f"results, such as {example}."
        )
    play_note = results.play_note
    if sweep.learners == 1 and not fitted.is_whole_grid:  # The scatter about the fit holds their luck.
        learners = counted(len(np.unique(errors.key)), "learner")
        play_note = (
            f"Play was learned by one learner in each cell. The effects span {learners}, and their intervals "
            "allow for how they differ."
        )
    return Effects(
        measure,
        show,
        is_chance,
        fitted.is_whole_grid and bool(errors.is_exact.all()),
        sorted([*found, *lone], key=lambda each: (not each.is_sure, -np.nan_to_num(each.size, nan=-1))),
        interactions,
        cautions,
        cells=len(cells),
        cells_left_out=left_out,
        play_note=play_note,
    )


class _Axis(NamedTuple):
    name: str
    labels: list[Label]
    """Numbers are in rising order, whatever their order in the sweep."""
    levels: AxisLevels

    @classmethod
    def of(cls, name: str, labels: Sequence[Label], levels: NDArray) -> "_Axis":
        if not all(type(label) in (int, float) for label in labels):
            return cls(name, list(labels), AxisLevels(levels, False))
        return cls(name, sorted(labels), AxisLevels(np.argsort(np.argsort(labels))[levels], True))

    def text(self, positions: list[int]) -> str:
        names = [key_text(self.labels[at]) for at in positions]
        if self.levels.is_numeric and len(names) > 1:
            return f"{names[0]}..{names[-1]}"
        return listed(names, "or", _MOST_NAMED)

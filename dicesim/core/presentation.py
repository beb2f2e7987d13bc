"""How a game sees its results, and says what the report should draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

from dicesim.core.measures.base import Label, Totals

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

Where = Mapping[str, Sequence[Label]]
"""The labels to keep along some dimensions, in the order wanted. Any other dimension is kept whole."""
TITLES = "_titles"
"""A dimension of a comparison whose labels are the panels' whole titles."""
RUNNING = "_running"
"""A variable of a series' comparison: the share of the trials that had a value at each step."""


@dataclass(frozen=True)
class CellView:
    """One point of the grid. `dataset.sel(cell.labels)` gives its results."""

    labels: Mapping[str, Label]
    notes: Mapping[str, Any]
    trials: int
    totals: Totals


class SweepView(Protocol):
    @property
    def axes(self) -> Mapping[str, tuple[Label, ...]]: ...

    def cells(self) -> list[CellView]:
        """Return the cells in row-major order."""

    def select(self, measure: str, *show: str, where: Where | None = None) -> "xr.Dataset":
        """Computes only the variables to `show` (by default the mean), with all that ranking needs."""


class Aside(str):
    """A conclusion of a game's that belongs under the report's findings, and not among them."""


@dataclass(frozen=True)
class Topic:
    """A game's reading of what a sweep is for: which options have the highest mean of a measure?"""

    measure: str
    among: tuple[str, ...]
    where: Where = field(default_factory=dict)


def select_by_cell(view: SweepView, dim: str, measure: str, *show: str) -> "xr.Dataset":
    """Select with the sweep's axes made into one dimension, `dim`, in the order of `view.cells()`."""
    data, axes = view.select(measure, *show).reset_coords(drop=True), list(view.axes)
    if not axes:
        return data.expand_dims(dim)
    # An axis of the user's may itself be called `dim`.
    return data.drop_vars(axes).stack({"": axes}, create_index=False).rename({"": dim}).transpose(dim, ...)


@dataclass(frozen=True)
class Chart:
    """A figure that is a game's own, such as a board. The report supplies the canvas and the style."""

    name: str
    """The file's stem; the report makes it safe and unique."""
    title: str
    caption: str
    draw: Callable[["Figure"], None]
    size_inches: tuple[float, float] = (8.0, 4.5)


@dataclass(frozen=True)
class Comparison:
    """Estimates for the report to draw, with their intervals and exact values.

    Dimensions other than `across` and `series` make panels. Give every option: where they do not all fit,
    the report shows the highest and the lowest, and says so.
    """

    name: str
    title: str
    caption: str
    """What is compared. The report adds how to read the marks."""
    data: "xr.Dataset"
    across: str
    value_label: str
    series: str = ""
    """The dimension that is coloured or, in a heat map, that runs upwards."""
    show: str = "expected_value"
    form: Literal["dots", "bars", "lines", "heat map"] = "dots"
    is_chance: bool = False
    is_ranked: bool = False
    """Order `across` from the highest value to the lowest."""
    is_logarithmic: bool = False
    """Colour a heat map by ratios, for positive values of very different sizes."""
    most_panels: int | None = None
    """A lower limit than the report's own, for panels that are large."""
    reference: tuple[float, str] | None = None
    """A value to mark with a line, and its name: an even share, say."""
    is_centred: bool = False
    """Named bars start at the reference, and a heat map's colours part there."""
    colours: Mapping[Label, str] = field(default_factory=dict)
    """The game's own colours, for labels of `series` or, with no series, of `across`."""
    running: str = ""
    """If given, `data` has `RUNNING`, which is drawn under each panel's lines with this as its label."""
    every_series: Sequence[Label] = ()
    """If `data` has only some labels of `series`, these are all of them, so that each keeps its look."""

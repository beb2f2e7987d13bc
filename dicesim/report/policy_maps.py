"""Draws a game's best choices as a map, where a few numbers decide them."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from dicesim.analysis.policy import deciding_cells
from dicesim.analysis.results import Results
from dicesim.core.drawing import COLOURS, label_text
from dicesim.core.policy import NO_CHANCE, Column, Decisions
from dicesim.core.presentation import Chart
from dicesim.core.text import listed
from dicesim.report.excerpts import spread
from dicesim.store.policies import read_policy

_MOST_MAPS, _MOST_PANELS, _MOST_TICKS, _MOST_CELLS_READ = 4, 6, 12, 5
_MOST_VARIABLES, _MOST_LABELS = 30, 2_000
_MOST_MIXED = 0.5
"""A map with a larger share of mixed squares would show nothing of use."""
_MOST_WRITTEN_ACROSS, _MOST_WRITTEN_UPWARD, _MOST_LINES = 10, 6, 3
"""Chances are written in the squares only where they fit."""
_MIXED, _MIXED_COLOUR = -1, "#CCCCCC"


class PolicyMap(NamedTuple):
    across: Column
    upward: Column
    images: list[tuple[str, NDArray]]
    """Each panel's title and squares: a position in `names`, `_MIXED`, or NaN."""
    names: list[str]
    held: list[str]
    is_sample: bool
    chances: list[dict[tuple[int, int], str]]
    """For each panel, the words in those squares whose choice is made at random."""


def policy_maps(results: Results) -> Iterator[Chart]:
    """Draw maps for the cell whose choices vary most, among a few from across the sweep."""
    cells = spread(deciding_cells(results), _MOST_CELLS_READ)
    read = ((cell, read_policy(results.storage, results.records[cell].choices)) for cell in cells)
    found = (
        (cell, [turn for place in policy.places for turn in _turns(place)]) for cell, policy in read if policy
    )
    cell, turns = max(found, key=lambda each: sum(_variety(place) for _, place in each[1]), default=(0, []))
    if turns := [turn for turn in turns if _variety(turn[1])]:
        where = f", with {results.sweep.cell_text(cell)}" if results.axes else ""
        what = "The equilibrium's" if results.records[cell].choices.is_equilibrium else "The best"
        charts = (_chart(place, f"{what} choice{whose} at {place.line}{where}") for whose, place in turns)
        yield from islice(filter(None, charts), _MOST_MAPS)


def _turns(place: Decisions) -> Iterator[tuple[str, Decisions]]:
    """Each player has a map of their own. Yields words that say whose, and the place with only their rows."""
    turn = next((column for column in place.variables if column.is_player), None)
    if turn is None:
        yield "", place
        return
    seen = [column for column in place.variables if column is not turn]
    for at, label in enumerate(turn.labels):
        name = f"the {label} side" if turn.name.rstrip("_") == "side" else f"player {label_text(label)}"
        values = np.where((turn.positions == at)[:, None], place.values, np.nan)
        yield f" for {name}", place._replace(variables=seen, values=values)


def _variety(place: Decisions) -> int:
    """How many decisions differ from the commonest. With none, a map would be one block of colour."""
    if len(place.options.labels) > _MOST_LABELS:
        return 0
    _, choices = _named_choices(place, known := place.known_rows())
    return max(len(choices) - int(np.bincount(choices).max(initial=0)), int(_at_random(place)[known].sum()))


def _at_random(place: Decisions) -> NDArray:
    if place.chances is None:
        return np.zeros(len(place.picks), bool)
    return (place.chances > NO_CHANCE).sum(axis=1) > 1


def _chart(place: Decisions, title: str) -> Chart | None:
    if not (found := policy_map(place)):
        return None
    count = len(found.images)
    held = f"Here {listed(found.held)}. " if found.held else ""
    if found.is_sample:
        held += "The panels are a sample, from where the choice varies. "
    numbers = "value" if place.chances is None else "chance and value"
    caption = (
        f"{title}. {held}White marks positions that cannot arise. "
        f"`dicesim policy` lists every position, with each option's {numbers}."
    )
    size = max(8.0, 1.5 + 3.2 * min(3, count)), 1.2 + -(-count // 3) * (3.0 if found.upward.name else 0.9)
    return Chart("best-choices", title, caption, partial(_draw, found), size)


def policy_map(place: Decisions) -> PolicyMap | None:
    """Map the choice by up to three variables, which say most about it. A third gives the panels."""
    known = place.known_rows()
    if len(place.options.labels) > _MOST_LABELS or not known.any():
        return None
    names, choices = _named_choices(place, known)
    varying = [
        column
        for column in place.variables
        if len(column.labels) <= _MOST_LABELS and np.ptp(column.positions[known])
    ]
    varying.sort(key=lambda column: not column.name.isidentifier())  # A plain variable wins a tie.
    columns = [column._replace(positions=column.positions[known]) for column in varying[:_MOST_VARIABLES]]
    if not columns or len(names) > len(COLOURS):
        return None
    words = _chance_words(place, known)
    # Rows that take the same options by other chances are told apart too.
    kinds = pd.factorize(pd.factorize(words)[0] * len(names) + choices)[0] if words.any() else choices
    shown, squares = _most_telling(columns, kinds)
    rows, held = _hold_others([c for c in columns if not any(c is each for each in shown)], squares, choices)
    if len(shown) == 1:
        shown.insert(0, Column("", [""], np.zeros(len(choices), int)))
    layouts = []
    for third in shown[::-1] if len(shown) == 3 else [None]:
        upward, across = (column for column in shown if column is not third)
        panels = _panels(third, rows, choices)
        images = [(title, _image(upward, across, choices, own)) for title, own in panels]
        chances = [_words_by_square(upward, across, words, own) for _, own in panels]
        is_sample = third is not None and len(images) < len(np.unique(third.positions[rows]))
        layouts.append(PolicyMap(across, upward, images, names, held, is_sample, chances))
    found = max(layouts, key=_borders)
    drawn = np.concatenate([image[~np.isnan(image)] for _, image in found.images])
    return found if np.mean(drawn == _MIXED) <= _MOST_MIXED else None


def _panels(column: Column | None, rows: NDArray, choices: NDArray) -> list[tuple[str, NDArray]]:
    """Of a variable with many values, those under which the choice varies are preferred."""
    if column is None:
        return [("", rows)]
    kinds = pd.Series(choices[rows]).groupby(column.positions[rows]).nunique()
    if len(kinds) > _MOST_PANELS and (kinds > 1).any():
        kinds = kinds[kinds > 1]
    return [
        (f"{label_text(column.name)} = {label_text(column.labels[at])}", rows & (column.positions == at))
        for at in spread(kinds.index.tolist(), _MOST_PANELS)
    ]


def _borders(found: PolicyMap) -> int:
    """How many neighbouring squares differ, which is what a reader learns from."""
    return sum(
        int((abs(np.diff(image, axis=axis)) > 0).sum()) for _, image in found.images for axis in (0, 1)
    )


def _named_choices(place: Decisions, rows: NDArray) -> tuple[list[str], NDArray]:
    """The choices that are ever made, and the position among them of each row's.

    A choice at random is one of its own, and is never taken for its likeliest option.
    """
    width, is_random = place.values.shape[1], _at_random(place)[rows]
    codes = place.options.positions[rows].astype(np.int64) * width + place.picks[rows]
    picked, sure = np.unique(codes[~is_random], return_inverse=True)
    texts = [label_text(place.options.labels[each // width][each % width]) for each in picked]
    mixes = [label_text(place.choice(row)) for row in np.flatnonzero(rows)[is_random]]
    if len({*texts, *mixes}) > len(COLOURS):
        mixes = ["one of several, at random"] * len(mixes)
    numbers = {name: number for number, name in enumerate(dict.fromkeys([*texts, *mixes]))}
    choices = np.zeros(len(codes), int)
    choices[~is_random] = np.array([numbers[text] for text in texts], int)[sure]
    choices[is_random] = [numbers[text] for text in mixes]
    return list(numbers), choices


def _chance_words(place: Decisions, rows: NDArray) -> NDArray:
    """For each row, a line for each option that it takes at random. It is empty where the choice is sure."""
    words = np.full(len(place.picks), "", object)
    for row in np.flatnonzero(rows & _at_random(place)):
        options = place.options.labels[place.options.positions[row]]
        pairs = zip(options, place.chances[row], strict=False)  # type: ignore[index]
        words[row] = "\n".join(f"{label_text(o)} {100 * p:.3g}%" for o, p in pairs if p > NO_CHANCE)
    return words[rows]


def _words_by_square(
    upward: Column, across: Column, words: NDArray, rows: NDArray
) -> dict[tuple[int, int], str]:
    """A square has words only if all of its rows agree on them."""
    if not words.any():
        return {}
    found: dict[tuple[int, int], set[str]] = {}
    for up, along, text in zip(upward.positions[rows], across.positions[rows], words[rows], strict=True):
        found.setdefault((int(up), int(along)), set()).add(text)
    return {square: min(texts) for square, texts in found.items() if len(texts) == 1 and min(texts)}


def _most_telling(columns: list[Column], choices: NDArray) -> tuple[list[Column], NDArray]:
    """Return the variables that say most, and the number of the square that each row falls in."""
    shown: list[Column] = []
    left, squares = list(columns), np.zeros(len(choices), int)
    while left and len(shown) < 3:
        doubts = [_doubt(_split(squares, column), choices) for column in left]
        at = int(np.argmin(doubts))
        if len(shown) == 2 and doubts[at] > 0.9 * _doubt(squares, choices):
            break
        shown.append(left.pop(at))
        squares = _split(squares, shown[-1])
        if not doubts[at]:
            break
    return shown, squares


def _split(squares: NDArray, column: Column) -> NDArray:
    return pd.factorize(squares * len(column.labels) + column.positions)[0]


def _doubt(squares: NDArray, choices: NDArray) -> float:
    """How often a row's choice differs from that of a random row of its square (Gini impurity)."""
    kinds = int(choices.max()) + 1
    counts = np.bincount(squares * kinds + choices, minlength=(squares.max() + 1) * kinds).reshape(-1, kinds)
    sizes = counts.sum(axis=1)
    return float(((sizes**2 - (counts**2).sum(axis=1)) / np.maximum(sizes, 1)).sum() / len(choices))


def _hold_others(columns: list[Column], squares: NDArray, choices: NDArray) -> tuple[NDArray, list[str]]:
    """Hold each variable at its commonest value, unless that would empty the map."""
    rows, held, filled = np.ones(len(choices), bool), [], squares.max() + 1
    for column in columns:
        at = int(np.bincount(column.positions[rows]).argmax())
        fewer = rows & (column.positions == at)
        is_clearer = _doubt(squares[fewer], choices[fewer]) < _doubt(squares[rows], choices[rows])
        if is_clearer and np.count_nonzero(np.bincount(squares[fewer])) >= 0.4 * filled:
            rows = fewer
            held.append(f"{column.name} is {label_text(column.labels[at])}")
    return rows, held


def _image(upward: Column, across: Column, choices: NDArray, rows: NDArray) -> NDArray:
    image = np.full((upward.positions.max() + 1, across.positions.max() + 1), np.nan)
    up, along, own = upward.positions[rows], across.positions[rows], choices[rows]
    image[up, along] = own
    differs = image[up, along] != own
    image[up[differs], along[differs]] = _MIXED
    return image


def _draw(found: PolicyMap, figure: Figure) -> None:
    across, upward, images, names, *_ = found
    palette = ListedColormap([_MIXED_COLOUR, *COLOURS[: len(names)]])
    grid = figure.subplots(-(-len(images) // 3), min(3, len(images)), squeeze=False).ravel()
    for axes in grid[len(images) :]:
        axes.remove()
    for axes, (title, image), chances in zip(grid, images, found.chances, strict=False):
        axes.imshow(
            image,
            palette,
            vmin=_MIXED - 0.5,
            vmax=len(names) - 0.5,
            aspect="auto",
            origin="lower",
            interpolation="none",
        )
        if (
            image.shape[0] <= _MOST_WRITTEN_UPWARD
            and image.shape[1] * min(3, len(images)) <= _MOST_WRITTEN_ACROSS
        ):
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
            for (up, along), words in chances.items():
                if words.count("\n") < _MOST_LINES:
                    axes.text(along, up, words, ha="center", va="center", fontsize=7, bbox=box)
        axes.set(title=title, xlabel=label_text(across.name), ylabel=label_text(upward.name))
        for axis, column, size in (
            (axes.xaxis, across, image.shape[1]),
            (axes.yaxis, upward, image.shape[0]),
        ):
            ticks = range(
                0, size, next(step for step in (1, 2, 5, 10, 20, 50, 100, 200) if size <= _MOST_TICKS * step)
            )
            axis.set_ticks(ticks, [label_text(column.labels[at]) for at in ticks], fontsize=8)
    handles = [Patch(color=colour) for colour in COLOURS[: len(names)]]
    if any((image == _MIXED).any() for _, image in images):
        handles, names = [*handles, Patch(color=_MIXED_COLOUR)], [*names, "depends on\nother variables"]
    legend = figure.legend(handles, ["-"] * len(names), loc="outside right center", title="choice")
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)

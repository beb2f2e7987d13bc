"""Draws a game's best choices as a map, where a few numbers decide them."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from dicesim.analysis.choosers import Turn, turns_of
from dicesim.analysis.policy import fullest_first
from dicesim.analysis.results import Results
from dicesim.core.drawing import COLOURS, label_text
from dicesim.core.policy import NO_CHANCE, Column, Decisions
from dicesim.core.presentation import Chart
from dicesim.core.text import counted, listed, opened_with
from dicesim.report.choices.build import CHOICES_PAGE
from dicesim.report.excerpts import spread
from dicesim.store.policies import read_policy

_MOST_MAPS, _MOST_PANELS, _MOST_TICKS, _MOST_HELD_IN_A_TITLE = 6, 6, 12, 4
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
    """Each variable that has one value all over the map, as "turn is 3"."""
    free: list[str]
    """The variables that are neither drawn nor held."""
    sample: str
    """It says how many of their variable's values the panels show, unless they show all."""
    chances: list[dict[tuple[int, int], str]]
    """For each panel, the words in those squares whose choice is made at random."""


def policy_maps(results: Results) -> Iterator[Chart]:
    """Map the cells in which most is left to best play: all if they fit, or else the one that varies most."""
    groups = fullest_first(results)
    fullest = groups[0] if groups else []
    turns: dict[int, list[Turn]] = {}
    for cell in spread(fullest, _MOST_MAPS):
        if policy := read_policy(results.storage, results.records[cell].choices):
            turns[cell] = turns_of(results, policy)
    most = max(map(len, turns.values()), default=0)
    turns = {
        cell: [turn for turn in own if _variety(turn.decisions)]
        for cell, own in turns.items()
        if len(own) == most
    }
    if len(fullest) > _MOST_MAPS or sum(map(len, turns.values())) > _MOST_MAPS:
        by_variety = sorted(turns, key=lambda cell: -sum(_variety(turn.decisions) for turn in turns[cell]))
        turns = {cell: turns[cell] for cell in by_variety[:1]}
    found = ((cell, turn, policy_map(turn.decisions)) for cell, own in turns.items() for turn in own)
    drawn = list(islice(((cell, turn, each) for cell, turn, each in found if each), _MOST_MAPS))
    unmapped = sum(map(len, groups)) - len({cell for cell, _, _ in drawn})
    for cell, turn, each in drawn:
        alike = [other for _, at, other in drawn if at.decisions.line == turn.decisions.line]
        yield _chart(results, cell, turn, each, unmapped, _colours(each, alike))


def _colours(found: PolicyMap, alike: list[PolicyMap]) -> list[str]:
    """A choice keeps its colour from one map to the next, if there are colours enough."""
    names = list(dict.fromkeys(name for each in alike for name in each.names))
    if len(names) > len(COLOURS):
        names = found.names
    return [COLOURS[names.index(name)] for name in found.names]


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


def _chart(
    results: Results, cell: int, turn: Turn, found: PolicyMap, unmapped: int, colours: list[str]
) -> Chart:
    """The title says all that the map rests on, since its file may be passed on without the caption."""
    what = "An equilibrium's choice" if results.records[cell].choices.is_equilibrium else "The best choice"
    title = f"{what} for {turn.chooser}"
    if results.axes:
        title = opened_with(f"Only with {results.sweep.cell_text(cell)}: ", title)
    if found.held:
        title += f", when {listed(found.held, most=_MOST_HELD_IN_A_TITLE)}"
    sentences = [f"The game asks for this choice at {turn.decisions.line}."]
    if len(found.held) > _MOST_HELD_IN_A_TITLE:
        sentences.append(f"In full, {listed(found.held, most=len(found.held))}.")
    if found.sample:
        sentences.append(found.sample)
    if found.free:
        sentences.append(f"A square's colour holds for any value of {listed(found.free)}.")
    if any(np.isnan(image).any() for _, image in found.images):
        sentences.append("A white square has no stored position.")
    if unmapped:
        sentences.append(
            f"The report has no map of {counted(unmapped, 'other cell')}, where play may differ."
        )
    sentences.append(f"Look up any cell and position in {CHOICES_PAGE}.")
    count = len(found.images)
    size = max(8.0, 1.5 + 3.2 * min(3, count)), 1.4 + -(-count // 3) * (3.0 if found.upward.name else 0.9)
    return Chart("best-choices", title, " ".join(sentences), partial(_draw, found, colours), size)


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
    rows = _hold_others([c for c in columns if not any(c is each for each in shown)], squares, choices)
    held, free = _held_and_free(place, shown, np.flatnonzero(known)[rows])
    if len(shown) == 1:
        shown.insert(0, Column("", [""], np.zeros(len(choices), int)))
    layouts = []
    for third in shown[::-1] if len(shown) == 3 else [None]:
        upward, across = sorted((each for each in shown if each is not third), key=lambda c: len(c.labels))
        panels = _panels(third, rows, choices)
        images = [(title, _image(upward, across, choices, own)) for title, own in panels]
        chances = [_words_by_square(upward, across, words, own) for _, own in panels]
        sample = _sample_words(third, rows, [own for _, own in panels], choices, names) if third else ""
        layouts.append(PolicyMap(across, upward, images, names, held, free, sample, chances))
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


def _sample_words(
    column: Column, rows: NDArray, panels: list[NDArray], choices: NDArray, names: list[str]
) -> str:
    if not (rest := rows & ~np.any(panels, axis=0)).any():
        return ""
    count = len(np.unique(column.positions[rows]))
    words = f"The panels show only {len(panels)} of the {count:,} values of {label_text(column.name)}."
    if np.ptp(choices[rest]):
        return words
    return f"{words} With any other, the choice is always “{names[choices[rest][0]]}”."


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


def _hold_others(columns: list[Column], squares: NDArray, choices: NDArray) -> NDArray:
    """Hold each variable at its commonest value, unless that would empty the map. Returns the rows left."""
    rows, filled = np.ones(len(choices), bool), squares.max() + 1
    for column in columns:
        at = int(np.bincount(column.positions[rows]).argmax())
        fewer = rows & (column.positions == at)
        is_clearer = _doubt(squares[fewer], choices[fewer]) < _doubt(squares[rows], choices[rows])
        if is_clearer and np.count_nonzero(np.bincount(squares[fewer])) >= 0.4 * filled:
            rows = fewer
    return rows


def _held_and_free(place: Decisions, shown: list[Column], rows: NDArray) -> tuple[list[str], list[str]]:
    """A variable that never varies counts as held, since it may be what says whose turn it is."""
    held, free, drawn = [], [], {column.name for column in shown}
    for column in place.variables:
        if column.name in drawn:
            continue
        if np.ptp(positions := column.positions[rows]):
            free.append(f"“{label_text(column.name)}”")
        elif (label := column.labels[positions[0]]) is not None:
            held.append(f"{label_text(column.name)} is {label_text(label)}")
    return held, free


def _image(upward: Column, across: Column, choices: NDArray, rows: NDArray) -> NDArray:
    image = np.full((upward.positions.max() + 1, across.positions.max() + 1), np.nan)
    up, along, own = upward.positions[rows], across.positions[rows], choices[rows]
    image[up, along] = own
    differs = image[up, along] != own
    image[up[differs], along[differs]] = _MIXED
    return image


def _ticks(labels: list[Any]) -> list[int]:
    """Whole numbers are marked at round values, if enough of them are round."""
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200) if len(labels) <= _MOST_TICKS * step)
    at_round = [at for at, label in enumerate(labels) if type(label) is int and label % step == 0]
    evenly = list(range(0, len(labels), step))
    return at_round if step > 1 and abs(len(at_round) - len(evenly)) <= 1 else evenly


def _draw(found: PolicyMap, colours: list[str], figure: Figure) -> None:
    across, upward, images, names, *_ = found
    palette = ListedColormap([_MIXED_COLOUR, *colours])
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
        axes.yaxis.set_visible(bool(upward.name))
        axes.set(title=title, xlabel=label_text(across.name), ylabel=label_text(upward.name))
        for axis, column, size in (
            (axes.xaxis, across, image.shape[1]),
            (axes.yaxis, upward, image.shape[0]),
        ):
            ticks = _ticks(column.labels[:size])
            axis.set_ticks(ticks, [label_text(column.labels[at]) for at in ticks], fontsize=8)
    handles = [Patch(color=colour) for colour in colours]
    if any((image == _MIXED).any() for _, image in images):
        handles, names = [*handles, Patch(color=_MIXED_COLOUR)], [*names, "depends on\nother variables"]
    legend = figure.legend(handles, ["-"] * len(names), loc="outside right center", title="choice")
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)

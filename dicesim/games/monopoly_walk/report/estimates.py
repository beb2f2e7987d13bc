"""A sweep's results as the findings and figures read them, with every cell along one dimension, `rules`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import xarray as xr

from dicesim.core.documents.document import key_text
from dicesim.core.presentation import CellView, SweepView, select_by_cell
from dicesim.core.text import printable
from dicesim.core.wording import setting
from dicesim.games.monopoly_board.board import SQUARES
from dicesim.games.monopoly_walk.inputs.counting import COUNTINGS, Counting

EVEN_SHARE = 1 / SQUARES


class Layout(NamedTuple):
    """This holds a board's 40 squares from Go, and those of its groups that are colours."""

    names: tuple[str, ...]
    groups: tuple[str, ...]
    colour_groups: tuple[str, ...]

    @property
    def jail(self) -> int:
        return self.groups.index("jail")

    @property
    def deed_groups(self) -> list[str]:
        return [*self.colour_groups, *(group for group in ("station", "utility") if group in self.groups)]


class RuleSet(NamedTuple):
    """This is a cell that has run, standing also for any that only repeat it."""

    name: str
    position: int
    """This is its position along `rules`."""
    layout: Layout
    counting: Counting


class Estimates:
    def __init__(self, view: SweepView) -> None:
        self._view = view
        cells = view.cells()
        self._layouts = [_layout(cell.notes) for cell in cells]
        repeats: dict[tuple, list[int]] = {}
        for position, cell in sorted(enumerate(cells), key=lambda pair: _departures(pair[1].notes)):
            if cell.trials:
                repeats.setdefault(_labels_that_matter(cell), []).append(position)
        self.rule_sets = [
            RuleSet(
                _name([cells[at] for at in same]),
                same[0],
                self._layouts[same[0]],
                _counting(cells[same[0]].notes),
            )
            for same in repeats.values()
        ]
        """The fullest rules come first and, among equals, those with exact answers."""

    def by_counting(self) -> list[list[RuleSet]]:
        """Figures that are counted in different ways are never set against each other."""
        parts = ([rules for rules in self.rule_sets if rules.counting == way] for way in COUNTINGS.values())
        return [part for part in parts if part]

    def select(self, measure: str) -> xr.Dataset:
        return select_by_cell(self._view, "rules", measure)

    @cached_property
    def landings(self) -> xr.Dataset:
        """In Jail and Just Visiting are apart here, as they are stored."""
        return self.select("landings")

    @cached_property
    def groups(self) -> xr.Dataset:
        return self.select("groups")

    @cached_property
    def squares(self) -> xr.Dataset:
        """In Jail and Just Visiting are together here. Their group has the interval of their sum."""
        apart = self.landings.isel(square=slice(SQUARES))
        is_jail = apart.square == xr.DataArray([layout.jail for layout in self._layouts], dims="rules")
        return apart.where(~is_jail, self.groups.sel(group="jail", drop=True)).assign(trials=apart.trials)

    @cached_property
    def groups_per_square(self) -> xr.Dataset:
        names = self.groups.group.values.tolist()
        sizes = [[layout.groups.count(name) for name in names] for layout in self._layouts]
        return (self.groups / xr.DataArray(sizes, dims=("rules", "group"))).assign(trials=self.groups.trials)

    def colours_only(self, groups: xr.Dataset) -> xr.Dataset:
        names = groups.group.values.tolist()
        is_colour = [[name in layout.colour_groups for name in names] for layout in self._layouts]
        kept = groups.where(xr.DataArray(is_colour, dims=("rules", "group")))
        return kept.assign(trials=groups.trials)


def spoken(label: str) -> str:
    """Write `light_blue` as it is read aloud."""
    return printable(label.replace("_", " "))


def number_form(counting: Counting) -> str:
    return "{:.2%}" if counting.is_share else "{:.4f}"


def most(counting: Counting, kind: str) -> str:
    """Say `colours landed on most`, or what is true in its place."""
    return f"{kind} where most turns end" if counting.counts_turn_ends else f"{kind} landed on most"


def _counting(notes: Mapping[str, Any]) -> Counting:
    return COUNTINGS[notes.get("count_by", "roll")]  # Older results do not say.


def _layout(notes: Mapping[str, Any]) -> Layout:
    names = tuple(map(printable, notes["names"][:SQUARES]))
    return Layout(names, tuple(notes["groups"][:SQUARES]), tuple(notes["streets"]))


def _name(same: Sequence[CellView]) -> str:
    labels = {axis: dict.fromkeys(key_text(cell.labels[axis]) for cell in same) for axis in same[0].labels}
    settings = [setting(axis, *values) for axis, values in labels.items()]
    return printable(", ".join(settings) or setting("board", same[0].notes["board"]))


def _rules_left_out(notes: Mapping[str, Any]) -> int:
    return sum((notes["decks"] == "none", not notes["go_to_jail"], not notes["doubles_to_jail"]))


def _labels_that_matter(cell: CellView) -> tuple:
    """Where nothing jails, how a player leaves jail does not."""
    idle = ("jail", cell.notes["jail"]) if _rules_left_out(cell.notes) == 3 else None
    return tuple(pair for pair in cell.labels.items() if pair != idle)


def _departures(notes: Mapping[str, Any]) -> tuple[int, ...]:
    house_rules = (
        notes["sides"] != 6,
        notes["doubles_to_jail"] != 3,
        notes["roll_after_jail_doubles"],
        notes["take_chance"],
    )
    return _rules_left_out(notes), sum(house_rules), notes["decks"] == "shuffled", notes["jail"] == "stay"

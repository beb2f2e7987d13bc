"""What the findings and figures compare, for all of a sweep's cells at once."""

from collections import defaultdict
from functools import cached_property

import numpy as np
import xarray as xr

from dicesim.core.documents.document import key_text
from dicesim.core.presentation import CellView, SweepView, Topic, select_by_cell
from dicesim.core.statistics import proportions, quantiles
from dicesim.core.wording import setting
from dicesim.games.monopoly_game.exact import expected_rents

CELL = "cell"


class Estimates:
    """These are datasets in which the sweep's axes are one dimension, `CELL`, in the order of `cells`."""

    def __init__(self, view: SweepView) -> None:
        self.view, self.cells = view, view.cells()
        self.varied_axes = [axis for axis, labels in view.axes.items() if len(labels) > 1]
        self.challenger = challenger(self.cells)
        self.wins = self.select("wins")
        self.trials = self.wins["trials"]
        self.finished = self._successes(self.select("finished"))
        self.unfinished = proportions(self.trials - self.finished, self.trials)
        # Shares of the finished games, so that an even share is the same however many games finish.
        self.finished_wins = proportions(self._successes(self.wins), self.finished)
        self.seat_wins = proportions(self._successes(self.select("wins_by_seat")), self.finished)
        self.even_share = xr.DataArray([1 / len(cell.notes["players"]) for cell in self.cells], dims=CELL)

    def select(self, measure: str, *show: str) -> xr.Dataset:
        return select_by_cell(self.view, CELL, measure, *show)

    def cell_name(self, cell: int) -> str:
        labels = self.cells[cell].labels
        return ", ".join(setting(axis, key_text(labels[axis])) for axis in self.varied_axes) or "these rules"

    def length(self, share: float) -> xr.Dataset:
        """Return a quantile of the finished games' rounds."""
        return quantiles(self._finished_in_round, share)

    @cached_property
    def median(self) -> xr.Dataset:
        return self.length(0.5)

    @cached_property
    def rents(self) -> xr.Dataset:
        """It is shaped like `wins`, and has exact values only."""
        by_cell = [expected_rents(cell.notes) for cell in self.cells]
        players = self.wins["player"].values.tolist()
        exact = [[rents.get(player, np.nan) for player in players] for rents in by_cell]
        return xr.full_like(self.wins, np.nan, float).assign(expected_value_exact=((CELL, "player"), exact))

    @cached_property
    def _finished_in_round(self) -> xr.DataArray:
        """An unfinished game is stored as lasting `max_rounds`, and is taken out again here."""
        counts = self.select("rounds", "counts")["counts"]
        max_rounds = xr.DataArray([cell.notes["max_rounds"] for cell in self.cells], dims=CELL)
        return counts - xr.where(counts["outcome"] == max_rounds, self.trials - self.finished, 0)

    def _successes(self, chances: xr.Dataset) -> xr.DataArray:
        return (chances["expected_value"] * self.trials).round().where(self.trials > 0, 0)


def challenger(cells: list[CellView]) -> str | None:
    """Return the player whose strategy is swept, if there is just one."""
    strategies = defaultdict(set)
    for cell in cells:
        for player, strategy in zip(cell.notes["players"], cell.notes["strategies"], strict=True):
            strategies[player].add(str(strategy))
    swept = [player for player, played in strategies.items() if len(played) > 1]
    return swept[0] if len(swept) == 1 else None


def topic(view: SweepView) -> Topic | None:
    """A sweep asks about its challenger, or else who wins, or among equal players how long games take."""
    cells, varied = view.cells(), tuple(axis for axis, labels in view.axes.items() if len(labels) > 1)
    if player := challenger(cells):
        return Topic("wins", varied, {"player": [player]})
    return Topic("wins", ("player",)) if players_differ(cells) else Topic("rounds", varied)


def players_differ(cells: list[CellView]) -> bool:
    return any("holdings" in c.notes or len(set(map(str, c.notes["strategies"]))) > 1 for c in cells)


def seat_caveat(cells: list[CellView]) -> str:
    if players_differ([cell for cell in cells if cell.notes["seats"] == "fixed"]):
        return " Unequal players keep their seats, so a seat's share also reflects who sits there."
    return ""


def player_text(name: str) -> str:
    return f"player {name}" if name.isdecimal() else name

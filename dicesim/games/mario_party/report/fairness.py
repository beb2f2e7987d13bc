"""Are the dice fair? Compares the characters, each rolling only their own die."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from dicesim.core.datafiles import DataFiles
from dicesim.core.drawing import COLOURS
from dicesim.core.measures.base import Label
from dicesim.core.presentation import Comparison
from dicesim.core.statistics import best_known, compare, rank
from dicesim.core.text import listed
from dicesim.core.wording import Place, places_of
from dicesim.games.mario_party.inputs.dice_table import STANDARD, Die, dice_table
from dicesim.games.mario_party.inputs.game import COINS, SPACES
from dicesim.games.mario_party.report.grid import CHARACTER, Grid, place_text
from dicesim.games.mario_party.report.rolls import roll_charts

_ALLY_BONUS = 1.5
_SIDE_COLOURS = {1: COLOURS[0], 0: "#aaaaaa", -1: COLOURS[4]}
_MOST_FACES = 8


class Fairness:
    def __init__(self, grid: Grid) -> None:
        own, turns = grid.strategies.index("own"), grid.notes["turns"]
        self.grid, self.names, self.cells = grid, grid.labels[CHARACTER], grid.cells[:, own, 0]
        self.dice = [Die.from_notes(cell.notes) for cell in self.cells]
        self.spaces, self.coins = (
            grid.select(measure, "expected_value", "std_dev").isel(strategy=own, target=0, drop=True)
            for measure in (SPACES, COINS)
        )
        self.period = "a turn" if turns == 1 else f"in {turns:,} turns"
        bonus = _ALLY_BONUS * len(grid.notes["allies"])
        self.standard_mean = turns * (fmean(grid.notes["standard_spaces"]) + bonus)
        self.sides = compare(self.spaces, self.standard_mean).values
        self.fastest_first = np.argsort(-best_known(self.spaces).values.round(9), kind="stable")
        self.tiers = sorted({die.tier for die in self.dice if die.tier}, key=_tier_order)

    def findings(self) -> Iterator[str]:
        yield from self._mean_findings()
        if self.spaces["std_dev_exact"].notnull().all():
            yield from self._range_finding("The standard deviation of spaces", self.spaces, "std_dev")
        yield from self._range_finding("The mean change in coins", self.coins, "expected_value")
        if len(self.tiers) > 1:
            yield self._tier_finding()

    def _mean_findings(self) -> Iterator[str]:
        first, *later = _places(self.spaces, places=3)
        lead = (
            f"{place_text(first, self.names)} {'average' if first.tie else 'averages'} "
            f"{first.value_text(_number)} spaces {self.period}{self.grid.conditions}, "
            f"against the standard die's {_number(self.standard_mean)}"
        )
        if not later:
            verdict = "No die is shown to be faster" if first.is_uncertain else "No difference seen in speed"
            yield f"{verdict}: {lead}." if first.tie else f"{lead}."
            return
        others = {"next": later[0]} if len(later) > 1 else {}
        others["last"] = _places(self.spaces, lowest=True)[0]
        rest = (
            f"{word}, {place_text(p, self.names)} with {p.value_text(_number)}" for word, p in others.items()
        )
        yield f"The dice are not fair: {lead}; {'; '.join(rest)}."
        sides = self.sides[[die.name != STANDARD.name for die in self.dice]].tolist()
        if len(sides) > 2:
            level = "move just as far" if first.is_exact else "are too close to call"
            yield (
                f"Of {len(sides):,} characters' dice, {sides.count(1):,} move further on average than the "
                f"standard die, {sides.count(0):,} {level} and {sides.count(-1):,} move less far."
            )

    def _range_finding(self, subject: str, data: xr.Dataset, show: str) -> Iterator[str]:
        ends = [_places(data, show, lowest=lowest)[0] for lowest in (True, False)]
        if set(ends[0].positions).isdisjoint(ends[1].positions):
            least, most = (f"{end.value_text(_number)} for {place_text(end, self.names)}" for end in ends)
            yield f"{subject} {self.period} runs from {least} to {most}."

    def _tier_finding(self) -> str:
        top = [at for at in self.fastest_first if self.dice[at].tier == self.tiers[0]]
        lower = [at for at in self.fastest_first if self.dice[at].tier not in ("", self.tiers[0])]
        leads = compare(self.spaces.isel(character=lower), self.spaces.isel(character=top[-1], drop=True))
        top_names, faster = [self.names[at] for at in top], leads[CHARACTER].values[leads.values > 0].tolist()
        opening = f"Of {self._tier_source} tiers, the best here, {self.tiers[0]}, holds {listed(top_names)}"
        if not faster:
            return f"{opening}, and no lower tier is shown to hold a faster die."
        return f"{opening}, yet lower tiers hold dice faster than {top_names[-1]}: {listed(faster, most=4)}."

    @property
    def _tier_source(self) -> str:
        shipped = dice_table(None, DataFiles(None))
        is_shipped = {die for die in self.dice if die.tier} <= set(map(shipped.find, shipped.names))
        return "RankedBoost's" if is_shipped else "the dice table's"

    def charts(self) -> Iterator[Comparison]:
        labels = [f"{name}:  {_faces_text(die)}" for name, die in zip(self.names, self.dice, strict=True)]
        spaces, coins = (data.assign_coords(character=labels) for data in (self.spaces, self.coins))
        key = "Blue is faster than the standard die, and orange is slower."
        means = replace(
            self._bars("dice-means", "Are the dice fair?", spaces, "mean spaces", key),
            reference=(self.standard_mean, "standard die"),
            is_centred=True,
            colours=_colours(labels, self.sides),
        )
        yield means
        if len(labels) > 1:
            value, key = "standard deviation of spaces", "A shorter bar is a steadier die."
            spread = self._bars("dice-spread", "How steady is each die?", spaces, value, key)
            yield replace(spread, show="std_dev")
        if paying := [at for at, die in enumerate(self.dice) if any(die.coins)]:
            title, key = "Which dice pay, and which cost?", "Dice with no coin faces are left out."
            bars = self._bars("dice-coins", title, coins.isel(character=paying), "mean change in coins", key)
            yield replace(bars, colours=_colours(labels, compare(coins, 0).values))
        if len(self.tiers) > 1:
            yield self._by_tier(means)
        yield from roll_charts(self.grid, spaces.assign(cell=(CHARACTER, self.cells)), self.fastest_first)

    def _bars(self, name: str, title: str, data: xr.Dataset, value: str, key: str) -> Comparison:
        value = f"{value} {self.period}"
        caption = f"The {value}{self.grid.conditions}. {key} A number with a sign gives or takes coins."
        return Comparison(name, title, caption, data, CHARACTER, value, form="bars", is_ranked=True)

    def _by_tier(self, means: Comparison) -> Comparison:
        tiered = [at for at in self.fastest_first if self.dice[at].tier]
        tiered.sort(key=lambda at: _tier_order(self.dice[at].tier))
        labels = [f"{self.names[at]}  ({self.dice[at].tier})" for at in tiered]
        return replace(
            means,
            name="dice-tiers",
            title=f"The means, in the order of {self._tier_source} tier list",
            caption=f"The {means.value_label}{self.grid.conditions}, with the best tier at the top. "
            "If the tiers followed the means, no bar would end further right than one above it.",
            data=self.spaces.isel(character=tiered).assign_coords(character=labels),
            is_ranked=False,
            colours=_colours(labels, self.sides[tiered]),
        )


def _colours(labels: list[str], sides: NDArray) -> dict[Label, str]:
    return {label: _SIDE_COLOURS[side] for label, side in zip(labels, sides, strict=True)}


def _face_text(spaces: int, coins: int) -> str:
    if spaces and coins:
        return f"{spaces} ({coins:+})"
    return f"{coins:+}" if coins else str(spaces)


def _faces_text(die: Die) -> str:
    faces = list(map(_face_text, die.spaces, die.coins))
    return ", ".join(faces).replace("-", "\u2212") if len(faces) <= _MOST_FACES else f"{len(faces):,} faces"


def _places(data: xr.Dataset, show: str = "expected_value", **options: Any) -> list[Place]:
    return places_of(rank(data, CHARACTER, show, **options))


def _number(value: float) -> str:
    return f"{value:z,.2f}".rstrip("0").rstrip(".")


def _tier_order(tier: str) -> tuple[int, int, str, int]:
    """Order tiers as SS, S, A+, A, A-, B and so on. Numbered tiers count up."""
    grade = tier.upper().removesuffix("TIER").strip()
    letters = grade.rstrip("+-")
    esses = len(letters) if set(letters) == {"S"} else 0
    return -esses, len(letters) if letters.isdigit() else 0, letters, grade.count("-") - grade.count("+")

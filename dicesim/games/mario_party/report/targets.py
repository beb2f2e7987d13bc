"""Which character and strategy are likeliest to meet each target?"""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np
import xarray as xr

from dicesim.core.presentation import Comparison
from dicesim.core.statistics import best_known, compare, difference, rank
from dicesim.core.text import counted
from dicesim.core.wording import Place, contests, setting, span_texts
from dicesim.games.mario_party.inputs.game import SUCCESS
from dicesim.games.mario_party.report.grid import CHARACTER, STRATEGY, TARGET, Grid, place_text

_STRATEGIES = {
    "own": "only the character's own die",
    "standard": "only the standard die",
    "optimal": "the best die each turn",
}
_MOST_NAMED_IN_A_TIE = 3
_MOST_RANGES = 8


class Targets:
    def __init__(self, grid: Grid) -> None:
        self.grid, self.names, self.strategies = grid, grid.labels[CHARACTER], np.array(grid.strategies)
        self.chances = grid.select(SUCCESS).isel(target=np.argsort(grid.targets, kind="stable"))
        self.ranking = rank(self.chances, CHARACTER)
        self.by_character = np.flatnonzero(self.strategies != "standard").tolist()
        """These are the strategies under which the character matters."""
        verb = "moving N or more spaces" if grid.notes["goal"] == "reach" else "landing on exactly N"
        self.aim = f"{verb} in {counted(grid.notes['turns'], 'turn')}{grid.conditions}"

    def findings(self) -> Iterator[str]:
        if len(self.names) > 1:
            yield from map(self._winners_finding, self.by_character)
        if "optimal" in self.strategies and len(set(self.strategies)) > 1:
            yield self._choosing_finding()

    def _winners_finding(self, strategy: int) -> str:
        ranking = self.ranking.isel(strategy=strategy)
        verdicts = zip(ranking[TARGET].values.tolist(), map(self._verdict, contests(ranking)), strict=True)
        ranges = [
            f"for {setting('N', *span_texts([target for target, _ in run]))}, {verdict}"
            for verdict, run in groupby(verdicts, lambda pair: pair[1])
        ]
        if len(ranges) > _MOST_RANGES:
            ranges[_MOST_RANGES - 1 : -1] = [counted(len(ranges) - _MOST_RANGES, "more change")]
        label, kind = ranking[STRATEGY].item(), self.strategies[strategy]
        rolling = f"Rolling {_STRATEGIES[kind]}" + (f" ({label})" if label != kind else "")
        return f"{rolling}, the best chance of {self.aim} goes to: {'; '.join(ranges).removesuffix('.')}."

    def _verdict(self, places: list[Place]) -> str:
        first = places[0]
        if not first.values.any():
            return "nobody, as none can succeed" if first.is_exact else "nobody, as no success was seen"
        if len(first.positions) > _MOST_NAMED_IN_A_TIE:
            return f"{_MOST_NAMED_IN_A_TIE + 1} or more characters ({first.tie})"
        return place_text(first, self.names)

    def _choosing_finding(self) -> str:
        """Compare choosing with the better of the fixed strategies that were run."""
        optimal = self.chances.isel(strategy=self.grid.strategies.index("optimal"), drop=True)
        fixed = _highest(self.chances.isel(strategy=self.strategies != "optimal"), STRATEGY)
        helps = compare(optimal, fixed) > 0
        if not helps.any():
            return f"Choosing the die each turn is not seen to raise the chance of {self.aim}."
        gains = best_known(difference(optimal, fixed, share_trials=False)).where(helps)
        most = gains.isel(gains.argmax([CHARACTER, TARGET]))
        return (
            f"Choosing the die each turn adds up to {100 * most.item():.1f} percentage points to the "
            f"chance of {self.aim}, over keeping to one die. "
            f"It does so for {most[CHARACTER].item()} at N = {most[TARGET].item()}."
        )

    def _clear_leaders(self) -> xr.DataArray:
        is_first = (self.ranking["standing"] == 1) & (self.ranking["value"] > 0)
        return is_first & (is_first.sum(CHARACTER) <= _MOST_NAMED_IN_A_TIE)

    def charts(self) -> Iterator[Comparison]:
        labels = zip(self.grid.labels[STRATEGY], self.strategies, strict=True)
        described = [f"{label}: {_STRATEGIES[strategy]}" for label, strategy in labels]
        speeds = [np.mean(cell.notes["spaces"]) for cell in self.grid.cells[:, 0, 0]]
        chances = self.chances.assign(is_best=self._clear_leaders()).assign_coords(strategy=described)
        chances = chances.isel(character=np.argsort(speeds, kind="stable"))
        chances[TARGET].attrs["long_name"] = "target N (spaces)"
        is_best, chances = chances["is_best"].isel(strategy=self.by_character), chances.drop_vars("is_best")
        by_target = partial(Comparison, across=TARGET, is_chance=True, value_label="chance of success")
        heat_map = partial(by_target, series=CHARACTER, form="heat map")

        if len(self.grid.targets) == 1:
            title = f"Chance of {self.aim}, for N = {self.grid.targets[0]:,}"
            yield by_target(
                "success-chance", title, title, chances, across=CHARACTER, series=STRATEGY, is_ranked=True
            )
            return
        caption = "Each character's chance under each strategy, with the fastest dice at the top."
        yield heat_map("success-heat-map", f"Chance of {self.aim}", caption, chances)
        if "standard" in self.strategies and self.by_character:
            standard = chances.isel(strategy=self.grid.strategies.index("standard"), drop=True)
            yield heat_map(
                "success-gain",
                f"Gain over the standard die in the chance of {self.aim}",
                "Each chance minus that of always rolling the standard die.",
                difference(chances.isel(strategy=self.by_character), standard, share_trials=False),
                value_label="gain in the chance of success",
                reference=(0, "standard die"),
                is_centred=True,
            )
        title, caption = f"The best chance of {self.aim}", "The highest chance that any character has."
        yield by_target(
            "success-best", title, caption, _highest(chances, CHARACTER), series=STRATEGY, form="lines"
        )
        if len(self.names) > 1 and is_best.any():
            yield heat_map(
                "success-winners",
                f"The best character for {self.aim}",
                "Only the characters with the best chance are coloured. A column is empty where none "
                f"succeeds, or where more than {_MOST_NAMED_IN_A_TIE} share first place.",
                chances.where(is_best).isel(character=is_best.any([STRATEGY, TARGET])),
            )


def _highest(data: xr.Dataset, dim: str) -> xr.Dataset:
    """Return the estimates of whichever option leads along `dim`, at each point of the other dimensions."""
    return data.isel({dim: rank(data, dim)["value"].fillna(-1).argmax(dim)}).drop_vars(dim)

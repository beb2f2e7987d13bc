"""Verdicts: the winners along one dimension, for each point of the others."""

import json
import warnings
from collections.abc import Container, Iterable, Iterator
from itertools import chain, compress, product
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from dicesim.analysis.cautions import (
    contest_cautions,
    dataset_cautions,
    refuse_rounded_outcome,
    table_cautions,
    target_cautions,
)
from dicesim.analysis.query import (
    Row,
    Rows,
    averaged_data,
    averaged_dimensions,
    refuse_averaged,
    variable_named,
)
from dicesim.analysis.results import Results
from dicesim.analysis.trust import trusted_part
from dicesim.core.argument_types import check_whole_number
from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError, suggestion
from dicesim.core.samples import (
    is_sample,
    labels_with_settings,
    refuse_setting,
    settings_at,
    settings_text,
    with_settings,
)
from dicesim.core.statistics import (
    GROUPS,
    LEARNER_COUNTS,
    RACE,
    RANKED_VARIABLES,
    as_mean,
    learned_inputs,
    learner_dimension,
    quantile_share,
    quantiles,
    rank,
    ranking_inputs,
    stored_name,
    with_sample_sizes,
)
from dicesim.core.text import free_name, listed, printable
from dicesim.core.wording import contests
from dicesim.sweep.conditions import (
    JOINED,
    Conditions,
    contest_named,
    labels_by_dimension,
    read_where,
    selectable_labels,
    several,
)

if TYPE_CHECKING:
    import xarray as xr

FEWEST_TRIALS = "fewest trials"
"""It names a variable of a ranking. No measure can have that name."""
Labelled = TypeVar("Labelled", "xr.Dataset", "xr.DataArray")


class Verdicts(list[dict[str, Any]]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        from dicesim.core.display import html_table

        def text(row: Row, name: str) -> str:
            if not isinstance(row[name], list):
                return key_text(row[name])
            names = [
                f"({settings_text(each)})" if isinstance(each, dict) else key_text(each) for each in row[name]
            ]
            if name == "best" and len(names) > 1:
                return (
                    f"{listed(names)}, tied"
                    if row["basis"] == "exact"
                    else f"too close to call: {listed(names, 'or')}"
                )
            return listed(names) if names else "none"

        columns = list(self[0]) if self else []
        return html_table(columns, [[text(row, name) for name in columns] for row in self])


def best(
    dataset: "xr.Dataset",
    among: str,
    *,
    show: str | None = None,
    lowest: bool = False,
    simulated: bool = False,
    places: int = 1,
    closest_to: float | None = None,
    within: float | None = None,
) -> list[dict[str, Any]]:
    """Who wins along one dimension, for each point of the others. Select from the dataset first to narrow it.

    Args:
        dataset: From `dicesim.run`, `dicesim.open` or `xarray.open_zarr`.
        among: The dimension whose labels compete, or several with commas between.
        show: The variable to compare: `expected_value` (the default), `at_least`, `probability` (the
            default for labels), `std_dev`, `median` or another quantile such as `q90`.
        lowest: The lowest value wins.
        simulated: Judge by the trials even where there are exact values.
        places: Also give the runners-up, in rows with a `standing`.
        closest_to: The value nearest to this wins.
        within: Also list, as `within`, the options that are surely no further than this from the best.

    Returns:
        Rows with the other dimensions, `best` and `basis`. `best` lists the winners where `basis` is
        "exact", and otherwise all that cannot be ruled out at a family-wise 5%. Among the cells of a sample,
        `settings` lists the labels of each. A dataset that was opened with `by` adds `fewest_trials`, the
        fewest on which an option's estimate rests.

    Warns:
        UserWarning: A verdict rests on a few trials, or on a mean that may not exist; or `closest_to` is
            beyond every value.
    """
    import xarray as xr

    if not isinstance(dataset, xr.Dataset):
        raise InputError("best takes a whole dataset, as dicesim.open gives. Name the variable with show=.")
    if not (isinstance(among, str) and isinstance(show, str | None)):
        raise InputError('among and show each take one name, as in among="strategy".')
    check_whole_number(places, "places")
    is_labelled = "expected_value" not in dataset and "probability" in dataset
    show = ranked_variable(show or ("probability" if is_labelled else "expected_value"), dataset.data_vars)
    measure = dataset.attrs.get("measure", "the measure")
    dataset = with_sample_sizes(trusted_part(dataset, ranks_spread=show == "std_dev"))
    goal: dict[str, Any] = {"lowest": lowest, "closest_to": closest_to}
    whole, asked = dataset, show
    if share := quantile_share(show):
        if not {"counts", "at_least", "probability_exact", "truncated"} <= set(dataset.data_vars):
            raise InputError(f"{show} needs the whole dataset of a measure that is one number a trial.")
        if learned_inputs(dataset, show) and not learner_dimension(dataset, LEARNER_COUNTS, "counts"):
            raise InputError(f"{show} of learned play needs {LEARNER_COUNTS}, with every learner.")
        marks = dataset["trials"].attrs
        dataset, show = quantiles(dataset["counts"], share, dataset), "expected_value"
        dataset["trials"].attrs.update(marks)
    needed = [*ranking_inputs(show), *learned_inputs(dataset, show)]
    if missing := [name for name in needed if name not in dataset]:
        raise InputError(f"The dataset lacks {missing[0]}, which a verdict needs. Keep all its variables.")
    refuse_setting(dataset.coords, among.split(","), "among")
    among = contest_named(among, list(map(str, dataset[show].dims)))
    dataset, is_out = joined(dataset, among), _rulings(whole, among, asked, goal)
    ranking = rank(
        dataset, among, show, simulated=simulated, places=places, within=within, is_out=is_out, **goal
    )
    is_mean = show == "expected_value" and not share
    about_means = dataset_cautions(measure, dataset, ~ranking.is_exact) if is_mean else []
    cautions = about_means or ([] if share else contest_cautions(measure, dataset, ranking, show))
    for caution in [*cautions, *target_cautions(ranking, closest_to)]:
        warnings.warn(printable(caution), stacklevel=2)
    ranking = _with_fewest_trials(ranking, dataset, show)
    return Verdicts(verdict_rows(ranking, with_standing=places > 1).rows)


def _with_fewest_trials(ranking: "xr.Dataset", data: "xr.Dataset", show: str) -> "xr.Dataset":
    """Groups differ widely in size, so each contest notes the fewest trials behind any of its options."""
    if GROUPS not in data["trials"].attrs:
        return ranking
    trials = data["trials"].where(data[show].notnull(), 0).where(ranking.is_present.variable)
    trials = trials.min(ranking.standing.dims[-1])
    fewest = trials.fillna(0).astype(int).transpose(*ranking.is_exact.dims)
    return ranking.assign({FEWEST_TRIALS: fewest.variable})


def joined(data: Labelled, among: str) -> Labelled:
    """Join the dimensions that `among` names into one dimension of that name."""
    if len(dims := among.split(JOINED)) == 1:
        return data
    along = ([f"{dim}={label}" for label in labels_with_settings(data.coords, dim)] for dim in dims)
    stacked = data.drop_vars(with_settings(data.coords, dims)).stack({among: dims}, create_index=False)
    return stacked.assign_coords({among: np.array(list(map(JOINED.join, product(*along))), object)})


def _rulings(data: "xr.Dataset", among: str, show: str, goal: dict[str, Any]) -> "xr.DataArray | None":
    """Mark the options that a race ruled out, if this is the race's own question about all of them."""
    for marks in data.data_vars.values():
        if race := json.loads(marks.attrs.get(RACE) or "{}"):
            asked = (set(among.split(JOINED)), show, bool(goal.get("lowest")), goal.get("closest_to"))
            labels = {
                dim: set(data[dim].values.ravel().tolist()) for dim in race["raced"] if dim in data.coords
            }
            if (
                asked == (set(race["among"].split(JOINED)), race["show"], race["lowest"], race["closest_to"])
                and all(labels.get(dim, {None}) <= set(along) for dim, along in race["raced"].items())
                and all(len(labels[dim]) == len(race["raced"][dim]) for dim in among.split(JOINED))
            ):
                return joined(marks, among)
    return None


def ranked_variable(show: str, variables: Container[Any]) -> str:
    """Find the variable that a verdict goes by, in any letter case."""
    choices = [name for name in RANKED_VARIABLES if name in variables]
    wanted = stored_name(show)
    if wanted not in choices and not quantile_share(wanted):
        raise InputError(f"A verdict cannot go by {show!r}. {suggestion(show, choices)}")
    return wanted


class Contest(NamedTuple):
    """What `dicesim best` compares, taken from a folder."""

    results: Results
    measure: str
    data: "xr.Dataset"
    by_axes: "xr.Dataset"
    """The same as `data`, before any axes were joined."""
    among: str
    show: str
    """The variable of `data` to go by, which stands for `asked`."""
    asked: str
    where: Any
    is_averaged: bool

    @classmethod
    def read(
        cls,
        results: Results,
        among: str,
        measure: str | None = None,
        show: str | None = None,
        where: Conditions = None,
        average_over: Iterable[str] | None = None,
    ) -> "Contest":
        table = results.table(measure)
        asked = variable_named(table, ranked_variable(show or table.headline, table.variables))
        labels = labels_by_dimension(table, [asked])
        chosen = read_where(where, selectable_labels(table, [asked]))
        refuse_setting(table.coords, among.split(","), "--among")
        refuse_setting(table.coords, several(average_over), "--average-over")
        averaged = averaged_dimensions(average_over, labels)
        for dim in (among := contest_named(among, labels)).split(JOINED):
            refuse_averaged(dim, averaged, "--among")
        refuse_rounded_outcome(table, [asked], chosen)
        if averaged and asked == "std_dev":
            raise InputError("std_dev has no interval, so its average cannot be ranked. Use query instead.")
        data = averaged_data(
            results, results.select(table.measure.name, asked, where=chosen), chosen, averaged
        )
        data, show = (
            (as_mean(data, asked), "expected_value") if averaged or quantile_share(asked) else (data, asked)
        )
        return cls(
            results, table.measure.name, joined(data, among), data, among, show, asked, chosen, bool(averaged)
        )

    @property
    def is_chance(self) -> bool:
        if self.asked == "expected_value":
            return self.results.table(self.measure).is_yes_or_no
        return self.asked in ("at_least", "probability")

    def rank(self, **goal: Any) -> "xr.Dataset":
        ranking = rank(
            self.data,
            self.among,
            self.show,
            is_out=_rulings(self.by_axes, self.among, self.asked, goal),
            **goal,
        )
        return _with_fewest_trials(ranking, self.data, self.show)

    def cautions(self, ranking: "xr.Dataset") -> list[str]:
        table = self.results.table(self.measure)
        found = table_cautions(table, [self.asked], self.where, by_trials=~ranking.is_exact)
        if found or self.is_averaged or self.show != self.asked:
            return found
        return contest_cautions(self.measure, self.data, ranking, self.show)


def verdict_rows(ranking: "xr.Dataset", with_standing: bool) -> Rows:
    *others, among = map(str, ranking.standing.dims)
    labels = with_settings(ranking.coords, others)
    columns = [*labels, "standing", "best", "basis"] if with_standing else [*labels, "best", "basis"]
    options, within = ranking[among].values.tolist(), free_name("within", labels)
    settings = [free_name("settings", labels)] if is_sample(ranking.coords, among) else []
    are_close = ranking["is_within"].values.reshape(-1, len(options)) if "is_within" in ranking else None
    fewest = [free_name("fewest_trials", labels)] if FEWEST_TRIALS in ranking else []

    def rows() -> Iterator[Row]:
        along = (
            [ranking[name].values.tolist() for name in with_settings(ranking.coords, [dim])] for dim in others
        )
        points = (tuple(chain(*parts)) for parts in product(*(zip(*each, strict=True) for each in along)))
        for at, (point, places) in enumerate(zip(points, contests(ranking), strict=True)):
            basis = "exact" if ranking.is_exact.values.flat[at] else "simulated"
            close = {} if are_close is None else {within: list(compress(options, are_close[at]))}
            size = {name: int(ranking[FEWEST_TRIALS].values.flat[at]) for name in fewest}
            for standing, positions in [place[:2] for place in places] or [(1, [])]:
                start = (*point, standing) if with_standing else point
                values = (*start, [options[at] for at in positions], basis)
                told = {
                    name: [settings_at(ranking.coords, among, at) for at in positions] for name in settings
                }
                yield dict(zip(columns, values, strict=True)) | told | close | size

    return Rows([*columns, *settings, *([] if are_close is None else [within]), *fewest], rows())

"""The report's figures, from a dataset or any part of one."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from dicesim.analysis.trust import trusted_part
from dicesim.core.errors import InputError, suggestion
from dicesim.core.figures import figure_of
from dicesim.core.presentation import Chart, Comparison, Where
from dicesim.core.samples import is_sample, sample_dimension, settings_along
from dicesim.core.statistics import (
    IS_STEP,
    LEARNERS,
    PAIRING,
    estimate_names,
    with_sample_sizes,
)
from dicesim.report.charts import (
    Subject,
    at_least_chart,
    clear_distribution,
    distribution_figure,
    drawn_as_mean,
    means_figure,
    series_figure,
)
from dicesim.report.comparisons import chart_of
from dicesim.report.settings_chart import settings_chart, varied_settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OWN_DIMENSION = {"expected_value": "", "at_least": "threshold", "probability": "outcome"}


def plot(
    dataset: xr.Dataset, show: str | None = None, *, along: str | None = None, colour: str | None = None
) -> "Figure":
    """The report's Matplotlib figure for a dataset. Select from the dataset first to narrow it.

    Args:
        dataset: From `dicesim.run`, `dicesim.open` or `xarray.open_zarr`.
        show: `expected_value`, `at_least` or `probability`. By default the means, or a lone cell's chances.
        along: The dimension, or a sample's setting, that runs along the chart.
        colour: The dimension, or a sample's setting, that is coloured. Any others make panels.
    """
    if not isinstance(dataset, xr.Dataset) or "trials" not in dataset:
        raise InputError("plot takes a whole dataset, as dicesim.open gives. Name the variable with show=.")
    data = with_sample_sizes(trusted_part(dataset)).drop_vars(PAIRING, errors="ignore")
    choices = [name for name in _OWN_DIMENSION if set(estimate_names(name)) <= set(data.data_vars)]
    is_lone = "probability" in choices and data["trials"].size == 1 and data.sizes.get("outcome", 0) > 2
    show = str(show or ("probability" if is_lone else next(iter(choices), "expected_value"))).lower()
    if show not in choices:
        raise InputError(f"This dataset has no {show!r} to plot. {suggestion(show, choices)}")
    if not data[show].size or not (chart := _chart(data, show, along, colour, _running(dataset))):
        raise InputError("There is nothing to plot yet: no trial has had a value.")
    return figure_of(chart, int(dataset["trials"].attrs.get(LEARNERS, 0)))


def _running(dataset: xr.Dataset) -> xr.DataArray | None:
    """Return the share of the trials that had a value, if the dataset counts them."""
    valid = [name for name in map(str, dataset.data_vars) if name.rstrip("_") == "valid"]
    return (dataset[valid[0]] / dataset["trials"]).compute() if valid else None


def _chart(
    data: xr.Dataset, show: str, along: str | None, colour: str | None, running: xr.DataArray | None
) -> Chart | None:
    settings = settings_along(data.coords, sample_dimension(data.coords))
    if along in settings or colour in settings:
        if unknown := [name for name in (along, colour) if name not in (None, *settings, *data[show].dims)]:
            raise InputError(
                f"There is no setting {unknown[0]!r} to plot. {suggestion(unknown[0], settings)}"
            )
        if (along and along not in settings) or colour == sample_dimension(data.coords):
            raise InputError(f"A setting goes with another setting. {suggestion('', settings)}")
        shown = [along] if along else varied_settings(data) or settings
        return settings_chart(means_figure(_subject(data, show)), shown, colour or "")
    steps = [str(dim) for dim in data[show].dims if IS_STEP in data[dim].attrs]
    if steps and running is not None and along in (None, steps[0]) and colour != steps[0]:
        return chart_of(_arranged(series_figure(_subject(data, show), steps[0], running), along, colour))
    is_curve = _OWN_DIMENSION[show] in data[show].dims and "expected_value" in data
    subject = _subject(data, "expected_value" if is_curve else show)
    if is_curve and show == "at_least" and not (along or colour):
        return at_least_chart(subject)
    if is_curve and show == "probability":
        figure = next(clear_distribution(subject), None) or replace(
            distribution_figure(subject), form="lines"
        )
    else:
        figure = means_figure(_subject(data, show))
    return chart_of(_arranged(figure, along, colour))


def _arranged(figure: Comparison, along: str | None, colour: str | None) -> Comparison:
    dims = list(map(str, figure.data[figure.show].dims))
    for dim in filter(None, (along, colour)):
        if dim not in dims:
            raise InputError(f"There is no dimension {dim!r} to plot. {suggestion(str(dim), dims)}")
    if along and along == colour:
        raise InputError(f"{along} cannot both run along the chart and be coloured.")
    across = along or (figure.series if colour == figure.across else figure.across)
    series = colour or (figure.across if across == figure.series else figure.series)
    if across == figure.across:
        return replace(figure, series=series)
    is_line = (
        bool(across) and figure.data[across].dtype.kind in "iuf" and not is_sample(figure.data.coords, across)
    )
    form = figure.form if figure.form == "heat map" or (is_line and figure.form == "lines") else "dots"
    return replace(figure, across=across, series=series, form=form, is_ranked=False)


def _subject(data: xr.Dataset, show: str) -> Subject:
    """`show` stands in for the means."""

    def select(variable: str, where: Where | None) -> xr.Dataset:
        own = set(data[variable].dims)
        names = [name for name, values in data.items() if set(values.dims) <= own and name != "counts"]
        picked = {dim: list(labels) for dim, labels in (where or {}).items() if dim in own}
        return data[names].sel(picked).compute()

    means, name = select(show, None), str(data.attrs.get("measure", "result"))
    what = str(means[show].attrs.get("long_name", name))
    if show != "expected_value":
        for own in {"threshold", "outcome"} & set(means[show].coords) - set(means[show].dims):
            what = what.replace(f"{own})", f"{means[own].item()})")
        means = drawn_as_mean(means, show)
    means["expected_value"].attrs["long_name"] = what
    lone = [coord for coord in means.coords if not means[coord].dims]
    outcomes, thresholds = (np.ravel(data.coords.get(dim, [])) for dim in ("outcome", "threshold"))
    is_chance = show != "expected_value" or what.startswith("chance of")
    long_name = what.removeprefix("mean ")
    return Subject(name, long_name, is_chance, means.drop_vars(lone), select, outcomes, thresholds)

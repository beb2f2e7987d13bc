"""The names in a measure's dataset that the statistics go by, and ways to read them."""

import json
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import xarray as xr

JOINED = ", "
"""It stands between the names of dimensions that have been joined into one."""
RANKED_VARIABLES = {
    "expected_value": ("expected_value_se", "std_dev_exact"),
    "at_least": ("truncated",),
    "probability": ("truncated",),
    "std_dev": (),
}
"""What a ranking can go by, and the further variables that it then needs."""
PAIRING = ("batch_mean", "batch_deviation")
"""What a paired sweep adds to a mean, along the dimension of its batches."""
PAIRED, LOOKS, DERIVED = "paired", "looks", "derived"
"""Attributes of `trials`, which goes wherever an estimate does. They say that the cells shared their luck,
how often a race may have looked at them, and that the estimate is no plain mean."""
WIDEST_RANGE = "widest_range"
"""An attribute of a paired sweep's `trials`: how far apart the rules let any two results be, if they say."""
MOST_LOOKS = 80
"""More than the trial counts at which a race can look, whatever its cap. They share the 5% equally."""
STOPPED_EARLY, RACE = "stopped_early", "race"
"""The variable that marks a race's losers, and its attribute that holds the race's question."""
GROUPS, GROUPS_ARE_RELATED = "groups", "groups_are_related"
"""Attributes of `trials`. One names the dimension along which a cell's trials were grouped by a measure. The
other says that those groups share trials or learners, and so are not independent."""
LEARNERS = "learners"
"""An attribute of a learned sweep's `trials`: how many learners each cell has."""
VALID_LEARNERS, POOLED_SE, LEARNER_DEVIATION = "valid_learners", "pooled_se", "learner_deviation"
LEARNING = (VALID_LEARNERS, POOLED_SE, LEARNER_DEVIATION)
"""What several learners add to a mean. The first goes with any estimate, and the last needs pairing."""
LEARNER_COUNTS = "learner_counts"
"""Each learner's part of `counts`, from which a dataset gives its quantiles."""
KEPT = "kept"
"""The variable that counts the kept trials behind a quantile, where the totals cannot give it."""
OWN_DIMS = "own_dims"
"""An attribute of `trials` once it counts only those that had a value: those of its dimensions that lie
within a cell, as JSON."""
SETTINGS = "settings"
"""This attribute marks the coordinate of a sample's dimension. It lists the settings' names as JSON."""
IS_STEP, ABSENT_IS_ZERO = "is_step", "absent_is_zero"
"""Attributes of a coordinate. They say that a series runs along it, and that it holds whole numbers at which
the trials that left them out count as 0."""


def stored_name(typed: str) -> str:
    """Return the name of a variable that was typed in any letter case, or in the everyday word for it."""
    name = typed.strip().lower().replace("-", "_")
    return "expected_value" if name in ("mean", "average") else name


def estimate_names(variable: str) -> list[str]:
    """The simulated value, the two ends of its interval, and the exact value."""
    return [variable + suffix for suffix in ("", "_low", "_high", "_exact")]


def ranking_inputs(show: str) -> list[str]:
    estimates = estimate_names(show) if show == "expected_value" else [show, f"{show}_exact"]
    return [*estimates, "trials", *RANKED_VARIABLES[show]]


def learners_of(data: "xr.Dataset") -> int:
    """How many learners each cell has, or 0 if play was not learned."""
    return int(data["trials"].attrs.get(LEARNERS, 0)) if "trials" in data else 0


def learned_inputs(data: "xr.Dataset", show: str) -> list[str]:
    """What a ranking needs besides `ranking_inputs`, if the cells have several learners."""
    if show == "std_dev" or (learners_of(data) < 2 and VALID_LEARNERS not in data):
        return []
    return [f"{show}_low", f"{show}_high", VALID_LEARNERS]


def learner_dimension(data: "xr.Dataset", name: str, like: str) -> str | None:
    """The dimension that a variable has beyond those of `like`, unless some learners were selected away."""
    dims = set(data[name].dims) - set(data[like].dims) if name in data else ()
    return next((str(dim) for dim in dims if data.sizes[dim] == learners_of(data)), None)


def pooled_error(data: "xr.Dataset") -> "xr.DataArray":
    """The standard error that the trials alone give a mean."""
    return data[POOLED_SE if POOLED_SE in data else "expected_value_se"]


def best_known(data: "xr.Dataset", show: str = "expected_value") -> "xr.DataArray":
    """The exact value where there is one, and otherwise the simulated."""
    return data[f"{show}_exact"].fillna(data[show])


def lacks_interval(data: "xr.Dataset") -> "xr.DataArray":
    """Mark the simulated means that have no interval, because their trials have shown no spread."""
    return data["expected_value"].notnull() & data["expected_value_low"].isnull()


def with_sample_sizes(data: "xr.Dataset") -> "xr.Dataset":
    """Make `trials` count only those that had a value, though at least 1 in a cell that has run.

    A value that came up, but in none of the kept trials that its estimate needs, counts as not run.
    """
    kept, valid = ([n for n in map(str, data.data_vars) if n.rstrip("_") == stem] for stem in (KEPT, "valid"))
    names = [*valid, *kept] if "expected_value" in data else [*kept, *valid]
    if not names or "trials" not in data:
        return data
    trials, counts = data["trials"], data[names[0]].variable
    lacks_values = (trials.variable > 0) & ((data[valid[0]] if valid else trials).variable == 0)
    sizes = counts.copy(data=np.maximum(counts.values, lacks_values.set_dims(counts.sizes).values))
    own = [dim for dim in counts.dims if dim not in trials.dims]
    sizes.attrs = trials.attrs | {OWN_DIMS: json.dumps(own)}
    return data.assign(trials=sizes).drop_vars(names)


def has_sample_sizes(data: "xr.Dataset") -> bool:
    """Whether `with_sample_sizes` has made `trials` count only those that had a value."""
    return OWN_DIMS in data["trials"].attrs


def cell_dims(data: "xr.Dataset") -> list[str]:
    """The dimensions along which the estimates come from different cells, and so from different trials."""
    own = set(json.loads(data["trials"].attrs.get(OWN_DIMS, "[]")))
    return [str(dim) for dim in data["trials"].dims if own.isdisjoint(str(dim).split(JOINED))]


def as_mean(data: "xr.Dataset", show: str) -> "xr.Dataset":
    """A variable that has a standard error, named so that it can be drawn and ranked as a mean is."""
    names = {name: name.replace(show, "expected_value") for name in [*estimate_names(show), f"{show}_se"]}
    kept = [
        STOPPED_EARLY,
        VALID_LEARNERS,
        *(["std_dev_exact", *PAIRING, *LEARNING[1:]] if show == "expected_value" else []),
    ]
    data = data[[*names, "trials", *(name for name in kept if name in data)]].rename(names)
    spread = data.get("std_dev_exact", data["expected_value"] * np.nan)
    return data.assign(std_dev_exact=spread, trials=data["trials"].assign_attrs({DERIVED: "yes"}))


def are_paired(*datasets: "xr.Dataset") -> bool:
    return all(PAIRED in data["trials"].attrs for data in datasets)


def compares_related_groups(data: "xr.Dataset", options: Sequence[Hashable]) -> bool:
    """Whether the options may be such groups. Their dimension is gone if it was joined with another."""
    marks = data["trials"].attrs
    return GROUPS_ARE_RELATED in marks and (marks[GROUPS] in options or marks[GROUPS] not in data.coords)


def looks_at(data: "xr.Dataset") -> int:
    return int(data["trials"].attrs.get(LOOKS, 1))


def spread_as(values: "xr.DataArray", like: "xr.DataArray") -> NDArray:
    return values.variable.set_dims(like.sizes).transpose(*like.dims).values

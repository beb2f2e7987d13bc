"""Every interval, difference, tie and ranking. No other package decides whether two numbers differ.

The functions for intervals take arrays. Those that compare take a measure's dataset, or any part of one,
and name a variable of it as `show`. They read that variable and those that `ranking_inputs` lists.
"""

from dicesim.core.statistics.against_exact import contradicts_mean, share_surprise
from dicesim.core.statistics.averages import average
from dicesim.core.statistics.differences import changes, difference
from dicesim.core.statistics.few_trials import (
    EVENTS_TO_TRUST_A_SPREAD,
    FewTrials,
    dominating_trials,
    dominating_trials_of_sums,
    events_in_contests,
    trials_for_events,
)
from dicesim.core.statistics.intervals import (
    INTERVAL_VERSION,
    NO_LIMITS,
    YES_OR_NO,
    Limits,
    interval_with_prizes,
    mean_half_width,
    mean_interval,
    proportions,
    share_half_width,
    student_multiplier,
    trials_for_share,
    wilson,
)
from dicesim.core.statistics.order_statistics import quantile_share, quantile_variables, quantiles
from dicesim.core.statistics.pairing import pairing_gain
from dicesim.core.statistics.rankings import check_goal, compare, rank
from dicesim.core.statistics.tolerances import FAMILY_WISE_ERROR, SOLVER_ERROR, Z95, clean_sum
from dicesim.core.statistics.variables import (
    DERIVED,
    LOOKS,
    MOST_LOOKS,
    PAIRED,
    PAIRING,
    RACE,
    RANKED_VARIABLES,
    STOPPED_EARLY,
    WIDEST_RANGE,
    as_mean,
    best_known,
    estimate_names,
    lacks_interval,
    ranking_inputs,
    with_sample_sizes,
)

__all__ = [
    "DERIVED",
    "EVENTS_TO_TRUST_A_SPREAD",
    "FAMILY_WISE_ERROR",
    "INTERVAL_VERSION",
    "LOOKS",
    "MOST_LOOKS",
    "NO_LIMITS",
    "PAIRED",
    "PAIRING",
    "RACE",
    "RANKED_VARIABLES",
    "SOLVER_ERROR",
    "STOPPED_EARLY",
    "WIDEST_RANGE",
    "YES_OR_NO",
    "Z95",
    "FewTrials",
    "Limits",
    "as_mean",
    "average",
    "best_known",
    "changes",
    "check_goal",
    "clean_sum",
    "compare",
    "contradicts_mean",
    "difference",
    "dominating_trials",
    "dominating_trials_of_sums",
    "estimate_names",
    "events_in_contests",
    "interval_with_prizes",
    "lacks_interval",
    "mean_half_width",
    "mean_interval",
    "pairing_gain",
    "proportions",
    "quantile_share",
    "quantile_variables",
    "quantiles",
    "rank",
    "ranking_inputs",
    "share_half_width",
    "share_surprise",
    "student_multiplier",
    "trials_for_events",
    "trials_for_share",
    "wilson",
    "with_sample_sizes",
]

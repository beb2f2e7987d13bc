import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dicesim.core.statistics import compare, difference, mean_interval, proportions, quantiles, rank, wilson
from dicesim.core.wording import places_of


def shares(successes, trials, dims=("option",)):
    successes = xr.DataArray(successes, dims=dims)
    return proportions(successes, xr.full_like(successes, trials))


def means(samples, dims):
    """A measure's dataset from raw trials, which run along the last axis."""
    mean, trials = samples.mean(-1), np.full(samples.shape[:-1], samples.shape[-1])
    error, low, high = mean_interval(mean, samples.std(-1, ddof=1), trials, np.isin(samples, (0, 1)).all(-1))
    parts = {"expected_value": mean, "expected_value_se": error, "trials": trials}
    parts |= {"expected_value_low": low, "expected_value_high": high}
    parts |= dict.fromkeys(["expected_value_exact", "std_dev_exact"], mean * np.nan)
    return xr.Dataset({name: (dims, values) for name, values in parts.items()})


@pytest.mark.parametrize("count", [0, 1, 22, 23, 50, 77, 78, 100])
def test_proportions_have_wilsons_interval_corrected_at_an_end_that_faces_few(count):
    data, test = shares([count], 100), stats.binomtest(count, 100)
    low = test.proportion_ci(method="wilsoncc" if count <= 22 else "wilson").low
    high = test.proportion_ci(method="wilsoncc" if count >= 78 else "wilson").high
    assert (data.expected_value_low[0], data.expected_value_high[0]) == pytest.approx((low, high))


def test_a_chance_is_covered_93_times_in_100_whatever_it_is_and_however_many_trials():
    """Coverage is at its least just outside an end of some count's interval, so those chances are tried."""
    for trials in [*range(1, 301), 400, 1000, 3000, 50_000]:
        low, high = wilson(np.arange(trials + 1) / trials, trials)
        assert (np.diff(low) > 0).all()
        assert (np.diff(high) > 0).all()
        chances = np.concatenate([low[1:] - 1e-13, high[:-1] + 1e-13])
        fewest, most = np.searchsorted(high, chances), np.searchsorted(low, chances, "right") - 1
        covered = stats.binom.cdf(most, trials, chances) - stats.binom.cdf(fewest - 1, trials, chances)
        assert covered.min() >= 0.93, trials


def test_a_proportion_of_no_trials_is_unknown_and_is_not_ruled_out():
    data = proportions(xr.DataArray([0, 90], dims="option"), xr.DataArray([0, 100], dims="option"))
    assert np.isnan(data.expected_value[0])
    assert rank(data, "option").standing.values.tolist() == [1, 1]


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_a_quantile_matches_numpy_and_its_interval_covers(share):
    samples = np.random.default_rng(1).geometric(0.01, (500, 300))
    counts = np.array([np.bincount(row, minlength=samples.max() + 1) for row in samples])
    found = quantiles(xr.DataArray(counts, {"outcome": range(counts.shape[1])}, ("run", "outcome")), share)
    assert (
        found.expected_value.values.tolist() == np.quantile(samples, share, 1, method="inverted_cdf").tolist()
    )
    truth = stats.geom.ppf(share, 0.01)
    assert 0.94 <= ((found.expected_value_low <= truth) & (truth <= found.expected_value_high)).mean() < 1


@pytest.mark.slow
def test_comparing_with_a_number_errs_in_at_most_5_percent_of_whole_sweeps():
    generator = np.random.default_rng(2)
    sweeps = [compare(shares(generator.binomial(400, 0.25, 12), 400), 0.25) for _ in range(100)]
    assert np.mean([signs.any() for signs in sweeps]) <= 0.08
    assert compare(shares([50, 100, 150], 400), 0.25).values.tolist() == [-1, 0, 1]


def test_comparing_two_datasets_is_ranking_them():
    data = means(
        np.random.default_rng(3).normal(
            np.linspace(0, 3, 20).reshape(10, 2).T[..., None] ** 3, 5, (2, 10, 50)
        ),
        ("side", "x"),
    )
    first = rank(data, "side").standing == 1
    signs = compare(data.isel(side=0), data.isel(side=1))
    assert signs.values.tolist() == (first.isel(side=0).astype(int) - first.isel(side=1)).values.tolist()
    assert set(signs.values) == {-1, 0}
    assert compare(data, data.isel(side=0, x=0)).dims == ("side", "x")


def test_options_may_span_several_dimensions():
    ranking = rank(shares([[10, 900], [500, 905]], 1000, ("a", "b")), ["a", "b"], places=3)
    assert ranking.standing.values.tolist() == [[4, 1], [3, 1]]


def test_an_event_never_seen_is_not_ruled_out_on_a_standard_error_of_zero():
    samples = np.zeros((2, 100))
    samples[1, :4] = 1
    assert rank(means(samples, ("option",)), "option").standing.values.tolist() == [1, 1]
    samples[0], samples[1] = 2, 3
    assert rank(means(samples, ("option",)), "option").standing.values.tolist() == [1, 1]


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=12), st.booleans())
def test_exact_standings_count_the_options_ahead(values, lowest):
    data = means(np.zeros((len(values), 2)), ("option",))
    data["expected_value_exact"] = "option", np.array(values) + 0.1 + 0.2 * np.arange(len(values)) * 1e-15
    found = rank(data, "option", lowest=lowest, places=len(values)).standing.values.tolist()
    assert found == [1 + sum(b < a if lowest else b > a for b in values) for a in values]


def test_identical_results_are_no_difference_seen():
    def ties(successes):
        ranking = rank(shares(successes, 100), "option", places=2)
        return [place.tie for place in places_of(ranking)]

    assert ties([0, 0]) + ties([50, 51, 0]) == ["no difference seen", "too close to call", ""]


def test_the_standard_errors_of_a_difference_add_in_squares():
    found = difference(shares([50], 100), shares([10], 100), share_trials=False)
    assert found.expected_value_se.item() == pytest.approx((0.25 / 99 + 0.09 / 99) ** 0.5)

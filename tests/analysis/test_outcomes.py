import json

import numpy as np
import pytest
from scipy import stats

from dicesim.core.statistics import student_multiplier
from dicesim.sweep.loading import load_sweep
from tests.support import ROOT, dice


def test_every_estimate_matches_scipy_on_the_raw_trials(run):
    sweep = dice("2d6-d8", "d4*3", trials=400)
    data = run(sweep)
    for index, (key, rules) in enumerate(load_sweep(sweep).rules.items()):
        trials, cell = rules.trials(key, 0, 400)["total"], data.isel(roll=index)
        interval = stats.t.interval(0.95, 399, trials.mean(), stats.sem(trials))
        assert [cell.expected_value_low, cell.expected_value_high] == pytest.approx(interval)
        assert cell.expected_value == pytest.approx(trials.mean())
        assert cell.expected_value_se == pytest.approx(stats.sem(trials))
        assert cell.std_dev == pytest.approx(trials.std(ddof=1))
        assert cell.counts.values.tolist() == [(trials == value).sum() for value in data.outcome.values]
        for name, dim, compare in (
            ("probability", "outcome", np.equal),
            ("at_least", "threshold", np.greater_equal),
        ):
            for value in data[dim].values:
                test, point = stats.binomtest(compare(trials, value).sum(), 400), cell.sel({dim: value})
                low = test.proportion_ci(method="wilsoncc" if test.k <= 22 else "wilson").low
                high = test.proportion_ci(method="wilsoncc" if test.n - test.k <= 22 else "wilson").high
                expected = [test.statistic, low, high]
                assert [point[name + end] for end in ("", "_low", "_high")] == pytest.approx(expected)


@pytest.mark.parametrize("trials", [[2, 30], [101, 1000, 10**15]])
def test_the_t_multiplier_matches_scipy(trials):
    assert student_multiplier(trials) == pytest.approx(stats.t.ppf(0.975, np.array(trials) - 1), rel=1e-7)


def test_the_riddler_sweep_gives_the_known_answer(run):
    d20 = run(ROOT / "configs/riddler.yaml", trials=1e6).sel(sides=20)
    three = d20.sel(strategy=["single", "advantage_of_disadvantage", "disadvantage_of_advantage"])
    assert three.expected_value_exact.values == pytest.approx([10.5, 9.8333375, 11.1666625], abs=1e-9)
    assert (abs(d20.expected_value - d20.expected_value_exact) < 4 * d20.expected_value_se).all()
    assert three.std_dev_exact[0] == pytest.approx(np.sqrt(399 / 12))
    assert (three.at_least_exact.sel(threshold=1) == 1).all()
    for variable in ("at_least", "at_least_exact"):
        assert (
            three[variable].sel(threshold=slice(2, 20)).argmax("strategy").values.tolist()
            == [2] * 12 + [0] * 7
        )
    assert json.loads(d20.attrs["sweep"])["trials"] == 10**6
    assert d20.attrs["complete"] is True


def test_outcomes_include_the_unseen_and_thresholds_fill_the_gaps(run):
    data = run(dice("10d6", "d2*100", trials=5))
    assert data.outcome.values.tolist() == [*range(10, 61), 100, 200]
    assert data.threshold.values.tolist() == list(range(10, 201))
    assert data.at_least_exact.sel(roll="10d6", threshold=60) == pytest.approx(6.0**-10, rel=1e-12)
    assert data.at_least_exact.sel(roll="d2*100", threshold=150) == 0.5


@pytest.mark.thorough
def test_thresholds_are_the_outcomes_when_there_would_be_too_many(run):
    assert run(dice("d2*100000")).threshold.values.tolist() == [100_000, 200_000]


def test_a_huge_offset_does_not_blur_the_spread(run):
    data = run(dice("d6+100000000000000000"))
    assert data.std_dev_exact.item() == pytest.approx(np.sqrt(35 / 12))
    assert data.std_dev.item() == pytest.approx(np.sqrt(35 / 12), rel=0.05)


def test_one_trial_has_a_mean_but_no_spread(run):
    data = run(dice("d6", trials=1))
    assert data.expected_value.item() in range(1, 7)
    assert np.isnan([data.std_dev.item(), data.expected_value_low.item()]).all()

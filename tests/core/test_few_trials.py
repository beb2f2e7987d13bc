"""Which means a few trials dominate."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicesim.core.measures.kinds import table_of
from dicesim.core.measures.record import Record
from dicesim.core.measures.table import Cells
from dicesim.core.measures.tally import Tally
from dicesim.core.statistics import dominating_trials, trials_for_events

D6 = dict.fromkeys(range(1, 7), 10_000)


def judged(*histograms):
    pairs = np.array([pair for counts in histograms for pair in sorted(counts.items())], np.int64).reshape(
        -1, 2
    )
    return dominating_trials(np.array(list(map(len, histograms))), *pairs.T)


def share_cautioned(samples):
    histograms = [dict(zip(*np.unique(sample, return_counts=True), strict=True)) for sample in samples]
    return (judged(*histograms).number > 0).mean()


@pytest.mark.parametrize(
    ("counts", "number"),
    [
        (D6 | {10**6: 2}, 2),
        (D6 | {-(10**6): 3}, 3),
        (D6 | {10**6: 200}, 0),
        (D6 | {100: 1}, 0),
        (D6, 0),
        ({0: 99_993, 1: 7}, 7),
        ({0: 99_989, 1: 11}, 0),
        ({0: 3, 1: 99_997}, 0),
        ({0: 1000}, 0),
        ({1: 97, 2: 3}, 0),
        ({}, 0),
    ],
)
def test_jackpots_and_rare_events_are_counted(counts, number):
    assert judged(counts).number.tolist() == [number]


def test_the_share_is_that_of_the_jackpots():
    assert judged(D6 | {10**6: 2}).share == pytest.approx([2e6 / (2e6 + 210_000)], rel=1e-4)
    assert trials_for_events(3, 100_000) == 3_000_000


@pytest.mark.slow
@pytest.mark.parametrize("trials", [30, 100, 1000, 20_000])
def test_ordinary_dice_draw_no_caution(trials):
    random, size = np.random.default_rng(1), (200, trials)
    exploding = 6 * (random.geometric(5 / 6, size) - 1) + random.integers(1, 6, size)
    for samples in (
        random.integers(1, 21, size),
        random.integers(-1, 2, size),
        random.geometric(1 / 6, size),
    ):
        assert share_cautioned(samples) <= (0.01 if trials < 100 else 0)
    assert share_cautioned(exploding) <= (0.02 if trials < 100 else 0)


@pytest.mark.parametrize("trials", [1000, 20_000])
def test_a_doubling_pot_nearly_always_does(trials):
    assert share_cautioned(2 ** np.random.default_rng(1).geometric(0.5, (200, trials))) > 0.98


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.lists(
        st.dictionaries(st.integers(-(2**62), 2**62), st.sampled_from([1, 2, 10**4, 10**12])), max_size=4
    )
)
def test_a_cell_is_judged_the_same_beside_others(histograms):
    together = judged(D6, *histograms).number[1:]
    assert together.tolist() == [judged(counts).number[0] for counts in histograms]


def test_a_tally_is_judged_entry_by_entry():
    tally, rows = Tally("rent", "rent", ("square",), (("a",), ("b",), ("c",))), np.zeros((1000, 3), np.int64)
    rows[:4, 0], rows[::2, 1] = 50, 7
    table = table_of(Cells({}, [Record(1000, {"rent": tally.count(rows, 0)})], [tally], [0], ()))
    assert table.few_trials([0]).number.tolist() == [[4, 0, 0]]

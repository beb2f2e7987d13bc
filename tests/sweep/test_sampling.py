"""Which cells a sample takes."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicesim.core.errors import InputError
from dicesim.sweep.loading import load_sweep
from dicesim.sweep.sampling import sampled_cells
from tests.support import sweep_file

AXES = {"count": "1..3", "sides": [4, 6, 8, 12], "bonus": "0..4"}
ROLLS = {"model": "dice", "trials": 1, "sweep": AXES, "params": {"roll": "${count}d$sides + $bonus"}}


def widest_gap(cells, sizes):
    """How much more one level has been used than another, in the worst prefix."""
    uses = (
        np.eye(size, dtype=int)[levels].cumsum(axis=0) for size, levels in zip(sizes, cells.T, strict=True)
    )
    return max(np.ptp(each, axis=1).max() for each in uses)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 5), min_size=1, max_size=4), st.integers(1, 60), st.integers(-5, 10**20))
def test_a_larger_sample_begins_with_a_smaller_one_and_ends_with_the_whole_grid(sizes, wanted, seed):
    whole = sampled_cells(sizes, math.prod(sizes) + 7, seed)
    assert sorted(whole) == list(product(*map(range, sizes)))
    assert sampled_cells(sizes, wanted, seed) == whole[:wanted]
    assert widest_gap(np.array(whole), sizes) <= 4


@pytest.mark.parametrize(
    "sizes", [[2] * 24, [3] * 24, [11] * 24, [100] * 24, [3] * 10, [2, 3, 5, 7, 11, 400]]
)
def test_levels_are_even_in_every_prefix_and_no_two_axes_go_together(sizes):
    cells = np.array(sampled_cells(sizes, 300, seed=3))
    assert len(np.unique(cells, axis=0)) == 300
    assert widest_gap(cells, sizes) <= 2
    # Independent draws would reach about 0.17 among so many pairs.
    assert np.abs(np.corrcoef(cells.T) - np.eye(len(sizes))).max() < 0.08


def test_a_few_cells_spread_over_the_whole_of_a_long_axis():
    for levels in np.transpose(sampled_cells([10_000] * 3, 60, seed=0)):
        assert np.ptp(np.bincount(levels // 2_500, minlength=4)) <= 3


def test_the_cells_depend_on_the_seed_and_never_change():
    assert sampled_cells([3, 1, 20, 2], 4, seed=0) == [
        (2, 0, 14, 1),
        (0, 0, 16, 0),
        (1, 0, 0, 1),
        (1, 0, 19, 0),
    ]
    assert sampled_cells([3, 1, 20, 2], 4, seed=1) != sampled_cells([3, 1, 20, 2], 4, seed=0)


def test_a_cell_has_the_key_that_it_has_in_the_grid():
    grid, sample = (load_sweep(ROLLS | more).resolved for more in ({}, {"sample": 12}))
    assert sample.keys == [grid.keys[grid.cell_with(sample.labels(cell))] for cell in range(12)]
    for sweep in (grid, sample):
        assert sweep.axes["sides"][sweep.levels()["sides"][7]] == sweep.labels(7)["sides"]


def test_the_limit_on_cells_applies_to_the_sample():
    axes = {f"a{n}": "1..1000" for n in range(24)}
    huge = ROLLS | {"sweep": axes, "params": {"roll": "d6" + "".join(f" + ${name}" for name in axes)}}
    assert load_sweep(huge | {"sample": 5}).resolved.size == 5
    assert load_sweep(ROLLS | {"sample": 10**12}).resolved.size == 60
    with pytest.raises(InputError, match="the sample is over the limit of 100,000"):
        load_sweep(huge | {"sample": 100_001})
    with pytest.raises(InputError, match="sample: 300"):
        load_sweep(huge)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        *(
            (f"sample: {bad}\nsweep: {{roll: [d4, d6]}}", "how many cells")
            for bad in (0, -1, 0.5, "true", "[3]")
        ),
        ("sample: 3\nparams: {roll: d6}", "Add some axes"),
        ("find: roll\nsample: 2\nsweep: {roll: [d4, d6]}", "among cannot use roll"),
        ("find: {among: sample, where: roll=d4}\nsample: 2\nsweep: {roll: [d4, d6]}", "nothing to find"),
    ],
)
def test_a_mistake_is_refused_with_its_line(lines, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        load_sweep(sweep_file(f"model: dice\ntrials: 1\n{lines}\n"))

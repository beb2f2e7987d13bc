from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from numba import njit
from scipy import stats

from dicesim.core import rng

KEY = rng.key_words("0123456789abcdef" + "fedcba9876543210")
# What the authors' C implementation gives from the state 1, 2, 3, 4.
XOSHIRO_OUTPUTS = [
    41943041,
    58720359,
    3588806011781223,
    3591011842654386,
    9228616714210784205,
    9973669472204895162,
    14011001112246962877,
    12406186145184390807,
    15849039046786891736,
    10450023813501588000,
]


def seeded(key=KEY, block=0):
    stream = rng.new_stream()
    rng.seed(stream, key, block)
    return stream


seed_lanes, fill_below = njit(rng.seed_lanes), njit(rng.fill_below)


def filled(n, length, offset=0, entry_type=np.int64, block=0):
    lanes, out = rng.new_lanes(), np.empty(length, entry_type)
    seed_lanes(lanes, KEY, block)
    fill_below(lanes, n, out, offset)
    return out


def assert_uniform(counts):
    assert stats.chisquare(counts).pvalue > 1e-6


def test_the_scalar_stream_gives_the_reference_outputs():
    stream = np.array([1, 2, 3, 4], np.uint64)
    assert [rng.next_word(stream) for _ in XOSHIRO_OUTPUTS] == XOSHIRO_OUTPUTS


def test_every_lane_is_the_scalar_generator():
    lanes = rng.new_lanes()
    seed_lanes(lanes, KEY, 5)
    streams = lanes.state.reshape(4, rng.LANES).T.copy()
    for _ in range(3):
        rng.step_lanes(lanes.state, lanes.words)
        expected = [rng.next_word(stream) for _ in range(len(lanes.words) // rng.LANES) for stream in streams]
        assert lanes.words.tolist() == expected


def test_lanes_are_spread_by_splitmix64():
    lanes = rng.new_lanes()
    seed_lanes(lanes, KEY, 0)
    state, expected = int(seeded()[0]), []
    for _ in range(rng.LANES):
        word = state = (state + 0x9E3779B97F4A7C15) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        expected.append(word ^ word >> 31)
    assert lanes.state[: rng.LANES].tolist() == expected


def test_each_bit_of_the_key_and_block_changes_half_of_every_word():
    keys = [rng.key_words(f"{1 << bit:032x}") for bit in range(128)]
    zero = rng.key_words("0" * 32)
    states = np.array([seeded(key) for key in keys] + [seeded(zero, 1 << bit) for bit in range(50)])
    flipped = np.bitwise_count(states ^ seeded(zero))
    assert flipped.min() >= 14
    assert flipped.max() <= 50
    assert abs(flipped.mean() - 32) < 0.7


def test_first_draws_of_neighbouring_blocks_are_independent():
    draws = np.array([rng.below(seeded(block=10**15 - block), 6) for block in range(20_000)])
    assert_uniform(np.bincount(6 * draws[::2] + draws[1::2]))


@pytest.mark.slow
@pytest.mark.parametrize("n", [2, 6, 20, 255, 256, 257, 1000])
def test_lane_draws_are_uniform(n):
    counts = np.bincount(filled(n, 1_000_003, offset=-3) + 3)
    assert len(counts) == n
    assert_uniform(counts)


@pytest.mark.slow
@pytest.mark.parametrize("lag", [1, 4, 128, 512])
def test_lane_draws_are_independent(lag):
    draws = filled(6, 2**19).reshape(-1, 2, lag)
    assert_uniform(np.bincount((6 * draws[:, 0] + draws[:, 1]).ravel()))


def test_rejection_removes_the_bias_of_32_bits():
    # Without rejection, multiples of 3 would come up twice as often as the rest.
    n, stream = 3 * 2**30, seeded()
    assert_uniform(np.bincount(filled(n, 30_000) % 3))
    assert_uniform(np.bincount([rng.below(stream, n) % 3 for _ in range(30_000)]))


@pytest.mark.slow
def test_rejection_removes_the_bias_of_16_bits():
    n = 240
    favoured = np.bincount(np.arange(2**16) * n >> 16) > 2**16 // n
    counts = sum(np.bincount(filled(n, 2**20, entry_type=np.int16, block=block)) for block in range(100))
    # Without rejection this would be 9 standard errors off.
    assert stats.binomtest(counts[favoured].sum(), counts.sum(), favoured.mean()).pvalue > 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("n", [1, 20, 1000])
def test_draws_do_not_depend_on_the_entry_type(n):
    assert np.array_equal(filled(n, 5000, -7, np.int16), filled(n, 5000, -7, np.int64))


@pytest.mark.parametrize(("n", "bits"), [(20, 16), (255, 16), (241, 16), (1000, 32), (3 * 2**30, 32)])
def test_lane_draws_follow_lemire_and_replace_each_runs_rejects_from_the_last(n, bits):
    lanes, pieces = rng.new_lanes(), []
    seed_lanes(lanes, KEY, 0)
    words = np.empty(rng.STEPS * rng.LANES, np.uint64)
    while len(pieces) < 4700:
        rng.step_lanes(lanes.state, words)
        run = words.view(f"u{bits // 8}").tolist()
        for at in reversed(range(len(run))):
            while run[at] * n % 2**bits < 2**bits % n:
                run[at] = int(rng.next_word(lanes.spare)) % 2**bits
        pieces += run
    assert filled(n, 4700).tolist() == [piece * n >> bits for piece in pieces[:4700]]


def test_shuffle_makes_every_order_equally_likely():
    stream, orders = seeded(), Counter()
    for _ in range(12_000):
        items = np.arange(4)
        rng.shuffle(stream, items)
        orders[tuple(items)] += 1
    assert_uniform([orders[order] for order in permutations(range(4))])


def test_streams_never_change():
    stream = seeded(block=7)
    assert [rng.below(stream, 1000) for _ in range(4)] == [687, 629, 855, 296]
    assert [int(filled(n, 10**5) @ np.arange(10**5)) for n in (100, 10**6)] == [
        248148103080,
        2511688033449201,
    ]

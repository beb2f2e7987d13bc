import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from dicesim.sweep.loading import load_sweep

PUBLISHED = json.loads((Path(__file__).parent / "published.json").read_text())
LONG_RUN = {"rolls": 100_000, "burn_in": 5_000, "decks": "random"}


def sweep(trials=1, axes=None, **params):
    return {"model": "monopoly-walk", "trials": trials, "sweep": axes, "params": params}


def cell(**params):
    ((key, rules),) = load_sweep(sweep(**params)).rules.items()
    return key, rules


def assert_simulation_matches_chain(key, rules, walks):
    totals = rules.totals(key, 0, walks)
    for name, exact in rules.solve().items():
        means, std_devs = map(np.array, totals[name].moments(walks))
        known = np.isfinite(exact.std_devs)
        spread = np.where(known, exact.std_devs, std_devs)
        often = exact.means * walks > 200 * np.maximum(1, spread**2 / np.maximum(exact.means, 1e-9))
        allowed = 5.5 * spread / np.sqrt(walks) + 1e-7 * np.abs(exact.means)
        assert np.all((np.abs(means - exact.means) <= allowed)[often]), name
        assert np.all(means[exact.means == 0] == 0), name
        assert std_devs[known & often] == pytest.approx(exact.std_devs[known & often], rel=0.25, abs=1e-3)


@pytest.mark.parametrize(
    ("table", "params", "tolerance"),
    [
        ("collins", {"board": "us"}, 2e-4),
        ("uk_leave", {}, 1e-7),
        ("us_stay", {"board": "US", "jail": "Stay"}, 1e-7),
    ],
)
def test_landings_match_the_published_tables(run, table, params, tolerance):
    data = run(sweep(300, **LONG_RUN, **params))
    assert 100 * data.expected_value_exact.values == pytest.approx(PUBLISHED[table], abs=tolerance)
    gap = abs(data.expected_value - np.array(PUBLISHED[table]) / 100)
    assert (gap <= 4.5 * data.expected_value_se + 1e-6).all()


def test_income_and_payback_match_collins(run):
    run(sweep(100, board="us", **LONG_RUN))
    rent, step, group_rent, payback = (
        xr.open_zarr(f"out/{name}.zarr").load()
        for name in ("square_rent", "square_payback", "rent", "payback")
    )
    for square, incomes in PUBLISHED["collins_income"].items():
        assert rent.expected_value_exact.sel(square=int(square)).values == pytest.approx(incomes, abs=1e-4)
    for square, income in PUBLISHED["collins_one_station"].items():
        station = rent.expected_value_exact.sel(square=int(square))
        assert station.sel(level="single") == pytest.approx(income, abs=1e-4)
        assert station.sel(level="hotel").isnull()
    for square, rolls in PUBLISHED["collins_third_house"].items():
        third = step.sel(square=int(square), level="3_houses")
        assert third.expected_value_exact == pytest.approx(rolls, abs=0.01)
        assert abs(third.expected_value - rolls) < 4.5 * third.expected_value_se + 0.01
        assert third.expected_value_low < third.expected_value < third.expected_value_high
    hotels = sum(PUBLISHED["collins_income"][square][-1] for square in ("16", "18", "19"))
    orange = {"group": "orange", "level": "hotel"}
    assert group_rent.expected_value_exact.sel(orange) == pytest.approx(hotels, abs=3e-4)
    assert payback.expected_value_exact.sel(orange) == pytest.approx((560 + 1500) / hotels, rel=1e-5)


def test_a_bare_board_is_even_and_groups_sum_to_one(run):
    data = run(sweep(20, decks="none", go_to_jail=False, doubles_to_jail=0))
    assert data.expected_value_exact.values == pytest.approx([0.025] * 40 + [0], abs=1e-12)
    groups = xr.open_zarr("out/groups.zarr")
    assert groups.expected_value.sum().values == pytest.approx(1)
    assert groups.expected_value_exact.sel(group="station").values == pytest.approx(0.1)


def test_the_first_roll_is_two_dice_with_a_binomial_spread():
    exact = cell(rolls=1, burn_in=0, decks="none")[1].solve()["landings"]
    chances = np.bincount([a + b for a, b in product(range(1, 7), repeat=2)], minlength=41) / 36
    assert exact.means == pytest.approx(chances)
    assert exact.std_devs == pytest.approx(np.sqrt(chances * (1 - chances)))


@pytest.mark.slow
def test_simulation_matches_the_chain_under_every_combination_of_switches():
    switches = dict.fromkeys(("board", "go_to_jail", "jail", "roll_after_jail_doubles", "take_chance"), "all")
    axes = switches | {"decks": ["random", "none"], "doubles_to_jail": [0, 1, 3]}
    for key, rules in load_sweep(sweep(axes=axes, rolls=2000, burn_in=3)).rules.items():
        assert_simulation_matches_chain(key, rules, 1000)


@pytest.mark.thorough
@pytest.mark.parametrize("count_by", ["turn", "turn_landings"])
def test_simulation_matches_the_chain_by_turn(count_by):
    axes = {"jail": "all", "roll_after_jail_doubles": "all", "doubles_to_jail": [0, 1, 3], "sides": [2, 6]}
    params = {"count_by": count_by, "decks": "random", "take_chance": True, "rolls": 500, "burn_in": 2}
    for key, rules in load_sweep(sweep(axes=axes, **params)).rules.items():
        assert_simulation_matches_chain(key, rules, 2000)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.sampled_from([1, 2, 7, 25]), st.integers(0, 4), st.integers(1, 30), st.integers(0, 5))
def test_simulation_matches_the_chain_for_short_walks_and_other_dice(sides, doubles, rolls, burn_in):
    params = {"sides": sides, "doubles_to_jail": doubles, "rolls": rolls, "burn_in": burn_in}
    assert_simulation_matches_chain(*cell(board="us", decks="random", jail="stay", **params), 10_000)


def test_shuffled_decks_deal_every_card_once_before_any_again():
    board = Path(__file__).parents[3] / "dicesim/games/monopoly_board/boards/uk.yaml"
    text = board.read_text().replace("kind: chance", "kind: parking")
    text = text[: text.index("\nchest:")] + "\nchest: [{advance_to: 30}, {cash: 1}, {cash: 2}, {cash: 3}]"
    Path("board.yaml").write_text(text)
    # Always moving 2, the token draws on square 2 alone, and one card in four skips it to square 30.
    key, rules = cell(board="board.yaml", burn_in=0, go_to_jail=False, doubles_to_jail=0, sides=1, rolls=500)
    landings = rules.trials(key, 0, 50)["landings"]
    stayed, moved = landings[:, 2], landings[:, 30] - landings[:, 28]
    assert np.abs(stayed - 3 * moved).max() <= 6
    assert stayed.min() > 20


@pytest.mark.thorough
def test_intervals_for_shuffled_decks_cover_close_to_95_percent(run):
    key, rules = cell(rolls=3000, burn_in=200)
    truth = np.array(rules.totals(key, 0, 60_000)["landings"].moments(60_000)[0]) / 3000
    # Cells that differ in their burn-in alone are independent samples of the same long run.
    data = run(sweep(30, {"burn_in": "201..500"}, rolls=3000)).drop_sel(square=30)
    truth = np.delete(truth, 30)
    covered = (data.expected_value_low <= truth) & (truth <= data.expected_value_high)
    assert 0.94 < covered.mean() < 0.96
    assert covered.mean("burn_in").min() > 0.9
    assert data.expected_value_exact.isnull().all()


def test_square_names_follow_the_board(run):
    run(sweep(2, {"jail": "all", "board": "all"}, rolls=10))
    names = xr.open_zarr("out/landings.zarr").square_name
    assert names.dims == ("board", "square")
    assert names.sel(square=24).values.tolist() == ["Trafalgar Square", "Illinois Avenue"]


def test_keys_and_counts_are_pinned():
    key, rules = cell()
    assert key == "b649aaba63d948ba2e40c4ce807db6ec"
    assert rules.totals(key, 0, 3)["landings"].sums[::10] == (885, 641, 868, 0, 1197)

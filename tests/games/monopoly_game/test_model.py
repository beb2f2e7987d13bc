"""Whole games as a user meets them: fairness, movement, refusals, stories and stored results."""

import re

import numpy as np
import pytest
from scipy import stats

from dicesim.core.errors import InputError
from dicesim.games.monopoly_game.kernel.play import one_turn
from dicesim.sweep.loading import load_sweep
from tests.games.monopoly_game.table import board_with, built, cell, three_players, uk_board


@pytest.mark.slow
def test_equal_players_in_shuffled_seats_win_equally_often_though_seats_differ():
    key, rules = cell(seats="shuffled", max_rounds=200)
    games = rules.trials(key, 0, 40_000)
    assert stats.chisquare(games["wins"].sum(axis=0)).pvalue > 1e-3
    assert stats.chisquare(games["wins_by_seat"].sum(axis=0)).pvalue < 1e-3
    for name in ("wins", "wins_by_seat"):
        assert (games[name].sum(axis=1) == games["finished"]).all()
    assert (np.sort(games["finish"][games["finished"] == 1]) == [1, 2, 3, 4]).all()


@pytest.mark.slow
@pytest.mark.parametrize("jail", ["leave", "stay"])
def test_without_money_worries_tokens_move_as_in_the_exact_walk(jail):
    decks = {d: [card for card in uk_board()[d] if card != "get_out_of_jail"] for d in ("chance", "chest")}
    board, players = board_with(**decks), [{"strategy": {"preset": "passive", "jail": jail}}] * 2
    walk = {"board": board, "decks": "random", "jail": jail}
    (exact,) = load_sweep({"model": "monopoly-walk", "trials": 1, "params": walk}).rules.values()
    shares = exact.solve()["landings"].means
    key, rules = cell(board=board, players=players, starting_cash=10**9, max_rounds=4000)
    landings = np.zeros(41)
    for trial in range(30):
        game = rules.begin(key, trial)
        while one_turn(game):
            pass
        landings += game["landings"]
    # Five standard errors of 270,000 throws, and twice that in jail, where throws come in runs.
    shares = shares / shares.sum()
    allowed = 5 * np.sqrt(shares / landings.sum()) * ([1] * 40 + [2])
    assert (abs(landings / landings.sum() - shares) <= allowed + 1e-12).all()


@pytest.mark.parametrize(
    ("holdings", "cause"),
    [
        ([{"deeds": [39], "buildings": {"Mayfair": "hotel"}}], "incomplete without Park Lane"),
        ([{"deeds": ["Mayfair"]}, {"deeds": ["dark blue"]}], "Mayfair is owned twice, by Ann and Bob"),
        ([{"deeds": ["brown"], "buildings": {"Old Kent Road": 2}}], "must be even"),
        ([built(brown=1) | {"mortgaged": [3]}], "Whitechapel Road in its set is mortgaged"),
        ([built(stations=1)], "not a street"),
        ([built(brown=6)], "5"),
        ([{"buildings": {"brown": 1}}], "not among the deeds"),
        ([{"mortgaged": ["Mayfair"]}], "not among the deeds"),
        ([{"deeds": ["Go"]}], "cannot be owned"),
        ([{"deeds": ["Mayfare"]}], "Mayfair"),
        ([built(red=4, yellow=4), built(green=3)], "33 houses"),
        ([built(red=5, yellow=5, green=5), built(brown=5, dark_blue=5)], "13 hotels"),
        ([{"jail_cards": 2}, {"jail_cards": 1}], "3 Get Out of Jail cards"),
        ([{"square": "Go To Jail"}], "in_jail"),
        ([{"square": "Mayfair", "in_jail": True}], "in jail cannot be on Mayfair"),
        ([{"square": 40}], "no square"),
        ([{"cash": -1}], "cash"),
        ([{}, {}, {}, "Dee"], "no player 'Dee'"),
        ([{"strategy": "cautios"}], "cautious"),
        ([{"strategy": {"reserv": 1}}], "reserve"),
        ([{"strategy": {"reserve": -1}}], "reserve"),
        ([{"strategy": {"groups": ["ornage"]}}], "orange"),
        ([{"strategy": {"buying": "favoured"}}], "needs some `groups`"),
        ([{"strategy": {"bidding": -1}}], "bidding"),
        ([{"strategy": {"bidding": float("nan")}}], "bidding|nan"),
        ([{"strategy": {"building": 6}}], "building"),
        ([{"strategy": {"jail": "escape"}}], "adaptive"),
    ],
)
def test_an_impossible_position_or_strategy_is_refused_with_its_cause(holdings, cause):
    with pytest.raises(InputError, match=cause):
        cell(**three_players(*holdings))


@pytest.mark.parametrize(
    ("players", "cause"),
    [(1, "2 to 8"), (9, "2 to 8"), (["Ann", "ann"], "share a name"), (["cautious", "Bob"], "strategy")],
)
def test_impossible_players_are_refused(players, cause):
    with pytest.raises(InputError, match=cause):
        cell(players=players)


def test_a_story_ends_as_its_measures_say():
    key, rules = cell(players=["Ann", "Bob", "Cy"], seats="shuffled", max_rounds=45)
    games = rules.trials(key, 0, 12)
    assert set(games["finished"]) == {0, 1}
    for trial in range(12):
        story = rules.story(key, trial)
        ruined = re.findall(r"(\w+) is bankrupt", "\n".join(story))
        places = dict(zip(rules.names, games["finish"][trial].tolist(), strict=True))
        assert [places[name] for name in ruined] == [3, 2][: len(ruined)]
        assert games["finished"][trial] == (len(ruined) == 2)
        ending = f"{min(places, key=places.get)} wins" if len(ruined) == 2 else "Unfinished"
        assert story[-1].startswith(f"{ending} after {games['rounds'][trial]} rounds")
        assert [line for line in story if line.startswith("Round")][-1].startswith(
            f"Round {games['rounds'][trial]},"
        )


def test_a_story_names_buildings_debts_and_time_in_jail():
    ann = built(100, brown=4) | {"in_jail": True, "strategy": {"reserve": 0, "jail": "stay"}}
    bob = built(0, light_blue=1) | {"square": 29}
    key, rules = cell(**three_players(ann, bob, built(green=5, dark_blue=5), max_rounds=1))
    told = {line.strip() for trial in range(60) for line in rules.story(key, trial)}
    assert told >= {
        "Ann stays in jail",
        "Ann builds a hotel on Old Kent Road for 50",
        "Bob is bankrupt, owing Cy 2,000",
        "Bob sells a house on Euston Road for 25",
        "Unfinished after 1 round: 1. Cy, 2. Ann, 3. Bob",
    }


def test_replay_tells_the_game_that_was_counted(run, cli):
    data = run({"model": "monopoly-game", "trials": 1, "params": {"players": ["Ann", "Bob"], "salary": 0}})
    (winner,) = data.player.values[data.expected_value.values == 1]
    told = cli("replay", "out", "--range", 0)
    assert "Round 1, Ann (cash 1,500)" in told.out
    assert f"{winner} wins after" in told.out


def test_an_absent_player_is_nan(run):
    wins = run({"model": "monopoly-game", "trials": 50, "sweep": {"players": [2, 3]}}).expected_value
    assert np.isnan(wins.transpose(..., "player").values).tolist() == [[False, False, True], [False] * 3]


def test_names_and_spelt_out_defaults_do_not_change_a_cell():
    assert cell()[0] == cell(players=list("ABCD"), salary=200, starting_cash=1500, position={"turn": "A"})[0]


VARIED = {
    "board": "us",
    "players": [{"strategy": s} for s in ("cautious", "aggressive", {"groups": ["orange"]})],
    "seats": "shuffled",
    "free_parking": True,
}
UNDER_WAY = three_players(
    built(orange=3), built(brown=5), {"deeds": ["green"], "strategy": "standard"}, "Bob"
)


@pytest.mark.parametrize(
    ("params", "pinned_key", "wins", "rounds"),
    [
        ({}, "6b40e039bd36dc6e48d8c64930473d48", [142, 123, 122, 113], 25712),
        (VARIED, "30602b10b9d18f1c7d02c01042c768cb", [78, 207, 213], 27074),
        (UNDER_WAY, "f696c622d8e24dacb34f279264f750b4", [70, 0, 429], 35461),
    ],
)
def test_keys_and_counts_are_pinned(params, pinned_key, wins, rounds):
    """A change here must raise the model's version."""
    key, rules = cell(**params)
    games = rules.trials(key, 0, 500)
    assert (key, games["wins"].sum(axis=0).tolist(), games["rounds"].sum()) == (pinned_key, wins, rounds)
    assert (rules.trials(key, 497, 500)["rounds"] == games["rounds"][497:]).all()

"""A scenario for each rule, with amounts worked out from the rule book and the title deeds."""

import pytest

from dicesim.games.monopoly_game.inputs.state import BANK
from tests.games.monopoly_game.table import (
    ANN,
    BOB,
    CY,
    JAILED,
    Table,
    board_with,
    built,
    cell,
    three_players,
)

BUYER = {"strategy": "standard"}
BUILDER = {"strategy": {"reserve": 0}}
PRISONER = {"in_jail": True}
ALL_HOUSES = built(red=4, yellow=4, dark_blue=4)


@pytest.mark.slow
@pytest.mark.parametrize(("square", "cash"), [(39, 1500), (0, 1700), (1, 1700)])
def test_reaching_or_passing_go_pays_one_salary(square, cash):
    assert Table().land(square).cash == [cash, 1500, 1500]


def test_leaving_go_pays_nothing():
    assert Table().throw(1, 2).cash[ANN] == 1500


def test_a_deed_is_bought_at_its_printed_price():
    table = Table(BUYER, BUYER).land(39)
    assert (table.cash, table.owners(39)) == ([1100, 1500, 1500], [ANN])


def test_a_declined_deed_goes_to_the_highest_bidder_for_just_over_the_next_bid():
    table = Table({}, {"strategy": {"bidding": 0.5}}, BUYER).land(39)
    assert (table.cash, table.owners(39)) == ([1500, 1500, 1299], [CY])


def test_the_player_who_declined_may_bid():
    table = Table(BUYER | {"cash": 300}).land(39)
    assert (table.cash[ANN], table.owners(39)) == (299, [ANN])


def test_equal_bids_go_to_the_next_in_turn_and_no_bids_to_nobody():
    assert Table({}, BUYER, BUYER).land(39).cash == [1500, 1100, 1500]
    assert Table().land(39).owners(39) == [BANK]


@pytest.mark.parametrize(
    ("holding", "square", "rent"),
    [
        ({"deeds": [39]}, 39, 50),
        ({"deeds": [37, 39]}, 39, 100),
        ({"deeds": [37, 39], "mortgaged": [37]}, 39, 100),
        ({"deeds": [37, 39], "mortgaged": [39]}, 39, 0),
        ({"deeds": [37, 39], "buildings": {"Park Lane": 1}}, 39, 100),
        ({"deeds": [39], "in_jail": True}, 39, 50),
        *[(built(orange=n), 19, rent) for n, rent in enumerate([32, 80, 220, 600, 800, 1000])],
        *[({"deeds": [5, 15, 25, 35][: n + 1]}, 5, rent) for n, rent in enumerate([25, 50, 100, 200])],
        ({"deeds": [5, 15], "mortgaged": [15]}, 5, 50),
        ({"deeds": [12]}, 12, 4 * 3),
        ({"deeds": [12, 28]}, 12, 10 * 3),
    ],
)
def test_rent_is_what_the_deed_says(holding, square, rent):
    assert Table({}, holding).land(square).cash == [1500 - rent, 1500 + rent, 1500]


def test_an_owner_pays_no_rent():
    assert Table(built(0, orange=5)).land(19).cash == [0, 1500, 1500]


@pytest.mark.parametrize(("square", "tax"), [(4, 200), (38, 100), (10, 0), (20, 0)])
def test_taxes_are_paid_and_resting_places_are_free(square, tax):
    table = Table().land(square)
    assert (table.cash, table.square) == ([1500 - tax, 1500, 1500], square)


@pytest.mark.parametrize(
    ("board", "card", "ends_on", "gains"),
    [
        ("uk", (7, "ADVANCE_TO", 0), 0, [200, 0, 0]),
        ("uk", (7, "ADVANCE_TO", 24), 24, [0, 0, 0]),
        ("uk", (36, "ADVANCE_TO", 24), 24, [200, 0, 0]),
        ("uk", (7, "ADVANCE_TO", 39), 39, [-50, 50, 0]),
        ("uk", (33, "BACK_TO"), 1, [0, 0, 0]),
        ("uk", (7, "BACK"), 4, [-200, 0, 0]),
        ("uk", (36, "GO_TO_JAIL"), JAILED, [0, 0, 0]),
        ("uk", (7, "CASH", 150), 7, [150, 0, 0]),
        ("uk", (7, "CASH", -15), 7, [-15, 0, 0]),
        ("uk", (17, "FINE_OR_CHANCE"), 17, [-10, 0, 0]),
        ("uk", (17, "EACH_PLAYER"), 17, [20, -10, -10]),
        ("us", (7, "EACH_PLAYER"), 7, [-100, 50, 50]),
        ("us", (7, "NEAREST", 1), 15, [-50, 50, 0]),
        ("us", (36, "NEAREST", 1), 5, [200, 0, 0]),
    ],
)
def test_a_card_does_what_it_says(board, card, ends_on, gains):
    table = Table({}, {"deeds": [15, 39]}, board=board).draw(*card)
    assert (table.square, [cash - 1500 for cash in table.cash]) == (ends_on, gains)


def test_the_nearest_utility_charges_ten_times_a_fresh_throw():
    tables = (Table({}, {"deeds": [12]}, board="us", trial=trial) for trial in range(30))
    rents = {table.draw(7, "NEAREST", 2).cash[BOB] - 1500 for table in tables}
    assert len(rents) > 4
    assert rents <= set(range(20, 121, 10))


def test_repairs_count_only_the_drawers_houses_and_hotels():
    table = Table(built(brown=5, orange=2), built(red=1)).draw(7, "REPAIRS", 40)
    assert table.cash == [1500 - 2 * 115 - 6 * 40, 1500, 1500]


def test_going_back_onto_a_card_square_draws_again():
    table = Table(board=board_with(chest=[{"cash": 7}])).draw(36, "BACK")
    assert (table.square, table.cash[ANN]) == (33, 1507)


def test_a_deck_cycles_without_a_held_card():
    table = Table(board=board_with(chance=["get_out_of_jail", {"cash": 1}, {"cash": 2}]))
    table.draw(7, "GET_OUT_OF_JAIL")
    for _ in range(6):
        table.land(7)
    assert table.told("CARD") in ([1, 2] * 3, [2, 1] * 3)
    assert table.game["jail_cards"][ANN] == 1


@pytest.mark.parametrize("draws_meanwhile", range(5))
def test_a_used_jail_card_goes_to_the_bottom_of_its_deck(draws_meanwhile):
    table = Table(board=board_with(chance=["get_out_of_jail", *({"cash": n} for n in (1, 2, 3))]))
    table.draw(7, "GET_OUT_OF_JAIL")
    for _ in range(draws_meanwhile):
        table.land(7)
    table.land(30).throw(1, 2).throw(1, 2).throw(1, 2)
    assert [table.land(7).game["jail_cards"][ANN] for _ in range(4)] == [0, 0, 0, 1]
    assert table.told("CARD")[3:] == table.told("CARD")[:-3]


def test_go_to_jail_pays_no_salary_and_ends_a_run_of_doubles():
    table = Table({"square": 26}).throw(2, 2)
    assert (table.square, table.cash[ANN], table.of_players("doubles")[ANN]) == (JAILED, 1500, 0)


def test_a_third_double_jails_without_moving():
    table = Table({"square": 27}).throw(2, 2).throw(2, 2)
    assert table.square == 35
    assert (table.throw(3, 3).square, table.cash[ANN]) == (JAILED, 1500)


def test_doubles_and_only_doubles_earn_another_throw():
    lengths = set()
    for trial in range(40):
        table = Table(trial=trial).turn()
        doubles = [a == b for a, b in zip(table.told("THROW", "other"), table.told("THROW"), strict=True)]
        assert all(doubles[:-1])
        assert not doubles[-1] or table.square == JAILED
        lengths.add(len(doubles))
    assert {1, 2} <= lengths <= {1, 2, 3}


def test_doubles_free_a_prisoner_without_a_fine_or_another_throw():
    table = Table(PRISONER).throw(2, 2)
    assert (table.square, table.cash[ANN], table.of_players("doubles")[ANN]) == (14, 1500, 0)


@pytest.mark.parametrize(("cards", "cash"), [(0, 1450), (1, 1500)])
def test_the_third_failed_try_costs_the_fine_or_a_card_and_moves(cards, cash):
    table = Table(PRISONER | {"jail_cards": cards}).throw(1, 2).throw(1, 2)
    assert (table.square, table.cash[ANN]) == (JAILED, 1500)
    assert (table.throw(1, 2).square, table.cash[ANN], table.game["jail_cards"][ANN]) == (13, cash, 0)


@pytest.mark.parametrize(
    ("holding", "fines", "cards_used"), [({}, [50], 0), ({"jail_cards": 2}, [], 1), ({"cash": 49}, [], 0)]
)
def test_a_prisoner_may_leave_before_throwing_with_the_fine_or_a_card(holding, fines, cards_used):
    table = Table(PRISONER | holding).turn()
    assert (table.told("FINE"), len(table.told("USE_JAIL_CARD"))) == (fines, cards_used)


def test_a_prisoner_who_cannot_pay_the_last_fine_is_bankrupt_and_does_not_move():
    table = Table(PRISONER | {"cash": 49}).throw(1, 2).throw(1, 2).throw(1, 2)
    assert (table.of_players("place"), table.told("ARRIVE")) == ([3, 0, 0], [])


@pytest.mark.parametrize("count", range(17))
def test_building_is_even_up_to_one_hotel_a_street(count):
    table = Table(built(100 * count, orange=0) | BUILDER).manage()
    levels, bought = table.levels(16, 18, 19), min(count, 15)
    assert sorted(levels) == [(bought + extra) // 3 for extra in range(3)]
    assert table.cash[ANN] == 100 * (count - bought)
    assert table.stock == (32 - sum(n for n in levels if n < 5), 12 - levels.count(5))


@pytest.mark.parametrize(
    "holding",
    [
        {"deeds": [16, 18]},
        {"deeds": ["stations", "utilities"]},
        {"deeds": [1, 3], "mortgaged": [1], "cash": 32},
        {"deeds": [6, 8, 9], "mortgaged": [9], "cash": 65},
    ],
)
def test_building_needs_a_whole_unmortgaged_colour_group(holding):
    assert Table(holding | BUILDER).manage().stock == (32, 12)


def test_there_are_32_houses_and_no_hotel_without_four_of_them():
    assert Table(built(9000, brown=0) | BUILDER, ALL_HOUSES).manage().levels(1, 3) == [0, 0]
    table = Table(built(9000, brown=0) | BUILDER, built(red=4, yellow=4, dark_blue=3)).manage()
    assert (table.levels(1, 3), table.stock) == ([1, 1], (0, 12))


def test_there_are_12_hotels():
    table = Table(built(9000, brown=0) | BUILDER, built(red=5, yellow=5, green=5, dark_blue=5)).manage()
    assert (sorted(table.levels(1, 3)), table.stock) == ([4, 5], (28, 0))


def test_a_hotel_returns_its_houses_to_an_empty_bank():
    table = Table(built(100, brown=4) | BUILDER, built(red=4, yellow=4)).manage()
    assert (table.levels(1, 3), table.stock) == ([5, 5], (8, 10))


@pytest.mark.parametrize(("level", "left", "stock"), [(2, [0, 1, 1], (30, 12)), (5, [3, 4, 4], (21, 12))])
def test_buildings_are_sold_evenly_at_half_price(level, left, stock):
    table = Table(built(0, orange=level)).land(4)
    assert (sorted(table.levels(16, 18, 19)), table.stock, table.mortgaged) == (left, stock, [])
    assert table.cash[ANN] == 0


def test_hotels_are_sold_whole_in_a_housing_shortage():
    table = Table(built(50, orange=5), ALL_HOUSES).land(38)
    assert (table.levels(16, 18, 19), table.cash[ANN], table.stock) == ([0, 0, 0], 700, (0, 12))


def test_a_mortgage_raises_half_the_price():
    table = Table({"cash": 0, "deeds": [37]}).land(38)
    assert (table.cash[ANN], table.mortgaged) == (75, [37])


def test_a_street_is_mortgaged_only_once_its_group_is_bare():
    table = Table(built(20, brown=1)).land(38)
    assert (table.levels(1, 3), len(table.mortgaged), table.cash[ANN]) == ([0, 0], 1, 0)


@pytest.mark.parametrize(("square", "cost"), [(39, 220), (37, 193), (12, 83)])
def test_lifting_a_mortgage_costs_a_tenth_more(square, cost):
    holding = {"deeds": [square], "mortgaged": [square]} | BUILDER
    assert Table(holding | {"cash": cost - 1}).manage().mortgaged == [square]
    table = Table(holding | {"cash": cost}).manage()
    assert (table.cash[ANN], table.mortgaged) == (0, [])


def test_paying_with_the_last_coin_is_not_bankruptcy():
    table = Table({"cash": 70, "deeds": [1]}).land(38)
    assert (table.cash[ANN], table.of_players("place")) == (0, [0, 0, 0])


def test_a_creditor_takes_everything_and_pays_interest_on_mortgages():
    debtor = {"cash": 10, "deeds": [1, 3, 5], "buildings": {"brown": 2}, "mortgaged": [5], "jail_cards": 1}
    table = Table(debtor, built(dark_blue=5)).land(39)
    assert table.cash == [0, 1500 + 10 + 4 * 25 - 10, 1500]
    assert (table.owners(1, 3, 5), table.mortgaged, table.stock) == ([BOB] * 3, [5], (32, 10))
    assert (table.game["jail_cards"][:3].tolist(), table.of_players("place")) == ([0, 1, 0], [3, 0, 0])


def test_inherited_interest_can_ruin_the_creditor():
    debtor = {"cash": 0, "deeds": ["green"], "mortgaged": ["green"]}
    table = Table(debtor, {"cash": 0, "deeds": [3]}).land(3)
    assert (table.of_players("place"), table.owners(3, 31)) == ([3, 2, 0], [BANK, BANK])


def test_the_bank_auctions_a_bankrupts_deeds_free_of_mortgages():
    debtor = {"cash": 10, "deeds": [39], "mortgaged": [39], "jail_cards": 1}
    table = Table(debtor, BUYER, {"strategy": {"bidding": 0.5}}).land(4)
    assert (table.cash, table.owners(39), table.mortgaged) == ([0, 1299, 1500], [BOB], [])
    assert not table.game["jail_cards"].any()
    assert (table.game["decks"]["holder"] < 0).all()


def test_a_birthday_can_ruin_a_guest_who_then_neither_pays_nor_plays():
    table = Table({}, {"cash": 4}).draw(17, "EACH_PLAYER").draw(17, "EACH_PLAYER")
    assert (table.cash, table.of_players("place")) == ([1524, 0, 1480], [0, 3, 0])
    assert set(table.turn().turn().told("THROW", "player")) == {ANN, CY}


@pytest.mark.parametrize(("rule", "first", "second"), [(False, 0, 0), (True, 265, 0), (500, 500, 500)])
def test_free_parking_pays_what_the_house_rule_says(rule, first, second):
    table = Table(PRISONER | BUYER, free_parking=rule).throw(1, 2).throw(1, 2).throw(1, 2)
    table.land(4).draw(7, "CASH", -15).land(20, BOB).land(20, CY)
    assert table.cash == [1500 - 265 - 140, 1500 + first, 1500 + second]


def test_without_auctions_a_declined_deed_stays_with_the_bank():
    assert Table({}, BUYER, auctions=False).land(39).owners(39) == [BANK]


def test_starting_cash_and_salary_can_be_changed():
    assert Table({}, {"cash": 5}, starting_cash=700, salary=30).land(0).cash == [730, 5, 700]


def test_a_position_says_whose_turn_it_is():
    assert list(dict.fromkeys(Table(turn="Cy").turn().turn().told("THROW", "player"))) == [CY, ANN]


def test_at_the_round_limit_nobody_wins_and_net_worth_ranks():
    # Bob is worth 650: a deed of 100, a hotel of 500, and 50 for a mortgaged deed.
    kinds = [{"name": f"Rest {n}", "kind": "parking"} for n in range(40)]
    street = {"kind": "street", "price": 100, "house_cost": 100, "rent": [0] * 6}
    kinds[0], kinds[10] = {"name": "Go", "kind": "go"}, {"name": "Jail", "kind": "jail"}
    kinds[37:] = [street | {"name": name, "group": name} for name in "abc"]
    board = board_with(squares=kinds, chance=[], chest=[])
    bob = {"cash": 0, "deeds": ["a", "b"], "buildings": {"a": 5}, "mortgaged": ["b"]}
    for cy, places in ((649, [1, 2, 3]), (650, [1, 2, 2]), (651, [1, 3, 2])):
        key, rules = cell(**three_players({}, bob, {"cash": cy}, board=board, max_rounds=1))
        games = rules.trials(key, 0, 20)
        assert games["finish"].tolist() == [places] * 20
        assert games["rounds"].tolist() == [1] * 20
        assert not any(games[name].any() for name in ("wins", "wins_by_seat", "finished"))

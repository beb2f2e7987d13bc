"""What holds after every turn of whole games, judged from the events and the board alone."""

import numpy as np
import pytest

from dicesim.games.monopoly_board.board import Kind
from dicesim.games.monopoly_game.inputs.state import BANK, GAME, JACKPOT, MOST_EVENTS, Event
from dicesim.games.monopoly_game.kernel.play import one_turn
from tests.games.monopoly_game.table import built, cell, three_players

MIXED = [
    {"strategy": s} for s in ("aggressive", "cautious", {"groups": ["orange"], "jail": "stay"}, "passive")
]
KEEN = {"strategy": "aggressive"}
SETTINGS = {
    "official": {},
    "two": {"players": 2, "board": "us", "free_parking": 100, "auctions": False},
    "poor crowd": {"players": MIXED * 2, "board": "us", "starting_cash": 400, "salary": 20, "max_rounds": 30},
    "jackpot": {"players": MIXED, "free_parking": True, "seats": "shuffled", "salary": 100},
    "shortage": three_players(
        built(brown=4, light_blue=4) | KEEN, built(pink=4, orange=5) | KEEN, built(red=5, green=5) | KEEN
    ),
}
each_setting = pytest.mark.parametrize("setting", SETTINGS.values(), ids=SETTINGS)


def bits(masks):
    return np.unpackbits(masks.astype("<i8")[..., None].view(np.uint8), axis=-1, bitorder="little")[..., :40]


def check_deeds(games, live, board):
    owner, level = (games["deeds"][field][live] for field in ("owner", "level"))
    mortgaged, players = bits(games["mortgaged"][live]), np.arange(games["player_count"][0])
    held = bits(games["players"]["deeds"][live][:, players])
    assert (held == (owner[:, None] == players[:, None])).all()
    assert not held[games["players"]["place"][live][:, players] > 0].any()
    assert (bits(games["unsold"][live]) == (owner == BANK) & [s.is_deed for s in board.squares]).all()
    assert not mortgaged[owner == BANK].any()
    assert ((level >= 0) & (level <= [5 * (s.kind == Kind.STREET) for s in board.squares])).all()
    for squares in (list(s) for s in board.groups.values() if board.squares[s[0]].kind == Kind.STREET):
        assert (np.ptp(level[:, squares], axis=1) <= 1).all()
        is_set = (np.ptp(owner[:, squares], axis=1) == 0) & (owner[:, squares[0]] != BANK)
        assert (is_set & ~mortgaged[:, squares].any(axis=1))[level[:, squares].any(axis=1)].all()
    houses, hotels = games["houses"][live], games["hotels"][live]
    assert (houses + (level * (level < 5)).sum(axis=1) == 32).all()
    assert (hotels + (level == 5).sum(axis=1) == 12).all()
    assert min(houses.min(), hotels.min()) >= 0


def post_payments(ledger, games, live):
    """The bank and the jackpot are the last two columns, which their negative numbers index."""
    counts = games["event_count"][live]
    assert counts.max() < MOST_EVENTS
    rows, places = np.nonzero(np.arange(counts.max()) < counts[:, None])
    events = games["events"][live[rows], places]
    amounts = events["amount"] * (events["kind"] >= Event.SALARY)
    assert (amounts >= 0).all()
    np.add.at(ledger, (live[rows], events["player"]), -amounts)
    np.add.at(ledger, (live[rows], events["other"]), amounts)


@each_setting
@pytest.mark.thorough
def test_money_deeds_and_buildings_add_up_after_every_turn(setting):
    key, rules = cell(**{"max_rounds": 60} | setting)
    games, live = np.zeros(400, GAME), np.arange(400)
    for trial in live.tolist():
        games[trial] = rules.begin(key, trial)
    games["telling"], records = 1, list(games)
    ledger = np.pad(games["players"]["cash"], ((0, 0), (0, 2)))
    while len(live):
        games["event_count"] = 0
        going = [one_turn(records[index]) for index in live.tolist()]
        post_payments(ledger, games, live)
        assert (ledger[:, :JACKPOT] == games["players"]["cash"]).all()
        assert (ledger[:, JACKPOT] == games["jackpot"]).all()
        assert (ledger[:, :BANK] >= 0).all()
        assert not ledger[:, :JACKPOT][games["players"]["place"] > 0].any()
        assert (games["jail_cards"].sum(axis=1) == (games["decks"]["holder"] >= 0).sum(axis=(1, 2))).all()
        check_deeds(games, live, rules.board)
        live = live[going]
    assert (games["still_in"] == 1).sum() > 25
    assert (rules.trials(key, 0, 400)["rounds"] == games["round"]).all()


class Referee:
    """Keeps its own title deeds from the events, and checks each price against the board."""

    def __init__(self, board, game):
        self.board, self.pips, self.card = board, 0, None
        self.owner, self.level = game["deeds"]["owner"].tolist(), game["deeds"]["level"].tolist()
        self.mortgaged = set()

    def follow(self, kind, player, other, index, amount):
        square = self.board.squares[index % 40]
        group = self.board.groups[square.group]
        match kind:
            case Event.THROW:
                self.pips, self.card = other + amount, None
            case Event.DRAW:
                self.card = self.board.decks[other][amount]
            case Event.PURCHASE | Event.AUCTION:
                assert self.owner[index] == BANK
                assert amount == square.price if kind == Event.PURCHASE else amount > 0
                self.owner[index] = player
            case Event.HAND_OVER:
                assert self.owner[index] == player
                assert not any(self.level[i] for i in group)
                self.owner[index] = other
                self.mortgaged -= {index} if other == BANK else set()
            case Event.RENT:
                assert self.owner[index] == other != player
                assert index not in self.mortgaged
                assert amount in self.rents(index, square, group)
            case Event.BUILD:
                assert {self.owner[i] for i in group} == {player}
                assert self.mortgaged.isdisjoint(group)
                assert (self.level[index], amount) == (min(self.level[i] for i in group), square.house_cost)
                self.level[index] += 1
            case Event.SELL:
                assert (self.owner[index], 2 * amount % square.house_cost) == (other, 0)
                self.level[index] -= 2 * amount // square.house_cost
            case Event.MORTGAGE:
                assert (self.owner[index], 2 * amount) == (other, square.price)
                assert index not in self.mortgaged
                assert not any(self.level[i] for i in group)
                self.mortgaged.add(index)
            case Event.LIFT_MORTGAGE:
                assert (self.owner[index], amount) == (player, -(-square.price * 11 // 20))
                self.mortgaged.remove(index)

    def rents(self, index, square, group):
        owned = [self.owner[i] for i in group].count(self.owner[index])
        if square.kind == Kind.STREET:
            return [square.rents[self.level[index]] * (1 + (owned == len(group) and not self.level[index]))]
        if square.kind == Kind.STATION:
            return [25 * 2 ** (owned - 1) * (self.card.rent_times if self.card else 1)]
        return range(20, 121, 10) if self.card else [self.pips * (4 if owned == 1 else 10)]


@pytest.mark.slow
@each_setting
def test_every_step_is_allowed_and_rightly_priced(setting):
    key, rules = cell(**{"max_rounds": 60} | setting)
    for trial in range(25):
        game, going = rules.begin(key, trial), True
        referee, events, game["telling"] = Referee(rules.board, game), game["events"], 1
        while going:
            game["event_count"] = 0
            going = one_turn(game)
            for event in events[: game["event_count"]].tolist():
                referee.follow(*event)
        assert referee.owner == game["deeds"]["owner"].tolist()
        assert referee.level == game["deeds"]["level"].tolist()
        assert sum(1 << square for square in referee.mortgaged) == game["mortgaged"]

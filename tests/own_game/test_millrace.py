"""The shipped whole game: its rules, its spreadsheet of cards, and a copy of it."""

import random
from collections import Counter
from pathlib import Path

import pytest

import dicesim
from dicesim.configs.games.millrace.cards import CARDS, read_cards
from dicesim.configs.games.millrace.game import SEATS, Rules, play
from dicesim.configs.games.millrace.pieces import Player
from dicesim.own_game.dice.streams import StreamDice
from dicesim.sweep.loading import load_sweep
from tests.support import ROOT, sweep_file

CSV = (ROOT / "configs/games/millrace/cards.csv").read_text(encoding="utf-8")


class RandomChoices:
    def __init__(self, seed):
        dice = StreamDice("ab" * 16, seed)
        self.choice, self.draw = dice.choice, dice.draw
        self.pick, self.asked = random.Random(seed).choice, []

    def decide(self, options, player, sees):
        self.asked.append((player, options, sees))
        return self.pick(options)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_players_build_only_what_they_hold_and_can_pay_for(players):
    for seed in range(20):
        dice = RandomChoices(seed)
        result = play(dice, players, banned="Jetty")
        assert result.winner in SEATS[:players]
        assert sum(result.edge.values()) == pytest.approx(0)
        assert "Jetty" not in result.edge
        for _, options, sees in dice.asked:
            assert sees["coins"] >= 0
            assert len(sees["hand"]) <= Rules().hand_size
            for action, name in (option for option in options if isinstance(option, tuple)):
                assert name in sees["hand"]
                assert action == "sell" or CARDS[name].cost <= sees["coins"]


def test_the_result_tells_the_game_round_by_round():
    for seed in range(20):
        result = play(RandomChoices(seed), 2)
        first, second = result.fame["first"], result.fame["second"]
        assert len(first) == result.rounds == len(second) + result.first_wins
        assert result.fame[result.winner][-1] >= Rules().target > result.fame[result.winner][-2]
        assert result.lead == [ours - theirs for ours, theirs in zip(first, second, strict=False)]
        assert result.leader_wins == [(by > 0) == result.first_wins if by else None for by in result.lead]
        assert result.winning_town == result.first_town or not result.first_wins


def test_a_game_that_runs_out_of_cards_and_rounds_is_a_draw():
    dice = RandomChoices(0)
    assert play(dice, 4, rules=Rules(target=10**6, hand_size=20))[:2] == ("draw", 30)
    towns = {player: sees["town"] for player, _, sees in dice.asked}
    built = Counter(name for town in towns.values() for name in town)
    assert all(count <= CARDS[name].copies for name, count in built.items())


def test_a_die_works_each_building_and_a_toll_takes_only_what_the_richest_rival_has():
    player = Player("first", 0, [], [], town=["Mill", "Bakery", "Tollgate"])
    rivals = [Player("second", 1, [], []), Player("third", 2, [], [])]
    for cargo in "grain", "wool", "iron":
        player.unload(cargo, rivals)
    assert (player.coins, player.fame) == (3 + 1 + 2, 3 + 2 + 1)
    assert [rival.coins for rival in rivals] == [1, 0]


def each_line(change):
    return "".join(change(line) + "\r\n" for line in CSV.splitlines())


SAVED = {
    "with a byte order mark": each_line(str).encode("utf-8-sig"),
    "with tabs": CSV.replace(",", "\t").encode(),
    "with semicolons": CSV.replace(",", ";").encode(),
    "with two decimals": CSV.replace(",", ";").replace(";4;", ";4,00;").encode(),
    "on an old Mac": CSV.replace("\n", "\r").encode(),
    "with quotes": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))).encode(),
    "with empty rows and columns": (each_line(lambda line: line + ",,") + ",,,\r\n\r\n").encode(),
    "without its last empty cells": each_line(lambda line: line.rstrip(",")).encode(),
    "with notes": each_line(lambda line: f"café,{line}").encode(),
    "under a title": ("Cards, costs, and more\n\n" + CSV.replace(",", ";")).encode(),
    "under empty rows": ("\n,,,\n" + CSV).encode(),
    "with totals": (CSV + "Total,48,48,,10,13,3,14,1\n").encode(),
    "with totals labelled beside the names": (each_line(lambda line: f",{line}") + "TOTAL:,,48\n").encode(),
    "with capitals and spaces": CSV.replace("cost", "Cost").replace("grain", " Grain").encode(),
    "with its columns reversed": each_line(lambda line: ",".join(line.split(",")[::-1])).encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_cards_survive_a_spreadsheet(content):
    Path("cards.csv").write_bytes(content)
    assert read_cards(Path("cards.csv")) == CARDS


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("cost", "price", "one column called 'cost'"),
        ("Mill,4", "Mill,4.5", "row 2: copies must be a whole number"),
        ("Brewery", "Mill", "row 3: each card needs a name of its own"),
        ("wool", "wol", "no die shows 'wol'"),
        (CSV, "", "one column called 'name'"),
        (CSV, CSV.splitlines()[0], "has no cards"),
        (CSV, CSV + "Gesamt,48,48\n", "row 14: 'Gesamt' adds up the rows above"),
        (CSV, "Cards\n" + CSV + "Last edited in May\n", "row 15: give the copies"),
    ],
)
def test_a_mistake_in_the_cards_is_named(old, new, words):
    Path("cards.csv").write_text(CSV.replace(old, new))
    with pytest.raises(ValueError, match=words):
        read_cards(Path("cards.csv"))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_cards_in_another_encoding_are_refused_with_the_remedy(encoding):
    Path("cards.csv").write_text(CSV.replace("Brewery", "Café"), encoding=encoding)
    with pytest.raises(ValueError, match=r"cards\.csv is not UTF-8 text\. Save it again as CSV UTF-8"):
        read_cards(Path("cards.csv"))


def test_a_printed_copy_loads_with_its_own_cards(cli):
    Path("millrace").mkdir()
    for name in "game.py", "pieces.py", "cards.py", "cards.csv":
        Path("millrace", name).write_text(cli("examples", f"millrace/{name}").out.replace("Jetty", "Pier"))
    sweep = {"model": "millrace.game:play", "learn": 10, "trials": 10, "sweep": {"banned": "all"}}
    bans = load_sweep(sweep_file(sweep)).resolved.axes["banned"]
    assert set(bans) == {"nothing", "Pier", *CARDS} - {"Jetty"}


@pytest.mark.thorough
def test_the_shipped_sweep_finds_the_first_seat_and_the_jetty(run):
    chances = run(ROOT / "configs/millrace.yaml").sel(outcome="first")
    usual, richer = (chances.sel(rules=rules) for rules in ("usual", "later seats richer"))
    assert usual.probability_low > 0.48
    assert richer.probability_high < 0.42
    assert [row["best"] for row in dicesim.best(dicesim.open("out", "edge"), "key")] == [["Jetty"]] * 2

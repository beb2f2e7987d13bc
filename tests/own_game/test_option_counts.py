"""The counts of how often options are offered and taken."""

from dataclasses import dataclass, make_dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicesim.core.assessment import WHOLE_OPTION
from dicesim.own_game.strategies.learned.option_counts import MOST_COUNTS, MOST_VALUES, OptionCounter


@dataclass
class Move:
    action: str
    card: str
    target: int


def counted(decisions):
    counter = OptionCounter()
    for options, pick in decisions:
        counter.count("line", "player", options, pick % len(options))
    return {call.part: call for call in counter.counted()}


MOVES = st.builds(Move, st.sampled_from(["play", "sell"]), st.sampled_from("ABC"), st.integers(0, 2))


@given(st.lists(st.tuples(st.lists(MOVES, min_size=1, max_size=5), st.integers(0, 9)), min_size=1))
def test_a_card_counts_once_in_each_decision_that_offers_it(decisions):
    counts = counted(decisions)["card"].counts
    for card in "ABC":
        hands = [([move.card for move in options], pick % len(options)) for options, pick in decisions]
        expected = (
            sum(card in cards for cards, _ in hands),
            sum(cards[pick] == card for cards, pick in hands),
            sum(cards.count(card) / len(cards) for cards, _ in hands),
        )
        assert counts.get(card, (0, 0, 0)) == pytest.approx(expected)


@pytest.mark.parametrize("move", [Move, lambda *parts: parts], ids=["dataclass", "tuple"])
def test_a_card_that_is_only_ever_sold_shows_among_countless_options(move):
    def decision(target):
        moves = [move(action, card, target) for action in ("play", "sell") for card in ("Ace", "Dud")]
        return moves, 3 * (target % 2)

    parts = counted(map(decision, range(2 * MOST_VALUES)))
    assert parts[WHOLE_OPTION].is_cut
    assert max(len(call.counts) for call in parts.values()) == MOST_VALUES
    labels = parts["labels"]
    assert not labels.is_cut
    start = "Move, " if move is Move else ""
    assert labels.counts[f"{start}play, Dud"][:2] == (2 * MOST_VALUES, 0)
    assert labels.counts[f"{start}sell, Dud"][:2] == (2 * MOST_VALUES, MOST_VALUES)


def test_moves_that_differ_only_in_their_class_are_counted_apart():
    build, sell = (make_dataclass(name, ["card", "price"]) for name in ("Build", "Sell"))
    wait = make_dataclass("Wait", [])
    parts = counted(([build("Dud", price), sell("Dud", price), wait()], 1) for price in range(50))
    assert {text: count.taken for text, count in parts["labels"].counts.items()} == {
        "Build, Dud": 0,
        "Sell, Dud": 50,
    }
    assert parts["class"].counts["Wait"][:2] == parts[WHOLE_OPTION].counts["Wait()"][:2] == (50, 0)


def test_the_counts_of_many_calls_are_bounded_together():
    counter = OptionCounter()
    for line in range(2 * MOST_COUNTS // MOST_VALUES):
        counter.count(str(line), "player", range(MOST_VALUES), 0)
    assert sum(len(call.counts) for call in counter.counted()) == MOST_COUNTS


def test_options_that_would_print_alike_are_counted_apart():
    options = ["x" * 300 + "a", "x" * 300 + "b", 1, "1", (1,), (1, 2), "1, 2", None, "None", (), ""]
    counts = counted([(options, 0)])[WHOLE_OPTION].counts
    assert len(counts) == len(options)
    assert max(map(len, counts)) < 300

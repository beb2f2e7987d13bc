"""Rolls as players paste them from other dice rollers."""

import math
import re
import warnings

import icepool
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dicesim
from dicesim.core.errors import ParameterError
from dicesim.notation.parse import parse, warnings_about
from dicesim.notation.rules import DiceRules

d4, d6, d8, d20 = icepool.d4, icepool.d6, icepool.d8, icepool.d20
SUGGESTED = re.compile(r"(?: Write |, or )(.+?) to (?=[a-z]+)")

ACCEPTED = {
    "2d6[fire]+3[str]": 2 @ d6 + 3,
    "1d20+5 # attack": d20 + 5,
    "/roll 2d6+1": 2 @ d6 + 1,
    "/gmroll 2d6+1": 2 @ d6 + 1,
    "!r 2d6+1": 2 @ d6 + 1,
    "[[2d6]]": 2 @ d6,
    "[[1d4]]d6": d4 @ d6,
    "(d8,d6)kh1": icepool.highest(d8, d6),
    "3d6e6": 3 @ d6.explode(depth=25),
    "4dF.1": 4 @ icepool.Die([-1, 0, 0, 0, 0, 1]),
    "4d6sd": 4 @ d6,
    "4d6kh3s": d6.highest(4, 3),
    "2d8rr1rr3rr5rr7": 2 @ icepool.Die([2, 4, 6, 8]),
    "2d8ro1ro4": 2 @ d8.reroll([1, 4], depth=1),
    "2d6!!1!!6": 2 @ d6.explode([1, 6], depth=35),
    "{2d6}rr12": (2 @ d6).reroll([12], depth="inf"),
    "{3d6}ro<=8": (3 @ d6).reroll(range(3, 9), depth=1),
    "{2d6}!": (2 @ d6).explode(depth=12),
    "{2d6, d8}rr7kh1": icepool.highest(*(each.reroll([7], depth="inf") for each in (2 @ d6, d8))),
}


@pytest.mark.parametrize(("roll", "expected"), ACCEPTED.items())
def test_a_pasted_roll_has_the_distribution_that_icepool_gives(roll, expected):
    with warnings.catch_warnings(action="error"):
        odds = dicesim.odds(roll)
    for outcome in {*odds.probability, *expected.outcomes()}:
        chance, right = odds.probability[outcome], float(expected.probability(outcome))
        if math.isnan(chance):  # Only a chance that cannot have nine digits may be withheld.
            assert right < 1e9 * odds.truncated
        else:
            assert chance == pytest.approx(right, abs=1e-13)


@pytest.mark.parametrize("roll", ACCEPTED)
def test_the_trials_of_a_pasted_roll_agree_with_its_exact_answer(roll):
    rules, trials = DiceRules.of(roll), 400_000
    (measure,), total = rules.measures(), rules.totals("5e" * 16, 0, trials)["total"]
    assert not measure.disagreement(total, rules.solve()["total"], trials, np.log(1e5))


@pytest.mark.parametrize(
    ("roll", "mean", "other", "other_mean"),
    [
        ("(2d6)rr12", 7, "{2d6}rr12", 240 / 35),
        ("2d6rr7", 7, "{2d6}rr7", 7),
        ("{5d6!!}>8", None, "5d6!!cs>=8", 5 * 5 / 36),
    ],
)
def test_a_released_roll_keeps_its_meaning_and_shows_the_other(roll, mean, other, other_mean):
    with pytest.warns(UserWarning, match=re.escape(f"Write {other} to")):
        odds = dicesim.odds(roll)
    assert odds.expected_value == pytest.approx(mean or dicesim.odds("5d6!!").at_least[9])
    assert dicesim.odds(other).expected_value == pytest.approx(other_mean)


@pytest.mark.parametrize(
    ("roll", "words"),
    [
        ("2d8r1r3r5r7", "2d8rr1rr3rr5rr7"),
        ("6d10x2>=9", "6d10!>=9"),
        ("4d6xo", "Foundry's explosion that happens only once"),
        ("4d6u", "reroll duplicates"),
        ("1d20+@{strength}", "character sheet"),
        ("3dc", "3d{0,1}"),
        ("d20+5 adv", "adv(d20)+5"),
        ("1t[loot]", "Roll20's tables"),
    ],
)
def test_what_is_refused_is_named(roll, words):
    with pytest.raises(ParameterError, match=re.escape(words)):
        parse(roll)


@pytest.mark.parametrize(
    ("roll", "expected"),
    [
        *((roll, []) for roll in ("10d6k1ph1", "4d6dl2dl2", "4d6d6", "4d6 ie", "4d6 drop lowest")),
        *((roll, []) for roll in ("d20 with advantage", "2d6r1+3d6u", "4d6kh3r1", "4d6cs!=3f1")),
        ("2d6 fire damage", ["2d6 [fire damage]"]),
        ("10d6k3ph1", ["10d6dh1dl7", "10d6dh1"]),
        ("4d6ms>=3", ["(4d6-3)"]),
    ],
)
def test_no_roll_is_suggested_that_may_lose_the_meaning(roll, expected):
    with pytest.raises(ParameterError) as caught:
        parse(roll)
    message = str(caught.value).splitlines()[0]
    assert SUGGESTED.findall("".join(message.partition(" Write ")[1:])) == expected


def test_a_sweep_passes_a_warning_on(run, capsys):
    run({"model": "dice", "trials": 10, "sweep": {"roll": ["2d6rr7"]}})
    assert "Write {2d6}rr7 to reroll the total" in capsys.readouterr().err


def joined(*parts):
    return st.tuples(*parts).map("".join)


def one_of(words):
    return st.sampled_from(words.split("|"))


MODIFIERS = joined(
    one_of("r|ro|rr|ra|!|!!|!p|!!p|x|xo|e|k|kh|kl|d|dl|dh|p|cs|cf|f|sf|ms|m|mt|u|s|mi|max|even|"),
    one_of("|||<|>|=|<=|>=|!=|<>"),
    one_of("|1|2|3|6|12"),
)
TERMS = joined(
    one_of("d6|4d6|2d8|d20|3dF|{2d6}|{d8,d6}|(d8,d6)|{2d6+d8}|(2d6)|(d4)d6|5"),
    st.lists(MODIFIERS, max_size=3).map("".join),
    one_of("|||[fire]"),
)
ROLLS = joined(one_of("||/r "), TERMS, one_of("|||+3|/2|+d4r1| x 10|%3|^2|>=9| # note| adv"))


@pytest.mark.slow
@settings(max_examples=1500)
@given(ROLLS)
@pytest.mark.thorough
def test_every_suggestion_parses(roll):
    try:
        messages = warnings_about(roll)
    except ParameterError as error:
        messages = [str(error).splitlines()[0]]
    for message in messages:
        for suggested in SUGGESTED.findall(message[message.find(" Write ") :]):
            parse(suggested)


def test_the_suggestions_are_found_in_a_message():
    with pytest.raises(ParameterError) as caught:
        parse("2d6r1")
    assert SUGGESTED.findall(str(caught.value)) == ["2d6ro1", "2d6rr1"]

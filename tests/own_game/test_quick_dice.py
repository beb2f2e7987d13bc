"""The dice that play trials take short cuts. They must throw, and refuse, just as the general code does."""

import copy
import math
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from dicesim.core import rng
from dicesim.core.errors import EndlessTrial
from dicesim.core.measures.outcome import Outcome
from dicesim.core.measures.real import Real
from dicesim.own_game.copying import copier
from dicesim.own_game.dice import paired, totals
from dicesim.own_game.dice.base import Dice, checked_sides
from dicesim.own_game.dice.paired import at_place, face_at_place, paired_dice, placed_code
from dicesim.own_game.dice.stream_draws import fill_fractions
from dicesim.own_game.dice.streams import StreamDice
from dicesim.own_game.results import RowMaker, as_row
from tests.notation.whole_language import whole_rolls
from tests.own_game.solving import KEY, game_text, rules_of

ALL = 2**64 - 1
GOLDEN = 0x9E3779B97F4A7C15


class GeneralDice(Dice):
    """Lemire's method in whole numbers, with the code that compiled games use for every other throw."""

    def __init__(self, words):
        self.words = words

    def d(self, sides):
        sides = checked_sides(sides)
        return next(
            (product >> 32) + 1
            for product in ((word >> 32) * sides for word in self.words)
            if product % 2**32 >= 2**32 % sides
        )

    def total(self, roll):
        code = totals.code_of(roll) if isinstance(roll, str) else totals.roll_of(roll)
        return totals.total(self, code, code[0], code[1])


def new_stream(block):
    rng.seed(stream := rng.new_stream(), rng.key_words(KEY), block)
    return stream


def stream_words(stream):
    while True:
        yield int(rng.next_word(stream))


def mix(word):
    word = word + GOLDEN & ALL
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 & ALL
    word = (word ^ word >> 27) * 0x94D049BB133111EB & ALL
    return word ^ word >> 31


def paired_words(trial, offset, call):
    word = mix(mix(int(KEY[:16], 16) + trial) ^ int(KEY[16:32], 16)) + offset + call * GOLDEN
    while True:
        yield (word := mix(word))


def outcome(function, *arguments):
    try:
        return repr(function(*copy.deepcopy(arguments)))
    except Exception as error:
        return type(error), str(error)


class Weapon(StrEnum):
    AXE = "d12+1"


ODD = [
    True,
    2.0,
    0,
    -1,
    1.0,
    math.nan,
    math.inf,
    10**6 + 1,
    10**400,
    Fraction(1, 3),
    np.int64(3),
    "6",
    None,
    1j,
]
odd = st.sampled_from(ODD)
sides = st.sampled_from([1, 2, 6, 20, 100, 101, 999_983]) | odd
weights = st.lists(st.integers(0, 3) | st.sampled_from([0.0, 0.25, 2.0, 1e308, 10**6]) | odd, max_size=3)
items = st.sampled_from([[], [1], [1, 2, 3], (1, 2, 3), "abc", {0: 1}, {1}, range(3), list(range(120))])
calls = st.one_of(
    st.tuples(st.just("d"), sides),
    st.tuples(st.just("roll"), st.integers(0, 9) | odd, sides),
    st.tuples(st.just("chance"), st.floats(0, 1) | odd),
    st.tuples(st.just("total"), st.sampled_from(["2d6+4", "d4-d6+dF", "3d", "d999983", Weapon.AXE]) | odd),
    st.tuples(st.sampled_from(["choice", "draw", "shuffle"]), items),
    st.tuples(st.just("choice"), items, weights),
)


@settings(max_examples=100)
@given(st.lists(calls, max_size=12), st.integers(0, 99))
@example([("choice", [1, 2, 3], each) for each in ([0, 1, 0], [0.5, 0, 0.5], [1e20, 1, 0], [1, -1, 1])], 0)
@example([("d", each) for each in ODD] + [("chance", each) for each in ODD], 0)
def test_a_stream_throws_and_refuses_as_the_general_code_does(made, block):
    quick, general = StreamDice(KEY, block), GeneralDice(stream_words(new_stream(block)))
    for method, *arguments in [*made, *made, ("d", 10**6)]:
        assert outcome(getattr(quick, method), *arguments) == outcome(getattr(general, method), *arguments)


@pytest.fixture
def source():
    return rules_of(game_text("return dice.d(6) + dice.d(6)")).source


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(made=st.lists(calls, min_size=1, max_size=4), first=st.sampled_from([0, 10**14]))
@example(made=[("roll", 3, 6)], first=0)
@example(made=[("roll", 3, 6), ("roll", 2, 8), ("roll", 2, 6.0), ("roll", -1, 6)], first=0)
def test_paired_draws_do_not_depend_on_how_far_the_windows_have_grown(source, made, first):
    offsets = placed_code(source)[1]
    for trial, dice in paired_dice(source, KEY, range(first, first + 9)):
        unplaced = GeneralDice(paired_words(trial, offsets[0], 0))
        for call, (method, *arguments) in enumerate(made * (1 + trial % 3), 1):
            placed = GeneralDice(paired_words(trial, offsets[1], call))
            for quick, general in ((at_place(dice, 1), placed), (dice, unplaced)):
                assert outcome(getattr(quick, method), *arguments) == outcome(
                    getattr(general, method), *arguments
                )
            assert face_at_place(dice, 2, 20) == GeneralDice(paired_words(trial, offsets[2], call)).d(20)


def test_large_dice_draw_again_where_lemires_method_does(source):
    """One draw in 4,400 is drawn again for this die."""
    large, offsets = 999_992, placed_code(source)[1]
    quick, general = StreamDice(KEY, 0), GeneralDice(stream_words(new_stream(0)))
    assert [quick.roll(10_000, large), quick.total(f"d{large}")] == [
        general.roll(10_000, large),
        general.d(large),
    ]
    for trial, dice in paired_dice(source, KEY, range(40)):
        for call in range(1, 3_000 if trial == 20 else 300):
            assert face_at_place(dice, 1, large) == GeneralDice(paired_words(trial, offsets[1], call)).d(
                large
            )
        count = 3_000 if trial == 30 else 500
        assert dice.roll(count, large) == GeneralDice(paired_words(trial, offsets[0], 0)).roll(count, large)


@pytest.mark.parametrize("draw", [0, 2**31, 2**32 // 3 + 1, 2**32 // 97 + 1, -(-(2**32) * 7 // 20)])
def test_a_draw_at_the_edge_of_a_small_dies_face_is_noticed(draw, monkeypatch):
    def seed(stream, *_):
        """With a first word of 0, the generator's first output is its last word, turned by 23 bits."""
        word = draw << 32
        stream[:] = 0, 1, 2, (word >> 23 | word << 41) & ALL

    monkeypatch.setattr(rng, "seed", seed)
    assert int(rng.next_word(new_stream(0))) >> 32 == draw
    assert fill_fractions(new_stream(0), np.empty(1)) == 0
    for sides in range(1, 102):
        for call in (
            ("d", sides),
            ("roll", 2, sides),
            ("shuffle", list(range(sides))),
            ("choice", (*range(sides),)),
        ):
            quick, general = StreamDice(KEY, 0), GeneralDice(stream_words(new_stream(0)))
            assert outcome(getattr(quick, call[0]), *call[1:]) == outcome(
                getattr(general, call[0]), *call[1:]
            )


@pytest.mark.parametrize("past_the_digit", [-0.5, 0, 0.001, 0.5, 0.999, 1, 1.5])
def test_a_chance_that_ties_with_its_first_draw_throws_again(source, past_the_digit):
    for trial, dice in paired_dice(source, KEY, range(20)):
        for quick, words in (
            (StreamDice(KEY, trial), lambda trial=trial: stream_words(new_stream(trial))),
            (dice, lambda trial=trial: paired_words(trial, 0, 0)),
        ):
            general, probability = GeneralDice(words()), ((next(words()) >> 45) + past_the_digit) / 2**19
            assert (quick.chance(probability), quick.d(999)) == (general.chance(probability), general.d(999))


@pytest.mark.slow
@settings(max_examples=120, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(whole_rolls)
def test_every_roll_throws_the_same_dice_as_in_compiled_code(roll):
    quick, general = StreamDice(KEY, 0), GeneralDice(stream_words(new_stream(0)))
    for _ in range(8):
        assert outcome(quick.total, roll.text) == outcome(general.total, roll.text)
    assert quick.d(10**6) == general.d(10**6)


@pytest.mark.slow
@pytest.mark.parametrize("throw", ["dice.d(6)", "dice.d(2 + 4)", "dice.chance(0.3)", "dice.roll(1, 6)"])
def test_a_paired_trial_is_stopped_at_the_very_throw_that_passes_the_limit(throw, monkeypatch):
    monkeypatch.setattr(paired, "MOST_THROWS", 1_500)
    text = game_text(f"for _ in range(count):\n    {throw}\nreturn 0", "dice, count: int")
    rules_of(text, count=1_500).paired(KEY).trials(KEY, 0, 3)
    with pytest.raises(EndlessTrial, match="trial 0 failed"):
        rules_of(text, count=1_501).paired(KEY).trials(KEY, 0, 3)


class Pair(NamedTuple):
    won: bool
    score: int


@dataclass
class Record:
    won: bool
    score: int


values = st.sampled_from([True, False, 0, 1, 2, 2.5, None, "a", np.int64(1), 2**63 - 1, 2**63, -(2**63), [1]])
WON = Outcome("won", "won", binary=True)


@settings(max_examples=60)
@given(st.lists(values | st.builds(Pair, values, values) | st.builds(Record, values, values), max_size=8))
def test_later_results_are_checked_as_strictly_as_the_first(results):
    for first, measures in (
        (Pair(True, 1), (WON, Outcome("score", "score"))),
        (Record(True, 1), (WON, Real("score", "score", optional=True))),
        (True, (Outcome("result", "result", binary=True),)),
        (1, (Real("result", "result"),)),
    ):
        maker = RowMaker(measures)
        for result in [first, *results]:
            assert outcome(maker.row, result) == outcome(as_row, result, measures)


def test_each_trials_arguments_share_nothing_that_can_change():
    fixed, shared = (1, (2, 3)), [0]
    arguments = ([1, [2]], {"a": [3], "b": (4, [5])}, fixed)
    copied = copier(arguments)
    first = copied()
    assert first == arguments
    assert first[2] is fixed
    for changed in (first[0], first[0][1], first[1]["a"], first[1]["b"][1]):
        changed.append(9)
    assert copied() == arguments == ([1, [2]], {"a": [3], "b": (4, [5])}, fixed)
    twice = copier({"grid": [shared, shared], "other": Record(True, shared)})()
    assert twice["grid"][0] is twice["grid"][1] is twice["other"].score is not shared
    assert (grid := copier(([shared, shared],))()[0])[0] is grid[1] is not shared

"""A learner tells apart just what a view does, whichever way the view was written."""

import marshal
from collections import Counter, deque, namedtuple
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicesim.own_game.dice.views import view_of
from dicesim.own_game.strategies.learned.network import AS_PRACTISED, Network, choose
from dicesim.own_game.strategies.learned.writing import VERSION, Writer

Point = namedtuple("Point", "x y")
Suit = Enum("Suit", "CUPS COINS")


@dataclass(frozen=True)
class Box:
    held: object


def read(*texts):
    """Returns each view's word and features, as one network that is practising finds them."""
    network, found = Network({}), []
    network.vocabulary["is_growing"] = True
    memory = network.memory[0]
    for text in texts * 2:  # The first reading finds the ranges of the numbers.
        assert choose(text, network.memory, network.weights, 1, 2, 0, 1, AS_PRACTISED) >= 0
        count = memory["found"]["count"]
        parts = (memory["found"][name][:count].tolist() for name in ("features", "amounts"))
        found.append((int(memory["tree"]["words"][0]), *parts))
    return found[len(texts) :]


def written(sees):
    return Writer().written([0], sees)


SINGLES = (
    st.none()
    | st.booleans()
    | st.integers(-3, 3)
    | st.integers()
    | st.floats(-1e15, 1e15)
    | st.sampled_from([float("inf"), -(10**400), 10**400])
    | st.text(max_size=20)
)
VIEWS = st.recursive(
    SINGLES,
    lambda parts: (
        st.lists(parts) | st.tuples(parts, parts) | st.sets(SINGLES) | st.dictionaries(SINGLES, parts)
    ),
    max_leaves=12,
)


@pytest.mark.slow
@settings(max_examples=60, derandomize=True, deadline=None)
@given(VIEWS, VIEWS)
@pytest.mark.thorough
def test_both_writers_agree_and_only_equal_views_have_equal_words(one, other):
    quick, careful, second = read(marshal.dumps(([0], one), VERSION), written(one), written(other))
    assert quick == careful
    assert np.isfinite(quick[2]).all()
    assert (quick[0] == second[0]) == (view_of(one) == view_of(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"a": 1, "b": [2, 3]}, {"b": (2, 3), "a": 1}),
        (dict.fromkeys(range(50)), dict.fromkeys(range(49, -1, -1))),
        ({0, 8, 16}, frozenset([16, 8, 0])),
        ([1, 0, 2**40, 0.5], deque([1.0, -0.0, 2.0**40, Fraction(1, 2)])),
        ([1, True, 0.25], [np.int8(1), np.True_, Decimal("0.25")]),
        ([[0, 1], [2, 3]], np.arange(4).reshape(2, 2)),
        ({"a": 2}, Counter("aa")),
    ],
)
def test_what_a_view_does_not_show_leaves_no_trace(one, other):
    first, second = read(written(one), written(other))
    assert first == second


def test_unlike_values_have_unlike_features():
    views = [1, True, "1", None, (1,), {1}, (1, 2), (2, 1), Point(1, 2), Point(2, 1), Box(1), {Box(1): 1}]
    views += [{Box(2): 1}, Suit.CUPS, Suit.COINS, [Box(Suit.CUPS)], [Box(Suit.CUPS)] * 2, 1000, 1001, 0.1]
    assert len({repr(found[1:]) for found in read(*map(written, views))}) == len(views)


def test_a_frozen_value_that_holds_a_changing_one_is_read_afresh():
    writer, held = Writer(), [1]
    view = [Box(Point(held, 0))]
    before = writer.written([0], view)
    held.append(2)
    assert before != writer.written([0], view) == written(view)

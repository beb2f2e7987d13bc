from fractions import Fraction
from math import comb

import icepool
import pytest
from icepool import Pool, d

from dicesim.notation.parse import parse
from dicesim.notation.solver.solve import solve


def solved(roll):
    return solve(parse(roll).tree)


def chance(roll, value):
    exact = solved(roll)
    return exact.probabilities[exact.values.tolist().index(value)]


@pytest.mark.parametrize(
    ("roll", "value", "expected"),
    [
        ("100d6", 600, Fraction(1, 6**100)),
        ("100d6", 101, Fraction(100, 6**100)),
        ("100d20kh1", 1, Fraction(1, 20**100)),
        ("100d20kl1", 20, Fraction(1, 20**100)),
        ("100d20kh50", 50, Fraction(1, 20**100)),
        ("100d20kh50", 1000, Fraction(sum(comb(100, n) * 19**n for n in range(51)), 20**100)),
        ("40d6dh5dl5", 30, Fraction(sum(comb(40, n) * 5**n for n in range(6)), 6**40)),
        ("dis(dis(dis(d1000000)))", 10**6, Fraction(1, 10**48)),
        ("1000d2", 1500, Fraction(comb(1000, 500), 2**1000)),
        ("100d10cs>=6f1", -100, Fraction(1, 10**100)),
        ("100d6 < 600", 0, Fraction(1, 6**100)),
        ("matches(50d6)", 50, Fraction(1, 6**49)),
        ("nth(100d6, 100)", 6, Fraction(1, 6**100)),
        ("50d6!kh3", 3, Fraction(1, 6**50)),
        ("d6!", 6 * 20 + 1, Fraction(1, 6**21)),
    ],
)
def test_small_tails_keep_nine_digits(roll, value, expected):
    assert chance(roll, value) == pytest.approx(float(expected), rel=1e-9, abs=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("roll", "mean"),
    [
        ("10000d6", 35_000),
        ("100d6dh49dl49", 7),
        ("100d6!", 420),
        ("p = 20d10!; count(p >= 8) - count(p == 1)", 40 / 9),
        ("1000d10!cs>=8", 1000 / 3),
        ("p = 100d20; p + p", 2100),
        ("p = 100d20; q = 100d20; count(p > 10)", 50),
        ("p = 50d20; nth(p, 1) - highest(p)", 0),
        ("a = d100; (a - a) + 100d20kh50 - 100d20kh50", 0),
    ],
)
def test_large_pools_are_solved(roll, mean):
    exact = solved(roll)
    assert exact.values @ exact.probabilities == pytest.approx(mean, rel=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    "roll",
    ["d100000//d100000", "10000d10000kh50", "2d400000", "p = 300d20; p + matches(p)", "matches(3000d6)"],
)
def test_a_roll_past_the_budget_has_no_exact_answer(roll):
    assert solved(roll) is None


def of_hands(function, *pools):
    """Hands reach the function from the highest member down."""
    return icepool.map(
        lambda *hands: function(*(hand[::-1] for hand in hands)), *(p.expand() for p in pools), star=False
    )


def exploded(count, sides, answer, *, first=None, least=None, penalty=0, depth=22):
    """Of the best two members of separately exploding dice, followed a roll at a time."""

    def best(*members):
        return tuple(sorted(members, reverse=True)[:2])

    def chain(die, less, left):
        rest = chain(d(sides), penalty, left - 1) if left else icepool.Die([()])
        return die.map(
            lambda face: (
                rest.map(lambda more: best(face - less, *more), star=False)
                if face >= (least or sides)
                else (face - less,)
            )
        )

    pool, one = icepool.Die([()]), chain(d(sides) if first is None else first, 0, depth)
    for _ in range(count):
        pool = icepool.map(lambda a, b: best(*a, *b), pool, one, star=False)
    return pool.map(answer, star=False)


def largest_set(hand):
    return max(map(hand.count, hand), default=0)


ICEPOOL = {
    "3d6ro<=2": lambda: 3 @ d(6).reroll([1, 2], depth=1),
    "4d6rr1min3kh2": lambda: (d(5) + 1).clip(3, None).highest(4, 2),
    "3d6!": lambda: 3 @ d(6).explode(depth=20),
    "4d6!!max14kl2": lambda: d(6).explode(depth=4).clip(None, 14).lowest(4, 2),
    "5d10!!kh3": lambda: d(10).explode(depth=13).highest(5, 3),
    "2d6!p": lambda: (
        2 @ d(6).map({6: 6 + (d(6) - 1).map({5: 5 + icepool.Again}, again_depth=18, again_end=0)})
    ),
    "3d6!kh2": lambda: exploded(3, 6, sum),
    "3d6!pkh2": lambda: exploded(3, 6, sum, penalty=1),
    "3d6ro1!>=5kh2": lambda: exploded(3, 6, sum, first=d(6).reroll([1], depth=1), least=5),
    "nth(1d4!, 2)": lambda: exploded(1, 4, lambda hand: sum(hand[1:])),
    "p = 2d4!; nth(p, 1) * nth(p, 2)": lambda: exploded(2, 4, lambda hand: hand[0] * hand[1]),
    "12d10!cs>=8": lambda: 12 @ icepool.Die([0] * 7 + [1, 1, 1 + icepool.Again], again_depth=14, again_end=0),
    "20d10cs>=6f1": lambda: 20 @ d(10).map(lambda face: (face >= 6) - (face == 1)),
    "5d6kh3cs=4f1": lambda: of_hands(lambda p: p[:3].count(4) - p[:3].count(1), d(6).pool(5)),
    "count(4d6 > d6)": lambda: d(6).map(lambda target: 4 @ (d(6) > target)),
    "(d4-1)d6": lambda: (d(4) - 1) @ d(6),
    "(d5)d6dh1dl1": lambda: d(5).map(lambda n: of_hands(lambda p: sum(p[1:-1]), d(6).pool(n))),
    "pool(2d8, 3d6)kh3": lambda: Pool([d(8)] * 2 + [d(6)] * 3).highest(3).sum(),
    "pool(3d4kh2, 2d6)kl3": lambda: of_hands(
        lambda a, b: sum(sorted(a[:2] + b)[:3]), d(4).pool(3), d(6).pool(2)
    ),
    "pool(1d6!, 2d6!)kh2": lambda: exploded(3, 6, sum),
    "p = 5d6; count(p >= 5) * count(lowest(p, 2) == 2)": lambda: of_hands(
        lambda p: sum(face >= 5 for face in p) * p[-2:].count(2), d(6).pool(5)
    ),
    "nth(7d8, 3)": lambda: d(8).pool(7)[-3],
    "matches(8d6)": lambda: d(6).pool(8).largest_count(),
    "matches(pool(3d4, 2d6)dl1)": lambda: of_hands(
        lambda p: largest_set(p[:-1]), Pool([d(4)] * 3 + [d(6)] * 2)
    ),
    "ceil((d10-5)/d3)": lambda: -((5 - d(10)) // d(3)),
    "if(d4 > d4 and not d2-1, d6, 9)": lambda: ((d(4) > d(4)) & (d(2) == 1)).if_else(d(6), 9),
    "a = d6; adv(a + d4)": lambda: d(6) + d(4).highest(2),
    "a = d4; b = a + d6; a * b": lambda: d(4).map(lambda a: a * (a + d(6))),
    "repeat(2, (a = d4; a * a))": lambda: 2 @ d(4).map(lambda a: a * a),
    "p = 3d4; pool(p, d6)kh2 - lowest(p)": lambda: of_hands(
        lambda p, q: sum(sorted(p + q)[2:]) - p[-1], d(4).pool(3), d(6).pool(1)
    ),
}


@pytest.mark.parametrize("roll", ICEPOOL)
def test_the_solver_agrees_with_icepool(roll):
    exact, die = solved(roll), ICEPOOL[roll]()
    ours = dict(zip(exact.values.tolist(), exact.probabilities.tolist(), strict=True))
    theirs = {int(value): weight / die.denominator() for value, weight in die.items()}
    for value in ours.keys() | theirs.keys():
        assert ours.get(value, 0) == pytest.approx(theirs.get(value, 0), abs=1e-12)


@pytest.mark.parametrize(
    ("roll", "dice"),
    [
        ("d6!", 1),
        ("100d6!", 100),
        ("adv(3d6!!kh1)", 6),
        ("(d4)d6!", 2.5),
        ("repeat(5, d6!)", 5),
        ("a = d4; a * a + d6!", 1),
        ("a = d6!; a * a", 1),
        ("3d6", 0),
    ],
)
def test_truncated_is_the_chance_that_some_die_passes_the_cut(roll, dice):
    sixes_cut = int(solved("d6!").values[-1]) // 6 + 1
    assert solved(roll).truncated == pytest.approx(dice / 6**sixes_cut, rel=1e-9, abs=0)


@pytest.mark.parametrize("roll", ["4000d2!cs>=2", "5d10!kh3", "3d6ro1!pkh2", "matches(3d6!)"])
def test_explosions_lose_almost_nothing(roll):
    assert 0 < solved(roll).truncated < 1e-15

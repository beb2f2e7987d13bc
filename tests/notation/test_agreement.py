"""The kernel and the solver against each other, brute force, Icepool and published answers."""

import json
import operator
import re
from pathlib import Path

import icepool
import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from icepool import d

from dicesim.core.errors import InputError
from dicesim.notation.parse import parse
from dicesim.notation.rules import DiceRules
from tests.agreement import assert_histogram_fits
from tests.notation.rolls import known_rolls
from tests.notation.whole_language import whole_rolls

KEY = "5f" * 16
CASES = json.loads(Path(__file__).with_name("reference.json").read_text(encoding="utf-8"))["cases"]
COMPARISONS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, "<": operator.lt}


def assert_has_odds(roll, odds, trials=50_000):
    rules, values = DiceRules.of(roll), sorted(odds)
    chances = [float(odds[value]) for value in values]
    exact = rules.solve()["total"]
    assert exact.values.tolist() == values
    np.testing.assert_allclose(exact.probabilities, chances, rtol=1e-10)
    assert_histogram_fits(rules.totals(KEY, 0, trials)["total"], values, chances)
    span = rules.spans()["total"]
    assert span.low <= values[0] <= values[-1] <= span.high
    assert len(values) <= span.distinct


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["roll"])
def test_reference_answers_hold(case):
    rules = DiceRules.of(case["roll"])
    exact = rules.solve()["total"]
    assert exact.values @ exact.probabilities == pytest.approx(case["mean"], abs=1e-9)
    for event, chance in case["probability"].items():
        sign, number = re.fullmatch(r"([<>=]+)(-?\d+)", event).groups()
        happens = COMPARISONS[sign](exact.values, int(number))
        assert exact.probabilities[happens].sum() == pytest.approx(chance, rel=1e-9)
    assert_histogram_fits(rules.totals(KEY, 0, 2 * 10**6)["total"], exact.values, exact.probabilities)


@pytest.mark.slow
@settings(max_examples=200)
@given(known_rolls)
def test_kernel_solver_and_brute_force_agree(known):
    assert_has_odds(known.text, known.odds)
    assert parse(DiceRules.of(known.text).identity()["roll"]).tree == parse(known.text).tree


@pytest.mark.slow
@settings(max_examples=300, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(whole_rolls)
def test_kernel_solver_and_brute_force_agree_on_the_whole_grammar(roll):
    odds = roll.odds({})
    try:
        rules = DiceRules.of(roll.text)
    except InputError as error:
        # Keeping or ranking more dice than can ever be there is refused, as is a product of explosions.
        assume(not re.search("Cannot (keep|drop)|at most|over the limit|than the limit", str(error)))
        raise
    # A few joins of exploding pools pass the solver's budget. The kernel is still checked on those.
    values = sorted(odds)
    assert_histogram_fits(rules.totals(KEY, 0, 30_000)["total"], values, [odds[value] for value in values])
    assume(exact := rules.solve().get("total"))
    solved = dict(zip(exact.values.tolist(), exact.probabilities.tolist(), strict=True))
    assert max(abs(solved.get(value, 0) - odds.get(value, 0)) for value in {*solved, *odds}) < 1e-9
    assert exact.truncated < 1e-15
    span = rules.spans()["total"]
    assert span.low <= values[0] <= values[-1] <= span.high
    assert parse(rules.identity()["roll"]).tree == parse(roll.text).tree


@pytest.mark.slow
@pytest.mark.parametrize(
    ("roll", "oracle"),
    [
        ("37d6", lambda: 37 @ d(6)),
        ("25d8kh12", lambda: d(8).highest(25, 12)),
        ("33d4kl15", lambda: d(4).lowest(33, 15)),
        ("9d20dl1", lambda: d(20).highest(9, 8)),
        ("21d6dh9dl8", lambda: d(6).pool(21)[8:-9].sum()),
        (
            "d{-900..-1,5..999,500..700}",
            lambda: icepool.Die([*range(-900, 0), *range(5, 1000), *range(500, 701)]),
        ),
        ("3d300kh2", lambda: d(300).highest(3, 2)),
        (
            "{d4,d6,d6,d8,2d6,d12}kh3",
            lambda: icepool.highest(d(4), d(6), d(6), d(8), 2 @ d(6), d(12), keep=3),
        ),
        ("6d{0,1,1000000000}kh4", lambda: icepool.Die([0, 1, 10**9]).highest(6, 4)),
        ("3d6*1000000000+d4", lambda: (3 @ d(6)) * 10**9 + d(4)),
        ("d%*d%//d{-7,3..5}", lambda: d(100) * d(100) // icepool.Die([-7, 3, 4, 5])),
        ("-d6//2-d4*3", lambda: (-d(6)) // 2 - d(4) * 3),
        (
            "d{-32767,32767}//d{-1,3,32766}",
            lambda: icepool.Die([-32767, 32767]) // icepool.Die([-1, 3, 32766]),
        ),
        ("d{-9000000000000000000,9000000000000000000}+d2", lambda: icepool.Die([-1, 1]) * 9 * 10**18 + d(2)),
    ],
)
def test_larger_rolls_agree_with_icepool(roll, oracle):
    die = oracle()
    assert_has_odds(roll, {value: ways / die.denominator() for value, ways in die.items()}, trials=400_000)

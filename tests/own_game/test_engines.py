"""One definition of a game gives the same odds in all three engines."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import dicesim
from dicesim.own_game.compiled.trials import why_not_compiled
from dicesim.sweep.loading import load_sweep
from tests.agreement import assert_histogram_fits

EVERYTHING = """
from typing import NamedTuple
import dicesim

JUMPS = {1: 5, 3: -2, 40: 1}
PRIZES = [10, 20, 30]

class Result(NamedTuple):
    score: int
    lucky: bool

def jumped(square, extra=0):
    return JUMPS.get(square, square) + (JUMPS[square] if square in JUMPS else extra)

@dicesim.model
def play(dice, deck: list[int], faces: tuple[int, ...] = (0, 0, 7), *, sides: int = 3) -> Result:
    dice.shuffle(deck)
    order = dice.shuffle(range(2))
    best = max(dice.roll(2, sides))
    prize = dice.choice(faces) + dice.choice(PRIZES)
    return Result(deck.pop() + 100 * order[0] + jumped(best) + prize, best == 3)
"""


def cell(source, **params):
    Path("game.py").write_text(source)
    ((key, rules),) = load_sweep({"model": "game.py:play", "trials": 1, "params": params}).rules.items()
    return key, rules


def compiled(source):
    return source.replace("@dicesim.model", "@dicesim.model(compiled=True)")


def one_liner(body, returns="int"):
    return f"import dicesim\n@dicesim.model\ndef play(dice) -> {returns}:\n    {body}\n"


@pytest.mark.slow
def test_plain_compiled_and_exact_agree():
    key, plain = cell(EVERYTHING, deck=[1, 2, 4])
    same_key, fast = cell(compiled(EVERYTHING), deck=[1, 2, 4])
    assert (same_key, plain.is_compiled, fast.is_compiled) == (key, False, True)
    assert why_not_compiled(fast.game(), key) == ""
    whole = plain.trials(key, 0, 1000)
    for rules in plain, fast:
        for name, values in rules.trials(key, 70, 999).items():
            np.testing.assert_array_equal(values, whole[name][70:999])
    exact, totals = plain.solve(), fast.totals(key, 0, 500_000)
    assert exact["lucky"].probabilities == pytest.approx([4 / 9, 5 / 9])
    assert exact["score"].values @ exact["score"].probabilities == pytest.approx(
        7 / 3 + 50 + (10 + 3 * 2 + 5 * -4) / 9 + 7 / 3 + 20
    )
    assert_histogram_fits(totals["score"], exact["score"].values, exact["score"].probabilities)


def test_both_engines_reject_the_same_draws():
    source = one_liner("return sum(dice.roll(100, 999_983))")  # One draw in about 20,000 is rejected.
    (key, plain), (_, fast) = cell(source), cell(compiled(source))
    assert why_not_compiled(fast.game(), key) == ""
    np.testing.assert_array_equal(plain.trials(key, 0, 4000)["result"], fast.trials(key, 0, 4000)["result"])


def test_an_endless_tree_reports_what_it_left_unexplored():
    _, rules = cell(one_liner("flips = 1\n    while dice.d(2) == 1: flips += 1\n    return flips"))
    exact = rules.solve()["result"]
    assert exact.probabilities.tolist() == [2.0**-n for n in exact.values.tolist()]
    assert 0 < exact.truncated == exact.probabilities[-1] < 1e-15


def test_a_game_past_the_budget_has_no_exact_answer():
    rules = cell(one_liner("return sum(dice.d(6) * dice.d(6) for _ in range(300))"))[1]
    assert (rules.solution(100).answers, rules.solution(100).spent_budget) == ({}, 100)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("import fractions\n    return int(fractions.Fraction(dice.d(6)))", "import fractions"),
        ("return int(round(dice.d(6)).bit_length())", "bit_length"),
    ],
)
def test_what_numba_cannot_compile_runs_plain_with_a_short_explanation(body, line):
    key, rules = cell(compiled(one_liner(body)))
    told = why_not_compiled(rules.game(), key)
    assert line in told
    assert "Numba cannot compile" in told
    assert len(told.splitlines()) == 3
    np.testing.assert_array_equal(rules.trials(key, 0, 9)["result"], rules.plain_trials(key, 0, 9)[0])


def test_keys_and_trials_are_pinned():
    key, rules = cell(one_liner("return dice.d(1000)"))
    assert (key, rules.trials(key, 62, 66)["result"].tolist()) == (
        "381840091cb8a18b97077aa8dff813a7",
        [115, 882, 52, 230],
    )


LISTS = """
import dicesim

A, B = [1, 2, 3], [10, 20, 30]

def doubled(A):
    return A * 2

@dicesim.model
def play(dice, jumps: dict[int, int], extra: list[int]) -> int:
    deck, spare = A * 2 + B, B[1:]
    dice.shuffle(deck)
    spare.append(A.copy().pop())
    total = deck.pop() + dice.choice(A + B) + dice.choice(spare) + doubled(len(A)) + sum(extra)
    sixes = [roll == 6 for roll in dice.roll(2, 6)]
    return total + jumps.get(dice.choice(A), 0) + 100 * any(sixes) + 1000 * all(sixes) + (2 in A)
"""


@pytest.mark.slow
@pytest.mark.thorough(keep_every=2)
@pytest.mark.parametrize("params", [{"jumps": {3: 500}, "extra": [7]}, {"jumps": {}, "extra": []}])
def test_lists_and_dicts_mean_the_same_when_compiled(params):
    (key, plain), (_, fast) = cell(LISTS, **params), cell(compiled(LISTS), **params)
    assert why_not_compiled(fast.game(), key) == ""
    np.testing.assert_array_equal(plain.trials(key, 0, 500)["result"], fast.trials(key, 0, 500)["result"])


@pytest.mark.parametrize(
    ("parameter", "given", "received"),
    [
        ("x", {3: 30, "a": [{-1: 2}]}, {3: 30, "a": [{-1: 2}]}),
        ("x: dict", {3: 30}, {3: 30}),
        ("x: dict[str, int]", {3: 30}, {"3": 30}),
        ("x={'1': 0}", {3: 30}, {"3": 30}),
        ("x=True", "no", False),
        ("x=((1, 2),)", [[6, 6]], ((6, 6),)),
        ("x=1", 0.5, 0.5),
    ],
)
def test_a_value_arrives_as_the_game_expects_it(parameter, given, received):
    _, rules = cell(one_liner("return 0").replace("(dice)", f"(dice, {parameter})"), x=given)
    assert rules.game().arguments == {"x": received}


EVERY_KIND = """
import enum
from typing import NamedTuple
import dicesim

Side = enum.Enum("Side", "left right")
Rank = enum.IntEnum("Rank", {"low": 1, "high": 5})

class Result(NamedTuple):
    won: bool
    share: float
    word: str
    side: Side
    rank: Rank
    extra: int | None

@dicesim.model
def play(dice, sides: int = 6) -> Result:
    face = dice.d(sides)
    side, rank = Side.left if face > 4 else Side.right, Rank.high if face > 1 else Rank.low
    word = "high" if face > 3 else "low"
    return Result(dice.d(4) < face, face / 3, word, side, rank, face if face > 2 else None)
"""


@pytest.mark.thorough(keep_every=2)
@pytest.mark.slow
@pytest.mark.parametrize("more", [{"precision": 0.02}, {"paired": True, "find": "sides"}])
def test_a_compiled_sweep_of_every_kind_equals_the_plain_one(run, more):
    sweep = {"model": "game.py:play", "trials": 5000, "exact": False, "sweep": {"sides": [6, 7]}, **more}
    for out, source in [("plain", EVERY_KIND), ("compiled", compiled(EVERY_KIND))]:
        Path("game.py").write_text(source)
        run(sweep, out)
    key, rules = cell(compiled(EVERY_KIND))
    assert why_not_compiled(rules.game(), key) == ""
    for measure in ("won", "share", "word", "side", "rank", "extra"):
        xr.testing.assert_equal(dicesim.open("plain", measure), dicesim.open("compiled", measure))


@pytest.mark.slow
def test_a_run_of_a_game_that_meets_a_limit_has_the_plain_result(run):
    Path("game.py").write_text(compiled(one_liner("return 2 ** (dice.d(1) - 3)", "float")))
    assert run({"model": "game.py:play", "trials": 100, "exact": False}).expected_value == 0.25


@pytest.mark.slow
def test_a_run_says_once_which_line_keeps_a_game_plain(run, capsys):
    Path("game.py").write_text(compiled(one_liner("return round(dice.d(1) / 3, 2)", "float")))
    assert run({"model": "game.py:play", "trials": 100, "exact": False}).expected_value == pytest.approx(0.33)
    told = capsys.readouterr().err
    assert told.count("runs in plain Python") == 1
    assert "return round(dice.d(1) / 3, 2)" in told

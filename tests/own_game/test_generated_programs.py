"""A wrong exact answer would be the worst fault, so random programs are checked against brute force.

For many more of them, run `python -m tests.own_game.programs 0 19999`.
"""

import re
from fractions import Fraction

import pytest

from tests.own_game.programs import compare
from tests.own_game.programs.brute_force import brute_force
from tests.own_game.programs.compare import Verdict, judge, smallest
from tests.own_game.programs.generator import program
from tests.own_game.programs.shrink import shrunk
from tests.own_game.solving import game_text, merged

MAKES_A_GENERATOR = re.compile(r"\byield\b|stream = ")


def small_game(body):
    return game_text(body).replace("(dice):", "(dice) -> int:")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("deciding", "count", "least_right"),
    [
        (False, 60, 36),
        (True, 24, 9),
        pytest.param(False, 150, 100, marks=pytest.mark.thorough),
        pytest.param(True, 60, 28, marks=pytest.mark.thorough),
    ],
)
def test_the_solver_gives_what_walking_every_path_does(deciding, count, least_right):
    right = 0
    for seed in range(count):
        text = program(seed, deciding)
        finding = judge(text)
        right += finding.verdict is Verdict.RIGHT
        # The solver cannot keep a running generator, nor stop for a choice in every place.
        may_refuse = deciding or MAKES_A_GENERATOR.search(text)
        is_refusal = finding.verdict in (Verdict.REFUSED, Verdict.FALLBACK) and finding.kind == "CannotFollow"
        if finding.is_fault and not (may_refuse and is_refusal):
            pytest.fail(f"Seed {seed}: {finding.verdict.value}.\n{smallest(text, finding)}", pytrace=False)
    # About a quarter of the programs are too large for the brute force.
    assert right >= least_right


def test_a_seed_gives_one_program():
    assert program(7) == program(7) != program(8)


def test_the_brute_force_knows_the_worth_of_a_second_throw():
    text = small_game("face = dice.d(6)\nreturn face if dice.decide([True, False]) else dice.d(6)")
    assert brute_force(text).mean == Fraction(17, 4)


def test_the_brute_force_hides_the_order_of_a_deck_from_the_chooser():
    text = small_game("deck = [0, 1]\ndice.shuffle(deck)\nreturn dice.decide([0, 1]) == deck.pop()")
    assert brute_force(text).mean == Fraction(1, 2)


def test_an_answer_with_the_right_mean_and_the_wrong_chances_is_wrong(monkeypatch):
    other = merged(compare.loaded(small_game("return dice.choice([1, 3])")))
    monkeypatch.setattr(compare, "merged", lambda rules: other)
    assert judge(small_game("return dice.d(3)")).verdict is Verdict.WRONG


def test_shrinking_keeps_only_what_the_failure_needs():
    text = small_game("a = 1\nfor _ in range(2):\n    if a:\n        b = 7\n    a += 1\nreturn a")
    assert shrunk(text, lambda smaller: "b = 7" in smaller).endswith("-> int:\n    b = 7")

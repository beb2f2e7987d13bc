"""Ordinary Python gives the same trials compiled as plain."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dicesim.own_game.compiled.trials import compiled_trials, why_not_compiled
from dicesim.sweep.loading import load_sweep

pytestmark = pytest.mark.slow
GAME = """
import collections
from collections import Counter
import dicesim

SUITS = ["red", "black"]

@dicesim.model(compiled=COMPILED)
def game(dice) -> int:
BODY
"""
BODIES = {
    "generators": """
    total = sum(dice.choice([0, 1, 2]) for _ in range(3)) + max(dice.d(9) for _ in range(2))
    total += 100 * any(dice.d(4) == 1 for _ in range(3) for _ in dice.roll(2, 2) if dice.d(2) == 1)
    total += 1000 * all(dice.d(3) > 1 for _ in range(3))
    for a, b in zip(sorted(dice.roll(3, 6), reverse=True), sorted(dice.d(6) for _ in range(2))):
        total = 3 * total + a - b
    return total + min([f for f in dice.roll(2, 6) if f > 4], default=-7)""",
    "counters": """
    left = Counter(dice.roll(6, 6)) - collections.Counter(dice.d(6) for _ in range(6))
    total = max(left, default=0) + 10 * len(left) + 100 * left[3] + 1000 * (2 in left)
    left[7] += 2
    for face in left + Counter([1, 7]):
        total = 8 * total + face
    for face, count in left.most_common(2):
        total = 64 * total + 8 * face + count
    return total + max(left.values()) + left.total() + sum(f * n for f, n in left.items())""",
    "strings": """
    deck = ["land"] * 4 + ["spell"] * 6 + SUITS
    dice.shuffle(deck)
    total = deck[:5].count("land") + 10 * (dice.draw(deck) == "red")
    return total + 100 * (dice.choice(SUITS) == deck.pop())""",
}


def trials(body, is_compiled):
    Path("g.py").write_text(GAME.replace("COMPILED", str(is_compiled)).replace("BODY", body))
    [(key, rules)] = load_sweep({"model": "g.py:game", "trials": 1}).rules.items()
    if not is_compiled:
        return rules.trials(key, 0, 500)["result"]
    assert why_not_compiled(rules.game(), key) == ""
    return compiled_trials(rules.game(), key, 0, 500, lambda *_: pytest.fail("A block was replayed."))[0]


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.thorough(keep_every=2)
def test_compiled_trials_are_the_plain_ones(name):
    plain = trials(BODIES[name], False)
    assert len(set(plain)) > 5
    np.testing.assert_array_equal(trials(BODIES[name], True), plain)


@pytest.mark.thorough
def test_a_game_is_compiled_once_and_again_when_what_it_holds_changes(tmp_path):
    Path("g.py").write_text(
        "from os import environ\nimport dicesim\nBONUS = int(environ['BONUS'])\ndel environ\n"
        "@dicesim.model(compiled=True)\ndef game(dice) -> int:\n    return dice.d(1) + BONUS\n"
    )
    script = (
        "from numba.core import event; from dicesim.sweep.loading import load_sweep\n"
        "[(key, rules)] = load_sweep({'model': 'g.py:game', 'trials': 1}).rules.items()\n"
        "with event.install_recorder('numba:compile') as seen: found = rules.trials(key, 0, 1)['result'][0]\n"
        "print(found, any(e.data['dispatcher'].__name__ == 'game' for _, e in seen.buffer))"
    )

    def said(bonus):
        done = subprocess.run(
            [sys.executable, "-c", script], env=os.environ | {"BONUS": bonus}, capture_output=True, text=True
        )
        return done.stdout.strip() or done.stderr

    Path("g.py").write_text(Path("g.py").read_text() + f"# {tmp_path} {os.getpid()}\n")  # New to the cache.
    assert [said("1"), said("1"), said("5")] == ["2 True", "2 False", "6 True"]


@pytest.mark.parametrize(
    ("call", "decides"), [("dice.d(6)", False), ("helper(dice)", True), ("globals()['helper'](dice)", True)]
)
def test_another_game_in_the_file_that_decides_does_not_stop_this_one_compiling(call, decides):
    others = "\ndef helper(dice):\n    return other(dice)"
    others += "\n@dicesim.model\ndef other(dice):\n    return dice.decide([1, 2])"
    Path("g.py").write_text(GAME.replace("COMPILED", "True").replace("BODY", f"    return {call}") + others)
    [rules] = load_sweep({"model": "g.py:game", "trials": 1}).rules.values()
    assert (rules.may_decide, rules.is_compiled) == (decides, not decides)

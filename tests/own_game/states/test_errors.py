"""A game may throw dice and make choices inside `try`, and its errors cross calls that are cut into steps."""

import pytest

from tests.own_game.solving import game_text, mean, merged, rules_of
from tests.own_game.states.judging import assert_solved

HELPERS = """
import contextlib
from contextlib import suppress

class GameOver(Exception):
    pass

def risk(dice):
    if (face := dice.d(3)) == 1:
        raise GameOver(face + 4)
    return face

def twice(dice):
    return risk(dice) + risk(dice)

def last(dice):
    return risk(dice)

def careful(dice):
    try:
        return risk(dice)
    except GameOver:
        return 0

def noted(dice, log):
    try:
        return risk(dice)
    finally:
        log.append(1)
"""
GAMES = {
    "a loop in a try": """
total = 0
try:
    for _ in range(3):
        total += risk(dice)
except GameOver:
    total += 100
else:
    total += dice.d(2)
finally:
    total *= 2
return total""",
    "a try in a loop": """
total = 0
for _ in range(2):
    try:
        total += twice(dice)
    except KeyError:
        total += 1000
    except GameOver as error:
        total += error.args[0]
        continue
    total += 10
return total""",
    "a return in a loop": """
try:
    for turn in range(3):
        if last(dice) == 2:
            return turn
except GameOver:
    return 10 + dice.d(2)
return 20""",
    "an error after the callee has returned": """
try:
    first = careful(dice)
    if first == 2:
        raise GameOver
    return first + careful(dice)
except GameOver:
    return 50""",
    "a handler does not catch what follows its try": """
try:
    try:
        first = dice.d(2)
    except GameOver:
        return 1
    else:
        first += risk(dice)
    return first
except GameOver:
    return 50""",
    "a finally in a callee": """
log = []
try:
    noted(dice, log)
    noted(dice, log)
except GameOver:
    log.append(10)
return sum(log)""",
    "jumps through a finally": """
total = 0
for _ in range(2):
    try:
        if dice.d(2) == 1:
            continue
        if dice.d(2) == 1:
            break
        return total
    finally:
        total += dice.d(2)
return 10 * total""",
    "a finally that overrules": """
first = dice.d(2)
try:
    return risk(dice) if first == 1 else dice.d(2)
finally:
    if first == 1:
        return 7""",
    "raising again": """
total = 0
try:
    try:
        total = risk(dice)
    except GameOver:
        total = 5
        raise
except Exception:
    total += dice.d(2)
return total""",
    "an empty deck": """
deck, total = dice.shuffle([1, 2, 3]), 0
try:
    while dice.d(2) == 1:
        total += deck.pop()
except IndexError:
    total = -1
return total""",
    "choices": """
pot = 0
try:
    while pot < 5 and dice.decide(["go", "stop"]) == "go":
        pot += risk(dice)
except GameOver:
    pot = dice.decide([0, -1])
return pot""",
    "suppress": """
total = 0
with suppress(GameOver), contextlib.nullcontext():
    total += risk(dice)
with contextlib.suppress(KeyError, GameOver):
    while total < 6 and dice.decide([True, False]):
        total += risk(dice)
return total""",
    "an error that is kept across a throw": """
total = 0
try:
    try:
        total += risk(dice)
        [1][dice.d(2) - 1]
    finally:
        total += dice.d(2)
except GameOver as error:
    return dice.decide([1, 2]) + total + error.args[0]
except IndexError:
    return -1
return total""",
    "a deleted variable": """
face = dice.d(2)
if face == 1:
    del face
dice.decide([1, 2])
try:
    return dice.d(2) + face
except NameError:
    return 9""",
}


@pytest.mark.slow
@pytest.mark.parametrize("case", GAMES)
def test_errors_go_where_python_sends_them(case):
    assert_solved(GAMES[case], HELPERS)


@pytest.mark.parametrize(
    "body",
    [
        "while True:\n    try:\n        twice(dice)\n    except GameOver:\n        break\n    turns += 1",
        "try:\n    while True:\n        twice(dice)\n        turns += 1\nexcept GameOver:\n    pass",
    ],
)
def test_a_loop_that_only_an_error_ends_is_merged(body):
    solution = merged(rules_of(game_text(f"turns = 0\n{body}\nreturn turns", before=HELPERS)))
    assert mean(solution.answers["result"]) == pytest.approx(4 / 5, rel=1e-10)


def test_an_error_that_nothing_catches_is_told_with_its_own_line():
    body = "try:\n    return twice(dice)\nexcept KeyError:\n    return 0"
    text = game_text(body, before=HELPERS).replace("play(dice):", "play(dice) -> int:")
    assert "raise GameOver(face + 4)" in merged(rules_of(text)).why_not

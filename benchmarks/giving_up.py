"""How soon the solver gives up a hopeless game, against the trials that the cell plays anyway."""

import time
from collections.abc import Iterator

from benchmarks.measure import Row
from benchmarks.own_solver import rules_of

_KEY, _TRIALS = "0" * 32, 10_000
_GAMES = """
import dicesim


@dicesim.model
def scattered(dice):
    return dice.d(1000) * 10**6 + dice.d(10**6)


@dicesim.model
def birthdays(dice):
    return len({dice.d(365) for _ in range(23)}) < 23


@dicesim.model
def war(dice):
    deck = dice.shuffle(list(range(13)) * 4)
    return sum(ours > theirs for ours, theirs in zip(deck[:26], deck[26:]))
"""
_NAMES = {"scattered": "a billion results", "birthdays": "the birthday problem", "war": "the card game War"}


def rows() -> Iterator[Row]:
    rules_of("duel", params={"hero": 5}).solve()  # Loads the solver.
    for game, name in _NAMES.items():
        rules = rules_of(game, _GAMES)
        began = time.process_time()
        assert not rules.solution(None).answers
        given_up = time.process_time()
        rules.totals(_KEY, 0, _TRIALS)
        ours, trials = given_up - began, time.process_time() - given_up
        yield Row(f"giving up {name}", f"{ours:.2f} s", f"{_TRIALS:,} trials: {trials:.2f} s", ours / trials)

"""The report of 128 cells with twelve measures, against their trials, in CPU seconds."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import cost, run_command, scratch, seconds_row
from benchmarks.measure import Row

GAME = """
from typing import NamedTuple

import dicesim


class Result(NamedTuple):
    rounds: int
    first_wins: bool
    margin: int
    top_score: int
    lead_changes: int
    busts: int
    comeback: bool
    draws: int
    bust_share: float
    ending: str
    first_bust: int | None
    scores: dict[str, int]


@dicesim.model
def race(dice, seat_bonus=0, hand=2, target=20, sides=6, penalty=0, catch_up=0, players=2) -> Result:
    scores = [seat * seat_bonus for seat in range(players)]
    rounds = busts = draws = changes = leader = 0
    first_bust, trailed = None, set()
    while max(scores) < target:
        rounds += 1
        for seat in range(players):
            throws = dice.roll(hand, sides)
            draws += hand
            if min(throws) == 1:
                busts, first_bust = busts + 1, first_bust or rounds
                scores[seat] = max(0, scores[seat] - penalty)
            else:
                scores[seat] += max(throws) + (catch_up if scores[seat] < max(scores) else 0)
        trailed.add(scores.index(min(scores)))
        changes += scores.index(max(scores)) != leader
        leader = scores.index(max(scores))
    margin = max(scores) - sorted(scores)[-2]
    ending = "close" if margin < 4 else "clear"
    by_seat = {f"seat {seat + 1}": score for seat, score in enumerate(scores)}
    share = busts / (rounds * players)
    totals = rounds, leader == 0, margin, max(scores), changes, busts, leader in trailed, draws
    return Result(*totals, share, ending, first_bust, by_seat)
"""
AXES = {
    "seat_bonus": [0, 1],
    "hand": [2, 3],
    "target": [20, 30],
    "sides": [6, 8],
    "penalty": [0, 2],
    "catch_up": [0, 1],
    "players": [2, 4],
}
SWEEP = {"model": "race.py:race", "trials": 1000, "exact": False, "sweep": AXES}


def rows() -> Iterator[Row]:
    with scratch():
        Path("race.py").write_text(GAME)
        run = run_command(SWEEP, "out", "--no-prefect")
        trials = cost([*run, "--no-report"]).cpu_seconds
        idle = cost([*run, "--no-report"]).cpu_seconds
        report = cost(run).cpu_seconds - idle
        again = cost(run).cpu_seconds
    yield seconds_row("the report of 128 cells with twelve measures", report, "their trials", trials - idle)
    yield seconds_row("a run of those with nothing left to do", again, "with `--no-report`", idle)

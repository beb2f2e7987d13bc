"""Solving a user's game and finding its best play, on one core, against Icepool and a solver by hand."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.measure import Row, rate, speed_row
from dicesim.sweep.loading import load_sweep

GAMES = Path(__file__).with_name("games.py").read_text(encoding="utf-8")
_KEY = "0" * 32


def rules_of(game: str, text: str = GAMES, **sweep: Any) -> Any:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "games.py")).write_text(text, encoding="utf-8")
        return next(iter(load_sweep({"model": f"{path}:{game}", "trials": 1, **sweep}).rules.values()))


def _timed(work: Any, *arguments: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began


def rows() -> Iterator[Row]:
    rules_of("duel", params={"hero": 5}).solve()  # Loads the solver.
    answers, ours = _timed(rules_of("duel").solve)
    chance, theirs = _timed(_duel_by_icepool)
    assert abs(answers["won"].probabilities[1] - chance) < 1e-6
    yield Row("solve the duel", f"{ours:.2f} s", f"Icepool: {theirs:.1f} s", ours / theirs)

    rules_of("chase", params={"seats": 30}).solution(None)  # Loads SciPy.
    solution, ours = _timed(rules_of("chase").solution, None)
    mean, theirs = _timed(_chase_by_hand, 100)
    assert abs(solution.answers["result"].moments.mean / mean - 1) < 1e-9
    yield Row(
        "mean of a chase round 100 seats", f"{ours:.1f} s", f"SciPy by hand: {theirs:.2f} s", ours / theirs
    )

    rules_of("pig", params={"goal": 10}).solution(None)
    rules = rules_of("pig")
    solution, ours = _timed(rules.solution, None)
    chance, theirs = _timed(_pig_by_hand, 100)
    assert abs(solution.answers["result"].probabilities[1] - chance) < 1e-6
    yield Row(
        "best play of Pig to 100", f"{ours:.1f} s", f"value iteration by hand: {theirs:.1f} s", ours / theirs
    )

    best = rules.following(solution.policy)
    simple = rules_of("pig", GAMES.replace("dice.decide([True, False], lowest=player == 1)", "turn < 20"))
    speeds = [rate(lambda n, each=each: each.totals(_KEY, 0, n), 10_000) for each in (best, simple)]  # type: ignore[misc]
    yield speed_row("trials of Pig that look up their choices", speeds[0], "hold at 20", speeds[1])

    compiled = rules_of("duel", GAMES.replace("model\ndef duel", "model(compiled=True)\ndef duel"))

    def without_splits(count: int) -> None:
        for start in range(0, count, compiled.chunk_size):
            trials = compiled.trials(_KEY, start, start + compiled.chunk_size)
            for measure in compiled.measures():
                measure.count(trials[measure.name], start)

    with_splits = rate(lambda n: compiled.totals(_KEY, 0, n), 2**21, 5)
    yield speed_row(
        "the compiled duel, counting splits", with_splits, "without", rate(without_splits, 2**21, 5)
    )


def _duel_by_icepool() -> float:
    """As its manual suggests: a state, a function for one round, and that repeated until little is left."""
    import icepool

    def one_round(hero: int, monster: int, rounds: int) -> Any:
        if hero <= 0 or monster <= 0:
            return hero, monster, rounds
        return icepool.map(lambda dealt, taken: after(hero, monster, rounds, dealt, taken), blow, answer)

    def after(hero: int, monster: int, rounds: int, dealt: int, taken: int) -> tuple[int, int, int]:
        return (
            (hero, 0, rounds + 1) if dealt >= monster else (max(0, hero - taken), monster - dealt, rounds + 1)
        )

    blow = icepool.d20.map(lambda face: 0 if face < 8 else (4 if face == 20 else 2) @ icepool.d6)
    answer = icepool.d20.map(lambda face: icepool.d8 if face >= 8 else 0)
    ends = icepool.Die([(20, 30, 0)]).map(one_round, star=True, repeat=30)
    return float(ends.marginals[1].probability(0))


def _chase_by_hand(seats: int) -> float:
    """One equation for each pair of seats: the turns still to come are one more than after a turn."""
    import numpy as np
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    still = np.eye(seats)
    one = sparse.csr_array((4 * still + np.roll(still, 1, 0) + np.roll(still, -1, 0)) / 6)
    goes_on = 1 - still.ravel()
    moves = sparse.diags_array(goes_on) @ sparse.kron(one, one)
    return float(spsolve((sparse.eye_array(seats**2) - moves).tocsc(), goes_on)[seats // 2])


def _pig_by_hand(goal: int) -> float:
    """Scores only rise, so each pair of them is settled in turn, from the highest sum down."""
    start = [[0.5] * goal for _ in range(goal)]

    def turn(mine: int, theirs: int) -> float:
        chances, lost = [1.0] * (goal - mine + 7), 1 - start[theirs][mine]
        for total in range(goal - mine - 1, -1, -1):
            rolling = (lost + sum(chances[total + 2 : total + 7])) / 6
            chances[total] = max(rolling, 1 - start[theirs][mine + total]) if total else rolling
        return chances[0]

    for both in range(2 * goal - 2, -1, -1):
        for mine in range(max(0, both - goal + 1), both // 2 + 1):
            theirs, change = both - mine, 1.0
            while change > 1e-12:
                before = start[mine][theirs]
                start[theirs][mine] = turn(theirs, mine)
                start[mine][theirs] = turn(mine, theirs)
                change = abs(start[mine][theirs] - before)
    return start[0][0]

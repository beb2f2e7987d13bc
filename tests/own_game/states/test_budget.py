"""The solver gives up hopeless games early and no others, counts its memory, and says what was too large."""

import inspect
from itertools import product
from pathlib import Path
from random import Random

import pytest

from dicesim.core.reasons import TooLarge
from dicesim.own_game.guard import marker
from dicesim.own_game.states import tables
from dicesim.own_game.states.budget import Budget
from dicesim.own_game.states.copies import copies_of
from dicesim.own_game.states.forecast import Forecast
from dicesim.own_game.states.machine import Machine
from dicesim.own_game.states.solve import USUAL, WHOLE
from dicesim.own_game.states.solver import Solver
from tests.own_game import deciding_games
from tests.own_game.solving import HERE, game_text, mean, rules_of
from tests.own_game.test_real_games import MEANS

pytestmark = pytest.mark.slow
SCATTERED = "return dice.d(1000) * 10**6 + dice.d(10**6)"
WIDE, POSITIONS = "The dice can fall in too many ways at once", "It has too many different positions"
HOPELESS = {
    "a wide throw": (SCATTERED, "", USUAL, [WIDE, "dice.d(10**6)"]),
    "a wide throw in a call": (
        "return wide(dice) + 1",
        f"def wide(dice):\n    {SCATTERED}",
        USUAL,
        [WIDE, "dice.d(10**6)"],
    ),
    "a game played whole": ("return sum(dice.d(6) for _ in range(30))", "", WHOLE, [WIDE]),
    "birthdays": (
        "days = set()\nfor _ in range(23):\n    days.add(dice.d(365))\nreturn len(days)",
        "",
        USUAL,
        [POSITIONS, "dice.d(365)", "taken by days"],
    ),
    "a deciding game": (
        """
boxes = [0] * 12
for _ in range(20):
    box = dice.decide(range(12))
    face = dice.d(200)
    boxes[box] += face
return min(boxes)
""",
        "",
        USUAL,
        [POSITIONS, "taken by boxes"],
    ),
}


def solved(rules, plan=USUAL, most_states=None):
    game = rules.game()
    with copies_of(game.function).borrowed(game, plan.cuts) as (program, copy):
        solver = Solver(program, copy, None, plan, most_states)
        return solver.solution(), solver.budget


@pytest.mark.parametrize("name", HOPELESS)
def test_a_hopeless_game_is_given_up_early_with_its_cause(name):
    body, before, plan, words = HOPELESS[name]
    solution, budget = solved(rules_of(game_text(body, before=before)), plan)
    assert isinstance(solution.reason, TooLarge)
    assert budget.spent < 0.02 * budget.work
    assert [word for word in words if word not in solution.why_not] == []


def test_a_larger_budget_solves_a_game_that_was_given_up():
    rules = rules_of(game_text("first = dice.d(400)\nreturn (first + dice.d(1000)) % 2"))
    assert isinstance(solved(rules, most_states=1_000)[0].reason, TooLarge)
    assert mean(solved(rules, most_states=50_000)[0].answers["result"]) == pytest.approx(0.5)


def assert_the_forecast_is_under_the_truth(rules, plan=USUAL, times=1):
    game = rules.game()
    with copies_of(game.function).borrowed(game, plan.cuts) as (program, copy):
        solver = Solver(program, copy, None, plan, None)
        assert solver.solution().answers
        budget = solver.budget
        truth = max(budget.spent / budget.work, len(solver.explorer.states) / budget.states)
        forecast = Forecast(Machine(program, copy, solver.plan, Budget(budget.states, solver.plan.decides)))
        for plays in (3, 9, 36):
            forecast.sample(plays)
            assert 0 < forecast.share_needed() <= times * truth


@pytest.mark.parametrize("game", sorted(MEANS.keys() - {"sixes_from_a_generator"}))
@pytest.mark.thorough(keep_every=14)
def test_the_forecast_for_a_real_game_is_under_what_it_takes(game):
    assert_the_forecast_is_under_the_truth(rules_of(HERE / "real_games.py", game))


@pytest.mark.parametrize(
    "game", ["red_and_black", "secretary", "shut_the_box", "race_to_land", "keep_some", "piglet"]
)
@pytest.mark.thorough(keep_every=4)
def test_the_forecast_for_a_deciding_game_is_under_what_it_takes(game):
    assert_the_forecast_is_under_the_truth(rules_of(Path(inspect.getfile(deciding_games)), game))


def test_the_forecast_for_a_deciding_game_with_no_last_turn_is_under_twice_the_truth():
    rules = rules_of(Path(inspect.getfile(deciding_games)), "pig_turn")
    assert_the_forecast_is_under_the_truth(rules, times=2)


MISLEADING = {
    "long plays that never meet": (
        "start = dice.d(100)\nfor _ in range(60):\n    dice.d(1)\nreturn start",
        USUAL,
    ),
    "likely outcomes that are dear": (
        "face = dice.total('d6!')\nif face < 6:\n    return len([n for n in range(5000)])\nreturn 0",
        USUAL,
    ),
    "many throws but few ways": ("return any(dice.chance(0.01) for _ in range(40))", WHOLE),
}


@pytest.mark.parametrize("name", MISLEADING)
def test_the_forecast_is_not_misled(name):
    body, plan = MISLEADING[name]
    assert_the_forecast_is_under_the_truth(rules_of(game_text(body)), plan)


@pytest.mark.parametrize("start", ["'x' * 200_000", "(0,) * 20_000"])
def test_a_long_value_is_counted_by_its_bytes_and_named(start, monkeypatch):
    monkeypatch.setattr("dicesim.own_game.states.budget._LEAST_BYTES", 10_000_000)
    body = f"""
log = {start}
for _ in range(4):
    log += log[:1] * dice.d(300)
return log.count(log[0])
"""
    solution, budget = solved(rules_of(game_text(body)), most_states=20_000)
    assert isinstance(solution.reason, TooLarge)
    assert "too much memory" in solution.why_not
    assert budget.bytes_held <= budget.most_bytes


def test_the_largest_value_is_named(monkeypatch):
    monkeypatch.setattr("dicesim.own_game.states.budget._LEAST_BYTES", 10_000_000)
    body = "log, turn = 'ab', 0\nwhile dice.d(2) > 1:\n    log += log\nreturn len(log) > 100"
    assert "The largest value is log" in solved(rules_of(game_text(body)), most_states=1_000)[0].why_not


def test_long_loops_between_throws_are_named():
    body = """
total = 0
for _ in range(3):
    face = dice.d(100)
    total = max(total, sum(n % face for n in range(20_000)))
return total
"""
    solution, _ = solved(rules_of(game_text(body)), most_states=1_000)
    assert isinstance(solution.reason, TooLarge)
    assert "Its own loops take too long" in solution.why_not


@pytest.mark.parametrize(
    "body",
    ["return dice.d(30_000) % 2", "face = dice.d(2)\nreturn sum(n % 2 for n in range(150_000)) + face"],
    ids=["a wide throw", "a long loop"],
)
def test_the_solver_shows_that_it_is_alive_inside_one_step(body, monkeypatch):
    rules, signs = rules_of(game_text(body)), []
    monkeypatch.setattr(marker, "note_solver_alive", lambda: signs.append(True))
    assert solved(rules)[0].answers
    assert len(signs) > 55


def test_a_folders_name_does_not_change_the_advice():
    Path("try").mkdir()
    Path("try/game.py").write_text(game_text(SCATTERED))
    why = rules_of(Path("try/game.py")).solution(None).why_not
    assert WIDE in why
    assert "block" not in why


def test_a_loop_in_a_block_that_is_run_whole_is_told_to_leave_it():
    body = """
total = 0
with contextlib.nullcontext():
    for _ in range(30):
        total += dice.d(6)
return total
"""
    assert "inside a `with` block" in solved(rules_of(game_text(body, before="import contextlib")))[0].why_not


@pytest.mark.parametrize("size", range(8))
def test_hands_are_counted_without_being_listed(size):
    counts = (3, 0, 1, 2, 1)
    hands = [hand for hand in product(*(range(count + 1) for count in counts)) if sum(hand) == size]
    assert len(tables.sampled_tables(Random(0))["hand"](counts, size)[0]) == len(hands)
    assert tables.charged_tables(Budget(1))["hand"](counts, size)[0] == hands

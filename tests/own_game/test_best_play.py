import math
import shutil
from functools import cache
from itertools import combinations, product
from pathlib import Path

import pytest

from dicesim import DicesimError
from dicesim.analysis.results import Results
from tests.agreement import assert_histogram_fits
from tests.own_game.solving import HERE, KEY, game_text, mean, rules_of
from tests.support import ROOT, flip_a_bit

GAMES = HERE / "deciding_games.py"
REROLL = """
face = dice.d(6)
for _ in range(tries - 1):
    if dice.decide(["keep", "reroll"]) == "keep":
        break
    face = dice.d(6)
return face
"""


@cache
def pig_turn(pot=0):
    return pot if pot >= 20 else sum(pig_turn(pot + face) for face in range(2, 7)) / 6


@cache
def red_and_black(red=26, black=26):
    draws = [red * (1 + red_and_black(red - 1, black)) if red else 0]
    draws += [black * (red_and_black(red, black - 1) - 1) if black else 0]
    return max(0, sum(draws) / (red + black or 1))


@cache
def guess_colours(red=26, black=26):
    if not red or not black:
        return red + black
    later = red * guess_colours(red - 1, black) + black * guess_colours(red, black - 1)
    return (max(red, black) + later) / (red + black)


@cache
def shut_the_box(tiles=(1, 2, 3, 4, 5, 6)):
    sets = [some for size in range(1, len(tiles) + 1) for some in combinations(tiles, size)]
    after = [
        max(
            (shut_the_box(tuple(t for t in tiles if t not in some)) for some in sets if sum(some) == a + b),
            default=0,
        )
        for a, b in product(range(1, 7), repeat=2)
    ]
    return sum(after) / 36 if tiles else 1


@cache
def race_to_land(left=20):
    """Overshooting wastes the turn."""
    return left and min(
        (sides + sum(race_to_land(left - face) for face in range(1, min(sides, left) + 1))) / min(sides, left)
        for sides in (2, 4, 8)
    )


MEANS = {
    "pig_turn": pig_turn,
    "red_and_black": red_and_black,
    "guess_colours": guess_colours,
    "secretary": lambda: 3 / 10 * sum(1 / n for n in range(3, 10)),
    "monty_hall": lambda: 2 / 3,
    "bold_play": lambda: 0.4**2 + 0.4 * 0.6 * 0.4,
    "shut_the_box": shut_the_box,
    "race_to_land": race_to_land,
    "keep_some": lambda: 3 * 14 / 3,
    "nim": lambda: 5 / 6,
    "piglet": lambda: 4 / 7,
    "face_down": lambda: 1,
    "drawn_afterwards": lambda: 1 / 2,
}


@pytest.mark.slow
@pytest.mark.parametrize("game", MEANS)
def test_best_play_is_worth_what_a_separate_sum_says_and_trials_agree(game):
    rules = rules_of(GAMES, game)
    solution = rules.solution(None)
    assert not solution.why_not
    answer = solution.answers["result"]
    assert mean(answer) == pytest.approx(MEANS[game](), rel=1e-9)
    totals = rules.following(solution.policy).totals(KEY, 0, 500)
    assert_histogram_fits(totals["result"], answer.values, answer.probabilities)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("throws", "first", "second"),
    [
        ("", "0", "1"),
        ("a = dice.d(6)", "a", "3.5"),
        ("a, b = dice.d(20), dice.d(4)", "a", "3.1 * b"),
        ("a, b = dice.d(4), dice.d(20)", "3.1 * a", "b"),
        ("a, b = [dice.d(4), 1], [dice.d(6)]", "a[0] + a[1]", "b[0] + 0.5"),
        ("a, b, c = dice.d(3), dice.d(12), [dice.d(3), dice.d(2)]", "a * c[0] - c[1]", "b / 2 + 0.1"),
    ],
)
def test_trials_look_up_the_choice_of_their_own_position(throws, first, second):
    def rules_for(choice):
        body = f"{throws}\npick = {choice}\nreturn round(10 * ({second} if pick else {first}))"
        return rules_of(game_text(body))

    deciding = rules_for("dice.decide([False, True])")
    found = deciding.following(deciding.solution(None).policy).totals(KEY, 0, 2000)["result"]
    expected = rules_for(f"{second} > {first}").totals(KEY, 0, 2000)["result"]
    assert (found.values.tolist(), found.counts.tolist()) == (
        expected.values.tolist(),
        expected.counts.tolist(),
    )


def test_pig_for_two_is_worth_what_value_iteration_says():
    rules = rules_of(ROOT / "configs/games/pig_match.py", "match", goal=30)
    assert mean(rules.solve()["result"]) == pytest.approx(0.5679147444934881, abs=1e-9)


@pytest.mark.slow
def test_mario_partys_optimal_strategy_is_found_by_deciding(run):
    body = """
spaces = 0
for _ in range(3):
    spaces += dice.choice(dice.decide([(1, 2, 3, 4, 5, 6), (0, 0, 1, 8, 9, 10)]))
return spaces >= target
"""
    Path("game.py").write_text(game_text(body, "dice, target: int"))
    both = {"trials": 100, "sweep": {"target": [3, 9, 14, 22]}}
    params = {"character": "Bowser", "turns": 3, "strategy": "optimal"}
    run({"model": "mario-party", "params": params, **both}, "built-in")
    expected = Results.read("built-in").dataset("success").expected_value_exact.values
    assert run({"model": "game.py:play", **both}).expected_value_exact.values == pytest.approx(
        expected, abs=1e-12
    )


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ('won = 0\nwhile dice.decide(["on", "stop"]) == "on":\n    won += dice.d(2)\nreturn won', "for ever"),
        (
            "pot = 1\nwhile dice.decide([1, 0]):\n    if dice.d(3) == 1: return 0\n    pot *= 2\nreturn pot",
            "no limit",
        ),
        ("deck = dice.shuffle([1, 2, 3])\nbest = deck.index(3)\nreturn dice.decide([0, best])", "shuffled"),
        (
            "xs = []\nfor _ in range(30):\n    xs.append(dice.d(20) * dice.decide([1, 2]))\nreturn xs[3]",
            "too many",
        ),
        ("return max([1, 2], key=lambda n: dice.decide([0, n]))", "cannot stop"),
        ("return dice.decide([n for n in [1] if n > dice.d(2)])", "at least one option"),
    ],
)
def test_a_game_that_cannot_be_played_at_its_best_is_refused_with_its_line(body, why):
    solution = rules_of(game_text(body, before="").replace("(dice):", "(dice) -> int:")).solution(50_000)
    assert solution.is_refusal
    assert why in solution.why_not
    assert "game.py, line" in solution.why_not


def test_a_tie_goes_to_the_option_that_brings_the_end_nearer():
    rules = rules_of(game_text('while dice.decide(["wait", "end"]) == "wait":\n    pass\nreturn 1'))
    [place] = rules.solution(None).policy.places
    assert place.choice(0) == "end"


@pytest.fixture
def sweep():
    Path("game.py").write_text(game_text(REROLL, "dice, tries: int"))
    return {"model": "game.py:play", "trials": 1000, "sweep": {"tries": [1, 3]}}


def test_without_the_solver_a_deciding_cell_is_refused_before_any_trial(run, sweep):
    with pytest.raises(DicesimError, match=r"(?s)line 7.*Remove `exact: false`"):
        run(sweep | {"exact": False})
    assert not Path("out").exists()


def test_policy_and_replay_show_the_choices(run, cli, sweep):
    run(sweep, no_report=False)
    rows = cli("policy", "out", "--where", "face=4", "--format", "json").json()
    assert [(row["tries"], row["repeats still to come"], row["choice"]) for row in rows] == [
        (3, 0, "keep"),
        (3, 1, "reroll"),
    ]
    assert [row["value of reroll"] for row in rows] == [3.5, 4.25]
    assert Path("out/figures/best-choices.png").exists()
    assert "sees face and repeats still to come" in cli("status", "out").out
    story = cli("replay", "out", "--where", "tries=3", "--range", "0", "--trust").out.splitlines()
    face = int(story[0].removeprefix("d6 shows "))
    assert story[
        1
    ] == f"the choice is {'keep' if face > 4 else 'reroll'} (values: 'keep' {face}, 'reroll' 4.25)".replace(
        "is keep", "is 'keep'"
    ).replace("is reroll", "is 'reroll'")


def test_stored_choices_serve_a_folder_that_has_moved_and_are_found_again_if_damaged(run, cli, client, sweep):
    expected = run(sweep, "whole", trials=3000)
    run(sweep)
    shutil.move("out", "moved")
    Path("game.py").unlink()
    quickly = ["--trust", "--scheduler", client.scheduler.address, "--no-prefect", "--no-report"]
    assert cli("resume", "moved", "--trials", 2000, *quickly).status == 0
    [stored] = Path("moved/ledger/choices").iterdir()
    flip_a_bit(stored, 0.1)
    assert "missing or damaged" in cli("policy", "moved").err
    assert cli("verify", "moved").status == 1
    assert cli("resume", "moved", "--trials", 3000, *quickly).status == 0
    assert Results.read("moved").dataset().counts.equals(expected.counts)
    assert cli("policy", "moved").status == 0


def test_totals_are_never_mixed_across_other_choices(run, sweep):
    run(sweep)
    record = Results.read("out").records[1]
    other = type(record)(
        trials=5, edition=record.edition, choices=record.choices._replace(generation=2, digest="0" * 64)
    )
    assert record.merged(other) == other.merged(record) == other
    assert math.isclose(mean(record.answers["result"]), 14 / 3)


def test_cells_with_the_same_choices_keep_their_own_values(run, cli):
    Path("gamble.py").write_text(
        "import dicesim\n@dicesim.model(perfect_information=True)\ndef gamble(dice, sides) -> int:\n"
        "    return 2 if dice.decide(['take', 'roll']) == 'take' else dice.d(sides)\n"
    )

    def values_after(*sides, out="out"):
        run({"model": "gamble.py:gamble", "trials": 10, "sweep": {"sides": sides}}, out)
        return [row["value of roll"] for row in cli("policy", out, "--format", "json").json()]

    assert values_after(6, 12) == pytest.approx([3.5, 6.5])
    assert "'roll' 3.5)" in cli("replay", "out", "--where", "sides=6", "--range", 0, "--trust").out
    assert values_after(100, out="other") == pytest.approx([50.5])
    assert cli("merge", "out", "other").status == 0
    assert values_after(6, 100) == pytest.approx([3.5, 50.5])

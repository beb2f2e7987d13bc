"""The choices in choices.html, and those of `dicesim policy`, agree with value iteration."""

import json
import os
import shlex
from contextlib import contextmanager
from pathlib import Path

import pytest

from dicesim.analysis.results import Results
from dicesim.core import limits
from dicesim.report.choices.build import write_choices_page
from tests.support import ROOT

pytestmark = pytest.mark.slow

LIMITS = {"best": 0, "hold at 10": 10}


def pig_values(sides, goal, limit):
    """Returns the first player's chance after rolling and after holding, by (player, pot, first, second)."""
    wins = {}

    def before_a_roll(player, pot, first, second):
        return wins.get((player, pot, first, second), 0.5)

    def options(player, pot, first, second):
        banked = (first + pot, second) if player == 0 else (first, second + pot)
        return before_a_roll(player, pot, first, second), before_a_roll(1 - player, 0, *banked)

    def after_a_roll(player, pot, first, second):
        if (first, second)[player] + pot >= goal:
            return 1 - player
        roll, hold = options(player, pot, first, second)
        if player == 0 and limit:
            return hold if pot >= limit else roll
        return (max, min)[player](roll, hold)

    for first in reversed(range(goal)):
        for second in reversed(range(goal)):
            change = 1
            while change > 1e-13:
                change = 0
                for player in (0, 1):
                    for pot in reversed(range(goal - (first, second)[player])):
                        total = before_a_roll(1 - player, 0, first, second)
                        total += sum(
                            after_a_roll(player, pot + n, first, second) for n in range(2, sides + 1)
                        )
                        change = max(change, abs(total / sides - before_a_roll(player, pot, first, second)))
                        wins[player, pot, first, second] = total / sides

    # Every position that any choices can lead to, with a pot of 0 at the start of a turn.
    reached, waiting = {(0, 0, 0, 0)}, [(0, 0, 0, 0)]
    choices = {}
    for player, pot, first, second in waiting:
        is_free = player == 1 or not limit
        following = []
        if not pot or is_free or pot < limit:
            pots = [pot + n for n in range(2, sides + 1) if (first, second)[player] + pot + n < goal]
            following += [(1 - player, 0, first, second), *((player, each, first, second) for each in pots)]
        if pot and (is_free or pot >= limit):
            following.append((1, 0, first + pot, second) if player == 0 else (0, 0, first, second + pot))
        if pot and is_free:
            choices[player, pot, first, second] = options(player, pot, first, second)
        waiting += set(following) - reached
        reached.update(following)
    return choices


def assert_best(found, expected, digits):
    """`found` has a choice and the two values for each position."""
    assert found.keys() == expected.keys()
    for position, (choice, *values) in found.items():
        roll, hold = expected[position]
        assert values == pytest.approx([roll, hold], rel=10**-digits), position
        if abs(roll - hold) > 1e-8:
            assert choice == ("roll" if (roll > hold) == (position[0] == 0) else "hold"), position


def run_pig(run, sides, goal):
    text = (ROOT / "configs/games/pig_match.py").read_text()
    Path("pig.py").write_text(text.replace("dice.d(6)", f"dice.d({sides})"))
    run(
        {"model": "pig.py:match", "trials": 10, "sweep": {"strategy": list(LIMITS)}, "params": {"goal": goal}}
    )


def run_game(run, text, **more):
    Path("game.py").write_text(f"import dicesim\n{text}")
    run({"model": "game.py:play", "trials": 10, **more})


@contextmanager
def opened(browser, file=None):
    if file is None:
        write_choices_page(Results.read("out"))
    page, errors = browser.new_page(offline=True), []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(Path(file or "out/choices.html").absolute().as_uri())
    page.wait_for_selector("main[aria-busy=false]")
    yield page
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()
    assert errors == []


def pick(page, name, label):
    page.locator("fieldset").get_by_label(name, exact=True).select_option(label=str(label))
    page.wait_for_selector("main[aria-busy=false]")


def table(page):
    text = page.evaluate("""() => {
        const more = document.getElementById("more");
        while (!more.hidden) more.click();
        const rows = [...document.querySelectorAll("tbody tr")];
        return JSON.stringify(rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
    }""")
    return json.loads(text)


def answer(page):
    return page.locator("#answer").inner_text()


def listed_by_the_command(cli, strategy):
    found = {}
    for row in cli("policy", "out", "--where", f"strategy={strategy}", "--format", "json").json():
        assert row["side"] == ("highest", "lowest")[row["player"]]
        position = tuple(row[name] for name in ("player", "pot", "scores[0]", "scores[1]"))
        found[position] = row["choice"], row["value of roll"], row["value of hold"]
    return found


def test_every_position_of_every_cell_agrees_with_value_iteration(run, cli, browser):
    run_pig(run, sides=3, goal=13)
    with opened(browser) as page:
        for strategy, limit in LIMITS.items():
            expected, shown = pig_values(3, 13, limit), {}
            pick(page, "strategy", strategy)
            assert page.locator("#turn label").count() == (1 if limit else 2)
            for player in (1,) if limit else (0, 1):
                page.locator("#turn").get_by_label(
                    f"wants the {('highest', 'lowest')[player]} chance"
                ).check()
                ties = sum(at[0] == player and abs(a - b) < 1e-9 * a for at, (a, b) in expected.items())
                assert ("the same value" in answer(page)) == bool(ties)
                assert f"strategy = {strategy}." in answer(page) and f"player = {player}" in answer(page)
                for *position, choice, roll, hold in table(page):
                    shown[player, *map(int, position)] = choice, float(roll), float(hold)
            assert {choice for choice, _, _ in shown.values()} == {"roll", "hold"}
            assert_best(shown, expected, digits=5)
            assert_best(listed_by_the_command(cli, strategy), expected, digits=8)

        # One position, typed and picked as a player would, which survives a reload.
        page.locator("#position").get_by_label("pot", exact=True).press_sequentially("12")
        pick(page, "scores[0]", 0)
        pick(page, "scores[1]", 0)
        page.reload()
        page.wait_for_selector("main[aria-busy=false]")
        roll, hold = expected[1, 12, 0, 0]
        assert answer(page).startswith(f"Best choice: {'roll' if roll < hold else 'hold'}")
        assert [float(row[1]) for row in table(page)] == pytest.approx([roll, hold], rel=1e-5)
        pick(page, "scores[1]", 10)
        assert answer(page).startswith("No stored position") and table(page) == []
    impossible = cli(
        "policy", "out", "--where", "pot=12", "--where", "scores[1]=10", "--where", "side=lowest"
    )
    assert "No stored position" in impossible.err


@pytest.mark.thorough
def test_the_shipped_pig_match_agrees_with_value_iteration(run, cli):
    run_pig(run, sides=6, goal=40)
    for strategy, limit in LIMITS.items():
        assert_best(listed_by_the_command(cli, strategy), pig_values(6, 40, limit), digits=8)


@pytest.mark.thorough
def test_random_choices_are_shown_with_their_chances_and_their_player(run, browser):
    text = """
@dicesim.model
def play(dice) -> str:
    mine = dice.decide(["<b>left</b>", "right"], player="<i>ann", sees=None)
    guess = dice.decide(["<b>left</b>", "right"], player="bob", sees=None)
    return "bob" if guess == mine and dice.chance(1 if mine == "right" else 0.5) else "<i>ann"
"""
    run_game(run, text)
    with opened(browser) as page:
        # Each makes the other indifferent: left with 2/3 gives 2/3 x 1/2 = 1/3 x 1.
        for player, value in (("<i>ann", "0.666667"), ("bob", "0.333333")):
            page.get_by_label(f"Player {player} chooses").check()
            assert answer(page).startswith("Best choice: <b>left</b> 66.67%, right 33.33%, at random")
            assert f"belongs to player {player}" in answer(page)
            assert table(page) == [["<b>left</b>", "66.67%", value, "0"], ["right", "33.33%", value, "0"]]
        assert "there may be others" in page.locator("#notes").inner_text()


def test_a_choice_is_listed_even_if_a_secret_changes_its_values(run, cli, browser):
    text = """
@dicesim.model
def play(dice) -> int:
    secret, face = dice.d(2), dice.d(6)
    keeps = dice.decide(["keep", "again"], sees={"face": face}) == "keep"
    return secret * (face if keeps else dice.d(6))
"""
    run_game(run, text)
    expected = ["again"] * 3 + ["keep"] * 3
    rows = cli("policy", "out", "--format", "json").json()
    assert [(row["choice"], row["value of keep"]) for row in rows] == [(each, None) for each in expected]
    with opened(browser) as page:
        assert [row[1:] for row in table(page)] == [[each, "?", "?"] for each in expected]
        assert "A value is left out" in page.locator("#notes").inner_text()


@pytest.mark.thorough
def test_a_cell_that_is_left_out_says_how_to_get_it(run, cli, browser, monkeypatch):
    text = """
@dicesim.model(perfect_information=True)
def play(dice, sides: int) -> int:
    face = dice.d(sides)
    return face if sides == 1 or dice.decide(["keep", "again"]) == "keep" else dice.d(sides)
"""
    sizes = {"one": {"sides": 1}, "it's big": {"sides": 1200}, "small": {"sides": 5}, "lost": {"sides": 4}}
    run_game(run, text, sweep={"die": sizes})
    monkeypatch.setattr(limits, "VALUES_IN_THE_CHOICES_PAGE", 100)
    Path("out/ledger/choices", Results.read("out").records[3].choices.file_name).write_bytes(b"damaged")
    with opened(browser) as page:
        assert "leaves out 2 of the 3 cells" in page.locator("main").inner_text()
        assert "die = small" in answer(page) and len(table(page)) == 5
        assert "In 1 of them, another option has the same value." in answer(page)
        for label, words in (("one", "Nothing is left"), ("lost", "damaged"), ("it's big", "left out")):
            pick(page, "die", label)
            assert words in answer(page) and table(page) == []
        command = page.locator("#answer pre").inner_text()
    assert cli(*shlex.split(command, posix=os.name == "posix")[1:]).status == 0
    with opened(browser, "cell.html") as page:
        for face, choice in ((600, "again"), (601, "keep")):
            page.get_by_label("face").fill(str(face))
            assert answer(page).startswith(f"Best choice: {choice}")
    assert "is no axis" in cli("policy", "out", "--where", "face=3", "--page", "cell.html").err

    run_game(run, text, params={"sides": 1})
    write_choices_page(Results.read("out"))
    assert not Path("out/choices.html").exists()

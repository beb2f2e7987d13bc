"""`odds` for each kind of result that a game may return, and for the mistakes that newcomers make."""

import re
from fractions import Fraction
from pathlib import Path

import pytest

import dicesim

GAME = """import dicesim
{top}
@dicesim.model(perfect_information=True)
def game(dice{more}){returns}:
    return {result}
"""


@pytest.fixture
def odds(cli):
    def odds(result, *flags, returns="", more="", top=""):
        returns = f" -> {returns}" if returns else ""
        Path("game.py").write_text(GAME.format(top=top, more=more, returns=returns, result=result))
        return cli("odds", "game.py:game", *flags)

    return odds


def rows_of(chart):
    return {label: float(chance) for label, chance in re.findall(r"(?m)^ *(\S.*?)  +([\d.]+)%", chart)}


def test_many_fractions_are_gathered_into_ranges(odds):
    rows = rows_of(odds("(dice.d(60) - 20) / 7").out)
    assert len(rows) == 18
    for label, chance in rows.items():
        low, high = map(Fraction, label.split(" to <"))
        faces = sum(low <= Fraction(face - 20, 7) < high for face in range(1, 61))
        assert chance == pytest.approx(100 * faces / 60, abs=0.005)


def test_labels_have_chances_and_nothing_that_needs_an_order(odds):
    card = "f'card {min(dice.d(60), 52)}'"
    chart = odds(card).out
    rows = rows_of(chart)
    assert (next(iter(rows.items())), rows["13 others"]) == (("card 52", 15), 21.67)
    assert not re.search("mean|at least", chart)
    assert "at_least" not in odds(card, "--format", "csv").out
    assert "gives labels" in odds(card, "--at-least", 2).err
    assert "gives labels" in odds(card, "d6").err
    found = dicesim.odds("game.py:game")
    assert (found.at_least, found.at_most) == ({}, {})


def test_odds_say_which_plays_they_count_and_what_a_choice_sees(odds):
    def words(*args, **kwargs):
        return " ".join(odds(*args, **kwargs).out.split())

    assert "only the plays that have a value" in words("1 if dice.d(3) == 1 else None")
    assert "only the plays" not in words("dice.d(3)")
    choosing = "(first := dice.d(6)) and (first if dice.decide([True, False]) else dice.d(6))"
    done = odds(choosing, returns="int")
    assert "mean 4.25," in done.out
    assert "line 5 sees first." in done.err


def test_rounded_floats_say_so_and_refuse_a_total_that_rounding_hides(odds):
    assert "rounded" not in odds("dice.d(6) / 4").out
    assert dicesim.odds("game.py:game").at_least[1.00001] == pytest.approx(2 / 6)
    done = odds("10000 + 3.5 * dice.d(6)", "--at-least", 10005)
    assert (done.out, "Ask about 10000" in done.err) == ("", True)
    found = dicesim.odds("game.py:game")
    assert "rounded down" in found.reading
    assert [found.at_least[n] for n in (9999.5, 10010, 10031)] == pytest.approx([1, 4 / 6, 0])


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", ["SIDES.keys()", "(s for s in SIDES)", "map(int, SIDES.values())", "reversed([6, 4])"]
)
def test_options_may_be_a_view_or_a_generator(odds, options):
    assert "mean 3.5," in odds(f"dice.d(dice.decide({options}))", top="SIDES = {4: '4', 6: '6'}").out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parameter", "given", "result"),
    [
        ("style=Style.BOLD", "style=safe", "style is Style.SAFE"),
        ("style: Style", "style=SAFE", "style is Style.SAFE"),
        ("style: Style", "style=2", "style is Style.SAFE"),
        ("table={0.5: 1}", "table={0.5: 7, 1: 2}", "table.get(0.5) == 7 and table[1] == 2"),
        ("table={True: 1}", "table={true: 7, false: 2}", "table.get(True) == 7"),
    ],
)
def test_a_parameter_arrives_as_its_default_or_annotation_suggests(odds, parameter, given, result):
    top = "import enum; Style = enum.Enum('Style', 'BOLD SAFE')"
    assert "mean 1," in odds(result, "--set", given, more=f", {parameter}", top=top).out


def test_a_tiny_mean_is_not_shown_as_zero(odds):
    assert "mean 1e-09," in odds("dice.chance(1e-9)").out


def test_a_game_without_an_annotation_may_keep_a_cache(odds):
    assert "mean 3.5," in odds("SEEN.setdefault(face := dice.d(6), face)", top="SEEN = {}").out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("result", "flags", "more", "told"),
    [
        ("None", [], {"returns": "int | None"}, "was None in all"),
        ("dice.d(6) > 3 or None", [], {"returns": "bool"}, "`-> bool | None`"),
        ("dice.draw(BAG)", [], {"top": "BAG = [1, 2, 3]"}, "list(BAG)"),
        ("dice.draw(BAG)", [], {"top": "BAG = [1, 2, 3] * 900", "returns": "int"}, "list(BAG)"),
        ("len(dice.decide('keep', 'again'))", [], {"returns": "int"}, "options in one list"),
        ("dice.decide(1, 0)", [], {"returns": "int"}, "options in one list"),
        ("dice.choice({'hit': 2, 'miss': 1})", [], {}, "For a dict of weights"),
        ("{'gold': dice.d(6)}", [], {}, "return a named tuple"),
        ("hp", [], {"more": ", hp: int"}, "Error: hp is missing. Give it a value with --set"),
        ("hp", ["--set", "hp=0-8"], {"more": ", hp: int"}, "a range as 1..5"),
        ("hp", ["--set", "hp=0-8"], {"more": ", hp: int | None"}, "a range as 1..5"),
        ("hp[0]", ["--set", "hp=[0-8]"], {"more": ", hp: list[int]"}, "a range as 1..5"),
        ("hp", ["--set", "hp=0.1..0.4"], {"more": ", hp: float"}, "0.1..0.4 by 0.1"),
    ],
)
def test_a_mistake_is_explained(odds, result, flags, more, told):
    done = odds(result, *flags, **more)
    assert done.status
    assert not done.out
    assert told in done.err


def test_text_that_looks_like_a_range_may_still_be_text(odds):
    assert "mean 3," in odds("len(score)", "--set", "score=0-8", more=", score: str").out


@pytest.mark.parametrize("command", ["odds", "run"])
def test_a_python_file_alone_is_not_enough(cli, command):
    Path("game.py").write_text("import dicesim\n")
    assert "game.py:function" in cli(command, "game.py").err

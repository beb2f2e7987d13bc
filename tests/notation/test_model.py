import pickle
import subprocess
import sys

import pytest
from pydantic import ValidationError

from dicesim.core.datafiles import DataFiles
from dicesim.core.errors import ParameterError
from dicesim.core.measures.base import Span
from dicesim.notation.model import MODEL


def resolve(roll):
    return MODEL.resolve(MODEL.parameters(roll=roll), DataFiles(None))


def embedded(template, value):
    return template.replace("$", MODEL.embed("roll", value, template.partition("$")[0][-1:]))


@pytest.mark.parametrize(
    ("template", "value", "meant"),
    [
        ("2*$", "d4+1", "2*(d4+1)"),
        ("10-$", "d4-1", "10-(d4-1)"),
        ("d20//$", "2*d4", "d20//(2*d4)"),
        ("$d6", "3", "3d6"),
        ("$d6", "1+2", "3d6"),
        ("d$", "20", "d20"),
        ("d$", "%", "d100"),
        ("d$", "F", "dF"),
        ("d$", "{1,2,3}", "d3"),
        ("d$", "{0,2..4}", "d{0,2,3,4}"),
        ("2*$", "{d4,d6}+1", "2*({d4,d6}+1)"),
        ("d{$,2}", "-1", "d{-1,2}"),
        ("d{$..1}", "-1", "dF"),
        ("$kh3", "4d6", "4d6kh3"),
        ("$kh1", "{d4, d6}", "{d4,d6}kh1"),
        ("4d6$", "kh3", "4d6kh3"),
        ("4d6$", "dl1", "4d6kh3"),
        ("d20$", "+2", "d20+2"),
        ("d20$", "-2", "d20-2"),
        ("adv(d20)$", -2, "adv(d20)-2"),
        ("if($, d6, d8)", True, "if(1, d6, d8)"),
        ("d20+$", "+2", "d20+2"),
        ("d20+$", "-2", "d20-2"),
        ("4d6$", "!", "4d6!"),
        ("4d6$", "x", "4d6!"),
        ("4d6$", "!>=5", "4d6!>=5"),
        ("4d6$", "ro1", "4d6ro1"),
        ("4d6$", "ro<=2!kh3", "4d6ro<=2!kh3"),
        ("4d6$", "min2", "4d6min2"),
        ("5d10$", "cs>=8", "5d10cs>=8"),
        ("5d10$", "cs=8", "5d10cs8"),
        ("$!", "2d6", "2d6!"),
        ("$-1", "d6!", "(d6!)-1"),
        ("$>=10", "3d6", "3d6 >= 10"),
        ("2*$", "d20 >= 10", "2*(d20 >= 10)"),
        ("adv($)+1", "a = d6; a*a", "adv(a = d6; a*a)+1"),
        ("a = d6; 2*$", "a+1", "a = d6; 2*(a+1)"),
        ("$(d20)", "adv", "adv(d20)"),
    ],
)
def test_an_axis_s_value_acts_as_one_term(template, value, meant):
    assert resolve(embedded(template, value)).identity() == resolve(meant).identity()


def test_a_rolled_or_negative_count_is_not_misread():
    assert embedded("$d6", "d4") == "(d4)d6"
    with pytest.raises(ParameterError, match="negative"):
        resolve(embedded("$d6", "-1"))


def test_a_bare_integer_is_a_roll():
    assert resolve(-3).spans() == {"total": Span(-3, -3, 1)}


@pytest.mark.parametrize("roll", [True, 1.5, None, {"d8": None}, ["d6"]])
def test_other_types_are_refused(roll):
    with pytest.raises(ValidationError, match="such as 3d6"):
        resolve(roll)


@pytest.mark.parametrize(
    ("roll", "binary"), [("d2-1", True), ("d20//20", True), ("d2", False), ("dF", False)]
)
def test_a_total_of_zero_or_one_is_binary(roll, binary):
    assert resolve(roll).measures()[0].binary is binary


@pytest.mark.parametrize(
    ("roll", "span"), [("4d6kh3", (3, 18, 16)), ("d6*1000000000", (10**9, 6 * 10**9, 6)), ("0d6", (0, 0, 1))]
)
def test_spans_are_tight_for_plain_rolls(roll, span):
    assert resolve(roll).spans() == {"total": span}


@pytest.mark.parametrize("roll", ["d{1..1000000}", "10000d6", "adv(" * 11 + "d6" + ")" * 11])
def test_a_short_roll_travels_in_under_a_kilobyte_whatever_its_faces_or_dice(roll):
    sent = pickle.dumps(rules := resolve(roll))
    assert len(sent) < 1024
    assert pickle.loads(sent) == rules  # noqa: S301


def test_a_long_roll_travels_as_little_more_than_its_text():
    roll = "abs(1-" * 50 + "d6" + ")" * 50
    sent = pickle.dumps(rules := resolve(roll))
    assert len(sent) < len(roll) + 200
    assert pickle.loads(sent) == rules  # noqa: S301


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "from dicesim.notation.rules import DiceRules; DiceRules.of('4d6k3').solve()",
            "pydantic numba scipy",
        ),
        (
            "from dicesim.notation.model import MODEL as M; M.resolve(M.parameters(roll=1), None)",
            "numba scipy",
        ),
    ],
)
def test_only_rolling_loads_heavy_libraries(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not set(loaded) & set(unwanted.split())

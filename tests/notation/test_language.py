import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import nbinom

from dicesim.core.errors import ParameterError
from dicesim.notation.parse import parse
from dicesim.notation.parser.bounds import explosion_depth
from dicesim.notation.parser.spelling import spell
from dicesim.notation.rules import DiceRules

KEY = "a1" * 16


def refusal(roll):
    with pytest.raises(ParameterError) as caught:
        DiceRules.of(roll)
    assert caught.value.parameter == "roll"
    return str(caught.value)


@pytest.mark.parametrize(
    "spellings",
    [
        ["4d6kh3", "4d6k3", "4d6d1", "4d6dl", "4D6 KH 3", " 4 d 6 d l 1\n", "(4d6)kh3", "((4d6kh(1+2)))"],
        ["d20", "1d20", "(d20)", "d{1..20}", "d{11..20,1..10}", "+d20", "--d20", "d20kh1", "d020", "d(4*5)"],
        ["2d20kl1", "2d20kl", "2d20dh", "2d20dh1dl0"],
        ["5d6dh1dl2", "5d6dl2dh1", "5d6d2dh"],
        ["d100", "d%"],
        ["4dFkh2", "4dfk2", "4d{1,0,-1}d2"],
        ["d{0,0,1,8..10}", "d{10,9,8,1,0,0}"],
        ["d6+d8+1", "(d6+d8)+1", "d6+(d8+1)", "D6\xa0+ d8 - -1"],
        ["2*d6*3-1", "(2*d6)*3+-1", "2×(d6*3) − 1"],
        ["{2d20kh1,2d20kh1}kl1", "{2d20k, 2d20d1}dh"],
        ["1+-d6//2", "1+((-d6)//2)"],
        ["1-(d6//2)", "1-d6//2"],
        ["dis(adv(d20))", "DIS( Adv((1d20)) )"],
        ["2d6+3", "2D6\xa0+\u20093", "2d6 \u2013 \u22123"],
        ["3d6!", "3d6x", "3D6X", "3d6!6", "3d6!=6", "3d6!>=6", "3d6x≥6", "(3d6)!", "3d6 !"],
        ["d6!>=5", "d6x>=5", "d6!≥5", "d6!>= 5"],
        ["d6! >= 5", "d6! ≥5", "(d6!)>=5"],
        ["d6!5", "d6!=5", "d 6!=5", "d6x=5"],
        ["d6 != 5", "d6 !=5", "(d6)!=5", "d6≠5"],
        ["d6!-1", "d6! - 1", "(d6!)-1"],
        ["4dFro(-1)!(-1)", "4dfro-1!=-1", "4dFro<=-1x=-1"],
        ["5d10 >= 8", "(5d10)>=8", "5d10\xa0≥8"],
        ["d20 >= 10", "d20>=10"],
        ["2d20kh1 >= 10", "2d20kh1>=10", "highest(2d20)>=10"],
        ["count(5d10 >= 8)", "5d10cs>=8", "5d10 cs >= 8", "count(5d10>=8)"],
        ["3d10cs>=6f1", "3d10 CS≥6 f=1"],
        ["4d6rr1!!min2max9kh3", "4d6 rr=1 !! ma9 mi2 d1", "highest(4d6rr1!!min2max9, 3)"],
        ["4d6!pdh0dl1", "4d6!pd1"],
        ["(d4)d6", "(1d4)d(2*3)"],
        ["highest(4d6kh3,1)", "highest(highest(4d6, 3))"],
        ["pool(2d8,{3})kl2", "lowest(pool(2d8, 3), 2)"],
        ["(d6+1)//2", "floor((d6+1)/2)", "floor((d6+1)÷2)"],
        ["ceil(d6*3/2)*2", "ceil((d6*3)/2) * 2"],
        ["not d6 > 2 and d4 or d8", "((not (d6>2)) and d4) or d8"],
        ["v0=4d6;(v0)kh1+v0", "p = 4d6; highest(p) + p", "DMG=4d6; dmg kh1 + dmg"],
        ["adv(v0=d6;v0*v0)+(v1=d4;v1)", "adv(a = d6; a*a) + (a = d4; a)"],
        ["v0=3;3d6", "n = 3; (n)d(2*n)"],
    ],
    ids=lambda spellings: spellings[0],
)
def test_spellings_of_one_roll_share_a_fixed_identity(spellings):
    expected = {"roll": spellings[0]}
    assert [DiceRules.of(roll).identity() for roll in spellings] == [expected] * len(spellings)


@pytest.mark.parametrize(
    ("roll", "pointed_at", "words"),
    [
        ("d6/2", "/2", "d6//2 to round down, or ceil(d6/2) to round up"),
        ("2d6kh3", "kh3", "2d6kh2"),
        ("2d6dl2dh1", "dh1", "Cannot drop 3 of 2"),
        ("4d6kh3kl1", "kl1", "4d6dh2dl1"),
        ("(4d6kh3)kl1", "kl1", "second keep"),
        ("{4d6+3d8}k4", "k4", "pool(4d6, 3d8)kh4 to pick among the dice"),
        ("{4d6}kh3", "kh3", "4d6kh3"),
        ("(4d6+1)kh3", "kh3", "one number"),
        ("max(4d6)", "max", "4d6kh1"),
        ("adv(d20, d6)", "d6", "one roll"),
        ("advv(d20)", "advv", "Did you mean 'adv'"),
        ("d6//(d6-1)", "//", "divide by zero"),
        ("d6//dF", "//", "divide by zero"),
        ("1//0", "//", "divide by zero"),
        ("(-1)d6", "-1", "negative"),
        ("2d(d4)", "d4", "fixed number"),
        ("(d6-3)d6", "d6-3", "may be negative"),
        ("a = d6-3; (a)d6", "a)", "may be negative"),
        ("a = d6-1; 6//a", "//", "divide by zero"),
        ("d1!", "!", "never ends"),
        ("d6rr<=6", "rr", "never ends"),
        ("d100000!>=2", "d1", "10,000 dice"),
        ("9000d6!", "9", "10,000 dice"),
        ("repeat(9999, repeat(9999, 1))", "repeat", "10,000 dice"),
        ("a = (d2-1)d6;" + "a = pool(a, a);" * 60 + "a", "a", "members"),
        ("2d6min5max2", "max", "above the max"),
        ("1 < d6 < 4", "< 4", "chained"),
        ("floor(d6/2+1)", "d6", "one division"),
        ("floor(d6/2/3)", "/2", "how to round"),
        ("count(d6+1 > 2)", ">", "comparison of a pool"),
        ("nth(3d6, 4)", "4", "cannot take 4"),
        ("d6 = 3; d6", "=", "cannot be a name"),
        ("d = 3; d", "d", "cannot be a name"),
        ("count = d6; count", "count", "cannot be a name"),
        ("not = d6; 1", "not", "cannot be a name"),
        ("(a = d6; a) + a*2", "a*2", "Nothing is named 'a'"),
        ("hit = d6; hti", "hti", "Did you mean 'hit'"),
        ("a = d6", "", "without a result"),
        ("0 or 1 and not 1 < 1+2*-{1," * 50 + "d6" + "}kh1" * 50, "0", "too deeply"),
        ("2d0", "0", "0 sides"),
        ("d{5..2}", "5", "2..5"),
        ("1+100000000d20", "1000", "10,000 dice"),
        ("5001d6+5000d6", "5001", "10,000 dice"),
        ("adv(" * 14 + "d6" + ")" * 14, "adv", "10,000 dice"),
        ("d1000001", "1", "1,000,000 faces"),
        ("d{0..999999999999}", "{", "1,000,000 faces"),
        ("2d1000000", "2", "1,000,000 different totals"),
        ("d6*4000000000*4000000000", "*", "largest number"),
        ("9223372036854775807+d2-5", "9", "largest number"),
        ("9" * 5000, "9", "largest number"),
        ("(" * 10_000 + "1" + ")" * 10_000, "(", "nested"),
        ("d6+" * 300_000, "6+", "characters"),
        ("", "", "empty"),
        ("3d", "", "ends too soon"),
        ("adv(d20", "", "Add the )"),
        ("d20)", ")", "closes nothing"),
        ("d6 5", "5", "operator"),
        ("2(d6)", "(", "operator"),
        ("d6*1.5", ".", "whole numbers"),
        ("d6 + \x1b$x", " $", "expect"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_shows_the_place_and_the_fix(roll, pointed_at, words):
    message, shown, caret = refusal(roll).split("\n")
    assert words in message
    assert len(shown) < 100
    after = shown[caret.index("^") :]
    assert after.startswith(pointed_at) if pointed_at else not after


@pytest.mark.parametrize(
    ("roll", "mean"),
    [
        ("+".join(["d2"] * 3000), 4500),
        ("d3" + "*1" * 3000, 2),
        ("-" * 3001 + "d3", -2),
        ("adv(" * 50 + "7+0d6" + ")" * 50, 7),
        ("0+1*-{-99," * 50 + "d3" + "}kh1" * 50, 2),
        ("+".join(["d6*1000000000"] * 20), 7e10),
    ],
    ids=["sum", "product", "signs", "no dice", "deep", "sparse"],
)
def test_long_and_deep_rolls_within_the_limits_work(roll, mean):
    rules = DiceRules.of(roll)
    assert rules.identity()["roll"]
    assert rules.notes()["reading"]
    exact = rules.solve()["total"]
    assert exact.values @ exact.probabilities == pytest.approx(mean)
    assert rules.trials(KEY, 0, 2048)["total"].mean() == pytest.approx(mean, rel=0.05)


@pytest.mark.parametrize(
    ("roll", "reading"),
    [
        ("d20-1", "one 20-sided die minus 1"),
        ("4d6d1", "the total of the highest 3 of 4 dice of 6 sides"),
        ("dis(adv(dF))", "the lower of two rolls of (the higher of two rolls of one Fate die)"),
        ("(d4+1)//2", "(one 4-sided die plus 1) divided by 2 (rounded down)"),
        ("d8!", "one 8-sided die (each 8 adding another die)"),
        ("2d6ro<=2", "the total of 2 dice of 6 sides (rerolling each 2 or less once)"),
        ("3d10cs>=6f1", "how many of 3 dice of 10 sides are at least 6, minus 1 for each 1"),
        ("p = 3d6; nth(p, 2)", "let p be 3 dice of 6 sides; the result is the 2nd highest of p"),
        ("if(d20 > 10, 4, 0)", "if one 20-sided die is more than 10, then 4, otherwise 0"),
        ("{d{0,2..5},3}kl", "the lowest of one die with faces {0, 2 to 5} and 3"),
    ],
)
def test_a_roll_is_read_out_in_plain_words(roll, reading):
    assert DiceRules.of(roll).notes() == {"roll": roll, "reading": reading}


PIECES = [*"dkhlf%(){},+-*/ 0126", "..", "//", "d6", "2d4", "adv(", "max(", "abs(", "9" * 18, "é"]
PIECES += [
    *"!x<>=;a",
    "a=",
    "a=3d6;",
    "!!",
    "ro",
    "rr",
    "cs",
    ">=",
    "min",
    " and ",
    "not ",
    "pool(",
    "floor(",
]


@pytest.mark.parametrize(
    ("roll", "choices"),
    [
        ("2d6r1", ["2d6ro1", "2d6rr1"]),
        ("6d6r<3", ["6d6ro<=3", "6d6rr<=3"]),
        ("5d10cs>=8df1", ["5d10cs>=8f1"]),
        ("4d6r1kh3", ["4d6ro1kh3", "4d6rr1kh3"]),
        ("2d6ro<2", ["2d6ro<=1", "2d6ro<=2"]),
        ("d10!>8", ["d10!>=9", "d10!>=8"]),
        ("3d10cs>=6f<2", ["3d10cs>=6f<=1", "3d10cs>=6f<=2"]),
        ("5d10>=8", ["5d10cs>=8", "5d10 >= 8"]),
        ("3d6>d20", ["count(3d6 > d20)", "3d6 > d20"]),
        ("3d6!=10", ["3d6 != 10"]),
        ("2d6kh1!", ["2d6!!kh1", "2d6!kh1", "best = 2d6kh1; best + if(best == 6, d6!, 0)"]),
        ("4d6!ro1", ["4d6ro1!"]),
        ("4d6kh3kl1", ["4d6dh2dl1"]),
        ("2d6kh3", ["2d6kh2"]),
        ("{4d6+3d8}k4", ["pool(4d6, 3d8)kh4", "{4d6, 3d8}kh1"]),
        ("5d4 x 10", ["5d4*10", "5d4!10"]),
        ("5d10x10", ["5d10*10", "5d10!10"]),
        ("(d6+1)/2", ["(d6+1)//2", "ceil((d6+1)/2)"]),
    ],
)
def test_an_ambiguous_roll_is_offered_spellings_that_parse_and_differ(roll, choices):
    message = refusal(roll).split("\n")[0]
    assert [choice for choice in choices if choice not in message] == []
    assert len({parse(choice).tree for choice in choices}) == len(choices)


@pytest.mark.parametrize(
    ("roll", "low", "high"),
    [
        ("2d6rr<=2", 6, 12),
        ("2d6min3max5", 6, 10),
        ("2d6!kh1", 1, 6),
        ("(d4-1)d6", 0, 18),
        ("3d10cs>=6f1", -3, 3),
        ("nth((d2)d6, 2)", 0, 6),
        ("ceil(d5/2)", 1, 3),
        ("a = d6; 12//a", 2, 12),
        ("a = d6;" + "a = max(a, a);" * 2000 + "a", 1, 6),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bounds_are_the_least_and_greatest_totals(roll, low, high):
    assert parse(roll).bounds[:2] == (low, high)


def test_bounds_hold_all_but_a_negligible_run_of_explosions():
    tree, bounds = parse("100d6!>=4")
    assert 1e-40 < 100 * 0.5 ** explosion_depth(tree) < 1e-30
    assert bounds.high >= 100 * 6 * explosion_depth(tree)
    assert bounds.dice == 200


@pytest.mark.parametrize(
    ("roll", "distinct"),
    [
        ("a = d1000; a*a*a", 1000),
        ("a = d1000; b = a*a; c = d6; a*b*c", 6000),
        ("a = d100; (b = d10; a*a*a*b*b)", 1000),
        ("p = 3d6; nth(p, 1)*10000 + nth(p, 2)*100 + nth(p, 3)", 56),
    ],
)
def test_a_result_that_its_names_settle_has_no_more_totals_than_they_have_ways_to_fall(roll, distinct):
    assert parse(roll).bounds.distinct == distinct


@pytest.mark.parametrize(("count", "sides", "style"), [(1000, 100, "!"), (5000, 6, "!!"), (2000, 20, "!p")])
def test_many_exploding_dice_are_not_all_taken_to_explode_as_far_as_one_may(count, sides, style):
    extra_rolls = parse(f"{count}d{sides}{style}").bounds.distinct // sides - count
    assert extra_rolls < count
    assert nbinom.sf(extra_rolls, count, 1 - 1 / sides) < 1e-30


@pytest.mark.slow
def test_threads_do_not_see_each_other_s_names():
    rolls = [f"a = {number};" + "a = a+1;" * 200 + "a" for number in range(8)]
    with ThreadPoolExecutor(4) as threads:
        assert [roll.bounds.low for roll in threads.map(parse, rolls)] == list(range(200, 208))


FORMS = (
    "#+# #-# -# #*# #//d2 ceil(#/-2) (#) #>=# #_!=_# #_and_# #_or_# not_# if(#,#,#) (a=#;#) adv(#) (abs(#))d2"
)
FORMS += " {#,#}kl1 pool(#,#)dh1 repeat(2,#)cs=-1f<=-1 count((#)_<_#) highest(#) nth(#,1) matches(#) (#)!"
LEAVES = ["a", "p", "-2", "0", "d6", "3dFro-1!!", "2d4!pdl1", "d6!", "3d6kh2", "(d2)d4min2"]


def filled(form, parts):
    return form.replace("_", " ").replace("{", "{{").replace("}", "}}").replace("#", "{}").format(*parts)


ROLLS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(filled, st.sampled_from(FORMS.split()), st.tuples(inner, inner, inner)),
    max_leaves=12,
)


@pytest.mark.slow
@settings(max_examples=200)
@given(ROLLS)
def test_a_roll_s_spelling_parses_to_the_same_roll(text):
    try:
        roll = parse(f"a = d4-2; p = 3d4; {text}")
    except ParameterError as error:
        assert str(error).endswith("^")
    else:
        assert parse(spell(roll.tree)) == roll


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=10))
def test_any_text_gives_a_roll_or_a_clean_error(text):
    try:
        rules = DiceRules.of(text)
    except ParameterError as error:
        assert str(error).endswith("^")
    else:
        span, rolled = rules.spans()["total"], rules.trials(KEY, 0, 10)["total"]
        assert span.low <= rolled.min() <= rolled.max() <= span.high


def test_the_manual_s_rolls_work_or_are_refused_as_it_says():
    page = (Path(__file__).parents[2] / "docs" / "dice.md").read_text(encoding="utf-8")
    sections = dict(re.findall(r"^## (.+?)\n(.*?)(?=^## |\Z)", page, re.MULTILINE | re.DOTALL))

    def column(section, index):
        rows = [line.split("|")[index] for line in sections[section].splitlines() if line.startswith("|")]
        rolls = re.findall(r"`(.+?)`", "".join(rows))
        assert rolls
        return rolls

    for roll in (
        column("Rolls", 1)
        + column("Modifiers", 1)
        + column("Pools, conditions and names", 1)
        + column("Refused", 3)
    ):
        parse(roll)
    for roll in column("Refused", 1):
        refusal(roll)
    assert refusal("2d6kh3") in sections["Refused"]


def test_rolls_that_differ_only_in_their_digits_each_keep_their_own():
    lows_and_highs = {"3d10+25": (28, 55), "7d20+10": (17, 150), "1d99+00": (1, 99)}
    for text, expected in lows_and_highs.items():
        bounds = parse(text).bounds
        assert (bounds.low, bounds.high) == expected
    assert parse("4dF.2").tree == parse("4dF").tree != parse("4dF.1").tree
    assert refusal("4dF.3")

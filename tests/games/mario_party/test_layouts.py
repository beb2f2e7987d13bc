"""The ways in which a designer keeps dice in a spreadsheet."""

from collections import Counter
from contextlib import suppress
from itertools import zip_longest

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicesim.core.datafiles import DataFiles
from dicesim.core.errors import InputError
from dicesim.games.mario_party.inputs.dice_table import dice_table

TOAD = [(0, -2), (5, 0), (7, 1)]
BIRDO = [(0, 3), (2, 0), (2, 0)]
LAYOUTS = {
    "interleaved": "name,face 1,coins 1,face 2,coins 2,face 3,coins 3\nToad,0,-2,5,0,7,1\nBirdo,0,3,2,0,2,0",
    "in blocks": "name,move 1,move 2,move 3,coins 1,coins 2,coins 3\nToad,0,5,7,-2,0,1\nBirdo,0,2,2,3,0,0",
    "blanks for 0": "name,move 1,coins 1,move 2,coins 2,move 3,coins 3\nToad,,-2,5,,7,1\nBirdo,-,3,2,-,2,",
    "some coins": "name,face 1,face 2,face 3,coins 1,coins 3\nToad,0,5,7,-2,1\nBirdo,0,2,2,3,",
    "both in a face": "name,faces\nToad,-2 5 7 (+1)\nBirdo,+3 2 2",
    "both in words": "Toad: -2 coins, 5 spaces, 7 spaces +1 coin\nBirdo: 0 and 3 coins, 2, 2",
    "both by slashes": "name,faces\nToad,0/-2 5/0 7/+1\nBirdo,0/+3 2/0 2/0",
    "both in a cell": "name;face 1;face 2;face 3\nToad;-2;5;7, +1\nBirdo;+3;2;2",
    "long": "name,face,move,coins\nToad,1,0,-2\nToad,2,5,0\nToad,3,7,1\nBirdo,1,0,3\nBirdo,2,2,0\n"
    "Birdo,3,2,0",
    "long counts": "name,move,coins,count\nToad,0,-2,1\nToad,5,0,1\nToad,7,1,1\nBirdo,0,3,1\n"
    "Birdo,2,0,2\nBirdo,9,0,0",
    "long chances": "name,move,coins,chance\nToad,0,-2,1/3\nToad,5,0,1/3\nToad,7,1,1/3\n"
    "Birdo,0,3,33.3%\nBirdo,2,0,66.7%",
    "turned": "face,Toad,Birdo\n1,-2,+3\n2,5,2\n3,7 (+1),2\nTotal,12,4",
    "turned bare": "My dice\nToad,Birdo\n-2,+3\n5,2\n7 (+1),2",
    "totals and notes": "name,move 1,move 2,move 3,coins 1,coins 2,coins 3,notes\n"
    "Toad,0,5,7,-2,0,1,nerfed in 1.2\nBirdo,0,2,2,3,0,0,\nTotal,0,7,9,1,0,1\nSource: mine",
    "long by face": "face,die,move,coins\n1,Toad,0,-2\n1,Birdo,0,3\n2,TOAD,5,\n2,Birdo,2,\n"
    "3,Toad,7,1\n3,Birdo,2,",
    "long, exponents": "name,move,coins,chance\nToad,0,-2,3.33E-01\nToad,5,0,3.33E-01\nToad,7,1,3.33E-01\n"
    "Birdo,0,3,3.3300E-01\nBirdo,2,0,6.6700E-01",
}
OTHER_LAYOUTS = {
    "coins first": "name,c3,c2,c1,m1,m2,m3\nToad,+1,0,-2,0,5,7\nBirdo,0,0,+3,0,2,2",
    "worded": "Die,Face 1 spaces,Face 1 coins,Face 2 spaces,Face 2 coins,Face 3 spaces,Face 3 coins\n"
    "Toad,0,-2,5,0,7,1\nBirdo,0,3,2,0,2,0",
    "lettered": "name,move A,coins A,move B,coins B,move C,coins C\nToad,0,-2,5,0,7,1\nBirdo,0,3,2,0,2,0",
    "repeated headings": "name,move,coins,move,coins,move,coins\nToad,0,-2,5,0,7,1\nBirdo,0,3,2,0,2,0",
    "from pandas": ",name,face,coins,face.1,coins.1,face.2,coins.2\n0,Toad,0,-2,5,0,7,1\n1,Birdo,0,3,2,0,2,0",
    "merged": "Name,Moves,,,Coins,,,Mean\nToad,0,5,7,-2,0,1,4\nBirdo,0,2,2,3,,,1.33",
    "merged faces": "Name,Faces,,,Coins,,\nToad,0,5,7,-2,0,1\nBirdo,0,2,2,3,0,0",
    "parts above faces": "Name,Moves,,,Coins,,,Total\n,1,2,3,1,2,3\nToad,0,5,7,-2,0,1,12\n"
    "Birdo,0,2,2,3,0,0,4",
    "faces above parts": "Dice\n,Face 1,,Face 2,,Face 3,\nName,Move,Coins,Move,Coins,Move,Coins\n"
    "Toad,0,-2,5,0,7,1\nBirdo,0,3,2,0,2,0",
    "two lists": "name,faces,coins\nToad,0 5 7,-2 0 1\nBirdo,0 2 2,+3 0 0",
    "two lists of moves": 'name,coins,moves\nToad,"[-2, 0, 1]","[0, 5, 7]"\nBirdo,"[3, 0, 0]","[0, 2, 2]"',
    "list and columns": "name,faces,coins 1,coins 2,coins 3\nToad,0 5 7,-2,0,1\nBirdo,0 2 2,3,,",
    "wide counts": "name,face 1,coins 1,count 1,face 2,coins 2,count 2,face 3,coins 3,count 3\n"
    "Toad,0,-2,1,5,0,1,7,1,1\nBirdo,0,3,1,2,0,2",
    "listed counts": "name,faces,counts\nToad,-2 5 7+1 coin,1 1 1\nBirdo,+3 2,1 2",
    "two rows": "name,kind,1,2,3\nToad,move,0,5,7\n,coins,-2,0,1\nBirdo,move,0,2,2\nBirdo,coins,3,,",
    "two named rows": "Toad (moves),0,5,7\nToad (coins),-2,0,1\nBirdo (moves),0,2,2\nBirdo (coins),3,0,0",
    "a row of coins": "name,face 1,face 2,face 3\nToad,0,5,7\ncoins,-2,0,1\nBirdo,0,2,2\ncoins,3,0,0",
    "other headings": "side,die,spaces,coins\n1,Toad,0,-2\n1,Birdo,0,3\n2,Toad,5,\n2,Birdo,2,\n"
    "3,Toad,7,1\n3,Birdo,2,",
    "long merged": "My dice\nCharacter,Face,Value,Coins,Notes\nToad,1,0,-2,ouch\n,2,5,0\n"
    ",3,7,1,new\n,Total,12,-1\n"
    "Birdo,1,0,3\n,2,2,0\n,3,2,0\nBirdo total,,4,3\nGrand total,,16,2\nSource: mine",
    "long sections": "name,move,coins\nToad\n,0,-2\n,5,0\n,7,1\nBirdo\n,0,3\n,2,0\n,2,0",
    "long signed": "name,face\nToad,-2\nToad,5\nToad,7 & +1\nBirdo,+3\nBirdo,2\nBirdo,2",
    "long rounded": "name,move,coins,weight\nToad,0,-2,0.33\nToad,5,0,0.33\nToad,7,1,0.33\n"
    "Birdo,0,3,0.333333\nBirdo,2,0,0.666667",
    "melted": "name,face,type,value\nToad,1,coins,-2\nToad,2,move,5\nToad,3,move,7\nToad,3,coins,1\n"
    "Birdo,1,coins,3\nBirdo,2,move,2\nBirdo,3,move,2",
    "turned, numbers last": "Toad,Birdo,side\n-2,+3,1.0\n5,2,2.0\n7 (+1),2,3.0",
    "a coloured name": "name,face\nToad,-2\n\x1b[32mToad\x1b[0m,5\nToad,7&+1\nBirdo,+3\nBirdo,2\nBirdo,2",
    "turned labels": ",Toad,Birdo\ntier,A,B\nmove 1,0,0\ncoins 1,-2,3\nmove 2,5,2\ncoins 2,0,0\nmove 3,7,2\n"
    "coins 3,1,0\nmean,4,1.33",
    "turned pairs": "face,Toad move,Toad coins,Birdo move,Birdo coins\n1,0,-2,0,3\n2,5,0,2,\n3,7,1,2,",
    "turned merged": "face,Toad,,Birdo,\n,move,coins,move,coins\n1,0,-2,0,3\n2,5,0,2,0\n3,7,1,2,0",
    "turned merged bare": "Toad,,Birdo,\nmove,coins,move,coins\n0,-2,0,3\n5,0,2,0\n7,1,2,0",
}


def read(text):
    return dice_table("mine.csv", DataFiles(None, {"mine.csv": text}))


def dice_in(text):
    table = read(text)
    dice = map(table.find, table.names[1:])
    return {die.name: list(zip(die.spaces, die.coins, strict=True)) for die in dice}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_dice(text):
    assert dice_in(text) == {"Toad": TOAD, "Birdo": BIRDO}
    assert read(text).cautions == ()


@pytest.mark.parametrize("text", OTHER_LAYOUTS.values(), ids=OTHER_LAYOUTS)
def test_any_other_layout_is_refused_with_one_that_can_be_copied(text):
    with pytest.raises(InputError, match="Lay the table out like this") as caught:
        read(text)
    assert list(dice_in(str(caught.value).partition("\n")[2])) == ["Toad", "Birdo"]


FORMS = {
    "a title": lambda rows: [["Dice report"], [], *rows],
    "export details": lambda rows: [["# Exported: 2020-03-23"], ["sep=;"], *rows],
    "a fence": lambda rows: [["```csv"], *rows, ["```"]],
    "groups above": lambda rows: [["Details", "Values"], *rows],
    "units below": lambda rows: [rows[0], ["-"] * len(rows[0]), *rows[1:]],
    "reversed": lambda rows: [row[::-1] for row in rows],
    "remarks": lambda rows: [[*rows[0], "Remarks"], *([*row, "checked"] for row in rows[1:])],
    "quoted": lambda rows: [[f'" {cell} "' for cell in row] for row in rows],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("layout", ["both in a face", "interleaved", "long", "long counts", "turned"])
def test_a_layout_is_read_however_it_was_saved(layout, form):
    rows = [line.split(",") for line in LAYOUTS[layout].split("\n") if not line.startswith("Total")]
    assert dice_in("\r\n".join(map(";".join, form(rows)))) == {"Toad": TOAD, "Birdo": BIRDO}


@pytest.mark.parametrize(
    ("written", "number"),
    [
        *[(text, -1) for text in ("(1)", "(1.00)", "1-", "\u22121", "- 1", "-1E+00", "'-1", "-1,0")],
        *[(text, 2) for text in ("2E+00", "2.00e0", "0.2E+01", "2.0", "2,00", "2.", "\uff12", "02")],
    ],
)
def test_a_number_is_read_in_any_of_a_spreadsheet_s_formats(written, number):
    face = (0, number) if number < 0 else (number, 0)
    assert dice_in(f"name;face 1;face 2\nAl;{written};4")["Al"] == [face, (4, 0)]
    assert dice_in(f"face;Al\n1;{written}\n2;4")["Al"] == [face, (4, 0)]
    assert dice_in(f"name;move;coins\nAl;3;{written}\nAl;4;0")["Al"] == [(3, number), (4, 0)]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("name,faces,price\nAl,1 2 3,$40\nBo,4 5 6,$55", "the column 'price'"),
        ("name,face 1,face 2,gems 1,gems 2\nAl,1,2,0,1", "the column 'gems 1'"),
        ("name,faces,total coins\nAl,1 2 3,4", "the column 'total coins'"),
        ("name,face,move\nAl,1,4\nAll,2,4\nAl,3,5\nBo,1,6", "the face numbers of 'Al' have a gap"),
        ("name,move,stars\nAl,1,0\nAl,2,1", "the column 'stars'"),
        ("Al,1 2 3,A\nBo,4 5 6,B", "the last column"),
    ],
)
def test_what_is_left_out_or_in_doubt_is_named(text, named):
    assert named in read(text).cautions[0]


def test_figures_that_sum_a_die_up_change_nothing():
    text = "#,name,sides,faces,std dev,Total\n1,Boo,6,-2 -2 5 5 7 7,2.9,24"
    assert dice_in(text) == {"Boo": [(0, -2), (0, -2), (5, 0), (5, 0), (7, 0), (7, 0)]}


@pytest.mark.parametrize("other", ["Gold", "Coin", "Step", "Count", "Lucky coins", "Side A", "2"])
def test_a_die_whose_name_is_like_a_heading_is_still_a_die(other):
    found = dice_in(f"name,face 1,face 2\nAl,1,2\n{other},3,4\n7,5,6")
    assert found == {"Al": [(1, 0), (2, 0)], other: [(3, 0), (4, 0)], "7": [(5, 0), (6, 0)]}


@pytest.mark.parametrize(
    ("chances", "counts"),
    [
        ("0.3 0.7", [3, 7]),
        ("17% 83%", [17, 83]),
        ("0.167 0.833", [1, 5]),
        ("25 75", [1, 3]),
        ("1/8 7/8", [1, 7]),
    ],
)
def test_chances_are_exact_unless_they_were_rounded(chances, counts):
    first, second = chances.split()
    assert list(Counter(dice_in(f"name,move,chance\nAl,1,{first}\nAl,2,{second}")["Al"]).values()) == counts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,faces,coins\nAl,1 2 3,0 1", "line 1: it is not clear what the column 'coins' holds"),
        ("name,face 1,face 2,coins 1,coins 3\nAl,1,2,0,1", "line 1: the column 'coins 3' has no face"),
        ("name,face 1,face 2\nAl,1,2\nAverage,1,2", "line 3: 'Average' could be a die"),
        ("move 1,coins 1\n0,2\n5,0", "line 1: .*not clear what the column 'move 1' holds"),
        ("name,move 1,move 2\nAl,-1,2", "line 2: 'Al' has '-1' among its moves.*backwards"),
        ("name,move,coins\nAl,-1,2\nAl,3,0", "line 2: 'Al' has '-1' among its moves"),
        ("name,move,coins\nAl,1,0\nAl,3,1.5", "line 3: 'Al' has '1.5' among its coins"),
        ("name;move;coins\nAl;1;0\nAl;3;1,000", "line 3: 'Al' has '1,000' among its coins"),
        ("name,faces\nAl,(1) 2 (3)\nBo,1 2", r"line 2: 'Al' has '\(1\) 2 \(3\)'"),
        ("name,face 1,face 2\nAl,1,2\nBo,1E+99,2", r"line 3: 'Bo' has '1E\+99'"),
        ("name,face,coins\nAl,1,0\nAl,2,3", "line 1: .*Lay the table out"),
        ("name,face,move\nAl,1,4\nAl,2,5\nAl,1,6", "line 4: face '1' of 'Al' is already on line 2"),
        ("name,move\nAl,4\nAl,5\n,9", "line 4: this row has no name"),
        ("name,face,move\nAl,1,4\n,2,5\n,,9", "line 3: this row has no name"),
        ("name,move,chance\nAl,1,50%\nAl,2,40%", "line 2: the chances of 'Al' add up to 0.9"),
        ("name,move,count\nAl,1,2\nAl,2,-1", "line 3: 'Al' has '-1' among its counts"),
        ("name,move,count\nAl,1,1E+12\nAl,2,1", "line 2: .*1 to 10,000 faces"),
        ("face,Al,Bo\n1,4\n2,5", "line 1: 'Bo' has no faces"),
        pytest.param(
            "name,move,count\n" + "".join(f"No {n},1,5000\nNo {n},2,5000\n" for n in range(200)),
            "line 202: .*over 1,000,000 faces",
            id="too many faces",
        ),
        ("Al,1,0\nAl,2,5", "line 2: 'Al' is already on line 1"),
        ("face,Al,Bo\n1,1,2\n2,3,x\n3,4,4", "line 3: 'Bo' has 'x'"),
        ("spaces,Al,Bo\n0,2,1\n5,4,5", "line 1: .*not clear what the column 'spaces' holds"),
        ("Seite,Al,Bo\n1,2,1\n2,4,5\n3,4,5", "line 1: .*not clear what the column 'Seite' holds"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=f"mine.csv, {message}"):
        read(text)


def wide(dice):
    header = ["name", *(f"{part} {n + 1}" for n in range(8) for part in ("move", "coins"))]
    cells = ([name, *(n for face in die for n in face)] for name, die in dice.items())
    return [header, *([*row, *[""] * (len(header) - len(row))] for row in cells)]


def long(dice):
    rows = ([name, n + 1, *face] for name, die in dice.items() for n, face in enumerate(die))
    return [["name", "face", "move", "coins"], *rows]


def turned(dice):
    columns = [[name, *(f"{spaces} and {coins:+}" for spaces, coins in die)] for name, die in dice.items()]
    numbers = ["face", *range(1, max(map(len, columns)))]
    return zip_longest(numbers, *columns, fillvalue="")


@given(
    st.dictionaries(
        st.sampled_from(["Al", "Bo Jr.", "d8", "No 7", "Zoë"]),
        st.lists(st.tuples(st.integers(0, 12), st.integers(-9, 9)), min_size=2, max_size=8),
        min_size=1,
    ),
    st.sampled_from([wide, long, turned]),
    st.sampled_from(",;\t"),
)
def test_any_dice_are_read_back_from_each_layout(dice, layout, separator):
    assert dice_in("\n".join(separator.join(map(str, row)) for row in layout(dice))) == dice


WORDS = [
    "",
    "",
    "name",
    "face",
    "move",
    "coins",
    "count",
    "chance",
    "face 1",
    "coins 1",
    "move 2",
    "Al",
    "Bo",
]


@given(
    st.lists(st.lists(st.sampled_from([*WORDS, "Total", "0", "1", "2", "-1", "1 2"]), max_size=5), max_size=6)
)
def test_any_table_is_read_or_refused_with_a_message(rows):
    with suppress(InputError):
        assert all(dice_in("\n".join(map(",".join, rows))).values())

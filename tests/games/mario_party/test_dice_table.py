import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicesim.core.datafiles import DataFiles
from dicesim.core.errors import InputError
from dicesim.games.mario_party.inputs.dice_table import Die, dice_table

BOO = (0, 0, 5, 5, 7, 7), (-2, -2, 0, 0, 0, 0)
GOOMBA = (0, 0, 3, 4, 5, 6), (2, 2, 0, 0, 0, 0)
PASTED = {
    "one cell": "name,faces\nBoo,-2 -2 5 5 7 7\nGoomba,+2 +2 3 4 5 6",
    "no header": "Boo,-2,-2,5,5,7,7\nGoomba,+2,+2,3,4,5,6",
    "title, blanks, mark": "\ufeffDice, 2018\r\n\r\nBoo;-2;-2;5;5;7;7\r\n;;;\r\nGoomba;+2;+2;3;4;5;6;;\r\n",
    "web page": "Character\tFaces\nBoo\t\u22122 Coins, \u20132 coins, 5, 5, 7, 7\n"
    "Goomba\t+2\xa0coins, +2 coins, 3, 4, 5, 6\nSource: a wiki",
    "semicolons within": "Boo,-2;-2;5;5;7;7\nGoomba,+2;+2;3;4;5;6",
    "count of sides": "Die,Sides,Faces\nBoo,6,-2 -2 5 5 7 7\nGoomba,6,+2 +2 3 4 5 6",
    "colons": "Boo: -2, -2, 5, 5, 7, 7\nGoomba: +2, +2, 3, 4, 5, 6\nSource: 2018",
    "colons and spaces": "Boo: -2 -2 5 5 7 7\nGoomba: +2 +2 3 4 5 6",
    "markdown": "| Name | Faces |\n|---|---|\n| Boo | -2 -2 5 5 7 7 |\n| Goomba | +2 +2 3 4 5 6 |",
}
UNKNOWN = {
    "quoted": 'Boo,"-2,-2,5,5,7,7",4\nGoomba,"+2,+2,3,4,5,6",3',
    "rank and tier first": "1,S,Boo,-2,-2,5,5,7,7\n2,B,Goomba,+2,+2,3,4,5,6",
    "numbered header": "Rank,Name,1,2,3,4,5,6,Total\n1,Boo,-2,-2,5,5,7,7,24\n2,Goomba,+2,+2,3,4,5,6,18",
    "merged header": "Name,Faces,,,,,,Mean\nBoo,-2,-2,5,5,7,7,4\nGoomba,+2,+2,3,4,5,6,3\nAverage,,,,,,,3.5",
    "decimal comma": "Boo;-2;-2;5;5;7;7;4,00\nGoomba;+2;+2;3;4;5;6;3,00",
    "decimal point": "Boo,-2,-2,5,5,7,7,4.00\nGoomba,+2,+2,3,4,5,6,3.00",
    "faces out of order": "f6,f5,f4,f3,f2,f1,name\n7,7,5,5,-2,-2,Boo\n6,5,4,3,+2,+2,Goomba",
    "dashes": "Boo - -2, -2, 5, 5, 7, 7\nGoomba \u2013 +2, +2, 3, 4, 5, 6",
    "from pandas": "name,0,1,2,3,4,5\nBoo,-2,-2,5,5,7,7\nGoomba,+2,+2,3,4,5,6",
    "from R": "name,V1,V2,V3,V4,V5,V6\nBoo,-2,-2,5,5,7,7\nGoomba,+2,+2,3,4,5,6",
    "lettered": "name,Face A,Face B,Face C,Face D,Face E,Face F\nBoo,-2,-2,5,5,7,7\nGoomba,+2,+2,3,4,5,6",
}


def read(text):
    return dice_table("mine.csv", DataFiles(None, {"mine.csv": text}))


def test_the_shipped_table_has_21_six_sided_dice_found_in_any_case():
    table = dice_table(None, DataFiles(None))
    assert [len(table.find(name).spaces) for name in table.names] == [6] * 21
    assert table.find("BOO") == Die("Boo", *BOO, "S")
    assert table.find("bowser-jr").name == "Bowser Jr."
    with pytest.raises(InputError, match="Did you mean 'Waluigi'"):
        table.find("walugi")
    with pytest.raises(InputError, match="Did you mean 'Koopa'"):
        table.find("Koopa Troopa")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("name,faces\nAverage,2 3 3 4 4 5\nWild,0 8", ["Average", "Wild"]),
        ("name,faces\nWild,0 8\nAverage,2 3 3 4 4 5", ["Wild", "Average"]),
        ("Steady,4\nWild,0 8", ["Steady", "Wild"]),
    ],
)
def test_a_die_is_not_taken_for_a_title_or_a_summary(text, names):
    assert read(text).names[1:] == names


@pytest.mark.parametrize("text", PASTED.values(), ids=PASTED)
def test_a_pasted_table_reads_as_a_clean_one(text):
    table = read(text)
    assert table.names == ["Standard", "Boo", "Goomba"]
    assert [(die.spaces, die.coins) for die in map(table.find, table.names[1:])] == [BOO, GOOMBA]


@pytest.mark.parametrize("text", UNKNOWN.values(), ids=UNKNOWN)
def test_a_table_that_would_need_a_guess_is_refused_with_a_layout(text):
    with pytest.raises(InputError, match="Lay the table out like this"):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: .*no dice"),
        ("Boo,0,0,5,5,7,7,24\nAl,1,1,1,1,1,2,7", "line 1: .*a face or a total"),
        ("Boo,0,0,5,5,7,7,4\nAl,2,2,2,1,3,2,2", "line 1: .*a face or a mean"),
        ("Al,2,5,5,5,9\nBo,1,5,5,5,8\nCy,3,5,5,5,7", "line 1: .*a face or a rank"),
        ("Boo,0,0,5,5,7,7,11\nAl,2,2,2,1,3,2,40", "line 1: .*the seventh"),
        ("Personnage,1,2,3,4,5,6\nBoo,0,0,5,5,7,7", "line 1: .*neither a known header nor clearly a die"),
        ("name,faces,mean\nBoo,0,0,5,5,7,7,4", "line 1: .*not clear what column 4 holds"),
        ("name,1,2,3\nBoo,0,5,7,12", "line 1: .*neither a known header"),
        ("Al,1 2 x 4 5\nBo,1 2 3", "line 1: 'Al' has '1 2 x 4 5'"),
        ("name,faces\nAl,1 2 x\nBo,1 2 3", "line 2: 'Al' has '1 2 x'"),
        ("Al,4,2,6\nBo,1,2,3.5", "line 2: 'Bo' has '3.5'"),
        ("Al,4,2,6\n\nBo,1,,3", "line 3: 'Bo' has '' where a face"),
        ("faces,tier\n1 2,S\n3 4,A", "line 1: .*neither a known header"),
        ("Al,1-3-3-5\nBo,1 2 3", "line 1: 'Al' has '1-3-3-5'"),
        ("Al 1, 3, 3, 3, 5, 6\nBo 1, 1, 1, 5, 6, 7", "line 1: .*the number that ends each name"),
        ("Al,4 2\nBo", "line 2: the row 'Bo' is not a name and then faces"),
        ("Al,4 2\nal.,1 2", "line 2: .*already on line 1"),
    ],
)
def test_an_unclear_or_faulty_table_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=f"mine.csv, {message}"):
        read(text)


@given(
    st.lists(st.lists(st.integers(0, 99), min_size=2, max_size=8), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_dice_of_any_size_are_read_back_from_under_a_header(dice, separator):
    rows = [["rank", "name", *(f"face {n + 1}" for n in range(8)), "total"]]
    rows += [[n, f"No {n}", *die, *[""] * (8 - len(die)), sum(die)] for n, die in enumerate(dice)]
    table = read("\n".join(separator.join(map(str, row)) for row in rows))
    assert [list(table.find(name).spaces) for name in table.names[1:]] == dice

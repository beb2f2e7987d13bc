"""Dice from a user's table or from the sweep itself, through the whole pipeline."""

from pathlib import Path

import pytest

import dicesim
from dicesim.core.errors import InputError
from dicesim.games.mario_party.inputs.table.entries import UnknownLayout
from dicesim.sweep.loading import load_sweep, reload_sweep
from tests.support import sweep_file

TABLE = "name,move,coins,stars\nToad,0,-2,0\nToad,0,2,0\nToad,5,0,1\nToad,7,-1,0\n"


def sweep(text):
    Path("mine.csv").write_text(TABLE)
    return sweep_file(f"model: mario-party\ntrials: 2000\n{text}\n")


def keys(text):
    return load_sweep(sweep(text)).resolved.keys


@pytest.mark.parametrize(
    "faces",
    [
        "[-2, +2, 5, 7 and -1 coins]",
        "-2, +2, 5, 7 (-1)",
        "[7 (-1 coin), 5.0, 2 coins, (2)]",
        '"+2 -2 5 7&-1"',
    ],
)
@pytest.mark.parametrize("rest", ["", ", character: Toad, strategy: optimal, target: 9, turns: 2"])
def test_inline_faces_are_the_same_cell_as_a_table_s(faces, rest):
    name = "" if rest else ", character: Toad"
    from_file = keys(f"params: {{dice: mine.csv{name}{rest}}}")
    assert keys(f"params:\n  faces: {faces}" + rest.replace(", ", "\n  ")) == from_file


@pytest.mark.parametrize(
    "text",
    [
        "sweep: {top: [+2, 2]}\nparams: {faces: [1, $top]}",
        "sweep: {top: {a: +2, b: 2}, die: {mine: [1, $top]}}\nparams: {Faces: $die}",
        "sweep: {faces: {a: [1, +2], b: [1, 2]}}",
        "sweep: {die: {a: {<<: [{faces: [1, +2]}]}, b: {faces: [1, 2]}}}",
    ],
)
def test_a_plus_sign_means_coins_though_yaml_drops_it_and_still_does_on_resuming(text):
    stored = load_sweep(sweep(text)).resolved
    assert [(notes["spaces"], notes["coins"]) for notes in stored.notes] == [
        ([1, 0], [0, 2]),
        ([1, 2], [0, 0]),
    ]
    assert reload_sweep(stored).resolved.keys == stored.keys


def test_a_plus_sign_elsewhere_is_still_a_number():
    assert load_sweep(sweep("sweep: {turns: [+2, +1]}\nparams: {faces: [+1, 2]}")).resolved.axes == {
        "turns": (1, 2)
    }


def test_inline_faces_replace_a_named_die_and_leave_the_table_for_allies():
    rest = "strategy: optimal, target: 5, allies: [Mario]"
    assert keys(f"params: {{character: Boo, faces: 0 3 3 3 3 8, {rest}}}") == keys(
        f"params: {{character: Pom Pom, {rest}}}"
    )


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ("turns: 2", "character is missing.*or give faces"),
        ("faces: []", "at least one face"),
        ("faces: [1, 2.5]", "line 3: faces: cannot read '2.5'"),
        ("faces: [1, [2, -1]]", r"cannot read '\[2, -1\]'.*4 and -3 coins"),
        ("faces: [1, true]", "cannot read 'True'"),
        ("faces: [1, 2 3]", "cannot read '2 3'"),
    ],
)
def test_faulty_faces_are_refused(params, message):
    with pytest.raises(InputError, match=message):
        keys(f"params: {{{params}}}")


def test_one_face_can_be_an_axis(run):
    data = run(sweep("sweep: {cost: -3..0}\nparams: {faces: [1, 4, 10 and $cost coins]}"))
    assert data.expected_value_exact.values == pytest.approx([5] * 4)
    coins = dicesim.open("out", "coins")
    assert coins.expected_value_exact.values == pytest.approx([-1, -2 / 3, -1 / 3, 0])
    assert coins.expected_value.values == pytest.approx([-1, -2 / 3, -1 / 3, 0], abs=0.1)


def test_a_column_that_was_left_out_is_named_by_the_run_and_with_its_results(run, cli, capsys):
    caution = "In mine.csv, the column 'stars' is not understood, and was left out."
    run(sweep("params: {dice: mine.csv, character: Toad}"))
    assert capsys.readouterr().err.count(caution) == 1
    found = cli("query", "out", "--measure", "coins", "--format", "json")
    assert found.json()[0]["expected_value_exact"] == pytest.approx(-1 / 4)
    assert caution in found.err


def test_a_stored_sweep_opens_though_its_table_can_no_longer_be_read(run, monkeypatch):
    expected = run(sweep("params: {dice: mine.csv, character: Toad}"))

    def refuse(text):
        raise UnknownLayout(1, "the layout is unknown")

    monkeypatch.setattr("dicesim.games.mario_party.inputs.dice_table._parsed", refuse)
    assert dicesim.open("out").equals(expected)
    assert dicesim.query("out")["expected_value_exact"].tolist() == pytest.approx([3])

"""A map of best choices shows the variables that matter, and never one choice where there are several."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from dicesim.analysis.results import Results
from dicesim.core.policy import Column, Decisions
from dicesim.report.policy_maps import policy_map, policy_maps
from tests.support import ROOT


def decisions(rows, holds):
    """`rows` are dicts of variables, and `holds` is the rule that is best."""
    variables = []
    for name in rows[0]:
        labels, positions = np.unique([row[name] for row in rows], return_inverse=True)
        variables.append(Column(name, labels.tolist(), positions))
    options = Column("options", [["roll", "hold"]], np.zeros(len(rows), int))
    picks = np.array([int(holds(**row)) for row in rows])
    return Decisions("game.py, line 3", variables, options, picks, np.eye(2)[picks], np.arange(len(rows)))


def grid(**ranges):
    return [dict(zip(ranges, each, strict=True)) for each in product(*map(range, ranges.values()))]


def assert_true_to(found, rows, holds):
    """Every square against the rows that fall in it. Returns the squares that were drawn."""
    drawn = []
    for title, image in found.images:
        fixed = [each.split(" is ") for each in found.held] + ([title.split(" = ")] if title else [])
        seen = {}
        for row in rows:
            if all(row[name] == int(value) for name, value in fixed):
                square = tuple(axis.labels.index(row[axis.name]) for axis in (found.upward, found.across))
                seen.setdefault(square, set()).add("hold" if holds(**row) else "roll")
        expected = {square: "mixed" if len(each) > 1 else min(each) for square, each in seen.items()}
        names = [*found.names, "mixed"]
        assert {tuple(at): names[int(image[*at])] for at in np.argwhere(~np.isnan(image))} == expected
        drawn += expected.values()
    return drawn


def test_variables_that_move_together_do_not_empty_the_map():
    def holds(gems, skulls, **_):
        return skulls and gems >= 6

    rows = [row | {"gems": row["ones"] + 2 * row["twos"]} for row in grid(ones=6, twos=5, skulls=2)]
    found = policy_map(decisions(rows, holds))
    assert {found.upward.name, found.across.name} == {"gems", "skulls"}
    assert len(assert_true_to(found, rows, holds)) == 14 * 2


def test_a_fourth_variable_is_held_and_named():
    def holds(pot, own, other, player):
        return pot + own // 2 >= 6 + other // 2 + player

    rows = grid(player=2, other=6, own=8, pot=12)
    found = policy_map(decisions(rows, holds))
    assert found.held == ["player is 0"]
    assert set(assert_true_to(found, rows, holds)) == {"hold", "roll"}


def test_a_square_with_both_choices_is_marked_as_mixed():
    def holds(pot, own, other, luck):
        return pot + own + other + luck % 2 >= 14

    # Luck differs from square to square, so no one value of it can be held.
    rows = [
        row | {"luck": (at // 2 % 5) * 2 + row["luck"]}
        for at, row in enumerate(grid(pot=12, own=12, other=6, luck=2))
    ]
    found = policy_map(decisions(rows, holds))
    assert set(assert_true_to(found, rows, holds)) == {"hold", "roll", "mixed"}


def test_panels_that_are_a_sample_say_what_holds_in_the_rest():
    def holds(pot, own, other):
        return other < 2 and own < 2 and pot >= 4 + own

    rows = grid(pot=9, own=9, other=9)
    found = policy_map(decisions(rows, holds))
    name, _, _ = found.images[0][0].partition(" = ")
    shown = [int(title.partition(" = ")[2]) for title, _ in found.images]
    assert found.sample.startswith(f"The panels show only {len(shown)} of the 9 values of {name}.")
    assert not any(holds(**row) for row in rows if row[name] not in shown)
    assert found.sample.endswith("With any other, the choice is always “roll”.")


def test_one_variable_makes_a_strip():
    found = policy_map(decisions(grid(face=6, turn=3), lambda face, turn: face >= 4))
    assert (found.across.name, found.images[0][1].tolist()) == ("face", [[0, 0, 0, 0, 1, 1]])


def test_the_report_maps_a_cell_whose_choice_varies(run):
    Path("game.py").write_text("""import dicesim
@dicesim.model(perfect_information=True)
def game(dice, sides, offer) -> int:
    face = dice.d(sides)
    return face if dice.decide(["keep", "sell"]) == "keep" else offer
""")

    def titles(**deals):
        run({"model": "game.py:game", "trials": 10, "sweep": {"deal": deals}})
        return [chart.title for chart in policy_maps(Results.read("out"))]

    generous = {"sides": 20, "offer": 99}
    assert titles(generous=generous) == []
    assert titles(generous=generous, fair={"sides": 6, "offer": 3}) == [
        "Only with deal=fair: the best choice for the player who wants the highest mean “result”"
    ]


@pytest.mark.thorough
def test_maps_are_of_the_cell_in_which_both_choose_and_say_what_they_leave_out(run):
    text = (ROOT / "configs/games/pig_match.py").read_text()
    Path("pig.py").write_text(text.replace("dice.d(6)", "dice.d(3)"))

    def charts(*strategies):
        axes = {"strategy": list(strategies)}
        run({"model": "pig.py:match", "trials": 10, "sweep": axes, "params": {"goal": 14}})
        return list(policy_maps(Results.read("out")))

    start = "Only with strategy={}: the best choice for the player who wants the {} chance of “result”, when"
    first, second = charts("hold at 10", "best")
    assert first.title == start.format("best", "highest") + " limit is 0 and player is 0"
    assert second.title == start.format("best", "lowest") + " limit is 0 and player is 1"
    assert "no map of 1 other cell" in first.caption and "The panels show only 6 of the" in first.caption
    [opponents] = charts("hold at 10")
    assert opponents.title == start.format("hold at 10", "lowest") + " limit is 10 and player is 1"


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "cells", "unmapped"),
    [
        ("treasure-bag", [f"skulls={n}" for n in (2, 3, 4)], False),
        ("smuggler", [f"fine={n}" for n in (1, 1, 3, 3, 6, 6)], True),
    ],
)
def test_every_bag_and_every_fine_has_its_maps(run, name, cells, unmapped):
    run(ROOT / f"configs/{name}.yaml", trials=10)
    charts = list(policy_maps(Results.read("out")))
    assert [chart.title.partition(":")[0] for chart in charts] == [
        f"Only with strategy=best, {c}" for c in cells
    ]
    assert {"other cells" in chart.caption for chart in charts} == {unmapped}

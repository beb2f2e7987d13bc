"""A map of best choices shows the variables that matter, and never one choice where there are several."""

from itertools import product
from pathlib import Path

import numpy as np

from dicesim.analysis.results import Results
from dicesim.core.policy import Column, Decisions
from dicesim.report.policy_maps import policy_map, policy_maps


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
        "The best choice at game.py, line 5, with deal=fair"
    ]

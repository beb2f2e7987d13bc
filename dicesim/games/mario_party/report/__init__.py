"""Answers whichever of two questions a sweep asks: are the dice fair, and what is best for a target?"""

from collections.abc import Iterator

from dicesim.core.presentation import Comparison, SweepView, Topic
from dicesim.games.mario_party.inputs.game import SUCCESS
from dicesim.games.mario_party.report.fairness import Fairness
from dicesim.games.mario_party.report.grid import CHARACTER, STRATEGY, TARGET, Grid, axis_roles, grids
from dicesim.games.mario_party.report.targets import Targets


def topic(view: SweepView) -> Topic | None:
    """A sweep with a target asks who is likeliest to meet it."""
    if all((cell.notes["target"], cell.notes["goal"]) == (1, "reach") for cell in view.cells()):
        return None
    roles = {axis: role for axis, role in axis_roles(view).items() if len(view.axes[axis]) > 1}
    for wanted in (CHARACTER, STRATEGY, "", TARGET):
        if among := tuple(axis for axis, role in roles.items() if role == wanted):
            return Topic(SUCCESS, among)
    return Topic(SUCCESS, ())


def findings(view: SweepView) -> Iterator[str]:
    for grid in grids(view):
        for question in _questions(grid):
            yield from question.findings()


def charts(view: SweepView) -> Iterator[Comparison]:
    for grid in grids(view):
        for question in _questions(grid):
            yield from question.charts()


def covers(view: SweepView) -> bool:
    return all(role or len(view.axes[axis]) == 1 for axis, role in axis_roles(view).items())


def _questions(grid: Grid) -> Iterator[Fairness | Targets]:
    if not any(cell.trials for cell in grid.cells.flat):
        return
    only_dice_vary = len(grid.strategies) == len(grid.targets) == 1
    has_target = not only_dice_vary or (grid.notes["target"], grid.notes["goal"]) != (1, "reach")
    # Other strategies mix in the standard die, and so say nothing of a character's own.
    if "own" in grid.strategies and (only_dice_vary or grid.notes["turns"] == 1):
        yield Fairness(grid)
    if has_target and grid.cells.size > 1:
        yield Targets(grid)

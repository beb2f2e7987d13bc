"""The words in which the solver says where a state leads."""

from collections.abc import Sequence
from typing import Any

from dicesim.own_game.states.values.constants import tag
from dicesim.own_game.states.values.states import State

START, END, GAIN, LEFT_OUT, RETURNED, CHOSEN = map(
    tag, ["start", "end", "gain", "left out", "returned", "chosen"]
)
"""These start the states that are at no cut."""
HIGHEST, LOWEST = "highest", "lowest"
Route = tuple[int, ...]
"""How the dice fall and which options are taken, as the position of each in its table."""
INSIDE = -1
"""In a route, it stands for a summary's outcome. The route through the summarised call then follows."""
Successors = tuple[Sequence[State], Any, tuple[Route, ...] | None]
"""The states; their chances, or one of the two words above if they are options; and a route to each.

There are no routes where each state's own position is its route.
"""

WORK_A_STATE, WORK_A_PATH = 3, 6
"""What it costs to leave a state, and to run a step that throws dice of its own, in a budget's units."""

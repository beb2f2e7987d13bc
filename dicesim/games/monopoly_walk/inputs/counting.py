"""The ways to count a walk, and the words for each."""

from typing import NamedTuple


class Counting(NamedTuple):
    step: str
    """This is what a walk has a fixed number of, and what its means are per: `roll` or `turn`."""
    is_share: bool
    """It says whether each step counts once, for the square where it ends, so that the squares sum to 1."""

    @property
    def by_turn(self) -> bool:
        return self.step == "turn"

    @property
    def counts_turn_ends(self) -> bool:
        return self.by_turn and self.is_share

    @property
    def quantity(self) -> str:
        return f"share of {self.step}s" if self.is_share else f"landings per {self.step}"


COUNTINGS = {
    "roll": Counting("roll", is_share=True),
    "turn": Counting("turn", is_share=True),
    "turn_landings": Counting("turn", is_share=False),
}
"""They are listed by the value of `count_by`."""

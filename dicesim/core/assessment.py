"""How a finished learner plays, as the plain data that is stored in its notes."""

from typing import Any, NamedTuple, Self

WHOLE_OPTION = ""
"""It is the `part` of the counts that go by whole options."""


class Loss(NamedTuple):
    """A mean fall in payoff, in the game's own units. It is positive where the player does worse."""

    mean: float
    error: float
    """The standard error."""


class Handicap(NamedTuple):
    """What a player loses by having less practice, while any others play as the finished learner does."""

    games: int
    """The player's practice. With none, it chooses at random."""
    overall: Loss
    """The average over the players."""
    by_player: dict[str, Loss]


class OptionCount(NamedTuple):
    offered: int
    taken: int
    taken_at_random: float
    """How many times it would have been taken, on average, by random choices at the same decisions."""


class CallCounts(NamedTuple):
    """The options that one call of `decide` offered to one player, or one part of those options."""

    line: str
    player: str
    part: str
    counts: dict[str, OptionCount]
    is_cut: bool
    """Whether there were too many to count them all. Each one that is here has its full count."""


class Assessment(NamedTuple):
    deals: int
    """Each loss compares so many games with and without the handicap, on the same dice."""
    payoff_is_a_chance: bool
    handicaps: list[Handicap]
    """They go from no practice to about half of it. There are none if nobody chooses."""
    calls: list[CallCounts]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        """JSON keeps each named tuple as a list."""
        deals, payoff_is_a_chance, stored_handicaps, stored_calls = stored
        handicaps = [
            Handicap(games, Loss(*overall), {player: Loss(*loss) for player, loss in by_player.items()})
            for games, overall, by_player in stored_handicaps
        ]
        calls = [
            CallCounts(line, player, part, {text: OptionCount(*n) for text, n in counts.items()}, is_cut)
            for line, player, part, counts, is_cut in stored_calls
        ]
        return cls(deals, payoff_is_a_chance, handicaps, calls)

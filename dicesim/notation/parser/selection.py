"""Keeps and drops, refusing those that dice rollers read differently."""

from collections.abc import Sequence
from typing import NamedTuple

from dicesim.notation.parser.mistakes import Fix, Mistake
from dicesim.notation.parser.tree import Drop, Keep, Pool

SECOND_SELECTION = (
    "Dice rollers disagree on what a second keep or drop applies to. "
    "Keep once (4d6kh3), or say how many to drop from each end (4d6dh2dl1)."
)


class Selection(NamedTuple):
    name: str
    """`kh`, `kl`, `dh` or `dl`."""
    amount: int
    at: int
    stop: int = 0


def selected(pool: Pool, size: int | None, selections: Sequence[Selection]) -> Pool:
    """`size` is None where it is rolled."""
    first, counts = selections[0], {selection.name: selection.amount for selection in selections}
    if len(selections) > 1 and (len(selections) > 2 or set(counts) != {"dl", "dh"}):
        raise _selected_twice(size, selections)
    asked = sum(counts.values())
    if size is None:
        if first.name[0] == "k":
            return Keep(pool, "lowest" if first.name == "kl" and asked else "highest", asked, at=pool.at)
        return Drop(pool, counts.get("dl", 0), counts.get("dh", 0), at=pool.at) if asked else pool
    if asked > size:
        verb = "keep" if first.name[0] == "k" else "drop"
        message = f"Cannot {verb} {asked} of {size}, and dice rollers disagree on what to do then."
        if verb == "drop":  # Nobody means to roll nothing, and what was meant cannot be told.
            raise Mistake(selections[-1].at, f"{message} Drop fewer dice than are rolled.")
        raise Mistake(first.at, message, Fix(first.at, first.stop, f"{first.name}{size}", "to keep them all"))
    return _without(pool, size, *_dropped(size, selections))


def _dropped(size: int, selections: Sequence[Selection]) -> tuple[int, int]:
    """How many of the lowest and of the highest go, if each acts on what the last one left."""
    lowest = highest = 0
    for name, count, *_ in selections:
        going = count if name[0] == "d" else max(0, size - lowest - highest - count)
        if name in ("dl", "kh"):
            lowest += going
        else:
            highest += going
    return lowest, highest


def _selected_twice(size: int | None, selections: Sequence[Selection]) -> Mistake:
    lowest, highest = _dropped(size or 0, selections)
    if size is None or lowest + highest >= size:
        return Mistake(selections[1].at, SECOND_SELECTION)
    start, last = selections[0].at, selections[-1]
    both = ""
    if highest:
        both += f"dh{highest}"
    if lowest:
        both += f"dl{lowest}"
    return Mistake(
        selections[1].at,
        "Dice rollers disagree on what a second keep or drop applies to.",
        Fix(start, last.stop, both, "to apply each to what the one before left"),
        Fix(start, last.stop, f"{last.name}{last.amount}", "to use only the last", keeps_meaning=False),
    )


def _without(pool: Pool, size: int, lowest: int, highest: int) -> Pool:
    """The one form for each choice of members from a pool of fixed size."""
    kept = size - lowest - highest
    if kept == size:
        return pool
    if not kept or not highest:
        return Keep(pool, "highest", kept, at=pool.at)
    if not lowest:
        return Keep(pool, "lowest", kept, at=pool.at)
    return Drop(pool, lowest, highest, at=pool.at)

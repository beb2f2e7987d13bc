"""How often learners took each option when it was offered, as rows."""

from collections.abc import Callable, Sequence
from typing import Any

from dicesim.analysis.learned_play import LearnedPlay
from dicesim.analysis.query import Row, Rows
from dicesim.analysis.results import Results
from dicesim.core.assessment import WHOLE_OPTION, CallCounts, OptionCount
from dicesim.core.presentation import Where
from dicesim.core.text import free_name

_NUMBERS = ("offered", "taken", "share", "at random")


def most_taken_first(call: CallCounts) -> list[tuple[str, OptionCount]]:
    return sorted(call.counts.items(), key=lambda each: (-each[1].taken / each[1].offered, each[0]))


def learned_rows(
    results: Results, plays: Sequence[LearnedPlay], narrow: Callable[[dict[str, list[Any]]], Where]
) -> Rows:
    """`narrow` takes the labels of the calls, the players and the options, and says which are wanted."""
    calls = [(play.cell, call) for play in plays for call in play.calls()]
    label_names = ["line"]
    if len({call.player for _, call in calls}) > 1:
        label_names.append("player")
    if any(call.part != WHOLE_OPTION for _, call in calls):
        label_names.append("part")
    label_names.append("option")
    headings = {name: free_name(name, results.axes) for name in (*label_names, *_NUMBERS)}
    rows: list[Row] = []
    for cell, call in calls:
        for option, (offered, taken, taken_at_random) in most_taken_first(call):
            found = {"line": call.line, "player": call.player, "part": call.part or "whole", "option": option}
            numbers = offered, taken, taken / offered, taken_at_random / offered
            row = found | dict(zip(_NUMBERS, numbers, strict=True))
            rows.append(results.sweep.labels(cell) | {headings[name]: row[name] for name in headings})
    labelled = [headings[name] for name in label_names]
    where = narrow({name: list(dict.fromkeys(row[name] for row in rows)) for name in labelled})
    wanted = (row for row in rows if all(row[name] in labels for name, labels in where.items()))
    return Rows([*results.axes, *headings.values()], wanted)


def learned_notes(plays: Sequence[LearnedPlay]) -> list[str]:
    notes = [
        "`share` is how often an option was taken when it was offered, in fresh games after the practice.",
        "`at random` is the share that random choices would give it.",
    ]
    if any(call.is_cut for play in plays for call in play.calls()):
        notes.append("Some calls had too many options to count them all. The first to come up are listed.")
    return notes

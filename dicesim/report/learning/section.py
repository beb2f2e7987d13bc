"""The page's table of what skill and practice are worth to each player."""

from typing import NamedTuple

from dicesim.analysis.learned_play import LearnedPlay
from dicesim.analysis.results import Results
from dicesim.core.documents.document import key_text
from dicesim.report.learning.cells import reported_cells
from dicesim.report.learning.findings import amount_text, interval_text
from dicesim.report.tables import command

_NUMBER_HEADINGS = ("Practice games", "Lost by choosing at random", "Gained in the second half of practice")


class LearningSection(NamedTuple):
    explanation: str
    label_headings: list[str]
    number_headings: tuple[str, ...]
    rows: list[tuple[list[str], list[str]]]
    command: str


def learning_section(results: Results) -> LearningSection:
    plays, left_out = reported_cells(results)
    has_players = len({player for play in plays for player in play.skill.by_player}) > 1
    rows = []
    for play in plays:
        labels = [key_text(label) for label in results.sweep.labels(play.cell).values()]
        for player in play.skill.by_player:
            rows.append(([*labels, player] if has_players else labels, _numbers(play, player)))
    sentences = ["The table comes from fresh games after the practice. In brackets are 95% intervals."]
    if has_players:
        sentences.append("One player at a time was handicapped, while the others played as they had learned.")
    if any(play.payoff_is_a_chance for play in plays):
        sentences.append("A change in a chance is in percentage points.")
    headings = [*results.axes, "player"] if has_players else list(results.axes)
    explanation = " ".join([*sentences, left_out]).strip()
    return LearningSection(explanation, headings, _NUMBER_HEADINGS, rows, command(results, "policy"))


def _numbers(play: LearnedPlay, player: str) -> list[str]:
    changes = (stage.by_player[player] for stage in (play.skill, play.stages[-1]))
    texts = (f"{amount_text(change.value, play)} ({interval_text(change, play)})" for change in changes)
    return [f"{play.games:,}", *texts]

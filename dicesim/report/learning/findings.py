"""Sentences on the worth of skill, and on whether more practice would help."""

import math
from collections.abc import Iterator, Sequence

from dicesim.analysis.learned_play import LearnedPlay
from dicesim.analysis.results import Results
from dicesim.analysis.trust import cells_text
from dicesim.core.statistics import Estimate
from dicesim.core.text import counted, number_text
from dicesim.report.learning.cells import reported_cells

_PRACTICE_GROWTH = 4


def learning_findings(results: Results) -> Iterator[str]:
    plays, left_out = reported_cells(results)
    if plays:
        yield _worth_of_skill(results, plays)
        yield f"{_more_practice(results, plays)} {left_out}".strip()


def amount_text(value: float, play: LearnedPlay) -> str:
    """A change in a chance is in percentage points."""
    return f"{100 * value:z.1f}" if play.payoff_is_a_chance else number_text(value, 3)


def interval_text(estimate: Estimate, play: LearnedPlay) -> str:
    if math.isclose(estimate.low, estimate.high):
        return "no spread seen"
    return f"{amount_text(estimate.low, play)} to {amount_text(estimate.high, play)}"


def _change(results: Results, estimate: Estimate, play: LearnedPlay) -> str:
    unit = "percentage points" if play.payoff_is_a_chance else f"in mean {results.sweep.measure_names[0]}"
    return f"{amount_text(estimate.value, play)} {unit} ({interval_text(estimate, play)})"


def _in_cell(results: Results, play: LearnedPlay) -> str:
    return cells_text(results.sweep, [play.cell])


def _worth_of_skill(results: Results, plays: Sequence[LearnedPlay]) -> str:
    least, most = (extreme(plays, key=lambda play: play.skill.overall.value) for extreme in (min, max))
    losses = [
        f"{_change(results, play.skill.overall, play)}{_in_cell(results, play)}"
        for play in ([least] if least is most else [least, most])
    ]
    amount = losses[0] if least is most else f"from {losses[0]}, to {losses[1]}"
    who = "a player" if len(most.skill.by_player) > 1 else "the player"
    sentence = f"By choosing at random in place of learned play, {who} would lose {amount}."
    if no_better := [play.cell for play in plays if not play.skill.overall.low > 0]:
        sentence += (
            f" The learners did not clearly beat random choices{cells_text(results.sweep, no_better)}: "
            "the choices may matter little, `sees` may show too little, or there may be too little practice "
            "or too few learners to tell."
        )
    return sentence


def _more_practice(results: Results, plays: Sequence[LearnedPlay]) -> str:
    improving = [play for play in plays if play.was_still_improving]
    unclear = [play for play in plays if not play.had_levelled_off]
    told = sorted(improving or unclear or plays, key=lambda play: -play.second_half.value)
    cells = cells_text(results.sweep, [play.cell for play in told])
    half = f"the second half of the {counted(told[0].games, 'practice game')}"
    gain = _change(results, told[0].second_half, told[0])
    if not improving and not unclear:
        return f"More practice would probably add little{cells}: {half} gained {gain}."
    longer = float(f"{_PRACTICE_GROWTH * max(play.games for play in told):.1g}")
    advice = f"Try {longer:,.0f} games, and see whether the results move."
    if improving:
        return f"More practice would probably help{cells}: {half} still gained {gain}. {advice}"
    return f"It is not clear whether more practice would help{cells}: {half} gained {gain}. {advice}"

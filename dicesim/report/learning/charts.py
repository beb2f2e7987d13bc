"""Draws the learning curves, and how often each option was taken."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter

from dicesim.analysis.learned_play import LearnedPlay
from dicesim.analysis.learned_policy import most_taken_first
from dicesim.analysis.results import Results
from dicesim.core.assessment import WHOLE_OPTION, CallCounts
from dicesim.core.drawing import COLOURS, INK, MUTED, label_text, series_style
from dicesim.core.presentation import Chart
from dicesim.report.excerpts import spread
from dicesim.report.learning.cells import reported_cells

_MOST_CELLS, _MOST_CALLS, _MOST_BARS, _MOST_PLAYERS = 4, 4, 30, 8
_LEAST_OFFERS = 10
"""An option that was offered more seldom would be ranked by luck."""


def learning_charts(results: Results) -> Iterator[Chart]:
    if plays := reported_cells(results).plays:
        yield _curves(results, plays)
        yield from _options_taken(results, plays[0])


def _curves(results: Results, plays: Sequence[LearnedPlay]) -> Chart:
    """Of many cells, it draws a few from across the sweep, and prefers those that were still improving."""
    improving = spread([play for play in plays if play.was_still_improving], _MOST_CELLS)
    others = spread([play for play in plays if not play.was_still_improving], _MOST_CELLS - len(improving))
    shown = sorted([*improving, *others], key=lambda play: play.cell)
    caption = (
        "Left: the payoffs during practice, with a line for each learner. Practice tries poor options on "
        "purpose, and opponents improve together, so these lines need not rise. Right: how far a player with "
        "less practice falls short of the finished learner, with 95% intervals. With no practice it chooses "
        "at random. A curve that still climbs at its end calls for more practice."
    )
    if len(shown) < len(plays):
        caption += f" Only {len(shown)} of the cells are drawn."
    size = 9.0, 0.6 + 2.9 * len(shown)
    return Chart("learning-curves", "Learning curves", caption, partial(_draw_curves, results, shown), size)


def _draw_curves(results: Results, plays: Sequence[LearnedPlay], figure: Figure) -> None:
    measure = label_text(results.sweep.measure_names[0])
    for play, row in zip(plays, figure.subfigures(len(plays), 1, squeeze=False)[:, 0], strict=True):
        if results.axes:
            row.suptitle(
                ", ".join(map(_setting, results.sweep.labels(play.cell).items())), fontsize=10, wrap=True
            )
        left, right = row.subplots(1, 2)
        _draw_practice(play, left)
        _draw_shortfall(play, right)
        if play.payoff_is_a_chance:
            left.yaxis.set_major_formatter(PercentFormatter(1))
            left.set_ylabel(f"chance of {measure if results.table().is_yes_or_no else 'winning'}")
        else:
            left.set_ylabel(f"mean {measure}")
        right.set_ylabel(f"shortfall, in {'percentage points' if play.payoff_is_a_chance else measure}")
        for axes in left, right:
            axes.set_xlabel("practice games")
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.grid(axis="y")


def _setting(setting: tuple[str, object]) -> str:
    return " = ".join(map(label_text, setting))


def _draw_practice(play: LearnedPlay, axes: Axes) -> None:
    players = list(play.skill.by_player)[:_MOST_PLAYERS]
    for index, player in enumerate(players):
        for curve in play.curves:
            games = [point["games"] for point in curve]
            payoffs = [point["payoffs"].get(player, np.nan) for point in curve]
            marker = "." if len(curve) == 1 else ""
            axes.plot(games, payoffs, linewidth=1, alpha=0.7, marker=marker, **series_style(index))
    axes.set_xlim(left=0)
    if len(players) > 1:
        handles = [Line2D([], [], **series_style(index)) for index in range(len(players))]
        legend = axes.legend(
            handles, ["-"] * len(players), title="player", loc="center left", bbox_to_anchor=(1, 0.5)
        )
        for text, player in zip(legend.get_texts(), players, strict=True):
            text.set_text(label_text(player))  # A legend would drop a label that starts with `_`.


def _draw_shortfall(play: LearnedPlay, axes: Axes) -> None:
    games = [stage.games for stage in play.stages]
    scale = 100 if play.payoff_is_a_chance else 1
    loss, low, high = scale * np.transpose([stage.overall for stage in play.stages])
    axes.axhline(0, color=MUTED, linewidth=0.8)
    axes.plot([*games, play.games], [*loss, 0], color=INK, marker="o", markersize=4)
    axes.vlines(games, low, high, color=INK, linewidth=1)
    axes.invert_yaxis()


def _options_taken(results: Results, play: LearnedPlay) -> Iterator[Chart]:
    where = f", with {results.sweep.cell_text(play.cell)}" if results.axes else ""
    calls_by_line: dict[str, list[CallCounts]] = {}
    for call in play.calls(by_player=False):
        often = {text: count for text, count in call.counts.items() if count.offered >= _LEAST_OFFERS}
        if len(often) > 1:
            calls_by_line.setdefault(call.line, []).append(call._replace(counts=often))
    for line, calls in list(calls_by_line.items())[:_MOST_CALLS]:
        call = _most_telling(calls)
        what = "each option" if call.part == WHOLE_OPTION else f"the options, by {label_text(call.part)},"
        title = f"How often the learners took {what} at {line}{where}"
        caption = (
            f"{title}. A bar is the share of the times that it was offered, over all players and learners. "
            "A black mark is the share that random choices would give it. "
        )
        if len(call.counts) > _MOST_BARS:
            caption += "Only the most and the least taken are drawn. "
        caption += "`dicesim policy` has the counts for each cell and player, and the options seldom offered."
        size = 8.0, 1.4 + 0.22 * min(_MOST_BARS, len(call.counts))
        yield Chart("options-taken", title, caption, partial(_draw_options, call), size)


def _most_telling(calls: Sequence[CallCounts]) -> CallCounts:
    """Whole options are preferred, unless there were too many. Then it is the part with the most values."""
    complete = [call for call in calls if not call.is_cut] or calls
    return max(complete, key=lambda call: (call.part == WHOLE_OPTION, len(call.counts)))


def _draw_options(call: CallCounts, figure: Figure) -> None:
    options = most_taken_first(call)
    if len(options) > _MOST_BARS:
        options = options[: _MOST_BARS // 2] + options[-_MOST_BARS // 2 :]
    offered, taken, at_random = np.transpose([count for _, count in options])
    axes, places = figure.subplots(), np.arange(len(options))
    axes.barh(places, taken / offered, color=COLOURS[5])
    axes.vlines(at_random / offered, places - 0.4, places + 0.4, color=INK)
    axes.set_yticks(places, [label_text(text) for text, _ in options], fontsize=9)
    axes.set(xlim=(0, 1), ylim=(len(options) - 0.4, -0.6), xlabel="taken, when offered")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")
